//! The pool's controller: a VM per replica, and a status that follows the tenant's Nodes.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use kube::api::{DynamicObject, Patch, PatchParams};
use muster_collect::{hosting::autoscaler::pending_pods, joins::ReadyNodes, watch::RETRY};
use muster_core::{NodeId, Stage, Timeline};
use muster_scenario::{Layout, Workers};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{Machine, health, name, pools, scaler::Scaler, spec::Spec};
use crate::{
    addons::ClusterAddons,
    cluster::ClusterApi,
    context::LabContext,
    guest::Join,
    net::Backend,
    nodes::{Nodes, plan},
    tenant::access,
    vm::Memory,
};

const SCAN_INTERVAL: Duration = Duration::from_secs(2);
/// A tenant that is down must not stop the pool.
const CALL_LIMIT: Duration = Duration::from_secs(10);

pub struct Controller {
    pub context: Arc<LabContext>,
    pub management: ClusterApi,
    pub tenant: ClusterApi,
    /// The tenant's API server, whenever it is ready.
    pub server: Backend,
    pub ready: ReadyNodes,
    pub nodes: Arc<Nodes>,
    pub workers: Workers,
    pub join: Join,
    pub addons: ClusterAddons,
}

#[derive(Default)]
struct State {
    machines: BTreeMap<NodeId, Origin>,
    has_control_plane: bool,
    replaced: u32,
    scaler: Scaler,
    /// The machines that the pool has no room for, until their pods have left.
    draining: BTreeSet<NodeId>,
}

/// Each ends with its node, once that can go.
type Drains = FuturesUnordered<BoxFuture<'static, NodeId>>;

struct Origin {
    created: Duration,
    token_revision: String,
}

impl Controller {
    pub async fn run(mut self) -> Result<()> {
        let has_control_plane = self.server.borrow().is_some();
        let mut drains = Drains::new();
        let mut watch = super::watch(&self.management);
        let (mut pool, mut state) = (
            None::<DynamicObject>,
            State {
                has_control_plane,
                ..State::default()
            },
        );
        let (mut spec, mut unreported, mut next_scan) = (Spec::default(), false, Instant::now());
        loop {
            let has_timers = spec.health_check.is_some() || spec.scaler.is_some();
            tokio::select! {
                found = watch.next() => pool = found.values().next().cloned(),
                Ok(()) = self.ready.changed() => {}
                Ok(()) = self.server.changed() => {}
                Some(node) = drains.next() => {
                    state.draining.remove(&node);
                    self.remove(node).await?;
                }
                () = sleep(RETRY), if unreported => {}
                () = sleep_until(next_scan), if has_timers => {}
            }
            spec = pool.as_ref().map(Spec::of).unwrap_or_default();
            let health = self.reconcile(&spec, &mut state, &mut drains).await?;
            if Instant::now() >= next_scan {
                self.scan(&spec, &mut state).await;
                next_scan = Instant::now() + SCAN_INTERVAL;
            }
            let status = self.status(&spec, &state, &health);
            unreported = match &pool {
                Some(pool) if !agrees(&pool.data["status"], &status) => !self.report(status).await,
                _ => false,
            };
        }
    }

    async fn reconcile(
        &mut self,
        spec: &Spec,
        state: &mut State,
        drains: &mut Drains,
    ) -> Result<health::Finding> {
        let members = spec.members(self.workers.for_tenant());
        let check = |this: &Self, state: &State| {
            let check = spec.health_check.as_ref();
            check
                .map(|it| it.check(&this.survey(state)))
                .unwrap_or_default()
        };
        for (node, _) in state
            .machines
            .extract_if(.., |node, _| !members.contains(node))
        {
            state.draining.insert(node);
            drains.push(self.drain(node));
        }
        let health = check(self, state);
        let is_doomed = |node: &NodeId, origin: &Origin| {
            origin.token_revision != spec.token_revision
                || (health.stopped.is_none() && health.overdue.contains(node))
        };
        let doomed = state
            .machines
            .extract_if(.., |node, origin| is_doomed(node, origin));
        for (node, _) in doomed.collect::<Vec<_>>() {
            self.remove(node).await?;
            state.replaced += 1;
        }
        // Like Cluster API, it makes no worker for a control plane that has never been up.
        state.has_control_plane |= self.server.borrow().is_some();
        let wanted = members.into_iter().filter(|_| state.has_control_plane);
        let missing: Vec<_> = wanted
            .filter(|node| !state.machines.contains_key(node) && !state.draining.contains(node))
            .collect();
        if !missing.is_empty() {
            self.join.services = self.addons.install(&self.tenant).await?;
            let token = access::current_token(&self.management, &Layout::built_in()).await;
            self.join.token = token.unwrap_or_else(|| self.join.token.clone());
        }
        for node in missing {
            let (created, token_revision) =
                (self.context.journal.now(), spec.token_revision.clone());
            let worker = plan::worker(node, &self.workers, &self.join);
            self.nodes.power_on(worker, Memory::Anonymous).await?;
            state.machines.insert(
                node,
                Origin {
                    created,
                    token_revision,
                },
            );
        }
        Ok(check(self, state))
    }

    /// Like Cluster API, it waits for disruption budgets without end, and not for a node that is away.
    fn drain(&self, node: NodeId) -> BoxFuture<'static, NodeId> {
        let (tenant, journal) = (self.tenant.clone(), self.context.journal.clone());
        async move {
        let is_away = |seen: &Timeline| (!seen.stands_at(node, Stage::Ready)).then_some(());
        tokio::select! {
            biased;
            () = journal.until(is_away) => node,
            () = tenant.drain(node, |obstacle| tracing::debug!(%node, %obstacle, "draining")) => node,
        }
    }.boxed()
    }

    async fn remove(&mut self, node: NodeId) -> Result<()> {
        self.nodes.destroy(node).await?;

        let forget = async {
            drop(self.tenant.delete_node(node).await);
            // Or its successor would be taken for Ready.
            drop(self.ready.wait_for(|ready| !ready.contains(&node)).await);
        };
        drop(timeout(CALL_LIMIT, forget).await);
        Ok(())
    }

    async fn scan(&self, spec: &Spec, state: &mut State) {
        let Some(settings) = &spec.scaler else {
            state.scaler = Scaler::default();
            return;
        };
        // What fails now is tried again at the next scan.
        let Ok(Ok(pending)) = timeout(CALL_LIMIT, pending_pods(&self.tenant.client)).await else {
            return;
        };
        let mut machines = self.survey(state);
        let members = spec.members(self.workers.for_tenant());
        machines.sort_by_key(|machine| members.iter().position(|it| *it == machine.node));
        let now = self.context.journal.now().div_f64(self.context.time_scale);
        if let Some(size) = state.scaler.scan(settings, &machines, pending, now) {
            drop(super::scale(&self.management, size).await);
        }
    }

    fn survey(&self, state: &State) -> Vec<Machine> {
        let (now, ready) = (self.context.journal.now(), self.ready.borrow().clone());
        let machine = |seen: &Timeline, node: NodeId, origin: &Origin| {
            // Waiting for a turn to boot is the host's doing.
            let turn = seen
                .turns
                .get(&node)
                .and_then(|turns| turns.last().copied())
                .unwrap_or_default();
            let began = if seen.is_queued(node) {
                now
            } else {
                turn.max(origin.created)
            };
            Machine {
                node,
                age: now.saturating_sub(began).div_f64(self.context.time_scale),
                has_node: seen.is_past(node, Stage::Registered) || ready.contains(&node),
                is_ready: ready.contains(&node),
            }
        };
        self.context.journal.read(|seen| {
            let machines = state.machines.iter();
            machines
                .map(|(node, origin)| machine(seen, *node, origin))
                .collect()
        })
    }

    /// Helm reads `observedGeneration` and `Reconciling`.
    fn status(&self, spec: &Spec, state: &State, health: &health::Finding) -> Value {
        let ready = self.survey(state).iter().filter(|it| it.is_ready).count();
        let all_in = ready == usize::from(spec.replicas) && state.draining.is_empty();
        let reason = if all_in {
            "NodesReady"
        } else {
            "WaitingForNodes"
        };
        let message = format!("{ready} of {} nodes are Ready", spec.replicas);
        let mut conditions = vec![
            condition("Ready", all_in, reason, &message),
            condition("Reconciling", !all_in, reason, &message),
        ];
        conditions.extend(
            (health.stopped.as_ref())
                .map(|why| condition("RemediationAllowed", false, "TooManyUnhealthy", why)),
        );
        json!({
            "observedGeneration": spec.generation,
            "replicas": state.machines.len() + state.draining.len(),
            "readyReplicas": ready,
            "overdueReplicas": health.overdue.len(),
            "replacedMachines": state.replaced,
            "scalerBackoff": state.scaler.backoff,
            "conditions": conditions,
        })
    }

    async fn report(&self, status: Value) -> bool {
        let (pools, patch) = (
            pools(&self.management),
            Patch::Merge(json!({"status": status})),
        );
        (pools
            .patch_status(&name(), &PatchParams::default(), &patch)
            .await)
            .is_ok()
    }
}

fn condition(kind: &str, holds: bool, reason: &str, message: &str) -> Value {
    let status = if holds { "True" } else { "False" };
    json!({"type": kind, "status": status, "reason": reason, "message": message})
}

/// A null in a patch stands for a field that is absent.
fn agrees(stored: &Value, status: &Value) -> bool {
    let mut fields = status.as_object().into_iter().flatten();
    fields.all(|(key, value)| stored[key] == *value)
}
