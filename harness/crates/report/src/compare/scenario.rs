//! How one scenario's runs have changed.

use std::fmt;

use muster_core::{Stage, Start, median};

use super::{
    noise::{Noise, Threshold},
    time::{Samples, TITLES, TimeChange, of_runs},
};
use crate::{
    ScenarioReport, Verdict, durations,
    model::distribution::{worker_times, workers},
    table::table,
};

/// A smaller difference between hosts is within every time's noise.
const SLOWER_HOST: f64 = 1.1;

/// The old runs, and the new ones.
pub type Sides<'a> = [&'a [&'a ScenarioReport]; 2];

#[derive(Debug)]
pub struct ScenarioChange {
    title: String,
    newly_fails: bool,
    /// The factor by which the new host is slower, if it is.
    slower_host: Option<f64>,
    totals: Vec<TimeChange>,
    durations: Vec<TimeChange>,
}

impl ScenarioChange {
    /// Hosts can only be told apart if both ran the same guest in the same way.
    pub fn between(
        name: &str,
        sides: Sides,
        threshold: Option<Threshold>,
        is_same_guest: bool,
    ) -> Self {
        let slower_host = host_factor(sides).filter(|it| is_same_guest && *it > SLOWER_HOST);
        let (host, total) = (slower_host.unwrap_or(1.0), Noise::of_total(threshold));
        let of_lab = |start| {
            let times = samples(sides, |run| {
                Vec::from_iter(run.lab_ready_s.filter(|_| run.start == start))
            });
            TimeChange::new(format!("{start} lab ready"), &times, total, host)
        };
        let since_power_on = |stage: Stage| {
            let times = samples(sides, |run| worker_times(run, stage));
            Some(TimeChange::new(stage.to_string(), &times, total, host)?.or_lost(&times))
        };
        let own = |stage: Stage| {
            let of_workers = |run: &ScenarioReport| {
                workers(run)
                    .filter_map(|it| durations(&it.stages).remove(&stage))
                    .collect()
            };
            let noise = Noise::of_duration(stage, threshold);
            TimeChange::new(stage.to_string(), &samples(sides, of_workers), noise, host)
        };
        let [passed, passes] = sides.map(|runs| {
            runs.iter()
                .filter(|run| run.verdict == Verdict::Passed)
                .count()
        });
        let [ran, runs] = sides.map(<[_]>::len);
        Self {
            title: format!("scenario {name}: passed {passed} of {ran}, now {passes} of {runs}"),
            newly_fails: (passed == ran && passes < runs) || (passed > 0 && passes == 0),
            slower_host,
            totals: (Start::ALL.into_iter().filter_map(of_lab))
                .chain(Stage::ALL.into_iter().filter_map(since_power_on))
                .collect(),
            durations: Stage::ALL.into_iter().filter_map(own).collect(),
        }
    }

    pub fn regressed(&self) -> bool {
        self.newly_fails
            || self
                .totals
                .iter()
                .chain(&self.durations)
                .any(TimeChange::regressed)
    }
}

fn samples(sides: Sides, times: impl Fn(&ScenarioReport) -> Vec<f64>) -> [Samples; 2] {
    sides.map(|runs| runs.iter().map(|run| times(run)).collect())
}

/// No cluster has a part in these two stages. The first is short and so noisy, and the second can
/// wait for a registry, so only what both show counts.
fn host_factor(sides: Sides) -> Option<f64> {
    let [kernel, kubelet] = [Stage::Booted, Stage::KubeletStarted].map(|stage| {
        let [old, new] =
            samples(sides, |run| worker_times(run, stage)).map(|it| median(&of_runs(&it)));
        Some(new? / old.filter(|it| *it > 0.0)?)
    });
    Some(kernel?.min(kubelet?))
}

impl fmt::Display for ScenarioChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let remark = if self.newly_fails {
            "  REGRESSION: newly fails"
        } else {
            ""
        };
        writeln!(f, "{}{remark}", self.title)?;
        if let Some(factor) = self.slower_host {
            writeln!(
                f,
                "  the new host is slower: it takes {factor:.2} times as long to boot the same guest"
            )?;
        }
        let mut rows = Vec::new();
        for (heading, times) in [
            ("median time", &self.totals),
            ("median duration", &self.durations),
        ] {
            rows.push(
                [heading]
                    .into_iter()
                    .chain(TITLES)
                    .map(String::from)
                    .collect(),
            );
            rows.extend(times.iter().map(TimeChange::row));
            rows.push(Vec::new());
        }
        writeln!(f, "{}", table(&rows).join("\n"))
    }
}
