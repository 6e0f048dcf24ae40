//! The sum of a lab's events. All moments count from the start of the journal.

mod add;
mod installs;
mod presence;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use installs::Installs;
pub use presence::Lapse;
use presence::{PodRecord, Presence};

use crate::{
    BootRecord, Cluster, LogError, NodeId, Occurrences, Role, Stage,
    log_errors::LogErrors,
    seen::Seen,
    state::{Pool, Release, Secrets, StaticPods, TokenJob, Vip},
};

#[derive(Default)]
pub struct Timeline {
    /// Oldest boot first. A restored node has none. Of very many, the first and the latest.
    pub nodes: BTreeMap<NodeId, Vec<BootRecord>>,
    /// The token ids of each cluster.
    pub tokens: BTreeMap<Cluster, Seen<BTreeSet<String>>>,
    /// Those that have run out, each with when.
    pub expired_tokens: BTreeMap<Cluster, BTreeMap<String, String>>,
    pub active_jobs: usize,
    pub token_writers: BTreeMap<Cluster, usize>,
    /// When each node that had to wait for its turn got it, each time.
    pub turns: BTreeMap<NodeId, Vec<Duration>>,
    /// The images that the registry could not get, each with the cause.
    pub failed_pulls: VecDeque<(String, String)>,
    pub static_pods: BTreeMap<NodeId, Seen<StaticPods>>,
    pub vips: BTreeMap<NodeId, Seen<Vip>>,
    /// How long a write takes on each control plane whose disk is slow, and when that was seen.
    pub slow_disks: BTreeMap<NodeId, (Duration, Duration)>,
    /// Whom each node knows of through the discovery service.
    pub members: BTreeMap<NodeId, BTreeSet<NodeId>>,
    pub release: Option<Seen<Release>>,
    pub secrets: Option<Secrets>,
    /// When the token among those Secrets last gave way to another.
    pub token_changed: Option<Duration>,
    pub token_jobs: BTreeMap<String, Seen<TokenJob>>,
    pub pool: Option<Pool>,
    /// The scans in which the pool's scaler passed pods over, since it last backed off.
    pub idle_scans: Option<Occurrences>,
    /// Since the node got power: in a boot loop, the cause is in the boot before.
    log_errors: BTreeMap<NodeId, LogErrors>,
    /// The boot that each restored node was in when its snapshot was made. Its times mean nothing.
    snapshot_boots: BTreeMap<NodeId, BootRecord>,
    installs: BTreeMap<NodeId, Installs>,
    /// Restored nodes have no boot to hold it.
    restored_panics: BTreeSet<NodeId>,
    queued: BTreeSet<NodeId>,
    presence: BTreeMap<NodeId, Presence>,
    pods: BTreeMap<Cluster, BTreeMap<String, PodRecord>>,
    boot_counts: BTreeMap<NodeId, usize>,
}

impl Timeline {
    /// The boot that is under way.
    pub fn boot(&self, node: NodeId) -> Option<&BootRecord> {
        let latest = self.nodes.get(&node)?.last();
        latest.filter(|_| !self.is_queued(node))
    }

    /// That boot, unless its machine is gone.
    pub fn live_boot(&self, node: NodeId) -> Option<&BootRecord> {
        self.boot(node).filter(|boot| !boot.is_over)
    }

    /// Whether it has a machine, even one that is off or waits for its turn.
    pub fn has_machine(&self, node: NodeId) -> bool {
        self.live_boot(node).is_some() || self.is_queued(node) || self.is_restored(node)
    }

    /// The latest first.
    pub fn log_errors(&self, node: NodeId) -> impl Iterator<Item = &LogError> {
        let own = self.log_errors.get(&node).into_iter();
        own.flat_map(LogErrors::latest_first)
    }

    pub fn control_planes(&self) -> impl Iterator<Item = NodeId> {
        (self.nodes.keys().copied()).filter(|node| node.role == Role::ControlPlane)
    }

    /// Every node that has had a machine, and every worker that the release asks for.
    pub fn known_nodes(&self) -> BTreeSet<NodeId> {
        let wanted = self.release.as_ref().and_then(|seen| seen.state.workers);
        let wanted = (1..=wanted.unwrap_or(0)).map(NodeId::worker);
        self.nodes.keys().copied().chain(wanted).collect()
    }

    pub fn boot_count(&self, node: NodeId) -> usize {
        self.boot_counts.get(&node).copied().unwrap_or(0)
    }

    /// Whether it came out of a snapshot, and has not booted since.
    pub fn is_restored(&self, node: NodeId) -> bool {
        self.nodes.get(&node).is_some_and(Vec::is_empty)
    }

    /// Whether the Node of each restored node has been seen, so that it cannot be taken for that
    /// of a later boot.
    pub fn knows_snapshot_boots(&self) -> bool {
        let is_unknown = |(node, boot): (&NodeId, &BootRecord)| {
            self.is_restored(*node) && !boot.stages.contains_key(&Stage::Registered)
        };
        !self.snapshot_boots.iter().any(is_unknown)
    }

    pub fn is_queued(&self, node: NodeId) -> bool {
        self.queued.contains(&node)
    }

    /// The nodes that wait for their turn to boot, or once did. One can come twice.
    pub fn ever_queued(&self) -> impl Iterator<Item = NodeId> {
        self.queued.iter().chain(self.turns.keys()).copied()
    }

    pub fn has_panicked(&self, node: NodeId) -> bool {
        self.restored_panics.contains(&node)
            || self
                .boot(node)
                .is_some_and(|boot| boot.kernel_panic.is_some())
    }

    /// The first stage that a node still needs and has not reached; `None` once it is ready.
    pub fn stuck_at(&self, node: NodeId) -> Option<Stage> {
        Stage::ALL
            .iter()
            .copied()
            .find(|stage| !self.is_past(node, *stage))
    }

    /// As [`Self::stuck_at`], but a node that has panicked or lapsed no longer counts as ready.
    pub fn held_at(&self, node: NodeId) -> Option<Stage> {
        let is_undone = self.has_panicked(node) || self.lapse(node).is_some();
        self.stuck_at(node).or(is_undone.then_some(Stage::Ready))
    }

    /// Whether a node has reached a stage, or no longer needs to.
    pub fn is_past(&self, node: NodeId, stage: Stage) -> bool {
        let boots = self.nodes.get(&node).filter(|_| !self.is_queued(node));
        boots.is_some_and(|boots| {
            boots.last().is_none_or(|boot| {
                let registered = boot.stages.contains_key(&Stage::Registered);
                !boot.is_over
                    && (boot.stages.contains_key(&stage) || (registered && stage != Stage::Ready))
            })
        })
    }
}
