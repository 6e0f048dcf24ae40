use std::{path::Path, time::Duration};

use muster_core::{Cause, Finding, Stage};
use muster_report::StepReport;
use muster_scenario::{Action, Outcome};

use super::*;

const KINDS: [FaultKind; 3] = [FaultKind::PowerCut, FaultKind::NtpDead, FaultKind::Delay];

/// How a made-up lab answers a schedule.
#[derive(Default)]
struct Answer {
    is_stuck: bool,
    names: Option<Cause>,
}

/// Each run's name, with the faults that it had.
type History = Vec<(String, Vec<FaultKind>)>;

fn search(runs: u32, lab: impl FnMut(&[FaultKind]) -> Answer) -> (Search, History) {
    search_with_jobs(1, runs, lab)
}

/// Runs end in the order in which they began.
fn search_with_jobs(
    jobs: usize,
    runs: u32,
    mut lab: impl FnMut(&[FaultKind]) -> Answer,
) -> (Search, History) {
    let base = Scenario::parse("{name: a, steps: [start: workers]}", "a").unwrap();
    let shape = Shape::of(&base, Duration::from_secs(60)).unwrap();

    let (mut search, healthy) = Search::new(shape, &KINDS, 4, Some(runs)).unwrap();
    let (mut running, mut history) = (VecDeque::from([healthy]), Vec::new());
    while let Some(scenario) = running.pop_front() {
        let kinds: Vec<_> = search.schedule(&scenario.name).unwrap().kinds().collect();
        let mut result = play(&scenario, lab(&kinds));
        search.review(&mut result);
        search.hear(&scenario, &result);
        history.push((scenario.name, kinds));
        let free = jobs - running.len();
        running.extend(std::iter::from_fn(|| search.next_scenario()).take(free));
    }
    (search, history)
}

fn play(scenario: &Scenario, answer: Answer) -> ScenarioReport {
    let mut result = ScenarioReport::unfinished(&scenario.name, 1);
    let is_reach = |action: &Action| matches!(action, Action::Expect(it) if matches!(it.outcome, Outcome::Reach { .. }));
    let stop = scenario
        .steps
        .iter()
        .rposition(|it| answer.is_stuck && is_reach(&it.action));
    for (place, step) in scenario
        .steps
        .iter()
        .enumerate()
        .take(stop.map_or(usize::MAX, |it| it + 1))
    {
        let kind = if matches!(step.action, Action::Inject(_)) {
            "inject"
        } else {
            "other"
        };
        let step = serde_json::json!({
            "line": step.line, "kind": kind, "text": "", "began_s": 0, "ended_s": 1, "done": Some(place) != stop,
        });
        result
            .steps
            .push(serde_json::from_value::<StepReport>(step).unwrap());
    }
    result.findings.extend(answer.names.map(|cause| Finding {
        node: "worker-1".into(),
        stage: Stage::Ready,
        cause,
        evidence: Vec::new(),
        remedy: String::new(),
    }));
    result.verdict = if answer.is_stuck {
        Verdict::Failed
    } else {
        Verdict::Passed
    };
    result.lab_ready_s = Some(1.0);
    result
}

#[test]
fn a_failure_is_shrunk_and_repeated_once_however_often_it_is_met() {
    let breaks = |kinds: &[FaultKind]| {
        kinds.contains(&FaultKind::PowerCut) && kinds.contains(&FaultKind::NtpDead)
    };
    let (search, history) = search(30, |kinds| Answer {
        is_stuck: breaks(kinds),
        names: None,
    });
    let [failure] = &search.failures[..] else {
        panic!("{history:?}")
    };
    assert_eq!(failure.violation, Violation::Stuck(Cause::Unknown));
    assert_eq!(failure.smallest.kinds().count(), 2, "{history:?}");
    assert!(failure.run.name.contains("shrunk"), "{history:?}");
    assert_eq!(
        history.iter().filter(|it| it.0 == failure.run.name).count(),
        3
    );
    let failed = search
        .explored
        .iter()
        .filter(|it| it.0 == Verdict::Failed)
        .count();
    assert!(failed > 1 && failure.schedules as usize == failed && search.explored.len() == 30);
    let summary = search.summary(Path::new("out"));
    assert!(
        summary.contains("in 3 of 3 runs") && summary.contains("of 38 pairs"),
        "{summary}"
    );
}

#[test]
fn several_jobs_try_the_same_schedules_and_shrink_each_failure_once() {
    for culprit in KINDS {
        let lab = |kinds: &[FaultKind]| Answer {
            is_stuck: kinds.contains(&culprit),
            names: None,
        };
        let [alone, together] = [1, 12].map(|jobs| {
            let (search, mut history) = search_with_jobs(jobs, 12, lab);
            let [failure] = &search.failures[..] else {
                panic!("{history:?}")
            };
            assert!(failure.smallest.kinds().eq([culprit]) && failure.recurrences == 3);
            history.sort();
            (history, failure.schedules)
        });
        assert_eq!(alone, together);
    }
}

#[test]
fn a_failure_that_does_not_come_back_keeps_its_faults_and_says_so() {
    let mut is_first = true;
    let (search, _) = search(10, |kinds| Answer {
        is_stuck: kinds.len() > 1 && std::mem::take(&mut is_first),
        names: None,
    });
    assert!(search.failures[0].smallest.kinds().count() > 1);
    assert!(search.summary(Path::new("out")).contains("in 1 of 3 runs"));
}

#[test]
fn a_root_cause_must_be_one_that_the_faults_can_bring_about() {
    for (cause, is_wrong) in [
        (Cause::TimeServerUnreachable, false),
        (Cause::KubeletSilent, false),
        (Cause::WrongCa, true),
    ] {
        let (search, _) = search(5, |kinds| Answer {
            is_stuck: false,
            names: kinds.contains(&FaultKind::NtpDead).then_some(cause),
        });
        let found: Vec<_> = search.failures.iter().map(|it| it.violation).collect();
        assert_eq!(
            found,
            Vec::from_iter(is_wrong.then_some(Violation::Misnamed(cause)))
        );
    }
}

#[test]
fn a_lab_that_is_broken_without_a_fault_is_not_explored() {
    let (search, history) = search(5, |_| Answer {
        is_stuck: true,
        names: None,
    });
    assert_eq!(history, [("explore-4-healthy".to_owned(), Vec::new())]);
    assert!(
        search
            .summary(Path::new("out"))
            .starts_with("nothing was explored")
    );
}
