//! Tells a worker of a cloud whose controller manager does not run.

use k8s_openapi::api::core::v1::Node;
use kube::{Api, api::PostParams};
use muster_collect::api::plain;
use muster_core::{Cluster, NodeId, Result, state::CLOUD_TAINT};
use muster_scenario::ConfigFault;

use super::{config_faults, undo::Applied};
use crate::lab::Lab;

pub fn taint(lab: &Lab, cluster: Cluster, node: NodeId) -> Result<Applied> {
    let flag = ConfigFault::KubeletFlag {
        name: "cloud-provider".into(),
        value: "external".into(),
    };
    let correction = config_faults::apply(lab, node, flag)?.undo.revert;
    Ok(Applied::with_undo(async move |lab| {
        correction.run(lab).await?;
        untaint(lab, cluster, node).await
    }))
}

async fn untaint(lab: &Lab, cluster: Cluster, node: NodeId) -> Result<()> {
    let nodes = Api::<Node>::all(lab.api(cluster).await?.client.clone());
    loop {
        // A kubelet sets the taint as it registers, which this one has yet to do.
        let Some(mut object) = nodes.get_opt(&node.to_string()).await.map_err(plain)? else {
            return Ok(lab.nodes.replace(node).await?);
        };
        for taints in object.spec.iter_mut().flat_map(|it| &mut it.taints) {
            taints.retain(|taint| taint.key != CLOUD_TAINT);
        }
        match nodes
            .replace(&node.to_string(), &PostParams::default(), &object)
            .await
        {
            // Its kubelet has written to it meanwhile.
            Err(kube::Error::Api(status)) if status.code == 409 => {}
            replaced => return replaced.map(drop).map_err(plain),
        }
    }
}
