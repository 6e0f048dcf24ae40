//! `junit.xml`: a test case per run.

use maud::{Markup, PreEscaped, html};

use crate::{
    Report, ScenarioReport, Verdict,
    markup::{Lines, Text},
};

/// How a file of muster's own begins.
pub const OPENING: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"muster\"";

pub fn render(report: &Report) -> String {
    let [failures, errors, skipped] = [Verdict::Failed, Verdict::Inconclusive, Verdict::Skipped]
        .map(|verdict| report.with(verdict).count());
    let tests = report.scenarios.len();
    let time = seconds((report.scenarios.iter()).fold(0.0, |sum, run| sum + run.duration_s));
    let xml = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuites name="muster" tests=(tests) failures=(failures) errors=(errors) time=(time) {
            "\n"
            testsuite name=(Text(&report.setting())) tests=(tests) failures=(failures) errors=(errors)
                skipped=(skipped) time=(time) {
                "\n"
                @for run in &report.scenarios { (case(report, run)) "\n" }
            }
        }
        "\n"
    };
    xml.into_string()
}

fn case(report: &Report, run: &ScenarioReport) -> Markup {
    let reason = Text(run.reason.as_deref().unwrap_or_default());
    let account = Lines(run.account());
    html! {
        testcase name=(Text(&run.title())) classname={ "muster." (report.guest) }
            time=(seconds(run.duration_s)) {
            @match run.verdict {
                Verdict::Passed => system-out { (account) },
                Verdict::Failed => failure message=(reason) type=(run.causes()) { (account) },
                Verdict::Inconclusive => error message=(reason) type=(run.verdict) { (account) },
                Verdict::Skipped => skipped message=(reason) {},
            }
        }
    }
}

fn seconds(time: f64) -> String {
    format!("{time:.3}")
}
