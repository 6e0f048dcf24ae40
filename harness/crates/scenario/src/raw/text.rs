//! Values as text, each with its position.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_saphyr::{Location, Spanned};

use crate::error::{Checked, Problem};

/// One value and its position.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct Text(pub Spanned<String>);

impl Text {
    pub fn as_str(&self) -> &str {
        &self.0.value
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::at(self.0.referenced, message)
    }

    /// Gives the error this position.
    pub fn read<T>(&self, read: impl FnOnce(&str) -> Result<T, String>) -> Checked<T> {
        read(self.as_str()).map_err(|message| self.problem(message))
    }
}

/// One value, or a list of them.
pub enum Names {
    One(String),
    List(Vec<Text>),
}

/// Each value with its position.
pub fn each(names: &Spanned<Names>) -> Vec<(&str, Location)> {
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
pub struct Pairs<V = Text>(pub Vec<(Text, V)>);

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
