//! Goes through an event's outcomes, summing as much as is affordable and drawing the rest.

use std::collections::BTreeMap;

use super::event_state::EventState;
use super::randomness::Outcome;
use super::tagging::{Cell, Members, Shift};

/// A way to treat what is random. Each is tried in turn, and the first that can cope is used. All are unbiased,
/// since each is the mean of the next over what that draws in addition.
struct Treatment {
    has_draws: bool,
    sums_efficiencies: bool,
    /// For each draw.
    max_combinations: usize,
    /// Along one combination. It only serves to give up early.
    max_decisions: usize,
}

const TREATMENTS: [Treatment; 3] = [
    Treatment { has_draws: false, sums_efficiencies: true, max_combinations: 1024, max_decisions: 64 },
    Treatment { has_draws: true, sums_efficiencies: true, max_combinations: 16, max_decisions: 4 },
    Treatment { has_draws: true, sums_efficiencies: false, max_combinations: 64, max_decisions: 32 },
];

pub(super) enum Chance {
    /// This factor, times the probability that each of these jets falls in its cell.
    Summed(f64, Vec<Cell>),
    /// The share of draws, for the ensembles' mean and then each variant.
    Counted(Vec<f64>),
}

/// What one question came to, in the outcomes so far.
struct Answers<T> {
    /// Those that depend on no flow are added up at once.
    plain: BTreeMap<T, f64>,
    others: Vec<(T, Chance)>,
}

impl EventState<'_> {
    /// For each of `questions`, the answers that `ask` can give and their chances; and whether anything was drawn.
    pub(super) fn explore<T: Ord>(
        &mut self,
        questions: usize,
        ask: impl Fn(&mut Self, usize) -> T,
    ) -> (Vec<Vec<(T, Chance)>>, bool) {
        let mut settled: Vec<Vec<(T, Chance)>> = (0..questions).map(|_| Vec::new()).collect();
        let (mut open, mut is_sampled) = (Vec::from_iter(0..questions), false);
        for treatment in &TREATMENTS {
            if open.is_empty() {
                break;
            }
            let draws = if treatment.has_draws { self.settings.draws } else { 1 };
            let mut going = Vec::from_iter(
                open.iter()
                    .map(|&question| (question, Answers { plain: BTreeMap::new(), others: Vec::new() })),
            );
            is_sampled |= treatment.has_draws;
            // Draws are the outer loop, so that all questions share what is computed for one.
            for draw in 0..draws {
                going.retain_mut(|(question, answers)| {
                    self.enumerate(treatment, [draw, draws], answers, |state| ask(state, *question))
                });
            }
            for (question, Answers { plain, others }) in going {
                open.retain(|&other| other != question);
                let plain =
                    plain.into_iter().map(|(answer, factor)| (answer, Chance::Summed(factor, Vec::new())));
                settled[question] = plain.chain(others).collect();
            }
        }
        if !open.is_empty() {
            for (&question, shares) in open.iter().zip(self.sample(&open, &ask)) {
                settled[question] =
                    shares.into_iter().map(|(answer, shares)| (answer, Chance::Counted(shares))).collect();
            }
        }
        (settled, is_sampled)
    }

    /// A depth-first walk over the sides of each decision. It gives false if the treatment cannot cope.
    fn enumerate<T: Ord>(
        &mut self,
        treatment: &Treatment,
        [draw, draws]: [usize; 2],
        answers: &mut Answers<T>,
        ask: impl Fn(&mut Self) -> T,
    ) -> bool {
        let mut script = Vec::new();
        for _ in 0..treatment.max_combinations {
            self.begin(Outcome {
                draw: treatment.has_draws.then_some(draw),
                sums_efficiencies: treatment.sums_efficiencies && !self.settings.sample,
                max_decisions: treatment.max_decisions,
                script,
                ..Outcome::default()
            });
            let answer = ask(self);
            if self.outcome.is_blocked {
                return false;
            }
            let (factor, cells) =
                (self.outcome.probability() / draws as f64, std::mem::take(&mut self.outcome.cells));
            if cells.is_empty() {
                *answers.plain.entry(answer).or_default() += factor;
            } else {
                answers.others.push((answer, Chance::Summed(factor, cells)));
            }
            script = std::mem::take(&mut self.outcome.script);
            let Some(last_open) = script.iter().rposition(|&above| above) else { return true };
            script.truncate(last_open);
            script.push(false);
        }
        false
    }

    /// Draws everything. While one bundle's member is varied, the other bundles cycle through theirs from draw to draw.
    fn sample<T: Ord>(
        &mut self,
        questions: &[usize],
        ask: impl Fn(&mut Self, usize) -> T,
    ) -> Vec<BTreeMap<T, Vec<f64>>> {
        let models = self.models;
        let sizes: Vec<usize> = models.iter().map(|model| model.bundle().manifest.member_count()).collect();
        let variants = models.iter().enumerate().flat_map(|(tagger, model)| {
            let manifest = &model.bundle().manifest;
            let shifts = manifest.non_closure.iter().flat_map(move |(name, &widths)| {
                let output = manifest.output(name).unwrap_or_default();
                [widths, -widths].map(|widths| (tagger, None, Some(Shift { tagger, output, widths })))
            });
            let solved = model.flow().map_or(sizes[tagger], |ensemble| ensemble.variants());
            (0..solved).map(move |member| (tagger, Some(member), None)).chain(shifts)
        });
        let (variants, draws) = (Vec::from_iter(variants), self.settings.draws);
        // The mean is taken from the bundles that have several members, so that it is the mean of those members.
        let counts = |tagger: usize| sizes[tagger] > 1 || sizes.iter().all(|&size| size == 1);
        let counted = (0..sizes.len()).filter(|&tagger| counts(tagger)).count();
        let mut shares: Vec<BTreeMap<T, Vec<f64>>> = questions.iter().map(|_| BTreeMap::new()).collect();
        for draw in 0..draws {
            for (variant, &(tagger, member, shift)) in variants.iter().enumerate() {
                let mut each: Vec<usize> = sizes.iter().map(|size| draw % size).collect();
                each[tagger] = member.unwrap_or(each[tagger]);
                self.begin(Outcome {
                    draw: Some(draw),
                    members: Some(Members { each, shift }),
                    ..Outcome::default()
                });
                let is_nominal = counts(tagger) && member.is_some_and(|member| member < sizes[tagger]);
                for (&question, shares) in questions.iter().zip(&mut shares) {
                    let share =
                        shares.entry(ask(self, question)).or_insert_with(|| vec![0.0; 1 + variants.len()]);
                    share[0] += f64::from(is_nominal) / (draws * sizes[tagger] * counted) as f64;
                    share[1 + variant] += 1.0 / draws as f64;
                }
            }
        }
        shares
    }
}
