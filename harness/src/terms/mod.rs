//! The vocabulary that scenarios, the lab, diagnosis and reports share.

mod impairment;
pub mod shell;
mod text;
mod token;
mod word;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};

pub use impairment::Impairment;
pub use text::{printable, printable_json, printable_lines};
pub use token::BootstrapToken;
pub use word::unknown_word;
pub(crate) use word::{serde_as_text, words};

use crate::units::Size;

words! {
    /// A step on a node's way from power-on to Ready.
    Stage, "stage" {
        Booted = "booted",
        Configured = "configured",
        StorageReady = "storage-ready",
        TimeSynced = "time-synced",
        KubeletStarted = "kubelet-started",
        ApiReached = "api-reached",
        Authenticated = "authenticated",
        CsrCreated = "csr-created",
        CsrApproved = "csr-approved",
        CsrIssued = "csr-issued",
        Registered = "registered",
        Ready = "ready",
    }
}

words! {
    /// Why a node is stuck.
    Cause, "cause" {
        BootstrapTokenMissing = "bootstrap-token-missing",
        BootstrapTokenRotated = "bootstrap-token-rotated",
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
        EndpointBlocked = "endpoint-blocked",
        HandshakeStalls = "handshake-stalls",
        DnsUnreachable = "dns-unreachable",
        TimeServerUnreachable = "time-server-unreachable",
        ClockSkew = "clock-skew",
        ImageNotFound = "image-not-found",
        RegistryRateLimited = "registry-rate-limited",
        RegistryUnreachable = "registry-unreachable",
        KubeletFlagUnknown = "kubelet-flag-unknown",
        KubeletConfigInvalid = "kubelet-config-invalid",
        ControllerManagerDown = "controller-manager-down",
        EtcdNotBootstrapped = "etcd-not-bootstrapped",
        CniMissing = "cni-missing",
        DiskIoErrors = "disk-io-errors",
        TokenJobOom = "token-job-oom",
        HookDeadlock = "hook-deadlock",
        HookNeverReached = "hook-never-reached",
        PreHookDeadlock = "pre-hook-deadlock",
        ScalerBackoff = "scaler-backoff",
        UndersizedMemory = "undersized-memory",
        UndersizedDisk = "undersized-disk",
        VipWrongInterface = "vip-wrong-interface",
        StaticPodsNotStarted = "static-pods-not-started",
        KernelPanic = "kernel-panic",
        Unknown = "unknown",
    }
}

words! {
    /// What a join needs someone to be allowed to do with the node's CSR.
    Permission, "permission" {
        Request = "request",
        Approve = "approve",
        Sign = "sign",
    }
}

impl Permission {
    /// The stage that a node cannot reach without it.
    pub fn stage(self) -> Stage {
        match self {
            Permission::Request => Stage::CsrCreated,
            Permission::Approve => Stage::CsrApproved,
            Permission::Sign => Stage::CsrIssued,
        }
    }
}

words! {
    /// What a node is for.
    Role, "role" {
        ControlPlane = "control-plane",
        Worker = "worker",
    }
}

words! {
    /// One of the lab's two clusters.
    Cluster, "cluster" {
        Management = "management",
        Tenant = "tenant",
    }
}

words! {
    /// The system that the nodes run.
    Guest, "guest" {
        Debian = "debian",
        Talos = "talos",
    }
}

words! {
    /// How QEMU runs guest code.
    Accel, "accelerator" {
        Kvm = "kvm",
        Tcg = "tcg",
    }
}

impl Accel {
    /// Budgets are written for KVM, with much room. Emulation needs some of that room and more.
    pub(crate) fn time_scale(self) -> f64 {
        match self {
            Accel::Kvm => 1.0,
            Accel::Tcg => 2.0,
        }
    }
}

/// A node's name, such as `worker-1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    /// What the node is for.
    pub role: Role,
    /// Counts from 1 within the role.
    pub number: u8,
}

impl NodeId {
    /// The worker with this number.
    pub const fn worker(number: u8) -> Self {
        Self {
            role: Role::Worker,
            number,
        }
    }

    /// The control plane with this number.
    pub const fn control_plane(number: u8) -> Self {
        Self {
            role: Role::ControlPlane,
            number,
        }
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}-{}", self.role, self.number))
    }
}

impl FromStr for NodeId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.rsplit_once('-').and_then(|(role, number)| {
            Some(Self {
                role: role.parse().ok()?,
                number: number.parse().ok()?,
            })
        });
        parsed
            .filter(|node| node.number > 0 && node.to_string() == text)
            .ok_or_else(|| format!("`{text}` is not a node name like worker-1 or control-plane-1"))
    }
}

serde_as_text!(NodeId, ToString::to_string);

/// Where a scenario stands in the matrix that it came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The name of the scenario that has the matrix.
    pub of: String,
    /// In the order of the file.
    pub values: Vec<Coordinate>,
}

/// One value of one axis of a matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coordinate {
    pub axis: String,
    pub value: String,
}

/// The hardware of one VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MachineSize {
    /// Virtual CPUs.
    pub cpus: u8,
    /// RAM.
    pub memory: Size,
    /// The size of the sparse disk.
    pub disk: Size,
}

/// Why one node is stuck, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The stuck node's name. Outside a lab it can be any.
    pub node: String,
    /// The first stage that it still needs.
    pub stage: Stage,
    /// What the evidence points to.
    #[serde(deserialize_with = "cause_or_unknown")]
    pub cause: Cause,
    /// The observations behind the cause. These may quote a guest.
    #[serde(default)]
    pub evidence: Vec<String>,
    /// What would fix it.
    #[serde(default)]
    pub remedy: String,
}

/// Causes are added without a new report format, so a report may name one that this build lacks.
fn cause_or_unknown<'de, D: Deserializer<'de>>(input: D) -> Result<Cause, D::Error> {
    Ok(String::deserialize(input)?
        .parse()
        .unwrap_or(Cause::Unknown))
}
