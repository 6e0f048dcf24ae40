//! Times how long a lab takes to get over its trouble.

use std::{ops::Range, time::Duration};

use muster_core::{Timeline, units::seconds};
use muster_report::ScenarioReport;
use muster_scenario::{Action, Outcome};

#[derive(Default)]
pub struct Stopwatch {
    was_stuck: bool,
    /// When the first change began after a node was last found stuck.
    fix: Option<Duration>,
    /// When the latest fault had taken hold.
    fault: Option<Duration>,
}

impl Stopwatch {
    /// Takes each step that has passed, with when it began and ended.
    pub fn note(
        &mut self,
        action: &Action,
        span: Range<Duration>,
        seen: &Timeline,
        report: &mut ScenarioReport,
    ) {
        let until_now = |start| seconds(span.end.saturating_sub(start));
        match action {
            Action::Expect(expect) => match &expect.outcome {
                Outcome::Stuck(_) => (self.was_stuck, self.fix) = (true, None),
                Outcome::Reach { nodes, stage } => {
                    if let Some(fix) = self.fix.take() {
                        // The step may have gone on to wait for a heartbeat.
                        let arrivals = nodes.iter().filter_map(|node| {
                            let boot = seen.boot(*node)?;
                            Some(boot.powered_on + *boot.stages.get(stage)?)
                        });
                        let end = arrivals.max().filter(|at| *at > fix).unwrap_or(span.end);
                        (report.recovery_s, self.was_stuck) = (Some(seconds(end - fix)), false);
                    }
                }
                Outcome::Answers(_) => {
                    // The step went on for as long as it had to hold.
                    let outage = |fault| until_now(fault + expect.hold.unwrap_or_default());
                    report.outage_s = self.fault.take().map(outage).or(report.outage_s)
                }
                _ => {}
            },
            Action::Wait(_) => {}
            Action::Inject(_) => self.fault = Some(span.end),
            _ if self.was_stuck => self.fix = self.fix.or(Some(span.start)),
            _ => {}
        }
    }
}
