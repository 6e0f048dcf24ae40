//! `muster bench`: runs this program as a user does, and holds the results against the targets.

mod diagnosis;
mod figures;

use std::{env, ffi::OsStr, fs, path::PathBuf, process::Stdio, time::Instant};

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
/// A restored lab is busy at first, so its idle load is the difference between two waits.
const WAITS_S: [u32; 2] = [10, 70];
/// The first schedules of one seed, so that each bench has the same.
const SEARCH: [&str; 5] = ["explore", "--seed", "1", "--runs", "5"];

/// One whole command.
struct Sample {
    wall_s: f64,
    accel: Accel,
    /// Its first run.
    report: ScenarioReport,
    later: Vec<ScenarioReport>,
}

struct Samples {
    cold: Sample,
    warm: Vec<Sample>,
    /// With one small worker, and with `CROWD` of them.
    alone: Vec<Sample>,
    crowd: Sample,
    /// The scenarios of `warm` and `alone` in one command.
    together: Vec<Sample>,
    /// One for each of `WAITS_S`.
    idle: [Sample; 2],
    search: Sample,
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
        let (healthy, one) = ("healthy-join".as_ref(), one.as_os_str());
        self.run("filling the cache", &[healthy]).await?;
        let cold = self
            .run("a cold run", &[healthy, "--cold".as_ref()])
            .await?;

        let (mut warm, mut alone, mut together) = (Vec::new(), Vec::new(), Vec::new());
        for run in 1..=runs {
            let title = |what| format!("{what}, run {run} of {runs}");
            warm.push(self.warm_run(&title("healthy-join"), &[healthy]).await?);
            alone.push(self.warm_run(&title("one small worker"), &[one]).await?);
            together.push(self.warm_run(&title("both"), &[healthy, one]).await?);
        }
        let title = format!("{CROWD} small workers");
        Ok(Samples {
            cold,
            warm,
            alone,
            together,
            crowd: self.warm_run(&title, &[many.as_ref()]).await?,
            idle: [self.idle(WAITS_S[0]).await?, self.idle(WAITS_S[1]).await?],
            search: self.muster("a search", &SEARCH.map(OsStr::new)).await?,
        })
    }

    fn small_workers(&self, count: u8) -> Result<PathBuf> {
        let steps = "[{start: workers}, {expect: {reach: registered, within: 10m}}]";
        let body = format!("workers: {{count: {count}, memory: 1GiB}}\nsteps: {steps}");
        self.scenario(&format!("workers-{count}"), &body)
    }

    async fn idle(&self, seconds: u32) -> Result<Sample> {
        let scenario = self.scenario("idle", &format!("steps: [wait: {seconds}s]"))?;
        self.warm_run(
            &format!("an idle lab for {seconds} s"),
            &[scenario.as_ref()],
        )
        .await
    }

    fn scenario(&self, name: &str, body: &str) -> Result<PathBuf> {
        let path = self.dir.join(format!("{name}.yaml"));
        fs::write(&path, format!("name: {name}\n{body}\n"))?;
        Ok(path)
    }

    async fn warm_run(&self, title: &str, scenarios: &[&OsStr]) -> Result<Sample> {
        let sample = self.run(title, scenarios).await?;
        ensure!(
            sample.report.start == Start::Warm,
            "{title} found no snapshot"
        );
        Ok(sample)
    }

    async fn run(&self, title: &str, arguments: &[&OsStr]) -> Result<Sample> {
        self.muster(title, &[&["run".as_ref()], arguments].concat())
            .await
    }

    async fn muster(&self, title: &str, arguments: &[&OsStr]) -> Result<Sample> {
        self.progress.doing(title);
        let out = self.dir.join("out");
        let accel = self
            .accel
            .map_or("auto".to_owned(), |accel| accel.to_string());
        let mut muster = process::command_with_proxies(env::current_exe()?);
        muster
            .args(arguments)
            .args(["--guest", "debian", "--accel", &accel]);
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
            accel, scenarios, ..
        } = stored::report::read(&out)?;
        let mut runs = scenarios.into_iter();
        Ok(Sample {
            wall_s,
            accel,
            report: runs.next().context("the report is empty")?,
            later: runs.collect(),
        })
    }
}
