//! What a node's history comes to: how far it got, and which of its errors still hold it.

use std::{cmp::Reverse, time::Duration};

use muster_core::{
    Cause, Stage,
    fact::{Holds, KnownError, Weight},
};

use super::{
    history::{History, QUIET, Sighting},
    moment::{Moment, Span},
};
use crate::{case::Explanation, evidence::Evidence, records::Time};

/// A new control plane waits for its own API server and controllers, and for their images.
const CONTROL_PLANE_PATIENCE: Duration = Duration::from_secs(5 * 60);

/// Until then a node is still setting its network up.
const EARLY_BOOT: Duration = Duration::from_secs(30);

/// Where no time is known, an error has lasted once it has come this often.
const UNTIMED_COUNT: u32 = 3;

const OTHER_ERRORS_QUOTED: usize = 2;
const TELLING_ERRORS_QUOTED: usize = 4;

pub struct LogAnalysis<'a> {
    history: &'a History,
    /// The furthest stage that the node itself says it is past now.
    past_now: Option<Stage>,
    /// The one that explains the most comes first.
    pub obstacles: Vec<Obstacle<'a>>,
}

/// An error that still holds the node.
#[derive(Clone, Copy)]
pub struct Obstacle<'a> {
    pub stage: Stage,
    pub known_error: KnownError,
    sighting: &'a Sighting,
}

impl<'a> LogAnalysis<'a> {
    pub fn of(history: &'a History, past_now: Option<Stage>) -> LogAnalysis<'a> {
        let mut analysis = LogAnalysis {
            history,
            past_now,
            obstacles: Vec::new(),
        };
        analysis.obstacles = analysis.find_obstacles();
        analysis
    }

    /// The first stage that the node is not known to have passed in this boot.
    pub fn needs(&self) -> Option<Stage> {
        let furthest = Stage::ALL.into_iter().rfind(|stage| self.is_past(*stage));
        // The time can come before the configuration and the disk.
        let is_needed =
            |stage: &Stage| !self.is_past(*stage) && (furthest.is_none() || *stage > Stage::Booted);
        Stage::ALL.into_iter().find(is_needed)
    }

    fn find_obstacles(&self) -> Vec<Obstacle<'a>> {
        let sightings = self.history.sightings.iter();
        let holding =
            sightings.filter(|(known_error, sighting)| self.holds(known_error, sighting.span));
        let mut obstacles: Vec<_> = holding
            .filter_map(|(known_error, sighting)| {
                let stage = match known_error.holds {
                    Holds::At(stage) => stage,
                    Holds::From(stage) => match self.needs() {
                        // An excerpt leaves out the stages that the node has passed.
                        Some(_) if !self.history.is_whole && self.past_now.is_none() => stage,
                        needs => stage.max(needs.unwrap_or(Stage::Ready)),
                    },
                    Holds::Image => return None,
                };
                Some(Obstacle {
                    stage,
                    known_error: *known_error,
                    sighting,
                })
            })
            .collect();
        obstacles.sort_by_key(|it| Reverse(self.rank(it)));
        // What every node prints until it is further along follows from whatever holds it before that.
        let follows_at = obstacles
            .first()
            .filter(|it| {
                it.known_error.cause.is_symptom()
                    && it.known_error.patience.is_some()
                    && !it.known_error.lingers
            })
            .map(|it| it.stage);
        let is_before = |it: &Obstacle| {
            it.known_error.holds == Holds::At(it.stage)
                && Some(it.stage) < follows_at
                && !self.is_past(it.stage)
        };
        if let Some(index) = obstacles.iter().position(is_before) {
            obstacles[..=index].rotate_right(1);
        }
        obstacles
    }

    /// From the other errors that it explains, down to the root.
    pub fn explain(&self, obstacle: Obstacle) -> Explanation {
        let root = self.behind(obstacle.known_error.cause);
        let is_other = |it: &&Obstacle| {
            let is_root = root.is_some_and(|(cause, _)| cause == it.known_error.cause);
            it.known_error != obstacle.known_error && !is_root
        };
        let others = self
            .obstacles
            .iter()
            .filter(is_other)
            .take(OTHER_ERRORS_QUOTED);
        let mut evidence: Vec<_> = others.map(|it| it.sighting.quote.evidence()).collect();
        // A program that only says that it has failed gave its reason on a line before.
        if obstacle.known_error.weight == Weight::Vague && obstacle.known_error.patience.is_none() {
            evidence.extend(self.unknown_errors().take(OTHER_ERRORS_QUOTED));
        }
        evidence.reverse();
        evidence.push(obstacle.sighting.quote.evidence());
        evidence.extend(root.map(|(_, it)| it.quote.evidence()));
        Explanation::of(
            root.map_or(obstacle.known_error.cause, |(cause, _)| cause),
            evidence,
            false,
        )
    }

    /// An error of this boot that is known to lie behind the cause.
    pub fn behind(&self, cause: Cause) -> Option<(Cause, &'a Sighting)> {
        let mut sightings = self.history.sightings.iter();
        let is_behind = |(known_error, it): &(&KnownError, &Sighting)| {
            known_error.explains.contains(&cause) && !self.history.is_of_earlier_boot(it.span.last)
        };
        sightings
            .find(is_behind)
            .map(|(known_error, it)| (known_error.cause, it))
    }

    /// Errors that prove nothing, those that signatures know first.
    pub fn telling_errors(&self) -> Vec<Evidence> {
        let sightings = self.history.sightings.iter();
        let mut known: Vec<_> = sightings
            .filter(|(known_error, it)| !self.is_outdated(known_error, it.span))
            .collect();
        known.sort_by_key(|(known_error, _)| known_error.holds);
        let known = known.into_iter().map(|(_, it)| it.quote.evidence());
        known
            .chain(self.unknown_errors())
            .take(TELLING_ERRORS_QUOTED)
            .collect()
    }

    /// The latest first, and each kind once.
    fn unknown_errors(&self) -> impl Iterator<Item = Evidence> + use<'a> {
        let mut kinds = std::collections::BTreeSet::new();
        let latest_first = self.history.unknown_errors.iter().rev();
        latest_first
            .filter(move |it| kinds.insert(muster_core::error_kind(&it.text)))
            .map(|it| it.evidence())
    }

    /// A failure at an earlier stage explains those at later ones, and a root its symptoms.
    fn rank(&self, obstacle: &Obstacle) -> impl Ord + use<> {
        let Obstacle {
            known_error,
            sighting,
            ..
        } = obstacle;
        let begins_at = match known_error.holds {
            Holds::From(stage) if known_error.weight > Weight::Vague => stage,
            Holds::From(_) => Stage::Ready,
            _ => obstacle.stage,
        };
        let is_current = !self.history.is_of_earlier_boot(sighting.span.last);
        let says_much = known_error.weight > Weight::Vague;
        (
            says_much,
            is_current,
            Reverse(begins_at),
            !known_error.cause.is_symptom(),
            known_error.weight,
            sighting.span.last.index,
        )
    }

    fn holds(&self, known_error: &KnownError, span: Span) -> bool {
        let is_proof = known_error.weight > Weight::Hint && span.count >= known_error.times;
        is_proof && !self.is_outdated(known_error, span) && self.has_lasted(known_error, span)
    }

    fn is_outdated(&self, known_error: &KnownError, span: Span) -> bool {
        let is_final = known_error.weight == Weight::Fatal
            || (known_error.weight == Weight::Vague && known_error.patience.is_none());
        let is_old = self.history.is_of_earlier_boot(span.last);
        // In a boot loop, the cause is in the boot before.
        if is_old
            && (!is_final
                || self
                    .history
                    .reached
                    .get(&Stage::Ready)
                    .is_some_and(|it| self.follows(it.last, span.last)))
        {
            return true;
        }
        let has_ceased = !is_final
            && !known_error.lingers
            && self
                .end_of(span.last)
                .since(span.last)
                .is_some_and(|it| it > QUIET);
        let recovery = self.history.recoveries.get(&known_error.cause);
        let has_recovered = recovery
            .is_some_and(|it| it.is_after(span.last).is_none() || self.follows(*it, span.last));
        has_ceased
            || has_recovered
            || match known_error.holds {
                Holds::At(stage) => {
                    // A boot needs the early stages only once.
                    let is_done = stage <= Stage::TimeSynced && !is_final && self.is_past(stage);
                    // Of two logs on different clocks, the one with the progress counts.
                    let outdates = |(reached, it): (Stage, Span)| match it.last.is_after(span.last)
                    {
                        Some(_) => self.follows(it.last, span.last),
                        None => !is_final || reached == Stage::Ready,
                    };
                    is_done || self.past_now >= Some(stage) || self.progress_to(stage).any(outdates)
                }
                Holds::From(_) => {
                    let mut progress = self.progress_to(Stage::Booted);
                    self.past_now == Some(Stage::Ready)
                        || progress.any(|(stage, it)| {
                            Some(stage) == self.furthest() && self.follows(it.first, span.last)
                        })
                }
                Holds::Image => false,
            }
    }

    /// Whether an error that healthy joins also print has gone on for too long.
    fn has_lasted(&self, known_error: &KnownError, span: Span) -> bool {
        let (Some(mut patience), Holds::At(stage) | Holds::From(stage)) =
            (known_error.patience, known_error.holds)
        else {
            return true;
        };
        if let Some(Time::Ago(age)) = span.last.time {
            return age >= patience;
        }
        let is_early = stage <= Stage::TimeSynced
            && matches!(span.last.time, Some(Time::Uptime(it)) if it < EARLY_BOOT);
        let is_setback = known_error.holds == Holds::At(stage) && self.is_past(stage);
        if !self.history.is_whole && !is_early && !is_setback {
            // Someone picked these lines out, so they are what the node keeps saying.
            return !self
                .milestones()
                .any(|it| self.follows(it.first, span.last));
        }
        if known_error.after.is_some_and(|stage| !self.is_past(stage)) {
            return false;
        }
        let is_starting =
            self.history.is_control_plane && !(is_setback && self.is_past(Stage::Registered));
        if is_starting && stage >= Stage::ApiReached && !known_error.lingers {
            patience = patience.max(CONTROL_PLANE_PATIENCE);
        }
        let recoveries = self.progress_to(stage).map(|(_, it)| it.last);
        let advances = self.milestones().map(|it| it.first);
        let start = recoveries.chain(advances).fold(span.first, Moment::later);
        let end = if known_error.lingers {
            self.end_of(span.last)
        } else {
            span.last
        };
        end.since(start)
            .map_or(span.count >= UNTIMED_COUNT, |lasted| lasted >= patience)
    }

    fn is_past(&self, stage: Stage) -> bool {
        let mut progress = self.progress_to(stage);
        self.past_now >= Some(stage)
            || progress.any(|(_, it)| !self.history.is_of_earlier_boot(it.last))
    }

    fn furthest(&self) -> Option<Stage> {
        self.progress_to(Stage::Booted)
            .filter(|(_, it)| !self.history.is_of_earlier_boot(it.last))
            .map(|(stage, _)| stage)
            .max()
    }

    /// What shows, in any boot, that the node got to this stage or beyond.
    fn progress_to(&self, stage: Stage) -> impl Iterator<Item = (Stage, Span)> + use<'a> {
        let History { reached, past, .. } = self.history;
        // The time can come before the configuration and the disk.
        let reached = reached
            .range(stage..)
            .filter(move |(it, _)| **it != Stage::TimeSynced || stage == Stage::TimeSynced);
        reached
            .chain(past.range(stage..))
            .map(|(stage, span)| (*stage, *span))
    }

    /// The stages that it reached in this boot, but for the time, which comes when it will.
    fn milestones(&self) -> impl Iterator<Item = Span> {
        let reached = self
            .history
            .reached
            .iter()
            .filter(|(stage, _)| **stage != Stage::TimeSynced);
        reached
            .map(|(_, span)| *span)
            .filter(|it| !self.history.is_of_earlier_boot(it.last))
    }

    /// A later boot follows an earlier one, whatever their clocks say.
    fn follows(&self, moment: Moment, earlier: Moment) -> bool {
        match [moment, earlier].map(|it| self.history.is_of_earlier_boot(it)) {
            [true, false] => false,
            [false, true] => true,
            _ => moment.is_known_after(earlier),
        }
    }

    fn end_of(&self, moment: Moment) -> Moment {
        *self
            .history
            .ends
            .get(&(moment.document, moment.paste))
            .unwrap_or(&moment)
    }
}
