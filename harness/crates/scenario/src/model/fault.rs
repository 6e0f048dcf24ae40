//! A fault as a step injects it.

use std::fmt;

use muster_core::{Impairment, NodeId, Permission, Stage, units::Size};

use super::{
    action::briefly,
    fault_class::{Class, Exclusion},
    fault_table::FaultKind,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Injection {
    pub fault: Fault,
    /// The stage to wait for. Without one, it is injected at once.
    pub at: Option<Stage>,
}

/// Something broken on purpose.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    /// Those that it is aimed at. A fault of a cluster has none.
    pub nodes: Vec<NodeId>,
    pub effect: Effect,
    /// Its keys besides `fault` and `nodes`, with their values as a file has them.
    pub(crate) settings: Vec<(&'static str, String)>,
}

/// What a lab has to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Token(TokenFault),
    Forbid(Permission),
    Config(ConfigFault),
    Network(Impairment),
    Vm(VmFault),
    Memory(Size),
    Disk(Size),
    ControlPlanes(ControlPlaneFault),
    VipHolderOff,
    ControllerManagerDown,
    ApiServerKilled,
    EtcdOverQuota,
    KubeProxyWrongEndpoint,
    CloudTaint,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenFault {
    Missing,
    Expired,
    WrongSecret,
    WrongGroup,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConfigFault {
    WrongCa,
    UncertifiedName,
    UnknownName,
    VacantAddress,
    KubeletFlag { name: String, value: String },
    NoCni,
    NameOf(NodeId),
    AbsentInstallDisk,
    AbsentInstaller,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VmFault {
    PowerCut,
    Reset,
    Pause,
    /// So much a second.
    DiskSlow(Size),
    DiskErrors,
    /// So many reads and writes a second.
    DiskIops(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ControlPlaneFault {
    VipOnAbsentLink,
    /// Their kubelets look for static pods only as they start, and the pods come after that.
    StaticPodsLate,
    EtcdNotBootstrapped,
}

impl Fault {
    pub(crate) fn class(&self) -> Class {
        self.kind.class()
    }

    /// Whether there is anything to heal once it has been injected.
    pub fn lasts(&self) -> bool {
        self.class().lasts
    }

    /// Whether a kernel panic is no surprise on its nodes.
    pub fn may_panic_kernels(&self) -> bool {
        self.class().may_panic_kernels
    }

    /// The same, for one of its nodes.
    pub fn aimed_at(&self, node: NodeId) -> Fault {
        Fault {
            nodes: vec![node],
            ..self.clone()
        }
    }

    /// Whether the two would change the same thing, on a node that both are aimed at.
    pub(crate) fn clashes_with(&self, other: &Fault) -> bool {
        match self.class().excludes {
            Exclusion::Itself => self.kind == other.kind,
            Exclusion::SameFirstKey => {
                self.kind == other.kind && self.settings.first() == other.settings.first()
            }
            group @ Exclusion::Group(_) => other.class().excludes == group,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if let Some((_, value)) = self.settings.first() {
            write!(f, " ({value})")?;
        }
        match &self.nodes[..] {
            [] => Ok(()),
            nodes => write!(f, " on {}", briefly(nodes)),
        }
    }
}

impl fmt::Display for Injection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fault.fmt(f)?;
        self.at.map_or(Ok(()), |stage| write!(f, " at {stage}"))
    }
}
