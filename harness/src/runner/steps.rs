//! Plays a scenario's steps on a lab.

use std::time::Duration;

use anyhow::anyhow;
use kube::api::TypeMeta;
use muster_collect::Journal;
use muster_core::{
    Cluster, Error, NodeId,
    units::{format_duration, seconds},
};
use muster_lab::{
    fault::Faults,
    host::{load::Canary, suspend::SuspendWatch},
    lab::Lab,
    tenant::{helm_limit, latest_changes},
};
use muster_report::ScenarioReport;
use muster_scenario::{
    Action, Group, Heal, Helm, HelmOutcome, Outcome, Restartable, Scenario, Target,
};
use tokio::time::timeout;
use tracing::{Instrument, info, info_span};

use super::{Change, Play, expect::Waiter, objects, record, stopwatch::Stopwatch};

/// A backstop for steps that have no `within`, and wait on a cluster that may be broken.
const STEP_LIMIT: Duration = Duration::from_secs(20 * 60);

pub struct Player<'a> {
    pub lab: &'a mut Lab,
    pub faults: &'a mut Faults,
    pub canary: Canary,
    pub change: &'a mut Change,
    /// What the latest step held against its budget, if that is not how long it took.
    pub measured: Option<Duration>,
}

impl Player<'_> {
    pub async fn play(
        mut self,
        scenario: &Scenario,
        play: Play,
        report: &mut ScenarioReport,
    ) -> Result<(), Error> {
        let context = self.lab.context.clone();
        let mut stopwatch = Stopwatch::default();
        for step in scenario.steps_on(context.setup.guest.kind()) {
            context.setup.progress.doing(step.action.to_string());
            let began = context.journal.now();
            record::step_begins(step, began, context.time_scale, report);
            // A panic is no accident on a node that is starved on purpose, or expected to be stuck.
            let mut excused = self.faults.may_panic();
            if let Action::Expect(expect) = &step.action
                && let Outcome::Stuck(stuck) = &expect.outcome
            {
                excused.extend(&stuck.nodes);
            }
            let outcome = tokio::select! {
                biased;
                breakdown = context.journal.breakdown() => Err(Error::inconclusive(breakdown)),
                node = kernel_panic(&context.journal, |node| !excused.contains(&node)) => {
                    Err(Error::failed(anyhow!("the kernel of {node} panicked")))
                }
                outcome = self.prove_and_take(&step.action, play).instrument(info_span!("step", line = step.line)) => outcome,
            };
            if let Some(step) = report.steps.last_mut() {
                step.measured_s = self.measured.take().map(seconds);
            }
            let placed = |text| format!("line {}: {text}", step.line);
            (report.warnings).extend(context.take_warnings().into_iter().map(placed));
            (report.notes).extend(context.take_notes().into_iter().map(placed));
            outcome.map_err(|stop| stop.context(format!("line {}, {}", step.line, step.action)))?;
            let ended = context.journal.now();
            record::step_ends(ended, true, report);
            (context.journal).read(|seen| stopwatch.note(&step.action, began..ended, seen, report));
        }
        self.faults.check_took_hold(self.lab, Heal::All)
    }

    /// A scenario shows nothing of a fault that is healed before it has had any effect.
    async fn prove_and_take(&mut self, action: &Action, play: Play) -> Result<(), Error> {
        if let Action::Heal(which) = action {
            let took_hold = self.faults.check_took_hold(self.lab, *which);
            if play == Play::Schedule {
                took_hold.unwrap_or_else(|miss| self.lab.context.note(miss.to_string()));
                record::named_causes(&self.lab.context.journal);
            } else {
                took_hold?;
            }
        }
        self.take(action).await
    }

    pub async fn take(&mut self, action: &Action) -> Result<(), Error> {
        let context = self.lab.context.clone();
        let began = context.journal.now();
        // Before the step too, as it can be cut short.
        self.change.note(action, began..began, context.time_scale);
        let suspend = SuspendWatch::start();
        info!(%action, "begins");
        let outcome = self.attempt(action).await;
        info!(
            error = outcome.as_ref().err().map(ToString::to_string),
            "ends"
        );
        (self.change).note(action, began..context.journal.now(), context.time_scale);
        if let Some(gap) = suspend.gap() {
            let seconds = gap.as_secs();
            return Err(Error::inconclusive(anyhow!(
                "the host was suspended for {seconds} s"
            )));
        }
        // The step may have ended before the VMs' own watch could notice.
        self.lab.nodes.check().await?;
        outcome
    }

    async fn attempt(&mut self, action: &Action) -> Result<(), Error> {
        let (lab, faults) = (&mut *self.lab, &mut *self.faults);
        let limit = match action {
            Action::Expect(expect) => {
                let waiter = Waiter {
                    lab,
                    canary: self.canary,
                    change: *self.change,
                };
                return waiter.expect(expect, &mut self.measured).await;
            }
            Action::Upgrade(upgrade) => {
                drop(timeout(STEP_LIMIT, lab.until_observed()).await);
                let waiter = Waiter {
                    lab,
                    canary: self.canary,
                    change: *self.change,
                };
                return Box::pin(waiter.upgrade(*upgrade)).await;
            }
            Action::Reset(reset) => STEP_LIMIT + reset.within.mul_f64(lab.context.time_scale),
            Action::Exec(exec) => return objects::exec(lab, exec).await,
            Action::Wait(time) => {
                tokio::time::sleep(*time).await;
                return Ok(());
            }
            Action::Drain(drain) => STEP_LIMIT + drain.within.mul_f64(lab.context.time_scale),
            Action::Helm(helm) => {
                let attempt = helm_limit(helm.timeout.mul_f64(lab.context.time_scale));
                STEP_LIMIT + attempt * (u32::from(helm.retries) + 1)
            }
            Action::Start(Group::Tenant) => STEP_LIMIT + lab.install_timeout(),
            _ => STEP_LIMIT,
        };
        let late = |_| Err(anyhow!("not done after {}", format_duration(limit)).into());
        timeout(limit, act(lab, action, faults))
            .await
            .unwrap_or_else(late)
    }
}

async fn act(lab: &mut Lab, action: &Action, faults: &mut Faults) -> Result<(), Error> {
    // A start changes nothing that is there already, and the join that it times should not wait.
    if !matches!(action, Action::Start(_)) {
        lab.until_observed().await;
    }
    match action {
        Action::Start(group) => lab.start(*group).await,
        Action::Inject(injection) => faults.inject(lab, injection).await,
        Action::Heal(which) => faults.heal(lab, *which).await,
        Action::Apply(apply) => objects::apply(lab, apply).await,
        Action::Drain(drain) => lab.drain(*drain).await,
        Action::Remove(node) => lab.remove(*node).await,
        Action::Reset(reset) => lab.reset(*reset).await,
        Action::Delete { cluster, object } => {
            let kind = TypeMeta {
                api_version: object.api_version.clone(),
                kind: object.kind.clone(),
            };
            let api = lab.api(*cluster).await?;
            api.delete(&kind, object.namespace.as_deref(), &object.name)
                .await
        }
        Action::Helm(step) => helm(lab, step).await,
        Action::Restart(Restartable::Scaler) => lab.release().await?.restart_scaler().await,
        Action::Expect(_) | Action::Exec(_) | Action::Upgrade(_) | Action::Wait(_) => Ok(()),
    }
}

async fn helm(lab: &mut Lab, step: &Helm) -> Result<(), Error> {
    match (lab.release().await?.change(step).await?, step.outcome) {
        (Ok(()), HelmOutcome::Deployed) => Ok(()),
        (Ok(()), HelmOutcome::Failed) => {
            let (cluster, release) = match &step.target {
                Target::Tenant(_) => (Cluster::Management, lab.scenario().tenant_layout().release),
                Target::Other(other) => (other.cluster, other.id.clone()),
            };
            let changes = latest_changes(lab.api(cluster).await?, &release).await;
            let changes = changes.map(|it| format!("; {it}")).unwrap_or_default();
            Err(Error::failed(anyhow!("Helm deployed the release{changes}")))
        }
        (Err(failure), HelmOutcome::Deployed) => Err(Error::failed(failure)),
        (Err(failure), HelmOutcome::Failed) => {
            lab.context.note(format!("as expected, {failure}"));
            Ok(())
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
