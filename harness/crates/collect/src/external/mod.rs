//! Gathers what is known of nodes that muster did not boot.

pub mod attachments;
pub mod files;
mod kubeconfig;
mod kubectl;
mod list;
pub mod management;
mod plugin;
mod redact;
mod registration;
mod states;
pub mod survey;
pub mod talos;
mod unchecked;

use muster_core::survey::{ClusterSnapshot, Document};

pub use files::WorkerConfig;
pub use kubeconfig::Access;
pub use talos::Talosconfig;
pub use unchecked::{Gaps, Unchecked};

/// Where all that is gathered goes.
pub struct Gathering<'a> {
    pub survey: ClusterSnapshot,
    pub gaps: Gaps,
    /// It gets each log as that is read, so that none has to be kept.
    pub on_log: &'a mut dyn FnMut(&Document),
    /// It hears of work that takes long.
    pub on_progress: &'a dyn Fn(String),
}

impl<'a> Gathering<'a> {
    pub fn new(
        on_log: &'a mut dyn FnMut(&Document),
        on_progress: &'a dyn Fn(String),
    ) -> Gathering<'a> {
        Gathering {
            survey: ClusterSnapshot::default(),
            gaps: Gaps::default(),
            on_log,
            on_progress,
        }
    }
}
