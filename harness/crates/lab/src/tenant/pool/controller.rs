//! The pool's controller: a VM per replica, and a status that follows the tenant's Nodes.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::Result;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{
    Api,
    api::{DeleteParams, DynamicObject, ListParams, Patch, PatchParams},
};
use muster_collect::{joins::ReadyNodes, watch::RETRY};
use muster_core::{NodeId, Stage, Timeline};
use muster_scenario::{Layout, Workers};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{Machine, health, name, pools, scaler::Scaler, spec::Spec};
use crate::{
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
}

#[derive(Default)]
struct State {
    machines: BTreeMap<NodeId, Origin>,
    has_control_plane: bool,
    replaced: u32,
    scaler: Scaler,
}

struct Origin {
    created: Duration,
    token_revision: String,
}

impl Controller {
    pub async fn run(mut self) -> Result<()> {
        let has_control_plane = self.server.borrow().is_some();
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
                () = sleep(RETRY), if unreported => {}
                () = sleep_until(next_scan), if has_timers => {}
            }
            spec = pool.as_ref().map(Spec::of).unwrap_or_default();
            let health = self.reconcile(&spec, &mut state).await?;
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

    async fn reconcile(&mut self, spec: &Spec, state: &mut State) -> Result<health::Finding> {
        let target = spec.replicas.min(self.workers.for_tenant());
        let check = |this: &Self, state: &State| {
            let check = spec.health_check.as_ref();
            check
                .map(|it| it.check(&this.survey(state)))
                .unwrap_or_default()
        };
        let health = check(self, state);
        let is_doomed = |node: &NodeId, origin: &Origin| {
            node.number > target
                || origin.token_revision != spec.token_revision
                || (health.stopped.is_none() && health.overdue.contains(node))
        };
        let doomed = state
            .machines
            .extract_if(.., |node, origin| is_doomed(node, origin));
        for (node, _) in doomed.collect::<Vec<_>>() {
            self.remove(node).await?;
            state.replaced += u32::from(node.number <= target);
        }
        // Like Cluster API, it makes no worker for a control plane that has never been up.
        state.has_control_plane |= self.server.borrow().is_some();
        let wanted = (1..=target)
            .map(NodeId::worker)
            .filter(|_| state.has_control_plane);
        let missing: Vec<_> = wanted
            .filter(|node| !state.machines.contains_key(node))
            .collect();
        if !missing.is_empty() {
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

    async fn remove(&mut self, node: NodeId) -> Result<()> {
        self.nodes.destroy(node).await?;
        let objects = Api::<Node>::all(self.tenant.client.clone());
        let forget = async {
            // It may never have registered.
            drop(
                objects
                    .delete(&node.to_string(), &DeleteParams::default())
                    .await,
            );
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
        let pods = Api::<Pod>::all(self.tenant.client.clone());
        let homeless = ListParams::default().fields("spec.nodeName=,status.phase=Pending");
        // What fails now is tried again at the next scan.
        let Ok(Ok(pending)) = timeout(CALL_LIMIT, pods.list_metadata(&homeless)).await else {
            return;
        };
        let (machines, pending) = (self.survey(state), pending.items.len() as u32);
        if let Some(size) = state.scaler.scan(settings, &machines, pending) {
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
        let all_in = ready == usize::from(spec.replicas);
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
            "replicas": state.machines.len(),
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
