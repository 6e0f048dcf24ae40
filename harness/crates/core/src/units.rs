//! Sizes and durations, as people write them.

use std::{fmt, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
const SIZE_UNITS: [(&str, u64); 4] = [("Ti", 1 << 40), ("Gi", GIB), ("Mi", MIB), ("Ki", KIB)];

/// Each unit's length in milliseconds, longest first.
const DURATION_UNITS: [(&str, u64); 5] = [
    ("d", 86_400_000),
    ("h", 3_600_000),
    ("m", 60_000),
    ("s", 1000),
    ("ms", 1),
];

/// An amount of memory or disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Size(u64);

impl Size {
    /// This many mebibytes.
    pub const fn mib(count: u64) -> Self {
        Self(count.saturating_mul(MIB))
    }

    /// This many gibibytes.
    pub const fn gib(count: u64) -> Self {
        Self(count.saturating_mul(GIB))
    }

    /// This many bytes.
    pub const fn from_bytes(bytes: u64) -> Self {
        Self(bytes)
    }

    /// The size in bytes.
    pub const fn bytes(self) -> u64 {
        self.0
    }

    /// The size in whole mebibytes, rounded down.
    pub const fn as_mib(self) -> u64 {
        self.0 / MIB
    }
}

/// The exact size, which parses back to the same; `Display` may round.
impl From<Size> for String {
    fn from(size: Size) -> Self {
        let bytes = size.bytes();
        let divides = |(_, unit): &&(&str, u64)| bytes >= *unit && bytes.is_multiple_of(*unit);
        match SIZE_UNITS.iter().find(divides) {
            Some((name, unit)) => format!("{}{name}B", bytes / unit),
            None => format!("{bytes}B"),
        }
    }
}

impl std::iter::Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        Self(sizes.map(Self::bytes).fold(0, u64::saturating_add))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let few_whole_mib = self.0.is_multiple_of(MIB) && self.0 < 10 * GIB;
        match SIZE_UNITS.iter().find(|(_, unit)| self.0 >= *unit) {
            Some(&(name, unit)) if !few_whole_mib && !self.0.is_multiple_of(unit) => {
                f.pad(&format!("{:.1}{name}B", self.0 as f64 / unit as f64))
            }
            _ => f.pad(&String::from(*self)),
        }
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || format!("`{text}` is not a size; write one like 2GiB or 512MiB");
        let (number, unit, rest) = split_quantity(text.trim());
        if !rest.is_empty() || scale(number, 1).is_none() {
            return Err(invalid());
        }
        let unit = unit.to_ascii_uppercase();
        let bytes = match (unit.as_str(), unit.strip_suffix('B').unwrap_or(&unit)) {
            ("", _) => {
                return Err(format!(
                    "`{text}` is ambiguous without a unit; write {number}MiB or {number}GiB"
                ));
            }
            ("B", _) => 1,
            // Kubernetes reads 2G as 2×10⁹ bytes, and QEMU as 2×2³⁰.
            (_, prefix @ ("K" | "M" | "G" | "T")) => {
                return Err(format!("`{text}` is ambiguous; write {number}{prefix}iB"));
            }
            (_, prefix) => {
                let mut units = SIZE_UNITS.iter();
                units
                    .find(|(name, _)| name.eq_ignore_ascii_case(prefix))
                    .ok_or_else(invalid)?
                    .1
            }
        };
        scale(number, bytes)
            .map(Self::from_bytes)
            .ok_or_else(|| format!("`{text}` is too large"))
    }
}

impl TryFrom<String> for Size {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Reads `90s`, `1m30s`, `1.5m`, `2h`, `30d` or `500ms`, to the millisecond.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let invalid = || format!("`{text}` is not a duration; write one like 90s, 1m30s or 2h");
    let mut rest = text.trim();
    if scale(rest, 1).is_some() {
        return Err(format!(
            "`{text}` is ambiguous without a unit; write {rest}s or {rest}m"
        ));
    }
    // One pass over the units, so that `30s1m` and `1m1m` are caught as the slips they are.
    let mut units = DURATION_UNITS.iter();
    let mut total = 0_u64;
    loop {
        let (number, unit, after) = split_quantity(rest);
        let (_, millis) = units.find(|(name, _)| *name == unit).ok_or_else(invalid)?;
        total = scale(number, *millis)
            .and_then(|part| total.checked_add(part))
            .ok_or_else(invalid)?;
        if after.is_empty() {
            return Ok(Duration::from_millis(total));
        }
        rest = after;
    }
}

/// Writes a duration to the millisecond, as [`parse_duration`] reads it: `90s`, `2m30s`, `500ms`.
pub fn format_duration(duration: Duration) -> String {
    let mut millis = u64::try_from(duration.as_millis()).unwrap_or(u64::MAX);
    if (1..1000).contains(&millis) {
        return format!("{millis}ms");
    }
    let mut text = String::new();
    // Joins take a minute or two, and those read best in seconds.
    if millis >= 120_000 {
        for (name, unit) in DURATION_UNITS.into_iter().filter(|(_, unit)| *unit > 1000) {
            if millis >= unit {
                text += &format!("{}{name}", millis / unit);
                millis %= unit;
            }
        }
    }
    if millis > 0 || text.is_empty() {
        text += &format!("{}s", millis as f64 / 1000.0);
    }
    text
}

/// Splits `1.5 m 30s` into `1.5`, `m` and `30s`.
fn split_quantity(text: &str) -> (&str, &str, &str) {
    let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.');
    let (number, rest) = text.split_at(digits.unwrap_or(text.len()));
    let rest = rest.trim_start();
    let letters = rest.find(|c: char| !c.is_ascii_alphabetic());
    let (unit, rest) = rest.split_at(letters.unwrap_or(rest.len()));
    (number, unit, rest.trim_start())
}

/// A decimal number times `unit`, rounded down; in integers, so that no digit is lost.
fn scale(number: &str, unit: u64) -> Option<u64> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let divisor = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
    (digits.checked_mul(unit.into())? / divisor).try_into().ok()
}

/// Seconds, rounded to the millisecond.
pub fn seconds(duration: Duration) -> f64 {
    to_millisecond(duration.as_secs_f64())
}

/// Seconds, without their digits below the millisecond.
pub fn to_millisecond(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_in_every_spelling() {
        for text in [
            "2GiB",
            "2Gi",
            "2 GiB",
            "2048Mi",
            "2gib",
            "2.0GiB",
            "2147483648B",
        ] {
            assert_eq!(text.parse(), Ok(Size::gib(2)), "{text}");
        }
        for (text, log_error) in [
            ("2048", "ambiguous"),
            ("2GB", "write 2GiB"),
            ("-1GiB", "not a size"),
            ("", "not a size"),
            ("1.2.3Gi", "not a size"),
            ("1Gi2", "not a size"),
            ("99999999TiB", "too large"),
        ] {
            assert!(
                text.parse::<Size>().unwrap_err().contains(log_error),
                "{text}"
            );
        }
    }

    #[test]
    fn sizes_show_briefly() {
        let shown = [2048, 1536, 22938, 0].map(|mib| Size::mib(mib).to_string());
        assert_eq!(shown, ["2GiB", "1536MiB", "22.4GiB", "0B"]);
    }

    #[test]
    fn durations_read_in_every_spelling() {
        for text in ["90s", "1m30s", "1m 30s", "1.5m", "0.025h", "90000ms"] {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs(90)), "{text}");
        }
        for text in [
            "90",
            "",
            "s",
            "-1s",
            "30s1m",
            "1m1m",
            "1m30",
            "1é",
            "9999999999999d",
        ] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
        let shown = [0, 500, 90_000, 150_500, 2_592_000_000].map(Duration::from_millis);
        assert_eq!(
            shown.map(format_duration),
            ["0s", "500ms", "90s", "2m30.5s", "30d"]
        );
    }

    #[test]
    fn written_forms_lose_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let number = random.u64(..) >> random.u32(..64) << random.u32(..41);
            let (size, duration) = (Size::from_bytes(number), Duration::from_millis(number));
            assert_eq!(String::from(size).parse(), Ok(size));
            assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
        }
    }
}
