//! Tells GitHub Actions about a report, when muster runs there.

use std::{env, fs::File, io::Write, path::Path};

use anyhow::{Context, Result};
use muster_report::{Report, annotations, job_summary};

use super::output::print_verbatim;

pub fn tell(report: &Report) -> Result<()> {
    if env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return Ok(());
    }
    print_verbatim(&annotations(report))?;
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY") else {
        return Ok(());
    };
    (File::options().append(true).create(true).open(&path))
        .and_then(|mut file| file.write_all(job_summary(report).as_bytes()))
        .with_context(|| format!("cannot write the summary {}", Path::new(&path).display()))
}
