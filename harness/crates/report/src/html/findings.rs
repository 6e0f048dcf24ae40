//! Findings, and the log lines that they quote.

use maud::{Markup, html};
use muster_core::Finding;

use super::{RunId, file_link};
use crate::{Excerpt, ScenarioReport, alike, markup::Text, wording::names};

pub fn findings(run: &ScenarioReport, id: RunId) -> Markup {
    let mut next = 0;
    let groups = alike(&run.findings).map(|(first, others)| {
        let indices = next..next + 1 + others.len();
        next = indices.end;
        html! {
            article.finding {
                @for index in indices { span id=(id.part("finding", index)) {} }
                (finding(first, others, run, id))
            }
        }
    });
    html! { @for group in groups { (group) } }
}

fn finding(first: &Finding, others: &[Finding], run: &ScenarioReport, id: RunId) -> Markup {
    let excerpt =
        |quote: &String| (run.excerpts.iter().enumerate()).find(|it| it.1.quote == *quote);
    html! {
        h3 { (Text(&first.node)) " " (first.stage.lack()) } dl { dt { "Needs" } dd { (first.stage) }
            dt { "Cause" }
            dd { strong { (first.cause) } }
            dt { "Evidence" }
            dd { ul {
                @for quote in &first.evidence {
                    li {
                        code { (Text(quote)) }
                        @if let Some((index, it)) = excerpt(quote) {
                            " "
                            a.source href={ "#" (id.part("log", index)) } {
                                (Text(&it.file)) ":" (it.line)
                            }
                        }
                    }
                }
            } }
            dt { "Remedy" }
            dd { code { (Text(&first.remedy)) } }
            @if !others.is_empty() {
                dt { "Likewise" }
                dd { (names(others)) }
            }
        }
    }
}

pub fn excerpts(run: &ScenarioReport, id: RunId) -> Markup {
    html! {
        @if !run.excerpts.is_empty() { h3 { "Quoted log lines" } }
        @for (index, it) in run.excerpts.iter().enumerate() {
            figure {
                figcaption {
                    @match &run.evidence {
                        Some(dir) => (file_link(&format!("{dir}/{}", it.file))),
                        None => code { (Text(&it.file)) },
                    }
                }
                (lines(it, &id.part("log", index)))
            }
        }
    }
}

fn lines(excerpt: &Excerpt, anchor: &str) -> Markup {
    html! {
        div.log {
            @for (offset, text) in excerpt.lines.iter().enumerate() {
                @let number = excerpt.first_line.saturating_add(offset);
                div id=[(number == excerpt.line).then_some(anchor)] {
                    span.number { (number) }
                    code { (Text(text)) }
                }
            }
        }
    }
}
