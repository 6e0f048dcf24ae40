//! `muster compare`.

use std::path::Path;

use muster_core::Error;
use muster_report::Threshold;

use super::{Exit, Outcome, print};
use crate::stored;

pub fn compare(
    old: &Path,
    new: &Path,
    allow_different: bool,
    threshold: Option<Threshold>,
) -> Outcome {
    let read = || {
        muster_report::compare(
            &stored::report::read(old)?,
            &stored::report::read(new)?,
            allow_different,
            threshold,
        )
    };
    let comparison = read().map_err(Error::bad_input)?;
    print(&comparison)?;
    Ok(if comparison.regressed() {
        Exit::Failed
    } else {
        Exit::Passed
    })
}
