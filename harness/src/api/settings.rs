//! The keys and values that a builder gathers.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Error;

/// The first key that cannot be set is kept for the end, so that calls can be chained.
#[derive(Clone, Debug, Default)]
pub(super) struct Settings {
    keys: Map<String, Value>,
    flaw: Option<String>,
}

impl Settings {
    pub fn set(&mut self, path: &str, value: impl Serialize) {
        let value = serde_json::to_value(value).map_err(|error| error.to_string());
        if let Err(why) = value.and_then(|value| self.insert(path, value)) {
            self.flaw
                .get_or_insert(format!("cannot set `{path}`: {why}"));
        }
    }

    pub fn finish(self) -> Result<Map<String, Value>, Error> {
        self.flaw
            .map_or(Ok(self.keys), |flaw| Err(Error::Invalid(flaw)))
    }

    fn insert(&mut self, path: &str, value: Value) -> Result<(), String> {
        let (mut map, mut parents) = (&mut self.keys, path.split('.'));
        let last = parents.next_back().unwrap_or_default();
        for key in parents {
            let inner = map.entry(key).or_insert_with(|| json!({})).as_object_mut();
            map = inner.ok_or_else(|| format!("`{key}` takes no keys"))?;
        }
        map.insert(last.to_owned(), value);
        Ok(())
    }
}
