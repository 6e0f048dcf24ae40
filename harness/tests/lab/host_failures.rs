//! When the host lets a run down, the run names that, decides nothing and exits 3.

use std::{fs, os::unix::fs::symlink, thread::sleep, time::Duration};

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};

use crate::{
    common::{assert_ends, muster, workspace},
    processes::{family, vm_of},
    run::{ONE_BOOT, Run},
};

const QEMU: &str = "qemu-system-x86_64";

#[test]
fn a_dead_qemu_ends_the_wait_and_decides_nothing() -> Result<()> {
    let mut run = Run::of(
        "killed",
        &["steps: [{start: workers}, {expect: {reach: ready, within: 1h}}]"],
    )?;
    let child = run.until("- expect")?;
    let ((worker, _), (_, scratch)) = (
        vm_of(&child, "worker-1")?,
        vm_of(&child, "control-plane-1")?,
    );
    kill_process(worker, Signal::KILL)?;
    assert_ends(
        &child.wait_with_output()?,
        3,
        &["INCONCLUSIVE", "worker-1: QEMU died"],
    );
    assert!(!scratch.exists());
    Ok(())
}

/// The budget runs out first, which must not count as the node's failure.
#[test]
fn a_qemu_that_hangs_is_named_and_killed() -> Result<()> {
    let mut run = Run::of("frozen", &[&ONE_BOOT.replace("2m", "1s")])?;
    let child = run.until("- expect")?;
    let family = family(&child);
    kill_process(vm_of(&child, "control-plane-1")?.0, Signal::STOP)?;
    assert_ends(
        &child.wait_with_output()?,
        3,
        &["control-plane-1: QEMU's monitor did not answer"],
    );
    assert!(!family.iter().any(|it| it.is_alive()));
    Ok(())
}

#[test]
fn a_wait_that_the_host_slept_through_decides_nothing() -> Result<()> {
    let mut run = Run::of("suspended", &[&ONE_BOOT.replace("2m", "1s")])?;
    let child = run.until("- expect")?;
    // Its announcement comes just before the step.
    sleep(Duration::from_millis(300));
    kill_process(Pid::from_child(&child), Signal::STOP)?;
    sleep(Duration::from_secs(6));
    kill_process(Pid::from_child(&child), Signal::CONT)?;
    assert_ends(
        &child.wait_with_output()?,
        3,
        &["the host was suspended for"],
    );
    Ok(())
}

#[test]
fn a_vm_whose_disk_cannot_grow_is_not_taken_for_stuck() -> Result<()> {
    let mut run = Run::of("cache-full", &[&ONE_BOOT.replace("2m", "1h")])?;
    // QEMU's own injector stands in for a small file system, which only root could mount.
    let full = "file.driver=blkdebug,file.image.filename=disk.qcow2,\
        file.inject-error.0.event=write_aio,file.inject-error.0.errno=28";
    let script = format!(
        r#"for word; do shift; set -- "$@" "$(printf %s "$word" | sed s/file=disk.qcow2/{full}/)"; done
        exec {QEMU} "$@""#
    );
    run.shadow(QEMU, &script)?;
    assert_ends(
        &run.command.output()?,
        3,
        &["control-plane-1: QEMU halted the VM, as the cache's disk is full"],
    );
    Ok(())
}

#[test]
fn a_run_whose_evidence_does_not_fit_has_not_passed() -> Result<()> {
    let mut run = Run::of("out-full", &[ONE_BOOT])?;
    let child = run.until("- expect")?;
    // The last file to be written, as this cluster has no API server yet.
    symlink(
        "/dev/full",
        run.dir.join("out/out-full-0/not-collected.txt"),
    )?;
    let output = child.wait_with_output()?;
    assert_ends(&output, 3, &["not-collected.txt: No space left on device"]);
    assert_eq!(run.report(0)?["verdict"], "inconclusive");
    Ok(())
}

#[test]
fn a_tool_that_hangs_is_named() -> Result<()> {
    let mut run = Run::of("hung-tool", &[ONE_BOOT])?;
    run.shadow(QEMU, "exec sleep 600")?;
    let named = "qemu-system-x86_64 did not end within 15s";
    assert_ends(&run.command.output()?, 3, &[named]);
    Ok(())
}

#[test]
fn a_closed_pipe_ends_the_run_and_leaves_a_report_of_all_that_was_asked_for() -> Result<()> {
    let quick = "from: nothing\nsteps: [inject: {fault: undersized-disk, size: 1GiB}]";
    let mut run = Run::of("closed-pipe", &[quick, quick])?;
    let (_, closed) = std::io::pipe()?;
    let output = run.command.stdout(closed).output()?;
    assert_ends(
        &output,
        3,
        &["cannot write to standard output: Broken pipe"],
    );
    assert_eq!(run.report(1)?["reason"], "muster ended before its turn");
    Ok(())
}

#[test]
fn a_dir_that_cannot_take_the_report_costs_no_set_up() -> Result<()> {
    let dir = workspace("unwritable")?;
    let (cache, taken) = (dir.join("cache"), dir.join("taken"));
    fs::create_dir(&taken)?;
    let other_run = fs::File::open(&taken)?;
    other_run.lock()?;
    for (out, phrase) in [
        // Not even root can write there.
        ("/proc/self".as_ref(), "cannot write in /proc/self"),
        ("/dev/null/out".as_ref(), "cannot create /dev/null/out"),
        (taken.as_path(), "another run is writing to"),
    ] {
        let mut run = muster();
        run.args(["run", "--out"])
            .arg(out)
            .env("MUSTER_CACHE", &cache);
        assert_ends(&run.output()?, 3, &[phrase]);
    }
    assert!(!cache.exists());
    Ok(())
}
