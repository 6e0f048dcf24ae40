//! Ctrl-C, SIGTERM and SIGKILL leave no process behind, and spoil no later run.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Child, Command},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use muster_images::Cache;
use rustix::process::{Pid, Signal, kill_process};

use crate::{
    common::{assert_ends, workspace},
    processes::{family, vm_of},
    run::{JOIN, ONE_BOOT, Run},
    surroundings::odd_name,
};

const SIGNALS: [Signal; 3] = [Signal::INT, Signal::TERM, Signal::KILL];
const END_LIMIT: Duration = Duration::from_secs(10);
const LEAK_LIMIT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(20);
const SEED: u64 = 8;

/// Helm runs while a worker joins, and then it waits for a pod that never comes.
const ENDLESS: &str = "steps:
  - start: workers
  - helm: {}
  - expect: {running: {cluster: tenant, name: absent}, within: 1h}";

/// Signals a run of two scenarios, and checks what is left of it.
fn interrupt(run: &Run, mut child: Child, signal: Signal) -> Result<()> {
    let mut seen = family(&child);
    let began = Instant::now();
    kill_process(Pid::from_child(&child), signal)?;
    while child.try_wait()?.is_none() && began.elapsed() < END_LIMIT {
        seen.extend(family(&child));
        sleep(POLL);
    }
    let took = began.elapsed();
    child.kill()?;
    while seen.iter().any(|it| it.is_alive()) && began.elapsed() < took + LEAK_LIMIT {
        sleep(POLL);
    }
    let names: Vec<_> = seen.iter().map(|it| &it.name).collect();
    eprintln!(
        "{signal:?}: ended after {took:.2?}, all gone after {:.2?}: {names:?}",
        began.elapsed()
    );
    seen.retain(|it| it.is_alive());
    ensure!(seen.is_empty(), "still running: {seen:?}");
    ensure!(took < END_LIMIT, "it did not end");

    let output = child.wait_with_output()?;
    if signal != Signal::KILL {
        let reason = if signal == Signal::INT {
            "interrupted"
        } else {
            "terminated"
        };
        assert_ends(&output, 3, &[reason]);
        assert_eq!(run.report(0)?["reason"], reason);
    }
    // A run that is killed during its set-up has no report yet.
    if signal != Signal::KILL || run.dir.join("out/report.json").exists() {
        assert_ne!(run.report(0)?["verdict"], "passed");
        assert_eq!(run.report(1)?["verdict"], "skipped");
    }
    Ok(())
}

#[test]
fn a_signal_in_a_scenario_leaves_evidence_and_nothing_else() -> Result<()> {
    let mut scratch = PathBuf::new();
    for signal in SIGNALS {
        let mut run = Run::of("signalled", &[ENDLESS, ONE_BOOT])?;
        let child = run.until("worker-1 ")?;
        scratch = vm_of(&child, "control-plane-1")?.1;
        interrupt(&run, child, signal)?;
        assert_eq!(run.report(0)?["verdict"], "inconclusive");
        let console = run.dir.join("out/signalled-0/worker-1/console.log");
        assert!(console.metadata()?.len() > 0);
        assert_eq!(scratch.exists(), signal == Signal::KILL);
    }
    assert_ends(&Run::of("after", &[ONE_BOOT])?.command.output()?, 0, &[]);
    assert!(!scratch.exists());
    Ok(())
}

#[test]
fn a_signal_during_set_up_leaves_a_report() -> Result<()> {
    let mut run = Run::of("unprepared", &[ONE_BOOT, ONE_BOOT])?;
    run.command.env("MUSTER_CACHE", run.dir.join("cache"));
    run.shadow("qemu-system-x86_64", "exec sleep 600")?;
    let mut child = run.start()?;
    while !family(&child).iter().any(|it| it.name == "sleep") {
        ensure!(child.try_wait()?.is_none(), "it ended by itself");
        sleep(POLL);
    }
    interrupt(&run, child, Signal::INT)?;
    assert_eq!(run.report(0)?["verdict"], "skipped");
    Ok(())
}

/// What the cache must lack, the progress line that then shows, and how many seconds after it a
/// signal may come. Each gets each signal.
type Stretch = (&'static [&'static str], &'static str, f64);

#[test]
#[ignore = "takes minutes, and downloads"]
fn twelve_seeded_moments_of_set_up_leak_nothing_and_spoil_no_later_run() -> Result<()> {
    interrupt_each(&[
        (&["tools/kubernetes-helm"], "helm", 1.0),
        (&["downloads/", "guests/"], "- fetching the guest's", 8.0),
        (&["guests/"], "- building the debian guest", 0.5),
        (&["images/"], "- building the container images", 0.5),
    ])
}

#[test]
#[ignore = "takes half an hour"]
fn eighteen_seeded_moments_of_a_lab_leak_nothing_and_spoil_no_later_run() -> Result<()> {
    interrupt_each(&[
        (&["snapshots/"], "- waiting for the management API", 40.0),
        (
            &["snapshots/"],
            "- taking a snapshot of the management",
            1.5,
        ),
        (&["snapshots/tenant"], "- installing the tenant", 40.0),
        (
            &["snapshots/tenant"],
            "- taking a snapshot of the lab with",
            1.5,
        ),
        (&[], "- restoring the lab", 2.0),
        (&[], "- start workers", 20.0),
    ])
}

fn interrupt_each(stretches: &[Stretch]) -> Result<()> {
    let cache = copy_of_cache()?;
    let run = |test, scenarios: &[&str]| {
        let mut run = Run::of(test, scenarios)?;
        run.command.env("MUSTER_CACHE", &cache);
        anyhow::Ok(run)
    };
    let mut chance = fastrand::Rng::with_seed(SEED);
    let join = format!("steps: [{JOIN}]");
    for &(lacking, phrase, seconds) in stretches {
        for signal in SIGNALS {
            for prefix in lacking {
                remove_entries(&cache, prefix)?;
            }
            let mut victim = run("moment", &[ENDLESS, ONE_BOOT])?;
            let child = victim.until(phrase)?;
            let delay = Duration::from_secs_f64(seconds * chance.f64());
            eprintln!("moment: {delay:.2?} after {phrase:?}");
            sleep(delay);
            interrupt(&victim, child, signal)?;
            // Elsewhere a join would cost a cold start, which the next moment makes anyway.
            let next = if lacking.is_empty() { &join } else { ONE_BOOT };
            assert_ends(&run("next", &[next])?.command.output()?, 0, &[]);
            assert_eq!(leftovers(&cache)?, [] as [PathBuf; 0]);
        }
    }
    Ok(fs::remove_dir_all(cache)?)
}

/// It has no snapshots, and a path that every build must cope with.
fn copy_of_cache() -> Result<PathBuf> {
    let (usual, copy) = (Cache::from_env()?, workspace("moments")?.join(odd_name()));
    fs::create_dir(&copy)?;
    let shelves = ["downloads", "tools", "guests", "images"].map(|it| usual.root().join(it));
    let copied = Command::new("cp")
        .arg("-a")
        .args(shelves)
        .arg(&copy)
        .status()?;
    ensure!(copied.success(), "run `cargo xtask setup` first");
    Ok(copy)
}

fn remove_entries(cache: &Path, prefix: &str) -> Result<()> {
    let (section, name) = prefix.split_once('/').context("no shelf")?;
    for entry in fs::read_dir(cache.join(section))
        .into_iter()
        .flatten()
        .flatten()
    {
        if entry.file_name().to_string_lossy().starts_with(name) {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}

/// Scratch directories, locks, and builds and snapshots that were not completed.
fn leftovers(cache: &Path) -> Result<Vec<PathBuf>> {
    let is_whole = |path: &Path| {
        let record = path.join("muster-snapshot.json").metadata();
        path.ends_with("labs/admission.lock") || record.is_ok_and(|it| it.len() > 0)
    };
    let mut found = Vec::new();
    for section in ["building", "labs", "snapshots"] {
        for entry in fs::read_dir(cache.join(section)).into_iter().flatten() {
            found.extend(Some(entry?.path()).filter(|path| !is_whole(path)));
        }
    }
    Ok(found)
}
