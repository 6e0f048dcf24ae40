//! Measures whether something outside a lab kept the host's CPUs from it.

use std::{
    fmt,
    hint::black_box,
    time::{Duration, Instant},
};

use rustix::time::{ClockId, clock_gettime};
use sha2::{Digest, Sha256};

use super::{linux, proc, usage};

/// The kernel's counters say little about a shorter time.
const SHORTEST: Duration = Duration::from_secs(5);
/// Of the CPUs' time. A host with more idle time than this had room for the lab.
const LITTLE_IDLE: f64 = 0.1;
const MUCH_TAKEN: f64 = 0.25;
/// A shared core, or a slower kind of core, can cost up to twice the time.
const MUCH_SLOWER: f64 = 3.0;

/// Fixed work, timed on its thread's own clock. So it does not show the wait for a CPU,
/// which the lab causes too, but a CPU that has itself become slower.
#[derive(Clone, Copy)]
pub struct Canary(Duration);

/// What the host did during a wait.
pub struct Meter {
    began: Instant,
    before: Option<Times>,
    own_before: Duration,
    canary: Canary,
    slowdowns: Vec<f64>,
}

/// Shares of the time of the CPUs that muster may run on.
#[derive(Debug)]
pub struct Load {
    span: Duration,
    others: f64,
    stolen: f64,
    idle: f64,
    slowdown: f64,
}

#[derive(Default)]
struct Times {
    busy: f64,
    idle: f64,
    stolen: f64,
}

impl Canary {
    pub fn calibrate() -> Canary {
        Canary((0..10).map(|_| Canary::work()).min().unwrap_or_default())
    }

    fn work() -> Duration {
        let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        let (began, mut hash) = (now(), Sha256::new());
        for _ in 0..64 {
            hash.update(black_box(&[0; 16 << 10]));
        }
        black_box(hash.finalize());
        now().saturating_sub(began)
    }
}

impl Meter {
    /// `vms` is the CPU time that the lab's running VMs have used so far.
    pub fn start(canary: Canary, vms: Duration) -> Meter {
        Meter {
            began: Instant::now(),
            before: Times::read(),
            own_before: own_cpu(vms),
            canary,
            slowdowns: Vec::new(),
        }
    }

    pub fn sample(&mut self) {
        (self.slowdowns)
            .push(Canary::work().div_duration_f64(self.canary.0.max(Duration::from_micros(1))));
    }

    /// The measurement, if it shows that the lab was starved.
    pub fn starvation(&self, vms: Duration) -> Option<Load> {
        let (before, now) = (self.before.as_ref()?, Times::read()?);
        let (busy, idle, stolen) = (
            now.busy - before.busy,
            now.idle - before.idle,
            now.stolen - before.stolen,
        );
        let (all, own) = (
            busy + idle + stolen,
            own_cpu(vms).saturating_sub(self.own_before),
        );
        let load = Load {
            span: self.began.elapsed(),
            others: (busy - own.as_secs_f64()).max(0.0) / all,
            stolen: stolen / all,
            idle: idle / all,
            slowdown: muster_core::median(&self.slowdowns).unwrap_or(1.0),
        };
        load.is_starvation().then_some(load)
    }
}

impl Load {
    fn is_starvation(&self) -> bool {
        let is_crowded = self.idle < LITTLE_IDLE && self.others + self.stolen >= MUCH_TAKEN;
        // Idle CPUs have nothing stolen, so they do not count.
        let is_robbed = self.stolen >= MUCH_TAKEN * (1.0 - self.idle).max(LITTLE_IDLE);
        self.span >= SHORTEST && (is_crowded || is_robbed || self.slowdown >= MUCH_SLOWER)
    }
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [others, stolen, idle] = [self.others, self.stolen, self.idle].map(|it| it * 100.0);
        write!(
            f,
            "over {} s, other processes took {others:.0}% of the CPUs, {stolen:.0}% was \
             stolen and {idle:.0}% idle; the canary took {:.1} times its calibrated time",
            self.span.as_secs(),
            self.slowdown
        )
    }
}

impl Times {
    /// In seconds, summed over the CPUs that muster may run on.
    fn read() -> Option<Times> {
        let (stats, allowed) = (proc::kernel_stats().ok()?, linux::allowed_cpus().ok()?);
        let seconds = |ticks| proc::from_ticks(ticks).as_secs_f64();
        let mut sum = Times::default();
        for cpu in allowed.iter().filter_map(|cpu| stats.cpu_time.get(*cpu)) {
            let interrupts = cpu.irq.unwrap_or(0) + cpu.softirq.unwrap_or(0);
            sum.busy += seconds(cpu.user + cpu.nice + cpu.system + interrupts);
            sum.idle += seconds(cpu.idle + cpu.iowait.unwrap_or(0));
            sum.stolen += seconds(cpu.steal.unwrap_or(0));
        }
        Some(sum)
    }
}

/// A VM that ends moves from the running ones to the children.
fn own_cpu(vms: Duration) -> Duration {
    usage::own_cpu() + usage::children_cpu() + vms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_load_from_outside_that_leaves_no_room_is_starvation() {
        let starves = |seconds, others, stolen, idle, slowdown| {
            let span = Duration::from_secs(seconds);
            Load {
                span,
                others,
                stolen,
                idle,
                slowdown,
            }
            .is_starvation()
        };
        assert!(!starves(60, 0.02, 0.0, 0.0, 1.8), "the lab's own load");
        assert!(!starves(60, 0.5, 0.0, 0.3, 1.0), "a large host");
        assert!(!starves(2, 0.9, 0.0, 0.0, 1.0), "too short to say");
        assert!(starves(60, 0.5, 0.0, 0.0, 1.0));
        assert!(starves(60, 0.0, 0.15, 0.5, 1.0));
        assert!(starves(60, 0.0, 0.0, 0.5, 3.5));
    }
}
