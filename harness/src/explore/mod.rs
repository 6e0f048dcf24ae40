//! The search of `muster explore`: which schedule runs next, given how the last one ended.

mod failure;
mod summary;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use failure::{Failure, Violation};
use muster_report::{ScenarioReport, StepKind, Verdict};
use muster_scenario::{FaultKind, Generator, Pair, Scenario, Schedule, Shape};

/// How often a failure runs in its smallest form, in all.
const REPEATS: u32 = 3;

pub struct Search {
    shape: Shape,
    generator: Generator,
    seed: u64,
    /// `None` to go on until interrupted.
    most_schedules: Option<u32>,
    task: Task,
    /// Of the run that is under way.
    schedule: Schedule,
    healthy_s: Option<f64>,
    /// The verdict and the duration of each new schedule.
    explored: Vec<(Verdict, f64)>,
    covered: BTreeSet<Pair>,
    /// Shrinking and repeating are of the last.
    failures: Vec<Failure>,
}

#[derive(Clone, Copy)]
enum Task {
    /// Shows that the lab's workers join at all.
    Healthy,
    Exploring,
    /// Leaves out the fault at this place.
    Shrinking {
        place: usize,
        attempts: u32,
    },
    Repeating,
    Stopped,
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
            task: Task::Healthy,
            schedule: Schedule::default(),
            healthy_s: None,
            explored: Vec::new(),
            covered: BTreeSet::new(),
            failures: Vec::new(),
        };
        Ok((search, healthy))
    }

    pub fn can_try(&self, kind: FaultKind) -> bool {
        self.generator.possible_pairs().any(|pair| pair.0 == kind)
    }

    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// Fails a run in which diagnosis named a cause that the schedule cannot have brought about.
    pub fn review(&self, result: &mut ScenarioReport) {
        if result.verdict == Verdict::Passed
            && let Some(cause) = failure::misnamed(&self.schedule, result)
        {
            result.verdict = Verdict::Failed;
            result.reason = Some(format!(
                "diagnosis named {cause}, which none of these faults can bring about"
            ));
        }
    }

    /// Takes the result of the scenario that it gave last.
    pub fn hear(&mut self, scenario: &Scenario, result: &ScenarioReport) {
        let violation = Violation::of(&self.schedule, scenario, result);
        self.task = match (self.task, self.failures.last_mut()) {
            (Task::Healthy, _) if result.verdict == Verdict::Passed => {
                self.healthy_s = Some(cost(result));
                Task::Exploring
            }
            (Task::Exploring, _) => self.hear_new(violation, result),
            (Task::Shrinking { place, attempts }, Some(failure)) => {
                let is_same = violation == Some(failure.violation);
                if is_same {
                    failure.shrink_to(&self.schedule, result);
                }
                Task::Shrinking {
                    place: place + usize::from(!is_same),
                    attempts: attempts + 1,
                }
            }
            (Task::Repeating, Some(failure)) => {
                failure.runs += u32::from(result.verdict != Verdict::Skipped);
                failure.recurrences += u32::from(violation == Some(failure.violation));
                if failure.runs < REPEATS {
                    Task::Repeating
                } else {
                    Task::Exploring
                }
            }
            _ => Task::Stopped,
        };
    }

    fn hear_new(&mut self, violation: Option<Violation>, result: &ScenarioReport) -> Task {
        if result.verdict == Verdict::Skipped {
            return Task::Stopped;
        }
        self.explored.push((result.verdict, cost(result)));
        let injections = result.steps.iter().filter(|it| it.kind == StepKind::Inject);
        for (pair, step) in self.schedule.pairs().zip(injections) {
            // Such a warning says that the fault came too late for its stage.
            let place = format!("line {}:", step.line);
            if step.done && !result.warnings.iter().any(|it| it.starts_with(&place)) {
                self.covered.insert(pair);
            }
        }
        let Some(violation) = violation else {
            // Without a lab, every further schedule would end the same way.
            return if result.lab_ready_s.is_some() {
                Task::Exploring
            } else {
                Task::Stopped
            };
        };
        match self
            .failures
            .iter_mut()
            .find(|it| it.explains(violation, &self.schedule))
        {
            Some(known) => {
                known.schedules += 1;
                Task::Exploring
            }
            None => {
                self.failures
                    .push(Failure::new(violation, &self.schedule, result));
                Task::Shrinking {
                    place: 0,
                    attempts: 0,
                }
            }
        }
    }
}

impl Iterator for Search {
    type Item = Scenario;

    fn next(&mut self) -> Option<Scenario> {
        let (seed, number) = (self.seed, self.explored.len() as u32);
        let (name, schedule) = match self.task {
            Task::Healthy | Task::Stopped => return None,
            Task::Exploring if Some(number) == self.most_schedules => return None,
            Task::Exploring => (
                format!("explore-{seed}-{}", number + 1),
                self.generator.next()?,
            ),
            Task::Shrinking { place, attempts } => {
                let Some(smaller) = self.failures.last()?.smallest.without(place) else {
                    self.task = Task::Repeating;
                    return self.next();
                };
                (
                    format!("explore-{seed}-{number}-shrunk-{}", attempts + 1),
                    smaller,
                )
            }
            Task::Repeating => {
                let failure = self.failures.last()?;
                (failure.run.name.clone(), failure.smallest.clone())
            }
        };
        self.schedule = schedule;
        // The generator has read it already, and a fault less takes no rule away.
        self.shape.scenario(&name, &self.schedule).ok()
    }
}

/// In seconds, without the lab's start, which may be a cold one.
fn cost(result: &ScenarioReport) -> f64 {
    result.duration_s - result.lab_ready_s.unwrap_or_default()
}
