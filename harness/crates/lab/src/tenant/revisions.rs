//! Reads the revisions of a release from Helm's records.

use anyhow::Result;
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, api::ListParams};
use muster_collect::hosting::{RELEASE_RECORDS, release, revision_of};
use muster_scenario::ReleaseId;

use crate::cluster::ClusterApi;

/// Zero before the first install.
pub async fn latest_revision(cluster: &ClusterApi, release: &ReleaseId) -> Result<u32> {
    let (secrets, own) = records(cluster, release);
    let records = secrets.list_metadata(&own).await?.items;
    Ok(records.iter().filter_map(revision_of).max().unwrap_or(0))
}

/// What the latest revision did to the release's objects, in words.
pub async fn latest_changes(cluster: &ClusterApi, release: &ReleaseId) -> Option<String> {
    let (secrets, own) = records(cluster, release);
    release::changes(&secrets.list(&own).await.ok()?.items)
}

fn records(cluster: &ClusterApi, release: &ReleaseId) -> (Api<Secret>, ListParams) {
    let own = ListParams::default()
        .fields(RELEASE_RECORDS)
        .labels(&format!("name={}", release.name));
    (
        Api::namespaced(cluster.client.clone(), &release.namespace),
        own,
    )
}
