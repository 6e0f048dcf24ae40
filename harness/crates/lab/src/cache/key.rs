//! A digest of everything that shaped a snapshot.

use include_dir::{Dir, DirEntry};
use sha2::{Digest, Sha256};

#[derive(Default)]
pub struct Key(Sha256);

impl Key {
    pub fn into_hex(self) -> String {
        format!("{:.24x}", self.0.finalize())
    }

    pub fn add(&mut self, parts: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        for part in parts {
            // The length keeps `ab`, `c` apart from `a`, `bc`.
            self.0.update(part.as_ref().len().to_le_bytes());
            self.0.update(part);
        }
    }

    pub fn add_tree(&mut self, tree: &Dir) {
        for entry in tree.entries() {
            match entry {
                DirEntry::Dir(dir) => self.add_tree(dir),
                DirEntry::File(file) => {
                    self.add([file.path().as_os_str().as_encoded_bytes(), file.contents()])
                }
            }
        }
    }
}
