//! Reads the resources in which Talos says why its boot has not finished.

use std::collections::BTreeSet;

use serde_json::{Deserializer, Value};

use crate::{
    observe::{Event, state::Vip},
    terms::NodeId,
};

/// As `talosctl get` names them. None of them holds a secret.
pub const KINDS: [&str; 4] = ["machinestatus", "volumestatus", "services", "timestatus"];

/// `listing` is what `talosctl get machinestatus --output json` printed: one object after another.
pub fn events(node: NodeId, listing: &str) -> Vec<Event> {
    let troubles = each(listing).filter_map(trouble);
    let complaint = |text| Event::complained(node, "resources", text);
    troubles.map(complaint).collect()
}

pub fn ids(listing: &str) -> BTreeSet<String> {
    each(listing).filter_map(|it| id(&it)).collect()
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

fn id(resource: &Value) -> Option<String> {
    Some(resource["metadata"]["id"].as_str()?.to_owned())
}

fn trouble(resource: Value) -> Option<String> {
    let spec = &resource["spec"];
    let describe = |unmet: &Value| unmet["reason"].as_str().map(str::to_owned);
    let unmet = spec["status"]["unmetConditions"].as_array()?;
    let reasons = Vec::from_iter(unmet.iter().filter_map(describe)).join("; ");
    let stage = spec["stage"].as_str()?;
    (!reasons.is_empty()).then(|| format!("the machine is {stage}: {reasons}"))
}
