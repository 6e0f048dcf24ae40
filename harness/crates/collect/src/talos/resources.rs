//! Reads the resources in which Talos says why its boot has not finished.

use std::collections::BTreeSet;

use muster_core::{Event, NodeId, Stage, state::Vip};
use serde_json::{Deserializer, Value};

/// As `talosctl get` names them. None of them holds a secret.
pub const KINDS: [&str; 4] = ["machinestatus", "volumestatus", "services", "timestatus"];

/// How far a node is, by its own account.
pub struct Machine {
    /// As its Node would have it.
    pub name: Option<String>,
    /// `None` once it is ready. Talos sees no stage between `api-reached` and `registered`.
    pub needs: Option<Stage>,
    /// By its own clock.
    pub booted: Option<jiff::Timestamp>,
}

/// From the listings of [`KINDS`] and of `nodename`, one after another.
pub fn machine(listing: &str) -> Option<Machine> {
    let find = |kind, id: &str| of_kind(listing, kind).find(|it| it["metadata"]["id"] == id);
    let spec = |kind, id| find(kind, id).map_or(Value::Null, |mut it| it["spec"].take());
    let status = find("MachineStatuses.", "machine")?;
    let unmet = status["spec"]["status"]["unmetConditions"].as_array();
    let node = (unmet.into_iter().flatten()).find(|it| it["name"] == "nodeReady");
    let node = node.map(|it| it["reason"].as_str().unwrap_or_default());
    let (volume, kubelet) = (
        spec("VolumeStatuses.", "EPHEMERAL"),
        spec("Services.", "kubelet"),
    );
    let is_running = kubelet["running"] == true;
    let lacks = [
        (
            Stage::StorageReady,
            !is_running && volume["phase"] != "ready",
        ),
        (
            Stage::TimeSynced,
            !is_running && spec("TimeStatuses.", "node")["synced"] != true,
        ),
        (
            Stage::KubeletStarted,
            !is_running || kubelet["healthy"] != true,
        ),
        (
            Stage::ApiReached,
            node.is_some_and(|why| !why.ends_with("is not ready")),
        ),
        (Stage::Ready, node.is_some()),
    ];
    let name = spec("Nodenames.", "nodename");
    Some(Machine {
        name: name["nodename"].as_str().map(str::to_owned),
        needs: (lacks.into_iter()).find_map(|(stage, is_lacking)| is_lacking.then_some(stage)),
        booted: (status["metadata"]["created"].as_str()).and_then(|at| at.parse().ok()),
    })
}

/// The kernel's log says the same, until it wraps around.
pub fn failed_volumes(listing: &str) -> impl Iterator<Item = String> {
    let failure = |volume: Value| {
        let (id, why) = (id(&volume)?, volume["spec"]["errorMessage"].as_str()?);
        let text = format!("the volume {id} has failed: {why}");
        (volume["spec"]["phase"] == "failed").then_some(text)
    };
    of_kind(listing, "VolumeStatuses.").filter_map(failure)
}

/// `listing` is what `talosctl get machinestatus --output json` printed: one object after another.
pub fn events(node: NodeId, listing: &str) -> Vec<Event> {
    let log_error = |text| Event::log_error(node, "resources", text);
    troubles(listing).map(log_error).collect()
}

pub fn troubles(listing: &str) -> impl Iterator<Item = String> {
    each(listing).filter_map(trouble)
}

pub fn ids(listing: &str) -> BTreeSet<String> {
    each(listing).filter_map(|it| id(&it)).collect()
}

/// From the listing of `members`, in which a node's id is its host name.
pub fn members(node: NodeId, listing: &str) -> Event {
    let members = ids(listing)
        .iter()
        .filter_map(|it| it.parse().ok())
        .collect();
    Event::Members { node, members }
}

/// From the listings of `operatorspecs` and `links`.
pub fn vip(operators: &str, links: &str) -> Option<Vip> {
    let operator = each(operators).find(|it| it["spec"]["operator"] == "vip")?;
    let is_physical = |link: &Value| link["spec"]["type"] == "ether" && link["spec"]["kind"] == "";
    Some(Vip {
        address: operator["spec"]["vip"]["ip"].as_str()?.parse().ok()?,
        link: operator["spec"]["linkName"].as_str()?.to_owned(),
        // A link may also be named by its alias.
        links: each(links)
            .flat_map(|it| [id(&it), it["spec"]["alias"].as_str().map(str::to_owned)])
            .flatten()
            .collect(),
        physical_links: each(links)
            .filter(is_physical)
            .filter_map(|it| id(&it))
            .collect(),
    })
}

fn each(listing: &str) -> impl Iterator<Item = Value> {
    Deserializer::from_str(listing)
        .into_iter()
        .map_while(Result::ok)
}

fn of_kind(listing: &str, kind: &'static str) -> impl Iterator<Item = Value> {
    let is_it =
        move |it: &Value| (it["metadata"]["type"].as_str()).is_some_and(|it| it.starts_with(kind));
    each(listing).filter(is_it)
}

fn id(resource: &Value) -> Option<String> {
    Some(resource["metadata"]["id"].as_str()?.to_owned())
}

fn trouble(resource: Value) -> Option<String> {
    let spec = &resource["spec"];
    let describe = |unmet: &Value| unmet["reason"].as_str().map(str::to_owned);
    let unmet = spec["status"]["unmetConditions"].as_array()?;
    let reasons = unmet
        .iter()
        .filter_map(describe)
        .collect::<Vec<_>>()
        .join("; ");
    let stage = spec["stage"].as_str()?;
    (!reasons.is_empty()).then(|| format!("the machine is {stage}: {reasons}"))
}
