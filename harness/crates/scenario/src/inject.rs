//! From a written `inject` to its fault.

use std::{ops::RangeInclusive, time::Duration};

use muster_core::{
    Cluster, Impairment, MachineSize, NodeId, Permission, Role,
    units::{Size, parse_duration},
};
use serde::Deserialize;
use serde_saphyr::{Location, Spanned};

use crate::{
    ConfigFault, Fault, FaultKind, Injection, Scenario, TokenFault, VmFault,
    error::Checked,
    machines::{self, whole_number},
    raw::{Names, Text, optional},
    resolve::kubelet_flag,
    steps::{duration, nodes, refuse},
};

/// From the least that IPv4 allows to the lab's own MTU.
const PACKET_SIZES: RangeInclusive<Size> = Size::from_bytes(68)..=Size::from_bytes(8999);
const RATES: RangeInclusive<Size> = Size::from_bytes(1024)..=Size::gib(10);
const LONGEST_DELAY: Duration = Duration::from_secs(60);
/// Ten years back, or forward, is still a time that NTP can tell.
const SKEWS: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_secs(87_600 * 3600);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Inject {
    fault: Text,
    port: Option<Text>,
    percent: Option<Text>,
    seed: Option<Text>,
    by: Option<Text>,
    per_second: Option<Text>,
    size: Option<Text>,
    flag: Option<Text>,
    value: Option<Text>,
    at: Option<Text>,
    nodes: Option<Spanned<Names>>,
}

struct Reader<'a> {
    inject: &'a Inject,
    at: Location,
    scenario: &'a Scenario,
}

pub(super) fn step(inject: &Inject, at: Location, scenario: &Scenario) -> Checked<Injection> {
    let fault = Reader {
        inject,
        at,
        scenario,
    }
    .fault(inject.fault.parse()?)?;
    let used = fault.settings();
    for (key, text) in [
        ("size", &inject.size),
        ("port", &inject.port),
        ("percent", &inject.percent),
        ("seed", &inject.seed),
        ("by", &inject.by),
        ("perSecond", &inject.per_second),
        ("flag", &inject.flag),
        ("value", &inject.value),
    ] {
        if used.iter().all(|(name, _)| *name != key) {
            refuse(text.as_ref().map(|text| &text.0), key, "this fault")?;
        }
    }
    if fault.nodes().is_empty() {
        refuse(
            inject.nodes.as_ref(),
            "nodes",
            "this fault, which acts on a cluster",
        )?;
    }
    let at = optional(&inject.at)?;
    let injection = Injection { fault, at };
    if injection.is_for_power_on(scenario.workers.join) {
        let at = inject.at.as_ref().map(|text| &text.0);
        refuse(at, "at", "this fault, which is there from power-on")?;
    }
    Ok(injection)
}

impl Reader<'_> {
    fn fault(&self, kind: FaultKind) -> Checked<Fault> {
        use FaultKind as Kind;
        let inject = self.inject;
        Ok(match kind {
            Kind::BootstrapTokenMissing => Fault::BootstrapTokenMissing,
            Kind::BootstrapTokenExpired => Fault::Token(TokenFault::Expired),
            Kind::BootstrapTokenWrong => Fault::Token(TokenFault::WrongSecret),
            Kind::BootstrapTokenWrongGroup => Fault::Token(TokenFault::WrongGroup),
            Kind::JoinRbacMissing => Fault::Forbidden(Permission::Request),
            Kind::ApprovalRbacMissing => Fault::Forbidden(Permission::Approve),
            Kind::SigningForbidden => Fault::Forbidden(Permission::Sign),
            Kind::WrongCa => self.misdirected(ConfigFault::WrongCa)?,
            Kind::EndpointNotInCertificate => self.misdirected(ConfigFault::UncertifiedName)?,
            Kind::EndpointNameUnknown => self.misdirected(ConfigFault::UnknownName)?,
            Kind::EndpointWrongAddress => self.misdirected(ConfigFault::VacantAddress)?,
            Kind::Partition => self.network(Impairment::Partition)?,
            Kind::LinkDown => self.network(Impairment::LinkDown)?,
            Kind::PortDropped => self.network(Impairment::PortDropped(self.port()?))?,
            Kind::PortRefused => self.network(Impairment::PortRefused(self.port()?))?,
            Kind::PacketLoss => self.network(self.loss()?)?,
            Kind::Delay => self.network(Impairment::Delay(self.delay()?))?,
            Kind::Bandwidth => self.network(Impairment::Bandwidth(self.rate()?))?,
            Kind::TrustdBlocked => self.network(Impairment::TrustdBlocked)?,
            Kind::DnsDead => self.network(Impairment::DnsDead)?,
            Kind::DnsMissing => self.network(Impairment::DnsMissing)?,
            Kind::DnsWrong => self.network(Impairment::DnsWrong)?,
            Kind::NtpDead => self.network(Impairment::NtpDead)?,
            Kind::RegistryDown => self.network(Impairment::RegistryDown)?,
            Kind::RegistryRateLimited => self.network(Impairment::RegistryRateLimited)?,
            Kind::RegistrySlow => self.network(Impairment::RegistrySlow(self.delay()?))?,
            Kind::ClockSkew => self.network(Impairment::ClockSkew(self.skew()?))?,
            Kind::PowerCut => self.machine(VmFault::PowerCut)?,
            Kind::Reset => self.machine(VmFault::Reset)?,
            Kind::Pause => self.machine(VmFault::Pause)?,
            Kind::DiskErrors => self.machine(VmFault::DiskErrors)?,
            Kind::DiskSlow => self.machine(VmFault::DiskSlow(self.rate()?))?,
            Kind::BadKubeletFlag => self.misconfigured(self.flag()?)?,
            Kind::CniMissing => self.misconfigured(ConfigFault::NoCni)?,
            Kind::ControllerManagerDown => Fault::ControllerManagerDown,
            Kind::ApiServerKilled => Fault::ApiServerKilled,
            Kind::EtcdNotBootstrapped => Fault::EtcdNotBootstrapped,
            Kind::MtuBlackHole => {
                let size = self.amount(&inject.size, "size", PACKET_SIZES)?;
                self.network(Impairment::MtuBlackHole(size))?
            }
            Kind::UndersizedMemory => {
                let (nodes, size) = self.undersized(|machine| machine.memory)?;
                Fault::UndersizedMemory { nodes, size }
            }
            Kind::UndersizedDisk => {
                let (nodes, size) = self.undersized(|machine| machine.disk)?;
                Fault::UndersizedDisk { nodes, size }
            }
            Kind::VipWrongInterface | Kind::VipHolderOff if !self.scenario.control_planes.vip => {
                return self.needs("`controlPlanes: {vip: true}`");
            }
            Kind::VipWrongInterface => Fault::VipWrongInterface,
            Kind::VipHolderOff => Fault::VipHolderOff,
            Kind::StaticPodsNotStarted => Fault::StaticPodsNotStarted,
        })
    }

    fn misdirected(&self, config_fault: ConfigFault) -> Checked<Fault> {
        match self.scenario.workers.join {
            Cluster::Tenant => self.misconfigured(config_fault),
            Cluster::Management => self.needs("workers that join the tenant"),
        }
    }

    fn misconfigured(&self, config_fault: ConfigFault) -> Checked<Fault> {
        let nodes = self.nodes()?;
        if nodes.iter().any(|node| node.role != Role::Worker) {
            return self.needs("workers as its `nodes`");
        }
        Ok(Fault::Misconfigured {
            nodes,
            config_fault,
        })
    }

    fn machine(&self, vm_fault: VmFault) -> Checked<Fault> {
        let nodes = self.nodes()?;
        Ok(Fault::Machine { nodes, vm_fault })
    }

    fn network(&self, impairment: Impairment) -> Checked<Fault> {
        let nodes = self.nodes()?;
        Ok(Fault::Network { nodes, impairment })
    }

    fn undersized(&self, healthy: fn(MachineSize) -> Size) -> Checked<(Vec<NodeId>, Size)> {
        let text = self.required(&self.inject.size, "size")?;
        let (size, nodes) = (machines::size(text)?, self.nodes()?);
        for (node, machine) in self.scenario.machines() {
            let healthy = healthy(machine);
            if nodes.contains(&node) && size >= healthy {
                return Err(text.problem(format!("{size} is no shortfall: {node} has {healthy}")));
            }
        }
        Ok((nodes, size))
    }

    fn port(&self) -> Checked<u16> {
        whole_number(
            self.required(&self.inject.port, "port")?,
            "port",
            &(1..=u16::MAX),
        )
    }

    fn loss(&self) -> Checked<Impairment> {
        let percent = self.required(&self.inject.percent, "percent")?;
        let seed = |text| whole_number(text, "seed", &(0..=u64::MAX));
        Ok(Impairment::Loss {
            percent: whole_number(percent, "percent", &(1..=100))?,
            seed: self.inject.seed.as_ref().map_or(Ok(0), seed)?,
        })
    }

    fn delay(&self) -> Checked<Duration> {
        let text = self.required(&self.inject.by, "by")?;
        match duration(text, "by")? {
            delay if delay <= LONGEST_DELAY => Ok(delay),
            _ => Err(text.problem("a delay is at most a minute")),
        }
    }

    fn skew(&self) -> Checked<jiff::SignedDuration> {
        let text = self.required(&self.inject.by, "by")?;
        let (sign, amount) = match text.as_str().strip_prefix('-') {
            Some(amount) => (-1, amount),
            None => (1, text.as_str().trim_start_matches('+')),
        };
        let amount = parse_duration(amount).map_err(|message| text.problem(message))?;
        match jiff::SignedDuration::try_from(amount) {
            Ok(skew) if SKEWS.contains(&amount) => Ok(skew * sign),
            _ => Err(text
                .problem("a skew is from 1s to 87600h, with a minus for a clock that is behind")),
        }
    }

    fn flag(&self) -> Checked<ConfigFault> {
        let name = self.required(&self.inject.flag, "flag")?;
        let (name, value) = kubelet_flag(name, self.required(&self.inject.value, "value")?)?;
        Ok(ConfigFault::KubeletFlag { name, value })
    }

    fn rate(&self) -> Checked<Size> {
        self.amount(&self.inject.per_second, "perSecond", RATES)
    }

    fn amount(&self, text: &Option<Text>, key: &str, range: RangeInclusive<Size>) -> Checked<Size> {
        let text = self.required(text, key)?;
        let [least, most] = [*range.start(), *range.end()].map(String::from);
        match text.parse()? {
            size if range.contains(&size) => Ok(size),
            _ => Err(text.problem(format!(
                "`{key}` is from {least} to {most}, not {}",
                text.as_str()
            ))),
        }
    }

    fn nodes(&self) -> Checked<Vec<NodeId>> {
        nodes(&self.inject.nodes, self.at, self.scenario)
    }

    fn required<'t>(&self, text: &'t Option<Text>, key: &str) -> Checked<&'t Text> {
        text.as_ref()
            .map_or_else(|| self.needs(&format!("a `{key}`")), Ok)
    }

    fn needs<T>(&self, what: &str) -> Checked<T> {
        let fault = &self.inject.fault;
        Err(fault.problem(format!("{} needs {what}", fault.as_str())))
    }
}
