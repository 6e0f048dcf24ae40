//! Finds tags and blobs in OCI image layouts.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::Context;
use serde::Deserialize;
use tokio::fs::File;

const REFERENCE_ANNOTATION: &str = "org.opencontainers.image.ref.name";

/// A well-formed SHA-256 digest, which is therefore safe as a file name.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest {
    hex: String,
}

impl TryFrom<String> for Digest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_hex = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        text.strip_prefix("sha256:")
            .filter(|hex| hex.len() == 64 && hex.bytes().all(is_hex))
            .map(|hex| Self { hex: hex.into() })
            .ok_or("not a sha256 digest")
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "sha256:{}", self.hex)
    }
}

#[derive(Deserialize)]
struct Index {
    manifests: Vec<Descriptor>,
}

#[derive(Deserialize)]
struct Descriptor {
    digest: Digest,
    #[serde(default)]
    annotations: HashMap<String, String>,
}

/// The images of several layouts, with the tags that they had when they were opened.
pub struct Store {
    layouts: Vec<PathBuf>,
    tags: HashMap<String, Digest>,
}

impl Store {
    /// Reads the layouts' indexes. Of two images with one name, the later wins.
    pub fn open(layouts: &[PathBuf]) -> anyhow::Result<Self> {
        let mut tags = HashMap::new();
        for layout in layouts {
            let path = layout.join("index.json");
            let problem = || format!("cannot read the image index {}", path.display());
            let index = fs::read(&path).with_context(problem)?;
            let index: Index = serde_json::from_slice(&index).with_context(problem)?;
            tags.extend(index.manifests.into_iter().filter_map(|mut entry| {
                let reference = entry.annotations.remove(REFERENCE_ANNOTATION)?;
                Some((reference, entry.digest))
            }));
        }
        let layouts = layouts.to_vec();
        Ok(Self { layouts, tags })
    }

    /// The manifest of `name:tag`, preferring the image that came from the registry `upstream`.
    pub fn tagged(&self, upstream: Option<&str>, name: &str, tag: &str) -> Option<Digest> {
        upstream
            .and_then(|host| self.tags.get(&format!("{host}/{name}:{tag}")))
            .or_else(|| self.tags.get(&format!("{name}:{tag}")))
            .cloned()
    }

    /// Opens a blob, in whichever layout has it.
    pub async fn blob(&self, digest: &Digest) -> Option<File> {
        for layout in &self.layouts {
            if let Ok(file) = File::open(layout.join("blobs/sha256").join(&digest.hex)).await {
                return Some(file);
            }
        }
        None
    }
}
