//! Reads the resources in which Talos says why its boot has not finished.

use serde_json::{Deserializer, Value};

use crate::{observe::Event, terms::NodeId};

/// As `talosctl get` names them. None of them holds a secret.
pub const KINDS: [&str; 4] = ["machinestatus", "volumestatus", "services", "timestatus"];

/// `listing` is what `talosctl get --output json` printed: one object after another.
pub fn events(node: NodeId, listing: &str) -> Vec<Event> {
    let resources = Deserializer::from_str(listing).into_iter::<Value>();
    let troubles = resources.map_while(Result::ok).filter_map(trouble);
    let complaint = |text| Event::complained(node, "resources", text);
    troubles.map(complaint).collect()
}

fn trouble(resource: Value) -> Option<String> {
    let (metadata, spec) = (&resource["metadata"], &resource["spec"]);
    match metadata["type"].as_str()? {
        "MachineStatuses.runtime.talos.dev" => {
            let describe = |unmet: &Value| unmet["reason"].as_str().map(str::to_owned);
            let unmet = spec["status"]["unmetConditions"].as_array()?;
            let reasons = Vec::from_iter(unmet.iter().filter_map(describe)).join("; ");
            let stage = spec["stage"].as_str()?;
            (!reasons.is_empty()).then(|| format!("the machine is {stage}: {reasons}"))
        }
        "VolumeStatuses.block.talos.dev" => {
            let (id, error) = (metadata["id"].as_str()?, spec["errorMessage"].as_str()?);
            Some(format!("volume {id}: {error}"))
        }
        _ => None,
    }
}
