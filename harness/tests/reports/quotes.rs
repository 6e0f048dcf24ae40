//! Which log line a finding's evidence is traced to.

use std::{fs, os::unix::fs::symlink, path::Path};

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    common::{assert_ends, workspace},
    sample::{failure, report_in, save},
};

/// The file and line of each excerpt, once the report in `out` has been written again.
fn traced(out: &Path, dir: &str, evidence: &[&str]) -> Result<Value> {
    let mut run = failure();
    (run["evidence"], run["findings"][0]["evidence"]) = (json!(dir), json!(evidence));
    save(out, &[run])?;
    assert_ends(&report_in(out, ". --out .").output()?, 0, &[]);
    let report: Value = serde_json::from_slice(&fs::read(out.join("report.json"))?)?;
    let excerpts = report["scenarios"][0]["excerpts"]
        .as_array()
        .into_iter()
        .flatten();
    Ok(excerpts.map(|it| json!([it["file"], it["line"]])).collect())
}

#[test]
fn a_quote_is_found_when_shortened_or_in_json_or_on_another_machine() -> Result<()> {
    let out = workspace("quotes")?;
    let entry = json!({"talos-service": "kubelet", "talos-level": "warn", "msg": "no \"room\"",
        "pod": {"namespace": "a", "name": "b"}});
    for (machine, file, log) in [
        (
            "worker-1",
            "console.log",
            "head only\r\nhead middle tail\r\n".to_owned(),
        ),
        (
            "worker-1.replaced-1",
            "services.log",
            format!("{{}}\n\n{entry}\n"),
        ),
        ("control-plane-1", "console.log", "head tail\npanic".into()),
        ("worker-10", "console.log", "elsewhere".into()),
    ] {
        let dir = out.join("run").join(machine);
        fs::create_dir_all(&dir)?;
        fs::write(dir.join(file), log)?;
    }
    let quotes = [
        "console: head … tail",
        "kubelet: no \"room\" (pod a/b)",
        "console: panic",
        "console: elsewhere",
    ];
    let expected = json!([
        ["worker-1/console.log", 2],
        ["worker-1.replaced-1/services.log", 3],
        ["control-plane-1/console.log", 2],
    ]);
    assert_eq!(traced(&out, "run", &quotes)?, expected);
    Ok(())
}

#[test]
fn no_file_outside_the_reports_dir_is_quoted() -> Result<()> {
    let dir = workspace("quotes-outside")?;
    let (out, private) = (dir.join("out"), dir.join("private/worker-1"));
    fs::create_dir_all(&private)?;
    fs::write(private.join("console.log"), "secret")?;
    fs::create_dir_all(out.join("run"))?;
    symlink(&private, out.join("run/worker-1"))?;
    for evidence in ["run", "../private"] {
        assert_eq!(traced(&out, evidence, &["console: sec"])?, json!([]));
    }
    Ok(())
}
