//! The Talos guest, as far as it goes without Talos's own files: these run the real `talosctl`.

mod common;

use std::{collections::BTreeSet, fs, path::Path, process::Output};

use anyhow::Result;
use common::{assert_ends, muster, workspace};
use muster_images::{Cache, TalosVersion, Tool};

const PATCHED: &str = "name: patched
controlPlanes: {count: 3, vip: true}
workers:
  token: abcdef.0123456789abcdef
  kubeletArgs: {max-pods: 20}
  talosPatches: [{machine: {nodeLabels: {from: scenario, zone: a}}}]
steps: [start: workers]";

fn run_in(dir: &Path, line: &str) -> Result<Output> {
    let words = line.split_whitespace();
    Ok(muster().args(words).current_dir(dir).output()?)
}

#[test]
fn talosctl_accepts_every_catalogue_config_for_every_version() -> Result<()> {
    let talosctl = Tool::Talosctl.ensure(&Cache::from_env()?, &|_| ())?;
    let dir = workspace("rendered")?;
    fs::write(dir.join("patched.yaml"), PATCHED)?;
    let catalogue = muster::built_in_scenarios().map_err(anyhow::Error::msg)?;
    let names = catalogue.iter().map(|scenario| scenario.name.as_str());
    let mut machine_sets = BTreeSet::new();
    for name in names.chain(["patched.yaml"]) {
        let checked = String::from_utf8(run_in(&dir, &format!("check {name}"))?.stdout)?;
        let keys = ["addons:", "controlPlanes:", "workers:"];
        let machines =
            (checked.lines()).filter(|line| keys.iter().any(|key| line.starts_with(key)));
        // Steps shape no configuration, so each set of machines is tried once.
        if !machine_sets.insert(machines.collect::<String>()) {
            continue;
        }
        for version in TalosVersion::PINNED {
            let out = format!("{name}-{version}");
            let render =
                format!("render {name} --guest talos --talos-version {version} --out {out}");
            let mut nodes = vec!["control-plane-1.yaml"];
            nodes.extend((!checked.contains("workers: {count: 0,")).then_some("worker-1.yaml"));
            assert_ends(&run_in(&dir, &render)?, 0, &nodes);
            for file in fs::read_dir(dir.join(out))? {
                let verdict = std::process::Command::new(&talosctl)
                    .args(["validate", "--mode", "metal", "--config"])
                    .arg(file?.path())
                    .env_clear()
                    .env("HOME", &dir)
                    .output()?;
                assert_ends(&verdict, 0, &["is valid for metal mode"]);
            }
        }
    }
    assert!(machine_sets.len() > 3, "{machine_sets:?}");
    Ok(())
}

#[test]
fn patches_reach_their_nodes_and_the_command_line_has_the_last_word() -> Result<()> {
    let dir = workspace("patched")?;
    fs::write(dir.join("patched.yaml"), PATCHED)?;
    fs::write(dir.join("a.yaml"), "machine: {nodeLabels: {from: flag}}")?;
    let render = "render patched.yaml --guest talos --talos-patch-worker a.yaml --out out";
    // Twice, as it may replace its own files.
    for _ in 0..2 {
        assert_ends(&run_in(&dir, render)?, 0, &[]);
    }
    let worker = fs::read_to_string(dir.join("out/worker-1.yaml"))?;
    let plane = fs::read_to_string(dir.join("out/control-plane-3.yaml"))?;
    for line in [
        "from: flag",
        "zone: a",
        "max-pods: \"20\"",
        "token: abcdef.",
    ] {
        assert!(worker.contains(line) && !plane.contains(line), "{line}");
    }
    for line in ["ip: 10.5.0.3", "endpoint: https://10.5.0.3:6443"] {
        assert!(plane.contains(line), "{line}");
    }
    Ok(())
}

#[test]
fn a_patch_may_delete_the_hostname_document_of_any_node() -> Result<()> {
    let dir = workspace("no-hostname")?;
    let patch = "{apiVersion: v1alpha1, kind: HostnameConfig, $patch: delete}";
    fs::write(dir.join("a.yaml"), patch)?;
    let render = "render healthy-join --guest talos --talos-patch a.yaml --out out";
    assert_ends(&run_in(&dir, render)?, 0, &[]);
    for node in ["control-plane-1", "worker-1"] {
        let config = fs::read_to_string(dir.join(format!("out/{node}.yaml")))?;
        assert!(!config.contains("HostnameConfig"), "{node}");
    }
    Ok(())
}

#[test]
fn bad_talos_input_is_named() -> Result<()> {
    let dir = workspace("bad-talos-input")?;
    for (name, text) in [
        ("typo.yaml", "machine: {kubelett: {}}"),
        ("invalid.yaml", "machine: {type: worker}"),
        (
            "name.yaml",
            "{apiVersion: v1alpha1, kind: HostnameConfig, auto: 'off', hostname: a}",
        ),
        ("token.yaml", "cluster: {token: abcdef.0123456789abcdef}"),
        ("worker-1.yaml", "a user's own"),
        (
            "file.yaml",
            "name: a\nworkers: {talosPatches: ['@/etc/passwd']}\nsteps: [start: workers]",
        ),
    ] {
        fs::write(dir.join(name), text)?;
    }
    let render = |flags| format!("render healthy-join --guest talos {flags}");
    for (line, phrase) in [
        (render("--out o --talos-patch typo.yaml"), "kubelett"),
        (render("--out o --talos-patch invalid.yaml"), "would refuse"),
        (render("--out o --talos-patch name.yaml"), "cannot rename"),
        (render("--out o --talos-patch token.yaml"), "workers.token"),
        (render("--out o --talos-patch absent.yaml"), "absent.yaml"),
        (render("--out o --talos-version 1.8"), "v1.9 to v1.14"),
        (render("--out ."), "did not make"),
        ("check file.yaml".into(), "file.yaml:2"),
        ("run --talos-assets .".into(), "vmlinuz-amd64"),
        ("run --guest debian --images .".into(), "--images"),
        (
            "run --guest debian --talos-patch typo.yaml".into(),
            "need --guest talos",
        ),
    ] {
        assert_ends(&run_in(&dir, &line)?, 2, &[phrase]);
    }
    let kept = fs::read_to_string(dir.join("worker-1.yaml"))?;
    assert!(kept == "a user's own" && !dir.join("o").exists());
    Ok(())
}

#[test]
fn debian_skips_what_needs_talos_and_only_a_name_makes_that_undecided() -> Result<()> {
    let dir = workspace("skipped")?;
    fs::create_dir(dir.join("both"))?;
    fs::write(dir.join("both/patched.yaml"), PATCHED)?;
    // It passes without booting anything.
    let plain = "name: plain\nfrom: nothing\nsteps: [inject: {fault: undersized-disk, size: 1GiB}]";
    fs::write(dir.join("both/plain.yaml"), plain)?;
    for (names, code) in [("both", 0), ("both/patched.yaml both/plain.yaml", 3)] {
        let output = run_in(&dir, &format!("run {names} --guest debian --out out"))?;
        let phrases = [
            "needs Talos config patches",
            "1 passed, 0 failed, 1 skipped",
        ];
        assert_ends(&output, code, &phrases);
    }
    Ok(())
}
