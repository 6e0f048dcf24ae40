//! kube-proxy and CoreDNS, for the clusters whose scenario asks for them.

use std::{
    net::{IpAddr, Ipv4Addr},
    sync::Arc,
};

use anyhow::{Context, Result};
use k8s_openapi::api::apps::v1::Deployment;
use kube::{Api, runtime::watcher::Config};
use muster_collect::{
    service_path::api_cluster_ip,
    watch::{RETRY, Watch},
};
use muster_core::API_PORT;
use muster_images::{KubernetesVersion, Tool};
use muster_scenario::{Addon, Addons};
use tokio::sync::OnceCell;

use crate::{cluster::ClusterApi, guest::Services, net::address::GATEWAY, template::fill};

pub const KUBE_PROXY: &str = include_str!("../manifests/addons/kube-proxy.yaml");
pub const COREDNS: &str = include_str!("../manifests/addons/coredns.yaml");

/// The add-ons of one cluster.
#[derive(Clone)]
pub struct ClusterAddons {
    wanted: Addons,
    version: KubernetesVersion,
    /// Where kube-proxy finds the API server.
    pub endpoint: Ipv4Addr,
    installed: Arc<OnceCell<Services>>,
}

/// By custom, cluster DNS has the tenth address of the range whose first is the API server's.
pub fn services(addons: &Addons, api_cluster_ip: Ipv4Addr) -> Services {
    let dns = Ipv4Addr::from_bits(api_cluster_ip.to_bits().saturating_add(9));
    Services {
        has_proxy: addons.contains(&Addon::KubeProxy),
        has_discovery: addons.contains(&Addon::Discovery),
        dns: addons.contains(&Addon::CoreDns).then_some(dns),
    }
}

impl ClusterAddons {
    pub fn new(wanted: &Addons, version: KubernetesVersion, endpoint: Ipv4Addr) -> ClusterAddons {
        ClusterAddons {
            wanted: wanted.clone(),
            version,
            endpoint,
            installed: Arc::default(),
        }
    }

    /// Only the first call applies them. Returns what the cluster's nodes have to know.
    pub async fn install(&self, api: &ClusterApi) -> Result<Services> {
        if self.wanted.is_empty() {
            return Ok(Services::default());
        }
        let installed = self.installed.get_or_try_init(|| self.apply(api)).await;
        installed.copied().context("cannot install the add-ons")
    }

    /// Applies kube-proxy, with this address as the API server's.
    pub async fn apply_kube_proxy(&self, api: &ClusterApi, endpoint: Ipv4Addr) -> Result<()> {
        let values: [(&str, &str); _] = [
            ("VERSION", self.version.number()),
            ("HOST", &endpoint.to_string()),
            ("PORT", &API_PORT.to_string()),
        ];
        api.apply_all(&fill(KUBE_PROXY, &values)).await
    }

    /// For a cluster that has nodes, whose next pods may need cluster DNS.
    pub async fn until_dns_runs(&self, api: &ClusterApi) {
        if self.wanted.contains(&Addon::CoreDns) {
            let deployments = Api::<Deployment>::namespaced(api.client.clone(), "kube-system");
            let is_ready =
                |it: &Deployment| it.status.as_ref().and_then(|it| it.ready_replicas) > Some(0);
            Watch::new(
                deployments,
                Config::default().fields("metadata.name=coredns"),
            )
            .until(|found| found.values().any(is_ready))
            .await;
        }
    }

    async fn apply(&self, api: &ClusterApi) -> Result<Services> {
        // A new API server makes its Service a moment after it is ready.
        let cluster_ip = loop {
            match api_cluster_ip(&api.client).await {
                Ok(Some(IpAddr::V4(address))) => break address,
                Ok(Some(other)) => {
                    anyhow::bail!("the lab has only IPv4, and a cluster IP is {other}")
                }
                Ok(None) | Err(_) => tokio::time::sleep(RETRY).await,
            }
        };
        let services = services(&self.wanted, cluster_ip);
        if services.has_proxy {
            self.apply_kube_proxy(api, self.endpoint).await?;
        }
        if let Some(dns) = services.dns {
            let values: [(&str, &str); _] = [
                ("VERSION", Tool::CoreDns.version()),
                ("CLUSTER_IP", &dns.to_string()),
                ("GATEWAY", &GATEWAY.to_string()),
            ];
            api.apply_all(&fill(COREDNS, &values)).await?;
        }
        Ok(services)
    }
}
