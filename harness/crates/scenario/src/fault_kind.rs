//! The names of the faults.

use muster_core::{Impairment, Permission, words};

use crate::{ConfigFault, Fault, TokenFault, VmFault};

words! {
    pub mod public_fault;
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
        BadKubeletFlag = "bad-kubelet-flag",
        CniMissing = "cni-missing",
        TrustdBlocked = "trustd-blocked",
        DnsDead = "dns-dead",
        DnsMissing = "dns-missing",
        DnsWrong = "dns-wrong",
        NtpDead = "ntp-dead",
        ClockSkew = "clock-skew",
        RegistryDown = "registry-down",
        RegistrySlow = "registry-slow",
        RegistryRateLimited = "registry-rate-limited",
        PowerCut = "power-cut",
        Reset = "reset",
        Pause = "pause",
        DiskSlow = "disk-slow",
        DiskErrors = "disk-errors",
        ControllerManagerDown = "controller-manager-down",
        ApiServerKilled = "api-server-killed",
        EtcdNotBootstrapped = "etcd-not-bootstrapped",
    }
}

impl Fault {
    /// The fault's name.
    pub fn kind(&self) -> FaultKind {
        match self {
            Self::BootstrapTokenMissing => FaultKind::BootstrapTokenMissing,
            Self::Token(TokenFault::Expired) => FaultKind::BootstrapTokenExpired,
            Self::Token(TokenFault::WrongSecret) => FaultKind::BootstrapTokenWrong,
            Self::Token(TokenFault::WrongGroup) => FaultKind::BootstrapTokenWrongGroup,
            Self::Forbidden(Permission::Request) => FaultKind::JoinRbacMissing,
            Self::Forbidden(Permission::Approve) => FaultKind::ApprovalRbacMissing,
            Self::Forbidden(Permission::Sign) => FaultKind::SigningForbidden,
            Self::Misconfigured { config_fault, .. } => match config_fault {
                ConfigFault::WrongCa => FaultKind::WrongCa,
                ConfigFault::UncertifiedName => FaultKind::EndpointNotInCertificate,
                ConfigFault::UnknownName => FaultKind::EndpointNameUnknown,
                ConfigFault::VacantAddress => FaultKind::EndpointWrongAddress,
                ConfigFault::KubeletFlag { .. } => FaultKind::BadKubeletFlag,
                ConfigFault::NoCni => FaultKind::CniMissing,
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
                Impairment::TrustdBlocked => FaultKind::TrustdBlocked,
                Impairment::DnsDead => FaultKind::DnsDead,
                Impairment::DnsMissing => FaultKind::DnsMissing,
                Impairment::DnsWrong => FaultKind::DnsWrong,
                Impairment::NtpDead => FaultKind::NtpDead,
                Impairment::ClockSkew(_) => FaultKind::ClockSkew,
                Impairment::RegistryDown => FaultKind::RegistryDown,
                Impairment::RegistrySlow(_) => FaultKind::RegistrySlow,
                Impairment::RegistryRateLimited => FaultKind::RegistryRateLimited,
            },
            Self::Machine { vm_fault, .. } => match vm_fault {
                VmFault::PowerCut => FaultKind::PowerCut,
                VmFault::Reset => FaultKind::Reset,
                VmFault::Pause => FaultKind::Pause,
                VmFault::DiskSlow(_) => FaultKind::DiskSlow,
                VmFault::DiskErrors => FaultKind::DiskErrors,
            },
            Self::ControllerManagerDown => FaultKind::ControllerManagerDown,
            Self::ApiServerKilled => FaultKind::ApiServerKilled,
            Self::EtcdNotBootstrapped => FaultKind::EtcdNotBootstrapped,
            Self::UndersizedMemory { .. } => FaultKind::UndersizedMemory,
            Self::UndersizedDisk { .. } => FaultKind::UndersizedDisk,
            Self::VipWrongInterface => FaultKind::VipWrongInterface,
            Self::VipHolderOff => FaultKind::VipHolderOff,
            Self::StaticPodsNotStarted => FaultKind::StaticPodsNotStarted,
        }
    }
}
