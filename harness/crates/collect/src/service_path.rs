//! Finds out, from their logs, why a node's pods do not reach the API server's cluster IP.

use std::{
    net::{IpAddr, SocketAddr},
    sync::LazyLock,
};

use k8s_openapi::api::core::v1::{ContainerStatus, Pod, Service};
use kube::{
    Api, Client, ResourceExt,
    api::{ListParams, LogParams},
};
use muster_core::{Result, join_checks::FailedDial, printable, text::pattern};
use regex::Regex;

use crate::{api::plain, pods::full_name};

/// kubeadm, Talos and Kamaji all give kube-proxy this label.
const KUBE_PROXY: &str = "k8s-app=kube-proxy";
const TAIL_LINES: i64 = 20;
const TAIL_BYTES: i64 = 64 << 10;

static DIAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"dial tcp (\S+:[0-9]+): ([a-z/: ]{1,60})"));

/// The cluster IP of the Service `kubernetes`.
pub async fn api_cluster_ip(client: &Client) -> Result<Option<IpAddr>> {
    let services = Api::<Service>::namespaced(client.clone(), "default");
    let own = services.get_opt("kubernetes").await.map_err(plain)?;
    Ok(own.and_then(|it| it.spec?.cluster_ip?.parse().ok()))
}

/// Of the first of these pods, each as `NAMESPACE/NAME`, that fails to reach that cluster IP.
pub async fn cluster_ip_dial(client: &Client, pods: &[String]) -> Result<Option<FailedDial>> {
    for (namespace, name) in pods.iter().filter_map(|it| it.split_once('/')) {
        let pod = Api::<Pod>::namespaced(client.clone(), namespace)
            .get_opt(name)
            .await;
        if let Some(pod) = pod.map_err(plain)?
            && let Some(dial) = failed_dial(client, &pod).await
            && Some(dial.address.ip()) == api_cluster_ip(client).await?
        {
            return Ok(Some(dial));
        }
    }
    Ok(None)
}

pub async fn kube_proxy_dial(client: &Client, node: &str) -> Result<Option<FailedDial>> {
    let own = ListParams::default()
        .labels(KUBE_PROXY)
        .fields(&format!("spec.nodeName={node}"));
    let pods = Api::<Pod>::all(client.clone())
        .list(&own)
        .await
        .map_err(plain)?;
    Ok(
        match pods
            .items
            .iter()
            .find(|it| it.metadata.deletion_timestamp.is_none())
        {
            Some(pod) => failed_dial(client, pod).await,
            None => None,
        },
    )
}

async fn failed_dial(client: &Client, pod: &Pod) -> Option<FailedDial> {
    let status = pod.status.as_ref()?;
    let containers = [&status.init_container_statuses, &status.container_statuses];
    let pods = Api::<Pod>::namespaced(client.clone(), &pod.namespace()?);
    for container in containers
        .into_iter()
        .flatten()
        .flatten()
        .filter(|it| may_be_failing(it))
    {
        let tail = LogParams {
            container: Some(container.name.clone()),
            tail_lines: Some(TAIL_LINES),
            limit_bytes: Some(TAIL_BYTES),
            ..LogParams::default()
        };
        let log = pods.logs(&pod.name_any(), &tail).await.unwrap_or_default();
        if let Some((address, error)) = last_dial(&log) {
            return Some(FailedDial {
                pod: full_name(pod),
                address,
                error,
            });
        }
    }
    None
}

/// One that has never run has no log, and one that has completed is over its errors.
fn may_be_failing(container: &ContainerStatus) -> bool {
    let end = container
        .state
        .as_ref()
        .and_then(|it| it.terminated.as_ref());
    container.container_id.is_some() && end.is_none_or(|it| it.exit_code != 0)
}

fn last_dial(log: &str) -> Option<(SocketAddr, String)> {
    let (_, [address, error]) = DIAL.captures_iter(log).last()?.extract();
    Some((address.parse().ok()?, printable(error.trim())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_failed_dial_is_read_without_what_changes_each_time() {
        let log = "E1229 Get \"https://10.96.0.1:443/api\": dial tcp 10.96.0.1:443: i/o timeout\n\
            err=\"Get \\\"https://x\\\": dial tcp [fd00::1]:6443: connect: no route to host\" pid=7\n";
        let (address, error) = last_dial(log).unwrap();
        assert_eq!(
            (&*address.to_string(), &*error),
            ("[fd00::1]:6443", "connect: no route to host")
        );
        assert_eq!(last_dial("dial tcp: lookup api: no such host"), None);
    }
}
