//! How much memory, disk and CPU this host has to give.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use muster_core::units::Size;
use procfs_core::{CpuInfo, Meminfo};
use serde::{Deserialize, Serialize};

use super::proc;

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
        let memory = proc::read::<Meminfo>("meminfo").context("cannot read the free memory")?;
        let available = Size::from_bytes(memory.mem_available.unwrap_or(memory.mem_free));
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

/// The CPU's model and features.
pub fn cpu_model() -> (String, String) {
    let info = proc::read::<CpuInfo>("cpuinfo").ok();
    let read = |key| {
        let value = info.as_ref().and_then(|info| info.get_field(0, key));
        value.unwrap_or("unknown").to_owned()
    };
    (read("model name"), read("flags"))
}
