//! What in a valid scenario is probably a mistake, or makes its pass show less than it seems to.

use muster_core::{Cluster, NodeId, Role, Stage, printable, unknown_word};
use muster_images::KubernetesVersion;

use serde_json::Value;

use crate::{Action, Injection, Layout, Outcome, Scenario, SecretValue, Step, Target};

/// The keys of the built-in chart's `tenant-talos-secrets`.
const RELEASE_SECRET_KEYS: [&str; 7] = [
    "bootstrapToken",
    "bootstrapTokenId",
    "bootstrapTokenSecret",
    "bootstrapTokenRevision",
    "token",
    "clusterId",
    "clusterSecret",
];

impl Scenario {
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.budgets.is_empty() && self.steps.iter().all(|step| step.action.budget().is_none()) {
            warnings.push("no step is an `expect`, so a pass shows nothing of any node".to_owned());
        }
        for (place, step) in self.steps.iter().enumerate() {
            if let Action::Helm(helm) = &step.action
                && self.own_tenant.is_none()
                && helm.target == Target::Tenant(None)
                && let Some(tag) = helm.values["kubernetesVersion"].as_str()
                && !tag.contains("${")
                && !KubernetesVersion::PINNED
                    .iter()
                    .any(|it| it.to_string() == tag)
            {
                warnings.push(format!(
        "line {}: muster has no images with that tag; `kubernetesVersion` beside `values` picks a release that it has",
        step.line
    ));
            }
            if let Action::Apply(apply) = &step.action {
                let mut doubts: Vec<_> = apply
                    .manifests
                    .iter()
                    .flat_map(values_that_are_not_text)
                    .collect();
                if self.own_tenant.is_none() {
                    doubts.extend(apply.secrets.values().filter_map(misread_release_secret));
                }
                warnings.extend(
                    doubts
                        .iter()
                        .map(|doubt| format!("line {}: {doubt}", step.line)),
                );
            }
            if let Action::Inject(injection) = &step.action
                && let Some(at) = injection.at
                && let Some((node, stage)) = reached_before(&self.steps[..place], step, injection)
                && stage > at
            {
                warnings.push(format!(
                    "line {}: an earlier step waits for {node} to reach {stage}, so the fault \
                     cannot be injected at {at}",
                    step.line
                ));
            }
        }
        warnings
    }
}

/// The API server refuses these, and an unquoted `true` is an easy mistake to make.
fn values_that_are_not_text(manifest: &Value) -> Vec<String> {
    let fields = match manifest["kind"].as_str() {
        Some("Secret") => &["data", "stringData"][..],
        Some("ConfigMap") => &["data"],
        _ => &[],
    };
    let entries = fields
        .iter()
        .filter_map(|field| manifest[field].as_object())
        .flatten();
    entries
        .filter(|(_, value)| value.is_boolean() || value.is_number())
        .map(|(key, value)| {
            format!(
                "the value of `{}` must be text; write \"{value}\" with the quotes",
                printable(key)
            )
        })
        .collect()
}

fn misread_release_secret(source: &SecretValue) -> Option<String> {
    let name = Layout::built_in().token.secret;
    if source.place.secret != name {
        return None;
    }
    if source.cluster != Cluster::Management {
        return Some(format!(
            "the chart makes {name} in the management cluster; add `cluster: management`"
        ));
    }
    let key = source.place.key.as_str();
    (!RELEASE_SECRET_KEYS.contains(&key))
        .then(|| format!("{name}: {}", unknown_word("key", key, &RELEASE_SECRET_KEYS)))
}

/// The furthest that the expectations straight before a fault take one of its nodes. Any other
/// step might have restarted the node.
fn reached_before(earlier: &[Step], step: &Step, injection: &Injection) -> Option<(NodeId, Stage)> {
    let is_aimed_at = |node: &&NodeId| match &injection.fault.nodes[..] {
        [] => node.role == Role::Worker,
        nodes => nodes.contains(node),
    };
    let run_with_it = |it: &&Step| it.only_on.zip(step.only_on).is_none_or(|(a, b)| a == b);
    let outcomes = (earlier.iter().rev().filter(run_with_it)).map_while(|it| match &it.action {
        Action::Expect(expect) => Some(&expect.outcome),
        _ => None,
    });
    let reached = outcomes.filter_map(|outcome| match outcome {
        Outcome::Reach { nodes, stage } => Some((*nodes.iter().find(is_aimed_at)?, *stage)),
        _ => None,
    });
    reached.max_by_key(|(_, stage)| *stage)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings(steps: &str) -> Vec<String> {
        let text = format!("name: a\nsteps:\n- start: workers\n{steps}");
        Scenario::parse(&text, "a").unwrap().warnings()
    }

    #[test]
    fn a_scenario_that_expects_nothing_is_warned_of() {
        assert!(warnings("")[0].contains("no step is an `expect`"));
        assert!(warnings("- expect: {reach: ready, within: 1m}").is_empty());
    }

    #[test]
    fn an_apply_that_the_lab_would_refuse_is_warned_of() {
        let apply = |source: &str, value| {
            warnings(&format!(
            "- apply:\n    secrets: {{a: {{secret: tenant-talos-secrets, {source}}}}}\n    \
             manifest: {{apiVersion: v1, kind: Secret, metadata: {{name: a}}, stringData: {{b: {value}}}}}\n\
             - expect: {{reach: ready, within: 1m}}"
        )).concat()
        };
        let chart = include_str!("../../../../chart/templates/bootstrap-token.yaml");
        for key in RELEASE_SECRET_KEYS {
            assert!(chart.contains(&format!("    \"{key}\" ")), "{key}");
            assert_eq!(
                apply(&format!("cluster: management, key: {key}"), "'1'"),
                ""
            );
        }
        assert!(apply("key: token", "text").contains("add `cluster: management`"));
        assert!(
            apply("cluster: management, key: bootstrapTokenID", "text")
                .contains("`bootstrapTokenId`")
        );
        assert!(apply("cluster: management, key: token", "true").contains("write \"true\""));
    }

    #[test]
    fn a_stage_that_an_earlier_step_has_left_behind_is_warned_of() {
        let steps = |between, at| {
            let inject = format!("- inject: {{fault: link-down, at: {at}}}");
            warnings(&format!(
                "- expect: {{reach: registered, within: 1m}}\n{between}{inject}"
            ))
        };
        assert!(steps("", "booted")[0].starts_with("line 5: an earlier step waits for worker-1"));
        assert!(steps("", "registered").is_empty());
        assert!(steps("- inject: {fault: reset}\n", "booted").is_empty());
    }
}
