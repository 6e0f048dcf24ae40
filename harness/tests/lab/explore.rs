//! `muster explore` on a copy of the built-in chart that has a bug.

use std::{fs, process::Command};

use anyhow::Result;

use crate::common::{assert_ends, muster, workspace};

/// A first join works. A node that boots again cannot report its status.
const BUG: &str = r#"---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: fixed-identity}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes/status]}]
  validations:
    - expression: oldObject.status.nodeInfo.bootID == object.status.nodeInfo.bootID
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: fixed-identity}
spec: {policyName: fixed-identity, validationActions: [Deny]}
"#;

const LAB: &str = r#"name: planted
tenant:
  chart: chart
  values: {address: "${lab.address}", datastore: "${lab.datastore}", auditWebhook: "${lab.auditWebhook}"}
  kubeconfig: {secret: tenant-admin-kubeconfig, key: admin.conf}
  token: {secret: tenant-talos-secrets, key: bootstrapToken}
  apiServer: {selector: {kamaji.clastix.io/name: tenant}}
steps: [start: workers]
"#;

#[test]
#[ignore = "slow: the nightly runs it"]
fn a_planted_bug_is_found_and_shrunk_to_its_one_fault() -> Result<()> {
    let dir = workspace("planted")?;
    let chart = concat!(env!("CARGO_MANIFEST_DIR"), "/chart");
    assert!(
        Command::new("cp")
            .args(["-r", chart])
            .arg(&dir)
            .status()?
            .success()
    );
    let rbac = dir.join("chart/files/join-rbac.yaml");
    fs::write(&rbac, fs::read_to_string(&rbac)? + BUG)?;
    // Helm would wait for it, and only the built-in tenant has a controller for it.
    fs::remove_file(dir.join("chart/templates/worker-pool.yaml"))?;
    fs::write(dir.join("planted.yaml"), LAB)?;

    // This seed begins with a reset and a slow disk. With all faults, each new one would change that.
    let line = "explore planted.yaml --guest debian --fault reset --fault disk-slow --seed 11 --runs 1 \
        --within 40s --deadline 25m --out out";
    let search = muster().args(line.split(' ')).current_dir(&dir).output()?;
    assert_ends(
        &search,
        1,
        &[
            "did not recover (cause: admission-refused)",
            "in 3 of 3 runs",
        ],
    );
    let said = String::from_utf8(search.stdout)?;
    let smallest = said.lines().find(|it| it.starts_with("  after "));
    assert_eq!(smallest, Some("  after reset at registered"), "{said}");
    Ok(())
}
