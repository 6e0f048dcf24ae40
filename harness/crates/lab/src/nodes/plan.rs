//! Describes a scenario's nodes, given the secrets of the clusters that they join. Boots nothing.

use std::{collections::BTreeSet, sync::Arc};

use muster_core::{API_PORT, Cluster, NodeId, units::Size};
use muster_scenario::{ControlPlaneFault, ControlPlanes, EndpointForm, Workers};

use crate::{
    addons,
    guest::{ControlPlaneSpec, ENTRY, GuestConfig, Join, ManagementSecrets, NodeSpec},
    net::address::{MANAGEMENT_CLUSTER_IP, VIP, address_of},
};

/// The name of the VIP in the lab's DNS.
pub const ENDPOINT_NAME: &str = "management.lab";

/// Mistakes to make in the control planes' configuration.
pub type ControlPlaneFaults = BTreeSet<ControlPlaneFault>;

/// `memory_of` gives what a node boots with, which a fault can have made less than `planes` says.
pub fn control_planes(
    guest: &dyn GuestConfig,
    planes: &ControlPlanes,
    secrets: &Arc<ManagementSecrets>,
    faults: &ControlPlaneFaults,
    memory_of: impl Fn(NodeId) -> Size,
) -> Vec<NodeSpec> {
    let mut kubelet_args = planes.kubelet_args.clone();
    if faults.contains(&ControlPlaneFault::StaticPodsLate) {
        let mut set = |flag: &str, value: &str| kubelet_args.insert(flag.into(), value.into());
        set("file-check-frequency", "24h");
        set("http-check-frequency", "24h");
    }
    let vip_link = if faults.contains(&ControlPlaneFault::VipOnAbsentLink) {
        "eth1"
    } else {
        "eth0"
    };
    let spec = |id| NodeSpec {
        id,
        join: join_through(guest.joins_through(id), planes, secrets),
        kubelet_version: None,
        kubelet_args: kubelet_args.clone(),
        talos_patches: planes.talos_patches.clone(),
        iso: planes.iso.clone(),
        bootstrap_data: None,
        has_cni: true,
        control_plane: Some(ControlPlaneSpec {
            secrets: secrets.clone(),
            count: planes.count,
            vip_link: planes.vip.then_some(vip_link),
            etcd_waits: faults.contains(&ControlPlaneFault::EtcdNotBootstrapped),
            static_pods_late: faults.contains(&ControlPlaneFault::StaticPodsLate),
            is_short_of_memory: memory_of(id) < planes.size.memory,
        }),
    };
    let ids = (1..=planes.count).map(NodeId::control_plane);
    ids.map(spec).collect()
}

/// How a worker joins the management cluster.
pub fn management_join(planes: &ControlPlanes, secrets: &ManagementSecrets) -> Join {
    join_through(ENTRY, planes, secrets)
}

/// A worker as the scenario describes it, for the cluster that `join` leads to.
pub fn worker(id: NodeId, workers: &Workers, join: &Join) -> NodeSpec {
    let token = workers.token.as_ref().unwrap_or(&join.token).clone();
    NodeSpec {
        id,
        join: Join {
            token,
            ..join.clone()
        },
        kubelet_version: workers.kubernetes_version,
        kubelet_args: workers.kubelet_args.clone(),
        talos_patches: workers.talos_patches.clone(),
        iso: workers.iso.clone(),
        bootstrap_data: None,
        has_cni: true,
        control_plane: None,
    }
}

fn join_through(node: NodeId, planes: &ControlPlanes, secrets: &ManagementSecrets) -> Join {
    let address = if planes.vip { VIP } else { address_of(node) };
    let host = match planes.endpoint {
        EndpointForm::Address => address.to_string(),
        EndpointForm::Name => ENDPOINT_NAME.to_owned(),
    };
    Join {
        cluster: Cluster::Management,
        server: format!("https://{host}:{API_PORT}"),
        address,
        ca: secrets.ca.certificate.clone(),
        token: secrets.token.clone(),
        talos: secrets.talos.clone(),
        services: addons::services(&planes.addons, MANAGEMENT_CLUSTER_IP),
    }
}
