//! The faults that a step can inject.

use std::fmt;

use super::action::briefly;
use crate::terms::{Impairment, NodeId, Permission, words};
use crate::units::{Size, format_duration};

/// Something broken on purpose.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// The cluster that the workers join has no token Secret.
    BootstrapTokenMissing,
    /// That cluster's token Secrets are spoilt.
    Token(TokenFlaw),
    /// That cluster does not allow one step of a join.
    Forbidden(Permission),
    /// These workers are told a wrong way to the tenant.
    Misdirected {
        nodes: Vec<NodeId>,
        mistake: Mistake,
    },
    /// These nodes' links are impaired.
    Network {
        nodes: Vec<NodeId>,
        impairment: Impairment,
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenFlaw {
    Expired,
    WrongSecret,
    WrongGroup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mistake {
    Authority,
    UncertifiedName,
    UnknownName,
    VacantAddress,
}

words! {
    /// A fault without its parameters.
    FaultKind, "fault" {
        BootstrapTokenMissing = "bootstrap-token-missing",
        BootstrapTokenExpired = "bootstrap-token-expired",
        BootstrapTokenWrong = "bootstrap-token-wrong",
        BootstrapTokenWrongGroup = "bootstrap-token-wrong-group",
        JoinRbacMissing = "join-rbac-missing",
        ApprovalRbacMissing = "approval-rbac-missing",
        SigningForbidden = "signing-forbidden",
        WrongCa = "wrong-ca",
        EndpointNotInCertificate = "endpoint-not-in-certificate",
        EndpointNameUnknown = "endpoint-name-unknown",
        EndpointWrongAddress = "endpoint-wrong-address",
        Partition = "partition",
        LinkDown = "link-down",
        PortDropped = "port-dropped",
        PortRefused = "port-refused",
        PacketLoss = "packet-loss",
        Delay = "delay",
        Bandwidth = "bandwidth",
        MtuBlackHole = "mtu-black-hole",
        UndersizedMemory = "undersized-memory",
        UndersizedDisk = "undersized-disk",
        VipWrongInterface = "vip-wrong-interface",
        VipHolderOff = "vip-holder-off",
        StaticPodsNotStarted = "static-pods-not-started",
    }
}

impl Fault {
    /// The fault's name.
    pub fn kind(&self) -> FaultKind {
        match self {
            Self::BootstrapTokenMissing => FaultKind::BootstrapTokenMissing,
            Self::Token(TokenFlaw::Expired) => FaultKind::BootstrapTokenExpired,
            Self::Token(TokenFlaw::WrongSecret) => FaultKind::BootstrapTokenWrong,
            Self::Token(TokenFlaw::WrongGroup) => FaultKind::BootstrapTokenWrongGroup,
            Self::Forbidden(Permission::Request) => FaultKind::JoinRbacMissing,
            Self::Forbidden(Permission::Approve) => FaultKind::ApprovalRbacMissing,
            Self::Forbidden(Permission::Sign) => FaultKind::SigningForbidden,
            Self::Misdirected { mistake, .. } => match mistake {
                Mistake::Authority => FaultKind::WrongCa,
                Mistake::UncertifiedName => FaultKind::EndpointNotInCertificate,
                Mistake::UnknownName => FaultKind::EndpointNameUnknown,
                Mistake::VacantAddress => FaultKind::EndpointWrongAddress,
            },
            Self::Network { impairment, .. } => match impairment {
                Impairment::Partition => FaultKind::Partition,
                Impairment::LinkDown => FaultKind::LinkDown,
                Impairment::PortDropped(_) => FaultKind::PortDropped,
                Impairment::PortRefused(_) => FaultKind::PortRefused,
                Impairment::Loss { .. } => FaultKind::PacketLoss,
                Impairment::Delay(_) => FaultKind::Delay,
                Impairment::Bandwidth(_) => FaultKind::Bandwidth,
                Impairment::MtuBlackHole(_) => FaultKind::MtuBlackHole,
            },
            Self::UndersizedMemory { .. } => FaultKind::UndersizedMemory,
            Self::UndersizedDisk { .. } => FaultKind::UndersizedDisk,
            Self::VipWrongInterface => FaultKind::VipWrongInterface,
            Self::VipHolderOff => FaultKind::VipHolderOff,
            Self::StaticPodsNotStarted => FaultKind::StaticPodsNotStarted,
        }
    }

    /// Those that it is aimed at. A fault of a cluster has none.
    pub fn nodes(&self) -> &[NodeId] {
        match self {
            Self::Misdirected { nodes, .. }
            | Self::Network { nodes, .. }
            | Self::UndersizedMemory { nodes, .. }
            | Self::UndersizedDisk { nodes, .. } => nodes,
            _ => &[],
        }
    }

    /// Whether there is anything to heal once it has struck.
    pub fn lasts(&self) -> bool {
        true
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
        let Self::Network { impairment, .. } = self else {
            return Vec::from_iter(self.shortfall().map(|(_, size)| ("size", size.into())));
        };
        match *impairment {
            Impairment::Partition | Impairment::LinkDown => Vec::new(),
            Impairment::PortDropped(port) | Impairment::PortRefused(port) => {
                vec![("port", port.to_string())]
            }
            Impairment::Loss { percent, seed } => {
                vec![("percent", percent.to_string()), ("seed", seed.to_string())]
            }
            Impairment::Delay(delay) => vec![("by", format_duration(delay))],
            Impairment::Bandwidth(rate) => vec![("perSecond", rate.into())],
            Impairment::MtuBlackHole(size) => vec![("size", size.into())],
        }
    }

    /// Whether the two would change the same thing, on a node that both are aimed at.
    pub(super) fn clashes_with(&self, other: &Fault) -> bool {
        use Fault::{BootstrapTokenMissing, Misdirected, Token};
        let is_on_endpoint = |mistake: &Mistake| *mistake != Mistake::Authority;
        match (self, other) {
            (BootstrapTokenMissing | Token(_), BootstrapTokenMissing | Token(_)) => true,
            (Misdirected { mistake: a, .. }, Misdirected { mistake: b, .. }) => {
                is_on_endpoint(a) == is_on_endpoint(b)
            }
            _ if self.kind() != other.kind() => false,
            _ if [FaultKind::PortDropped, FaultKind::PortRefused].contains(&self.kind()) => {
                self.settings() == other.settings()
            }
            _ => true,
        }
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
