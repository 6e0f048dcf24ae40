//! What in a valid scenario makes its pass show less than it seems to.

use muster_core::{NodeId, Role, Stage};
use muster_images::KubernetesVersion;

use crate::{Action, Injection, Outcome, Scenario, Step, Target};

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
