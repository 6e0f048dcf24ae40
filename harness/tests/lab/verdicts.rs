//! Verdicts and times are true, and labs are sealed and kept apart.

use std::{
    fs,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::SystemTime,
};

use anyhow::{Context, Result};
use muster_images::{Cache, Tool};
use serde_json::Value;

use crate::{
    common::{assert_ends, muster},
    processes::vm_of,
    run::{JOIN, Run, read_until},
};

#[test]
fn a_missed_budget_fails_and_names_the_stage() -> Result<()> {
    let mut run = Run::of(
        "hasty",
        &["steps: [{start: workers}, {expect: {reach: registered, within: 1s}}]"],
    )?;
    let output = run.command.output()?;
    // The findings are of a moment later, when the node may have moved on.
    assert_ends(
        &output,
        1,
        &["FAILED", "time is up, and worker-1", "is stuck at"],
    );
    assert_eq!(run.report(0)?["findings"][0]["node"], "worker-1");
    let later = muster()
        .args(["diagnose", "--json"])
        .arg(run.dir.join("out"))
        .output()?;
    let mut findings = serde_json::from_slice::<Value>(&later.stdout)?["findings"].take();
    findings[0]
        .as_object_mut()
        .context("no finding")?
        .remove("folder");
    assert_eq!(findings, run.report(0)?["findings"]);
    Ok(())
}

#[test]
fn a_budget_missed_on_a_starved_host_decides_nothing() -> Result<()> {
    let steps = "steps: [{start: workers}, {expect: {reach: ready, within: 8s}}]";
    let mut run = Run::of("crowded", &[steps])?;
    run.command.args(["--accel", "tcg", "--time-scale", "1"]);
    let child = run.until("- expect")?;
    let is_over = AtomicBool::new(false);
    let output = thread::scope(|scope| {
        for _ in 0..4 * thread::available_parallelism()?.get() {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let output = child.wait_with_output();
        is_over.store(true, Ordering::Relaxed);
        output
    })?;
    assert_ends(
        &output,
        3,
        &["INCONCLUSIVE", "starved host", "other processes took"],
    );
    Ok(())
}

#[test]
#[ignore = "slow: the nightly runs it"]
fn an_unknown_cause_comes_with_the_line_that_tells() -> Result<()> {
    let scenario = "workers: {kubeletArgs: {kubeconfig: /dev/null/none}}
steps:
  - start: workers
  - expect: {reach: time-synced, within: 90s}
  - expect: {stuck: kubelet-started, cause: unknown, shows: not a directory, within: 15s}";
    assert_ends(
        &Run::of("unforeseen", &[scenario])?.command.output()?,
        0,
        &[],
    );
    Ok(())
}

#[test]
fn a_fault_that_meets_no_traffic_fails_the_scenario() -> Result<()> {
    let scenario = "steps: [inject: {fault: port-dropped, port: 9}]";
    let output = Run::of("idle", &[scenario])?.command.output()?;
    assert_ends(
        &output,
        1,
        &["port-dropped (9) on worker-1 never took hold"],
    );
    Ok(())
}

#[test]
fn a_pass_that_shows_little_has_warnings() -> Result<()> {
    let hasty = "steps:
      - start: workers
      - expect: {reach: time-synced, within: 90s}
      - inject: {fault: pause, at: booted}
      - heal: all
      - expect: {stuck: kubelet-started, within: 1ms}";
    let mut run = Run::of("hollow", &[hasty, "steps: [start: workers]"])?;
    let phrases = [
        "cannot be injected at booted",
        "had already reached",
        "still advancing",
        "no step is an `expect`",
    ];
    assert_ends(&run.command.output()?, 0, &phrases);
    for file in ["report.json", "report.html", "junit.xml"] {
        let text = fs::read_to_string(run.dir.join("out").join(file))?;
        assert!(phrases.iter().all(|it| text.contains(it)), "{file}");
    }
    let page = fs::read_to_string(run.dir.join("out/report.html"))?;
    assert!(page.contains("chart stands in for Kamaji"));
    let checked = muster().arg("check").arg(run.dir.join("1.yaml")).output()?;
    assert_ends(&checked, 0, &["warning: hollow-1: no step is an `expect`"]);
    Ok(())
}

/// Makes `./chart`, with this one template.
fn write_chart(run: &Run, template: &str) -> Result<()> {
    let chart = run.dir.join("chart");
    fs::create_dir_all(chart.join("templates"))?;
    fs::write(
        chart.join("Chart.yaml"),
        "{apiVersion: v2, name: a, version: 1.0.0}",
    )?;
    Ok(fs::write(chart.join("templates/a.yaml"), template)?)
}

#[test]
fn a_helm_that_is_expected_to_fail_says_what_it_did_either_way() -> Result<()> {
    let scenario = "from: management
steps:
  - helm: {chart: ./chart, release: a, cluster: management, values: {name: Bad}, outcome: failed}
  - helm: {chart: ./chart, release: a, cluster: management, values: {name: good}, outcome: failed}";
    let mut run = Run::of("helm-outcomes", &[scenario])?;
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Values.name }} }";
    write_chart(&run, template)?;
    let changes = "revision 2 added ConfigMap good, removed ConfigMap Bad";
    assert_ends(&run.command.output()?, 1, &[changes]);
    let note = run.report(0)?["notes"][0].to_string();
    assert!(
        note.contains("as expected, Helm failed") && note.contains("Invalid value"),
        "{note}"
    );
    Ok(())
}

#[test]
fn a_chart_that_does_not_render_fails_with_helms_words() -> Result<()> {
    let scenario = "from: management
steps: [helm: {chart: ./chart, release: a, cluster: management}]";
    let mut run = Run::of("unrendered", &[scenario])?;
    write_chart(&run, r#"{{ fail "set a colour" }}"#)?;
    assert_ends(
        &run.command.output()?,
        1,
        &["Helm rejected the chart", "set a colour"],
    );
    Ok(())
}

#[test]
#[ignore = "slow: the nightly runs it"]
fn registered_is_when_kubectl_sees_the_node() -> Result<()> {
    let kubectl = Tool::Kubectl.ensure(&Cache::from_env()?, &|_| ())?;
    let mut run = Run::of("watched", &[&format!("steps: [{JOIN}]")])?;
    let child = run.until("- expect")?;
    let (_, dir) = vm_of(&child, "worker-1")?;
    let mut watch = Command::new(kubectl)
        .args(["get", "nodes", "--watch", "--output=name", "--kubeconfig"])
        .arg(dir.with_file_name("tenant.kubeconfig"))
        .env_clear()
        .env("HOME", &run.dir)
        .stdout(Stdio::piped())
        .spawn()?;
    let sighting = read_until(watch.stdout.as_mut().context("no pipe")?, "node/worker-1");
    let seen = SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64();
    watch.kill()?;
    watch.wait()?;
    assert_ends(&child.wait_with_output()?, 0, &[]);
    sighting?;

    let worker = &run.report(0)?["nodes"][1];
    let moment = worker["powered_on_unix_s"]
        .as_f64()
        .zip(worker["stages"]["registered"].as_f64());
    let reported = moment
        .map(|(powered_on, registered)| powered_on + registered)
        .context("no times")?;
    eprintln!(
        "kubectl saw it {:.3} s after the reported moment",
        seen - reported
    );
    assert!((seen - reported).abs() <= 0.5);
    Ok(())
}

#[test]
#[ignore = "slow: the nightly runs it"]
fn a_kernel_panic_ends_the_wait_and_is_named() -> Result<()> {
    let crash = pod("tenant", "busybox", "echo c > /proc/sysrq-trigger")
        .replace(r#""privileged":false"#, r#""privileged":true"#);
    let output = Run::of("crashed", &[&format!("steps: [{JOIN}, {crash}]")])?
        .command
        .output()?;
    assert_ends(
        &output,
        1,
        &[
            "the kernel of worker-1 panicked",
            "cause:    kernel-panic",
            "Kernel panic - not syncing",
        ],
    );
    assert!(!String::from_utf8_lossy(&output.stdout).contains("time is up"));
    Ok(())
}

#[test]
#[ignore = "slow: the nightly runs it"]
fn a_heal_straight_after_power_on_reboots_the_worker_at_full_size() -> Result<()> {
    let steps = "steps:
      - inject: {fault: undersized-memory, size: 128MiB}
      - inject: {fault: undersized-disk, size: 16MiB}
      - start: workers
      - heal: all
      - expect: {reach: ready, within: 2m}";
    let mut run = Run::of("starved", &[steps])?;
    assert_ends(&run.command.output()?, 0, &[]);
    let earlier = run.report(0)?["nodes"][1]["earlier_boots"].clone();
    assert_eq!(earlier.as_array().map(Vec::len), Some(1));
    Ok(())
}

#[test]
fn a_lab_too_large_for_the_host_is_refused_with_the_numbers() -> Result<()> {
    let mut run = Run::of(
        "huge",
        &["workers: {count: 100, memory: 1TiB}\nsteps: [start: workers]"],
    )?;
    assert_ends(
        &run.command.output()?,
        3,
        &["needs 100.0TiB of memory, and this host has"],
    );
    Ok(())
}

#[test]
fn a_scenario_cannot_see_what_an_earlier_one_did() -> Result<()> {
    let trace = |cluster| {
        format!(
            "{{apply: {{cluster: {cluster}, manifest: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: trace}}}}}}}}"
        )
    };
    let find = |cluster| {
        format!("{{delete: {{cluster: {cluster}, apiVersion: v1, kind: ConfigMap, name: trace}}}}")
    };
    let both = ["tenant", "management"];
    // Deleting is how a scenario looks, so the first shows that it finds what is there.
    let leave = [both.map(trace), both.map(find), both.map(trace)]
        .concat()
        .join(", ");
    let [leave, in_tenant, in_management] =
        [leave, find("tenant"), find("management")].map(|steps| format!("steps: [{steps}]"));
    let mut run = Run::of("traces", &[&leave, &in_tenant, &in_management])?;
    assert_ends(&run.command.output()?, 1, &["1 passed, 2 failed"]);
    for later in [run.report(1)?, run.report(2)?] {
        assert_eq!(later["start"], "warm");
        assert!(later["reason"].to_string().contains("not found"), "{later}");
    }
    Ok(())
}

/// The pod becomes ready only if its clock is ahead, and the API server takes its token. The join
/// before it needs certificates, leases and the controllers' own tokens.
#[test]
#[ignore = "slow: the nightly runs it"]
fn a_snapshot_works_a_month_later() -> Result<()> {
    assert_ends(
        &Run::of("fresh", &["steps: [start: workers]"])?
            .command
            .output()?,
        0,
        &[],
    );
    let month_ahead = SystemTime::UNIX_EPOCH.elapsed()?.as_secs() + 30 * 24 * 3600;
    let probe = |cluster, server| {
        let account = "/var/run/secrets/kubernetes.io/serviceaccount";
        let script = format!(
            "[ $(date +%s) -ge {month_ahead} ] && kubectl get --raw /api --server https://{server}:6443 \
             --certificate-authority {account}/ca.crt --token $(cat {account}/token) && httpd -f"
        );
        pod(
            cluster,
            &format!("kubectl:v{}", Tool::Kubectl.version()),
            &script,
        )
    };
    let probes = [
        probe("tenant", "10.5.0.2"),
        probe("management", "10.5.0.11"),
    ];
    let steps = format!("steps: [{JOIN}, {}]", probes.join(", "));
    let mut run = Run::of("aged", &[&steps])?;
    assert_ends(
        &run.command.args(["--clock-ahead", "30d"]).output()?,
        0,
        &[],
    );
    assert_eq!(run.report(0)?["start"], "warm");
    Ok(())
}

#[test]
fn a_guests_packets_for_the_outside_end_in_the_switch() -> Result<()> {
    // An address set aside for documentation. The pod serves only if no ping was answered.
    let script = "! ping -c 7 -i 0.2 -W 1 192.0.2.1 && httpd -f";
    let mut run = Run::of(
        "sealed",
        &[&format!(
            "steps: [{}]",
            pod("management", "busybox", script)
        )],
    )?;
    assert_ends(&run.command.output()?, 0, &[]);
    assert_eq!(run.report(0)?["packets_sealed_off"], 7);
    Ok(())
}

/// The steps that run `script` in a pod of the lab, and wait for it to listen.
fn pod(cluster: &str, image: &str, script: &str) -> String {
    let container = serde_json::json!({
        "name": "probe", "image": format!("registry.lab/{image}"), "command": ["sh", "-c", script],
        "securityContext": {"privileged": false},
        "readinessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": 1},
    });
    let manifest = format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: probe}}, spec: {{containers: [{container}]}}}}"
    );
    format!(
        "{{apply: {{cluster: {cluster}, manifest: {manifest}}}}}, \
         {{expect: {{running: {{cluster: {cluster}, name: probe}}, within: 60s}}}}"
    )
}
