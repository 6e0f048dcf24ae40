//! `observations.jsonl`: a lab's events, one to a line.

use std::{
    fmt::Display,
    io::{BufRead, Read},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Event, printable, redact::Redactor, units::seconds};

pub const FILE: &str = "observations.jsonl";

/// Far above any event, as logs' lines are cut.
const LINE_LIMIT: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Line<E> {
    at_s: f64,
    #[serde(flatten)]
    event: E,
}

/// Logs are redacted already, but not what Helm, talosctl or an API server says.
pub fn line(at: Duration, event: &Event, redactor: &Redactor) -> Result<String> {
    let (at_s, event) = (seconds(at), redacted(event, redactor)?);
    Ok(serde_json::to_string(&Line { at_s, event })? + "\n")
}

/// A password can be one of the format's own words, such as `management`. Where only that word
/// fits, it tells nothing of the password, and a fingerprint would make the file unreadable.
fn redacted(event: &Event, redactor: &Redactor) -> Result<Event> {
    let mut fields = serde_json::to_value(event)?;
    for (pointer, text) in texts(&fields, "") {
        let clean = redactor.text(&text);
        if clean != text {
            let mut attempt = fields.clone();
            if let Some(field) = attempt.pointer_mut(&pointer) {
                *field = clean.into();
            }
            if Event::deserialize(&attempt).is_ok() {
                fields = attempt;
            }
        }
    }
    Ok(Event::deserialize(fields)?)
}

/// Each text in `value`, with its JSON pointer.
fn texts(value: &Value, pointer: &str) -> Vec<(String, String)> {
    let within = |key: &str, part| {
        let key = key.replace('~', "~0").replace('/', "~1");
        texts(part, &format!("{pointer}/{key}"))
    };
    match value {
        Value::String(text) => vec![(pointer.to_owned(), text.clone())],
        Value::Array(items) => (items.iter().enumerate())
            .flat_map(|(place, item)| within(&place.to_string(), item))
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, it)| within(key, it))
            .collect(),
        _ => Vec::new(),
    }
}

/// Hands over the events in order. Their times never run backwards. Errors call the input `name`.
pub fn read(
    mut input: impl BufRead,
    name: impl Display,
    mut hear: impl FnMut(Duration, Event),
) -> Result<()> {
    let failed = || format!("cannot read {name}");
    let mut now = Duration::ZERO;
    for number in 1_u64.. {
        let mut text = Vec::new();
        let mut rest = input.by_ref().take(LINE_LIMIT);
        rest.read_until(b'\n', &mut text).with_context(failed)?;
        let place = || format!("{name}:{number}");
        ensure!(
            rest.limit() > 0,
            "{}: the line is longer than 1MiB",
            place()
        );
        match serde_json::from_slice::<Line<Event>>(&text) {
            Ok(line) => {
                // The cast saturates.
                now = now.max(Duration::from_millis((line.at_s * 1e3).round() as u64));
                hear(now, line.event);
            }
            // A run that was killed may have left half a line.
            Err(error) if error.is_eof() && !text.ends_with(b"\n") => break,
            Err(_) if text.trim_ascii().is_empty() => {}
            Err(error) => {
                let why = printable(&error.to_string());
                return Err(anyhow!(
                    "{}: not an observation of this muster: {why:.200}",
                    place()
                ));
            }
        }
    }
    Ok(())
}
