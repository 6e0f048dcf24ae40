//! Replays what real Talos workers printed and answered through the parsers and the diagnosis.

use std::{fs, path::Path, time::Duration};

use muster_core::{CONSOLE, Cause, Event, Finding, NodeId, Stage, Timeline};
use muster_diagnose::diagnose;

use super::{logs, resources};

const NODE: NodeId = NodeId::worker(1);

fn recorded(case: &str, file: &str) -> String {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data/talos-v1.11.6");
    fs::read_to_string(data.join(case).join(file)).unwrap_or_default()
}

/// Whatever came from Talos is parsed afresh. Only what the clusters showed is taken as recorded.
fn replay(case: &str) -> Timeline {
    let observed = recorded(case, "observations.jsonl");
    let observed = observed.lines().map(serde_json::from_str::<Event>);
    let mut events: Vec<_> = observed
        .map(Result::unwrap)
        .filter(|event| match event {
            Event::Reached { stage, .. } => *stage >= Stage::KubeletStarted,
            Event::LogError { .. } | Event::Rebooted { .. } => false,
            _ => true,
        })
        .collect();
    let on_console =
        |line| logs::console_event(NODE, line).or(crate::logs::event(NODE, CONSOLE, line));
    let (console, services) = (
        recorded(case, "console.log"),
        recorded(case, "services.log"),
    );
    events.extend(console.lines().map(str::trim_end).filter_map(on_console));
    events.extend((services.lines()).filter_map(|line| logs::service_event(NODE, line)));
    events.extend(resources::events(NODE, &recorded(case, "resources.json")));
    let mut timeline = Timeline::default();
    for (event, at) in events.iter().zip(0..) {
        timeline.add(Duration::from_secs(at), event);
    }
    timeline
}

fn finding(case: &str) -> Finding {
    diagnose(&replay(case), NODE).unwrap()
}

fn log_errors(timeline: &Timeline) -> Vec<String> {
    let said = timeline.log_errors(NODE);
    said.map(|it| format!("{}: {}", it.log, it.text)).collect()
}

#[track_caller]
fn assert_quotes(evidence: &[String], source: &str, phrase: &str) {
    let fits = |line: &String| line.starts_with(source) && line.contains(phrase);
    assert!(evidence.iter().any(fits), "{evidence:#?}");
}

#[test]
fn a_missing_token_is_named_with_the_kubelets_own_words() {
    let found = finding("token-missing");
    assert_eq!(
        (found.stage, found.cause),
        (Stage::Authenticated, Cause::BootstrapTokenMissing)
    );
    assert_quotes(&found.evidence, "kubelet", "request: Unauthorized");
}

#[test]
fn a_small_disk_stops_the_boot_at_storage_and_talos_says_why() {
    let found = finding("small-disk");
    assert_eq!(
        (found.stage, found.cause),
        (Stage::StorageReady, Cause::UndersizedDisk)
    );
    assert_quotes(&found.evidence, "console", "not enough space");
    assert_quotes(
        &log_errors(&replay("small-disk")),
        "resources",
        "the machine is booting",
    );
    let console = recorded("small-disk", "console.log");
    assert!(console.contains("task diskSizeCheck (1/1): starting"));
    assert!(!console.contains("WARNING: disk size") && !console.contains("service[cri]"));
}

#[test]
fn a_worker_without_its_api_has_all_twelve_stages_and_says_what_it_lacks() {
    let timeline = replay("wrong-machine-token");
    let boot = timeline.boot(NODE).unwrap();
    assert_eq!(boot.stages.keys().copied().collect::<Vec<_>>(), Stage::ALL);
    assert_quotes(
        &log_errors(&timeline),
        "controller-runtime",
        "invalid token",
    );
}

#[test]
fn a_reboot_begins_a_new_boot() {
    let timeline = replay("reboot");
    let boots = timeline.nodes[&NODE].iter();
    let stored = boots.map(|boot| boot.stages.contains_key(&Stage::StorageReady));
    assert_eq!(stored.collect::<Vec<_>>(), [true, true]);
}

#[test]
fn the_console_shows_an_install_a_wipe_and_a_restart_by_kexec() {
    let tag = |text: &str| {
        let line = format!("[   62.029478] {text}");
        let event = logs::console_event(NODE, &line).or(crate::logs::event(NODE, CONSOLE, &line));
        serde_json::to_value(event).unwrap()["event"].clone()
    };
    for (text, expected) in [
        ("[talos] task install (1/1): starting", "installing"),
        ("[talos] task upgrade (1/1): done, 5.6s", "installed"),
        ("[talos] task install (1/1): failed: no disk", "complained"),
        (
            "[talos] task resetSystemDiskSpec (1/1): done, 960ms",
            "wiped",
        ),
        (
            "[talos] task resetSystemDiskSpec (1/1): failed: 1 error occurred:",
            "complained",
        ),
        ("kexec_core: Starting new kernel", "rebooted"),
    ] {
        assert_eq!(tag(text), expected, "{text}");
    }
}
