//! Gathers what is known of nodes that muster did not boot.

mod candidates;
mod cluster;
mod cluster_snapshot;
pub mod files;
mod kubeconfig;
mod lines;
mod log;
pub mod management;
mod node_facts;
mod plugin;
mod redact;
mod remedy;
pub mod talos;
mod unchecked;

use muster_core::NodeId;

pub use candidates::Candidates;
pub use cluster_snapshot::ClusterSnapshot;
pub use files::WorkerConfig;
pub use kubeconfig::Access;
pub use log::Log;
pub use management::Hosting;
pub use node_facts::{NodeFacts, Position};
pub use talos::Talosconfig;
pub use unchecked::{Gaps, Unchecked};

/// Every outsider's timeline is of this one.
pub const NODE: NodeId = NodeId::worker(1);
