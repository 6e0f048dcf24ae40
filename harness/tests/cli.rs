//! The commands, as far as they go without a VM.

mod common;

use std::{fs, path::Path, process::Output};

use anyhow::Result;
use common::{assert_ends, muster, workspace};

/// Runs in `dir`, with an empty cache inside it.
fn run_in(dir: &Path, line: &str) -> Result<Output> {
    Ok(muster()
        .args(line.split(' '))
        .current_dir(dir)
        .env("MUSTER_CACHE", dir.join("cache"))
        .output()?)
}

#[test]
fn the_schema_is_the_one_that_the_catalogue_names() -> Result<()> {
    let printed = muster().arg("schema").output()?.stdout;
    assert_eq!(printed, fs::read("../scenarios/schema.json")?);
    Ok(())
}

#[test]
fn with_no_lab_only_down_succeeds() -> Result<()> {
    let dir = workspace("no-lab")?;
    for (line, code) in [
        ("status", 3),
        ("heal", 3),
        ("logs worker-1", 3),
        ("down", 0),
    ] {
        assert_ends(&run_in(&dir, line)?, code, &["no lab is held"]);
    }
    Ok(())
}

#[test]
fn bad_input_is_refused_before_anything_is_set_up() -> Result<()> {
    let dir = workspace("bad-input")?;
    fs::write(
        dir.join("small.yaml"),
        "name: small\nworkers:\n  memory: 512MiB\nsteps: [start: workers]\n",
    )?;
    fs::write(
        dir.join("twin.yaml"),
        "name: healthy-join\nsteps: [start: workers]\n",
    )?;
    fs::write(dir.join("report.json"), "a user's own")?;
    for (line, phrases) in [
        (
            "run small.yaml",
            &["small.yaml:3", "512MiB", "minimum of 1GiB"][..],
        ),
        (
            "explore hook-backport-matrix",
            &["one scenario or one cell"],
        ),
        (
            "explore --fault vip-holder-off",
            &["healthy-join cannot have vip-holder-off"],
        ),
        ("explore --fault power-cat", &["did you mean `power-cut`"]),
        ("explore --within 0s", &["--within"]),
        (
            "check twin.yaml small.yaml absent.yaml",
            &["small.yaml:3", "absent.yaml"],
        ),
        ("run helthy-join", &["did you mean `healthy-join`"]),
        ("run --tag cor", &["did you mean `core`"]),
        ("run twin.yaml healthy-join", &["two different scenarios"]),
        ("run --time-scale -1", &["a time scale is"]),
        ("run --repeat 0", &["--repeat"]),
        ("run --keep", &["one lab"]),
        ("up small.yaml", &["minimum of 1GiB"]),
        ("up hook-backport-matrix", &["one lab"]),
        ("inject packet-loss 5", &["KEY=VALUE"]),
        ("inject pause fault=reset", &["`fault` is repeated"]),
        ("shell worker", &["not a node name"]),
        ("run --out .", &["did not make"]),
        (
            "run hook-backport-matrix.ordinary.legazy",
            &["did you mean `hook-backport-matrix.ordinary.legacy`"],
        ),
        ("diagnose .", &["holds no evidence"]),
        ("diagnose absent", &["absent"]),
        ("compare . .", &["not a muster report"]),
    ] {
        assert_ends(&run_in(&dir, line)?, 2, phrases);
    }
    assert_eq!(fs::read_to_string(dir.join("report.json"))?, "a user's own");
    assert!(!dir.join("cache").exists());
    Ok(())
}

#[test]
fn the_catalogue_is_listed_and_checked_with_its_defaults() -> Result<()> {
    let dir = workspace("catalogue-listed")?;
    let names: Vec<_> = muster_scenarios::CATALOGUE
        .iter()
        .map(|(name, _)| *name)
        .collect();
    assert_ends(&run_in(&dir, "list")?, 0, &names);
    assert_ends(
        &run_in(&dir, "check healthy-join")?,
        0,
        &["from: tenant", "4GiB"],
    );
    Ok(())
}

#[test]
fn diagnose_reads_saved_evidence_and_names_a_damaged_line() -> Result<()> {
    let dir = workspace("diagnose")?;
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data");
    // As the first release wrote it.
    let recorded = fs::read_to_string(data.join("talos-v1.11.6/token-missing/observations.jsonl"))?;
    let healthy =
        fs::read_to_string(data.join("recordings/debian/healthy-join/observations.jsonl"))?;
    for (name, text) in [
        ("out/stuck", recorded.clone() + "{\"at_s\": 9"),
        ("out/fine", healthy),
        ("damaged", "[]\n".to_owned() + &recorded),
    ] {
        fs::create_dir_all(dir.join(name))?;
        fs::write(dir.join(name).join("observations.jsonl"), text)?;
    }
    let both = ["out/fine: no finding", "cause:    bootstrap-token-missing"];
    assert_ends(&run_in(&dir, "diagnose out")?, 1, &both);
    assert_ends(
        &run_in(&dir, "diagnose out/fine --json")?,
        0,
        &["\"findings\": []"],
    );
    assert_ends(
        &run_in(&dir, "diagnose damaged")?,
        2,
        &["observations.jsonl:1"],
    );
    Ok(())
}

#[test]
fn a_matrix_runs_cell_by_cell_and_ends_in_a_table() -> Result<()> {
    let dir = workspace("matrix")?;
    // It passes without booting anything.
    let text = "name: m\nmatrix: {size: [1GiB, 2GiB]}\nfrom: nothing\n\
        steps: [inject: {fault: undersized-disk, size: $size}]";
    fs::write(dir.join("m.yaml"), text)?;
    let line = "run m.yaml --guest debian --out out".split(' ');
    let output = muster().args(line).current_dir(&dir).output()?;
    let table =
        "matrix of m\n  size  verdict  causes  recovery\n  1GiB   passed       -         -\n  2GiB";
    assert_ends(&output, 0, &["PASSED m.2GiB", table, "2 passed"]);
    Ok(())
}

#[test]
fn a_host_without_qemu_is_told_how_to_get_it() -> Result<()> {
    let dir = workspace("no-qemu")?;
    for command in ["run", "doctor"] {
        let output = muster()
            .arg(command)
            .env("MUSTER_CACHE", &dir)
            .env("PATH", &dir)
            .output()?;
        assert_ends(&output, 3, &["apt-get install", "qemu-system-x86"]);
    }
    Ok(())
}

#[test]
fn compare_tells_a_regression_from_a_different_setting() -> Result<()> {
    let dir = workspace("compare")?;
    for (name, accel, registered) in [("old", "tcg", 20), ("slow", "tcg", 60), ("kvm", "kvm", 5)] {
        let report = serde_json::json!({"format": 1, "guest": "debian", "accel": accel, "time_scale": 1,
            "scenarios": [{"name": "join", "verdict": "passed", "start": "warm", "duration_s": 70,
                "nodes": [{"name": "worker-1", "role": "worker", "stages": {"registered": registered}}]}]});
        fs::write(dir.join(name), report.to_string())?;
    }
    assert_ends(&run_in(&dir, "compare old old")?, 0, &["registered"]);
    assert_ends(&run_in(&dir, "compare old slow")?, 1, &["registered"]);
    assert_ends(&run_in(&dir, "compare old kvm")?, 2, &["--allow-different"]);
    assert_ends(&run_in(&dir, "compare old kvm --allow-different")?, 0, &[]);
    Ok(())
}

#[test]
fn clean_frees_only_what_muster_made_and_no_run_is_using() -> Result<()> {
    let dir = workspace("clean")?;
    let files = [
        "snapshots/a/muster-snapshot.json",
        "tools/b/muster-entry.json",
        "tools/c/notes.txt",
    ];
    let files = files.map(|file| dir.join("cache").join(file));
    for file in &files {
        fs::create_dir_all(file.with_file_name(""))?;
        fs::write(file, "")?;
    }
    let left_after = |line, code, phrase| {
        assert_ends(&run_in(&dir, line)?, code, &[phrase]);
        anyhow::Ok(files.each_ref().map(|file| file.exists()))
    };
    let in_use = fs::File::create(dir.join("cache/in-use.lock"))?;
    in_use.lock_shared()?;
    assert_eq!(
        left_after("clean", 3, "a run is using the cache")?,
        [true, true, true]
    );
    in_use.unlock()?;
    assert_eq!(
        left_after("clean --dry-run", 0, "would free")?,
        [true, true, true]
    );
    assert_eq!(
        left_after("clean --snapshots", 0, "freed")?,
        [false, true, true]
    );
    assert_eq!(left_after("clean", 0, "freed")?, [false, false, true]);
    Ok(())
}

#[test]
fn a_new_scenario_plays_as_a_core_one_does_and_replaces_nothing() -> Result<()> {
    let dir = workspace("new")?;
    let lab_and_steps = |name: &str| {
        let yaml = String::from_utf8(run_in(&dir, &format!("check {name}"))?.stdout)?;
        anyhow::Ok(yaml.split_once("\nfrom:").map(|(_, rest)| rest.to_owned()))
    };
    let core = lab_and_steps("missing-bootstrap-token")?;
    assert!(core.is_some());
    for (name, file) in [
        ("mine", "mine.yaml"),
        ("null", "null.yaml"),
        ("1.10.yaml", "1.10.yaml"),
    ] {
        assert_ends(
            &run_in(&dir, &format!("new {name}"))?,
            0,
            &[file, "muster schema"],
        );
        assert_eq!(lab_and_steps(file)?, core, "{name}");
    }
    fs::write(dir.join("mine.yaml"), "edited")?;
    assert_ends(&run_in(&dir, "new mine")?, 2, &["exists"]);
    assert_eq!(fs::read_to_string(dir.join("mine.yaml"))?, "edited");
    for name in ["a/b", "a\n", "'a'", ".yaml"] {
        assert_ends(&run_in(&dir, &format!("new {name}"))?, 2, &["cannot name"]);
    }
    Ok(())
}

#[test]
fn bash_completes_commands_and_values() -> Result<()> {
    let script = r#"source <("$0" completions bash)
        COMP_WORDS=(muster diag) COMP_CWORD=1; _muster muster diag muster; echo "${COMPREPLY[@]}"
        COMP_WORDS=(muster run --guest t) COMP_CWORD=3; _muster muster t --guest; echo "${COMPREPLY[@]}""#;
    let mut bash = std::process::Command::new("bash");
    let output = bash
        .args(["-c", script])
        .arg(muster().get_program())
        .output()?;
    assert_ends(&output, 0, &["diagnose\ntalos\n"]);
    Ok(())
}

#[test]
fn every_built_in_scenario_can_be_copied_with_its_charts() -> Result<()> {
    let dir = workspace("new-from")?;
    for (name, _) in muster_scenarios::CATALOGUE {
        assert_ends(
            &run_in(&dir, &format!("new my-{name} --from {name}"))?,
            0,
            &["wrote"],
        );
    }
    let copies = [
        "name: my-own-chart\n",
        "name: my-hook-backport-matrix.ordinary.legacy\n",
    ];
    assert_ends(&run_in(&dir, "check .")?, 0, &copies);

    fs::write(dir.join("charts/solo/values.yaml"), "edited: true")?;
    assert_ends(
        &run_in(&dir, "new again --from own-chart")?,
        2,
        &["values.yaml exists"],
    );
    assert!(!dir.join("again.yaml").exists());
    assert_ends(
        &run_in(&dir, "new a --from own-chrat")?,
        2,
        &["did you mean `own-chart`"],
    );
    Ok(())
}

#[test]
fn words_are_searched_for_and_explained() -> Result<()> {
    let dir = workspace("explain")?;
    let listed = run_in(&dir, "list 4539 KAMAJI")?;
    assert_ends(&listed, 0, &["kamaji-missing-token"]);
    assert!(!String::from_utf8_lossy(&listed.stdout).contains("healthy-join"));
    let listed = String::from_utf8(run_in(&dir, "list bootstrap MISSING")?.stdout)?;
    assert!(listed.starts_with("missing-bootstrap-token"), "{listed}");
    for (line, code, phrases) in [
        ("list nothing-has-this", 0, &["no built-in scenario"][..]),
        ("explain", 0, &["stages:\n  booted\n", "\n  ntp-dead\n"]),
        (
            "explain csr-issued",
            0,
            &["is a stage", "10 of 12", "signing-forbidden"],
        ),
        (
            "explain wrong-ca",
            0,
            &[
                "is a fault",
                "inject: {fault: wrong-ca}",
                "is a cause",
                "remedy:",
            ],
        ),
        ("explain authenticated", 0, &[" more\n"]),
        ("explain ntp-ded", 2, &["did you mean `ntp-dead`"]),
    ] {
        assert_ends(&run_in(&dir, line)?, code, phrases);
    }
    Ok(())
}

#[test]
fn render_refuses_a_file_as_its_directory() -> Result<()> {
    let dir = workspace("render-to-file")?;
    fs::write(dir.join("file"), "")?;
    let rendered = run_in(&dir, "render healthy-join --guest debian --out file")?;
    assert_ends(&rendered, 2, &["--out takes a directory"]);
    Ok(())
}
