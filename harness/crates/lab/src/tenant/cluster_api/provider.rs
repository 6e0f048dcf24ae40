//! Cluster API's infrastructure provider: a VM for each infrastructure machine, from its bootstrap data.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Result, anyhow};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, ResourceExt, api::DynamicObject, runtime::watcher::Config};
use muster_collect::{
    api::secret_text,
    watch::{Objects, RETRY, Watch},
};
use muster_core::NodeId;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{api, bootstrap_data, merge};
use crate::{
    addons::ClusterAddons,
    cluster::ClusterApi,
    context::LabContext,
    guest::Join,
    net::Backend,
    nodes::plan,
    tenant::{Tenant, kinds::Kind, workers::Machines},
    vm::Memory,
};

const FINALIZER: &str = "muster.test/vm";
const SCHEME: &str = "muster://";

pub struct Provider {
    context: Arc<LabContext>,
    secrets: Api<Secret>,
    owners: Api<DynamicObject>,
    tenant: ClusterApi,
    /// The tenant's API server, whenever it is ready.
    server: Backend,
    addons: ClusterAddons,
    join: Join,
    machines: Machines,
    requests: Api<DynamicObject>,
    /// By the name of their infrastructure machine.
    vms: BTreeMap<String, NodeId>,
}

/// The worker that a Machine has been given.
pub fn node_of(machine: &DynamicObject) -> Option<NodeId> {
    let id = machine.data["spec"]["providerID"].as_str()?;
    id.strip_prefix(SCHEME)?.split('/').next()?.parse().ok()
}

/// With the name in it, the Node of a machine that was replaced is not taken for its successor's.
fn provider_id(node: NodeId, name: &str) -> String {
    format!("{SCHEME}{node}/{name}")
}

impl Provider {
    pub fn new(
        tenant: &Tenant,
        context: Arc<LabContext>,
        machines: Machines,
        kind: Kind,
    ) -> Provider {
        Provider {
            context,
            secrets: Api::namespaced(tenant.management.client.clone(), tenant.namespace()),
            owners: api(tenant, "Machine"),
            tenant: tenant.api.clone(),
            server: tenant.server.subscribe(),
            addons: tenant.addons.clone(),
            join: tenant.access.join(),
            machines,
            requests: kind.api(&tenant.management, tenant.namespace()),
            vms: BTreeMap::new(),
        }
    }

    pub async fn run(mut self) -> Result<()> {
        // As real providers do, it makes no worker for a control plane that has never been up.
        drop(self.server.wait_for(Option::is_some).await?);
        let mut request_watch = Watch::new(self.requests.clone(), Config::default());
        let mut owner_watch = Watch::new(self.owners.clone(), Config::default());
        let (mut requests, mut owners, mut has_failed) = (Objects::new(), Objects::new(), false);
        loop {
            tokio::select! {
                found = request_watch.next() => requests.clone_from(found),
                found = owner_watch.next() => owners.clone_from(found),
                () = sleep(RETRY), if has_failed => {}
            }
            has_failed = match self.reconcile(&requests, &owners).await {
                Ok(()) => false,
                Err(error) if error.is::<kube::Error>() => {
                    tracing::debug!(%error, "the provider tries again");
                    true
                }
                Err(error) => return Err(error),
            };
        }
    }

    async fn reconcile(
        &mut self,
        requests: &Objects<DynamicObject>,
        owners: &Objects<DynamicObject>,
    ) -> Result<()> {
        let (doomed, mut wanted): (Vec<_>, Vec<_>) = requests
            .values()
            .partition(|it| it.metadata.deletion_timestamp.is_some());
        let unwanted = self
            .vms
            .extract_if(.., |name, _| wanted.iter().all(|it| it.name_any() != *name));
        for (_, node) in unwanted.collect::<Vec<_>>() {
            self.machines.nodes.destroy(node).await?;
        }
        for request in doomed {
            self.change(request, json!({"metadata": {"finalizers": null}}))
                .await?;
        }
        // So that the newest, which a scale-down takes first, has the highest number.
        wanted.sort_by_key(|it| it.creation_timestamp());
        for request in wanted
            .into_iter()
            .filter(|it| it.data["status"]["ready"] != true)
        {
            let owner = owners
                .values()
                .find(|it| it.data["spec"]["infrastructureRef"]["name"] == request.name_any());
            if let Some(secret) =
                owner.and_then(|it| it.data["spec"]["bootstrap"]["dataSecretName"].as_str())
            {
                self.provision(request, secret).await?;
            }
        }
        Ok(())
    }

    async fn provision(&mut self, request: &DynamicObject, secret: &str) -> Result<()> {
        let name = request.name_any();
        if !self.vms.contains_key(&name) {
            let data = secret_text(&self.secrets.get(secret).await?, "value").unwrap_or_default();
            match self
                .free_worker()
                .and_then(|node| Ok((node, bootstrap_data::join(&data, &self.join)?)))
            {
                Ok((node, join)) => {
                    self.change(request, json!({"metadata": {"finalizers": [FINALIZER]}}))
                        .await?;
                    self.power_on(node, &name, join, data).await?;
                }
                Err(why) => return self.refuse(request, &format!("{why:#}")).await,
            }
        }
        let id = self.vms.get(&name).map(|node| provider_id(*node, &name));
        let done =
            json!({"spec": {"providerID": id}, "status": {"ready": true, "conditions": null}});
        self.change(request, done).await
    }

    fn free_worker(&self) -> Result<NodeId> {
        let most = self.machines.workers.for_tenant();
        let free = (1..=most)
            .map(NodeId::worker)
            .find(|node| self.vms.values().all(|it| it != node));
        free.ok_or_else(|| anyhow!("no VM is left of the {most} that `workers.count` allows; a rollout needs a spare one"))
    }

    async fn power_on(
        &mut self,
        node: NodeId,
        name: &str,
        mut join: Join,
        data: String,
    ) -> Result<()> {
        join.services = self.addons.install(&self.tenant).await?;
        let mut spec = plan::worker(node, &self.machines.workers, &join);
        spec.bootstrap_data = Some(bootstrap_data::with_lab_addresses(data));
        spec.kubelet_args
            .insert("provider-id".into(), provider_id(node, name));
        self.machines
            .nodes
            .power_on(spec, Memory::Anonymous)
            .await?;
        self.vms.insert(name.to_owned(), node);
        Ok(())
    }

    /// Cluster API repeats the condition on the Machine.
    async fn refuse(&self, request: &DynamicObject, why: &str) -> Result<()> {
        if request.data["status"]["conditions"][0]["message"] == why {
            return Ok(());
        }
        self.context.note(format!(
            "the Machine {} gets no VM: {why}",
            request.name_any()
        ));
        let condition = json!({
            "type": "Ready",
            "status": "False",
            "severity": "Error",
            "reason": "NoVM",
            "message": why,
            "lastTransitionTime": format!("{:.0}", jiff::Timestamp::now()),
        });
        self.change(request, json!({"status": {"conditions": [condition]}}))
            .await
    }

    async fn change(&self, request: &DynamicObject, patch: Value) -> Result<()> {
        match merge(&self.requests, &request.name_any(), patch).await {
            // The watch is about to say that it has gone.
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
            changed => Ok(changed?),
        }
    }
}
