use std::collections::BTreeSet;

use super::*;
use crate::{Action, Outcome, Scenario};

fn shape(keys: &str) -> Shape {
    let scenario = Scenario::parse(&format!("name: a\n{keys}\nsteps: [wait: 1s]"), "a").unwrap();
    Shape::of(&scenario, Duration::from_secs(60)).unwrap()
}

fn generator(keys: &str, seed: u64) -> Generator {
    Generator::new(shape(keys), &FaultKind::ALL, seed)
}

#[test]
fn every_schedule_and_each_part_of_it_is_a_scenario_that_reads_back() {
    let labs = [
        "",
        "workers: {count: 2}",
        "workers: {join: management}",
        "tenant: {stack: cluster-api}",
    ];
    for (keys, seed) in labs.into_iter().zip(1..) {
        for schedule in generator(keys, seed).take(40) {
            assert!((1..=3).contains(&schedule.pairs().count()), "{schedule}");
            for schedule in (0..3)
                .filter_map(|it| schedule.without(it))
                .chain([schedule.clone()])
            {
                let scenario = shape(keys).scenario("a", &schedule).unwrap();
                assert_eq!(Scenario::parse(&scenario.to_yaml(), "a").unwrap(), scenario);
            }
        }
    }
}

#[test]
fn a_seed_gives_the_same_schedules_and_they_begin_with_untried_pairs() {
    let first = |seed| generator("", seed).take(30).collect::<Vec<_>>();
    let schedules = first(1);
    assert_eq!(schedules, first(1));
    assert_ne!(schedules, first(2));
    let pairs: Vec<_> = schedules.iter().flat_map(Schedule::pairs).collect();
    assert_eq!(BTreeSet::from_iter(&pairs).len(), pairs.len());
}

#[test]
fn only_what_the_lab_can_have_is_tried() {
    let has = |keys, kind, point| {
        generator(keys, 0)
            .possible_pairs()
            .any(|it| it == (kind, point))
    };
    let (start, ready) = (Point::PowerOn, Point::Stage(Stage::Ready));
    assert!(has("", FaultKind::WrongCa, start) && !has("", FaultKind::WrongCa, ready));
    assert!(has("", FaultKind::PowerCut, ready) && !has("", FaultKind::PowerCut, start));
    assert!(has("workers: {count: 2}", FaultKind::DuplicateName, start));
    assert!(!has("", FaultKind::DuplicateName, start));
    assert_eq!(
        Generator::new(shape(""), &[FaultKind::VipHolderOff], 0).next(),
        None
    );
}

#[test]
fn faults_of_one_point_overlap_and_are_healed_before_the_next() {
    let entry = |kind, point, delay, held| Entry {
        kind,
        worker: NodeId::worker(1),
        point,
        delay: Duration::from_secs(delay),
        held: Duration::from_secs(held),
    };
    let schedule = Schedule(vec![
        entry(FaultKind::WrongCa, Point::PowerOn, 0, 5),
        entry(FaultKind::Pause, Point::PowerOn, 3, 2),
        entry(FaultKind::Reset, Point::Stage(Stage::Ready), 0, 9),
    ]);
    let steps = shape("").scenario("a", &schedule).unwrap().steps;
    let steps: Vec<_> = steps.iter().map(|it| it.action.to_string()).collect();
    let expected = [
        "inject wrong-ca on worker-1",
        "start workers",
        "wait 3s",
        "inject pause on worker-1",
        "wait 5s",
        "heal all",
        "expect worker-1 to reach ready within 60s",
        "inject reset on worker-1 at ready",
        "expect worker-1 to reach ready within 60s",
        "expect 1 of Node within 30s",
        "expect the pool at 1 replicas within 30s",
    ];
    assert_eq!(steps, expected);
}

#[test]
fn the_fault_table_allows_each_cause_that_the_catalogue_expects_of_faults_alone() {
    let mut checked = 0;
    for (name, text) in muster_scenarios::CATALOGUE {
        for scenario in Scenario::parse_all(text, name).unwrap() {
            let mut kinds = Vec::new();
            for step in &scenario.steps {
                match &step.action {
                    Action::Inject(injection) => kinds.push(injection.fault.kind),
                    Action::Helm(_) | Action::Apply(_) | Action::Delete { .. } => break,
                    Action::Expect(expect) if !kinds.is_empty() => {
                        if let Outcome::Stuck(stuck) = &expect.outcome
                            && let Some(cause) = stuck.cause
                        {
                            assert!(
                                kinds.iter().any(|it| it.may_cause(cause)),
                                "{name}: {cause}"
                            );
                            checked += 1;
                        }
                    }
                    _ => {}
                }
            }
        }
    }
    assert!(checked > 25, "{checked}");
}
