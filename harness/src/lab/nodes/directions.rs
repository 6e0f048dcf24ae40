//! What a node is told of the way to its cluster, which a fault can make wrong.

use anyhow::Result;

use super::Nodes;
use crate::{
    guest::{Join, NodeSpec},
    scenario::Mistake,
    terms::NodeId,
    vm::Memory,
};

pub type Misdirection = Box<dyn Fn(&mut Join) + Send>;

impl Nodes {
    /// It holds from the node's next power-on.
    pub fn misdirect(&self, node: NodeId, mistake: Mistake, change: Misdirection) {
        self.state().misdirections.insert((node, mistake), change);
    }

    /// Undoes [`Self::misdirect`].
    pub fn redirect(&self, node: NodeId, mistake: Mistake) {
        self.state().misdirections.remove(&(node, mistake));
    }

    /// Puts a new machine in the place of one that is on. Talos keeps its configuration on its disk.
    pub async fn replace(&self, node: NodeId) -> Result<()> {
        let Some(spec) = self.state().running.get(&node).map(|it| it.spec.clone()) else {
            return Ok(());
        };
        self.destroy(node).await?;
        self.power_on(spec, Memory::Anonymous).await
    }

    /// What a node that is on was told.
    pub fn join_of(&self, node: NodeId) -> Option<Join> {
        Some(self.state().running.get(&node)?.join.clone())
    }

    pub(super) fn as_told(&self, asked: &NodeSpec) -> NodeSpec {
        let mut spec = asked.clone();
        for ((node, _), change) in &self.state().misdirections {
            if *node == spec.id {
                change(&mut spec.join);
            }
        }
        spec
    }
}
