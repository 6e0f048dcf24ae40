//! `muster diagnose --kubeconfig`, against a lab that is held, as a user's cluster would be.

mod common;

use std::{
    env, fs,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Output, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use common::{assert_ends, muster, workspace};
use muster_images::{Cache, Tool};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

const TOKEN: &str = "abcdef.0123456789abcdef";
const WITH_WORKER: &str = "--kubeconfig tenant --worker-config worker";

/// A tenant without a token. The folder has its kubeconfig, and the management cluster's.
struct Held {
    run: Child,
    folder: PathBuf,
}

impl Held {
    fn start() -> Result<Held> {
        let folder = workspace("outside")?;
        let scenario = "name: held\nsteps: [inject: {fault: bootstrap-token-missing}]";
        fs::write(folder.join("held.yaml"), scenario)?;
        let words = "run held.yaml --guest debian --deadline 25m --keep --out out".split(' ');
        let run = muster()
            .args(words)
            .current_dir(&folder)
            .stdout(Stdio::piped())
            .spawn()?;
        let mut held = Held { run, folder };
        let lines = BufReader::new(held.run.stdout.as_mut().context("no pipe")?).lines();
        let exports = lines
            .map_while(Result::ok)
            .filter(|line| line.starts_with("export KUBECONFIG"));
        for line in exports.take(2) {
            let (path, cluster) = line.split_once("'  # ").context("no cluster")?;
            fs::copy(
                path.split_once('\'').context("no path")?.1,
                held.folder.join(cluster),
            )?;
        }
        Ok(held)
    }

    /// Its server is nowhere, since diagnosis is not to dial it.
    fn write_worker(&self, trusting: &str, token: &str) -> Result<()> {
        self.write_kubeconfig("worker", trusting, token, Some("https://127.0.0.1:1"))
    }

    fn write_kubeconfig(
        &self,
        name: &str,
        like: &str,
        token: &str,
        server: Option<&str>,
    ) -> Result<()> {
        let mut file: Value = serde_json::from_slice(&fs::read(self.folder.join(like))?)?;
        file["users"][0]["user"] = json!({"token": token});
        if let Some(server) = server {
            file["clusters"][0]["cluster"]["server"] = server.into();
        }
        Ok(fs::write(self.folder.join(name), file.to_string())?)
    }

    fn diagnose(&self, flags: &str) -> Result<Output> {
        let output = muster()
            .arg("diagnose")
            .args(flags.split(' '))
            .current_dir(&self.folder)
            .output()?;
        assert!(!format!("{output:?}").contains(&TOKEN[7..]), "{output:?}");
        Ok(output)
    }

    /// With the real kubectl, and the token in `$TOKEN`.
    fn shell(&self, script: &str) -> Result<()> {
        let kubectl = Tool::Kubectl.ensure(&Cache::from_env()?, &|_| ())?;
        let output = Command::new("sh")
            .args([
                "-c",
                &format!("kubectl() {{ \"$PROGRAM\" \"$@\"; }}; {script}"),
            ])
            .env_clear()
            .envs([("TOKEN", TOKEN), ("KUBECONFIG", "tenant")])
            .envs([("PROGRAM", &kubectl), ("HOME", &self.folder)])
            .env("PATH", env::var_os("PATH").unwrap_or_default())
            .current_dir(&self.folder)
            .output()?;
        assert_ends(&output, 0, &[]);
        Ok(())
    }

    /// Finds the cause, pastes the remedy, and then finds nothing.
    fn mend(&self, flags: &str, stage: &str, cause: &str) -> Result<()> {
        let output = self.diagnose(&format!("{flags} --json"))?;
        assert_ends(&output, 1, &[]);
        let finding = serde_json::from_slice::<Value>(&output.stdout)?["findings"][0].take();
        assert_eq!(
            [&finding["stage"], &finding["cause"]],
            [stage, cause],
            "{finding}"
        );
        let remedy = finding["remedy"].as_str().context("no remedy")?;
        self.shell(&remedy[remedy.find("kubectl ").context("no command")?..])?;
        assert_ends(
            &self.diagnose(flags)?,
            0,
            &["no finding", "not checked: the node's boot"],
        );
        Ok(())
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

/// The CSR that a kubelet would make.
fn request_of(node: &str) -> Result<Value> {
    let mut subject = rcgen::CertificateParams::default();
    let name = &mut subject.distinguished_name;
    name.push(rcgen::DnType::CommonName, format!("system:node:{node}"));
    name.push(rcgen::DnType::OrganizationName, "system:nodes");
    let pem = subject
        .serialize_request(&rcgen::KeyPair::generate()?)?
        .pem()?;
    Ok(json!({
        "apiVersion": "certificates.k8s.io/v1",
        "kind": "CertificateSigningRequest",
        "metadata": {"name": node},
        "spec": {
            "request": BASE64_STANDARD.encode(pem),
            "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
            "usages": ["digital signature", "client auth"],
        },
    }))
}

#[test]
fn each_cause_is_found_in_a_live_cluster_and_its_remedy_works() -> Result<()> {
    let mut lab = Held::start()?;
    lab.write_worker("tenant", TOKEN)?;
    let missing = "there is no Secret kube-system/bootstrap-token-abcdef";
    assert_ends(
        &lab.diagnose(WITH_WORKER)?,
        1,
        &[missing, "kubectl -n kube-system create secret"],
    );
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

    lab.write_worker("management", TOKEN)?;
    assert_ends(
        &lab.diagnose(WITH_WORKER)?,
        1,
        &["stuck at api-reached", "wrong-ca"],
    );
    assert_ends(
        &lab.diagnose("--kubeconfig management")?,
        0,
        &["no finding"],
    );
    lab.write_kubeconfig("lowly", "tenant", TOKEN, None)?;
    assert_ends(
        &lab.diagnose("--kubeconfig lowly")?,
        3,
        &["not checked: the cluster's tokens", "is forbidden"],
    );
    assert_ends(
        &lab.diagnose("--kubeconfig tenant --context lap")?,
        2,
        &["mean `lab`?"],
    );

    fs::write(lab.folder.join("csr"), request_of("pending")?.to_string())?;
    lab.shell(
        r#"kubectl delete clusterrolebinding node-autoapprove &&
        kubectl --kubeconfig lowly create --validate=false -f csr &&
        echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "mute"}}' | kubectl create --validate=false -f -"#,
    )?;
    // Both may just be on their way, until they are 30 s old.
    assert_ends(&lab.diagnose("--kubeconfig tenant")?, 0, &[]);
    thread::sleep(Duration::from_secs(32));
    let phrases = [
        "mute stuck at ready",
        "the Node is not Ready",
        "pending stuck at csr-approved",
        "approval-rbac-missing",
    ];
    assert_ends(&lab.diagnose("--kubeconfig tenant")?, 1, &phrases);

    kill_process(Pid::from_child(&lab.run), Signal::INT)?;
    lab.run.wait()?;
    assert_ends(
        &lab.diagnose(WITH_WORKER)?,
        3,
        &["not checked: the cluster: "],
    );
    Ok(())
}
