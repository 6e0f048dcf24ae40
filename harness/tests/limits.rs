//! Files that would be costly are refused with little memory and time.

mod common;

use std::{fs, process::Command};

use anyhow::Result;
use common::{assert_ends, muster, workspace};

/// Runs `muster WORDS FILE` for each case, which is the file's text and a part of the refusal.
fn refuses(test: &str, words: &str, cases: &[(String, &str)]) -> Result<()> {
    let file = workspace(test)?.join("file");
    // CPU time, which a busy host does not stretch.
    let script = format!(r#"ulimit -v 262144 && ulimit -t 20 && exec "$0" {words} "$1""#);
    for (text, phrase) in cases {
        fs::write(&file, text)?;
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).arg(muster().get_program());
        assert_ends(&shell.arg(&file).output()?, 2, &[phrase]);
    }
    Ok(())
}

/// Values for any YAML file.
fn costly() -> Vec<(String, &'static str)> {
    let doubling = |open: &str, close: &str| {
        let levels = (0..40).map(|n| format!(", &a{} {open}*a{n}, *a{n}{close}", n + 1));
        format!("[&a0 {{k: v}}{}]", levels.collect::<String>())
    };
    vec![
        (doubling("[", "]"), "too large"),
        (doubling("{<<: [", "]}"), "too large"),
        (
            format!("[&a {}{}]", "x".repeat(900_000), ", *a".repeat(1000)),
            "too large",
        ),
        (format!("[{}]", "{a: 1},".repeat(140_000)), "too large"),
        ("[".repeat(900_000), "nested more than 48 deep"),
        ("x".repeat(5 << 20), "larger than the limit"),
    ]
}

#[test]
fn a_costly_scenario_is_refused() -> Result<()> {
    let with_step = |keys: String| format!("name: a\n{keys}\nsteps: [start: workers]");
    let patch = |(value, phrase)| {
        (
            with_step(format!("workers: {{talosPatches: [{value}]}}")),
            phrase,
        )
    };
    let mut cases: Vec<_> = costly().into_iter().map(patch).collect();
    let axes = |count| {
        (0..count)
            .map(|n| format!("a{n}: [x, y], "))
            .collect::<String>()
    };
    cases.extend([
        (
            with_step(format!("matrix: {{{}}}", axes(1000))),
            "at most 64 cells",
        ),
        (
            with_step(format!(
                "matrix: {{{}}}\nabout: {}",
                axes(6),
                "x".repeat(500_000)
            )),
            "64KiB for a matrix of 64 cells",
        ),
        (
            with_step("workers: {count: 4000000000}".into()),
            "from 0 to 100",
        ),
    ]);
    refuses("costly-scenarios", "check", &cases)
}

#[test]
fn a_costly_kubeconfig_is_refused() -> Result<()> {
    let cases = costly()
        .into_iter()
        .map(|(value, phrase)| (format!("users: {value}"), phrase));
    refuses(
        "costly-kubeconfigs",
        "diagnose --kubeconfig",
        &cases.collect::<Vec<_>>(),
    )
}

#[test]
fn a_log_beyond_the_limit_is_refused() -> Result<()> {
    let cases = [("x".repeat(65 << 20), "larger than the limit of 64MiB")];
    refuses("costly-logs", "diagnose --log", &cases)?;
    Ok(fs::remove_dir(workspace("costly-logs")?)?)
}
