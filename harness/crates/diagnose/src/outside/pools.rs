//! What Cluster API says of workers that have left no other trace.

use muster_core::{Cause, Finding, Stage, Undecided, printable, state::Pool};

use crate::{
    case::Explanation,
    evidence::{Source, evidence, shorten},
    remedy::Shell,
};

pub fn finding(pool: &Pool) -> Option<Finding> {
    let obstacle = shorten(pool.obstacle.as_ref()?);
    let evidence = vec![evidence!(Source::Pool(pool.name.clone()), "{obstacle}")];
    let explanation = Explanation::of(Cause::MachineNotProvisioned, evidence, false);
    Some(explanation.into_finding(worker_of(pool), Stage::Booted, Shell::default()))
}

/// A Machine that is late shows that a worker is stuck, but not where.
pub fn undecided(pool: &Pool) -> Option<Undecided> {
    let late = format!(
        "Machines whose health check has waited in vain for a Node: {}",
        pool.overdue
    );
    let stopped = pool
        .remediation_stopped
        .iter()
        .map(|why| format!("it replaces none, as {}", printable(why)));
    (pool.overdue > 0).then(|| Undecided {
        node: worker_of(pool),
        needs: Stage::Registered,
        evidence: [late].into_iter().chain(stopped).collect(),
        next: "the console log of such a Machine, for --log".to_owned(),
    })
}

fn worker_of(pool: &Pool) -> String {
    format!("a worker of {}", pool.name)
}
