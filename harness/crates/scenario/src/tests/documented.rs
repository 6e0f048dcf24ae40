//! Every YAML example of the README and the docs goes through the reader and the schema.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};

use super::schema::validate;
use crate::{Scenario, read::source};

struct Block {
    line: usize,
    /// `None` outside a fence.
    language: Option<String>,
    text: String,
}

/// The fenced ones, and what lies between them.
fn blocks(page: &str) -> Vec<Block> {
    let block = |line, language| Block {
        line,
        language,
        text: String::new(),
    };
    let (mut done, mut open, mut indent) = (Vec::new(), block(1, None), "");
    for (line, text) in (1..).zip(page.lines()) {
        match text
            .split_once("```")
            .filter(|(before, _)| before.trim().is_empty())
        {
            Some((before, language)) => {
                let language = open.language.is_none().then(|| language.trim().to_owned());
                done.push(std::mem::replace(&mut open, block(line, language)));
                indent = before;
            }
            None => open
                .text
                .extend([text.strip_prefix(indent).unwrap_or(text), "\n"]),
        }
    }
    done.push(open);
    done
}

/// The scenarios that an example may be, or be a part of. One of them has to be valid.
fn completions(text: &str) -> Result<Vec<String>, String> {
    let example: Value = source::parse(text, 1).map_err(|it| it.in_file("it").to_string())?;
    let has = |key: &str| !example[key].is_null();
    let with_steps = |steps: &[Value]| {
        let after =
            |first: &[Value]| json!({"name": "a", "steps": ([first, steps].concat())}).to_string();
        vec![after(&[]), after(&[json!({"start": "workers"})])]
    };
    let with_keys = |keys: &str| {
        let name = if has("name") { "" } else { "name: a\n" };
        let steps = if has("steps") {
            ""
        } else {
            "steps: [start: workers]"
        };
        format!("{keys}\n{name}{steps}")
    };
    Ok(match example.as_array() {
        Some(steps) => with_steps(steps),
        None if has("kind") => with_steps(&[json!({"apply": {"manifest": example}})]),
        None if has("machine") || has("cluster") => {
            vec![with_keys(&format!(
                "workers: {{talosPatches: [{example}]}}"
            ))]
        }
        None => [
            vec![with_keys(text)],
            with_steps(std::slice::from_ref(&example)),
        ]
        .concat(),
    })
}

/// Charts are looked for in `dir`.
fn check(block: &Block, dir: &Path) -> Result<(), String> {
    if !matches!(block.language.as_deref(), Some("yaml" | "yml")) {
        let starts = ["steps:", "- inject:", "- expect:", "- helm:", "apiVersion:"];
        let is_yaml = |line: &str| starts.iter().any(|it| line.trim_start().starts_with(it));
        let is_unmarked = block.language.as_deref().is_none_or(str::is_empty);
        return if is_unmarked && block.text.lines().any(is_yaml) {
            Err("put the YAML in a ```yaml fence, so that it is checked".into())
        } else {
            Ok(())
        };
    }
    let mut refusals = Vec::new();
    for text in completions(&block.text)? {
        let file = dir.join("example.yaml");
        fs::write(&file, &text).unwrap();
        match Scenario::load(&file) {
            Ok(_) => return validate(&text),
            Err(refusal) => refusals.push(refusal.to_string()),
        }
    }
    Err(refusals.join("\n  or, read another way, "))
}

fn flaws(page: &str, dir: &Path) -> Vec<String> {
    let flaw = |block: &Block| Some(format!("{}: {}", block.line, check(block, dir).err()?));
    blocks(page).iter().filter_map(flaw).collect()
}

#[test]
fn every_example_is_valid() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    let desk = tempfile::tempdir().unwrap();
    let dir = desk.path().join("here");
    let mut set_up = Command::new("sh");
    set_up
        .arg(root.join("docs/examples/which-releases/set-up.sh"))
        .arg(&dir);
    let set_up = set_up
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    assert!(set_up.status().unwrap().success());
    std::os::unix::fs::symlink("repository/charts", dir.join("charts")).unwrap();
    let apps = dir.join("cozystack/packages/apps");
    fs::create_dir_all(&apps).unwrap();
    std::os::unix::fs::symlink(dir.join("charts/solo"), apps.join("kubernetes")).unwrap();

    let docs = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|it| it.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let (mut found, mut examples) = (String::new(), 0);
    for path in pages.chain([root.join("README.md")]) {
        let page = fs::read_to_string(&path).unwrap();
        examples += page.matches("```yaml").count();
        let name = path.file_name().unwrap().display();
        found.extend(flaws(&page, &dir).iter().map(|it| format!("{name}:{it}\n")));
    }
    assert!(examples > 0 && found.is_empty(), "{found}");
}

#[test]
fn a_flaw_is_found_in_each_kind_of_example() {
    let dir = tempfile::tempdir().unwrap();
    for (example, right, wrong) in [
        ("name: b\nsteps: [start: workers]", "workers", "wrkers"),
        ("steps: [start: workers]", "start: workers", "heal: all"),
        ("workers: {count: 2}", "count", "cout"),
        ("- expect: {reach: ready, within: 1m}", "1m", "1"),
        ("inject: {fault: pause}", "pause", "paws"),
        (
            "{apiVersion: v1, kind: A, metadata: {name: a}}",
            "name",
            "nme",
        ),
        ("machine: {nodeLabels: {}}", "}}", "}"),
        ("- inject: {fault: pause}", "yaml", ""),
    ] {
        let page = format!("Text.\n```yaml\n{example}\n```\n").replace('\n', "\n  ");
        assert_eq!(flaws(&page, dir.path()), [""; 0]);
        let found = flaws(&page.replace(right, wrong), dir.path());
        assert!(
            found.len() == 1 && found[0].starts_with("2: "),
            "{example}: {found:?}"
        );
    }
}
