//! The `Range` header, with which a client resumes a pull.

use std::ops::Range;

/// The bytes that `header` asks for, out of `size`; empty if they lie past the end.
///
/// `None` for anything but a single well-formed range, which RFC 9110 lets a server ignore.
pub fn parse(header: &str, size: u64) -> Option<Range<u64>> {
    match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", count) => Some(size.saturating_sub(count.parse().ok()?)..size),
        (first, "") => Some(first.parse().ok()?..size),
        (first, last) => {
            let (first, last): (u64, u64) = (first.parse().ok()?, last.parse().ok()?);
            (first <= last).then(|| first..last.saturating_add(1).min(size))
        }
    }
}
