//! The facts of one node's logs, each kind once, so that a log of any length takes little memory.

use muster_core::Cause;
use std::{
    collections::{BTreeMap, VecDeque},
    rc::Rc,
    time::Duration,
};

use muster_core::{
    Stage,
    fact::{Facts, Holds, KnownError, Mark, Weight},
};

use super::moment::{Moment, Span};
use crate::evidence::{Evidence, quote_file};

/// An error that is retried comes more often than this while it lasts.
pub const QUIET: Duration = Duration::from_secs(10 * 60);

const UNKNOWN_ERRORS_KEPT: usize = 64;

#[derive(Default)]
pub struct History {
    /// When its latest boot began.
    pub boot: Option<Moment>,
    /// Its logs show a start, so they are not lines that someone picked out.
    pub is_whole: bool,
    pub is_control_plane: bool,
    pub reached: BTreeMap<Stage, Span>,
    pub past: BTreeMap<Stage, Span>,
    pub sightings: BTreeMap<KnownError, Sighting>,
    /// When each cause was last seen to be over.
    pub recoveries: BTreeMap<Cause, Moment>,
    /// The last record of each paste of each document.
    pub ends: BTreeMap<(usize, usize), Moment>,
    /// Errors that no signature knows, the latest last.
    pub unknown_errors: VecDeque<Quote>,
}

pub struct Sighting {
    pub span: Span,
    /// The shortest.
    pub quote: Quote,
}

pub struct Quote {
    pub document: Rc<str>,
    pub line: usize,
    pub text: String,
}

impl History {
    pub fn add(&mut self, at: Moment, facts: &Facts, quote: Quote) {
        if facts.has(Mark::Boot) {
            self.boot = Some(at);
            // A new boot can set the clock back.
            self.ends.remove(&(at.document, at.paste));
        }
        self.is_whole |= facts.has(Mark::Boot) || facts.has(Mark::Start);
        self.is_control_plane |= facts.has(Mark::ControlPlane);
        if at.time.is_some() && !at.is_state {
            keep_later(&mut self.ends, (at.document, at.paste), at);
        }
        for cause in &facts.ends {
            keep_later(&mut self.recoveries, *cause, at);
        }
        let boot = self.boot;
        for (spans, stage) in [
            (&mut self.reached, facts.reached),
            (&mut self.past, facts.past),
        ] {
            if let Some(stage) = stage {
                let earlier = spans
                    .get(&stage)
                    .filter(|it| !is_before_boot(it.last, boot));
                spans.insert(
                    stage,
                    earlier.map_or(Span::at(at), |it| it.join(Span::at(at))),
                );
            }
        }
        match facts.known_error.and_then(|it| placed(it, facts)) {
            Some(known_error) => self.see(
                known_error,
                Sighting {
                    span: Span::at(at),
                    quote,
                },
            ),
            None if facts.has(Mark::Error) && !facts.has(Mark::Harmless) => {
                if self.unknown_errors.len() == UNKNOWN_ERRORS_KEPT {
                    self.unknown_errors.pop_front();
                }
                self.unknown_errors.push_back(quote);
            }
            None => {}
        }
    }

    /// Takes in what was read under another of the node's names.
    pub fn absorb(&mut self, other: History) {
        self.boot = self
            .boot
            .into_iter()
            .chain(other.boot)
            .reduce(Moment::later);
        self.is_whole |= other.is_whole;
        self.is_control_plane |= other.is_control_plane;
        for (own, others) in [
            (&mut self.reached, other.reached),
            (&mut self.past, other.past),
        ] {
            for (stage, span) in others {
                own.entry(stage)
                    .and_modify(|it| *it = it.join(span))
                    .or_insert(span);
            }
        }
        for (known_error, sighting) in other.sightings {
            self.see(known_error, sighting);
        }
        for (paste, end) in other.ends {
            keep_later(&mut self.ends, paste, end);
        }
        for (cause, at) in other.recoveries {
            keep_later(&mut self.recoveries, cause, at);
        }
        self.unknown_errors.extend(other.unknown_errors);
    }

    pub fn is_of_earlier_boot(&self, moment: Moment) -> bool {
        is_before_boot(moment, self.boot)
    }

    pub fn is_empty(&self) -> bool {
        self.reached.is_empty()
            && self.past.is_empty()
            && self.sightings.is_empty()
            && self.unknown_errors.is_empty()
    }

    fn see(&mut self, known_error: KnownError, mut new: Sighting) {
        let has_paused = |old: &Sighting| {
            new.span
                .first
                .since(old.span.last)
                .is_some_and(|gap| gap > QUIET)
        };
        let is_over = |old: &Sighting| {
            self.is_of_earlier_boot(old.span.last) || (self.is_whole && has_paused(old))
        };
        let is_new_streak = self.sightings.get(&known_error).is_some_and(is_over);
        if let Some(old) = self
            .sightings
            .remove(&known_error)
            .filter(|_| !is_new_streak)
        {
            new.span = old.span.join(new.span);
            if old.quote.text.len() < new.quote.text.len() {
                new.quote = old.quote;
            }
        }
        self.sightings.insert(known_error, new);
    }
}

impl Quote {
    pub fn evidence(&self) -> Evidence {
        quote_file(&self.document, self.line, &self.text)
    }
}

fn keep_later<K: Ord>(moments: &mut BTreeMap<K, Moment>, key: K, at: Moment) {
    let kept = moments.entry(key).or_insert(at);
    *kept = at.later(*kept);
}

fn is_before_boot(moment: Moment, boot: Option<Moment>) -> bool {
    // A new boot can set the clock back, so within a document the order of lines counts.
    let is_before = |boot: Moment| {
        if boot.document == moment.document {
            moment.index < boot.index
        } else {
            boot.is_known_after(moment)
        }
    };
    !moment.is_state && boot.is_some_and(is_before)
}

/// A failed pull holds the node only if a stage needs that image.
fn placed(known_error: KnownError, facts: &Facts) -> Option<KnownError> {
    match known_error.holds {
        Holds::Image if known_error.weight != Weight::Hint => Some(KnownError {
            holds: Holds::At(facts.image_for?),
            ..known_error
        }),
        _ => Some(known_error),
    }
}
