//! The faults that a step can inject.

use std::fmt;

use muster_core::{
    Impairment, NodeId, Permission,
    units::{Size, format_duration},
};

use crate::{FaultKind, action::briefly, print};

/// Something broken on purpose.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// The cluster that the workers join has no token Secret.
    BootstrapTokenMissing,
    /// That cluster's token Secrets are broken.
    Token(TokenFault),
    /// That cluster does not allow one step of a join.
    Forbidden(Permission),
    /// The tenant's controller manager keeps crashing.
    ControllerManagerDown,
    /// The pod of the tenant's API server is killed, once.
    ApiServerKilled,
    /// These workers boot with a mistake in their configuration.
    Misconfigured {
        nodes: Vec<NodeId>,
        config_fault: ConfigFault,
    },
    /// These nodes' links are impaired.
    Network {
        nodes: Vec<NodeId>,
        impairment: Impairment,
    },
    /// Something befalls these nodes' VMs.
    Machine {
        nodes: Vec<NodeId>,
        vm_fault: VmFault,
    },
    /// These nodes boot with only this much memory.
    UndersizedMemory { nodes: Vec<NodeId>, size: Size },
    /// These nodes boot with only this much disk.
    UndersizedDisk { nodes: Vec<NodeId>, size: Size },
    /// The control planes are told to put their VIP on a link that they do not have.
    VipWrongInterface,
    /// The control plane that holds the VIP loses power.
    VipHolderOff,
    /// The control planes' kubelets look for static pods once, before there are any.
    StaticPodsNotStarted,
    /// Nothing starts the management cluster's etcd.
    EtcdNotBootstrapped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenFault {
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VmFault {
    PowerCut,
    Reset,
    Pause,
    /// So much a second.
    DiskSlow(Size),
    DiskErrors,
}

impl ConfigFault {
    pub(super) fn is_in_endpoint(&self) -> bool {
        matches!(
            self,
            Self::UncertifiedName | Self::UnknownName | Self::VacantAddress
        )
    }
}

impl Fault {
    /// Those that it is aimed at. A fault of a cluster has none.
    pub fn nodes(&self) -> &[NodeId] {
        match self {
            Self::Misconfigured { nodes, .. }
            | Self::Network { nodes, .. }
            | Self::Machine { nodes, .. }
            | Self::UndersizedMemory { nodes, .. }
            | Self::UndersizedDisk { nodes, .. } => nodes,
            _ => &[],
        }
    }

    /// Whether there is anything to heal once it has been injected.
    pub fn lasts(&self) -> bool {
        ![FaultKind::Reset, FaultKind::ApiServerKilled].contains(&self.kind())
    }

    /// The same, for one of its nodes. Only those that can strike a running node are narrowed.
    pub fn aimed_at(&self, node: NodeId) -> Fault {
        let mut fault = self.clone();
        if let Self::Network { nodes, .. } | Self::Machine { nodes, .. } = &mut fault {
            *nodes = vec![node];
        }
        fault
    }

    /// The nodes that an undersized fault shrinks, and to what.
    pub fn shortfall(&self) -> Option<(&[NodeId], Size)> {
        match self {
            Self::UndersizedMemory { nodes, size } | Self::UndersizedDisk { nodes, size } => {
                Some((nodes, *size))
            }
            _ => None,
        }
    }

    /// Its keys besides `fault` and `nodes`, with their values as a file has them.
    pub(super) fn settings(&self) -> Vec<(&'static str, String)> {
        match self {
            Self::Network { impairment, .. } => settings_of(*impairment),
            Self::Machine {
                vm_fault: VmFault::DiskSlow(rate),
                ..
            } => vec![("perSecond", (*rate).into())],
            Self::Misconfigured {
                config_fault: ConfigFault::KubeletFlag { name, value },
                ..
            } => {
                vec![("flag", print::text(name)), ("value", print::text(value))]
            }
            _ => Vec::from_iter(self.shortfall().map(|(_, size)| ("size", size.into()))),
        }
    }

    /// Whether the two would change the same thing, on a node that both are aimed at.
    pub(super) fn clashes_with(&self, other: &Fault) -> bool {
        use Fault::{BootstrapTokenMissing, Misconfigured, Token};
        use FaultKind as Kind;
        let both_among = |kinds: &[Kind]| [self, other].iter().all(|it| kinds.contains(&it.kind()));
        match (self, other) {
            (BootstrapTokenMissing | Token(_), BootstrapTokenMissing | Token(_)) => true,
            (
                Misconfigured {
                    config_fault: a, ..
                },
                Misconfigured {
                    config_fault: b, ..
                },
            ) if a.is_in_endpoint() => b.is_in_endpoint(),
            _ if both_among(&[Kind::DnsDead, Kind::DnsMissing, Kind::DnsWrong]) => true,
            _ if both_among(&[Kind::PowerCut, Kind::Pause, Kind::Reset]) => true,
            _ if self.kind() != other.kind() => false,
            _ if both_among(&[Kind::PortDropped, Kind::PortRefused, Kind::BadKubeletFlag]) => {
                self.settings().first() == other.settings().first()
            }
            _ => true,
        }
    }
}

fn settings_of(impairment: Impairment) -> Vec<(&'static str, String)> {
    match impairment {
        Impairment::PortDropped(port) | Impairment::PortRefused(port) => {
            vec![("port", port.to_string())]
        }
        Impairment::Loss { percent, seed } => {
            vec![("percent", percent.to_string()), ("seed", seed.to_string())]
        }
        Impairment::Delay(delay) | Impairment::RegistrySlow(delay) => {
            vec![("by", format_duration(delay))]
        }
        Impairment::ClockSkew(skew) => {
            let sign = if skew.is_negative() { "-" } else { "" };
            vec![(
                "by",
                sign.to_owned() + &format_duration(skew.unsigned_abs()),
            )]
        }
        Impairment::Bandwidth(rate) => vec![("perSecond", rate.into())],
        Impairment::MtuBlackHole(size) => vec![("size", size.into())],
        _ => Vec::new(),
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind())?;
        if let Some((_, value)) = self.settings().first() {
            write!(f, " ({value})")?;
        }
        match self.nodes() {
            [] => Ok(()),
            nodes => write!(f, " on {}", briefly(nodes)),
        }
    }
}
