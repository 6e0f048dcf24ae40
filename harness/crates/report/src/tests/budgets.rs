//! Budgets over runs, and the order and durations of stages.

use std::time::Duration;

use muster_core::{Budget, Stage, Statistic};

use super::registering_at;
use crate::{ScenarioReport, Verdict, render_scenario};

/// The last of these runs, with a budget of 15 s at a time scale of 2.
fn judged(times: &[f64], stage: Stage, statistic: Statistic) -> ScenarioReport {
    let mut report = registering_at(times);
    (report.scenarios.iter_mut().zip(1..)).for_each(|(it, run)| it.run = run);
    let mut last = report.scenarios.pop().unwrap();
    let limit = Duration::from_secs(15);
    report.judge_budgets(
        &[Budget {
            stage,
            statistic,
            limit,
        }],
        &mut last,
    );
    last
}

#[test]
fn a_budget_is_over_all_repeats_and_fails_with_its_figure() {
    let reason = |statistic| judged(&[40.0, 20.0, 30.0], Stage::Registered, statistic).reason;
    assert_eq!(
        [Statistic::Min, Statistic::Median].map(reason),
        [None, None]
    );
    assert_eq!(
        reason(Statistic::Max).unwrap(),
        "the max of registered is 40.0s, over its budget of 30.0s (15.0s as written; samples: 3)"
    );
}

#[test]
fn a_stage_that_was_never_reached_meets_no_budget() {
    let run = judged(&[1.0], Stage::Ready, Statistic::Min);
    assert_eq!(run.verdict, Verdict::Failed);
    assert!(render_scenario(&run).contains("-    30.0s       15.0s  NOT MET: min of ready"));
}

#[test]
fn a_percentile_says_when_it_has_too_few_samples() {
    let with_outlier = |runs: usize| {
        judged(
            &[vec![99.0], vec![20.0; runs - 1]].concat(),
            Stage::Registered,
            Statistic::P95,
        )
    };
    let (few, enough) = (with_outlier(19), with_outlier(20));
    assert!(
        few.verdict == Verdict::Failed && few.warnings[0].contains("needs 20 samples and has 19")
    );
    assert_eq!((enough.verdict, enough.warnings), (Verdict::Passed, vec![]));
}

#[test]
fn stages_are_shown_as_they_happened_each_with_its_duration() {
    let mut run = registering_at(&[30.0]).scenarios.remove(0);
    run.nodes[0].stages = [
        (Stage::Booted, 2.0),
        (Stage::Configured, 9.0),
        (Stage::TimeSynced, 5.0),
        (Stage::KubeletStarted, 20.0),
    ]
    .into();
    let text = render_scenario(&run);
    let rows = text
        .lines()
        .skip(1)
        .take(6)
        .map(|it| it.split_whitespace().collect::<Vec<_>>().join(" "));
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [
            "booted 2.0s +2.0s",
            "time-synced 5.0s +3.0s",
            "configured 9.0s +7.0s",
            "storage-ready -",
            "kubelet-started 20.0s +11.0s",
            "api-reached -"
        ]
    );
}
