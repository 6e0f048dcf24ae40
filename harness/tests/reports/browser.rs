//! A headless Chromium, driven over the DevTools protocol on a pair of pipes.

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use command_fds::{CommandFdExt, FdMapping};
use serde_json::{Value, json};

const ANSWER_LIMIT: Duration = Duration::from_secs(240);

/// The page is a file, so the browser needs no network, and is left none to look up.
const FLAGS: [&str; 9] = [
    "--headless",
    "--remote-debugging-pipe",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--no-first-run",
    "--window-size=1280,800",
];

pub struct Browser {
    process: Child,
    pipe: BufReader<UnixStream>,
    session: Option<Value>,
    calls: u64,
}

impl Browser {
    /// Its profile and its log go into `dir`.
    pub fn start(dir: &Path) -> Result<Browser> {
        let binary = muster_images::system::browser()
            .context("no Chromium or Chrome is on PATH; `cargo xtask setup` installs one")?;
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(ANSWER_LIMIT))?;
        let end = |child_fd| {
            let parent_fd = OwnedFd::from(theirs.try_clone()?);
            anyhow::Ok(FdMapping {
                parent_fd,
                child_fd,
            })
        };
        let process = Command::new(binary)
            .args(FLAGS)
            .arg(format!("--user-data-dir={}", dir.join("profile").display()))
            // It refuses to start as root otherwise.
            .args(
                rustix::process::geteuid()
                    .is_root()
                    .then_some("--no-sandbox"),
            )
            .fd_mappings(vec![end(3)?, end(4)?])?
            .stdout(Stdio::null())
            .stderr(File::create(dir.join("browser.log"))?)
            .spawn()?;
        drop(theirs);
        let mut browser = Browser {
            process,
            pipe: BufReader::new(ours),
            session: None,
            calls: 0,
        };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}))?;
        let tab = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", tab)?["sessionId"].take());
        Ok(browser)
    }

    pub fn open(&mut self, file: &Path) -> Result<()> {
        let url = format!("file://{}", file.display());
        self.call("Page.navigate", json!({"url": url}))?;
        self.value(
            "new Promise(done => document.readyState == 'complete' ? done() : onload = done)",
        )?;
        Ok(())
    }

    pub fn prefer(&mut self, scheme: &str) -> Result<()> {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.call("Emulation.setEmulatedMedia", features).map(drop)
    }

    /// What this JavaScript gives in the page.
    pub fn value(&mut self, script: &str) -> Result<Value> {
        let question = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", question)?;
        ensure!(answer["exceptionDetails"].is_null(), "{script}: {answer}");
        Ok(answer["result"]["value"].take())
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        self.pipe
            .get_mut()
            .write_all(format!("{call}\0").as_bytes())?;
        loop {
            let mut bytes = Vec::new();
            self.pipe.read_until(0, &mut bytes)?;
            ensure!(bytes.pop() == Some(0), "the browser ended; see browser.log");
            let mut message: Value = serde_json::from_slice(&bytes)?;
            if message["id"] == self.calls {
                ensure!(message["error"].is_null(), "{method}: {message}");
                return Ok(message["result"].take());
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Asked first, so that it takes its helper processes with it.
        self.session = None;
        if self.call("Browser.close", json!({})).is_err() {
            drop(self.process.kill());
        }
        drop(self.process.wait());
    }
}
