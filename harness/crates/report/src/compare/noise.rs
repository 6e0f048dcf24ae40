//! How far two times may differ by chance. `docs/reports.md` states the rule for users.

use std::str::FromStr;

use muster_core::{
    Stage, median,
    units::{parse_duration, seconds},
};

/// Three rather than the usual two, as a comparison tests two dozen times at once.
const STANDARD_ERRORS: f64 = 3.0;
/// For normal data, the deviation is 1.4826 times the median absolute deviation, and a median's
/// standard error 1.2533 times a mean's.
const ERROR_PER_MEDIAN_DEVIATION: f64 = 1.4826 * 1.2533;

/// The smallest slowdown that a user cares about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    Share(f64),
    Seconds(f64),
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let threshold = match text.strip_suffix('%') {
            Some(percent) => (percent.trim().parse().ok())
                .filter(|it: &f64| it.is_finite() && *it >= 0.0)
                .map(|it| Threshold::Share(it / 100.0)),
            None => parse_duration(text)
                .ok()
                .map(seconds)
                .map(Threshold::Seconds),
        };
        threshold.ok_or_else(|| "a threshold is a share or a duration, as in 20% or 5s".into())
    }
}

/// What one kind of time varies by. Each pair is for single runs, and the least for many: repeats
/// do not average out how the host differs from one day to the next.
#[derive(Clone, Copy)]
pub struct Noise {
    share: (f64, f64),
    seconds: (f64, f64),
    threshold: Option<Threshold>,
}

impl Noise {
    /// On a quiet host, emulated joins vary by about ±10%, so two single runs can be 22% apart. The
    /// kubelet retries with back-off, so a stage can land seconds later for no new reason.
    pub fn of_total(threshold: Option<Threshold>) -> Noise {
        Noise {
            share: (0.30, 0.10),
            seconds: (5.0, 1.0),
            threshold,
        }
    }

    /// A stage's own duration is short, so that it varies by a larger share.
    pub fn of_duration(stage: Stage, threshold: Option<Threshold>) -> Noise {
        let seconds = match stage {
            // These are a controller's answer, with no back-off in it.
            Stage::CsrApproved | Stage::CsrIssued => (1.0, 0.2),
            _ => (5.0, 1.0),
        };
        Noise {
            share: (1.0, 0.30),
            seconds,
            threshold,
        }
    }

    /// For the medians of two sets of runs. `None` if either has no times.
    pub fn between_medians(self, old: &[f64], new: &[f64]) -> Option<f64> {
        let by_spread = STANDARD_ERRORS * standard_error(old)?.hypot(standard_error(new)?);
        Some(by_spread.max(self.around(median(old)?, old.len().min(new.len()))))
    }

    /// For a time that stands for so many runs.
    pub fn around(self, time: f64, runs: usize) -> f64 {
        let averaged = |(single, least): (f64, f64)| (single / (runs as f64).sqrt()).max(least);
        match self.threshold {
            None => (time * averaged(self.share)).max(averaged(self.seconds)),
            Some(Threshold::Share(share)) => (time * share).max(self.seconds.1),
            Some(Threshold::Seconds(seconds)) => seconds,
        }
    }
}

/// Of the median, estimated so that one outlier cannot hide a regression.
fn standard_error(times: &[f64]) -> Option<f64> {
    let middle = median(times)?;
    let deviations: Vec<f64> = times.iter().map(|time| (time - middle).abs()).collect();
    Some(ERROR_PER_MEDIAN_DEVIATION * median(&deviations)? / (times.len() as f64).sqrt())
}
