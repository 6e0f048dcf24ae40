//! Relays TCP to a backend in the lab: from the host's loopback, or from guests.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, SocketAddrV4},
    sync::Arc,
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::watch,
};

use super::{
    address::{self, GATEWAY},
    service::Service,
    tcp::{LabStream, Tcp},
};

const RELAY_BUFFER: usize = 32 << 10;
/// Accepting fails for as long as the process is out of descriptors.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// Where connections go at present, if anywhere. The last value outlives its sender.
pub type Backend = watch::Receiver<Option<SocketAddrV4>>;

/// A loopback port that leads into the lab. Dropping it closes the port and its connections.
#[derive(Debug)]
pub struct Forward {
    address: SocketAddr,
    _service: Service,
}

impl Forward {
    /// Where clients on the host connect.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

/// Relays connections to a new loopback port, and hangs up on those that `admits` does not.
pub async fn forward(
    tcp: Arc<Tcp>,
    service: Service,
    admits: fn(&TcpStream) -> bool,
    to: Backend,
) -> io::Result<Forward> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    let scope = service.scope();
    service.scope().spawn(async move {
        loop {
            match listener.accept().await {
                Ok((client, _)) if !admits(&client) => {}
                Ok((client, _)) => scope.spawn(relay_host(tcp.clone(), client, to.clone())),
                Err(_) => tokio::time::sleep(ACCEPT_RETRY).await,
            }
        }
    });
    Ok(Forward {
        address,
        _service: service,
    })
}

/// Relays guests' connections to `front`.
pub fn balance(tcp: &Arc<Tcp>, service: Service, front: SocketAddrV4, to: Backend) -> Service {
    let (dialer, current) = (tcp.clone(), to.clone());
    let has_backend = move || current.borrow().is_some();
    service.listen(tcp, front, has_backend, |client| {
        relay_guest(dialer, client, to)
    })
}

async fn relay_host(tcp: Arc<Tcp>, mut client: TcpStream, mut to: Backend) {
    // This only saves time, so the relay goes ahead without it.
    let _ = client.set_nodelay(true);
    tokio::select! {
        _ = relay(&tcp, &mut client, GATEWAY, to.clone()) => {}
        Ok(_) = to.wait_for(Option::is_none) => {}
    }
}

async fn relay_guest(tcp: Arc<Tcp>, mut client: LabStream, to: Backend) {
    let source = match *client.peer().ip() {
        node if address::is_guest(node) => address::proxied(node),
        _pod => GATEWAY,
    };
    if relay(&tcp, &mut client, source, to).await.is_err() {
        client.reset();
    }
}

async fn relay(
    tcp: &Arc<Tcp>,
    client: &mut (impl AsyncRead + AsyncWrite + Unpin),
    source: Ipv4Addr,
    mut to: Backend,
) -> io::Result<()> {
    let backend = to.borrow().ok_or(io::ErrorKind::NotConnected)?;
    let mut server = tokio::select! {
        server = tcp.connect(source, backend) => server?,
        // A pod that has gone never answers, and the client would wait minutes for it.
        Ok(_) = to.wait_for(|now| *now != Some(backend)) => {
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
    };
    tokio::io::copy_bidirectional_with_sizes(client, &mut server, RELAY_BUFFER, RELAY_BUFFER)
        .await
        .map(drop)
        .inspect_err(|_| server.reset())
}
