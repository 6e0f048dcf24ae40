//! Shares the host's CPUs between VMs that want more than there is.

use anyhow::{Context, Result};
use rustix::process::{Pid, getpriority_process, setpriority_pgrp};

/// Linux weighs a thread this much less for each step of niceness.
const WEIGHT_PER_STEP: f64 = 1.25;

/// How far below muster's own priority a process runs. Going lower needs no privilege.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Niceness(u8);

impl Niceness {
    /// With it, that many busy threads together weigh about as much as one without it.
    pub fn to_weigh_as_one(threads: u32) -> Niceness {
        Niceness(f64::from(threads.max(1)).log(WEIGHT_PER_STEP).round() as u8)
    }

    /// Covers every thread of `leader`, which must lead a process group of its own.
    pub fn apply(self, leader: u32) -> Result<()> {
        let group = Pid::from_raw(leader.try_into()?).context("no such process")?;
        let lowered = getpriority_process(None)? + i32::from(self.0);
        setpriority_pgrp(Some(group), lowered).context("cannot lower a VM's priority")
    }
}

#[cfg(test)]
mod tests {
    use muster_collect::process;

    use super::*;

    #[tokio::test]
    async fn one_thread_keeps_its_priority_and_a_crowd_gives_way() {
        let own = getpriority_process(None).unwrap();
        for (threads, steps) in [(1, 0), (2, 3), (10, 10), (6400, 39)] {
            let child = process::command("sleep").arg("60").spawn().unwrap();
            let pid = child.id().unwrap();
            Niceness::to_weigh_as_one(threads).apply(pid).unwrap();
            let priority = getpriority_process(Pid::from_raw(pid as i32)).unwrap();
            assert_eq!(priority, (own + steps).min(19), "{threads} threads");
        }
    }
}
