//! Live progress on standard error. A terminal gets a spinner and a line per joining node, redrawn
//! in place; a pipe gets a plain line per event.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    sync::{Arc, Mutex},
    time::Duration,
};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use muster_core::{NodeId, Stage, lock, printable, printable_lines};

const REDRAW: Duration = Duration::from_millis(200);

#[derive(Clone, Default)]
pub struct Progress {
    screen: Option<Arc<Screen>>,
    /// Begins each line of a lab that runs beside others.
    label: String,
}

struct Screen {
    lines: MultiProgress,
    spinner: ProgressBar,
    nodes: Mutex<BTreeMap<NodeId, ProgressBar>>,
}

impl Progress {
    pub fn new() -> Progress {
        let lines = MultiProgress::new();
        if lines.is_hidden() {
            return Progress::default();
        }
        let spinner = lines.add(line("{spinner} {elapsed:>3} {wide_msg}"));
        spinner.enable_steady_tick(REDRAW);
        let nodes = Mutex::default();
        Progress {
            screen: Some(Arc::new(Screen {
                lines,
                spinner,
                nodes,
            })),
            label: String::new(),
        }
    }

    /// For one of several labs, which all print plain lines under their names.
    pub fn labelled(&self, name: &str) -> Progress {
        Progress {
            label: format!("[{name}] "),
            ..self.clone()
        }
    }

    /// A line that stays. It may hold text from anywhere.
    pub fn say(&self, line: impl AsRef<str>) {
        let line = printable_lines(line.as_ref());
        // Progress is a courtesy: a closed pipe must not end the run.
        self.pause(|| drop(writeln!(io::stderr(), "{}{line}", self.label)));
    }

    /// What muster is waiting for now.
    pub fn doing(&self, activity: impl AsRef<str>) {
        self.say(format!("- {}", activity.as_ref()));
        if let Some(screen) = self.own_screen() {
            screen.spinner.set_message(printable(activity.as_ref()));
            screen.spinner.reset_elapsed();
        }
    }

    /// A node has begun a boot, or `reached` a stage so long into it, and now `needs` another.
    pub fn node(&self, node: NodeId, reached: Option<(Stage, Duration)>, needs: Option<Stage>) {
        if let Some(screen) = self.own_screen() {
            screen.show(node, reached.is_none(), needs);
        }
        if let Some((stage, at)) =
            reached.filter(|(stage, _)| self.own_screen().is_none() || *stage == Stage::Ready)
        {
            self.say(format!("    {node} {:6.1} s  {stage}", at.as_secs_f64()));
        }
    }

    /// Takes the lines of the nodes that never got ready off the screen.
    pub fn forget_nodes(&self) {
        if let Some(screen) = &self.screen {
            lock(&screen.nodes).clear();
        }
    }

    /// Takes the redrawn lines off the screen while `print` runs.
    pub fn pause<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.screen {
            Some(screen) => screen.lines.suspend(print),
            None => print(),
        }
    }

    fn own_screen(&self) -> Option<&Screen> {
        self.screen.as_deref().filter(|_| self.label.is_empty())
    }
}

impl Screen {
    fn show(&self, node: NodeId, is_new_boot: bool, needs: Option<Stage>) {
        let mut nodes = lock(&self.nodes);
        let Some(stage) = needs else {
            nodes.remove(&node);
            return;
        };
        let bar = nodes.entry(node).or_insert_with(|| {
            let template = "  {elapsed:>3} {prefix} [{bar:12.green}] waiting for {wide_msg}";
            let bar = self.lines.add(line(template).with_prefix(node.to_string()));
            bar.set_length(Stage::ALL.len() as u64);
            bar.enable_steady_tick(REDRAW);
            bar
        });
        if is_new_boot {
            bar.reset_elapsed();
        }
        bar.set_position(stage as u64);
        bar.set_message(stage.to_string());
    }
}

/// It leaves the screen when it is dropped.
fn line(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
    (ProgressBar::hidden().with_style(style.progress_chars("##.")))
        .with_finish(ProgressFinish::AndClear)
}
