//! `report.html`: one file, with no script and nothing to fetch.

mod findings;
mod overview;
mod run;
mod span;
mod waterfall;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{Report, Verdict, markup::Text};

/// How a file of muster's own begins.
pub const OPENING: &str = "<!DOCTYPE html><html lang=\"en\" data-generator=\"muster\">";

/// A second guard, behind the escaping.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'";

/// In a longer report, only the runs that went wrong start unfolded.
const FEW_RUNS: usize = 3;

pub fn render(report: &Report) -> String {
    let runs = &report.scenarios;
    let page = html! {
        (DOCTYPE)
        html lang="en" data-generator="muster" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "muster: " (report.tally()) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    h1 { (report.tally()) }
                    p.aside { "muster " (Text(&report.muster)) " · " (Text(&report.setting())) }
                }
                @if runs.len() > 1 { (overview::runs(report)) }
                @for cells in report.matrices() { (overview::matrix(report, cells)) }
                @for it in &report.distributions { (overview::distribution(report, it)) }
                @for (index, it) in runs.iter().enumerate() {
                    (run::section(it, RunId(index), it.went_wrong() || runs.len() <= FEW_RUNS))
                }
            }
        }
    };
    page.into_string() + "\n"
}

/// Anchors are made of positions, as names come from outside.
#[derive(Clone, Copy)]
struct RunId(usize);

impl RunId {
    fn anchor(self) -> String {
        format!("run-{}", self.0 + 1)
    }

    fn part(self, kind: &str, index: usize) -> String {
        format!("{}-{kind}-{}", self.anchor(), index + 1)
    }
}

fn badge(verdict: Verdict) -> Markup {
    html! { span class={ "badge " (verdict) } { (verdict) } }
}

/// A path in the report's directory, which is a link if it could lead nowhere else.
fn file_link(path: &str) -> Markup {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
    html! {
        @if path.chars().all(is_plain) && !path.contains("..") {
            a href={ "./" (path) } { code { (path) } }
        } @else {
            code { (Text(path)) }
        }
    }
}
