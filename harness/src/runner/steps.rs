//! Plays a scenario's steps on a lab.

use std::time::Duration;

use anyhow::anyhow;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, api::TypeMeta, runtime::watcher::Config};
use tokio::time::timeout;

use super::{
    Stop,
    judge::{Judgement, Wait},
};
use crate::{
    cluster::watch::Watch,
    fault::Faults,
    lab::Lab,
    observe::{Journal, objects::pod_is_ready},
    scenario::{Action, Expect, Outcome, Scenario},
    terms::{Cluster, Finding, NodeId},
    units::format_duration,
};

/// A backstop for steps that have no `within`, and wait on a cluster that may be broken.
const STEP_LIMIT: Duration = Duration::from_secs(20 * 60);

pub struct Player<'a> {
    pub lab: &'a mut Lab,
    pub time_scale: f64,
    /// What the `stuck` expectations found.
    pub findings: &'a mut Vec<Finding>,
}

impl Player<'_> {
    pub async fn play(mut self, scenario: &Scenario) -> Result<(), Stop> {
        let site = self.lab.site.clone();
        let mut faults = Faults::new(scenario);
        for step in &scenario.steps {
            site.setup.progress.doing(step.action.to_string());
            // A panic is no accident on a node that is starved on purpose, or expected to be stuck.
            let mut excused = faults.undersized();
            if let Action::Expect(Expect {
                outcome: Outcome::Stuck { nodes, .. },
                ..
            }) = &step.action
            {
                excused.extend(nodes);
            }
            let outcome = tokio::select! {
                biased;
                breakdown = site.journal.breakdown() => Err(Stop::Undecided(breakdown)),
                node = kernel_panic(&site.journal, |node| !excused.contains(&node)) => {
                    Err(Stop::Failed(anyhow!("the kernel of {node} panicked")))
                }
                outcome = self.take(&step.action, &mut faults) => outcome,
            };
            outcome.map_err(|stop| stop.context(format!("line {}, {}", step.line, step.action)))?;
        }
        Ok(())
    }

    async fn take(&mut self, action: &Action, faults: &mut Faults<'_>) -> Result<(), Stop> {
        if let Action::Expect(expect) = action {
            let findings = self.expect(expect).await?;
            self.findings.extend(findings);
            return Ok(());
        }
        let lab = &mut *self.lab;
        let change = async {
            match action {
                Action::Start(group) => lab.start(*group).await,
                Action::Inject(fault) => faults.inject(lab, fault).await,
                Action::Heal(which) => faults.heal(lab, *which).await,
                Action::Apply { cluster, manifest } => {
                    lab.api(*cluster).await?.apply(manifest).await
                }
                Action::Delete { cluster, object } => {
                    let kind = TypeMeta {
                        api_version: object.api_version.clone(),
                        kind: object.kind.clone(),
                    };
                    lab.api(*cluster)
                        .await?
                        .delete(&kind, object.namespace.as_deref(), &object.name)
                        .await
                }
                Action::Expect(_) => Ok(()),
            }
        };
        let late = |_| Err(anyhow!("not done after {}", format_duration(STEP_LIMIT)));
        Ok(timeout(STEP_LIMIT, change).await.unwrap_or_else(late)?)
    }

    async fn expect(&self, expect: &Expect) -> Result<Vec<Finding>, Stop> {
        let within = expect.within.mul_f64(self.time_scale);
        let judgement = match &expect.outcome {
            Outcome::Reach { nodes, stage } => {
                self.judge(within, |wait| wait.reach(nodes, *stage)).await
            }
            Outcome::Stuck {
                nodes,
                stage,
                cause,
            } => {
                self.judge(within, |wait| wait.stuck(nodes, *stage, *cause))
                    .await
            }
            Outcome::PodRunning {
                cluster,
                namespace,
                name,
            } => self.pod_runs(within, *cluster, namespace, name).await?,
        };
        judgement.map_err(|why| Stop::Failed(anyhow!(why)))
    }

    async fn judge(&self, within: Duration, rule: impl Fn(Wait) -> Option<Judgement>) -> Judgement {
        let journal = &self.lab.site.journal;
        let since = journal.now();
        loop {
            let rest = journal.read(|timeline| {
                Wait::new(timeline, since, within, journal.now()).until_next_deadline()
            });
            let verdict =
                journal.until(|timeline| rule(Wait::new(timeline, since, within, journal.now())));
            if let Ok(judgement) = timeout(rest, verdict).await {
                return judgement;
            }
        }
    }

    async fn pod_runs(
        &self,
        within: Duration,
        cluster: Cluster,
        namespace: &str,
        name: &str,
    ) -> anyhow::Result<Judgement> {
        let mut state = "does not exist".to_owned();
        let running = async {
            let pods =
                Api::<Pod>::namespaced(self.lab.api(cluster).await?.client.clone(), namespace);
            let watch = Watch::new(
                pods,
                Config::default().fields(&format!("metadata.name={name}")),
            );
            let mut is_ready = |pod: &Pod| {
                state = describe(pod);
                pod_is_ready(pod)
            };
            watch.until(|pods| pods.values().any(&mut is_ready)).await;
            anyhow::Ok(())
        };
        match timeout(within, running).await {
            Ok(outcome) => outcome.map(|()| Ok(Vec::new())),
            Err(_) => Ok(Err(format!("time is up, and the pod {state}"))),
        }
    }
}

/// Waits for the kernel of a node that matters to panic.
pub async fn kernel_panic(journal: &Journal, matters: impl Fn(NodeId) -> bool) -> NodeId {
    journal
        .until(|timeline| {
            timeline
                .nodes
                .keys()
                .copied()
                .find(|node| matters(*node) && timeline.has_panicked(*node))
        })
        .await
}

fn describe(pod: &Pod) -> String {
    let status = pod.status.clone().unwrap_or_default();
    let waiting = status
        .container_statuses
        .into_iter()
        .flatten()
        .filter_map(|container| container.state?.waiting);
    let waiting = waiting.filter_map(|waiting| waiting.message.or(waiting.reason));
    let conditions = status
        .conditions
        .into_iter()
        .flatten()
        .filter_map(|condition| condition.message);
    let why = waiting
        .chain(conditions)
        .next()
        .map(|why| format!(": {why}"))
        .unwrap_or_default();
    format!("is {}{why}", status.phase.unwrap_or_default())
}
