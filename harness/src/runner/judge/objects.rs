//! Holds objects against the fields that they should have.

use serde_json::Value;

const QUOTED_OBJECTS: usize = 3;
const QUOTED_CHARS: usize = 200;

/// `count` of them have all of `has`. Without a count there is at least one, and all have it.
pub fn objects(found: &[Value], has: Option<&Value>, count: Option<u16>) -> Result<(), String> {
    let (mut fitting, mut differing) = (Vec::new(), Vec::new());
    for object in found {
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        match has.and_then(|has| difference(object, has, "")) {
            None => fitting.push(name.to_owned()),
            Some(it) => differing.push(format!(
                "{name} {}",
                it.in_words(object["kind"] == "Secret")
            )),
        }
    }
    let those = if has.is_some() {
        " with those fields"
    } else {
        ""
    };
    let tally = format!("it finds {}{those}", fitting.len());
    match count.map(usize::from) {
        _ if found.is_empty() && count != Some(0) => Err("there is none".into()),
        None if !differing.is_empty() => Err(first_few(&differing, "; ")),
        Some(count) if fitting.len() > count || (fitting.len() < count && differing.is_empty()) => {
            Err(format!("{tally}: {}", first_few(&fitting, ", ")))
        }
        Some(count) if fitting.len() < count => {
            Err(format!("{tally}; {}", first_few(&differing, "; ")))
        }
        _ => Ok(()),
    }
}

fn first_few(items: &[String], separator: &str) -> String {
    let shown = items[..items.len().min(QUOTED_OBJECTS)].join(separator);
    match items.len().saturating_sub(QUOTED_OBJECTS) {
        0 => shown,
        more => format!("{shown}{separator}and {more} more"),
    }
}

struct Difference<'a> {
    path: String,
    found: &'a Value,
    expected: &'a Value,
}

/// The first. A null stands for a field that is absent.
fn difference<'a>(found: &'a Value, expected: &'a Value, path: &str) -> Option<Difference<'a>> {
    let here = || {
        Some(Difference {
            path: path.to_owned(),
            found,
            expected,
        })
    };
    match (found, expected) {
        (Value::Object(_) | Value::Null, Value::Object(fields))
            if !(found.is_null() && fields.is_empty()) =>
        {
            (fields.iter()).find_map(|(key, expected)| {
                difference(&found[key], expected, &format!("{path}.{key}"))
            })
        }
        (Value::Array(items), Value::Array(wanted)) => {
            let is_lacking =
                |wanted: &&Value| items.iter().all(|it| difference(it, wanted, "").is_some());
            let wanted = wanted.iter().find(is_lacking)?;
            // Among conditions or containers, the one of the same type or name says most.
            let nearest = (items.iter().enumerate())
                .filter(|(_, it)| likeness(it, wanted) > 0)
                .max_by_key(|(_, it)| likeness(it, wanted));
            nearest.map_or_else(here, |(index, item)| {
                difference(item, wanted, &format!("{path}[{index}]"))
            })
        }
        (Value::Number(a), Value::Number(b)) if a.as_f64() == b.as_f64() => None,
        _ if found == expected => None,
        _ => here(),
    }
}

/// In how many fields they agree. Those that tell the items of a list apart count most.
fn likeness(found: &Value, expected: &Value) -> usize {
    let same = expected
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, it)| found[*key] == **it);
    same.map(|(key, _)| {
        if ["type", "name", "key"].contains(&key.as_str()) {
            100
        } else {
            1
        }
    })
    .sum()
}

impl Difference<'_> {
    fn in_words(&self, is_secret: bool) -> String {
        let path = self.path.trim_start_matches('.');
        let quote = |value: &Value| format!("{:.QUOTED_CHARS$}", value.to_string());
        match self.found {
            Value::Null => format!("has no {path}, where {} is expected", quote(self.expected)),
            // An annotation can hold a copy of the data.
            _ if is_secret && !path.starts_with("type") && !path.starts_with("metadata.labels") => {
                format!("has another {path} than expected")
            }
            found => format!(
                "has {path}: {}, where {} is expected",
                quote(found),
                quote(self.expected)
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(name: &str, ready: &str) -> Value {
        let conditions =
            json!([{"type": "Scheduled", "status": "True"}, {"type": "Ready", "status": ready}]);
        json!({"metadata": {"name": name}, "spec": {"priority": 0, "args": ["a", "b"]}, "status": {"conditions": conditions}})
    }

    #[test]
    fn a_subset_matches_and_a_miss_shows_what_was_there() {
        let pods = [pod("a", "True"), pod("b", "False")];
        let ready = json!({"status": {"conditions": [{"status": "True", "type": "Ready"}]}});
        let b_is_not = r#"b has status.conditions[1].status: "False", where "True" is expected"#;
        for (has, count, miss) in [
            (None, None, ""),
            (None, Some(2), ""),
            (None, Some(0), "it finds 2: a, b"),
            (Some(ready.clone()), Some(1), ""),
            (Some(ready.clone()), None, b_is_not),
            (
                Some(ready.clone()),
                Some(2),
                &format!("it finds 1 with those fields; {b_is_not}"),
            ),
            (Some(ready), Some(0), "it finds 1 with those fields: a"),
            (
                Some(json!({"spec": {"args": ["b"], "priority": 0.0, "other": null}})),
                None,
                "",
            ),
            (
                Some(json!({"spec": {"args": ["c"]}})),
                None,
                r#"a has spec.args: ["a","b"], where ["c"]"#,
            ),
            (
                Some(json!({"spec": {"priority": "0"}})),
                None,
                r#"a has spec.priority: 0, where "0""#,
            ),
            (
                Some(json!({"spec": {"a": {"b": 1}}})),
                None,
                "a has no spec.a.b, where 1 is expected",
            ),
            (Some(json!({"spec": {"a": {}}})), None, "a has no spec.a,"),
        ] {
            let said = objects(&pods, has.as_ref(), count)
                .err()
                .unwrap_or_default();
            assert!(
                said.starts_with(miss) && said.is_empty() == miss.is_empty(),
                "{has:?}: {said}"
            );
        }
        assert_eq!(objects(&[], None, None), Err("there is none".into()));
        assert_eq!(objects(&[], None, Some(0)), Ok(()));
    }

    #[test]
    fn a_miss_does_not_quote_a_secret() {
        let secret =
            json!({"kind": "Secret", "metadata": {"name": "s"}, "data": {"k": "c2VjcmV0"}});
        for has in [json!({"data": {"k": "eA=="}}), json!({"data": "x"})] {
            let said = objects(std::slice::from_ref(&secret), Some(&has), None).unwrap_err();
            assert!(
                said.starts_with("s has another data") && !said.contains("c2VjcmV0"),
                "{said}"
            );
        }
    }
}
