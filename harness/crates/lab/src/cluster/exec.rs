//! Runs a command in a pod.

use anyhow::{Context, anyhow};
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, api::AttachParams};
use muster_collect::{api::plain, pods::why_unready};
use muster_core::{Error, Result};
use muster_scenario::Exec;
use tokio::io::{self, AsyncRead, AsyncReadExt};

use super::ClusterApi;

/// Of each stream.
const OUTPUT_LIMIT: u64 = 1 << 20;

pub struct Ran {
    /// Standard output, then standard error.
    pub output: String,
    /// Why it did not succeed.
    pub failure: Option<String>,
}

impl ClusterApi {
    pub async fn exec(&self, exec: &Exec) -> Result<Ran> {
        let pods = Api::<Pod>::namespaced(self.direct.clone(), &exec.namespace);
        // A refused upgrade of the connection comes without its reason.
        let pod = pods.get(&exec.pod).await.map_err(plain)?;
        let names: Vec<_> = (pod.spec.iter().flat_map(|it| &it.containers))
            .map(|it| &*it.name)
            .collect();
        if exec
            .container
            .as_ref()
            .map_or(names.len() > 1, |it| !names.contains(&it.as_str()))
        {
            let names = names.join(", ");
            return Err(Error::failed(anyhow!(
                "`container` has to be one of the pod's: {names}"
            )));
        }
        let streams = AttachParams {
            container: exec.container.clone(),
            ..AttachParams::default()
        };
        let mut process = pods
            .exec(&exec.pod, &exec.command, &streams)
            .await
            .map_err(|error| {
                let why = why_unready(&pod).map(|why| anyhow!("the pod {why}"));
                why.map_or_else(|| plain(error), Error::failed)
            })?;
        let status = process.take_status().context("the command has no status")?;
        let (stdout, stderr, status) = tokio::join!(
            start_of(process.stdout()),
            start_of(process.stderr()),
            status
        );
        let status = status.context("the connection to the pod broke")?;
        Ok(Ran {
            output: String::from_utf8_lossy(&[stdout?, stderr?].concat()).into_owned(),
            failure: (status.status.as_deref() != Some("Success"))
                .then(|| status.message.unwrap_or_default()),
        })
    }
}

/// Reads to the end, or the command could not finish.
async fn start_of(stream: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut kept = Vec::new();
    if let Some(mut stream) = stream {
        (&mut stream)
            .take(OUTPUT_LIMIT)
            .read_to_end(&mut kept)
            .await?;
        io::copy(&mut stream, &mut io::sink()).await?;
    }
    Ok(kept)
}
