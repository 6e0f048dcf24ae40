//! The list of Debian packages, in `debian-packages.json`.

use anyhow::{Context, Result};
use serde::Deserialize;

pub const PINS: &str = include_str!("../../debian-packages.json");

/// One package. `apt-cache show` prints every field but `snapshot`.
#[derive(Deserialize)]
pub struct Pin {
    pub name: String,
    pub version: String,
    pub archive: Archive,
    /// Its place in the archive's pool.
    pub path: String,
    pub sha256: String,
    /// The file's SHA-1, by which snapshot.debian.org serves it once the archive has dropped it.
    pub snapshot: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Archive {
    Main,
    Security,
}

impl Archive {
    pub fn url(self) -> &'static str {
        match self {
            Self::Main => "http://deb.debian.org/debian",
            Self::Security => "http://deb.debian.org/debian-security",
        }
    }

    pub fn suite(self) -> &'static str {
        match self {
            Self::Main => "bookworm",
            Self::Security => "bookworm-security",
        }
    }

    /// The `Label` of its release file, by which a mirror of it is recognised.
    pub fn label(self) -> &'static str {
        match self {
            Self::Main => "Debian",
            Self::Security => "Debian-Security",
        }
    }
}

pub fn all() -> Result<Vec<Pin>> {
    serde_json::from_str(PINS).context("debian-packages.json is malformed")
}
