//! The user's terminal, while a guest's shell has it.

use std::io;

use anyhow::{Context, Result};
use rustix::termios::{self, OptionalActions, Termios};

use crate::vm::Window;

/// While it lives, every key goes to the guest, Ctrl-C included.
pub struct Raw(Termios);

impl Raw {
    pub fn enter() -> Result<Raw> {
        let before = termios::tcgetattr(io::stdin()).context("cannot read the terminal's mode")?;
        let mut raw = before.clone();
        raw.make_raw();
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)
            .context("cannot set the terminal's mode")?;
        Ok(Raw(before))
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        // It fails only for a terminal that is gone.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Drain, &self.0);
    }
}

pub fn window() -> Window {
    match termios::tcgetwinsize(io::stdin()) {
        Ok(size) if size.ws_col > 0 => Window {
            rows: size.ws_row,
            columns: size.ws_col,
        },
        _ => Window {
            rows: 24,
            columns: 80,
        },
    }
}
