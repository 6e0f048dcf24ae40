//! The releases of Kubernetes that muster has pinned.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};

/// A release of Kubernetes whose programs muster can fetch. It displays with a leading `v`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KubernetesVersion {
    minor: u8,
    number: &'static str,
}

impl KubernetesVersion {
    /// The newest, which is used unless another is asked for.
    pub const DEFAULT: Self = Self::new(34, "1.34.3");

    /// One for each minor version, oldest first. conda-forge has to have each too.
    pub const PINNED: [Self; 3] = [
        Self::new(32, "1.32.3"),
        Self::new(33, "1.33.4"),
        Self::DEFAULT,
    ];

    const fn new(minor: u8, number: &'static str) -> Self {
        Self { minor, number }
    }

    /// The 34 of 1.34.3.
    pub fn minor(self) -> u8 {
        self.minor
    }

    /// Without a leading `v`.
    pub fn number(self) -> &'static str {
        self.number
    }
}

impl FromStr for KubernetesVersion {
    type Err = Error;

    /// A bare minor version stands for its pinned release.
    fn from_str(text: &str) -> Result<Self> {
        let number = text.strip_prefix('v').unwrap_or(text);
        let fits = |it: &Self| number == it.number || number == format!("1.{}", it.minor);
        Self::PINNED.into_iter().find(fits).with_context(|| {
            let pinned = Self::PINNED.map(|it| it.to_string()).join(", ");
            format!("Kubernetes {text} is not available; muster has {pinned}")
        })
    }
}

impl fmt::Display for KubernetesVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "v{}", self.number)
    }
}
