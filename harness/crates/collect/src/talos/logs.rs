//! Reads what Talos prints on its console, and the service logs that it sends to the gateway.

use muster_core::{Event, NodeId, Stage};
use serde::Deserialize;

pub const SERVICES: &str = "services";
pub const BOOTING: &str = "[initramfs] booting Talos";

pub fn console_event(node: NodeId, line: &str) -> Option<Event> {
    let text = line.split_once("] [talos] ")?.1;
    if let Some(event) = disk_event(node, text) {
        return Some(event);
    }
    let says = |phrase| text.contains(phrase);
    let stage = if text.starts_with(BOOTING) {
        Stage::Booted
    } else if text.starts_with("machine config loaded successfully") {
        Stage::Configured
    } else if text.starts_with("task mountEphemeralPartition") && says(": done") {
        Stage::StorageReady
    // The kubelet waits for the time, so its start also counts where time sync is switched off.
    } else if text.starts_with("adjusting time") || text.starts_with("service[kubelet](Preparing)")
    {
        Stage::TimeSynced
    } else {
        let is_log_error = [
            "\"error\": ",
            "WARNING: ",
            "failed",
            "etcd is waiting to join",
            "Error running",
            "no suitable node IP",
            "new diagnostic",
            // No error, but it explains one.
            "Bootstrap requested",
        ]
        .into_iter()
        .any(says);
        return is_log_error.then(|| Event::log_error(node, muster_core::CONSOLE, text.to_owned()));
    };
    Some(Event::reached(node, stage))
}

fn disk_event(node: NodeId, text: &str) -> Option<Event> {
    let (task, state) = text.strip_prefix("task ")?.split_once(" (1/1): ")?;
    match (task, state.split(',').next()?) {
        ("install" | "upgrade", "starting") => Some(Event::Installing { node }),
        ("install" | "upgrade", "done") => Some(Event::Installed { node }),
        ("resetSystemDiskSpec", "done") => Some(Event::Wiped { node }),
        _ => None,
    }
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "talos-service")]
    service: String,
    #[serde(rename = "talos-level")]
    level: String,
    msg: String,
    caller: Option<String>,
    controller: Option<String>,
    error: Option<String>,
    #[serde(default)]
    pod: serde_json::Value,
}

pub fn service_event(node: NodeId, line: &str) -> Option<Event> {
    let entry: Entry = serde_json::from_str(line).ok()?;
    let text = match entry.service.as_str() {
        // Talos passes the kubelet's errors on as warnings.
        "kubelet" if matches!(entry.level.as_str(), "warn" | "error") => {
            match entry.pod["name"].as_str() {
                Some(name) => format!(
                    "{} (pod {}/{name})",
                    entry.msg,
                    entry.pod["namespace"].as_str().unwrap_or_default()
                ),
                None => entry.msg,
            }
        }
        // Up to v1.11, that leaves out what the kubelet prints before it has set up its log.
        // A reason of several lines comes as entries of its own.
        "kubelet"
            if entry.msg.contains("command failed")
                || (entry.caller.is_none() && entry.msg.starts_with("failed to ")) =>
        {
            entry.msg
        }
        // The console shows a controller's errors only from the fifth on.
        "controller-runtime" if entry.msg.ends_with("controller failed") => {
            format!("{} failed: {}", entry.controller?, entry.error?)
        }
        _ => return None,
    };
    Some(Event::log_error(node, &entry.service, text))
}
