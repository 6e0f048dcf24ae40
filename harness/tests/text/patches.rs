//! What the real `talosctl` makes of patches and values.

use std::{fs, path::Path, process::Output};

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    SCENARIO,
    common::{assert_ends, workspace},
    run_in, write,
};

fn render(dir: &Path, scenario: &str, patch: &[u8]) -> Result<Output> {
    write(dir, "a.yaml", scenario)?;
    write(dir, "patch", patch)?;
    let flags = ["--guest=talos", "--talos-patch=patch", "--out=out"];
    run_in(dir, &[&["render", "a.yaml"][..], &flags].concat())
}

fn rendered_worker(dir: &Path) -> Result<Value> {
    let text = fs::read_to_string(dir.join("out/worker-1.yaml"))?;
    Ok(serde_saphyr::from_multiple::<Value>(&text)?.remove(0))
}

#[test]
fn a_patch_may_be_in_utf_16() -> Result<()> {
    let dir = workspace("text-patch-forms")?;
    let text = "\u{feff}machine:\r\n  nodeAnnotations: {a: é}\r\n".encode_utf16();
    let patch: Vec<_> = text.flat_map(u16::to_le_bytes).collect();
    assert_ends(&render(&dir, SCENARIO, &patch)?, 0, &[]);
    assert_eq!(
        rendered_worker(&dir)?["machine"]["nodeAnnotations"]["a"],
        "é"
    );
    Ok(())
}

#[test]
fn a_patch_that_is_costly_or_no_text_is_refused() -> Result<()> {
    let dir = workspace("text-patch-limits")?;
    let doubling: String = (0..40)
        .map(|n| format!(", &a{} [*a{n}, *a{n}]", n + 1))
        .collect();
    for (patch, phrase) in [
        (
            b"a:\n  caf\xe9".to_vec(),
            "patch:2:6: the file is not UTF-8",
        ),
        (b"a\0:\0 \0b\0".to_vec(), "UTF-16 without a byte-order mark"),
        (vec![b'#'; 5 << 20], "limit of 4MiB"),
        (vec![b'['; 100_000], "nested more than"),
        (format!("[&a0 x{doubling}]").into(), "its aliases expand to"),
    ] {
        assert_ends(&render(&dir, SCENARIO, &patch)?, 2, &[phrase]);
    }
    Ok(())
}

#[test]
fn a_value_is_neither_a_key_nor_a_files_name_to_talos() -> Result<()> {
    let dir = workspace("text-patch-values")?;
    write(&dir, "private", "hunter2")?;
    let file = format!("@{}", dir.join("private").display());
    let values = json!({"a": "\"}, type: controlplane, ${GATEWAY} $(b) --c", "b": file});
    let scenario = json!({"name": "a", "steps": [{"start": "workers"}], "workers":
        {"kubeletArgs": values, "talosPatches": [{"machine": {"nodeAnnotations": values}}]}});
    let output = render(&dir, &scenario.to_string(), b"machine: {}")?;
    assert_ends(&output, 0, &[]);
    let machine = &rendered_worker(&dir)?["machine"];
    assert_eq!(machine["kubelet"]["extraArgs"], values);
    assert_eq!(machine["nodeAnnotations"], values);
    Ok(())
}
