//! The flags of `muster diagnose` that say what to look at.

use std::path::PathBuf;

#[derive(Default, clap::Args)]
#[group(id = "outside")]
#[command(
    next_help_heading = "A cluster that muster did not boot",
    override_usage = "muster diagnose [OPTIONS] <PATH>...\n       \
        muster diagnose [OPTIONS] <--kubeconfig <FILE>|--talosconfig <FILE>|--log <FILE>>..."
)]
pub struct Sources {
    /// An administrator's kubeconfig for the cluster that the nodes should join
    #[arg(long, value_name = "FILE")]
    pub(super) kubeconfig: Option<PathBuf>,
    /// Which of its contexts [default: the current one]
    #[arg(long, value_name = "C", requires = "kubeconfig")]
    pub(super) context: Option<String>,
    /// A stuck worker's Talos machine configuration, or its bootstrap kubeconfig
    #[arg(long, value_name = "FILE", requires = "kubeconfig")]
    pub(super) worker_config: Option<PathBuf>,
    /// That worker's kubelet log or Talos console log; it can be given more than once
    #[arg(long = "log", value_name = "FILE")]
    pub(super) logs: Vec<PathBuf>,
    /// A kubeconfig for the management cluster that hosts the cluster's control plane
    #[arg(long, value_name = "FILE", requires = "kubeconfig")]
    pub(super) management_kubeconfig: Option<PathBuf>,
    /// Which of its contexts [default: the current one]
    #[arg(long, value_name = "C", requires = "management_kubeconfig")]
    pub(super) management_context: Option<String>,
    /// Where to look for the tenant [default: in all namespaces]
    #[arg(long, value_name = "NAME", requires = "management_kubeconfig", value_parser = namespace)]
    pub(super) management_namespace: Option<String>,
    /// A talosconfig, to read its nodes' state and logs with talosctl
    #[arg(long, value_name = "FILE")]
    pub(super) talosconfig: Option<PathBuf>,
    /// Which of its contexts [default: the current one]
    #[arg(long, value_name = "C", requires = "talosconfig")]
    pub(super) talos_context: Option<String>,
    /// The nodes to read, in place of the context's own
    #[arg(
        long,
        value_name = "A,B",
        requires = "talosconfig",
        value_delimiter = ','
    )]
    pub(super) talos_nodes: Vec<String>,
}

impl Sources {
    pub fn is_empty(&self) -> bool {
        // Every other flag needs one of these.
        self.kubeconfig.is_none() && self.talosconfig.is_none() && self.logs.is_empty()
    }
}

/// It becomes a part of a URL.
fn namespace(name: &str) -> Result<String, &'static str> {
    let is_fit = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if !name.is_empty() && name.chars().all(is_fit) {
        Ok(name.to_owned())
    } else {
        Err("a namespace has only lower-case letters, digits and hyphens")
    }
}
