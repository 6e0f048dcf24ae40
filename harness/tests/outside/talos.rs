//! `--talosconfig`, with a stand-in for talosctl that replays what real nodes answered and logged.

use std::{fs, path::Path, process::Command};

use anyhow::Result;
use muster_images::Tool;
use serde_json::{Deserializer, Value, json};

use crate::{
    common::assert_ends,
    desk::{Desk, TOKEN, tool},
    servers::{Servers, Serving, free_port},
};

/// A node is a directory, with a file for each answer. Without that file it never answers.
const STAND_IN: &str = r#"desk=${0%/bin/*}
echo "$@" >> "$desk/calls"
for word; do case $word in --nodes=*) node=${word#*=};; esac; done
[ $1 = dmesg ] && answer=dmesg || answer=$2
[ -d "$desk/$node" ] || { echo "rpc error: code = Unavailable" >&2; exit 1; }
[ -f "$desk/$node/$answer" ] || exec sleep 600
exec cat "$desk/$node/$answer""#;

const KINDS: [(&str, &str); 5] = [
    ("machinestatus", "MachineStatuses."),
    ("volumestatus", "VolumeStatuses."),
    ("services", "Services."),
    ("timestatus", "TimeStatuses."),
    ("nodename", "Nodenames."),
];

fn desk(test: &str) -> Result<Desk> {
    let desk = Desk::new(test)?;
    desk.write_script("bin/talosctl", STAND_IN)?;
    let config = format!(
        "context: own\r\ncontexts:\r\n  own: {{endpoints: ['127.0.0.1:{}'], nodes: [full, refused]}}\r\n  \
         fresh: {{endpoints: []}}\r\n  omni: {{nodes: [full], auth: {{siderov1: {{identity: me}}}}}}\r\n",
        free_port()?
    );
    desk.write("config", config)?;
    record(&desk, "full", "small-disk", |_| ())?;
    record(&desk, "refused", "token-missing", |_| ())?;
    Ok(desk)
}

/// The logs get the prefixes that talosctl gives them. `change` has each resource first.
fn record(desk: &Desk, node: &str, case: &str, change: impl Fn(&mut Value)) -> Result<()> {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/talos-v1.11.6");
    let read = |file| fs::read_to_string(data.join(case).join(file));
    let mut resources: Vec<Value> = Deserializer::from_str(&read("resources.json")?)
        .into_iter()
        .collect::<Result<_, _>>()?;
    // The one answer that is not recorded.
    resources.push(json!({
        "metadata": {"id": "nodename", "type": "Nodenames.kubernetes.talos.dev"},
        "spec": {"nodename": format!("{node}-host")},
    }));
    resources.iter_mut().for_each(change);
    for (kind, prefix) in KINDS {
        let is_it = |it: &&Value| it["metadata"]["type"].to_string().contains(prefix);
        let listing = resources.iter().filter(is_it).map(|it| format!("{it:#}\n"));
        desk.write(&format!("{node}/{kind}"), listing.collect::<String>())?;
    }
    let (console, services) = (read("console.log")?, read("services.log")?);
    let dmesg = console.lines().filter_map(|line| line.split_once("] "));
    let dmesg =
        dmesg.map(|(_, text)| format!("{node}: user: warning: [2026-01-02T10:00:00Z]: {text}\n"));
    desk.write(&format!("{node}/dmesg"), dmesg.collect::<String>())?;
    let kubelet = services
        .lines()
        .filter(|it| it.contains(r#""talos-service":"kubelet""#));
    let kubelet = kubelet.map(|line| format!("{node}: {line}\n"));
    desk.write(&format!("{node}/kubelet"), kubelet.collect::<String>())
}

fn set(resource: &mut Value, id: &str, pointer: &str, value: Value) {
    if resource["metadata"]["id"] == id
        && let Some(field) = resource.pointer_mut(pointer)
    {
        *field = value;
    }
}

#[test]
fn each_node_is_diagnosed_with_calls_that_the_real_talosctl_takes() -> Result<()> {
    let desk = desk("talos")?;
    let phrases = [
        "full-host has not set up its disk\n    needs:    storage-ready\n    cause:    undersized-disk",
        "the volume EPHEMERAL has failed",
        "refused-host has not authenticated",
        "request: Unauthorized",
    ];
    desk.expect("--talosconfig config", 1, &phrases)?;
    let calls = fs::read_to_string(desk.dir.join("calls"))?;
    let calls: Vec<_> = calls
        .lines()
        .filter(|it| it.ends_with("=refused"))
        .collect();
    assert_eq!(calls.len(), KINDS.len() + 2);
    for call in calls {
        assert!(
            ["get ", "dmesg ", "logs "]
                .iter()
                .any(|verb| call.starts_with(verb))
        );
        let mut real = Command::new(tool(Tool::Talosctl)?);
        real.args(call.split(' '))
            .env_clear()
            .env("HOME", &desk.dir);
        assert_ends(&real.output()?, 1, &["connection refused"]);
    }
    Ok(())
}

#[test]
fn a_nodes_present_state_counts_over_its_logs() -> Result<()> {
    let desk = desk("talos-states")?;
    let unmet = "/spec/status/unmetConditions";
    let not_ready = json!([{"name": "nodeReady", "reason": "node \"w\" is not ready"}]);
    let now = json!(jiff::Timestamp::now().to_string());
    for (id, pointer, value, code, phrase) in [
        (
            "machine",
            "/metadata/created",
            now,
            3,
            "w-host: booted under 60 s ago",
        ),
        ("machine", unmet, json!([]), 0, "no finding"),
        ("machine", unmet, not_ready, 1, "needs:    ready"),
        // It is between two of its restarts.
        (
            "kubelet",
            "/spec/running",
            json!(false),
            1,
            "needs:    authenticated",
        ),
    ] {
        record(&desk, "w", "token-missing", |it| {
            set(it, id, pointer, value.clone())
        })?;
        desk.expect("--talosconfig config --talos-nodes w", code, &[phrase])?;
    }
    for (synced, phrase) in [
        (false, "needs:    time-synced"),
        (true, "needs:    kubelet-started"),
    ] {
        record(&desk, "w", "small-disk", |it| {
            set(it, "EPHEMERAL", "/spec/phase", json!("ready"));
            set(it, "node", "/spec/synced", json!(synced));
        })?;
        desk.expect(
            "--talosconfig config --talos-nodes w",
            1,
            &[phrase, "unknown"],
        )?;
    }
    Ok(())
}

#[test]
fn what_cannot_be_read_is_said() -> Result<()> {
    let desk = desk("talos-gaps")?;
    desk.write("other", "a: b")?;
    fs::remove_file(desk.dir.join("refused/kubelet"))?;
    for (flags, code, phrase) in [
        ("other", 2, "is not a talosconfig"),
        ("config --talos-context owns", 2, "mean `own`?"),
        ("config --talos-context fresh", 2, "--talos-nodes"),
        ("config --talos-context omni", 3, "Omni"),
        (
            "config --talos-nodes gone",
            3,
            "node gone: talosctl failed (exit status: 1): rpc error",
        ),
        (
            "config --talos-nodes refused",
            3,
            "kubelet log of refused: no answer within 10 s",
        ),
        (
            "config --talos-context fresh --talos-nodes gone,full",
            1,
            "undersized-disk",
        ),
    ] {
        desk.expect(&format!("--talosconfig {flags}"), code, &[phrase])?;
    }
    assert!(fs::read_to_string(desk.dir.join("calls"))?.contains("--endpoints=full"));
    Ok(())
}

#[test]
fn the_cluster_gives_the_cause_of_a_nodes_refusals() -> Result<()> {
    let mut desk = desk("talos-cluster")?;
    let mut servers = Servers::new(&mut desk)?;
    servers.start(&desk, "tenant", &Serving::self_signed()?)?;
    let flags = "--talosconfig config --talos-nodes refused --kubeconfig tenant";
    let found = desk.finding(flags, "authenticated", "bootstrap-token-missing")?;
    assert_eq!(found["node"], "refused-host");

    // Its Node is left from before it was installed anew.
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "refused-host"}});
    desk.shell(&format!(
        "echo '{node}' | kubectl create --validate=false -f -"
    ))?;
    desk.write("worker.yaml", format!("cluster: {{token: {TOKEN}}}"))?;
    let flags = format!("{flags} --worker-config worker.yaml");
    let found = desk.finding(&flags, "authenticated", "bootstrap-token-missing")?;
    assert_eq!(found["node"], "refused-host");
    assert!(
        found["evidence"]
            .to_string()
            .contains("bootstrap-token-abcdef"),
        "{found}"
    );
    Ok(())
}
