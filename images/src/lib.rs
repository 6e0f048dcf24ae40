//! Everything a lab boots from: pinned tools, the guests and the container images.
//!
//! Each has an `ensure`, which blocks while it builds what the [`Cache`] lacks, and an `installed`,
//! which only looks. Apart from [`system::install_missing`], nothing here needs root.

#![warn(missing_docs)]

mod cache;
mod command;
mod container;
mod debian;
mod digest;
mod download;
mod format;
#[cfg(any(test, feature = "fuzz"))]
#[allow(clippy::unwrap_used, missing_docs, reason = "it is test code")]
pub mod fuzz;
mod guest;
mod kubernetes;
pub mod registry;
pub mod system;
mod talos;
#[cfg(test)]
mod test_process;
#[cfg(test)]
mod test_server;
#[cfg(test)]
mod tests;
mod tool;
mod tree;

pub use cache::Cache;
pub use container::{ContainerImages, ImageSet};
pub use guest::DebianGuest;
pub use kubernetes::KubernetesVersion;
pub use talos::{Schematic, TalosFiles, TalosIso, TalosVersion};
pub use tool::Tool;

/// Receives one short line before each slow step.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);
