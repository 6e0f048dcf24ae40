//! Seeded nonsense from a guest. A panic while handling it would close the guest's port.

use fastrand::Rng;
use futures::StreamExt;
use hickory_proto::rr::RecordType;
use smoltcp::wire::*;
use tokio::io::AsyncWriteExt;

use super::{
    ONE, POD, at,
    datagrams::{dhcp_request, dns_query, ntp_request},
    network,
    nic::{Nic, ping, segment},
    noise, soon,
};
use crate::net::{
    address::{GATEWAY, mac},
    packet,
};

const SEEDS: u64 = 200;

fn damaged(random: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let place = random.usize(..bytes.len());
        bytes[place] = [0, 255, random.u8(..)][random.usize(..3)];
    }
    if random.u8(..4) == 0 {
        bytes.truncate(random.usize(..bytes.len()));
    }
    bytes
}

#[tokio::test]
async fn damaged_frames_leave_the_gateway_answering() {
    let network = network();
    let _service = network.serve_posts(80, |_, _, _| {});
    let mut nic = Nic::attach(&network, ONE);
    let from = at(ONE, 4000);
    let requests = [
        (67, dhcp_request(DhcpMessageType::Request, ONE)),
        (53, dns_query("node-11.", RecordType::A)),
        (123, ntp_request()),
    ];
    let packets = [
        ping(ONE, b"data"),
        segment(from, at(GATEWAY, 80), b"", |_| {}),
        packet::udp(from, at(POD, 53), b"data"),
    ];
    let arp = packet::arp(
        ArpOperation::Request,
        ONE,
        GATEWAY,
        EthernetAddress::BROADCAST,
    );
    for seed in 0..SEEDS * 5 {
        let random = &mut Rng::with_seed(seed);
        nic.send(&damaged(random, &arp)).await;
        for (port, request) in &requests {
            let packet = packet::udp(from, at(GATEWAY, *port), &damaged(random, request));
            nic.send_to_gateway(&packet).await;
        }
        for packet in &packets {
            let frame = nic.frame(mac(GATEWAY).0, EthernetProtocol::Ipv4, packet);
            let mut frame = damaged(random, &frame);
            // Repaired, so that the damage gets past the first check.
            if let Some(Ok(mut packet)) = frame
                .get_mut(ETHERNET_HEADER_LEN..)
                .map(Ipv4Packet::new_checked)
            {
                packet.fill_checksum();
            }
            nic.send(&frame).await;
        }
        nic.drain().await;
    }
    assert_eq!(nic.ask(123, &ntp_request()).await.len(), 48);
}

#[tokio::test]
async fn wild_segments_leave_the_gateway_answering() {
    let data = noise(8000);
    for seed in 0..SEEDS {
        let random = &mut Rng::with_seed(seed);
        let network = network();
        let _service = network.serve_posts(80, |_, _, _| {});
        let mut nic = Nic::attach(&network, ONE);
        let (from, to) = (at(ONE, 4000), at(GATEWAY, 80));
        nic.send_to_gateway(&segment(from, to, b"", |_| {})).await;
        let mut heard = TcpPacket::new_unchecked(nic.receive_payload(IpProtocol::Tcp).await);
        for _ in 0..20 {
            let mut near = |number: TcpSeqNumber| {
                let far = [random.i32(-9000..70000), random.i32(..), i32::MIN, i32::MAX];
                let offset = random.choice(
                    [0, 0, 0, 0, 1, 1, -1]
                        .iter()
                        .chain(&far)
                        .collect::<Vec<_>>(),
                );
                TcpSeqNumber(number.0.wrapping_add(*offset.unwrap()))
            };
            let sequence = near(heard.ack_number());
            let acknowledged = near(heard.seq_number() + heard.segment_len());
            let payload = &data[..[0, 1, data.len()][random.usize(..3)]];
            let wild = segment(from, to, payload, |segment| {
                segment.set_seq_number(sequence);
                segment.set_ack_number(acknowledged);
                segment.set_window_len([0, 1, u16::MAX][random.usize(..3)]);
                segment.set_ack(random.u8(..10) != 0);
                segment.set_syn(random.u8(..20) == 0);
                segment.set_fin(random.u8(..10) == 0);
                segment.set_rst(random.u8(..40) == 0);
            });
            nic.send_to_gateway(&wild).await;
            if let Some(mut frame) = nic.drain().await.pop() {
                heard = TcpPacket::new_unchecked(
                    frame.split_off(ETHERNET_HEADER_LEN + IPV4_HEADER_LEN),
                );
            }
        }
        nic.send_to_gateway(&segment(at(ONE, 4001), to, b"", |_| {}))
            .await;
        let reply = loop {
            let reply = TcpPacket::new_unchecked(nic.receive_payload(IpProtocol::Tcp).await);
            if reply.dst_port() == 4001 {
                break reply;
            }
        };
        assert!(reply.syn(), "seed {seed}");
    }
}

#[tokio::test]
async fn an_absurd_length_closes_the_port() {
    let network = network();
    let mut nic = Nic::attach(&network, ONE);
    nic.wire.get_mut().write_u32(1 << 20).await.unwrap();
    assert!(soon(nic.wire.next()).await.is_none());
}
