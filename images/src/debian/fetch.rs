//! Gets each pinned package: through apt, else from the pool, else from snapshot.debian.org.

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail};

use super::apt::Apt;
use super::pin::Pin;
use crate::{digest, download};

pub fn all(pins: &[Pin], scratch: &Path) -> Result<Vec<PathBuf>> {
    let apt = Apt::update(scratch.join("apt"));
    let fetch = |pin: &Pin| {
        let file = scratch.join(format!("{}.deb", pin.name));
        let through_apt = match &apt {
            Ok(apt) => apt.download(pin, &file),
            Err(error) => Err(anyhow!("{error:#}")),
        };
        through_apt
            .and_then(|()| digest::verify(&file, &pin.sha256))
            .or_else(|failure| without_apt(failure, &pin.urls(), &pin.sha256, &file))
            .with_context(|| format!("cannot fetch {} {}", pin.name, pin.version))?;
        Ok(file)
    };
    pins.iter().map(fetch).collect()
}

fn without_apt(apt_failure: Error, urls: &[String], sha256: &str, file: &Path) -> Result<()> {
    let mut failures = format!("\n- through apt: {apt_failure:#}");
    for url in urls {
        match download::verified(url, sha256, file) {
            Ok(()) => return Ok(()),
            Err(failure) => failures += &format!("\n- {failure:#}"),
        }
    }
    bail!("every source failed:{failures}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_server;

    fn fetch(names: &[&str]) -> Result<Vec<u8>> {
        let server = test_server::serve(vec![("altered", b"dab".into()), ("good", b"deb".into())]);
        let urls: Vec<_> = names
            .iter()
            .map(|name| format!("{server}/{name}"))
            .collect();
        let file = tempfile::NamedTempFile::new()?;
        without_apt(
            anyhow!("no apt"),
            &urls,
            &digest::of_bytes(b"deb"),
            file.path(),
        )?;
        Ok(std::fs::read(file)?)
    }

    #[test]
    fn passes_over_a_missing_and_an_altered_copy() {
        assert_eq!(fetch(&["gone", "altered", "good"]).unwrap(), b"deb");
    }

    #[test]
    fn says_why_each_source_failed() {
        let error = fetch(&["gone", "altered"]).unwrap_err().to_string();
        for reason in ["no apt", "404 Not Found", "its SHA-256 is"] {
            assert!(error.contains(reason), "{error}");
        }
    }
}
