//! What changed between two reports.

use std::{collections::BTreeSet, fmt};

use anyhow::{Result, ensure};
use muster_core::{Stage, Start, median, printable};

use crate::{
    Report, ScenarioReport, Verdict,
    model::distribution::{worker_times, workers},
    noise,
    table::{table, time},
};

/// The change per scenario and stage. Displays as tables and a closing line, with a final newline.
#[derive(Debug)]
pub struct Comparison {
    notes: Vec<String>,
    scenarios: Vec<ScenarioChange>,
}

#[derive(Debug)]
struct ScenarioChange {
    title: String,
    newly_fails: bool,
    times: Vec<TimeChange>,
}

#[derive(Debug)]
struct TimeChange {
    label: String,
    old: Option<f64>,
    new: Option<f64>,
    noise: Option<f64>,
    /// Every old run had this time, and no new run does.
    lost: bool,
}

/// Compares the scenarios that passed or failed in both reports.
pub fn compare(old: &Report, new: &Report, allow_different: bool) -> Result<Comparison> {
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
    let mut scenarios = Vec::new();
    for name in old
        .names()
        .into_iter()
        .chain(new.names())
        .collect::<BTreeSet<_>>()
    {
        let (before, after, name) = (decided(old, name), decided(new, name), printable(name));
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
        scenarios.push(ScenarioChange::between(&name, &before, &after));
    }
    ensure!(
        !scenarios.is_empty(),
        "the reports share no scenario that passed or failed in both"
    );
    Ok(Comparison { notes, scenarios })
}

/// A skipped or inconclusive run says something about the host, and nothing about the cluster.
fn decided<'a>(report: &'a Report, name: &str) -> Vec<&'a ScenarioReport> {
    let runs = report.scenarios.iter().filter(|run| run.name == name);
    runs.filter(|run| matches!(run.verdict, Verdict::Passed | Verdict::Failed))
        .collect()
}

impl Comparison {
    /// Whether anything got worse by more than the noise.
    pub fn regressed(&self) -> bool {
        self.scenarios.iter().any(ScenarioChange::regressed)
    }
}

impl ScenarioChange {
    fn between(name: &str, old: &[&ScenarioReport], new: &[&ScenarioReport]) -> Self {
        let both = |time: &dyn Fn(&ScenarioReport) -> Option<f64>| {
            [old, new].map(|runs| {
                runs.iter()
                    .filter_map(|run| time(run))
                    .collect::<Vec<f64>>()
            })
        };
        let mut times = Vec::new();
        for start in Start::ALL {
            let [before, after] = both(&|run| run.lab_ready_s.filter(|_| run.start == start));
            times.push(TimeChange::new(
                format!("{start} lab ready"),
                &before,
                &after,
                false,
            ));
        }
        for stage in Stage::ALL {
            // Workers of one run share the host's mood, so together they make one sample.
            let [before, after] = both(&|run| median(&worker_times(run, stage)));
            let lost = before.len() == old.len() && after.is_empty();
            times.push(TimeChange::new(stage.to_string(), &before, &after, lost));
        }
        times.retain(|change| change.old.or(change.new).is_some());

        let passes = |runs: &[&ScenarioReport]| {
            runs.iter()
                .filter(|run| run.verdict == Verdict::Passed)
                .count()
        };
        let (passed, passes, ran, runs) = (passes(old), passes(new), old.len(), new.len());
        Self {
            title: format!("scenario {name}: passed {passed} of {ran}, now {passes} of {runs}"),
            newly_fails: (passed == ran && passes < runs) || (passed > 0 && passes == 0),
            times,
        }
    }

    fn regressed(&self) -> bool {
        self.newly_fails || self.times.iter().any(|time| time.lost || time.is_slower())
    }
}

impl TimeChange {
    fn new(label: String, old: &[f64], new: &[f64], lost: bool) -> Self {
        Self {
            label,
            old: median(old),
            new: median(new),
            noise: noise::allowance(old, new),
            lost,
        }
    }

    fn change(&self) -> Option<f64> {
        Some(self.new? - self.old?)
    }

    fn beyond_noise(&self) -> Option<f64> {
        self.change()
            .filter(|change| self.noise.is_some_and(|noise| change.abs() > noise))
    }

    fn is_slower(&self) -> bool {
        self.beyond_noise().is_some_and(|change| change > 0.0)
    }

    fn row(&self) -> Vec<String> {
        let remark = match self.beyond_noise() {
            _ if self.lost => "REGRESSION: no longer reached",
            _ if self.is_slower() => "REGRESSION",
            Some(_) => "faster",
            None => "",
        };
        let change = self
            .change()
            .map_or("-".into(), |change| format!("{change:+.1}s"));
        vec![
            self.label.clone(),
            time(self.old),
            time(self.new),
            change,
            time(self.noise),
            remark.into(),
        ]
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for scenario in &self.scenarios {
            let remark = if scenario.newly_fails {
                "  REGRESSION: newly fails"
            } else {
                ""
            };
            let mut rows = vec![
                ["median", "old", "new", "change", "noise"]
                    .map(String::from)
                    .to_vec(),
            ];
            rows.extend(scenario.times.iter().map(TimeChange::row));
            writeln!(
                f,
                "{}{remark}\n{}\n",
                scenario.title,
                table(&rows).join("\n")
            )?;
        }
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
