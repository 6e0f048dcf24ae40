//! A file system in memory. It has no owners or times, so every archive of it is reproducible.

use std::collections::BTreeMap;

pub enum Node {
    Dir { mode: u16 },
    File { mode: u16, bytes: Vec<u8> },
    Symlink { target: String },
}

/// Paths are relative. Parent directories appear by themselves, and a later node replaces an earlier.
#[derive(Default)]
pub struct Tree {
    nodes: BTreeMap<String, Node>,
}

impl Tree {
    pub fn dir(&mut self, path: &str) {
        self.insert(path, Node::Dir { mode: 0o755 });
    }

    /// Adds `/tmp`, in which anyone may write.
    pub fn tmp(&mut self) {
        self.insert("tmp", Node::Dir { mode: 0o1777 });
    }

    pub fn file(&mut self, path: &str, bytes: Vec<u8>) {
        self.insert(path, Node::File { mode: 0o644, bytes });
    }

    pub fn binary(&mut self, path: &str, bytes: Vec<u8>) {
        self.insert(path, Node::File { mode: 0o755, bytes });
    }

    pub fn symlink(&mut self, path: &str, target: &str) {
        let target = target.to_owned();
        self.insert(path, Node::Symlink { target });
    }

    pub fn contains(&self, path: &str) -> bool {
        self.nodes.contains_key(path)
    }

    /// Each directory comes before its contents.
    pub fn nodes(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.nodes.iter().map(|(path, node)| (path.as_str(), node))
    }

    fn insert(&mut self, path: &str, node: Node) {
        if let Some((parent, _)) = path.rsplit_once('/')
            && !self.contains(parent)
        {
            self.dir(parent);
        }
        self.nodes.insert(path.to_owned(), node);
    }
}
