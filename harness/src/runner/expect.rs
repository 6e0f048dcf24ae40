//! Waits for what a step expects.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use muster_core::{Error, NodeId, Stage, Timeline};
use muster_diagnose::Since;
use muster_lab::{
    host::load::{Canary, Meter},
    lab::Lab,
};
use muster_scenario::{Expect, Outcome, Upgrade};
use tokio::time::timeout;

use super::{
    Change,
    judge::{Judgement, Wait},
    objects, poll,
};

const CANARY_INTERVAL: Duration = Duration::from_secs(2);

const HOLD_INTERVAL: Duration = Duration::from_millis(250);
/// Multiplied by the time scale. It is how long `between` waits for its first stage, and only a backstop.
const BETWEEN_PATIENCE: Duration = Duration::from_secs(5 * 60);

pub struct Waiter<'a> {
    pub lab: &'a Lab,
    pub canary: Canary,
    pub change: Change,
}

impl Waiter<'_> {
    /// Sets `measured` to what was held against the budget, if that is not how long this took.
    pub async fn expect(
        &self,
        expect: &Expect,
        measured: &mut Option<Duration>,
    ) -> Result<(), Error> {
        let (journal, within) = (
            &self.lab.context.journal,
            expect.within.mul_f64(self.lab.context.time_scale),
        );
        let began = journal.now();
        let met = self.until(&expect.outcome, within).await;
        if let Outcome::Between { nodes, from, to } = &expect.outcome {
            *measured = journal.read(|seen| {
                let wait = self.wait(seen, Since::default(), within);
                nodes
                    .iter()
                    .filter_map(|it| wait.time_between(*it, [*from, *to]))
                    .max()
            });
        }
        let Some(hold) = expect.hold.filter(|_| met.is_ok()) else {
            return met;
        };
        *measured = Some(journal.now() - began);
        self.hold(&expect.outcome, hold).await
    }

    /// The budget runs from the request, at which the node is Ready, until it is Ready again.
    pub async fn upgrade(&self, upgrade: Upgrade) -> Result<(), Error> {
        let (lab, began) = (self.lab, Instant::now());
        lab.upgrade(upgrade).await?;
        let boots = lab
            .context
            .journal
            .read(|seen| seen.boot_count(upgrade.node));
        let rest = (upgrade.within.mul_f64(lab.context.time_scale)).saturating_sub(began.elapsed());
        self.judge(rest, &[], |wait| wait.reach(&[upgrade.node], Stage::Ready))
            .await?;
        lab.check_upgraded(upgrade, boots).await
    }

    async fn hold(&self, outcome: &Outcome, hold: Duration) -> Result<(), Error> {
        let lab = self.lab;
        match outcome {
            Outcome::Reach { nodes, stage } => {
                self.watch(hold, |wait| wait.reach(nodes, *stage)).await
            }
            Outcome::Stuck(stuck) => self.watch(hold, |wait| wait.still_stuck(stuck)).await,
            Outcome::Pool(counts) => self.watch(hold, |wait| wait.pool(counts)).await,
            Outcome::PodRunning {
                cluster,
                namespace,
                name,
            } => {
                self.watch(hold, |wait| {
                    wait.running(*cluster, &format!("{namespace}/{name}"))
                })
                .await
            }
            Outcome::Objects(expected) => {
                poll::throughout(hold, async || objects::look(lab, expected).await).await
            }
            Outcome::Answers(cluster) => {
                self.hold_until(hold, "it did not", lab.until_endpoint_is_silent(*cluster))
                    .await
            }
            Outcome::Silent(cluster) => {
                self.hold_until(hold, "it answered", lab.until_endpoint_answers(*cluster))
                    .await
            }
            // Recorded times do not change.
            Outcome::Between { .. } => Ok(()),
        }
    }

    async fn hold_until(
        &self,
        hold: Duration,
        why: &str,
        opposite: impl Future<Output = anyhow::Result<()>>,
    ) -> Result<(), Error> {
        let began = Instant::now();
        match timeout(hold, opposite).await {
            Ok(ended) => {
                Err(ended.map_or_else(Error::from, |()| poll::lapsed(began.elapsed(), why)))
            }
            Err(_) => Ok(()),
        }
    }

    /// A node has lasted only if it is heard from after the end, so this can outlast `hold`.
    async fn watch(&self, hold: Duration, rule: impl Fn(&Wait) -> Judgement) -> Result<(), Error> {
        let journal = &self.lab.context.journal;
        let since = Since {
            change: self.change.began,
            wait: journal.now(),
        };
        let end = since.wait + hold;
        let look = |timeline: &Timeline| {
            let wait = Wait {
                settled: Some(end),
                ..self.wait(timeline, since, Duration::ZERO)
            };
            rule(&wait).filter(|verdict| verdict.is_err() || wait.now >= end)
        };
        loop {
            if let Ok(verdict) = timeout(HOLD_INTERVAL, journal.until(look)).await {
                return verdict.map_err(|miss| poll::lapsed(journal.now() - since.wait, miss.why));
            }
        }
    }

    async fn until(&self, outcome: &Outcome, within: Duration) -> Result<(), Error> {
        match outcome {
            Outcome::Between { nodes, from, to } => {
                let patience = BETWEEN_PATIENCE.mul_f64(self.lab.context.time_scale);
                self.judge(patience, &[], |wait| {
                    wait.between(nodes, [*from, *to], within)
                })
                .await
            }
            Outcome::Objects(expected) => {
                poll::until(within, async || objects::look(self.lab, expected).await).await
            }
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
