//! The forms that a raw value can have, each with its JSON Schema.

use muster_core::Word;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::json;

use crate::FaultKind;

/// Where a matrix's `$AXIS` begins. One can stand for any value, or for a part of one.
const PLACEHOLDER: &str = r"\$[A-Za-z0-9]";

pub trait Form {
    /// Its name among the schema's definitions.
    fn name() -> String;

    fn schema(generator: &mut SchemaGenerator) -> Schema;
}

impl<W: Word> Form for W {
    fn name() -> String {
        W::NOUN.replace(' ', "-")
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        let described = W::DESCRIBED
            .iter()
            .map(|(word, about)| json!({"const": word.to_string(), "description": about.trim()}));
        json_schema!({"anyOf": described.chain([placeholder().into()]).collect::<Vec<_>>()})
    }
}

pub struct Number<const MIN: u16, const MAX: u16>;

impl<const MIN: u16, const MAX: u16> Form for Number<MIN, MAX> {
    fn name() -> String {
        format!("{MIN}-to-{MAX}")
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        number(MIN.into(), MAX.into())
    }
}

pub fn number(least: u64, most: u64) -> Schema {
    let mut schema = matching(
        json!(["integer", "string"]),
        "^[0-9]+$",
        "Write a whole number.",
    );
    schema.insert("minimum".into(), least.into());
    schema.insert("maximum".into(), most.into());
    schema
}

pub fn placeholder() -> Schema {
    json_schema!({
        "type": "string",
        "pattern": PLACEHOLDER,
        "patternErrorMessage": "This is neither one of the valid words nor a matrix's $AXIS.",
    })
}

fn matching(types: serde_json::Value, pattern: &str, advice: &str) -> Schema {
    json_schema!({
        "type": types,
        "pattern": format!("{pattern}|{PLACEHOLDER}"),
        "patternErrorMessage": advice,
    })
}

/// The schema of another form, by reference.
pub fn of<F: Form>(generator: &mut SchemaGenerator) -> Schema {
    generator.subschema_for::<super::Field<F>>()
}

macro_rules! forms {
    ($($(#[$doc:meta])* $name:ident($generator:pat) => $schema:expr;)+) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Form for $name {
            fn name() -> String {
                stringify!($name).to_owned()
            }

            fn schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    )+};
}

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident: $types:tt, $pattern:literal, $advice:literal;)+) => {
        forms! { $($(#[$doc])* $name(_) => matching(json!($types), $pattern, $advice);)+ }
    };
}

patterns! {
    /// A name or a tag.
    Label: ["string", "number", "boolean"],
        r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$",
        "Use up to 100 ASCII letters, digits, -, _ and ., starting with a letter or digit.";
    /// An amount of memory, disk or traffic.
    Size: "string",
        r"^ *[0-9.]+ *([KMGTkmgt][Ii][Bb]?|[Bb]) *$",
        "Write a size like 2GiB or 512MiB.";
    /// A length of time.
    Duration: "string",
        r"^ *([0-9.]+ *(d|h|m|s|ms) *)+$",
        "Write a duration like 90s, 1m30s or 2h.";
    /// One that may be negative.
    SignedDuration: "string",
        r"^[+-]? *([0-9.]+ *(d|h|m|s|ms) *)+$",
        "Write a duration like 2h or -8760h.";
    /// A kubelet's flag.
    FlagName: "string",
        r"^-*[A-Za-z0-9][A-Za-z0-9._-]*$",
        "Write a flag's name, like max-pods.";
    /// A part of a host name.
    DnsLabel: ["string", "integer"],
        r"^[a-z0-9]([a-z0-9-]*[a-z0-9])?$",
        "Use lower-case letters, digits and inner hyphens.";
    /// A node, or a group of them.
    Node: "string",
        r"^(workers|controlPlanes|(worker|control-plane)-[1-9][0-9]*)$",
        "Write workers, controlPlanes, or a name like worker-1 or control-plane-1.";
    /// One node.
    OneNode: "string",
        r"^(worker|control-plane)-[1-9][0-9]*$",
        "Write a name like worker-1 or control-plane-1.";
    /// The id of an Image Factory schematic.
    Schematic: ["string", "number"],
        r"^[0-9a-f]{64}$",
        "Write the 64 hexadecimal digits that the Image Factory shows.";
    /// One worker.
    Worker: "string",
        r"^worker-[1-9][0-9]*$",
        "Write a name like worker-1.";
    /// A release of Kubernetes.
    KubernetesVersion: ["string", "number"],
        r"^v?1\.[0-9]+(\.[0-9]+)?$",
        "Write a release like v1.34 or v1.34.3.";
    /// A release.
    TalosVersion: ["string", "number"],
        r"^v?1\.[0-9]+(\.[0-9]+)?$",
        "Write a release like v1.12 or v1.12.6.";
    /// A bootstrap token.
    Token: ["string", "number"],
        r"^[a-z0-9]{6}\.[a-z0-9]{16}$",
        "Write a token like abcdef.0123456789abcdef.";
}

forms! {
    /// Any single value.
    Text(_) => json_schema!({"type": ["string", "number", "boolean"]});
    Texts(it) => json_schema!({"type": ["string", "array"], "items": of::<Text>(it)});
    Bool(_) => json_schema!({"anyOf": [{"type": "boolean"}, placeholder()]});
    Nodes(it) => json_schema!({
        "anyOf": [of::<Node>(it), {"type": "array", "minItems": 1, "items": of::<Node>(it)}],
        "examples": ["workers", "controlPlanes", "worker-1", "control-plane-1"],
    });
    Heal(it) => json_schema!({
        "anyOf": [{"const": "all", "description": "Every fault in force."}, of::<FaultKind>(it)],
    });
    Matrix(it) => json_schema!({
        "type": "object",
        "propertyNames": {"pattern": "^[A-Za-z0-9]+$", "not": {"const": "guest"}},
        "additionalProperties": {
            "type": "array", "minItems": 1, "maxItems": 64, "items": of::<Label>(it),
        },
    });
    Condition(it) => {
        let guest = of::<muster_core::Guest>(it);
        json_schema!({
            "type": "object",
            "properties": {"guest": {
                "description": "The system that the nodes run.",
                "anyOf": [guest, {"type": "array", "items": guest}],
            }},
            "additionalProperties": of::<Texts>(it),
        })
    };
    Flags(it) => json_schema!({
        "type": "object",
        "propertyNames": of::<FlagName>(it),
        "additionalProperties": of::<Text>(it),
    });
    Selector(it) => json_schema!({
        "type": "object", "minProperties": 1, "additionalProperties": of::<Text>(it),
    });
    LabelSelector(it) => json_schema!({"anyOf": [{"type": "string"}, of::<Selector>(it)]});
    Budgets(it) => json_schema!({
        "type": "object",
        "propertyNames": of::<muster_core::Stage>(it),
        "additionalProperties": {
            "type": "object",
            "minProperties": 1,
            "propertyNames": of::<muster_core::Statistic>(it),
            "additionalProperties": of::<Duration>(it),
        },
    });
    Manifests(it) => json_schema!({
        "anyOf": [
            of::<Manifest>(it),
            {"type": "array", "minItems": 1, "items": of::<Manifest>(it)},
        ],
    });
    Patches(_) => json_schema!({"type": "array", "items": {"type": ["object", "array"]}});
    Values(_) => json_schema!({"type": "object"});
    Manifest(_) => json_schema!({
        "type": "object",
        "required": ["apiVersion", "kind", "metadata"],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {
                "type": "object",
                "required": ["name"],
                "properties": {"name": {"type": "string"}, "namespace": {"type": "string"}},
            },
        },
    });
}
