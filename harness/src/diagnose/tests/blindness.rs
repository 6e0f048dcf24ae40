//! Diagnosis has no way to the scenario or the faults.

use std::{fs, path::Path};

const ALLOWED: [&str; 3] = ["observe", "terms", "units"];

/// The first name of each path that starts at the crate's root.
fn roots(source: &str) -> Vec<String> {
    let mut roots = Vec::new();
    for path in source.split("crate::").skip(1) {
        let (mut depth, mut name, mut is_first) = (0, String::new(), true);
        for c in path.chars() {
            if c.is_alphanumeric() || c == '_' || c == '*' {
                name.extend(is_first.then_some(c));
                continue;
            }
            if !name.is_empty() {
                roots.push(std::mem::take(&mut name));
                is_first = false;
            }
            depth += i32::from(c == '{') - i32::from(c == '}');
            is_first |= c == ',' && depth == 1;
            if depth == 0 {
                break;
            }
        }
    }
    roots
}

#[test]
fn it_imports_only_observations_and_words() {
    let sample = "use crate::{a::{b, c}, d};\nlet x = crate::e::f();";
    assert_eq!(roots(sample), ["a", "d", "e"]);
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/diagnose");
    let files = fs::read_dir(dir).unwrap().map(|it| it.unwrap().path());
    let files = Vec::from_iter(files.filter(|path| path.is_file()));
    assert!(files.len() > 1);
    for path in files {
        let source = fs::read_to_string(&path).unwrap();
        let way_up = if path.ends_with("mod.rs") {
            "super::"
        } else {
            "super::super"
        };
        assert!(
            !source.contains(way_up),
            "{path:?} reaches above the module"
        );
        for root in roots(&source) {
            assert!(ALLOWED.contains(&root.as_str()), "{path:?} imports {root}");
        }
    }
}
