//! `muster diagnose`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use muster_collect::files;
use muster_core::{Error, Finding, printable, printable_json, recording};
use muster_report::{render_findings, render_undecided};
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

pub async fn diagnose(paths: &[PathBuf], sources: Sources, as_json: bool) -> Outcome {
    let runs = paths.iter().map(|path| {
        if path.is_dir() {
            stored::dirs_at(path)
        } else {
            Ok(Vec::new())
        }
    });
    let runs = runs.collect::<Result<Vec<_>>>().map_err(Error::bad_input)?;
    if runs.iter().all(Vec::is_empty) {
        return outside(paths, sources, as_json).await;
    }
    if runs.iter().any(Vec::is_empty) || !sources.is_empty() {
        return Err(Error::bad_input(anyhow!(
            "the evidence of a run cannot be diagnosed together with other logs or a cluster"
        )));
    }
    evidence(runs.concat(), as_json)
}

async fn outside(paths: &[PathBuf], sources: Sources, as_json: bool) -> Outcome {
    let diagnosis = external::diagnose(paths, sources)
        .await
        .map_err(Error::bad_input)?;
    let Diagnosis {
        inputs,
        findings,
        undecided,
        unchecked,
    } = &diagnosis;
    if as_json {
        print(printable_json(&json!(diagnosis)) + "\n")?;
    } else {
        for input in inputs {
            print(format!(
                "read {}: {}\n",
                printable(&input.path),
                input.kind.words()
            ))?;
        }
        print(if findings.is_empty() {
            "no finding\n".to_owned()
        } else {
            render_findings(findings)
        })?;
        print(render_undecided(undecided))?;
        for it in unchecked {
            print(format!(
                "not checked: {}: {}\n",
                printable(&it.what),
                printable(&it.why)
            ))?;
        }
    }
    Ok(if !findings.is_empty() {
        Exit::Failed
    } else if unchecked.iter().any(|it| it.matters) {
        Exit::Inconclusive
    } else {
        Exit::Passed
    })
}

fn evidence(dirs: Vec<PathBuf>, as_json: bool) -> Outcome {
    let read = |dir: PathBuf| {
        files::within(&dir, dir.join(recording::FILE))?;
        Ok((dir.display().to_string(), findings_in(&dir)?))
    };
    let all: Result<_> = dirs.into_iter().map(read).collect();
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
