//! A disk as Talos's installer leaves it. Talos counts a disk with a META partition as installed,
//! and fits STATE and EPHEMERAL into what remains, so a size that fails for users fails here.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use gptman::{GPT, GPTPartitionEntry};
use muster_core::units::Size;
use muster_images::TalosVersion;

const SECTOR: u64 = 512;
const SECTORS_PER_MIB: u64 = (1 << 20) / SECTOR;

/// Partition types, in the byte order of the disk.
const EFI_SYSTEM: u128 = 0x28732ac1_1ff8_d211_ba4b_00a0c93ec93b;
const BIOS_BOOT: u128 = 0x48616821_4964_6f6e_744e_656564454649;
const LINUX_DATA: u128 = 0xaf3dc60f_8384_7247_8e79_3d69d8477de4;

/// Writes a sparse raw image into `dir`. `None` if the installer would not fit on such a disk.
pub fn as_installed(version: TalosVersion, size: Size, dir: &Path) -> Result<Option<PathBuf>> {
    let boot_mib = if version.minor() >= 11 { 2000 } else { 1000 };
    let partitions = [
        ("EFI", EFI_SYSTEM, 100),
        ("BIOS", BIOS_BOOT, 1),
        ("BOOT", LINUX_DATA, boot_mib),
        ("META", LINUX_DATA, 1),
    ];
    // The table takes a mebibyte at each end.
    if size.as_mib() < partitions.iter().map(|(.., mib)| mib).sum::<u64>() + 2 {
        return Ok(None);
    }
    let path = dir.join("installed.raw");
    let write = || {
        let mut disk = File::create(&path)?;
        disk.set_len(size.bytes())?;
        let mut table = GPT::new_from(&mut disk, SECTOR, random_guid())?;
        let mut start = SECTORS_PER_MIB;
        for ((name, kind, mib), number) in partitions.into_iter().zip(1..) {
            let end = start + mib * SECTORS_PER_MIB;
            table[number] = GPTPartitionEntry {
                partition_type_guid: kind.to_be_bytes(),
                unique_partition_guid: random_guid(),
                starting_lba: start,
                ending_lba: end - 1,
                attribute_bits: 0,
                partition_name: name.into(),
            };
            start = end;
        }
        GPT::write_protective_mbr_into(&mut disk, SECTOR)?;
        table.write_into(&mut disk)?;
        anyhow::Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Some(path))
}

fn random_guid() -> [u8; 16] {
    fastrand::u128(..).to_be_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(version: &str, size: Size) -> Option<Vec<(String, u64)>> {
        let dir = tempfile::tempdir().unwrap();
        let path = as_installed(version.parse().unwrap(), size, dir.path()).unwrap()?;
        let table = GPT::find_from(&mut File::open(path).unwrap()).unwrap();
        let used = table.iter().filter(|(_, entry)| entry.is_used());
        let describe = |(_, entry): (_, &GPTPartitionEntry)| {
            let mib = entry.size().unwrap() / SECTORS_PER_MIB;
            (entry.partition_name.to_string(), mib)
        };
        Some(used.map(describe).collect())
    }

    #[test]
    fn the_boot_partition_doubles_in_1_11_and_a_disk_below_the_layout_stays_blank() {
        let with_boot = |mib| {
            let sizes = [("EFI", 100), ("BIOS", 1), ("BOOT", mib), ("META", 1)];
            Some(Vec::from(sizes.map(|(name, mib)| (name.to_owned(), mib))))
        };
        assert_eq!(layout("1.10", Size::gib(2)), with_boot(1000));
        assert_eq!(layout("1.11", Size::mib(2104)), with_boot(2000));
        assert_eq!(layout("1.11", Size::mib(2103)), None);
    }
}
