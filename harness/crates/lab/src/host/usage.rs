//! CPU time and memory, as the kernel accounts them.

use std::time::Duration;

use muster_core::units::Size;
use procfs_core::process::{Stat, Status};
use rustix::time::{ClockId, clock_gettime};

use super::proc::{self, from_ticks};

/// All threads of another process, in user and kernel mode. `None` once it is gone.
pub fn cpu_of(pid: u32) -> Option<Duration> {
    let stat: Stat = proc::read(format!("{pid}/stat")).ok()?;
    Some(from_ticks(stat.utime + stat.stime))
}

/// Of the child processes that have ended.
pub fn children_cpu() -> Duration {
    let stat = proc::read::<Stat>("self/stat");
    from_ticks(stat.map_or(0, |it| (it.cutime + it.cstime).unsigned_abs()))
}

pub fn own_cpu() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default()
}

pub fn peak_memory_of(pid: u32) -> Option<Size> {
    let kib = proc::read::<Status>(format!("{pid}/status")).ok()?.vmhwm?;
    Some(Size::from_bytes(kib * 1024))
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
