//! `muster run`.

use anyhow::anyhow;
use muster_core::{Accel, Error, Guest};
use muster_images::Cache;
use muster_lab::{
    cache::{Visit, inventory},
    host::load::Canary,
    lab::Reuse,
    progress::Progress,
    setup::Setup,
};
use muster_report::{Report, Verdict, render_summary};

use super::{
    Exit, Outcome, actions,
    args::RunArgs,
    options,
    out::Out,
    output::print_verdicts,
    select::{self, Selection},
    series::Series,
    setups::Setups,
};
use crate::runner::{Interrupt, Runner};

pub async fn run(arguments: &RunArgs) -> Outcome {
    let selection = select::for_run(
        &arguments.scenarios,
        arguments.all,
        &arguments.tags,
        &arguments.charts.allowed,
    )
    .map_err(Error::bad_input)?;
    let scenarios = &selection.scenarios;
    if arguments.holds_lab() && (scenarios.len() > 1 || arguments.repeat > 1) {
        return Err(Error::bad_input(anyhow!(
            "one lab can be held: name one scenario or one cell, and do not repeat it"
        )));
    }
    arguments
        .out
        .as_deref()
        .map(Out::check)
        .transpose()
        .map_err(Error::bad_input)?;
    let cache_limit = inventory::limit().map_err(Error::bad_input)?;
    let recorded = &selection.recorded;
    let mut options = options::read(arguments).map_err(Error::bad_input)?;
    options.guest = options.guest.or(recorded.guest());

    let interrupt = Interrupt::listen(arguments.deadline)?;
    let out = arguments.out.as_deref().map(Out::replacing).transpose()?;
    let progress = Progress::new();
    let cache = Cache::from_env()?;
    let series = |out: Option<Out>| {
        anyhow::Ok(Series {
            selection: &selection,
            arguments,
            out: out.map_or_else(|| Out::in_cache(cache.root()), Ok)?,
        })
    };
    let asked_for = (options.guest, options.accel);
    let prepare = async {
        let visit = Visit::begin(cache.root()).await?;
        let setup = Setup::prepare(cache.clone(), options, progress.clone()).await?;
        Ok((visit, Setups::prepare(setup, scenarios, arguments).await?))
    };
    let (visit, setups) = match interrupt.guard(prepare).await {
        Ok(prepared) => prepared,
        Err(trouble) => {
            if let Some(reason) = interrupt.reason() {
                let series = series(out)?;
                let report = series.skip_all(blank_report(asked_for, arguments), &reason)?;
                sum_up(&report, &series.out, &progress)?;
            }
            return Err(trouble);
        }
    };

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
    let series = series(out)?;
    let report = series.run(&runner, &setups).await?;
    sum_up(&report, &series.out, &progress)?;
    visit.end(cache_limit, &progress);
    Ok(exit(&report, &selection, &setups))
}

/// For a run that ended before it had chosen a guest and an accelerator.
fn blank_report((guest, accel): (Option<Guest>, Option<Accel>), arguments: &RunArgs) -> Report {
    let accel = accel.unwrap_or(Accel::Tcg);
    let time_scale = arguments.time_scale.unwrap_or(accel.time_scale());
    let mut report = Report::new(guest.unwrap_or(Guest::Debian), accel, time_scale);
    let version = arguments.release.talos_version;
    report.talos_version = (guest == Some(Guest::Talos)).then(|| version.to_string());
    report
}

fn sum_up(report: &Report, out: &Out, progress: &Progress) -> anyhow::Result<()> {
    progress.pause(|| {
        print_verdicts(format!(
            "{}report and evidence: {}\n",
            render_summary(report),
            out.dir.display()
        ))
    })?;
    // The verdict stands without it.
    if let Err(error) = progress.pause(|| actions::tell(report)) {
        progress.say(format!("{error:#}"));
    }
    Ok(())
}

fn exit(report: &Report, selection: &Selection, setups: &Setups) -> Exit {
    let (scenarios, by_name) = (&selection.scenarios, &selection.by_name);
    // A scenario that this guest cannot run is only missed if it was asked for by name.
    let is_excused = |name: &String| {
        let scenario = scenarios.iter().find(|scenario| scenario.name == *name);
        !by_name.contains(name) && scenario.is_some_and(|it| setups.of(it).is_err())
    };
    let runs = report.scenarios.iter().filter(|run| !is_excused(&run.name));
    let verdicts = Vec::from_iter(runs.map(|run| run.verdict));
    if verdicts.contains(&Verdict::Failed) {
        Exit::Failed
    } else if !verdicts.is_empty() && verdicts.iter().all(|it| *it == Verdict::Passed) {
        Exit::Passed
    } else {
        Exit::Inconclusive
    }
}
