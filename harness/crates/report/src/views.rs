//! The files that are made from a report.

use crate::{Report, html, junit};

/// A file that is made from a report, and lies beside it.
pub struct View {
    pub name: &'static str,
    /// What tells muster's own from a stranger's file of that name.
    pub opening: &'static str,
    pub render: fn(&Report) -> String,
}

pub const VIEWS: [View; 2] = [
    View {
        name: "report.html",
        opening: html::OPENING,
        render: html::render,
    },
    View {
        name: "junit.xml",
        opening: junit::OPENING,
        render: junit::render,
    },
];
