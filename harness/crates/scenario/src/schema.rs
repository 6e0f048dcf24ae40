//! The JSON Schema of scenario files, which `cargo xtask codegen` writes to `scenarios/schema.json`.

use anyhow::{Context, Result};
use schemars::{
    Schema, SchemaGenerator,
    generate::SchemaSettings,
    transform::{RecursiveTransform, RemoveRefSiblings, Transform},
};
use serde_json::{Map, Value, json};

use crate::{
    chart::BUILT_IN,
    raw::{self, form},
    read::values::{DEFAULTS, TIMEOUTS, TOKEN_JOB, TokenJob},
};

/// What an editor says of each value of the built-in chart.
#[rustfmt::skip]
const VALUES: &[(&str, &str)] = &[
    ("/registry", "Where the control plane's images come from."),
    ("/kubernetesVersion", "The tag of the control plane's images. muster sets it."),
    ("/address", "Where workers reach the control plane. muster sets it."),
    ("/datastore", "The URL of the shared etcd. muster sets it."),
    ("/auditWebhook", "Receives the API server's audit events. muster sets it."),
    ("/podSubnet", "The range of the tenant's pods."),
    ("/serviceSubnet", "The range of the tenant's Services."),
    ("/controlPlane", "The tenant's Deployment."),
    ("/controlPlane/selector", "More labels in the Deployment's selector, which cannot change."),
    ("/kamaji", "`stack: kamaji` sets these."),
    ("/kamaji/enabled", "Renders a TenantControlPlane in place of the control plane's Deployment."),
    ("/kamaji/emulated", "Stretches its probes and leases, as an emulated node needs."),
    ("/clusterApi", "`stack: cluster-api` sets these."),
    ("/clusterApi/enabled", "Renders a Cluster and a MachineDeployment in place of the worker pool."),
    ("/token", "The bootstrap token."),
    ("/token/job", "How the token reaches the tenant; by default, ordinary."),
    ("/token/revision", "Another number makes a new token, and replaces every worker."),
    ("/token/memoryLimit", "The token Job's limit, as in 256Mi."),
    ("/workers", "The worker pool."),
    ("/workers/replicas", "The pool's size, up to workers.count. It starts the workers."),
    ("/workers/healthCheck", "Replaces machines that do not join."),
    ("/workers/healthCheck/startupTimeout", "A machine with no Node after this long is overdue, and is replaced. Off by default."),
    ("/workers/healthCheck/maxUnhealthy", "With more unhealthy machines than this, none is replaced; by default, 50%."),
    ("/workers/scaler", "Adds machines for pending pods."),
    ("/workers/scaler/maxReplicas", "The most machines that it scales to. Off by default."),
    ("/workers/scaler/provisionTimeout", "It backs off when a machine has no Node after this long; by default, 15m."),
];

pub fn json_schema() -> Result<Value> {
    let mut generator = SchemaSettings::draft07()
        .with(|it| it.transforms.clear())
        .into_generator();
    let values = built_in_values(&serde_saphyr::from_str(DEFAULTS)?, "", &mut generator)?;
    let mut root = generator.into_root_schema_for::<raw::Scenario>();
    RecursiveTransform(drop_null).transform(&mut root);
    let mut schema = root.to_value();
    schema["title"] = "muster scenario".into();
    schema["description"] = "A lab, what happens to it, and what should follow.".into();
    schema["definitions"]["BuiltInValues"] = values;
    add_chart_rules(&mut schema);
    // Draft 7 ignores whatever stands beside a `$ref`.
    let mut schema = Schema::try_from(schema)?;
    RemoveRefSiblings::default().transform(&mut schema);
    Ok(schema.to_value())
}

/// A key that is optional is left out. An editor should not offer `null` for it.
fn drop_null(schema: &mut Schema) {
    if let Some([value, null]) = schema
        .get("anyOf")
        .and_then(Value::as_array)
        .map(Vec::as_slice)
        && *null == json!({"type": "null"})
    {
        let value = value.as_object().cloned().unwrap_or_default();
        schema.remove("anyOf");
        schema.ensure_object().extend(value);
    }
}

/// The built-in chart takes only its own values, and any other but Cozystack's has to say where its Secrets are.
fn add_chart_rules(schema: &mut Value) {
    let is_built_in = json!({"properties": {"chart": {"const": BUILT_IN}}});
    let own_values = json!({"values": {"$ref": "#/definitions/BuiltInValues"}});
    let helm = json!({"if": is_built_in, "then": {"properties": own_values}});
    schema["if"] = json!({"properties": {"tenant": is_built_in}});
    schema["then"] = json!({"properties": {"steps": {"items": {"properties": {"helm": helm}}}}});
    let tenant = &mut schema["definitions"]["Tenant"];
    tenant["if"] = is_built_in;
    tenant["then"] = json!({"propertyNames": {"enum": ["chart", "stack", "values", "valuesFiles"]}, "properties": own_values});
    tenant["else"] = json!({
        "if": {"anyOf": [
            {"properties": {"chart": form::placeholder()}},
            {"required": ["stack"], "properties": {"stack": {"anyOf": [{"const": "cozystack"}, form::placeholder()]}}},
        ]},
        "else": {"required": ["kubeconfig", "token", "apiServer"]},
    });
}

/// Follows the chart's own `values.yaml`, from `path` down.
fn built_in_values(default: &Value, path: &str, generator: &mut SchemaGenerator) -> Result<Value> {
    if path == TOKEN_JOB {
        return Ok(form::of::<TokenJob>(generator).into());
    }
    if TIMEOUTS.contains(&path) {
        return Ok(json!({"anyOf": [form::of::<form::Duration>(generator), {"const": null}]}));
    }
    let Some(defaults) = default.as_object() else {
        return Ok(json!({}));
    };
    let mut keys = Map::new();
    for (key, default) in defaults {
        let path = format!("{path}/{key}");
        let about = VALUES.iter().find(|(known, _)| *known == path);
        let mut schema = built_in_values(default, &path, generator)?;
        schema["description"] = about
            .with_context(|| format!("the chart value {path} has no description"))?
            .1
            .into();
        keys.insert(key.clone(), schema);
    }
    Ok(json!({"type": "object", "additionalProperties": keys.is_empty(), "properties": keys}))
}
