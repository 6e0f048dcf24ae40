//! Holds the JSON Schema to the reader.

use std::{collections::BTreeSet, sync::LazyLock};

use jsonschema::Validator;
use muster_scenarios::CATALOGUE;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{documented_faults, injecting};
use crate::{Scenario, raw::Inject, read::source};

static VALIDATOR: LazyLock<Validator> =
    LazyLock::new(|| jsonschema::draft7::new(&crate::json_schema().unwrap()).unwrap());

/// As an editor does: with the matrix not filled in.
pub(super) fn validate(text: &str) -> Result<(), String> {
    let file = source::parse(text, 1).unwrap();
    let verdict = VALIDATOR.validate(&file);
    verdict.map_err(|why| format!("the schema says: {why}"))
}

fn keys_of(map: &Value) -> BTreeSet<String> {
    let keys = map.as_object().into_iter().flat_map(|map| map.keys());
    keys.cloned().collect()
}

/// The reader lists them when it meets a key that it does not know.
fn keys_read_by<T: DeserializeOwned>() -> BTreeSet<String> {
    let error = serde_saphyr::from_str::<T>("no such key: 1").err().unwrap();
    let serde_saphyr::Error::SerdeUnknownField { expected, .. } = error.original_error() else {
        panic!("{error}");
    };
    expected.iter().map(ToString::to_string).collect()
}

#[test]
fn the_catalogue_and_the_template_fit_it_and_name_it() {
    let template = (
        "template",
        include_str!("../../../../src/cli/template.yaml"),
    );
    for (name, text) in CATALOGUE.iter().chain([&template]) {
        let reference = "# yaml-language-server: $schema=schema.json\n";
        assert!(text.starts_with(reference), "{name} lacks {reference}");
        assert_eq!(validate(text), Ok(()), "{name}");
        for cell in Scenario::parse_all(text, name).unwrap() {
            assert_eq!(validate(&cell.to_yaml()), Ok(()), "{}", cell.name);
        }
    }
}

#[test]
fn each_fault_takes_and_needs_the_same_keys_as_in_the_reader() {
    let samples = json!({"fault": "pause", "nodes": "worker-1", "at": "booted", "port": 1,
        "percent": 1, "seed": 1, "by": "1s", "perSecond": "1MiB", "size": "1MiB", "flag": "v", "value": 1, "iops": 1, "of": "worker-1"});
    assert_eq!(keys_of(&samples), keys_read_by::<Inject>());
    for example in documented_faults() {
        for key in keys_of(&samples) {
            let mut fault: serde_json::Map<_, _> = source::parse(example, 1).unwrap();
            // Only the reader knows which workers there are.
            if key == "nodes" && fault.contains_key("of") {
                continue;
            }
            if fault.remove(&key).is_none() {
                fault.insert(key.clone(), samples[&key].clone());
            }
            let fault = Value::Object(fault).to_string();
            let by_schema = validate(&format!("name: a\nsteps: [inject: {fault}]"));
            assert_eq!(by_schema.is_ok(), injecting(&fault).is_ok(), "{fault}");
        }
    }
}

/// Each case is a text, and what can and cannot stand for the `@` in it.
#[test]
#[rustfmt::skip]
fn it_takes_what_the_reader_takes_and_refuses_the_usual_mistakes() {
    let own = "chart: charts/solo, kubeconfig: {secret: a, key: b}, apiServer: {selector: {e: f}}";
    let cases: &[(&str, &[&str], &[&str])] = &[
        ("@", &["about: 1", "talosVersion: 1.10"], &["wokers: {}", "tags: core", "tags: [a/b]", "from: scratch", "talosVersion: latest"]),
        ("workers: {count: @}", &["1", "100", "'2'"], &["-1", "101", "1.5", "two"]),
        ("controlPlanes: {count: @}", &["1", "5"], &["0", "6"]),
        ("workers: {cpus: @}", &["1", "64"], &["0", "65"]),
        ("controlPlanes: {cpus: @}", &["1", "64"], &["0", "65"]),
        ("workers: {memory: @}", &["2GiB", "2Gi", "2 GiB", "2048Mi", "1.5gib"], &["2048", "2G", "2GB", "much"]),
        ("workers: {@}", &["token: 012345.0123456789012340", "kubeletArgs: {--v: 4}"], &["token: abc", "kubeletArgs: [--v=4]", "kubeletArgs: {a b: c}", "talosPatches: [a.yaml]", "vip: true"]),
        ("matrix: {@}", &["a: [x, 1.10]"], &["a: x", "a: []", "a-b: [x]", "guest: [talos]"]),
        ("tenant: {@}", &["values: {token: {job: post-hook}}", "chart: built-in"], &["release: a", "values: {tokn: {}}", own]),
        (&format!("tenant: {{{own}, values: {{any: 1}}, token: {{secret: c, @}}}}"), &["key: d", "idKey: d, secretKey: e"], &["idKey: d", "key: d, idKey: d, secretKey: e"]),
        ("- @", &["{restart: scaler, when: {guest: [talos]}}"], &["strat: workers", "start: worker", "{helm: {}, restart: scaler}", "when: {guest: talos}", "heal: al", "{helm: {}, when: {guest: ubuntu}}"]),
        ("- expect: {reach: ready, within: @}", &["90s", "1m30s", "1m 30s", "1.5m", "500ms"], &["90", "'90'", "1min", "-1s"]),
        ("- expect: {reach: ready, within: 1s, nodes: @}", &["workers", "[worker-1, control-plane-1]"], &["worker", "worker-0", "[]"]),
        ("- expect: {within: 1s, @}", &["stuck: ready, cause: unknown, shows: [1, a]", "pool: {ready: 255}"], &["reach: redy", "stuck: ready, cause: dns", "reach: ready, cause: unknown", "reach: ready, stuck: ready", "answers: tenant, nodes: workers", "pool: {}", "pool: {ready: 256}", "running: {}"]),
        ("- expect: {reach: ready@}", &[", within: 1s"], &[""]),
        ("- inject: {fault: @}", &["port-dropped, port: 65535", "packet-loss, percent: 100", "clock-skew, by: -1h"], &["partitoin", "port-dropped, port: 65536", "packet-loss, percent: 101", "packet-loss, percent: 5%", "delay, by: -1s"]),
        ("- helm: {@}", &["retries: 20", "chart: charts/solo, release: a, values: {any: 1}"], &["retries: 21", "wait: true", "release: a", "namespace: a", "chart: charts/solo, release: A", "values: {token: {jop: a}}", "values: {workers: {healthCheck: {startupTimeout: 90}}}"]),
        ("@", &["kubernetesVersion: 1.33", "addons: [kube-proxy, coredns]", "budgets: {ready: {p95: 1m, max: 2m}}"], &["kubernetesVersion: latest", "addons: coredns", "addons: [flannel]", "budgets: {ready: 1m}", "budgets: {ready: {}}", "budgets: {redy: {max: 1m}}", "budgets: {ready: {p99: 1m}}"]),
        ("- @", &["wait: 5s", "drain: worker-1", "drain: {node: worker-1, outcome: blocked}", "remove: worker-1", "exec: {pod: a, command: [sleep, 1], within: 1s}"], &["wait: 5", "drain: workers", "drain: {}", "remove: control-plane-1", "exec: {pod: a, command: [], within: 1s}", "exec: {pod: a, command: ls, within: 1s}", "apply: {}"]),
        ("- expect: {within: 1s, @}", &["between: [booted, ready]", "reach: ready, for: 1s", "object: {apiVersion: v1, kind: A, selector: a=b}, absent: true", "object: {apiVersion: v1, kind: A, selector: {a: 1}}, has: {a: 1}, count: 2"], &["between: [ready]", "reach: ready, count: 1", "reach: ready, has: {}", "object: {kind: A}", "object: {apiVersion: v1, kind: A}, has: [1]"]),
        ("- apply: {manifest: {apiVersion: v1, kind: A@}}", &[", metadata: {name: a}"], &["", ", metadata: {}"]),
    ];
    for (text, right, wrong) in cases {
        for filling in right.iter().chain(*wrong) {
            let text = text.replace('@', filling);
            let file = if text.starts_with('-') {

format!("name: a\nsteps:\n- helm: {{values: {{workers: {{replicas: 1, scaler: {{maxReplicas: 1}}}}}}}}\n{text}")
} else {
format!("name: a\n{text}\nsteps: [start: workers]")
};
            let verdicts = (validate(&file), Scenario::parse(&file, "f").map(drop));
            let expected = right.contains(filling);
            assert_eq!((verdicts.0.is_ok(), verdicts.1.is_ok()), (expected, expected), "{text}: {verdicts:?}");
        }
    }
}

#[test]
fn a_placeholder_can_stand_for_any_value_or_a_part_of_one() {
    let text = "name: a
matrix: {n: [2], yes: [true], fault: [delay], stage: [ready], chart: [built-in]}
tenant: {chart: $chart}
controlPlanes: {count: $n, vip: $yes, memory: $n GiB}
steps:
  - start: workers
  - inject: {fault: $fault, by: $n s, at: $stage, nodes: control-plane-$n}
  - heal: $fault
  - {when: {n: [2]}, expect: {reach: $stage, within: $n m}}";
    Scenario::parse(text, "f").unwrap();
    assert_eq!(validate(text), Ok(()));
}

#[test]
fn every_key_and_every_word_has_a_description() {
    let schema = crate::json_schema().unwrap();
    for object in schema["definitions"]
        .as_object()
        .unwrap()
        .values()
        .chain([&schema])
    {
        let keys = object["properties"]
            .as_object()
            .filter(|_| object["additionalProperties"] == false);
        let words = object["anyOf"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|it| it["const"].is_string());
        for part in keys.into_iter().flat_map(|keys| keys.values()).chain(words) {
            assert!(
                part["description"]
                    .as_str()
                    .is_some_and(|it| !it.is_empty()),
                "{part}"
            );
        }
    }
}
