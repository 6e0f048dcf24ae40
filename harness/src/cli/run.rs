//! `muster run`.

use std::{
    path::PathBuf,
    time::{Duration, SystemTime},
};

use anyhow::{Result, anyhow};
use muster_images::Cache;

use super::{
    Exit, Outcome, actions,
    args::RunArgs,
    bad_input,
    out::Out,
    print_verdicts, rerun,
    select::{self, Selection},
    setups::Setups,
    up, wishes,
};
use crate::{
    cache::{self, inventory},
    host::load::Canary,
    lab::{Reuse, Setup},
    progress::Progress,
    report::{Report, ScenarioReport, Verdict, render_leads, render_scenario, render_summary},
    runner::{Interrupt, Runner},
    units::Size,
};

pub async fn run(arguments: &RunArgs) -> Outcome {
    let selection = select::for_run(
        &arguments.scenarios,
        arguments.all,
        &arguments.tags,
        &arguments.charts.allowed,
    )
    .map_err(bad_input)?;
    let (scenarios, by_name) = (&selection.scenarios, &selection.by_name);
    if arguments.holds_lab() && (scenarios.len() > 1 || arguments.repeat > 1) {
        return Err(bad_input(anyhow!(
            "one lab can be held: name one scenario or one cell, and do not repeat it"
        )));
    }
    arguments
        .out
        .as_deref()
        .map(Out::check)
        .transpose()
        .map_err(bad_input)?;
    let cache_limit = inventory::limit().map_err(bad_input)?;
    let recorded = &selection.recorded;
    let mut wishes = wishes::read(arguments).map_err(bad_input)?;
    wishes.guest = wishes.guest.or(recorded.guest());

    let out = arguments.out.as_deref().map(Out::replacing).transpose()?;
    let progress = Progress::new();
    let interrupt = Interrupt::listen(arguments.deadline)?;
    let cache = Cache::from_env()?;
    // File times come from a coarser clock, which lags.
    let began = SystemTime::now() - Duration::from_millis(50);
    let hold = interrupt.guard(cache::hold(cache.root())).await?;

    let setup = Setup::prepare(cache.clone(), wishes, progress.clone());
    let setup = interrupt.guard(setup).await?;
    let setups = interrupt
        .guard(Setups::prepare(setup, scenarios, arguments))
        .await?;
    let out = out.map_or_else(|| Out::in_cache(cache.root()), Ok)?;

    let runner = Runner {
        time_scale: arguments
            .time_scale
            .unwrap_or(setups.usual.accel.time_scale()),
        reuse: if arguments.cold {
            Reuse::Nothing
        } else {
            Reuse::Snapshots
        },
        setup: setups.usual.clone(),
        canary: Canary::calibrate(),
        interrupt: &interrupt,
        is_idle: arguments.idle,
    };
    recorded.tell_changes(&runner.setup, runner.time_scale);
    let report = run_all(&runner, &setups, &selection, arguments, &out).await?;
    progress.pause(|| {
        print_verdicts(format!(
            "{}report and evidence: {}\n",
            render_summary(&report),
            out.folder.display()
        ))
    })?;
    // The verdict stands without it.
    if let Err(error) = progress.pause(|| actions::tell(&report)) {
        progress.say(format!("{error:#}"));
    }
    drop(hold);
    if let Err(error) = trim(&cache, cache_limit, began, &progress) {
        progress.say(format!("cannot trim the cache: {error:#}"));
    }

    // A scenario that this guest cannot run is only missed if it was asked for by name.
    let is_excused = |name: &String| {
        let scenario = scenarios.iter().find(|scenario| scenario.name == *name);
        !by_name.contains(name) && scenario.is_some_and(|it| setups.of(it).is_err())
    };
    let runs = report.scenarios.iter().filter(|run| !is_excused(&run.name));
    let verdicts = Vec::from_iter(runs.map(|run| run.verdict));
    Ok(if verdicts.contains(&Verdict::Failed) {
        Exit::Failed
    } else if !verdicts.is_empty() && verdicts.iter().all(|it| *it == Verdict::Passed) {
        Exit::Passed
    } else {
        Exit::Undecided
    })
}

async fn run_all(
    runner: &Runner<'_>,
    setups: &Setups,
    selection: &Selection,
    arguments: &RunArgs,
    out: &Out,
) -> Result<Report> {
    let progress = &runner.setup.progress;
    let guest = &runner.setup.guest;
    let mut report = Report::new(guest.kind(), runner.setup.accel, runner.time_scale);
    report.talos_version = guest.talos().map(|it| it.configurer.version.to_string());
    // Now, so that a folder that cannot be written costs no lab.
    out.write(&report)?;
    let runs = selection
        .scenarios
        .iter()
        .flat_map(|scenario| (1..=arguments.repeat).map(move |run| (scenario, run)));
    for (scenario, run) in runs {
        let unless_stopped = |setup| runner.interrupt.reason().map_or(Ok(setup), Err);
        let runner = match setups.of(scenario).and_then(unless_stopped) {
            Ok(setup) => Runner { setup, ..*runner },
            Err(reason) => {
                report.push(ScenarioReport {
                    verdict: Verdict::Skipped,
                    reason: Some(reason),
                    cell: scenario.cell.clone(),
                    ..ScenarioReport::unfinished(&scenario.name, run)
                });
                continue;
            }
        };
        progress.say(match arguments.repeat {
            1 => format!("\n{}", scenario.name),
            repeats => format!("\n{} (run {run} of {repeats})", scenario.name),
        });
        let evidence = out.new_folder(&scenario.name)?;
        let (mut result, held) = runner.run(scenario, run, &evidence).await;
        let file = selection.files.get(&scenario.name).map(PathBuf::as_path);
        let target = rerun::target(scenario, file, &evidence);
        result.file = file.map(|file| file.display().to_string());
        result.reproduce = Some(rerun::command(&target, arguments, &report));
        result.look_up_quotes(&out.folder);
        let text = render_scenario(&result) + &render_leads(&result, &out.folder);
        let (verdict, came_up) = (result.verdict, result.lab_ready_s.is_some());
        report.push(result);
        let mut told = out
            .write(&report)
            .and_then(|()| progress.pause(|| print_verdicts(format!("\n{text}\n"))));
        if let Some(mut held) = held {
            let is_wanted = match arguments.detached {
                // Nobody is watching, and might never learn that it is there.
                true => came_up,
                false => {
                    arguments.holds_lab()
                        || (arguments.keep_on_failure && verdict != Verdict::Passed)
                }
            };
            if is_wanted && told.is_ok() && runner.interrupt.reason().is_none() {
                told = up::hold(&mut held, scenario, verdict, arguments, runner.interrupt).await;
            }
            held.lab.close().await;
        }
        told?;
    }
    out.write(&report)?;
    Ok(report)
}

/// The last run to leave the cache trims it.
fn trim(cache: &Cache, limit: Size, began: SystemTime, progress: &Progress) -> Result<()> {
    let Some(_alone) = cache::take_over(cache.root())? else {
        return Ok(());
    };
    let left = inventory::trim(cache.root(), limit, began)?;
    if left > limit {
        progress.say(format!(
            "the cache stays above its limit of {limit}: this run alone used {} MiB of it",
            left.as_mib()
        ));
    }
    Ok(())
}
