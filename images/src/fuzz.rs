//! What must hold of this crate's parsers for any input. libFuzzer and a test both drive it.

use std::{fmt::Debug, fmt::Display, str::FromStr};

use crate::{
    TalosVersion,
    digest::checksum_of,
    download::resume::start_and_total,
    format::{bzimage, elf},
    registry::{Digest, Host, Name, Tag, Upstream, challenge::Challenge, media_type},
};

/// Hands the input to every parser. Returns whether it meant anything to one.
pub fn check(input: &[u8]) -> bool {
    let text = str::from_utf8(input).unwrap_or_default();
    let is_manifest = media_type(input).is_some();
    is_manifest | names(text) | headers(text) | binary(input) | bzimage::vmlinux(input).is_ok()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let hex = "a".repeat(64);
    let texts = [
        "own.example:5000",
        "a/b-c/d__e.f",
        "V1_2.3-a",
        "v1.12.6",
        "docker.io=https://own.example/b/v2/",
        r#"Bearer realm="https://own.example/?a=b", service=own,scope="a:pull""#,
        "bytes 5-9/10",
        r#"{"manifests": []}"#,
        &format!("sha256:{hex}"),
        &format!("{hex}  b\n{hex} *out/a\n"),
    ];
    let binaries = [sample_program(), sample_kernel()];
    texts.map(Vec::from).into_iter().chain(binaries).collect()
}

fn names(text: &str) -> bool {
    let check = |it: Upstream| assert!(is_name::<Host>(&it.host().to_string()));
    text.parse().map(check).is_ok()
        | is_name::<Host>(text)
        | is_name::<Name>(text)
        | is_name::<Tag>(text)
        | is_name::<Digest>(text)
        | is_name::<TalosVersion>(text)
}

/// A name reads back, and cannot change the path or the URL that it becomes a part of.
fn is_name<T: FromStr + Display + PartialEq + Debug>(text: &str) -> bool {
    let Ok(name) = text.parse::<T>() else {
        return false;
    };
    let written = name.to_string();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-/:".contains(c);
    assert!(written.chars().all(is_plain), "{written:?}");
    assert!(written.split('/').all(|it| !["", ".", ".."].contains(&it)));
    assert_eq!(written.parse().ok(), Some(name));
    true
}

fn headers(text: &str) -> bool {
    let challenge = Challenge::parse(text).inspect(|it| assert!(text.contains(&it.realm)));
    let checksum = checksum_of("a", text).inspect(|it| assert_eq!(it.len(), 64));
    let range =
        start_and_total(text).inspect(|(start, _)| assert!(text.contains(&start.to_string())));
    challenge.is_some() || checksum.is_some() || range.is_some()
}

/// Stripping changes nothing after the header that it keeps.
fn binary(input: &[u8]) -> bool {
    const HEADER: usize = 64;
    if let Ok(stripped) = elf::strip(input.to_vec()) {
        assert!(input[HEADER..].starts_with(stripped.get(HEADER..).unwrap_or_default()));
    }
    let modules = elf::module_dependencies(input).unwrap_or_default();
    assert!(modules.iter().all(|name| !name.contains([',', '\0'])));
    elf::needs(input).is_ok_and(|needs| !needs.libraries.is_empty()) && !modules.is_empty()
}

/// It needs a library, and as a module it depends on two others.
fn sample_program() -> Vec<u8> {
    let words = |words: &[u64]| {
        words
            .iter()
            .flat_map(|it| it.to_le_bytes())
            .collect::<Vec<_>>()
    };
    let strings = b"\0.modinfo\0libc.so.6\0depends=a,b\0";
    let (segments_at, dynamic_at, strings_at, sections_at) = (64, 176, 208, 240);
    let sizes = [64_u16, 56, 2, 64, 3, 1].map(u16::to_le_bytes).concat();
    [
        b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x3e\0\x01\0\0\0".into(),
        words(&[0, segments_at, sections_at]),
        [vec![0; 4], sizes].concat(),
        // PT_LOAD and PT_DYNAMIC, then DT_STRTAB and DT_NEEDED.
        words(&[1, 0, 0, 0, sections_at, sections_at, 1]),
        words(&[2, dynamic_at, dynamic_at, 0, 32, 32, 1]),
        words(&[5, strings_at, 1, 10]),
        strings.into(),
        // No section, the sections' names, and `.modinfo`.
        words(&[0; 8]),
        words(&[3 << 32, 0, 0, strings_at, 32, 0, 1, 0]),
        words(&[1 << 32 | 1, 0, 0, strings_at + 20, 12, 0, 1, 0]),
    ]
    .concat()
}

fn sample_kernel() -> Vec<u8> {
    let payload = zstd::encode_all(&b"a kernel"[..], 1).unwrap();
    let mut setup = vec![0; 1024];
    (setup[0x1f1], setup[0x24c]) = (1, payload.len() as u8 + 4);
    [setup, payload, vec![0; 4]].concat()
}

#[test]
fn it_holds_for_each_seed_cut_or_changed_at_each_byte() {
    for seed in seeds() {
        assert!(check(&seed), "{}", seed.escape_ascii());
        for at in 0..seed.len() {
            check(&seed[..at]);
            for byte in [0, 255, b'/', b'"', seed[at] ^ 1] {
                check(&[&seed[..at], &[byte], &seed[at + 1..]].concat());
            }
        }
    }
}
