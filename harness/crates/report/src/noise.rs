//! How far two medians may differ by chance. `docs/reports.md` states the rule for users.

use muster_core::median;

/// On a quiet host, emulated joins vary by about ±10%, so two single runs can be 22% apart.
const SINGLE_RUN_SHARE: f64 = 0.30;
/// The kubelet retries with back-off, so a stage can land seconds later for no new reason.
const SINGLE_RUN_SECONDS: f64 = 5.0;
/// Repeats do not average out how the host differs from one day to the next.
const LEAST_SHARE: f64 = 0.10;
const LEAST_SECONDS: f64 = 1.0;
/// Three rather than the usual two, as a comparison tests a dozen stages at once.
const STANDARD_ERRORS: f64 = 3.0;
/// For normal data, the deviation is 1.4826 times the median absolute deviation, and a median's
/// standard error 1.2533 times a mean's.
const ERROR_PER_MEDIAN_DEVIATION: f64 = 1.4826 * 1.2533;

/// The largest change, in seconds, that counts as noise. `None` if either side has no times.
pub(super) fn allowance(old: &[f64], new: &[f64]) -> Option<f64> {
    let by_spread = STANDARD_ERRORS * standard_error(old)?.hypot(standard_error(new)?);
    let averaging = (old.len().min(new.len()) as f64).sqrt();
    let by_share = median(old)? * (SINGLE_RUN_SHARE / averaging).max(LEAST_SHARE);
    let by_seconds = (SINGLE_RUN_SECONDS / averaging).max(LEAST_SECONDS);
    Some(by_spread.max(by_share).max(by_seconds))
}

/// Of the median, estimated so that one outlier cannot hide a regression.
fn standard_error(times: &[f64]) -> Option<f64> {
    let middle = median(times)?;
    let deviations: Vec<f64> = times.iter().map(|time| (time - middle).abs()).collect();
    Some(ERROR_PER_MEDIAN_DEVIATION * median(&deviations)? / (times.len() as f64).sqrt())
}
