//! A Kubernetes client for a lab, on which neither the environment nor a back-off has any effect.

use anyhow::Result;
use kube::{
    Client, Config,
    client::{ClientBuilder, retry::RetryPolicy},
    config::{KubeConfigOptions, Kubeconfig},
};
use muster_collect::watch::RETRY;
use tower::{buffer::BufferLayer, retry::RetryLayer};

/// How often a request is repeated while an API server says that it is busy or starting.
const REPEATS: u32 = 100;
const QUEUED_REQUESTS: usize = 1024;

/// `kubeconfig` is JSON.
pub async fn open(kubeconfig: &str) -> Result<Client> {
    let steady = RetryPolicy::new(RETRY, RETRY, REPEATS, false)?;
    Ok(ClientBuilder::try_from(config(kubeconfig).await?)?
        .with_layer(&BufferLayer::new(QUEUED_REQUESTS))
        .with_layer(&RetryLayer::new(steady))
        .build())
}

/// For requests to which "too many requests" is an answer.
pub async fn open_without_repeats(kubeconfig: &str) -> Result<Client> {
    Ok(config(kubeconfig).await?.try_into()?)
}

async fn config(kubeconfig: &str) -> Result<Config> {
    let mut kubeconfig: Kubeconfig = serde_json::from_str(kubeconfig)?;
    // With no proxy in the file, the crate parses HTTPS_PROXY, and may fail at that.
    for cluster in (kubeconfig.clusters.iter_mut()).filter_map(|it| it.cluster.as_mut()) {
        cluster.proxy_url.clone_from(&cluster.server);
    }
    let options = KubeConfigOptions::default();
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &options).await?;
    config.proxy_url = None;
    // The crate's pauses grow to minutes, which would count as a node's own delay.
    config.default_retry = false;
    Ok(config)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;
    use tokio::{
        io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
        net::TcpListener,
    };

    use super::*;

    #[tokio::test]
    async fn a_busy_server_is_asked_again_without_the_pause_that_it_asks_for() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async move {
            for status in ["429 Busy", "503 Starting", "200 OK"] {
                let mut client = BufReader::new(listener.accept().await.unwrap().0);
                while client.read_line(&mut String::new()).await.unwrap() > "\r\n".len() {}
                let answer = format!(
                    "HTTP/1.1 {status}\r\nRetry-After: 600\r\nConnection: close\r\n\r\n{status}"
                );
                client.write_all(answer.as_bytes()).await.unwrap();
            }
        });
        let kubeconfig = json!({
            "clusters": [{"name": "lab", "cluster": {"server": server}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab"}}],
            "current-context": "lab",
        });
        let client = open(&kubeconfig.to_string()).await.unwrap();
        let request = hyper::Request::get("/").body(Vec::new()).unwrap();
        let answer = tokio::time::timeout(Duration::from_secs(30), client.request_text(request));
        assert_eq!(answer.await.unwrap().unwrap(), "200 OK");
    }
}
