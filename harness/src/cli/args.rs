//! The command line.

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use clap::{
    Arg, ArgAction, Args, Parser, Subcommand, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
    value_parser,
};
use clap_complete::Shell;
use muster_core::{Accel, Guest, units::parse_duration};
use muster_lab::lab::Reuse;
use muster_report::{ScenarioReport, Threshold, Verdict};
use muster_scenario::FaultKind;

use super::{
    help,
    live_args::LiveCommand,
    talos::{PatchFiles, Registry, Release, Source},
};
use crate::{external::Sources, runner::check_time_scale};

/// Boots real VMs, times how Kubernetes nodes join, and names the cause when they do not.
#[derive(Parser)]
#[command(name = "muster", version, after_help = help::MUSTER)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Show muster's own trace; twice for more. RUST_LOG works too
    #[arg(short, long, global = true, action = ArgAction::Count, help_heading = "Tracing")]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run scenarios on real VMs
    #[command(after_help = help::RUN)]
    Run(Box<RunArgs>),
    /// Run a scenario, healthy-join by default, and hold its lab in the background
    #[command(after_help = help::UP, mut_args = for_up)]
    Up(Box<RunArgs>),
    /// Try schedules of faults that nobody wrote, and shrink those that fail; exit 1 if one does
    #[command(after_help = help::EXPLORE)]
    Explore(Box<ExploreArgs>),
    #[command(flatten)]
    Live(LiveCommand),
    /// Write a commented scenario to start from, as NAME.yaml
    New {
        name: String,
        /// Copy this built-in scenario, with its charts
        #[arg(long, value_name = "BUILT-IN")]
        from: Option<String>,
    },
    /// Validate scenarios and print them with their defaults; boots nothing
    Check {
        #[arg(required = true, value_name = "NAME|FILE|DIR")]
        scenarios: Vec<PathBuf>,
        #[command(flatten)]
        charts: ChartDirs,
    },
    /// Print the JSON Schema of scenario files, for an editor
    Schema,
    /// Write each node's configuration; boots nothing
    Render(RenderArgs),
    /// Install QEMU with apt if it is missing, and fill the cache for the debian guest
    Setup,
    /// Download a guest's files ahead of a run
    Fetch {
        guest: Fetchable,
        #[command(flatten)]
        release: Release,
        #[command(flatten)]
        source: Source,
    },
    /// Name the causes in logs, bundles, a run's evidence or a live cluster; exit 1 on a finding
    #[command(after_help = help::DIAGNOSE)]
    Diagnose {
        /// Logs, pastes, directories or archives, or - for stdin; or the evidence or --out directory of a run
        #[arg(value_name = "PATH", required_unless_present = "outside")]
        paths: Vec<PathBuf>,
        /// Print a `findings` list as in report.json
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        sources: Sources,
    },
    /// List the built-in scenarios
    List {
        /// Only those whose file has all of these words, such as a fault or a bug report's number
        #[arg(value_name = "WORD")]
        words: Vec<String>,
    },
    /// Describe a stage, a fault or a cause; with no word, list them all
    Explain { word: Option<String> },
    /// Say whether this host can run a lab
    Doctor,
    /// Show the change per stage between two reports; exit 1 on a regression
    #[command(after_help = help::COMPARE)]
    Compare {
        /// A report.json, or the directory that holds it
        old: PathBuf,
        /// The report to hold against it
        new: PathBuf,
        /// Compare even across guests or accelerators
        #[arg(long)]
        allow_different: bool,
        /// The smallest slowdown that counts, as in 20% or 5s [default: by the number of runs]
        #[arg(long, value_name = "SHARE|TIME")]
        threshold: Option<Threshold>,
    },
    /// Write a saved report's files again, or merge several reports into one
    #[command(after_help = help::REPORT)]
    Report {
        /// A report.json, or the directory that holds it
        #[arg(required = true, value_name = "REPORT")]
        reports: Vec<PathBuf>,
        /// Where the files go; evidence stays where it is, and is linked if it is below this
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Show what the cache holds, and free it
    Clean {
        /// Only show
        #[arg(long)]
        dry_run: bool,
        /// Keep the downloads, the tools, the images and past runs
        #[arg(long)]
        snapshots: bool,
    },
    /// Measure muster against its speed and memory targets; exit 1 on a miss
    Bench(BenchArgs),
    /// Print a shell's completion script
    #[command(after_help = help::COMPLETIONS)]
    Completions { shell: Shell },
}

#[derive(Args)]
pub struct RunArgs {
    /// Built-in names, files, directories of files, or evidence to replay [default: the scenarios tagged `core`]
    #[arg(value_name = "NAME|FILE|DIR")]
    pub scenarios: Vec<PathBuf>,
    /// Run every built-in scenario
    #[arg(long)]
    pub all: bool,
    /// Run the scenarios with this tag, from the directories given or else the built-in ones
    #[arg(long = "tag", value_name = "T")]
    pub tags: Vec<String>,
    /// Hold the lab after the verdict, until Ctrl-C or `muster down`
    #[arg(long)]
    pub keep: bool,
    /// Hold the lab of each run that does not pass; after `muster down` the next one starts
    #[arg(long)]
    pub keep_on_failure: bool,
    /// Take none of the scenario's steps, and hold the lab at its starting point
    #[arg(long)]
    pub idle: bool,
    /// Be the process that holds a lab for `muster up`.
    #[arg(long, hide = true)]
    pub detached: bool,
    /// Run each scenario N times, and report distributions
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1000))]
    pub repeat: u32,
    /// Run up to N labs at once, as far as the host has room for them
    #[arg(long, value_name = "N", default_value = "1")]
    pub jobs: NonZeroUsize,
    /// Where the report and the evidence go [default: a new directory in the cache]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Stop after this long, as in 25m, and save the evidence
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub deadline: Option<Duration>,
    #[command(flatten)]
    pub lab: LabArgs,
}

#[derive(Args)]
pub struct ExploreArgs {
    /// A built-in name or a file, whose lab is used and whose steps are not
    #[arg(value_name = "NAME|FILE", default_value = "healthy-join")]
    pub scenario: PathBuf,
    /// The same seed gives the same schedules [default: a random one]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Try this many schedules; shrinking a failure takes more runs [default: 20, or until the deadline]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1000))]
    pub runs: Option<u32>,
    /// Stop after this long, as in 25m
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub deadline: Option<Duration>,
    /// Use only this fault; give it once for each [default: all that the lab can have]
    #[arg(long = "fault", value_name = "FAULT")]
    pub faults: Vec<FaultKind>,
    /// How long a worker gets to recover, before the time scale
    #[arg(long, value_name = "TIME", default_value = "4m", value_parser = parse_duration)]
    pub within: Duration,
    /// Run up to N labs at once, as far as the host has room for them
    #[arg(long, value_name = "N", default_value = "1")]
    pub jobs: NonZeroUsize,
    /// Where the report and the evidence go [default: a new directory in the cache]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub lab: LabArgs,
}

// What any command that boots labs takes.
#[derive(Args)]
pub struct LabArgs {
    /// The system that the nodes run
    #[arg(long, default_value = AUTO, value_parser = guest_or_auto())]
    pub guest: GuestChoice,
    /// How QEMU runs them
    #[arg(long, value_enum, default_value_t)]
    pub accel: AccelChoice,
    /// Multiply every `within` and budget by this [default: 1 under KVM, 2 under emulation]
    #[arg(long, value_name = "X", value_parser = time_scale, allow_negative_numbers = true)]
    pub time_scale: Option<f64>,
    /// Boot the lab, and neither use nor make snapshots
    #[arg(long)]
    pub cold: bool,
    /// Record each node's packets in the evidence; secrets are not removed from those
    #[arg(long)]
    pub pcap: bool,
    /// Run the lab's time server this far ahead, to try a snapshot as if it were that old.
    #[arg(long, hide = true, value_parser = parse_duration)]
    pub clock_ahead: Option<Duration>,
    /// Also serve the images of this OCI layout, or of the layouts in this directory
    #[arg(long, value_name = "DIR")]
    pub images: Vec<PathBuf>,
    #[command(flatten)]
    pub charts: ChartDirs,
    #[command(flatten)]
    pub release: Release,
    #[command(flatten)]
    pub source: Source,
    /// Boot vmlinuz-amd64 and initramfs-amd64.xz from this directory, and download neither
    #[arg(long, value_name = "DIR", help_heading = "Talos")]
    pub talos_assets: Option<PathBuf>,
    /// Take charts, and images on Talos or with operators, from this host too; with a URL, ask that address for them
    #[arg(long = "registry", value_name = "HOST[=URL]")]
    pub registries: Vec<Registry>,
    #[command(flatten)]
    pub patches: PatchFiles,
}

#[derive(Args)]
pub struct ChartDirs {
    /// Let scenario files take charts from this directory, as well as from their own
    #[arg(long = "allow-charts-from", value_name = "DIR")]
    pub allowed: Vec<PathBuf>,
}

#[derive(Args)]
pub struct RenderArgs {
    /// A built-in name, or a file
    #[arg(value_name = "NAME|FILE")]
    pub scenario: PathBuf,
    /// The system that the nodes would run
    #[arg(long, value_parser = guest())]
    pub guest: Guest,
    /// Where each NODE.yaml goes
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub charts: ChartDirs,
    #[command(flatten)]
    pub release: Release,
    #[command(flatten)]
    pub patches: PatchFiles,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Fetchable {
    Talos,
}

#[derive(Args)]
pub struct BenchArgs {
    /// How many warm runs the medians are taken from
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..=100))]
    pub runs: u32,
    /// How QEMU runs the guests; the targets are for emulation
    #[arg(long, value_enum, default_value_t = AccelChoice::Tcg)]
    pub accel: AccelChoice,
    /// Measure `muster diagnose` in place of labs; its targets are for a release build
    #[arg(long, conflicts_with_all = ["runs", "accel"])]
    pub diagnosis: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum AccelChoice {
    #[default]
    Auto,
    Kvm,
    Tcg,
}

/// `None` leaves the choice to muster.
pub type GuestChoice = Option<Guest>;

const AUTO: &str = "auto";

impl LabArgs {
    pub fn reuse(&self) -> Reuse {
        if self.cold {
            Reuse::Nothing
        } else {
            Reuse::Snapshots
        }
    }
}

impl RunArgs {
    /// Whatever the verdict is.
    pub fn holds_lab(&self) -> bool {
        self.keep || self.idle || self.detached
    }

    pub fn holds_lab_after(&self, run: &ScenarioReport) -> bool {
        if self.detached {
            // Nobody is watching, and might never learn that it is there.

            run.lab_ready_s.is_some()
        } else {
            self.holds_lab() || (self.keep_on_failure && run.verdict != Verdict::Passed)
        }
    }
}

/// `up` takes the flags of `run`, of which those for many runs mean nothing to it.
fn for_up(argument: Arg) -> Arg {
    match argument.get_id().as_str() {
        "all" | "tags" | "repeat" | "jobs" | "keep" | "keep_on_failure" => argument.hide(true),
        "scenarios" => argument.help("A built-in name, a file, or evidence to replay"),
        _ => argument,
    }
}

impl AccelChoice {
    pub fn wanted(self) -> Option<Accel> {
        match self {
            AccelChoice::Auto => None,
            AccelChoice::Kvm => Some(Accel::Kvm),
            AccelChoice::Tcg => Some(Accel::Tcg),
        }
    }
}

fn guest() -> impl TypedValueParser<Value = Guest> {
    PossibleValuesParser::new(Guest::ALL.map(Guest::word)).try_map(|word| word.parse())
}

fn guest_or_auto() -> impl TypedValueParser<Value = GuestChoice> {
    PossibleValuesParser::new([AUTO].into_iter().chain(Guest::ALL.map(Guest::word)))
        .map(|word| word.parse().ok())
}

fn time_scale(text: &str) -> Result<f64, String> {
    check_time_scale(text.parse().unwrap_or(f64::NAN))
}
