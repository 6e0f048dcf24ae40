//! When a node's system has written its own disk: by an install, an upgrade or a reset.

use std::time::Duration;

use super::Timeline;
use crate::NodeId;

/// One line on a guest's console ends an install.
const INSTALLS_KEPT: usize = 256;

#[derive(Default)]
pub(super) struct Installs {
    /// When the latest began, until one succeeds.
    pub began: Option<Duration>,
    pub durations: Vec<Duration>,
    /// When the latest install or wipe succeeded.
    pub rewritten: Option<Duration>,
}

impl Installs {
    pub fn end(&mut self, at: Duration) -> Option<()> {
        let began = self.began.take()?;
        if self.durations.len() < INSTALLS_KEPT {
            self.durations.push(at.saturating_sub(began));
        }
        self.rewritten = Some(at);
        Some(())
    }
}

impl Timeline {
    /// Whether it has begun an install that has not succeeded, in this boot or one before.
    pub fn is_installing(&self, node: NodeId) -> bool {
        self.installs
            .get(&node)
            .is_some_and(|it| it.began.is_some())
    }

    /// How long each install and upgrade took.
    pub fn install_durations(&self, node: NodeId) -> &[Duration] {
        self.installs.get(&node).map_or(&[], |it| &it.durations)
    }

    /// Whether an install, an upgrade or a reset has succeeded since that moment.
    pub fn is_rewritten_since(&self, node: NodeId, moment: Duration) -> bool {
        self.installs.get(&node).and_then(|it| it.rewritten) >= Some(moment)
    }
}
