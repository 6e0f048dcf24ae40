//! Runs one scenario for a program, as `muster run` does for a command line.

use std::{
    fs, panic,
    path::{self, Path, PathBuf},
    sync::Arc,
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use muster_images::{Cache, TalosFiles, TalosVersion};
use muster_lab::{
    cache::{RUNS, Visit, inventory},
    guest::talos::Patches,
    host::load::Canary,
    lab::Reuse,
    progress::Progress,
    setup::{LabOptions, Setup, TalosOptions},
};

use super::{Error, Outcome, Scenario};
use crate::{
    Accel, Guest,
    runner::{Interrupt, Runner, check_time_scale},
    runtime, stored,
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
            let run = || runtime::block_on(self.visit_cache(scenario));
            let thread = thread::Builder::new().spawn_scoped(scope, run);
            let ended = thread.context("cannot start threads")?.join();
            ended.unwrap_or_else(|bug| panic::resume_unwind(bug))
        });
        outcome.map_err(|error| Error::Host(format!("{error:#}")))
    }

    fn check(&self, Scenario(scenario): &Scenario) -> Result<(), String> {
        self.time_scale.map(check_time_scale).transpose()?;
        let (name, guest) = (&scenario.name, self.guest);
        match scenario.talos_feature().filter(|_| guest != Guest::Talos) {
            Some(feature) => Err(format!(
                "{name} needs {feature}, which the {guest} guest lacks"
            )),
            None => Ok(()),
        }
    }

    async fn visit_cache(&self, scenario: &Scenario) -> Result<Outcome> {
        let (cache, limit) = (Cache::from_env()?, inventory::limit()?);
        let interrupt = Interrupt::only_at(self.deadline);
        let visit = interrupt.guard(Visit::begin(cache.root())).await?;
        let outcome = self.play(scenario, &cache, &interrupt).await;
        visit.end(limit, &Progress::default());
        outcome
    }

    async fn play(
        &self,
        Scenario(scenario): &Scenario,
        cache: &Cache,
        interrupt: &Interrupt,
    ) -> Result<Outcome> {
        let dir = self.new_dir(&scenario.name, cache.root())?;
        let options = self.options(scenario.talos_version);
        // Plain lines, since tests share their terminal.
        let setup = Setup::prepare(cache.clone(), options, Progress::default());
        let setup = interrupt.guard(setup).await?;
        let time_scale = self.time_scale.unwrap_or(setup.accel.time_scale());

        let evidence = dir.join("evidence");
        fs::create_dir(&evidence)
            .with_context(|| format!("cannot create {}", evidence.display()))?;
        let runner = Runner {
            setup: Arc::new(setup),
            time_scale,
            reuse: Reuse::Snapshots,
            canary: Canary::calibrate(),
            interrupt,
            is_idle: false,
        };
        let mut report = runner.new_report();
        let (mut run, held) = runner.run(scenario, 1, &evidence).await;
        if let Some(held) = held {
            held.lab.close().await;
        }
        stored::look_up_quotes(&mut run, &dir);
        report.push(run.clone());
        stored::report::write(&report, &dir)?;
        Ok(Outcome::new(run, dir))
    }

    fn options(&self, talos_version: Option<TalosVersion>) -> LabOptions {
        LabOptions {
            guest: Some(self.guest.into()),
            accel: self.accel.map(Into::into),
            talos: TalosOptions {
                version: talos_version.unwrap_or(TalosVersion::DEFAULT),
                files: None,
                releases: TalosFiles::RELEASES.into(),
                patches: Patches::default(),
            },
            layouts: Vec::new(),
            registries: Vec::new(),
            clock_ahead: Duration::ZERO,
            captures: false,
        }
    }

    /// Always a new one, so that runs in parallel share nothing and nothing is overwritten.
    fn new_dir(&self, name: &str, cache: &Path) -> Result<PathBuf> {
        let parent = self.out.clone().unwrap_or_else(|| cache.join(RUNS));
        let make = || {
            fs::create_dir_all(&parent)?;
            let dir = tempfile::TempDir::with_prefix_in(format!("{name}-"), &parent)?.keep();
            if self.out.is_none() {
                fs::write(dir.join(inventory::RUN_MARK), "")?;
            }
            path::absolute(dir)
        };
        make().with_context(|| format!("cannot write in {}", parent.display()))
    }
}
