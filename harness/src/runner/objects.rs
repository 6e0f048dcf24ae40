//! The steps that send objects, look at them, or run a command in a pod.

use std::collections::BTreeMap;

use anyhow::anyhow;
use muster_core::{Error, Result, printable};
use muster_lab::lab::Lab;
use muster_scenario::{Apply, Exec, Objects, with_facts};

use super::{judge, poll};

/// How much of a command's output a failure quotes, from its end.
const QUOTED_CHARS: usize = 400;

pub async fn apply(lab: &Lab, apply: &Apply) -> Result<()> {
    let mut secrets = BTreeMap::new();
    for (name, from) in &apply.secrets {
        let value = lab
            .api(from.cluster)
            .await?
            .secret_value(&from.namespace, &from.place)
            .await?;
        // It may end up in an object that is no Secret, and so in the evidence.
        lab.context.evidence.redactor.learn(&value);
        secrets.insert(name, value);
    }
    let manifests = apply.filled(&|it| lab.fact(it), &secrets);
    for manifest in manifests.map_err(|why| Error::failed(anyhow!(why)))? {
        lab.api(apply.cluster).await?.apply(&manifest).await?;
    }
    Ok(())
}

/// Fails unless they are as expected now.
pub async fn look(lab: &Lab, expected: &Objects) -> Result<()> {
    let found = lab.api(expected.cluster).await?.list(expected).await?;
    let found = found
        .iter()
        .map(serde_json::to_value)
        .collect::<Result<Vec<_>, _>>()?;
    let has = expected
        .has
        .as_ref()
        .map(|it| with_facts(it, &|it| lab.fact(it)));
    let verdict = has
        .transpose()
        .and_then(|has| judge::objects(&found, has.as_ref(), expected.count));
    verdict.map_err(|why| Error::failed(anyhow!(printable(&why))))
}

pub async fn exec(lab: &Lab, exec: &Exec) -> Result<()> {
    let run = async || {
        let ran = lab.api(exec.cluster).await?.exec(exec).await?;
        let lacking = exec.shows.iter().find(|it| !ran.output.contains(*it));
        let why = match (ran.failure, lacking) {
            (Some(failure), _) => format!("it fails: {failure}"),
            (None, Some(phrase)) => format!("its output does not show `{phrase}`"),
            (None, None) => return Ok(()),
        };
        let output = lab.context.evidence.redactor.text(ran.output.trim());
        let skipped = output.chars().count().saturating_sub(QUOTED_CHARS);
        let end: String = output.chars().skip(skipped).collect();
        Err(Error::failed(anyhow!(printable(&format!(
            "{why}; it printed {end:?}"
        )))))
    };
    poll::until(exec.within.mul_f64(lab.context.time_scale), run).await
}
