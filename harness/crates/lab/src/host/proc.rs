//! Reads the files of `/proc`.

use std::{fmt::Display, time::Duration};

use procfs_core::{
    ExplicitSystemInfo, FromRead, FromReadSI, KernelStats, ProcResult,
    net::{TcpNetEntries, TcpNetEntry},
};
use rustix::param::{clock_ticks_per_second, page_size};

/// `file` is a path below `/proc`.
pub fn read<T: FromRead>(file: impl Display) -> ProcResult<T> {
    T::from_file(format!("/proc/{file}"))
}

pub fn kernel_stats() -> ProcResult<KernelStats> {
    KernelStats::from_file("/proc/stat", &system())
}

pub fn tcp_sockets() -> ProcResult<Vec<TcpNetEntry>> {
    Ok(TcpNetEntries::from_file("/proc/net/tcp", &system())?.0)
}

pub fn from_ticks(ticks: u64) -> Duration {
    Duration::from_millis(ticks * 1000 / clock_ticks_per_second())
}

fn system() -> ExplicitSystemInfo {
    ExplicitSystemInfo {
        // Only a process's start time depends on it, and muster reads none.
        boot_time_secs: 0,
        ticks_per_second: clock_ticks_per_second(),
        page_size: page_size() as u64,
        is_little_endian: cfg!(target_endian = "little"),
    }
}
