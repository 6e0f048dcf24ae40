//! Installs and upgrades a release with the real Helm.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Error, Result, anyhow, bail};
use include_dir::{Dir, include_dir};
use muster_collect::process;
use muster_core::{Cluster, printable, units::format_duration};
use muster_images::{KubernetesVersion, Tool};
use muster_scenario::{Chart, LabFact, ReleaseId, WaitStrategy, merge_values, with_facts};
use serde_json::{Value, json};
use tokio::{io::AsyncReadExt, net::unix::pipe, process::Command, time::timeout};

use super::datastore_url;
use crate::{
    context::LabContext,
    evidence::Evidence,
    net::{
        REGISTRY_NAME,
        address::{TENANT, audit_webhook},
    },
    vm::log,
};

pub static CHART: Dir = include_dir!("$CARGO_MANIFEST_DIR/chart");

const LOG: &str = "helm.log";
const SAID_LIMIT: usize = 1 << 20;
/// For what Helm does beside its waits: rendering the chart, and sending its objects.
const WORK_LIMIT: Duration = Duration::from_secs(5 * 60);

/// Helm ran to its end, and did not deploy the release.
#[derive(Debug, thiserror::Error)]
#[error("Helm failed: {0}")]
pub struct ReleaseFailed(String);

/// How a Helm ended that ran to its end.
pub type Attempt = Result<(), ReleaseFailed>;

impl ReleaseFailed {
    /// A chart can put any text into Helm's error.
    pub fn saying(error: &str) -> ReleaseFailed {
        let lines: Vec<_> = error.trim().lines().map(printable).collect();
        ReleaseFailed(lines.join("\n"))
    }

    /// For a failure that left no revision. The chart is to blame, unless the cluster was away.
    pub fn without_revision(self) -> muster_core::Error {
        let signs = [
            "cluster unreachable",
            "\"https://127.0.0.1",
            "etcdserver: ",
            "the server is currently",
        ];
        if signs.iter().any(|sign| self.0.contains(sign)) {
            return muster_core::Error::inconclusive(self).context("no revision was made");
        }
        muster_core::Error::failed(anyhow!("Helm rejected the chart: {}", self.0))
    }
}

/// Those that tie the built-in chart to the lab.
pub fn lab_values() -> Value {
    json!({
        "kubernetesVersion": "${lab.kubernetesVersion}",
        "address": "${lab.address}",
        "datastore": "${lab.datastore}",
        "auditWebhook": "${lab.auditWebhook}",
    })
}

/// `version` is the tenant's.
pub fn fact(fact: LabFact, version: KubernetesVersion) -> String {
    match fact {
        LabFact::Address => TENANT.to_string(),
        LabFact::AuditWebhook => audit_webhook(Cluster::Tenant),
        LabFact::Datastore => datastore_url(),
        LabFact::Registry => REGISTRY_NAME.to_owned(),
        LabFact::KubernetesVersion => version.to_string(),
        LabFact::EtcdVersion => format!("v{}", Tool::Etcd.version()),
    }
}

/// The program, and where it may write.
pub struct Installer {
    pub binary: PathBuf,
    pub scratch: PathBuf,
    pub evidence: Evidence,
}

/// One run of Helm.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub release: &'a ReleaseId,
    pub chart: &'a Chart,
    /// The archive of each of the chart's downloads.
    pub downloads: &'a [PathBuf],
    pub kubernetes_version: KubernetesVersion,
    /// The later count over the earlier.
    pub values: &'a [Value],
    pub wait: WaitStrategy,
    pub timeout: Duration,
}

impl Installer {
    pub fn at(context: &LabContext) -> Installer {
        Installer {
            binary: context.setup.helm.clone(),
            scratch: context.scratch.clone(),
            evidence: context.evidence.clone(),
        }
    }

    /// Installs the release, or upgrades it if it has any revision, even a failed one.
    pub async fn run(&self, kubeconfig: &Path, request: Request<'_>) -> Result<Attempt> {
        // A new one each time, so that no file of another chart is left in this one.
        let home = tempfile::tempdir_in(&self.scratch)?;
        request.write_chart(home.path())?;
        let arguments = request.upgrade() + &request.write_values(home.path())?;
        let chart = printable(&request.chart.to_string());
        let heading = format!("$ helm {arguments}  # the chart is {chart}\n");
        tracing::info!(arguments, "running Helm");
        let (reader, writer) = io::pipe()?;

        let mut helm = self
            .command(home.path())
            .args(arguments.split(' '))
            // An emulated API server takes long to build the schema, and checks each object anyway.
            .arg("--disable-openapi-validation")
            // A `$ref` in values.schema.json would have Helm read any file or URL.
            .arg("--skip-schema-validation")
            // Steps and the scaler write to the release's objects too.
            .arg("--force-conflicts")
            // They often print a password.
            .arg("--hide-notes")
            .arg("--kubeconfig")
            .arg(kubeconfig)
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .context("cannot start Helm")?;
        let output = heading
            .as_bytes()
            .chain(pipe::Receiver::from_owned_fd(reader.into())?);
        let (path, mut said) = (self.evidence.dir.join(LOG), String::new());
        let hear = |line: &str| {
            if said.len() < SAID_LIMIT {
                said.extend([line, "\n"]);
            }
        };
        let end = async {
            log::copy(output, &path, &self.evidence.redactor, hear).await?;
            anyhow::Ok(helm.wait().await?)
        };
        let limit = helm_limit(request.timeout);
        let late = |_| anyhow!("Helm did not end within {}", format_duration(limit));
        let status = timeout(limit, end).await.map_err(late)??;
        let said = said.split_once('\n').map_or("", |(_heading, rest)| rest);
        let error = said.split_once("Error: ").map_or(said, |(_, error)| error);

        match status.code() {
            Some(0) => Ok(Ok(())),
            Some(_) => Ok(Err(ReleaseFailed::saying(error))),
            None => bail!("Helm was killed ({status})"),
        }
    }

    /// The chart as an archive, without the files that its `.helmignore` names.
    pub async fn pack(&self, request: Request<'_>) -> Result<Vec<u8>> {
        let home = tempfile::tempdir_in(&self.scratch)?;
        request.write_chart(home.path())?;
        let mut archive = home.path().join("chart");
        if archive.is_dir() {
            let mut helm = self.command(home.path());
            process::output(
                helm.args(["package", "chart", "--destination", "packed"]),
                WORK_LIMIT,
            )
            .await?;
            let mut packed = fs::read_dir(home.path().join("packed"))?;
            archive = packed.next().context("Helm has packed nothing")??.path();
        }
        Ok(fs::read(archive)?)
    }

    /// The objects of these templates, as they are without a cluster.
    pub async fn render(&self, request: Request<'_>, templates: &[&str]) -> Result<Vec<Value>> {
        let home = tempfile::tempdir_in(&self.scratch)?;
        let ReleaseId { name, namespace } = request.release;
        let mut arguments = format!("template {name} ./chart --namespace {namespace}");
        request.write_chart(home.path())?;
        arguments += &request.write_values(home.path())?;
        arguments.extend(
            templates
                .iter()
                .map(|it| format!(" --show-only templates/{it}")),
        );
        let mut helm = self.command(home.path());
        let yaml = process::output(helm.args(arguments.split(' ')), WORK_LIMIT).await?;
        Ok(serde_saphyr::from_multiple(&yaml)?)
    }

    /// With none of the user's own Helm settings, plugins or clusters.
    fn command(&self, home: &Path) -> Command {
        let mut helm = process::command(&self.binary);
        helm.env_clear().env("HOME", home).current_dir(home);
        helm
    }
}

/// When a Helm with this `--timeout` counts as hung. It gives that much to each of the hooks
/// before, the wait and the hooks after.
pub fn helm_limit(timeout: Duration) -> Duration {
    timeout * 3 + WORK_LIMIT
}

impl Request<'_> {
    /// Helm's arguments before the values. None of them holds a space.
    fn upgrade(&self) -> String {
        let ReleaseId { name, namespace } = self.release;
        let mut arguments = format!(
            "upgrade --install {name} ./chart --namespace {namespace} --wait={} --wait-for-jobs --timeout={}ms",
            self.wait,
            self.timeout.as_millis().max(1)
        );
        if namespace != "default" {
            arguments += " --create-namespace";
        }
        arguments
    }

    fn write_chart(&self, home: &Path) -> Result<()> {
        let chart = home.join("chart");
        match self.chart {
            Chart::BuiltIn => {
                fs::create_dir(&chart)?;
                CHART.extract(&chart)?;
            }
            Chart::Own { contents, .. } => {
                (contents.write(&chart)).context("cannot copy the chart")?;
                for (n, archive) in self.downloads.iter().enumerate() {
                    fs::create_dir_all(chart.join("charts"))?;
                    fs::copy(archive, chart.join(format!("charts/download-{n}.tgz")))?;
                }
            }
            Chart::Remote(_) => {
                fs::copy(
                    self.downloads
                        .first()
                        .context("the chart has not been fetched")?,
                    &chart,
                )?;
            }
        }
        Ok(())
    }

    /// Returns the arguments that name the files.
    fn write_values(&self, home: &Path) -> Result<String> {
        let mut arguments = String::new();
        for (n, layer) in self.layers()?.iter().enumerate() {
            fs::write(home.join(format!("values-{n}.json")), layer.to_string())?;
            arguments += &format!(" --values values-{n}.json");
        }
        Ok(arguments)
    }

    /// The values as one map.
    pub fn merged_values(&self) -> Result<Value> {
        let mut values = json!({});
        for layer in self.layers()? {
            merge_values(&mut values, layer);
        }
        Ok(values)
    }

    fn layers(&self) -> Result<Vec<Value>> {
        let of_lab = (*self.chart == Chart::BuiltIn).then(lab_values);
        let filled = |layer| with_facts(layer, &|it| fact(it, self.kubernetes_version));
        let layers = of_lab.iter().chain(self.values).map(filled);
        layers.collect::<Result<_, _>>().map_err(Error::msg)
    }
}
