//! The `inject` step. Which of its keys go together is in the table of faults.

use std::borrow::Cow;

use muster_core::Stage;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use serde_saphyr::Spanned;

use super::{Field, Names, Text, form};
use crate::{FaultKind, model::fault_keys::Shape};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Inject {
    pub fault: Field<FaultKind>,
    port: Option<Text>,
    percent: Option<Text>,
    seed: Option<Text>,
    by: Option<Text>,
    per_second: Option<Text>,
    pub size: Option<Text>,
    flag: Option<Text>,
    value: Option<Text>,
    iops: Option<Text>,
    pub of: Option<Text>,
    pub at: Option<Field<Stage>>,
    pub nodes: Option<Spanned<Names>>,
}

impl Inject {
    /// The keys whose meaning depends on the fault.
    pub fn settings(&self) -> [(&'static str, Option<&Text>); 10] {
        [
            ("size", &self.size),
            ("port", &self.port),
            ("percent", &self.percent),
            ("seed", &self.seed),
            ("by", &self.by),
            ("perSecond", &self.per_second),
            ("flag", &self.flag),
            ("value", &self.value),
            ("iops", &self.iops),
            ("of", &self.of),
        ]
        .map(|(name, text)| (name, text.as_ref()))
    }

    pub fn setting(&self, name: &str) -> Option<&Text> {
        self.settings().into_iter().find(|it| it.0 == name)?.1
    }
}

impl JsonSchema for Inject {
    fn schema_name() -> Cow<'static, str> {
        "Inject".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut groups: Vec<(Value, Vec<FaultKind>)> = Vec::new();
        for kind in FaultKind::ALL {
            let keys = keys_of(kind, generator);
            match groups.iter_mut().find(|(known, _)| *known == keys) {
                Some((_, kinds)) => kinds.push(kind),
                None => groups.push((keys, vec![kind])),
            }
        }
        let rule = |(keys, kinds)| {
            let is_among = json!({"required": ["fault"], "properties": {"fault": {"enum": kinds}}});
            json!({"if": is_among, "then": keys})
        };
        let fault = described(
            form::of::<FaultKind>(generator),
            "What to break. The other keys depend on it.",
        );
        json_schema!({
            "type": "object",
            "required": ["fault"],
            "properties": {"fault": fault},
            "allOf": groups.into_iter().map(rule).collect::<Vec<_>>(),
        })
    }
}

fn keys_of(kind: FaultKind, generator: &mut SchemaGenerator) -> Value {
    let (aim, mut required) = (kind.class().aim, Vec::new());
    let mut keys = Map::from_iter([("fault".into(), true.into())]);
    for (key, _) in kind.keys() {
        let schema = match key.shape {
            Shape::Number(least, most) => form::number(least, most),
            Shape::Size => form::of::<form::Size>(generator),
            Shape::Duration => form::of::<form::Duration>(generator),
            Shape::SignedDuration => form::of::<form::SignedDuration>(generator),
            Shape::FlagName => form::of::<form::FlagName>(generator),
            Shape::Node => form::of::<form::Worker>(generator),
            Shape::Text => form::of::<form::Text>(generator),
        };
        keys.insert(key.name.into(), described(schema, key.about));
        required.extend(key.default.is_none().then_some(key.name));
    }
    if aim.takes_nodes() {
        keys.insert(
            "nodes".into(),
            described(
                form::of::<form::Nodes>(generator),
                "A node, a group or a list of them; by default, all workers.",
            ),
        );
    }
    if aim.takes_at() {
        keys.insert(
            "at".into(),
            described(
                form::of::<Stage>(generator),
                "Waits, and injects the fault into each node as it reaches this stage.",
            ),
        );
    }
    json!({"additionalProperties": false, "required": required, "properties": keys})
}

fn described(mut schema: Schema, about: &str) -> Value {
    schema.insert("description".into(), about.into());
    schema.into()
}
