//! Reads what people attach to a bug report: logs, pastes, directories and archives.

mod archive;
pub(super) mod content;
mod dump;
mod layout;

use crate::files;
use std::{
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use muster_core::{recording, survey::Document, text, units::Size};
use serde::Serialize;

use super::Gathering;
pub use content::Unreadable;
use dump::Dump;
use layout::{Layout, Role};

/// For one log, and for one archive as it is packed.
const LOG_LIMIT: Size = Size::mib(64);
const ARCHIVE_LIMIT: Size = Size::mib(512);

/// What an input turned out to be.
#[derive(Serialize)]
pub struct Input {
    pub path: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Text,
    Objects,
    Files,
    TalosSupport,
    Cozyreport,
    ClusterInfoDump,
}

/// One file of an input.
struct Entry {
    /// Within the input, with `/` between its parts.
    path: String,
    body: Body,
}

enum Body {
    Bytes(Vec<u8>),
    /// It is read only if it is needed.
    File(PathBuf),
    TooLarge,
}

/// `-` is the standard input. An input that holds nothing to read is an [`Unreadable`].
pub fn read(path: &Path, into: &mut Gathering) -> Result<Input> {
    let name = if path == "-" {
        "stdin".to_owned()
    } else {
        path.display().to_string()
    };
    let kind = if path != "-" && path.is_dir() {
        read_entries(
            archive::directory(path).with_context(|| name.clone())?,
            into,
        )
    } else {
        read_bytes(&name, whole(path, &name)?, into)
    };
    Ok(Input {
        kind: kind.with_context(|| name.clone())?,
        path: name,
    })
}

/// A file's first bytes say which limit it has.
fn whole(path: &Path, name: &str) -> Result<Vec<u8>> {
    let failed = || format!("cannot read {name}");
    let mut input: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(std::fs::File::open(path).with_context(failed)?)
    };
    let start = text::start_of(&mut input, archive::MAGIC_BYTES).with_context(failed)?;
    let limit = if archive::is_archive(&start) {
        ARCHIVE_LIMIT
    } else {
        LOG_LIMIT
    };
    files::whole_of(
        start.as_slice().chain(input),
        files::length_of(path),
        name,
        limit,
    )
}

pub fn read_bytes(name: &str, bytes: Vec<u8>, into: &mut Gathering) -> Result<Kind> {
    let mut entries = archive::unpack(name, bytes)?;
    // One that was only compressed is read as if it had not been.
    let Some(only) = entries.pop_if(|it| it.path == name) else {
        return read_entries(entries, into);
    };
    let mut dump = Dump::default();
    let kind = read_unknown(
        name,
        None,
        &content::text(&only.body.bytes()?)?,
        &mut dump,
        into,
    );
    dump.finish(into);
    Ok(kind)
}

fn read_entries(entries: Vec<Entry>, into: &mut Gathering) -> Result<Kind> {
    let is_evidence = entries.iter().any(|it| it.path.ends_with(recording::FILE));
    ensure!(
        !is_evidence,
        "it holds the evidence of muster's own runs; give the directory of one run, unpacked"
    );
    let layout = Layout::of(&entries);
    let (mut dump, mut unread, mut is_any_read) = (Dump::default(), Vec::new(), false);
    for Entry { path, body } in entries {
        let Some(role) = layout.role(&path) else {
            continue;
        };
        let read = body.bytes().and_then(|bytes| {
            let text = content::text(&bytes)?;
            match &role {
                Role::Log { node } => (into.on_log)(&Document {
                    name: &path,
                    node: node.as_deref(),
                    text: &text,
                }),
                Role::Any { node } => {
                    _ = read_unknown(&path, node.as_deref(), &text, &mut dump, into)
                }
                Role::Objects => _ = dump.add_objects(&text, &mut into.survey),
                Role::PodLog { pod } => dump.add_pod_log(pod, &path, &text),
                Role::TalosResources { node } => dump.add_resources(node, &text),
                Role::HelmRecord => dump::add_helm_record(&text, &mut into.survey),
            }
            Ok(())
        });
        is_any_read |= read.is_ok();
        unread.extend(read.err().map(|why| (path, why)));
    }
    dump.finish(into);
    if !is_any_read {
        let first = unread.into_iter().next();
        return Err(first.map_or(Unreadable::Empty.into(), |(path, why)| why.context(path)));
    }
    // Bundles are full of empty logs.
    for (path, why) in unread
        .iter()
        .filter(|(_, why)| !matches!(why.downcast_ref(), Some(Unreadable::Empty)))
    {
        into.gaps.absent(path, why);
    }
    Ok(layout.kind)
}

fn read_unknown(
    name: &str,
    node: Option<&str>,
    text: &str,
    dump: &mut Dump,
    into: &mut Gathering,
) -> Kind {
    if dump.add_stream(name, text, &mut into.survey) {
        return Kind::ClusterInfoDump;
    }
    if dump.add_objects(text, &mut into.survey) {
        return Kind::Objects;
    }
    (into.on_log)(&Document { name, node, text });
    Kind::Text
}

impl Body {
    fn bytes(self) -> Result<Vec<u8>> {
        match self {
            Body::Bytes(bytes) => Ok(bytes),
            Body::File(path) => files::whole(&path, "it", LOG_LIMIT),
            Body::TooLarge => anyhow::bail!("it is larger than the limit of {LOG_LIMIT}"),
        }
    }
}

impl Kind {
    pub fn words(self) -> &'static str {
        match self {
            Kind::Text => "a log or a paste",
            Kind::Objects => "Kubernetes objects",
            Kind::Files => "a set of files",
            Kind::TalosSupport => "a Talos support bundle",
            Kind::Cozyreport => "a cozyreport",
            Kind::ClusterInfoDump => "a kubectl cluster-info dump",
        }
    }
}
