//! What an impaired link lets through.

use std::time::Duration;

use muster_core::{Impairment, units::Size};
use smoltcp::wire::*;
use tokio::time::Instant;

use super::{
    ONE, TWO, at, network,
    nic::{Nic, segment},
};
use crate::net::{
    address::{GATEWAY, TENANT, mac},
    packet,
    shaper::{Direction, Fate, Shaper},
};

fn frame(packet: &[u8]) -> Vec<u8> {
    [&packet::header(mac(TWO).0, EthernetProtocol::Ipv4), packet].concat()
}

fn syn_to(address: std::net::Ipv4Addr, port: u16, length: usize) -> Vec<u8> {
    frame(&segment(
        at(ONE, 4000),
        at(address, port),
        &vec![0; length - 40],
        |_| (),
    ))
}

fn shaper(impairment: Impairment) -> Shaper {
    let shaper = Shaper::default();
    shaper.add(impairment, ONE);
    shaper
}

#[tokio::test]
#[rustfmt::skip]
async fn each_impairment_stops_its_own_traffic_and_never_the_observation() {
    use Impairment::*;
    let frames = [
        syn_to(TENANT, 6443, 1000),
        syn_to(TWO, 50001, 1001),
        syn_to(GATEWAY, 80, 40),
        frame(&packet::udp(at(ONE, 4000), at(GATEWAY, 123), b"time")),
        syn_to(GATEWAY, 5140, 2000),
    ];
    for (impairment, expected) in [
        (Partition, "xx..."),
        (LinkDown, "xxxx."),
        (PortDropped(6443), "x...."),
        (PortDropped(123), "...x."),
        (PortDropped(4000), "....."),
        (PortRefused(50001), ".r..."),
        (PortRefused(5140), "....."),
        (TrustdBlocked, ".x..."),
        (NtpDead, "...x."),
        (DnsDead, "....."),
        (RegistryDown, "..r.."),
        (MtuBlackHole(Size::from_bytes(1000)), ".x..."),
        (Loss { percent: 100, seed: 0 }, "xxxx."),
        (Delay(Duration::from_secs(1)), "hhh.."),
    ] {
        let shaper = shaper(impairment);
        let fates = || frames.iter().map(|it| match shaper.judge(Direction::FromGuest, it) {
            Fate::Pass => '.',
            Fate::Drop => 'x',
            Fate::Refuse => 'r',
            Fate::Hold(_) => 'h',
        }).collect::<String>();
        assert_eq!(fates(), expected, "{impairment:?}");
        assert_eq!(shaper.has_acted(impairment), expected != ".....", "{impairment:?}");
        shaper.remove(impairment);
        assert_eq!(fates(), ".....", "{impairment:?}");
    }
}

#[tokio::test]
async fn loss_has_its_rate_and_repeats_with_its_seed() {
    let lost = |seed| {
        let (shaper, frame) = (
            shaper(Impairment::Loss { percent: 5, seed }),
            syn_to(TWO, 1, 40),
        );
        (0..4000)
            .filter(|_| shaper.judge(Direction::FromGuest, &frame) == Fate::Drop)
            .collect::<Vec<_>>()
    };
    assert!((160..240).contains(&lost(1).len()), "{}", lost(1).len());
    assert_eq!(lost(1), lost(1));
    assert_ne!(lost(1), lost(2));
}

#[tokio::test(start_paused = true)]
async fn a_slow_link_spaces_frames_out_and_drops_what_its_queue_cannot_hold() {
    let shaper = shaper(Impairment::Bandwidth(Size::from_bytes(5000)));
    let fates = [(); 4].map(|()| shaper.judge(Direction::FromGuest, &syn_to(TWO, 1, 1000)));
    let after = |ms| Fate::Hold(Instant::now() + Duration::from_millis(ms));
    assert_eq!(fates, [after(200), after(400), after(600), Fate::Drop]);
}

#[tokio::test]
async fn a_delay_holds_frames_both_ways_and_lasts_across_a_power_cycle() {
    let (network, delay) = (network(), Duration::from_millis(50));
    network.impair(ONE, Impairment::Delay(delay));
    for _ in 0..2 {
        let (mut one, began) = (Nic::attach(&network, ONE), Instant::now());
        assert!(one.drain().await.is_empty());
        assert!(began.elapsed() >= 2 * delay);
    }
}

#[tokio::test]
async fn a_refused_port_is_answered_as_a_firewall_would_until_it_is_mended() {
    let network = network();
    let [mut one, mut two] = [ONE, TWO].map(|at| Nic::attach(&network, at));
    let syn = segment(at(ONE, 4000), at(TWO, 6443), b"", |_| ());
    let syn = one.frame(mac(TWO).0, EthernetProtocol::Ipv4, &syn);
    network.impair(ONE, Impairment::PortRefused(6443));
    one.send(&syn).await;
    let port_unreachable = [3, 3];
    assert_eq!(
        one.receive_payload(IpProtocol::Icmp).await[..2],
        port_unreachable
    );
    assert!(two.drain().await.is_empty());
    network.repair(ONE, Impairment::PortRefused(6443));
    one.send(&syn).await;
    assert_eq!(two.receive().await, syn);
}
