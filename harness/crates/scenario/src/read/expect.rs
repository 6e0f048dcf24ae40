//! The `expect` step.

use std::collections::BTreeMap;

use muster_core::{Cluster, Stage};
use serde_saphyr::{Location, Spanned};

use super::{
    objects,
    steps::{nodes, refuse},
};
use crate::{
    Scenario,
    error::{Checked, Problem},
    model::expect::{Expect, Outcome, PoolCount, Stuck},
    raw::{self, Field, each, optional},
};

pub fn step(expect: raw::Expect, at: Location, scenario: &Scenario) -> Checked<Expect> {
    let chosen = || nodes(&expect.nodes, at, scenario);
    let reach = |stage: Field<Stage>| {
        let (stage, nodes) = (stage.get()?, chosen()?);
        Ok(Outcome::Reach { stage, nodes })
    };
    let stuck = |stage: Field<Stage>| {
        let shows = expect.shows.iter().flat_map(each);
        Ok(Outcome::Stuck(Stuck {
            stage: stage.get()?,
            cause: optional(&expect.cause)?,
            nodes: chosen()?,
            shows: shows.map(|(phrase, _)| phrase.to_owned()).collect(),
        }))
    };
    let running = |pod| objects::running(pod, scenario.workers.join);
    let answers = |cluster: Field<Cluster>| cluster.get().map(Outcome::Answers);
    let silent = |cluster: Field<Cluster>| cluster.get().map(Outcome::Silent);
    let outcomes = [
        ("`reach`", expect.reach.map(reach)),
        ("`stuck`", expect.stuck.map(stuck)),
        ("`running`", expect.running.map(running)),
        ("`pool`", expect.pool.map(pool)),
        ("`answers`", expect.answers.map(answers)),
        ("`silent`", expect.silent.map(silent)),
    ];
    let mut outcomes = (outcomes.into_iter()).filter_map(|(key, outcome)| Some((key, outcome?)));
    let (Some((key, outcome)), None) = (outcomes.next(), outcomes.next()) else {
        let message =
            "`expect` takes exactly one of reach, stuck, running, pool, answers or silent";
        return Err(Problem::at(at, message));
    };
    let outcome = outcome?;
    if !matches!(outcome, Outcome::Stuck(_)) {
        refuse(expect.cause.as_ref().map(|text| &text.0), "cause", key)?;
        refuse(expect.shows.as_ref(), "shows", key)?;
    }
    if !matches!(outcome, Outcome::Stuck(_) | Outcome::Reach { .. }) {
        refuse(expect.nodes.as_ref(), "nodes", key)?;
    }
    let within = expect.within.duration("within")?;
    Ok(Expect { outcome, within })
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
