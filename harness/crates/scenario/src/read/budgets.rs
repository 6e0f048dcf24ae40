//! The `budgets` key.

use muster_core::Budget;

use crate::{Workers, error::Checked, raw::Pairs, scalar};

/// By stage, then by statistic.
pub fn read(raw: Option<Pairs<Pairs>>, workers: &Workers) -> Checked<Vec<Budget>> {
    let mut budgets = Vec::new();
    for (name, limits) in raw.into_iter().flat_map(|it| it.0) {
        let stage = name.read(str::parse)?;
        if workers.count == 0 {
            return Err(name.problem("a budget is for the workers, and there are none"));
        }
        if limits.0.is_empty() {
            return Err(name.problem("a budget needs one of min, median, p95 or max"));
        }
        for (statistic, limit) in limits.0 {
            budgets.push(Budget {
                stage,
                statistic: statistic.read(str::parse)?,
                limit: limit.read(|text| scalar::duration(text, statistic.as_str()))?,
            });
        }
    }
    budgets.sort_by_key(|it| (it.stage, it.statistic));
    Ok(budgets)
}
