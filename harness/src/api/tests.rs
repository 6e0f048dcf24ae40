//! The library, as far as it goes without a VM.

use std::{collections::BTreeMap, time::Duration};

use serde_json::json;

use super::*;
use crate::{Accel, Cause, FaultKind, Group, Guest, Stage, Verdict, stored};

const MINUTE: Duration = Duration::from_secs(60);

fn starting() -> ScenarioBuilder {
    Scenario::builder("a").step(Step::start(Group::Workers))
}

#[test]
fn the_documented_example_is_the_test() {
    let example = format!("```rust\n{}```", include_str!("../../tests/library.rs"));
    assert!(include_str!("../../../docs/library.md").contains(&example));
}

#[test]
fn a_built_scenario_is_the_one_that_its_yaml_gives() {
    let built = starting()
        .with("about", "it's: \"odd\"\n  - text")
        .with("workers.count", 2)
        .with("workers.kubeletArgs", BTreeMap::from([("max-pods", 20)]))
        .step(
            Step::inject(FaultKind::PortDropped)
                .with("port", 6443)
                .with("at", Stage::Booted),
        )
        .step(Step::stuck(Stage::ApiReached, Cause::EndpointBlocked, MINUTE).only_on(Guest::Talos))
        .step(Step::heal(FaultKind::PortDropped))
        .step(Step::new("helm", json!({"chart": "chart", "release": "b"})).with("values.a.b", 1))
        .step(Step::reach(Stage::Ready, MINUTE).with("nodes", ["worker-2"]));
    let text = r#"name: a
about: "it's: \"odd\"\n  - text"
workers: {count: 2, kubeletArgs: {max-pods: 20}}
steps:
  - start: workers
  - inject: {fault: port-dropped, port: 6443, at: booted}
  - {expect: {stuck: api-reached, cause: endpoint-blocked, within: 1m}, when: {guest: talos}}
  - heal: port-dropped
  - helm: {chart: chart, release: b, values: {a: {b: 1}}}
  - expect: {reach: ready, nodes: worker-2, within: 1m}"#;
    let built = built.build().unwrap();
    assert_eq!(built.to_yaml(), Scenario::parse(text).unwrap()[0].to_yaml());
    // With the lines of its steps.
    assert_eq!(built.0, Scenario::parse(&built.to_yaml()).unwrap()[0].0);
}

#[test]
fn a_file_gives_a_scenario_for_each_cell() {
    let cells = Scenario::load("../scenarios/vip-wrong-interface.yaml").unwrap();
    assert_eq!(
        cells.iter().map(Scenario::name).collect::<Vec<_>>(),
        ["vip-wrong-interface.address", "vip-wrong-interface.name"]
    );
}

#[test]
#[rustfmt::skip]
fn a_refusal_names_the_key_or_the_step() {
    for (builder, expected) in [
        (Scenario::builder("a"), "a, the steps: a scenario has from 1 to"),
        (starting().with("name", "../a"), "../a, `name`: a name has"),
        (starting().with("workers.cout", 2), "a, `workers`: unknown key `cout`; did you mean `count`?"),
        (starting().with("matrix.n", [1, 2]), "a: in place of a `matrix`"),
        (starting().with("about", BTreeMap::from([([1], 2)])), "cannot set `about`"),
        (starting().step(Step::heal(FaultKind::Pause)), "a, step 2: nothing to heal"),
        (starting().step(Step::reach(Stage::Ready, Duration::MAX)), "a, step 2: `within` is from"),
        (starting().step(Step::start(Group::Tenant).with("a", 1)), "cannot set `start.a`: `start` takes no keys"),
    ] {
        let error = builder.build().unwrap_err();
        assert!(matches!(&error, Error::Invalid(it) if it.starts_with(expected)), "{error}");
    }
}

#[test]
fn what_cannot_run_is_refused_before_anything_is_set_up() {
    let debian = Harness::new(Guest::Debian);
    for (harness, builder, expected) in [
        (
            debian.clone().time_scale(f64::NAN),
            starting(),
            "time scale",
        ),
        (
            debian,
            starting().with("controlPlanes.vip", true),
            "a needs a VIP",
        ),
    ] {
        let error = harness.run(&builder.build().unwrap()).unwrap_err();
        assert!(
            matches!(&error, Error::Invalid(it) if it.contains(expected)),
            "{error}"
        );
    }
}

#[tokio::test]
async fn each_run_leaves_its_own_report_even_from_async_code() {
    // It passes without booting anything.
    let fault = Step::inject(FaultKind::UndersizedDisk).with("size", "1GiB");
    let scenario = Scenario::builder("a").with("from", "nothing").step(fault);
    let (scenario, out) = (scenario.build().unwrap(), tempfile::tempdir().unwrap());
    let harness = Harness::new(Guest::Debian)
        .accel(Accel::Tcg)
        .out(out.path());
    let [first, second] = [(); 2].map(|()| harness.run(&scenario).unwrap());
    assert_eq!((first.verdict(), first.reason()), (Verdict::Passed, None));
    assert!(first.to_string().contains("PASSED a"), "{first}");
    assert_ne!(first.folder(), second.folder());
    let report = stored::report::read(first.folder()).unwrap();
    assert_eq!((report.time_scale, report.scenarios.len()), (2.0, 1));
    assert!(first.folder().join("report.html").is_file());
}

#[test]
fn budgets_add_ons_and_holds_need_no_function_of_their_own() {
    let built = starting()
        .with("budgets.ready.p95", "1m")
        .with("addons", ["kube-proxy"])
        .step(Step::reach(Stage::Ready, MINUTE).with("for", "20s"))
        .step(Step::new("drain", "worker-1"));
    let text = "name: a
budgets: {ready: {p95: 1m}}
addons: [kube-proxy]
steps: [start: workers, expect: {reach: ready, within: 1m, for: 20s}, drain: worker-1]";
    assert_eq!(
        built.build().unwrap().to_yaml(),
        Scenario::parse(text).unwrap()[0].to_yaml()
    );
}
