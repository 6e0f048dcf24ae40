//! Turns watches, probes, logs and files into events, for labs and for real clusters alike.

pub mod api;
pub mod audit;
pub mod dump;
pub mod external;
pub mod files;
pub mod heartbeats;
pub mod hosting;
pub mod join_checks;
pub mod joins;
mod journal;
pub mod logs;
pub mod objects;
pub mod pods;
pub mod process;
pub mod rbac;
pub mod service_path;
pub mod talos;
pub mod watch;

pub use journal::{Journal, unix_s};
