//! What the harness itself promises, shown on real VMs.

#[path = "../common/mod.rs"]
mod common;
mod explore;
mod host_failures;
mod interruptions;
mod present;
mod processes;
mod run;
mod surroundings;
mod trace;
mod verdicts;
