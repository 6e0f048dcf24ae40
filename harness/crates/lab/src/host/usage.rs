//! CPU time and memory, as the kernel accounts them.

use std::time::Duration;

use muster_core::units::Size;
use procfs::process::Process;
use rustix::time::{ClockId, clock_gettime};

/// All threads of another process, in user and kernel mode. `None` once it is gone.
pub fn cpu_of(pid: u32) -> Option<Duration> {
    let stat = Process::new(pid.try_into().ok()?).ok()?.stat().ok()?;
    Some(from_ticks(stat.utime + stat.stime))
}

/// Of the child processes that have ended.
pub fn children_cpu() -> Duration {
    let stat = Process::myself().and_then(|own| own.stat());
    from_ticks(stat.map_or(0, |it| (it.cutime + it.cstime).unsigned_abs()))
}

pub fn own_cpu() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default()
}

pub fn own_peak_memory() -> Option<Size> {
    let kib = Process::myself().ok()?.status().ok()?.vmhwm?;
    Some(Size::from_bytes(kib * 1024))
}

pub fn from_ticks(ticks: u64) -> Duration {
    Duration::from_millis(ticks * 1000 / procfs::ticks_per_second())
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
