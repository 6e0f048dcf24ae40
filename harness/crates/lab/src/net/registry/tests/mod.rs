//! The registry over an in-memory connection, with a loopback server as its upstream.

mod blobs;
mod layouts;
mod sources;

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::Mutex,
    thread,
    time::Duration,
};

use muster_images::Cache;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, DuplexStream};

use super::*;

fn store(layouts: &[PathBuf]) -> Arc<Store> {
    let store = Arc::<Store>::default();
    store.add(layouts).unwrap();
    store
}

/// An upstream for `own.example`, and a cache.
struct World {
    url: String,
    cache: TempDir,
    asked: Arc<Mutex<Vec<String>>>,
    failures: Arc<Mutex<Vec<String>>>,
}

struct Answer {
    head: String,
    rest: tokio::io::BufReader<DuplexStream>,
}

impl World {
    /// `answer` gets the request's method and path.
    fn new(mut answer: impl FnMut(&str, &mut TcpStream) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let world = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            cache: TempDir::new().unwrap(),
            asked: Arc::default(),
            failures: Arc::default(),
        };
        let asked = world.asked.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let line = head[0].trim_end_matches(" HTTP/1.1");
                asked.lock().unwrap().push(line.to_owned());
                answer(line, &mut stream);
            }
        });
        world
    }

    /// Shares nothing with an earlier one but the disk, as another process would.
    fn registry(&self, layouts: &[PathBuf]) -> Arc<Sources> {
        let cache = Cache::at(self.cache.path().into()).unwrap();
        let own = format!("own.example={}", self.url).parse().unwrap();
        let failures = self.failures.clone();
        let upstream = PullThrough::new(cache, &[own], move |image, cause| {
            failures.lock().unwrap().push(format!("{image}: {cause:#}"));
        });
        Arc::new(Sources {
            layouts: store(layouts),
            upstream: Some(upstream),
        })
    }

    fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }

    fn failures(&self) -> Vec<String> {
        self.failures.lock().unwrap().clone()
    }
}

/// Promises `length` bytes, and sends `body`.
fn send(stream: &mut TcpStream, status: &str, length: usize, body: &[u8]) {
    let head =
        format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n");
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
}

/// Returns as soon as the head is there.
async fn ask(registry: &Arc<Sources>, line: &str, headers: &str) -> Answer {
    ask_through(Arc::default(), registry, line, headers).await
}

async fn ask_through(
    shaper: Arc<Shaper>,
    registry: &Arc<Sources>,
    line: &str,
    headers: &str,
) -> Answer {
    let (mut guest, server) = tokio::io::duplex(1 << 16);
    tokio::spawn(converse(server, registry.clone(), shaper));
    let request = format!("{line} HTTP/1.1\r\nconnection: close\r\n{headers}\r\n");
    guest.write_all(request.as_bytes()).await.unwrap();
    let (mut head, mut rest) = (String::new(), tokio::io::BufReader::new(guest));
    while soon(rest.read_line(&mut head)).await.unwrap() > "\r\n".len() {}
    Answer { head, rest }
}

impl Answer {
    #[track_caller]
    fn with(self, phrase: &str) -> Self {
        assert!(self.head.contains(phrase), "no {phrase} in {}", self.head);
        self
    }

    /// Empty at the proper end of a chunked body, and `None` if that was cut off.
    async fn chunk(&mut self) -> Option<Vec<u8>> {
        let mut line = String::new();
        soon(self.rest.read_line(&mut line)).await.ok()?;
        let length = usize::from_str_radix(line.trim(), 16).ok()?;
        let mut chunk = vec![0; length + "\r\n".len()];
        soon(self.rest.read_exact(&mut chunk)).await.ok()?;
        chunk.truncate(length);
        Some(chunk)
    }

    /// The rest of the body; as an error if it was cut off.
    async fn body(mut self) -> Result<Vec<u8>, Vec<u8>> {
        let mut body = Vec::new();
        if !self.head.contains("transfer-encoding: chunked") {
            soon(self.rest.read_to_end(&mut body)).await.unwrap();
            return Ok(body);
        }
        loop {
            match self.chunk().await {
                None => return Err(body),
                Some(chunk) if chunk.is_empty() => return Ok(body),
                Some(chunk) => body.extend(chunk),
            }
        }
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{:x}", Sha256::digest(bytes))
}

fn layout(entries: Value, blobs: &[&[u8]]) -> TempDir {
    let dir = TempDir::new().unwrap();
    fs::create_dir_all(dir.path().join("blobs/sha256")).unwrap();
    for blob in blobs {
        let name = format!("blobs/{}", digest(blob).replace(':', "/"));
        fs::write(dir.path().join(name), blob).unwrap();
    }
    let index = json!({"manifests": entries});
    fs::write(dir.path().join("index.json"), index.to_string()).unwrap();
    dir
}

/// Somewhat less patient than containerd.
async fn soon<T>(future: impl Future<Output = T>) -> T {
    let limit = Duration::from_secs(25);
    tokio::time::timeout(limit, future).await.expect("stuck")
}

#[tokio::test]
async fn an_impaired_node_is_served_late_and_told_to_slow_down() {
    let registry = Arc::new(Sources {
        layouts: Arc::default(),
        upstream: None,
    });
    let (shaper, delay) = (
        Arc::<Shaper>::default(),
        std::time::Duration::from_millis(50),
    );
    let status = async || {
        ask_through(shaper.clone(), &registry, "GET /v2/", "")
            .await
            .head
    };
    shaper.add(Impairment::RegistrySlow(delay), [0; 4].into());
    let began = std::time::Instant::now();
    assert!(status().await.starts_with("HTTP/1.1 200"));
    assert!(began.elapsed() >= delay);
    shaper.add(Impairment::RegistryRateLimited, [0; 4].into());
    let refusal = status().await;
    assert!(refusal.starts_with("HTTP/1.1 429") && refusal.contains("retry-after: 1\r\n"));
}
