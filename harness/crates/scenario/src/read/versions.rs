//! The versions of Kubernetes that a scenario asks for.

use muster_core::Cluster;
use muster_images::KubernetesVersion;

use crate::{
    error::Checked,
    raw::{Field, form},
};

type Raw = Option<Field<form::KubernetesVersion>>;

pub fn optional(raw: &Raw) -> Checked<Option<KubernetesVersion>> {
    let parse = |text: &str| text.parse().map_err(|error| format!("{error}"));
    raw.as_ref().map(|it| it.read(parse)).transpose()
}

/// `None` leaves them the guest's own kubelet, which is never newer than the default.
pub fn of_workers(
    raw: &Raw,
    joined: Cluster,
    tenant: KubernetesVersion,
) -> Checked<Option<KubernetesVersion>> {
    let newest = match joined {
        Cluster::Tenant => tenant,
        Cluster::Management => KubernetesVersion::DEFAULT,
    };
    match (optional(raw)?, raw) {
        (Some(own), Some(text)) if own > newest => Err(text.problem(format!(
            "a kubelet may not be newer than its cluster, which has {newest}"
        ))),
        (own, _) => Ok(own.or((newest < KubernetesVersion::DEFAULT).then_some(newest))),
    }
}

pub fn talos(text: Field<form::TalosVersion>) -> Checked<muster_images::TalosVersion> {
    (text.as_str().parse()).map_err(|error| text.problem(format!("{error}")))
}
