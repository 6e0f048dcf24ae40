//! The files that `muster diagnose` is given, with a token planted in them.

use kube::config::Kubeconfig;
use muster_collect::external::{Gathering, Talosconfig, WorkerConfig, attachments, files};
use muster_core::survey::Document;
use muster_diagnose::{Logs, diagnose_outside};
use muster_lab::fuzz::{Property, in_file};
use muster_report::{render_findings, render_undecided};

use crate::{
    printable::assert_printable,
    secrets::{SECRET, with_token},
    seeds::recorded_lines,
};

/// No finding quotes the token.
pub const LOG: Property = Property {
    name: "saved log",
    check: |input| {
        // Dropping a control character or decoding an escape could take away the token's edge.
        let text = with_token(input).filter(|it| it.contains(&format!(" abcdef.{SECRET} ")));
        let text = text.filter(|it| !it.contains(['\x1b', '\0']));
        let mut logs = Logs::default();
        let mut on_log = |log: &Document| logs.read(log);
        let mut gathering = Gathering::new(&mut on_log, &|_| ());
        let bytes = text.as_ref().map_or(input, String::as_bytes).to_vec();
        if attachments::read_bytes("log", bytes, &mut gathering).is_err() {
            return false;
        }
        let survey = gathering.survey;
        let found = diagnose_outside(&survey, logs, "the node");
        let meant_something =
            !found.findings.is_empty() || found.undecided.iter().any(|it| !it.evidence.is_empty());
        let shown = render_findings(&found.findings) + &render_undecided(&found.undecided);
        assert_printable(&shown);
        assert!(text.is_none() || !shown.contains(SECRET), "{shown}");
        meant_something
    },
    seeds: || {
        let mut seeds = recorded_lines();
        let refusal = "E0102 command failed: * is not valid";
        seeds.push(refusal.into());
        seeds.push(
            format!("\u{feff}{refusal}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect(),
        );
        seeds.push(br#"a: {"ts": 1, "msg": "command failed", "err": "a * b"}"#.into());
        seeds
    },
};

/// No refusal quotes the token. The files and programs that one names are left alone.
pub const CONFIG: Property = Property {
    name: "configuration",
    check: |input| {
        let text = with_token(input);
        let outcomes = in_file(
            "config",
            text.as_ref().map_or(input, String::as_bytes),
            |path| {
                // Its refusals name the contexts, which are no secret.
                let has_nodes = Talosconfig::read(path, None, &[]).is_ok();
                let kubeconfig = files::with_contexts::<Kubeconfig>(path, "kubeconfig");
                (
                    has_nodes,
                    [WorkerConfig::read(path).err(), kubeconfig.err()],
                )
            },
        );
        let (has_nodes, refusals) = outcomes;
        for refusal in refusals.iter().flatten().map(|it| format!("{it:#}")) {
            assert_printable(&refusal);
            assert!(!refusal.contains(SECRET), "{refusal}");
        }
        has_nodes || refusals.iter().any(Option::is_none)
    },
    seeds: || {
        let seeds = [
            "machine: {network: {hostname: a}}\ncluster:\n  token: *\n  ca: {crt: YQ==}\n---\nhostname: b",
            "clusters: [{name: &a a, cluster: {server: b, certificate-authority-data: YQ==}}]\n\
                users:\n- name: a\n  user: {token: \"*\"}\ncontexts: [{name: a, context: {cluster: a, user: a}}]",
            "context: a\ncontexts:\n  a: {endpoints: [b], nodes: [c], key: '*', auth: {siderov1: {}}}",
        ];
        seeds.map(Vec::from).into()
    },
};
