//! Nodes and CSRs in a real API server. The test writes their status, as there is no kubelet.

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{
    desk::Desk,
    servers::{Servers, Serving, free_port},
};

const FLAGS: &str = "--kubeconfig tenant";
const LONG_AGO: &str = "2020-01-02T10:00:00Z";

/// The CSR that a kubelet would make.
pub fn request_of(node: &str) -> Result<Value> {
    let mut subject = rcgen::CertificateParams::default();
    let name = &mut subject.distinguished_name;
    name.push(rcgen::DnType::CommonName, format!("system:node:{node}"));
    name.push(rcgen::DnType::OrganizationName, "system:nodes");
    let pem = subject
        .serialize_request(&rcgen::KeyPair::generate()?)?
        .pem()?;
    Ok(json!({
        "apiVersion": "certificates.k8s.io/v1",
        "kind": "CertificateSigningRequest",
        "metadata": {"name": node},
        "spec": {
            "request": BASE64_STANDARD.encode(pem),
            "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
            "usages": ["digital signature", "client auth"],
        },
    }))
}

fn node(name: &str, status: &str, since: &str, spec: Value) -> Value {
    let message = if status == "Unknown" {
        "Kubelet stopped posting node status."
    } else {
        ""
    };
    let ready =
        json!({"type": "Ready", "status": status, "message": message, "lastTransitionTime": since});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "spec": spec, "status": {"conditions": [ready]}})
}

fn create(desk: &Desk, items: Vec<Value>) -> Result<()> {
    desk.write(
        "items",
        json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string(),
    )?;
    desk.shell("kubectl create --validate=false -f items")
        .map(drop)
}

#[test]
fn only_nodes_that_should_be_ready_are_stuck_and_those_alike_are_told_as_one() -> Result<()> {
    let mut desk = Desk::new("nodes")?;
    let mut servers = Servers::new(&mut desk)?;
    servers.start(&desk, "tenant", &Serving::self_signed()?)?;
    let now = jiff::Timestamp::now()
        .checked_add(jiff::SignedDuration::from_hours(1))?
        .to_string();
    create(
        &desk,
        vec![
            node("fine", "True", LONG_AGO, json!({})),
            node(
                "drained",
                "Unknown",
                LONG_AGO,
                json!({"unschedulable": true}),
            ),
            node("blinking", "False", &now, json!({})),
        ],
    )?;
    desk.expect(
        FLAGS,
        0,
        &[
            "blinking: changed under 30 s ago",
            "drained: being deleted, or cordoned",
        ],
    )?;

    // More than one page of them.
    create(
        &desk,
        (0..510)
            .map(|n| node(&format!("off-{n}"), "Unknown", LONG_AGO, json!({})))
            .collect(),
    )?;
    let output = desk.diagnose(FLAGS)?;
    let (said, progress) = (
        String::from_utf8(output.stdout)?,
        String::from_utf8(output.stderr)?,
    );
    assert_eq!(said.matches("kubelet-silent").count(), 1, "{said}");
    assert_eq!(said.matches("off-").count(), 510);
    assert!(progress.contains("listing Nodes: 500 so far"), "{progress}");

    create(&desk, vec![request_of("off-7")?])?;
    desk.shell("kubectl certificate deny off-7")?;
    desk.expect(
        FLAGS,
        1,
        &[
            "off-7 has no approved CSR",
            "csr-denied",
            "was denied: KubectlDeny",
        ],
    )?;
    a_dead_webhook_keeps_a_node_out(&desk)
}

fn a_dead_webhook_keeps_a_node_out(desk: &Desk) -> Result<()> {
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["nodes"]});
    let webhook = json!({"name": "nodes.example.org", "rules": [rule], "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": {"url": format!("https://127.0.0.1:{}", free_port()?)}});
    let webhooks = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "nodes"}, "webhooks": [webhook]});
    create(desk, vec![webhooks, request_of("issued")?])?;
    let status = json!({"status": {"certificate": BASE64_STANDARD.encode(Serving::self_signed()?.certificate)}});
    desk.shell(&format!("kubectl certificate approve issued; kubectl patch csr issued --subresource=status --type=merge -p '{status}'"))?;
    desk.expect(
        FLAGS,
        1,
        &[
            "issued has not registered",
            "admission-webhook-down",
            "nodes.example.org",
        ],
    )?;

    desk.shell("kubectl delete validatingwebhookconfiguration nodes")?;
    desk.diagnose(FLAGS)?;
    assert_eq!(
        desk.shell("kubectl get node issued --ignore-not-found")?,
        ""
    );
    Ok(())
}
