//! Helm charts from OCI registries and chart repositories, through the cache.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::Value;

use super::repository::{FILE, SECTION};
use super::{Digest, Host, Name, Reference, Registries, Tag};
use crate::cache::Slot;
use crate::{digest, download};

const OCI: &str = "oci://";
const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
/// For a chart, and for a repository's index.
pub(super) const MAX_BYTES: u64 = 128 << 20;

/// One version of a chart that a registry or a repository publishes.
#[derive(Clone, Debug, PartialEq)]
pub struct RemoteChart {
    /// An `oci://` or `https://` address, without the chart's name.
    pub repository: String,
    /// The chart's name there.
    pub name: String,
    /// An exact version.
    pub version: String,
    host: Host,
    place: Place,
}

#[derive(Clone, Debug, PartialEq)]
enum Place {
    Registry(Name, Tag),
    /// With the path of the directory that holds `index.yaml`.
    Repository(String),
}

#[derive(Deserialize)]
struct Index {
    entries: HashMap<String, Vec<Entry>>,
}

#[derive(Deserialize)]
struct Entry {
    version: String,
    #[serde(default)]
    urls: Vec<String>,
    digest: Option<String>,
}

impl RemoteChart {
    /// Contacts nobody.
    pub fn new(repository: &str, name: &str, version: &str) -> Result<Self> {
        let repository = repository.trim_end_matches('/');
        let url = Url::parse(repository).ok();
        let url = url.filter(|it| ["oci", "https", "http"].contains(&it.scheme()));
        let url = url.context("a chart's repository is an oci:// or https:// address")?;
        ensure!(
            url.username().is_empty() && url.password().is_none() && url.query().is_none(),
            "a chart's address cannot have credentials or a query"
        );
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        ensure!(
            name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_plain),
            "`{name}` is not the name of a chart"
        );
        // Helm spells a version's `+` so in a tag.
        let tag = version
            .replace('+', "_")
            .parse()
            .ok()
            .filter(|_| is_exact(version));
        let tag =
            tag.with_context(|| format!("`{version}` is not an exact version, like 1.2.3"))?;
        let place = if repository.starts_with(OCI) {
            let path = format!("{}/{name}", url.path());
            Place::Registry(path.trim_start_matches('/').parse()?, tag)
        } else {
            Place::Repository(url.path().trim_end_matches('/').to_owned())
        };
        Ok(Self {
            repository: repository.to_owned(),
            name: name.to_owned(),
            version: version.to_owned(),
            host: url.authority().parse()?,
            place,
        })
    }
}

impl fmt::Display for RemoteChart {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {} of {}", self.name, self.version, self.repository)
    }
}

/// A range could stand for another chart each day.
fn is_exact(version: &str) -> bool {
    let release = bare(version).split(['-', '+']).next().unwrap_or_default();
    let numbers: Vec<_> = release.split('.').map(str::parse::<u64>).collect();
    matches!(numbers[..], [Ok(_), Ok(_), Ok(_)])
}

fn bare(version: &str) -> &str {
    version.strip_prefix('v').unwrap_or(version)
}

impl Registries {
    /// Fails if the chart's host is not allowed, and contacts nobody.
    pub fn admit(&self, chart: &RemoteChart) -> Result<()> {
        self.root_of(&chart.host).map(drop)
    }

    /// The chart's archive, which is first downloaded if need be.
    pub fn chart(&self, chart: &RemoteChart) -> Result<PathBuf> {
        match &chart.place {
            Place::Registry(name, tag) => self.pull_chart(&chart.host, name, tag),
            Place::Repository(path) => self.download_chart(chart, path),
        }
        .with_context(|| format!("cannot fetch the chart {chart}"))
    }

    fn root_of(&self, host: &Host) -> Result<&str> {
        let upstream = self.upstreams.get(host).with_context(|| {
            format!("muster may not contact {host}; --registry {host} permits that")
        })?;
        Ok(upstream.root())
    }

    fn pull_chart(&self, host: &Host, name: &Name, tag: &Tag) -> Result<PathBuf> {
        let repository = self.repository(host, name)?;
        let manifest = repository.manifest(&Reference::Tag(tag.clone()))?;
        let manifest: Value = serde_json::from_slice(&fs::read(manifest.path)?)?;
        let mut layers = manifest["layers"].as_array().into_iter().flatten();
        let layer = layers.find(|it| it["mediaType"] == CHART_LAYER);
        let layer = layer.context("what the registry has there is no Helm chart")?;
        let digest = Digest::deserialize(&layer["digest"])?;
        Ok(repository.blob(&digest, &|| true)?.path)
    }

    fn download_chart(&self, chart: &RemoteChart, path: &str) -> Result<PathBuf> {
        let index = format!("{}{path}/index.yaml", self.root_of(&chart.host)?);
        let key = [&index, &chart.name, bare(&chart.version)].map(str::as_bytes);
        let slot = Slot {
            section: SECTION,
            name: format!("chart-{}", digest::key(key)),
        };
        let entry = self.cache.find_or_build(&slot, &|_| (), |build| {
            let listed = find(&get(&index)?, chart)?;
            let address = listed
                .urls
                .first()
                .context("the index has no address for it")?;
            // As the scenario names it, so that an index on one host cannot add another.
            let url = Url::parse(&format!("{}/", chart.repository))?.join(address)?;
            let archive = get(&format!(
                "{}{}",
                self.root_of(&url.authority().parse()?)?,
                url.path()
            ))?;
            if let Some(expected) = listed.digest {
                let actual = digest::of_bytes(&archive);
                ensure!(
                    actual == expected,
                    "its SHA-256 is {actual}, and the index has {expected}"
                );
            }
            Ok(fs::write(build.output.join(FILE), archive)?)
        })?;
        Ok(entry.path.join(FILE))
    }
}

pub(super) fn get(url: &str) -> Result<Vec<u8>> {
    download::retrying(download::Patience::Seconds, || {
        download::body(download::get(url, HeaderMap::new())?, MAX_BYTES)
    })
    .with_context(|| format!("cannot download {url}"))
}

fn find(index: &[u8], chart: &RemoteChart) -> Result<Entry> {
    // A large repository's index is beyond the parser's default limits.
    let mut options = serde_saphyr::Options::default();
    options.budget = None;
    options.with_snippet = false;
    let mut index: Index = serde_saphyr::from_slice_with_options(index, options)
        .context("its index.yaml is not that of a chart repository")?;
    let versions = index.entries.remove(&chart.name);
    let mut versions = versions.context("the repository has no chart of that name")?;
    match versions
        .iter()
        .position(|it| bare(&it.version) == bare(&chart.version))
    {
        Some(place) => Ok(versions.swap_remove(place)),
        None => {
            let newest: Vec<_> = versions.iter().take(5).map(|it| &*it.version).collect();
            bail!(
                "the repository lacks that version; it lists {}",
                newest.join(", ")
            )
        }
    }
}

#[cfg(test)]
mod tests;
