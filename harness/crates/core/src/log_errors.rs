//! A node's logged errors, each kind once, so that a flood of one cannot push out another.

use std::{collections::VecDeque, sync::OnceLock, time::Duration};

use crate::{fact::Facts, seen::Occurrences};

const KINDS_KEPT: usize = 256;

pub struct LogError {
    pub log: String,
    /// The latest of its kind.
    pub text: String,
    pub seen: Occurrences,
    /// Diagnosis fills it in, as it looks at the same error after each event.
    pub facts: OnceLock<Facts>,
    kind: String,
}

/// The latest last.
#[derive(Default)]
pub struct LogErrors(VecDeque<LogError>);

impl LogErrors {
    pub fn add(&mut self, at: Duration, log: String, text: String) {
        let kind = error_kind(&text);
        let alike = self
            .0
            .iter()
            .rposition(|it| it.kind == kind && it.log == log);
        let earlier = alike.and_then(|index| self.0.remove(index));
        if self.0.len() == KINDS_KEPT {
            self.0.pop_front();
        }
        let seen = Occurrences::add(earlier.map(|it| it.seen), at);
        self.0.push_back(LogError {
            log,
            text,
            seen,
            facts: OnceLock::new(),
            kind,
        });
    }

    pub fn latest_first(&self) -> impl Iterator<Item = &LogError> {
        self.0.iter().rev()
    }
}

/// The words that hold no digit, which leaves out times, ports and ids.
pub fn error_kind(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    (words.filter(|word| !word.bytes().any(|byte| byte.is_ascii_digit()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_one_error_counts_as_one_and_keeps_the_others() {
        let mut log_errors = LogErrors::default();
        log_errors.add(Duration::ZERO, "kubelet".into(), "only once".into());
        for n in 1..1000 {
            let text = format!("E1225 12:00:{n} port {n} refused");
            log_errors.add(Duration::from_secs(n), "kubelet".into(), text);
        }
        let counts: Vec<_> = log_errors.latest_first().map(|it| it.seen.count).collect();
        assert_eq!(counts, [999, 1]);
        let flood = log_errors.latest_first().next().unwrap().seen;
        let fresh = [997, 998].map(|moment| flood.twice_after(Duration::from_secs(moment)));
        assert_eq!(fresh, [true, false]);
    }
}
