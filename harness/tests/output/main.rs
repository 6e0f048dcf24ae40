//! What the commands print and write, pinned whole. `INSTA_UPDATE=always` accepts a change.

#[path = "../common/mod.rs"]
mod common;
mod released;

use std::{fs, path::Path};

use anyhow::Result;
use common::{muster, workspace};
use insta::assert_snapshot;
use muster_scenarios::CATALOGUE;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data");

/// The command, what it printed, and its exit code.
fn transcript(dir: impl AsRef<Path>, line: &str) -> Result<String> {
    let output = muster().args(line.split(' ')).current_dir(dir).output()?;
    Ok(format!(
        "$ muster {line}\n{}{}[{}]\n\n",
        String::from_utf8(output.stdout)?,
        String::from_utf8(output.stderr)?,
        output.status
    ))
}

#[test]
fn help() -> Result<()> {
    let mut all = transcript(DATA, "--help")?;
    let rows = all.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = rows.map_while(|row| Some(row.split_whitespace().next()?.to_owned()));
    for command in commands.collect::<Vec<_>>() {
        all += &transcript(DATA, &format!("help {command}"))?;
    }
    assert_snapshot!(all);
    Ok(())
}

#[test]
fn catalogue() -> Result<()> {
    let names: Vec<_> = CATALOGUE.iter().map(|(name, _)| *name).collect();
    assert_snapshot!(transcript(DATA, &format!("check {}", names.join(" ")))?);
    Ok(())
}

#[test]
fn findings() -> Result<()> {
    let mut all = String::new();
    for guest in ["debian", "talos", "talos-1.12"] {
        all += &transcript(DATA, &format!("diagnose recordings/{guest}"))?;
    }
    assert_snapshot!(all + &transcript(DATA, "diagnose talos-v1.11.6")?);
    Ok(())
}

#[test]
fn scenario_errors() -> Result<()> {
    let (dir, mut all) = (workspace("scenario-errors")?, String::new());
    for text in include_str!("refused.yaml").split("---\n") {
        fs::write(dir.join("case.yaml"), format!("name: case\n{text}"))?;
        all += &(text.to_owned() + &transcript(&dir, "check case.yaml")?);
    }
    // An error names a missing chart by its whole path, which differs between checkouts.
    assert_snapshot!(all.replace(&dir.canonicalize()?.display().to_string(), "[dir]"));
    Ok(())
}

#[test]
fn report_files() -> Result<()> {
    let out = workspace("report-files")?;
    fs::copy(format!("{DATA}/report-format-1.json"), out.join("old.json"))?;
    let written = muster()
        .args(["report", "old.json", "--out", "."])
        .current_dir(&out)
        .output()?;
    common::assert_ends(&written, 0, &[]);
    assert_snapshot!("report_json", fs::read_to_string(out.join("report.json"))?);
    assert_snapshot!("junit_xml", fs::read_to_string(out.join("junit.xml"))?);
    Ok(())
}
