//! What each event changes in a timeline.

use std::time::Duration;

use super::Timeline;
use crate::{
    BootRecord, Cluster, Event, NodeId, Occurrences, Seen, Stage,
    state::{JobState, Pool, Secrets, TokenJob},
};

const FAILED_PULLS_KEPT: usize = 128;
/// One line on a guest's console begins a boot.
const BOOTS_KEPT: usize = 256;

/// `None` if that changes nothing.
fn replace<T: PartialEq>(held: &mut T, new: T) -> Option<()> {
    (*held != new).then(|| *held = new)
}

impl Timeline {
    /// Returns whether the event was news.
    pub fn add(&mut self, at: Duration, event: &Event) -> bool {
        self.try_add(at, event.clone()).is_some()
    }

    fn try_add(&mut self, at: Duration, event: Event) -> Option<()> {
        match event {
            Event::Queued { node } => return self.queued.insert(node).then_some(()),
            Event::PoweredOn {
                node,
                cluster,
                token_id,
                unix_s,
                setting,
            } => {
                self.log_errors.remove(&node);
                self.static_pods.remove(&node);
                self.vips.remove(&node);
                self.members.remove(&node);
                self.installs.entry(node).or_default().began = None;
                if self.queued.remove(&node) {
                    self.turns.entry(node).or_default().push(at);
                }
                self.begin(
                    node,
                    BootRecord::new(at, unix_s, cluster, token_id, setting),
                );
            }
            Event::Rebooted { node, unix_s } => {
                let last = self.boot(node).or(self.snapshot_boots.get(&node))?;
                // An install or a reset ends with a restart, which is then no sign of trouble.
                let is_planned = self.is_rewritten_since(node, last.powered_on);
                let next = BootRecord {
                    restarts: if is_planned {
                        0
                    } else {
                        last.restarts.saturating_add(1)
                    },
                    ..BootRecord::new(
                        at,
                        unix_s,
                        last.cluster,
                        last.token_id.clone(),
                        last.setting.clone(),
                    )
                };
                if is_planned {
                    self.log_errors.remove(&node);
                }
                self.begin(node, next);
            }
            Event::Installing { node } => self.installs.entry(node).or_default().began = Some(at),
            Event::Installed { node } => self.installs.get_mut(&node)?.end(at)?,
            Event::Wiped { node } => self.installs.entry(node).or_default().rewritten = Some(at),
            Event::Members { node, members } => {
                replace(self.members.entry(node).or_default(), members)?
            }
            Event::Restored {
                node,
                token_id,
                setting,
            } => {
                let boot = BootRecord::new(at, 0.0, Cluster::Management, token_id, setting);
                self.snapshot_boots.insert(node, boot);
                self.nodes.entry(node).or_default();
                self.wake(node, at);
            }
            Event::PoweredOff { node } => self.presence_mut(node).is_off = true,
            Event::Paused { node } => self.presence_mut(node).is_paused = true,
            Event::Resumed { node } => {
                let presence = self.presence_mut(node);
                (presence.is_paused, presence.woken) = (false, at);
            }
            Event::Heartbeat { node } => self.hear(node, at),
            Event::Silent { node } => replace(&mut self.presence_mut(node).is_silent, true)?,
            Event::NodeStatus { node, status } => {
                replace(&mut self.presence_mut(node).status, Some(status))?
            }
            Event::Pods { cluster, pods } => self.add_pods(cluster, pods),
            Event::Reached { node, stage, proof } => {
                let Some((boot, earlier)) = self.nodes.get_mut(&node)?.split_last_mut() else {
                    let boot = self.snapshot_boots.get_mut(&node)?;
                    boot.reach(stage, at);
                    return boot.proofs.insert(proof?).then_some(());
                };
                let mut earlier = earlier.iter().chain(self.snapshot_boots.get(&node));
                let used = |proof: &String| earlier.any(|boot| boot.proofs.contains(proof));
                if proof.as_ref().is_some_and(used) {
                    return None;
                }
                boot.proofs.extend(proof);
                if !boot.reach(stage, at) {
                    return None;
                }
                if stage >= Stage::Registered {
                    self.hear(node, at);
                }
            }
            Event::LogError { node, log, text } => {
                self.log_errors.entry(node).or_default().add(at, log, text);
            }
            Event::KernelPanic { node, text } => match self.boot_mut(node) {
                Some(boot) if boot.kernel_panic.is_some() => return None,
                Some(boot) => boot.kernel_panic = Some(text),
                None => return self.restored_panics.insert(node).then_some(()),
            },
            Event::Destroyed { node } => {
                let was_queued = self.queued.remove(&node);
                match self.boot_mut(node) {
                    Some(boot) => boot.is_over = true,
                    None => return was_queued.then_some(()),
                }
            }
            Event::Refused {
                node,
                cluster,
                request,
            } => {
                let boot = self.boot_mut(node).filter(|boot| boot.cluster == cluster)?;
                let earlier = boot.refused.as_ref().map(|(_, seen)| *seen);
                boot.refused = Some((request, Occurrences::add(earlier, at)));
            }
            Event::NameTaken { node, of } => {
                let boot = self.boot_mut(node)?;
                boot.taken_name = Some((of, at));
                // Its request for that certificate was taken for the other node's.
                boot.reach(Stage::CsrIssued, at);
            }
            Event::AddressTaken { node, of, address } => {
                replace(&mut self.boot_mut(node)?.taken_address, Some((of, address)))?
            }
            Event::DiskLatency { node, slow_write } => match slow_write {
                Some(time) => drop(self.slow_disks.insert(node, (time, at))),
                None => drop(self.slow_disks.remove(&node)?),
            },
            Event::Tokens {
                cluster,
                ids,
                expired,
            } => {
                let has_expiries =
                    replace(self.expired_tokens.entry(cluster).or_default(), expired);
                let Some(seen) = Seen::if_changed(self.tokens.get(&cluster), ids, at) else {
                    return has_expiries;
                };
                self.tokens.insert(cluster, seen);
            }
            Event::ActiveJobs { count } => replace(&mut self.active_jobs, count)?,
            Event::TokenWriters { cluster, count } => {
                replace(self.token_writers.entry(cluster).or_default(), count)?
            }
            Event::Probed { node, join_checks } => {
                let boot = self.boot_mut(node)?;
                boot.join_checks = Some(Seen::after(boot.join_checks.as_ref(), join_checks, at));
            }
            Event::PullFailed { image, cause } => {
                let pull = (image, cause);
                if self.failed_pulls.contains(&pull) {
                    return None;
                }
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

    /// The first boot stays, and holds the proofs of those that are forgotten.
    fn begin(&mut self, node: NodeId, boot: BootRecord) {
        // A reset leaves a paused machine paused.
        let stays_paused = boot.restarts > 0 && self.presence_mut(node).is_paused;
        self.wake(node, boot.powered_on);
        self.presence_mut(node).is_paused = stays_paused;
        let boots = self.nodes.entry(node).or_default();
        if boots.len() == BOOTS_KEPT {
            let forgotten = boots.remove(1);
            boots[0].proofs.extend(forgotten.proofs);
        }
        boots.push(boot);
        *self.boot_counts.entry(node).or_default() += 1;
    }

    fn add_secrets(&mut self, at: Duration, secrets: Secrets) -> Option<()> {
        let earlier = self.secrets.replace(secrets.clone());
        let had = earlier.as_ref().and_then(|earlier| earlier.token.as_ref());
        if had.is_some() && had != secrets.token.as_ref() {
            self.token_changed = Some(at);
        }
        (earlier != Some(secrets)).then_some(())
    }

    fn add_token_jobs(&mut self, at: Duration, mut jobs: Vec<TokenJob>) -> Option<()> {
        let earlier = std::mem::take(&mut self.token_jobs);
        // A Job that has failed loses its pods, and may be deleted. It is the cause all the same.
        let is_failed = |job: &TokenJob| job.state == JobState::Failed;
        if jobs.is_empty() {
            jobs.extend(
                earlier
                    .values()
                    .map(|seen| seen.state.clone())
                    .filter(is_failed),
            );
        }
        for job in jobs
            .iter_mut()
            .filter(|job| is_failed(job) && job.crashes.is_none())
        {
            job.crashes = (earlier.get(&job.name)).and_then(|seen| seen.state.crashes.clone());
        }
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
            Some(_) => self.idle_scans = Some(Occurrences::add(self.idle_scans, at)),
        }
        (self.pool.replace(pool.clone()) != Some(pool)).then_some(())
    }

    fn boot_mut(&mut self, node: NodeId) -> Option<&mut BootRecord> {
        self.nodes.get_mut(&node)?.last_mut()
    }
}
