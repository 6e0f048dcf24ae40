//! Puts together the nodes to diagnose, each once, from all that tells of them.

use muster_core::{Finding, Stage};

use super::{
    ClusterSnapshot, Gaps, Hosting, Log, NodeFacts, Position, WorkerConfig, node_facts::Diagnose,
    remedy::Kubectl,
};

const NAMELESS: &str = "the worker";
const NEWCOMER: &str = "any new node";

#[derive(Default)]
pub struct Candidates(pub Vec<NodeFacts>);

impl Candidates {
    /// The one that the user's files are of.
    pub fn add_worker(&mut self, config: Option<&WorkerConfig>, logs: Vec<Log>) {
        let name = config.and_then(|it| it.name.as_deref()).unwrap_or(NAMELESS);
        let mut worker = NodeFacts::named(name);
        let has_logs = !logs.is_empty();
        for log in logs {
            worker.position = Position::further(worker.position, log.position);
            worker.log_errors.extend(log.log_errors);
        }
        if has_logs {
            (worker.position).get_or_insert(Position::UNKNOWN);
        }
        // What a node says now counts over its saved logs.
        if (has_logs || config.is_some()) && !self.has(name) {
            self.0.insert(0, worker);
        }
    }

    /// Adds what the cluster knows of each, and without a `config` the nodes that only it knows.
    pub async fn hold_against(
        &mut self,
        snapshot: &ClusterSnapshot,
        config: Option<&WorkerConfig>,
        hosting: &Hosting,
        gaps: &mut Gaps,
    ) {
        if config.is_none() {
            let unknown = snapshot.held_nodes().filter(|name| !self.has(name));
            let unknown: Vec<_> = unknown.map(NodeFacts::named).collect();
            self.0.extend(unknown);
        }
        for facts in &mut self.0 {
            // A pool's workers share one configuration, which then has no host name.
            let is_own = |it: &&WorkerConfig| it.name.as_ref().is_none_or(|it| *it == facts.name);
            let config = config.filter(is_own);
            let source = hosting.source.as_ref().map(|it| &it.token);
            snapshot.examine(facts, config, source, gaps).await;
        }
    }

    /// Whoever would come next, if something would stop it.
    pub async fn add_newcomer(
        &mut self,
        snapshot: Option<&ClusterSnapshot>,
        has_config: bool,
        hosting: &Hosting,
        gaps: &mut Gaps,
    ) {
        let mut newcomer = NodeFacts::named(NEWCOMER);
        match (snapshot, &hosting.source) {
            (Some(snapshot), Some(source)) => {
                snapshot.present(&mut newcomer, &source.token, gaps).await
            }
            (Some(snapshot), None) if !has_config => {
                snapshot.try_all_tokens(&mut newcomer, gaps).await
            }
            _ => {}
        }
        if let Some(stage) = hosting.outages.first().map(|it| *it.stops.start())
            && newcomer.stuck_at().is_none_or(|stuck| stage < stuck)
        {
            newcomer.obstacle = Some(stage);
        }
        self.0.push(newcomer);
    }

    pub fn findings(
        self,
        hosting: &Hosting,
        kubectl: Option<&Kubectl>,
        diagnose: Diagnose,
        gaps: &mut Gaps,
    ) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        let (seen, supposed): (Vec<_>, Vec<_>) =
            self.0.into_iter().partition(|it| it.position.is_some());
        for facts in seen.into_iter().chain(supposed) {
            let (name, position) = (facts.name.clone(), facts.position);
            let reader = hosting.source_of(&facts.token_id).map(|it| &*it.reader);
            let Some(mut finding) = facts.finding(hosting, diagnose) else {
                if position
                    .and_then(|it| it.needs)
                    .is_some_and(|it| it < Stage::Ready)
                {
                    let why = "nothing shows it registered, or held at a stage";
                    gaps.failed(&format!("how far {name} got"), why);
                }
                continue;
            };
            if let Some(kubectl) = kubectl {
                finding.remedy = kubectl.aim(&finding.remedy, reader);
            }
            // A node that was only supposed adds nothing to a real one with the same trouble.
            let is_alike = |it: &Finding| {
                (it.stage, it.cause, &it.remedy) == (finding.stage, finding.cause, &finding.remedy)
            };
            if position.is_some() || !findings.iter().any(is_alike) {
                findings.push(finding);
            }
        }
        findings
    }

    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|it| it.name == name)
    }
}
