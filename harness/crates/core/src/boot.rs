//! What one boot of a node has shown.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::Ipv4Addr,
    time::Duration,
};

use crate::{
    Cluster, NodeId, Occurrences, Seen, Stage, join_checks::JoinChecks, state::BootConfig,
};

pub struct BootRecord {
    pub powered_on: Duration,
    pub powered_on_unix_s: f64,
    pub cluster: Cluster,
    pub token_id: String,
    pub setting: Option<BootConfig>,
    /// From power-on.
    pub stages: BTreeMap<Stage, Duration>,
    /// The latest request that was answered with 401, and when any were.
    pub refused: Option<(String, Occurrences)>,
    pub join_checks: Option<Seen<JoinChecks>>,
    /// The other node whose name its kubelet goes by, and when that was last seen.
    pub taken_name: Option<(NodeId, Duration)>,
    /// The other node whose address it claims, and that address.
    pub taken_address: Option<(NodeId, Ipv4Addr)>,
    pub kernel_panic: Option<String>,
    pub registration_cost: Option<Duration>,
    /// How often the guest has restarted itself since it got power.
    pub restarts: u32,
    /// Its machine is gone.
    pub is_over: bool,
    pub(super) proofs: BTreeSet<String>,
}

impl BootRecord {
    pub(super) fn new(
        powered_on: Duration,
        unix_s: f64,
        cluster: Cluster,
        token_id: String,
        setting: Option<BootConfig>,
    ) -> BootRecord {
        BootRecord {
            powered_on,
            powered_on_unix_s: unix_s,
            cluster,
            token_id,
            setting,
            stages: BTreeMap::new(),
            refused: None,
            join_checks: None,
            taken_name: None,
            taken_address: None,
            kernel_panic: None,
            registration_cost: None,
            restarts: 0,
            is_over: false,
            proofs: BTreeSet::new(),
        }
    }

    /// When it last reached a stage, or else got power.
    pub fn last_advance(&self) -> Duration {
        self.powered_on + self.stages.values().max().copied().unwrap_or_default()
    }

    /// Sources differ in their delay, so a stage also dates those that it cannot happen without.
    pub(super) fn reach(&mut self, stage: Stage, at: Duration) -> bool {
        if self.stages.contains_key(&stage) {
            return false;
        }
        let mut time = at.saturating_sub(self.powered_on);
        // Its health endpoint is polled, and may open only after its first request.
        if stage == Stage::KubeletStarted
            && let Some(request) = self.stages.get(&Stage::ApiReached)
        {
            time = time.min(*request);
        }
        self.stages.insert(stage, time);
        let prerequisite = match stage {
            Stage::Authenticated => Stage::ApiReached,
            Stage::CsrCreated | Stage::Registered => Stage::Authenticated,
            Stage::CsrApproved => Stage::CsrCreated,
            Stage::CsrIssued => Stage::CsrApproved,
            Stage::Ready => Stage::Registered,
            _ => return true,
        };
        self.reach(prerequisite, at);
        // A mere request does not do, as a kubelet can make one and then exit on its settings.
        if stage == Stage::Registered {
            self.reach(Stage::KubeletStarted, at);
        }
        true
    }
}
