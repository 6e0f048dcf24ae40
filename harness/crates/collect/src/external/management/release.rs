//! A tenant's Helm release and its token Jobs, as they stand.

use anyhow::Context;
use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{Pod, Secret},
};
use kube::{Api, Client, ResourceExt, api::ListParams, core::PartialObjectMeta};
use muster_core::{
    Result,
    state::{Release, ReleaseStatus, TokenJob},
};

use super::Tenant;
use crate::{
    api::plain,
    external::{list::list, redact::without_data},
    hosting::{RELEASE_RECORDS, jobs, release::latest, revision_of},
    watch::Objects,
};

/// The revision to go by, and a word on one that is under way. `None` if Helm has no record.
pub async fn history(
    client: &Client,
    tenant: &Tenant,
    secrets: &[Secret],
) -> Result<Option<(Release, Option<String>)>> {
    let own = format!("name={}", tenant.release);
    let own = ListParams::default().fields(RELEASE_RECORDS).labels(&own);
    let labels = list(Api::namespaced(client.clone(), &tenant.namespace), own).await?;
    // Each record holds the whole chart, and a failing release can have thousands.
    let hollow = |it: PartialObjectMeta<Secret>| Secret {
        metadata: it.metadata,
        ..Secret::default()
    };
    let mut records: Vec<_> = labels.into_iter().map(hollow).collect();
    records.sort_by_key(revision_of);
    let api = Api::namespaced(client.clone(), &tenant.namespace);
    let Some(mut release) = take_latest(&api, &mut records).await? else {
        return Ok(None);
    };
    let mut progress = None;
    if release.status == ReleaseStatus::Pending {
        let waiting = release.token_hook.as_ref().filter(|hook| !hook.started);
        let hook = waiting.map(|hook| format!(", and has not run the token hook {}", hook.name));
        progress = Some(format!(
            "revision {} of {} is under way{}",
            release.revision,
            release.name,
            hook.as_deref().unwrap_or_default()
        ));
        // Flux tries again within seconds, so a release that times out is nearly always pending.
        if hook.is_some()
            && let Some(before) = take_latest(&api, &mut records).await?
            && before.status == ReleaseStatus::Failed
        {
            release = before;
        }
    }
    release.description = without_data(&release.description, secrets);
    Ok(Some((release, progress)))
}

async fn take_latest(api: &Api<Secret>, records: &mut Vec<Secret>) -> Result<Option<Release>> {
    let Some(name) = records.pop().map(|record| record.name_any()) else {
        return Ok(None);
    };
    let record = api.get(&name).await.map_err(plain)?;
    let release = latest(records.iter().chain([&record]));
    let release = release.with_context(|| format!("Helm's record {name} cannot be read"))?;
    Ok(Some(release))
}

/// Those of its release, and those that read its `source`: Helm does not mark a hook as its own.
pub async fn token_jobs(
    client: &Client,
    tenant: &Tenant,
    source: Option<&String>,
) -> Result<Vec<TokenJob>> {
    let namespace = &tenant.namespace;
    let all = Api::<Job>::namespaced(client.clone(), namespace);
    let is_own = |job: &&Job| {
        let reads_source = source.is_some_and(|name| jobs::needed_secrets(job).contains(name));
        jobs::writes_token(job) && (reads_source || tenant.has_in_release(*job))
    };
    let mut found = Vec::new();
    for job in list(all, ListParams::default())
        .await?
        .iter()
        .filter(is_own)
    {
        let own = format!("{}={}", jobs::OWNER_LABEL, job.uid().unwrap_or_default());
        let pods = Api::namespaced(client.clone(), namespace);
        let pods = list(pods, ListParams::default().labels(&own)).await?;
        found.extend(over_all_pods(job, pods));
    }
    Ok(found)
}

/// A Job that does not restart its container has a pod for each try.
fn over_all_pods(job: &Job, mut pods: Vec<Pod>) -> Option<TokenJob> {
    pods.sort_by_key(ResourceExt::creation_timestamp);
    let mut whole = jobs::token_job(job, &Objects::new())?;
    for pod in pods {
        let one = jobs::token_job(job, &[(pod.name_any(), pod)].into())?;
        if let Some(mut crashes) = one.crashes {
            crashes.count += whole.crashes.map_or(0, |earlier| earlier.count);
            whole.crashes = Some(crashes);
        }
    }
    Some(whole)
}
