//! Layouts as other tools write them.

use super::*;

const OCI_INDEX: &str = "application/vnd.oci.image.index.v1+json";
const CONTAINERD: &str = "io.containerd.image.name";
const OCI: &str = "org.opencontainers.image.ref.name";
const MANIFEST: &[u8] = br#"{"layers":[]}"#;

/// Has no upstream, so the hosts that requests name are only names.
fn registry(layout: &TempDir) -> Arc<Sources> {
    Arc::new(Sources {
        layouts: super::store(&[layout.path().into()]),
        upstream: None,
    })
}

#[tokio::test]
async fn each_spelling_of_a_name_is_found() {
    let hub = "library/a/manifests/v1?ns=docker.io";
    let latest = "a/manifests/latest?ns=own.example";
    let pinned = |name: &str| json!({OCI: format!("{name}@{}", digest(MANIFEST))});
    let docker = json!({CONTAINERD: "docker.io/library/a:v1", OCI: "v1"});
    for (names, target, status) in [
        (docker.clone(), hub, "200 OK"),
        (docker, "library/a/manifests/v1?ns=own.example", "404 Not"),
        (json!({OCI: "index.docker.io/library/a:v1"}), hub, "200 OK"),
        (json!({OCI: "docker.io/a:v1"}), hub, "200 OK"),
        (json!({OCI: "a:v1"}), hub, "200 OK"),
        (json!({OCI: "v1"}), hub, "404 Not"),
        (json!({OCI: "own.example/a"}), latest, "200 OK"),
        (pinned("own.example/a:latest"), latest, "200 OK"),
        (pinned("own.example/a"), latest, "404 Not"),
        (
            json!({OCI: "registry.lab/a:v1"}),
            "a/manifests/v1",
            "200 OK",
        ),
    ] {
        let entries = json!([{"digest": digest(MANIFEST), "annotations": names}]);
        let layout = layout(entries, &[MANIFEST]);
        let answer = ask(&registry(&layout), &format!("GET /v2/{target}"), "").await;
        assert!(answer.head.contains(status), "{names} as {target}");
    }
}

#[tokio::test]
async fn an_index_is_served_if_it_has_a_name_and_searched_if_not() {
    let child = json!({"digest": digest(MANIFEST), "annotations": {OCI: "inner:v1"}});
    let index = json!({"manifests": [child]}).to_string().into_bytes();
    for (names, target, expected, kind) in [
        (json!({OCI: "outer:v1"}), "outer", &index[..], "index.v1"),
        (json!({}), "inner", MANIFEST, "manifest.v1"),
    ] {
        let entry = json!({"mediaType": OCI_INDEX, "digest": digest(&index), "annotations": names});
        let layout = layout(json!([entry]), &[&index, MANIFEST]);
        let registry = registry(&layout);
        let answer = ask(&registry, &format!("GET /v2/{target}/manifests/v1"), "").await;
        assert_eq!(answer.with(kind).body().await.unwrap(), expected);
        let child = format!("GET /v2/{target}/manifests/{}", digest(MANIFEST));
        ask(&registry, &child, "").await.with("200 OK");
    }
}

#[tokio::test]
async fn statuses_and_headers_are_as_the_specification_has_them() {
    let layout = layout(json!([]), &[MANIFEST]);
    let blob = format!("/v2/a/blobs/{}", digest(MANIFEST));
    let mirrored = format!("GET {blob}?ns=own.example%3A5000");
    let sha512 = format!("GET /v2/a/blobs/sha512:{}", "0".repeat(128));
    for (line, status, header) in [
        (format!("HEAD {blob}"), "200 OK", "content-length: 13"),
        (format!("PUT {blob}"), "405 Method", "allow: GET, HEAD"),
        (mirrored, "206 Partial", "oci-namespace: own.example:5000"),
        (sha512, "404 Not", "content-type: application/json"),
    ] {
        let answer = ask(&registry(&layout), &line, "range: bytes=1-2\r\n").await;
        answer.with(status).with(header);
    }
}
