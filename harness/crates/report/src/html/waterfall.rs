//! Steps and each boot's stages, along one time axis.

use std::collections::BTreeMap;

use maud::{Markup, html};
use muster_core::Stage;

use super::{RunId, span::Span};
use crate::{
    NodeReport, ScenarioReport, StepKind, StepReport, markup::Text, model::stages, table::time,
    wording::installs,
};

/// Further boots start folded, to one row each.
const BOOTS_UNFOLDED: usize = 3;

struct Boot<'a> {
    node: &'a NodeReport,
    /// From 1; `None` if the node booted only once.
    number: Option<usize>,
    power_on: f64,
    /// When the next began.
    until: Option<f64>,
    stages: &'a BTreeMap<Stage, f64>,
}

pub fn charts(run: &ScenarioReport, id: RunId) -> Markup {
    let boots = run.nodes.iter().flat_map(boots);
    // A cold lab's minutes would squeeze the steps into a corner.
    let first_step = run.steps.first().map(|step| step.began_s);
    let (before, during): (Vec<_>, Vec<_>) =
        boots.partition(|boot| first_step.is_some_and(|began| boot.power_on < began));
    html! {
        @if !during.is_empty() || !run.steps.is_empty() {
            h3 { "Timeline" }
            (chart(run, id, &run.steps, &during))
        }
        @for line in run.nodes.iter().filter_map(installs) { p.aside { (line) } }
        @if !before.is_empty() {
            details {
                summary { "Nodes that booted with the lab, before the first step" }
                (chart(run, id, &[], &before))
            }
        }
    }
}

/// A report from before `power_ons_s` has every boot begin at zero.
fn boots(node: &NodeReport) -> impl Iterator<Item = Boot<'_>> {
    let is_restored = node.stages.is_empty() && node.powered_on_unix_s.is_none();
    let latest = Some(&node.stages).filter(|_| !is_restored);
    let all = node.earlier_boots.iter().chain(latest).enumerate();
    let power_on = |index: usize| node.power_ons_s.get(index).copied().unwrap_or_default();
    all.map(move |(index, stages)| Boot {
        node,
        number: (!node.earlier_boots.is_empty()).then_some(index + 1),
        power_on: power_on(index),
        until: (index < node.earlier_boots.len()).then(|| power_on(index + 1)),
        stages,
    })
}

fn chart(run: &ScenarioReport, id: RunId, steps: &[StepReport], boots: &[Boot]) -> Markup {
    let of_steps = steps.iter().flat_map(|it| [it.began_s, it.ended_s]);
    let of_boots = (boots.iter()).flat_map(|it| [it.power_on, it.power_on + it.last_advance()]);
    let times: Vec<_> = of_steps.chain(of_boots).collect();
    let end = |pick: fn(f64, f64) -> f64| times.iter().copied().reduce(pick).unwrap_or_default();
    let span = Span::new(end(f64::min), end(f64::max));
    html! {
        div.scroll { div.chart {
            div.row.axis { span {} span.track { (span.ticks()) } span {} }
            @for step in steps { (step_row(step, span)) }
            @for (index, boot) in boots.iter().enumerate() {
                details.boot open[index < BOOTS_UNFOLDED] { (boot.rows(run, id, span)) }
            }
            div.marks { @for step in steps { (mark(step, span)) } }
        } }
        p.aside.legend {
            @if !steps.is_empty() {
                span.key.inject {} "fault in place" span.key.heal {} "heal begins"
            }
            span.key.stuck {} "found stuck"
            span.note { "A stage has its own duration, then its time since power-on." }
        }
    }
}

fn step_row(step: &StepReport, span: Span) -> Markup {
    let kind = match step.kind {
        _ if !step.done => "stopped",
        StepKind::Inject => "inject",
        StepKind::Heal => "heal",
        StepKind::Expect | StepKind::Other => "other",
    };
    html! {
        div class={ "row step " (kind) } title=(Text(&step.text)) {
            span.label { (Text(&step.text)) }
            span.track { span.bar style=(span.between(step.began_s, step.ended_s)) {} }
            span.time { (time(Some(step.took_s()))) }
        }
    }
}

/// A line down the whole chart, at the moments that `outage_s` and `recovery_s` count from.
fn mark(step: &StepReport, span: Span) -> Markup {
    html! {
        @match step.kind {
            StepKind::Inject if step.done => span.mark.inject style=(span.at(step.ended_s)) {},
            StepKind::Heal => span.mark.heal style=(span.at(step.began_s)) {},
            _ => {},
        }
    }
}

impl Boot<'_> {
    fn last_advance(&self) -> f64 {
        self.stages.values().copied().fold(0.0, f64::max)
    }

    fn bar(&self, stage: Stage, span: Span) -> String {
        let reached = self.stages.get(&stage).copied();
        let began = stages::beginning(self.stages, stage);
        let ended = reached.map_or(self.until.unwrap_or(span.to), |at| self.power_on + at);
        span.between(self.power_on + began, ended)
    }

    fn rows(&self, run: &ScenarioReport, id: RunId, span: Span) -> Markup {
        let (name, durations) = (self.node.name.to_string(), stages::durations(self.stages));
        let finding = |stage| {
            let mut findings = run.findings.iter().enumerate();
            findings
                .find(|(_, it)| it.node == name && it.stage == stage && self.was_stuck_at(stage))
        };
        html! {
            summary.row {
                span.label { (name) @if let Some(number) = self.number { ", boot " (number) } }
                span.track {
                    span.bar style=(span.between(self.power_on, self.power_on + self.last_advance())) {}
                }
                span.time { (time(Some(self.last_advance()))) }
            }
            @for stage in stages::in_order(|it| self.stages.get(&it).copied()) {
                @let (reached, finding) = (self.stages.get(&stage).copied(), finding(stage));
                @if reached.is_some() || finding.is_some() {
                    div.row.stage.stuck[finding.is_some()] data-stage=(stage) {
                        span.label {
                            (stage)
                            @if let Some((index, finding)) = finding {
                                " " a href={ "#" (id.part("finding", index)) } { (finding.cause) }
                            }
                        }
                        span.track { span.bar style=(self.bar(stage, span)) {} }
                        span.time {
                            @if let Some(own) = durations.get(&stage) {
                                span.aside { "+" (time(Some(*own))) } " "
                            }
                            (time(reached))
                        }
                    }
                }
            }
        }
    }

    /// A finding does not say which boot it is of. It goes to each that ended at its stage, and if
    /// none did, to the latest.
    fn was_stuck_at(&self, stage: Stage) -> bool {
        let ended_there = |boot: &Boot| boot.still_needs() == Some(stage);
        ended_there(self) || (self.until.is_none() && !boots(self.node).any(|it| ended_there(&it)))
    }

    fn still_needs(&self) -> Option<Stage> {
        let has = |stage| self.stages.contains_key(&stage);
        let is_needed = |stage| stage == Stage::Ready || !has(Stage::Registered);
        (Stage::ALL.into_iter()).find(|stage| is_needed(*stage) && !has(*stage))
    }
}
