//! Scenario files: what a lab looks like, what happens to it, and what should follow. Nothing here
//! boots anything.

mod chart;
mod error;
mod model;
mod print;
mod raw;
mod read;
mod scalar;
mod schedule;
mod schema;
#[cfg(test)]
mod tests;

pub use chart::{Chart, Contents, Source};
pub use error::ScenarioError;
pub use model::{
    Addon, Addons, BootMethod, ControlPlanes, EndpointForm, Iso, Origin, Scenario, Stack, Workers,
    action::{
        Action, Drain, DrainOutcome, Exec, Group, Heal, ObjectRef, Reset, Restartable, Step,
        Upgrade, public_group,
    },
    apply::{Apply, SecretValue},
    expect::{Expect, Objects, Outcome, PoolCount, Stuck},
    facts::{LabFact, with_facts},
    fault::{ConfigFault, ControlPlaneFault, Effect, Fault, Injection, TokenFault, VmFault},
    fault_class::Section,
    fault_table::{FaultKind, public_fault},
    helm::{Helm, HelmOutcome, OtherRelease, OwnTenant, Target, WaitStrategy},
    layout::{Layout, ReleaseId, SecretKey, TokenKeys, TokenSecret},
};
pub use read::{live::LiveSteps, values::merge as merge_values};
pub use schedule::{Generator, Pair, Point, Schedule, Shape};
pub use schema::json_schema;
