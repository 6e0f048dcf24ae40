//! What faults have in common: their targets, their timing, and how they combine and heal.

use muster_core::words;

#[derive(Clone, Copy)]
pub struct Class {
    pub section: Section,
    pub aim: Aim,
    pub excludes: Exclusion,
    pub needs_vip: bool,
    pub needs_iso: bool,
    pub needs_kube_proxy: bool,
    pub lasts: bool,
    pub may_panic_kernels: bool,
}

words! {
    /// A table of `docs/faults.md`.
    Section, "section" {
        Access = "access",
        Config = "config",
        Link = "link",
        Gateway = "gateway",
        Vm = "vm",
        Lab = "lab",
    }
}

/// What a fault acts on, and what state that has to be in.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    /// The running cluster that the workers join.
    JoinedCluster,
    RunningTenant,
    RunningManagement,
    ControlPlanesBeforeStart,
    NodesBeforeStart,
    WorkersBeforeStart,
    TenantWorkersBeforeStart,
    StartedNodes,
    AnyNodes,
}

/// Which faults cannot be in force together, on one node or cluster.
#[derive(Clone, Copy, PartialEq)]
pub enum Exclusion {
    Itself,
    /// Two of one kind can, if they differ in their first key.
    SameFirstKey,
    Group(Resource),
}

/// What the faults of a group all change.
#[derive(Clone, Copy, PartialEq)]
pub enum Resource {
    Token,
    Endpoint,
    Resolver,
    Power,
}

impl Aim {
    pub fn takes_nodes(self) -> bool {
        match self {
            Aim::JoinedCluster
            | Aim::RunningTenant
            | Aim::RunningManagement
            | Aim::ControlPlanesBeforeStart => false,
            Aim::NodesBeforeStart
            | Aim::WorkersBeforeStart
            | Aim::TenantWorkersBeforeStart
            | Aim::StartedNodes
            | Aim::AnyNodes => true,
        }
    }

    /// A fault that is there from power-on cannot wait for a stage.
    pub fn takes_at(self) -> bool {
        match self {
            Aim::ControlPlanesBeforeStart
            | Aim::NodesBeforeStart
            | Aim::WorkersBeforeStart
            | Aim::TenantWorkersBeforeStart => false,
            Aim::JoinedCluster
            | Aim::RunningTenant
            | Aim::RunningManagement
            | Aim::StartedNodes
            | Aim::AnyNodes => true,
        }
    }
}

impl Class {
    const fn new(section: Section, aim: Aim) -> Class {
        Class {
            section,
            aim,
            excludes: Exclusion::Itself,
            needs_vip: false,
            needs_iso: false,
            needs_kube_proxy: false,
            lasts: true,
            may_panic_kernels: false,
        }
    }

    pub const fn one_per(self, resource: Resource) -> Class {
        Class {
            excludes: Exclusion::Group(resource),
            ..self
        }
    }

    pub const fn one_per_key(self) -> Class {
        Class {
            excludes: Exclusion::SameFirstKey,
            ..self
        }
    }

    pub const fn with_vip(self) -> Class {
        Class {
            needs_vip: true,
            ..self
        }
    }

    pub const fn with_kube_proxy(self) -> Class {
        Class {
            needs_kube_proxy: true,
            ..self
        }
    }

    /// There is nothing to heal.
    pub const fn once(self) -> Class {
        Class {
            lasts: false,
            ..self
        }
    }

    pub const fn may_panic(self) -> Class {
        Class {
            may_panic_kernels: true,
            ..self
        }
    }
}

pub const ACCESS: Class = Class::new(Section::Access, Aim::JoinedCluster);
pub const TOKEN: Class = ACCESS.one_per(Resource::Token);
pub const CONFIG: Class = Class::new(Section::Config, Aim::WorkersBeforeStart);
pub const INSTALL: Class = Class {
    needs_iso: true,
    ..CONFIG
};
pub const JOIN_CONFIG: Class = Class::new(Section::Config, Aim::TenantWorkersBeforeStart);
pub const ENDPOINT: Class = JOIN_CONFIG.one_per(Resource::Endpoint);
pub const LINK: Class = Class::new(Section::Link, Aim::AnyNodes);
pub const GATEWAY: Class = Class::new(Section::Gateway, Aim::AnyNodes);
pub const LEASE: Class = Class::new(Section::Gateway, Aim::WorkersBeforeStart);
pub const DNS: Class = GATEWAY.one_per(Resource::Resolver);
pub const POWER: Class = Class::new(Section::Vm, Aim::StartedNodes).one_per(Resource::Power);
pub const DISK: Class = Class::new(Section::Vm, Aim::AnyNodes);
pub const UNDERSIZED: Class = Class::new(Section::Lab, Aim::NodesBeforeStart).may_panic();
pub const CONTROL_PLANES: Class = Class::new(Section::Lab, Aim::ControlPlanesBeforeStart);
pub const MANAGEMENT: Class = Class::new(Section::Lab, Aim::RunningManagement);
pub const JOINED: Class = Class::new(Section::Lab, Aim::JoinedCluster);
pub const TENANT: Class = Class::new(Section::Lab, Aim::RunningTenant);
