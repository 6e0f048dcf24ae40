//! Boots real VMs, times how Kubernetes nodes join, and names the cause when they do not.
//!
//! A [`Scenario`] is built in Rust or read from YAML, and a [`Harness`] runs it for an [`Outcome`].
//!
//! [`run_command`] is the `muster` binary as a function:
//!
//! ```
//! use std::process::ExitCode;
//!
//! assert_eq!(muster::run_command(["check", "healthy-join"]), ExitCode::SUCCESS);
//! ```

#![warn(missing_docs)]

mod api;
mod bench;
mod cli;
mod explore;
mod external;
mod runner;
mod runtime;
mod session;
mod stored;
mod trace;

pub use muster_core::{
    public_accel::Accel, public_cause::Cause, public_guest::Guest, public_stage::Stage,
};
pub use muster_report::public_verdict::Verdict;
pub use muster_scenario::{public_fault::FaultKind, public_group::Group};

pub use api::{Error, Finding, Harness, Outcome, Scenario, ScenarioBuilder, Step};
pub use cli::{BuiltIn, built_in_scenarios, run_command};
