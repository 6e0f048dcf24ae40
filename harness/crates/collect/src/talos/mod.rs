//! Reads what Talos prints, and what `talosctl` says of a node.

pub mod logs;
pub mod pod_logs;
#[cfg(test)]
mod replay;
pub mod resources;
pub mod talosctl;

pub use talosctl::Talosctl;
