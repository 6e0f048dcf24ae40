//! `--management-kubeconfig`, where real Helm has installed several tenants. The test writes the
//! status of their pods, as there is no kubelet.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    desk::{Desk, HOSTED},
    servers::{GUEST, Servers, Serving},
};

const UPGRADE: &str =
    "helm upgrade --install --create-namespace --set address=192.0.2.1,datastore=none";

#[test]
fn a_missing_token_is_followed_to_its_root_among_several_tenants() -> Result<()> {
    let mut desk = Desk::new("hosted")?;
    let mut servers = Servers::new(&mut desk)?;
    servers.start(&desk, "management", &Serving::self_signed()?)?;
    // One neighbour has its name, and the other its namespace and a Job that is being killed.
    desk.shell(&format!(
        "host create --validate=false -f $CHART/../crates/lab/manifests/worker-pool-crd.yaml
        {UPGRADE} -n a kube $CHART
        {UPGRADE} -n b kin $CHART --set token.memoryLimit=10Mi
        ! {UPGRADE} -n b kube $CHART --set token.job=post-hook,workers.replicas=1 --wait=watcher --timeout=5s"
    ))?;
    kill_token_job(&desk, "kin")?;
    let serving = Serving {
        ca: desk.secret("b", "kube-ca", "ca.crt")?,
        certificate: desk.secret("b", "kube-control-plane", "apiserver.crt")?,
        key: desk.secret("b", "kube-control-plane", "apiserver.key")?,
    };
    servers.start(&desk, "tenant", &serving)?;
    desk.shell("kubectl create --validate=false -f $CHART/files/join-rbac.yaml")?;

    a_hook_waits_behind_the_pool(&mut desk)?;
    the_tenant_is_found_or_it_is_said_why_not(&desk)?;
    a_job_is_killed(&mut desk)?;
    cluster_api_is_held_up(&desk)?;
    desk.shell("host -n b scale deployment kube --replicas=0")?;
    desk.expect(HOSTED, 1, &["api-server-down", "is scaled to zero"])?;

    crash(
        &desk,
        "kube-controller-manager",
        "kamaji.clastix.io/name",
        "kube",
        3,
    )?;
    let found = desk.finding(HOSTED, "csr-approved", "controller-manager-down")?;
    assert!(
        found["evidence"].to_string().contains("as OOMKilled"),
        "{found}"
    );
    servers.stop_latest();
    crash(&desk, "kube-apiserver", "kamaji.clastix.io/name", "kube", 3)?;
    let phrases = [
        "any new node does not reach the API server",
        "api-server-down",
        "kube-apiserver in the pod b/",
        "not checked: the cluster: 127.0.0.1:",
    ];
    desk.expect(HOSTED, 1, &phrases)
}

fn a_hook_waits_behind_the_pool(desk: &mut Desk) -> Result<()> {
    let token = desk.token_of("b", "kube")?;
    let missing = format!("no Secret kube-system/bootstrap-token-{}", &token[..6]);
    let phrases = [
        "hook-deadlock",
        &missing,
        "b/kube-talos-secrets",
        "the pool kube-workers",
    ];
    desk.expect(HOSTED, 1, &phrases)?;

    // A node that has a token from elsewhere is not the chart's fault.
    desk.write_kubeconfig("worker", "tenant", crate::desk::TOKEN, None)?;
    let phrases = ["bootstrap-token-missing", "now gives workers another token"];
    desk.expect(&format!("{HOSTED} --worker-config worker"), 1, &phrases)?;
    desk.write_kubeconfig("worker", "tenant", &token, None)?;
    let found = desk.finding(
        &format!("{HOSTED} --worker-config worker"),
        "authenticated",
        "hook-deadlock",
    )?;
    assert_eq!(found["node"], "the worker");

    // Killed, Helm leaves its revision pending, as Flux's next try is.
    desk.shell(
        r#""$HELM" --kubeconfig management upgrade -n b kube $CHART --reuse-values --wait=watcher >/dev/null 2>&1 &
        host -n b wait --for=create secret/sh.helm.release.v1.kube.v2 --timeout=2m; kill -9 $!"#,
    )?;
    let phrases = [
        "hook-deadlock",
        "revision 1 of kube failed",
        "revision 2 of kube is under way",
    ];
    desk.expect(HOSTED, 1, &phrases)?;

    desk.shell(&format!(
        "host -n b delete secret sh.helm.release.v1.kube.v2
        ! {UPGRADE} -n b kube $CHART --reuse-values --set controlPlane.selector.tier=other"
    ))?;
    desk.expect(HOSTED, 1, &["2 failures in a row", "field is immutable"])?;
    desk.mend(HOSTED, "authenticated", "hook-never-reached")?;
    let user = desk.shell(&format!("kubectl --token {token} auth whoami"))?;
    assert!(
        user.contains(&format!("system:bootstrap:{}", &token[..6])),
        "{user}"
    );
    Ok(())
}

fn the_tenant_is_found_or_it_is_said_why_not(desk: &Desk) -> Result<()> {
    let elsewhere = format!("{HOSTED} --management-namespace a");
    desk.expect(&elsewhere, 3, &["has the tenant's CA, in the namespace a"])?;
    let swapped = "--kubeconfig management --management-kubeconfig tenant";
    desk.expect(swapped, 1, &["has the tenant's CA, in any namespace"])?;

    desk.write("ca.crt", desk.secret("b", "kube-ca", "ca.crt")?)?;
    desk.shell("host create secret generic copied-ca --from-file=ca.crt")?;
    desk.expect(HOSTED, 0, &[])?;
    desk.shell("host create secret generic twin-ca --from-file=ca.crt --from-literal=ca.key=k")?;
    desk.expect(HOSTED, 3, &["b/kube, default/twin have the same CA"])?;
    desk.shell("host delete secret twin-ca")?;

    desk.write_kubeconfig("guest", "management", GUEST, None)?;
    let as_guest = "--kubeconfig tenant --management-kubeconfig guest";
    desk.expect(as_guest, 3, &["is forbidden", "--management-namespace"])?;
    desk.shell(
        "host -n b create role reader --verb=get,list --resource=secrets,jobs,pods
        host -n b create rolebinding reader --role=reader --user=guest
        kubectl --kubeconfig guest config set-context --current --namespace=b",
    )?;
    desk.expect(as_guest, 0, &[])
}

fn a_job_is_killed(desk: &mut Desk) -> Result<()> {
    desk.shell(&format!(
        "{UPGRADE} -n b kube $CHART --set token.revision=2,token.memoryLimit=12Mi"
    ))?;
    desk.token_of("b", "kube")?;
    desk.expect(HOSTED, 1, &["bootstrap-token-missing", "has not finished"])?;
    kill_token_job(desk, "kube")?;
    desk.expect(HOSTED, 1, &["its memory limit is 12Mi"])?;

    // One who may get a Secret, and not list them.
    desk.write_kubeconfig("guest", "tenant", GUEST, None)?;
    desk.shell(
        "kubectl -n kube-system create role getter --verb=get --resource=secrets
        kubectl -n kube-system create rolebinding getter --role=getter --user=guest",
    )?;
    let phrases = ["token-job-oom", "not checked: the cluster's tokens"];
    desk.expect(
        "--kubeconfig guest --management-kubeconfig management",
        1,
        &phrases,
    )?;
    desk.mend(HOSTED, "authenticated", "token-job-oom")
}

fn cluster_api_is_held_up(desk: &Desk) -> Result<()> {
    let create = |object: Value| {
        desk.shell(&format!(
            "echo '{object}' | host -n b create --validate=false -f -"
        ))
    };
    for kind in ["MachineDeployment", "Machine", "MachineHealthCheck"] {
        let plural = kind.to_lowercase() + "s";
        let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        create(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.cluster.x-k8s.io")},
        "spec": {
        "group": "cluster.x-k8s.io",
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
        }))?;
    }
    desk.shell("host wait --for=condition=Established crd --all")?;
    let object = |kind: &str, name: &str, labels: Value, status: Value| {
        create(
            json!({"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": kind, "metadata": {"name": name, "labels": labels}, "status": status}),
        )
    };
    let of = |cluster: &str| json!({"cluster.x-k8s.io/cluster-name": cluster});
    let blocked = json!({"v1beta2": {"conditions": [{"type": "ScalingUp", "message": "it is blocked by a template"}]}});
    object("MachineDeployment", "kin-md0", of("kin"), blocked.clone())?;
    object("MachineDeployment", "kube-md0", of("kube"), json!({}))?;
    desk.expect(HOSTED, 0, &[])?;

    let late = json!({"conditions": [{"type": "HealthCheckSucceeded", "status": "False", "reason": "NodeStartupTimeout"}]});
    object(
        "Machine",
        "late",
        json!({"cluster.x-k8s.io/deployment-name": "kube-md0"}),
        late,
    )?;
    desk.expect(
        HOSTED,
        3,
        &["a worker of kube-md0", "waited in vain for a Node: 1"],
    )?;

    object("MachineDeployment", "kube-md1", of("kube"), blocked)?;
    desk.expect(
        HOSTED,
        1,
        &[
            "machine-not-provisioned",
            "kube-md1: it is blocked by a template",
        ],
    )?;
    desk.shell("host -n b delete machinedeployments --all")
        .map(drop)
}

/// Once in each of two pods.
fn kill_token_job(desk: &Desk, release: &str) -> Result<()> {
    let uid = desk.shell(&format!(
        "host -n b get -o 'jsonpath={{.metadata.uid}}' $(host -n b get jobs -o name | grep /{release}-bootstrap)"
    ))?;
    let owner = "batch.kubernetes.io/controller-uid";
    (0..2).try_for_each(|_| crash(desk, "kubectl", owner, &uid, 0))
}

/// Adds a pod whose container has been killed at its memory limit.
fn crash(desk: &Desk, container: &str, label: &str, value: &str, restarts: u32) -> Result<()> {
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"generateName": "pod-", "labels": {label: value}},
        "spec": {"containers": [{"name": container, "image": "none"}]},
    });
    let status: Value = json!({"status": {"containerStatuses": [{
        "name": container, "image": "none", "imageID": "", "ready": false, "restartCount": restarts,
        "state": {"terminated": {"reason": "OOMKilled", "exitCode": 137}},
    }]}});
    desk.shell(&format!(
        "pod=$(echo '{pod}' | host -n b create --validate=false -o name -f -)
        host -n b patch $pod --subresource=status --type=merge -p '{status}'"
    ))?;
    Ok(())
}
