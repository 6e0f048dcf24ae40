//! Serves a packed chart inside the lab, and describes it to Flux as an ExternalArtifact.

use std::{convert::Infallible, net::SocketAddrV4, sync::OnceLock};

use anyhow::Result;
use bytes::Bytes;
use http_body_util::Full;
use hyper::{Response, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use kube::api::{Patch, PatchParams};
use muster_collect::api::plain;
use muster_scenario::ReleaseId;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use crate::{
    cluster::ClusterApi,
    net::{
        Network, Service,
        address::{CHART_PORT, GATEWAY},
    },
};

const VERSION: &str = "source.toolkit.fluxcd.io/v1";
const KIND: &str = "ExternalArtifact";
const ADDRESS: SocketAddrV4 = SocketAddrV4::new(GATEWAY, CHART_PORT);

/// It serves only the latest chart, which Flux checks against the digest.
#[derive(Default)]
pub struct Artifacts {
    latest: watch::Sender<Bytes>,
    server: OnceLock<Service>,
}

impl Artifacts {
    /// Returns what a HelmRelease refers to it by.
    pub async fn publish(
        &self,
        network: &Network,
        cluster: &ClusterApi,
        release: &ReleaseId,
        archive: Vec<u8>,
    ) -> Result<Value> {
        let sha256 = format!("{:x}", Sha256::digest(&archive));
        self.latest.send_replace(archive.into());
        self.server
            .get_or_init(|| serve(network, self.latest.subscribe()));

        // Each chart has a name of its own, so that a release takes it and its values in one change.
        let name = format!("{}-{sha256:.12}", release.name);
        let metadata = json!({"name": name, "namespace": release.namespace});
        let object = json!({"apiVersion": VERSION, "kind": KIND, "metadata": metadata, "spec": {}});
        cluster.apply(&object).await.map_err(|it| it.source)?;
        let status = Patch::Merge(json!({"status": {"artifact": {
            "url": format!("http://{ADDRESS}/{name}.tgz"),
            "path": format!("{name}.tgz"),
            "digest": format!("sha256:{sha256}"),
            "revision": format!("sha256:{sha256}"),
            "lastUpdateTime": format!("{:.0}", jiff::Timestamp::now()),
        }}}));
        let artifacts = cluster.namespaced(VERSION, KIND, &release.namespace);
        let patched = artifacts
            .patch_status(&name, &PatchParams::default(), &status)
            .await;
        patched.map_err(|it| plain(it).source)?;
        Ok(json!({"kind": KIND, "name": name}))
    }
}

fn serve(network: &Network, latest: watch::Receiver<Bytes>) -> Service {
    network.serve(ADDRESS, |stream| async move {
        let respond = service_fn(|_| {
            let body = Full::new(latest.borrow().clone());
            std::future::ready(Ok::<_, Infallible>(Response::new(body)))
        });
        // No keep-alive: a connection that idles in a snapshot is dead when the guest is restored.
        let mut server = http1::Builder::new();
        server
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), respond)
            .await
    })
}
