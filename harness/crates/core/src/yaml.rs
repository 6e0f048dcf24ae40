//! The limits within which a stranger's YAML stays cheap to read.

use serde_saphyr::{Budget, Error, Options, budget::BudgetBreach};

const MAX_DEPTH: usize = 48;
/// Keys, values, lists and maps, with aliases expanded.
pub const MAX_NODES: usize = 100_000;

/// Both limits count what aliases expand to.
pub fn within(nodes: usize, text_bytes: usize) -> Options {
    let mut budget = Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.max_nodes = nodes;
    budget.max_total_scalar_bytes = text_bytes;
    budget.max_recorded_anchor_events = 2 * MAX_NODES;
    budget.max_recorded_anchor_bytes = 8 << 20;
    // One anchor used by every step is fair use; the totals already bound its cost.
    budget.enforce_alias_anchor_ratio = false;

    let mut options = Options::default();
    options.budget = Some(budget);
    options.alias_limits.max_total_replayed_events = 2 * MAX_NODES;
    options.with_snippet = false;
    options
}

/// Which limit was broken, if that is what the error is about.
pub fn broken_limit(error: &Error) -> Option<String> {
    let too_deep = || format!("the file is nested more than {MAX_DEPTH} deep");
    match error.original_error() {
        Error::Budget {
            breach: BudgetBreach::Depth { .. },
            ..
        } => Some(too_deep()),
        // The scanner reads ahead, and can meet its own limit first.
        Error::ExternalMessage { msg, .. } if msg.contains("recursion limit") => Some(too_deep()),
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => {
            Some("the file is too large, counting what its aliases expand to".into())
        }
        _ => None,
    }
}
