//! Labs: VMs on a sealed network, the clusters that they form, and the faults that break them.
//!
//! The modules are layered: `host`, `net` and `vm` are below `guest`, then come `nodes`, `tenant`,
//! `lab` and `fault`.

pub mod addons;
mod announcer;
pub mod cache;
pub mod cluster;
pub mod context;
mod discovery;
pub mod evidence;
pub mod fault;
#[cfg(any(test, feature = "fuzz"))]
#[allow(clippy::unwrap_used, reason = "it is test code")]
pub mod fuzz;
pub mod guest;
pub mod host;
pub mod lab;
pub mod net;
pub mod nodes;
pub mod phases;
pub mod pki;
pub mod progress;
pub mod setup;
pub mod template;
pub mod tenant;
pub mod vm;
