//! Tells a worker a wrong way to its cluster.

use anyhow::Result;

use crate::{
    cluster::API_PORT,
    lab::{Lab, Misdirection},
    net::address::{TENANT, VACANT},
    pki::Identity,
    scenario::Mistake,
};

/// It leads to the tenant, whose certificate does not have it.
const ALIAS: &str = "api.lab";
/// The certificate has it, but only a search domain would make it resolve.
const SHORT_NAME: &str = "tenant";

pub fn misdirection(lab: &Lab, mistake: Mistake) -> Result<Misdirection> {
    let lead = |host: String, address| -> Misdirection {
        Box::new(move |join| {
            (join.server, join.address) = (format!("https://{host}:{API_PORT}"), address)
        })
    };
    Ok(match mistake {
        Mistake::Authority => {
            let stranger = Identity::new_authority()?.certificate;
            Box::new(move |join| join.authority.clone_from(&stranger))
        }
        Mistake::UncertifiedName => {
            lab.site.network.set_name(ALIAS, TENANT);
            lead(ALIAS.to_owned(), TENANT)
        }
        Mistake::UnknownName => lead(SHORT_NAME.to_owned(), TENANT),
        Mistake::VacantAddress => lead(VACANT.to_string(), VACANT),
    })
}
