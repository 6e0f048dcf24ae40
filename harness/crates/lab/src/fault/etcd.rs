//! Faults of the etcd that the tenants share.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::undo::Applied;
use crate::{lab::Lab, tenant::datastore_address};

const ANSWER_LIMIT: u64 = 4096;

pub fn raise_quota_alarm() -> Applied {
    Applied::with_undo(async |lab| Ok(alarm(lab, "DEACTIVATE").await?))
        .finished_by(async |lab| Ok(alarm(lab, "ACTIVATE").await?))
}

async fn alarm(lab: &Lab, action: &str) -> Result<()> {
    let body = json!({"action": action, "alarm": "NOSPACE"}).to_string();
    let request = format!(
        "POST /v3/maintenance/alarm HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut etcd = lab
        .context
        .network
        .connect(datastore_address())
        .await
        .context("cannot reach etcd")?;
    etcd.write_all(request.as_bytes()).await?;
    let mut answer = String::new();
    etcd.take(ANSWER_LIMIT).read_to_string(&mut answer).await?;
    ensure!(
        answer.starts_with("HTTP/1.0 200"),
        "etcd answers {answer:?}"
    );
    Ok(())
}
