//! What passes over the control socket: one request, then replies, each a line of JSON. Only the
//! keys typed at a shell follow a request.

use std::path::PathBuf;

use anyhow::{Context, Result};
use muster_core::{ErrorKind, NodeId};
use muster_lab::vm::Window;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt};

use super::Status;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Status,
    /// As it would stand in a scenario file in this directory.
    Step(String, PathBuf),
    Script(NodeId, String),
    Shell(NodeId, Window),
    Down,
}

/// Each but the two kinds of output is the last.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    Output(Vec<u8>),
    Stderr(Vec<u8>),
    Status(Box<Status>),
    Exit(u8),
    Error(ErrorKind, String),
}

pub async fn send(to: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> Result<()> {
    let line = serde_json::to_string(message)? + "\n";
    Ok(to.write_all(line.as_bytes()).await?)
}

pub async fn receive<T: DeserializeOwned>(from: &mut (impl AsyncBufRead + Unpin)) -> Result<T> {
    let line = from.lines().next_line().await.ok().flatten();
    serde_json::from_str(&line.context("the lab has shut down")?)
        .context("the lab is held by another version of muster")
}
