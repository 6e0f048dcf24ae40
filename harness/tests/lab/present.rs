//! An expectation holds only if it is true now.

use anyhow::Result;

use crate::{
    common::assert_ends,
    run::{JOIN, Run},
};

const POD: &str = "{apply: {manifest: {apiVersion: v1, kind: Pod, metadata: {name: web}, \
    spec: {containers: [{name: web, image: registry.lab/busybox, command: [httpd, -f]}]}}}}";

#[track_caller]
fn assert_fails(test: &str, steps: &str, reason: &str) -> Result<()> {
    let mut run = Run::of(test, &[&format!("steps: [{steps}]")])?;
    assert_ends(&run.command.output()?, 1, &[reason]);
    let report = run.report(0)?;
    let taken = report["steps"].as_array().map(Vec::len);
    let written = serde_saphyr::from_str::<Vec<serde_json::Value>>(&format!("[{steps}]"))?;
    assert_eq!(taken, Some(written.len()), "an earlier step failed");
    Ok(())
}

#[test]
fn a_paused_control_plane_is_not_ready() -> Result<()> {
    let steps = "{inject: {fault: pause, nodes: controlPlanes}}, \
        {expect: {reach: ready, nodes: controlPlanes, within: 1s}}";
    assert_fails("paused", steps, "control-plane-1 is paused")
}

#[test]
#[ignore = "slow: the nightly runs it"]
fn a_worker_without_power_is_stuck_and_not_ready() -> Result<()> {
    let steps = format!(
        "{JOIN}, {{inject: {{fault: power-cut}}}}, {{expect: {{stuck: ready, within: 1s}}}}, \
         {{expect: {{reach: ready, within: 1s}}}}"
    );
    assert_fails("dead", &steps, "worker-1 has no power")
}

#[test]
#[ignore = "slow: the nightly runs it"]
fn a_pod_does_not_run_on_a_dead_node() -> Result<()> {
    let runs = |within| format!("{{expect: {{running: {{name: web}}, within: {within}}}}}");
    let (first, then) = (runs("60s"), runs("1s"));
    let steps = format!("{JOIN}, {POD}, {first}, {{inject: {{fault: power-cut}}}}, {then}");
    assert_fails("orphan", &steps, "the pod's node worker-1 has no power")
}

#[test]
#[ignore = "slow: the nightly runs it"]
fn a_deleted_node_is_not_registered() -> Result<()> {
    let steps = format!(
        "{JOIN}, {{delete: {{apiVersion: v1, kind: Node, name: worker-1}}}}, \
         {{expect: {{reach: registered, within: 1s}}}}"
    );
    assert_fails("deleted", &steps, "worker-1 has been deleted")
}

/// Its Node says Ready until long after the budget. The first wait shows that a harmless change
/// fails nothing.
#[test]
#[ignore = "slow: the nightly runs it"]
fn a_worker_that_is_cut_off_is_not_ready() -> Result<()> {
    let ready = "{expect: {reach: ready, within: 1s}}";
    let steps = format!("{JOIN}, {POD}, {ready}, {{inject: {{fault: link-down}}}}, {ready}");
    assert_fails("cut-off", &steps, "within 1s: time is up, and worker-1")
}

/// The kubelet is watching its CSR when it loses power. The certificate gives the API server
/// something to send, so the watch ends as soon as the next boot has its address.
#[test]
#[ignore = "slow: the nightly runs it"]
fn a_request_of_the_boot_before_does_not_authenticate_a_worker() -> Result<()> {
    let scenario = "from: management
workers: {join: management}
steps:
  - inject: {fault: signing-forbidden}
  - start: workers
  - expect: {reach: csr-approved, within: 90s}
  - wait: 2s
  - inject: {fault: power-cut}
  - inject: {fault: bootstrap-token-missing}
  - heal: signing-forbidden
  - wait: 5s
  - heal: power-cut
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 90s}";
    let mut run = Run::of("old-watch", &[scenario])?;
    assert_ends(&run.command.output()?, 0, &["1 passed"]);
    Ok(())
}
