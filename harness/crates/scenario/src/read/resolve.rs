//! From the raw form to a checked scenario.

use std::collections::BTreeMap;

use muster_core::{Cell, Cluster, Coordinate, Guest};
use muster_images::KubernetesVersion;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::{
    budgets,
    chart_resolver::ChartResolver,
    machines::{CONTROL_PLANE, WORKER},
    matrix::{self, Matrix},
    order::Progress,
    steps, tenant, versions,
};
use crate::{
    Addon, Addons, BootMethod, ControlPlanes, EndpointForm, Iso, Origin, Scenario, Stack, Step,
    Workers,
    error::{Checked, Problem},
    raw::{self, Field, Pairs, Text, form, optional},
    scalar::{self, is_plain_word},
};

const MAX_NAME_LENGTH: usize = 100;
const MAX_STEPS: usize = 1000;

pub fn scenario(
    file: raw::Scenario,
    matrix: &Matrix,
    cell: &[Coordinate],
    resolver: &mut ChartResolver,
) -> Checked<Scenario> {
    let planes = file.control_planes.unwrap_or_default();
    let workers = file.workers.unwrap_or_default();
    let mut shortfalls = Vec::new();
    let (family, vip) = (
        label(file.name.as_str(), &file.name, "name")?,
        planes.vip.unwrap_or(false),
    );
    let name = matrix::name_of(&family, cell);
    let join = optional(&workers.join)?.unwrap_or(Cluster::Tenant);
    let kubernetes_version =
        versions::optional(&file.kubernetes_version)?.unwrap_or(KubernetesVersion::DEFAULT);
    if let Some(addon) =
        (file.addons.iter().flatten()).find(|it| it.get().is_ok_and(|it| it == Addon::Discovery))
    {
        return Err(addon.problem(
            "only the management cluster can have discovery; put it in `controlPlanes.addons`",
        ));
    }
    if let Some(addon) = file.addons.iter().flatten().next()
        && join == Cluster::Management
    {
        return Err(addon.problem("these are the tenant's add-ons, and no worker joins it; `controlPlanes.addons` has the management cluster's"));
    }
    let mut scenario = Scenario {
        kubernetes_version,
        addons: addons(file.addons)?,
        budgets: Vec::new(),
        name: label(&name, &file.name, "name")?,
        cell: (!cell.is_empty()).then(|| Cell {
            of: family,
            values: cell.to_vec(),
        }),
        talos_version: file.talos_version.map(versions::talos).transpose()?,
        stack: Stack::BuiltIn,
        own_tenant: None,
        tenant_values: Value::Null,
        about: file.about,
        source: file.source,
        tags: file
            .tags
            .iter()
            .flatten()
            .map(|tag| label(tag.as_str(), tag, "tag"))
            .collect::<Checked<_>>()?,
        from: optional(&file.from)?.unwrap_or(Origin::Tenant),
        control_planes: ControlPlanes {
            count: planes.count.map_or(Ok(1), |it| it.number("count"))?,
            size: CONTROL_PLANE.size(planes.cpus, planes.memory, planes.disk, &mut shortfalls)?,
            vip,
            endpoint: endpoint(planes.endpoint, vip)?,
            iso: iso(planes.boot, planes.schematic)?,
            addons: addons(planes.addons)?,
            kubelet_args: kubelet_args(planes.kubelet_args)?,
            talos_patches: talos_patches(planes.talos_patches)?,
        },
        workers: Workers {
            count: workers.count.map_or(Ok(1), |it| it.number("count"))?,
            size: WORKER.size(workers.cpus, workers.memory, workers.disk, &mut shortfalls)?,
            iso: iso(workers.boot, workers.schematic)?,
            token: workers.token.map(|it| it.read(str::parse)).transpose()?,
            kubelet_args: kubelet_args(workers.kubelet_args)?,
            kubernetes_version: versions::of_workers(
                &workers.kubernetes_version,
                join,
                kubernetes_version,
            )?,
            join,
            talos_patches: talos_patches(workers.talos_patches)?,
        },
        steps: Vec::new(),
    };

    if let Some(tenant) = &file.tenant {
        scenario.stack = optional(&tenant.stack)?.unwrap_or(Stack::BuiltIn);
    }
    if scenario.stack != Stack::BuiltIn {
        // An operator reaches the API server by a Service, and its webhooks are reached by one.
        scenario.control_planes.addons.insert(Addon::KubeProxy);
    }
    (scenario.own_tenant, scenario.tenant_values) =
        tenant::resolve(file.tenant, &scenario.workers, resolver)?;

    scenario.budgets = budgets::read(file.budgets, &scenario.workers)?;

    let count = file.steps.value.len();
    if !(1..=MAX_STEPS).contains(&count) {
        let message = format!("a scenario has from 1 to {MAX_STEPS} steps, but this has {count}");
        return Err(Problem::at(file.steps.referenced, message));
    }
    let mut plays = Guest::ALL.map(|guest| (guest, Progress::before_steps(&scenario)));
    for step in file.steps.value {
        let (at, guests) = (step.referenced, matrix.guests(&step.value, cell)?);
        if guests.is_empty() {
            continue;
        }
        let action = steps::action(step.value, at, &scenario, resolver)?;
        for (_, progress) in plays.iter_mut().filter(|(guest, _)| guests.contains(guest)) {
            (progress.take(&action)).map_err(|message| Problem::at(at, message))?;
        }
        scenario.steps.push(Step {
            line: at.line(),
            only_on: guests.first().copied().filter(|_| guests.len() == 1),
            action,
        });
    }
    // It would pass, having shown nothing.
    let is_idle = |guest: &Guest| scenario.steps_on(*guest).next().is_none();
    if let Some(guest) = Guest::ALL.into_iter().find(is_idle) {
        let message = format!("no step applies to {} on {guest}", scenario.name);
        return Err(Problem::at(file.steps.referenced, message));
    }
    for shortfall in shortfalls {
        shortfall.require_declared(&scenario)?;
    }
    Ok(scenario)
}

/// Names and tags become directory names, test names and command-line arguments.
fn label(label: &str, text: &Text, noun: &str) -> Checked<String> {
    if is_plain_word(label) && label.len() <= MAX_NAME_LENGTH {
        return Ok(label.into());
    }
    Err(text.problem(format!(
        "a {noun} has up to {MAX_NAME_LENGTH} ASCII letters, digits, `-`, `_` and `.`, and starts \
         with a letter or digit; `{label}` does not fit"
    )))
}

/// Only talosctl knows what a patch may hold. This refuses what cannot be one at all.
fn talos_patches(patches: Option<Vec<Spanned<Value>>>) -> Checked<Vec<Value>> {
    let check = |patch: Spanned<Value>| match patch.value {
        Value::Object(_) | Value::Array(_) => Ok(patch.value),
        _ => Err(Problem::at(
            patch.referenced,
            "a Talos patch is written in place, as keys or a list of operations; \
             to use a file, pass --talos-patch",
        )),
    };
    patches.into_iter().flatten().map(check).collect()
}

fn addons(raw: Option<Vec<Field<Addon>>>) -> Checked<Addons> {
    raw.iter().flatten().map(Field::get).collect()
}

fn iso(
    boot: Option<Field<BootMethod>>,
    schematic: Option<Field<form::Schematic>>,
) -> Checked<Option<Iso>> {
    let read =
        |text: Field<form::Schematic>| text.read(|it| it.parse().map_err(|why| format!("{why}")));
    match (optional(&boot)?, schematic) {
        (Some(BootMethod::Iso), schematic) => Ok(Some(Iso {
            schematic: schematic.map(read).transpose()?,
        })),
        (_, Some(text)) => {
            Err(text.problem("a schematic names an ISO and an installer, so it needs `boot: iso`"))
        }
        (_, None) => Ok(None),
    }
}

fn endpoint(raw: Option<Field<EndpointForm>>, vip: bool) -> Checked<EndpointForm> {
    match (optional(&raw)?, raw) {
        (Some(EndpointForm::Name), Some(text)) if !vip => {
            Err(text.problem("the name stands for the VIP, so it needs `vip: true`"))
        }
        (form, _) => Ok(form.unwrap_or(EndpointForm::Address)),
    }
}

fn kubelet_args(pairs: Option<Pairs>) -> Checked<BTreeMap<String, String>> {
    let mut args = BTreeMap::new();
    for (key, value) in pairs.into_iter().flat_map(|pairs| pairs.0) {
        let (flag, value) = (
            key.read(scalar::flag_name)?,
            value.read(scalar::flag_value)?,
        );
        if args.insert(flag.clone(), value).is_some() {
            return Err(key.problem(format!("the key `{flag}` is repeated")));
        }
    }
    Ok(args)
}
