//! When a fault strikes, and what must hold by then.

use std::fmt;

use super::Fault;
use crate::terms::{Cluster, NodeId, Stage};

#[derive(Clone, Debug, PartialEq)]
pub struct Injection {
    pub fault: Fault,
    /// The stage to wait for. Without one it strikes at once.
    pub at: Option<Stage>,
}

pub(super) enum Need {
    Running(Cluster),
    Started(NodeId),
    NotStarted(NodeId),
    NoControlPlanes,
}

impl Injection {
    /// `joined` is the cluster that the workers join.
    pub(super) fn needs(&self, joined: Cluster) -> Vec<Need> {
        let each =
            |need: fn(NodeId) -> Need| self.fault.nodes().iter().copied().map(need).collect();
        match &self.fault {
            Fault::BootstrapTokenMissing | Fault::Token(_) | Fault::Forbidden(_) => {
                vec![Need::Running(joined)]
            }
            Fault::VipHolderOff => vec![Need::Running(Cluster::Management)],
            Fault::Network { .. } if self.at.is_some() => each(Need::Started),
            Fault::Network { .. } => Vec::new(),
            Fault::VipWrongInterface | Fault::StaticPodsNotStarted => vec![Need::NoControlPlanes],
            Fault::Misdirected { .. }
            | Fault::UndersizedMemory { .. }
            | Fault::UndersizedDisk { .. } => each(Need::NotStarted),
        }
    }
}

impl fmt::Display for Injection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fault.fmt(f)?;
        self.at.map_or(Ok(()), |stage| write!(f, " at {stage}"))
    }
}
