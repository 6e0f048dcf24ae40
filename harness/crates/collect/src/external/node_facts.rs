//! One node outside a lab, and the timeline that stands for it.

use std::{collections::BTreeSet, time::Duration};

use muster_core::{
    Cluster, Event, Finding, NodeId, Stage, Timeline,
    join_checks::{JoinChecks, Token},
};

use super::{Hosting, NODE};

/// The rules that are applied to the timeline of a node.
pub type Diagnose = fn(&Timeline, NodeId) -> Option<Finding>;

/// How far a node is known to have got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    /// `None` once it is ready.
    pub needs: Option<Stage>,
    /// Something shows that it gets no further. If not, it may have.
    pub is_held: bool,
}

#[derive(Default)]
pub struct NodeFacts {
    pub name: String,
    /// Empty if it is not known.
    pub token_id: String,
    /// `None` for a node that is only supposed to exist.
    pub position: Option<Position>,
    /// The node itself has just given its position.
    pub is_live: bool,
    /// A stage that nothing can pass, as the control plane is not fit for it.
    pub obstacle: Option<Stage>,
    pub join_checks: JoinChecks,
    /// The ids of the cluster's tokens.
    pub tokens: Option<BTreeSet<String>>,
    pub log_errors: Vec<Event>,
}

impl Position {
    pub const UNKNOWN: Position = Position {
        needs: Some(Stage::Booted),
        is_held: false,
    };

    pub fn past(stage: Stage) -> Position {
        let needs = Stage::ALL.into_iter().find(|next| *next > stage);
        Position {
            needs,
            is_held: false,
        }
    }

    pub fn held_at(stage: Stage) -> Position {
        Position {
            needs: Some(stage),
            is_held: true,
        }
    }

    pub fn further(a: Option<Position>, b: Option<Position>) -> Option<Position> {
        (a.into_iter().chain(b)).max_by_key(|it| (it.needs.is_none(), it.needs, it.is_held))
    }
}

impl NodeFacts {
    pub fn named(name: &str) -> NodeFacts {
        NodeFacts {
            name: name.to_owned(),
            ..NodeFacts::default()
        }
    }

    /// Then a Node or a CSR with its name is left from an earlier boot.
    pub fn is_known_to_lack_a_csr(&self) -> bool {
        let is_early = |it: Position| it.is_held && it.needs <= Some(Stage::CsrCreated);
        self.is_live && self.position.is_some_and(is_early)
    }

    pub fn finding(self, hosting: &Hosting, diagnose: Diagnose) -> Option<Finding> {
        let (node, cluster, stage) = (NODE, Cluster::Tenant, self.stuck_at()?);
        let remarks = hosting.remarks(stage, &self.token_id);
        let mut events = vec![Event::powered_on(node, &self.token_id)];
        let behind_it = Stage::ALL.into_iter().filter(|it| *it < stage);
        events.extend(behind_it.map(|stage| Event::reached(node, stage)));
        events.extend(self.tokens.map(|ids| Event::Tokens {
            cluster,
            ids,
            expired: [].into(),
        }));
        events.extend(hosting.events.iter().cloned());
        events.extend(self.log_errors);
        events.push(Event::Probed {
            node,
            join_checks: self.join_checks,
        });
        let mut timeline = Timeline::default();
        timeline.external_name = Some(self.name);
        // Only their order is known.
        for (event, at) in events.iter().zip(0..) {
            timeline.add(Duration::from_millis(at), event);
        }
        let mut finding = diagnose(&timeline, node)?;
        finding.evidence.extend(remarks);
        Some(finding)
    }

    /// Where it is seen to be held, or else where the cluster would stop it next.
    pub fn stuck_at(&self) -> Option<Stage> {
        let from = match self.position {
            Some(Position {
                needs,
                is_held: true,
            }) => return needs,
            Some(position) => position.needs?,
            None => Stage::Booted,
        };
        let JoinChecks {
            trusts_cluster,
            token,
            denial,
            ..
        } = &self.join_checks;
        let obstacles = [
            (*trusts_cluster == Some(false)).then_some(Stage::ApiReached),
            token
                .as_ref()
                .filter(|it| !matches!(it, Token::Valid(_)))
                .map(|_| Stage::Authenticated),
            denial.as_ref().map(|it| it.permission.stage()),
            self.obstacle,
        ];
        obstacles
            .into_iter()
            .flatten()
            .filter(|stage| *stage >= from)
            .min()
    }
}
