//! The keys that faults take, besides `fault`, `nodes` and `at`.

use std::{ops::RangeInclusive, time::Duration};

use jiff::SignedDuration;
use muster_core::{
    NodeId,
    units::{Size, format_duration, parse_duration},
};

use crate::scalar;

/// All that the schema and the docs need to know of a key.
#[derive(Clone, Copy)]
pub struct KeyInfo {
    pub name: &'static str,
    pub about: &'static str,
    pub shape: Shape,
    /// A key without one is required.
    pub default: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Number(u64, u64),
    Size,
    Duration,
    SignedDuration,
    FlagName,
    Node,
    Text,
}

pub struct Key<T> {
    pub info: KeyInfo,
    pub read: fn(&str) -> Result<T, String>,
    pub write: fn(&T) -> String,
}

const fn required(name: &'static str, shape: Shape, about: &'static str) -> KeyInfo {
    KeyInfo {
        name,
        about,
        shape,
        default: None,
    }
}

pub const PORT: Key<u16> = Key {
    info: required("port", Shape::Number(1, 65535), "The TCP or UDP port."),
    read: |text| scalar::whole_number(text, "port", 1..=u16::MAX),
    write: u16::to_string,
};

pub const PERCENT: Key<u8> = Key {
    info: required(
        "percent",
        Shape::Number(1, 100),
        "The share of packets that is lost.",
    ),
    read: |text| scalar::whole_number(text, "percent", 1..=100),
    write: u8::to_string,
};

pub const SEED: Key<u64> = Key {
    info: KeyInfo {
        default: Some("0"),
        ..required(
            "seed",
            Shape::Number(0, u64::MAX),
            "Picks which packets are lost.",
        )
    },
    read: |text| scalar::whole_number(text, "seed", 0..=u64::MAX),
    write: u64::to_string,
};

pub const DELAY: Key<Duration> = Key {
    info: required(
        "by",
        Shape::Duration,
        "How much longer each takes; up to a minute.",
    ),
    read: delay,
    write: |delay| format_duration(*delay),
};

pub const SKEW: Key<SignedDuration> = Key {
    info: required(
        "by",
        Shape::SignedDuration,
        "How far the time server is ahead, or with a minus behind; from 1s to 87600h.",
    ),
    read: skew,
    write: |skew| {
        let sign = if skew.is_negative() { "-" } else { "" };
        sign.to_owned() + &format_duration(skew.unsigned_abs())
    },
};

pub const RATE: Key<Size> = Key {
    info: required(
        "perSecond",
        Shape::Size,
        "How much passes in a second; from 1KiB to 10GiB.",
    ),
    read: |text| size_in(text, "perSecond", Size::from_bytes(1024)..=Size::gib(10)),
    write: exact,
};

/// From the least that IPv4 allows to the lab's own MTU.
pub const PACKET_SIZE: Key<Size> = Key {
    info: required(
        "size",
        Shape::Size,
        "The largest packet that passes; from 68B to 8999B.",
    ),
    read: |text| size_in(text, "size", Size::from_bytes(68)..=Size::from_bytes(8999)),
    write: exact,
};

pub const MACHINE_SIZE: Key<Size> = Key {
    info: required(
        "size",
        Shape::Size,
        "What the nodes boot with, below their healthy size.",
    ),
    read: scalar::machine_size,
    write: exact,
};

pub const FLAG: Key<String> = Key {
    info: required("flag", Shape::FlagName, "The flag's name, as in max-pods."),
    read: scalar::flag_name,
    write: |name| scalar::text(name),
};

pub const FLAG_VALUE: Key<String> = Key {
    info: required("value", Shape::Text, "The flag's value."),
    read: scalar::flag_value,
    write: |value| scalar::text(value),
};

pub const IOPS: Key<u32> = Key {
    info: required(
        "iops",
        Shape::Number(1, 100_000),
        "How many reads and writes pass in a second.",
    ),
    read: |text| scalar::whole_number(text, "iops", 1..=100_000),
    write: u32::to_string,
};

pub const TWIN: Key<NodeId> = Key {
    info: required("of", Shape::Node, "The other worker, to which it belongs."),
    read: str::parse,
    write: NodeId::to_string,
};

/// Reads the keys of one step, and keeps them as a file would have them.
pub struct KeyReader<'a> {
    pub given: &'a dyn Fn(&str) -> Option<&'a str>,
    pub settings: Vec<(&'static str, String)>,
}

pub enum KeyError {
    Missing(&'static str),
    Invalid(&'static str, String),
}

impl KeyReader<'_> {
    pub fn read<T>(&mut self, key: &Key<T>) -> Result<T, KeyError> {
        let KeyInfo { name, default, .. } = key.info;
        let text = (self.given)(name)
            .or(default)
            .ok_or(KeyError::Missing(name))?;
        let value = (key.read)(text).map_err(|why| KeyError::Invalid(name, why))?;
        self.settings.push((name, (key.write)(&value)));
        Ok(value)
    }
}

fn delay(text: &str) -> Result<Duration, String> {
    match scalar::duration(text, "by")? {
        delay if delay <= Duration::from_secs(60) => Ok(delay),
        _ => Err("a delay is at most a minute".into()),
    }
}

fn skew(text: &str) -> Result<SignedDuration, String> {
    // Ten years back, or forward, is still a time that NTP can tell.
    const SKEWS: RangeInclusive<Duration> =
        Duration::from_secs(1)..=Duration::from_secs(87_600 * 3600);
    let (sign, amount) = match text.strip_prefix('-') {
        Some(amount) => (-1, parse_duration(amount)?),
        None => (1, parse_duration(text.trim_start_matches('+'))?),
    };
    match SignedDuration::try_from(amount) {
        Ok(skew) if SKEWS.contains(&amount) => Ok(skew * sign),
        _ => Err("a skew is from 1s to 87600h, with a minus for a clock that is behind".into()),
    }
}

fn size_in(text: &str, key: &str, range: RangeInclusive<Size>) -> Result<Size, String> {
    let size = text.parse()?;
    if range.contains(&size) {
        return Ok(size);
    }
    let (least, most) = (exact(range.start()), exact(range.end()));
    Err(format!("`{key}` is from {least} to {most}, not {text}"))
}

fn exact(size: &Size) -> String {
    (*size).into()
}
