//! What counts as a regression.

use muster_core::{Accel, Guest, Start};

use super::*;

fn regressed(old: &Report, new: &Report) -> bool {
    compare(old, new, false, None).unwrap().regressed()
}

#[test]
fn slower_counts_only_beyond_the_noise() {
    let wide = [20.0, 25.0, 30.0, 35.0, 40.0];
    let cases: [(&[f64], &[f64], bool); 8] = [
        (&[27.0], &[33.0], false),
        (&[27.0], &[36.0], true),
        (&[36.0], &[20.0], false),
        (&[4.0], &[8.0], false),
        (&[30.0; 9], &[32.0; 9], false),
        (&[30.0; 9], &[34.0; 9], true),
        (&wide, &wide.map(|time| time + 8.0), false),
        (&[30.0, 30.0, 30.1, 30.2, 300.0], &[40.0; 5], true),
    ];
    for (old, new, expected) in cases {
        assert_eq!(
            regressed(&registering_at(old), &registering_at(new)),
            expected,
            "{old:?} {new:?}"
        );
    }
}

#[test]
fn ten_percent_jitter_rarely_alarms_and_rarely_hides_a_slowdown() {
    let mut random = fastrand::Rng::with_seed(1);
    for (runs, slowdown) in [(1, 1.6), (3, 1.5), (5, 1.4), (20, 1.2)] {
        let mut report = |centre: f64| {
            let times: Vec<f64> = (0..runs)
                .map(|_| centre * (0.9 + 0.2 * random.f64()))
                .collect();
            registering_at(&times)
        };
        let mut alarms = |new| {
            (0..50)
                .filter(|_| regressed(&report(30.0), &report(new)))
                .count()
        };
        let (false_alarms, caught) = (alarms(30.0), alarms(30.0 * slowdown));
        assert!(
            false_alarms <= 1 && caught >= 47,
            "{runs} runs: {false_alarms}, {caught}"
        );
    }
}

#[test]
fn a_new_failure_or_a_lost_stage_is_a_regression() {
    let old = registering_at(&[30.0, 30.0]);
    let mut failing = old.clone();
    failing.scenarios[1].verdict = Verdict::Failed;
    assert!(regressed(&old, &failing));
    assert!(!regressed(&failing, &failing) && !regressed(&failing, &old));

    let mut lost = old.clone();
    lost.scenarios
        .iter_mut()
        .for_each(|run| run.nodes[0].stages.clear());
    let comparison = compare(&old, &lost, false, None).unwrap();
    assert!(comparison.regressed() && comparison.to_string().contains("no longer reached"));
}

#[test]
fn a_cold_lab_is_not_held_against_a_warm_one() {
    let lab = |start, seconds| {
        let mut report = registering_at(&[30.0]);
        (report.scenarios[0].start, report.scenarios[0].lab_ready_s) = (start, Some(seconds));
        report
    };
    assert!(!regressed(&lab(Start::Warm, 3.0), &lab(Start::Cold, 120.0)));
    assert!(regressed(&lab(Start::Warm, 3.0), &lab(Start::Warm, 120.0)));
}

#[test]
fn unlike_reports_are_never_compared_silently() {
    let old = registering_at(&[30.0]);
    for new in [
        Report {
            accel: Accel::Kvm,
            ..old.clone()
        },
        Report {
            guest: Guest::Talos,
            ..old.clone()
        },
    ] {
        assert!(
            compare(&old, &new, false, None)
                .unwrap_err()
                .to_string()
                .contains("--allow-different")
        );
        assert!(
            compare(&old, &new, true, None)
                .unwrap()
                .to_string()
                .contains("note: the old report has")
        );
    }
    let mut skipped = old.clone();
    skipped.scenarios[0].verdict = Verdict::Skipped;
    assert!(
        compare(&old, &skipped, true, None)
            .unwrap_err()
            .to_string()
            .contains("share no scenario")
    );
}

/// Five runs of a join whose stages take these times, each after `change` has had its way.
fn joins(change: impl Fn(usize, Stage, f64) -> f64) -> Report {
    let mut report = registering_at(&[0.0; 5]);
    for (number, run) in report.scenarios.iter_mut().enumerate() {
        let mut at = 0.0;
        for (stage, time) in [
            (Stage::Booted, 2.0),
            (Stage::KubeletStarted, 10.0),
            (Stage::CsrCreated, 1.0),
            (Stage::CsrApproved, 0.4),
            (Stage::Registered, 3.0),
        ] {
            at += change(number, stage, time * (1.0 + 0.02 * number as f64));
            run.nodes[0].stages.insert(stage, at);
        }
    }
    report
}

/// The labels of the rows that have this remark.
fn rows_with(remark: &str, new: &Report, threshold: Option<&str>) -> Vec<String> {
    let threshold = threshold.map(|it| it.parse().unwrap());
    let comparison = compare(&joins(|_, _, time| time), new, false, threshold).unwrap();
    let text = comparison.to_string();
    assert_eq!(
        comparison.regressed(),
        text.contains("REGRESSION"),
        "{text}"
    );
    let rows = text.lines().filter(|row| row.contains(remark));
    rows.filter_map(|row| Some(row.split_whitespace().next()?.to_owned()))
        .collect()
}

#[test]
fn two_slow_joins_of_five_are_a_regression_and_one_hiccup_is_not() {
    let slower = |runs, by| {
        joins(move |run, stage, time| {
            if run < runs && stage == Stage::Registered {
                time + by
            } else {
                time
            }
        })
    };
    assert_eq!(
        rows_with("REGRESSION: 2 of 5", &slower(2, 60.0), None),
        ["registered"; 2]
    );
    assert_eq!(
        rows_with("REGRESSION: 1 of 5", &slower(1, 60.0), None),
        ["registered"; 2]
    );
    assert_eq!(rows_with("REGRESSION", &slower(1, 10.0), None), [""; 0]);
}

#[test]
fn a_short_stage_that_triples_is_a_regression_unless_the_threshold_is_higher() {
    let new = joins(|_, stage, time| {
        if stage == Stage::CsrApproved {
            3.0 * time
        } else {
            time
        }
    });
    assert_eq!(rows_with("REGRESSION", &new, None), ["csr-approved"]);
    assert_eq!(rows_with("REGRESSION", &new, Some("2s")), [""; 0]);
    assert_eq!(rows_with("REGRESSION", &new, Some("250%")), [""; 0]);
    assert!("20".parse::<crate::Threshold>().is_err());
}

#[test]
fn a_slower_host_is_told_from_a_slower_cluster() {
    let host = joins(|_, _, time| 1.6 * time);
    assert_eq!(rows_with("REGRESSION", &host, None), [""; 0]);
    assert!(rows_with("slower host", &host, None).contains(&"registered".into()));
    let both = joins(|_, stage, time| {
        time * if stage == Stage::CsrApproved {
            6.0
        } else {
            1.6
        }
    });
    assert_eq!(rows_with("REGRESSION", &both, None), ["csr-approved"]);
    let other_talos = Report {
        talos_version: Some("v1.13.0".into()),
        ..host
    };
    assert!(rows_with("REGRESSION", &other_talos, None).contains(&"registered".into()));
}
