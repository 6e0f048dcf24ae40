//! `muster diagnose`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use muster_collect::files;
use muster_core::{Error, Finding, printable, printable_json, recording};
use muster_report::render_findings;
use serde::Serialize;
use serde_json::json;

use super::{Exit, Outcome, print};
use crate::{
    external::{self, Diagnosis, Sources},
    stored::{self, findings_in},
};

/// A finding as `report.json` has it, and where it comes from.
#[derive(Serialize)]
struct Placed<'a> {
    #[serde(rename = "folder")]
    dir: &'a str,
    #[serde(flatten)]
    finding: &'a Finding,
}

pub async fn outside(sources: Sources, as_json: bool) -> Outcome {
    let diagnosis = external::diagnose(sources)
        .await
        .map_err(Error::bad_input)?;
    let Diagnosis {
        findings,
        unchecked,
    } = &diagnosis;
    if as_json {
        print(printable_json(&json!(diagnosis)) + "\n")?;
    } else {
        print(if findings.is_empty() {
            "no finding\n".to_owned()
        } else {
            render_findings(findings)
        })?;
        for it in unchecked {
            print(format!(
                "not checked: {}: {}\n",
                printable(&it.what),
                printable(&it.why)
            ))?;
        }
    }
    Ok(match findings.is_empty() {
        false => Exit::Failed,
        true if unchecked.iter().any(|it| it.matters) => Exit::Inconclusive,
        true => Exit::Passed,
    })
}

pub fn evidence(dir: &Path, as_json: bool) -> Outcome {
    let read = |dir: PathBuf| {
        files::within(&dir, dir.join(recording::FILE))?;
        Ok((dir.display().to_string(), findings_in(&dir)?))
    };
    let all = evidence_in(dir).and_then(|dirs| dirs.into_iter().map(read).collect());
    let all: Vec<(String, Vec<Finding>)> = all.map_err(Error::bad_input)?;
    if as_json {
        let placed = all
            .iter()
            .flat_map(|(dir, found)| found.iter().map(move |finding| Placed { dir, finding }));
        print(printable_json(&json!({"findings": placed.collect::<Vec<_>>()})) + "\n")?;
    } else {
        let block = |(dir, found): &(String, Vec<Finding>)| {
            if found.is_empty() {
                format!("in {}: no finding\n", printable(dir))
            } else {
                format!("in {}:\n{}", printable(dir), render_findings(found))
            }
        };
        print(all.iter().map(block).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(if all.iter().all(|(_, found)| found.is_empty()) {
        Exit::Passed
    } else {
        Exit::Failed
    })
}

fn evidence_in(dir: &Path) -> Result<Vec<PathBuf>> {
    let dirs = stored::dirs_at(dir)?;
    ensure!(
        !dirs.is_empty(),
        "{} holds no evidence: neither it nor a directory in it has {}",
        dir.display(),
        recording::FILE
    );
    Ok(dirs)
}
