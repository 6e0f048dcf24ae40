//! Finds the nodes that a live cluster shows to be stuck, or would turn away.

use std::collections::{BTreeMap, BTreeSet};

use kube::Client;

use super::{
    NODE, Position, Suspect, Unchecked, WorkerConfig,
    cluster::{self, Sighting, check},
};
use crate::{
    observe::{
        Event,
        standing::{self, Standing, Token},
    },
    terms::BootstrapToken,
};

const NEWCOMER: &str = "any new node";
const ACCESS: &str = "what the cluster would allow the node";

/// What the cluster holds. A part that it would not show is `None`.
pub struct Survey {
    client: Client,
    tokens: Option<Vec<BootstrapToken>>,
    has_nodes: Option<bool>,
    sightings: BTreeMap<String, Sighting>,
}

impl Survey {
    /// `None` if it does not answer at all.
    pub async fn take(client: Client, unchecked: &mut Vec<Unchecked>) -> Option<Survey> {
        let version = async {
            client
                .apiserver_version()
                .await
                .map_err(crate::cluster::plain)
        };
        check("the cluster", unchecked, version).await?;
        let tokens = check("the cluster's tokens", unchecked, cluster::tokens(&client)).await;
        let requests = check("the cluster's CSRs", unchecked, cluster::requests(&client)).await;
        let nodes = check("the cluster's Nodes", unchecked, cluster::nodes(&client)).await;
        let has_nodes = nodes.as_ref().map(|nodes| !nodes.is_empty());
        // Without the Nodes, an issued CSR would look like a node that never registered.
        let sightings = nodes.map(|nodes| requests.into_iter().flatten().chain(nodes).collect());
        Some(Survey {
            client,
            tokens,
            has_nodes,
            sightings: sightings.unwrap_or_default(),
        })
    }

    pub async fn examine(
        &self,
        worker: &mut Suspect,
        config: WorkerConfig,
        unchecked: &mut Vec<Unchecked>,
    ) {
        self.present(worker, &config.token, unchecked).await;
        let what = "the node's authority";
        match &config.authority {
            Some(pem) => {
                worker.standing.trusts_cluster =
                    check(what, unchecked, standing::trusts_cluster(&self.client, pem)).await
            }
            None => unchecked.push(Unchecked::not_given(
                what,
                "the certificate in the file itself",
            )),
        }
        if let Some(name) = config.name {
            if let Some(sighting) = self.sightings.get(&name) {
                add_sighting(worker, sighting);
            }
            worker.name = name;
        }
    }

    /// The nodes that it shows to be held. If it has no Node, also whoever would come next.
    pub async fn suspects(&self, unchecked: &mut Vec<Unchecked>) -> Vec<Suspect> {
        let mut suspects = Vec::new();
        for (name, sighting) in self.sightings.iter().filter(|(_, it)| it.position.is_held) {
            let mut suspect = Suspect {
                name: name.clone(),
                ..Suspect::default()
            };
            add_sighting(&mut suspect, sighting);
            if let Some((id, groups)) = &sighting.bearer {
                suspect.token_id.clone_from(id);
                suspect.standing = self
                    .standing(id, Token::Valid(groups.clone()), unchecked)
                    .await;
            }
            suspects.push(suspect);
        }
        if suspects.is_empty() && self.has_nodes == Some(false) {
            suspects.extend(self.newcomer(unchecked).await);
        }
        suspects
    }

    /// `None` if any of the cluster's tokens would get it in.
    async fn newcomer(&self, unchecked: &mut Vec<Unchecked>) -> Option<Suspect> {
        let mut suspect = Suspect {
            name: NEWCOMER.to_owned(),
            tokens: Some(BTreeSet::new()),
            ..Suspect::default()
        };
        suspect.standing.token = Some(Token::Absent);
        for token in self.tokens.as_ref()? {
            self.present(&mut suspect, token, unchecked).await;
            suspect.stuck_at()?;
        }
        Some(suspect)
    }

    async fn present(
        &self,
        suspect: &mut Suspect,
        token: &BootstrapToken,
        unchecked: &mut Vec<Unchecked>,
    ) {
        let held = check(
            "the node's token",
            unchecked,
            standing::token(&self.client, token),
        )
        .await;
        suspect.token_id = token.id().to_owned();
        suspect.standing = Standing::default();
        suspect.tokens =
            (self.tokens.as_ref()).map(|all| all.iter().map(|it| it.id().to_owned()).collect());
        if let Some(held) = held {
            suspect.standing = self.standing(token.id(), held, unchecked).await;
        }
    }

    async fn standing(&self, id: &str, token: Token, unchecked: &mut Vec<Unchecked>) -> Standing {
        let denial = match &token {
            Token::Valid(groups) => check(
                ACCESS,
                unchecked,
                standing::denial(&self.client, id, groups),
            )
            .await
            .flatten(),
            _ => None,
        };
        Standing {
            token: Some(token),
            denial,
            ..Standing::default()
        }
    }
}

fn add_sighting(suspect: &mut Suspect, sighting: &Sighting) {
    suspect.position = Position::further(suspect.position, Some(sighting.position));
    suspect
        .complaints
        .push(Event::complained(NODE, "cluster", sighting.remark.clone()));
}
