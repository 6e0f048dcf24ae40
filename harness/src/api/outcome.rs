//! What a run showed.

use std::{
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

use muster_core::public_stage::Stage;
use muster_report::{ScenarioReport, public_verdict::Verdict, render_leads, render_scenario};

use super::Finding;

/// How one scenario ran. It displays as `muster run` prints it, which suits a failed assertion.
#[derive(Clone, Debug)]
#[must_use = "a scenario that failed is an outcome too"]
pub struct Outcome {
    run: ScenarioReport,
    findings: Vec<Finding>,
    dir: PathBuf,
}

impl Outcome {
    pub(super) fn new(run: ScenarioReport, dir: PathBuf) -> Outcome {
        let findings = run.findings.iter().cloned().map(Finding::from).collect();
        Outcome { run, findings, dir }
    }

    /// Passed, failed or inconclusive.
    pub fn verdict(&self) -> Verdict {
        self.run.verdict.into()
    }

    /// Why it did not pass.
    pub fn reason(&self) -> Option<&str> {
        self.run.reason.as_deref()
    }

    /// From the latest power-on of a node such as `worker-1`. `None` if it did not reach the stage
    /// in that boot, or was restored from a snapshot.
    pub fn time_to(&self, node: &str, stage: Stage) -> Option<Duration> {
        let node = self
            .run
            .nodes
            .iter()
            .find(|it| it.name.to_string() == node)?;
        Duration::try_from_secs_f64(*node.stages.get(&stage.into())?).ok()
    }

    /// Why each node that was stuck at the end was so.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// It holds `report.json`, `report.html`, `junit.xml` and the evidence.
    pub fn folder(&self) -> &Path {
        &self.dir
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&render_scenario(&self.run))?;
        f.write_str(&render_leads(&self.run, &self.dir))
    }
}
