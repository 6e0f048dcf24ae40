//! The steps that act on one node. Each is the node's name, or has keys.

use std::{borrow::Cow, fmt, marker::PhantomData};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor, value::MapAccessDeserializer},
};

use super::{Field, form};
use crate::DrainOutcome;

pub enum NameOr<Name, Keys> {
    Name(String, PhantomData<Name>),
    Keys(Box<Keys>),
}

impl<Name: form::Form, Keys: JsonSchema> JsonSchema for NameOr<Name, Keys> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}Step", Keys::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [form::of::<Name>(generator), generator.subschema_for::<Keys>()]})
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Drain {
    /// The worker.
    pub node: Field<form::Worker>,
    /// Multiplied by the time scale; by default, 2m.
    pub within: Option<Field<form::Duration>>,
    /// How it has to end; by default, drained.
    pub outcome: Option<Field<DrainOutcome>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reset {
    /// The node.
    pub node: Field<form::OneNode>,
    /// Whether it first drains itself and leaves etcd; by default, true.
    #[schemars(with = "Option<Field<form::Bool>>")]
    pub graceful: Option<bool>,
    /// From the request until it restarts, multiplied by the time scale; by default, 3m.
    pub within: Option<Field<form::Duration>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Upgrade {
    /// The node.
    pub node: Field<form::OneNode>,
    /// The Talos release; by default, the one that the lab began with.
    pub to: Option<Field<form::TalosVersion>>,
    /// From Ready to Ready, multiplied by the time scale; by default, 5m.
    pub within: Option<Field<form::Duration>>,
}

impl<'de, Name, Keys: Deserialize<'de>> Deserialize<'de> for NameOr<Name, Keys> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Either<Name, Keys>(PhantomData<(Name, Keys)>);

        impl<'de, Name, Keys: Deserialize<'de>> Visitor<'de> for Either<Name, Keys> {
            type Value = NameOr<Name, Keys>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a node's name, or keys as in `{node: worker-1, within: 1m}`")
            }

            fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
                Ok(NameOr::Name(name.into(), PhantomData))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                Box::deserialize(MapAccessDeserializer::new(map)).map(NameOr::Keys)
            }
        }

        input.deserialize_any(Either(PhantomData))
    }
}
