//! The little that muster needs to know about 64-bit ELF programs and kernel modules.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use elf::ElfBytes;
use elf::abi::{DT_NEEDED, DT_STRTAB, PT_DYNAMIC, PT_INTERP, PT_LOAD};
use elf::dynamic::DynamicTable;
use elf::endian::LittleEndian;
use elf::file::Class;
use elf::segment::ProgramHeader;
use elf::string_table::StringTable;

/// `e_shoff`, then `e_shnum` and `e_shstrndx`.
const SECTION_TABLE_FIELDS: [Range<usize>; 2] = [0x28..0x30, 0x3c..0x40];

/// What must be beside a program for it to start.
pub struct Needs {
    /// Position-independent Go programs need the dynamic loader, though they need no library.
    pub loader: bool,
    pub libraries: Vec<String>,
}

/// Goes by segments, as the loader does: conda's patching leaves the section table damaged.
pub fn needs(binary: &[u8]) -> Result<Needs> {
    let file = parse(binary)?;
    let segments = segments(&file)?;
    let mut needs = Needs {
        loader: segments.iter().any(|segment| segment.p_type == PT_INTERP),
        libraries: Vec::new(),
    };
    let Some(dynamic) = segments.iter().find(|s| s.p_type == PT_DYNAMIC) else {
        return Ok(needs);
    };
    let table = DynamicTable::new(LittleEndian, Class::ELF64, file.segment_data(dynamic)?);
    let names = table
        .iter()
        .find(|entry| entry.d_tag == DT_STRTAB)
        .and_then(|entry| binary.get(file_offset(&segments, entry.d_ptr())?..))
        .map(StringTable::new)
        .context("it has no string table")?;
    for entry in table.iter().filter(|entry| entry.d_tag == DT_NEEDED) {
        let name = names.get(entry.d_val().try_into()?)?;
        needs.libraries.push(name.to_owned());
    }
    Ok(needs)
}

/// Drops what follows the last segment: symbols and debug data, which are never loaded.
pub fn strip(mut binary: Vec<u8>) -> Result<Vec<u8>> {
    let end = segments(&parse(&binary)?)?
        .iter()
        .map(|segment| segment.p_offset.saturating_add(segment.p_filesz))
        .max();
    for field in SECTION_TABLE_FIELDS {
        binary[field].fill(0);
    }
    binary.truncate(end.context("it has no segments")?.try_into()?);
    Ok(binary)
}

/// The names of the kernel modules that must be loaded before this one.
pub fn module_dependencies(module: &[u8]) -> Result<Vec<String>> {
    let file = parse(module)?;
    let section = file.section_header_by_name(".modinfo")?;
    let (info, _) = file.section_data(&section.context("it has no .modinfo")?)?;
    Ok(String::from_utf8_lossy(info)
        .split('\0')
        .filter_map(|field| field.strip_prefix("depends="))
        .flat_map(|names| names.split_terminator(','))
        .map(str::to_owned)
        .collect())
}

fn parse(bytes: &[u8]) -> Result<ElfBytes<'_, LittleEndian>> {
    let file = ElfBytes::minimal_parse(bytes).context("it is not an ELF file")?;
    ensure!(file.ehdr.class == Class::ELF64, "it is not 64-bit");
    Ok(file)
}

fn segments(file: &ElfBytes<LittleEndian>) -> Result<Vec<ProgramHeader>> {
    let table = file.segments().context("it has no segments")?;
    Ok(table.iter().collect())
}

fn file_offset(segments: &[ProgramHeader], address: u64) -> Option<usize> {
    let mut loaded = segments.iter().filter(|segment| segment.p_type == PT_LOAD);
    loaded.find_map(|segment| {
        let within = address.checked_sub(segment.p_vaddr)?;
        let offset = segment.p_offset.checked_add(within)?.try_into().ok()?;
        (within < segment.p_filesz).then_some(offset)
    })
}
