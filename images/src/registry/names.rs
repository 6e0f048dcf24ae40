//! The parts of an image's name. Guests choose them, so each is parsed into a type that is safe
//! in a URL and in a message.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use serde::Deserialize;

use crate::digest;

const MAX_NAME: usize = 255;
const MAX_TAG: usize = 128;

/// A registry's name in lower case, with its port if it has one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Host(String);

/// A repository within a registry, such as `siderolabs/kubelet`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name(String);

/// A name for a manifest within a repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tag(String);

/// A well-formed SHA-256 digest, which is therefore safe as a file name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest {
    hex: String,
}

/// How a manifest is asked for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    /// By a name that the registry resolves.
    Tag(Tag),
    /// By its contents.
    Digest(Digest),
}

impl Digest {
    /// The digest without its `sha256:`.
    pub fn hex(&self) -> &str {
        &self.hex
    }

    pub(super) fn of(bytes: &[u8]) -> Self {
        let hex = digest::of_bytes(bytes);
        Self { hex }
    }
}

impl FromStr for Host {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let host = text.to_ascii_lowercase();
        let (name, port) = host.split_once(':').unwrap_or((&host, "443"));
        let is_port = is_word(port, "") && port.parse::<u16>().is_ok();
        let is_name = name.len() <= MAX_NAME && name.split('.').all(|label| is_word(label, "-"));
        ensure!(
            is_name && is_port,
            "{text:?} is not a host such as example.com or example.com:5000"
        );
        Ok(Self(host))
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        ensure!(
            text.len() <= MAX_NAME && text.split('/').all(|part| is_word(part, "._-")),
            "{text:?} is not the name of a repository"
        );
        Ok(Self(text.to_owned()))
    }
}

impl FromStr for Tag {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_first = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let is_allowed = |letter| is_first(letter) || ".-".contains(letter);
        ensure!(
            text.len() <= MAX_TAG && text.starts_with(is_first) && text.chars().all(is_allowed),
            "{text:?} is not a tag"
        );
        Ok(Self(text.to_owned()))
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_hex = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        text.strip_prefix("sha256:")
            .filter(|hex| hex.len() == 64 && hex.bytes().all(is_hex))
            .map(|hex| Self { hex: hex.into() })
            .with_context(|| format!("{text:?} is not a sha256 digest"))
    }
}

impl TryFrom<String> for Digest {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.contains(':') {
            text.parse().map(Self::Digest)
        } else {
            text.parse().map(Self::Tag)
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "sha256:{}", self.hex)
    }
}

/// Lower-case letters and digits, with `separators` only between them.
fn is_word(text: &str, separators: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let is_allowed = |letter| is_plain(letter) || separators.contains(letter);
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.chars().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<T: FromStr>(good: &[&str], bad: &[&str]) {
        let long = "a".repeat(256);
        let never = [
            "", ".", "..", "a?b", "a#b", "a%2fb", "a\\b", "a@b", "a\nb", "é", &long,
        ];
        for text in good {
            assert!(text.parse::<T>().is_ok(), "{text}");
        }
        for text in bad.iter().chain(&never) {
            assert!(text.parse::<T>().is_err(), "{text}");
        }
    }

    #[test]
    fn nothing_that_could_change_a_path_or_a_url_parses() {
        check::<Host>(
            &["GHCR.io", "my-host:5000", "10.0.0.1"],
            &["a/b", "a:", "a:+1", "a:65536", "a:1:2", "a..b"],
        );
        check::<Name>(
            &["pause", "a/b-c/d__e.f"],
            &["a/../b", "a/./b", "/a", "a/", "a//b", "A", "a:b"],
        );
        let digest = Digest::of(b"").to_string();
        check::<Reference>(
            &["v1.2.3-RC_1", "_", &digest],
            &[
                "a/b",
                "-a",
                "sha256:..",
                &digest[..70],
                &digest.replace('e', "/"),
            ],
        );
    }
}
