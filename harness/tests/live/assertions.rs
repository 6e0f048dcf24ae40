//! Each kind of assertion passes and fails, as a step of a held lab.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
    thread,
};

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Lab, ON_DEBIAN, word_after};
use crate::common::{assert_ends, muster, workspace};

const SCENARIO: &str = "name: assertions
budgets: {booted: {max: 1m}, ready: {p95: 1s}}
steps: [start: workers, expect: {reach: ready, within: 2m}]";

const OBJECTS: &str = "apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec: {containers: [{name: web, image: '${lab.registry}/pause'}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: keep}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}";

const NODE: &str = "object: {apiVersion: v1, kind: Node, name: worker-1}";
const PODS: &str = "object: {apiVersion: v1, kind: Pod, selector: {app: web}}";
const NOTES: &str = "object: {apiVersion: v1, kind: ConfigMap, selector: note}";

/// Serves a chart repository whose one chart makes a ConfigMap of its values.
fn publish_chart() -> Result<String> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        Default::default(),
    ));
    let template = "{apiVersion: v1, kind: ConfigMap, data: {text: {{ .Values.text }} }, \
        metadata: {name: {{ .Release.Name }}, labels: {note: a}} }";
    for (name, text) in [
        (
            "note/Chart.yaml",
            "{apiVersion: v2, name: note, version: 1.0.0}",
        ),
        (
            "note/templates/note.yaml",
            &format!("# A note.\n{template}"),
        ),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, name, text.as_bytes())?;
    }
    let archive = archive.into_inner()?.finish()?;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: String = lines.take_while(|line| !line.is_empty()).collect();
            let body = if request.contains("/index.yaml") {
                b"entries: {note: [{version: 1.0.0, urls: [note.tgz]}]}"
            } else {
                &archive[..]
            };
            let head = format!("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len());
            drop(stream.write_all(&[head.as_bytes(), body].concat()));
        }
    });
    Ok(url)
}

fn write_files(dir: &Path) -> Result<()> {
    let dependency = "{name: note, version: 1.0.0, repository: 'https://charts.example'}";
    fs::create_dir(dir.join("outer"))?;
    for (name, text) in [
        ("scenario.yaml", SCENARIO),
        ("objects.yaml", OBJECTS),
        ("values.yaml", "{text: hello, note: {text: hello}}"),
        (
            "outer/Chart.yaml",
            &format!(
                "{{apiVersion: v2, name: outer, version: 1.0.0, dependencies: [{dependency}]}}"
            ),
        ),
    ] {
        fs::write(dir.join(name), text)?;
    }
    Ok(())
}

#[test]
#[rustfmt::skip]
#[ignore = "slow: the nightly runs it"]
fn each_kind_of_assertion_passes_and_fails() -> Result<()> {
    let dir = workspace("assertions")?;
    write_files(&dir)?;
    let registry = format!("charts.example={}", publish_chart()?);
    let mut up = muster();
    up.args(["up", "scenario.yaml", "--out", "out", "--registry", &registry]);
    let up = up.args(ON_DEBIAN).current_dir(&dir).output()?;
    let lab = Lab(word_after(&String::from_utf8_lossy(&up.stderr), "\nlab ").context("no id")?);
    assert_ends(&up, 1, &["the p95 of ready is", "as written; samples: 1", "needs 20 samples"]);
    assert_table_has_the_progress_lines(&dir, &String::from_utf8_lossy(&up.stderr))?;

    let published = "chart: note, version: 1.0.0, release: direct, valuesFiles: [values.yaml]";
    let steps: &[(&str, i32, &str)] = &[
        ("expect: {between: [csr-created, csr-approved], within: 30s}", 0, ""),
        ("expect: {between: [booted, ready], within: 1ms}", 1, "s from booted to ready"),
        (&format!("expect: {{{NODE}, has: {{status: {{nodeInfo: {{operatingSystem: linux}}}}}}, within: 10s, for: 1s}}"), 0, ""),
        (&format!("expect: {{{NODE}, has: {{status: {{nodeInfo: {{operatingSystem: plan9}}}}}}, within: 2s}}"), 1, r#""linux", where "plan9""#),
        ("expect: {object: {apiVersion: v1, kind: Nod}, absent: true, within: 2s}", 1, "no kind Nod"),
        (&format!("expect: {{{PODS}, absent: true, within: 10s}}"), 0, ""),
        ("apply: {file: objects.yaml}", 0, "2 objects"),
        (&format!("expect: {{{PODS}, absent: true, within: 2s}}"), 1, "it finds 1: web"),
        ("exec: {pod: web, command: [echo, hello], shows: hello, within: 90s}", 0, ""),
        ("exec: {pod: web, command: [echo, hello], shows: bye, within: 4s}", 1, r#"it printed "hello""#),
        ("exec: {pod: web, command: [sh, -c, exit 7], within: 4s}", 1, "exit code 7"),
        ("apply: {secrets: {a: {cluster: management, secret: tenant-ca, key: ca}}, file: objects.yaml}", 1, "its keys are [ca.crt"),
        (&format!("helm: {{{published}, repository: 'https://other.example'}}"), 2, "--registry other.example"),
        (&format!("helm: {{{published}, repository: 'https://charts.example'}}"), 0, ""),
        ("helm: {chart: outer, release: outer, valuesFiles: [values.yaml]}", 0, ""),
        (&format!("expect: {{{NOTES}, has: {{data: {{text: hello}}}}, count: 2, within: 10s}}"), 0, ""),
        ("wait: 10ms", 0, ""),
        ("drain: {node: worker-1, within: 3s}", 1, "The disruption budget keep"),
        ("delete: {apiVersion: policy/v1, kind: PodDisruptionBudget, name: keep}", 0, ""),
        ("expect: {running: {name: web}, within: 30s}", 0, ""),
        ("apply: {manifest: {apiVersion: v1, kind: Pod, metadata: {name: brief}, spec: {restartPolicy: Never, nodeName: worker-1, containers: [{name: a, image: registry.lab/busybox, command: [sleep, '20']}]}}}", 0, ""),
        ("expect: {running: {name: brief}, within: 60s, for: 5m}", 1, "it held for"),
        ("remove: worker-1", 0, ""),
        ("expect: {object: {apiVersion: v1, kind: Node}, absent: true, within: 5s}", 0, ""),
    ];
    for (step, code, phrase) in steps {
        assert_ends(&lab.command("step", &[step]).current_dir(&dir).output()?, *code, &[phrase]);
    }
    lab.check("shell", &["worker-1", "--", "true"], 2, &["worker-1 is off"])?;
    Ok(())
}

fn assert_table_has_the_progress_lines(dir: &Path, progress: &str) -> Result<()> {
    let report: Value = serde_json::from_slice(&fs::read(dir.join("out/report.json"))?)?;
    let stages = report["scenarios"][0]["nodes"][1]["stages"]
        .as_object()
        .context("no worker")?;
    for (stage, time) in stages {
        let line = format!(
            "worker-1 {:6.1} s  {stage}\n",
            time.as_f64().context("no time")?
        );
        assert!(progress.contains(&line), "no {line:?} in {progress}");
    }
    assert!(stages["kubelet-started"].as_f64() <= stages["api-reached"].as_f64());
    Ok(())
}
