//! Runs one scenario for a program, as `muster run` does for a command line.

use std::{
    fs,
    num::NonZeroUsize,
    panic,
    path::{Path, PathBuf},
    slice, thread,
    time::Duration,
};

use anyhow::Context;
use muster_core::{ErrorKind, Result, public_accel::Accel, public_guest::Guest};
use muster_images::TalosVersion;
use muster_lab::{
    cache::inventory,
    guest::{self, GuestOptions, talos::TalosOptions},
    lab::Reuse,
    progress::Progress,
    setup::LabOptions,
};

use super::{Error, Outcome, Scenario};
use crate::{
    runner::{Frontend, Interrupt, Play, Series, check_time_scale},
    runtime,
    stored::out::Out,
    trace::Verbosity,
};

/// Runs scenarios on real VMs. What is not set has the default of `muster run`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Harness {
    guest: Guest,
    accel: Option<Accel>,
    time_scale: Option<f64>,
    deadline: Option<Duration>,
    out: Option<PathBuf>,
}

impl Harness {
    /// The guest is always named, so that a test means the same on every host.
    pub fn new(guest: Guest) -> Harness {
        Harness {
            guest,
            accel: None,
            time_scale: None,
            deadline: None,
            out: None,
        }
    }

    /// Insists on this accelerator, in place of the best that works.
    pub fn accel(self, accel: Accel) -> Harness {
        Harness {
            accel: Some(accel),
            ..self
        }
    }

    /// Multiplies every `within` by this, from 0.001 to 1000.
    pub fn time_scale(self, scale: f64) -> Harness {
        Harness {
            time_scale: Some(scale),
            ..self
        }
    }

    /// Stops a run after this long, and saves its evidence.
    pub fn deadline(self, limit: Duration) -> Harness {
        Harness {
            deadline: Some(limit),
            ..self
        }
    }

    /// Each run makes a new directory in this one, and not in the cache.
    pub fn out(self, dir: impl Into<PathBuf>) -> Harness {
        Harness {
            out: Some(dir.into()),
            ..self
        }
    }

    /// Fetches what the cache lacks, runs the scenario and stops its VMs. It blocks until then,
    /// tells its progress on standard error, and leaves the process's signals alone.
    pub fn run(&self, scenario: &Scenario) -> Result<Outcome, Error> {
        self.check(scenario).map_err(Error::Invalid)?;
        // The caller's thread may be driving a runtime already, and then could not start another.
        let outcome = thread::scope(|scope| {
            let run = || runtime::block_on(self.play(scenario));
            let thread = thread::Builder::new().spawn_scoped(scope, run);
            let ended = thread.context("cannot start threads")?.join();
            ended.unwrap_or_else(|bug| panic::resume_unwind(bug))
        });
        outcome.map_err(|error| match error.kind {
            ErrorKind::BadInput => Error::Invalid(error.to_string()),
            ErrorKind::Failed | ErrorKind::Inconclusive => Error::Host(error.to_string()),
        })
    }

    fn check(&self, Scenario(scenario): &Scenario) -> Result<(), String> {
        self.time_scale.map(check_time_scale).transpose()?;
        let (name, guest) = (&scenario.name, self.guest);
        match guest::unsupported(guest.into(), scenario) {
            Some(feature) => Err(format!(
                "{name} needs {feature}, which the {guest} guest lacks"
            )),
            None => Ok(()),
        }
    }

    async fn play(&self, Scenario(scenario): &Scenario) -> Result<Outcome> {
        let version = scenario.talos_version.unwrap_or(TalosVersion::DEFAULT);
        let options = LabOptions {
            guest: GuestOptions::only(
                self.guest.into(),
                TalosOptions {
                    version,
                    ..TalosOptions::default()
                },
            ),
            accel: self.accel.map(Into::into),
            layouts: Vec::new(),
            registries: Vec::new(),
            clock_ahead: Duration::ZERO,
            captures: false,
        };
        let series = Series {
            scenarios: slice::from_ref(scenario),
            repeat: 1,
            jobs: NonZeroUsize::MIN,
            time_scale: self.time_scale,
            reuse: Reuse::Snapshots,
            play: Play::Steps,
            cache_limit: inventory::limit()?,
            interrupt: &Interrupt::only_at(self.deadline),
            // Plain lines, since tests share their terminal.
            progress: Progress::default(),
            verbosity: Verbosity::default(),
        };
        let out = self
            .out
            .as_deref()
            .map(|parent| new_out(parent, &scenario.name));
        let mut finished = series.run(options, out.transpose()?, &Library).await?;
        let run = finished
            .report
            .scenarios
            .pop()
            .context("the report is empty")?;
        Ok(Outcome::new(run, finished.dir))
    }
}

struct Library;

impl Frontend for Library {
    fn evidence_name<'a>(&self, _scenario: &'a muster_scenario::Scenario) -> &'a str {
        "evidence"
    }
}

/// Always a new directory, so that runs in parallel share nothing and nothing is overwritten.
fn new_out(parent: &Path, name: &str) -> anyhow::Result<Out> {
    let made = fs::create_dir_all(parent)
        .and_then(|()| tempfile::TempDir::with_prefix_in(format!("{name}-"), parent));
    Out::at(
        &made
            .with_context(|| format!("cannot write in {}", parent.display()))?
            .keep(),
    )
}
