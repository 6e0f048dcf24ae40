//! A guest that sends and receives single frames.

use std::net::{Ipv4Addr, SocketAddrV4};

use bytes::Bytes;
use futures::{SinkExt, StreamExt};
use smoltcp::{phy::ChecksumCapabilities, wire::*};
use tokio::net::UnixStream;
use tokio_util::codec::{Framed, LengthDelimitedCodec};

use super::{at, soon};
use crate::net::{
    Network,
    address::{GATEWAY, mac},
    packet,
};

pub struct Nic {
    pub address: Ipv4Addr,
    pub wire: Framed<UnixStream, LengthDelimitedCodec>,
}

impl Nic {
    pub fn attach(network: &Network, address: Ipv4Addr) -> Self {
        let hostname = format!("node-{}", address.octets()[3]);
        let end = std::os::unix::net::UnixStream::from(network.attach(&hostname, address).unwrap());
        end.set_nonblocking(true).unwrap();
        let wire = Framed::new(
            UnixStream::from_std(end).unwrap(),
            LengthDelimitedCodec::new(),
        );
        Self { address, wire }
    }

    pub fn frame(&self, to: EthernetAddress, kind: EthernetProtocol, payload: &[u8]) -> Vec<u8> {
        let kind = u16::from(kind).to_be_bytes();
        [&to.0[..], &mac(self.address).0.0, &kind, payload].concat()
    }

    pub async fn send(&mut self, frame: &[u8]) {
        let frame = Bytes::copy_from_slice(frame);
        soon(self.wire.send(frame)).await.unwrap();
    }

    pub async fn send_to_gateway(&mut self, packet: &[u8]) {
        let frame = self.frame(mac(GATEWAY).0, EthernetProtocol::Ipv4, packet);
        self.send(&frame).await;
    }

    pub async fn receive(&mut self) -> Vec<u8> {
        soon(self.wire.next()).await.unwrap().unwrap().to_vec()
    }

    pub async fn receive_ip(&mut self) -> Ipv4Packet<Vec<u8>> {
        let frame = EthernetFrame::new_checked(self.receive().await).unwrap();
        assert_eq!(frame.dst_addr(), mac(self.address).0);
        Ipv4Packet::new_checked(frame.into_inner().split_off(ETHERNET_HEADER_LEN)).unwrap()
    }

    pub async fn receive_payload(&mut self, protocol: IpProtocol) -> Vec<u8> {
        let mut packet = self.receive_ip().await;
        assert_eq!(packet.next_header(), protocol);
        packet.payload_mut().to_vec()
    }

    /// Sends the gateway a datagram and returns the answer.
    pub async fn ask(&mut self, port: u16, request: &[u8]) -> Vec<u8> {
        let request = packet::udp(at(self.address, 4000), at(GATEWAY, port), request);
        self.send_to_gateway(&request).await;
        let mut datagram = self.receive_payload(IpProtocol::Udp).await;
        datagram.split_off(UDP_HEADER_LEN)
    }

    /// Pings the gateway, and returns the frames that came before its reply.
    pub async fn drain(&mut self) -> Vec<Vec<u8>> {
        let data = fastrand::u128(..).to_be_bytes();
        self.send_to_gateway(&ping(self.address, &data)).await;
        let mut earlier = Vec::new();
        loop {
            match self.receive().await {
                reply if reply.ends_with(&data) => return earlier,
                frame => earlier.push(frame),
            }
        }
    }
}

pub fn ping(from: Ipv4Addr, data: &[u8]) -> Vec<u8> {
    let (ident, seq_no) = (1, 1);
    let ping = Icmpv4Repr::EchoRequest {
        ident,
        seq_no,
        data,
    };
    let mut message = vec![0; ping.buffer_len()];
    ping.emit(
        &mut Icmpv4Packet::new_unchecked(&mut message),
        &ChecksumCapabilities::default(),
    );
    packet::ipv4(from, GATEWAY, IpProtocol::Icmp, &message)
}

/// A packet with a SYN, or with whatever `edit` makes of that.
pub fn segment(
    from: SocketAddrV4,
    to: SocketAddrV4,
    payload: &[u8],
    edit: impl FnOnce(&mut TcpPacket<Vec<u8>>),
) -> Vec<u8> {
    let mut segment = TcpPacket::new_unchecked([&[0; TCP_HEADER_LEN], payload].concat());
    segment.set_src_port(from.port());
    segment.set_dst_port(to.port());
    segment.set_header_len(TCP_HEADER_LEN as u8);
    segment.set_window_len(u16::MAX);
    segment.set_syn(true);
    edit(&mut segment);
    segment.fill_checksum(&(*from.ip()).into(), &(*to.ip()).into());
    packet::ipv4(*from.ip(), *to.ip(), IpProtocol::Tcp, segment.as_ref())
}
