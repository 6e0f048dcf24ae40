//! When a record was written, on whichever clock its log has.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::Offset};
use muster_core::units::parse_duration;

const MONTHS: &str = "JanFebMarAprMayJunJulAugSepOctNovDec";

const YEAR: Duration = Duration::from_hours(365 * 24);

/// It has a 29 February.
const ANY_YEAR: i16 = 2000;
const HALF_A_YEAR: SignedDuration = SignedDuration::from_hours(183 * 24);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Time {
    Dated(DateTime),
    /// As klog and syslog have it.
    Yearless(DateTime),
    Uptime(Duration),
    /// As tables have it.
    Ago(Duration),
}

impl Time {
    /// From six numbers, with the year first or third. A fraction or a zone may follow.
    pub fn dated(text: &str) -> Option<Time> {
        let [first, month, third, hour, minute, second] = numbers(text)?;
        let (year, day) = if first > 31 {
            (first, third)
        } else {
            (third, first)
        };
        date_time(year, [month, day, hour, minute, second]).map(Time::Dated)
    }

    /// As in `Jan  8 13:21:44`.
    pub fn syslog(text: &str) -> Option<Time> {
        let month = MONTHS.find(text.get(..3)?)? as i16 / 3 + 1;
        let [day, hour, minute, second] = numbers(text)?;
        date_time(ANY_YEAR, [month, day, hour, minute, second]).map(Time::Yearless)
    }

    /// As in `E0108 13:21:44`.
    pub fn klog(text: &str) -> Option<Time> {
        let [date, hour, minute, second] = numbers(text)?;
        date_time(ANY_YEAR, [date / 100, date % 100, hour, minute, second]).map(Time::Yearless)
    }

    /// As in `[  12.345678]`.
    pub fn uptime(text: &str) -> Option<Time> {
        let seconds = text.trim_matches(['[', ']', ' ']).parse().ok()?;
        Duration::try_from_secs_f64(seconds).ok().map(Time::Uptime)
    }

    /// The kubelet counts milliseconds, and other programs seconds.
    pub fn unix(text: &str) -> Option<Time> {
        let count: i64 = text.parse().ok()?;
        let seconds = if text.len() > 11 { count / 1000 } else { count };
        Some(Time::Dated(
            Offset::UTC.to_datetime(Timestamp::from_second(seconds).ok()?),
        ))
    }

    /// As in `2y45d` or `17m6s`.
    pub fn ago(text: &str) -> Option<Time> {
        let (years, rest) = text.split_once('y').unwrap_or(("0", text));
        let years = YEAR * years.parse::<u16>().ok()?.into();
        let rest = match rest {
            "" => Duration::ZERO,
            _ => parse_duration(rest).ok()?,
        };
        years.checked_add(rest).map(Time::Ago)
    }

    /// `None` if the two are on different clocks.
    pub fn since(self, earlier: Time) -> Option<SignedDuration> {
        let signed = |it: Duration| SignedDuration::try_from(it).ok();
        match (self, earlier) {
            (Time::Dated(a), Time::Dated(b)) => Some(a.duration_since(b)),
            (Time::Dated(a) | Time::Yearless(a), Time::Dated(b) | Time::Yearless(b)) => {
                let in_any_year = |it: DateTime| it.with().year(ANY_YEAR).build().ok();
                let apart = in_any_year(a)?.duration_since(in_any_year(b)?);
                // December and January are close.
                let over_new_year = apart.abs() > HALF_A_YEAR;
                Some(apart - HALF_A_YEAR * 2 * i32::from(apart.signum()) * i32::from(over_new_year))
            }
            (Time::Uptime(a), Time::Uptime(b)) | (Time::Ago(b), Time::Ago(a)) => {
                signed(a)?.checked_sub(signed(b)?)
            }
            _ => None,
        }
    }
}

fn numbers<const N: usize>(text: &str) -> Option<[i16; N]> {
    let mut runs = text
        .split(|c: char| !c.is_ascii_digit())
        .filter(|it| !it.is_empty());
    let mut numbers = [0; N];
    for number in &mut numbers {
        *number = runs.next()?.parse().ok()?;
    }
    Some(numbers)
}

fn date_time(year: i16, rest: [i16; 5]) -> Option<DateTime> {
    let [month, day, hour, minute, second] = rest.map(|it| i8::try_from(it).ok());
    DateTime::new(year, month?, day?, hour?, minute?, second?, 0).ok()
}
