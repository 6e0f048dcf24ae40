//! A scenario as its file has it: the keys, and each value as text with its position.
//!
//! Values stay text until they are resolved, so that YAML's guesses at types never apply (a token
//! can look like a number) and every complaint has a line and a column. Untagged enums and
//! `flatten` would lose the positions, so there are none.

use std::fmt;
use std::str::FromStr;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

use super::error::{Checked, Problem};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Scenario {
    pub name: Text,
    pub about: Option<String>,
    pub source: Option<String>,
    pub tags: Option<Vec<Text>>,
    pub from: Option<Text>,
    pub control_planes: Option<ControlPlanes>,
    pub workers: Option<Workers>,
    pub steps: Spanned<Vec<Spanned<Step>>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct ControlPlanes {
    pub count: Option<Text>,
    pub cpus: Option<Text>,
    pub memory: Option<Text>,
    pub disk: Option<Text>,
    pub vip: Option<bool>,
    pub talos_patches: Option<Vec<Spanned<serde_json::Value>>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Workers {
    pub count: Option<Text>,
    pub cpus: Option<Text>,
    pub memory: Option<Text>,
    pub disk: Option<Text>,
    pub token: Option<Text>,
    pub kubelet_args: Option<Pairs>,
    pub join: Option<Text>,
    pub talos_patches: Option<Vec<Spanned<serde_json::Value>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Step {
    pub inject: Option<Inject>,
    pub heal: Option<Text>,
    pub start: Option<Text>,
    pub expect: Option<Expect>,
    pub apply: Option<Apply>,
    pub delete: Option<Delete>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Inject {
    pub fault: Text,
    pub size: Option<Text>,
    pub nodes: Option<Spanned<Nodes>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Expect {
    pub reach: Option<Text>,
    pub stuck: Option<Text>,
    pub running: Option<Pod>,
    pub cause: Option<Text>,
    pub nodes: Option<Spanned<Nodes>>,
    pub within: Text,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pod {
    pub name: Text,
    pub namespace: Option<Text>,
    pub cluster: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Apply {
    pub cluster: Option<Text>,
    pub manifest: Spanned<serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Delete {
    pub cluster: Option<Text>,
    pub api_version: Text,
    pub kind: Text,
    pub name: Text,
    pub namespace: Option<Text>,
}

/// One value and its position.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Text(pub Spanned<String>);

impl Text {
    pub fn as_str(&self) -> &str {
        &self.0.value
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::at(self.0.referenced, message)
    }

    pub fn parse<T: FromStr<Err = String>>(&self) -> Checked<T> {
        self.as_str()
            .parse()
            .map_err(|message| self.problem(message))
    }
}

/// Parses a value that may be left out.
pub(super) fn optional<T: FromStr<Err = String>>(text: &Option<Text>) -> Checked<Option<T>> {
    text.as_ref().map(Text::parse).transpose()
}

/// The value of `nodes`.
pub(super) enum Nodes {
    One(String),
    List(Vec<Text>),
}

impl<'de> Deserialize<'de> for Nodes {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct OneOrList;

        impl<'de> Visitor<'de> for OneOrList {
            type Value = Nodes;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a node name, a list of them, `workers` or `controlPlanes`")
            }

            fn visit_str<E>(self, name: &str) -> Result<Nodes, E> {
                Ok(Nodes::One(name.into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Nodes, A::Error> {
                let names = std::iter::from_fn(|| list.next_element().transpose());
                names.collect::<Result<_, _>>().map(Nodes::List)
            }
        }

        input.deserialize_any(OneOrList)
    }
}

/// A map whose keys keep their positions too.
#[derive(Default)]
pub(super) struct Pairs(pub Vec<(Text, Text)>);

impl<'de> Deserialize<'de> for Pairs {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Entries;

        impl<'de> Visitor<'de> for Entries {
            type Value = Pairs;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("keys and values")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Pairs, A::Error> {
                let entries = std::iter::from_fn(|| map.next_entry().transpose());
                entries.collect::<Result<_, _>>().map(Pairs)
            }
        }

        input.deserialize_map(Entries)
    }
}
