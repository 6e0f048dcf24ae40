//! Lets emulated workers boot a few at a time. With more of them booting than the host has free cores,
//! their stage times would measure the host, and all of them together would take longer.

use std::{sync::Arc, time::Duration};

use muster_collect::Journal;
use muster_core::{Accel, NodeId, Role, Stage, Timeline};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A worker that is stuck and does not say so holds the others up for this long.
const LONGEST_TURN: Duration = Duration::from_secs(180);

/// Whether more waiting cannot help a node.
pub type IsStuck = fn(&Timeline, NodeId) -> bool;

#[derive(Clone)]
pub struct BootLimiter(Option<Arc<Semaphore>>);

/// A node's right to boot.
pub struct BootPermit(Option<OwnedSemaphorePermit>);

impl BootLimiter {
    pub fn new(accel: Accel, free_cores: usize, worker_cpus: u8) -> BootLimiter {
        let at_once = (free_cores / usize::from(worker_cpus.max(1))).max(1);
        BootLimiter((accel == Accel::Tcg).then(|| Arc::new(Semaphore::new(at_once))))
    }

    /// How many of that many workers may boot at once. Ask before any has started.
    pub fn at_once(&self, workers: u8) -> u32 {
        let permits = self
            .0
            .as_ref()
            .and_then(|it| u8::try_from(it.available_permits()).ok());
        permits.map_or(workers, |it| it.min(workers)).into()
    }

    /// `None` if the node has to wait.
    pub fn try_take(&self, node: NodeId) -> Option<BootPermit> {
        match self.0.clone().filter(|_| node.role == Role::Worker) {
            Some(limiter) => limiter.try_acquire_owned().ok().map(Some).map(BootPermit),
            None => Some(BootPermit(None)),
        }
    }

    /// Workers get their turns in the order in which they ask.
    pub async fn take(&self) -> BootPermit {
        match self.0.clone() {
            Some(limiter) => BootPermit(limiter.acquire_owned().await.ok()),
            None => BootPermit(None),
        }
    }
}

impl BootPermit {
    /// Keeps the turn for as long as the node is busy with its boot.
    pub async fn hold(self, node: NodeId, journal: &Journal, is_stuck: IsStuck) {
        let BootPermit(Some(_permit)) = self else {
            return;
        };
        let rests = journal.until(|timeline| {
            (has_come_to_rest(timeline, node) || is_stuck(timeline, node)).then_some(())
        });
        drop(tokio::time::timeout(LONGEST_TURN, rests).await);
    }
}

fn has_come_to_rest(timeline: &Timeline, node: NodeId) -> bool {
    timeline.is_past(node, Stage::Ready)
        || timeline.has_panicked(node)
        || timeline
            .boot(node)
            .is_some_and(|boot| boot.refused.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_emulated_workers_wait_and_only_beyond_the_hosts_cores() {
        let at_once = |accel, cores, cpus, node| {
            let limiter = BootLimiter::new(accel, cores, cpus);
            let announced = limiter.at_once(10) as usize;
            let permits: Vec<_> = (0..10).map_while(|_| limiter.try_take(node)).collect();
            assert!(node.role == Role::ControlPlane || permits.len() == announced);
            permits.len()
        };
        let worker = NodeId::worker(1);
        assert_eq!(at_once(Accel::Tcg, 8, 2, worker), 4);
        assert_eq!(at_once(Accel::Tcg, 2, 4, worker), 1);
        assert_eq!(at_once(Accel::Tcg, 0, 1, worker), 1);
        assert_eq!(at_once(Accel::Kvm, 2, 1, worker), 10);
        assert_eq!(at_once(Accel::Tcg, 2, 1, NodeId::control_plane(1)), 10);
    }
}
