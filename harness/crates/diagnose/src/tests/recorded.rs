//! Real runs, diagnosed again. Of each kind of logged error, a recording keeps at least the first
//! two, and the last two before each diagnosis; those of healthy joins are whole.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use muster_core::{
    Cause, Event, Finding, NodeId, Timeline, recording,
    state::{JobState, TokenJob},
};

use super::read_recording;
use crate::{Since, diagnose, is_conclusive};

/// A recording, its findings, and a phrase from each end of their chain of evidence.
#[rustfmt::skip]
const CASES: &[(&str, &[&str], &[&str])] = &[
    ("debian/healthy-join", &[], &[]),
    ("talos/healthy-join", &[], &[]),
    // Its worker is refused four times while the token is on its way.
    ("debian/hook-backport-matrix.post-hook.legacy", &[], &[]),
    ("debian/hook-deadlock", &["worker-1 authenticated hook-deadlock"], &["system:anonymous", "cycle: Helm waits for the pool"]),
    ("debian/hook-never-reached", &["worker-1 authenticated hook-never-reached"], &["401 Unauthorized", "3 failures in a row"]),
    ("debian/pre-install-hook-deadlock", &["worker-1 booted pre-hook-deadlock"], &["has no machine", "tenant-admin-kubeconfig"]),
    ("debian/token-rotated", &["worker-1 authenticated bootstrap-token-rotated"], &["bootstrap-token-second", "has not run again"]),
    ("debian/token-job-oom", &["worker-1 authenticated token-job-oom"], &["401 Unauthorized", "limit is 10Mi"]),
    ("debian/scale-up-backoff", &["worker-1 authenticated bootstrap-token-missing", "worker-1 booted scaler-backoff"], &["pods pending: 1", "timed out"]),
    ("debian/health-check-remediation.both", &["worker-1 authenticated bootstrap-token-missing", "worker-2 authenticated bootstrap-token-missing"], &["TooManyUnhealthy"]),
    ("debian/undersized-memory", &["control-plane-1 csr-approved undersized-memory"], &["is Pending", "157MiB short"]),
    ("debian/undersized-disk", &["worker-1 storage-ready undersized-disk"], &["No space left", "4MiB of disk"]),
    ("debian/static-pods-not-started", &["control-plane-1 api-reached static-pods-not-started"], &["none has been started"]),
    ("debian/lossy-link", &[], &[]),
    ("debian/token-expired", &["worker-1 authenticated bootstrap-token-expired"], &["401 Unauthorized", "expired at"]),
    ("debian/token-wrong", &["worker-1 authenticated bootstrap-token-wrong"], &["401 Unauthorized", "its token-secret is not"]),
    ("debian/token-wrong-group", &["worker-1 csr-created bootstrap-token-wrong-group"], &["cannot create resource", "which the token is not in"]),
    ("debian/join-rbac-missing", &["worker-1 csr-created join-rbac-missing"], &["cannot create resource", "no ClusterRoleBinding"]),
    ("debian/approval-rbac-missing", &["worker-1 csr-approved approval-rbac-missing"], &["Pending", "no ClusterRoleBinding"]),
    ("debian/signing-forbidden", &["worker-1 csr-issued signing-forbidden"], &["may not sign"]),
    ("debian/wrong-ca", &["worker-1 api-reached wrong-ca"], &["unknown authority"]),
    ("debian/endpoint-not-in-certificate", &["worker-1 api-reached endpoint-not-in-certificate"], &["not api.lab"]),
    ("debian/endpoint-name-unknown", &["worker-1 api-reached endpoint-name-unknown"], &["no such host"]),
    ("debian/endpoint-wrong-address", &["worker-1 api-reached endpoint-wrong-address"], &["10.5.0.9", "gives 10.5.0.2"]),
    ("debian/api-port-blocked", &["worker-1 api-reached endpoint-blocked"], &["connection refused", "answered muster"]),
    ("debian/mtu-black-hole", &["worker-1 api-reached handshake-stalls"], &["handshake timeout", "answered muster"]),
    ("debian/disk-errors", &["worker-1 storage-ready disk-io-errors"], &["boot failed", "I/O error, dev vda"]),
    ("debian/ntp-dead", &["worker-1 time-synced time-server-unreachable"], &["waiting for the time server"]),
    ("debian/kubelet-flag-misspelt", &["worker-1 kubelet-started kubelet-flag-unknown"], &["--rotate-server-certificate"]),
    ("debian/runtime-endpoint-empty", &["worker-1 kubelet-started kubelet-config-invalid"], &["not specified or empty"]),
    ("debian/clock-behind", &["worker-1 api-reached clock-skew"], &["is before", "365 days behind"]),
    ("debian/controller-manager-down", &["worker-1 csr-approved controller-manager-down"], &["is Pending", "exited with code 1"]),
    ("debian/cni-missing", &["worker-1 ready cni-missing"], &["cni plugin not initialized", "no pod"]),
    ("debian/dns-dead", &["worker-1 ready dns-unreachable"], &["kube-system/cni", "lookup registry.lab"]),
    ("debian/image-tag-missing", &["worker-1 ready image-not-found"], &["kube-system/cni", "v1.37: not found"]),
    ("debian/registry-rate-limited", &["worker-1 ready registry-rate-limited"], &["kube-system/cni", "429"]),
    ("debian/registry-down", &["worker-1 ready registry-unreachable"], &["kube-system/cni", "connection refused"]),
    ("debian/kamaji-missing-token", &["worker-1 authenticated bootstrap-token-missing"], &["401 Unauthorized", "there is no Secret"]),
    ("debian/cluster-api-hook-deadlock", &["worker-1 authenticated hook-deadlock"], &["system:anonymous", "MachineDeployment/default/tenant-workers"]),
    ("debian/cozystack-token-job.v1.6.2", &["worker-1 authenticated bootstrap-token-missing", "worker-2 authenticated bootstrap-token-missing", "worker-1 authenticated hook-deadlock", "worker-2 authenticated hook-deadlock"], &["tenant-bootstrap-token-tenant", "timeout waiting for: [MachineDeployment/tenant-root/tenant-workers"]),
    ("debian/flux-hook-deadlock", &["worker-1 authenticated hook-deadlock"], &["2 failures in a row", "timeout waiting for"]),
    ("debian/flux-autoscaler-backoff", &["worker-1 authenticated bootstrap-token-missing", "worker-1 booted scaler-backoff"], &["Scale-up timed out for node group"]),
    ("debian/cluster-api-missing-template", &["worker-1 booted machine-not-provisioned"], &["has no machine", "TalosConfigTemplate does not exist"]),
    ("debian/cloud-taint", &["worker-1 ready cloud-controller-missing"], &["uninitialized"]),
    ("debian/control-plane-disk-slow", &["worker-1 ready control-plane-disk-slow"], &["renewing its Lease", "holds etcd"]),
    ("debian/duplicate-address", &["worker-2 kubelet-started node-address-taken"], &["claims 10.5.0.101"]),
    ("debian/duplicate-name", &["worker-2 registered node-name-taken"], &["system:node:worker-1"]),
    ("debian/etcd-over-quota", &["worker-1 csr-created etcd-out-of-space"], &["database space exceeded"]),
    ("debian/kube-proxy-wrong-endpoint", &["worker-1 ready kube-proxy-wrong-endpoint"], &["10.95.0.1:443", "10.5.0.9:6443"]),
    ("debian/etcd-not-bootstrapped", &["control-plane-1 api-reached etcd-not-bootstrapped"], &["there is no etcd"]),
    // Its token is back, and its port has been closed.
    ("debian/blocked-after-contact", &["worker-1 authenticated bootstrap-token-missing", "worker-1 authenticated endpoint-blocked"], &["connection refused", "answered muster"]),
    // Both were reset as they registered. A policy forbids the second a new boot id.
    ("debian/certificate-half-written", &["worker-1 kubelet-started kubelet-certificate-empty"], &["missing content for serving cert"]),
    ("debian/status-refused", &["worker-1 registered admission-refused"], &["fixed-identity"]),
    ("debian/delay-300ms", &["worker-1 csr-approved approval-rbac-missing"], &["no ClusterRoleBinding"]),
    ("talos/api-port-blocked", &["worker-1 api-reached endpoint-blocked"], &["connection refused", "answered muster"]),
    ("talos/endpoint-not-in-certificate", &["worker-1 api-reached endpoint-not-in-certificate"], &["not api.lab"]),
    ("talos/undersized-memory", &["control-plane-1 csr-approved undersized-memory"], &["is Pending", "93MiB short"]),
    ("talos/undersized-disk-both", &["control-plane-1 storage-ready undersized-disk", "worker-1 storage-ready undersized-disk"], &["bootstrap is not available yet", "50000, is closed"]),
    // The node lost power while its kubelet's image was being written.
    ("talos/kubelet-half-written", &["control-plane-1 api-reached undersized-memory", "control-plane-1 kubelet-started kubelet-exits"], &["kube-apiserver does not run", "exit code 139"]),
    ("talos-1.12/healthy-join", &[], &[]),
    ("talos-1.12/runtime-endpoint-empty", &["worker-1 kubelet-started kubelet-config-invalid"], &["is not allowed"]),
    ("talos-1.12/kubelet-flag-misspelt", &["worker-1 kubelet-started kubelet-flag-unknown"], &["--rotate-server-certificate"]),
    ("talos-1.12/cloud-taint", &["worker-1 ready cloud-controller-missing"], &["uninitialized"]),
    ("talos-1.12/etcd-over-quota", &["worker-1 csr-created etcd-out-of-space"], &["database space exceeded"]),
    ("talos-1.12/cni-missing", &["worker-1 ready cni-missing"], &["cni plugin not initialized", "no pod"]),
    ("talos-1.12/control-plane-disk-slow", &["worker-1 ready control-plane-disk-slow"], &["renewing its Lease", "holds etcd"]),
    ("talos-1.12/duplicate-address", &["worker-2 configured node-address-taken"], &["claims 10.5.0.101"]),
    ("talos-1.12/duplicate-name", &["worker-2 registered node-name-taken"], &["system:node:worker-1"]),
    ("talos-1.12/kube-proxy-wrong-endpoint", &["worker-1 ready kube-proxy-wrong-endpoint"], &["10.95.0.1:443", "10.5.0.9:6443"]),
    // Its worker loses the API server while that is replaced.
    ("talos-1.12/tenant-upgrade", &[], &[]),
    ("talos-1.12/disk-errors", &["worker-1 storage-ready disk-io-errors"], &["system_disk", "I/O error, dev vda"]),
    ("talos-1.12/clock-behind", &["worker-1 api-reached clock-skew"], &["is before", "365 days behind"]),
    ("talos-1.12/mtu-black-hole", &["worker-1 api-reached endpoint-blocked", "worker-1 api-reached handshake-stalls"], &["handshake timeout"]),
    ("talos-1.12/install-disk-missing", &["worker-1 storage-ready install-disk-missing"], &["lstat /dev/sda"]),
    ("talos-1.12/installer-image-missing", &["worker-1 storage-ready image-not-found"], &["installer:v0: not found"]),
    ("talos-1.12/undersized-disk-iso", &["control-plane-1 storage-ready undersized-disk", "worker-1 storage-ready undersized-disk"], &["bootstrap is not available yet", "50000, is closed", "worker-1 as a member"]),
    ("talos-1.12/upgrade-worker", &[], &[]),
    ("talos-1.12/controller-manager-down", &["worker-1 csr-approved controller-manager-down"], &["is Pending", "exited with code 1"]),
    ("talos/vip-wrong-interface.name", &["worker-1 api-reached vip-wrong-interface"], &["no route to host", "eth1, which does not exist"]),
];

fn recordings() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data/recordings")
}

fn findings_in(evidence: &Path) -> anyhow::Result<Vec<Finding>> {
    crate::replay(|hear| read_recording(evidence, hear))
}

/// Shows `look` the timeline after each event.
fn replay(case: &str, mut look: impl FnMut(&Timeline, Duration, &Event)) {
    let mut timeline = Timeline::default();
    let hear = |at, event: Event| {
        timeline.add(at, &event);
        look(&timeline, at, &event);
    };
    read_recording(&recordings().join(case), hear).unwrap();
}

#[test]
fn each_recording_gives_its_findings() {
    for (case, expected, phrases) in CASES {
        let findings = findings_in(&recordings().join(case)).unwrap();
        let found = findings
            .iter()
            .map(|it| format!("{} {} {}", it.node, it.stage, it.cause));
        assert_eq!(found.collect::<Vec<_>>(), *expected, "{case}");
        let evidence: Vec<_> = findings.iter().flat_map(|it| &it.evidence).collect();
        for phrase in *phrases {
            let is_quoted = evidence.iter().any(|line| line.contains(phrase));
            assert!(is_quoted, "{case}: no {phrase:?} in {evidence:#?}");
        }
    }
}

#[test]
fn a_deadlock_is_named_while_flux_retries_but_is_not_conclusive_then() {
    let mut looks = 0;
    replay("debian/flux-hook-deadlock", |timeline, _, _| {
        let release = timeline.release.as_ref().map(|seen| &seen.state);
        if release.is_some_and(|it| {
            it.revision == 3 && it.status == muster_core::state::ReleaseStatus::Pending
        }) {
            let node = muster_core::NodeId::worker(1);
            let finding = diagnose(timeline, node).unwrap();
            assert_eq!(finding.cause, Cause::HookDeadlock);
            assert!(
                finding
                    .evidence
                    .iter()
                    .any(|it| it.contains("revision 2 of tenant failed"))
            );
            assert!(!is_conclusive(timeline, node, Since::default()));
            looks += 1;
        }
    });
    assert!(looks > 0);
}

/// That covers the healthy part of each run too, with the errors that it printed.
#[test]
fn at_no_moment_is_another_cause_conclusive() {
    for (case, expected, _) in CASES {
        let mut causes = BTreeSet::new();
        replay(case, |timeline, _, _| {
            let nodes = timeline.known_nodes().into_iter();
            let certain = nodes.filter(|node| is_conclusive(timeline, *node, Since::default()));
            causes.extend(certain.map(|node| diagnose(timeline, node).unwrap().cause));
        });
        let is_expected =
            |cause: &Cause| expected.iter().any(|it| it.ends_with(&format!(" {cause}")));
        assert!(causes.iter().all(is_expected), "{case}: {causes:?}");
        let may_pass = |it: &str| {
            [
                "handshake-stalls",
                "cni-missing",
                "ready dns-",
                "ready registry-",
                "machine-not-provisioned",
                "node-address-taken",
                "cloud-controller-missing",
                "control-plane-disk-slow",
                "kube-proxy-wrong-endpoint",
            ]
            .iter()
            .any(|words| it.contains(words))
        };
        let can_be_certain = expected.iter().any(|it| !may_pass(it));
        assert_eq!(!causes.is_empty(), can_be_certain, "{case}");
    }
}

/// Under KVM, stages are some 50 ms apart.
#[test]
fn a_guest_that_is_forty_times_as_fast_gets_no_other_verdict() {
    for (case, expected, _) in CASES {
        let mut fast = Timeline::default();
        replay(case, |_, at, event| {
            fast.add(at / 40, event);
            let nodes = fast.known_nodes().into_iter();
            for node in nodes.filter(|node| is_conclusive(&fast, *node, Since::default())) {
                let cause = format!(" {}", diagnose(&fast, node).unwrap().cause);
                assert!(
                    expected.iter().any(|it| it.ends_with(&cause)),
                    "{case}:{cause}"
                );
            }
        });
    }
}

#[test]
fn evidence_from_before_the_last_step_is_never_conclusive() {
    for (case, ..) in CASES {
        replay(case, |timeline, at, event| {
            let since = Since {
                change: at,
                wait: at,
            };
            if let Event::Diagnosed { nodes, .. } = event {
                assert!(
                    !nodes
                        .iter()
                        .any(|node| is_conclusive(timeline, *node, since)),
                    "{case}"
                );
            }
        });
    }
}

/// Its first try at the installer's image fails, as it has no route yet.
#[test]
fn a_healthy_install_never_has_a_cause() {
    let (node, mut moments) = (NodeId::worker(1), 0);
    replay("talos-1.12/upgrade-worker", |timeline, at, _| {
        if let Some(finding) = diagnose(timeline, node).filter(|_| timeline.is_installing(node)) {
            moments += 1;
            assert_eq!(finding.cause, Cause::Unknown, "at {at:?}");
        }
    });
    assert!(moments > 1);
}

#[test]
fn a_healthy_join_prints_errors_and_never_has_a_cause() {
    for (case, ..) in CASES
        .iter()
        .filter(|(case, ..)| case.ends_with("healthy-join"))
    {
        let mut log_errors = 0;
        replay(case, |timeline, at, event| {
            if let Event::LogError { node, .. } = event {
                log_errors += 1;
                let cause = diagnose(timeline, *node).map_or(Cause::Unknown, |it| it.cause);
                assert_eq!(cause, Cause::Unknown, "{case} at {at:?}");
            }
        });
        assert!(log_errors > 10, "{case}");
    }
}

#[test]
fn a_token_job_that_failed_and_was_deleted_is_still_the_cause() {
    let (mut timeline, mut end) = (Timeline::default(), None);
    replay("debian/token-job-oom", |_, at, event| match event {
        Event::Diagnosed { .. } => end = end.or(Some(at)),
        _ if end.is_none() => drop(timeline.add(at, event)),
        _ => {}
    });
    let without_pods = timeline.token_jobs.values().map(|seen| TokenJob {
        state: JobState::Failed,
        crashes: None,
        ..seen.state.clone()
    });
    for jobs in [without_pods.collect(), Vec::new()] {
        timeline.add(end.unwrap(), &Event::TokenJobs { jobs });
        let finding = diagnose(&timeline, NodeId::worker(1)).unwrap();
        assert_eq!(finding.cause, Cause::TokenJobOom);
    }
}

#[test]
fn a_run_that_was_killed_is_diagnosed_as_it_was_left() {
    let whole = recordings()
        .join("debian/undersized-disk")
        .join(recording::FILE);
    let (whole, dir) = (
        fs::read_to_string(whole).unwrap(),
        tempfile::tempdir().unwrap(),
    );
    let (start, _) = whole.split_once(r#""event":"diagnosed""#).unwrap();
    fs::write(dir.path().join(recording::FILE), start).unwrap();
    let findings = findings_in(dir.path()).unwrap();
    assert_eq!(
        findings.iter().map(|it| it.cause).collect::<Vec<_>>(),
        [Cause::UndersizedDisk]
    );
}

#[test]
fn every_cause_is_documented_and_has_a_recording_or_a_signature() {
    let page = include_str!("../../../../../docs/causes.md");
    for cause in Cause::ALL {
        assert!(page.contains(&format!("\n| `{cause}` |")), "{cause}");
        let mut findings = CASES.iter().flat_map(|(_, found, _)| found.iter());
        let is_recorded = findings.any(|it| it.ends_with(&format!(" {cause}")));
        let has_signature = crate::signatures::all().any(|it| it.cause == Some(cause));
        assert!(is_recorded || has_signature, "{cause}");
    }
}

#[test]
fn a_recording_whose_time_runs_backwards_is_still_diagnosed() {
    let whole = recordings().join("debian/ntp-dead").join(recording::FILE);
    let whole = fs::read_to_string(whole).unwrap();
    let backwards = whole.lines().enumerate().map(|(number, line)| {
        let (_, rest) = line.split_once(',').unwrap();
        format!("{{\"at_s\":{},{rest}\n", 10_000 - number)
    });
    let dir = tempfile::tempdir().unwrap();
    fs::write(
        dir.path().join(recording::FILE),
        backwards.collect::<String>(),
    )
    .unwrap();
    assert!(!findings_in(dir.path()).unwrap().is_empty());
}
