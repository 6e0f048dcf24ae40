//! The sum of a lab's events. All moments count from the start of the journal.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use super::Event;
use crate::terms::{Cluster, NodeId, Stage};

/// How many complaints and refusals a boot remembers. A refused kubelet makes dozens of complaints
/// between two of those that matter.
const RECENT: usize = 128;

#[derive(Clone, Default)]
pub struct Timeline {
    /// Oldest boot first. A restored node has none.
    pub nodes: BTreeMap<NodeId, Vec<BootRecord>>,
    /// The token ids of each cluster, and since when it has held just those.
    pub tokens: BTreeMap<Cluster, (Duration, BTreeSet<String>)>,
    /// When each node that had to wait for its turn last got it.
    pub turns: BTreeMap<NodeId, Duration>,
    /// The images that the registry could not get, each with the cause.
    pub failed_pulls: VecDeque<(String, String)>,
    /// Restored nodes have no boot to hold it.
    restored_panics: BTreeSet<NodeId>,
    queued: BTreeSet<NodeId>,
}

#[derive(Clone)]
pub struct BootRecord {
    pub powered_on: Duration,
    pub powered_on_unix_s: f64,
    pub cluster: Cluster,
    pub token_id: String,
    /// From power-on.
    pub stages: BTreeMap<Stage, Duration>,
    /// Each once, with the name of its log, and the latest last.
    pub complaints: VecDeque<(String, String)>,
    pub refusals: VecDeque<(Duration, String)>,
    pub kernel_panic: Option<String>,
    pub registration_cost: Option<Duration>,
    /// How often the guest has restarted itself since it got power.
    pub restarts: u32,
    is_over: bool,
    proofs: BTreeSet<String>,
}

impl Timeline {
    /// Returns whether the event was news.
    pub fn add(&mut self, at: Duration, event: &Event) -> bool {
        self.try_add(at, event.clone()).is_some()
    }

    /// The boot that is under way.
    pub fn boot(&self, node: NodeId) -> Option<&BootRecord> {
        let latest = self.nodes.get(&node)?.last();
        latest.filter(|_| !self.is_queued(node))
    }

    pub fn boot_count(&self, node: NodeId) -> usize {
        self.nodes.get(&node).map_or(0, Vec::len)
    }

    pub fn is_queued(&self, node: NodeId) -> bool {
        self.queued.contains(&node)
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

    fn try_add(&mut self, at: Duration, event: Event) -> Option<()> {
        match event {
            Event::Queued { node } => self.queued.insert(node).then_some(())?,
            Event::PoweredOn {
                node,
                cluster,
                token_id,
                unix_s,
            } => {
                if self.queued.remove(&node) {
                    self.turns.insert(node, at);
                }
                self.nodes
                    .entry(node)
                    .or_default()
                    .push(BootRecord::new(at, unix_s, cluster, token_id));
            }
            Event::Rebooted { node, unix_s } => {
                let last = self.boot(node)?;
                let next = BootRecord {
                    restarts: last.restarts + 1,
                    // In a boot loop, the cause is in the boot before.
                    complaints: last.complaints.clone(),
                    ..BootRecord::new(at, unix_s, last.cluster, last.token_id.clone())
                };
                self.nodes.get_mut(&node)?.push(next);
            }
            Event::Restored { node } => drop(self.nodes.entry(node).or_default()),
            Event::Reached { node, stage, proof } => {
                let (boot, earlier) = self.nodes.get_mut(&node)?.split_last_mut()?;
                let used = |proof: &String| earlier.iter().any(|boot| boot.proofs.contains(proof));
                if proof.as_ref().is_some_and(used) {
                    return None;
                }
                boot.proofs.extend(proof);
                boot.reach(stage, at).then_some(())?;
            }
            Event::Complained { node, log, text } => {
                let (complaints, latest) = (&mut self.boot_mut(node)?.complaints, (log, text));
                complaints.retain(|earlier| *earlier != latest);
                remember(complaints, latest);
            }
            Event::KernelPanic { node, text } => match self.boot_mut(node) {
                Some(boot) => boot.kernel_panic = boot.kernel_panic.take().or(Some(text)),
                None => self.restored_panics.insert(node).then_some(())?,
            },
            Event::Destroyed { node } => {
                let was_queued = self.queued.remove(&node);
                match self.boot_mut(node) {
                    Some(boot) => boot.is_over = true,
                    None => was_queued.then_some(())?,
                }
            }
            Event::Refused {
                node,
                cluster,
                request,
            } => {
                let boot = self.boot_mut(node).filter(|boot| boot.cluster == cluster)?;
                remember(&mut boot.refusals, (at, request));
            }
            Event::Tokens { cluster, ids } => {
                self.tokens
                    .get(&cluster)
                    .is_none_or(|(_, known)| *known != ids)
                    .then_some(())?;
                self.tokens.insert(cluster, (at, ids));
            }
            Event::PullFailed { image, cause } => {
                let pull = (image, cause);
                (!self.failed_pulls.contains(&pull)).then_some(())?;
                remember(&mut self.failed_pulls, pull);
            }
            Event::RegistrationCost { node, cpu } => {
                self.boot_mut(node)?.registration_cost = Some(cpu)
            }
        }
        Some(())
    }

    fn boot_mut(&mut self, node: NodeId) -> Option<&mut BootRecord> {
        self.nodes.get_mut(&node)?.last_mut()
    }
}

impl BootRecord {
    fn new(powered_on: Duration, unix_s: f64, cluster: Cluster, token_id: String) -> BootRecord {
        BootRecord {
            powered_on,
            powered_on_unix_s: unix_s,
            cluster,
            token_id,
            stages: BTreeMap::new(),
            complaints: VecDeque::new(),
            refusals: VecDeque::new(),
            kernel_panic: None,
            registration_cost: None,
            restarts: 0,
            is_over: false,
            proofs: BTreeSet::new(),
        }
    }

    /// Sources differ in their delay, so a stage also dates those that it cannot happen without.
    fn reach(&mut self, stage: Stage, at: Duration) -> bool {
        if self.stages.contains_key(&stage) {
            return false;
        }
        self.stages
            .insert(stage, at.saturating_sub(self.powered_on));
        let prerequisite = match stage {
            Stage::Authenticated => Stage::ApiReached,
            Stage::CsrCreated | Stage::Registered => Stage::Authenticated,
            Stage::CsrApproved => Stage::CsrCreated,
            Stage::CsrIssued => Stage::CsrApproved,
            Stage::Ready => Stage::Registered,
            _ => return true,
        };
        self.reach(prerequisite, at);
        true
    }
}

fn remember<T>(recent: &mut VecDeque<T>, item: T) {
    if recent.len() == RECENT {
        recent.pop_front();
    }
    recent.push_back(item);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::observe::power_on;

    const NODE: NodeId = NodeId::worker(1);

    fn proven(stage: Stage, proof: &str) -> Event {
        Event::Reached {
            node: NODE,
            stage,
            proof: Some(proof.to_owned()),
        }
    }

    fn timeline(events: &[(u64, Event)]) -> Timeline {
        let mut timeline = Timeline::default();
        for (at, event) in events {
            timeline.add(Duration::from_secs(*at), event);
        }
        timeline
    }

    #[test]
    fn a_stage_counts_once_from_power_on_and_dates_its_prerequisites() {
        let timeline = timeline(&[
            (10, power_on()),
            (14, Event::reached(NODE, Stage::Booted)),
            (20, proven(Stage::CsrCreated, "csr")),
            (21, Event::reached(NODE, Stage::Authenticated)),
            (30, Event::reached(NODE, Stage::Booted)),
        ]);
        let stages = timeline.boot(NODE).unwrap().stages.iter();
        let stages: Vec<_> = stages.map(|(stage, at)| (*stage, at.as_secs())).collect();
        use Stage::*;
        assert_eq!(
            stages,
            [
                (Booted, 4),
                (ApiReached, 10),
                (Authenticated, 10),
                (CsrCreated, 10)
            ]
        );
        assert_eq!(timeline.stuck_at(NODE), Some(Configured));
    }

    #[test]
    fn the_node_object_of_an_earlier_boot_proves_nothing() {
        let mut events = vec![
            (0, power_on()),
            (5, proven(Stage::Ready, "first")),
            (10, power_on()),
            (11, proven(Stage::Ready, "first")),
        ];
        assert_eq!(timeline(&events).stuck_at(NODE), Some(Stage::Booted));
        events.push((15, proven(Stage::Registered, "second")));
        assert_eq!(timeline(&events).stuck_at(NODE), Some(Stage::Ready));
    }

    #[test]
    fn a_destroyed_node_has_everything_before_it_again() {
        let events = [
            (0, power_on()),
            (5, proven(Stage::Ready, "id")),
            (6, Event::Destroyed { node: NODE }),
        ];
        assert_eq!(timeline(&events).stuck_at(NODE), Some(Stage::Booted));
    }

    #[test]
    fn a_node_that_waits_for_its_next_boot_is_not_judged_by_its_last() {
        let mut events = vec![
            (0, power_on()),
            (5, proven(Stage::Ready, "id")),
            (6, Event::Queued { node: NODE }),
        ];
        assert_eq!(timeline(&events).stuck_at(NODE), Some(Stage::Booted));
        assert!(timeline(&events).boot(NODE).is_none());
        events.push((9, power_on()));
        assert!(timeline(&events).boot(NODE).is_some());
    }

    #[test]
    fn a_restored_node_can_panic() {
        let events = [
            (0, Event::Restored { node: NODE }),
            (
                1,
                Event::KernelPanic {
                    node: NODE,
                    text: String::new(),
                },
            ),
        ];
        assert!(timeline(&events).has_panicked(NODE) && !timeline(&events[..1]).has_panicked(NODE));
    }

    #[test]
    fn a_restored_node_has_joined_and_carries_no_times() {
        let timeline = timeline(&[
            (0, Event::Restored { node: NODE }),
            (1, proven(Stage::Ready, "id")),
        ]);
        assert!(timeline.boot(NODE).is_none() && timeline.stuck_at(NODE).is_none());
        assert_eq!(timeline.stuck_at(NodeId::worker(2)), Some(Stage::Booted));
    }
}
