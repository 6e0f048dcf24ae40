//! `muster diagnose --kubeconfig`, against a lab that is held, as a user's cluster would be.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};

use crate::{
    common::muster,
    desk::{Desk, HOSTED, TOKEN},
    nodes::request_of,
};

const WITH_WORKER: &str = "--kubeconfig tenant --worker-config worker";

/// A tenant without a token.
struct Held {
    run: Child,
}

impl Held {
    /// Puts its kubeconfigs on the desk.
    fn start(desk: &Desk) -> Result<Held> {
        let scenario = "name: held\nsteps: [inject: {fault: bootstrap-token-missing}]";
        desk.write("held.yaml", scenario)?;
        let words = "run held.yaml --guest debian --deadline 25m --keep --out out".split(' ');
        let run = muster()
            .args(words)
            .current_dir(&desk.dir)
            .stdout(Stdio::piped())
            .spawn()?;
        let mut held = Held { run };
        let lines = BufReader::new(held.run.stdout.as_mut().context("no pipe")?).lines();
        let exports = lines
            .map_while(Result::ok)
            .filter(|line| line.starts_with("export KUBECONFIG"));
        for line in exports.take(2) {
            let (path, cluster) = line.split_once("'  # ").context("no cluster")?;
            fs::copy(
                path.split_once('\'').context("no path")?.1,
                desk.dir.join(cluster),
            )?;
        }
        Ok(held)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if let Ok(None) = self.run.try_wait() {
            _ = kill_process(Pid::from_child(&self.run), Signal::INT);
            _ = self.run.wait();
        }
    }
}

/// Its server is nowhere, since diagnosis is not to dial it.
fn write_worker(lab: &Desk, trusting: &str) -> Result<()> {
    lab.write_kubeconfig("worker", trusting, TOKEN, Some("https://127.0.0.1:1"))
}

/// Leaves the tenant without a token again.
fn follow_the_token_to_its_source(lab: &mut Desk) -> Result<()> {
    let secret = format!(
        "bootstrap-token-{}",
        &lab.token_of("default", "tenant")?[..6]
    );
    let phrases = [
        "bootstrap-token-missing",
        &secret,
        "default/tenant-talos-secrets",
    ];
    lab.expect(HOSTED, 1, &phrases)?;
    // Kubernetes refuses to change a Deployment's selector, so the tenant stays as it is.
    lab.shell("! helm upgrade tenant $CHART --reuse-values --set token.job=post-hook,controlPlane.selector.tier=other")?;
    lab.mend(HOSTED, "authenticated", "hook-never-reached")?;
    let said = String::from_utf8(lab.diagnose(HOSTED)?.stdout)?;
    assert!(!said.contains("not checked: the tenant's"), "{said}");
    lab.shell(&format!("kubectl -n kube-system delete secret {secret}"))?;
    Ok(())
}

#[test]
fn each_cause_is_found_in_a_live_cluster_and_its_remedy_works() -> Result<()> {
    let mut lab = Desk::new("lab")?;
    let mut held = Held::start(&lab)?;
    follow_the_token_to_its_source(&mut lab)?;
    write_worker(&lab, "tenant")?;
    let missing = "there is no Secret kube-system/bootstrap-token-abcdef";
    lab.expect(WITH_WORKER, 1, &[missing, "-n kube-system create secret"])?;
    lab.mend(
        "--kubeconfig tenant",
        "authenticated",
        "bootstrap-token-missing",
    )?;

    let set = |key, value| {
        format!(
            "kubectl -n kube-system patch secret bootstrap-token-abcdef -p 'stringData: {{{key}: {value}}}'"
        )
    };
    let unbind = |name| format!("kubectl delete clusterrolebinding kubeadm:{name}");
    for (damage, stage, cause) in [
        (
            "kubectl -n kube-system delete secret bootstrap-token-abcdef".to_owned(),
            "authenticated",
            "bootstrap-token-missing",
        ),
        (
            set("token-secret", "another"),
            "authenticated",
            "bootstrap-token-wrong",
        ),
        (
            set("auth-extra-groups", "system:bootstrappers:x"),
            "csr-created",
            "bootstrap-token-wrong-group",
        ),
        (
            unbind("kubelet-bootstrap"),
            "csr-created",
            "join-rbac-missing",
        ),
        (
            unbind("node-autoapprove-bootstrap"),
            "csr-approved",
            "approval-rbac-missing",
        ),
    ] {
        lab.shell(&damage)?;
        lab.mend(WITH_WORKER, stage, cause)?;
    }

    write_worker(&lab, "management")?;
    lab.expect(WITH_WORKER, 1, &["needs:    api-reached", "wrong-ca"])?;
    lab.expect("--kubeconfig management", 0, &["no finding"])?;
    lab.write_kubeconfig("lowly", "tenant", TOKEN, None)?;
    lab.expect(
        "--kubeconfig lowly",
        3,
        &["not checked: the cluster's tokens", "is forbidden"],
    )?;
    lab.expect("--kubeconfig tenant --context lap", 2, &["mean `lab`?"])?;

    fs::write(lab.dir.join("csr"), request_of("pending")?.to_string())?;
    lab.shell(
        r#"kubectl delete clusterrolebinding node-autoapprove &&
        kubectl --kubeconfig lowly create --validate=false -f csr &&
        echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "mute"}}' | kubectl create --validate=false -f -"#,
    )?;
    // Both may just be on their way, until they are 30 s old.
    lab.expect("--kubeconfig tenant", 0, &[])?;
    thread::sleep(Duration::from_secs(32));
    let phrases = [
        "mute is not Ready",
        "the Node is not Ready",
        "pending has no approved CSR",
        "approval-rbac-missing",
    ];
    lab.expect("--kubeconfig tenant", 1, &phrases)?;

    kill_process(Pid::from_child(&held.run), Signal::INT)?;
    held.run.wait()?;
    lab.expect(WITH_WORKER, 3, &["not checked: the cluster: "])?;
    Ok(())
}
