//! Causes in the machine itself: its kernel, its disk and its memory.

use std::time::Duration;

use muster_core::{Cause, LogError, MachineSize, Role, Stage, units::Size};

use crate::{Case, Explanation, quote};

/// Talos tries to place a volume before it has seen every disk.
const DISKS_SETTLE: Duration = Duration::from_secs(15);

/// The stage that a control plane's pod is first needed for.
const NEEDED_FOR: [(&str, Stage); 3] = [
    ("etcd", Stage::ApiReached),
    ("kube-apiserver", Stage::ApiReached),
    ("kube-controller-manager", Stage::CsrApproved),
];

/// As the kernel prints them, cut to 15 letters.
const VITAL_PROGRAMS: [&str; 5] = [
    "(kubelet)",
    "(containerd)",
    "(etcd)",
    "(kube-apiserver)",
    "(kube-controller)",
];

pub fn kernel_panic(case: &Case) -> Option<Explanation> {
    let panic = case.boot?.kernel_panic.as_ref()?;
    Some(Explanation {
        cause: Cause::KernelPanic,
        evidence: vec![format!("console: {panic}")],
        remedy: "read the console log above the panic; if memory ran out, give the node more"
            .to_owned(),
        conclusive: true,
    })
}

pub fn failing_disk(case: &Case) -> Option<Explanation> {
    // An empty CD or floppy drive gives such errors too.
    let is_on_disk = |text: &str| {
        ["vd", "sd", "nvme"]
            .iter()
            .any(|kind| text.contains(&format!("I/O error, dev {kind}")))
    };
    let error = case.lasting_log_errors().find(|it| is_on_disk(&it.text))?;
    // Talos takes a disk that it cannot read for a blank one, and restarts when the install fails.
    let has_no_system_disk = case.log_error("no such attribute(s): system_disk");
    let gave_up = (case.log_error("boot failed"))
        .or(has_no_system_disk.filter(|_| case.stage == Stage::StorageReady));
    Some(Explanation {
        cause: Cause::DiskIoErrors,
        evidence: gave_up.into_iter().chain([error]).map(quote).collect(),
        remedy: format!(
            "repair or replace the storage behind the disk of {}, and restart it",
            case.name()
        ),
        conclusive: gave_up.is_some_and(|it| it.seen.last > case.since.change),
    })
}

pub fn disk(case: &Case) -> Option<Explanation> {
    let is_unplaced = |it: &&LogError| case.stage <= Stage::StorageReady && lacks_room(it);
    let proof = case
        .log_errors()
        .find(|it| is_unplaced(it) || is_disk_full(it))?;
    let gave_up = case.log_error("boot failed");
    let mut evidence = vec![quote(proof)];
    evidence.extend(gave_up.map(quote));
    evidence.extend(hardware(case, "disk", |size| size.disk));
    // What a user runs into first.
    let refusals = case.log_errors().filter(|it| it.log == "talosctl");
    evidence.extend(refusals.take(2).map(quote));
    Some(Explanation {
        cause: Cause::UndersizedDisk,
        evidence,
        remedy:
            "power the node off, grow its disk and start it again: qemu-img resize \"$DISK\" 10G"
                .to_owned(),
        conclusive: proof.seen.twice_after(case.since.wait)
            || gave_up.is_some_and(|it| it.seen.last > case.since.change),
    })
    .filter(|_| is_lasting(case, proof))
}

pub fn memory(case: &Case) -> Option<Explanation> {
    let (mut evidence, conclusive) = pod_refused(case).or_else(|| program_killed(case))?;
    evidence.extend(hardware(case, "memory", |size| size.memory));
    let enough = match case.node.role {
        Role::ControlPlane => "4G",
        Role::Worker => "2G",
    };
    Some(Explanation {
        cause: Cause::UndersizedMemory,
        evidence,
        remedy: format!(
            "give {} more memory and restart it; for QEMU: -m {enough}",
            case.name()
        ),
        conclusive,
    })
}

/// Talos's words when a partition does not fit. Before v1.10 it gives no reason.
fn lacks_room(log_error: &LogError) -> bool {
    let Some((_, reasons)) = log_error.text.split_once("no disks matched for volume") else {
        return false;
    };
    match reasons.split_once(" have not enough space") {
        Some((count, _)) => !count.ends_with(" 0"),
        None => {
            log_error.seen.last - log_error.seen.first >= DISKS_SETTLE && !reasons.starts_with(" (")
        }
    }
}

fn is_disk_full(log_error: &LogError) -> bool {
    let says = |phrase| log_error.text.contains(phrase);
    // Running out of watches or of cgroups gives the same error number.
    says("o space left on device") && !says("inotify") && !says("cgroup")
}

/// A disk that was full before the node last moved on is not what holds it now. The first stages
/// overlap, so they do not count.
fn is_lasting(case: &Case, proof: &LogError) -> bool {
    case.stage <= Stage::StorageReady
        || case
            .boot
            .is_some_and(|boot| proof.seen.last >= boot.last_advance())
}

/// The kubelet adds up memory requests, and does not try a static pod again once it has refused it.
fn pod_refused(case: &Case) -> Option<(Vec<String>, bool)> {
    let needed = NEEDED_FOR.iter().filter(|(_, stage)| *stage == case.stage);
    let refusal_on = |node, pod: &str| {
        let boot = case.timeline.boot(node)?;
        case.timeline.log_errors(node).find(|it| {
            let says = |phrase: &str| it.text.contains(phrase);
            says("Failed to admit pod")
                && says("res: memory")
                && says(&format!("/{pod}-{node}"))
                && it.seen.last > boot.powered_on
        })
    };
    let (pod, refusal) = needed
        .filter_map(|(pod, _)| Some((pod, refusal_on(case.node, pod)?)))
        .next()?;
    let mut evidence = Vec::new();
    if case.stage == Stage::CsrApproved {
        // Any one of them could approve it.
        (case.timeline.control_planes()).try_for_each(|node| refusal_on(node, pod).map(drop))?;
        evidence.push(format!(
            "{} cluster: the CSR of {} is Pending, and only {pod} can approve it",
            case.boot?.cluster, case.node
        ));
    }
    evidence.push(quote(refusal));
    let shortfall = refusal.text.split_once("res: memory, q: ");
    let shortfall = shortfall.and_then(|(_, rest)| rest.split(')').next()?.parse::<u64>().ok());
    evidence.extend(shortfall.map(|bytes| {
        let mib = bytes.div_ceil(1 << 20);
        format!("kubelet: so {pod} does not run: after reservations, the node is {mib}MiB short of its request")
    }));
    Some((evidence, refusal.seen.last > case.since.change))
}

fn program_killed(case: &Case) -> Option<(Vec<String>, bool)> {
    let kill = case.log_errors().find(|it| {
        let says = |phrase: &str| it.text.contains(phrase);
        says("Out of memory: Killed process") && VITAL_PROGRAMS.into_iter().any(says)
    })?;
    (kill.seen.last >= case.boot?.last_advance())
        .then(|| (vec![quote(kill)], kill.seen.twice_after(case.since.wait)))
}

fn hardware(case: &Case, part: &str, amount: fn(MachineSize) -> Size) -> Option<String> {
    let size = amount(case.boot?.setting.as_ref()?.size);
    Some(format!("VM: {} has {size} of {part}", case.node))
}
