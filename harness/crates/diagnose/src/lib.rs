//! Says why a node is stuck. It is blind: it reads observations, and never a scenario or a fault.
//!
//! Text becomes records, signatures find the facts in each, and rules relate those facts to each
//! other and to what a cluster says.

mod case;
mod evidence;
mod lab;
mod outside;
mod records;
mod remedy;
mod replay;
mod rules;
mod signatures;
#[cfg(test)]
mod tests;

pub use case::Since;
pub use lab::{diagnose, is_conclusive};
pub use outside::{Diagnosis, Logs, PassedOver, diagnose_outside};
pub use replay::replay;
