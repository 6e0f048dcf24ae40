//! `muster new`.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
};

use anyhow::{Context, Result, anyhow, ensure};
use muster_core::{Error, printable, unknown_word};
use muster_scenario::{Chart, Scenario};
use muster_scenarios::{CATALOGUE, CHART_FILES};

use super::{Exit, Outcome, print};

const TEMPLATE: &str = include_str!("template.yaml");

pub fn new(name: &str, from: Option<&str>) -> Outcome {
    let name = name.strip_suffix(".yaml").unwrap_or(name);
    let template = from.map_or(Ok(TEMPLATE.to_owned()), template_from);
    let (text, cells) = scenario(&template.map_err(Error::bad_input)?, name).ok_or_else(|| {
        Error::bad_input(anyhow!(
            "`{}` cannot name a scenario: use up to 100 ASCII letters, digits, `-`, `_` and `.`, \
             starting with a letter or digit",
            printable(name)
        ))
    })?;
    let charts = missing_chart_files(&cells).map_err(Error::bad_input)?;
    let path = format!("{name}.yaml");
    create(Path::new(&path), text.as_bytes())?;
    for (path, bytes) in &charts {
        create(Path::new(path), bytes)?;
    }
    let with_charts = if charts.is_empty() {
        ""
    } else {
        " and its charts"
    };
    print(format!(
        "wrote {path}{with_charts}; try it with `muster run {path}`\n\
         for completion in an editor, run `muster schema > schema.json`\n"
    ))?;
    Ok(Exit::Passed)
}

/// The built-in file with its comments. Its tags mean something only in the catalogue.
fn template_from(built_in: &str) -> Result<String> {
    let Some((_, text)) = CATALOGUE.iter().find(|(name, _)| *name == built_in) else {
        let known: Vec<_> = CATALOGUE.iter().map(|(name, _)| name).collect();
        return Err(anyhow!(unknown_word("scenario", built_in, &known)));
    };
    let lines = text
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("tags:"));
    Ok(lines
        .map(|line| {
            if line.starts_with("name:") {
                "name: NAME\n"
            } else {
                line
            }
        })
        .collect())
}

/// The parser judges the name, which is quoted only if YAML would read it as something else.
fn scenario(template: &str, name: &str) -> Option<(String, Vec<Scenario>)> {
    [name.to_owned(), format!("'{name}'")]
        .iter()
        .find_map(|spelling| {
            let text = template.replacen("name: NAME", &format!("name: {spelling}"), 1);
            let cells = Scenario::parse_all(&text, name).ok()?;
            cells
                .iter()
                .all(|it| it.family() == name)
                .then_some((text, cells))
        })
}

/// An earlier copy may have brought the same charts. One that has been edited since is an error.
fn missing_chart_files(cells: &[Scenario]) -> Result<Vec<(&'static str, &'static [u8])>> {
    let is_used = |file: &str| {
        let mut charts = cells.iter().flat_map(Scenario::charts);
        charts.any(|it| matches!(it, Chart::Own { source, .. } if Path::new(file).starts_with(&source.path)))
    };
    let mut missing = Vec::new();
    for &(path, bytes) in CHART_FILES.iter().filter(|(path, _)| is_used(path)) {
        match fs::read(path) {
            Ok(found) => ensure!(
                found == bytes,
                "{path} exists, and differs from the built-in one"
            ),
            Err(_) => missing.push((path, bytes)),
        }
    }
    Ok(missing)
}

fn create(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let file = (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| File::create_new(path))
        .with_context(|| format!("cannot create {}", path.display()));
    (file.map_err(Error::bad_input)?.write_all(bytes))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(())
}
