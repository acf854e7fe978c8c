//! Goes through an event's outcomes, summing as much as is affordable and drawing the rest.
//!
//! It knows nothing of events. It is given *tasks*, such as following a selection, and finds the results that each
//! can have, with their chances.

use std::collections::BTreeMap;

use super::outcome::{Cell, Outcome, Progress, Variant};
use super::walks::{End, Tasks, Walks};
use crate::run::settings::Settings;

/// A way to treat what is random. Each is tried in turn, and after the last everything is drawn. None is biased,
/// since each gives the mean of what the next one draws.
struct Treatment {
    has_draws: bool,
    sums_efficiencies: bool,
    /// For each draw.
    max_outcomes: usize,
    /// In one outcome. It only serves to give up early.
    max_decisions: usize,
}

const TREATMENTS: [Treatment; 3] = [
    Treatment { has_draws: false, sums_efficiencies: true, max_outcomes: 1024, max_decisions: 64 },
    Treatment { has_draws: true, sums_efficiencies: true, max_outcomes: 16, max_decisions: 4 },
    Treatment { has_draws: true, sums_efficiencies: false, max_outcomes: 64, max_decisions: 32 },
];

#[derive(Debug, PartialEq)]
pub(in crate::run) enum Chance {
    /// This factor, times the probability that each of these jets falls in its cell.
    Summed(f64, Vec<Cell>),
    /// The share of draws, for the ensembles' mean and then each variant.
    Counted(Vec<f64>),
}

pub(in crate::run) struct Task<T> {
    /// Tasks of one card have the same variants, and stand together.
    pub card: usize,
    /// The first of the treatments that has not failed.
    treatment: usize,
    /// `None` until it is settled.
    pub results: Option<Vec<(T, Chance)>>,
}

impl<T> Task<T> {
    pub fn new(card: usize) -> Self {
        Self { card, treatment: 0, results: None }
    }

    pub fn is_sampled(&self) -> bool {
        self.treatment > 0
    }
}

/// By result, as in [`Chance::Counted`]. `None` once the task waits.
type Shares<T> = Option<BTreeMap<T, Vec<f64>>>;

/// What one task has come to under one treatment, so far.
struct Attempt<T> {
    task: usize,
    progress: Progress,
    /// Results that depend on no flow are added up at once. They are few, and kept in order.
    plain: Vec<(T, f64)>,
    with_cells: Vec<(T, Chance)>,
}

impl<T: Clone + Ord> Attempt<T> {
    fn add(&mut self, End { result, probability, cells }: &End<T>, draws: usize) {
        let factor = probability / draws as f64;
        if !cells.is_empty() {
            self.with_cells.push((result.clone(), Chance::Summed(factor, cells.clone())));
            return;
        }
        match self.plain.binary_search_by(|(known, _)| known.cmp(result)) {
            Ok(position) => self.plain[position].1 += factor,
            Err(position) => self.plain.insert(position, (result.clone(), factor)),
        }
    }
}

pub(in crate::run) struct Explorer<'a, F> {
    pub settings: &'a Settings,
    /// By card.
    pub variants: &'a [Vec<Variant>],
    pub tasks: F,
}

impl<F> Explorer<'_, F> {
    /// Settles every task that waits for no model, and tells whether that is all of them.
    pub fn explore<T: Clone + Ord>(&mut self, tasks: &mut [Task<T>]) -> bool
    where
        F: Tasks<T>,
    {
        let open = |tasks: &[Task<T>], treatment: usize| {
            Vec::from_iter(
                (0..tasks.len())
                    .filter(|&task| tasks[task].results.is_none() && tasks[task].treatment == treatment),
            )
        };
        for (position, treatment) in TREATMENTS.iter().enumerate() {
            for Attempt { task, progress, plain, with_cells } in self.sum(treatment, open(tasks, position)) {
                let plain =
                    plain.into_iter().map(|(result, factor)| (result, Chance::Summed(factor, Vec::new())));
                match progress {
                    Progress::Going => tasks[task].results = Some(plain.chain(with_cells).collect()),
                    Progress::Waiting => {}
                    Progress::Blocked => tasks[task].treatment += 1,
                }
            }
        }
        self.sample(&open(tasks, TREATMENTS.len()), tasks);
        tasks.iter().all(|task| task.results.is_some())
    }

    fn sum<T: Clone + Ord>(&mut self, treatment: &Treatment, tasks: Vec<usize>) -> Vec<Attempt<T>>
    where
        F: Tasks<T>,
    {
        let Some(last) = tasks.last() else { return Vec::new() };
        let mut walks = Walks::new(last + 1, treatment.max_outcomes);
        let attempt =
            |task| Attempt { task, progress: Progress::Going, plain: Vec::new(), with_cells: Vec::new() };
        let mut attempts = Vec::from_iter(tasks.into_iter().map(attempt));
        let draws = if treatment.has_draws { self.settings.draws } else { 1 };
        let sums_efficiencies = treatment.sums_efficiencies && !self.settings.sample;
        // Draws are the outer loop, so that all tasks share what is computed for one.
        for draw in 0..draws {
            let is_open = |attempt: &Attempt<T>| attempt.progress != Progress::Blocked;
            let first = Outcome::summed(
                treatment.has_draws.then_some(draw),
                sums_efficiencies,
                treatment.max_decisions,
            );
            let open = attempts.iter().filter(|attempt| is_open(attempt)).map(|attempt| attempt.task);
            walks.walk_all(&mut self.tasks, open, first);
            for attempt in attempts.iter_mut().filter(|attempt| is_open(attempt)) {
                match walks.of(attempt.task) {
                    (Progress::Going, ends) => ends.iter().for_each(|end| attempt.add(end, draws)),
                    (stopped, _) => attempt.progress = stopped,
                }
            }
        }
        attempts
    }

    /// Follows some tasks of one card under one draw and variant, and through all the classes that are summed.
    fn sample_variant<T: Ord>(
        &mut self,
        draw: usize,
        position: usize,
        variants: &[Variant],
        tasks: &mut [(usize, &mut Shares<T>)],
    ) where
        F: Tasks<T>,
    {
        let mut outcome = Outcome::drawn(draw, variants[position]);
        loop {
            let mut results = Vec::with_capacity(tasks.len());
            for (task, shares) in tasks.iter_mut() {
                results.push(self.tasks.follow(*task, &mut outcome));
                if outcome.progress == Progress::Waiting {
                    **shares = None;
                    outcome.resume();
                }
            }
            let share = outcome.probability() / self.settings.draws as f64;
            for ((_, shares), result) in tasks.iter_mut().zip(results) {
                if let Some(shares) = shares {
                    let shares = shares.entry(result).or_insert_with(|| vec![0.0; 1 + variants.len()]);
                    shares[0] += variants[position].weight * share;
                    shares[1 + position] += share;
                }
            }
            if !outcome.advance() {
                return;
            }
        }
    }

    /// Draws everything but discrete outputs, for each variant of each card.
    fn sample<T: Ord>(&mut self, open: &[usize], tasks: &mut [Task<T>])
    where
        F: Tasks<T>,
    {
        let mut counted = Vec::from_iter(open.iter().map(|&task| (task, Some(BTreeMap::new()))));
        for draw in 0..self.settings.draws {
            for of_card in counted.chunk_by_mut(|a, b| tasks[a.0].card == tasks[b.0].card) {
                let variants = &self.variants[tasks[of_card[0].0].card];
                for position in 0..variants.len() {
                    // One variant is enough to find a draw's questions.
                    let followed = of_card.iter_mut().filter(|(_, shares)| shares.is_some() || position == 0);
                    let mut followed = Vec::from_iter(followed.map(|(task, shares)| (*task, shares)));
                    self.sample_variant(draw, position, variants, &mut followed);
                }
            }
        }
        for (task, shares) in counted {
            tasks[task].results = shares.map(|shares| {
                shares.into_iter().map(|(result, shares)| (result, Chance::Counted(shares))).collect()
            });
        }
        // Which classes are summed depends on the tasks that are followed together, so a card's are settled at once.
        for &task in open {
            let card = tasks[task].card;
            let sums_classes = self.variants[card].iter().any(|variant| variant.sums_classes);
            if sums_classes && tasks.iter().any(|other| other.card == card && other.results.is_none()) {
                tasks[task].results = None;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::event::random::Variable;

    fn explore(task: &mut Task<usize>, follow: impl FnMut(usize, &mut Outcome) -> usize) -> bool {
        let member = |member| Variant {
            tagger: 0,
            member: Some(member),
            shift: None,
            weight: 0.5,
            sums_classes: false,
        };
        let (settings, variants) = (&Settings::default(), &[vec![member(0), member(1)]]);
        Explorer { settings, variants, tasks: follow }.explore(std::slice::from_mut(task))
    }

    /// How many of `count` objects get a tag of efficiency 1/4. A drawn tag is given in every fourth draw.
    fn tags(outcome: &mut Outcome, count: u64) -> usize {
        let is_tagged = |&object: &u64| match outcome.sums_efficiencies {
            true => outcome.accepts(Variable { source: 0, object }, 0.25) == Some(true),
            false => outcome.draw.is_some_and(|draw| draw % 4 == 0),
        };
        (0..count).filter(is_tagged).count()
    }

    fn summed(chances: &[(usize, f64)]) -> Option<Vec<(usize, Chance)>> {
        Some(chances.iter().map(|&(result, factor)| (result, Chance::Summed(factor, Vec::new()))).collect())
    }

    #[test]
    fn a_few_tags_are_summed_to_the_binomial_distribution() {
        let mut task = Task::new(0);
        assert!(explore(&mut task, |_, outcome| tags(outcome, 2)) && !task.is_sampled());
        assert_eq!(task.results, summed(&[(0, 9.0 / 16.0), (1, 6.0 / 16.0), (2, 1.0 / 16.0)]));
    }

    #[test]
    fn too_many_tags_are_drawn() {
        let mut task = Task::new(0);
        assert!(explore(&mut task, |_, outcome| tags(outcome, 11)) && task.is_sampled());
        assert_eq!(task.results, summed(&[(0, 0.75), (11, 0.25)]));
    }

    #[test]
    fn a_task_waits_with_all_its_draws_asked_and_resumes_at_its_treatment() {
        let (mut task, mut asked) = (Task::new(0), Vec::new());
        let is_settled = explore(&mut task, |_, outcome| {
            outcome.stop(if outcome.variant.is_some() { Progress::Waiting } else { Progress::Blocked });
            asked.extend(outcome.variant.and(outcome.draw));
            0
        });
        assert!(!is_settled && asked == Vec::from_iter(0..Settings::default().draws));

        assert!(explore(&mut task, |_, outcome| outcome.variant.unwrap().member.unwrap()));
        let counted = [(0, Chance::Counted(vec![0.5, 1.0, 0.0])), (1, Chance::Counted(vec![0.5, 0.0, 1.0]))];
        assert_eq!(task.results.unwrap(), counted);
    }
}
