//! Takes the ELF kernel out of a bzImage, by the kernel's `Documentation/arch/x86/boot.rst`.

use anyhow::{Context, Result};

const SECTOR: usize = 512;
const SETUP_SECTORS: usize = 0x1f1;
const PAYLOAD_OFFSET: usize = 0x248;
const PAYLOAD_LENGTH: usize = 0x24c;
/// The kernel's build appends the unpacked size to the compressed stream.
const SIZE_TRAILER: usize = 4;

pub fn vmlinux(image: &[u8]) -> Result<Vec<u8>> {
    let payload = payload(image).context("the kernel is not a bzImage")?;
    zstd::decode_all(payload).context("cannot decompress the kernel as zstd")
}

fn payload(image: &[u8]) -> Option<&[u8]> {
    let word = |at: usize| Some(u32::from_le_bytes(*image.get(at..)?.first_chunk()?) as usize);
    let setup = (usize::from(*image.get(SETUP_SECTORS)?) + 1) * SECTOR;
    let length = word(PAYLOAD_LENGTH)?.checked_sub(SIZE_TRAILER)?;
    image.get(setup + word(PAYLOAD_OFFSET)?..)?.get(..length)
}
