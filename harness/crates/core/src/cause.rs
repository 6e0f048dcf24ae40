//! Every cause. The JSON Schema and the table of `docs/causes.md` follow this table.

use std::ops::RangeInclusive;

use crate::{Stage, words};

/// How much a cause explains.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    /// It says what to change.
    Root,
    /// It says only what the evidence proves, and its remedy says what would narrow it.
    Symptom,
}

macro_rules! stages {
    ($only:ident) => {
        Stage::$only..=Stage::$only
    };
    ($first:ident ..= $last:ident) => {
        Stage::$first..=Stage::$last
    };
}

/// A row is `Name = "word", depth, [its stages], "its remedy";`, and its doc comment says when it is
/// named. Released causes keep their order, which is public through `Ord`.
macro_rules! causes {
    ($($(#[doc = $doc:literal])+ $name:ident = $word:literal, $depth:ident, [$($first:ident $(..= $last:ident)?),+], $remedy:literal;)+) => {
        words! {
            pub mod public_cause;
            /// Why a node is stuck.
            Cause, "cause" { $($(#[doc = $doc])+ $name = $word,)+ }
        }

        impl Cause {
            /// Whether another cause can lie behind it.
            pub fn is_symptom(self) -> bool {
                Depth::Symptom == match self { $(Self::$name => Depth::$depth,)+ }
            }

            /// Where it can hold a node.
            pub fn stages(self) -> Vec<RangeInclusive<Stage>> {
                match self { $(Self::$name => vec![$(stages!($first $(..= $last)?)),+],)+ }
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
    BootstrapTokenMissing = "bootstrap-token-missing", Root, [Authenticated],
        "create the Secret";
    /// The token is missing, and it changed at its source after every token Job had completed.
    BootstrapTokenRotated = "bootstrap-token-rotated", Root, [Authenticated],
        "upgrade, which runs the Job again";
    /// The token's Secret is past its expiration, or was when the cluster deleted it.
    BootstrapTokenExpired = "bootstrap-token-expired", Root, [Authenticated],
        "extend it, or create it again";
    /// The Secret with the token's id has another secret, or is not for authentication.
    BootstrapTokenWrong = "bootstrap-token-wrong", Root, [Authenticated], "make the two agree";
    /// The token is not in the group that RBAC allows to create a CSR, or to have it approved.
    BootstrapTokenWrongGroup = "bootstrap-token-wrong-group", Root, [CsrCreated, CsrApproved],
        "add the group";
    /// The API server would deny the token a CSR, and no group of tokens has
    /// `system:node-bootstrapper`.
    JoinRbacMissing = "join-rbac-missing", Root, [CsrCreated], "bind the role";
    /// No group of tokens has the role by which a CSR is approved.
    ApprovalRbacMissing = "approval-rbac-missing", Root, [CsrApproved], "bind the role";
    /// The API server would deny the certificate controller the right to sign.
    SigningForbidden = "signing-forbidden", Root, [CsrIssued], "restore its role";
    /// The node does not know the CA of the API server's certificate, or has the hash of another.
    WrongCa = "wrong-ca", Root, [ApiReached..=Ready],
        "give the node the cluster's own CA, or the hash of it, from the secrets that the control \
         plane uses now";
    /// The kubelet finds the API server's certificate valid for other hosts only.
    EndpointNotInCertificate = "endpoint-not-in-certificate", Root, [ApiReached..=Ready],
        "join by a name that the API server's certificate has, or add this one to it (Talos: \
         cluster.apiServer.certSANs; Kamaji: spec.networkProfile.certSANs)";
    /// The kubelet's resolver has no such host.
    EndpointNameUnknown = "endpoint-name-unknown", Root, [ApiReached..=Ready],
        "make the endpoint's name known to the node, by a DNS record, its full name or a host \
         entry (Talos: machine.network.extraHostEntries)";
    /// The kubelet cannot connect while the tenant answers muster, and dials an address that the
    /// API server does not give as its own.
    EndpointWrongAddress = "endpoint-wrong-address", Root, [ApiReached..=Ready], "correct the endpoint";
    /// The kubelet cannot connect to the right address, while the tenant answers muster.
    EndpointBlocked = "endpoint-blocked", Root, [ApiReached..=Ready],
        "allow the API server's port through the firewall";
    /// The kubelet connects and its TLS handshake times out; in a lab, while the tenant answers
    /// muster. Most often the MTUs differ.
    HandshakeStalls = "handshake-stalls", Symptom, [ApiReached..=Ready],
        "compare the MTU along the way, with ping -M do -s 1472, and see that the API server is \
         not overloaded";
    /// A lookup of the endpoint or of the registry gets no answer.
    DnsUnreachable = "dns-unreachable", Root, [TimeSynced..=Ready],
        "let port 53 through, or name a resolver that answers (Talos: \
         machine.network.nameservers)";
    /// The node's queries have failed for 10 s.
    TimeServerUnreachable = "time-server-unreachable", Root, [TimeSynced],
        "let UDP port 123 through, or name a time server that answers (Talos: \
         machine.time.servers)";
    /// The API server's certificate is not valid yet by the node's clock; or it has expired by a
    /// clock that is a day off the host's.
    ClockSkew = "clock-skew", Root, [KubeletStarted, ApiReached, Ready],
        "give the node and the control plane the same time server, then restart the one that was \
         off";
    /// The registry does not have that name or tag.
    ImageNotFound = "image-not-found", Root, [StorageReady, KubeletStarted, ApiReached, Ready],
        "correct the image's name or tag; a Kubernetes version has three parts, as in v1.34.3";
    /// The registry answers 429.
    RegistryRateLimited = "registry-rate-limited", Root, [StorageReady, KubeletStarted, ApiReached, Ready],
        "log in to that registry, or pull through a mirror (Talos: machine.registries)";
    /// The registry's name is unknown, or no connection is made.
    RegistryUnreachable = "registry-unreachable", Root, [StorageReady, KubeletStarted, ApiReached, Ready],
        "open the way to that registry, or pull through a mirror (Talos: \
         machine.registries.mirrors)";
    /// The kubelet exits on a flag that it does not have.
    KubeletFlagUnknown = "kubelet-flag-unknown", Root, [KubeletStarted],
        "correct or remove that flag, which this kubelet does not have (Talos: \
         machine.kubelet.extraArgs and extraConfig)";
    /// The kubelet exits while it reads or checks its flags, labels, feature gates or
    /// configuration, or Talos refuses one of its flags.
    KubeletConfigInvalid = "kubelet-config-invalid", Root, [KubeletStarted],
        "correct the setting that the error names (Talos: machine.kubelet.extraArgs and \
         extraConfig)";
    /// RBAC denies no step, and every controller manager's container has crashed.
    ControllerManagerDown = "controller-manager-down", Root, [CsrApproved, CsrIssued],
        "read the end of the controller manager's log, which has the reason";
    /// On every control plane, Talos has said for 45 s that etcd waits to join, or the static pods
    /// lack etcd.
    EtcdNotBootstrapped = "etcd-not-bootstrapped", Root, [ApiReached],
        "in a new cluster, run talosctl bootstrap against one control plane; in a running one, \
         see that this node can reach the others";
    /// The pod network is not ready 30 s after registration, and no pod on the host's network is
    /// starting there.
    CniMissing = "cni-missing", Root, [Ready], "install a CNI";
    /// The kernel or a program reports I/O errors on a disk.
    DiskIoErrors = "disk-io-errors", Root, [Booted..=Ready],
        "repair or replace the storage behind the node's disk, and restart it";
    /// The token is missing, and the token Job has been killed twice at its memory limit.
    TokenJobOom = "token-job-oom", Root, [Authenticated], "raise the limit";
    /// The token is missing, the token Job is a post hook that has not run, and Helm failed waiting
    /// for the pool.
    HookDeadlock = "hook-deadlock", Root, [Authenticated], "make the Job an ordinary resource";
    /// The token is missing, and the token Job is a post hook of a release that failed for another
    /// reason.
    HookNeverReached = "hook-never-reached", Root, [Authenticated],
        "make the Job an ordinary resource";
    /// The worker has no machine, and the release failed in a pre hook that needs Secrets which the
    /// release has yet to make.
    PreHookDeadlock = "pre-hook-deadlock", Root, [Booted], "make the Job an ordinary resource";
    /// The worker has no machine, pods are pending, and the scaler has backed off.
    ScalerBackoff = "scaler-backoff", Root, [Booted], "restart the scaler";
    /// The kubelet refused, for its memory request, the control-plane pod that the stage needs; the
    /// kernel ran out of memory and killed such a pod, the kubelet or containerd; or the node is
    /// below its system's minimum.
    UndersizedMemory = "undersized-memory", Root, [Booted..=Ready],
        "give the node more memory and restart it";
    /// Talos finds no room for a volume, a write fails on a full file system, or the kubelet
    /// reports disk pressure.
    UndersizedDisk = "undersized-disk", Root, [Booted..=Ready],
        "give the node a larger disk, or free space on it; Talos needs 10GiB";
    /// A worker's endpoint is a VIP, which every control plane has on a link that it lacks.
    VipWrongInterface = "vip-wrong-interface", Root, [ApiReached], "name the real link";
    /// A healthy kubelet has started none of the control plane's defined pods for 45 s, and has
    /// logged no reason.
    StaticPodsNotStarted = "static-pods-not-started", Symptom, [ApiReached],
        "restart the kubelet";
    /// The console shows a kernel panic.
    KernelPanic = "kernel-panic", Root, [Booted..=Ready],
        "read the console log above the panic; if memory ran out, give the node more";
    /// The CPU lacks instructions that the system needs.
    CpuTooOld = "cpu-too-old", Root, [Booted],
        "give the machine a CPU of level x86-64-v2 or later; for a VM, choose the host's CPU \
         model";
    /// Talos is installed, and was started from its ISO or the network again.
    BootMediaLeftIn = "boot-media-left-in", Root, [Booted],
        "remove the ISO, or put the disk first in the boot order";
    /// The firmware, the boot loader or the kernel cannot load or verify what it is to boot.
    BootImageUnusable = "boot-image-unusable", Root, [Booted],
        "write the image again, and see that it fits the machine's architecture, firmware and \
         Secure Boot keys";
    /// A task of Talos's boot has failed.
    BootFailed = "boot-failed", Symptom, [Booted..=Ready],
        "read the console above the failed task, which has its reason";
    /// The node has no route at all, or gets no DHCP lease.
    NoNetwork = "no-network", Root, [Configured..=Ready],
        "check the link, DHCP or the static address and gateway, and that the interface has the \
         name that the configuration uses";
    /// Talos has no configuration, and waits for one.
    MaintenanceMode = "maintenance-mode", Symptom, [Configured],
        "give it one with talosctl apply-config --insecure; if it should have found one, check \
         talos.config= and the platform's user data";
    /// The node cannot download its configuration or its platform's metadata.
    ConfigUnreachable = "config-unreachable", Root, [Configured],
        "see that the address in the error serves the configuration, and can be reached from the \
         node's network";
    /// The node's configuration does not parse, or is rejected.
    ConfigInvalid = "config-invalid", Root, [Configured],
        "correct what the error names, and generate the configuration for the version that the \
         node runs (Talos: talosctl validate)";
    /// Talos cannot write one of the configuration's files.
    ConfigFileUnwritable = "config-file-unwritable", Root, [StorageReady],
        "in machine.files, create files only under /var, and overwrite only those that exist";
    /// The node cannot set up its link to Omni.
    SiderolinkUnreachable = "siderolink-unreachable", Root, [Configured],
        "let the node reach the SideroLink API and its WireGuard port, and check the join token \
         in its kernel arguments";
    /// The node's cloud does not answer, or refuses, a question that the node needs answered.
    CloudApiFailed = "cloud-api-failed", Root, [Configured, KubeletStarted],
        "check the instance's role and credentials, and its route to the cloud's API and metadata \
         service";
    /// The script that sets the node up has failed.
    ProvisioningFailed = "provisioning-failed", Symptom, [Configured, KubeletStarted],
        "read its log on the node: /var/log/cloud-init-output.log, \
         /var/log/azure/cluster-provision.log or journalctl -u nodeadm-config";
    /// The node has no host name, or none that it can use.
    HostnameMissing = "hostname-missing", Root, [KubeletStarted],
        "set a valid host name, or have DHCP or the platform give one (Talos: \
         machine.network.hostname)";
    /// The disk to install on does not exist, or no disk fits the selector.
    InstallDiskMissing = "install-disk-missing", Root, [StorageReady],
        "name a disk that the machine has (Talos: talosctl get disks --insecure, then \
         machine.install.disk)";
    /// The disk to install on is busy, or holds something else.
    InstallDiskInUse = "install-disk-in-use", Root, [StorageReady],
        "wipe the disk, or choose another (Talos: machine.install.wipe)";
    /// The installer has failed.
    InstallFailed = "install-failed", Symptom, [StorageReady],
        "read the installer's own lines above this one on the console; they have its reason";
    /// An encrypted volume cannot be opened.
    VolumeLocked = "volume-locked", Root, [StorageReady],
        "restore its encryption settings and its key's source (KMS, TPM or passphrase), or wipe \
         the volume";
    /// A system volume's file system is corrupt, or is of another kind than expected.
    FilesystemDamaged = "filesystem-damaged", Root, [StorageReady],
        "repair the file system, or wipe the volume (Talos: talosctl reset \
         --system-labels-to-wipe)";
    /// A system volume cannot be made or mounted.
    VolumeFailed = "volume-failed", Symptom, [StorageReady],
        "see which step failed with talosctl get volumestatus and talosctl get discoveredvolumes";
    /// A Talos extension's service does not come up, and the boot waits for it.
    ExtensionServiceDown = "extension-service-down", Root, [Ready],
        "give it its ExtensionServiceConfig, or use an image without that extension; talosctl \
         service has its reason";
    /// The registry answers 401 or 403.
    RegistryDenied = "registry-denied", Root, [StorageReady, KubeletStarted, ApiReached, Ready],
        "give the node credentials for that registry (Talos: machine.registries.config), and \
         check the image's name";
    /// The node cannot verify the registry's certificate, or speaks TLS to a registry that does
    /// not.
    RegistryUntrusted = "registry-untrusted", Root, [StorageReady, KubeletStarted, ApiReached, Ready],
        "give the node the registry's CA, or the mirror's right scheme (Talos: \
         machine.registries.config)";
    /// Something answers for the registry with other than an image.
    RegistryAnswerInvalid = "registry-answer-invalid", Root, [StorageReady, KubeletStarted, ApiReached, Ready],
        "check the mirror's URL and path, and any proxy or captive portal on the way";
    /// The image's reference is malformed, its signature is refused, or it has no build for this
    /// platform.
    ImageRejected = "image-rejected", Root, [StorageReady, KubeletStarted, ApiReached, Ready],
        "use an image that is built for this architecture and passes the node's rules";
    /// An image that the node needs cannot be pulled.
    ImagePullFailed = "image-pull-failed", Symptom, [StorageReady, KubeletStarted, ApiReached, Ready],
        "pull it by hand from the node's network, which shows the whole error";
    /// The kubelet's or another service's binary cannot be executed.
    BinaryUnusable = "binary-unusable", Root, [KubeletStarted],
        "use an image for this architecture; if it is one, remove the node's damaged copy so that \
         it is pulled again";
    /// The kubelet's container cannot mount a path of the host.
    KubeletMountFailed = "kubelet-mount-failed", Root, [KubeletStarted],
        "create that path, or take it out of the kubelet's mounts (Talos: \
         machine.kubelet.extraMounts)";
    /// The kubelet's CPU or memory manager has a checkpoint that its settings no longer fit.
    KubeletCheckpointStale = "kubelet-checkpoint-stale", Root, [KubeletStarted],
        "drain the node, delete the checkpoint that the error names, and restart the kubelet";
    /// The kubelet's configuration, kubeconfig or CA file is missing or empty.
    KubeletFileMissing = "kubelet-file-missing", Root, [KubeletStarted],
        "run the join that writes the file, and read that command's own error if it has been run";
    /// kubeadm may not read, or cannot find, the ConfigMap with the cluster's or the kubelet's
    /// configuration.
    KubeletConfigForbidden = "kubelet-config-forbidden", Root, [KubeletStarted],
        "join with a kubeadm of the control plane's minor version; if it is one, run kubeadm init \
         phase upload-config all";
    /// The kubelet exits, and is started again.
    KubeletExits = "kubelet-exits", Symptom, [KubeletStarted],
        "read the last lines before an exit: journalctl -u kubelet, or talosctl logs kubelet";
    /// Something waits for the kubelet, which is not healthy.
    KubeletNotRunning = "kubelet-not-running", Symptom, [KubeletStarted],
        "see what it waits for or logs: systemctl status kubelet, or talosctl service kubelet";
    /// The kubelet or kubeadm refuses a node with swap.
    SwapOn = "swap-on", Root, [KubeletStarted],
        "run swapoff -a and take swap out of /etc/fstab, or set failSwapOn: false";
    /// A cgroup controller is missing, or the cgroup version is one that the kubelet refuses.
    CgroupsUnusable = "cgroups-unusable", Root, [KubeletStarted],
        "enable the controller that the error names on the kernel's command line, and use cgroup \
         v2";
    /// The kubelet and the container runtime use different cgroup drivers.
    CgroupDriverMismatch = "cgroup-driver-mismatch", Root, [KubeletStarted],
        "give both the systemd driver: cgroupDriver for the kubelet, SystemdCgroup for containerd";
    /// A sysctl has a value that the kubelet or kubeadm refuses, or cannot be set.
    KernelSettingWrong = "kernel-setting-wrong", Root, [KubeletStarted],
        "set the sysctl that the error names";
    /// The kernel lacks a module or an option that the node needs.
    KernelFeatureMissing = "kernel-feature-missing", Root, [KubeletStarted, Ready],
        "load the module that the error names, or boot a kernel that has it";
    /// The node has run out of inotify instances or watches.
    InotifyExhausted = "inotify-exhausted", Root, [KubeletStarted],
        "raise fs.inotify.max_user_instances and fs.inotify.max_user_watches";
    /// A program that the node needs is not installed.
    ProgramMissing = "program-missing", Root, [KubeletStarted],
        "install the program that the error names";
    /// A port that the node needs is taken.
    PortInUse = "port-in-use", Root, [KubeletStarted],
        "stop what listens on it; after an earlier join, run kubeadm reset";
    /// Files of an earlier join are still there.
    JoinLeftovers = "join-leftovers", Root, [KubeletStarted],
        "run kubeadm reset, then join again";
    /// kubeadm finds too few CPUs.
    UndersizedCpu = "undersized-cpu", Root, [KubeletStarted],
        "give a control plane two CPUs or more";
    /// A check before the join has failed.
    PreflightFailed = "preflight-failed", Symptom, [KubeletStarted],
        "correct what the check names, then join again";
    /// The node's version does not go with that of the cluster or of its system.
    VersionSkew = "version-skew", Root, [Configured, KubeletStarted, ApiReached, Ready],
        "use a Kubernetes version that the control plane and the node's system both support";
    /// None of the node's addresses can be its node IP, or they overlap the pod or service subnets.
    NodeIpUnsuitable = "node-ip-unsuitable", Root, [KubeletStarted, ApiReached],
        "keep the node's subnet apart from the pod and service subnets, and let the filter admit \
         an address (Talos: machine.kubelet.nodeIP)";
    /// The container runtime does not run, or does not answer.
    RuntimeDown = "runtime-down", Symptom, [KubeletStarted, Ready],
        "read its log: journalctl -u containerd, or talosctl logs cri; and check the kubelet's \
         runtime endpoint";
    /// The container runtime does not serve the CRI version that is asked for.
    RuntimeApiMissing = "runtime-api-missing", Root, [KubeletStarted],
        "take cri out of containerd's disabled_plugins, or install containerd 1.6 or later";
    /// The container runtime rejects its configuration.
    RuntimeConfigInvalid = "runtime-config-invalid", Root, [KubeletStarted],
        "correct what the error names (Talos: the files in /etc/cri/conf.d, and \
         machine.registries)";
    /// The container runtime cannot load what it has stored.
    RuntimeStateDamaged = "runtime-state-damaged", Root, [KubeletStarted],
        "clear its state in /var/lib/containerd (Talos: talosctl reset --system-labels-to-wipe \
         EPHEMERAL)";
    /// The file system under the container runtime cannot carry overlayfs.
    SnapshotterUnusable = "snapshotter-unusable", Root, [KubeletStarted],
        "put the runtime's directory on ext4, or on XFS with ftype=1, or choose another \
         snapshotter";
    /// Requests to the cluster's endpoint get no answer.
    EndpointUnreachable = "endpoint-unreachable", Symptom, [ApiReached],
        "from the node's network, run curl -k on the address in the error. If it answers, check \
         this node's firewall and routes. If not, the address is wrong, or the API server or load \
         balancer is down";
    /// The API server on the node itself refuses connections, or no pod of a hosted one is ready.
    ApiServerDown = "api-server-down", Symptom, [ApiReached],
        "see whether etcd and kube-apiserver run, and read their logs: crictl ps -a, or talosctl \
         containers -k; scale a hosted control plane above zero";
    /// The API server exits on its flags or its configuration.
    ApiServerConfigInvalid = "api-server-config-invalid", Root, [ApiReached],
        "correct what the error names (Talos: cluster.apiServer)";
    /// What listens at the endpoint does not speak TLS.
    EndpointNotTls = "endpoint-not-tls", Root, [ApiReached],
        "correct the endpoint's port, or have the load balancer pass TCP through";
    /// Requests for the API server go to an HTTP proxy, which fails them.
    ProxyInTheWay = "proxy-in-the-way", Root, [ApiReached],
        "add the endpoint to NO_PROXY for the kubelet and the container runtime";
    /// The API server's certificate has expired by the node's clock.
    CertificateExpired = "certificate-expired", Root, [ApiReached],
        "check the node's clock; if it is right, renew the certificate: kubeadm certs renew all";
    /// etcd does not run, or does not answer.
    EtcdDown = "etcd-down", Symptom, [ApiReached],
        "read its log: talosctl logs etcd, or crictl logs of its container";
    /// The node's etcd cannot join the other members.
    EtcdJoinFailed = "etcd-join-failed", Root, [ApiReached],
        "open ports 2379 and 2380 between control planes, and remove members that are gone \
         (Talos: talosctl etcd members)";
    /// The node's etcd data is of another cluster, or of a member that was removed.
    EtcdMemberStale = "etcd-member-stale", Root, [ApiReached],
        "remove the member, wipe this node's etcd data, and let it join again";
    /// etcd has no leader.
    EtcdNoQuorum = "etcd-no-quorum", Root, [ApiReached],
        "bring a majority of the members back, or restore from a snapshot";
    /// etcd's data is corrupt.
    EtcdDataDamaged = "etcd-data-damaged", Root, [ApiReached],
        "remove the member and wipe its data; if it is the only one, restore from a snapshot";
    /// etcd's database is at its quota.
    EtcdOutOfSpace = "etcd-out-of-space", Root, [ApiReached..=Ready],
        "compact and defragment it, then disarm the alarm";
    /// A k3s or RKE2 server has other settings than the cluster that it joins.
    ServerSettingsDiffer = "server-settings-differ", Root, [ApiReached],
        "start it with the same network and feature flags as the first server";
    /// The cluster does not accept the token that the node joins with.
    BootstrapTokenRejected = "bootstrap-token-rejected", Symptom, [Authenticated],
        "find whether it is missing, expired or wrong: muster diagnose --kubeconfig FILE \
         --worker-config FILE; or join with a new token";
    /// The node has no token, or one that cannot be read.
    BootstrapTokenMalformed = "bootstrap-token-malformed", Root, [Authenticated],
        "copy the whole token again, and see that it is one for this kind of node";
    /// The API server answers the node with Unauthorized.
    CredentialsRejected = "credentials-rejected", Symptom, [Authenticated],
        "check what the node presents: its client certificate's dates and CA, its bootstrap \
         token, or on EKS its role's access entry";
    /// The kubelet's requests stay anonymous, as it has no certificate.
    NoClientCertificate = "no-client-certificate", Symptom, [Authenticated],
        "run kubectl get csr. With no CSR from this node its token is at fault; a Pending one \
         lacks an approver";
    /// The kubelet's client certificate has expired.
    ClientCertificateExpired = "client-certificate-expired", Root, [Authenticated],
        "give the kubelet a new bootstrap kubeconfig, or join the node again";
    /// k3s or RKE2 knows this node's name with another password.
    NodePasswordRejected = "node-password-rejected", Root, [Authenticated],
        "give the node a name of its own, or delete the old Node and its Secret \
         NAME.node-password in kube-system";
    /// The API server does not let the node's token create a CSR.
    CsrForbidden = "csr-forbidden", Symptom, [CsrCreated],
        "find whether the binding or the token's group is missing: muster diagnose --kubeconfig \
         FILE --worker-config FILE";
    /// The node's CSR is not approved.
    CsrPending = "csr-pending", Symptom, [CsrApproved],
        "see that the controller manager runs, and that the token's group may have node CSRs \
         approved; kubectl certificate approve lets one node in";
    /// The node's CSR was denied.
    CsrDenied = "csr-denied", Root, [CsrApproved],
        "correct what the approver objects to, and restart the kubelet so that it asks again";
    /// The node's CSR is approved, and has no certificate.
    CsrNotSigned = "csr-not-signed", Symptom, [CsrIssued],
        "see that the controller manager runs, and has the CA's certificate and key to sign with";
    /// An admission webhook or policy refuses the Node.
    AdmissionRefused = "admission-refused", Root, [Registered],
        "make the Node meet the policy that the error names, or exempt Nodes from it";
    /// The API server cannot call a webhook that must admit the Node.
    AdmissionWebhookDown = "admission-webhook-down", Root, [Registered],
        "bring the webhook back, or take Nodes out of its rules, or set its failurePolicy to \
         Ignore";
    /// The node's credentials are for another name than the one it registers.
    NodeNameMismatch = "node-name-mismatch", Root, [Registered],
        "make the two agree: check the host name, --hostname-override and the cloud provider's \
         name for it";
    /// The API server refuses the Node's name or labels.
    NodeNameInvalid = "node-name-invalid", Root, [Registered],
        "give the node a lower-case DNS name, and only labels that a kubelet may set";
    /// The cluster has another node of this name; in a lab, the node's requests come in the name of
    /// another.
    NodeNameTaken = "node-name-taken", Root, [Registered],
        "give the node a name of its own, or delete the old Node";
    /// The kubelet's node IP is on none of its interfaces.
    NodeIpNotOnHost = "node-ip-not-on-host", Root, [Registered],
        "give the kubelet an address that the node has (Talos: machine.kubelet.nodeIP)";
    /// The API server knows the kubelet, and does not let it create its Node.
    RegistrationForbidden = "registration-forbidden", Root, [Registered],
        "enable the Node authorizer, and see that the kubelet is system:node:NAME in the group \
         system:nodes";
    /// The node has no Node object, long after it should.
    NodeNotRegistered = "node-not-registered", Symptom, [Registered],
        "read the kubelet's log for the line Unable to register node, which has the reason";
    /// A Helm release has failed while it waited for a pool of machines.
    ReleaseWaitsForNodes = "release-waits-for-nodes", Symptom, [Registered],
        "find why its workers do not join: muster diagnose --kubeconfig TENANT \
         --management-kubeconfig FILE";
    /// The pod network is not ready.
    CniNotReady = "cni-not-ready", Symptom, [Ready],
        "install a CNI; if one is installed, read the log of its pod on this node";
    /// The CNI's configuration is broken, or names a plugin that is not installed.
    CniConfigInvalid = "cni-config-invalid", Root, [Ready],
        "correct the file in /etc/cni/net.d, and install its plugins in /opt/cni/bin";
    /// The Node has no pod CIDR, which its CNI needs.
    PodCidrMissing = "pod-cidr-missing", Root, [Ready],
        "give the cluster a pod subnet with room for every node";
    /// A pod cannot reach the API server by its Service's address.
    ServiceIpUnreachable = "service-ip-unreachable", Symptom, [Ready],
        "see that kube-proxy runs on this node and reaches the API server; a CNI that replaces it \
         needs the endpoint's own address";
    /// The container runtime is too slow for the kubelet, whose PLEG is not healthy.
    RuntimeStalled = "runtime-stalled", Symptom, [Ready],
        "look for a hung container, a slow disk or a starved CPU, and restart the runtime";
    /// The kubelet has stopped reporting to the cluster.
    KubeletSilent = "kubelet-silent", Symptom, [Ready],
        "see that the machine is up, then give muster its kubelet's log or its console";
    /// The kubelet waits for a serving certificate, which nothing approves.
    ServingCsrPending = "serving-csr-pending", Root, [Ready],
        "deploy an approver for kubelet-serving CSRs, or turn rotate-server-certificates off";
    /// A Talos worker gets no certificate for its API from trustd.
    TalosApiCertificateMissing = "talos-api-certificate-missing", Symptom, [Ready],
        "open port 50001 to the control planes, and check the worker's machine.token and CA";
    /// The kernel has hit a bug or a hardware error, or a CPU is stuck in it.
    KernelOops = "kernel-oops", Symptom, [Booted..=Ready],
        "the trace below that line names the driver; try another kernel or firmware, or leave \
         that device out";
    /// Talos cannot download or parse one of the cluster's manifests, such as its CNI's.
    ManifestNotApplied = "manifest-not-applied", Root, [Ready],
        "correct the URL or the manifest that the error names, in cluster.network.cni, \
         extraManifests or inlineManifests";
    /// talosctl and the node do not accept each other's certificates.
    TalosconfigMismatch = "talosconfig-mismatch", Symptom, [Configured],
        "use --insecure for a node that has no configuration, and for one that has, the \
         talosconfig that was made from the same secrets";
    /// Nothing answers talosctl on port 50000.
    TalosApiClosed = "talos-api-closed", Symptom, [Booted..=Ready],
        "read the node's console: it may have another address, a disk that is too small, or no \
         answer from trustd";
    /// kubeadm may not read, or cannot find, the ConfigMap by which it checks the cluster.
    ClusterInfoForbidden = "cluster-info-forbidden", Root, [Authenticated],
        "allow anonymous requests and run kubeadm init phase bootstrap-token, or join with \
         --discovery-file";
    /// The Node still has the taint that a cloud controller manager removes.
    CloudControllerMissing = "cloud-controller-missing", Root, [Ready],
        "deploy the cloud's controller manager, or read its log if it runs";
    /// The lab's switch hears the node claim an address that another running node has.
    NodeAddressTaken = "node-address-taken", Root, [Configured..=Ready],
        "give the node an address of its own: look for a static address that was copied, or one \
         inside the DHCP range";
    /// The node's requests time out, and a write to a control plane's disk takes a second or more.
    ControlPlaneDiskSlow = "control-plane-disk-slow", Root, [ApiReached..=Ready],
        "give etcd a faster disk, or one of its own; it needs a write to be synced within about \
         10 ms";
    /// A pod that could bring a CNI cannot reach the API server's cluster IP, and the node's
    /// kube-proxy dials an address that the API server does not give as its own.
    KubeProxyWrongEndpoint = "kube-proxy-wrong-endpoint", Root, [Ready],
        "give kube-proxy an endpoint that answers; if that is to be a VIP, see why no control \
         plane holds it";
    /// The worker has no machine, and Cluster API says that it cannot make or bootstrap one.
    MachineNotProvisioned = "machine-not-provisioned", Symptom, [Booted],
        "correct what the condition names; a missing template is usually made by a Job of the release";
    /// The kubelet exits on its own serving certificate, whose files are empty, as after a power
    /// cut soon after its first start.
    KubeletCertificateEmpty = "kubelet-certificate-empty", Root, [KubeletStarted],
        "delete the two files that the error names, and the kubelet makes new ones";
    /// No other cause is proven.
    Unknown = "unknown", Symptom, [Booted..=Ready], "";
}

impl Cause {
    pub fn can_hold_at(self, stage: Stage) -> bool {
        self.stages().iter().any(|range| range.contains(&stage))
    }

    /// [`Self::stages`], as a sentence would have them.
    pub fn stages_in_words(self) -> String {
        let words = |range: RangeInclusive<Stage>| match range.into_inner() {
            (Stage::Booted, Stage::Ready) => "any".to_owned(),
            (first, last) if first == last => format!("`{first}`"),
            (first, last) => format!("`{first}` to `{last}`"),
        };
        self.stages()
            .into_iter()
            .map(words)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Scenarios of format 1 expect `unknown` for every cause that follows `kernel-panic` in the
    /// table, as that format had no word for them.
    pub fn meets(self, expected: Cause) -> bool {
        self == expected || (expected == Cause::Unknown && self > Cause::KernelPanic)
    }
}
