//! Reads how far a node got, and what it logged as errors, from a saved log.

use std::collections::VecDeque;

use muster_core::{
    CONSOLE, Event, Stage,
    text::{NotText, decode_lossy},
};
use serde_json::Value;

use super::{NODE, Position, lines, redact::without_tokens};
use crate::logs;

const LOG_ERRORS_KEPT: usize = 20_000;
const LOG_ERROR_BYTES_KEPT: usize = 8 << 20;
/// A kubelet without a pod network says so every 5 s, for as long as that lasts.
const RECENT_LINES: usize = 20;

/// A line with the phrase shows that the node is past the stage.
const PASSED: &[(&str, Stage)] = &[
    ("Kubelet version", Stage::TimeSynced),
    ("Started kubelet", Stage::KubeletStarted),
    (
        "service[kubelet](Running): Health check successful",
        Stage::KubeletStarted,
    ),
    ("system:anonymous", Stage::ApiReached),
    // A registry's has its number before it.
    (": Unauthorized", Stage::ApiReached),
    ("Certificate rotation detected", Stage::CsrIssued),
    ("Successfully registered node", Stage::Registered),
    ("Node was previously registered", Stage::Registered),
    ("as it just became ready", Stage::Ready),
    ("machine is running and ready", Stage::Ready),
];

/// An error with both phrases shows that the node has got to the stage, and is held there.
const HELD: &[([&str; 2], Stage)] = &[
    (["command failed", ""], Stage::KubeletStarted),
    (["\"https://", "/api"], Stage::ApiReached),
    (["signing request", "Unauthorized"], Stage::Authenticated),
    (
        ["signing request", "\"system:anonymous"],
        Stage::Authenticated,
    ),
    (
        ["signing request", "\"system:bootstrap:"],
        Stage::CsrCreated,
    ),
    (["request was not signed", ""], Stage::CsrApproved),
    (
        ["Unable to register node", "\"system:node:"],
        Stage::Registered,
    ),
];

#[derive(Default)]
pub struct Log {
    /// `None` if no line is a kubelet's or Talos's.
    pub position: Option<Position>,
    pub log_errors: VecDeque<Event>,
    log_error_bytes: usize,
}

impl Log {
    pub fn read(bytes: &[u8]) -> Result<Log, NotText> {
        let (text, _) = decode_lossy(bytes)?;
        let (mut log, mut unready_for, mut has_time) = (Log::default(), 0_usize, false);
        for line in lines::of(&text) {
            let (said, event) = understand(&line);
            for (_, stage) in PASSED.iter().filter(|(phrase, _)| said.contains(phrase)) {
                log.learn(Position::past(*stage));
            }
            unready_for = if said.contains("Container runtime network not ready") {
                RECENT_LINES
            } else {
                unready_for.saturating_sub(1)
            };
            match event {
                // It can come before the storage is ready.
                Some(Event::Reached {
                    stage: Stage::TimeSynced,
                    ..
                }) => has_time = true,
                Some(Event::Reached { stage, .. }) => log.learn(Position::past(stage)),
                Some(Event::LogError {
                    log: source, text, ..
                }) => log.add_error(&source, &text),
                Some(Event::KernelPanic { node, text }) => log.keep(Event::KernelPanic {
                    node,
                    text: without_tokens(&text),
                }),
                _ => {}
            }
        }
        if has_time
            && log
                .position
                .is_some_and(|it| it.needs == Some(Stage::TimeSynced))
        {
            log.learn(Position::past(Stage::TimeSynced));
        }
        // Until the kubelet runs, a log that ends is all the sign there is.
        let is_held = |it: &Position| match it.needs {
            Some(Stage::Ready) => unready_for > 0,
            needs => needs.is_some_and(|stage| stage <= Stage::KubeletStarted),
        };
        if let Some(position) = &mut log.position {
            position.is_held |= is_held(position);
        }
        Ok(log)
    }

    fn add_error(&mut self, source: &str, text: &str) {
        for (_, stage) in HELD
            .iter()
            .filter(|(both, _)| both.iter().all(|it| text.contains(it)))
        {
            self.learn(Position::held_at(*stage));
        }
        self.keep(Event::log_error(NODE, source, without_tokens(text)));
    }

    fn keep(&mut self, event: Event) {
        let bytes = |event: &Event| match event {
            Event::LogError { text, .. } | Event::KernelPanic { text, .. } => text.len(),
            _ => 0,
        };
        self.log_error_bytes += bytes(&event);
        self.log_errors.push_back(event);
        while (self.log_errors.len() > LOG_ERRORS_KEPT
            || self.log_error_bytes > LOG_ERROR_BYTES_KEPT)
            && let Some(oldest) = self.log_errors.pop_front()
        {
            self.log_error_bytes -= bytes(&oldest);
        }
    }

    fn learn(&mut self, position: Position) {
        self.position = Position::further(self.position, Some(position));
    }
}

/// Its text, and what a lab would make of it. journalctl and talosctl put words of their own first.
fn understand(line: &str) -> (String, Option<Event>) {
    if line.contains("] [talos] ") || line.contains("]: [talos] ") {
        let line = line.replacen("]: [talos] ", "] [talos] ", 1);
        let event = crate::talos::logs::console_event(NODE, &line);
        return (line, event);
    }
    let json = line.find("{\"").map(|start| &line[start..]);
    if let Some(entry) = json.and_then(|json| serde_json::from_str::<Value>(json).ok())
        && let Some(message) = entry["msg"].as_str()
    {
        let event = match entry["err"].as_str() {
            // A kubelet's own JSON has a verbosity on all but its errors.
            Some(error) if entry["v"].is_null() => Some(Event::log_error(
                NODE,
                "kubelet",
                format!("{message}: {error}"),
            )),
            None if entry["v"].is_null() && entry["ts"].is_number() => {
                Some(Event::log_error(NODE, "kubelet", message.to_owned()))
            }
            _ => json.and_then(|json| crate::talos::logs::service_event(NODE, json)),
        };
        return (message.to_owned(), event);
    }
    let event = match logs::KLOG_ERROR.find(line).map(|it| it.start()) {
        Some(at) => Some(Event::log_error(NODE, "kubelet", line[at..].to_owned())),
        None => logs::event(NODE, CONSOLE, line),
    };
    (line.to_owned(), event)
}
