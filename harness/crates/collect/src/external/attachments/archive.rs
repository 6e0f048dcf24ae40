//! Lists the files of a directory or an archive. An archive is unpacked in memory, and nothing is
//! written anywhere.

use std::{
    fs,
    io::{Cursor, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use muster_core::{printable, text::start_of, units::Size};
use zip::ZipArchive;

use super::{Body, Entry, LOG_LIMIT, Unreadable};

/// A tar file says what it is at the end of these.
pub const MAGIC_BYTES: usize = 262;

const UNPACKED_LIMIT: Size = Size::gib(1);
const ENTRY_LIMIT: usize = 50_000;

/// GitHub takes a zip file, so people put their `.tgz` of rotated `.gz` logs in one.
const DEPTH_LIMIT: usize = 4;

#[derive(Default)]
struct Unpacking {
    entries: Vec<Entry>,
    bytes: u64,
    count: usize,
}

pub fn is_archive(start: &[u8]) -> bool {
    is_zip(start) || is_gzip(start) || is_tar(start)
}

/// Anything but an archive comes out as one entry, called `name`.
pub fn unpack(name: &str, bytes: Vec<u8>) -> Result<Vec<Entry>> {
    if !is_archive(&bytes) {
        return Ok(vec![Entry {
            path: name.to_owned(),
            body: Body::Bytes(bytes),
        }]);
    }
    let mut unpacking = Unpacking::default();
    unpacking.archive(name, "", &bytes, 0)?;
    Ok(unpacking.entries)
}

/// Links are left out, as they could lead to any file of the host.
pub fn directory(root: &Path) -> Result<Vec<Entry>> {
    let (mut unpacking, mut dirs) = (Unpacking::default(), vec![root.to_owned()]);
    while let Some(dir) = dirs.pop() {
        for item in fs::read_dir(&dir).with_context(|| format!("cannot read {}", dir.display()))? {
            let (kind, file) = item.and_then(|it| Ok((it.file_type()?, it.path())))?;
            let path = printable(&file.strip_prefix(root)?.to_string_lossy());
            unpacking.count_one()?;
            if kind.is_dir() && !file.ends_with(".git") {
                dirs.push(file);
            } else if kind.is_file()
                && crate::files::start_of(&file, MAGIC_BYTES).is_ok_and(|it| is_archive(&it))
            {
                unpacking.file(path, fs::File::open(&file)?, 0)?;
            } else if kind.is_file() {
                unpacking.entries.push(Entry {
                    path,
                    body: Body::File(file),
                });
            }
        }
    }
    unpacking.entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(unpacking.entries)
}

impl Unpacking {
    /// Its entries' paths begin with `within`.
    fn archive(&mut self, name: &str, within: &str, bytes: &[u8], depth: usize) -> Result<()> {
        ensure!(
            depth < DEPTH_LIMIT,
            "its archives are nested more than {DEPTH_LIMIT} deep"
        );
        let damaged = || format!("the archive {name} is damaged or cut short");
        if is_zip(bytes) {
            let mut zip = ZipArchive::new(Cursor::new(bytes)).with_context(damaged)?;
            for index in 0..zip.len() {
                self.count_one()?;
                ensure!(
                    !zip.by_index_raw(index).with_context(damaged)?.encrypted(),
                    Unreadable::Encrypted("a password")
                );
                let file = zip.by_index(index).with_context(damaged)?;
                if file.is_file() {
                    let path = format!("{within}{}", String::from_utf8_lossy(file.name_raw()));
                    self.file(printable(&path), file, depth + 1)?;
                }
            }
            return Ok(());
        }
        let mut plain: Box<dyn Read> = if is_gzip(bytes) {
            Box::new(MultiGzDecoder::new(bytes))
        } else {
            Box::new(bytes)
        };
        let start = start_of(&mut plain, MAGIC_BYTES).with_context(damaged)?;
        // A tar file skips what is not read, which has to end too.
        let plain = start
            .as_slice()
            .chain(plain)
            .take(UNPACKED_LIMIT.bytes() + 1);
        if !is_tar(&start) {
            return self.file(name.to_owned(), plain, depth + 1);
        }
        for file in tar::Archive::new(plain).entries().with_context(damaged)? {
            self.count_one()?;
            let file = file.with_context(damaged)?;
            if file.header().entry_type().is_file() {
                let path = String::from_utf8_lossy(&file.path_bytes())
                    .trim_start_matches("./")
                    .to_owned();
                self.file(printable(&format!("{within}{path}")), file, depth + 1)?;
            }
        }
        Ok(())
    }

    fn file(&mut self, path: String, file: impl Read, depth: usize) -> Result<()> {
        let bytes = start_of(file, LOG_LIMIT.bytes() as usize + 1)
            .with_context(|| format!("{path} is damaged or cut short"))?;
        self.bytes += bytes.len() as u64;
        ensure!(
            self.bytes <= UNPACKED_LIMIT.bytes(),
            "unpacked, it is larger than the limit of {UNPACKED_LIMIT}"
        );
        let body = if bytes.len() as u64 > LOG_LIMIT.bytes() {
            Body::TooLarge
        } else if is_archive(&bytes) {
            return self.archive(&path, &format!("{path}/"), &bytes, depth);
        } else {
            Body::Bytes(bytes)
        };
        self.entries.push(Entry { path, body });
        Ok(())
    }

    fn count_one(&mut self) -> Result<()> {
        self.count += 1;
        ensure!(
            self.count <= ENTRY_LIMIT,
            "it has more than {ENTRY_LIMIT} files"
        );
        Ok(())
    }
}

fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

fn is_gzip(start: &[u8]) -> bool {
    start.starts_with(b"\x1f\x8b")
}

fn is_tar(start: &[u8]) -> bool {
    start.get(257..MAGIC_BYTES) == Some(b"ustar")
}
