//! Live progress on standard error: a spinner at a terminal, plain lines when piped.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

#[derive(Clone, Default)]
pub struct Progress {
    spinner: Option<ProgressBar>,
}

impl Progress {
    pub fn new() -> Progress {
        let spinner = io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
            let spinner = ProgressBar::new_spinner()
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
                .with_finish(ProgressFinish::AndClear);
            spinner.enable_steady_tick(Duration::from_millis(200));
            spinner
        });
        Progress { spinner }
    }

    /// A line that stays.
    pub fn say(&self, line: impl AsRef<str>) {
        // Progress is a courtesy: a closed pipe must not end the run.
        self.pause(|| drop(writeln!(io::stderr(), "{}", line.as_ref())));
    }

    /// What muster is waiting for now.
    pub fn doing(&self, activity: impl AsRef<str>) {
        self.say(format!("- {}", activity.as_ref()));
        if let Some(spinner) = &self.spinner {
            spinner.set_message(activity.as_ref().to_owned());
            spinner.reset_elapsed();
        }
    }

    /// Takes the spinner off the screen while `print` runs.
    pub fn pause<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.spinner {
            Some(spinner) => spinner.suspend(print),
            None => print(),
        }
    }
}
