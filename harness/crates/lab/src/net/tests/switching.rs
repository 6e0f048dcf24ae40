//! Where frames go, and where they never go.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, TcpListener, UdpSocket},
};

use futures::StreamExt;
use smoltcp::wire::*;

use super::{
    ONE, POD, TWO, at, network,
    nic::{Nic, segment},
    noise, soon,
};
use crate::net::{
    address::{GATEWAY, MTU, TENANT, mac, proxied, unproxied},
    packet,
};

#[test]
fn addresses_map_both_ways() {
    assert_eq!(mac(ONE).to_string(), "52:54:0a:05:00:0b");
    assert_eq!(proxied(ONE), Ipv4Addr::new(10, 5, 1, 11));
    assert_eq!([proxied(ONE), ONE, POD].map(unproxied), [ONE, ONE, POD]);
}

#[tokio::test]
async fn frames_reach_their_addressee_and_broadcasts_everyone_else() {
    let network = network();
    let [mut one, mut two, mut third] =
        [ONE, TWO, Ipv4Addr::new(10, 5, 0, 13)].map(|at| Nic::attach(&network, at));
    let frames = [mac(TWO).0, EthernetAddress::BROADCAST]
        .map(|to| one.frame(to, EthernetProtocol::Ipv6, &noise(MTU)));
    one.send(&frames[0]).await;
    one.send(&frames[1]).await;
    assert!(one.drain().await.is_empty());
    assert_eq!(two.drain().await, frames);
    assert_eq!(third.drain().await, frames[1..]);
}

#[tokio::test]
async fn the_gateway_routes_to_pods_and_to_announced_addresses() {
    let network = network();
    let [mut one, mut two] = [ONE, TWO].map(|at| Nic::attach(&network, at));
    let vip = Ipv4Addr::new(10, 5, 0, 200);
    let mut announcement = packet::arp(ArpOperation::Request, vip, vip, EthernetAddress::BROADCAST);
    EthernetFrame::new_unchecked(&mut announcement).set_src_addr(mac(TWO).0);
    two.send(&announcement).await;
    assert_eq!(one.receive().await, announcement);
    for destination in [POD, vip] {
        let packet = packet::udp(at(ONE, 1), at(destination, 2), b"hello");
        one.send_to_gateway(&packet).await;
        assert_eq!(two.receive_ip().await.into_inner(), packet);
    }
    assert_eq!(network.sealed_off(), 0);
}

#[tokio::test]
async fn a_packet_for_an_outside_address_ends_in_the_switch() {
    let host_udp = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let host_tcp = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let udp_port = host_udp.local_addr().unwrap().port();
    let tcp_port = host_tcp.local_addr().unwrap().port();
    let network = network();
    let [mut one, mut two] = [ONE, TWO].map(|at| Nic::attach(&network, at));

    for outside in [Ipv4Addr::LOCALHOST, Ipv4Addr::new(192, 0, 2, 1)] {
        let datagram = packet::udp(at(ONE, 4000), at(outside, udp_port), b"let me out");
        let syn = segment(at(ONE, 4000), at(outside, tcp_port), b"", |_| {});
        for packet in [datagram, syn] {
            one.send_to_gateway(&packet).await;
            let error = one.receive_payload(IpProtocol::Icmp).await;
            assert_eq!(error[..2], [3, 9], "unreachable: network prohibited");
            assert_eq!(error[8..], packet[..28]);
        }
    }

    assert_eq!(network.sealed_off(), 4);
    assert!(two.drain().await.is_empty());
    host_udp.set_nonblocking(true).unwrap();
    host_tcp.set_nonblocking(true).unwrap();
    assert_eq!(
        host_udp.recv(&mut [0]).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
    assert_eq!(host_tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn a_stalled_guest_keeps_a_bounded_backlog_and_holds_up_nobody() {
    let network = network();
    let [mut one, mut stalled] = [ONE, TWO].map(|at| Nic::attach(&network, at));
    let frame = one.frame(mac(TWO).0, EthernetProtocol::Ipv6, &noise(MTU));
    for _ in 0..2000 {
        one.send(&frame).await;
    }
    assert!(one.drain().await.is_empty());
    for _ in 0..450 {
        assert_eq!(stalled.receive().await, frame);
    }
    assert!(stalled.drain().await.len() < 550);
}

#[tokio::test]
async fn a_port_closes_when_it_is_replaced_or_the_network_is_dropped() {
    let network = network();
    let [mut old, mut new] = [ONE, ONE].map(|at| Nic::attach(&network, at));
    assert!(soon(old.wire.next()).await.is_none());
    assert!(new.drain().await.is_empty());
    drop(network);
    assert!(soon(new.wire.next()).await.is_none());
}

#[tokio::test]
async fn only_a_guests_address_can_be_attached() {
    for address in [GATEWAY, TENANT, POD] {
        let error = network().attach("node", address).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
    }
}
