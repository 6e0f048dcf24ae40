//! Every cause. The JSON Schema and the table of `docs/diagnosis.md` follow this table.

use crate::words;

/// A row is `Name = "word", "its stages", "its remedy";`, and its doc comment says when it is named.
macro_rules! causes {
    ($($(#[doc = $doc:literal])+ $name:ident = $word:literal, $stages:literal, $remedy:literal;)+) => {
        words! {
            pub mod public_cause;
            /// Why a node is stuck.
            Cause, "cause" { $($(#[doc = $doc])+ $name = $word,)+ }
        }

        impl Cause {
            /// Where it holds a node, as the docs put it.
            pub fn stages(self) -> &'static str {
                match self { $(Self::$name => $stages,)+ }
            }

            /// What to do, when nothing more is known of the node.
            pub fn remedy(self) -> &'static str {
                match self { $(Self::$name => $remedy,)+ }
            }
        }
    };
}

causes! {
    /// The API server refuses the node's token, and the cluster has no Secret with its id.
    BootstrapTokenMissing = "bootstrap-token-missing", "`authenticated`", "Create the Secret";
    /// The token is missing, and it changed at its source after every token Job had completed.
    BootstrapTokenRotated = "bootstrap-token-rotated", "`authenticated`",
        "Upgrade, which runs the Job again";
    /// The token's Secret is past its expiration, or was when the cluster deleted it.
    BootstrapTokenExpired = "bootstrap-token-expired", "`authenticated`",
        "Extend it, or create it again";
    /// The Secret with the token's id has another secret, or is not for authentication.
    BootstrapTokenWrong = "bootstrap-token-wrong", "`authenticated`", "Make the two agree";
    /// The API server would deny the token that step, whose role is bound to a group that the token
    /// is not in.
    BootstrapTokenWrongGroup = "bootstrap-token-wrong-group", "`csr-created`, `csr-approved`",
        "Add the group";
    /// The API server would deny the token a CSR, and no group of tokens has
    /// `system:node-bootstrapper`.
    JoinRbacMissing = "join-rbac-missing", "`csr-created`", "Bind the role";
    /// No group of tokens has the role by which a CSR is approved.
    ApprovalRbacMissing = "approval-rbac-missing", "`csr-approved`", "Bind the role";
    /// The API server would deny the certificate controller the right to sign.
    SigningForbidden = "signing-forbidden", "`csr-issued`", "Restore its role";
    /// The kubelet does not know the CA of the API server's certificate.
    WrongCa = "wrong-ca", "`api-reached`", "Configure it from the cluster's secrets";
    /// The kubelet finds the API server's certificate valid for other hosts only.
    EndpointNotInCertificate = "endpoint-not-in-certificate", "`api-reached`",
        "Add the host to it";
    /// The kubelet's resolver has no such host.
    EndpointNameUnknown = "endpoint-name-unknown", "`api-reached`", "Make the name known";
    /// The kubelet cannot connect while the tenant answers muster, and dials an address that the
    /// API server does not give as its own.
    EndpointWrongAddress = "endpoint-wrong-address", "`api-reached`", "Correct the endpoint";
    /// The kubelet cannot connect to the right address, while the tenant answers muster.
    EndpointBlocked = "endpoint-blocked", "`api-reached`",
        "Allow the API server's port through the firewall";
    /// The kubelet connects and its TLS handshake times out, while the tenant answers muster. This
    /// is a symptom, most often of an MTU mismatch.
    HandshakeStalls = "handshake-stalls", "`api-reached`", "Compare the MTUs";
    /// A lookup of the endpoint or of the registry gets no answer.
    DnsUnreachable = "dns-unreachable", "`api-reached`, or a stage that needs an image",
        "Allow port 53, or name another resolver";
    /// The node's queries have failed for 10 s.
    TimeServerUnreachable = "time-server-unreachable", "`time-synced`",
        "Allow UDP port 123, or name another server";
    /// The API server's certificate is not valid yet by the node's clock; or it has expired by a
    /// clock that is a day off the host's.
    ClockSkew = "clock-skew", "`api-reached`", "One time server for both";
    /// The registry does not have that name or tag.
    ImageNotFound = "image-not-found", "A stage that needs an image", "Correct it";
    /// The registry answers 429.
    RegistryRateLimited = "registry-rate-limited", "A stage that needs an image",
        "Log in, or use a mirror";
    /// The registry's name is unknown, or no connection is made.
    RegistryUnreachable = "registry-unreachable", "A stage that needs an image",
        "Allow the connection, or use a mirror";
    /// The kubelet exits on a flag that it does not have.
    KubeletFlagUnknown = "kubelet-flag-unknown", "`kubelet-started`", "Correct the flag";
    /// The kubelet exits while it reads or checks its settings, or Talos refuses one of its flags.
    KubeletConfigInvalid = "kubelet-config-invalid", "`kubelet-started`", "Correct the setting";
    /// RBAC denies no step, and every controller manager's container has crashed.
    ControllerManagerDown = "controller-manager-down", "`csr-approved`, `csr-issued`",
        "Read its log";
    /// On every control plane, Talos has said for 45 s that etcd waits to join, or the static pods
    /// lack etcd.
    EtcdNotBootstrapped = "etcd-not-bootstrapped", "`api-reached`", "Bootstrap one";
    /// The pod network is not ready 30 s after registration, and no pod on the host's network is
    /// starting there.
    CniMissing = "cni-missing", "`ready`", "Install a CNI";
    /// The kernel reports I/O errors on a disk.
    DiskIoErrors = "disk-io-errors", "any", "Repair the storage";
    /// The token is missing, and the token Job has been killed twice at its memory limit.
    TokenJobOom = "token-job-oom", "`authenticated`", "Raise the limit";
    /// The token is missing, the token Job is a post hook that has not run, and Helm failed waiting
    /// for the pool.
    HookDeadlock = "hook-deadlock", "`authenticated`", "Make the Job an ordinary resource";
    /// The token is missing, and the token Job is a post hook of a release that failed for another
    /// reason.
    HookNeverReached = "hook-never-reached", "`authenticated`",
        "Make the Job an ordinary resource";
    /// The worker has no machine, and the release failed in a pre hook that needs Secrets which the
    /// release has yet to make.
    PreHookDeadlock = "pre-hook-deadlock", "`booted`", "Make the Job an ordinary resource";
    /// The worker has no machine, pods are pending, and the scaler has backed off.
    ScalerBackoff = "scaler-backoff", "`booted`", "Restart the scaler";
    /// The kubelet refused, for its memory request, the control-plane pod that the stage needs; or
    /// the kernel ran out of memory and killed the kubelet, containerd or such a pod.
    UndersizedMemory = "undersized-memory", "any", "More memory";
    /// Talos finds no room for a volume, or a write fails on a full file system.
    UndersizedDisk = "undersized-disk", "any", "A larger disk";
    /// A worker's endpoint is a VIP, which every control plane has on a link that it lacks.
    VipWrongInterface = "vip-wrong-interface", "`api-reached`", "Name the real link";
    /// A healthy kubelet has started none of the control plane's defined pods for 45 s, and has
    /// logged no reason. This is a symptom, whose own cause muster does not know.
    StaticPodsNotStarted = "static-pods-not-started", "`api-reached`", "Restart the kubelet";
    /// The console shows a kernel panic.
    KernelPanic = "kernel-panic", "any", "";
    /// No other cause is proven.
    Unknown = "unknown", "any", "";
}
