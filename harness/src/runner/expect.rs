//! Waits for what a step expects.

use std::time::Duration;

use anyhow::anyhow;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, runtime::watcher::Config};
use tokio::time::timeout;

use super::{
    Stop,
    judge::{Judgement, Wait},
};
use crate::{
    cluster::watch::Watch,
    diagnose::Since,
    host::load::{Canary, Meter},
    lab::Lab,
    observe::{Timeline, objects::pod_is_ready},
    scenario::{Expect, Outcome},
    terms::{Cluster, NodeId},
};

const CANARY_INTERVAL: Duration = Duration::from_secs(2);

pub struct Waiter<'a> {
    pub lab: &'a Lab,
    pub canary: Canary,
    /// When the latest step that was no expectation began.
    pub change: Duration,
}

impl Waiter<'_> {
    pub async fn expect(&self, expect: &Expect) -> Result<(), Stop> {
        let within = expect.within.mul_f64(self.lab.site.time_scale);
        match &expect.outcome {
            Outcome::Reach { nodes, stage } => {
                self.judge(within, &[], |wait| wait.reach(nodes, *stage))
                    .await
            }
            Outcome::Stuck(stuck) => {
                self.judge(within, &stuck.nodes, |wait| wait.stuck(stuck))
                    .await
            }
            Outcome::Pool(counts) => self.judge(within, &[], |wait| wait.pool(counts)).await,
            Outcome::PodRunning {
                cluster,
                namespace,
                name,
            } => self.pod_runs(within, *cluster, namespace, name).await,
            Outcome::Silent(cluster) => {
                let fell_silent =
                    timeout(within, self.lab.until_endpoint_is_silent(*cluster)).await;
                Ok(fell_silent
                    .map_err(|_| Stop::Failed(anyhow!("time is up, and it answers")))??)
            }
            Outcome::Answers(cluster) => {
                let answered = timeout(within, self.lab.until_endpoint_answers(*cluster)).await;
                Ok(
                    answered
                        .map_err(|_| Stop::Failed(anyhow!("time is up, and it does not")))??,
                )
            }
        }
    }

    /// If it passes, the findings for `stuck` go into the report.
    async fn judge(
        &self,
        within: Duration,
        stuck: &[NodeId],
        rule: impl Fn(Wait) -> Judgement,
    ) -> Result<(), Stop> {
        let (journal, nodes) = (&self.lab.site.journal, &self.lab.nodes);
        let since = Since {
            change: self.change,
            wait: journal.now(),
        };
        let mut meter = Meter::start(self.canary, nodes.running_cpu());
        let look = |timeline: &Timeline| {
            let verdict = rule(Wait::new(timeline, since, within, journal.now()))?;
            if verdict.is_ok() && !stuck.is_empty() {
                journal.mark(timeline, stuck.iter().copied());
            }
            Some(verdict)
        };
        let miss = loop {
            let rest = journal.read(|timeline| {
                Wait::new(timeline, since, within, journal.now()).until_next_deadline()
            });
            match timeout(rest.min(CANARY_INTERVAL), journal.until(look)).await {
                Ok(Ok(())) => return Ok(()),
                Ok(Err(miss)) => break miss,
                Err(_) => meter.sample(),
            }
        };
        let starvation = meter.starvation(nodes.running_cpu());
        Err(match starvation.filter(|_| miss.is_only_slow) {
            Some(load) => Stop::Undecided(anyhow!(
                "{}, but it was still advancing on a starved host: {load}",
                miss.why
            )),
            None => Stop::Failed(anyhow!(miss.why)),
        })
    }

    async fn pod_runs(
        &self,
        within: Duration,
        cluster: Cluster,
        namespace: &str,
        name: &str,
    ) -> Result<(), Stop> {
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
            Ok(outcome) => Ok(outcome?),
            Err(_) => Err(Stop::Failed(anyhow!("time is up, and the pod {state}"))),
        }
    }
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
