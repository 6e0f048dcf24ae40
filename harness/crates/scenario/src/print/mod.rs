//! Writes a scenario back out in the catalogue's style, one line to a step.

mod charts;
mod steps;

use std::collections::BTreeMap;

use muster_core::{Budget, MachineSize, units::format_duration};
use muster_images::KubernetesVersion;
use serde_json::{Value, json};

use crate::{Addons, EndpointForm, Iso, Scenario, Step, scalar::text};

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
        kubernetes_version,
        addons,
        budgets,
        stack,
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
    if *kubernetes_version != KubernetesVersion::DEFAULT {
        lines.push(format!("kubernetesVersion: {kubernetes_version}"));
    }
    lines.extend(addon_list(addons));
    if !budgets.is_empty() {
        let stages = budgets.chunk_by(|a, b| a.stage == b.stage);
        lines.push(format!("budgets: {{{}}}", list(stages, budgets_of_stage)));
    }
    lines.extend(charts::tenant(*stack, own_tenant.as_ref(), tenant_values));
    lines.push(format!(
        "controlPlanes: {{{}{}{}{}{}}}",
        machines(
            control_planes.count,
            control_planes.size,
            control_planes.iso.as_ref()
        ),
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
        addon_list(&control_planes.addons)
            .map(|it| format!(", {it}"))
            .unwrap_or_default(),
    ));
    let token = workers
        .token
        .as_ref()
        .map(|token| format!(", token: {}", text(&token.reveal())));
    lines.push(format!(
        "workers: {{{}, join: {}{}{}{}{}}}",
        machines(workers.count, workers.size, workers.iso.as_ref()),
        workers.join,
        token.unwrap_or_default(),
        (workers
            .kubernetes_version
            .map(|it| format!(", kubernetesVersion: {it}")))
        .unwrap_or_default(),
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
        steps::action(&step.action),
        only_on.unwrap_or_default()
    )
}

fn addon_list(addons: &Addons) -> Option<String> {
    (!addons.is_empty()).then(|| format!("addons: [{}]", list(addons, ToString::to_string)))
}

fn budgets_of_stage(budgets: &[Budget]) -> String {
    let limit = |it: &Budget| format!("{}: {}", it.statistic, format_duration(it.limit));
    format!(
        "{}: {{{}}}",
        list(budgets.first(), |it| it.stage.to_string()),
        list(budgets, limit)
    )
}

fn kubelet_args(flags: &BTreeMap<String, String>) -> String {
    format!(", kubeletArgs: {}", flow(&json!(flags)))
}

fn machines(count: u8, size: MachineSize, iso: Option<&Iso>) -> String {
    let (cpus, memory, disk) = (
        size.cpus,
        String::from(size.memory),
        String::from(size.disk),
    );
    let boot = match iso.map(|it| &it.schematic) {
        None => String::new(),
        Some(None) => ", boot: iso".to_owned(),
        Some(Some(schematic)) => format!(", boot: iso, schematic: \"{schematic}\""),
    };
    format!("count: {count}, cpus: {cpus}, memory: {memory}, disk: {disk}{boot}")
}

fn talos_patches(patches: &[Value]) -> String {
    match patches {
        [] => String::new(),
        _ => format!(", talosPatches: [{}]", list(patches, flow)),
    }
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
