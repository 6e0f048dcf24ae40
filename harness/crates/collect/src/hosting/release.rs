//! Reads the records that Helm keeps of a release, one Secret per revision.

use std::{cmp::Reverse, collections::BTreeMap, io::Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::read::GzDecoder;
use k8s_openapi::api::{batch::v1::Job, core::v1::Secret};
use kube::ResourceExt;
use muster_core::{
    printable,
    state::{Hook, Release, ReleaseStatus},
};
use serde_json::Value;

use super::jobs::{needed_secrets, writes_token};

const UNPACKED_LIMIT: u64 = 16 << 20;
/// It has a line for each object that Helm waited for, and the pool's may be the last.
const DESCRIPTION_CHARS: usize = 64_000;

pub fn latest<'a>(records: impl Iterator<Item = &'a Secret> + Clone) -> Option<Release> {
    let is_deployed = |record: &&Secret| {
        // Helm marks the old one before the new one.
        let status = record.labels().get("status");
        status.is_some_and(|status| status == "deployed" || status == "superseded")
    };
    let deployed = records
        .clone()
        .filter(is_deployed)
        .filter_map(revision_of)
        .max();
    let mut newest: Vec<_> = records.collect();
    newest.sort_by_key(|record| Reverse(revision_of(*record)));
    let read = |place: usize| {
        let record = *newest.get(place)?;
        of_record(&unpack(record)?, revision_of(record)?, deployed)
    };
    let mut release = read(0)?;
    // Flux retries for ever, so a release that cannot succeed is pending for most of the time.
    if release.status == ReleaseStatus::Pending
        && release.failures > 0
        && let Some(failed) = read(1)
    {
        release.description = failed.description;
    }
    Some(release)
}

/// `deployed` is the latest revision that was.
pub fn of_record(release: &Value, revision: u32, deployed: Option<u32>) -> Option<Release> {
    let status = match release["info"]["status"].as_str()? {
        "deployed" => ReleaseStatus::Deployed,
        "failed" => ReleaseStatus::Failed,
        _ => ReleaseStatus::Pending,
    };
    let resources = documents(release["manifest"].as_str()?);
    let of_kind = |kind| resources.iter().filter(move |it| it["kind"] == kind);
    let name = |resource: &Value| Some(resource["metadata"]["name"].as_str()?.to_owned());
    let jobs = of_kind("Job").filter_map(|job| serde_json::from_value::<Job>(job.clone()).ok());
    let mut pools = of_kind("WorkerPool").chain(of_kind("MachineDeployment"));
    let replicas = pools.find_map(|pool| pool["spec"]["replicas"].as_u64());
    let description = release["info"]["description"].as_str().unwrap_or_default();
    let ended = revision.saturating_sub(u32::from(status == ReleaseStatus::Pending));
    Some(Release {
        name: release["name"].as_str()?.to_owned(),
        revision,
        status,
        description: description.chars().take(DESCRIPTION_CHARS).collect(),
        failures: ended.saturating_sub(deployed.unwrap_or(0)),
        token_hook: release["hooks"]
            .as_array()
            .into_iter()
            .flatten()
            .find_map(token_hook),
        token_jobs: jobs
            .filter(writes_token)
            .map(|job| job.name_any())
            .collect(),
        secrets: of_kind("Secret").filter_map(name).collect(),
        workers: replicas.and_then(|replicas| replicas.try_into().ok()),
        is_other_chart: ["job", "memoryLimit"]
            .iter()
            .any(|key| release["chart"]["values"]["token"][key].is_null()),
    })
}

/// What the latest of these revisions did to the objects of the one before, in words.
pub fn changes(records: &[Secret]) -> Option<String> {
    let latest = records.iter().filter_map(revision_of).max()?;
    let manifest = |revision| {
        let record = records
            .iter()
            .find(|it| revision_of(*it) == Some(revision))?;
        Some(unpack(record)?["manifest"].as_str()?.to_owned())
    };
    let before = manifest(latest.saturating_sub(1)).unwrap_or_default();
    Some(format!(
        "revision {latest} {}",
        differences(&before, &manifest(latest)?)
    ))
}

fn differences(before: &str, after: &str) -> String {
    let by_name = |manifest| {
        let named = |it: Value| {
            Some((
                format!(
                    "{} {}",
                    it["kind"].as_str()?,
                    it["metadata"]["name"].as_str()?
                ),
                it,
            ))
        };
        documents(manifest)
            .into_iter()
            .filter_map(named)
            .collect::<BTreeMap<_, _>>()
    };
    let (before, after) = (by_name(before), by_name(after));
    let mut found = Vec::new();
    for (name, object) in &after {
        match before.get(name) {
            None => found.push(format!("added {name}")),
            Some(old) if old != object => found.push(format!("changed {name}")),
            Some(_) => {}
        }
    }
    let removed = before.keys().filter(|name| !after.contains_key(*name));
    found.extend(removed.map(|name| format!("removed {name}")));
    if found.is_empty() {
        return "changed no object".to_owned();
    }
    printable(&found.join(", "))
}

pub fn revision_of(record: &impl ResourceExt) -> Option<u32> {
    record.labels().get("version")?.parse().ok()
}

/// JSON, gzipped, in base64 once more than a Secret's data always is.
pub fn unpack(record: &Secret) -> Option<Value> {
    let packed = BASE64_STANDARD
        .decode(&record.data.as_ref()?.get("release")?.0)
        .ok()?;
    let mut json = Vec::new();
    let mut unpacking = GzDecoder::new(&packed[..]).take(UNPACKED_LIMIT);
    unpacking.read_to_end(&mut json).ok()?;
    serde_json::from_slice(&json).ok()
}

fn token_hook(hook: &Value) -> Option<Hook> {
    let manifest = documents(hook["manifest"].as_str()?).pop()?;
    let job = serde_json::from_value(manifest).ok().filter(writes_token)?;
    let phase = hook["last_run"]["phase"].as_str();
    Some(Hook {
        name: job.name_any(),
        events: serde_json::from_value(hook["events"].clone()).ok()?,
        started: phase.is_some_and(|phase| !phase.is_empty()),
        needs: needed_secrets(&job),
    })
}

/// As Helm reads them: `0644` is octal, and of a repeated key the last counts.
fn documents(manifest: &str) -> Vec<Value> {
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        legacy_octal_numbers: true,
    };
    serde_saphyr::from_multiple_with_options(manifest, options).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_manifest_may_have_file_modes_and_repeated_labels() {
        let read = super::documents("defaultMode: 0644\n---\napp: a\napp: b\n");
        assert_eq!(
            serde_json::json!(read),
            serde_json::json!([{"defaultMode": 420}, {"app": "b"}])
        );
    }

    #[test]
    fn two_manifests_differ_by_their_objects() {
        let job =
            |name, size| format!("---\n{{kind: Job, metadata: {{name: {name}}}, size: {size}}}\n");
        let before = job("a", 1) + &job("b", 1) + &job("c", 1);
        let after = job("a", 1) + &job("b", 2) + &job("d", 1);
        assert_eq!(
            super::differences(&before, &after),
            "changed Job b, added Job d, removed Job c"
        );
        assert_eq!(super::differences(&before, &before), "changed no object");
    }
}
