//! Scenarios that a program hands in. They go through the same reader as a file.

use std::path::Path;

use serde_json::{Map, Value};

use super::chart_resolver::ChartResolver;
use crate::{Scenario, ScenarioError, error::Problem, print, scalar};

impl Scenario {
    /// Its charts are looked for in the current directory.
    pub fn parse_here(text: &str, label: &str) -> Result<Vec<Self>, ScenarioError> {
        Self::read(text, label, current_dir())
    }

    /// `keys` are those of a file, but for `steps`. An error names the key or the step.
    pub fn compose(keys: &Map<String, Value>, steps: &[Value]) -> Result<Self, ScenarioError> {
        let (mut lines, mut parts) = (Vec::new(), Vec::new());
        for (key, value) in keys {
            lines.push(format!("{}: {}", scalar::text(key), print::flow(value)));
            parts.push(format!("`{key}`"));
        }
        lines.push("steps: [".into());
        parts.push("the steps".into());
        for (number, step) in (1..).zip(steps) {
            lines.push(format!("  {},", print::flow(step)));
            parts.push(format!("step {number}"));
        }
        let name = keys.get("name").and_then(Value::as_str).unwrap_or_default();
        let cells = Self::cells(&(lines.join("\n") + " ]"), current_dir());
        let mut cells = cells.map_err(|problem| problem.in_part(name, &parts))?;
        let Some(mut scenario) = cells.pop().filter(|it| it.cell.is_none()) else {
            let message = "in place of a `matrix`, build a scenario for each cell";
            return Err(Problem::whole_file(message).in_file(name));
        };
        // A report cites lines, and the printed form is the only text that anyone sees.
        let printed = scenario.to_yaml();
        let starts = (1..)
            .zip(printed.lines())
            .filter(|(_, text)| text.starts_with(print::STEP));
        for (step, (line, _)) in scenario.steps.iter_mut().zip(starts) {
            step.line = line;
        }
        Ok(scenario)
    }
}

fn current_dir() -> ChartResolver<'static> {
    ChartResolver::beside(Path::new(""), &[])
}
