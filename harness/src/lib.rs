//! Boots real VMs, times how Kubernetes nodes join, and names the cause when they do not.
//!
//! A [`Scenario`] is built in Rust or read from YAML, and a [`Harness`] runs it for an [`Outcome`].
//!
//! [`run_command`] is the `muster` program as a function:
//!
//! ```
//! use std::process::ExitCode;
//!
//! assert_eq!(muster::run_command(["check", "healthy-join"]), ExitCode::SUCCESS);
//! ```

mod api;
mod bench;
mod cache;
mod cli;
mod cluster;
mod diagnose;
mod evidence;
mod external;
mod fault;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(test)]
mod fuzz;
mod guest;
mod host;
mod lab;
mod net;
mod observe;
mod pki;
mod progress;
mod report;
mod runner;
mod scenario;
mod session;
mod template;
mod tenant;
mod terms;
mod units;
mod vm;

// Without these two, the instrumented build generates no code for labs and clusters.
#[cfg(not(fuzzing))]
pub use api::{Error, Harness, Outcome, Scenario, ScenarioBuilder, Step};
#[cfg(not(fuzzing))]
pub use cli::{BuiltIn, built_in_scenarios, run_command};
pub use report::Verdict;
pub use scenario::{FaultKind, Group};
pub use terms::{Accel, Cause, Finding, Guest, Stage};

/// Ignores poisoning: some locks are taken in destructors, where a second panic would abort.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
