//! What diagnosis concludes.

use serde::{Deserialize, Deserializer, Serialize};

use crate::{stage::Stage, words};

words! {
    pub mod public_cause;
    /// Why a node is stuck.
    Cause, "cause" {
        /// The cluster has no Secret for the node's token.
        BootstrapTokenMissing = "bootstrap-token-missing",
        /// The token changed at its source, and no Job has copied it since.
        BootstrapTokenRotated = "bootstrap-token-rotated",
        /// The token is past its expiration.
        BootstrapTokenExpired = "bootstrap-token-expired",
        /// The Secret with the token's id has another secret.
        BootstrapTokenWrong = "bootstrap-token-wrong",
        /// The token is not in the group that has the role.
        BootstrapTokenWrongGroup = "bootstrap-token-wrong-group",
        /// No binding lets a token create a CSR.
        JoinRbacMissing = "join-rbac-missing",
        /// No binding has a token's CSR approved.
        ApprovalRbacMissing = "approval-rbac-missing",
        /// The certificate controller may not sign.
        SigningForbidden = "signing-forbidden",
        /// The kubelet does not know the API server's CA.
        WrongCa = "wrong-ca",
        /// The API server's certificate is for other hosts only.
        EndpointNotInCertificate = "endpoint-not-in-certificate",
        /// The resolver has no such host.
        EndpointNameUnknown = "endpoint-name-unknown",
        /// The kubelet dials an address that is not the API server's.
        EndpointWrongAddress = "endpoint-wrong-address",
        /// The address is right, and the kubelet cannot connect.
        EndpointBlocked = "endpoint-blocked",
        /// The kubelet connects, and its TLS handshake times out.
        HandshakeStalls = "handshake-stalls",
        /// A lookup gets no answer.
        DnsUnreachable = "dns-unreachable",
        /// The node's time queries fail.
        TimeServerUnreachable = "time-server-unreachable",
        /// By the node's clock, the API server's certificate is not valid.
        ClockSkew = "clock-skew",
        /// The registry does not have that name or tag.
        ImageNotFound = "image-not-found",
        /// The registry answers 429.
        RegistryRateLimited = "registry-rate-limited",
        /// No connection to the registry is made.
        RegistryUnreachable = "registry-unreachable",
        /// The kubelet exits on a flag that it does not have.
        KubeletFlagUnknown = "kubelet-flag-unknown",
        /// The kubelet exits while it reads its settings.
        KubeletConfigInvalid = "kubelet-config-invalid",
        /// Every controller manager has crashed.
        ControllerManagerDown = "controller-manager-down",
        /// No control plane has started etcd.
        EtcdNotBootstrapped = "etcd-not-bootstrapped",
        /// Nothing has configured the pod network.
        CniMissing = "cni-missing",
        /// The kernel reports I/O errors on a disk.
        DiskIoErrors = "disk-io-errors",
        /// The token Job is killed at its memory limit.
        TokenJobOom = "token-job-oom",
        /// The token Job is a post hook, and Helm waits for workers that need the token.
        HookDeadlock = "hook-deadlock",
        /// The token Job is a post hook of a release that failed for another reason.
        HookNeverReached = "hook-never-reached",
        /// A pre hook needs Secrets that the release has yet to make.
        PreHookDeadlock = "pre-hook-deadlock",
        /// Pods are pending, and the scaler has backed off.
        ScalerBackoff = "scaler-backoff",
        /// The node has too little memory.
        UndersizedMemory = "undersized-memory",
        /// The node has too little disk.
        UndersizedDisk = "undersized-disk",
        /// Every control plane has the VIP on a link that it lacks.
        VipWrongInterface = "vip-wrong-interface",
        /// A healthy kubelet starts none of the control plane's pods.
        StaticPodsNotStarted = "static-pods-not-started",
        /// The console shows a kernel panic.
        KernelPanic = "kernel-panic",
        /// No other cause is proven.
        Unknown = "unknown",
    }
}

/// How a remedy says that its command needs the token.
pub const WITH_TOKEN: &str = "with the node's token in $TOKEN";

/// Why one node is stuck, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
