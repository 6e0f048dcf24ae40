//! Gives a cluster's kube-proxy an endpoint at which there is nothing.

use std::net::Ipv4Addr;

use muster_core::{Cluster, Result};

use super::undo::Applied;
use crate::{lab::Lab, net::address::VACANT};

pub fn misdirect(cluster: Cluster) -> Applied {
    Applied::with_undo(async move |lab| point(lab, cluster, None).await)
        .finished_by(async move |lab| point(lab, cluster, Some(VACANT)).await)
}

/// `None` for the cluster's own endpoint. The DaemonSet replaces the pods that it has.
async fn point(lab: &Lab, cluster: Cluster, at: Option<Ipv4Addr>) -> Result<()> {
    let (addons, api) = (lab.addons(cluster).await?, lab.api(cluster).await?);
    // The tenant's are installed at the first need, which would undo this.
    addons.install(api).await?;
    Ok(addons
        .apply_kube_proxy(api, at.unwrap_or(addons.endpoint))
        .await?)
}
