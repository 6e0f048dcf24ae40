//! When a record was written, as far as its log lets that be known.

use std::time::Duration;

use crate::records::Time;

#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub document: usize,
    pub paste: usize,
    /// Its place among the records of all documents.
    pub index: usize,
    pub time: Option<Time>,
    /// A table's row says how things are now, and its time is since when.
    pub is_state: bool,
}

impl Moment {
    /// `None` if nothing orders the two.
    pub fn is_after(self, other: Moment) -> Option<bool> {
        if self.is_state || other.is_state {
            return Some(!other.is_state);
        }
        let is_same_document = self.document == other.document;
        // An uptime begins anew with each boot, and a log is in order where its clock is not.
        let is_in_order = is_same_document && matches!(self.time, Some(Time::Uptime(_)));
        let apart = self
            .time
            .zip(other.time)
            .and_then(|(own, others)| own.since(others));
        match apart.filter(|it| !it.is_zero() && !is_in_order) {
            Some(apart) => Some(apart.is_positive()),
            // talosctl lists a service's events from the latest.
            None if matches!(
                (self.time, other.time),
                (Some(Time::Ago(_)), Some(Time::Ago(_)))
            ) =>
            {
                is_same_document.then_some(self.index < other.index)
            }
            None => is_same_document.then_some(self.index > other.index),
        }
    }

    pub fn is_known_after(self, other: Moment) -> bool {
        self.is_after(other) == Some(true)
    }

    /// Zero if `earlier` is not.
    pub fn since(self, earlier: Moment) -> Option<Duration> {
        let apart = self.time?.since(earlier.time?)?;
        Some(apart.try_into().unwrap_or_default())
    }

    /// If nothing orders them, `self`.
    pub fn later(self, other: Moment) -> Moment {
        if other.is_known_after(self) {
            other
        } else {
            self
        }
    }
}

/// The first and the last time that something was seen, in one boot.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub first: Moment,
    pub last: Moment,
    pub count: u32,
}

impl Span {
    pub fn at(moment: Moment) -> Span {
        Span {
            first: moment,
            last: moment,
            count: 1,
        }
    }

    pub fn join(self, other: Span) -> Span {
        let first = if self.first.is_known_after(other.first) {
            other.first
        } else {
            self.first
        };
        Span {
            first,
            last: other.last.later(self.last),
            count: self.count.saturating_add(other.count),
        }
    }
}
