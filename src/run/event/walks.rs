//! Walks each task through the outcomes of one draw, and spares what tasks have in common.
//!
//! Regions mostly start with the same cuts, and most events fail those. Many regions also see the tags of jets only
//! through their counts, which take far fewer values than the tags have outcomes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::outcome::{Cell, Outcome, Progress};

/// For fewer tasks, sorting the outcomes by their counts does not pay.
const MIN_GROUP: usize = 3;

/// What the tasks are. Only `follow` is needed for right results.
pub(in crate::run) trait Tasks<T> {
    /// Does the task at a position under an outcome.
    fn follow(&mut self, task: usize, outcome: &mut Outcome) -> T;

    /// An earlier task that starts with the same steps, and the number of those.
    fn twin(&self, _task: usize) -> Option<(usize, usize)> {
        None
    }
    fn steps_passed(&self, _result: &T) -> usize {
        usize::MAX
    }
    /// Tasks of one group depend on efficiencies only through the same few counts.
    fn group(&self, _task: usize) -> Option<usize> {
        None
    }
    /// The values of those. `None` if they are not all that its tasks could notice of this outcome.
    fn counts(&mut self, _group: usize, _outcome: &mut Outcome) -> Option<Vec<u64>> {
        None
    }
}

impl<T, F: FnMut(usize, &mut Outcome) -> T> Tasks<T> for F {
    fn follow(&mut self, task: usize, outcome: &mut Outcome) -> T {
        self(task, outcome)
    }
}

/// What a task comes to under one outcome.
pub(super) struct End<T> {
    pub result: T,
    pub probability: f64,
    pub cells: Vec<Cell>,
}

#[derive(Clone)]
struct Walk {
    ends: Range<usize>,
    progress: Progress,
    /// The most steps that any outcome passed.
    furthest: usize,
}

pub(super) struct Walks<T> {
    /// The outcome from which each starts.
    first: Outcome,
    max_outcomes: usize,
    /// By task.
    walks: Vec<Option<Walk>>,
    ends: Vec<End<T>>,
}

enum Sorted {
    /// For each set of values of the counts, one outcome that has it, and the probability of all that do.
    ByCounts(Vec<(Outcome, f64)>),
    TooMany,
    Unsuited,
}

impl<T> Walks<T> {
    pub fn new(tasks: usize, max_outcomes: usize) -> Self {
        Self { first: Outcome::default(), max_outcomes, walks: vec![None; tasks], ends: Vec::new() }
    }

    /// How a task that has been walked stands, and its ends.
    pub fn of(&self, task: usize) -> (Progress, &[End<T>]) {
        let walk = self.walks[task].as_ref().expect("each open task is walked");
        (walk.progress, &self.ends[walk.ends.clone()])
    }

    /// Forgets the draw before. `open` is in rising order.
    pub fn walk_all(&mut self, tasks: &mut impl Tasks<T>, open: impl Iterator<Item = usize>, first: Outcome) {
        self.first = first;
        self.walks.fill(None);
        self.ends.clear();
        let mut put_off = Vec::new();
        for task in open {
            let group = tasks.group(task);
            if !self.copy_twin(tasks, task) && !self.walk(tasks, task, group.is_some()) {
                put_off.extend(group.map(|group| (group, task)));
            }
        }
        put_off.sort_unstable();
        for of_group in put_off.chunk_by(|a, b| a.0 == b.0) {
            let members = of_group.iter().map(|&(_, task)| task);
            let sorted =
                if of_group.len() < MIN_GROUP { Sorted::Unsuited } else { self.sort(tasks, of_group[0].0) };
            match sorted {
                Sorted::ByCounts(outcomes) => self.walk_together(tasks, members, outcomes),
                Sorted::TooMany => {
                    let blocked = Walk { ends: 0..0, progress: Progress::Blocked, furthest: usize::MAX };
                    members.for_each(|task| self.walks[task] = Some(blocked.clone()));
                }
                Sorted::Unsuited => {
                    for task in members {
                        if !self.copy_twin(tasks, task) {
                            self.walk(tasks, task, false);
                        }
                    }
                }
            }
        }
    }

    /// If no outcome took a twin through the steps that the two share, this task would fare just the same.
    fn copy_twin(&mut self, tasks: &impl Tasks<T>, task: usize) -> bool {
        let (mut twin, mut shared) = (task, usize::MAX);
        while let Some((earlier, steps)) = tasks.twin(twin) {
            (twin, shared) = (earlier, shared.min(steps));
            if let Some(walk) = self.walks[twin].as_ref().filter(|walk| walk.furthest < shared) {
                self.walks[task] = Some(walk.clone());
                return true;
            }
        }
        false
    }

    /// It goes on past an outcome that waits, so that the others' questions go into the same round. If it
    /// `may_put_off`, it does so for a task with several outcomes, and then gives false.
    fn walk(&mut self, tasks: &mut impl Tasks<T>, task: usize, may_put_off: bool) -> bool {
        let (start, mut progress, mut furthest) = (self.ends.len(), Progress::Going, 0);
        let mut outcome = self.first.clone();
        for done in 1.. {
            let result = tasks.follow(task, &mut outcome);
            furthest = furthest.max(tasks.steps_passed(&result));
            match outcome.progress {
                Progress::Going if may_put_off && outcome.has_decided() => return false,
                Progress::Going => {
                    let (probability, cells) = (outcome.probability(), std::mem::take(&mut outcome.cells));
                    self.ends.push(End { result, probability, cells });
                }
                stopped => progress = stopped,
            }
            if progress == Progress::Blocked || !outcome.advance() {
                break;
            }
            if done == self.max_outcomes {
                progress = Progress::Blocked;
                break;
            }
        }
        self.walks[task] = Some(Walk { ends: start..self.ends.len(), progress, furthest });
        true
    }

    fn sort(&self, tasks: &mut impl Tasks<T>, group: usize) -> Sorted {
        let (mut outcome, mut by_counts) = (self.first.clone(), BTreeMap::new());
        for _ in 0..self.max_outcomes {
            let counts = tasks.counts(group, &mut outcome);
            let (Some(counts), Progress::Going) = (counts, outcome.progress) else { return Sorted::Unsuited };
            by_counts.entry(counts).or_insert_with(|| (outcome.clone(), 0.0)).1 += outcome.probability();
            if !outcome.advance() {
                return Sorted::ByCounts(by_counts.into_values().collect());
            }
        }
        Sorted::TooMany
    }

    /// The `outcomes` have made all decisions, so the tasks share each, and what is computed for it.
    fn walk_together(
        &mut self,
        tasks: &mut impl Tasks<T>,
        members: impl Iterator<Item = usize>,
        outcomes: Vec<(Outcome, f64)>,
    ) {
        let mut members = Vec::from_iter(members.map(|task| (task, Progress::Going, Vec::new())));
        for (mut outcome, probability) in outcomes {
            outcome.resume();
            for (task, progress, ends) in &mut members {
                let result = tasks.follow(*task, &mut outcome);
                ends.push(End { result, probability, cells: Vec::new() });
                if outcome.progress != Progress::Going {
                    *progress = outcome.progress;
                    outcome.resume();
                }
            }
        }
        for (task, progress, ends) in members {
            let start = self.ends.len();
            self.ends.extend(ends);
            self.walks[task] = Some(Walk { ends: start..self.ends.len(), progress, furthest: usize::MAX });
        }
    }
}
