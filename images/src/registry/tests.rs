use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::TempDir;

use super::*;
use crate::test_server::{Request, Server, cut, ok, reply};

const LIST: &[u8] = br#"{"mediaType":"application/vnd.docker.distribution.manifest.list.v2+json"}"#;
const LAYER: &[u8] = b"0123456789";

struct Fixture {
    server: Server,
    dir: TempDir,
}

impl Fixture {
    fn new(answer: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> Self {
        Self {
            server: Server::start(answer),
            dir: TempDir::new().unwrap(),
        }
    }

    /// Shares nothing with an earlier one but the disk, as another process would.
    fn open(&self) -> Repository {
        let cache = Cache::at(self.dir.path().into()).unwrap();
        let upstream = format!("own.example={}", self.server.url).parse().unwrap();
        let (host, name) = ("own.example".parse().unwrap(), "a/b".parse().unwrap());
        let registries = Registries::new(cache, &[upstream]);
        registries.repository(&host, &name).unwrap()
    }

    fn asked(&self) -> usize {
        self.server.requests().len()
    }

    fn kept(&self) -> usize {
        let shelves = ["registry", "partial"].map(|it| fs::read_dir(self.dir.path().join(it)));
        shelves.into_iter().flatten().flatten().count()
    }
}

fn manifest(repository: &Repository, reference: &str) -> Result<Vec<u8>> {
    Ok(fs::read(repository.manifest(&reference.parse()?)?.path)?)
}

fn layer(repository: &Repository) -> Result<Vec<u8>> {
    let content = repository.blob(&Digest::of(LAYER), &|| true)?;
    Ok(fs::read(content.path)?)
}

fn image(request: &Request) -> Vec<u8> {
    match request.path.strip_prefix("/v2/a/b/") {
        Some(path) if path.starts_with("manifests/") => ok(LIST),
        Some(path) if path.starts_with("blobs/") => request.part_of(LAYER),
        _ => reply(404, &[], b""),
    }
}

fn redirect(to: &str) -> Vec<u8> {
    reply(307, &[&format!("Location: {to}")], b"")
}

/// Wants a token, and lets each be used twice.
fn guarded(answer: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> (Fixture, Server) {
    let tokens = Server::start(|request| {
        let field = ["token", "access_token"][request.repeat % 2];
        ok(format!(r#"{{"{field}":"t{}"}}"#, request.repeat).as_bytes())
    });
    let challenge = format!(
        r#"WWW-Authenticate: Bearer realm="{}/token",service="own",scope="repository:c:pull""#,
        tokens.url
    );
    let uses = Mutex::new(0);
    let fixture = Fixture::new(move |request| {
        let mut uses = uses.lock().unwrap();
        if request.header("authorization") != Some(&format!("Bearer t{}", *uses / 2)) {
            return reply(401, &[&challenge], b"");
        }
        *uses += 1;
        answer(request)
    });
    (fixture, tokens)
}

fn assert_fails(outcome: Result<Vec<u8>>, complaint: &str) -> Error {
    let error = outcome.unwrap_err();
    assert!(format!("{error:#}").contains(complaint), "{error:#}");
    error
}

#[test]
fn a_second_run_asks_for_nothing() {
    let fixture = Fixture::new(image);
    for _ in 0..2 {
        let repository = fixture.open();
        assert_eq!(manifest(&repository, "v1").unwrap(), LIST);
        let by_digest = manifest(&repository, &Digest::of(LIST).to_string());
        assert_eq!(by_digest.unwrap(), LIST);
        assert_eq!(repository.blob_size(&Digest::of(LAYER)).unwrap(), 10);
        assert_eq!(layer(&repository).unwrap(), LAYER);
    }
    let requests = fixture.server.requests();
    let methods: Vec<_> = requests.iter().map(|it| &it.method).collect();
    assert_eq!(methods, ["GET", "HEAD", "GET"]);
    for kind in ["index.v1", "manifest.v1", "list.v2", "manifest.v2"] {
        assert!(requests[0].header("accept").unwrap().contains(kind));
    }
}

#[test]
fn a_tag_outlives_its_evicted_manifest_but_not_a_change_of_upstream() {
    let mut fixture = Fixture::new(image);
    let content = fixture.open().manifest(&"v1".parse().unwrap()).unwrap();
    fs::remove_dir_all(content.path.parent().unwrap()).unwrap();
    assert_eq!(manifest(&fixture.open(), "v1").unwrap(), LIST);
    let again = &fixture.server.requests()[1];
    assert!(again.path.ends_with(content.digest.hex()));

    fixture.server = Server::start(|_| reply(404, &[], b""));
    assert_fails(manifest(&fixture.open(), "v1"), "404");
}

#[test]
fn a_token_is_fetched_reused_and_renewed() {
    let (fixture, tokens) = guarded(image);
    let repository = fixture.open();
    for (tag, issued) in [("v1", 1), ("v2", 1), ("v3", 2)] {
        assert_eq!(manifest(&repository, tag).unwrap(), LIST);
        assert_eq!(tokens.requests().len(), issued);
    }
    let query = "/token?service=own&scope=repository%3Ac%3Apull";
    assert_eq!(tokens.requests()[0].path, query);
}

#[test]
fn a_token_stays_behind_when_a_redirect_leaves_its_server() {
    let store = Server::start(|request| match request.path.as_str() {
        "/first" => redirect("/second"),
        _ => ok(LAYER),
    });
    let elsewhere = format!("{}/first", store.url);
    let (fixture, _) = guarded(move |request| match request.path.as_str() {
        "/moved" => redirect(&elsewhere),
        _ => redirect("/moved"),
    });
    assert_eq!(layer(&fixture.open()).unwrap(), LAYER);
    let requests = store.requests();
    let sent = requests.iter().map(|it| it.header("authorization"));
    assert_eq!(sent.collect::<Vec<_>>(), [None, None]);
}

#[test]
fn each_lasting_failure_is_named_after_a_bounded_number_of_requests() {
    let challenge = r#"WWW-Authenticate: Bearer realm="/token""#;
    let basic = r#"WWW-Authenticate: Basic realm="own""#;
    let misstated = format!("Docker-Content-Digest: {}", Digest::of(LAYER));
    for (answer, complaint, requests, absent) in [
        (reply(404, &[], b""), "404 Not Found", 1, true),
        (reply(401, &[basic], b""), "401 Unauthorized", 1, true),
        (reply(401, &[challenge], b""), "401 Unauthorized", 3, true),
        (reply(500, &[], b""), "500 Internal", 5, false),
        (reply(429, &[], b""), "429 Too Many", 5, false),
        (Vec::new(), "the connection to", 5, false),
        (redirect("/again"), "redirected more than", 11, false),
        (ok(b"<html>"), "not an OCI or Docker", 1, false),
        (ok(&vec![b' '; 5 << 20]), "longer than", 1, false),
        (reply(200, &[&misstated], LIST), "digest is", 1, false),
    ] {
        let fixture = Fixture::new(move |request| match request.path.as_str() {
            "/token?scope=repository%3Aa%2Fb%3Apull" => ok(br#"{"token":"t"}"#),
            _ => answer.clone(),
        });
        let error = assert_fails(manifest(&fixture.open(), "v1"), complaint);
        let seen = (fixture.asked(), is_absent(&error), fixture.kept());
        assert_eq!(seen, (requests, absent, 0), "{complaint}");
    }
}

#[test]
fn content_that_is_not_what_was_asked_for_is_not_kept() {
    let stated = format!("Docker-Content-Digest: {}", Digest::of(LIST));
    let fixture = Fixture::new(move |_| reply(200, &[&stated], LIST));
    let other = Digest::of(LAYER).to_string();
    assert_fails(manifest(&fixture.open(), &other), "manifest's digest is");
    assert_fails(layer(&fixture.open()), "its SHA-256 is");
    assert_eq!(fixture.kept(), 0);
}

#[test]
fn passing_failures_are_retried_and_a_blob_resumes() {
    let fixture = Fixture::new(|request| match request.repeat {
        0 => reply(503, &[], b""),
        1 => Vec::new(),
        2 => cut(image(request), 4),
        _ => image(request),
    });
    assert_eq!(manifest(&fixture.open(), "v1").unwrap(), LIST);
    assert_eq!(layer(&fixture.open()).unwrap(), LAYER);
    assert_eq!(fixture.server.requests()[7].start(), Some(6));
}

#[test]
fn retry_after_is_honoured_up_to_a_bound() {
    for wait in ["60", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        let arrivals = Arc::new(Mutex::new(Vec::new()));
        let log = arrivals.clone();
        let fixture = Fixture::new(move |request| {
            log.lock().unwrap().push(Instant::now());
            match request.repeat {
                0 => reply(429, &[&format!("Retry-After: {wait}")], b""),
                _ => image(request),
            }
        });
        manifest(&fixture.open(), "v1").unwrap();
        let arrivals = arrivals.lock().unwrap();
        let pause = (arrivals[1] - arrivals[0]).as_millis();
        assert!((200..30_000).contains(&pause), "{wait}: {pause} ms");
    }
}

#[test]
fn concurrent_callers_share_one_download() {
    let fixture = Fixture::new(|request| {
        // Long enough for the others to ask too, were there no lock.
        thread::sleep(Duration::from_millis(100));
        image(request)
    });
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(layer(&fixture.open()).unwrap(), LAYER));
        }
    });
    assert_eq!(fixture.asked(), 1);
}

#[test]
fn a_damaged_blob_is_fetched_again() {
    let fixture = Fixture::new(image);
    let content = fixture.open().blob(&Digest::of(LAYER), &|| true).unwrap();
    fs::write(content.path, "short").unwrap();
    assert_eq!(layer(&fixture.open()).unwrap(), LAYER);
}
