//! A checked scenario, and the ways to get one.

use std::path::Path;

use serde::Serialize;

use super::{Error, Step, settings::Settings};

/// A lab, what happens to it and what should follow, checked as `muster check` does.
///
/// ```
/// use std::time::Duration;
///
/// use muster::{FaultKind, Group, Scenario, Stage, Step};
///
/// let scenario = Scenario::builder("lossy")
///     .with("workers.count", 2)
///     .step(Step::inject(FaultKind::PacketLoss).with("percent", 5))
///     .step(Step::start(Group::Workers))
///     .step(Step::reach(Stage::Ready, Duration::from_secs(90)))
///     .build()?;
/// assert!(scenario.to_yaml().contains("fault: packet-loss, percent: 5"));
/// # Ok::<(), muster::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scenario(pub(super) muster_scenario::Scenario);

impl Scenario {
    /// Begins one that has a file's defaults. Its charts are looked for in the current directory.
    pub fn builder(name: &str) -> ScenarioBuilder {
        let empty = ScenarioBuilder {
            settings: Settings::default(),
            steps: Vec::new(),
        };
        empty.with("name", name)
    }

    /// Reads YAML or JSON: one scenario, or one per cell of a matrix. Its charts are looked for in
    /// the current directory.
    pub fn parse(text: &str) -> Result<Vec<Scenario>, Error> {
        let cells =
            muster_scenario::Scenario::parse_here(text, "scenario").map_err(Error::refused)?;
        Ok(cells.into_iter().map(Scenario).collect())
    }

    /// Reads a file as [`Scenario::parse`] reads a text, with the charts in its directory.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Scenario>, Error> {
        let cells = muster_scenario::Scenario::load(path.as_ref()).map_err(Error::refused)?;
        Ok(cells.into_iter().map(Scenario).collect())
    }

    /// For a cell of a matrix, it ends with the cell's values.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// A file for `muster run`, with every default filled in.
    pub fn to_yaml(&self) -> String {
        self.0.to_yaml()
    }
}

/// A [`Scenario`] in the making.
#[derive(Clone, Debug)]
#[must_use]
pub struct ScenarioBuilder {
    settings: Settings,
    steps: Vec<Step>,
}

impl ScenarioBuilder {
    /// Sets a key of a scenario file, as in `with("workers.memory", "3GiB")`. Dots lead into
    /// nested keys.
    pub fn with(mut self, key: &str, value: impl Serialize) -> ScenarioBuilder {
        self.settings.set(key, value);
        self
    }

    /// Adds a step after those so far.
    pub fn step(mut self, step: Step) -> ScenarioBuilder {
        self.steps.push(step);
        self
    }

    /// Refuses all that would be refused in a file, and names the key or the step.
    pub fn build(self) -> Result<Scenario, Error> {
        let keys = self.settings.finish()?;
        let steps = self.steps.into_iter().map(Step::into_value);
        let steps = steps.collect::<Result<Vec<_>, _>>()?;
        let built = muster_scenario::Scenario::compose(&keys, &steps);
        built.map(Scenario).map_err(Error::refused)
    }
}
