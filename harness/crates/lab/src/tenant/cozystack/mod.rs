//! The tenant of Cozystack's own chart, which Flux installs as it is.

mod control_plane;
mod post_render;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::batch::v1::Job;
use kube::{Api, ResourceExt};
use muster_collect::{hosting::jobs, watch::Watch};
use muster_core::{Accel, state::JobState};
use muster_images::KubernetesVersion;
use muster_scenario::{Chart, Layout, OwnTenant, ReleaseId, WaitStrategy, Workers};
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

/// The chart renders these too, and nothing acts on them.
const STORED: [Kind; 4] = [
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
            "muster issues the Talos CA in place of cert-manager, and nothing acts on Issuers, Certificates, CiliumNetworkPolicies or WorkloadMonitors.",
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

    /// By Cozystack's settings, Flux waits for no ordinary Job.
    async fn until_usable(&self, tenant: &Tenant, limit: Duration) -> Result<()> {
        let namespace = &tenant.layout.release.namespace;
        let all = Api::<Job>::namespaced(tenant.management.client.clone(), namespace);
        let mut open = Vec::new();
        let completed = Watch::unhurried(all).until(|all| {
            let unfinished = all
                .values()
                .filter(|it| jobs::state(it) != JobState::Complete);
            open = unfinished.map(Job::name_any).collect();
            open.is_empty()
        });
        let outcome = timeout(limit, completed).await;
        outcome.with_context(|| format!("these Jobs have not completed: {}", open.join(", ")))?;
        tenant.api.until_controllers_run().await;
        Ok(())
    }
}
