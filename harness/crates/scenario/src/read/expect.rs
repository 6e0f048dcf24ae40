//! The `expect` step.

use std::collections::BTreeMap;

use muster_core::{Cause, Cluster, Stage};
use serde_json::Value;
use serde_saphyr::{Location, Spanned};

use super::{
    objects,
    steps::{choices, nodes, refuse},
};
use crate::{
    Objects, Scenario,
    error::{Checked, Problem},
    model::expect::{Expect, Outcome, PoolCount, Stuck},
    raw::{self, Field, each},
    with_facts,
};

pub fn step(expect: raw::Expect, at: Location, scenario: &Scenario) -> Checked<Expect> {
    let chosen = || nodes(&expect.nodes, at, scenario);
    let reach = |stage: Field<Stage>| {
        let (stage, nodes) = (stage.get()?, chosen()?);
        Ok(Outcome::Reach { stage, nodes })
    };
    let stuck = |stage: Field<Stage>| {
        let (stage, shows) = (stage.get()?, expect.shows.iter().flat_map(each));
        let cause = expect
            .cause
            .as_ref()
            .map(|it| cause_at(it, stage, scenario));
        Ok(Outcome::Stuck(Stuck {
            stage,
            cause: cause.transpose()?,
            nodes: chosen()?,
            shows: shows.map(|(phrase, _)| phrase.to_owned()).collect(),
        }))
    };
    let between = |stages| {
        let (from, to) = two_stages(stages)?;
        Ok(Outcome::Between {
            nodes: chosen()?,
            from,
            to,
        })
    };
    let object = |object| {
        Ok(Outcome::Objects(Objects {
            has: expect.has.as_ref().map(subset).transpose()?,
            count: count(&expect.count, &expect.absent)?,
            ..objects::selection(object, scenario.workers.join)?
        }))
    };
    let running = |pod| objects::running(pod, scenario.workers.join);
    let answers = |cluster: Field<Cluster>| cluster.get().map(Outcome::Answers);
    let silent = |cluster: Field<Cluster>| cluster.get().map(Outcome::Silent);
    let outcomes = [
        ("`reach`", expect.reach.map(reach)),
        ("`stuck`", expect.stuck.map(stuck)),
        ("`between`", expect.between.map(between)),
        ("`object`", expect.object.map(object)),
        ("`running`", expect.running.map(running)),
        ("`pool`", expect.pool.map(pool)),
        ("`answers`", expect.answers.map(answers)),
        ("`silent`", expect.silent.map(silent)),
    ];
    let mut outcomes = (outcomes.into_iter()).filter_map(|(key, outcome)| Some((key, outcome?)));
    let (Some((key, outcome)), None) = (outcomes.next(), outcomes.next()) else {
        let message = format!("`expect` takes exactly one of {}", choices(raw::OUTCOMES));
        return Err(Problem::at(at, message));
    };
    let outcome = outcome?;
    if !matches!(outcome, Outcome::Stuck(_)) {
        refuse(expect.cause.as_ref().map(|text| &text.0), "cause", key)?;
        refuse(expect.shows.as_ref(), "shows", key)?;
    }
    if !matches!(outcome, Outcome::Objects(_)) {
        refuse(expect.has.as_ref(), "has", key)?;
        refuse(expect.count.as_ref().map(|text| &text.0), "count", key)?;
        refuse(expect.absent.as_ref(), "absent", key)?;
    }
    if matches!(outcome, Outcome::Between { .. }) {
        refuse(expect.hold.as_ref().map(|text| &text.0), "for", key)?;
    }
    if !matches!(
        outcome,
        Outcome::Stuck(_) | Outcome::Reach { .. } | Outcome::Between { .. }
    ) {
        refuse(expect.nodes.as_ref(), "nodes", key)?;
    }
    let within = expect.within.duration("within")?;
    let hold = expect.hold.map(|it| it.duration("for")).transpose()?;
    Ok(Expect {
        outcome,
        within,
        hold,
    })
}

fn cause_at(text: &Field<Cause>, stage: Stage, scenario: &Scenario) -> Checked<Cause> {
    let cause = text.get()?;
    // A worker gets the cause of control planes that have not come as far as their API server.
    let may_inherit = scenario.workers.join == Cluster::Management
        && stage == Stage::ApiReached
        && cause.stages().iter().any(|it| *it.start() < stage);
    if cause.can_hold_at(stage) || may_inherit {
        return Ok(cause);
    }
    Err(text.problem(format!(
        "{cause} never holds a node at `{stage}`, only at {}",
        cause.stages_in_words()
    )))
}

fn two_stages(raw: Spanned<Vec<Field<Stage>>>) -> Checked<(Stage, Stage)> {
    let stages = raw
        .value
        .iter()
        .map(Field::get)
        .collect::<Checked<Vec<_>>>()?;
    let message = match stages[..] {
        [from, to] if from < to => return Ok((from, to)),
        [from, to] => format!("{to} does not come after {from}"),
        _ => "`between` takes two stages, as in `[csr-created, csr-approved]`".into(),
    };
    Err(Problem::at(raw.referenced, message))
}

fn subset(raw: &Spanned<raw::KubeYaml>) -> Checked<Value> {
    let refusal = |message: String| Problem::at(raw.referenced, message);
    if !raw.value.0.is_object() {
        return Err(refusal("`has` takes keys and values".into()));
    }
    with_facts(&raw.value.0, &|_| String::new()).map_err(refusal)?;
    Ok(raw.value.0.clone())
}

fn count(
    count: &Option<raw::Number<0, 10000>>,
    absent: &Option<Spanned<bool>>,
) -> Checked<Option<u16>> {
    match count {
        Some(count) => refuse(absent.as_ref(), "absent", "`count`")
            .and_then(|()| count.number("count").map(Some)),
        None => Ok(absent.as_ref().and_then(|it| it.value.then_some(0))),
    }
}

fn pool(raw: Spanned<raw::Pool>) -> Checked<Outcome> {
    let pool = raw.value;
    let given = [pool.replicas, pool.ready, pool.overdue, pool.replaced];
    let mut counts = BTreeMap::new();
    for (count, text) in PoolCount::ALL.into_iter().zip(given) {
        if let Some(text) = text {
            counts.insert(count, text.number(&count.to_string())?);
        }
    }
    if counts.is_empty() {
        let message = "`pool` needs one of replicas, ready, overdue or replaced";
        return Err(Problem::at(raw.referenced, message));
    }
    Ok(Outcome::Pool(counts))
}
