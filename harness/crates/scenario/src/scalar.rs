//! Reads and writes single values.

use std::{fmt::Display, ops::RangeInclusive, str::FromStr, time::Duration};

use muster_core::units::{Size, format_duration, parse_duration};

pub fn is_plain_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// Bare if no YAML reader could take it for anything but this text; else quoted, with whatever a
/// terminal would act on escaped.
pub fn text(text: &str) -> String {
    const NOT_TEXT: [&str; 12] = [
        "null", "true", "false", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity",
    ];
    if is_plain_word(text)
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text))
    {
        return text.into();
    }
    let escape = |c: char| match c {
        '"' | '\\' | '\n' | '\t' => c.escape_default().to_string(),
        ' '..='~' => c.into(),
        c if c.is_alphanumeric() => c.into(),
        '\0'..='\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        c => format!("\\U{:08x}", u32::from(c)),
    };
    // The last escape keeps a CI runner from reading a workflow command.
    format!(
        "\"{}\"",
        text.chars()
            .map(escape)
            .collect::<String>()
            .replace("##[", "##\\x5b")
    )
}

pub const MAX_DURATION: Duration = Duration::from_secs(24 * 3600);

pub fn whole_number<N: FromStr + PartialOrd + Display>(
    text: &str,
    key: &str,
    range: RangeInclusive<N>,
) -> Result<N, String> {
    text.parse()
        .ok()
        .filter(|number| range.contains(number))
        .ok_or_else(|| {
            let (least, most) = (range.start(), range.end());
            format!("`{key}` is a whole number from {least} to {most}, not `{text}`")
        })
}

pub fn duration(text: &str, key: &str) -> Result<Duration, String> {
    let duration = parse_duration(text)?;
    if duration.is_zero() || duration > MAX_DURATION {
        return Err(format!(
            "`{key}` is from 1ms to {}, not {text}",
            format_duration(MAX_DURATION)
        ));
    }
    Ok(duration)
}

/// A machine's memory or disk, in the whole mebibytes that a VM can be given.
pub fn machine_size(text: &str) -> Result<Size, String> {
    let (size, least, most) = (
        Size::mib(text.parse::<Size>()?.as_mib()),
        Size::mib(1),
        Size::gib(4096),
    );
    if (least..=most).contains(&size) {
        return Ok(size);
    }
    Err(format!("a size is from {least} to {most}, not {text}"))
}

/// Without its dashes.
pub fn flag_name(text: &str) -> Result<String, String> {
    let flag = text.trim_start_matches('-');
    if !is_plain_word(flag) {
        return Err(format!("`{text}` is not a flag name like max-pods"));
    }
    Ok(flag.to_owned())
}

pub fn flag_value(text: &str) -> Result<String, String> {
    if text.contains(char::is_control) {
        return Err("a flag's value cannot hold a line break or another control character".into());
    }
    Ok(text.to_owned())
}
