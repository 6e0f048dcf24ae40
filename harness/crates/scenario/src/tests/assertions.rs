//! Budgets, objects, versions, add-ons and drains: what is refused, and what is filled in.

use muster_images::KubernetesVersion;

use super::{meaning, refusals::check};
use crate::Action;

#[test]
#[rustfmt::skip]
fn what_could_never_pass_is_refused() {
    let joined = |step: &str| format!("steps:\n- start: workers\n- {step}");
    let object = |keys: &str| joined(&format!("expect: {{within: 1s, object: {{apiVersion: v1, kind: A{keys}}}"));
    check(&[
        (&joined("expect: {stuck: ready, cause: bootstrap-token-missing, within: 1s}"), "4:33:", "only at `authenticated`"),
        (&joined("expect: {between: [ready, booted], within: 1s}"), "4:21:", "booted does not come after ready"),
        (&joined("expect: {between: [booted, ready], for: 1s, within: 1s}"), "4:", "`for` does not go with `between`"),
        (&object("}, count: 1, absent: true"), "4:", "`absent` does not go with `count`"),
        (&object(", name: a, selector: {a: b}}"), "4:", "`selector` does not go with `name`"),
        (&joined("drain: worker-2"), "4:10:", "unknown worker `worker-2`"),
        (&joined("remove: worker-1\n- expect: {reach: ready, within: 1s}"), "5:3:", "worker-1 has been removed"),
        (&joined("upgrade: worker-1"), "4:12:", "set `workers.boot` to iso"),
        (&joined("reset: workers"), "4:10:", "unknown node `workers`"),
        (&joined("reset: control-plane-1"), "4:10:", "would take the cluster with it"),
        ("controlPlanes: {count: 3}\nsteps: [reset: {node: control-plane-2, graceful: false}]", "3:", "must be graceful"),
        ("controlPlanes: {count: 3}\nsteps: [reset: control-plane-1]", "3:", "set `controlPlanes.vip`"),
        ("controlPlanes: {count: 2, boot: iso}\nsteps: [upgrade: control-plane-1]", "3:", "would lose its quorum"),
        ("steps: [reset: worker-1]", "2:", "put `start: workers`"),
        ("steps: [inject: {fault: install-disk-missing}]", "2:25:", "needs `workers: {boot: iso}`"),
        ("workers: {schematic: a}\nsteps: []", "2:22:", "needs `boot: iso`"),
        ("workers: {boot: iso, schematic: a}\nsteps: []", "2:33:", "64 hexadecimal digits"),
        ("addons: [discovery]\nsteps: []", "2:10:", "`controlPlanes.addons`"),
        ("steps: [drain: worker-1]", "2:", "put `start: workers`"),
        ("kubernetesVersion: v1.33.9\nsteps: []", "2:20:", "muster has v1.32.3, v1.33.4, v1.34.3"),
        ("kubernetesVersion: 1.32\nworkers: {kubernetesVersion: 1.33}\nsteps: []", "3:30:", "may not be newer"),
        ("steps: [helm: {kubernetesVersion: 1.40}]", "2:35:", "Kubernetes 1.40 is not available"),
        ("addons: [coredns]\nworkers: {join: management}\nsteps: []", "2:10:", "`controlPlanes.addons`"),
        ("workers: {count: 0}\nbudgets: {ready: {max: 1s}}\nsteps: []", "3:11:", "there are none"),
        ("steps: [inject: {fault: kube-proxy-wrong-endpoint}]", "2:25:", "needs kube-proxy"),
        ("workers: {count: 2}\nsteps: [inject: {fault: duplicate-name, of: worker-1}]", "3:45:", "name the others in `nodes`"),
        ("steps: [apply: {secrets: {id: {secret: a, key: b}}, manifest: {a: '${secret.di}'}}]", "2:", "did you mean `id`?"),
        ("steps: [apply: {manifest: [{apiVersion: v1, kind: A, metadata: {name: a}}, {}]}]", "2:", "object 2: the manifest needs"),
    ]);
}

#[test]
fn installs_resets_and_upgrades_need_talos_and_are_written_back_whole() {
    let schematic = "0".repeat(64);
    for (keys, step) in [
        (
            format!("workers: {{boot: iso, schematic: {schematic}}}"),
            "upgrade: {node: worker-1, to: 1.13, within: 1m}",
        ),
        (
            "controlPlanes: {boot: iso}".into(),
            "upgrade: control-plane-1",
        ),
        ("controlPlanes: {addons: [discovery]}".into(), "wait: 1s"),
        (
            String::new(),
            "reset: {node: worker-1, graceful: false, within: 1m}",
        ),
    ] {
        let scenario = meaning(&format!("name: a\n{keys}\nsteps: [start: workers, {step}]"));
        assert!(scenario.talos_feature().is_some(), "{step}");
        assert_eq!(meaning(&scenario.to_yaml()), scenario);
    }
    let on_talos = "name: a\nsteps: [start: workers, {reset: worker-1, when: {guest: talos}}]";
    assert_eq!(meaning(on_talos).talos_feature(), None);
}

#[test]
fn a_worker_of_the_management_cluster_may_have_the_cause_of_its_control_planes() {
    meaning(
        "name: a\nworkers: {join: management}\nsteps: [start: workers, expect: {stuck: api-reached, cause: time-server-unreachable, within: 1s}]",
    );
}

#[test]
fn workers_have_the_tenants_version_unless_they_name_their_own() {
    let of_workers = |keys| {
        meaning(&format!("name: a\n{keys}\nsteps: [start: workers]"))
            .workers
            .kubernetes_version
    };
    let [oldest, older, _] = KubernetesVersion::PINNED.map(Some);
    assert_eq!(of_workers(""), None);
    assert_eq!(of_workers("kubernetesVersion: 1.33"), older);
    assert_eq!(
        of_workers("kubernetesVersion: 1.33\nworkers: {kubernetesVersion: v1.32.3}"),
        oldest
    );
    assert_eq!(
        of_workers("kubernetesVersion: 1.33\nworkers: {join: management}"),
        None
    );
}

#[test]
fn only_a_step_with_secrets_fills_their_placeholders() {
    let filled = |secrets| {
        let manifest =
            "{apiVersion: v1, kind: A, metadata: {name: a}, x: '${lab.registry}/${secret.id}'}";
        let scenario = meaning(&format!(
            "name: a\nsteps: [apply: {{{secrets}manifest: {manifest}}}]"
        ));
        let Action::Apply(apply) = &scenario.steps[0].action else {
            panic!("{scenario:?}")
        };
        let values = apply
            .secrets
            .keys()
            .map(|name| (name, "${lab.address}".into()))
            .collect();
        apply.filled(&|fact| fact.to_string(), &values).unwrap()[0]["x"].clone()
    };
    assert_eq!(filled(""), "registry/${secret.id}");
    assert_eq!(
        filled("secrets: {id: {secret: a, key: b}}, "),
        "registry/${lab.address}"
    );
}

#[test]
fn a_stack_with_operators_brings_kube_proxy() {
    let on_kamaji = super::meaning("name: a\ntenant: {stack: kamaji}\nsteps: [start: workers]");
    assert_eq!(
        on_kamaji.control_planes.addons,
        [crate::Addon::KubeProxy].into()
    );
    assert_eq!(super::meaning(&on_kamaji.to_yaml()), on_kamaji);
    for (tenant, why) in [
        ("{stack: other}", "one of: built-in, kamaji"),
        (
            "{stack: kamaji, chart: charts/solo}",
            "only the built-in chart",
        ),
    ] {
        let text = format!("name: a\ntenant: {tenant}\nsteps: [start: workers]");
        let refusal = crate::Scenario::parse(&text, "a").unwrap_err().to_string();
        assert!(refusal.contains(why), "{refusal}");
    }
}
