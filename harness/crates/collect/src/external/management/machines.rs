//! A tenant's MachineDeployments, where Cluster API makes its workers.

use kube::{Client, ResourceExt, api::ListParams};
use muster_core::{Result, state::Pool};

use super::Tenant;
use crate::{
    api::plain,
    external::list::list,
    hosting::machines::{DEPLOYMENT_LABEL, api, read},
};

/// None in a cluster without Cluster API.
pub async fn pools(client: &Client, tenant: &Tenant) -> Result<Vec<Pool>> {
    let of_kind = |kind| api(client, &tenant.namespace, kind);
    let own =
        ListParams::default().labels(&format!("cluster.x-k8s.io/cluster-name={}", tenant.name));
    let deployments = match of_kind("MachineDeployment").list(&own).await {
        Err(kube::Error::Api(status)) if status.code == 404 => return Ok(Vec::new()),
        found => found.map_err(plain)?,
    };
    let mut pools = Vec::new();
    for deployment in deployments {
        let name = deployment.name_any();
        let members = ListParams::default().labels(&format!("{DEPLOYMENT_LABEL}={name}"));
        let machines = list(of_kind("Machine"), members).await?;
        let machines = machines.into_iter().map(|it| (it.name_any(), it)).collect();
        let check = of_kind("MachineHealthCheck")
            .get_opt(&name)
            .await
            .map_err(plain)?;
        pools.push(read(&deployment, check.as_ref(), &machines));
    }
    Ok(pools)
}
