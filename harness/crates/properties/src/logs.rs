//! What a lab's guests print and post.

use std::time::Duration;

use muster_collect::{audit, logs};
use muster_core::{CONSOLE, Cluster, Event, NodeId, Stage, Timeline};
use muster_diagnose::diagnose;
use muster_lab::{
    fuzz::Property,
    guest::{debian, talos},
    net::address::node_at,
};
use muster_report::render_findings;
use serde_json::json;

use crate::{printable::assert_printable, seeds::recorded_lines};

const NODE: NodeId = NodeId::worker(1);

/// No line proves a stage that only the cluster can, and any lines give a finding that is safe to show.
pub const LINES: Property = Property {
    name: "guest's lines",
    check: |input| {
        let text = String::from_utf8_lossy(input);
        let events: Vec<_> = text.lines().flat_map(meanings).collect();
        // The rules that read a line depend on the stage.
        let stuck_at = Stage::ALL[input.len() % Stage::ALL.len()];
        let mut timeline = Timeline::default();
        let power_on = Event::PoweredOn {
            node: NODE,
            cluster: Cluster::Tenant,
            token_id: "abcdef".into(),
            unix_s: 0.0,
            setting: None,
        };
        let behind = Stage::ALL.into_iter().filter(|it| *it < stuck_at);
        let before: Vec<_> = behind.map(|stage| Event::reached(NODE, stage)).collect();
        let all = [&power_on].into_iter().chain(&before).chain(&events);
        for (event, second) in all.zip(0..) {
            timeline.add(Duration::from_secs(10 * second), event);
        }
        assert_printable(&render_findings(&[diagnose(&timeline, NODE).unwrap()]));
        !events.is_empty()
    },
    seeds: recorded_lines,
};

/// A batch speaks only of the way to the API server, and quotes no more than it holds.
pub const AUDIT: Property = Property {
    name: "audit batch",
    check: |input| {
        let events = audit::events(Cluster::Tenant, input, node_at);
        for event in &events {
            match event {
                Event::Reached { stage, .. } => {
                    assert!([Stage::ApiReached, Stage::Authenticated].contains(stage));
                }
                Event::Refused { request, .. } => assert!(request.len() < input.len()),
                other => panic!("{other:?}"),
            }
        }
        !events.is_empty()
    },
    seeds: || {
        let batch = |code| {
            json!({"items": [{
                "verb": "get", "requestURI": "/api/v1/nodes?a=b", "sourceIPs": ["10.5.0.101"],
                "userAgent": "kubelet/v1.34.3", "user": {"groups": ["system:authenticated"]},
                "responseStatus": {"code": code},
            }]})
        };
        [200, 401].map(|code| batch(code).to_string().into()).into()
    },
};

fn meanings(line: &str) -> impl Iterator<Item = Event> {
    let events = [
        logs::event(NODE, CONSOLE, line),
        debian::stage_on_console(line).map(|stage| Event::reached(NODE, stage)),
        muster_collect::talos::logs::console_event(NODE, line),
        muster_collect::talos::logs::service_event(NODE, line),
    ];
    if let Some(version) = talos::version_on_console(line) {
        assert!(line.contains(&format!("1.{}", version.minor())));
    }
    events
        .into_iter()
        .flatten()
        .inspect(move |event| match event {
            Event::Reached { stage, .. } => assert!(*stage <= Stage::TimeSynced),
            Event::LogError { text, .. } => assert!(text.len() <= line.len()),
            _ => {}
        })
}
