//! The result of a run as data (`report.json`), and the views of it.

mod compare;
mod github;
mod html;
mod junit;
mod markup;
mod model;

mod render;
mod table;
mod views;
mod wording;

pub use compare::{Threshold, compare};
pub use github::{annotations, job_summary};
pub use model::{
    Report,
    distribution::Distribution,
    excerpt::Excerpt,
    run::{ImageSource, NodeReport, ScenarioReport, Usage, Verdict, public_verdict},
    stages::durations,
    step::{StepKind, StepReport},
};
pub use render::{
    render_findings, render_leads, render_scenario, render_summary, render_undecided,
    render_verdict,
};
pub use table::table;
pub use views::{VIEWS, View};
pub use wording::alike;

#[cfg(test)]
mod tests;
