//! Logged errors that prove a cause, and those that only resemble them.

use std::time::Duration;

use muster_core::{Cause, Cluster, Event, NodeId, Stage, Timeline, state::StaticPods};

use crate::diagnose;

const PLANE: NodeId = NodeId::control_plane(1);
const WORKER: NodeId = NodeId::worker(1);

fn power_on(timeline: &mut Timeline, node: NodeId, stuck_at: Stage) {
    let (cluster, token_id) = (Cluster::Management, String::new());
    timeline.add(
        Duration::ZERO,
        &Event::PoweredOn {
            node,
            cluster,
            token_id,
            unix_s: 0.0,
            setting: None,
        },
    );
    for stage in Stage::ALL.into_iter().filter(|stage| *stage < stuck_at) {
        timeline.add(Duration::from_secs(5), &Event::reached(node, stage));
    }
}

/// The control plane's last stage is at 5 s, and it logs `line` at each of `moments`.
fn logging(stuck_at: Stage, line: &str, moments: &[u64]) -> Timeline {
    let mut timeline = Timeline::default();
    power_on(&mut timeline, PLANE, stuck_at);
    for at in moments {
        timeline.add(
            Duration::from_secs(*at),
            &Event::log_error(PLANE, "log", line.to_owned()),
        );
    }
    timeline
}

fn refusal(pod: &str, resource: &str) -> String {
    format!("Failed to admit pod: [(res: {resource}, q: 1), ] (pod kube-system/{pod}-{PLANE})")
}

#[test]
#[rustfmt::skip]
fn a_line_names_a_cause_only_if_it_explains_the_stage() {
    use {Cause::*, Stage::*};
    let volume = |reasons| format!("EPHEMERAL: no disks matched for volume{reasons}");
    let cases: [(Stage, &str, &[u64], Cause); _] = [
        (Ready, "write /var/x: no space left on device", &[9], UndersizedDisk),
        (Ready, "write /var/x: no space left on device", &[3], Unknown),
        (Ready, "inotify_add_watch: no space left on device", &[9], Unknown),
        (StorageReady, &volume(" (1 matched selector): 1 have not enough space"), &[9], UndersizedDisk),
        (StorageReady, &volume(" (1 matched selector): 0 have not enough space"), &[9, 99], Unknown),
        (StorageReady, &volume(""), &[9, 10], Unknown),
        (StorageReady, &volume(""), &[9, 39], UndersizedDisk),
        (ApiReached, &refusal("kube-apiserver", "memory"), &[9], UndersizedMemory),
        (ApiReached, &refusal("kube-apiserver", "cpu"), &[9], Unknown),
        (ApiReached, &refusal("kube-controller-manager", "memory"), &[9], Unknown),
        (KubeletStarted, "Out of memory: Killed process 7 (kubelet)", &[9], UndersizedMemory),
        (KubeletStarted, "Out of memory: Killed process 7 (nginx)", &[9], Unknown),
        (Ready, "I/O error, dev vda, sector 0", &[9], DiskIoErrors),
        (Ready, "I/O error, dev vda, sector 0", &[3], Unknown),
        (Ready, "I/O error, dev sr0, sector 0", &[9], Unknown),
        (TimeSynced, "time query error with server", &[6, 7], Unknown),
        (TimeSynced, "time query error with server", &[6, 19], TimeServerUnreachable),
        (ApiReached, "etcd is waiting to join the cluster", &[9], Unknown),
        (ApiReached, "etcd is waiting to join the cluster", &[9, 69], EtcdNotBootstrapped),
        (KubeletStarted, "failed to pull image: kubelet:v1.31: not found", &[9], ImageNotFound),
        (KubeletStarted, "failed to pull image: unexpected EOF", &[9], ImagePullFailed),
        (KubeletStarted, "command failed err=< labels specified with --node-labels: [a] >", &[9], KubeletConfigInvalid),
        (KubeletStarted, "kubelet exited with status 2", &[9, 10], Unknown),
        (KubeletStarted, "kubelet exited with status 2", &[9, 10, 11], KubeletExits),
        (Registered, "Unable to register node: admission webhook a denied the request", &[9], AdmissionRefused),
        (Ready, "Unable to register node: admission webhook a denied the request", &[9], Unknown),
        // Any pod's image may be missing.
        (Ready, "failed to pull image: nginx:x: not found", &[9], Unknown),
    ];
    for (stage, line, moments, cause) in cases {
        let found = diagnose(&logging(stage, line, moments), PLANE).unwrap();
        assert_eq!(found.cause, cause, "{line} at {moments:?}");
        assert!(found.evidence.contains(&format!("log: {line}")), "{found:?}");
    }
}

#[test]
fn a_worker_gets_the_cause_of_its_control_plane_once_it_is_held_by_it() {
    let line = refusal("kube-controller-manager", "memory");
    let cause_at = |stage| {
        let mut timeline = logging(Stage::CsrApproved, &line, &[9]);
        power_on(&mut timeline, WORKER, stage);
        diagnose(&timeline, WORKER).unwrap().cause
    };
    assert_eq!(cause_at(Stage::CsrApproved), Cause::UndersizedMemory);
    assert_eq!(cause_at(Stage::ApiReached), Cause::Unknown);
}

#[test]
fn static_pods_are_no_mystery_while_they_are_new_or_the_kubelet_says_why() {
    let cause = |line: &str, last_look| {
        let mut timeline = logging(Stage::ApiReached, line, &[20]);
        let pods = StaticPods {
            defined: ["etcd".to_owned()].into(),
            started: [].into(),
            lacks_etcd: false,
        };
        for at in [10, last_look].map(Duration::from_secs) {
            timeline.add(
                at,
                &Event::StaticPods {
                    node: PLANE,
                    pods: pods.clone(),
                },
            );
        }
        diagnose(&timeline, PLANE).unwrap().cause
    };
    assert_eq!(cause("connection refused", 60), Cause::StaticPodsNotStarted);
    assert_eq!(cause("connection refused", 40), Cause::Unknown);
    assert_eq!(cause(&refusal("etcd", "cpu"), 60), Cause::Unknown);
    assert_eq!(cause("kubelet exited with status 1", 60), Cause::Unknown);
}

#[test]
fn an_unknown_cause_quotes_what_tells_and_not_what_came_last() {
    let mut timeline = logging(Stage::ApiReached, "x509: signed by unknown authority", &[9]);
    let later = [
        "a",
        "b",
        "c",
        "d",
        "Image garbage collection failed once: tls",
    ];
    for (line, at) in later.into_iter().zip(10..) {
        timeline.add(
            Duration::from_secs(at),
            &Event::log_error(PLANE, "log", line.to_owned()),
        );
    }
    let evidence = diagnose(&timeline, PLANE).unwrap().evidence;
    assert_eq!(
        evidence[1..],
        [
            "log: x509: signed by unknown authority",
            "log: d",
            "log: c",
            "log: b"
        ]
    );
}

#[test]
fn a_slow_pull_of_the_kubelet_is_shown_in_place_of_noise() {
    let mut timeline = logging(
        Stage::KubeletStarted,
        "service[kubelet](Preparing): Running pre state",
        &[9],
    );
    let mut evidence_after = |line: &str| {
        timeline.add(
            Duration::from_secs(10),
            &Event::log_error(PLANE, "log", line.to_owned()),
        );
        diagnose(&timeline, PLANE).unwrap().evidence.join("\n")
    };
    let evidence = evidence_after(r#"Get "https://127.0.0.1:7445/api/v1/nodes": EOF"#);
    assert!(
        evidence.contains("pulls the kubelet's image") && !evidence.contains("EOF"),
        "{evidence}"
    );
    assert!(
        !evidence_after("service[kubelet](Preparing): Creating service runner")
            .contains("service[")
    );
}
