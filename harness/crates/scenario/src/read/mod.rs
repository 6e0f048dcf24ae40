//! From text to a checked scenario: `bytes -> text (source) -> a text per cell (matrix) -> raw form
//! -> Scenario (resolve)`. `order` checks that each step is possible where it stands.

pub mod apply;
pub mod budgets;
pub mod chart_resolver;
pub mod composed;
pub mod expect;
pub mod helm;
pub mod inject;
pub mod live;
pub mod machines;
pub mod matrix;
pub mod node_steps;
mod objects;
pub mod order;
pub mod resolve;
pub mod source;
pub mod steps;
pub mod tenant;
pub mod values;
pub mod versions;

use std::path::{Path, PathBuf};

use chart_resolver::ChartResolver;
use matrix::Matrix;

use crate::{Scenario, ScenarioError, error};

impl Scenario {
    /// Reads YAML or JSON: one scenario, or one per cell of a matrix. Errors name the text as
    /// `file_label`. The charts that it can name are those of the catalogue.
    pub fn parse_all(text: &str, file_label: &str) -> Result<Vec<Self>, ScenarioError> {
        Self::read(text, file_label, ChartResolver::default())
    }

    fn read(
        text: &str,
        file_label: &str,
        resolver: ChartResolver,
    ) -> Result<Vec<Self>, ScenarioError> {
        Self::cells(text, resolver).map_err(|problem| problem.in_file(file_label))
    }

    fn cells(text: &str, mut resolver: ChartResolver) -> error::Checked<Vec<Self>> {
        let matrix = Matrix::read(source::parse(text, 1)?)?;
        let cells = matrix.cells();
        let resolve = |cell: &Vec<_>| {
            let shift = |line, column| matrix::raw_column(text, cell, line, column);
            source::parse(&matrix::fill(text, cell), cells.len())
                .and_then(|raw| resolve::scenario(raw, &matrix, cell, &mut resolver))
                .map_err(|problem| problem.shifted(shift))
        };
        cells.iter().map(resolve).collect()
    }

    /// The only scenario of a text, or its first cell.
    pub fn parse(text: &str, file_label: &str) -> Result<Self, ScenarioError> {
        Ok(Self::parse_all(text, file_label)?.remove(0))
    }

    /// Reads a file in UTF-8 or UTF-16, and the charts that it names in its directory.
    pub fn load(path: &Path) -> Result<Vec<Self>, ScenarioError> {
        Self::load_allowing(path, &[])
    }

    /// Its charts may also be in these directories.
    pub fn load_allowing(path: &Path, dirs: &[PathBuf]) -> Result<Vec<Self>, ScenarioError> {
        let label = path.display().to_string();
        let text = source::read(path).map_err(|problem| problem.in_file(&label))?;
        Self::read(&text, &label, ChartResolver::beside(path, dirs))
    }
}
