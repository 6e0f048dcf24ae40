//! What counts as a regression.

use muster_core::{Accel, Guest, Start};

use super::*;

fn regressed(old: &Report, new: &Report) -> bool {
    compare(old, new, false).unwrap().regressed()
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
    let comparison = compare(&old, &lost, false).unwrap();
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
            compare(&old, &new, false)
                .unwrap_err()
                .to_string()
                .contains("--allow-different")
        );
        assert!(
            compare(&old, &new, true)
                .unwrap()
                .to_string()
                .contains("note: the old report has")
        );
    }
    let mut skipped = old.clone();
    skipped.scenarios[0].verdict = Verdict::Skipped;
    assert!(
        compare(&old, &skipped, true)
            .unwrap_err()
            .to_string()
            .contains("share no scenario")
    );
}
