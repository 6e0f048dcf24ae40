//! Writes an OCI image layout, with uncompressed layers.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;
use tar::{EntryType, Header};

use crate::digest;
use crate::tree::{Node, Tree};

pub const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG: &str = "application/vnd.oci.image.config.v1+json";
const LAYER: &str = "application/vnd.oci.image.layer.v1.tar";

pub struct Layout {
    root: PathBuf,
    manifests: Vec<serde_json::Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    media_type: &'static str,
    digest: String,
    size: usize,
}

/// What a container runs unless its pod says otherwise.
pub enum Start<'a> {
    /// A pod's `args` are appended to this.
    Entrypoint(&'a [&'a str]),
    /// A pod's `args` replace this.
    Command(&'a [&'a str]),
}

impl Layout {
    pub fn create(root: &Path) -> Result<Self> {
        fs::create_dir_all(root.join("blobs/sha256"))?;
        fs::write(root.join("oci-layout"), r#"{"imageLayoutVersion":"1.0.0"}"#)?;
        Ok(Self {
            root: root.to_owned(),
            manifests: Vec::new(),
        })
    }

    pub fn add_layer(&self, tree: &Tree) -> Result<Descriptor> {
        self.add_blob(LAYER, &tar(tree)?)
    }

    pub fn add_image(&mut self, name: &str, layers: &[&Descriptor], start: Start) -> Result<()> {
        let (start_field, words) = match start {
            Start::Entrypoint(words) => ("Entrypoint", words),
            Start::Command(words) => ("Cmd", words),
        };
        let diff_ids: Vec<_> = layers.iter().map(|layer| &layer.digest).collect();
        let config = json!({
            "architecture": "amd64",
            "os": "linux",
            "config": {"Env": ["PATH=/usr/local/bin:/usr/bin:/bin"], start_field: words},
            "rootfs": {"type": "layers", "diff_ids": diff_ids},
        });
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": self.add_blob(CONFIG, &canonical(config))?,
            "layers": layers,
        });
        let mut entry = json!(self.add_blob(MANIFEST, &canonical(manifest))?);
        entry["annotations"] = json!({"org.opencontainers.image.ref.name": name});
        self.manifests.push(entry);
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let index = json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": self.manifests});
        fs::write(self.root.join("index.json"), canonical(index)).context("cannot write the index")
    }

    fn add_blob(&self, media_type: &'static str, bytes: &[u8]) -> Result<Descriptor> {
        let sha256 = digest::of_bytes(bytes);
        fs::write(self.root.join("blobs/sha256").join(&sha256), bytes)
            .context("cannot write a blob")?;
        Ok(Descriptor {
            media_type,
            digest: format!("sha256:{sha256}"),
            size: bytes.len(),
        })
    }
}

/// Sorted, so that digests do not depend on whether another crate turns on `preserve_order`.
fn canonical(mut value: serde_json::Value) -> Vec<u8> {
    value.sort_all_objects();
    value.to_string().into_bytes()
}

fn tar(tree: &Tree) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, node) in tree.nodes() {
        match node {
            Node::Dir { mode } => {
                let mut header = header(EntryType::Directory, *mode, 0);
                archive.append_data(&mut header, path, io::empty())
            }
            Node::File { mode, bytes } => {
                let mut header = header(EntryType::Regular, *mode, bytes.len());
                archive.append_data(&mut header, path, bytes.as_slice())
            }
            Node::Symlink { target } => {
                archive.append_link(&mut header(EntryType::Symlink, 0o777, 0), path, target)
            }
        }?;
    }
    Ok(archive.into_inner()?)
}

fn header(kind: EntryType, mode: u16, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode.into());
    header.set_size(size as u64);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}
