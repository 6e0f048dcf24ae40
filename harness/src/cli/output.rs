//! Standard output. Text is made printable here, so that no command has to remember it.

use std::{
    env,
    fmt::Display,
    io::{self, IsTerminal, Write},
};

use anyhow::{Context, Result};
use muster_core::printable_lines;

const COLOURS: [(&str, u8); 3] = [("PASSED", 32), ("FAILED", 31), ("INCONCLUSIVE", 33)];

/// Whole lines, which may hold text from anywhere.
pub fn print(text: impl Display) -> Result<()> {
    print_verbatim(&printable_lines(&text.to_string()))
}

/// Also colours the verdicts that begin lines, for a terminal that wants it.
pub fn print_verdicts(text: impl Display) -> Result<()> {
    let is_refused = env::var_os("NO_COLOR").is_some_and(|it| !it.is_empty())
        || env::var_os("TERM").is_none_or(|it| it == "dumb");
    if is_refused || !io::stdout().is_terminal() {
        return print(text);
    }
    let text = printable_lines(&text.to_string());
    print_verbatim(&text.split_inclusive('\n').map(paint).collect::<String>())
}

/// Only for muster's own scripts and workflow commands. Unlike `print!`, it does not panic on a
/// closed pipe.
pub fn print_verbatim(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    (out.write_all(text.as_bytes()).and_then(|()| out.flush()))
        .context("cannot write to standard output")
}

fn paint(line: &str) -> String {
    let painted = COLOURS.into_iter().find_map(|(word, colour)| {
        let rest = line.strip_prefix(word)?;
        Some(format!("\x1b[1;{colour}m{word}\x1b[0m{rest}"))
    });
    painted.unwrap_or_else(|| line.to_owned())
}
