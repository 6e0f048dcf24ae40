//! Values and manifests, read as Helm and kubectl read them.
//!
//! Those follow YAML 1.1, where a bare `no` is false. As text it would count as true in a template.
//! The rest of a scenario follows YAML 1.2, so that `on` can be a matrix's value.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use serde_saphyr::{Spanned, Tagged};

const TRUE: [&str; 8] = ["y", "Y", "yes", "Yes", "YES", "on", "On", "ON"];
const FALSE: [&str; 8] = ["n", "N", "no", "No", "NO", "off", "Off", "OFF"];

pub struct KubeYaml(pub Value);

impl<'de> Deserialize<'de> for KubeYaml {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let Tagged(node, tag) = Tagged::<Spanned<Node>>::deserialize(input)?;
        // Quotes would make it longer in the file.
        let is_bare = |text: &&str| tag.is_none() && node.defined.span().len() == text.len() as u64;
        Ok(KubeYaml(match node.value.0.as_str().filter(is_bare) {
            Some(word) if TRUE.contains(&word) => true.into(),
            Some(word) if FALSE.contains(&word) => false.into(),
            _ => node.value.0,
        }))
    }
}

/// Any value, whose parts are [`KubeYaml`].
struct Node(Value);

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(AnyValue).map(Node)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.map(|it| it.map(|KubeYaml(item)| item)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry::<String, _>().transpose());
        (entries.map(|it| it.map(|(key, KubeYaml(value))| (key, value)))).collect()
    }
}
