//! Picks out the log lines that mean the same on every guest.

use muster_core::{Event, NodeId};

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
    is_log_error(line).then(|| Event::log_error(node, log, line.to_owned()))
}

fn is_log_error(line: &str) -> bool {
    const SIGNS: [&str; 11] = [
        "level=error",
        "level=fatal",
        "Out of memory",
        "cgroup out of memory",
        "No space left",
        "no space left",
        // The kubelet gives this the lowest severity.
        "Failed to admit pod",
        "exited with status",
        "boot failed",
        "waiting for the time server",
        "I/O error, dev ",
    ];
    is_klog_error(line) || SIGNS.iter().any(|sign| line.contains(sign))
}

/// Kubernetes programs begin a line with its severity and the date, as in `E1225`.
pub fn is_klog_error(line: &str) -> bool {
    matches!(
        line.as_bytes(),
        [b'E' | b'F', b'0' | b'1', _, _, _, b' ', ..]
    )
}
