//! A directory on the command line opens the files in it, and no others.

use std::{fs, os::unix::fs::symlink};

use anyhow::Result;
use rustix::fs::{CWD, Mode, mkfifoat};

use crate::{
    REPORT, SCENARIO,
    common::{assert_ends, workspace},
    run_in, write,
};

#[test]
fn no_error_quotes_the_file_that_a_link_leads_to() -> Result<()> {
    let dir = workspace("text-links")?;
    write(
        &dir,
        "private",
        r#"{"hunter2": 1, "format": "hunter2", "at_s": "hunter2"}"#,
    )?;
    write(&dir, "replay/observations.jsonl", "")?;
    for (link, words) in [
        ("plain/a.yaml", &["check", "plain"][..]),
        ("replay/scenario.yaml", &["check", "replay"]),
        ("run/observations.jsonl", &["diagnose", "run"]),
        ("out/report.json", &["compare", "out", "out"]),
    ] {
        fs::create_dir_all(dir.join(link).with_file_name(""))?;
        symlink("../private", dir.join(link))?;
        let output = run_in(&dir, words)?;
        assert_ends(&output, 2, &[link, "leads out of its directory"]);
        assert!(!String::from_utf8(output.stderr)?.contains("hunter2"));
    }
    Ok(())
}

#[test]
fn a_dir_may_link_to_a_scenario_elsewhere_and_evidence_may_not() -> Result<()> {
    let dir = workspace("text-linked-scenario")?;
    write(&dir, "mine/scenario.yaml", SCENARIO)?;
    write(&dir, "mine/observations.jsonl", "")?;
    write(&dir, "out/report.json", REPORT)?;
    symlink("../mine", dir.join("out/a"))?;
    fs::create_dir(dir.join("plain"))?;
    symlink("../mine/scenario.yaml", dir.join("plain/a.yaml"))?;
    assert_ends(&run_in(&dir, &["check", "plain"])?, 0, &["name: a"]);
    assert_ends(&run_in(&dir, &["check", "out"])?, 2, &["leads out"]);
    Ok(())
}

#[test]
fn what_would_never_end_is_not_read_to_its_end() -> Result<()> {
    let dir = workspace("text-endless")?;
    write(&dir, "replay/scenario.yaml", SCENARIO)?;
    write(&dir, "replay/observations.jsonl", "")?;
    for name in ["a.yaml", "replay/versions.json"] {
        mkfifoat(CWD, dir.join(name), Mode::RUSR)?;
    }
    fs::File::create(dir.join("huge"))?.set_len(257 << 20)?;
    for (words, phrase) in [
        (&["check", "."][..], "a.yaml is not a plain file"),
        (&["compare", "huge", "huge"], "limit of 256MiB"),
        // It is refused after the versions have been asked for, and before anything boots.
        (
            &["run", "replay", "--talos-patch=absent"],
            "the patch absent",
        ),
    ] {
        assert_ends(&run_in(&dir, words)?, 2, &[phrase]);
    }
    Ok(fs::remove_dir_all(dir)?)
}
