//! Runs a kubeconfig's credential plugin. `kube` would run it several times, wait for it without
//! end, and put what it printed into an error.

use std::{
    io::{self, IsTerminal},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use kube::config::{AuthInfo, ExecInteractiveMode};
use serde_json::{Value, json};
use tokio::{process::Command, time::timeout};

/// Someone may have to log in with a browser.
const LIMIT: Duration = Duration::from_secs(60);

/// Replaces the user's plugin, if there is one, with the credentials that it gives.
pub async fn log_in(user: &mut AuthInfo) -> Result<()> {
    let Some(plugin) = user.exec.take() else {
        return Ok(());
    };
    let binary = plugin
        .command
        .context("its credential plugin has no command")?;
    let name = format!("its credential plugin {binary}");
    let interactive =
        plugin.interactive_mode != Some(ExecInteractiveMode::Never) && io::stdin().is_terminal();
    let mut request = json!({
        "apiVersion": plugin.api_version,
        "kind": "ExecCredential",
        "spec": {"interactive": interactive},
    });
    if plugin.provide_cluster_info {
        request["spec"]["cluster"] = json!(plugin.cluster);
    }
    let variables = plugin.env.iter().flatten();
    // It stays in muster's process group, as only that may read the terminal.
    let running = Command::new(&binary)
        .args(plugin.args.iter().flatten())
        .envs(variables.filter_map(|it| it.get("name").zip(it.get("value"))))
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(if interactive {
            Stdio::inherit()
        } else {
            Stdio::null()
        })
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(|why| anyhow!("cannot start {name}: {why}"))?;
    let output = timeout(LIMIT, running.wait_with_output()).await;
    let output =
        output.map_err(|_| anyhow!("{name} did not end within {} s", LIMIT.as_secs()))??;
    ensure!(output.status.success(), "{name} failed ({})", output.status);
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let field = |key: &str| answer["status"][key].as_str();
    let identity = field("clientCertificateData").zip(field("clientKeyData"));
    ensure!(
        field("token").is_some() || identity.is_some(),
        "{name} gave no credentials"
    );
    user.token = field("token").map(Into::into);
    if let Some((certificate, key)) = identity {
        user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
        user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
    }
    Ok(())
}
