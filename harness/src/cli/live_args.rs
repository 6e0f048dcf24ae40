//! The command line of the commands that work on a held lab.

use clap::{Args, Subcommand};
use muster_core::NodeId;

use super::help;

#[derive(Subcommand)]
pub enum LiveCommand {
    /// Show a held lab's nodes, faults and findings
    Status(Which),
    /// Print the logs of a held lab's node
    #[command(after_help = help::LOGS)]
    Logs {
        node: NodeId,
        /// console, kubelet or containerd; on Talos, console or services [default: the first two]
        #[arg(value_name = "LOG")]
        logs: Vec<String>,
        /// Go on as they grow, until Ctrl-C or the lab's end
        #[arg(short, long)]
        follow: bool,
        #[command(flatten)]
        which: Which,
    },
    /// Open a shell on a held lab's node, or run a command there (debian)
    #[command(after_help = help::SHELL)]
    Shell {
        node: NodeId,
        /// Joined by spaces and given to the node's shell, as ssh does
        #[arg(last = true)]
        command: Vec<String>,
        #[command(flatten)]
        which: Which,
    },
    /// Inject a fault into a held lab
    #[command(after_help = help::INJECT)]
    Inject {
        fault: String,
        /// The fault's other keys, as in a scenario file; commas separate nodes
        #[arg(value_name = "KEY=VALUE", value_parser = setting)]
        settings: Vec<(String, String)>,
        #[command(flatten)]
        which: Which,
    },
    /// Undo a held lab's faults
    Heal {
        #[arg(default_value = "all")]
        fault: String,
        #[command(flatten)]
        which: Which,
    },
    /// Take any step of a scenario on a held lab; exit 1 if it fails
    #[command(after_help = help::STEP)]
    Step {
        /// As in a scenario file, without its dash
        #[arg(value_name = "YAML")]
        step: String,
        #[command(flatten)]
        which: Which,
    },
    /// Shut a held lab down; its evidence stays
    Down(Which),
}

#[derive(Args)]
pub struct Which {
    /// The lab, if several are held; `muster status` lists them
    #[arg(long, value_name = "ID")]
    pub lab: Option<String>,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text
        .split_once('=')
        .ok_or("a setting is KEY=VALUE, as in percent=5")?;
    Ok((key.to_owned(), value.to_owned()))
}
