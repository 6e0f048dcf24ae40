//! Writes a tree as an uncompressed squashfs, since decompression is slow under emulation.

use std::fs::File;
use std::path::Path;

use anyhow::Result;
use backhand::compression::{CompressionAction, Compressor};
use backhand::kind::Kind;
use backhand::{BackhandError, FilesystemCompressor, FilesystemWriter, NodeHeader, SuperBlock};

use crate::tree::{Node, Tree};

pub fn write(tree: &Tree, destination: &Path) -> Result<()> {
    let mut image = FilesystemWriter::default();
    image.set_kind(Kind::new_v4(&NeverSmaller));
    // Linux refuses an image that names no compressor, even if no block uses one.
    image.set_compressor(FilesystemCompressor::new(Compressor::Gzip, None)?);
    image.set_no_duplicate_files(false);
    image.set_root_mode(0o755);
    image.set_kib_padding(4);

    let header = |mode| NodeHeader::new(mode, 0, 0, 0);
    for (path, node) in tree.nodes() {
        match node {
            Node::Dir { mode } => image.push_dir(path, header(*mode)),
            Node::File { mode, bytes } => image.push_file(bytes.as_slice(), path, header(*mode)),
            Node::Symlink { target } => image.push_symlink(target, path, header(0o777)),
        }?;
    }
    image.write(File::create(destination)?)?;
    Ok(())
}

/// backhand stores a block as it is only when compressing it made it longer.
struct NeverSmaller;

impl CompressionAction for NeverSmaller {
    type Error = BackhandError;
    type Compressor = Compressor;
    type FilesystemCompressor = FilesystemCompressor;
    type SuperBlock = SuperBlock;

    fn compress(
        &self,
        block: &[u8],
        _: FilesystemCompressor,
        _: u32,
    ) -> Result<Vec<u8>, BackhandError> {
        Ok(vec![0; block.len() + 1])
    }

    fn decompress(&self, _: &[u8], _: &mut Vec<u8>, _: Compressor) -> Result<(), BackhandError> {
        Err(std::io::Error::other("no block is compressed").into())
    }
}
