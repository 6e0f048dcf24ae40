//! Finds the nodes that a live cluster shows to be stuck, or would turn away.

use std::collections::{BTreeMap, BTreeSet};

use kube::Client;
use muster_core::{
    BootstrapToken, Event, Stage,
    join_checks::{JoinChecks, Token},
};

use super::{
    Access, Gaps, NODE, NodeFacts, Position, WorkerConfig,
    cluster::{self, Sighting},
    redact::without_tokens,
};
use crate::{join_checks, pods};

const ACCESS: &str = "what the cluster would allow the node";

/// What the cluster holds. A part that it would not show is `None`.
pub struct ClusterSnapshot {
    pub client: Client,
    tokens: Option<Vec<BootstrapToken>>,
    has_nodes: Option<bool>,
    sightings: BTreeMap<String, Sighting>,
}

impl ClusterSnapshot {
    /// `None` if it does not answer at all.
    pub async fn take(access: &Access, gaps: &mut Gaps) -> Option<ClusterSnapshot> {
        let client = access.connect("the cluster", gaps).await?;
        let tokens = gaps
            .check("the cluster's tokens", cluster::tokens(&client))
            .await;
        let requests = gaps
            .check("the cluster's CSRs", cluster::requests(&client))
            .await;
        let nodes = gaps
            .check("the cluster's Nodes", cluster::nodes(&client))
            .await;
        let has_nodes = nodes.as_ref().map(|nodes| !nodes.is_empty());
        // Without the Nodes, an issued CSR would look like a node that never registered.
        let sightings = nodes.map(|nodes| requests.into_iter().flatten().chain(nodes).collect());
        Some(ClusterSnapshot {
            client,
            tokens,
            has_nodes,
            sightings: sightings.unwrap_or_default(),
        })
    }

    pub fn held_nodes(&self) -> impl Iterator<Item = &str> {
        let held = self.sightings.iter().filter(|(_, it)| it.position.is_held);
        held.map(|(name, _)| name.as_str())
    }

    /// Its token is that of its `config`, or of its CSR, or else the one that workers get at the
    /// `source`.
    pub async fn examine(
        &self,
        facts: &mut NodeFacts,
        config: Option<&WorkerConfig>,
        source: Option<&BootstrapToken>,
        gaps: &mut Gaps,
    ) {
        let sighting = self.sightings.get(&facts.name);
        let sighting = sighting.filter(|_| !facts.is_known_to_lack_a_csr());
        if let Some(sighting) = sighting {
            facts.position = Position::further(facts.position, Some(sighting.position));
            let remark = without_tokens(&sighting.remark);
            (facts.log_errors).push(Event::log_error(NODE, "cluster", remark));
        }
        if sighting.is_some() && facts.position == Some(Position::held_at(Stage::Ready)) {
            let pods = pods::unready_on_host_network(&self.client, &facts.name);
            facts.join_checks.unready_pods = gaps.check("the node's pods", pods).await;
        }
        let needs_token = |it: Position| it.needs.is_some_and(|stage| stage <= Stage::CsrIssued);
        if !facts.position.is_none_or(needs_token) {
            return;
        }
        if let Some(config) = config {
            self.present(facts, &config.token, gaps).await;
            facts.join_checks.trusts_cluster = self.is_trusted_by(config, gaps).await;
        } else if let Some((id, groups)) = sighting.and_then(|it| it.bearer.as_ref()) {
            facts.token_id.clone_from(id);
            facts.join_checks = self
                .join_checks(id, Token::Valid(groups.clone()), gaps)
                .await;
        } else if facts.position.is_some_and(|it| it.is_held) {
            match source {
                Some(token) => self.present(facts, token, gaps).await,
                None => facts.tokens = self.token_ids(),
            }
        }
        let has_csr = sighting.is_some() && facts.stuck_at() >= Some(Stage::CsrApproved);
        if has_csr && facts.join_checks.denial.is_none() {
            let dead = pods::dead_controller_manager(&self.client, pods::OWN);
            let dead = gaps.check("the controller manager's pods", dead).await;
            facts.join_checks.controller_manager = dead.flatten();
        }
    }

    /// In a cluster with no Node, it is left with a token that would get it in, if there is one.
    pub async fn try_all_tokens(&self, facts: &mut NodeFacts, gaps: &mut Gaps) {
        let is_untried = self.has_nodes == Some(false) && self.held_nodes().next().is_none();
        let Some(tokens) = self.tokens.as_ref().filter(|_| is_untried) else {
            return;
        };
        facts.tokens = self.token_ids();
        facts.join_checks.token = Some(Token::Absent);
        for token in tokens {
            self.present(facts, token, gaps).await;
            if facts.stuck_at().is_none() {
                return;
            }
        }
    }

    pub async fn present(&self, facts: &mut NodeFacts, token: &BootstrapToken, gaps: &mut Gaps) {
        let held = join_checks::token(&self.client, token);
        facts.token_id = token.id().to_owned();
        facts.tokens = self.token_ids();
        facts.join_checks = match gaps.check("the node's token", held).await {
            Some(held) => self.join_checks(token.id(), held, gaps).await,
            None => JoinChecks::default(),
        };
    }

    fn token_ids(&self) -> Option<BTreeSet<String>> {
        let all = self.tokens.as_ref()?.iter();
        Some(all.map(|it| it.id().to_owned()).collect())
    }

    async fn is_trusted_by(&self, config: &WorkerConfig, gaps: &mut Gaps) -> Option<bool> {
        let what = "the node's CA";
        let Some(pem) = &config.ca else {
            gaps.not_given(what, "the certificate in the file itself");
            return None;
        };
        gaps.check(what, join_checks::trusts_cluster(&self.client, pem))
            .await
    }

    async fn join_checks(&self, id: &str, token: Token, gaps: &mut Gaps) -> JoinChecks {
        let denial = match &token {
            Token::Valid(groups) => {
                let denial = join_checks::denial(&self.client, id, groups);
                gaps.check(ACCESS, denial).await.flatten()
            }
            _ => None,
        };
        JoinChecks {
            token: Some(token),
            denial,
            ..JoinChecks::default()
        }
    }
}
