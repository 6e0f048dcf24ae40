//! The part of JSON Schema's draft 7 that the scenario schema uses. Any other keyword is a panic,
//! so that none is passed over.

use std::{cell::RefCell, collections::BTreeMap};

use regex::Regex;
use serde_json::Value;

type Verdict = Result<(), String>;

pub struct Validator<'a> {
    root: &'a Value,
    patterns: RefCell<BTreeMap<&'a str, Regex>>,
}

impl<'a> Validator<'a> {
    pub fn new(root: &'a Value) -> Self {
        Validator {
            root,
            patterns: RefCell::default(),
        }
    }

    pub fn check(&self, schema: &'a Value, value: &Value) -> Verdict {
        let Some(keywords) = schema.as_object() else {
            return (*schema == true)
                .then_some(())
                .ok_or_else(|| "is not allowed".into());
        };
        if let Some(Value::String(target)) = keywords.get("$ref") {
            // Editors would not apply a rule that stands beside a reference.
            assert!(
                keywords
                    .keys()
                    .all(|it| it == "$ref" || it == "description"),
                "{schema}"
            );
            return self.check(self.root.pointer(&target[1..]).unwrap(), value);
        }
        for (keyword, rule) in keywords {
            if !self.holds(keyword, rule, schema, value)? {
                return Err(format!("breaks `{keyword}`"));
            }
        }
        Ok(())
    }

    /// An error is that of a part of the value.
    fn holds(
        &self,
        keyword: &str,
        rule: &'a Value,
        schema: &'a Value,
        value: &Value,
    ) -> Result<bool, String> {
        let (list, map) = (value.as_array(), value.as_object());
        let rules = || {
            rule.as_array()
                .map_or(std::slice::from_ref(rule), Vec::as_slice)
                .iter()
        };
        let fits = |schema: &&'a Value| self.check(schema, value).is_ok();
        let at_least = |number: Option<f64>| number.is_none_or(|it| Some(it) >= rule.as_f64());
        let at_most = |number: Option<f64>| number.is_none_or(|it| Some(it) <= rule.as_f64());
        let has_all = |keys: &[Value]| {
            keys.iter()
                .all(|key| value.get(key.as_str().unwrap()).is_some())
        };
        let entries = || map.into_iter().flatten();
        let each = |schema_of: &dyn Fn(&str) -> Option<&'a Value>| {
            for (key, part) in entries() {
                let verdict = schema_of(key).map_or(Ok(()), |it| self.check(it, part));
                verdict.map_err(|why| format!("{key}: {why}"))?;
            }
            Ok::<_, String>(true)
        };
        Ok(match keyword {
            "type" => rules().any(|name| is_a(name, value)),
            "const" => rule == value,
            "enum" => rules().any(|it| it == value),
            "pattern" => value.as_str().is_none_or(|text| self.matches(rule, text)),
            "minimum" => at_least(value.as_f64()),
            "maximum" => at_most(value.as_f64()),
            "minItems" => at_least(list.map(|it| it.len() as f64)),
            "maxItems" => at_most(list.map(|it| it.len() as f64)),
            "minProperties" => at_least(map.map(|it| it.len() as f64)),
            "required" => map.is_none() || has_all(rules().as_slice()),
            "not" => !fits(&rule),
            "anyOf" => rules().any(|it| fits(&it)),
            "oneOf" => rules().filter(fits).count() == 1,
            "allOf" => rules()
                .try_for_each(|it| self.check(it, value))
                .map(|()| true)?,
            "if" => match schema.get(if fits(&rule) { "then" } else { "else" }) {
                Some(branch) => self.check(branch, value).map(|()| true)?,
                None => true,
            },
            "items" => (list.into_iter().flatten())
                .try_for_each(|it| self.check(rule, it))
                .map(|()| true)?,
            "properties" => each(&|key| rule.get(key))?,
            "additionalProperties" => {
                each(&|key| schema["properties"].get(key).is_none().then_some(rule))?
            }
            "propertyNames" => {
                entries().all(|(key, _)| self.check(rule, &key.as_str().into()).is_ok())
            }
            "dependencies" => (entries().filter_map(|(key, _)| rule.get(key))).all(|needs| {
                needs
                    .as_array()
                    .map_or_else(|| fits(&needs), |keys| has_all(keys))
            }),
            "then" | "else" | "definitions" | "$schema" => true,
            "title" | "description" | "default" | "examples" | "patternErrorMessage" => true,
            other => panic!("the keyword {other} is not implemented"),
        })
    }

    fn matches(&self, pattern: &'a Value, text: &str) -> bool {
        let (pattern, mut known) = (pattern.as_str().unwrap(), self.patterns.borrow_mut());
        let regex = known
            .entry(pattern)
            .or_insert_with(|| Regex::new(pattern).unwrap());
        regex.is_match(text)
    }
}

fn is_a(name: &Value, value: &Value) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}
