//! Reads how a worker is to join from the Talos configuration that Cluster API has for it.

use anyhow::{Context, Result, anyhow};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{
    guest::Join,
    net::address::{GATEWAY, TENANT},
};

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

/// Cozystack's names cluster IPs of the management cluster, to which a lab's workers have no route.
pub fn with_lab_addresses(data: String) -> String {
    let mut documents: Vec<Value> = serde_saphyr::from_multiple(&data).unwrap_or_default();
    let given = documents.clone();
    for (path, address) in [
        ("/machine/network/nameservers/0", GATEWAY),
        ("/machine/network/extraHostEntries/0/ip", TENANT),
    ] {
        let places = documents.iter_mut().filter_map(|it| it.pointer_mut(path));
        places.for_each(|place| *place = json!(address));
    }
    if documents == given {
        return data;
    }
    let texts: Vec<_> = documents.iter().map(Value::to_string).collect();
    texts.join("\n---\n")
}

#[cfg(test)]
mod tests {
    use muster_scenario::Layout;

    use super::*;
    use crate::tenant::throwaway_join;

    #[test]
    fn cluster_ips_give_way_to_the_labs_addresses() {
        let data = "machine: {network: {nameservers: [10.96.0.10], extraHostEntries: [{ip: 10.96.7.7, aliases: [a]}]}}";
        let fitted: Value = serde_json::from_str(&with_lab_addresses(data.into())).unwrap();
        let network = json!({"nameservers": [GATEWAY], "extraHostEntries": [{"ip": TENANT, "aliases": ["a"]}]});
        assert_eq!(fitted["machine"]["network"], network);
    }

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
