//! When a fault is injected, and what must hold by then.

use std::fmt;

use muster_core::{Cluster, NodeId, Stage};

use crate::{Fault, VmFault};

#[derive(Clone, Debug, PartialEq)]
pub struct Injection {
    pub fault: Fault,
    /// The stage to wait for. Without one it is injected at once.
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
        let mut needs = self.needs_of_fault(joined);
        if self.at.is_some() && self.fault.nodes().is_empty() {
            needs.push(Need::Started(NodeId::worker(1)));
        }
        needs
    }

    /// Whether it only has an effect on what has yet to boot.
    pub(super) fn is_for_power_on(&self, joined: Cluster) -> bool {
        let is_early = |need: &Need| matches!(need, Need::NotStarted(_) | Need::NoControlPlanes);
        self.needs_of_fault(joined).iter().any(is_early)
    }

    fn needs_of_fault(&self, joined: Cluster) -> Vec<Need> {
        let each =
            |need: fn(NodeId) -> Need| self.fault.nodes().iter().copied().map(need).collect();
        match &self.fault {
            Fault::BootstrapTokenMissing | Fault::Token(_) | Fault::Forbidden(_) => {
                vec![Need::Running(joined)]
            }
            Fault::ControllerManagerDown | Fault::ApiServerKilled => {
                vec![Need::Running(Cluster::Tenant)]
            }
            Fault::VipHolderOff => vec![Need::Running(Cluster::Management)],
            Fault::Machine {
                vm_fault: VmFault::PowerCut | VmFault::Reset | VmFault::Pause,
                ..
            } => each(Need::Started),
            Fault::Network { .. } | Fault::Machine { .. } if self.at.is_some() => {
                each(Need::Started)
            }
            Fault::Network { .. } | Fault::Machine { .. } => Vec::new(),
            Fault::VipWrongInterface | Fault::StaticPodsNotStarted | Fault::EtcdNotBootstrapped => {
                vec![Need::NoControlPlanes]
            }
            Fault::Misconfigured { .. }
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
