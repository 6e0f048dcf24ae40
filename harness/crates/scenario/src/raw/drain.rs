//! The `drain` step, which is a worker's name or has keys.

use std::fmt;

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor, value::MapAccessDeserializer},
};

use super::{Field, form};
use crate::DrainOutcome;

#[derive(JsonSchema)]
#[schemars(untagged)]
pub enum Drain {
    Name(#[schemars(with = "Field<form::Worker>")] String),
    Keys(Box<DrainKeys>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DrainKeys {
    /// The worker.
    pub node: Field<form::Worker>,
    /// Multiplied by the time scale; by default, 2m.
    pub within: Option<Field<form::Duration>>,
    /// How it has to end; by default, drained.
    pub outcome: Option<Field<DrainOutcome>>,
}

impl<'de> Deserialize<'de> for Drain {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct NameOrKeys;

        impl<'de> Visitor<'de> for NameOrKeys {
            type Value = Drain;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a worker's name, or keys as in `{node: worker-1, within: 1m}`")
            }

            fn visit_str<E>(self, name: &str) -> Result<Drain, E> {
                Ok(Drain::Name(name.into()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Drain, A::Error> {
                Box::deserialize(MapAccessDeserializer::new(map)).map(Drain::Keys)
            }
        }

        input.deserialize_any(NameOrKeys)
    }
}
