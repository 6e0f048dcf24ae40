//! Several reports as one, for runs that were made apart.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::Report;

impl Report {
    /// A run of a scenario that is here already counts as its next repeat.
    pub fn absorb(&mut self, other: Report) -> Result<()> {
        let (ours, theirs) = (self.setting(), other.setting());
        ensure!(ours == theirs, "it has {theirs}, and the first has {ours}");
        for mut run in other.scenarios {
            let earlier = self.scenarios.iter().filter(|it| it.name == run.name);
            run.run = (earlier.map(|it| it.run).max()).map_or(run.run, |n| n.saturating_add(1));
            self.push(run);
        }
        Ok(())
    }

    /// Keeps the evidence in reach of a report that moves to the directory `to`, if it lies below that.
    pub fn relocate(&mut self, from: &Path, to: &Path) {
        let way = from.strip_prefix(to).ok();
        for run in &mut self.scenarios {
            let both = way.zip(run.evidence.take());
            run.evidence = both.map(|(way, dir)| way.join(dir).display().to_string());
        }
    }
}
