//! A scenario that needs nothing from the place where it was read.

use std::sync::Arc;

use crate::{
    Action, Chart, Scenario, Target,
    chart::{Contents, Source},
};

impl Scenario {
    /// The same with each chart under `charts/`, and what has to be written at those paths.
    pub fn with_charts_beside_it(&self) -> (Scenario, Vec<(String, Arc<Contents>)>) {
        let (mut copy, mut charts) = (self.clone(), Vec::<(String, Arc<Contents>)>::new());
        let of_steps = (copy.steps.iter_mut()).filter_map(|step| match &mut step.action {
            Action::Helm(helm) => match &mut helm.target {
                Target::Tenant(chart) => chart.as_mut(),
                Target::Other(other) => Some(&mut other.chart),
            },
            _ => None,
        });
        let of_tenant = copy.own_tenant.iter_mut().map(|own| &mut own.chart);
        for chart in of_tenant.chain(of_steps) {
            let Chart::Own { source, contents } = chart else {
                continue;
            };
            let known = charts.iter().position(|(_, it)| Arc::ptr_eq(it, contents));
            let number = known.unwrap_or(charts.len()) + 1;
            let path = match **contents {
                Contents::Dir(_) => format!("charts/{number}"),
                Contents::Archive(_) => format!("charts/{number}.tgz"),
            };
            charts.extend(known.is_none().then(|| (path.clone(), contents.clone())));
            *source = Source { path, git: None };
        }
        (copy, charts)
    }
}
