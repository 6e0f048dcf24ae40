//! Breaks a lab on purpose, and undoes it. A fault changes the world, never the observations.

mod cloud;
mod config_faults;
mod control_planes;
mod etcd;
mod hosted;
mod kube_proxy;
mod machines;
mod network;
mod permissions;
mod timing;
mod tokens;
mod undo;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, anyhow};
use muster_core::{Error, NodeId, Result};
use muster_scenario::{Effect, Fault, Heal, Injection};
use tracing::info;
use undo::{Applied, Restart, Undo};

use crate::{lab::Lab, net::address::address_of};

/// The faults that are in force.
#[derive(Default)]
pub struct Faults(Vec<Active>);

struct Active {
    fault: Fault,
    /// One for each of its nodes, or one for its cluster.
    undos: Vec<(Option<NodeId>, Undo)>,
}

/// Carries an effect out, on one node if it is of nodes.
async fn apply(lab: &mut Lab, effect: &Effect, node: Option<NodeId>) -> Result<Applied> {
    let (cluster, node) = (lab.scenario().workers.join, || {
        node.context("the fault has no node")
    });
    match effect.clone() {
        Effect::Token(fault) => tokens::apply(lab, cluster, fault).await,
        Effect::Forbid(permission) => permissions::apply(lab, cluster, permission).await,
        Effect::Config(fault) => config_faults::apply(lab, node()?, fault),
        Effect::Network(impairment) => Ok(network::apply(lab, node()?, impairment)),
        Effect::Vm(fault) => machines::apply(lab, node()?, fault).await,
        Effect::Memory(size) => machines::shrink(lab, node()?, |it| &mut it.memory, size),
        Effect::Disk(size) => machines::shrink(lab, node()?, |it| &mut it.disk, size),
        Effect::ControlPlanes(fault) => Ok(control_planes::apply(lab, fault)),
        Effect::VipHolderOff => control_planes::power_off_vip_holder(lab).await,
        Effect::ControllerManagerDown => hosted::crash_controller_manager(lab).await,
        Effect::ApiServerKilled => hosted::kill_api_server(lab).await,
        Effect::EtcdOverQuota => Ok(etcd::raise_quota_alarm()),
        Effect::KubeProxyWrongEndpoint => Ok(kube_proxy::misdirect(cluster)),
        Effect::CloudTaint => cloud::taint(lab, cluster, node()?),
    }
}

impl Faults {
    pub fn in_force(&self) -> impl Iterator<Item = &Fault> {
        self.0.iter().map(|active| &active.fault)
    }

    /// The nodes whose hardware is short or failing, on purpose.
    pub fn may_panic(&self) -> BTreeSet<NodeId> {
        let faults = self.in_force().filter(|fault| fault.may_panic_kernels());
        faults.flat_map(|fault| &fault.nodes).copied().collect()
    }

    /// With a stage, each node gets the fault as it reaches that, and a cluster as the first worker does.
    pub async fn inject(&mut self, lab: &mut Lab, injection: &Injection) -> Result<()> {
        let (fault, Some(stage)) = (&injection.fault, injection.at) else {
            return self.inject_now(lab, &injection.fault).await;
        };
        let mut awaited: BTreeSet<_> = fault.nodes.iter().copied().collect();
        if awaited.is_empty() {
            let workers = lab.scenario().workers.ids();
            timing::next_at(&lab.context, &workers.collect(), stage).await?;
            return self.inject_now(lab, fault).await;
        }
        while !awaited.is_empty() {
            let node = timing::next_at(&lab.context, &awaited, stage).await?;
            awaited.remove(&node);
            self.inject_now(lab, &fault.aimed_at(node)).await?;
        }
        Ok(())
    }

    /// Fails for a fault of the network that has met no traffic, as the run then shows nothing of it.
    pub fn check_took_hold(&self, lab: &Lab, which: Heal) -> Result<()> {
        for fault in self.in_force().filter(|it| which.covers(it.kind)) {
            let Effect::Network(impairment) = fault.effect else {
                continue;
            };
            let has_met =
                |node: &NodeId| lab.context.network.has_acted(address_of(*node), impairment);
            if !fault.nodes.iter().any(has_met) {
                return Err(Error::failed(anyhow!(
                    "{fault} never took hold: no traffic met it"
                )));
            }
        }
        Ok(())
    }

    /// If it fails, the faults stay in force with their undos, for another try.
    pub async fn heal(&mut self, lab: &mut Lab, which: Heal) -> Result<()> {
        let mut restarts = BTreeMap::new();
        for active in self.0.iter().filter(|it| which.covers(it.fault.kind)) {
            info!(fault = %active.fault, "reverting");
            for (node, undo) in &active.undos {
                undo.revert.run(lab).await?;
                if let Some(node) = node {
                    let needed = restarts.entry(*node).or_insert(Restart::None);
                    *needed = undo.restart.max(*needed);
                }
            }
        }
        for (node, restart) in restarts {
            match restart {
                Restart::None => {}
                Restart::PowerCycle => lab.nodes.power_cycle(node).await?,
                Restart::Replace => lab.nodes.replace(node).await?,
            }
        }
        self.0.retain(|it| !which.covers(it.fault.kind));
        Ok(())
    }

    /// Returns once the fault is in place.
    async fn inject_now(&mut self, lab: &mut Lab, fault: &Fault) -> Result<()> {
        info!(%fault, "injecting");
        // A fault that leaves nothing to heal is not kept.
        let mut discarded = Vec::new();
        let list = if fault.lasts() {
            &mut self.0
        } else {
            &mut discarded
        };
        let active = list.push_mut(Active {
            fault: fault.clone(),
            undos: Vec::new(),
        });
        let cluster = fault.nodes.is_empty().then_some(None);
        for node in fault.nodes.iter().copied().map(Some).chain(cluster) {
            let Applied { undo, finish } = apply(lab, &fault.effect, node).await?;
            active.undos.push((node, undo));
            if let Some(finish) = finish {
                finish.run(lab).await?;
            }
        }
        Ok(())
    }
}
