//! What loggers and tools put before a message, one after another.

use std::{net::IpAddr, sync::LazyLock};

use muster_core::text::pattern;
use regex::Regex;

use super::Time;

const FACILITY: &str = r"(?:user|kern|daemon): +[a-z]+: ";
const SYSLOG: &str = r"[A-Z][a-z]{2} +[0-9]{1,2} [0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?";
const KLOG: &str = r"[IWEF][01][0-9]{3} [0-9]{2}:[0-9]{2}:[0-9]{2}";
const UPTIME: &str = r"\[ *[0-9]+\.[0-9]+\]";
const DATE: &str = r"\[?(?:[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|[0-9]{2}[./][0-9]{2}[./][0-9]{4}),?[T ][0-9]{2}:[0-9]{2}:[0-9]{2}[0-9.,Z+:-]*\]?:?";

/// It reads the time that a piece holds.
type Clock = fn(&str) -> Option<Time>;

static PIECES: LazyLock<[(Regex, Clock); 6]> = LazyLock::new(|| {
    let piece = |source, clock: Clock| (pattern(&format!("^(?:{source})")), clock);
    [
        piece(KLOG, Time::klog),
        piece(FACILITY, |_| None),
        piece(DATE, Time::dated),
        piece(UPTIME, Time::uptime),
        piece(SYSLOG, Time::syslog),
        piece(r"\[talos\]", |_| None),
    ]
});

/// What follows the time in a journal: the host, and the program with its process id.
static HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-9A-Za-z][!-~]* [!-~]+: "));

static TIME_FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""(?:ts|time|talos-time)": ?"?|^time=""#));

/// Where another entry begins, in a line whose breaks were lost.
static NEXT_ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    let journal = format!(r"{SYSLOG} [!-~]+ [!-~]+: ");
    let talosctl =
        format!(r#"(?:[0-9A-Za-z.:-]*[0-9][0-9A-Za-z.:-]*: +)?(?:{FACILITY}|\{{"(?:ts|level)":)"#);
    let csr = "(?:node-)?csr-[!-~]+ +[0-9]+[smhd]";
    pattern(&format!(
        r" (?:{talosctl}|{journal}|{KLOG}|\[ *[0-9]+\.[0-9]{{6}}\]|{csr})"
    ))
});

#[derive(Default)]
pub struct Head<'a> {
    pub node: Option<&'a str>,
    pub time: Option<Time>,
    /// The line without the node that a tool has put first.
    pub entry: &'a str,
    /// What follows the head.
    pub message: &'a str,
    /// Whether it has a head at all.
    pub is_entry: bool,
}

impl<'a> Head<'a> {
    pub fn of(line: &'a str) -> Head<'a> {
        let (node, entry) =
            tool_prefix(line).map_or((None, line), |(node, rest)| (Some(node), rest));
        let mut head = Head {
            node,
            time: None,
            entry,
            message: entry,
            is_entry: node.is_some(),
        };
        while head.take_piece().is_some() {}
        if let Some(time) = time_field(head.message.trim_start()) {
            (head.time, head.is_entry) = (head.time.or(Some(time)), true);
        }
        head
    }

    /// Cuts off any further entries that the line holds, and returns them.
    pub fn split_off(&mut self) -> Option<&'a str> {
        let indent = self.message.len() - self.message.trim_start().len();
        let at = NEXT_ENTRY.find_at(self.message, indent)?.start();
        let (message, rest) = self.message.split_at(at);
        (self.entry, self.message) = (&self.entry[..self.entry.len() - rest.len()], message);
        Some(rest.trim_start())
    }

    fn take_piece(&mut self) -> Option<()> {
        let rest = self.message.trim_start();
        let mut pieces = PIECES.iter();
        let (piece, clock) = pieces.find_map(|(piece, clock)| Some((piece.find(rest)?, clock)))?;
        let time = clock(piece.as_str());
        (self.time, self.message, self.is_entry) = (self.time.or(time), &rest[piece.end()..], true);
        let after = self.message.trim_start();
        let is_of_journal = |host: &regex::Match| {
            // A message's own second word can end in a colon too.
            let is_syslog =
                matches!(time, Some(Time::Yearless(_))) && rest.as_bytes()[1].is_ascii_lowercase();
            is_syslog || host.as_str().ends_with("]: ") || host.as_str().ends_with(" kernel: ")
        };
        if time.is_some()
            && let Some(host) = HOST.find(after).filter(is_of_journal)
        {
            // With a priority before the program, the first word is no host.
            self.node = self
                .node
                .or(host.as_str().split(' ').next().filter(|it| is_name(it)));
            self.message = &after[host.end()..];
        }
        Some(())
    }
}

/// JSON and logrus have the time among their fields.
fn time_field(message: &str) -> Option<Time> {
    // The rest of a long line is other entries.
    let fields = &message[..message.floor_char_boundary(super::TEXT_LIMIT)];
    if !fields.starts_with(['{', 't']) {
        return None;
    }
    let value = &fields[TIME_FIELD.find(fields)?.end()..];
    let digits = value.split(|c: char| !c.is_ascii_digit()).next()?;
    if digits.len() == 4 {
        Time::dated(value)
    } else {
        Time::unix(digits)
    }
}

/// talosctl puts `NODE: ` first, and Docker Compose `NAME | `.
fn tool_prefix(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = line.split_once(' ')?;
    if let Some(rest) = rest.trim_start().strip_prefix("| ") {
        return is_name(word).then_some((word, rest));
    }
    let (name, rest) = (word.strip_suffix(':')?, rest.trim_start());
    let is_talosctls = ["user:", "kern:", "daemon:", "{\""]
        .iter()
        .any(|it| rest.starts_with(it));
    (name.parse::<IpAddr>().is_ok() || (is_talosctls && is_name(name))).then_some((name, rest))
}

fn is_name(word: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    word.bytes().all(is_plain) && word.starts_with(|c: char| c.is_ascii_alphanumeric())
}
