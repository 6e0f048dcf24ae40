//! Writes the keys that speak of charts: `tenant`, and the `helm` step.

use muster_core::units::format_duration;
use serde_json::{Value, json};

use super::flow;
use crate::{
    Chart, Helm, OwnTenant, ReleaseId, SecretKey, Stack, Target, TokenKeys, chart::BUILT_IN,
    scalar::text,
};

/// `None` if there is nothing to say.
pub fn tenant(stack: Stack, own: Option<&OwnTenant>, values: &Value) -> Option<String> {
    let mut keys = Vec::from_iter((stack != Stack::BuiltIn).then(|| format!("stack: {stack}")));
    let Some(own) = own else {
        keys.extend((*values != json!({})).then(|| format!("values: {}", flow(values))));
        return (!keys.is_empty()).then(|| format!("tenant: {{{}}}", keys.join(", ")));
    };
    let (layout, server) = (&own.layout, &own.layout.api_server);
    let secret =
        |it: &SecretKey| format!("{{secret: {}, key: {}}}", text(&it.secret), text(&it.key));
    let token_keys = match &layout.token.keys {
        TokenKeys::Whole(key) => format!("key: {}", text(key)),
        TokenKeys::Halves { id, secret } => {
            format!("idKey: {}, secretKey: {}", text(id), text(secret))
        }
    };
    keys.extend(chart(&own.chart));
    if stack != Stack::Cozystack {
        keys.extend(release(&layout.release));
    }

    keys.extend([
        format!("values: {}", flow(values)),
        format!("wait: {}", own.wait),
        format!("timeout: {}", format_duration(own.timeout)),
    ]);
    let block = |keys: &[String]| Some(format!("tenant:\n  {}", keys.join("\n  ")));
    if stack == Stack::Cozystack {
        return block(&keys);
    }
    keys.push(format!("kubeconfig: {}", secret(&layout.kubeconfig)));
    keys.extend(layout.ca.iter().map(|ca| format!("ca: {}", secret(ca))));
    keys.extend([
        format!(
            "token: {{secret: {}, {token_keys}}}",
            text(&layout.token.secret)
        ),
        format!(
            "apiServer: {{selector: {}, port: {}, service: {}}}",
            flow(&json!(server.selector)),
            server.port,
            text(&server.service)
        ),
    ]);
    block(&keys)
}

pub fn helm(helm: &Helm) -> String {
    let mut keys = helm.chart().map(chart).unwrap_or_default();
    if let Target::Other(other) = &helm.target {
        keys.extend(release(&other.id));
        keys.push(format!("cluster: {}", other.cluster));
    }
    keys.extend(
        helm.kubernetes_version
            .map(|it| format!("kubernetesVersion: {it}")),
    );
    keys.extend([
        format!("values: {}", flow(&helm.values)),
        format!("wait: {}", helm.wait),
        format!("timeout: {}", format_duration(helm.timeout)),
        format!("retries: {}", helm.retries),
        format!("outcome: {}", helm.outcome),
    ]);
    format!("helm: {{{}}}", keys.join(", "))
}

fn chart(chart: &Chart) -> Vec<String> {
    let source = match chart {
        Chart::BuiltIn => return vec![format!("chart: {BUILT_IN}")],
        Chart::Remote(it) => {
            let keys = [
                ("chart", &it.name),
                ("repository", &it.repository),
                ("version", &it.version),
            ];
            return keys
                .map(|(key, value)| format!("{key}: {}", text(value)))
                .into();
        }
        Chart::Own { source, .. } => source,
    };
    let mut keys = vec![format!("chart: {}", text(&source.path))];
    keys.extend(source.git.iter().map(|git| {
        let (repository, reference) = (text(&git.repository), text(&git.reference));
        format!("git: {{repository: {repository}, ref: {reference}}}")
    }));
    keys
}

fn release(id: &ReleaseId) -> [String; 2] {
    [
        format!("release: {}", text(&id.name)),
        format!("namespace: {}", text(&id.namespace)),
    ]
}
