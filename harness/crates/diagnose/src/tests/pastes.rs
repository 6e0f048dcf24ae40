//! Logs as people paste them. Those in `tests/data/logs` are reconstructions of public reports, with
//! invented names and addresses; they are model-written and model-labelled.

use std::{
    fs,
    path::{Path, PathBuf},
};

use muster_core::{
    Stage,
    survey::{ClusterSnapshot, Document},
    text::pattern,
};

use crate::{Diagnosis, Logs, diagnose_outside};

const REFUSED: &str = r#"Get "https://192.0.2.1:6443/api/v1/nodes": dial tcp 192.0.2.1:6443: connect: connection refused"#;
const UNTRUSTED: &str =
    r#"Get "https://192.0.2.1:6443/api/v1/nodes": x509: certificate signed by unknown authority"#;

fn data() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data/logs")
}

fn diagnosed(texts: &[&str]) -> Diagnosis {
    let mut logs = Logs::default();
    for text in texts {
        logs.read(&Document {
            name: "log",
            node: None,
            text,
        });
    }
    diagnose_outside(&ClusterSnapshot::default(), logs, "it")
}

fn summary(texts: &[&str]) -> String {
    let found = diagnosed(texts).findings.into_iter();
    found
        .map(|it| format!("{} {} {}", it.node, it.stage, it.cause))
        .collect::<Vec<_>>()
        .join(", ")
}

/// A kubelet's line, so many seconds into its run.
fn klog(seconds: u32, text: &str) -> String {
    format!(
        "E0102 10:{:02}:{:02}.000000 7 a.go:1] {text}\n",
        seconds / 60,
        seconds % 60
    )
}

#[test]
fn each_report_gets_its_stage_its_cause_and_its_decisive_line() {
    let index = fs::read_to_string(data().join("index.tsv")).unwrap();
    for row in index.lines().skip(1) {
        let [file, _, stage, cause, quote] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let findings = diagnosed(&[&fs::read_to_string(data().join(file)).unwrap()]).findings;
        let found: Vec<_> = findings
            .iter()
            .map(|it| (it.stage.word(), it.cause.word()))
            .collect();
        let expected: Vec<_> = (cause != "-")
            .then_some((stage, cause))
            .into_iter()
            .collect();
        assert_eq!(found, expected, "{file}");
        let quote = pattern(quote);
        assert!(
            findings
                .iter()
                .all(|it| it.evidence.iter().any(|line| quote.is_match(line))),
            "{file}: {findings:#?}"
        );
    }
}

#[test]
fn no_start_of_a_healthy_log_gets_a_finding() {
    let files: Vec<_> = fs::read_dir(data().join("healthy"))
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    assert!(files.len() > 4);
    for file in files {
        let log = fs::read_to_string(&file).unwrap();
        for (end, _) in log.match_indices('\n') {
            assert_eq!(
                summary(&[&log[..end]]),
                "",
                "{file:?}, to {:?}",
                log[..end].lines().last()
            );
        }
    }
}

#[test]
fn what_healthy_nodes_also_print_has_to_last_in_a_whole_log() {
    let start = klog(0, "\"Started kubelet\"");
    let refused_until = |end| format!("{start}{}{}", klog(1, REFUSED), klog(end, REFUSED));
    assert_eq!(summary(&[&refused_until(9)]), "");
    assert_eq!(
        summary(&[&refused_until(90)]),
        "it api-reached endpoint-unreachable"
    );
    let of_control_plane = refused_until(90) + &klog(91, "pod=\"kube-system/kube-apiserver-a\"");
    assert_eq!(summary(&[&of_control_plane]), "");
    assert_eq!(
        summary(&[&klog(1, REFUSED)]),
        "it api-reached endpoint-unreachable"
    );
}

#[test]
fn time_decides_what_is_outdated_and_not_the_order_of_lines_or_files() {
    let ready = klog(20, "as it just became ready");
    for (error_at, expected) in [(10, ""), (30, "it api-reached wrong-ca")] {
        let error = klog(error_at, UNTRUSTED);
        for [first, second] in [[&ready, &error], [&error, &ready]] {
            assert_eq!(summary(&[first, second]), expected);
            assert_eq!(summary(&[&format!("{first}{second}")]), expected);
        }
    }
    let over_new_year = format!(
        "E1231 23:59:59.0 7 a.go:1] {UNTRUSTED}\nI0101 00:00:09.0 7 a.go:1] as it just became ready"
    );
    assert_eq!(summary(&[&over_new_year]), "");
}

#[test]
fn a_boot_loop_has_its_cause_in_the_boot_before() {
    let boot = "[ 1.000000] [talos] [initramfs] booting Talos v1.12.7\n";
    let failure = "[ 9.000000] [talos] task install (1/1): failed: exit code 1\n";
    assert_eq!(
        summary(&[&[boot, failure, boot].concat()]),
        "it storage-ready install-failed"
    );
    let recovery = "[ 9.000000] [talos] service[cri](Running): Health check successful";
    assert_eq!(summary(&[&[boot, failure, boot, recovery].concat()]), "");
}

#[test]
fn each_tool_says_whose_line_it_is() {
    let line = klog(1, UNTRUSTED);
    let json = format!("{{\"ts\":1723461837204.3,\"msg\":{UNTRUSTED:?}}}");
    for (text, node) in [
        (
            format!("Jan 02 10:00:01 Node-A kubelet[7]: {line}"),
            "node-a",
        ),
        (
            format!("2026-01-02T10:00:01+0000 node-a kubelet[7]: {line}"),
            "node-a",
        ),
        (format!("node-a  | {line}"), "node-a"),
        (format!("node-a: {json}"), "node-a"),
        (format!("2001:db8::1: {line}"), "2001:db8::1"),
        (format!("2026-01-02T10:00:01.1Z stderr F {line}"), "it"),
        (
            format!("{{\"log\":{line:?},\"time\":\"2026-01-02T10:00:01Z\"}}"),
            "it",
        ),
    ] {
        assert_eq!(
            summary(&[&text]),
            format!("{node} api-reached wrong-ca"),
            "{text}"
        );
    }
}

#[test]
fn tables_and_descriptions_are_read_by_their_rows() {
    let nodes = "NAME STATUS ROLES AGE VERSION\na Ready control-plane 9d v1.34.3\nb NotReady <none> 9m v1.34.3\n\
                 c NotReady <none> 2s v1.34.3\nd NotReady,SchedulingDisabled <none> 9d v1.34.3";
    assert_eq!(summary(&[nodes]), "b ready unknown");
    let described = "Name:   b\nRoles:  <none>\nConditions:\n  DiskPressure  False  KubeletHasNoDiskPressure  kubelet has no disk pressure\n  \
                     Ready  Unknown  NodeStatusUnknown  Kubelet stopped posting node status.";
    assert_eq!(summary(&[nodes, described]), "b ready kubelet-silent");
    let csr = |rest| {
        summary(&[&format!("csr-a {rest}").replace(
            '_',
            " kubernetes.io/kube-apiserver-client-kubelet system:bootstrap:abcdef <none> ",
        )])
    };
    assert_eq!(csr("9m_Denied"), "it csr-approved csr-denied");
    assert_eq!(csr("9m_Approved"), "it csr-issued csr-not-signed");
    assert_eq!([csr("9m_Approved,Issued"), csr("2s_Pending")], ["", ""]);
}

#[test]
fn with_nothing_proven_the_telling_errors_are_shown_and_a_hex_word_is_none() {
    let log = "[ 0.010000] ACPI: FACS 0x7FFE0000 000040\n[ 9.000000] [talos] machine config loaded successfully\n\
               [ 9.500000] widget: probe failed with error -5";
    let found = diagnosed(&[log]);
    assert!(found.findings.is_empty());
    assert_eq!(found.undecided[0].needs, Stage::StorageReady);
    assert_eq!(
        found.undecided[0].evidence,
        ["log:3: [ 9.500000] widget: probe failed with error -5"]
    );
}
