//! Nothing that a command prints can steer a terminal or a CI runner.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Output,
};

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    REPORT,
    common::{assert_ends, workspace},
    recording, run_in, write,
};

/// It can be a file's name.
const UNRULY: &str = "unruly\x1b]0;a\x07\u{9b}2J\u{202e}\r##[error]b\n ::error::c";

#[track_caller]
fn assert_inert(output: &Output, code: i32) {
    assert_ends(output, code, &["unruly"]);
    for stream in [&output.stdout, &output.stderr] {
        for line in String::from_utf8_lossy(stream).split('\n') {
            let steers = line.contains(|c: char| c.is_control() || c == '\u{202e}');
            let commands = line.trim_start().starts_with("::") || line.contains("##[");
            assert!(!steers && !commands, "{line:?}");
        }
    }
}

#[test]
fn an_error_that_quotes_an_argument_is_inert() -> Result<()> {
    let dir = workspace("text-errors")?;
    let flag = format!("--{UNRULY}");
    for words in [
        &["check", UNRULY][..],
        &["run", &flag],
        &["run", "--tag", UNRULY],
        &["run", "--talos-patch", UNRULY],
        &["logs", UNRULY],
        &["diagnose", UNRULY],
        &["diagnose", "--log", UNRULY],
        &["compare", UNRULY, UNRULY],
        &["report", UNRULY, "--out", "out"],
        &["new", UNRULY],
    ] {
        assert_inert(&run_in(&dir, words)?, 2);
    }
    Ok(())
}

#[test]
fn a_path_in_a_result_is_inert() -> Result<()> {
    let dir = workspace("text-paths")?;
    write(&dir, "report.json", REPORT)?;
    for words in [
        &["report", ".", "--out", UNRULY][..],
        &["render", "healthy-join", "--guest=debian", "--out", UNRULY],
    ] {
        assert_inert(&run_in(&dir, words)?, 0);
    }
    Ok(())
}

#[test]
fn a_scenarios_text_is_inert_even_as_talosctl_quotes_it() -> Result<()> {
    let dir = workspace("text-scenario")?;
    let scenario = json!({"name": "a", "about": UNRULY, "steps": [{"start": "workers"}],
        "workers": {"talosPatches": [{"apiVersion": "v1alpha1", "kind": UNRULY}]}});
    // YAML takes no bare control character.
    let text = scenario.to_string().replace('\u{9b}', "##[");
    write(&dir, "a.json", text)?;
    assert_inert(&run_in(&dir, &["check", "a.json"])?, 0);
    let render = ["render", "a.json", "--guest=talos", "--out=out"];
    assert_inert(&run_in(&dir, &render)?, 2);
    Ok(())
}

#[test]
fn a_strangers_report_is_inert() -> Result<()> {
    let dir = workspace("text-report")?;
    let report = REPORT.replace(r#""a""#, &json!(UNRULY).to_string());
    write(&dir, "report.json", report)?;
    assert_inert(&run_in(&dir, &["compare", ".", "."])?, 0);
    Ok(())
}

#[test]
fn what_a_guest_said_is_inert_and_json_still_has_all_of_it() -> Result<()> {
    let dir = workspace("text-evidence")?;
    let escaped = json!(UNRULY).to_string();
    let said = format!("unknown flag: {}", escaped.trim_matches('"'));
    let events = recording("kubelet-flag-misspelt")?.replace("unknown flag: ", &said);
    write(&dir, &format!("{UNRULY}/observations.jsonl"), events)?;
    assert_inert(&run_in(&dir, &["diagnose", "."])?, 1);
    let output = run_in(&dir, &["diagnose", ".", "--json"])?;
    assert_inert(&output, 1);
    let printed: Value = serde_json::from_slice(&output.stdout)?;
    assert_eq!(printed["findings"][0]["folder"], format!("./{UNRULY}"));
    Ok(())
}

#[test]
fn only_the_files_that_make_text_printable_can_print() -> Result<()> {
    // `muster shell` passes a guest's bytes on as they are.
    let allowed = [
        "crates/lab/src/progress.rs",
        "src/cli/live.rs",
        "src/cli/output.rs",
    ];
    let (mut pending, mut printing) = (Vec::from(["src", "crates"].map(PathBuf::from)), Vec::new());
    while let Some(path) = pending.pop() {
        if path.file_stem().is_some_and(|name| name == "tests") {
            continue;
        }
        if path.is_dir() {
            pending.extend(fs::read_dir(path)?.flatten().map(|entry| entry.path()));
            continue;
        }
        if path.extension().is_none_or(|it| it != "rs") || path.ends_with("build.rs") {
            continue;
        }
        let source = fs::read_to_string(&path)?;
        let code = source.split("\nmod tests {").next().unwrap_or_default();
        let ways = ["io::stdout()", "io::stderr()", "print!(", "println!("];
        if ways.iter().any(|way| code.contains(way)) {
            printing.push(path);
        }
    }
    printing.sort();
    assert_eq!(printing, allowed.map(Path::new));
    Ok(())
}
