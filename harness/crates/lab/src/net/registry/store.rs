//! Finds tags and blobs in OCI image layouts.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::Mutex,
};

use anyhow::{Context, Result};
use muster_core::lock;
use muster_images::registry::{Digest, Tag};
use serde::Deserialize;
use tokio::fs::File;

use super::route::Place;

/// Docker and containerd put the whole name in the first, and only the tag in the second.
const NAME_ANNOTATIONS: [&str; 2] = [
    "io.containerd.image.name",
    "org.opencontainers.image.ref.name",
];
const INDEX_TYPES: [&str; 2] = [
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
];
const DOCKER_HUB: [&str; 3] = ["docker.io", "index.docker.io", "registry-1.docker.io"];

#[derive(Deserialize)]
struct Index {
    manifests: Vec<Descriptor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    digest: Digest,
    #[serde(default)]
    media_type: String,
    #[serde(default)]
    annotations: HashMap<String, String>,
}

/// The images of several layouts, with the tags that they had when they were added.
#[derive(Default)]
pub struct Store(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    layouts: Vec<PathBuf>,
    tags: HashMap<String, Digest>,
}

impl Store {
    /// Reads the layouts' indexes. Of two images with one name, the later wins, unless an
    /// earlier call gave that name.
    pub fn add(&self, layouts: &[PathBuf]) -> Result<()> {
        let mut tags = HashMap::new();
        for layout in layouts {
            for entry in entries(&layout.join("index.json"))? {
                // Some tools wrap the named images in an index that has no name itself.
                if entry.tags().next().is_none() && INDEX_TYPES.contains(&&*entry.media_type) {
                    let inner = entries(&blob_path(layout, &entry.digest)).unwrap_or_default();
                    tags.extend(inner.iter().flat_map(Descriptor::tags));
                }
                tags.extend(entry.tags());
            }
        }
        let mut contents = lock(&self.0);
        contents.layouts.extend_from_slice(layouts);
        tags.extend(contents.tags.drain());
        contents.tags = tags;
        Ok(())
    }

    /// The manifest of a tag. An image that is named without a registry stands for any registry's.
    pub fn tagged(&self, place: &Place, tag: &Tag) -> Option<Digest> {
        let tags = &lock(&self.0).tags;
        let full = canonical(&format!("{place}:{tag}"));
        let official = || tags.get(full.strip_prefix("docker.io/library/")?);
        tags.get(&full)
            .or_else(|| tags.get(&format!("{}:{tag}", place.name)))
            .or_else(official)
            .cloned()
    }

    /// Opens a blob, in whichever layout has it.
    pub async fn blob(&self, digest: &Digest) -> Option<File> {
        let layouts = lock(&self.0).layouts.clone();
        for layout in &layouts {
            if let Ok(file) = File::open(blob_path(layout, digest)).await {
                return Some(file);
            }
        }
        None
    }
}

impl Descriptor {
    fn tags(&self) -> impl Iterator<Item = (String, Digest)> {
        let names = NAME_ANNOTATIONS.into_iter();
        let names = names.filter_map(|key| self.annotations.get(key));
        names.map(|name| (canonical(name), self.digest.clone()))
    }
}

fn entries(index: &Path) -> Result<Vec<Descriptor>> {
    let problem = || format!("cannot read the image index {}", index.display());
    let bytes = fs::read(index).with_context(problem)?;
    let index: Index = serde_json::from_slice(&bytes).with_context(problem)?;
    Ok(index.manifests)
}

fn blob_path(layout: &Path, digest: &Digest) -> PathBuf {
    layout.join("blobs/sha256").join(digest.hex())
}

/// One spelling for the many that tools have for an image's name: containerd's.
fn canonical(name: &str) -> String {
    let (name, is_pinned) = match name.split_once('@') {
        Some((name, _)) => (name, true),
        None => (name, false),
    };
    let name = match name.split_once('/') {
        Some((host, path)) if DOCKER_HUB.contains(&host) => {
            let owner = if path.contains('/') { "" } else { "library/" };
            format!("docker.io/{owner}{path}")
        }
        _ => name.to_owned(),
    };
    // A lone word is a tag, and a digest alone says nothing about `latest`.
    match name.rsplit_once('/') {
        Some((_, last)) if !last.contains(':') && !is_pinned => format!("{name}:latest"),
        _ => name,
    }
}
