//! Writes a scenario back out in the catalogue's style, one line to a step.

mod charts;

use std::collections::BTreeMap;

use muster_core::{MachineSize, NodeId, units::format_duration};
use serde_json::{Value, json};

use crate::{Action, EndpointForm, Expect, Injection, Outcome, Scenario, Step, scalar::text};

/// What the first line of a step begins with, and no other line.
pub const STEP: &str = "  - ";

impl Scenario {
    /// YAML with every default filled in, which parses back to the same but for line numbers.
    /// It includes `workers.token`, if one was given.
    pub fn to_yaml(&self) -> String {
        yaml(self)
    }
}

fn yaml(scenario: &Scenario) -> String {
    let Scenario {
        name,
        about,
        source,
        tags,
        cell: _,
        from,
        talos_version,
        own_tenant,
        tenant_values,
        control_planes,
        workers,
        steps,
    } = scenario;
    let mut lines = vec![format!("name: {}", text(name))];
    lines.extend(about.iter().map(|about| format!("about: {}", text(about))));
    lines.extend(
        source
            .iter()
            .map(|source| format!("source: {}", text(source))),
    );
    lines.push(format!("tags: [{}]", list(tags, |tag| text(tag))));
    lines.push(format!("from: {from}"));
    lines.extend(talos_version.map(|version| format!("talosVersion: {version}")));
    lines.extend(charts::tenant(own_tenant.as_ref(), tenant_values));
    lines.push(format!(
        "controlPlanes: {{{}{}{}{}}}",
        machines(control_planes.count, control_planes.size),
        match (control_planes.vip, control_planes.endpoint) {
            (false, _) => "",
            (true, EndpointForm::Address) => ", vip: true",
            (true, EndpointForm::Name) => ", vip: true, endpoint: name",
        },
        match &control_planes.kubelet_args {
            none if none.is_empty() => String::new(),
            flags => kubelet_args(flags),
        },
        talos_patches(&control_planes.talos_patches),
    ));
    let token = workers
        .token
        .as_ref()
        .map(|token| format!(", token: {}", text(&token.reveal())));
    lines.push(format!(
        "workers: {{{}, join: {}{}{}{}}}",
        machines(workers.count, workers.size),
        workers.join,
        token.unwrap_or_default(),
        kubelet_args(&workers.kubelet_args),
        talos_patches(&workers.talos_patches),
    ));
    lines.push("steps:".into());
    lines.extend(steps.iter().map(step));
    lines.join("\n") + "\n"
}

fn step(step: &Step) -> String {
    let only_on = (step.only_on).map(|guest| format!("\n    when: {{guest: {guest}}}"));
    format!(
        "{STEP}{}{}",
        action(&step.action),
        only_on.unwrap_or_default()
    )
}

fn kubelet_args(flags: &BTreeMap<String, String>) -> String {
    format!(", kubeletArgs: {}", flow(&json!(flags)))
}

fn machines(count: u8, size: MachineSize) -> String {
    let (cpus, memory, disk) = (
        size.cpus,
        String::from(size.memory),
        String::from(size.disk),
    );
    format!("count: {count}, cpus: {cpus}, memory: {memory}, disk: {disk}")
}

fn talos_patches(patches: &[Value]) -> String {
    match patches {
        [] => String::new(),
        _ => format!(", talosPatches: [{}]", list(patches, flow)),
    }
}

fn action(action: &Action) -> String {
    match action {
        Action::Inject(Injection { fault, at }) => {
            let mut keys = vec![format!("fault: {}", fault.kind)];
            let settings = fault.settings.iter();
            keys.extend(settings.map(|(key, value)| format!("{key}: {value}")));
            keys.extend(at.map(|stage| format!("at: {stage}")));
            keys.extend(
                Some(&fault.nodes[..])
                    .filter(|it| !it.is_empty())
                    .map(nodes),
            );
            format!("inject: {{{}}}", keys.join(", "))
        }
        Action::Helm(helm) => charts::helm(helm),
        Action::Restart(service) => format!("restart: {service}"),
        Action::Heal(heal) => format!("heal: {heal}"),
        Action::Start(group) => format!("start: {group}"),
        Action::Expect(Expect {
            outcome: expected,
            within,
        }) => {
            format!(
                "expect: {{{}, within: {}}}",
                outcome(expected),
                format_duration(*within)
            )
        }
        Action::Apply { cluster, manifest } => {
            format!(
                "apply: {{cluster: {cluster}, manifest: {}}}",
                flow(manifest)
            )
        }
        Action::Delete { cluster, object } => {
            let namespace = object
                .namespace
                .as_ref()
                .map(|name| format!(", namespace: {}", text(name)));
            format!(
                "delete: {{cluster: {cluster}, apiVersion: {}, kind: {}, name: {}{}}}",
                text(&object.api_version),
                text(&object.kind),
                text(&object.name),
                namespace.unwrap_or_default(),
            )
        }
    }
}

fn outcome(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Reach {
            nodes: chosen,
            stage,
        } => format!("reach: {stage}, {}", nodes(chosen)),
        Outcome::Stuck(stuck) => {
            let mut keys = vec![format!("stuck: {}", stuck.stage)];
            keys.extend(stuck.cause.map(|cause| format!("cause: {cause}")));
            if !stuck.shows.is_empty() {
                keys.push(format!("shows: {}", flow(&json!(stuck.shows))));
            }
            format!("{}, {}", keys.join(", "), nodes(&stuck.nodes))
        }
        Outcome::Pool(counts) => format!("pool: {}", flow(&json!(counts))),
        Outcome::Silent(cluster) => format!("silent: {cluster}"),
        Outcome::Answers(cluster) => format!("answers: {cluster}"),
        Outcome::PodRunning {
            cluster,
            namespace,
            name,
        } => {
            let (name, namespace) = (text(name), text(namespace));
            format!("running: {{name: {name}, namespace: {namespace}, cluster: {cluster}}}")
        }
    }
}

fn nodes(nodes: &[NodeId]) -> String {
    format!("nodes: [{}]", list(nodes, NodeId::to_string))
}

pub fn flow(value: &Value) -> String {
    match value {
        Value::String(string) => text(string),
        Value::Array(items) => format!("[{}]", list(items, flow)),
        Value::Object(entries) => {
            format!(
                "{{{}}}",
                list(entries, |(key, value)| format!(
                    "{}: {}",
                    text(key),
                    flow(value)
                ))
            )
        }
        other => other.to_string(),
    }
}

fn list<T>(items: impl IntoIterator<Item = T>, write: impl Fn(T) -> String) -> String {
    items.into_iter().map(write).collect::<Vec<_>>().join(", ")
}
