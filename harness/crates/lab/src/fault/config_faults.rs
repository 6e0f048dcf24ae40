//! Makes a mistake in a worker's configuration.

use anyhow::Result;
use muster_core::{API_PORT, NodeId};
use muster_scenario::ConfigFault;
use serde_json::{Value, json};

use super::undo::{Applied, Restart};
use crate::{
    lab::Lab,
    net::address::{TENANT, VACANT},
    nodes::Misconfiguration,
    pki::Identity,
};

/// It leads to the tenant, whose certificate does not have it.
const ALIAS: &str = "api.lab";
/// The certificate has it, but only a search domain would make it resolve.
const SHORT_NAME: &str = "tenant";

/// Healing replaces the machine, since Talos keeps its configuration on its disk.
pub fn apply(lab: &Lab, node: NodeId, fault: ConfigFault) -> muster_core::Result<Applied> {
    lab.nodes
        .misconfigure(node, fault.clone(), make(lab, fault.clone())?);
    let applied = Applied::with_undo(async move |lab| {
        lab.nodes.correct(node, fault.clone());
        Ok(())
    });
    Ok(applied.then_restart(Restart::Replace))
}

fn make(lab: &Lab, config_fault: ConfigFault) -> Result<Misconfiguration> {
    let lead = |host: String, address| -> Misconfiguration {
        Box::new(move |spec| {
            (spec.join.server, spec.join.address) = (format!("https://{host}:{API_PORT}"), address)
        })
    };
    Ok(match config_fault {
        ConfigFault::WrongCa => {
            let stranger = Identity::new_ca()?.certificate;
            Box::new(move |spec| spec.join.ca.clone_from(&stranger))
        }
        ConfigFault::UncertifiedName => {
            lab.context.network.set_name(ALIAS, TENANT);
            lead(ALIAS.to_owned(), TENANT)
        }
        ConfigFault::UnknownName => lead(SHORT_NAME.to_owned(), TENANT),
        ConfigFault::VacantAddress => lead(VACANT.to_string(), VACANT),
        ConfigFault::KubeletFlag { name, value } => {
            Box::new(move |spec| drop(spec.kubelet_args.insert(name.clone(), value.clone())))
        }
        ConfigFault::NameOf(other) => Box::new(move |spec| {
            drop(
                spec.kubelet_args
                    .insert("hostname-override".into(), other.to_string()),
            )
        }),
        ConfigFault::AbsentInstallDisk => install_with(json!({"disk": "/dev/sda"})),
        ConfigFault::AbsentInstaller => install_with(json!({"image": "registry.lab/installer:v0"})),
        ConfigFault::NoCni => Box::new(|spec| spec.has_cni = false),
    })
}

fn install_with(settings: Value) -> Misconfiguration {
    Box::new(move |spec| {
        spec.talos_patches
            .push(json!({"machine": {"install": settings}}))
    })
}
