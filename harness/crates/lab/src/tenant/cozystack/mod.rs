//! The tenant of Cozystack's own chart, which Flux installs as it is.

mod control_plane;
mod post_render;

use std::{fmt::Debug, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::{
    NamespaceResourceScope,
    api::{apps::v1::Deployment, batch::v1::Job},
};
use kube::{Api, Resource, ResourceExt};
use muster_collect::{hosting::jobs, watch::Watch};
use muster_core::{Accel, state::JobState};
use muster_images::KubernetesVersion;
use muster_scenario::{Chart, Layout, OwnTenant, ReleaseId, WaitStrategy, Workers};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    Tenant,
    cluster_api::{Contract, MachineDeployment},
    deployer::Deployer,
    flux::Flux,
    helm::CHART,
    kinds::Kind,
    own_chart::add_chart,
    stack::TenantStack,
    workers::WorkerSource,
};
use crate::{cache::key::Key, cluster::ClusterApi, context::LabContext, pki::Identity};

static KUBEVIRT: Contract = Contract {
    control_plane: Kind::control_plane("KamajiControlPlane"),
    cluster: Some(Kind::infrastructure("KubevirtCluster")),
    machine: Kind::infrastructure("KubevirtMachine"),
    template: Kind::infrastructure("KubevirtMachineTemplate"),
};

/// The chart uses these too, and nothing acts on them.
const STORED: [Kind; 6] = [
    Kind {
        group: "cert-manager.io",
        version: "v1",
        name: "Issuer",
    },
    Kind {
        group: "cert-manager.io",
        version: "v1",
        name: "Certificate",
    },
    Kind {
        group: "cilium.io",
        version: "v2",
        name: "CiliumNetworkPolicy",
    },
    Kind {
        group: "cozystack.io",
        version: "v1alpha1",
        name: "WorkloadMonitor",
    },
    // The chart's OIDC hook fails without these, even with OIDC off.
    Kind {
        group: "v1.edp.epam.com",
        version: "v1",
        name: "KeycloakClient",
    },
    Kind {
        group: "v1.edp.epam.com",
        version: "v1",
        name: "KeycloakClientScope",
    },
];

pub struct Cozystack {
    pub own: OwnTenant,
    pub workers: Workers,
}

#[async_trait]
impl TenantStack for Cozystack {
    fn chart(&self) -> Chart {
        self.own.chart.clone()
    }

    fn layout(&self) -> Layout {
        self.own.layout.clone()
    }

    /// The keys that begin with `_` are those that Cozystack's platform gives every application.
    fn values(&self, version: KubernetesVersion, _accel: Accel) -> Value {
        let size = self.workers.size;
        json!({
            "_namespace": {"etcd": "default", "host": "lab.test", "ingress": "none"},
            "_cluster": {"cluster-domain": "cluster.local"},
            "version": format!("v1.{}", version.minor()),
            "controlPlane": {"replicas": 1},
            "images": {
                "kubectl": "${lab.registry}/kubectl:${lab.kubernetesVersion}",
                "waitForKubeconfig": "${lab.registry}/busybox",
            },
            "nodeGroups": {"workers": {
                "minReplicas": 0,
                "maxReplicas": self.workers.count,
                "instanceType": "",
                "diskSize": format!("{}Mi", size.disk.bytes() >> 20),
                "resources": {"cpu": size.cpus, "memory": format!("{}Mi", size.memory.bytes() >> 20)},
            }},
        })
    }

    fn first_wait(&self, time_scale: f64) -> (WaitStrategy, Duration) {
        (self.own.wait, self.own.timeout.mul_f64(time_scale))
    }

    fn deployer(&self) -> Box<dyn Deployer> {
        Box::new(Flux::new(post_render::renderers))
    }

    fn workers(&self) -> Box<dyn WorkerSource> {
        Box::new(MachineDeployment::new(&KUBEVIRT))
    }

    fn add_to_key(&self, key: &mut Key) {
        add_chart(key, &self.own);
        // The TenantControlPlane begins as the built-in chart's.
        key.add_tree(&CHART);
        let (version, accel) = (KubernetesVersion::DEFAULT, Accel::Tcg);
        key.add([self.values(version, accel).to_string()]);
        key.add(
            post_render::renderers(&self.own.chart, accel)
                .iter()
                .map(Value::to_string),
        );
    }

    fn stand_ins(&self, accel: Accel) -> Vec<&'static str> {
        let mut all = vec![
            "muster stands in for KubeVirt. A VM has the scenario's size and guest, whatever its template says.",
            "The TenantControlPlane has one replica, the lab's patch release and address, and no Konnectivity, Ingress, signer or limits.",
            "muster issues the Talos CA in place of cert-manager, and nothing acts on Issuers, Certificates, CiliumNetworkPolicies, WorkloadMonitors or Keycloak's kinds.",
            "The bootstrap data names the lab's resolver and the tenant's address, in place of cluster IPs.",
            "By default, the chart's Jobs run the lab's kubectl and busybox.",
        ];
        all.extend(post_render::changes(accel));
        all
    }

    async fn prepare(&self, management: &ClusterApi) -> Result<()> {
        for kind in KUBEVIRT.kinds().chain(STORED) {
            kind.define(management).await?;
        }
        let (ReleaseId { name, namespace }, ca) = (&self.own.layout.release, Identity::new_ca()?);
        let talos_ca = json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": format!("{name}-talos-ca"), "namespace": namespace},
            "data": {
                "tls.crt": BASE64_STANDARD.encode(ca.certificate),
                "tls.key": BASE64_STANDARD.encode(ca.key),
            },
        });
        // The chart's Job waits for this Service's address, which no worker then uses.
        let dns = json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": "kube-dns", "namespace": "kube-system"},
            "spec": {"ports": [{"name": "dns", "port": 53, "protocol": "UDP"}]},
        });
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}});
        for object in [namespace, talos_ca, dns] {
            management.apply(&object).await.map_err(|it| it.source)?;
        }
        Ok(())
    }

    fn attend(&self, context: &Arc<LabContext>, management: &ClusterApi) {
        context.spawn(control_plane::run(context.clone(), management.clone()));
    }

    /// By Cozystack's settings, Flux waits for no ordinary Job, nor for the autoscaler.
    async fn until_usable(&self, tenant: &Tenant, limit: Duration) -> Result<()> {
        let is_complete = |job: &Job| jobs::state(job) == JobState::Complete;
        until_each(tenant, limit, is_complete)
            .await
            .context("not all Jobs have completed")?;
        let is_ready = |it: &Deployment| {
            it.status
                .as_ref()
                .is_some_and(|it| it.ready_replicas > Some(0))
        };
        until_each(tenant, limit, is_ready)
            .await
            .context("not all Deployments are ready")?;
        tenant.api.until_controllers_run().await;
        Ok(())
    }
}

/// For the objects of one kind in the tenant's namespace. The error names those that are not done.
async fn until_each<K>(tenant: &Tenant, limit: Duration, is_done: impl Fn(&K) -> bool) -> Result<()>
where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>
        + Clone
        + DeserializeOwned
        + Debug
        + Send
        + 'static,
{
    let all = Api::<K>::namespaced(tenant.management.client.clone(), tenant.namespace());
    let mut open = Vec::new();
    let done = Watch::unhurried(all).until(|all| {
        open = all
            .values()
            .filter(|it| !is_done(it))
            .map(K::name_any)
            .collect();
        open.is_empty()
    });
    let outcome = timeout(limit, done).await;
    outcome.map_err(|_| anyhow!(open.join(", ")))
}
