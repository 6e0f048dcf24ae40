//! Works out the bench's figures from its samples.

use std::fmt;

use anyhow::{Context, Result};
use muster_core::{Accel, Phase, Role, Stage, median};
use muster_lab::host::resources;
use muster_report::{NodeReport, StepReport, table};

use super::{CROWD, Sample, Samples, WAITS_S};

pub struct Figures {
    targets: Vec<Target>,
    /// `None` if no lab was run.
    labs: Option<Labs>,
}

struct Labs {
    accel: Accel,
    runs: usize,
    cold_ready_s: f64,
    cold_phases: Vec<Phase>,
}

pub struct Target {
    figure: String,
    /// What `value` was worked out from.
    parts: String,
    value: f64,
    most: f64,
}

impl Figures {
    pub(super) fn without_labs(targets: Vec<Target>) -> Figures {
        Figures {
            targets,
            labs: None,
        }
    }

    pub(super) fn of(samples: &Samples) -> Result<Figures> {
        let Samples {
            cold,
            warm,
            alone,
            crowd,
            together,
            idle: [short, long],
            search,
        } = samples;
        let stage = |stage| middle(warm, |run| workers(run).next()?.stages.get(&stage).copied());
        let cost = |runs| {
            middle(runs, |run| {
                let costs = workers(run)
                    .map(|worker| worker.cpu_to_registered_s)
                    .collect::<Option<Vec<_>>>()?;
                Some(costs.iter().sum::<f64>() / costs.len() as f64)
            })
        };
        let ratio = |figure: &str, part: f64, whole: f64, most| Target {
            figure: figure.to_owned(),
            parts: format!("{part:.2}s / {whole:.2}s"),
            value: part / whole,
            most,
        };
        let idle_cpu_s = long.report.usage.qemu_cpu_s - short.report.usage.qemu_cpu_s;
        let idle_minute = idle_cpu_s * 60.0 / f64::from(WAITS_S[1] - WAITS_S[0]);
        let schedules: Vec<_> = search.later.iter().map(|it| it.duration_s).collect();
        let targets = vec![
            ratio(
                "warm lab ready / worker registered",
                middle(warm, |run| run.report.lab_ready_s)?,
                stage(Stage::Registered)?,
                0.08,
            ),
            ratio(
                "whole command / worker ready",
                middle(warm, |run| Some(run.wall_s))?,
                stage(Stage::Ready)?,
                1.2,
            ),
            ratio(
                "harness CPU / QEMU CPU",
                middle(warm, |run| Some(run.report.usage.harness_cpu_s))?,
                middle(warm, |run| Some(run.report.usage.qemu_cpu_s))?,
                0.05,
            ),
            Target {
                figure: "harness peak memory, MiB".to_owned(),
                parts: String::new(),
                value: warm
                    .iter()
                    .map(|run| run.report.usage.harness_peak_mib)
                    .fold(0.0, f64::max),
                most: 150.0,
            },
            ratio(
                &format!("CPU per worker, {CROWD} / 1"),
                cost(std::slice::from_ref(crowd))?,
                cost(alone)?,
                1.2,
            ),
            ratio(
                "time outside steps, together / apart",
                middle(together, outside_steps)?,
                middle(warm, outside_steps)? + middle(alone, outside_steps)?,
                0.5,
            ),
            ratio(
                "CPU of an idle minute / of a worker",
                idle_minute,
                cost(alone)?,
                1.2,
            ),
            ratio(
                "explored schedule / healthy join",
                median(&schedules).context("the search tried no schedule")?,
                middle(warm, |run| Some(run.report.duration_s))?,
                3.0,
            ),
        ];

        let labs = Labs {
            accel: cold.accel,
            runs: warm.len(),
            cold_ready_s: cold
                .report
                .lab_ready_s
                .context("the cold lab has no time")?,
            cold_phases: cold.report.lab_phases.clone(),
        };
        Ok(Figures {
            targets,
            labs: Some(labs),
        })
    }

    pub fn all_hold(&self) -> bool {
        self.targets.iter().all(Target::holds)
    }
}

impl Target {
    pub fn plain(figure: String, value: f64, most: f64) -> Target {
        Target {
            figure,
            parts: String::new(),
            value,
            most,
        }
    }

    fn holds(&self) -> bool {
        self.value <= self.most
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cpu_model, _) = resources::cpu_model();
        match &self.labs {
            Some(Labs { accel, runs, .. }) => writeln!(
                out,
                "debian guest, {accel}, {cpu_model}; medians of {runs} runs"
            )?,
            None => writeln!(out, "{cpu_model}")?,
        }
        let mut rows = vec![
            ["", "from", "measured", "at most", ""]
                .map(String::from)
                .to_vec(),
        ];
        rows.extend(self.targets.iter().map(|target| {
            let Target {
                figure,
                parts,
                value,
                most,
            } = target;
            let verdict = if target.holds() { "holds" } else { "MISSED" };
            let digits = if *value < 10.0 { 3 } else { 0 };
            vec![
                figure.clone(),
                parts.clone(),
                format!("{value:.digits$}"),
                most.to_string(),
                verdict.to_owned(),
            ]
        }));
        writeln!(out, "{}", table(&rows).join("\n"))?;
        let Some(labs) = &self.labs else {
            return Ok(());
        };
        writeln!(out, "\ncold lab ready in {:.1}s", labs.cold_ready_s)?;
        let phase = |phase: &Phase| vec![phase.name.clone(), format!("{:.1}s", phase.seconds)];
        writeln!(
            out,
            "{}",
            table(&labs.cold_phases.iter().map(phase).collect::<Vec<_>>()).join("\n")
        )
    }
}

fn workers(run: &Sample) -> impl Iterator<Item = &NodeReport> {
    run.report
        .nodes
        .iter()
        .filter(|node| node.role == Role::Worker)
}

fn outside_steps(sample: &Sample) -> Option<f64> {
    let runs = [&sample.report].into_iter().chain(&sample.later);
    let steps = runs.flat_map(|run| &run.steps);
    Some(sample.wall_s - steps.map(StepReport::took_s).sum::<f64>())
}

fn middle(runs: &[Sample], read: impl Fn(&Sample) -> Option<f64>) -> Result<f64> {
    let values: Option<Vec<f64>> = runs.iter().map(read).collect();
    values
        .as_deref()
        .and_then(median)
        .context("a report lacks a figure that the bench needs")
}
