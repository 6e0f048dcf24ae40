//! A hosted control plane that lacks a program which joins need.

use muster_core::{
    Cause, Stage,
    survey::{Outage, Program},
};

use crate::{
    case::Explanation,
    evidence::{MANAGEMENT, evidence},
};

/// The stages that need the program.
pub fn stops(program: Program) -> &'static [Stage] {
    match program {
        Program::ApiServer => &[Stage::ApiReached],
        Program::ControllerManager => &[Stage::CsrApproved, Stage::CsrIssued],
    }
}

pub fn explain(outage: &Outage) -> Explanation {
    let cause = match outage.program {
        Program::ApiServer => Cause::ApiServerDown,
        Program::ControllerManager => Cause::ControllerManagerDown,
    };
    let evidence = outage
        .evidence
        .iter()
        .map(|it| evidence!(MANAGEMENT, "{it}"))
        .collect();
    let remedy = "in the management cluster, scale the control plane above zero, or read the logs of its pods";
    Explanation {
        cause,
        evidence,
        remedy: remedy.into(),
        conclusive: false,
    }
}
