//! The way into a cluster that muster did not boot. It leads to the kubeconfig's server, and to no other.

use std::{
    fs::File,
    path::{self, Path},
};

use anyhow::{Context, Result, anyhow, ensure};
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig, KubeconfigError},
};
use muster_core::Cluster;

use super::{Gaps, files, kubectl::Kubectl, plugin};
use crate::api::plain;

pub struct Access {
    config: Config,
    pub kubectl: Kubectl,
}

impl Access {
    /// Sends nothing yet.
    pub async fn read(path: &Path, context: Option<&str>, cluster: Cluster) -> Result<Access> {
        let (flag, variable) = match cluster {
            Cluster::Tenant => ("--context", "CLUSTER_KUBECONFIG"),
            Cluster::Management => ("--management-context", "MANAGEMENT_KUBECONFIG"),
        };
        let file = path.display();
        let mut kubeconfig: Kubeconfig = files::with_contexts(path, "kubeconfig")?;
        let names: Vec<_> = kubeconfig
            .contexts
            .iter()
            .map(|it| it.name.clone())
            .collect();
        let wanted = context.or(kubeconfig.current_context.as_deref());
        let wanted = files::context(path, wanted, &names, flag)?;
        let absolute = path::absolute(path)?;
        anchor_paths(&mut kubeconfig, absolute.parent().unwrap_or(&absolute));
        let is_implied = names.len() == 1 && kubeconfig.current_context.as_ref() == Some(&wanted);
        let kubectl = Kubectl::new(&absolute, variable, (!is_implied).then_some(&wanted));
        let options = KubeConfigOptions {
            context: Some(wanted),
            ..KubeConfigOptions::default()
        };
        let config = Config::from_custom_kubeconfig(kubeconfig, &options).await;
        let mut config = config.map_err(|error| anyhow!("cannot use {file}: {}", flaw(&error)))?;
        // `kube` would panic.
        ensure!(
            config.cluster_url.scheme().is_some(),
            "cannot use {file}: its server does not begin with https://"
        );
        config.proxy_url = None;
        // Retries would use up a check's time, and hide the server's own answer.
        config.default_retry = false;
        let user = &mut config.auth_info;
        // `kube` would send the file's line end too.
        if let Some(path) = user.token_file.take().filter(|_| user.token.is_none()) {
            let token = files::text(path.as_ref()).with_context(|| format!("cannot use {file}"))?;
            user.token = Some(token.trim().into());
        }
        if user.exec.is_none() {
            client(config.clone()).with_context(|| format!("cannot use {file}"))?;
        }
        Ok(Access { config, kubectl })
    }

    /// Those that it trusts, as DER.
    pub fn cas(&self) -> Vec<Vec<u8>> {
        self.config.root_cert.clone().unwrap_or_default()
    }

    /// `None` if the cluster does not answer at all.
    pub async fn connect(&self, what: &str, gaps: &mut Gaps) -> Option<Client> {
        let mut config = self.config.clone();
        let login = plugin::log_in(&mut config.auth_info).await;
        login.map_err(|why| gaps.failed(what, why)).ok()?;
        let url = &self.config.cluster_url;
        let port = url.port().map(|port| format!(":{port}"));
        let server = url.host().unwrap_or_default().to_owned() + &port.unwrap_or_default();
        let greeting = async {
            let client = client(config)?;
            let version = client.apiserver_version().await.map_err(plain);
            version.map_err(|error| anyhow!("{server}: {}", error.source.root_cause()))?;
            Ok(client)
        };
        gaps.check(what, greeting).await
    }
}

fn client(config: Config) -> Result<Client> {
    let user = &config.auth_info;
    let files = [&user.client_certificate, &user.client_key];
    let unreadable = files.into_iter().flatten().find_map(|path| {
        let why = File::open(path).err()?;
        Some(anyhow!("cannot read {path}: {why}"))
    });
    // Its own words could quote a credential.
    Client::try_from(config).map_err(|_| {
        unreadable.unwrap_or_else(|| anyhow!("a certificate, a key or a token in it is not valid"))
    })
}

/// A decoder's own words would quote a part of the key.
fn flaw(error: &KubeconfigError) -> String {
    let text = error.to_string();
    if text.contains("base64") {
        text.split(": ").next().unwrap_or_default().to_owned()
    } else {
        text
    }
}

/// Its paths count from its own directory.
fn anchor_paths(kubeconfig: &mut Kubeconfig, dir: &Path) {
    let anchor = |path: &mut String| *path = dir.join(&*path).display().to_string();
    let clusters = kubeconfig.clusters.iter_mut();
    for cluster in clusters.filter_map(|it| it.cluster.as_mut()) {
        cluster.certificate_authority.iter_mut().for_each(anchor);
    }
    let users = kubeconfig.auth_infos.iter_mut();
    for user in users.filter_map(|it| it.auth_info.as_mut()) {
        let plugin = user.exec.as_mut().and_then(|it| it.command.as_mut());
        let paths = [
            user.client_certificate.as_mut(),
            user.client_key.as_mut(),
            user.token_file.as_mut(),
            // A bare name is looked up on PATH.
            plugin.filter(|command| command.contains('/')),
        ];
        paths.into_iter().flatten().for_each(anchor);
    }
}
