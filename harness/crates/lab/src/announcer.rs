//! Tells the progress display of each stage that a node reaches.

use std::{collections::BTreeSet, sync::Mutex};

use muster_core::{Event, NodeId, Stage, Timeline, lock};

use crate::progress::Progress;

pub struct Announcer {
    progress: Progress,
    /// Of each node's current boot.
    told: Mutex<BTreeSet<(NodeId, Stage)>>,
}

impl Announcer {
    pub fn new(progress: Progress) -> Announcer {
        Announcer {
            progress,
            told: Mutex::default(),
        }
    }

    pub fn hear(&self, timeline: &Timeline, event: &Event) {
        let mut told = lock(&self.told);
        match *event {
            Event::PoweredOn { node, .. } | Event::Rebooted { node, .. } => {
                told.retain(|(other, _)| *other != node);
                self.progress.node(node, None, timeline.stuck_at(node));
            }
            // One event can date several stages, and the report has them all.
            Event::Reached { node, .. } | Event::NameTaken { node, .. } => {
                for (stage, at) in timeline.boot(node).iter().flat_map(|boot| &boot.stages) {
                    if told.insert((node, *stage)) {
                        self.progress
                            .node(node, Some((*stage, *at)), timeline.stuck_at(node));
                    }
                }
            }
            _ => {}
        }
    }
}
