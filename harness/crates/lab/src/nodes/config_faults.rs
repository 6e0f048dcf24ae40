//! A node's configuration, which a fault can make wrong.

use anyhow::Result;
use muster_core::NodeId;
use muster_scenario::ConfigFault;

use super::Nodes;
use crate::{
    guest::{Join, NodeSpec},
    vm::Memory,
};

pub type Misconfiguration = Box<dyn Fn(&mut NodeSpec) + Send>;

impl Nodes {
    /// It holds from the node's next power-on.
    pub fn misconfigure(&self, node: NodeId, config_fault: ConfigFault, change: Misconfiguration) {
        self.state()
            .config_faults
            .insert((node, config_fault), change);
    }

    /// Undoes [`Self::misconfigure`].
    pub fn correct(&self, node: NodeId, config_fault: ConfigFault) {
        self.state().config_faults.remove(&(node, config_fault));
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
        for ((node, _), change) in &self.state().config_faults {
            if *node == spec.id {
                change(&mut spec);
            }
        }
        spec
    }
}
