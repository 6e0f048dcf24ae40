//! What a released muster stored has to open whole. `data/format-1` is the `--out` directory of a run
//! of commit a6333db, less the files of its clusters and its control plane. It is never regenerated.

use std::fs;

use anyhow::Result;
use insta::assert_snapshot;
use serde_json::Value;

use super::{
    DATA,
    common::{assert_ends, muster, workspace},
    transcript,
};

#[test]
fn its_scenario_file_and_its_evidence_open() -> Result<()> {
    let scenario = transcript(DATA, "check format-1/undersized-disk/scenario.yaml")?;
    let stored = fs::read_to_string(format!("{DATA}/format-1/undersized-disk/scenario.yaml"))?;
    assert!(scenario.contains(&stored), "{scenario}");
    let replayed = transcript(DATA, "check format-1")?;
    assert!(replayed.contains(&stored), "{replayed}");
    assert_snapshot!(transcript(DATA, "diagnose format-1")?);
    Ok(())
}

#[test]
fn its_report_loses_no_field() -> Result<()> {
    let out = workspace("released-report")?;
    let stored = fs::read(format!("{DATA}/format-1/report.json"))?;
    fs::write(out.join("old.json"), &stored)?;
    let mut rewrite = muster();
    rewrite.args(["report", "old.json", "--out", "."]);
    assert_ends(&rewrite.current_dir(&out).output()?, 0, &["1 passed"]);
    let written = fs::read(out.join("report.json"))?;
    assert_eq!(
        serde_json::from_slice::<Value>(&written)?,
        serde_json::from_slice::<Value>(&stored)?
    );
    Ok(())
}
