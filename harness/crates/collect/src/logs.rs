//! Picks out the log lines that mean the same on every guest.

use std::{mem, sync::LazyLock};

use muster_core::{Event, NodeId, text::pattern};
use regex::Regex;

/// Kubernetes binaries begin a line with its severity and the date, as in `E1225`.
const KLOG: &str = r"[EF][01][0-9]{3} ";

/// The kubelet gives `Failed to admit pod` the lowest severity, and a slow pull by Talos is no error at all.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        "^{KLOG}|level=(error|fatal)|(Out|cgroup out) of memory|[Nn]o space left|Failed to admit pod\
         |exited with status|boot failed|waiting for the time server|I/O error, dev |service.kubelet..Preparing"
    ))
});

/// A kernel's last line before the firmware runs, or before another kernel does.
const RESTARTS: [&str; 2] = [
    "] reboot: Restarting system",
    "] kexec_core: Starting new kernel",
];

pub const VALUE_START: &str = "=<";
const ENTRY_LIMIT: usize = 4096;

pub fn event(node: NodeId, log: &str, line: &str) -> Option<Event> {
    if log == muster_core::CONSOLE && line.contains("] Kernel panic - not syncing") {
        return Some(Event::KernelPanic {
            node,
            text: line.to_owned(),
        });
    }
    if log == muster_core::CONSOLE && RESTARTS.iter().any(|it| line.ends_with(it)) {
        let unix_s = crate::unix_s();
        return Some(Event::Rebooted { node, unix_s });
    }
    ERROR
        .is_match(line)
        .then(|| Event::log_error(node, log, line.to_owned()))
}

/// Joins the lines of an entry. klog gives a value that has line breaks as `key=<`, lines, and ` >`.
#[derive(Default)]
pub struct Entries(String);

impl Entries {
    /// Calls `hear` if the line ends an entry.
    pub fn add(&mut self, line: &str, mut hear: impl FnMut(&str)) {
        let goes_on = line.starts_with('\t') || line.starts_with(" >");
        if !self.0.is_empty() && goes_on && self.0.len() < ENTRY_LIMIT {
            self.0.extend([" ", line.trim_start()]);
            if line.starts_with(" >") && !line.ends_with(VALUE_START) {
                hear(&mem::take(&mut self.0));
            }
            return;
        }
        if !self.0.is_empty() {
            hear(&mem::take(&mut self.0));
        }
        if line.ends_with(VALUE_START) {
            line.clone_into(&mut self.0)
        } else {
            hear(line)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_of_several_lines_stays_with_its_entry() {
        let (mut entries, mut heard) = (Entries::default(), Vec::new());
        for line in [
            "E0102 failed err=<",
            "\tbad label",
            "\tsee the list",
            " >",
            "I0102 cut=<",
            "I0102 next",
        ] {
            entries.add(line, |entry| heard.push(entry.to_owned()));
        }
        assert_eq!(
            heard,
            [
                "E0102 failed err=< bad label see the list >",
                "I0102 cut=<",
                "I0102 next"
            ]
        );
    }

    #[test]
    fn a_hex_word_of_the_kernel_is_no_error() {
        let line = "[ 0.01] ACPI: FACS 0x7FFE0000 000040";
        assert!(event(NodeId::worker(1), muster_core::CONSOLE, line).is_none());
    }
}
