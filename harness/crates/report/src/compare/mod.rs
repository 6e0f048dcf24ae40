//! What changed between two reports.

mod noise;
mod scenario;
mod time;

use std::{collections::BTreeSet, fmt};

use anyhow::{Result, ensure};
use muster_core::printable;
pub use noise::Threshold;
use scenario::ScenarioChange;

use crate::{Report, ScenarioReport, model::distribution::workers};

/// The change per scenario and stage. Displays as tables and a closing line, with a final newline.
#[derive(Debug)]
pub struct Comparison {
    notes: Vec<String>,
    scenarios: Vec<ScenarioChange>,
}

/// Compares the scenarios that passed or failed in both reports.
pub fn compare(
    old: &Report,
    new: &Report,
    allow_different: bool,
    threshold: Option<Threshold>,
) -> Result<Comparison> {
    let mut notes = Vec::new();
    if (old.guest, old.accel) != (new.guest, new.accel) {
        let difference = format!(
            "the old report has guest {} and accelerator {}, the new one {} and {}",
            old.guest, old.accel, new.guest, new.accel
        );
        ensure!(
            allow_different,
            "{difference}; pass --allow-different to compare them anyway"
        );
        notes.push(format!(
            "{difference}, so their times differ for that reason too"
        ));
    }
    if old.time_scale != new.time_scale {
        notes.push(format!(
            "the time scale went from {} to {}",
            old.time_scale, new.time_scale
        ));
    }
    let setting = |it: &Report| (it.guest, it.accel, it.talos_version.clone());
    let is_same_guest = setting(old) == setting(new);
    let mut scenarios = Vec::new();
    for name in old
        .names()
        .into_iter()
        .chain(new.names())
        .collect::<BTreeSet<_>>()
    {
        let (before, after, name) = (old.decided(name), new.decided(name), printable(name));
        if before.is_empty() || after.is_empty() {
            let side = if after.is_empty() { "new" } else { "old" };
            notes.push(format!(
                "{name} is left out: it neither passed nor failed in the {side} report"
            ));
            continue;
        }
        let shape = |run: &ScenarioReport| (workers(run).count(), run.images);
        let shapes =
            |runs: &[&ScenarioReport]| runs.iter().copied().map(shape).collect::<BTreeSet<_>>();
        if shapes(&before).is_disjoint(&shapes(&after)) {
            notes.push(format!(
                "{name} changed its number of workers or the source of their images"
            ));
        }
        scenarios.push(ScenarioChange::between(
            &name,
            [&before, &after],
            threshold,
            is_same_guest,
        ));
    }
    ensure!(
        !scenarios.is_empty(),
        "the reports share no scenario that passed or failed in both"
    );
    Ok(Comparison { notes, scenarios })
}

impl Comparison {
    /// Whether anything got worse by more than the noise.
    pub fn regressed(&self) -> bool {
        self.scenarios.iter().any(ScenarioChange::regressed)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scenarios.iter().try_for_each(|it| it.fmt(f))?;
        for note in &self.notes {
            writeln!(f, "note: {note}")?;
        }
        let regressed = self
            .scenarios
            .iter()
            .filter(|scenario| scenario.regressed())
            .count();
        writeln!(
            f,
            "scenarios compared: {}; regressed: {regressed}",
            self.scenarios.len()
        )
    }
}
