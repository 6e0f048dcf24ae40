//! `muster bench`: runs this program as a user does, and holds the results against the targets.

mod diagnosis;
mod figures;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use muster_collect::process;
use muster_core::{Accel, Start};
use muster_images::Cache;
use muster_lab::{
    host::{admission, resources::Resources},
    lab,
    progress::Progress,
};
use muster_report::{Report, ScenarioReport};
use muster_scenario::Scenario;

use crate::{runner::Interrupt, stored};
pub use figures::Figures;

const CROWD: u8 = 10;

/// One whole `muster run`.
struct Sample {
    wall_s: f64,
    accel: Accel,
    report: ScenarioReport,
}

struct Samples {
    cold: Sample,
    warm: Vec<Sample>,
    /// With one small worker, and with `CROWD` of them.
    alone: Vec<Sample>,
    crowd: Sample,
}

struct Bench {
    dir: PathBuf,
    accel: Option<Accel>,
    progress: Progress,
}

pub async fn measure_diagnosis() -> Result<Figures> {
    Ok(Figures::without_labs(
        diagnosis::measure(tempfile::tempdir()?.path()).await?,
    ))
}

pub async fn measure(runs: u32, accel: Option<Accel>) -> Result<Figures> {
    let dir = tempfile::Builder::new().prefix("muster-bench-").tempdir()?;
    let bench = Bench {
        dir: dir.path().to_owned(),
        accel,
        progress: Progress::new(),
    };
    match Interrupt::listen(None)?
        .guard(bench.take_samples(runs))
        .await
    {
        Ok(samples) => Figures::of(&samples),
        Err(error) => Err(error.context(format!(
            "the bench did not finish (evidence: {})",
            dir.keep().display()
        ))),
    }
}

impl Bench {
    async fn take_samples(&self, runs: u32) -> Result<Samples> {
        let (one, many) = (self.small_workers(1)?, self.small_workers(CROWD)?);
        // Now, and not a quarter of an hour in.
        let free = Resources::free(Cache::from_env()?.root())?;
        for crowd in Scenario::load(&many)? {
            admission::fits(lab::needs(&crowd), &[], free)?;
        }
        let healthy = Path::new("healthy-join");
        self.run("filling the cache", healthy, &[]).await?;
        let cold = self.run("a cold run", healthy, &["--cold"]).await?;

        let (mut warm, mut alone) = (Vec::new(), Vec::new());
        for run in 1..=runs {
            warm.push(
                self.warm_run(&format!("warm run {run} of {runs}"), healthy)
                    .await?,
            );
            alone.push(
                self.warm_run(&format!("one small worker, run {run} of {runs}"), &one)
                    .await?,
            );
        }
        let crowd = self
            .warm_run(&format!("{CROWD} small workers"), &many)
            .await?;
        Ok(Samples {
            cold,
            warm,
            alone,
            crowd,
        })
    }

    fn small_workers(&self, count: u8) -> Result<PathBuf> {
        let path = self.dir.join(format!("workers-{count}.yaml"));
        let steps = "[{start: workers}, {expect: {reach: registered, within: 10m}}]";
        fs::write(
            &path,
            format!(
                "name: workers-{count}\nworkers: {{count: {count}, memory: 1GiB}}\nsteps: {steps}\n"
            ),
        )?;
        Ok(path)
    }

    async fn warm_run(&self, title: &str, scenario: &Path) -> Result<Sample> {
        let sample = self.run(title, scenario, &[]).await?;
        ensure!(
            sample.report.start == Start::Warm,
            "{title} found no snapshot"
        );
        Ok(sample)
    }

    async fn run(&self, title: &str, scenario: &Path, flags: &[&str]) -> Result<Sample> {
        self.progress.doing(title);
        let out = self.dir.join("out");
        let accel = self
            .accel
            .map_or("auto".to_owned(), |accel| accel.to_string());
        let mut muster = process::command_with_proxies(env::current_exe()?);
        muster
            .arg("run")
            .arg(scenario)
            .args(["--guest", "debian", "--accel", &accel])
            .args(flags);
        muster
            .arg("--out")
            .arg(&out)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let began = Instant::now();
        let output = muster.output().await.context("cannot start muster")?;
        let wall_s = began.elapsed().as_secs_f64();
        let said = String::from_utf8_lossy(if output.stdout.is_empty() {
            &output.stderr
        } else {
            &output.stdout
        });
        ensure!(output.status.success(), "{title}: {said}");
        let Report {
            accel,
            mut scenarios,
            ..
        } = stored::report::read(&out)?;
        Ok(Sample {
            wall_s,
            accel,
            report: scenarios.pop().context("the report is empty")?,
        })
    }
}
