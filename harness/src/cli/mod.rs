//! The commands. Results go to standard output; progress and errors go to standard error.

mod actions;
mod args;
mod check;
mod clean;
mod compare;
mod diagnose;
mod doctor;
mod explain;
mod explore;
mod help;
mod list;
mod live;
mod live_args;
mod load;
mod new;
mod options;
mod output;
mod render;
mod replay;
mod report;
mod rerun;
mod run;
mod select;
mod setup;
mod talos;
mod up;

use std::{ffi::OsString, process::ExitCode};

use args::{Cli, Command, Fetchable};
use clap::Parser;
use muster_core::{Error, ErrorKind};
use muster_lab::progress::Progress;

use output::print;
pub use select::{BuiltIn, built_in_scenarios};
use tracing::instrument::WithSubscriber;

use crate::{bench, runtime, trace::Verbosity};

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Passed,
    Failed,
    BadInput,
    Inconclusive,
    /// That of a command in a guest.
    OfGuest(u8),
}

type Outcome = Result<Exit, Error>;

/// Runs `muster` with these arguments, and returns its exit code: 0 passed, 1 failed, 2 bad
/// input, 3 this host could not decide.
///
/// It blocks, so it must not be called from async code. `run` and `bench` take over SIGINT and
/// SIGTERM for the rest of the process's life. `up` starts the running program again with `run`,
/// so it works only in one that hands its arguments to this function.
pub fn run_command(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let words = ["muster".into()].into_iter();
    let words: Vec<_> = words.chain(arguments.into_iter().map(Into::into)).collect();
    let exit = match Cli::try_parse_from(&words) {
        Ok(cli) => runtime::block_on(execute_traced(cli, &words)).unwrap_or_else(|error| {
            Progress::default().say(format!("error: {error}"));
            match error.kind {
                ErrorKind::Failed => Exit::Failed,
                ErrorKind::BadInput => Exit::BadInput,
                ErrorKind::Inconclusive => Exit::Inconclusive,
            }
        }),
        // It quotes the arguments, among which a glob can put a stranger's file name.
        Err(misuse) if misuse.use_stderr() => {
            Progress::default().say(misuse.to_string().trim_end());
            Exit::BadInput
        }
        Err(help) => {
            drop(help.print());
            Exit::Passed
        }
    };
    ExitCode::from(match exit {
        Exit::Passed => 0,
        Exit::Failed => 1,
        Exit::BadInput => 2,
        Exit::Inconclusive => 3,
        Exit::OfGuest(code) => code,
    })
}

/// `words` are the whole command line.
async fn execute_traced(cli: Cli, words: &[OsString]) -> Outcome {
    let verbosity = Verbosity(cli.verbose);
    execute(cli.command, verbosity, words)
        .with_subscriber(verbosity.dispatch()?)
        .await
}

async fn execute(command: Command, verbosity: Verbosity, words: &[OsString]) -> Outcome {
    match command {
        Command::Run(arguments) => run::run(&arguments, verbosity).await,
        Command::Explore(arguments) => explore::explore(&arguments, verbosity).await,
        Command::Up(arguments) => up::up(&arguments, words).await,
        Command::Live(command) => live::execute(command).await,
        Command::Setup => setup::set_up().await,
        Command::Schema => Ok(print(muster_scenarios::SCHEMA).map(|()| Exit::Passed)?),
        Command::New { name, from } => new::new(&name, from.as_deref()),
        Command::Completions { shell } => help::completions(shell),
        Command::Check { scenarios, charts } => check::check(&scenarios, &charts.allowed),
        Command::Render(arguments) => render::render(arguments).await,
        Command::Fetch {
            guest: Fetchable::Talos,
            release,
            source,
        } => talos::fetch(release, source).await,
        Command::Diagnose {
            paths,
            json,
            sources,
        } => diagnose::diagnose(&paths, sources, json).await,
        Command::List { words } => list::list(&words),
        Command::Explain { word } => explain::explain(word.as_deref()),
        Command::Doctor => doctor::doctor().await,
        Command::Compare {
            old,
            new,
            allow_different,
            threshold,
        } => compare::compare(&old, &new, allow_different, threshold),
        Command::Report { reports, out } => report::report(&reports, &out),
        Command::Clean { dry_run, snapshots } => clean::clean(dry_run, snapshots),
        Command::Bench(arguments) => {
            let figures = if arguments.diagnosis {
                bench::measure_diagnosis().await?
            } else {
                bench::measure(arguments.runs, arguments.accel.wanted()).await?
            };
            print(&figures)?;
            Ok(if figures.all_hold() {
                Exit::Passed
            } else {
                Exit::Failed
            })
        }
    }
}
