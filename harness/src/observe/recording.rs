//! `observations.jsonl`: a lab's events on disk, one to a line.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::Event;
use crate::{report::seconds, terms::printable};

pub const FILE: &str = "observations.jsonl";

/// Far above any event, as logs' lines are cut.
const LINE_LIMIT: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Line<E> {
    at_s: f64,
    #[serde(flatten)]
    event: E,
}

pub(super) fn line(at: Duration, event: &Event) -> Result<String> {
    let at_s = seconds(at);
    Ok(serde_json::to_string(&Line { at_s, event })? + "\n")
}

/// Hands over the events of an evidence folder, in order. Their times never run backwards.
pub fn read(evidence: &Path, mut hear: impl FnMut(Duration, Event)) -> Result<()> {
    let path = evidence.join(FILE);
    let failed = || format!("cannot read {}", path.display());
    let mut file = BufReader::new(File::open(&path).with_context(failed)?);
    let mut now = Duration::ZERO;
    for number in 1_u64.. {
        let mut text = Vec::new();
        let mut rest = file.by_ref().take(LINE_LIMIT);
        rest.read_until(b'\n', &mut text).with_context(failed)?;
        let place = || format!("{}:{number}", path.display());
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
