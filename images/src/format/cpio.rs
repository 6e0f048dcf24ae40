//! Writes a tree as an uncompressed initramfs.

use std::io::Write;

use anyhow::Result;
use cpio::newc::{Builder, trailer};

use crate::tree::{Node, Tree};

const CHARACTER_DEVICE: u32 = 0o020_000;
const DIR: u32 = 0o040_000;
const FILE: u32 = 0o100_000;
const SYMLINK: u32 = 0o120_000;

/// The tree must have a `dev` directory: the archive gains the `/dev/console` that init prints to.
pub fn initramfs(tree: &Tree) -> Result<Vec<u8>> {
    let mut archive = Vec::new();
    for (path, node) in tree.nodes() {
        let (mode, contents) = match node {
            Node::Dir { mode } => (DIR | u32::from(*mode), &[][..]),
            Node::File { mode, bytes } => (FILE | u32::from(*mode), bytes.as_slice()),
            Node::Symlink { target } => (SYMLINK | 0o777, target.as_bytes()),
        };
        append(&mut archive, Builder::new(path).mode(mode), contents)?;
    }
    let console = Builder::new("dev/console").mode(CHARACTER_DEVICE | 0o600);
    append(&mut archive, console.rdev_major(5).rdev_minor(1), &[])?;
    Ok(trailer(archive)?)
}

fn append(archive: &mut Vec<u8>, header: Builder, contents: &[u8]) -> Result<()> {
    let mut writer = header.write(archive, contents.len().try_into()?);
    writer.write_all(contents)?;
    writer.finish()?;
    Ok(())
}
