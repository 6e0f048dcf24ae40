//! Tells text from what only has a text's file name.

use std::borrow::Cow;

use anyhow::Result;
use muster_core::text::decode_lossy;

/// How much of a file is looked at.
const SAMPLE_CHARS: usize = 4096;

/// A format's first bytes, and its name.
type Magics = [(&'static [u8], &'static str); 5];

const ENCRYPTED: Magics = [
    (
        b"age-encryption.org/",
        "age; a Talos support bundle can be made again with --no-encryption",
    ),
    (b"-----BEGIN AGE ENCRYPTED", "age"),
    (b"-----BEGIN PGP MESSAGE", "PGP"),
    (b"$ANSIBLE_VAULT;", "Ansible Vault"),
    (b"\0GITCRYPT", "git-crypt"),
];

const COMPRESSED: Magics = [
    (b"\xfd7zXZ\0", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"BZh9", "bzip2"),
    (b"7z\xbc\xaf", "7-Zip"),
    (b"Rar!\x1a", "RAR"),
];

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is empty")]
    Empty,
    #[error("it is encrypted with {0}")]
    Encrypted(&'static str),
    #[error("it is compressed with {0}; unpack it first")]
    Compressed(&'static str),
    #[error("it is a template; give what is rendered from it")]
    Templated,
    #[error("it is a binary journal; give what journalctl --file prints of it")]
    Journal,
    #[error("it is binary, and not a log")]
    Binary,
}

pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    check_start(bytes)?;
    let (text, _) = decode_lossy(bytes)?;
    // A power cut leaves runs of zeros in a log.
    let sample = || text.chars().filter(|c| *c != '\0').take(SAMPLE_CHARS);
    let is_junk = |c: &char| {
        *c == char::REPLACEMENT_CHARACTER || (c.is_control() && !"\t\n\r\x1b\x08".contains(*c))
    };
    if sample().filter(is_junk).count() * 5 > sample().count() {
        return Err(Unreadable::Binary.into());
    }
    if text.chars().all(|c| c.is_whitespace() || c == '\0') {
        return Err(Unreadable::Empty.into());
    }
    // An issue can quote a template among its logs, so only a file that begins as one counts.
    let first = text
        .lines()
        .map(str::trim)
        .find(|it| !it.is_empty() && !it.starts_with('#') && *it != "---");
    let starts = [
        "{{",
        "{%",
        "version: ",
        "apiVersion: ",
        "machine:",
        "cluster:",
    ];
    if first.is_some_and(|line| starts.iter().any(|it| line.starts_with(it))) {
        check_rendered(&text)?;
    }
    Ok(text)
}

pub fn check_start(bytes: &[u8]) -> Result<(), Unreadable> {
    let find = |table: Magics| {
        table
            .into_iter()
            .find(|(magic, _)| bytes.starts_with(magic))
    };
    if let Some((_, tool)) = find(ENCRYPTED) {
        return Err(Unreadable::Encrypted(tool));
    }
    if let Some((_, tool)) = find(COMPRESSED) {
        return Err(Unreadable::Compressed(tool));
    }
    if bytes.starts_with(b"LPKSHHRH") {
        Err(Unreadable::Journal)
    } else {
        Ok(())
    }
}

/// For a configuration, as a repository keeps one. Objects from a cluster have a `uid`, and may
/// hold templates of their own.
pub fn check_rendered(text: &str) -> Result<(), Unreadable> {
    if text.contains("ENC[AES256_GCM,") {
        return Err(Unreadable::Encrypted("SOPS"));
    }
    let has_placeholder = ["{{ ", "{{-", "{{.", "{% ", ": ${", ": \"${", ": op://"]
        .iter()
        .any(|it| text.contains(it));
    if has_placeholder && !text.contains(" uid: ") {
        Err(Unreadable::Templated)
    } else {
        Ok(())
    }
}
