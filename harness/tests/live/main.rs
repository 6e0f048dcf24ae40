//! Held labs and their evidence, on real VMs.

#[path = "../common/mod.rs"]
mod common;

mod assertions;

use std::{
    collections::BTreeSet,
    fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use common::{assert_ends, muster, workspace};
use muster_images::{Cache, Tool};
use serde_json::Value;

const ON_DEBIAN: [&str; 4] = ["--guest", "debian", "--deadline", "25m"];

/// Always named by its id, as the cache may hold a lab of the user's too.
struct Lab(String);

impl Lab {
    fn command(&self, name: &str, words: &[&str]) -> Command {
        let mut command = muster();
        command.args([name, "--lab", &self.0]).args(words);
        command
    }

    #[track_caller]
    fn check(&self, name: &str, words: &[&str], code: i32, phrases: &[&str]) -> Result<Output> {
        let output = self.command(name, words).output()?;
        assert_ends(&output, code, phrases);
        Ok(output)
    }

    /// Once per cluster, through the lines that muster prints.
    fn kubectl(&self, words: &str) -> Result<Vec<String>> {
        let kubectl = Tool::Kubectl.ensure(&Cache::from_env()?, &|_| ())?;
        let status = String::from_utf8(self.check("status", &[], 0, &[])?.stdout)?;
        let ask = |export: &str| {
            let mut shell = Command::new("/bin/sh");
            shell
                .args(["-c", &format!("{export}\n\"$0\" {words}")])
                .arg(&kubectl);
            let output = shell
                .env_clear()
                .env("HOME", env!("CARGO_TARGET_TMPDIR"))
                .output()?;
            assert_ends(&output, 0, &[]);
            Ok(String::from_utf8(output.stdout)?)
        };
        status
            .lines()
            .filter(|line| line.starts_with("export KUBECONFIG="))
            .map(ask)
            .collect()
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        drop(self.command("down", &[]).output());
    }
}

fn word_after(text: &str, phrase: &str) -> Option<String> {
    Some(
        text.rsplit_once(phrase)?
            .1
            .split_whitespace()
            .next()?
            .to_owned(),
    )
}

#[test]
fn a_lab_is_broken_looked_into_and_healed_by_hand() -> Result<()> {
    let out = workspace("by-hand")?;
    let up = muster()
        .args(["up", "--idle"])
        .args(ON_DEBIAN)
        .arg("--out")
        .arg(&out)
        .output()?;
    assert_ends(&up, 0, &["SKIPPED healthy-join"]);
    let lab = Lab(word_after(&String::from_utf8(up.stderr)?, "\nlab ").context("no id")?);
    let exports = String::from_utf8(up.stdout)?;
    assert_eq!(
        exports
            .lines()
            .map(|it| it.starts_with("export "))
            .collect::<Vec<_>>(),
        [true; 2]
    );

    lab.check(
        "shell",
        &["worker-1", "--", "true"],
        2,
        &["worker-1 is off"],
    )?;
    lab.check("logs", &["worker-2"], 2, &["did you mean `worker-1`"])?;
    lab.check("inject", &["partitoin"], 2, &["did you mean `partition`"])?;
    let follower = lab
        .command("logs", &["-f", "worker-1"])
        .stdout(fs::File::create(out.join("followed"))?)
        .spawn()?;
    lab.check("inject", &["bootstrap-token-missing"], 0, &[])?;
    lab.check("step", &["start: workers"], 0, &[])?;
    let cause = "cause:    bootstrap-token-missing";
    lab.check(
        "step",
        &["expect: {reach: registered, within: 90s}"],
        1,
        &[cause],
    )?;
    lab.check("status", &[], 0, &["waiting for authenticated", cause])?;
    lab.check("logs", &["worker-1", "kubelet"], 0, &["Unauthorized"])?;

    // Its clock runs at the rate that KVM or muster gave it, never at one that it measured.
    let given = r"$(sed -n 's/.*tsc_early_khz=\([0-9]*\).*/\1/p' /proc/cmdline)";
    let taken = format!(r#"dmesg | tr -d . | grep -e kvm-clock -e "tsc: Detected {given} MHz""#);
    lab.check("shell", &["worker-1", "--", "sh", "-c", &taken], 0, &[])?;

    // Neither kind of shell needs the node's link.
    lab.check("inject", &["link-down", "nodes=worker-1"], 0, &[])?;
    lab.check(
        "shell",
        &["worker-1", "--", "hostname; exit 7"],
        7,
        &["worker-1\n"],
    )?;
    assert_ends(
        &type_at_shell(&lab, "tty; echo $((6 * 7))th; exit 5\n")?,
        5,
        &["/dev/hvc0", "42th"],
    );

    // A heal that cannot reach the cluster loses nothing.
    lab.check("inject", &["api-server-killed"], 0, &[])?;
    lab.check("heal", &[], 3, &["cannot put a token back"])?;
    lab.check("step", &["expect: {answers: tenant, within: 3m}"], 0, &[])?;
    lab.check("heal", &[], 0, &[])?;
    lab.check(
        "step",
        &["expect: {reach: registered, within: 90s}"],
        0,
        &[],
    )?;
    assert_eq!(
        lab.kubectl("get nodes -o name")?,
        ["node/control-plane-1\n", "node/worker-1\n"]
    );

    lab.check("down", &[], 0, &["is down"])?;
    assert!(
        !Cache::from_env()?
            .root()
            .join(format!("labs/lab-{}", lab.0))
            .exists()
    );
    assert_ends(&follower.wait_with_output()?, 0, &[]);
    let followed = fs::read_to_string(out.join("followed"))?;
    assert!(followed.contains("console: ") && followed.contains("Successfully registered node"));
    Ok(())
}

/// `script` lends it a terminal.
fn type_at_shell(lab: &Lab, keys: &str) -> Result<Output> {
    let mut script = Command::new("script")
        .args([
            "-qec",
            &format!("\"$MUSTER\" shell --lab {} worker-1", lab.0),
            "/dev/null",
        ])
        .envs([
            ("MUSTER", env!("CARGO_BIN_EXE_muster")),
            ("SHELL", "/bin/sh"),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    BufReader::new(script.stdout.as_mut().context("no pipe")?).skip_until(b'#')?;
    let mut keyboard = script.stdin.take().context("no pipe")?;
    keyboard.write_all(keys.as_bytes())?;
    Ok(script.wait_with_output()?)
}

#[test]
fn a_failure_leaves_evidence_that_is_whole_holds_no_secret_and_replays() -> Result<()> {
    let dir = workspace("public")?;
    let scenario = "name: public
workers: {token: mine01.0123456789secret}
steps: [start: workers, expect: {reach: registered, within: 90s}]";
    fs::write(dir.join("public.yaml"), scenario)?;
    let mut run = muster()
        .args([
            "run",
            "public.yaml",
            "--keep-on-failure",
            "--pcap",
            "--out",
            "out",
        ])
        .args(ON_DEBIAN)
        .current_dir(&dir)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let progress = BufReader::new(run.stderr.as_mut().context("no pipe")?).lines();
    let id = progress
        .map_while(Result::ok)
        .find_map(|line| word_after(&line, "its id is "));
    let lab = Lab(id.context("the lab was not held")?);
    let mut secrets = secrets_of(&lab)?;
    secrets.insert("0123456789secret".into());
    drop(lab);
    let cause = "cause:    bootstrap-token-missing";
    assert_ends(&run.wait_with_output()?, 1, &[cause, "export KUBECONFIG="]);

    for file in files_below(&dir.join("out"))? {
        let text = String::from_utf8_lossy(&fs::read(&file)?).into_owned();
        for form in secrets.iter().flat_map(|secret| forms_of(secret)) {
            assert!(!text.contains(&form), "{} holds {form}", file.display());
        }
    }

    let evidence = dir.join("out/public");
    for (file, phrase) in [
        ("versions.json", "\"qemu\""),
        ("management/helm-history.txt", "deployed"),
        ("management/events.json", "\"reason\""),
        ("management/secrets.json", "tenant-admin-kubeconfig"),
        ("tenant/secrets.json", "bootstrap-token-"),
        ("control-plane-1/pods.log", "kube-apiserver"),
        ("worker-1/config.yaml", "mine01.<secret:"),
        ("worker-1/kubelet.log", "Unauthorized"),
        ("worker-1/qemu-arguments.txt", "-netdev"),
        ("worker-1/network.pcap", "worker-1"),
    ] {
        let bytes = fs::read(evidence.join(file)).context(file)?;
        assert!(
            String::from_utf8_lossy(&bytes).contains(phrase),
            "no {phrase} in {file}"
        );
    }
    assert!(!evidence.join("not-collected.txt").exists());

    fs::remove_file(dir.join("public.yaml"))?;
    assert_ends(
        &muster().arg("diagnose").arg(&evidence).output()?,
        1,
        &[cause],
    );
    let mut replay = muster();
    replay.args(["run", "out/public", "--deadline", "25m", "--out", "again"]);
    assert_ends(
        &replay.current_dir(&dir).output()?,
        1,
        &["FAILED public", cause, "--guest debian"],
    );
    Ok(())
}

/// The private halves of the lab's tokens, and a line of each of its private keys.
fn secrets_of(lab: &Lab) -> Result<BTreeSet<String>> {
    let mut secrets = BTreeSet::new();
    let mut texts = Vec::new();
    let decode =
        |value: &Value| String::from_utf8(BASE64_STANDARD.decode(value.as_str()?).ok()?).ok();
    for list in lab.kubectl("get secrets -A -o json")? {
        let list: Value = serde_json::from_str(&list)?;
        for secret in list["items"].as_array().context("no items")? {
            secrets.extend(decode(&secret["data"]["token-secret"]));
            texts.extend(
                secret["data"]
                    .as_object()
                    .into_iter()
                    .flat_map(|it| it.values())
                    .filter_map(decode),
            );
        }
    }
    for config in lab.kubectl("config view --raw -o json")? {
        texts.extend(decode(
            &serde_json::from_str::<Value>(&config)?["users"][0]["user"]["client-key-data"],
        ));
    }
    let tokens = secrets.len();
    // A key's first line also says what kind it is, as every other of its kind does.
    let second_line = |key: &str| {
        key.lines()
            .nth(2)
            .filter(|it| it.len() == 64)
            .map(str::to_owned)
    };
    secrets.extend(
        texts
            .iter()
            .flat_map(|text| text.split("PRIVATE KEY-----").skip(1).step_by(2))
            .filter_map(second_line),
    );
    ensure!(
        tokens >= 2 && secrets.len() >= tokens + 4,
        "too few secrets: {secrets:?}"
    );
    Ok(secrets)
}

/// As it is, and in base64 at each of the three places that it can have in a longer text.
fn forms_of(secret: &str) -> [String; 4] {
    let encoded = |skip: usize| {
        let rest = &secret.as_bytes()[skip..];
        BASE64_STANDARD.encode(&rest[..rest.len() / 3 * 3])
    };
    [secret.to_owned(), encoded(0), encoded(1), encoded(2)]
}

fn files_below(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let below = fs::read_dir(path)?.map(|entry| files_below(&entry?.path()));
    Ok(below.collect::<Result<Vec<_>>>()?.concat())
}
