//! Real API servers on the loopback address. With no controller and no kubelet, nothing in them runs.

use std::{
    fs::{self, File},
    net::TcpListener,
    process::{Child, Command},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use muster_images::Tool;
use serde_json::json;

use crate::desk::{Desk, tool};

/// Their tokens. The second may do nothing, until a test lets it.
pub const ADMIN: &str = "the-administrators-token";
pub const GUEST: &str = "the-guests-token";
const START_LIMIT: Duration = Duration::from_secs(300);

/// What an API server presents, and its CA, as PEM.
pub struct Serving {
    pub ca: String,
    pub certificate: String,
    pub key: String,
}

pub struct Servers {
    store: String,
    running: Vec<Child>,
}

pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

impl Serving {
    pub fn self_signed() -> Result<Serving> {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
        Ok(Serving {
            ca: made.cert.pem(),
            certificate: made.cert.pem(),
            key: made.signing_key.serialize_pem(),
        })
    }
}

impl Servers {
    pub fn new(desk: &mut Desk) -> Result<Servers> {
        desk.secrets.extend([ADMIN, GUEST].map(str::to_owned));
        desk.write(
            "users",
            format!("{ADMIN},admin,1,system:masters\n{GUEST},guest,2\n"),
        )?;
        let mut servers = Servers {
            store: format!("http://127.0.0.1:{}", free_port()?),
            running: Vec::new(),
        };
        let flags = format!(
            "--listen-client-urls={0} --advertise-client-urls={0} --listen-peer-urls=http://127.0.0.1:{1}",
            servers.store,
            free_port()?
        );
        servers.spawn(desk, "etcd", Tool::Etcd, &flags)?;
        Ok(servers)
    }

    /// Writes the administrator's kubeconfig as `name`.
    pub fn start(&mut self, desk: &Desk, name: &str, serving: &Serving) -> Result<()> {
        let port = free_port()?;
        desk.write(&format!("{name}.crt"), &serving.certificate)?;
        desk.write(&format!("{name}.key"), &serving.key)?;
        let cluster = json!({
            "server": format!("https://127.0.0.1:{port}"),
            "certificate-authority-data": BASE64_STANDARD.encode(&serving.ca),
        });
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": {"token": ADMIN}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "current-context": name,
        });
        desk.write(name, kubeconfig.to_string())?;
        let flags = format!(
            "--etcd-servers={} --etcd-prefix=/{name} --secure-port={port} --bind-address=127.0.0.1 \
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --watch-cache=false \
             --tls-cert-file={name}.crt --tls-private-key-file={name}.key --token-auth-file=users \
             --service-account-key-file={name}.crt --service-account-signing-key-file={name}.key \
             --service-account-issuer=test --service-cluster-ip-range=10.96.0.0/16 \
             --authorization-mode=RBAC --enable-bootstrap-token-auth \
             --disable-admission-plugins=ServiceAccount",
            self.store
        );
        self.spawn(desk, name, Tool::KubeApiserver, &flags)?;
        let give_up = Instant::now() + START_LIMIT;
        while desk.shell(&format!(
            "kubectl --kubeconfig {name} get --raw /readyz || true"
        ))? != "ok"
        {
            let have_ended = self
                .running
                .iter_mut()
                .any(|it| !matches!(it.try_wait(), Ok(None)));
            let log = fs::read_to_string(desk.dir.join(format!("{name}.log")))?;
            ensure!(!have_ended && Instant::now() < give_up, "{log}");
            thread::sleep(Duration::from_millis(500));
        }
        Ok(())
    }

    pub fn stop_latest(&mut self) {
        if let Some(mut server) = self.running.pop() {
            _ = server.kill();
            _ = server.wait();
        }
    }

    fn spawn(&mut self, desk: &Desk, name: &str, binary: Tool, flags: &str) -> Result<()> {
        let server = Command::new(tool(binary)?)
            .args(flags.split(' '))
            .env_clear()
            .current_dir(&desk.dir)
            .stderr(File::create(desk.dir.join(format!("{name}.log")))?)
            .spawn()?;
        self.running.push(server);
        Ok(())
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        while !self.running.is_empty() {
            self.stop_latest();
        }
    }
}
