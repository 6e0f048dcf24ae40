//! Runs scenarios, each from an empty lab to a verdict.

mod change;
mod expect;
mod held;
mod interrupt;
mod jobs;
mod judge;
mod objects;
mod poll;
mod record;
mod runs;
mod series;
mod setups;
mod steps;
mod stopwatch;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, anyhow};
use change::Change;
use futures::FutureExt;
pub use held::Held;
pub use interrupt::Interrupt;
use muster_core::{Error, ErrorKind, Result, Start, units::seconds};
use muster_diagnose::{Since, is_conclusive};
use muster_lab::{
    evidence::Evidence,
    fault::Faults,
    host::{load::Canary, task, usage},
    lab::{Lab, Layer, Reuse},
    setup::Setup,
};
use muster_report::{ImageSource, ScenarioReport, Usage, Verdict};
use muster_scenario::{LiveSteps, Scenario};
pub use series::{Finished, Frontend, Series};

use crate::stored::Versions;

/// What the collectors get after Ctrl-C, which must end a run within ten seconds.
const LAST_CALL: Duration = Duration::from_secs(5);

/// What a run does once its lab is up.
#[derive(Clone, Copy, PartialEq)]
pub enum Play {
    Nothing,
    Steps,
    /// Steps that nobody wrote, so a fault may have no effect, and no step asks for its cause.
    Schedule,
}

/// One run of one scenario.
struct Runner<'a> {
    evidence: Evidence,
    setup: Arc<Setup>,
    time_scale: f64,
    reuse: Reuse,
    canary: Canary,
    interrupt: &'a Interrupt,
    play: Play,
}

/// Refuses one that would overflow a budget, or leave nothing of it.
pub fn check_time_scale(scale: f64) -> Result<f64, String> {
    if (0.001..=1000.0).contains(&scale) {
        Ok(scale)
    } else {
        Err("a time scale is a number from 0.001 to 1000".to_owned())
    }
}

impl Runner<'_> {
    /// Also returns the lab, still running, if there was one.
    pub async fn run(&self, scenario: &Scenario, run: u32) -> (ScenarioReport, Option<Held>) {
        let (began, cpu_before) = (Instant::now(), usage::own_cpu());
        let mut report = ScenarioReport::unfinished(&scenario.name, run);
        report.cell.clone_from(&scenario.cell);
        report.warnings = scenario.warnings();
        report.talos_version = scenario.talos_version.map(|it| it.to_string());
        report.evidence = self
            .evidence
            .dir
            .file_name()
            .map(|name| name.display().to_string());
        if self.setup.guest.pulls_images() {
            report.images = ImageSource::Registry;
        }
        let (mut lab, mut faults, mut change) = (None, Faults::default(), Change::default());
        // On the heap, as each wrapper would copy it on a stack that may have only 2MiB.
        let attempt = Box::pin(async {
            let opened = self.open(scenario, &mut lab, &mut report).await;
            let lab = opened?;
            if self.play == Play::Nothing {
                return Ok(());
            }
            let player = steps::Player {
                lab,
                faults: &mut faults,
                canary: self.canary,
                change: &mut change,
                measured: None,
            };
            player.play(scenario, self.play, &mut report).await
        });

        let attempt =
            task::catch(attempt).map(|it| it.unwrap_or_else(|bug| Err(Error::inconclusive(bug))));
        let outcome = self.interrupt.guard(attempt).await;
        // A step can fail of a panic before the lab has heard of it.
        let bug = lab
            .as_ref()
            .and_then(|lab| lab.context.tasks.panic().now_or_never());
        let outcome = bug.map_or(outcome, |bug| Err(Error::inconclusive(bug)));
        (report.verdict, report.reason) = match outcome {
            Ok(()) if self.play == Play::Nothing => {
                (Verdict::Skipped, Some("--idle takes no step".to_owned()))
            }
            Ok(()) => (Verdict::Passed, None),
            Err(error) => match error.kind {
                ErrorKind::Failed => (Verdict::Failed, Some(error.to_string())),
                ErrorKind::BadInput | ErrorKind::Inconclusive => {
                    (Verdict::Inconclusive, Some(error.to_string()))
                }
            },
        };
        tracing::info!(verdict = %report.verdict, reason = report.reason);
        if let Some(lab) = &lab {
            record::lab(lab, &mut report).await;
            self.collect(lab, &mut report).await;
            report.usage = Usage {
                harness_cpu_s: seconds(usage::own_cpu() - cpu_before),
                qemu_cpu_s: seconds(lab.nodes.cpu()),
                harness_peak_mib: usage::peak_memory_of(std::process::id())
                    .map_or(0.0, |peak| peak.as_mib() as f64),
            };
        }
        report.duration_s = seconds(began.elapsed());
        self.setup.progress.forget_nodes();
        let held = lab.map(|lab| Held {
            lab,
            faults,
            steps: LiveSteps::after(scenario, self.setup.guest.kind(), report.steps.len()),
            canary: self.canary,
            change,
        });
        (report, held)
    }

    async fn collect(&self, lab: &Lab, report: &mut ScenarioReport) {
        self.setup.progress.doing("collecting evidence");
        let hurry = self.interrupt.wait_out(LAST_CALL);
        let trouble = lab.collect_evidence(hurry).await.err();
        // News of a breakdown can arrive just after the last step that it broke.
        let breakdown = lab.context.journal.breakdown().now_or_never();
        if let Some(error) = trouble.or(breakdown.filter(|_| report.verdict == Verdict::Passed)) {
            (report.verdict, report.reason) = (Verdict::Inconclusive, Some(format!("{error:#}")));
        }
        let redactor = &lab.context.evidence.redactor;
        report.reason = report.reason.as_deref().map(|it| redactor.text(it));
    }

    /// Leaves the lab in `slot`, so that its evidence survives an interruption.
    async fn open<'a>(
        &self,
        scenario: &Scenario,
        slot: &'a mut Option<Lab>,
        report: &mut ScenarioReport,
    ) -> Result<&'a mut Lab> {
        let evidence = &self.evidence;
        evidence.save_scenario(scenario)?;
        Versions::of(&self.setup, self.time_scale)
            .chosen_by(scenario)
            .save(evidence)?;
        // Each layer is rebuilt from the one below, which may be stale too.
        let mut snapshots_left = Layer::ALL.len();
        loop {
            let admitted = Lab::admit(
                self.setup.clone(),
                scenario,
                evidence.clone(),
                self.time_scale,
                |seen, node| is_conclusive(seen, node, Since::default()),
            );
            let lab = slot.insert(admitted.await?);
            let began = Instant::now();
            match self.bring_up(lab).await {
                Ok(start) => {
                    report.start = start;
                    report.lab_ready_s = Some(seconds(began.elapsed().saturating_sub(lab.queued)));
                    report.lab_phases = lab.context.phases.list();
                    break;
                }
                Err(error) if lab.had_stale_snapshot && snapshots_left > 0 => {
                    self.setup.progress.say(format!("{error:#}"));
                    snapshots_left -= 1;
                }
                Err(error) => return Err(error),
            }
            if let Some(broken) = slot.take() {
                broken.close().await;
            }
        }
        Ok(slot.as_mut().context("there is no lab")?)
    }

    async fn bring_up(&self, lab: &mut Lab) -> Result<Start> {
        let journal = lab.context.journal.clone();
        tokio::select! {
            // First, so that a restore can blame a breakdown on its snapshot.
            biased;
            start = lab.bring_up(self.reuse) => start,
            breakdown = journal.breakdown() => Err(breakdown.into()),
            node = steps::kernel_panic(&journal, |_| true) => Err(anyhow!("the kernel of {node} panicked").into()),
            // Talos would retry for twenty minutes, and the lab needs every image that it asks for.
            (image, cause) = journal.until(|seen| seen.failed_pulls.front().cloned()) => {
                Err(anyhow!("cannot get {image}, which --images DIR can supply: {cause}").into())
            }
        }
    }
}
