//! A scenario's place in its matrix.

use serde::{Deserialize, Serialize};

/// Where a scenario stands in the matrix that it came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The name of the scenario that has the matrix.
    pub of: String,
    /// In the order of the file.
    pub values: Vec<Coordinate>,
}

/// One value of one axis of a matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coordinate {
    pub axis: String,
    pub value: String,
}
