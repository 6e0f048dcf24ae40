//! Reads what Talos prints, and what `talosctl` says of a node.

pub mod logs;
pub mod pod_logs;

pub mod resources;
pub mod talosctl;
#[cfg(test)]
mod tests;

pub use talosctl::Talosctl;
