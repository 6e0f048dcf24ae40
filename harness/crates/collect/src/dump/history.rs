//! What `helm history` would say of every release in a cluster.

use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use muster_core::printable;
use serde_json::Value;

use crate::hosting::{release::unpack, revision_of};

/// A line per revision. `None` if none of these Secrets is a record of Helm's.
pub fn of(secrets: &[Value]) -> Option<String> {
    let read = |secret: &Value| serde_json::from_value::<Secret>(secret.clone()).ok();
    let mut records: Vec<_> = secrets.iter().filter_map(read).collect();
    records.retain(|secret| secret.type_.as_deref() == Some("helm.sh/release.v1"));
    records.sort_by_key(|it| {
        (
            it.namespace(),
            it.labels().get("name").cloned(),
            revision_of(it),
        )
    });
    let lines: String = records.iter().filter_map(line).collect();
    (!lines.is_empty()).then_some(lines)
}

fn line(record: &Secret) -> Option<String> {
    let release = unpack(record)?;
    let text = |place| (release.pointer(place).and_then(Value::as_str)).unwrap_or("?");
    let line = format!(
        "{}/{}  revision {}  {}  {}  {}-{}  {}",
        text("/namespace"),
        text("/name"),
        release["version"],
        text("/info/last_deployed"),
        text("/info/status"),
        text("/chart/metadata/name"),
        text("/chart/metadata/version"),
        text("/info/description"),
    );
    Some(printable(&line) + "\n")
}
