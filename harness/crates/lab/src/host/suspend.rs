//! Notices that muster stood still: the host slept, its own VM was paused, or the process was stopped.

use std::{
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use muster_core::lock;
use rustix::time::clock_gettime;

use super::linux::BOOT_CLOCK;

const TICK: Duration = Duration::from_millis(200);
/// However busy a host is, it runs a thread that has slept sooner than this.
const SHORTEST_GAP: Duration = Duration::from_secs(5);

pub struct SuspendWatch(Arc<Mutex<Ticks>>);

struct Ticks {
    last: Duration,
    lost: Duration,
}

impl SuspendWatch {
    pub fn start() -> SuspendWatch {
        let ticks = Arc::new(Mutex::new(Ticks {
            last: now(),
            lost: Duration::ZERO,
        }));
        let watched = Arc::downgrade(&ticks);
        // A thread of its own, so that a busy runtime is not taken for a sleeping host.
        thread::spawn(move || {
            while let Some(ticks) = watched.upgrade() {
                lock(&ticks).add(now());
                thread::sleep(TICK);
            }
        });
        SuspendWatch(ticks)
    }

    /// The time that was lost since the start, if any was.
    pub fn gap(&self) -> Option<Duration> {
        let mut ticks = lock(&self.0);
        ticks.add(now());
        Some(ticks.lost).filter(|lost| !lost.is_zero())
    }
}

impl Ticks {
    fn add(&mut self, now: Duration) {
        let gap = now.saturating_sub(self.last);
        if gap >= SHORTEST_GAP {
            self.lost += gap;
        }
        self.last = now;
    }
}

fn now() -> Duration {
    Duration::try_from(clock_gettime(BOOT_CLOCK)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn late_ticks_lose_no_time_and_gaps_add_up() {
        let (last, lost) = Default::default();
        let mut ticks = Ticks { last, lost };
        let lost = [4, 8, 68, 69, 79].map(|second| {
            ticks.add(Duration::from_secs(second));
            ticks.lost.as_secs()
        });
        assert_eq!(lost, [0, 0, 60, 60, 70]);
    }
}
