//! What a search says at its end: its tally, its coverage and its failures.

use std::path::Path;

use muster_core::{median, shell};
use muster_report::Verdict;

use super::{
    Search,
    failure::{Failure, Violation},
};

impl Search {
    /// `out` has the evidence.
    pub fn summary(&self, out: &Path) -> String {
        let Some(healthy) = self.healthy_s else {
            return "nothing was explored: the workers have to join without a fault first\n".into();
        };
        let count = |verdict| self.explored.iter().filter(|it| it.0 == verdict).count();
        let [passed, failed, inconclusive] =
            [Verdict::Passed, Verdict::Failed, Verdict::Inconclusive].map(count);
        let mut lines = self.coverage();
        lines.push(format!(
            "schedules of seed {}: {passed} passed, {failed} failed, {inconclusive} inconclusive",
            self.seed
        ));
        let costs: Vec<_> = self.explored.iter().map(|it| it.1).collect();
        lines.extend(median(&costs).map(|usual| {
            format!(
                "the median took {usual:.1}s, which is {:.1} times the join without a fault",
                usual / healthy
            )
        }));
        let mut failures: Vec<_> = self.failures.iter().chain(&self.unsorted).collect();
        failures.sort_by_key(|it| it.violation);
        for alike in failures.chunk_by(|a, b| a.violation == b.violation) {
            lines.extend(alike.first().map(|it| format!("\nFAILED {}", it.violation)));
            lines.extend(alike.iter().flat_map(|it| describe(it, out)));
        }
        lines.join("\n") + "\n"
    }

    fn coverage(&self) -> Vec<String> {
        let (covered, possible) = (
            Vec::from_iter(&self.covered),
            self.generator.possible_pairs().count(),
        );
        let mut lines = vec![format!(
            "tried {} of {possible} pairs of fault and stage",
            covered.len()
        )];
        for pairs in covered.chunk_by(|a, b| a.0 == b.0) {
            let points: Vec<_> = pairs.iter().map(|it| it.1.to_string()).collect();
            lines.extend(
                pairs
                    .first()
                    .map(|it| format!("  {:28} {}", it.0.word(), points.join(", "))),
            );
        }
        lines
    }
}

fn describe(failure: &Failure, out: &Path) -> [String; 3] {
    let Failure {
        smallest,
        run,
        runs,
        recurrences,
        schedules,
        ..
    } = failure;
    let evidence = out.join(run.evidence.as_deref().unwrap_or_default());
    let again = match failure.violation {
        // Its steps all pass, and only a search asks for the causes on the way.
        Violation::Misnamed(_) => format!("muster diagnose {}", shell::word(&evidence)),
        _ => run.reproduce.clone().unwrap_or_default(),
    };
    [
        format!("  after {smallest}"),
        format!("    in {recurrences} of {runs} runs; schedules that it explains: {schedules}"),
        format!("    {again}"),
    ]
}
