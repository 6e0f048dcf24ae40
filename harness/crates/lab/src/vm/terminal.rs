//! A console port, `hvc0` in the guest, on which a shell can have a real terminal. It needs no
//! network, so it works whatever has been done to the node's link.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::UnixStream,
    sync::Mutex,
    time::{Duration, sleep},
};

use super::agent::Agent;

/// The shell's last words may arrive after the news of its end.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Window {
    pub rows: u16,
    pub columns: u16,
}

pub struct Terminal(Mutex<UnixStream>);

impl Terminal {
    pub fn new(port: UnixStream) -> Terminal {
        Terminal(Mutex::new(port))
    }

    /// Connects `user` to a new shell until either ends. Returns the shell's exit code.
    pub async fn attach(
        &self,
        agent: &Agent,
        window: Window,
        user: &mut (impl AsyncRead + AsyncWrite + Unpin),
    ) -> Result<u8> {
        let mut port = self.0.try_lock().context("it has a shell open already")?;
        while port.try_read(&mut [0; 4096]).is_ok_and(|stale| stale > 0) {}
        let Window { rows, columns } = window;
        let shell = format!(
            "exec <>/dev/hvc0 >&0 2>&0; stty sane rows {rows} cols {columns}; cd /; \
             export TERM=xterm HOME=/ PS1='\\h:\\w# '; exec setsid -c sh -i"
        );
        let shell = agent.start(&shell).await?;
        let (mut from_guest, mut to_guest) = port.split();
        let (mut from_user, mut to_user) = tokio::io::split(user);
        let ends = async {
            let ran = agent.wait(shell).await;
            sleep(LAST_OUTPUT).await;
            ran
        };
        tokio::select! {
            ran = ends => return Ok(ran?.code),
            _ = tokio::io::copy(&mut from_guest, &mut to_user) => {}
            _ = tokio::io::copy(&mut from_user, &mut to_guest) => {}
        }
        Ok(agent.hang_up(shell).await?.code)
    }
}
