//! A made-up report that has something for every view.

use std::{fs, path::Path, process::Command};

use anyhow::Result;
use serde_json::{Value, json};

use crate::common::muster;

/// What would be markup or a command in each format, if it got through.
pub const UNRULY: &str = "</pre><img src=x>]]>\"&amp;\u{fffe}\x07\n\n# [a](b)\n::error::%0A, ##[x]";

/// A fault, a stuck worker, a heal, and a budget that is then missed.
pub fn failure() -> Value {
    let step = |line: u8, kind, text, (began, ended): (u8, u8), budget: Option<u8>| {
        json!({"line": line, "kind": kind, "text": text, "began_s": began, "ended_s": ended,
            "budget_s": budget, "done": line < 7})
    };
    json!({
        "name": "broken", "file": "./my,own.yaml", "verdict": "failed", "reason": UNRULY,
        "start": "warm", "lab_ready_s": 2, "duration_s": 52.5,
        "evidence": "broken", "reproduce": "muster run ./my,own.yaml",
        "steps": [
            step(3, "inject", "inject wrong-ca", (2, 7), None),
            step(4, "novel", UNRULY, (7, 12), None),
            step(5, "expect", "expect stuck", (12, 32), Some(80)),
            step(6, "heal", "heal all", (32, 42), None),
            step(7, "expect", "expect ready", (42, 52), Some(10)),
        ],
        "nodes": [{"name": "worker-1", "role": "worker", "power_ons_s": [12, 47],
            "earlier_boots": [{"booted": 5, "configured": 6, "storage-ready": 8, "time-synced": 7,
                "kubelet-started": 15}],
            "stages": {"booted": 4}}],
        "findings": [{"node": "worker-1", "stage": "api-reached", "cause": "wrong-ca",
            "evidence": ["kubelet: x509: <b>unknown</b> authority", UNRULY], "remedy": UNRULY}],
    })
}

pub fn pass(name: &str, run: u8, registered: f64) -> Value {
    json!({"name": name, "run": run, "verdict": "passed", "start": "warm", "duration_s": 30,
        "nodes": [{"name": "worker-1", "role": "worker", "stages": {"registered": registered}}]})
}

pub fn unplayed(name: &str, verdict: &str) -> Value {
    json!({"name": name, "verdict": verdict, "reason": UNRULY, "start": "cold", "duration_s": 0})
}

pub fn save(dir: &Path, runs: &[Value]) -> Result<()> {
    let report = json!({"format": 1, "guest": "debian", "accel": "tcg", "time_scale": 2,
        "scenarios": runs});
    fs::create_dir_all(dir)?;
    Ok(fs::write(dir.join("report.json"), report.to_string())?)
}

/// `muster report`, in `dir`, and as if outside CI.
pub fn report_in(dir: &Path, arguments: &str) -> Command {
    let mut command = muster();
    (command.arg("report").args(arguments.split(' ')))
        .current_dir(dir)
        .env_remove("GITHUB_ACTIONS");
    command
}
