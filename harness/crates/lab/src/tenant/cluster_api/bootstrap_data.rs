//! Reads how a worker is to join from the Talos configuration that Cluster API has for it.

use anyhow::{Context, Result, anyhow};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use crate::guest::Join;

/// The rest is as in `tenant`.
pub fn join(data: &str, tenant: &Join) -> Result<Join> {
    // A parser's message would quote a secret.
    let documents: Vec<Value> = serde_saphyr::from_multiple(data).unwrap_or_default();
    let text = |path: &str| {
        let found = documents.iter().find_map(|it| it.pointer(path)?.as_str());
        found.with_context(|| format!("the bootstrap data has no {}", path[1..].replace('/', ".")))
    };
    let ca = BASE64_STANDARD
        .decode(text("/cluster/ca/crt")?)
        .context("cluster.ca.crt")?;
    Ok(Join {
        server: text("/cluster/controlPlane/endpoint")?.to_owned(),
        ca: String::from_utf8_lossy(&ca).into_owned(),
        token: (text("/cluster/token")?.parse()).map_err(|why| anyhow!("cluster.token: {why}"))?,
        ..tenant.clone()
    })
}

#[cfg(test)]
mod tests {
    use muster_scenario::Layout;

    use super::*;
    use crate::tenant::throwaway_join;

    #[test]
    fn the_data_counts_over_what_muster_knows_of_the_tenant() {
        let tenant = throwaway_join(&Layout::built_in()).unwrap();
        let data = "kind: Other\n---\ncluster: {token: abcdef.0123456789abcdef, ca: {crt: YQ==}, \
                    controlPlane: {endpoint: 'https://b:1'}}";
        let read = join(data, &tenant).unwrap();
        assert_eq!(
            (read.token.id(), &*read.ca, &*read.server),
            ("abcdef", "a", "https://b:1")
        );
        let error = join(&data.replace("endpoint", "other"), &tenant)
            .err()
            .unwrap();
        assert_eq!(
            error.to_string(),
            "the bootstrap data has no cluster.controlPlane.endpoint"
        );
    }
}
