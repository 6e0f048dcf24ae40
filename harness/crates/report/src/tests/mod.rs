//! Reports on disk and on screen.

mod budgets;
mod comparisons;

use std::time::Duration;

use muster_core::{Accel, Cause, Guest, NodeId, Stage, median, units::seconds};
use serde_json::{Value, json};

use crate::*;

/// Made-up times in the first format. Never edit it: it stands for the reports that users keep.
const FORMAT_1: &str = include_str!("../../../../tests/data/report-format-1.json");

fn read(json: &str) -> anyhow::Result<Report> {
    Report::from_json(json.as_bytes(), Report::FILE)
}

/// One passed run per time, in which one worker registers at that time.
fn registering_at(times: &[f64]) -> Report {
    let mut report = Report::new(Guest::Debian, Accel::Tcg, 2.0);
    for time in times {
        let run = json!({"name": "join", "verdict": "passed", "start": "warm", "duration_s": 60,
            "nodes": [{"name": "worker-1", "role": "worker", "stages": {"registered": time}}]});
        report.push(serde_json::from_value(run).unwrap());
    }
    report
}

fn holds_all_of(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().all(|(key, old)| holds_all_of(&new[key], old)),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .all(|(n, old)| holds_all_of(&new[n], old)),
        _ => new == old,
    }
}

#[test]
fn a_stored_report_opens_whole_and_survives_writing() {
    let report = read(FORMAT_1).unwrap();
    let stored = serde_json::from_str(FORMAT_1).unwrap();
    assert!(holds_all_of(
        &serde_json::to_value(&report).unwrap(),
        &stored
    ));

    assert_eq!(read(&report.to_json().unwrap()).unwrap(), report);
}

#[test]
fn additions_are_tolerated_and_a_newer_format_is_not() {
    let extended = FORMAT_1
        .replace("\"usage\"", "\"novel\"")
        .replace("bootstrap-token", "novel");
    assert_eq!(
        read(&extended).unwrap().scenarios[1].findings[0].cause,
        Cause::Unknown
    );
    for (json, log_error) in [
        (r#"{"format": 2}"#, "upgrade muster"),
        (&FORMAT_1[..99], "not a muster report"),
    ] {
        assert!(
            read(json).unwrap_err().to_string().contains(log_error),
            "{json}"
        );
    }
}

#[test]
fn repeats_give_a_distribution() {
    assert_eq!(registering_at(&[1.0]).distributions, []);
    let times: Vec<f64> = (1..=20).rev().map(f64::from).collect();
    let spread = registering_at(&times).distributions[0].stages[&Stage::Registered];
    assert_eq!(
        [spread.min, spread.median, spread.p95, spread.max],
        [1.0, 10.5, 19.0, 20.0]
    );

    let stored = read(FORMAT_1).unwrap();
    let mut rebuilt = registering_at(&[]);
    stored
        .scenarios
        .iter()
        .for_each(|run| rebuilt.push(run.clone()));
    assert_eq!(rebuilt.distributions, stored.distributions);
    assert_eq!(
        (median(&[]), seconds(Duration::from_micros(1_234_567))),
        (None, 1.235)
    );
}

#[test]
fn a_run_shows_times_then_findings_then_its_verdict() {
    let mut run = read(FORMAT_1).unwrap().scenarios.remove(1);
    run.findings[0].evidence = vec!["\x1b[31mbad\r\n::error::token".into()];
    let text = render_scenario(&run);
    assert!(
        text.starts_with(
            "  since power-on   worker-1    took\n  booted               4.1s   +4.1s\n"
        ),
        "{text}"
    );
    let ending = "
  ready                   -

  worker-1 has not authenticated
    needs:    authenticated
    cause:    bootstrap-token-missing
    evidence: bad ::error::token
    remedy:   create the token Secret

FAILED example (run 2) in 33.0s (warm lab ready in 3.0s, images: preloaded): worker-1 did not reach registered
";
    assert!(text.ends_with(ending), "{text}");
}

#[test]
fn a_failure_ends_with_its_files_and_the_command_to_rerun_it() {
    let mut run = read(FORMAT_1).unwrap().scenarios.remove(1);
    (run.evidence, run.reproduce) = (Some("a-2".into()), Some("muster run a".into()));
    let out = std::path::Path::new("/out");
    assert_eq!(
        render_leads(&run, out),
        "    files:    /out/a-2\n    rerun:    muster run a\n"
    );
    run.verdict = Verdict::Passed;
    assert_eq!(render_leads(&run, out), "");
}

#[test]
fn no_name_begins_a_line_as_a_workflow_command_does() {
    let mut findings = read(FORMAT_1).unwrap().scenarios.remove(1).findings;
    findings[0].node = " ::error::x".into();
    let text = render_findings(&findings);
    assert!(!text.trim_start().starts_with("::"), "{text}");
}

#[test]
fn many_workers_fit_a_terminal() {
    let mut run = registering_at(&[20.0]).scenarios.remove(0);
    let worker = |number| NodeReport {
        name: NodeId::worker(number),
        ..run.nodes[0].clone()
    };
    run.nodes = (1..=12).map(worker).collect();
    let text = render_scenario(&run);
    assert_eq!(text.matches("20.0s  +20.0s").count(), 12);
    assert!(text.lines().all(|line| line.len() <= 80), "{text}");
}

#[test]
fn an_install_is_shown_apart_from_the_join() {
    let mut run = read(FORMAT_1).unwrap().scenarios.remove(0);
    assert!(!render_scenario(&run).contains("installer"));
    run.nodes[0].installs_s = vec![41.1, 5.6];
    let line = format!(
        "the installer on {} took 41.1s, then 5.6s",
        run.nodes[0].name
    );
    assert!(render_scenario(&run).contains(&line));
}

#[test]
fn the_summary_counts_a_skip_apart_and_names_the_setting() {
    let mut report = read(FORMAT_1).unwrap();
    let reason = Some("needs Talos".into());
    report.push(ScenarioReport {
        verdict: Verdict::Skipped,
        reason,
        ..report.scenarios[0].clone()
    });
    let text = render_summary(&report);
    assert!(text.starts_with("2 runs of example: 1 failed\n"), "{text}");
    let ending = "worker-1 did not reach registered
SKIPPED example: needs Talos
1 passed, 1 failed, 1 skipped (guest debian, accelerator tcg, time scale 2)
";
    assert!(text.ends_with(ending), "{text}");
}

#[test]
fn a_table_takes_a_cell_of_any_width() {
    let rows = [vec!["a".repeat(70_000), "b".into()], vec!["c".into(); 2]];
    let lines = table(&rows);
    assert_eq!([lines[0].len(), lines[1].len()], [70_005; 2]);
}
