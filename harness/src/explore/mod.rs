//! The search of `muster explore`: which schedule runs next, given how the earlier ones ended.

mod failure;
mod summary;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
};

use failure::{Failure, Violation};
use muster_report::{ScenarioReport, StepKind, StepReport, Verdict};
use muster_scenario::{FaultKind, Generator, Pair, Scenario, Schedule, Shape};

/// How often a failure runs in its smallest form, in all.
const REPEATS: u32 = 3;

pub struct Search {
    shape: Shape,
    generator: Generator,
    seed: u64,
    /// `None` to go on until interrupted.
    most_schedules: Option<u32>,
    /// How many new schedules have begun.
    begun: u32,
    /// By the name of each scenario that is under way.
    running: BTreeMap<String, (Task, Schedule)>,
    /// What results have given rise to. It comes before any new schedule.
    waiting: VecDeque<Task>,
    is_stopped: bool,
    healthy_s: Option<f64>,
    /// The verdict and the duration of each new schedule.
    explored: Vec<(Verdict, f64)>,
    covered: BTreeSet<Pair>,
    failures: Vec<Failure>,
    /// Whether the last of them is being shrunk.
    is_shrinking: bool,
    /// Found in that time. Its smallest schedule may turn out to explain them.
    unsorted: Vec<Failure>,
}

#[derive(Clone, Copy)]
enum Task {
    /// Shows that the lab's workers join at all.
    Healthy,
    Exploring,
    /// Leaves out the fault at this place of a failure's schedule.
    Shrinking {
        failure: usize,
        place: usize,
        attempts: u32,
    },
    Repeating {
        failure: usize,
    },
}

impl Search {
    /// Also returns the first scenario, which has no fault.
    pub fn new(
        shape: Shape,
        kinds: &[FaultKind],
        seed: u64,
        most_schedules: Option<u32>,
    ) -> Result<(Search, Scenario), String> {
        let healthy = shape.scenario(&format!("explore-{seed}-healthy"), &Schedule::default())?;
        let search = Search {
            generator: Generator::new(shape.clone(), kinds, seed),
            shape,
            seed,
            most_schedules,
            begun: 0,
            running: BTreeMap::from([(healthy.name.clone(), (Task::Healthy, Schedule::default()))]),
            waiting: VecDeque::new(),
            is_stopped: false,
            healthy_s: None,
            explored: Vec::new(),
            covered: BTreeSet::new(),
            failures: Vec::new(),
            is_shrinking: false,
            unsorted: Vec::new(),
        };
        Ok((search, healthy))
    }

    pub fn can_try(&self, kind: FaultKind) -> bool {
        self.generator.possible_pairs().any(|pair| pair.0 == kind)
    }

    /// Of a scenario that is under way.
    pub fn schedule(&self, name: &str) -> Option<&Schedule> {
        self.running.get(name).map(|it| &it.1)
    }

    /// Fails a run in which diagnosis named a cause that the schedule cannot have brought about.
    pub fn review(&self, result: &mut ScenarioReport) {
        if result.verdict == Verdict::Passed
            && let Some(schedule) = self.schedule(&result.name)
            && let Some(cause) = failure::misnamed(schedule, result)
        {
            result.verdict = Verdict::Failed;
            result.reason = Some(format!(
                "diagnosis named {cause}, which none of these faults can bring about"
            ));
        }
    }

    /// Takes the result of a scenario that it gave.
    pub fn hear(&mut self, scenario: &Scenario, result: &ScenarioReport) {
        let Some((task, schedule)) = self.running.remove(&scenario.name) else {
            return;
        };
        if result.verdict == Verdict::Skipped {
            self.is_stopped = true;
            return;
        }
        let violation = Violation::of(&schedule, scenario, result);
        match task {
            Task::Healthy => {
                self.healthy_s = (result.verdict == Verdict::Passed).then(|| cost(result))
            }
            Task::Exploring => {
                self.count(&schedule, result);
                if let Some(violation) = violation {
                    self.add_failure(Failure::new(violation, &schedule, result));
                }
            }
            Task::Shrinking {
                failure,
                place,
                attempts,
            } => {
                let is_same = violation == Some(self.failures[failure].violation);
                if is_same {
                    self.failures[failure].shrink_to(&schedule, result);
                }
                self.waiting.push_back(Task::Shrinking {
                    failure,
                    place: place + usize::from(!is_same),
                    attempts: attempts + 1,
                });
            }
            Task::Repeating { failure } => {
                let failure = &mut self.failures[failure];
                failure.runs += 1;
                failure.recurrences += u32::from(violation == Some(failure.violation));
                self.waiting
                    .extend((failure.runs < REPEATS).then_some(task));
            }
        }
    }

    fn count(&mut self, schedule: &Schedule, result: &ScenarioReport) {
        self.explored.push((result.verdict, cost(result)));
        // Without a lab, every further schedule would end the same way.
        self.is_stopped |= result.lab_ready_s.is_none() && result.verdict != Verdict::Failed;
        let injections = result.steps.iter().filter(|it| it.kind == StepKind::Inject);
        for (pair, step) in schedule.pairs().zip(injections) {
            // Such a warning says that the fault came too late for its stage.
            let place = format!("line {}:", step.line);
            if step.done && !result.warnings.iter().any(|it| it.starts_with(&place)) {
                self.covered.insert(pair);
            }
        }
    }

    fn add_failure(&mut self, new: Failure) {
        match self.failures.iter_mut().find(|it| it.explains(&new)) {
            Some(known) => known.schedules += 1,
            None if self.is_shrinking => self.unsorted.push(new),
            None => {
                self.is_shrinking = true;
                self.waiting.push_back(Task::Shrinking {
                    failure: self.failures.len(),
                    place: 0,
                    attempts: 0,
                });
                self.failures.push(new);
            }
        }
    }

    /// `None` if there is nothing to run before another result is in.
    pub fn next_scenario(&mut self) -> Option<Scenario> {
        if self.is_stopped || self.healthy_s.is_none() {
            return None;
        }
        let task = self.waiting.pop_front().unwrap_or(Task::Exploring);
        let (name, schedule) = match task {
            Task::Healthy | Task::Exploring => self.new_schedule()?,
            Task::Shrinking {
                failure,
                place,
                attempts,
            } => {
                let Failure { name, smallest, .. } = &self.failures[failure];
                let Some(smaller) = smallest.without(place) else {
                    self.waiting.push_front(Task::Repeating { failure });
                    self.is_shrinking = false;
                    for found in mem::take(&mut self.unsorted) {
                        self.add_failure(found);
                    }
                    return self.next_scenario();
                };
                (format!("{name}-shrunk-{}", attempts + 1), smaller)
            }
            Task::Repeating { failure } => {
                let Failure { run, smallest, .. } = &self.failures[failure];
                (run.name.clone(), smallest.clone())
            }
        };
        // The generator has read it already, and a fault less takes no rule away.
        let scenario = self.shape.scenario(&name, &schedule).ok()?;
        self.running.insert(name, (task, schedule));
        Some(scenario)
    }

    fn new_schedule(&mut self) -> Option<(String, Schedule)> {
        if Some(self.begun) == self.most_schedules {
            return None;
        }
        self.begun += 1;
        let name = format!("explore-{}-{}", self.seed, self.begun);
        Some((name, self.generator.next()?))
    }
}

/// In seconds. It leaves out the lab's start, which may be cold or have waited for other labs.
fn cost(result: &ScenarioReport) -> f64 {
    result.steps.iter().map(StepReport::took_s).sum()
}
