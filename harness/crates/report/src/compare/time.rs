//! How one time has changed, in the middle and in its tail.

use muster_core::{Statistic, median};

use super::noise::Noise;
use crate::table::time;

/// One time of each worker, for each run.
pub type Samples = Vec<Vec<f64>>;

pub const TITLES: [&str; 6] = ["old", "new", "change", "noise", "old max", "new max"];

#[derive(Debug)]
pub struct TimeChange {
    label: String,
    medians: [Option<f64>; 2],
    maxima: [Option<f64>; 2],
    noise: Option<f64>,
    trend: Trend,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trend {
    Same,
    Faster,
    /// Slower, but by no more than the host is.
    SlowerHost,
    Slower,
    /// So many of so many samples are slower than any old one.
    SlowTail(usize, usize),
    /// Every old run had this time, and no new run does.
    Lost,
}

impl TimeChange {
    /// `None` if neither side has the time. The new host is slower by the factor `host`.
    pub fn new(label: String, [old, new]: &[Samples; 2], noise: Noise, host: f64) -> Option<Self> {
        let on_new_host = |run: &Vec<f64>| run.iter().map(|time| time * host).collect();
        let trend = match trend(old, new, noise) {
            Trend::Slower | Trend::SlowTail(..) => {
                match trend(&old.iter().map(on_new_host).collect(), new, noise) {
                    Trend::Same | Trend::Faster => Trend::SlowerHost,
                    worse => worse,
                }
            }
            trend => trend,
        };
        let change = TimeChange {
            label,
            medians: [old, new].map(|side| median(&of_runs(side))),
            maxima: [old, new].map(|side| Statistic::Max.of(&side.concat())),
            noise: noise.between_medians(&of_runs(old), &of_runs(new)),
            trend,
        };
        (change.medians != [None; 2]).then_some(change)
    }

    /// For a time that every run should have.
    pub fn or_lost(self, [old, new]: &[Samples; 2]) -> Self {
        let is_lost = !old.iter().any(Vec::is_empty) && new.iter().all(Vec::is_empty);
        let trend = if is_lost { Trend::Lost } else { self.trend };
        TimeChange { trend, ..self }
    }

    pub fn regressed(&self) -> bool {
        matches!(
            self.trend,
            Trend::Slower | Trend::SlowTail(..) | Trend::Lost
        )
    }

    pub fn row(&self) -> Vec<String> {
        let ([old, new], [old_max, new_max]) = (self.medians, self.maxima);
        let change = old.zip(new).map(|(old, new)| format!("{:+.1}s", new - old));
        let remark = match self.trend {
            Trend::Same => String::new(),
            Trend::Faster => "faster".into(),
            Trend::SlowerHost => "slower host".into(),
            Trend::Slower => "REGRESSION".into(),
            Trend::SlowTail(slow, all) => format!("REGRESSION: {slow} of {all} joins"),
            Trend::Lost => "REGRESSION: no longer reached".into(),
        };
        vec![
            self.label.clone(),
            time(old),
            time(new),
            change.unwrap_or("-".into()),
            time(self.noise),
            time(old_max),
            time(new_max),
            remark,
        ]
    }
}

/// Workers of one run share the host's mood, so together they make one sample of the median.
pub fn of_runs(samples: &Samples) -> Vec<f64> {
    samples.iter().filter_map(|run| median(run)).collect()
}

fn trend(old: &Samples, new: &Samples, noise: Noise) -> Trend {
    let (before, after) = (of_runs(old), of_runs(new));
    let change = median(&after)
        .zip(median(&before))
        .map(|(new, old)| new - old);
    match change.zip(noise.between_medians(&before, &after)) {
        Some((change, noise)) if change > noise => Trend::Slower,
        _ if let Some(tail) = slow_tail(&old.concat(), &new.concat(), noise) => tail,
        Some((change, noise)) if -change > noise => Trend::Faster,
        _ => Trend::Same,
    }
}

/// A lone slow join has to stand out more, as any stall of the host makes one.
fn slow_tail(old: &[f64], new: &[f64], noise: Noise) -> Option<Trend> {
    let slowest = Statistic::Max.of(old)?;
    let limit = slowest + noise.around(slowest, 1);
    let slow: Vec<_> = new.iter().filter(|time| **time > limit).collect();
    (slow.len() > 1 || slow.iter().any(|time| **time > 2.0 * limit))
        .then_some(Trend::SlowTail(slow.len(), new.len()))
}
