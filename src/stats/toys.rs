//! CLs from pseudo-experiments, for counts too small for the asymptotic formulae.

use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Distribution, Poisson, StandardNormal};

use super::asymptotics::BANDS;
use super::fit::Fitter;
use super::model::{Constraint, Data, StatisticalModel};
use crate::base::error::{Result, bail};
use crate::base::normal;
use crate::base::parallel::map_in_order;

/// Equal counts give equal test statistics, up to the precision of their fits.
const TIE: f64 = 1e-6;
const BATCH: u64 = 100;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Toys {
    /// For each hypothesis.
    pub count: u64,
    pub seed: u64,
    pub threads: usize,
}

pub(super) struct ToyCls {
    pub observed: f64,
    pub expected: [f64; 5],
    /// The background toys that are as low as the data. The observed CLs is a share of these.
    pub deciding: f64,
}

/// Small means are drawn by inversion, so that a toy changes little with μ and CLs stays smooth.
fn poisson(mean: f64, random: &mut impl Rng) -> f64 {
    if let Some(distribution) = Poisson::new(mean).ok().filter(|_| mean > 200.0) {
        return distribution.sample(random);
    }
    let (mut left, mut count, mut probability) = (random.random::<f64>(), 0.0, (-mean).exp());
    while left > probability && probability > 0.0 {
        left -= probability;
        count += 1.0;
        probability *= mean / count;
    }
    count
}

/// The auxiliary measurements fluctuate too.
fn throw(model: &StatisticalModel, mean: &Data, random: &mut impl Rng) -> Data {
    let auxiliary =
        model.parameters.iter().zip(&mean.auxiliary).map(|(parameter, &mean)| match parameter.constraint {
            Constraint::Normal(width) => mean + width * Distribution::<f64>::sample(&StandardNormal, random),
            Constraint::Poisson(_) => poisson(mean, random),
            Constraint::Free => mean,
        });
    Data {
        auxiliary: auxiliary.collect(),
        counts: mean.counts.iter().map(|&mean| poisson(mean, random)).collect(),
    }
}

impl Toys {
    /// The sorted q̃μ of toys thrown at `truth`. Each toy has its own random stream, so threads change nothing.
    fn distribution(
        &self,
        model: &StatisticalModel,
        mu: f64,
        truth: &[f64],
        first_stream: u64,
    ) -> Result<Vec<f64>> {
        let (mean, mut all) = (model.asimov(truth), Vec::new());
        let one = |toy: u64| {
            let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(self.seed);
            random.set_stream(first_stream + toy);
            // q̃μ is zero for any best fit above μ, and some toys would send that fit off to infinity.
            let fitter = Fitter { model, data: throw(model, &mean, &mut random), largest_mu: mu };
            let mut best = fitter.fit(None, &model.with_mu(truth, mu))?;
            fitter.q_tilde(mu, &mut best).map_err(|error| error.during(format!("toy {toy}")))
        };
        let mut starts = (0..self.count).step_by(BATCH as usize);
        let batch =
            |start: u64| (start..self.count.min(start + BATCH)).map(one).collect::<Result<Vec<f64>>>();
        map_in_order(
            self.threads,
            || Ok(starts.next()),
            batch,
            |values| {
                all.extend(values);
                Ok(())
            },
        )?;
        all.sort_by(f64::total_cmp);
        Ok(all)
    }

    /// `truths` are the fits to the data at `mu` and at zero.
    pub(super) fn cls(
        &self,
        model: &StatisticalModel,
        mu: f64,
        q: f64,
        truths: [&[f64]; 2],
    ) -> Result<ToyCls> {
        let signal = self.distribution(model, mu, truths[0], 0)?;
        let background = self.distribution(model, mu, truths[1], self.count)?;
        let at_least = |sorted: &[f64], q: f64| {
            (sorted.len() - sorted.partition_point(|&own| own < q - TIE * (1.0 + q))) as f64
        };
        let deciding = at_least(&background, q);
        if deciding < 10.0 {
            bail!("fewer than ten of {} background toys are as low as the data", self.count; "raise --toys");
        }
        let cls = |q: f64| (at_least(&signal, q) / at_least(&background, q)).min(1.0);
        let quantile = |sigmas: f64| {
            background[((normal::above(sigmas) * self.count as f64) as usize).min(background.len() - 1)]
        };
        Ok(ToyCls { observed: cls(q), expected: BANDS.map(|sigmas| cls(quantile(sigmas))), deciding })
    }
}
