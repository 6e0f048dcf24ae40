//! When something was seen, and how often.

use std::time::Duration;

/// When something that repeats was seen.
#[derive(Clone, Copy, Debug)]
pub struct Occurrences {
    pub first: Duration,
    pub last: Duration,
    pub count: u32,
    before_last: Option<Duration>,
}

impl Occurrences {
    /// `earlier`, with one more at `at`.
    pub fn add(earlier: Option<Occurrences>, at: Duration) -> Occurrences {
        Occurrences {
            first: earlier.map_or(at, |seen| seen.first),
            last: at,
            count: earlier.map_or(1, |seen| seen.count.saturating_add(1)),
            before_last: earlier.map(|seen| seen.last),
        }
    }

    /// One sighting could have crossed a change on its way.
    pub fn twice_after(&self, moment: Duration) -> bool {
        self.before_last.is_some_and(|at| at > moment)
    }
}

/// The latest state of something, and when it was seen to be so.
pub struct Seen<T> {
    pub state: T,
    pub when: Occurrences,
}

impl<T: PartialEq> Seen<T> {
    pub(crate) fn after(earlier: Option<&Seen<T>>, state: T, at: Duration) -> Seen<T> {
        let same = earlier.filter(|earlier| earlier.state == state);
        let when = Occurrences::add(same.map(|same| same.when), at);
        Seen { state, when }
    }

    pub(crate) fn if_changed(earlier: Option<&Seen<T>>, state: T, at: Duration) -> Option<Seen<T>> {
        Some(Seen::after(earlier, state, at)).filter(|seen| seen.when.count == 1)
    }
}
