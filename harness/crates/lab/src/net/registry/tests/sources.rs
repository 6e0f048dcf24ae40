//! Which source answers, and what is said when none can.

use super::*;

const INDEX: &[u8] = br#"{"manifests":[]}"#;
const LIST: &[u8] = br#"{"mediaType":"application/vnd.docker.distribution.manifest.list.v2+json"}"#;
const LAYER: &[u8] = b"0123456789";

fn world() -> World {
    World::new(|line, stream| {
        let (status, body) = match line.rsplit('/').next().unwrap() {
            "index" => ("200 OK", INDEX),
            "list" => ("200 OK", LIST),
            "portal" => ("200 OK", &b"<html>"[..]),
            last if last == digest(LAYER) => ("200 OK", LAYER),
            _ => ("404 Not Found", &[][..]),
        };
        send(stream, status, body.len(), body);
    })
}

#[tokio::test]
async fn an_image_is_pulled_as_containerd_does_and_then_needs_no_upstream() {
    let world = world();
    for _ in 0..2 {
        let registry = world.registry(&[]);
        let get = async |method: &str, path: &str| {
            let line = format!("{method} /v2/a/b/{path}?ns=own.example");
            ask(&registry, &line, "").await.with("200 OK")
        };
        for (tag, document, kind) in [("index", INDEX, "index.v1"), ("list", LIST, "list.v2")] {
            get("HEAD", &format!("manifests/{tag}"))
                .await
                .with(&format!("{kind}+json\r\n"))
                .with(&format!("docker-content-digest: {}", digest(document)))
                .with(&format!("content-length: {}", document.len()));
            let answer = get("GET", &format!("manifests/{}", digest(document))).await;
            assert_eq!(answer.body().await.unwrap(), document);
        }
        let blob = format!("blobs/{}", digest(LAYER));
        get("HEAD", &blob).await.with("content-length: 10\r\n");
        assert_eq!(get("GET", &blob).await.body().await.unwrap(), LAYER);
    }
    let expected = [
        "GET /v2/a/b/manifests/index".to_owned(),
        "GET /v2/a/b/manifests/list".to_owned(),
        format!("HEAD /v2/a/b/blobs/{}", digest(LAYER)),
        format!("GET /v2/a/b/blobs/{}", digest(LAYER)),
    ];
    assert_eq!(world.asked(), expected);
    assert!(world.failures().is_empty());

    let line = format!("GET /v2/c/blobs/{}?ns=own.example", digest(LAYER));
    let part = ask(&world.registry(&[]), &line, "range: bytes=7-\r\n").await;
    assert_eq!(part.with("206 Partial").body().await.unwrap(), b"789");
}

#[tokio::test]
async fn a_layout_wins_over_the_cache_and_the_upstream() {
    let world = world();
    let line = "GET /v2/a/manifests/list?ns=own.example";
    ask(&world.registry(&[]), line, "").await.with("list.v2");

    let name = json!({"org.opencontainers.image.ref.name": "own.example/a:list"});
    let entries = json!([{"digest": digest(INDEX), "annotations": name}]);
    let layout = layout(entries, &[INDEX, LAYER]);
    let registry = world.registry(&[layout.path().into()]);
    assert_eq!(ask(&registry, line, "").await.body().await.unwrap(), INDEX);
    let line = format!("GET /v2/a/blobs/{}?ns=own.example", digest(LAYER));
    assert_eq!(ask(&registry, &line, "").await.body().await.unwrap(), LAYER);
    assert_eq!(world.asked().len(), 1);
}

#[tokio::test]
async fn a_host_that_is_not_allowed_gets_no_request() {
    let world = world();
    let registry = world.registry(&[]);
    let unlisted = world.url.trim_start_matches("http://");
    let blob = format!("blobs/{}", digest(LAYER));
    for line in [
        format!("GET /v2/a/manifests/index?ns={unlisted}"),
        "GET /v2/a/manifests/index".to_owned(),
        format!("GET /v2/a/{blob}?ns={unlisted}"),
        format!("HEAD /v2/a/{blob}"),
    ] {
        ask(&registry, &line, "").await.with("404 Not Found");
    }
    assert!(world.asked().is_empty());
    let failures = world.failures();
    let refused = format!("{unlisted}/a:index: {unlisted} is not among the registries");
    assert!(failures[0].starts_with(&refused), "{failures:?}");
    assert!(failures[1].starts_with("registry.lab/a:index: it is not among"));
}

#[tokio::test]
async fn a_malformed_request_reaches_neither_the_upstream_nor_the_disk() {
    let world = world();
    let registry = world.registry(&[]);
    for target in [
        "../../a/manifests/index?ns=own.example",
        "a/%2e%2e/manifests/index?ns=own.example",
        "/a/manifests/index?ns=own.example",
        "a/manifests/..?ns=own.example",
        "a/manifests/index%3Fb?ns=own.example",
        "a/manifests/index?ns=own.example/b",
        "a/manifests/index?ns=b@own.example",
        "a/manifests/index?ns=",
        "a/tags/list?ns=own.example",
    ] {
        let line = format!("GET /v2/{target}");
        ask(&registry, &line, "").await.with("404 Not Found");
    }
    assert!(world.asked().is_empty() && world.failures().is_empty());
    assert_eq!(fs::read_dir(world.cache.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn the_guest_and_the_caller_both_hear_of_each_failure() {
    let world = world();
    let registry = world.registry(&[]);
    let blob = format!("blobs/{}", digest(b"absent"));
    for (path, status, code, image, cause) in [
        ("manifests/v1", "404", "MANIFEST_UNKNOWN", "a:v1: ", "404"),
        ("manifests/v1", "404", "MANIFEST_UNKNOWN", "a:v1: ", "404"),
        (
            "manifests/portal",
            "502",
            "UNAVAILABLE",
            "a:portal: ",
            "OCI",
        ),
        (&blob, "404", "BLOB_UNKNOWN", "a: ", "the blob sha256:"),
    ] {
        let answer = ask(&registry, &format!("GET /v2/a/{path}?ns=own.example"), "").await;
        let body = answer.with(&format!("HTTP/1.1 {status}")).body().await;
        let document: Value = serde_json::from_slice(&body.unwrap()).unwrap();
        assert_eq!(document["errors"][0]["code"], code);
        let told = world.failures.lock().unwrap().pop().unwrap();
        assert!(told.starts_with(&format!("own.example/{image}")), "{told}");
        assert!(told.contains(cause), "{told}");
    }
}
