use serde_json::json;

use super::*;
use crate::Cache;
use crate::test_server::{Server, ok, reply};

const ARCHIVE: &[u8] = b"a chart";

/// A server that is both a registry and a chart repository, and stands in for `charts.example`.
fn publisher() -> (Server, Registries, tempfile::TempDir) {
    let sha256 = digest::of_bytes(ARCHIVE);
    let index = format!(
        "entries:
  web:
    - {{version: 1.10.0, urls: [web-1.10.0.tgz], digest: '{sha256}'}}
    - {{version: 1.2.0, urls: [web-1.10.0.tgz], digest: '{}'}}
    - {{version: 1.1.0, urls: ['https://elsewhere.example/web.tgz']}}
",
        digest::of_bytes(b"another")
    );
    let layer = json!({"mediaType": CHART_LAYER, "digest": format!("sha256:{sha256}")});
    let server = Server::start(move |request| match &*request.path {
        "/stable/index.yaml" => ok(index.as_bytes()),
        "/stable/web-1.10.0.tgz" => ok(ARCHIVE),
        "/v2/team/web/manifests/1.0.0_b1" => ok(json!({"layers": [layer]}).to_string().as_bytes()),
        "/v2/team/web/manifests/2.0.0" => ok(br#"{"layers": []}"#),
        path if path == format!("/v2/team/web/blobs/sha256:{sha256}") => ok(ARCHIVE),
        _ => reply(404, &[], b""),
    });
    let dir = tempfile::tempdir().unwrap();
    let upstream = format!("charts.example={}", server.url).parse().unwrap();
    let registries = Registries::new(Cache::at(dir.path().into()).unwrap(), &[upstream]);
    (server, registries, dir)
}

#[test]
fn a_chart_is_downloaded_once() {
    let (server, registries, _dir) = publisher();
    for (repository, version) in [
        ("https://charts.example/stable/", "v1.10.0"),
        ("oci://charts.example/team", "1.0.0+b1"),
    ] {
        let chart = RemoteChart::new(repository, "web", version).unwrap();
        assert_eq!(
            fs::read(registries.chart(&chart).unwrap()).unwrap(),
            ARCHIVE
        );
        let requests = server.requests().len();
        registries.chart(&chart).unwrap();
        assert_eq!(server.requests().len(), requests);
    }
}

#[test]
fn a_chart_that_cannot_be_had_says_why() {
    let (_server, registries, _dir) = publisher();
    let stable = "https://charts.example/stable";
    for (repository, name, version, why) in [
        (stable, "web", "1.2.0", "and the index has"),
        (stable, "web", "1.1.0", "--registry elsewhere.example"),
        (stable, "web", "9.0.0", "it lists 1.10.0, 1.2.0"),
        (stable, "db", "1.0.0", "no chart of that name"),
        (stable, "web", "1.x", "not an exact version"),
        (stable, "../web", "1.0.0", "not the name of a chart"),
        ("oci://charts.example/team", "web", "2.0.0", "no Helm chart"),
        (
            "https://other.example",
            "web",
            "1.0.0",
            "--registry other.example",
        ),
        (
            "https://me:pw@charts.example",
            "web",
            "1.0.0",
            "credentials",
        ),
    ] {
        let fetched =
            RemoteChart::new(repository, name, version).and_then(|it| registries.chart(&it));
        let error = format!("{:#}", fetched.unwrap_err());
        assert!(error.contains(why), "{error}");
    }
}
