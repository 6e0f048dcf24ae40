//! The static pods of a management control plane, and their credentials.

use anyhow::Result;
use muster_core::{API_PORT, Cluster, NodeId};
use muster_images::Tool;

use super::config::{Files, template};
use crate::{
    guest::{CONTROL_PLANE_PODS, ControlPlaneSpec, spec::AUDIT_POLICY},
    net::address::{MANAGEMENT_CLUSTER_IP, address_of, audit_webhook},
    pki,
    template::fill,
};

pub fn files(node: NodeId, spec: &ControlPlaneSpec) -> Result<Files> {
    let mut files = Files::new();
    for (name, text) in credentials(node, spec)? {
        files.insert(format!("etc/kubernetes/pki/{name}"), text);
    }
    let peers = (1..=spec.count).map(NodeId::control_plane);
    let peers: Vec<_> = peers
        .map(|peer| format!("{peer}=http://{}:2380", address_of(peer)))
        .collect();
    let values: [(&str, &str); _] = [
        ("NAME", &node.to_string()),
        ("ADDRESS", &address_of(node).to_string()),
        ("ETCD_PEERS", &peers.join(",")),
        ("ETCD_VERSION", Tool::Etcd.version()),
        ("KUBERNETES_VERSION", Tool::KubeApiserver.version()),
        // Alone, there is no one to elect, and renewing a lease keeps an emulated node busy.
        ("ELECT", &(spec.count > 1).to_string()),
        ("AUDIT_WEBHOOK", &audit_webhook(Cluster::Management)),
    ];
    for pod in CONTROL_PLANE_PODS {
        let name = format!("{pod}.yaml");
        let dir = match pod {
            "etcd" if spec.etcd_waits => "etc/kubernetes",
            _ => "etc/kubernetes/manifests",
        };
        files.insert(format!("{dir}/{name}"), fill(template(&name), &values));
    }
    files.insert(
        "etc/kubernetes/audit/policy.yaml".to_owned(),
        AUDIT_POLICY.to_owned(),
    );
    files.insert(
        "etc/kubernetes/audit/webhook.yaml".to_owned(),
        fill(template("audit-webhook.yaml"), &values),
    );
    Ok(files)
}

fn credentials(node: NodeId, spec: &ControlPlaneSpec) -> Result<Vec<(&'static str, String)>> {
    let secrets = &spec.secrets;
    let hosts = [
        "127.0.0.1".to_owned(),
        address_of(node).to_string(),
        "kubernetes.default.svc".to_owned(),
        "kubernetes.default.svc.cluster.local".to_owned(),
        MANAGEMENT_CLUSTER_IP.to_string(),
    ];
    let serving = secrets.ca.issue("kube-apiserver", None, &hosts)?;
    let kubelet_client = secrets
        .ca
        .issue("kube-apiserver-kubelet-client", None, &[])?;
    let local = format!("https://127.0.0.1:{API_PORT}");
    let kubeconfig = |user| anyhow::Ok(secrets.credentials(user, None)?.kubeconfig(&local));
    Ok(vec![
        ("ca.key", secrets.ca.key.clone()),
        ("apiserver.crt", serving.certificate),
        ("apiserver.key", serving.key),
        ("kubelet-client.crt", kubelet_client.certificate),
        ("kubelet-client.key", kubelet_client.key),
        ("sa.key", secrets.service_account_key.clone()),
        ("sa.pub", pki::public_half(&secrets.service_account_key)?),
        (
            "kube-controller-manager.conf",
            kubeconfig("system:kube-controller-manager")?,
        ),
        ("kube-scheduler.conf", kubeconfig("system:kube-scheduler")?),
    ])
}
