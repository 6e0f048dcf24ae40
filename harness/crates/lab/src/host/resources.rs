//! How much memory, disk and CPU this host has to give.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use muster_core::units::Size;
use serde::{Deserialize, Serialize};

/// What a host has, or what a lab takes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Resources {
    pub cores: usize,
    pub memory: Size,
    pub disk: Size,
}

impl Resources {
    /// What is free now, with the disk that holds `dir`.
    pub fn free(dir: &Path) -> Result<Resources> {
        let available = proc_size("/proc/meminfo", "MemAvailable")?;
        let disk = rustix::fs::statvfs(dir)
            .with_context(|| format!("cannot read the free space of {}", dir.display()))?;
        Ok(Resources {
            cores: cores(),
            memory: container_limit().map_or(available, |limit| limit.min(available)),
            disk: Size::from_bytes(disk.f_bavail.saturating_mul(disk.f_frsize)),
        })
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Inside a container, /proc/meminfo still describes the whole machine.
fn container_limit() -> Option<Size> {
    let limit = fs::read_to_string("/sys/fs/cgroup/memory.max").ok()?;
    limit.trim().parse().ok().map(Size::from_bytes)
}

/// Reads a line such as `MemAvailable:  1024 kB`.
pub fn proc_size(file: &str, key: &str) -> Result<Size> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
    let kib = field(&text, key).and_then(|value| value.strip_suffix(" kB")?.parse::<u64>().ok());
    kib.map(|kib| Size::from_bytes(kib * 1024))
        .with_context(|| format!("{file} has no {key}"))
}

/// The CPU's model and features.
pub fn cpu_model() -> (String, String) {
    let text = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let read = |key| field(&text, key).unwrap_or("unknown").to_owned();
    (read("model name"), read("flags"))
}

fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    fields
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim())
}
