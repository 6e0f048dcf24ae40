//! How nodes and pods stand now. Stages are history, and say nothing of that.

use std::{collections::BTreeMap, fmt, time::Duration};

use serde::{Deserialize, Serialize};

use super::Timeline;
use crate::{
    Cluster, NodeId, Stage, printable,
    state::{CLOUD_TAINT, NodeStatus, PodStatus},
};

#[derive(Default)]
pub(super) struct Presence {
    pub is_off: bool,
    pub is_paused: bool,
    pub is_silent: bool,
    pub status: Option<NodeStatus>,
    /// When its kubelet last wrote to the cluster.
    pub heard: Option<Duration>,
    /// When it last came out of a pause or a snapshot.
    pub woken: Duration,
}

/// Why a node no longer counts, whatever stages it has reached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Lapse {
    Off,
    Paused,
    Deleted,
    Silent,
    NotReady(String),
    Uninitialized,
}

pub struct PodRecord {
    pub status: PodStatus,
    /// The boot of its node in which its containers were first seen.
    boot: usize,
}

impl Timeline {
    /// What keeps the node from counting as ready now, other than a stage that it lacks.
    pub fn lapse(&self, node: NodeId) -> Option<Lapse> {
        let presence = self.presence.get(&node)?;
        let has = |stage| self.is_past(node, stage);
        match &presence.status {
            _ if self.is_queued(node) || self.boot(node).is_some_and(|boot| boot.is_over) => None,
            _ if presence.is_off => Some(Lapse::Off),
            _ if presence.is_paused => Some(Lapse::Paused),
            // The Node is that of an earlier boot.
            _ if !has(Stage::Registered) => None,
            Some(NodeStatus::Deleted) => Some(Lapse::Deleted),
            _ if presence.is_silent => Some(Lapse::Silent),
            Some(NodeStatus::NotReady(why)) if has(Stage::Ready) => {
                Some(Lapse::NotReady(why.clone()))
            }
            Some(NodeStatus::Uninitialized) if has(Stage::Ready) => Some(Lapse::Uninitialized),
            _ => None,
        }
    }

    /// Whether the node is past the stage, and nothing that was seen since has undone that.
    pub fn stands_at(&self, node: NodeId, stage: Stage) -> bool {
        let is_undone = match self.lapse(node) {
            Some(Lapse::NotReady(_) | Lapse::Uninitialized) => stage == Stage::Ready,
            lapse => lapse.is_some() && stage >= Stage::Registered,
        };
        self.is_past(node, stage) && !is_undone
    }

    pub fn last_heard(&self, node: NodeId) -> Option<Duration> {
        self.presence.get(&node)?.heard
    }

    /// Since when a node that should send heartbeats has sent none.
    pub fn quiet_since(&self, node: NodeId) -> Option<Duration> {
        let presence = self.presence.get(&node)?;
        (self.stands_at(node, Stage::Registered))
            .then(|| presence.woken.max(presence.heard.unwrap_or_default()))
    }

    pub fn is_silent(&self, node: NodeId) -> bool {
        self.presence.get(&node).is_some_and(|it| it.is_silent)
    }

    /// `name` is `NAMESPACE/NAME`.
    pub fn pod(&self, cluster: Cluster, name: &str) -> Option<&PodRecord> {
        self.pods.get(&cluster)?.get(name)
    }

    /// A pod's status outlives its node's boot, until the kubelet is back to correct it.
    pub fn is_of_earlier_boot(&self, pod: &PodRecord) -> bool {
        (pod.status.node).is_some_and(|node| self.boot_count(node) != pod.boot)
    }

    pub(super) fn presence_mut(&mut self, node: NodeId) -> &mut Presence {
        self.presence.entry(node).or_default()
    }

    /// The Node outlives the machine, so its status stays.
    pub(super) fn wake(&mut self, node: NodeId, at: Duration) {
        let presence = self.presence_mut(node);
        *presence = Presence {
            status: presence.status.take(),
            woken: at,
            ..Presence::default()
        };
    }

    pub(super) fn hear(&mut self, node: NodeId, at: Duration) {
        let presence = self.presence_mut(node);
        (presence.heard, presence.is_silent) = (Some(at), false);
    }

    pub(super) fn add_pods(&mut self, cluster: Cluster, pods: BTreeMap<String, PodStatus>) {
        let earlier = self.pods.remove(&cluster).unwrap_or_default();
        let records = pods.into_iter().map(|(name, status)| {
            let same = (earlier.get(&name)).filter(|it| it.status.containers == status.containers);
            let current = status.node.map_or(0, |node| self.boot_count(node));
            let boot = same.map_or(current, |it| it.boot);
            (name, PodRecord { status, boot })
        });
        self.pods.insert(cluster, records.collect());
    }
}

/// It follows the node's name in a sentence.
impl fmt::Display for Lapse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Lapse::Off => write!(f, "has no power"),
            Lapse::Paused => write!(f, "is paused"),
            Lapse::Deleted => write!(f, "has been deleted from its cluster"),
            Lapse::Silent => write!(f, "has stopped renewing its Lease"),
            Lapse::Uninitialized => write!(f, "has the taint {CLOUD_TAINT}"),
            Lapse::NotReady(why) => write!(f, "is NotReady ({})", printable(why)),
        }
    }
}
