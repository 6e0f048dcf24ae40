//! The files that follow the tables of faults and causes. This checks them, and with `MUSTER_CODEGEN`
//! set, as `cargo xtask codegen` does, it writes them.

use std::{env, fs, path::Path};

use anyhow::{Context, Result, ensure};
use muster_core::{Cause, Word};
use muster_scenario::{FaultKind, Section, json_schema};

#[test]
fn the_generated_schema_is_current() -> Result<()> {
    keep_current("scenarios/schema.json", |_| {
        Ok(format!("{:#}\n", json_schema()?))
    })
}

#[test]
fn the_generated_tables_of_faults_are_current() -> Result<()> {
    keep_current("docs/faults.md", |page| {
        Section::ALL.into_iter().try_fold(page, |page, section| {
            let own = FaultKind::DESCRIBED
                .iter()
                .filter(|(kind, _)| kind.section() == section);
            let rows = own.map(|(kind, about)| [format!("`{}`", kind.example()), cell(about)]);
            with_table(&page, section.word(), ["Example", "Effect"], rows)
        })
    })
}

#[test]
fn the_generated_table_of_causes_is_current() -> Result<()> {
    keep_current("docs/causes.md", |page| {
        let rows = Cause::DESCRIBED.iter().map(|(cause, when)| {
            [
                format!("`{cause}`"),
                if cause.is_symptom() {
                    "symptom"
                } else {
                    "root"
                }
                .to_owned(),
                cause.stages_in_words(),
                cell(when),
                cell(cause.remedy()),
            ]
        });
        with_table(
            &page,
            "causes",
            ["Cause", "Kind", "Stage", "It is named when", "Remedy"],
            rows,
        )
    })
}

fn keep_current(name: &str, generate: impl FnOnce(String) -> Result<String>) -> Result<()> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../..")
        .join(name);
    let stored = fs::read_to_string(&path)?;
    let current = generate(stored.clone())?;
    if current != stored {
        ensure!(
            env::var_os("MUSTER_CODEGEN").is_some(),
            "{name} is out of date; run `cargo xtask codegen`"
        );
        fs::write(&path, current)?;
    }
    Ok(())
}

/// Replaces what stands between the page's marks for this table.
fn with_table<const N: usize>(
    page: &str,
    name: &str,
    titles: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Result<String> {
    let (begin, end) = (format!("<!-- generated: {name} -->\n"), "<!-- end -->");
    let (before, rest) = page
        .split_once(&begin)
        .with_context(|| format!("the page lacks {begin}"))?;
    let (_, after) = rest.split_once(end).context("the table has no end")?;
    let (titles, rule) = (titles.join(" | "), "|---".repeat(N));
    let rows: String = rows
        .map(|row| format!("| {} |\n", row.join(" | ")))
        .collect();
    Ok(format!(
        "{before}{begin}\n| {titles} |\n{rule}|\n{rows}\n{end}{after}"
    ))
}

fn cell(text: &str) -> String {
    text.trim().trim_end_matches('.').replace('|', "\\|")
}
