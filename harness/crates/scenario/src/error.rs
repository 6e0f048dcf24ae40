//! What is wrong with a scenario file, and where.

use muster_core::{printable, unknown_word, yaml};
use serde_saphyr::{Error, Location, MessageFormatter, UserMessageFormatter};

/// Messages quote the file, whose values can be as long as the file itself.
const MAX_MESSAGE_CHARS: usize = 500;

/// A refused scenario. Displays as `FILE:LINE:COLUMN: message`, or `FILE: message` when the file
/// as a whole is at fault.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {message}")]
pub struct ScenarioError {
    place: String,
    pub message: String,
}

/// An error that does not know its file yet.
#[derive(Debug)]
pub struct Problem {
    line_and_column: Option<(u64, u64)>,
    message: String,
}

pub type Checked<T> = Result<T, Problem>;

impl Problem {
    pub fn at(location: Location, message: impl Into<String>) -> Self {
        // The parser gives line 0 for a position that it does not know.
        Self::on_line(location.line().max(1), location.column().max(1), message)
    }

    pub fn on_line(line: u64, column: u64, message: impl Into<String>) -> Self {
        Self {
            line_and_column: Some((line, column)),
            message: message.into(),
        }
    }

    /// With the column that `shift` makes of its line and column.
    pub fn shifted(mut self, shift: impl FnOnce(u64, u64) -> u64) -> Self {
        self.line_and_column =
            (self.line_and_column).map(|(line, column)| (line, shift(line, column)));
        self
    }

    /// Says what to do, if it is at the brace of a `${…}` in `text`, which ends a value that has no quotes.
    pub fn with_quoting_hint(mut self, text: &str) -> Self {
        let is_at_variable = self.line_and_column.and_then(|(line, column)| {
            let line = text.lines().nth((line as usize).checked_sub(1)?)?;
            let rest = line.chars().skip((column as usize).checked_sub(2)?);
            Some(rest.take(2).eq("${".chars()))
        });
        if is_at_variable == Some(true) {
            self.message = "inside `{...}` or `[...]`, a value with `${...}` needs quotes".into();
        }
        self
    }

    pub fn whole_file(message: impl Into<String>) -> Self {
        Self {
            line_and_column: None,
            message: message.into(),
        }
    }

    /// For a text that nobody sees, whose lines have these names.
    pub fn in_part(mut self, whole: &str, parts: &[String]) -> ScenarioError {
        let line = self.line_and_column.take().map(|(line, _)| line as usize);
        match line.and_then(|line| parts.get(line - 1)) {
            Some(part) => self.in_file(&format!("{whole}, {part}")),
            None => self.in_file(whole),
        }
    }

    pub fn in_file(self, label: &str) -> ScenarioError {
        let place = match self.line_and_column {
            Some((line, column)) => format!("{label}:{line}:{column}"),
            None => label.to_owned(),
        };
        let mut message = printable(&self.message);
        if let Some((cut, _)) = message.char_indices().nth(MAX_MESSAGE_CHARS) {
            message.replace_range(cut.., "…");
        }
        ScenarioError {
            place: printable(&place),
            message,
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let message = match error.original_error() {
            Error::SerdeUnknownField {
                field, expected, ..
            } => unknown_word("key", field, expected),
            Error::SerdeMissingField { field, .. } => format!("the key `{field}` is missing"),
            Error::DuplicateMappingKey { key: Some(key), .. } => {
                format!("the key `{key}` is repeated")
            }
            Error::MultipleDocuments { .. } => {
                "a file holds one scenario, but a second document starts here".into()
            }
            Error::Unexpected {
                expected: "mapping start",
                ..
            } => "expected keys and values here, as in `{key: value}`".into(),
            Error::Unexpected {
                expected: "sequence start",
                ..
            } => "expected a list here, as in `[a, b]`".into(),
            Error::Unexpected {
                expected: "string scalar",
                ..
            }
            | Error::NullIntoString { .. } => "expected a single value here".into(),
            Error::UnknownAnchor { .. } => "no anchor of this name comes before this alias".into(),
            other => yaml::broken_limit(other)
                .unwrap_or_else(|| UserMessageFormatter.format_message(other).into_owned()),
        };
        Self::at(error.location().unwrap_or(Location::UNKNOWN), message)
    }
}
