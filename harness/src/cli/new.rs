//! `muster new`.

use std::{fs::File, io::Write};

use anyhow::{Context, anyhow};
use muster_core::{Error, printable};
use muster_scenario::Scenario;

use super::{Exit, Outcome, print};

const TEMPLATE: &str = include_str!("template.yaml");

pub fn new(name: &str) -> Outcome {
    let name = name.strip_suffix(".yaml").unwrap_or(name);
    let text = scenario(name).ok_or_else(|| {
        Error::bad_input(anyhow!(
            "`{}` cannot name a scenario: use up to 100 ASCII letters, digits, `-`, `_` and `.`, \
             starting with a letter or digit",
            printable(name)
        ))
    })?;
    let path = format!("{name}.yaml");
    let file = File::create_new(&path).with_context(|| format!("cannot create {path}"));
    (file.map_err(Error::bad_input)?.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {path}"))?;
    print(format!(
        "wrote {path}; try it with `muster run {path}`\n\
         for completion in an editor, run `muster schema > schema.json`\n"
    ))?;
    Ok(Exit::Passed)
}

/// The parser judges the name, which is quoted only if YAML would read it as something else.
fn scenario(name: &str) -> Option<String> {
    let spellings = [name.to_owned(), format!("'{name}'")];
    let texts = spellings.map(|spelling| TEMPLATE.replace("NAME", &spelling));
    texts.into_iter().find(|text| {
        matches!(Scenario::parse_all(text, name).as_deref(), Ok([only]) if only.name == name)
    })
}
