//! Every fault. The reader, the JSON Schema and the tables of `docs/faults.md` all follow this table.

use muster_core::{Cause, Impairment::*, Permission, words};

use super::{
    fault::{
        ConfigFault, ControlPlaneFault,
        Effect::{self, *},
        TokenFault, VmFault,
    },
    fault_class::*,
    fault_keys::*,
};

const CUT_OFF: &[Cause] = &[
    Cause::NoNetwork,
    Cause::DnsUnreachable,
    Cause::TimeServerUnreachable,
    Cause::RegistryUnreachable,
    Cause::EndpointBlocked,
];
const HALF_WRITTEN: &[Cause] = &[
    Cause::FilesystemDamaged,
    Cause::RuntimeStateDamaged,
    Cause::BinaryUnusable,
    Cause::KubeletCertificateEmpty,
];

/// A row is `Name = "word", class, causes, (variable: KEY = "example", …) => effect;`. Its doc comment
/// is what users read, and its causes are the roots that it can bring about.
macro_rules! faults {
    ($(
        $(#[doc = $doc:literal])+
        $name:ident = $word:literal, $class:expr, $causes:expr $(, ($($variable:ident: $key:ident = $example:literal),+))?
            => $effect:expr;
    )+) => {
        words! {
            pub mod public_fault;
            /// A fault without its parameters.
            FaultKind, "fault" { $($(#[doc = $doc])+ $name = $word,)+ }
        }

        impl FaultKind {
            pub(crate) fn class(self) -> Class {
                match self { $(Self::$name => $class,)+ }
            }

            /// Whether diagnosis can be right to name this cause. A symptom can follow from any fault.
            pub fn may_cause(self, cause: Cause) -> bool {
                use Cause::*;
                let roots: &[Cause] = match self { $(Self::$name => $causes,)+ };
                cause.is_symptom() || roots.contains(&cause)
            }

            /// Each with an example of its value.
            pub(crate) fn keys(self) -> &'static [(KeyInfo, &'static str)] {
                match self { $(Self::$name => &[$($(($key.info, $example)),+)?],)+ }
            }

            pub(crate) fn effect(self, keys: &mut KeyReader) -> Result<Effect, KeyError> {
                Ok(match self {
                    $(Self::$name => {
                        $($(let $variable = keys.read(&$key)?;)+)?
                        $effect
                    })+
                })
            }
        }
    };
}

faults! {
    /// There is no token Secret.
    BootstrapTokenMissing = "bootstrap-token-missing", TOKEN,
        &[BootstrapTokenMissing] => Token(TokenFault::Missing);
    /// The token ran out 15 minutes ago. The cluster then deletes it.
    BootstrapTokenExpired = "bootstrap-token-expired", TOKEN,
        &[BootstrapTokenExpired] => Token(TokenFault::Expired);
    /// The Secret has the workers' token id, but a different `token-secret`.
    BootstrapTokenWrong = "bootstrap-token-wrong", TOKEN,
        &[BootstrapTokenWrong] => Token(TokenFault::WrongSecret);
    /// The token is in a group that has no role.
    BootstrapTokenWrongGroup = "bootstrap-token-wrong-group", TOKEN,
        &[BootstrapTokenWrongGroup] => Token(TokenFault::WrongGroup);
    /// No binding lets a token create a CSR.
    JoinRbacMissing = "join-rbac-missing", ACCESS,
        &[JoinRbacMissing] => Forbid(Permission::Request);
    /// No RBAC binding allows a token's CSR to be approved automatically.
    ApprovalRbacMissing = "approval-rbac-missing", ACCESS,
        &[ApprovalRbacMissing] => Forbid(Permission::Approve);
    /// The controller manager runs and approves, but may not sign.
    SigningForbidden = "signing-forbidden", ACCESS, &[SigningForbidden] => Forbid(Permission::Sign);
    /// The worker trusts another CA than the cluster's.
    WrongCa = "wrong-ca", JOIN_CONFIG, &[WrongCa] => Config(ConfigFault::WrongCa);
    /// The worker's endpoint is a name that leads to the tenant, and is not in the tenant's
    /// certificate.
    EndpointNotInCertificate = "endpoint-not-in-certificate", ENDPOINT,
        &[EndpointNotInCertificate] => Config(ConfigFault::UncertifiedName);
    /// The worker's endpoint is a short name that the lab's DNS does not know.
    EndpointNameUnknown = "endpoint-name-unknown", ENDPOINT,
        &[EndpointNameUnknown] => Config(ConfigFault::UnknownName);
    /// The worker's endpoint is an address at which there is nothing.
    EndpointWrongAddress = "endpoint-wrong-address", ENDPOINT,
        &[EndpointWrongAddress] => Config(ConfigFault::VacantAddress);
    /// The node reaches the gateway's DHCP, DNS, NTP and registry, and nothing else.
    Partition = "partition", LINK, &[EndpointBlocked] => Network(Partition);
    /// No IP packet gets in or out. The guest still sees a carrier.
    LinkDown = "link-down", LINK, CUT_OFF => Network(LinkDown);
    /// What the node sends to that TCP or UDP port vanishes.
    PortDropped = "port-dropped", LINK.one_per_key(),
        CUT_OFF, (port: PORT = "6443") => Network(PortDropped(port));
    /// What the node sends to that port is rejected, as by a firewall.
    PortRefused = "port-refused", LINK.one_per_key(),
        CUT_OFF, (port: PORT = "6443") => Network(PortRefused(port));
    /// That share of packets is lost, each way. With the same `seed` (default 0), the packets at
    /// the same positions in the link's traffic are dropped.
    PacketLoss = "packet-loss", LINK,
        CUT_OFF, (percent: PERCENT = "5", seed: SEED = "1") => Network(Loss { percent, seed });
    /// Each packet takes that much longer, each way; up to a minute. Time queries are spared, as
    /// the `debian` guest gives up on a slow time server.
    Delay = "delay", LINK, CUT_OFF, (by: DELAY = "100ms") => Network(Delay(by));
    /// The link carries that much each way, and queues half a second's worth; from 1KiB.
    Bandwidth = "bandwidth", LINK, CUT_OFF, (rate: RATE = "256KiB") => Network(Bandwidth(rate));
    /// Larger packets vanish, with no ICMP error; from 68B to 8999B.
    MtuBlackHole = "mtu-black-hole", LINK,
        CUT_OFF, (size: PACKET_SIZE = "1000B") => Network(MtuBlackHole(size));
    /// The nodes boot with only that much memory.
    UndersizedMemory = "undersized-memory", UNDERSIZED,
        &[UndersizedMemory, KernelPanic], (size: MACHINE_SIZE = "512MiB") => Memory(size);
    /// The nodes boot with only that much disk.
    UndersizedDisk = "undersized-disk", UNDERSIZED,
        &[UndersizedDisk, KernelPanic], (size: MACHINE_SIZE = "3GiB") => Disk(size);
    /// The control planes are told to put the VIP on `eth1`, which they lack. Healing applies the
    /// right configuration.
    VipWrongInterface = "vip-wrong-interface", CONTROL_PLANES.with_vip(),
        &[VipWrongInterface] => ControlPlanes(ControlPlaneFault::VipOnAbsentLink);
    /// The control plane that holds the VIP loses power. Healing powers it on.
    VipHolderOff = "vip-holder-off", MANAGEMENT.with_vip(), &[] => VipHolderOff;
    /// The control planes' kubelets look for static pods only as they start, and the pods come
    /// later. Healing restarts the kubelets.
    StaticPodsNotStarted = "static-pods-not-started", CONTROL_PLANES,
        &[] => ControlPlanes(ControlPlaneFault::StaticPodsLate);
    /// The worker's kubelet gets this flag too.
    BadKubeletFlag = "bad-kubelet-flag", CONFIG.one_per_key(),
        &[KubeletFlagUnknown, KubeletConfigInvalid], (name: FLAG = "max-pods", value: FLAG_VALUE = "many")
        => Config(ConfigFault::KubeletFlag { name, value });
    /// Nothing configures the worker's pod network. The plugins are there, for a pod that brings a
    /// configuration.
    CniMissing = "cni-missing", CONFIG, &[CniMissing] => Config(ConfigFault::NoCni);
    /// Port 50001 is dropped, so a Talos worker gets no certificate for its own API. A `debian`
    /// node never uses that port, and diagnosis names no cause for this fault.
    TrustdBlocked = "trustd-blocked", LINK, &[] => Network(TrustdBlocked);
    /// The resolver does not answer.
    DnsDead = "dns-dead", DNS, &[DnsUnreachable, RegistryUnreachable] => Network(DnsDead);
    /// The resolver knows no name.
    DnsMissing = "dns-missing", DNS,
        &[EndpointNameUnknown, RegistryUnreachable] => Network(DnsMissing);
    /// The resolver gives every name an address at which there is nothing.
    DnsWrong = "dns-wrong", DNS, &[EndpointWrongAddress, RegistryUnreachable] => Network(DnsWrong);
    /// The time server does not answer.
    NtpDead = "ntp-dead", GATEWAY, &[TimeServerUnreachable] => Network(NtpDead);
    /// The time server is off by that much, up to 87600h: behind if negative, ahead if positive. A
    /// `debian` node asks only as it boots, so healing restarts the nodes.
    ClockSkew = "clock-skew", GATEWAY,
        &[ClockSkew, CertificateExpired], (by: SKEW = "-8760h") => Network(ClockSkew(by));
    /// The registry refuses connections.
    RegistryDown = "registry-down", GATEWAY, &[RegistryUnreachable] => Network(RegistryDown);
    /// The registry takes that long over each request; up to a minute.
    RegistrySlow = "registry-slow", GATEWAY,
        &[RegistryUnreachable], (by: DELAY = "5s") => Network(RegistrySlow(by));
    /// The registry answers every request with 429.
    RegistryRateLimited = "registry-rate-limited", GATEWAY,
        &[RegistryRateLimited] => Network(RegistryRateLimited);
    /// The VM ends, and loses what its guest had not written. Healing powers it on.
    PowerCut = "power-cut", POWER, HALF_WRITTEN => Vm(VmFault::PowerCut);
    /// The VM boots again, which is timed as a new boot. There is nothing to heal.
    Reset = "reset", POWER.once(), HALF_WRITTEN => Vm(VmFault::Reset);
    /// The VM's CPUs stop until it is healed.
    Pause = "pause", POWER, &[] => Vm(VmFault::Pause);
    /// The disk reads and writes that much in all; from 1KiB.
    DiskSlow = "disk-slow", DISK, &[], (rate: RATE = "4MiB") => Vm(VmFault::DiskSlow(rate));
    /// Every read and write fails with EIO. Healing cuts the power and boots the VM again.
    DiskErrors = "disk-errors", DISK.may_panic(),
        &[DiskIoErrors, FilesystemDamaged, KernelPanic] => Vm(VmFault::DiskErrors);
    /// The tenant's controller manager is given another component's image, which rejects the flags
    /// and exits. The step ends at the first crash.
    ControllerManagerDown = "controller-manager-down", TENANT,
        &[ControllerManagerDown] => ControllerManagerDown;
    /// The pod of the tenant's API server is deleted with no grace, and its Deployment makes
    /// another. The step ends once it is silent. There is nothing to heal.
    ApiServerKilled = "api-server-killed", TENANT.once(), &[] => ApiServerKilled;
    /// Nobody runs `talosctl bootstrap`; on `debian`, etcd's static pod is not in place. Healing
    /// does that.
    EtcdNotBootstrapped = "etcd-not-bootstrapped", CONTROL_PLANES,
        &[EtcdNotBootstrapped] => ControlPlanes(ControlPlaneFault::EtcdNotBootstrapped);
    /// The worker's kubelet goes by the name of another worker.
    DuplicateName = "duplicate-name", CONFIG,
        &[NodeNameTaken], (other: TWIN = "worker-1") => Config(ConfigFault::NameOf(other));
    /// DHCP gives the worker another worker's address. Traffic to that address still goes to the
    /// other worker. Healing restarts the worker.
    DuplicateAddress = "duplicate-address", LEASE,
        &[NodeAddressTaken], (other: TWIN = "worker-1") => Network(AddressOf(other));
    /// The disk does only so many reads and writes in a second, as a cloud's volume that is out of
    /// credits does.
    DiskIopsCapped = "disk-iops-capped", DISK,
        &[ControlPlaneDiskSlow], (iops: IOPS = "1") => Vm(VmFault::DiskIops(iops));
    /// The tenant's etcd has the alarm that it raises at its quota, and takes no write. muster
    /// raises the alarm through etcd's API, and does not fill 2GiB. Healing disarms it.
    EtcdOverQuota = "etcd-over-quota", TENANT, &[EtcdOutOfSpace] => EtcdOverQuota;
    /// The worker's kubelet is told of an external cloud provider, and so taints its Node. Healing
    /// removes the taint, as the cloud's controller manager would.
    CloudTaint = "cloud-taint", CONFIG, &[CloudControllerMissing] => CloudTaint;
    /// The kube-proxy add-on of the workers' cluster dials an address that no machine holds, as
    /// with a VIP that never came up.
    KubeProxyWrongEndpoint = "kube-proxy-wrong-endpoint", JOINED.with_kube_proxy(),
        &[KubeProxyWrongEndpoint] => KubeProxyWrongEndpoint;
    /// A worker with `boot: iso` is told to install on `/dev/sda`, and its disk is `/dev/vda`.
    InstallDiskMissing = "install-disk-missing", INSTALL,
        &[InstallDiskMissing] => Config(ConfigFault::AbsentInstallDisk);
    /// A worker with `boot: iso` is told to pull an installer that does not exist.
    InstallerImageMissing = "installer-image-missing", INSTALL,
        &[ImageNotFound] => Config(ConfigFault::AbsentInstaller);
}

impl FaultKind {
    pub fn section(self) -> Section {
        self.class().section
    }

    /// What can follow `inject:`.
    pub fn example(self) -> String {
        let keys = self
            .keys()
            .iter()
            .map(|(key, example)| format!(", {}: {example}", key.name));
        // By default it would be aimed at the other worker too.
        let has_twin = self
            .keys()
            .iter()
            .any(|(key, _)| key.name == TWIN.info.name);
        let nodes = if has_twin { ", nodes: worker-2" } else { "" };
        format!("{{fault: {self}{}{nodes}}}", keys.collect::<String>())
    }
}
