//! CPU time and memory, as the kernel accounts them.

use std::{fs, time::Duration};

use muster_core::units::Size;
use rustix::time::{ClockId, clock_gettime};

use super::resources::proc_size;

/// All threads of another process, in user and kernel mode. `None` once it is gone.
pub fn cpu_of(pid: u32) -> Option<Duration> {
    // After the name come 11 fields, then utime and stime.
    two_times(pid, 11)
}

/// Of the child processes that have ended.
pub fn children_cpu() -> Duration {
    two_times(std::process::id(), 13).unwrap_or_default()
}

fn two_times(pid: u32, fields_before: usize) -> Option<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // The name before this may hold spaces.
    let (_, fields) = stat.rsplit_once(')')?;
    let times = fields.split_whitespace().skip(fields_before).take(2);
    let ticks: u64 = times
        .map(|field| field.parse::<u64>().ok())
        .sum::<Option<_>>()?;
    Some(Duration::from_millis(
        ticks * 1000 / rustix::param::clock_ticks_per_second(),
    ))
}

pub fn own_cpu() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default()
}

pub fn own_peak_memory() -> Option<Size> {
    proc_size("/proc/self/status", "VmHWM").ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_reading_processor_time_agree() {
        while own_cpu() < Duration::from_millis(200) {}
        let before = own_cpu();
        let read = cpu_of(std::process::id()).unwrap();
        assert!(
            before < read + Duration::from_millis(50) && read <= own_cpu(),
            "{read:?}"
        );
    }
}
