//! Guest memory as a file.

use std::{fs::File, io, os::unix::fs::FileExt};

use muster_core::units::Size;
use rustix::{
    fs::{SeekFrom, seek},
    io::Errno,
};

use crate::host::linux;

const BLOCK: usize = 64 << 10;

/// Memory that muster and QEMU both hold. On disk, each page the guest dirties would be written.
pub fn shared(size: Size) -> io::Result<File> {
    let file = linux::memory_file()?;
    file.set_len(Size::mib(size.as_mib()).bytes())?;
    Ok(file)
}

/// Copies into an empty file, leaving holes where the guest wrote nothing, or only zeroes.
pub fn copy_sparse(from: &File, to: &File) -> io::Result<()> {
    let length = from.metadata()?.len();
    to.set_len(length)?;
    let zeroes = vec![0; BLOCK];
    let mut buffer = vec![0; BLOCK];
    let mut offset = 0;
    while offset < length {
        offset = match seek(from, SeekFrom::Data(offset)) {
            Err(Errno::NXIO) => break,
            data => data?,
        };
        let block = &mut buffer[..BLOCK.min((length - offset) as usize)];
        from.read_exact_at(block, offset)?;
        if block[..] != zeroes[..block.len()] {
            to.write_all_at(block, offset)?;
        }
        offset += block.len() as u64;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::{io::Read, os::unix::fs::MetadataExt};

    use super::*;

    #[test]
    fn a_copy_has_the_same_bytes_and_no_blocks_for_zeroes() {
        let size = Size::mib(4);
        let mut expected = vec![0; size.bytes() as usize];
        let memory = shared(size).unwrap();
        memory.write_all_at(&expected[..2 << 20], 0).unwrap();
        for offset in [0, BLOCK - 2, (3 << 20) + 5, expected.len() - 4] {
            memory.write_all_at(b"page", offset as u64).unwrap();
            expected[offset..][..4].copy_from_slice(b"page");
        }
        let mut copy = tempfile::tempfile().unwrap();
        copy_sparse(&memory, &copy).unwrap();
        let mut copied = Vec::new();
        copy.read_to_end(&mut copied).unwrap();
        assert!(copied == expected);
        assert!(copy.metadata().unwrap().blocks() * 512 < 1 << 20);
    }
}
