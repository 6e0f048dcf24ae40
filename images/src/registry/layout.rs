//! Finds the OCI image layouts that a user supplies.

use std::path::{self, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};

use crate::digest;

const INDEX: &str = "index.json";
const MARK: &str = "oci-layout";

/// The directory if it is a layout, else those directly in it, in the order of their names.
pub fn layouts_in(dir: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = || format!("cannot read the directory of images {}", dir.display());
    let dir = path::absolute(dir).with_context(unreadable)?;
    if is_layout(&dir) {
        return Ok(vec![dir]);
    }
    let mut layouts: Vec<_> = fs::read_dir(&dir)
        .and_then(|children| children.map(|it| Ok(it?.path())).collect::<io::Result<_>>())
        .with_context(unreadable)?;
    layouts.retain(|child| is_layout(child));
    layouts.sort();
    ensure!(
        !layouts.is_empty(),
        "there is no OCI image layout in {}: neither it nor a directory in it has the files {MARK} \
         and {INDEX}",
        dir.display()
    );
    Ok(layouts)
}

/// A SHA-256 of the layouts' indexes, in hexadecimal. Their order counts, and their paths do not.
pub fn digest_of_layouts(layouts: &[PathBuf]) -> Result<String> {
    let indexes = layouts.iter().map(|it| digest::of_file(&it.join(INDEX)));
    let digests: String = indexes.collect::<Result<_>>()?;
    Ok(digest::of_bytes(digests.as_bytes()))
}

fn is_layout(dir: &Path) -> bool {
    [MARK, INDEX].iter().all(|it| dir.join(it).is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(dir: PathBuf, index: &str) -> PathBuf {
        fs::create_dir_all(&dir).unwrap();
        fs::write(dir.join(MARK), "{}").unwrap();
        fs::write(dir.join(INDEX), index).unwrap();
        dir
    }

    #[test]
    fn finds_the_dir_itself_or_its_children() {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path();
        let complaint = |path: &Path| layouts_in(path).unwrap_err().to_string();
        layout(root.join("too/deep"), "");
        fs::write(root.join(INDEX), "").unwrap();
        assert!(complaint(root).contains("no OCI image layout"));
        assert!(complaint(&root.join("absent")).contains("cannot read"));

        let [b, c, a] = ["b", "c", "a"].map(|name| layout(root.join(name), ""));
        assert_eq!(layouts_in(root).unwrap(), [a, b, c]);
        layout(root.into(), "");
        assert_eq!(layouts_in(root).unwrap(), [root]);
    }

    #[test]
    fn the_digest_follows_contents_and_order() {
        let dir = tempfile::tempdir().unwrap();
        let [one, copy, two] = [("a", "1"), ("b", "1"), ("c", "2")]
            .map(|(name, index)| layout(dir.path().join(name), index));
        let of = |layouts: [&PathBuf; 2]| digest_of_layouts(&layouts.map(Clone::clone)).unwrap();
        assert_eq!(of([&one, &two]), of([&copy, &two]));
        assert_ne!(of([&one, &two]), of([&one, &copy]));
        assert_ne!(of([&one, &two]), of([&two, &one]));
    }
}
