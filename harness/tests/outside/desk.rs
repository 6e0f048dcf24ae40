//! A user's directory, with the kubeconfigs `tenant` and `management`, and the tools that they run there.

use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::{Command, Output},
};

use anyhow::{Context, Result};
use muster_images::{Cache, Tool};
use serde_json::{Value, json};

use crate::common::{assert_ends, muster, workspace};

pub const TOKEN: &str = "abcdef.0123456789abcdef";
pub const HOSTED: &str = "--kubeconfig tenant --management-kubeconfig management";

pub struct Desk {
    pub dir: PathBuf,
    /// No diagnosis may print one.
    pub secrets: Vec<String>,
}

pub fn tool(tool: Tool) -> Result<PathBuf> {
    tool.ensure(&Cache::from_env()?, &|_| ())
}

impl Desk {
    pub fn new(test: &str) -> Result<Desk> {
        Ok(Desk {
            dir: workspace(&format!("outside-{test}"))?,
            secrets: vec![TOKEN[7..].to_owned()],
        })
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.dir.join(name);
        fs::create_dir_all(path.parent().context("no directory")?)?;
        Ok(fs::write(path, contents)?)
    }

    pub fn write_script(&self, name: &str, body: &str) -> Result<()> {
        self.write(name, format!("#!/bin/sh\n{body}\n"))?;
        let executable = fs::Permissions::from_mode(0o755);
        Ok(fs::set_permissions(self.dir.join(name), executable)?)
    }

    /// A copy of the kubeconfig `like`, for another user and perhaps another server.
    pub fn write_kubeconfig(
        &self,
        name: &str,
        like: &str,
        token: &str,
        server: Option<&str>,
    ) -> Result<()> {
        let mut file: Value = serde_json::from_slice(&fs::read(self.dir.join(like))?)?;
        file["users"][0]["user"] = json!({"token": token});
        if let Some(server) = server {
            file["clusters"][0]["cluster"]["server"] = server.into();
        }
        self.write(name, file.to_string())
    }

    /// With the directory's `bin` first on `PATH`.
    pub fn diagnose(&self, flags: &str) -> Result<Output> {
        let path = format!("{}/bin:{}", self.dir.display(), env::var("PATH")?);
        let output = muster()
            .arg("diagnose")
            .args(flags.split(' '))
            .env("PATH", path)
            .current_dir(&self.dir)
            .output()?;
        let said = format!("{output:?}");
        assert!(!self.secrets.iter().any(|it| said.contains(it)), "{said}");
        Ok(output)
    }

    #[track_caller]
    pub fn expect(&self, flags: &str, code: i32, phrases: &[&str]) -> Result<()> {
        assert_ends(&self.diagnose(flags)?, code, phrases);
        Ok(())
    }

    /// The only one, which has to be at this stage and have this cause.
    pub fn finding(&self, flags: &str, stage: &str, cause: &str) -> Result<Value> {
        let output = self.diagnose(&format!("{flags} --json"))?;
        assert_ends(&output, 1, &[]);
        let mut all: Value = serde_json::from_slice(&output.stdout)?;
        let found = &all["findings"];
        assert_eq!(
            [&found[0]["stage"], &found[0]["cause"]],
            [stage, cause],
            "{all:#}"
        );
        assert!(found[1].is_null(), "{all:#}");
        Ok(all["findings"][0].take())
    }

    /// With the real kubectl for the tenant, `host` for the management cluster, Helm, the built-in
    /// chart in `$CHART` and the token in `$TOKEN`. Returns what it printed.
    pub fn shell(&self, script: &str) -> Result<String> {
        let tools = r#"set -e
            kubectl() { "$KUBECTL" "$@"; }
            host() { kubectl --kubeconfig management "$@"; }
            helm() { "$HELM" --kubeconfig management --disable-openapi-validation --force-conflicts "$@"; }"#;
        let output = Command::new("sh")
            .args(["-c", &format!("{tools}\n{script}")])
            .env_clear()
            .envs([("TOKEN", TOKEN), ("KUBECONFIG", "tenant")])
            .env("CHART", concat!(env!("CARGO_MANIFEST_DIR"), "/chart"))
            .envs([
                ("KUBECTL", tool(Tool::Kubectl)?),
                ("HELM", tool(Tool::Helm)?),
            ])
            .env("HOME", &self.dir)
            .env("PATH", env::var_os("PATH").unwrap_or_default())
            .current_dir(&self.dir)
            .output()?;
        assert_ends(&output, 0, &[]);
        Ok(String::from_utf8(output.stdout)?)
    }

    /// The token that a release of the built-in chart gives its workers, which is a secret from now on.
    pub fn token_of(&mut self, namespace: &str, release: &str) -> Result<String> {
        let token = self.secret(
            namespace,
            &format!("{release}-talos-secrets"),
            "bootstrapToken",
        )?;
        self.secrets.push(token[7..].to_owned());
        Ok(token)
    }

    pub fn secret(&self, namespace: &str, name: &str, key: &str) -> Result<String> {
        self.shell(&format!(
            r#"host -n {namespace} get secret {name} -o 'go-template={{{{index .data "{key}" | base64decode}}}}'"#
        ))
    }

    /// Finds the cause, pastes the remedy, and then finds nothing.
    pub fn mend(&self, flags: &str, stage: &str, cause: &str) -> Result<()> {
        let finding = self.finding(flags, stage, cause)?;
        let remedy = finding["remedy"].as_str().context("no remedy")?;
        let start = remedy.find("TOKEN=$(").or(remedy.find("kubectl "));
        // The remedy has to name its cluster itself.
        let command = &remedy[start.context("no command")?..];
        self.shell(&format!("KUBECONFIG=management; {command}"))?;
        self.expect(flags, 0, &["no finding", "not checked: the node's boot"])
    }
}
