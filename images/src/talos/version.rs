//! The releases of Talos that muster can drive.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};

use crate::{KubernetesVersion, Tool};

/// A release of Talos Linux, from v1.9 to v1.14.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TalosVersion {
    minor: u8,
    patch: u8,
}

impl TalosVersion {
    /// The release that is used unless another is asked for.
    pub const DEFAULT: Self = Self::new(12, 11);

    /// The release that each bare minor version stands for, oldest first.
    pub const PINNED: [Self; 6] = [
        Self::new(9, 6),
        Self::new(10, 9),
        Self::new(11, 6),
        Self::DEFAULT,
        Self::new(13, 9),
        Self::new(14, 7),
    ];

    const fn new(minor: u8, patch: u8) -> Self {
        Self { minor, patch }
    }

    /// The 12 of v1.12.6.
    pub fn minor(self) -> u8 {
        self.minor
    }

    /// The pinned Kubernetes of the same minor version as [`Self::kubernetes`].
    pub fn newest_pinned_kubernetes(self) -> KubernetesVersion {
        let own = self.kubernetes();
        let older = KubernetesVersion::PINNED
            .into_iter()
            .rfind(|it| it.number() <= own);
        older.unwrap_or(KubernetesVersion::DEFAULT)
    }

    /// A version of Kubernetes that this release supports, without a leading `v`.
    pub fn kubernetes(self) -> &'static str {
        // No kubelet may be newer than the tenant's API server, which is the pinned tool. The older
        // releases, which do not support that one, get their own default.
        match self.minor {
            ..=9 => "1.32.4",
            10 => "1.33.6",
            11.. => Tool::KubeApiserver.version(),
        }
    }
}

impl FromStr for TalosVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (major, minor, patch) = numbers(text).with_context(|| {
            let example = Self::DEFAULT;
            format!(
                "{text:?} is not a Talos release such as {example} or v1.{}",
                example.minor
            )
        })?;
        let pinned = Self::PINNED
            .into_iter()
            .find(|pinned| (major, minor) == (1, pinned.minor))
            .with_context(|| {
                let [oldest, .., newest] = Self::PINNED.map(Self::minor);
                format!("Talos {text} is not supported: use v1.{oldest} to v1.{newest}")
            })?;
        Ok(Self::new(minor, patch.unwrap_or(pinned.patch)))
    }
}

impl fmt::Display for TalosVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "v1.{}.{}", self.minor, self.patch)
    }
}

fn numbers(text: &str) -> Option<(u8, u8, Option<u8>)> {
    // `parse` alone would take a sign and leading zeros.
    let number = |word: &str| word.parse().ok().filter(|n: &u8| n.to_string() == word);
    let words = text.strip_prefix('v').unwrap_or(text).split('.');
    match words.map(number).collect::<Option<Vec<_>>>()?[..] {
        [major, minor] => Some((major, minor, None)),
        [major, minor, patch] => Some((major, minor, Some(patch))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> TalosVersion {
        text.parse().unwrap()
    }

    #[test]
    fn reads_a_release_or_a_bare_minor() {
        for (text, shown, kubernetes) in [
            ("v1.12.6", "v1.12.6", "1.34.3"),
            ("1.9.0", "v1.9.0", "1.32.4"),
            ("v1.11", "v1.11.6", "1.34.3"),
            ("1.13", "v1.13.9", "1.34.3"),
        ] {
            assert_eq!(parse(text).to_string(), shown);
            assert_eq!(parse(text).kubernetes(), kubernetes);
        }
    }

    #[test]
    fn orders_by_number() {
        assert!(parse("1.9.6") < parse("1.10.0") && parse("1.12.6") < parse("1.12.10"));
        let minors = TalosVersion::PINNED.map(TalosVersion::minor);
        assert_eq!(minors, [9, 10, 11, 12, 13, 14]);
    }

    #[test]
    fn says_why_it_refuses() {
        let complaint = |text: &str| text.parse::<TalosVersion>().unwrap_err().to_string();
        for text in ["v1.8.4", "1.15", "v2.12.0"] {
            assert!(complaint(text).ends_with("use v1.9 to v1.14"), "{text}");
        }
        for text in ["", "v1", "1.12.", "1.+12", "1.12.6.1", "v1.13.0-rc.0", "é"] {
            assert!(complaint(text).contains("such as v1.12.11"), "{text}");
        }
    }
}
