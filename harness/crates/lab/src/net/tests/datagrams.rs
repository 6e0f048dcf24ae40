//! DHCP, DNS and NTP.

use std::{
    net::Ipv4Addr,
    time::{Duration, UNIX_EPOCH},
};

use hickory_proto::{
    op::{Message, Query, ResponseCode},
    rr::{Name, RData, RecordType},
};
use muster_core::Impairment;
use smoltcp::wire::*;

use super::{ONE, TWO, at, network, nic::Nic};
use crate::net::{
    Network,
    address::{GATEWAY, TENANT, VACANT, mac},
    packet,
};

pub fn dhcp_request(kind: DhcpMessageType, wanted: Ipv4Addr) -> Vec<u8> {
    let mut message = vec![1, 1, 6, 0, 0, 0, 0, 77];
    message.resize(28, 0);
    message.extend(mac(ONE).0.0);
    message.resize(236, 0);
    message.extend([99, 130, 83, 99, 53, 1, kind.into(), 50, 4]);
    message.extend(wanted.octets());
    message.push(255);
    message
}

pub fn dns_query(name: &str, kind: RecordType) -> Vec<u8> {
    let mut query = Message::query();
    query.metadata.id = 77;
    query.add_query(Query::query(Name::from_ascii(name).unwrap(), kind));
    query.to_vec().unwrap()
}

pub fn ntp_request() -> Vec<u8> {
    [&[0x23][..], &[0; 39], b"a cookie"].concat()
}

#[tokio::test]
async fn dhcp_leases_the_ports_address_and_no_other() {
    use DhcpMessageType::{Ack, Discover, Nak, Offer, Request};
    let network = network();
    let mut nic = Nic::attach(&network, ONE);
    for (kind, wanted, answer) in [
        (Discover, TWO, Offer),
        (Request, ONE, Ack),
        (Request, TWO, Nak),
    ] {
        let (from, to) = (at(Ipv4Addr::UNSPECIFIED, 68), at(Ipv4Addr::BROADCAST, 67));
        let request = packet::udp(from, to, &dhcp_request(kind, wanted));
        nic.send(&nic.frame(EthernetAddress::BROADCAST, EthernetProtocol::Ipv4, &request))
            .await;
        let datagram = nic.receive_payload(IpProtocol::Udp).await;
        let message = DhcpPacket::new_checked(&datagram[UDP_HEADER_LEN..]).unwrap();
        let reply = DhcpRepr::parse(&message).unwrap();
        assert_eq!((reply.message_type, reply.transaction_id), (answer, 77));
        if answer != Nak {
            assert_eq!((reply.your_ip, reply.router), (ONE, Some(GATEWAY)));
            let option = |kind| message.options().find(|it| it.kind == kind).unwrap().data;
            assert_eq!(option(1), [255, 255, 255, 0]);
            assert_eq!(option(6), GATEWAY.octets());
            assert_eq!(option(12), b"node-11");
            assert_eq!(option(26), 9000_u16.to_be_bytes());
            assert_eq!(option(42), GATEWAY.octets());
        }
    }
}

#[tokio::test]
async fn dns_knows_the_labs_names_only() {
    let network = network();
    network.set_name("tenant.lab", TENANT);
    let mut nic = Nic::attach(&network, ONE);
    for (name, kind, code, address) in [
        (
            "Tenant.LAB.",
            RecordType::A,
            ResponseCode::NoError,
            Some(TENANT),
        ),
        ("node-11.", RecordType::A, ResponseCode::NoError, Some(ONE)),
        ("tenant.lab.", RecordType::AAAA, ResponseCode::NoError, None),
        ("example.com.", RecordType::A, ResponseCode::NXDomain, None),
    ] {
        let reply = Message::from_vec(&nic.ask(53, &dns_query(name, kind)).await).unwrap();
        assert_eq!(
            (reply.metadata.id, reply.metadata.response_code),
            (77, code)
        );
        assert_eq!(reply.queries[0].name.to_ascii(), name);
        let found = reply.answers.first().map(|record| record.data.clone());
        assert_eq!(found, address.map(|address| RData::A(address.into())));
    }
}

#[tokio::test]
async fn ntp_runs_ahead_by_the_given_time() {
    let network = Network::start(Duration::from_secs(3600), Default::default());
    let expected = || (UNIX_EPOCH.elapsed().unwrap().as_secs() + 2_208_988_800 + 3600) as u32;
    let before = expected();
    let reply = Nic::attach(&network, ONE).ask(123, &ntp_request()).await;
    let seconds = |offset| u32::from_be_bytes(*reply[offset..].first_chunk().unwrap());
    assert_eq!(reply[..2], [0x24, 1], "version 4, server, stratum 1");
    assert_eq!(&reply[24..32], b"a cookie");
    assert!((before..=expected()).contains(&seconds(40)));
    assert_eq!(seconds(16), seconds(40) - 1, "reference time");
}

#[tokio::test]
async fn only_the_impaired_node_is_told_wrong_names() {
    let network = network();
    let [mut one, mut two] = [ONE, TWO].map(|at| Nic::attach(&network, at));
    let look_up = async |nic: &mut Nic| {
        let reply = nic.ask(53, &dns_query("node-11.", RecordType::A)).await;
        let answers = Message::from_vec(&reply).unwrap().answers;
        answers.first().and_then(|record| record.data.ip_addr())
    };
    for (impairment, told) in [
        (Impairment::DnsMissing, None),
        (Impairment::DnsWrong, Some(VACANT.into())),
    ] {
        network.impair(ONE, impairment);
        assert_eq!(look_up(&mut two).await, Some(ONE.into()));
        assert!(!network.has_acted(ONE, impairment));
        assert_eq!(look_up(&mut one).await, told);
        assert!(network.has_acted(ONE, impairment));
        network.repair(ONE, impairment);
    }
}
