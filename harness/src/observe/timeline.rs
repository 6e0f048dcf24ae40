//! The sum of a lab's events. All moments count from the start of the journal.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use super::{
    BootRecord, Complaint, Event, Sightings,
    complaints::Complaints,
    state::{Pool, Release, Secrets, StaticPods, TokenJob, Vip},
};
use crate::terms::{Cluster, NodeId, Role, Stage};

const FAILED_PULLS_KEPT: usize = 128;

#[derive(Clone, Default)]
pub struct Timeline {
    /// Oldest boot first. A restored node has none.
    pub nodes: BTreeMap<NodeId, Vec<BootRecord>>,
    /// The token ids of each cluster.
    pub tokens: BTreeMap<Cluster, Seen<BTreeSet<String>>>,
    /// When each node that had to wait for its turn got it, each time.
    pub turns: BTreeMap<NodeId, Vec<Duration>>,
    /// The images that the registry could not get, each with the cause.
    pub failed_pulls: VecDeque<(String, String)>,
    pub static_pods: BTreeMap<NodeId, Seen<StaticPods>>,
    pub vips: BTreeMap<NodeId, Seen<Vip>>,
    pub release: Option<Seen<Release>>,
    pub secrets: Option<Secrets>,
    /// When the token among those Secrets last gave way to another.
    pub token_changed: Option<Duration>,
    pub token_jobs: BTreeMap<String, Seen<TokenJob>>,
    pub pool: Option<Pool>,
    /// The scans in which the pool's scaler passed pods over, since it last backed off.
    pub idle_scans: Option<Sightings>,
    /// Since the node got power: in a boot loop, the cause is in the boot before.
    complaints: BTreeMap<NodeId, Complaints>,
    /// Restored nodes have no boot to hold it.
    restored_panics: BTreeSet<NodeId>,
    queued: BTreeSet<NodeId>,
}

/// The latest state of something, and when it was seen to be so.
#[derive(Clone)]
pub struct Seen<T> {
    pub state: T,
    pub when: Sightings,
}

impl<T: PartialEq> Seen<T> {
    fn after(earlier: Option<&Seen<T>>, state: T, at: Duration) -> Seen<T> {
        let same = earlier.filter(|earlier| earlier.state == state);
        let when = Sightings::add(same.map(|same| same.when), at);
        Seen { state, when }
    }

    fn if_changed(earlier: Option<&Seen<T>>, state: T, at: Duration) -> Option<Seen<T>> {
        Some(Seen::after(earlier, state, at)).filter(|seen| seen.when.count == 1)
    }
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

    /// The latest first.
    pub fn complaints(&self, node: NodeId) -> impl Iterator<Item = &Complaint> {
        let own = self.complaints.get(&node).into_iter();
        own.flat_map(Complaints::latest_first)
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
                setting,
            } => {
                self.complaints.remove(&node);
                self.static_pods.remove(&node);
                self.vips.remove(&node);
                if self.queued.remove(&node) {
                    self.turns.entry(node).or_default().push(at);
                }
                self.nodes
                    .entry(node)
                    .or_default()
                    .push(BootRecord::new(at, unix_s, cluster, token_id, setting));
            }
            Event::Rebooted { node, unix_s } => {
                let last = self.boot(node)?;
                let next = BootRecord {
                    restarts: last.restarts + 1,
                    ..BootRecord::new(
                        at,
                        unix_s,
                        last.cluster,
                        last.token_id.clone(),
                        last.setting.clone(),
                    )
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
                self.complaints.entry(node).or_default().add(at, log, text);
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
                let earlier = boot.refused.as_ref().map(|(_, seen)| *seen);
                boot.refused = Some((request, Sightings::add(earlier, at)));
            }
            Event::Tokens { cluster, ids } => {
                let seen = Seen::if_changed(self.tokens.get(&cluster), ids, at)?;
                self.tokens.insert(cluster, seen);
            }
            Event::PullFailed { image, cause } => {
                let pull = (image, cause);
                (!self.failed_pulls.contains(&pull)).then_some(())?;
                if self.failed_pulls.len() == FAILED_PULLS_KEPT {
                    self.failed_pulls.pop_front();
                }
                self.failed_pulls.push_back(pull);
            }
            Event::StaticPods { node, pods } => {
                let seen = Seen::after(self.static_pods.get(&node), pods, at);
                self.static_pods.insert(node, seen);
            }
            Event::Vip { node, vip } => {
                self.vips
                    .insert(node, Seen::after(self.vips.get(&node), vip, at));
            }
            Event::Release(release) => {
                self.release = Some(Seen::if_changed(self.release.as_ref(), release, at)?);
            }
            Event::Secrets(secrets) => self.add_secrets(at, secrets)?,
            Event::TokenJobs { jobs } => self.add_token_jobs(at, jobs)?,
            Event::Pool(pool) => self.add_pool(at, pool)?,
            Event::PoolGone => drop(self.pool.take()?),
            Event::Diagnosed { .. } => return None,
            Event::RegistrationCost { node, cpu } => {
                self.boot_mut(node)?.registration_cost = Some(cpu)
            }
        }
        Some(())
    }

    fn add_secrets(&mut self, at: Duration, secrets: Secrets) -> Option<()> {
        let earlier = self.secrets.replace(secrets.clone());
        let had = earlier.as_ref().and_then(|earlier| earlier.token.as_ref());
        if had.is_some() && had != secrets.token.as_ref() {
            self.token_changed = Some(at);
        }
        (earlier != Some(secrets)).then_some(())
    }

    fn add_token_jobs(&mut self, at: Duration, jobs: Vec<TokenJob>) -> Option<()> {
        let earlier = std::mem::take(&mut self.token_jobs);
        let is_news = !earlier.values().map(|seen| &seen.state).eq(&jobs);
        for job in jobs {
            let seen = Seen::after(earlier.get(&job.name), job, at);
            self.token_jobs.insert(seen.state.name.clone(), seen);
        }
        is_news.then_some(())
    }

    fn add_pool(&mut self, at: Duration, pool: Pool) -> Option<()> {
        let scans = |pool: &Pool| pool.backoff.as_ref().map(|backoff| backoff.scans);
        match scans(&pool) {
            None | Some(0) => self.idle_scans = None,
            now if now == self.pool.as_ref().and_then(scans) => {}
            Some(_) => self.idle_scans = Some(Sightings::add(self.idle_scans, at)),
        }
        (self.pool.replace(pool.clone()) != Some(pool)).then_some(())
    }

    fn boot_mut(&mut self, node: NodeId) -> Option<&mut BootRecord> {
        self.nodes.get_mut(&node)?.last_mut()
    }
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
