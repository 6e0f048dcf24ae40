//! Waits for what a step expects.

use std::time::Duration;

use anyhow::anyhow;
use muster_core::{Error, NodeId, Timeline};
use muster_diagnose::Since;
use muster_lab::{
    host::load::{Canary, Meter},
    lab::Lab,
};
use muster_scenario::{Expect, Outcome};
use tokio::time::timeout;

use super::{
    Change,
    judge::{Judgement, Wait},
};

const CANARY_INTERVAL: Duration = Duration::from_secs(2);

pub struct Waiter<'a> {
    pub lab: &'a Lab,
    pub canary: Canary,
    pub change: Change,
}

impl Waiter<'_> {
    pub async fn expect(&self, expect: &Expect) -> Result<(), Error> {
        let within = expect.within.mul_f64(self.lab.context.time_scale);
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
            } => {
                let name = format!("{namespace}/{name}");
                self.judge(within, &[], |wait| wait.running(*cluster, &name))
                    .await
            }
            Outcome::Silent(cluster) => {
                let fell_silent =
                    timeout(within, self.lab.until_endpoint_is_silent(*cluster)).await;
                Ok(fell_silent
                    .map_err(|_| Error::failed(anyhow!("time is up, and it answers")))??)
            }
            Outcome::Answers(cluster) => {
                let answered = timeout(within, self.lab.until_endpoint_answers(*cluster)).await;
                Ok(answered
                    .map_err(|_| Error::failed(anyhow!("time is up, and it does not")))??)
            }
        }
    }

    fn wait<'a>(&self, timeline: &'a Timeline, since: Since, within: Duration) -> Wait<'a> {
        Wait {
            timeline,
            since,
            settled: self.change.settled,
            within,
            now: self.lab.context.journal.now(),
        }
    }

    /// If it passes, the findings for `stuck` go into the report.
    async fn judge(
        &self,
        within: Duration,
        stuck: &[NodeId],
        rule: impl Fn(&Wait) -> Judgement,
    ) -> Result<(), Error> {
        let (journal, nodes) = (&self.lab.context.journal, &self.lab.nodes);
        let since = Since {
            change: self.change.began,
            wait: journal.now(),
        };
        let mut meter = Meter::start(self.canary, nodes.running_cpu());
        let look = |timeline: &Timeline| {
            let wait = self.wait(timeline, since, within);
            let verdict = rule(&wait)?;
            if verdict.is_ok() && !stuck.is_empty() {
                journal.mark(timeline, stuck.iter().copied());
                for node in stuck.iter().filter(|node| wait.is_advancing(**node)) {
                    self.lab.context.warn(format!(
                        "time ran out while {node} was still advancing, so it may only be slow; \
                         give `stuck` a `cause` or a longer `within`"
                    ));
                }
            }
            Some(verdict)
        };
        let miss = loop {
            let rest =
                journal.read(|timeline| self.wait(timeline, since, within).until_next_deadline());
            match timeout(rest.min(CANARY_INTERVAL), journal.until(look)).await {
                Ok(Ok(())) => return Ok(()),
                Ok(Err(miss)) => break miss,
                Err(_) => meter.sample(),
            }
        };
        let starvation = meter.starvation(nodes.running_cpu());
        Err(match starvation.filter(|_| miss.is_only_slow) {
            Some(load) => Error::inconclusive(anyhow!(
                "{}, but it was still advancing on a starved host: {load}",
                miss.why
            )),
            None => Error::failed(anyhow!(miss.why)),
        })
    }
}
