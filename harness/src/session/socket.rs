//! The control socket. It lies in the lab's scratch directory, which only its owner can enter.

use std::{
    fs::File,
    io,
    os::fd::AsRawFd,
    path::{Path, PathBuf},
};

use tokio::net::{UnixListener, UnixStream};

const NAME: &str = "control.sock";

pub fn listen(scratch: &Path) -> io::Result<UnixListener> {
    UnixListener::bind(short_path(&File::open(scratch)?))
}

pub async fn connect(scratch: &Path) -> io::Result<UnixStream> {
    let dir = File::open(scratch)?;
    UnixStream::connect(short_path(&dir)).await
}

/// A socket's address has room for 107 bytes, which a cache's path may exceed.
fn short_path(dir: &File) -> PathBuf {
    format!("/proc/self/fd/{}/{NAME}", dir.as_raw_fd()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_dir_may_have_any_name_and_length() {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("ü, ".repeat(50));
        std::fs::create_dir(&dir).unwrap();
        assert!(connect(&dir).await.is_err());
        let _listener = listen(&dir).unwrap();
        connect(&dir).await.unwrap();
        assert!(dir.join(NAME).exists());
    }
}
