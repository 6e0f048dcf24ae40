//! Directories of public repositories on GitHub, pinned by their contents.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;

use super::Registries;
use super::chart::{MAX_BYTES, get};
use super::repository::{FILE, SECTION};
use crate::cache::Slot;
use crate::{Progress, digest};

const GITHUB: &str = "github.com";

/// A directory at one commit.
pub struct PinnedSource {
    /// As in `owner/name`.
    pub repository: &'static str,
    /// In full.
    pub commit: &'static str,
    /// From the top of the repository.
    pub directory: &'static str,
    /// Of what `sha256sum` prints for its files in order. GitHub does not promise an archive's bytes.
    pub sha256: &'static str,
}

impl Registries {
    /// The directory's files, which are first downloaded if need be.
    pub fn source(
        &self,
        pin: &PinnedSource,
        progress: Progress,
    ) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
        let slot = Slot {
            section: SECTION,
            name: format!("source-{}", pin.sha256),
        };
        let what = format!("{} of {}", pin.directory, pin.repository);
        let entry = self.cache.find_or_build(&slot, progress, |build| {
            progress(&format!("fetching {what}"));
            // The pin says what may come, so GitHub needs no permission.
            let root = match self.upstreams.get(&GITHUB.parse()?) {
                Some(mirror) => mirror.root().to_owned(),
                None => format!("https://{GITHUB}"),
            };
            let archive = get(&format!(
                "{root}/{}/archive/{}.tar.gz",
                pin.repository, pin.commit
            ))?;
            pin.unpack(&archive)?;
            Ok(fs::write(build.output.join(FILE), archive)?)
        });
        let entry = entry.with_context(|| format!("cannot fetch {what}"))?;
        pin.unpack(&fs::read(entry.path.join(FILE))?)
    }
}

impl PinnedSource {
    fn unpack(&self, archive: &[u8]) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
        let mut files = BTreeMap::new();
        for entry in tar::Archive::new(GzDecoder::new(archive).take(MAX_BYTES)).entries()? {
            let mut entry = entry.context("the download is no .tar.gz archive")?;
            // The archive has everything in one directory, which is named after the commit.
            let path: PathBuf = entry.path()?.components().skip(1).collect();
            if let Ok(path) = path.strip_prefix(self.directory)
                && entry.header().entry_type().is_file()
            {
                entry.read_to_end(files.entry(path.to_owned()).or_default())?;
            }
        }
        let digests: Vec<_> = files.values().map(|it| digest::of_bytes(it)).collect();
        let paths = files.keys().map(Path::new);
        let actual = digest::of_listing(paths.zip(digests.iter().map(String::as_str)));
        ensure!(
            actual == self.sha256,
            "its files have the SHA-256 {actual}, and muster has pinned {}",
            self.sha256
        );
        Ok(files)
    }
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::Cache;
    use crate::test_server::{Server, ok, reply, tar_gz};

    fn archive(values: &str) -> Vec<u8> {
        tar_gz(&[("web-1/README", "other"), ("web-1/chart/values", values)])
    }

    #[test]
    fn only_the_pinned_files_are_taken_and_they_are_downloaded_once() {
        let server = Server::start(|request| match &*request.path {
            "/team/web/archive/good.tar.gz" => ok(&archive("a")),
            "/team/web/archive/altered.tar.gz" => ok(&archive("b")),
            "/team/web/archive/page.tar.gz" => ok(b"<html>"),
            _ => reply(404, &[], b""),
        });
        let dir = tempfile::tempdir().unwrap();
        let mirror = format!("github.com={}", server.url).parse().unwrap();
        let registries = Registries::new(Cache::at(dir.path().into()).unwrap(), &[mirror]);
        let listing = format!("{}  values\n", digest::of_bytes(b"a"));
        let sha256 = &*digest::of_bytes(listing.as_bytes()).leak();
        let fetch = |commit| {
            let pin = PinnedSource {
                repository: "team/web",
                commit,
                directory: "chart",
                sha256,
            };
            registries.source(&pin, &|_| ())
        };
        for (commit, why) in [
            ("altered", "muster has pinned"),
            ("page", "no .tar.gz"),
            ("gone", "404"),
        ] {
            let error = format!("{:#}", fetch(commit).unwrap_err());
            assert!(
                error.contains("chart of team/web") && error.contains(why),
                "{error}"
            );
        }
        assert_eq!(
            fetch("good").unwrap(),
            [("values".into(), b"a".to_vec())].into()
        );
        let requests = server.requests().len();
        fetch("good").unwrap();
        assert_eq!(server.requests().len(), requests);
    }
}
