//! A scenario as its file has it: the keys, and each value as text with its position.
//!
//! Values stay text until they are resolved, so that YAML's guesses at types never apply (a token
//! can look like a number) and every error has a line and a column. Untagged enums and
//! `flatten` would lose the positions, so there are none.

mod charts;
mod kube_yaml;

use std::{fmt, marker::PhantomData, str::FromStr};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_saphyr::{Location, Spanned};

use crate::{
    error::{Checked, Problem},
    inject::Inject,
};
pub(super) use charts::{ApiServer, Git, Helm, SecretKey, Tenant, Token};
pub(super) use kube_yaml::KubeYaml;

/// All that can be read before a matrix's values are filled in.
#[derive(Deserialize)]
pub(super) struct Header {
    pub matrix: Option<Spanned<Pairs<Vec<Text>>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Scenario {
    /// How a JSON file tells an editor of the schema.
    #[serde(rename = "$schema")]
    pub _schema: Option<IgnoredAny>,
    pub name: Text,
    pub about: Option<String>,
    pub source: Option<String>,
    pub tags: Option<Vec<Text>>,
    /// It has been read by now, as a [`Header`].
    #[serde(rename = "matrix")]
    pub _matrix: Option<IgnoredAny>,
    pub from: Option<Text>,
    pub talos_version: Option<Text>,
    pub tenant: Option<Tenant>,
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
    pub endpoint: Option<Text>,
    pub kubelet_args: Option<Pairs>,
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
    pub helm: Option<Helm>,
    pub restart: Option<Text>,
    pub when: Option<Pairs<Spanned<Names>>>,
    pub unless: Option<Pairs<Spanned<Names>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Expect {
    pub reach: Option<Text>,
    pub stuck: Option<Text>,
    pub running: Option<Pod>,
    pub pool: Option<Spanned<Pool>>,
    pub answers: Option<Text>,
    pub silent: Option<Text>,
    pub cause: Option<Text>,
    pub shows: Option<Spanned<Names>>,
    pub nodes: Option<Spanned<Names>>,
    pub within: Text,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pool {
    pub replicas: Option<Text>,
    pub ready: Option<Text>,
    pub overdue: Option<Text>,
    pub replaced: Option<Text>,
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
    pub manifest: Spanned<KubeYaml>,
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

/// One value, or a list of them.
pub(super) enum Names {
    One(String),
    List(Vec<Text>),
}

/// Each value with its position.
pub(super) fn each(names: &Spanned<Names>) -> Vec<(&str, Location)> {
    match &names.value {
        Names::One(name) => vec![(name, names.referenced)],
        Names::List(list) => (list.iter().map(|it| (it.as_str(), it.0.referenced))).collect(),
    }
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct OneOrList;

        impl<'de> Visitor<'de> for OneOrList {
            type Value = Names;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a word or a list of them; put a number in a list, or in quotes")
            }

            fn visit_str<E>(self, name: &str) -> Result<Names, E> {
                Ok(Names::One(name.into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Names, A::Error> {
                let names = std::iter::from_fn(|| list.next_element().transpose());
                names.collect::<Result<_, _>>().map(Names::List)
            }
        }

        input.deserialize_any(OneOrList)
    }
}

/// A map whose keys keep their order and their positions.
pub(super) struct Pairs<V = Text>(pub Vec<(Text, V)>);

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Pairs<V> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Entries<V>(PhantomData<V>);

        impl<'de, V: Deserialize<'de>> Visitor<'de> for Entries<V> {
            type Value = Pairs<V>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("keys and values")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Pairs<V>, A::Error> {
                let entries = std::iter::from_fn(|| map.next_entry().transpose());
                entries.collect::<Result<_, _>>().map(Pairs)
            }
        }

        input.deserialize_map(Entries(PhantomData))
    }
}
