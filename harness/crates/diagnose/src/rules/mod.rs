//! Each rule proves one cause or says nothing. A rule stands before those whose causes it explains.

mod access;
mod clock;
mod control_plane;
mod endpoint;
pub mod helm;
mod identity;
pub mod image;
mod logged;
mod machine;
pub mod network;
pub mod pool;
mod storage;
mod token;
mod token_job;
pub mod unknown;

use muster_core::{Lapse, Stage};

use crate::case::{Case, Explanation, Join};

/// What a cluster's answers prove, in a lab or outside one.
const OF_CLUSTER: [fn(&Join) -> Option<Explanation>; 6] = [
    endpoint::distrusted,
    access::expired,
    access::mismatched,
    access::forbidden,
    control_plane::controller_manager,
    token::missing,
];

const OF_LAB: [fn(&Case) -> Option<Explanation>; 27] = [
    machine::kernel_panic,
    machine::failing_disk,
    machine::disk,
    machine::install_disk,
    machine::memory,
    identity::address_taken,
    identity::name_taken,
    clock::unsynchronised,
    image::not_pulled,
    control_plane::etcd,
    control_plane::static_pods,
    control_plane::vip,
    control_plane::broken_for_all,
    clock::skewed,
    endpoint::unreached,
    |case| ask_cluster(&case.join()?),
    logged::root,
    storage::over_quota,
    storage::slow_disk,
    network::kube_proxy,
    identity::cloud_taint,
    network::not_ready,
    endpoint::cut_off,
    logged::repeated_exit,
    helm::pre_hook,
    pool::backoff,
    pool::obstacle,
];

pub fn explain(case: &Case) -> Option<Explanation> {
    let (timeline, node) = (case.timeline, case.node);
    // A restored node has no boot to go by, and old errors did not stop a machine that was ready.
    let is_halted = matches!(timeline.lapse(node), Some(Lapse::Off | Lapse::Paused));
    if timeline.is_restored(node) || (is_halted && timeline.is_past(node, Stage::Ready)) {
        return machine::kernel_panic(case);
    }
    OF_LAB.iter().find_map(|rule| rule(case))
}

pub fn ask_cluster(join: &Join) -> Option<Explanation> {
    OF_CLUSTER.iter().find_map(|rule| rule(join))
}
