//! Makes a mistake in a worker's configuration.

use anyhow::Result;

use crate::{
    cluster::API_PORT,
    lab::{Lab, Misconfiguration},
    net::address::{TENANT, VACANT},
    pki::Identity,
    scenario::Mistake,
};

/// It leads to the tenant, whose certificate does not have it.
const ALIAS: &str = "api.lab";
/// The certificate has it, but only a search domain would make it resolve.
const SHORT_NAME: &str = "tenant";

pub fn make(lab: &Lab, mistake: Mistake) -> Result<Misconfiguration> {
    let lead = |host: String, address| -> Misconfiguration {
        Box::new(move |spec| {
            (spec.join.server, spec.join.address) = (format!("https://{host}:{API_PORT}"), address)
        })
    };
    Ok(match mistake {
        Mistake::Authority => {
            let stranger = Identity::new_authority()?.certificate;
            Box::new(move |spec| spec.join.authority.clone_from(&stranger))
        }
        Mistake::UncertifiedName => {
            lab.site.network.set_name(ALIAS, TENANT);
            lead(ALIAS.to_owned(), TENANT)
        }
        Mistake::UnknownName => lead(SHORT_NAME.to_owned(), TENANT),
        Mistake::VacantAddress => lead(VACANT.to_string(), VACANT),
        Mistake::KubeletFlag { name, value } => {
            Box::new(move |spec| drop(spec.kubelet_args.insert(name.clone(), value.clone())))
        }
        Mistake::NoCni => Box::new(|spec| spec.has_cni = false),
    })
}
