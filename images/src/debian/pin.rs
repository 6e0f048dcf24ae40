//! The lists of Debian packages.

use anyhow::{Context, Result};
use serde::Deserialize;

pub const PINS: &str = include_str!("../../debian-packages.json");
/// `nft`, and those of its libraries that the guest lacks. Only kube-proxy needs them.
pub const NFTABLES_PINS: &str = include_str!("../../nftables-packages.json");

/// One package. `apt-cache show` prints every field but `snapshot`.
#[derive(Deserialize)]
pub struct Pin {
    pub name: String,
    pub version: String,
    archive: Archive,
    /// Its place in the archive's pool.
    path: String,
    pub sha256: String,
    /// The file's SHA-1, by which snapshot.debian.org serves it once the archive has dropped it.
    snapshot: String,
}

impl Pin {
    /// Where to get it without apt, best first.
    pub fn urls(&self) -> [String; 2] {
        [
            format!("{}/{}", self.archive.url(), self.path),
            format!("https://snapshot.debian.org/file/{}", self.snapshot),
        ]
    }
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

pub fn all(list: &str) -> Result<Vec<Pin>> {
    serde_json::from_str(list).context("a list of Debian packages is malformed")
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_pin_agrees_with_itself() {
        let lists = [super::PINS, super::NFTABLES_PINS];
        for pin in lists.into_iter().flat_map(|it| super::all(it).unwrap()) {
            let without_epoch = pin.version.rsplit(':').next().unwrap();
            let file = format!("/{}_{without_epoch}_amd64.deb", pin.name);
            assert!(pin.path.ends_with(&file), "{} is not {file}", pin.path);
            assert_eq!((pin.sha256.len(), pin.snapshot.len()), (64, 40), "{file}");
        }
    }
}
