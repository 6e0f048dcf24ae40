//! Summaries of measured times.

use std::time::Duration;

use crate::{Stage, words};

/// The middle value, or the mean of the middle two; `None` if there are none.
pub fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let upper = sorted.get(sorted.len() / 2)?;
    let lower = sorted.get((sorted.len() - 1) / 2)?;
    Some(lower.midpoint(*upper))
}

/// With fewer values than this, their 95th percentile is their maximum.
pub const P95_SAMPLES: usize = 20;

words! {
    /// One figure for many times.
    Statistic, "statistic" {
        /// The fastest sample.
        Min = "min",
        /// The middle sample.
        Median = "median",
        /// The 95th percentile. With fewer than 20 samples, it is the slowest.
        P95 = "p95",
        /// The slowest sample.
        Max = "max",
    }
}

impl Statistic {
    /// `None` if there are no values. `p95` is by nearest rank, so always one of them.
    pub fn of(self, values: &[f64]) -> Option<f64> {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        match self {
            Statistic::Min => sorted.first().copied(),
            Statistic::Median => median(values),
            Statistic::P95 => sorted
                .get((sorted.len() * 95).div_ceil(100).checked_sub(1)?)
                .copied(),
            Statistic::Max => sorted.last().copied(),
        }
    }
}

/// A limit on the workers' times from power-on to a stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub stage: Stage,
    pub statistic: Statistic,
    /// Not yet multiplied by the time scale.
    pub limit: Duration,
}
