//! The user's terminal, while a guest's shell has it.

use std::{
    io::{self, Read},
    thread,
};

use anyhow::{Context, Result};
use muster_lab::vm::Window;
use rustix::termios::{self, OptionalActions, Termios};
use tokio::sync::mpsc;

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

/// What is typed. A read of the terminal cannot be given up, so it has a thread of its own.
pub fn keys() -> mpsc::Receiver<Vec<u8>> {
    let (sender, keys) = mpsc::channel(1);
    thread::spawn(move || {
        let mut typed = [0; 4096];
        while let Ok(count @ 1..) = io::stdin().read(&mut typed)
            && sender.blocking_send(typed[..count].to_vec()).is_ok()
        {}
    });
    keys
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
