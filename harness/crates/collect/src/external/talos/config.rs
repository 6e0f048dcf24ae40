//! Which nodes a talosconfig leads to. Its keys are left for `talosctl` to read.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::external::files;

pub struct Talosconfig {
    path: PathBuf,
    context: String,
    entry: Entry,
    pub nodes: BTreeSet<String>,
}

#[derive(Deserialize)]
struct File {
    context: Option<String>,
    #[serde(default)]
    contexts: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    endpoints: Option<Vec<String>>,
    nodes: Option<Vec<String>>,
    auth: Value,
}

impl Talosconfig {
    /// Any `nodes` replace the context's own.
    pub fn read(path: &Path, context: Option<&str>, nodes: &[String]) -> Result<Talosconfig> {
        let file = path.display();
        let mut parsed: File = files::with_contexts(path, "talosconfig")?;
        let real = fs::canonicalize(path).ok().filter(|it| it.is_file());
        let real = real.with_context(|| format!("{file} is a pipe, and talosctl needs a file"))?;
        let names: Vec<_> = parsed.contexts.keys().cloned().collect();
        let wanted = context.or(parsed.context.as_deref());
        let context = files::context(path, wanted, &names, "--talos-context")?;
        let entry = parsed.contexts.remove(&context).unwrap_or_default();
        let nodes = match nodes {
            [] => entry.nodes.as_deref().unwrap_or_default(),
            given => given,
        };
        // talosctl takes an empty name for the endpoint itself.
        let nodes: BTreeSet<_> = nodes.iter().filter(|it| !it.is_empty()).cloned().collect();
        ensure!(
            !nodes.is_empty(),
            "{file}: the context {context} names no nodes; give them with --talos-nodes"
        );
        Ok(Talosconfig {
            path: real,
            context,
            entry,
            nodes,
        })
    }

    /// Omni's login opens a browser, and stores a key.
    pub(super) fn check_login(&self) -> Result<()> {
        ensure!(
            self.entry.auth["siderov1"].is_null(),
            "muster does not log in to Omni; save `talosctl dmesg` and `talosctl logs kubelet`, and give them with --log"
        );
        Ok(())
    }

    /// With `=`, so that no value can be taken for a flag.
    pub(super) fn flags(&self, node: &str) -> Vec<OsString> {
        let mut file = OsString::from("--talosconfig=");
        file.push(&self.path);
        let mut flags = vec![
            file,
            format!("--context={}", self.context).into(),
            format!("--nodes={node}").into(),
        ];
        // As `talosctl gen config` leaves it.
        if self.entry.endpoints.as_ref().is_none_or(Vec::is_empty) {
            flags.push(format!("--endpoints={node}").into());
        }
        flags
    }
}
