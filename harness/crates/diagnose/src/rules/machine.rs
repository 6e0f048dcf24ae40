//! Causes in the machine itself: its kernel, its disk and its memory.

use muster_core::{CONSOLE, Cause, LogError, MachineSize, Role, Stage, fact::Holds, units::Size};

use crate::{
    case::{Case, Explanation, known_error_of, shows},
    evidence::{Evidence, Source, evidence, quote},
};

/// The stage that a control plane's pod is first needed for.
const NEEDED_FOR: [(&str, Stage); 3] = [
    ("etcd", Stage::ApiReached),
    ("kube-apiserver", Stage::ApiReached),
    ("kube-controller-manager", Stage::CsrApproved),
];

pub fn kernel_panic(case: &Case) -> Option<Explanation> {
    let panic = case.boot?.kernel_panic.as_ref()?;
    let evidence = vec![evidence!(Source::Log(CONSOLE.into()), "{panic}")];
    Some(Explanation::of(Cause::KernelPanic, evidence, true))
}

pub fn failing_disk(case: &Case) -> Option<Explanation> {
    let errors = case
        .lasting_log_errors()
        .filter(|it| shows(it, Cause::DiskIoErrors));
    // The kernel's own line names the disk.
    let error = errors.min_by_key(|it| !it.text.contains("I/O error, dev"))?;
    // Talos takes a disk that it cannot read for a blank one, and restarts when the install fails.
    let has_no_system_disk = case.log_error("no such attribute(s): system_disk");
    let gave_up = (case.log_error("boot failed"))
        .or(has_no_system_disk.filter(|_| case.stage == Stage::StorageReady));
    Some(Explanation {
        cause: Cause::DiskIoErrors,
        evidence: gave_up.into_iter().chain([error]).map(quote).collect(),
        remedy: format!(
            "repair or replace the storage behind the disk of {}, and restart it",
            case.node
        )
        .into(),
        conclusive: gave_up.is_some_and(|it| it.seen.last > case.since.change),
    })
}

pub fn disk(case: &Case) -> Option<Explanation> {
    let is_proof = |it: &&LogError| {
        // A volume is placed once, and a disk can fill up at any time.
        let is_placed = case.stage > Stage::StorageReady
            && known_error_of(it).is_some_and(|it| it.holds == Holds::At(Stage::StorageReady));
        shows(it, Cause::UndersizedDisk) && !is_placed
    };
    let proof = case.log_errors().find(is_proof)?;
    let gave_up = case.log_error("boot failed");
    let mut evidence = vec![quote(proof)];
    evidence.extend(gave_up.map(quote));
    evidence.extend(hardware(case, "disk", |size| size.disk));
    // What a user runs into first.
    let refusals = case.log_errors().filter(|it| it.log == "talosctl");
    evidence.extend(refusals.take(2).map(quote));
    evidence.extend(membership(case));
    Some(Explanation {
        cause: Cause::UndersizedDisk,
        evidence,
        remedy:
            "power the node off, grow its disk and start it again: qemu-img resize \"$DISK\" 10G"
                .into(),
        conclusive: proof.seen.twice_after(case.since.wait)
            || gave_up.is_some_and(|it| it.seen.last > case.since.change),
    })
    .filter(|_| is_lasting(case, proof))
}

/// Talos restarts after a failed install, and fails again with the same configuration.
pub fn install_disk(case: &Case) -> Option<Explanation> {
    let errors = case
        .log_errors()
        .filter(|it| shows(it, Cause::InstallDiskMissing));
    let error = errors.min_by_key(|it| it.text.len())?;
    let conclusive = error.seen.last > case.since.change;
    (case.stage == Stage::StorageReady && case.timeline.is_installing(case.node))
        .then(|| Explanation::of(Cause::InstallDiskMissing, vec![quote(error)], conclusive))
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
            case.node
        )
        .into(),
        conclusive,
    })
}

/// Users take a member for a node that has joined.
fn membership(case: &Case) -> Option<Evidence> {
    let mut lists = case.timeline.members.iter();
    let (other, _) =
        lists.find(|(other, members)| **other != case.node && members.contains(&case.node))?;
    Some(evidence!(
        Source::Node(*other),
        "it lists {} as a member, for which that node needs only the discovery service",
        case.node
    ))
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
fn pod_refused(case: &Case) -> Option<(Vec<Evidence>, bool)> {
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
        evidence.push(evidence!(
            case.cluster()?,
            "the CSR of {} is Pending, and only {pod} can approve it",
            case.node
        ));
    }
    evidence.push(quote(refusal));
    let shortfall = refusal.text.split_once("res: memory, q: ");
    let shortfall = shortfall.and_then(|(_, rest)| rest.split(')').next()?.parse::<u64>().ok());
    evidence.extend(shortfall.map(|bytes| {
        let mib = bytes.div_ceil(1 << 20);
        evidence!(
            Source::Log("kubelet".into()),
            "so {pod} does not run: after reservations, the node is {mib}MiB short of its request"
        )
    }));
    Some((evidence, refusal.seen.last > case.since.change))
}

fn program_killed(case: &Case) -> Option<(Vec<Evidence>, bool)> {
    let is_kill =
        |it: &&LogError| shows(it, Cause::UndersizedMemory) && it.text.contains("Killed process");
    let kill = case.log_errors().find(is_kill)?;
    (kill.seen.last >= case.boot?.last_advance())
        .then(|| (vec![quote(kill)], kill.seen.twice_after(case.since.wait)))
}

fn hardware(case: &Case, part: &str, amount: fn(MachineSize) -> Size) -> Option<Evidence> {
    let size = amount(case.boot?.setting.as_ref()?.size);
    Some(evidence!(Source::Vm, "{} has {size} of {part}", case.node))
}
