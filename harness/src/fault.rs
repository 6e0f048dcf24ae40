//! Breaks a lab on purpose, and undoes it. A fault changes the world, never the observations.

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, ListParams, ObjectMeta, Patch, PatchParams},
};

use std::collections::BTreeSet;

use crate::{
    lab::Lab,
    observe::cluster::TOKEN_SELECTOR,
    scenario::{Fault, Heal, Scenario},
    terms::{Cluster, NodeId},
    vm::Memory,
};

/// The faults that are in force.
pub struct Faults<'a> {
    scenario: &'a Scenario,
    active: Vec<Fault>,
    deleted_tokens: Vec<Secret>,
}

impl<'a> Faults<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        Faults {
            scenario,
            active: Vec::new(),
            deleted_tokens: Vec::new(),
        }
    }

    /// The nodes that have less than they need, on purpose.
    pub fn undersized(&self) -> BTreeSet<NodeId> {
        self.active
            .iter()
            .filter_map(Fault::shortfall)
            .flat_map(|(nodes, _)| nodes)
            .copied()
            .collect()
    }

    /// Returns once the fault has taken hold.
    pub async fn inject(&mut self, lab: &Lab, fault: &Fault) -> Result<()> {
        self.active.push(fault.clone());
        match fault {
            Fault::BootstrapTokenMissing => self.delete_tokens(lab).await?,
            Fault::UndersizedMemory { nodes, size } => {
                nodes
                    .iter()
                    .for_each(|node| lab.nodes.resize(*node, |machine| machine.memory = *size));
            }
            Fault::UndersizedDisk { nodes, size } => {
                nodes
                    .iter()
                    .for_each(|node| lab.nodes.resize(*node, |machine| machine.disk = *size));
            }
        }
        Ok(())
    }

    pub async fn heal(&mut self, lab: &Lab, which: Heal) -> Result<()> {
        let is_meant = |fault: &mut Fault| which == Heal::All || which == Heal::Only(fault.kind());
        let mut resized = BTreeSet::new();
        for fault in self.active.extract_if(.., is_meant).collect::<Vec<_>>() {
            let Some((nodes, _)) = fault.shortfall() else {
                self.restore_tokens(lab).await?;
                continue;
            };
            for (node, healthy) in self
                .scenario
                .machines()
                .filter(|(node, _)| nodes.contains(node))
            {
                lab.nodes.resize(node, |machine| match fault {
                    Fault::UndersizedDisk { .. } => machine.disk = healthy.disk,
                    _ => machine.memory = healthy.memory,
                });
                resized.insert(node);
            }
        }
        for node in resized {
            if let Some(spec) = lab.nodes.power_off(node).await {
                lab.nodes.power_on(spec, Memory::Anonymous).await?;
            }
        }
        Ok(())
    }

    async fn delete_tokens(&mut self, lab: &Lab) -> Result<()> {
        let cluster = self.scenario.workers.join;
        let secrets = system_secrets(lab, cluster).await?;
        self.deleted_tokens = secrets
            .list(&ListParams::default().fields(TOKEN_SELECTOR))
            .await?
            .items;
        for token in &self.deleted_tokens {
            secrets
                .delete(&token.name_any(), &DeleteParams::default())
                .await
                .context("cannot delete a token")?;
        }
        until_tokens(lab, cluster, BTreeSet::is_empty).await;
        Ok(())
    }

    async fn restore_tokens(&mut self, lab: &Lab) -> Result<()> {
        let cluster = self.scenario.workers.join;
        let secrets = system_secrets(lab, cluster).await?;
        for token in std::mem::take(&mut self.deleted_tokens) {
            let name = token.name_any();
            let fresh = Secret {
                metadata: ObjectMeta {
                    name: Some(name.clone()),
                    ..ObjectMeta::default()
                },
                ..token
            };
            let restored = secrets
                .patch(
                    &name,
                    &PatchParams::apply("muster").force(),
                    &Patch::Apply(fresh),
                )
                .await;
            restored.context("cannot put a token back")?;
            let id = name.trim_start_matches("bootstrap-token-");
            until_tokens(lab, cluster, |ids| ids.contains(id) || id == name).await;
        }
        Ok(())
    }
}

async fn system_secrets(lab: &Lab, cluster: Cluster) -> Result<Api<Secret>> {
    Ok(Api::namespaced(
        lab.api(cluster).await?.client.clone(),
        "kube-system",
    ))
}

/// Waits for the lab's own watch to agree, so that the next step is not judged on old news.
async fn until_tokens(lab: &Lab, cluster: Cluster, condition: impl Fn(&BTreeSet<String>) -> bool) {
    lab.site
        .journal
        .until(|timeline| condition(&timeline.tokens.get(&cluster)?.1).then_some(()))
        .await;
}
