//! `muster diagnose`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;

use super::{Exit, Outcome, bad_input, print};
use crate::{
    diagnose::findings_in,
    host::within,
    observe::recording,
    outside::{self, Diagnosis, Sources},
    report::render_findings,
    terms::{Finding, printable, printable_json},
};

/// A finding as `report.json` has it, and where it comes from.
#[derive(Serialize)]
struct Placed<'a> {
    folder: &'a str,
    #[serde(flatten)]
    finding: &'a Finding,
}

pub async fn outside(sources: Sources, as_json: bool) -> Outcome {
    let diagnosis = outside::diagnose(sources).await.map_err(bad_input)?;
    let Diagnosis {
        findings,
        unchecked,
    } = &diagnosis;
    if as_json {
        print(printable_json(&json!(diagnosis)) + "\n")?;
    } else {
        print(match findings.is_empty() {
            true => "no finding\n".to_owned(),
            false => render_findings(findings),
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
        true if unchecked.iter().any(|it| it.matters) => Exit::Undecided,
        true => Exit::Passed,
    })
}

pub fn evidence(folder: &Path, as_json: bool) -> Outcome {
    let read = |folder: PathBuf| {
        within::file(&folder, folder.join(recording::FILE))?;
        Ok((folder.display().to_string(), findings_in(&folder)?))
    };
    let all = evidence_in(folder).and_then(|folders| folders.into_iter().map(read).collect());
    let all: Vec<(String, Vec<Finding>)> = all.map_err(bad_input)?;
    if as_json {
        let placed = all.iter().flat_map(|(folder, found)| {
            found.iter().map(move |finding| Placed { folder, finding })
        });
        print(printable_json(&json!({"findings": Vec::from_iter(placed)})) + "\n")?;
    } else {
        let block = |(folder, found): &(String, Vec<Finding>)| match found.is_empty() {
            true => format!("in {}: no finding\n", printable(folder)),
            false => format!("in {}:\n{}", printable(folder), render_findings(found)),
        };
        print(Vec::from_iter(all.iter().map(block)).join("\n"))?;
    }
    Ok(match all.iter().all(|(_, found)| found.is_empty()) {
        true => Exit::Passed,
        false => Exit::Failed,
    })
}

fn evidence_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let folders = crate::evidence::folders_at(folder)?;
    ensure!(
        !folders.is_empty(),
        "{} holds no evidence: neither it nor a folder in it has {}",
        folder.display(),
        recording::FILE
    );
    Ok(folders)
}
