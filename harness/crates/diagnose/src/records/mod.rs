//! Cuts a log into records, however it was saved or pasted.

mod head;
mod tables;
mod time;

use std::borrow::Cow;

use muster_core::printable;

use head::Head;
use tables::Tables;
pub use time::Time;

/// In bytes. The rest of a record is dropped.
const TEXT_LIMIT: usize = 4096;

/// A terminal wraps no entry to more lines, and a stack trace needs no more.
const WRAPPED_LINES: usize = 16;

/// One entry of a log, or one row of a table.
#[derive(Debug, PartialEq)]
pub struct Record {
    /// The number of its first line.
    pub line: usize,
    /// Which of the text's pastes it is in. They can be days apart.
    pub paste: usize,
    pub node: Option<String>,
    pub time: Option<Time>,
    /// As it was written, on one line.
    pub text: String,
    /// What its table says of it.
    pub context: Option<String>,
    /// It says how things are, and not what happened.
    pub is_state: bool,
}

/// A record that the next line may go on with.
struct Open {
    record: Record,
    indent: usize,
    is_entry: bool,
}

struct Reader<F> {
    open: Option<Open>,
    tables: Tables,
    paste: usize,
    hear: F,
}

pub fn read(text: &str, hear: impl FnMut(Record)) {
    let mut reader = Reader {
        open: None,
        tables: Tables::default(),
        paste: 0,
        hear,
    };
    let lines = text
        .lines()
        .flat_map(|line| line.trim_end_matches('\r').split('\r'));
    for (line, number) in lines.zip(1..) {
        let has_controls = line.bytes().any(|byte| byte.is_ascii_control());
        let line = if has_controls {
            Cow::Owned(printable(line))
        } else {
            Cow::Borrowed(line)
        };
        reader.line(&line, number);
    }
    reader.close();
}

impl<F: FnMut(Record)> Reader<F> {
    fn line(&mut self, whole: &str, number: usize) {
        // Markdown puts these before a line that it quotes.
        let bare = whole.trim_start_matches([' ', '>']);
        let (indent, line) = (whole.len() - bare.len(), bare.trim_end().trim_matches('`'));
        if bare.starts_with("```") || bare.starts_with("~~~") {
            self.close();
            (self.paste, self.tables) = (self.paste + 1, Tables::default());
        }
        if line.is_empty() {
            return self.close();
        }
        let mut rest = Some(line);
        let (mut node, mut time) = (None, None);
        while let Some(line) = rest {
            let mut head = Head::of(line);
            rest = head.split_off();
            // An unknown prefix is cut off as an entry, and what it said also holds for the next.
            (node, time) = (head.node.or(node), head.time.or(time));
            self.entry(Head { node, time, ..head }, number, indent);
        }
    }

    fn entry(&mut self, head: Head, line: usize, indent: usize) {
        let row = head
            .time
            .is_none()
            .then(|| self.tables.row(head.entry))
            .flatten();
        if row.is_none()
            && let Some(open) = &mut self.open
            && open.goes_on_with(&head, line, indent)
        {
            return append(&mut open.record.text, head.message.trim());
        }
        self.close();
        let node = head.node.or(row.as_ref().and_then(|it| it.node));
        let described = self.tables.node.as_deref().filter(|_| !head.is_entry);
        let mut record = Record {
            line,
            paste: self.paste,
            node: node.or(described).map(str::to_ascii_lowercase),
            time: head.time.or(row.as_ref().and_then(|it| it.age)),
            text: String::new(),
            is_state: row.as_ref().is_some_and(|it| it.is_state),
            context: row.map(|it| it.context),
        };
        append(&mut record.text, head.entry.trim());
        self.open = Some(Open {
            record,
            indent,
            is_entry: head.is_entry,
        });
    }

    fn close(&mut self) {
        if let Some(open) = self.open.take() {
            (self.hear)(open.record);
        }
    }
}

impl Open {
    fn goes_on_with(&self, head: &Head, line: usize, indent: usize) -> bool {
        let message = head.message.trim_start();
        if !(1..WRAPPED_LINES).contains(&(line - self.record.line)) {
            return false;
        }
        // Go puts each of several errors on a line of its own, and the kernel a head before each.
        if head.is_entry {
            let is_listed = head.message.starts_with("  ") || message.starts_with("* ");
            let is_same_node = head
                .node
                .is_none_or(|it| self.record.node.as_deref() == Some(it));
            return is_listed && is_same_node && self.record.text.contains("occurred:");
        }
        let starts_anew = message.starts_with(['[', '{', '$', '#']) || message.starts_with("-- ");
        let is_wrapped =
            self.is_entry || indent > self.indent || message.starts_with(char::is_lowercase);
        is_wrapped && !starts_anew && !tables::is_tabular(message)
    }
}

fn append(text: &mut String, more: &str) {
    if !text.is_empty() && text.len() < TEXT_LIMIT {
        text.push(' ');
    }
    let room = TEXT_LIMIT.saturating_sub(text.len());
    let kept = &more[..more.floor_char_boundary(room)];
    // What a cut leaves of a token no longer has a token's form, and would be quoted.
    let is_cut = kept.len() < more.len();
    text.push_str(kept.trim_end_matches(|c: char| is_cut && c.is_ascii_alphanumeric()));
}
