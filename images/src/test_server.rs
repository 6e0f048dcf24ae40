//! A loopback HTTP server for the tests of downloads.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use flate2::Compression;
use flate2::write::GzEncoder;

/// Runs until the test process ends.
pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// How many requests for this path came before.
    pub repeat: usize,
    headers: Vec<String>,
}

impl Server {
    /// Sends whatever bytes `answer` returns, and hangs up.
    pub fn start(answer: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> Self {
        Self::stalling(answer, |_| false)
    }

    /// Falls silent instead of hanging up, after answering a request that `stalls` picks.
    pub fn stalling(
        answer: impl Fn(&Request) -> Vec<u8> + Send + 'static,
        stalls: fn(&Request) -> bool,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::<Request>::new()));
        let log = requests.clone();
        thread::spawn(move || {
            let mut stalled = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let mut lines = lines.take_while(|line| !line.is_empty());
                // A client may be killed before it asks.
                let Some(first) = lines.next() else { continue };
                let words: Vec<_> = first.split(' ').collect();
                let mut log = log.lock().unwrap();
                let request = Request {
                    method: words[0].to_owned(),
                    path: words[1].to_owned(),
                    repeat: log.iter().filter(|old| old.path == words[1]).count(),
                    headers: lines.collect(),
                };
                log.push(request.clone());
                drop(log);
                let _ = stream.write_all(&answer(&request));
                if stalls(&request) {
                    stalled.push(stream);
                }
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        headers.find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// The byte from which a `Range` header asks.
    pub fn start(&self) -> Option<usize> {
        let range = self.header("range")?.strip_prefix("bytes=")?;
        range.strip_suffix('-')?.parse().ok()
    }

    /// The answer of a server that honours `Range`.
    pub fn part_of(&self, file: &[u8]) -> Vec<u8> {
        match self.start() {
            None => ok(file),
            Some(start) if start >= file.len() => reply(416, &[], b""),
            Some(start) => {
                let (last, total) = (file.len() - 1, file.len());
                let range = format!("Content-Range: bytes {start}-{last}/{total}");
                reply(206, &[&range], &file[start..])
            }
        }
    }
}

pub fn reply(status: u16, headers: &[&str], body: &[u8]) -> Vec<u8> {
    let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
    );
    [head.as_bytes(), body].concat()
}

pub fn ok(body: &[u8]) -> Vec<u8> {
    reply(200, &[], body)
}

/// The answer as it looks when the connection breaks `missing` bytes early.
pub fn cut(mut answer: Vec<u8>, missing: usize) -> Vec<u8> {
    answer.truncate(answer.len() - missing);
    answer
}

/// Serves these files by name, and returns the base URL.
pub fn serve(files: Vec<(&'static str, Vec<u8>)>) -> String {
    let answer = move |request: &Request| {
        let file = files.iter().find(|(name, _)| request.path[1..] == **name);
        file.map_or_else(|| reply(404, &[], b""), |(_, body)| ok(body))
    };
    Server::start(answer).url
}

/// An archive of these paths and texts, for a server to offer.
pub fn tar_gz(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive
            .append_data(&mut header, path, text.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}
