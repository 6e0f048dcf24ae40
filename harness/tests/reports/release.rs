//! The scripts of the release workflow. A stand-in takes the place of the release build.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use anyhow::Result;

use crate::{common::assert_ends, scripts::Runner};

#[test]
fn a_release_must_be_where_binstall_looks_for_it() -> Result<()> {
    let runner = Runner::new("release-check")?;
    let url = "https://example.org/team/muster";
    let check = |tag| {
        runner
            .command("", "check-release")
            .args([tag, url])
            .output()
    };
    let manifest = runner.0.join("harness/Cargo.toml");
    fs::create_dir(runner.0.join("harness"))?;
    fs::write(runner.0.join("Cargo.toml"), "version = \"1.2.3\"\n")?;
    fs::write(&manifest, "[package]\n")?;

    let line = format!("repository = \"{url}\"");
    assert_ends(&check("v1.2.3")?, 1, &[&line]);
    fs::write(&manifest, line)?;
    assert_ends(&check("v1.2.3")?, 0, &[]);
    assert_ends(&check("v1.2.4")?, 1, &["has the version 1.2.3"]);
    Ok(())
}

#[test]
fn only_a_program_that_diagnoses_is_archived_with_its_checksum() -> Result<()> {
    let runner = Runner::new("release-build")?;
    let script = |path: &Path, body: &str| {
        fs::write(path, format!("#!/bin/sh\n{body}\n"))?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o755))
    };
    script(&runner.0.join("bin/cargo"), "")?;
    let (built, dist) = (runner.0.join("any/release"), runner.0.join("dist"));
    fs::create_dir_all(&built)?;
    let build = |program: &str| {
        script(&built.join("muster"), program)?;
        let mut build = runner.command("", "build-release");
        build.env("CARGO_TARGET_DIR", &runner.0);
        build.args(["any", "dist"]).output()
    };
    assert_ends(&build("true")?, 1, &["does not diagnose"]);
    assert_eq!(fs::read_dir(&dist)?.count(), 0);

    let real = format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_muster"));
    assert_ends(&build(&real)?, 0, &[]);
    let mut verify = Command::new("sh");
    verify.args(["-c", "sha256sum -c *.sha256 && tar -tzf muster-any.tgz"]);
    let listed = "muster-any.tgz: OK\nmuster\nLICENSE\n";
    assert_ends(&verify.current_dir(dist).output()?, 0, &[listed]);
    assert!(include_str!("../../Cargo.toml").contains("/{ name }-{ target }.tgz"));
    Ok(())
}
