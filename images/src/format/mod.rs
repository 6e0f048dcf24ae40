//! File formats. Nothing here knows what a guest or an image contains.

pub mod bzimage;
pub mod cpio;
pub mod elf;
pub mod oci;
pub mod squashfs;
