//! A lab without steps, and the scenario that plays a schedule on it.

use std::{path::Path, time::Duration};

use muster_core::{Cluster, Guest, NodeId, units::format_duration};

use super::{Entry, Point, Schedule};
use crate::{LiveSteps, Origin, Scenario, Step, model::fault_keys::TWIN};

/// For a Node or a Machine to go, once its successor is Ready.
const LEFTOVER_LIMIT: &str = "30s";

#[derive(Clone)]
pub struct Shape {
    pub(super) lab: Scenario,
    /// For the workers to get to a stage while no fault is in force.
    budget: Duration,
}

impl Shape {
    /// It begins with the cluster that the scenario's workers join.
    pub fn of(scenario: &Scenario, budget: Duration) -> Result<Shape, String> {
        if scenario.workers.count == 0 {
            return Err(format!(
                "{} has no workers, so there is no join to explore",
                scenario.name
            ));
        }
        let lab = Scenario {
            source: None,
            tags: Vec::new(),
            cell: None,
            from: match scenario.workers.join {
                Cluster::Management => Origin::Management,
                Cluster::Tenant => Origin::Tenant,
            },
            budgets: Vec::new(),
            steps: Vec::new(),
            ..scenario.clone()
        };
        Ok(Shape { lab, budget })
    }

    /// The steps are read as a file's are, so the error says why this lab cannot have the schedule.
    pub fn scenario(&self, name: &str, schedule: &Schedule) -> Result<Scenario, String> {
        let mut scenario = Scenario {
            name: name.to_owned(),
            about: Some(format!("Every worker becomes Ready after {schedule}.")),
            ..self.lab.clone()
        };
        let mut reader = LiveSteps::after(&scenario, Guest::Talos, 0);
        let first_line = scenario.to_yaml().lines().count() as u64 + 1;
        for (text, line) in self.steps(schedule).iter().zip(first_line..) {
            let action = reader.take(text, Path::new("."))?;
            scenario.steps.push(Step {
                line,
                action,
                only_on: None,
            });
        }
        Ok(scenario)
    }

    fn steps(&self, schedule: &Schedule) -> Vec<String> {
        let (mut steps, budget) = (Vec::new(), format_duration(self.budget));
        let wait = |time| format!("wait: {}", format_duration(time));
        let is_before_start = |it: &Entry| it.point == Point::PowerOn && it.delay.is_zero();
        steps.extend(
            schedule
                .0
                .iter()
                .filter(|it| is_before_start(it))
                .map(|it| inject(it, "")),
        );
        steps.push("start: workers".to_owned());
        for overlapping in schedule.0.chunk_by(|a, b| a.point == b.point) {
            let mut elapsed = Duration::ZERO;
            for (place, entry) in overlapping
                .iter()
                .enumerate()
                .filter(|it| !is_before_start(it.1))
            {
                let mut at = String::new();
                if let (0, Point::Stage(stage)) = (place, entry.point) {
                    // `at` alone would wait long for a worker that an earlier fault has left stuck.
                    steps.push(format!(
                        "expect: {{reach: {stage}, nodes: {}, within: {budget}}}",
                        entry.worker
                    ));
                    at = format!(", at: {stage}");
                }
                if entry.delay > elapsed {
                    steps.push(wait(entry.delay - elapsed));
                    (elapsed, at) = (entry.delay, String::new());
                }
                steps.push(inject(entry, &at));
            }
            let lasting = overlapping.iter().filter(|it| it.kind.class().lasts);
            if let Some(held) = lasting.map(|it| it.held).max() {
                steps.extend([wait(held), "heal: all".to_owned()]);
            }
        }
        steps.push(format!("expect: {{reach: ready, within: {budget}}}"));
        steps.extend(self.leftover_checks());
        steps
    }

    fn leftover_checks(&self) -> Vec<String> {
        let Scenario {
            workers,
            control_planes,
            ..
        } = &self.lab;
        let count = |object: &str, count| {
            format!("expect: {{object: {{{object}}}, count: {count}, within: {LEFTOVER_LIMIT}}}")
        };
        let node = format!("apiVersion: v1, kind: Node, cluster: {}", workers.join);
        if workers.join == Cluster::Management {
            return vec![count(&node, workers.count + control_planes.count)];
        }
        let mut checks = vec![count(&node, workers.count)];
        if self.lab.has_pool() {
            checks.push(format!(
                "expect: {{pool: {{replicas: {}}}, within: {LEFTOVER_LIMIT}}}",
                workers.count
            ));
        }
        if self.lab.stack.has_cluster_api() {
            let namespace = self.lab.tenant_layout().release.namespace;
            let machine = format!(
                "apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine, cluster: management, namespace: {namespace}"
            );
            checks.push(count(&machine, workers.count));
        }
        checks
    }
}

/// Its keys have the values of the fault table's examples.
fn inject(entry: &Entry, at: &str) -> String {
    let mut keys = String::new();
    for (key, example) in entry.kind.keys() {
        let is_own_twin = key.name == TWIN.info.name && entry.worker == NodeId::worker(1);
        keys += &format!(
            ", {}: {}",
            key.name,
            if is_own_twin { "worker-2" } else { example }
        );
    }
    if entry.kind.class().aim.takes_nodes() {
        keys += &format!(", nodes: {}", entry.worker);
    }
    format!("inject: {{fault: {}{keys}{at}}}", entry.kind)
}
