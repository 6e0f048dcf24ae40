//! Every cause. The JSON Schema and the table of `docs/causes.md` follow this table.

use crate::words;

/// How much a cause explains.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    /// It says what to change.
    Root,
    /// It says only what the evidence proves, and its remedy says what would narrow it.
    Symptom,
}

/// A row is `Name = "word", depth, "its stages", "its remedy";`, and its doc comment says when it is
/// named. Released causes keep their order, which is public through `Ord`.
macro_rules! causes {
    ($($(#[doc = $doc:literal])+ $name:ident = $word:literal, $depth:ident, $stages:literal, $remedy:literal;)+) => {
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
    BootstrapTokenMissing = "bootstrap-token-missing", Root, "`authenticated`",
        "create the Secret";
    /// The token is missing, and it changed at its source after every token Job had completed.
    BootstrapTokenRotated = "bootstrap-token-rotated", Root, "`authenticated`",
        "upgrade, which runs the Job again";
    /// The token's Secret is past its expiration, or was when the cluster deleted it.
    BootstrapTokenExpired = "bootstrap-token-expired", Root, "`authenticated`",
        "extend it, or create it again";
    /// The Secret with the token's id has another secret, or is not for authentication.
    BootstrapTokenWrong = "bootstrap-token-wrong", Root, "`authenticated`", "make the two agree";
    /// The API server would deny the token that step, whose role is bound to a group that the token
    /// is not in.
    BootstrapTokenWrongGroup = "bootstrap-token-wrong-group", Root, "`csr-created`, `csr-approved`",
        "add the group";
    /// The API server would deny the token a CSR, and no group of tokens has
    /// `system:node-bootstrapper`.
    JoinRbacMissing = "join-rbac-missing", Root, "`csr-created`", "bind the role";
    /// No group of tokens has the role by which a CSR is approved.
    ApprovalRbacMissing = "approval-rbac-missing", Root, "`csr-approved`", "bind the role";
    /// The API server would deny the certificate controller the right to sign.
    SigningForbidden = "signing-forbidden", Root, "`csr-issued`", "restore its role";
    /// The node does not know the CA of the API server's certificate, or has the hash of another.
    WrongCa = "wrong-ca", Root, "`api-reached`",
        "give the node the cluster's own CA, or the hash of it, from the secrets that the control \
         plane uses now";
    /// The kubelet finds the API server's certificate valid for other hosts only.
    EndpointNotInCertificate = "endpoint-not-in-certificate", Root, "`api-reached`",
        "join by a name that the API server's certificate has, or add this one to it (Talos: \
         cluster.apiServer.certSANs; Kamaji: spec.networkProfile.certSANs)";
    /// The kubelet's resolver has no such host.
    EndpointNameUnknown = "endpoint-name-unknown", Root, "`api-reached`",
        "make the endpoint's name known to the node, by a DNS record, its full name or a host \
         entry (Talos: machine.network.extraHostEntries)";
    /// The kubelet cannot connect while the tenant answers muster, and dials an address that the
    /// API server does not give as its own.
    EndpointWrongAddress = "endpoint-wrong-address", Root, "`api-reached`", "correct the endpoint";
    /// The kubelet cannot connect to the right address, while the tenant answers muster.
    EndpointBlocked = "endpoint-blocked", Root, "`api-reached`",
        "allow the API server's port through the firewall";
    /// The kubelet connects and its TLS handshake times out; in a lab, while the tenant answers
    /// muster. Most often the MTUs differ.
    HandshakeStalls = "handshake-stalls", Symptom, "`api-reached`",
        "compare the MTU along the way, with ping -M do -s 1472, and see that the API server is \
         not overloaded";
    /// A lookup of the endpoint or of the registry gets no answer.
    DnsUnreachable = "dns-unreachable", Root, "`api-reached`, or a stage that needs an image",
        "let port 53 through, or name a resolver that answers (Talos: \
         machine.network.nameservers)";
    /// The node's queries have failed for 10 s.
    TimeServerUnreachable = "time-server-unreachable", Root, "`time-synced`",
        "let UDP port 123 through, or name a time server that answers (Talos: \
         machine.time.servers)";
    /// The API server's certificate is not valid yet by the node's clock; or it has expired by a
    /// clock that is a day off the host's.
    ClockSkew = "clock-skew", Root, "`api-reached`",
        "give the node and the control plane the same time server, then restart the one that was \
         off";
    /// The registry does not have that name or tag.
    ImageNotFound = "image-not-found", Root, "A stage that needs an image",
        "correct the image's name or tag; a Kubernetes version has three parts, as in v1.34.3";
    /// The registry answers 429.
    RegistryRateLimited = "registry-rate-limited", Root, "A stage that needs an image",
        "log in to that registry, or pull through a mirror (Talos: machine.registries)";
    /// The registry's name is unknown, or no connection is made.
    RegistryUnreachable = "registry-unreachable", Root, "A stage that needs an image",
        "open the way to that registry, or pull through a mirror (Talos: \
         machine.registries.mirrors)";
    /// The kubelet exits on a flag that it does not have.
    KubeletFlagUnknown = "kubelet-flag-unknown", Root, "`kubelet-started`",
        "correct or remove that flag, which this kubelet does not have (Talos: \
         machine.kubelet.extraArgs and extraConfig)";
    /// The kubelet exits while it reads or checks its flags, labels, feature gates or
    /// configuration, or Talos refuses one of its flags.
    KubeletConfigInvalid = "kubelet-config-invalid", Root, "`kubelet-started`",
        "correct the setting that the error names (Talos: machine.kubelet.extraArgs and \
         extraConfig)";
    /// RBAC denies no step, and every controller manager's container has crashed.
    ControllerManagerDown = "controller-manager-down", Root, "`csr-approved`, `csr-issued`",
        "read the end of the controller manager's log, which has the reason";
    /// On every control plane, Talos has said for 45 s that etcd waits to join, or the static pods
    /// lack etcd.
    EtcdNotBootstrapped = "etcd-not-bootstrapped", Root, "`api-reached`",
        "in a new cluster, run talosctl bootstrap against one control plane; in a running one, \
         see that this node can reach the others";
    /// The pod network is not ready 30 s after registration, and no pod on the host's network is
    /// starting there.
    CniMissing = "cni-missing", Root, "`ready`", "install a CNI";
    /// The kernel or a program reports I/O errors on a disk.
    DiskIoErrors = "disk-io-errors", Root, "any",
        "repair or replace the storage behind the node's disk, and restart it";
    /// The token is missing, and the token Job has been killed twice at its memory limit.
    TokenJobOom = "token-job-oom", Root, "`authenticated`", "raise the limit";
    /// The token is missing, the token Job is a post hook that has not run, and Helm failed waiting
    /// for the pool.
    HookDeadlock = "hook-deadlock", Root, "`authenticated`", "make the Job an ordinary resource";
    /// The token is missing, and the token Job is a post hook of a release that failed for another
    /// reason.
    HookNeverReached = "hook-never-reached", Root, "`authenticated`",
        "make the Job an ordinary resource";
    /// The worker has no machine, and the release failed in a pre hook that needs Secrets which the
    /// release has yet to make.
    PreHookDeadlock = "pre-hook-deadlock", Root, "`booted`", "make the Job an ordinary resource";
    /// The worker has no machine, pods are pending, and the scaler has backed off.
    ScalerBackoff = "scaler-backoff", Root, "`booted`", "restart the scaler";
    /// The kubelet refused, for its memory request, the control-plane pod that the stage needs; the
    /// kernel ran out of memory and killed such a pod, the kubelet or containerd; or the node is
    /// below its system's minimum.
    UndersizedMemory = "undersized-memory", Root, "any",
        "give the node more memory and restart it";
    /// Talos finds no room for a volume, a write fails on a full file system, or the kubelet
    /// reports disk pressure.
    UndersizedDisk = "undersized-disk", Root, "any",
        "give the node a larger disk, or free space on it; Talos needs 10GiB";
    /// A worker's endpoint is a VIP, which every control plane has on a link that it lacks.
    VipWrongInterface = "vip-wrong-interface", Root, "`api-reached`", "name the real link";
    /// A healthy kubelet has started none of the control plane's defined pods for 45 s, and has
    /// logged no reason.
    StaticPodsNotStarted = "static-pods-not-started", Symptom, "`api-reached`",
        "restart the kubelet";
    /// The console shows a kernel panic.
    KernelPanic = "kernel-panic", Root, "any",
        "read the console log above the panic; if memory ran out, give the node more";
    /// The CPU lacks instructions that the system needs.
    CpuTooOld = "cpu-too-old", Root, "`booted`",
        "give the machine a CPU of level x86-64-v2 or later; for a VM, choose the host's CPU \
         model";
    /// Talos is installed, and was started from its ISO or the network again.
    BootMediaLeftIn = "boot-media-left-in", Root, "`booted`",
        "remove the ISO, or put the disk first in the boot order";
    /// The firmware, the boot loader or the kernel cannot load or verify what it is to boot.
    BootImageUnusable = "boot-image-unusable", Root, "`booted`",
        "write the image again, and see that it fits the machine's architecture, firmware and \
         Secure Boot keys";
    /// A task of Talos's boot has failed.
    BootFailed = "boot-failed", Symptom, "any",
        "read the console above the failed task, which has its reason";
    /// The node has no route at all, or gets no DHCP lease.
    NoNetwork = "no-network", Root, "`configured`, or any later stage",
        "check the link, DHCP or the static address and gateway, and that the interface has the \
         name that the configuration uses";
    /// Talos has no configuration, and waits for one.
    MaintenanceMode = "maintenance-mode", Symptom, "`configured`",
        "give it one with talosctl apply-config --insecure; if it should have found one, check \
         talos.config= and the platform's user data";
    /// The node cannot download its configuration or its platform's metadata.
    ConfigUnreachable = "config-unreachable", Root, "`configured`",
        "see that the address in the error serves the configuration, and can be reached from the \
         node's network";
    /// The node's configuration does not parse, or is rejected.
    ConfigInvalid = "config-invalid", Root, "`configured`",
        "correct what the error names, and generate the configuration for the version that the \
         node runs (Talos: talosctl validate)";
    /// Talos cannot write one of the configuration's files.
    ConfigFileUnwritable = "config-file-unwritable", Root, "`storage-ready`",
        "in machine.files, create files only under /var, and overwrite only those that exist";
    /// The node cannot set up its link to Omni.
    SiderolinkUnreachable = "siderolink-unreachable", Root, "`configured`",
        "let the node reach the SideroLink API and its WireGuard port, and check the join token \
         in its kernel arguments";
    /// The node's cloud does not answer, or refuses, a question that the node needs answered.
    CloudApiFailed = "cloud-api-failed", Root, "`configured`, `kubelet-started`",
        "check the instance's role and credentials, and its route to the cloud's API and metadata \
         service";
    /// The script that sets the node up has failed.
    ProvisioningFailed = "provisioning-failed", Symptom, "`configured`, `kubelet-started`",
        "read its log on the node: /var/log/cloud-init-output.log, \
         /var/log/azure/cluster-provision.log or journalctl -u nodeadm-config";
    /// The node has no host name, or none that it can use.
    HostnameMissing = "hostname-missing", Root, "`kubelet-started`",
        "set a valid host name, or have DHCP or the platform give one (Talos: \
         machine.network.hostname)";
    /// The disk to install on does not exist, or no disk fits the selector.
    InstallDiskMissing = "install-disk-missing", Root, "`storage-ready`",
        "name a disk that the machine has (Talos: talosctl get disks --insecure, then \
         machine.install.disk)";
    /// The disk to install on is busy, or holds something else.
    InstallDiskInUse = "install-disk-in-use", Root, "`storage-ready`",
        "wipe the disk, or choose another (Talos: machine.install.wipe)";
    /// The installer has failed.
    InstallFailed = "install-failed", Symptom, "`storage-ready`",
        "read the installer's own lines above this one on the console; they have its reason";
    /// An encrypted volume cannot be opened.
    VolumeLocked = "volume-locked", Root, "`storage-ready`",
        "restore its encryption settings and its key's source (KMS, TPM or passphrase), or wipe \
         the volume";
    /// A system volume's file system is corrupt, or is of another kind than expected.
    FilesystemDamaged = "filesystem-damaged", Root, "`storage-ready`",
        "repair the file system, or wipe the volume (Talos: talosctl reset \
         --system-labels-to-wipe)";
    /// A system volume cannot be made or mounted.
    VolumeFailed = "volume-failed", Symptom, "`storage-ready`",
        "see which step failed with talosctl get volumestatus and talosctl get discoveredvolumes";
    /// A Talos extension's service does not come up, and the boot waits for it.
    ExtensionServiceDown = "extension-service-down", Root, "`ready`",
        "give it its ExtensionServiceConfig, or use an image without that extension; talosctl \
         service has its reason";
    /// The registry answers 401 or 403.
    RegistryDenied = "registry-denied", Root, "A stage that needs an image",
        "give the node credentials for that registry (Talos: machine.registries.config), and \
         check the image's name";
    /// The node cannot verify the registry's certificate, or speaks TLS to a registry that does
    /// not.
    RegistryUntrusted = "registry-untrusted", Root, "A stage that needs an image",
        "give the node the registry's CA, or the mirror's right scheme (Talos: \
         machine.registries.config)";
    /// Something answers for the registry with other than an image.
    RegistryAnswerInvalid = "registry-answer-invalid", Root, "A stage that needs an image",
        "check the mirror's URL and path, and any proxy or captive portal on the way";
    /// The image's reference is malformed, its signature is refused, or it has no build for this
    /// platform.
    ImageRejected = "image-rejected", Root, "A stage that needs an image",
        "use an image that is built for this architecture and passes the node's rules";
    /// An image that the node needs cannot be pulled.
    ImagePullFailed = "image-pull-failed", Symptom, "A stage that needs an image",
        "pull it by hand from the node's network, which shows the whole error";
    /// The kubelet's or another service's binary cannot be executed.
    BinaryUnusable = "binary-unusable", Root, "`kubelet-started`",
        "use an image for this architecture; if it is one, remove the node's damaged copy so that \
         it is pulled again";
    /// The kubelet's container cannot mount a path of the host.
    KubeletMountFailed = "kubelet-mount-failed", Root, "`kubelet-started`",
        "create that path, or take it out of the kubelet's mounts (Talos: \
         machine.kubelet.extraMounts)";
    /// The kubelet's CPU or memory manager has a checkpoint that its settings no longer fit.
    KubeletCheckpointStale = "kubelet-checkpoint-stale", Root, "`kubelet-started`",
        "drain the node, delete the checkpoint that the error names, and restart the kubelet";
    /// The kubelet's configuration, kubeconfig or CA file is missing or empty.
    KubeletFileMissing = "kubelet-file-missing", Root, "`kubelet-started`",
        "run the join that writes the file, and read that command's own error if it has been run";
    /// kubeadm may not read, or cannot find, the ConfigMap with the cluster's or the kubelet's
    /// configuration.
    KubeletConfigForbidden = "kubelet-config-forbidden", Root, "`kubelet-started`",
        "join with a kubeadm of the control plane's minor version; if it is one, run kubeadm init \
         phase upload-config all";
    /// The kubelet exits, and is started again.
    KubeletExits = "kubelet-exits", Symptom, "`kubelet-started`",
        "read the last lines before an exit: journalctl -u kubelet, or talosctl logs kubelet";
    /// Something waits for the kubelet, which is not healthy.
    KubeletNotRunning = "kubelet-not-running", Symptom, "`kubelet-started`",
        "see what it waits for or logs: systemctl status kubelet, or talosctl service kubelet";
    /// The kubelet or kubeadm refuses a node with swap.
    SwapOn = "swap-on", Root, "`kubelet-started`",
        "run swapoff -a and take swap out of /etc/fstab, or set failSwapOn: false";
    /// A cgroup controller is missing, or the cgroup version is one that the kubelet refuses.
    CgroupsUnusable = "cgroups-unusable", Root, "`kubelet-started`",
        "enable the controller that the error names on the kernel's command line, and use cgroup \
         v2";
    /// The kubelet and the container runtime use different cgroup drivers.
    CgroupDriverMismatch = "cgroup-driver-mismatch", Root, "`kubelet-started`",
        "give both the systemd driver: cgroupDriver for the kubelet, SystemdCgroup for containerd";
    /// A sysctl has a value that the kubelet or kubeadm refuses, or cannot be set.
    KernelSettingWrong = "kernel-setting-wrong", Root, "`kubelet-started`",
        "set the sysctl that the error names";
    /// The kernel lacks a module or an option that the node needs.
    KernelFeatureMissing = "kernel-feature-missing", Root, "`kubelet-started`",
        "load the module that the error names, or boot a kernel that has it";
    /// The node has run out of inotify instances or watches.
    InotifyExhausted = "inotify-exhausted", Root, "`kubelet-started`",
        "raise fs.inotify.max_user_instances and fs.inotify.max_user_watches";
    /// A program that the node needs is not installed.
    ProgramMissing = "program-missing", Root, "`kubelet-started`",
        "install the program that the error names";
    /// A port that the node needs is taken.
    PortInUse = "port-in-use", Root, "`kubelet-started`",
        "stop what listens on it; after an earlier join, run kubeadm reset";
    /// Files of an earlier join are still there.
    JoinLeftovers = "join-leftovers", Root, "`kubelet-started`",
        "run kubeadm reset, then join again";
    /// kubeadm finds too few CPUs.
    UndersizedCpu = "undersized-cpu", Root, "`kubelet-started`",
        "give a control plane two CPUs or more";
    /// A check before the join has failed.
    PreflightFailed = "preflight-failed", Symptom, "`kubelet-started`",
        "correct what the check names, then join again";
    /// The node's version does not go with that of the cluster or of its system.
    VersionSkew = "version-skew", Root, "`kubelet-started`",
        "use a Kubernetes version that the control plane and the node's system both support";
    /// None of the node's addresses can be its node IP, or they overlap the pod or service subnets.
    NodeIpUnsuitable = "node-ip-unsuitable", Root, "`kubelet-started`",
        "keep the node's subnet apart from the pod and service subnets, and let the filter admit \
         an address (Talos: machine.kubelet.nodeIP)";
    /// The container runtime does not run, or does not answer.
    RuntimeDown = "runtime-down", Symptom, "`kubelet-started`, `ready`",
        "read its log: journalctl -u containerd, or talosctl logs cri; and check the kubelet's \
         runtime endpoint";
    /// The container runtime does not serve the CRI version that is asked for.
    RuntimeApiMissing = "runtime-api-missing", Root, "`kubelet-started`",
        "take cri out of containerd's disabled_plugins, or install containerd 1.6 or later";
    /// The container runtime rejects its configuration.
    RuntimeConfigInvalid = "runtime-config-invalid", Root, "`kubelet-started`",
        "correct what the error names (Talos: the files in /etc/cri/conf.d, and \
         machine.registries)";
    /// The container runtime cannot load what it has stored.
    RuntimeStateDamaged = "runtime-state-damaged", Root, "`kubelet-started`",
        "clear its state in /var/lib/containerd (Talos: talosctl reset --system-labels-to-wipe \
         EPHEMERAL)";
    /// The file system under the container runtime cannot carry overlayfs.
    SnapshotterUnusable = "snapshotter-unusable", Root, "`kubelet-started`",
        "put the runtime's directory on ext4, or on XFS with ftype=1, or choose another \
         snapshotter";
    /// Requests to the cluster's endpoint get no answer.
    EndpointUnreachable = "endpoint-unreachable", Symptom, "`api-reached`",
        "from the node's network, run curl -k on the address in the error. An answer there means \
         a firewall or a route of this node; none means a wrong address, or an API server or load \
         balancer that is down";
    /// The API server on the node itself refuses connections, or no pod of a hosted one is ready.
    ApiServerDown = "api-server-down", Symptom, "`api-reached`",
        "see whether etcd and kube-apiserver run, and read their logs: crictl ps -a, or talosctl \
         containers -k; scale a hosted control plane above zero";
    /// The API server exits on its flags or its configuration.
    ApiServerConfigInvalid = "api-server-config-invalid", Root, "`api-reached`",
        "correct what the error names (Talos: cluster.apiServer)";
    /// What listens at the endpoint does not speak TLS.
    EndpointNotTls = "endpoint-not-tls", Root, "`api-reached`",
        "correct the endpoint's port, or have the load balancer pass TCP through";
    /// Requests for the API server go to an HTTP proxy, which fails them.
    ProxyInTheWay = "proxy-in-the-way", Root, "`api-reached`",
        "add the endpoint to NO_PROXY for the kubelet and the container runtime";
    /// The API server's certificate has expired by the node's clock.
    CertificateExpired = "certificate-expired", Root, "`api-reached`",
        "check the node's clock; if it is right, renew the certificate: kubeadm certs renew all";
    /// etcd does not run, or does not answer.
    EtcdDown = "etcd-down", Symptom, "`api-reached`",
        "read its log: talosctl logs etcd, or crictl logs of its container";
    /// The node's etcd cannot join the other members.
    EtcdJoinFailed = "etcd-join-failed", Root, "`api-reached`",
        "open ports 2379 and 2380 between control planes, and remove members that are gone \
         (Talos: talosctl etcd members)";
    /// The node's etcd data is of another cluster, or of a member that was removed.
    EtcdMemberStale = "etcd-member-stale", Root, "`api-reached`",
        "remove the member, wipe this node's etcd data, and let it join again";
    /// etcd has no leader.
    EtcdNoQuorum = "etcd-no-quorum", Root, "`api-reached`",
        "bring a majority of the members back, or restore from a snapshot";
    /// etcd's data is corrupt.
    EtcdDataDamaged = "etcd-data-damaged", Root, "`api-reached`",
        "remove the member and wipe its data; if it is the only one, restore from a snapshot";
    /// etcd's database is at its quota.
    EtcdOutOfSpace = "etcd-out-of-space", Root, "`api-reached`",
        "compact and defragment it, then disarm the alarm";
    /// A k3s or RKE2 server has other settings than the cluster that it joins.
    ServerSettingsDiffer = "server-settings-differ", Root, "`api-reached`",
        "start it with the same network and feature flags as the first server";
    /// The cluster does not accept the token that the node joins with.
    BootstrapTokenRejected = "bootstrap-token-rejected", Symptom, "`authenticated`",
        "find whether it is missing, expired or wrong: muster diagnose --kubeconfig FILE \
         --worker-config FILE; or join with a new token";
    /// The node has no token, or one that cannot be read.
    BootstrapTokenMalformed = "bootstrap-token-malformed", Root, "`authenticated`",
        "copy the whole token again, and see that it is one for this kind of node";
    /// The API server answers the node with Unauthorized.
    CredentialsRejected = "credentials-rejected", Symptom, "`authenticated`",
        "check what the node presents: its client certificate's dates and CA, its bootstrap \
         token, or on EKS its role's access entry";
    /// The kubelet's requests stay anonymous, as it has no certificate.
    NoClientCertificate = "no-client-certificate", Symptom, "`authenticated`",
        "run kubectl get csr. With no CSR from this node its token is at fault; a Pending one \
         lacks an approver";
    /// The kubelet's client certificate has expired.
    ClientCertificateExpired = "client-certificate-expired", Root, "`authenticated`",
        "give the kubelet a new bootstrap kubeconfig, or join the node again";
    /// k3s or RKE2 knows this node's name with another password.
    NodePasswordRejected = "node-password-rejected", Root, "`authenticated`",
        "give the node a name of its own, or delete the old Node and its Secret \
         NAME.node-password in kube-system";
    /// The API server does not let the node's token create a CSR.
    CsrForbidden = "csr-forbidden", Symptom, "`csr-created`",
        "find whether the binding or the token's group is missing: muster diagnose --kubeconfig \
         FILE --worker-config FILE";
    /// The node's CSR is not approved.
    CsrPending = "csr-pending", Symptom, "`csr-approved`",
        "see that the controller manager runs, and that the token's group may have node CSRs \
         approved; kubectl certificate approve lets one node in";
    /// The node's CSR was denied.
    CsrDenied = "csr-denied", Root, "`csr-approved`",
        "correct what the approver objects to, and restart the kubelet so that it asks again";
    /// The node's CSR is approved, and has no certificate.
    CsrNotSigned = "csr-not-signed", Symptom, "`csr-issued`",
        "see that the controller manager runs, and has the CA's certificate and key to sign with";
    /// An admission webhook or policy refuses the Node.
    AdmissionRefused = "admission-refused", Root, "`registered`",
        "make the Node meet the policy that the error names, or exempt Nodes from it";
    /// The API server cannot call a webhook that must admit the Node.
    AdmissionWebhookDown = "admission-webhook-down", Root, "`registered`",
        "bring the webhook back, or take Nodes out of its rules, or set its failurePolicy to \
         Ignore";
    /// The node's credentials are for another name than the one it registers.
    NodeNameMismatch = "node-name-mismatch", Root, "`registered`",
        "make the two agree: check the host name, --hostname-override and the cloud provider's \
         name for it";
    /// The API server refuses the Node's name or labels.
    NodeNameInvalid = "node-name-invalid", Root, "`registered`",
        "give the node a lower-case DNS name, and only labels that a kubelet may set";
    /// The cluster has another node of this name.
    NodeNameTaken = "node-name-taken", Root, "`registered`",
        "give the node a name of its own, or delete the old Node";
    /// The kubelet's node IP is on none of its interfaces.
    NodeIpNotOnHost = "node-ip-not-on-host", Root, "`registered`",
        "give the kubelet an address that the node has (Talos: machine.kubelet.nodeIP)";
    /// The API server knows the kubelet, and does not let it create its Node.
    RegistrationForbidden = "registration-forbidden", Root, "`registered`",
        "enable the Node authorizer, and see that the kubelet is system:node:NAME in the group \
         system:nodes";
    /// The node has no Node object, long after it should.
    NodeNotRegistered = "node-not-registered", Symptom, "`registered`",
        "read the kubelet's log for the line Unable to register node, which has the reason";
    /// A Helm release has failed while it waited for a pool of machines.
    ReleaseWaitsForNodes = "release-waits-for-nodes", Symptom, "`registered`",
        "find why its workers do not join: muster diagnose --kubeconfig TENANT \
         --management-kubeconfig FILE";
    /// The pod network is not ready.
    CniNotReady = "cni-not-ready", Symptom, "`ready`",
        "install a CNI; if one is installed, read the log of its pod on this node";
    /// The CNI's configuration is broken, or names a plugin that is not installed.
    CniConfigInvalid = "cni-config-invalid", Root, "`ready`",
        "correct the file in /etc/cni/net.d, and install its plugins in /opt/cni/bin";
    /// The Node has no pod CIDR, which its CNI needs.
    PodCidrMissing = "pod-cidr-missing", Root, "`ready`",
        "give the cluster a pod subnet with room for every node";
    /// A pod cannot reach the API server by its Service's address.
    ServiceIpUnreachable = "service-ip-unreachable", Symptom, "`ready`",
        "see that kube-proxy runs on this node and reaches the API server; a CNI that replaces it \
         needs the endpoint's own address";
    /// The container runtime is too slow for the kubelet, whose PLEG is not healthy.
    RuntimeStalled = "runtime-stalled", Symptom, "`ready`",
        "look for a hung container, a slow disk or a starved CPU, and restart the runtime";
    /// The kubelet has stopped reporting to the cluster.
    KubeletSilent = "kubelet-silent", Symptom, "`ready`",
        "see that the machine is up, then give muster its kubelet's log or its console";
    /// The kubelet waits for a serving certificate, which nothing approves.
    ServingCsrPending = "serving-csr-pending", Root, "`ready`",
        "deploy an approver for kubelet-serving CSRs, or turn rotate-server-certificates off";
    /// A Talos worker gets no certificate for its API from trustd.
    TalosApiCertificateMissing = "talos-api-certificate-missing", Symptom, "`ready`",
        "open port 50001 to the control planes, and check the worker's machine.token and CA";
    /// The kernel has hit a bug or a hardware error, or a CPU is stuck in it.
    KernelOops = "kernel-oops", Symptom, "any",
        "the trace below that line names the driver; try another kernel or firmware, or leave \
         that device out";
    /// Talos cannot download or parse one of the cluster's manifests, such as its CNI's.
    ManifestNotApplied = "manifest-not-applied", Root, "`ready`",
        "correct the URL or the manifest that the error names, in cluster.network.cni, \
         extraManifests or inlineManifests";
    /// talosctl and the node do not accept each other's certificates.
    TalosconfigMismatch = "talosconfig-mismatch", Symptom, "`configured`",
        "use --insecure for a node that has no configuration, and for one that has, the \
         talosconfig that was made from the same secrets";
    /// Nothing answers talosctl on port 50000.
    TalosApiClosed = "talos-api-closed", Symptom, "any",
        "read the node's console: it may have another address, a disk that is too small, or no \
         answer from trustd";
    /// kubeadm may not read, or cannot find, the ConfigMap by which it checks the cluster.
    ClusterInfoForbidden = "cluster-info-forbidden", Root, "`authenticated`",
        "allow anonymous requests and run kubeadm init phase bootstrap-token, or join with \
         --discovery-file";
    /// The Node still has the taint that a cloud controller manager removes.
    CloudControllerMissing = "cloud-controller-missing", Root, "`ready`",
        "deploy the cloud's controller manager, or read its log if it runs";
    /// No other cause is proven.
    Unknown = "unknown", Symptom, "any", "";
}

impl Cause {
    /// Scenarios of format 1 expect `unknown` for every cause that follows `kernel-panic` in the
    /// table, as that format had no word for them.
    pub fn meets(self, expected: Cause) -> bool {
        self == expected || (expected == Cause::Unknown && self > Cause::KernelPanic)
    }
}
