//! Picks out the log lines that mean the same on every guest.

use std::sync::LazyLock;

use muster_core::{Event, NodeId, text::pattern};
use regex::Regex;

/// Kubernetes binaries begin a line with its severity and the date, as in `E1225`.
pub static KLOG_ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(KLOG));
const KLOG: &str = r"(?-u:\b)[EF][01][0-9]{3} ";

/// The kubelet gives `Failed to admit pod` the lowest severity.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        "^{KLOG}|level=(error|fatal)|(Out|cgroup out) of memory|[Nn]o space left|Failed to admit pod\
         |exited with status|boot failed|waiting for the time server|I/O error, dev "
    ))
});

pub fn event(node: NodeId, log: &str, line: &str) -> Option<Event> {
    if log == muster_core::CONSOLE && line.contains("] Kernel panic - not syncing") {
        return Some(Event::KernelPanic {
            node,
            text: line.to_owned(),
        });
    }
    if log == muster_core::CONSOLE && line.ends_with("] reboot: Restarting system") {
        let unix_s = crate::unix_s();
        return Some(Event::Rebooted { node, unix_s });
    }
    ERROR
        .is_match(line)
        .then(|| Event::log_error(node, log, line.to_owned()))
}
