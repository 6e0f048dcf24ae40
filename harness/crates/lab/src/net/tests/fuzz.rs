//! Any frames from a guest, and any bytes on its cable. A panic would close the guest's port.

use futures::StreamExt;
use hickory_proto::rr::RecordType;
use muster_core::Impairment;
use smoltcp::wire::*;
use tokio::io::AsyncWriteExt;

use super::{
    ONE, POD, TWO, at,
    datagrams::{dhcp_request, dns_query, ntp_request},
    network,
    nic::{Nic, ping, segment},
    soon,
};
use crate::{
    fuzz::{Property, block_on},
    net::{
        address::{GATEWAY, MTU, VIP, mac},
        packet,
    },
};

/// Ends a frame in the input. Unlike a length, it survives damage to the frame.
const FRAME_END: u8 = 0xf5;
const MOST_FRAMES: usize = 16;
/// In place of the guest's own address, it keeps a frame from being repaired.
const AS_IT_IS: EthernetAddress = EthernetAddress([0; 6]);

/// The gateway goes on answering, and all that it says is well formed.
pub const FRAMES: Property = Property {
    name: "frames",
    check: |input| block_on(exchange(input)),
    seeds: || {
        let join = |frames: Vec<Vec<u8>>| frames.join(&FRAME_END);
        conversations().into_iter().map(join).collect()
    },
};

/// Whatever the framing, a neighbour is still served, and the port ends with its stream.
pub const CABLE: Property = Property {
    name: "cable",
    check: |input| {
        block_on(async {
            let network = network();
            let [mut nic, mut neighbour] = [ONE, TWO].map(|it| Nic::attach(&network, it));
            for piece in input.chunks(1 + input.len() / 3) {
                // The port may have closed already.
                drop(soon(nic.wire.get_mut().write_all(piece)).await);
                neighbour.drain().await;
            }
            drop(nic.wire.get_mut().shutdown().await);
            soon(
                nic.wire
                    .take_while(|it| std::future::ready(it.is_ok()))
                    .count(),
            )
            .await
                > 0
        })
    },
    seeds: || {
        let prefixed = |frame: Vec<u8>| [(frame.len() as u32).to_be_bytes().into(), frame].concat();
        let join = |frames: Vec<_>| frames.into_iter().flat_map(prefixed).collect();
        conversations().into_iter().map(join).collect()
    },
};

async fn exchange(input: &[u8]) -> bool {
    fastrand::seed(0);
    let network = network();
    network.impair(ONE, Impairment::PortRefused(6443));
    let _service = network.serve_posts(80, |_, _, _| {});
    let [mut nic, _neighbour] = [ONE, TWO].map(|it| Nic::attach(&network, it));
    let (mut sent, mut answers, mut first_sequence) = (Vec::new(), 0, TcpSeqNumber(0));
    for frame in input.split(|byte| *byte == FRAME_END).take(MOST_FRAMES) {
        let mut frame = frame.to_vec();
        repair(&mut frame, first_sequence);
        nic.send(&frame).await;
        sent.push(frame);
        for answer in nic.drain().await {
            assert!(answer.len() <= ETHERNET_HEADER_LEN + MTU);
            let rest = &answer[ETHERNET_HEADER_LEN..];
            let is_echo = sent.iter().any(|it| it.ends_with(rest));
            if !is_echo
                && EthernetFrame::new_unchecked(&answer).ethertype() == EthernetProtocol::Ipv4
            {
                first_sequence = inspect(rest).unwrap_or(first_sequence);
            }
            answers += 1;
        }
    }
    answers > 0
}

/// Returns the number of a SYN.
fn inspect(packet: &[u8]) -> Option<TcpSeqNumber> {
    let packet = Ipv4Packet::new_checked(packet).unwrap();
    assert!(packet.verify_checksum());
    let (from, to) = (packet.src_addr().into(), packet.dst_addr().into());
    match packet.next_header() {
        IpProtocol::Udp => assert!(
            UdpPacket::new_checked(packet.payload())
                .unwrap()
                .verify_checksum(&from, &to)
        ),
        IpProtocol::Icmp => assert!(
            Icmpv4Packet::new_checked(packet.payload())
                .unwrap()
                .verify_checksum()
        ),
        _ => {
            let segment = TcpPacket::new_checked(packet.payload()).unwrap();
            assert!(segment.verify_checksum(&from, &to));
            return segment.syn().then(|| segment.seq_number());
        }
    }
    None
}

/// Sets lengths and checksums, which chance cannot, and counts an ACK from the gateway's SYN.
fn repair(frame: &mut [u8], first_sequence: TcpSeqNumber) -> Option<()> {
    let mut frame = EthernetFrame::new_checked(frame).ok()?;
    let length = u16::try_from(frame.payload_mut().len()).ok()?;
    let is_ip =
        frame.ethertype() == EthernetProtocol::Ipv4 && usize::from(length) >= IPV4_HEADER_LEN;
    if !is_ip || frame.src_addr() == AS_IT_IS {
        return None;
    }
    let mut packet = Ipv4Packet::new_unchecked(frame.payload_mut());
    packet.set_total_len(length);
    packet.check_len().ok()?;
    packet.fill_checksum();
    let (from, to) = (packet.src_addr().into(), packet.dst_addr().into());
    let (protocol, payload) = (packet.next_header(), packet.payload_mut());
    match (protocol, payload.len()) {
        (IpProtocol::Udp, length @ UDP_HEADER_LEN..) => {
            let mut datagram = UdpPacket::new_unchecked(payload);
            datagram.set_len(length as u16);
            datagram.fill_checksum(&from, &to);
        }
        (IpProtocol::Tcp, _) => {
            let mut segment = TcpPacket::new_checked(payload).ok()?;
            segment.set_ack_number(TcpSeqNumber(
                first_sequence.0.wrapping_add(segment.ack_number().0),
            ));
            segment.fill_checksum(&from, &to);
        }
        _ => Icmpv4Packet::new_checked(payload).ok()?.fill_checksum(),
    }
    Some(())
}

fn conversations() -> Vec<Vec<Vec<u8>>> {
    let frame = |packet: Vec<u8>| [&mac(GATEWAY).0.0[..], &mac(ONE).0.0, &[8, 0], &packet].concat();
    let (from, web) = (at(ONE, 4000), at(GATEWAY, 80));
    let udp = |to, port, payload: &[u8]| frame(packet::udp(from, at(to, port), payload));
    let arp = |from| {
        packet::arp(
            ArpOperation::Request,
            from,
            GATEWAY,
            EthernetAddress::BROADCAST,
        )
    };
    let post = b"POST /a HTTP/1.1\r\ncontent-length: 1\r\n\r\nb";
    let after_syn = |offset: usize, payload: &[u8], is_last| {
        frame(segment(from, web, payload, |segment| {
            segment.set_seq_number(TcpSeqNumber(1) + offset);
            segment.set_ack_number(TcpSeqNumber(1));
            segment.set_syn(false);
            segment.set_ack(true);
            segment.set_fin(is_last);
        }))
    };
    let options = [2, 4, 5, 180, 4, 2, 3, 3, 7, 1, 1, 1];
    let syn = |to| frame(segment(from, to, &options, |it| it.set_header_len(32)));
    vec![
        vec![arp(VIP), udp(VIP, 1, b"a"), arp(ONE)],
        vec![udp(
            GATEWAY,
            67,
            &dhcp_request(DhcpMessageType::Request, ONE),
        )],
        vec![udp(GATEWAY, 53, &dns_query("node-11.", RecordType::A))],
        vec![udp(GATEWAY, 123, &ntp_request())],
        vec![udp(POD, 1, b"a"), udp([192, 0, 2, 1].into(), 1, b"a")],
        vec![
            frame(ping(ONE, b"a")),
            syn(at(TWO, 6443)),
            syn(at(GATEWAY, 1)),
        ],
        vec![
            syn(web),
            after_syn(0, post, false),
            after_syn(post.len(), b"", true),
        ],
    ]
}
