//! TCP: the gateway's own connections, forwards and balancing.

use std::{io::ErrorKind, time::Duration};

use futures::FutureExt;
use smoltcp::wire::{IpProtocol, TcpPacket, TcpSeqNumber};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
    sync::watch,
};

use super::{
    ONE, POD, TWO, at, network,
    nic::{Nic, segment},
    noise, pod_on, soon,
    stack::Guest,
};
use crate::net::{
    LabStream, Network,
    address::{GATEWAY, TENANT, proxied},
};

/// Connects to port 80 of `nic`, which completes the handshake and then says nothing.
async fn connect_to(nic: &mut Nic, network: &Network) -> LabStream {
    let server = at(nic.address, 80);
    let answer = async {
        let syn = TcpPacket::new_unchecked(nic.receive_payload(IpProtocol::Tcp).await);
        let syn_ack = segment(server, at(GATEWAY, syn.src_port()), b"", |reply| {
            reply.set_ack(true);
            reply.set_ack_number(syn.seq_number() + 1);
        });
        nic.send_to_gateway(&syn_ack).await;
    };
    tokio::join!(network.connect(server), answer).0.unwrap()
}

async fn call(mut stream: impl AsyncRead + AsyncWrite + Unpin, request: &[u8]) -> Vec<u8> {
    stream.write_all(request).await.unwrap();
    stream.shutdown().await.unwrap();
    let mut reply = Vec::new();
    stream.read_to_end(&mut reply).await.unwrap();
    reply
}

#[tokio::test]
async fn connecting_fails_with_the_reason() {
    let network = network();
    let mut guest = Guest::attach(&network, ONE);
    for (to, reason) in [
        (ONE, ErrorKind::ConnectionRefused),
        (POD, ErrorKind::HostUnreachable),
    ] {
        tokio::select! {
            outcome = network.connect(at(to, 80)) => assert_eq!(outcome.unwrap_err().kind(), reason),
            () = guest.idle() => {}
        }
    }
}

#[tokio::test]
async fn connections_are_capped_and_cancelling_frees_them() {
    let network = network();
    let _silent = Nic::attach(&network, ONE);
    let mut waiting = Vec::new();
    for _ in 0..512 {
        let mut attempt = Box::pin(network.connect(at(ONE, 80)));
        assert!((&mut attempt).now_or_never().is_none());
        waiting.push(attempt);
    }
    let is_refused = || network.connect(at(ONE, 80)).now_or_never().is_some();
    assert!(is_refused());
    drop(waiting);
    soon(async {
        while is_refused() {
            tokio::task::yield_now().await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_dead_peer_times_out() {
    let network = network();
    let mut nic = Nic::attach(&network, ONE);
    let mut stream = connect_to(&mut nic, &network).await;
    tokio::time::pause();
    let start = tokio::time::Instant::now();
    let read = tokio::time::timeout(Duration::from_secs(200), stream.read_u8()).await;
    assert_eq!(
        read.unwrap().unwrap_err().kind(),
        ErrorKind::ConnectionReset
    );
    assert!(start.elapsed() > Duration::from_secs(120));
}

#[tokio::test]
async fn a_stream_fails_when_its_network_is_dropped() {
    let network = network();
    let mut nic = Nic::attach(&network, ONE);
    let mut stream = connect_to(&mut nic, &network).await;
    drop(network);
    assert_eq!(
        soon(stream.read_u8()).await.unwrap_err().kind(),
        ErrorKind::ConnectionReset
    );
}

#[tokio::test]
async fn a_restored_guests_old_connection_is_reset() {
    let network = network();
    let _service = network.serve_posts(80, |_, _, _| {});
    let mut nic = Nic::attach(&network, ONE);
    let stale = segment(at(ONE, 4000), at(GATEWAY, 80), b"more", |segment| {
        segment.set_syn(false);
        segment.set_ack(true);
        segment.set_ack_number(TcpSeqNumber(1234));
    });
    nic.send_to_gateway(&stale).await;
    let reply = TcpPacket::new_unchecked(nic.receive_payload(IpProtocol::Tcp).await);
    assert_eq!(
        (reply.rst(), reply.seq_number()),
        (true, TcpSeqNumber(1234))
    );
}

#[tokio::test]
async fn a_forward_follows_its_backend() {
    let network = network();
    let mut guest = Guest::attach(&network, TWO);
    let (backend, watched) = watch::channel(None);
    let forward = network.forward(watched).await.unwrap();
    assert!(forward.address().ip().is_loopback());
    let mut early = TcpStream::connect(forward.address()).await.unwrap();
    assert_eq!(soon(early.read(&mut [0])).await.unwrap(), 0);

    backend.send_replace(Some(at(POD, 6443)));
    drop(backend);
    let request = noise(1 << 20);
    let client = TcpStream::connect(forward.address()).await.unwrap();
    let (reply, peer) = tokio::join!(soon(call(client, &request)), guest.echo(6443));
    assert!(reply == request);
    assert_eq!(peer, GATEWAY);
}

#[tokio::test]
async fn a_forward_hangs_up_on_a_client_that_it_does_not_admit() {
    let network = network();
    let _guest = Guest::attach(&network, TWO);
    let (_backend, watched) = watch::channel(Some(at(TWO, 50000)));
    let forward = network.forward_for(|_| false, watched).await.unwrap();
    let mut client = TcpStream::connect(forward.address()).await.unwrap();
    assert_eq!(soon(client.read(&mut [0])).await.unwrap(), 0);
}

#[tokio::test]
async fn a_balancer_shows_the_backend_which_node_is_calling() {
    let network = network();
    network.route("10.244.11.0/24".parse().unwrap(), ONE);
    let [mut client, mut server] = [ONE, TWO].map(|at| Guest::attach(&network, at));
    let (front, request) = (at(TENANT, 6443), noise(1 << 20));
    let _service = network.balance(front, watch::channel(Some(at(POD, 443))).1);
    for (from, seen_as) in [(ONE, proxied(ONE)), (pod_on(ONE), GATEWAY)] {
        let (reply, peer) = tokio::join!(client.call(from, front, &request), server.echo(443));
        assert!(reply.unwrap() == request);
        assert_eq!(peer, seen_as);
    }
}

#[tokio::test]
async fn a_balancer_resets_the_syn_without_a_backend_or_once_dropped() {
    let network = network();
    let mut nic = Nic::attach(&network, ONE);
    let mut is_reset = async |port| {
        nic.send_to_gateway(&segment(at(ONE, port), at(TENANT, 6443), b"", |_| {}))
            .await;
        TcpPacket::new_unchecked(nic.receive_payload(IpProtocol::Tcp).await).rst()
    };
    let (backend, watched) = watch::channel(None);
    let service = network.balance(at(TENANT, 6443), watched);
    assert!(is_reset(4000).await);
    backend.send_replace(Some(at(POD, 443)));
    assert!(!is_reset(4001).await);
    drop(service);
    assert!(is_reset(4002).await);
}
