//! What a Rust program uses in place of a scenario file and `muster run`.

mod finding;
mod harness;
mod outcome;
mod scenario;
mod settings;
mod step;
#[cfg(test)]
mod tests;

use muster_scenario::ScenarioError;

pub use finding::Finding;
pub use harness::Harness;
pub use outcome::Outcome;
pub use scenario::{Scenario, ScenarioBuilder};
pub use step::Step;

/// Why there is no [`Outcome`]. A scenario that ran and did not pass is not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scenario or a setting is refused, and nothing was booted.
    #[error("{0}")]
    Invalid(String),
    /// This host could not set the run up, or could not write its report.
    #[error("{0}")]
    Host(String),
}

impl Error {
    fn refused(error: ScenarioError) -> Error {
        Error::Invalid(error.to_string())
    }
}
