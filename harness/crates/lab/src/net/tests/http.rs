//! The registry and the POST server, as a guest sees them.

use std::{fs, sync::mpsc};

use muster_images::Cache;
use serde_json::json;
use tempfile::TempDir;

use super::{ONE, at, network, noise, stack::Guest};
use crate::net::{PullThrough, address::GATEWAY};

const MANIFEST: &str = r#"{"layers":[]}"#;
const INDEX: &str = r#"{"mediaType":"application/x-index"}"#;

fn digest(digit: &str) -> String {
    format!("sha256:{}", digit.repeat(64))
}

/// A layout whose one blob has `reference` as its name.
fn layout(reference: &str, digit: &str, blob: &[u8]) -> TempDir {
    let dir = TempDir::new().unwrap();
    let blobs = dir.path().join("blobs/sha256");
    fs::create_dir_all(&blobs).unwrap();
    fs::write(blobs.join(digit.repeat(64)), blob).unwrap();
    let annotations = json!({"org.opencontainers.image.ref.name": reference});
    let index = json!({"manifests": [{"digest": digest(digit), "annotations": annotations}]});
    fs::write(dir.path().join("index.json"), index.to_string()).unwrap();
    dir
}

async fn request(guest: &mut Guest, line: &str, headers: &str, body: &[u8]) -> (String, Vec<u8>) {
    let length = body.len();
    let head = format!("{line} HTTP/1.1\r\nhost: lab\r\ncontent-length: {length}\r\n{headers}\r\n");
    let request = [head.as_bytes(), body].concat();
    let mut reply = guest.call(ONE, at(GATEWAY, 80), &request).await.unwrap();
    let body = reply.split_off(reply.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4);
    (String::from_utf8(reply).unwrap(), body)
}

#[tokio::test]
async fn the_registry_finds_manifests_and_refuses_the_rest() {
    let layouts = [
        layout("a/b:v1", "1", MANIFEST.as_bytes()),
        layout("up.example:5000/a/b:v1", "2", INDEX.as_bytes()),
    ];
    let network = network();
    let _service = network
        .serve_registry(&layouts.each_ref().map(|it| it.path().to_owned()), None)
        .unwrap();
    let mut guest = Guest::attach(&network, ONE);
    let by_digest = format!("GET /v2/a/b/manifests/{}", digest("2"));
    let missing = format!("GET /v2/a/b/blobs/{}", digest("3"));
    let digest_header = format!("docker-content-digest: {}", digest("1"));
    for (line, status, in_head, in_body) in [
        ("GET /v2/", 200, "registry/2.0", "{}"),
        ("GET /v2/a/b/manifests/v1", 200, &digest_header, MANIFEST),
        ("HEAD /v2/a/b/manifests/v1", 200, "content-length: 13", ""),
        (
            "GET /v2/a/b/manifests/v1?ns=other",
            200,
            "manifest.v1+json",
            MANIFEST,
        ),
        (
            "GET /v2/a/b/manifests/v1?ns=up.example%3A5000",
            200,
            "",
            INDEX,
        ),
        (&by_digest, 200, "content-type: application/x-index", INDEX),
        ("GET /v2/a/b/manifests/v2", 404, "", "MANIFEST_UNKNOWN"),
        (&missing, 404, "", "BLOB_UNKNOWN"),
        ("GET /v2/a/blobs/sha256:..", 400, "", "DIGEST_INVALID"),
        ("GET /v2/a/blobs/../../index.json", 404, "", "NAME_UNKNOWN"),
        ("PUT /v2/a/b/manifests/v1", 405, "", "UNSUPPORTED"),
    ] {
        let (head, body) = request(&mut guest, line, "", b"").await;
        assert!(
            head.starts_with(&format!("HTTP/1.1 {status}")),
            "{line}: {head}"
        );
        assert!(head.contains(in_head), "{line}: {head}");
        assert_eq!(body.is_empty(), in_body.is_empty(), "{line}");
        assert!(String::from_utf8(body).unwrap().contains(in_body), "{line}");
    }
}

#[tokio::test]
async fn the_registry_streams_a_blob_whole_or_in_part() {
    let blob = noise(6_000_000);
    let layout = layout("a:v1", "1", &blob);
    let network = network();
    let _service = network
        .serve_registry(&[layout.path().into()], None)
        .unwrap();
    let mut guest = Guest::attach(&network, ONE);
    let line = format!("GET /v2/a/blobs/{}", digest("1"));
    for (range, in_head, expected) in [
        ("", "200 OK", &blob[..]),
        (
            "range: bytes=5000000-\r\n",
            "bytes 5000000-5999999/6000000",
            &blob[5_000_000..],
        ),
        ("range: bytes=10-19\r\n", "206 Partial", &blob[10..20]),
        ("range: bytes=-5\r\n", "206 Partial", &blob[5_999_995..]),
        ("range: bytes=6000000-\r\n", "416 Range", &[]),
    ] {
        let (head, body) = request(&mut guest, &line, range, b"").await;
        assert!(head.contains(in_head), "{range}{head}");
        assert!(body == expected, "{range}");
    }
}

#[tokio::test]
async fn the_registry_turns_to_its_upstream_for_what_the_layouts_lack() {
    let dir = TempDir::new().unwrap();
    let cache = Cache::at(dir.path().into()).unwrap();
    let (sink, failures) = mpsc::channel();
    let upstream = PullThrough::new(cache, &[], move |image, _| {
        sink.send(image.to_owned()).unwrap()
    });
    let network = network();
    let _service = network.serve_registry(&[], Some(upstream)).unwrap();
    let mut guest = Guest::attach(&network, ONE);
    let (head, _) = request(&mut guest, "GET /v2/a/manifests/v1", "", b"").await;
    assert!(head.contains("404"), "{head}");
    assert_eq!(failures.try_recv().unwrap(), "registry.lab/a:v1");
}

#[tokio::test]
async fn posts_reach_the_sink_unless_they_are_too_large() {
    let network = network();
    let (sink, posts) = mpsc::channel();
    let _service = network.serve_posts(80, move |path, peer, body| {
        sink.send((path.to_owned(), peer, body)).unwrap()
    });
    let mut guest = Guest::attach(&network, ONE);
    let events = noise(300_000);
    let (head, _) = request(&mut guest, "POST /audit?timeout=30s", "", &events).await;
    assert!(
        head.contains("200 OK") && head.contains("connection: close"),
        "{head}"
    );
    assert!(posts.try_recv().unwrap() == ("/audit".into(), ONE, events.into()));

    let (head, _) = request(&mut guest, "POST /audit", "", &vec![0; (8 << 20) + 1]).await;
    assert!(head.contains("413"), "{head}");
    assert!(posts.try_recv().is_err());
}
