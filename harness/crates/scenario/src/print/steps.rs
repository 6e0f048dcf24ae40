//! Writes one step's action, on one line.

use muster_core::{NodeId, units::format_duration};
use serde_json::json;

use super::{charts, flow, list};
use crate::{Action, Apply, Exec, Expect, Injection, Objects, Outcome, scalar::text};

pub fn action(action: &Action) -> String {
    let (key, keys) = match action {
        Action::Helm(helm) => return charts::helm(helm),
        Action::Restart(service) => return format!("restart: {service}"),
        Action::Heal(heal) => return format!("heal: {heal}"),
        Action::Start(group) => return format!("start: {group}"),
        Action::Wait(time) => return format!("wait: {}", format_duration(*time)),
        Action::Remove(node) => return format!("remove: {node}"),
        Action::Inject(injection) => ("inject", inject(injection)),
        Action::Expect(it) => ("expect", expect(it)),
        Action::Apply(it) => ("apply", apply(it)),
        Action::Exec(it) => ("exec", exec(it)),
        Action::Drain(drain) => {
            let keys = vec![
                format!("node: {}", drain.node),
                format!("within: {}", format_duration(drain.within)),
                format!("outcome: {}", drain.outcome),
            ];
            ("drain", keys)
        }
        Action::Reset(reset) => {
            let keys = vec![
                format!("node: {}", reset.node),
                format!("graceful: {}", reset.is_graceful),
                format!("within: {}", format_duration(reset.within)),
            ];
            ("reset", keys)
        }
        Action::Upgrade(upgrade) => {
            let mut keys = vec![format!("node: {}", upgrade.node)];
            keys.extend(upgrade.to.map(|it| format!("to: {it}")));
            keys.push(format!("within: {}", format_duration(upgrade.within)));
            ("upgrade", keys)
        }
        Action::Delete { cluster, object } => {
            let mut keys = vec![format!("cluster: {cluster}")];
            keys.extend(texts([
                ("apiVersion", Some(&object.api_version)),
                ("kind", Some(&object.kind)),
                ("name", Some(&object.name)),
                ("namespace", object.namespace.as_ref()),
            ]));
            ("delete", keys)
        }
    };
    format!("{key}: {{{}}}", keys.join(", "))
}

/// The keys that have a value.
fn texts<'a>(
    keys: impl IntoIterator<Item = (&'a str, Option<&'a String>)>,
) -> impl Iterator<Item = String> {
    keys.into_iter()
        .filter_map(|(key, value)| Some(format!("{key}: {}", text(value?))))
}

fn inject(Injection { fault, at }: &Injection) -> Vec<String> {
    let mut keys = vec![format!("fault: {}", fault.kind)];
    let settings = fault.settings.iter();
    keys.extend(settings.map(|(key, value)| format!("{key}: {value}")));
    keys.extend(at.map(|stage| format!("at: {stage}")));
    keys.extend((!fault.nodes.is_empty()).then(|| nodes(&fault.nodes)));
    keys
}

fn apply(apply: &Apply) -> Vec<String> {
    let mut keys = vec![format!("cluster: {}", apply.cluster)];
    if !apply.secrets.is_empty() {
        let secrets = apply.secrets.iter().map(|(name, it)| {
            let (secret, key) = (&it.place.secret, &it.place.key);
            let value = json!({"cluster": it.cluster, "namespace": it.namespace, "secret": secret, "key": key});
            (name.clone(), value)
        });
        keys.push(format!("secrets: {}", flow(&secrets.collect())));
    }
    keys.push(match &apply.manifests[..] {
        [only] => format!("manifest: {}", flow(only)),
        several => format!("manifest: [{}]", list(several, flow)),
    });
    keys
}

fn exec(exec: &Exec) -> Vec<String> {
    let mut keys = texts([
        ("pod", Some(&exec.pod)),
        ("namespace", Some(&exec.namespace)),
        ("container", exec.container.as_ref()),
    ])
    .collect::<Vec<_>>();
    keys.push(format!("cluster: {}", exec.cluster));
    keys.push(format!("command: {}", flow(&json!(exec.command))));
    keys.extend(shows(&exec.shows));
    keys.push(format!("within: {}", format_duration(exec.within)));
    keys
}

fn expect(expect: &Expect) -> Vec<String> {
    let mut keys = outcome(&expect.outcome);
    keys.push(format!("within: {}", format_duration(expect.within)));
    keys.extend(
        expect
            .hold
            .map(|it| format!("for: {}", format_duration(it))),
    );
    keys
}

fn outcome(outcome: &Outcome) -> Vec<String> {
    match outcome {
        Outcome::Reach {
            nodes: chosen,
            stage,
        } => vec![format!("reach: {stage}"), nodes(chosen)],
        Outcome::Between {
            nodes: chosen,
            from,
            to,
        } => vec![format!("between: [{from}, {to}]"), nodes(chosen)],
        Outcome::Stuck(stuck) => {
            let mut keys = vec![format!("stuck: {}", stuck.stage)];
            keys.extend(stuck.cause.map(|cause| format!("cause: {cause}")));
            keys.extend(shows(&stuck.shows));
            keys.push(nodes(&stuck.nodes));
            keys
        }
        Outcome::Objects(it) => objects(it),
        Outcome::Pool(counts) => vec![format!("pool: {}", flow(&json!(counts)))],
        Outcome::Silent(cluster) => vec![format!("silent: {cluster}")],
        Outcome::Answers(cluster) => vec![format!("answers: {cluster}")],
        Outcome::PodRunning {
            cluster,
            namespace,
            name,
        } => {
            let (name, namespace) = (text(name), text(namespace));
            vec![format!(
                "running: {{name: {name}, namespace: {namespace}, cluster: {cluster}}}"
            )]
        }
    }
}

fn objects(objects: &Objects) -> Vec<String> {
    let which = texts([
        ("apiVersion", Some(&objects.api_version)),
        ("kind", Some(&objects.kind)),
        ("name", objects.name.as_ref()),
        ("selector", objects.selector.as_ref()),
        ("namespace", objects.namespace.as_ref()),
    ]);
    let which = list(which, |key| key);
    let mut keys = vec![format!("object: {{{which}, cluster: {}}}", objects.cluster)];
    keys.extend(objects.has.iter().map(|it| format!("has: {}", flow(it))));
    keys.extend(objects.count.map(|count| format!("count: {count}")));
    keys
}

fn shows(phrases: &[String]) -> Option<String> {
    (!phrases.is_empty()).then(|| format!("shows: {}", flow(&json!(phrases))))
}

fn nodes(nodes: &[NodeId]) -> String {
    format!("nodes: [{}]", list(nodes, NodeId::to_string))
}
