//! Files that are accepted, and what they mean.

mod assertions;
mod charts;
mod documented;
mod matrix;
mod properties;
mod refusals;
mod schema;

use std::time::Duration;

use muster_core::{
    NodeId, Stage,
    units::{Size, parse_duration},
};

use crate::*;

const REFERENCE: &str = include_str!("../../../../../docs/scenarios.md");
const FAULTS: &str = include_str!("../../../../../docs/faults.md");

fn documented_examples() -> Vec<&'static str> {
    let blocks = REFERENCE.split("```yaml\n").skip(1);
    blocks
        .map(|block| block.split_once("```").unwrap().0)
        .collect()
}

/// What follows `inject:` in each row of the tables of faults.
fn documented_faults() -> impl Iterator<Item = &'static str> {
    let rows = FAULTS.lines().filter(|row| row.starts_with("| `{"));
    rows.filter_map(|row| row.split('`').nth(1))
}

/// A scenario that ends with this fault, at a moment when that is possible.
fn injecting(fault: &str) -> Result<Scenario, ScenarioError> {
    let parse = |from, before| {
        let lab = format!(
            "name: a\nfrom: {from}\ncontrolPlanes: {{vip: true}}\naddons: [kube-proxy]\nworkers: {{count: 2, boot: iso}}"
        );
        Scenario::parse(&format!("{lab}\nsteps: [{before}inject: {fault}]"), "f")
    };
    (parse("tenant", "").or_else(|_| parse("nothing", "")))
        .or_else(|_| parse("tenant", "start: workers, "))
}

fn without_lines(mut scenario: Scenario) -> Scenario {
    scenario.steps.iter_mut().for_each(|step| step.line = 0);
    scenario.cell = None;
    scenario
}

fn meaning(text: &str) -> Scenario {
    without_lines(Scenario::parse(text, "f").unwrap_or_else(|error| panic!("{error}\n{text}")))
}

fn load(bytes: &[u8]) -> Result<Scenario, ScenarioError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Ok(Scenario::load(file.path())?.remove(0))
}

#[test]
fn the_reference_has_every_stage() {
    for word in Stage::ALL {
        assert!(
            REFERENCE.contains(&format!("`{word}`")),
            "docs/scenarios.md lacks {word}"
        );
    }
}

#[test]
fn every_fault_has_a_documented_example_that_reads_back() {
    let mut kinds = Vec::new();
    for example in documented_faults() {
        let scenario = without_lines(injecting(example).unwrap());
        assert_eq!(meaning(&scenario.to_yaml()), scenario);
        if let Action::Inject(Injection { fault, .. }) = &scenario.steps.last().unwrap().action {
            kinds.push(fault.kind);
        }
    }
    kinds.sort();
    assert_eq!(kinds, FaultKind::ALL);
}

#[test]
fn the_catalogue_reads_back_as_it_is_printed_and_its_incidents_are_documented() {
    let incidents = include_str!("../../../../../docs/incidents.md");
    for (name, text) in muster_scenarios::CATALOGUE {
        for cell in Scenario::parse_all(text, name).unwrap() {
            assert_eq!(cell.family(), *name);
            for (tag, page) in [("incident", incidents), ("field", FAULTS)] {
                let has_tag = cell.tags.contains(&tag.to_owned());
                assert!(!has_tag || page.contains(&format!("`{name}`")), "{name}");
            }
            assert_eq!(meaning(&cell.to_yaml()), without_lines(cell));
        }
    }
}

#[test]
fn steps_keep_their_lines_and_read_well() {
    let scenario = Scenario::parse(documented_examples()[0], "f").unwrap();
    let steps: Vec<String> = scenario
        .steps
        .iter()
        .map(|step| format!("{} {}", step.line, step.action))
        .collect();
    assert_eq!(
        steps,
        [
            "8 inject bootstrap-token-missing",
            "9 start workers",
            "10 expect worker-1 stuck at authenticated (bootstrap-token-missing) within 90s",
            "11 heal all",
            "12 expect worker-1 to reach registered within 90s",
        ]
    );
}

#[test]
fn defaults_are_filled_in() {
    assert_eq!(
        meaning("name: a\nsteps:\n- expect: {running: {name: web}, within: 1m}").to_yaml(),
        "name: a
tags: []
from: tenant
controlPlanes: {count: 1, cpus: 2, memory: 4GiB, disk: 10GiB}
workers: {count: 1, cpus: 1, memory: 2GiB, disk: 10GiB, join: tenant, kubeletArgs: {}}
steps:
  - expect: {running: {name: web, namespace: default, cluster: tenant}, within: 60s}
"
    );
}

#[test]
fn every_file_form_reads_as_the_clean_one() {
    let clean = "name: a\nabout: é\ncontrolPlanes: {memory: 3GiB}\nworkers: {count: 2, memory: 3GiB}\nsteps:\n  - start: workers\n  - expect: {reach: ready, within: 90s}\n";
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let forms: [Vec<u8>; 7] = [
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        format!("# comment\n---\n{clean}...\n").into(),
        clean.replace("Planes: {", "Planes: &size {").replace("2, memory: 3GiB", "2, <<: *size").into(),
        clean.replace("3GiB", "3072 Mi").replace("90s", "1.5m, nodes: [worker-2, workers]").into(),
        "{\"$schema\":\"schema.json\",\n\t\"name\":\"a\",\"about\":\"\\u00e9\",\"controlPlanes\":{\"memory\":\"3Gi\"},\n\t\"workers\":{\"count\":2,\"memory\":\"3Gi\"},\n\t\"steps\":[{\"start\":\"workers\"},{\"expect\":{\"reach\":\"ready\",\"within\":\"1m30s\"}}]}".into(),
    ];
    for (number, form) in forms.iter().enumerate() {
        assert_eq!(
            without_lines(load(form).unwrap()),
            meaning(clean),
            "form {number}"
        );
    }
    let expected = Expect {
        outcome: Outcome::Reach {
            nodes: vec![NodeId::worker(1), NodeId::worker(2)],
            stage: Stage::Ready,
        },
        within: Duration::from_secs(90),
        hold: None,
    };
    assert_eq!(meaning(clean).steps[1].action, Action::Expect(expected));
}

#[test]
fn values_that_look_like_numbers_stay_as_written() {
    let workers = meaning(
        "name: a
workers: {token: 012345.0123456789012340, kubeletArgs: {--v: 4, ratio: 0.10, swap: false}}
steps: [start: workers]",
    )
    .workers;
    assert_eq!(workers.token.unwrap().reveal(), "012345.0123456789012340");
    let args = [("v", "4"), ("ratio", "0.10"), ("swap", "false")];
    assert_eq!(
        workers.kubelet_args,
        args.map(|(k, v)| (k.into(), v.into())).into()
    );
}

#[test]
fn the_pools_timeouts_are_spelt_as_its_definition_wants() {
    let definition = include_str!("../../../lab/manifests/worker-pool-crd.yaml");
    let line = definition
        .lines()
        .find(|it| it.contains("startupTimeout: {"));
    let pattern = regex::Regex::new(line.unwrap().split('"').nth(1).unwrap()).unwrap();
    for text in ["90s", "1.5m", "1m 30s", "2m30.5s", "10000s", "1d", "0s"] {
        let values =
            format!("{{workers: {{healthCheck: {{startupTimeout: {text}, maxUnhealthy: 2}}}}}}");
        let scenario = meaning(&format!(
            "name: a\ntenant: {{values: {values}}}\nsteps: [start: workers]"
        ));
        let given = &scenario.tenant_values["workers"]["healthCheck"]["startupTimeout"];
        let given = given.as_str().unwrap();
        assert!(pattern.is_match(given), "{text} became {given}");
        assert_eq!(parse_duration(given), parse_duration(text));
    }
}

#[test]
fn a_manifest_keeps_its_types() {
    let scenario = meaning("name: a
steps:
  - apply: {manifest: {apiVersion: v1, kind: A, metadata: {name: 'a:b'}, x: [0644, '80', no, true, 1.5, ~]}}");
    let Action::Apply(apply) = &scenario.steps[0].action else {
        panic!("{scenario:?}")
    };
    assert_eq!(
        apply.manifests[0]["x"],
        serde_json::json!([420, "80", false, true, 1.5, null])
    );
    assert_eq!(meaning(&scenario.to_yaml()), scenario);
}

#[test]
fn values_and_patches_read_numbers_as_helm_does_and_include_no_file() {
    let raw = "{x: [0644, 0o644, -010, 0x1F, 1_000, '0644', !include Cargo.toml]}";
    let scenario = meaning(&format!(
        "name: a
workers: {{talosPatches: [{raw}]}}
steps: [helm: {{chart: charts/solo, release: a, values: {raw}}}]"
    ));
    let Action::Helm(helm) = &scenario.steps[0].action else {
        panic!("{scenario:?}")
    };
    let meant = serde_json::json!({"x": [420, 420, -8, 31, 1000, "0644", "Cargo.toml"]});
    assert_eq!(
        [&helm.values, &scenario.workers.talos_patches[0]],
        [&meant; 2]
    );
}

#[test]
fn a_bare_no_is_false_to_helm_and_text_elsewhere() {
    let text = "name: a
matrix: {gate: [on, off]}
workers: {talosPatches: [{x: off}], kubeletArgs: {x: &word no}}
steps:
  - when: {gate: off}
    helm:
      chart: charts/solo
      release: a
      values:
        bare: [$gate, *word, Yes, {y: N}]
        text: ['no', \"on\", !!str off, nO]
        block: |-
          no
  - start: workers";
    let off = Scenario::parse_all(text, "a").unwrap().remove(1);
    let Action::Helm(helm) = &off.steps[0].action else {
        panic!("{off:?}")
    };
    let meant = serde_json::json!({
        "bare": [false, false, true, {"y": false}],
        "text": ["no", "on", "off", "nO"],
        "block": "no",
    });
    assert_eq!(helm.values, meant);
    assert_eq!(off.workers.talos_patches[0]["x"], "off");
}

#[test]
fn a_declared_shortfall_leaves_the_default_as_the_healthy_size() {
    let scenario = meaning(
        "name: a
workers: {memory: 512MiB}
steps: [inject: {fault: undersized-memory, size: 0.5Gi}]",
    );
    assert_eq!(scenario.workers.size.memory, Size::gib(2));
    let Action::Inject(Injection { fault, .. }) = &scenario.steps[0].action else {
        panic!("{scenario:?}")
    };
    assert_eq!(fault.effect, Effect::Memory(Size::mib(512)));
    assert_eq!(fault.nodes, [NodeId::worker(1)]);
}
