//! Times `muster diagnose` on a long log, and on a large cluster.

use std::{
    convert::Infallible,
    env, fs,
    path::Path,
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use http_body_util::Full;
use hyper::{
    Request, Response,
    body::{Bytes, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use muster_collect::process;
use muster_core::units::Size;
use muster_lab::host::usage;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::figures::Target;

const LOG: Size = Size::mib(64);
const NODES: usize = 2000;
const STUCK: usize = 500;
const PAGE: usize = 500;

/// As many as a kubelet lists. They are most of a Node's size.
const IMAGES: usize = 50;

/// `$` stands for the line's number.
const LINES: [&str; 4] = [
    r#"Jan 02 10:00:00 a kubelet[7]: I0102 10:00:00.000000 7 reconciler_common.go:251] "operationExecutor.VerifyControllerAttachedVolume started" pod="default/web-$""#,
    r#"Jan 02 10:00:00 a kubelet[7]: E0102 10:00:00.000000 7 reflector.go:205] "Failed to watch" err="Get \"https://192.0.2.1:6443/api/v1/nodes?v=$\": x509: certificate signed by unknown authority""#,
    r#"a: {"ts":1767348000000.0,"caller":"kubelet/pod_workers.go:1324","msg":"Error syncing pod, skipping","pod":{"name":"web-$"},"err":"failed to start container"}"#,
    r#"a: user: warning: [2026-01-02T10:00:00.000000000Z]: [talos] volume status {"component": "controller-runtime", "volume": "u-$", "phase": "waiting -> ready"}"#,
];

struct Run {
    seconds: f64,
    peak_mib: f64,
}

pub async fn measure(dir: &Path) -> Result<Vec<Target>> {
    let (log, kubeconfig) = (dir.join("long.log"), dir.join("kubeconfig"));
    fs::write(&log, long_log())?;
    let of_log = diagnose("--log", &log, 1).await?;

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let cluster =
        json!({"name": "a", "cluster": {"server": format!("http://{}", listener.local_addr()?)}});
    let context = json!({"name": "a", "context": {"cluster": "a"}});
    fs::write(
        &kubeconfig,
        json!({"clusters": [cluster], "contexts": [context]}).to_string(),
    )?;
    let pages: Vec<_> = (0..NODES).step_by(PAGE).map(page_of_nodes).collect();
    let of_cluster = tokio::select! {
        run = diagnose("--kubeconfig", &kubeconfig, STUCK) => run?,
        Err(error) = serve(listener, &pages) => return Err(error),
    };
    let cluster = format!("diagnosis of {NODES} Nodes, {STUCK} stuck");
    Ok(vec![
        Target::plain(
            format!("diagnosis of a log of {LOG}, s"),
            of_log.seconds,
            3.0,
        ),
        Target::plain(format!("{cluster}, s"), of_cluster.seconds, 10.0),
        Target::plain(format!("{cluster}, MiB"), of_cluster.peak_mib, 256.0),
    ])
}

async fn diagnose(flag: &str, file: &Path, findings: usize) -> Result<Run> {
    let mut muster = process::command(env::current_exe()?);
    muster
        .args(["diagnose", "--json", flag])
        .arg(file)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let began = Instant::now();
    let child = muster.spawn().context("cannot start muster")?;
    let pid = child.id().context("muster ended at once")?;
    let (mut output, mut peak) = (Box::pin(child.wait_with_output()), None);
    let output = loop {
        peak = usage::peak_memory_of(pid).or(peak);
        if let Ok(output) = tokio::time::timeout(Duration::from_millis(5), &mut output).await {
            break output?;
        }
    };
    let seconds = began.elapsed().as_secs_f64();
    let said: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let found = said["findings"].as_array().map(Vec::len);
    ensure!(
        found == Some(findings),
        "diagnosis did not give {findings} findings: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(Run {
        seconds,
        peak_mib: peak
            .context("cannot read how much memory muster used")?
            .as_mib() as f64,
    })
}

fn long_log() -> String {
    let mut log = String::new();
    for (line, number) in LINES.iter().cycle().zip(0_u32..) {
        let line = line.replace('$', &number.to_string()) + "\n";
        if (log.len() + line.len()) as u64 > LOG.bytes() {
            break;
        }
        log += &line;
    }
    log
}

fn page_of_nodes(first: usize) -> Bytes {
    let image = |number| json!({"names": [format!("registry.example/team/image-{number}@sha256:{:064}", 0), format!("registry.example/team/image-{number}:v1")], "sizeBytes": 1});
    let node = |number: usize| {
        let (status, message) = if number.is_multiple_of(NODES / STUCK) {
            ("False", "cni plugin not initialized")
        } else {
            ("True", "")
        };
        let ready = json!({"type": "Ready", "status": status, "message": message, "lastTransitionTime": "2020-01-02T10:00:00Z"});
        json!({"metadata": {"name": format!("node-{number}")}, "status": {"conditions": [ready], "images": (0..IMAGES).map(image).collect::<Vec<_>>()}})
    };
    let next = (first + PAGE < NODES).then(|| (first / PAGE + 1).to_string());
    let items: Vec<_> = (first..first + PAGE).map(node).collect();
    json!({"metadata": {"continue": next}, "items": items})
        .to_string()
        .into()
}

/// Stands in for an API server that has those Nodes and nothing else, so that only muster is timed.
async fn serve(listener: TcpListener, pages: &[Bytes]) -> Result<Infallible> {
    let answer = async |request: Request<Incoming>| {
        let page = request
            .uri()
            .query()
            .and_then(|it| it.split_once("continue=")?.1.get(..1)?.parse().ok());
        let body = match request.uri().path() {
            "/api/v1/nodes" => pages.get(page.unwrap_or(0)).cloned().unwrap_or_default(),
            _ => Bytes::from(r#"{"metadata": {}, "items": []}"#),
        };
        Ok::<_, Infallible>(Response::new(Full::new(body)))
    };
    loop {
        let (stream, _) = listener.accept().await?;
        // A client that hangs up has its own error to report.
        _ = http1::Builder::new()
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), service_fn(answer))
            .await;
    }
}
