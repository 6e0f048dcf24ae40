//! Reads a chart as one commit has it. Nothing is checked out, so no hook or filter has a part.

mod repository;

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use super::{
    Revision,
    bounds::Bounds,
    files::{Files, Tally, normal},
};
use repository::Repository;

const MAX_LINK_DEPTH: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    File,
    Link,
    Submodule,
}

struct Entry {
    kind: Kind,
    object: String,
    size: u64,
    /// From the top of the repository.
    path: PathBuf,
}

struct Reader<'a> {
    repository: Repository,
    tree: String,
    tally: &'a mut Tally,
    files: Files,
}

pub fn read(path: &str, revision: &Revision, bounds: &Bounds, tally: &mut Tally) -> Result<Files> {
    let repository = Repository::open(&bounds.dir.join(&revision.repository), bounds)?;
    let mut reader = Reader {
        tree: tree_of(&repository, &revision.reference)?,
        repository,
        tally,
        files: Files::new(),
    };
    reader.add(&normal(Path::new(path))?, Path::new(""), 0)?;
    Ok(reader.files)
}

fn tree_of(repository: &Repository, reference: &str) -> Result<String> {
    let question = ["cat-file", "--batch-check"].map(OsStr::new);
    let answer = repository.ask(&question, &format!("{reference}^{{tree}}\n"))?;
    match String::from_utf8_lossy(&answer)
        .split(' ')
        .collect::<Vec<_>>()[..]
    {
        [tree, "tree", _] => Ok(tree.to_owned()),
        _ => bail!("the repository has no tag, branch or commit `{reference}`"),
    }
}

impl Reader<'_> {
    /// Puts what the repository has at `path` into the chart as `name`.
    fn add(&mut self, path: &Path, name: &Path, links: usize) -> Result<()> {
        ensure!(
            links <= MAX_LINK_DEPTH,
            "its links nest more than {MAX_LINK_DEPTH} deep, or form a loop"
        );
        let entries = self.list(path)?;
        ensure!(
            !entries.is_empty(),
            "that commit has no {}",
            Path::new(".").join(path).display()
        );
        for entry in &entries {
            ensure!(
                entry.kind != Kind::Submodule,
                "{} is a submodule, which muster does not read",
                entry.path.display()
            );
            self.tally.add(entry.size)?;
        }
        for (entry, bytes) in entries.iter().zip(self.blobs(&entries)?) {
            let below = entry.path.strip_prefix(path)?.components();
            let name: PathBuf = name.components().chain(below).collect();
            if entry.kind == Kind::Link {
                let target = entry.path.with_file_name(OsStr::from_bytes(&bytes));
                self.add(&normal(&target)?, &name, links + 1)?;
            } else {
                self.files.insert(name, bytes);
            }
        }
        Ok(())
    }

    fn list(&self, path: &Path) -> Result<Vec<Entry>> {
        let fixed = ["ls-tree", "-r", "-z", "--long", &self.tree, "--"];
        let mut question = Vec::from(fixed.map(OsStr::new));
        question.extend(Some(path.as_os_str()).filter(|it| !it.is_empty()));
        let answer = self.repository.ask(&question, "")?;
        let lines = answer.split(|byte| *byte == 0).filter(|it| !it.is_empty());
        let damaged = "that commit is damaged, or the clone lacks some of its files";
        lines.map(|line| entry(line).context(damaged)).collect()
    }

    fn blobs(&self, entries: &[Entry]) -> Result<Vec<Vec<u8>>> {
        let wanted: String = entries
            .iter()
            .map(|it| format!("{}\n", it.object))
            .collect();
        let question = ["cat-file", "--batch"].map(OsStr::new);
        let answer = self.repository.ask(&question, &wanted)?;
        let mut rest = &answer[..];
        let mut next = |entry: &Entry| {
            let header = format!("{} blob {}\n", entry.object, entry.size);
            let body = rest.strip_prefix(header.as_bytes())?;
            let (bytes, after) = body.split_at_checked(entry.size.try_into().ok()?)?;
            rest = after.strip_prefix(b"\n")?;
            Some(bytes.to_vec())
        };
        let blobs = entries.iter().map(|entry| {
            next(entry).with_context(|| format!("git cannot read {}", entry.path.display()))
        });
        blobs.collect()
    }
}

/// From `MODE TYPE OBJECT SIZE\tPATH`.
fn entry(line: &[u8]) -> Option<Entry> {
    let (about, path) = line.split_at(line.iter().position(|byte| *byte == b'\t')?);
    let about: Vec<_> = str::from_utf8(about).ok()?.split_whitespace().collect();
    let [mode, _, object, size] = about[..] else {
        return None;
    };
    let (kind, size) = match mode {
        "160000" => (Kind::Submodule, 0),
        "120000" => (Kind::Link, size.parse().ok()?),
        _ => (Kind::File, size.parse().ok()?),
    };
    // A tree can be made to hold `..`, which would lead out of the chart's copy, or `.git`, which
    // would make that copy a repository with a stranger's configuration.
    let path = Path::new(OsStr::from_bytes(&path[1..]));
    let is_plain =
        (path.components()).all(|part| matches!(part, Component::Normal(name) if name != ".git"));
    is_plain.then(|| Entry {
        kind,
        object: object.to_owned(),
        size,
        path: path.to_owned(),
    })
}
