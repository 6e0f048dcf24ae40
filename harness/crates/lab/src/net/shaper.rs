//! Decides what an impaired link does to each frame.

use std::{
    collections::BTreeMap,
    net::Ipv4Addr,
    sync::{Arc, Mutex},
    time::Duration,
};

use fastrand::Rng;
use muster_core::Impairment;
use smoltcp::wire::{EthernetFrame, EthernetProtocol, IpProtocol, Ipv4Packet};
use tokio::time::Instant;

use super::{
    REGISTRY_PORT,
    address::{GATEWAY, TRUSTD_PORT},
    dns, lock, ntp,
};

/// A slow link queues this much, and drops the rest, as a router does.
const LONGEST_QUEUE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    FromGuest,
    ToGuest,
}

#[derive(Debug, PartialEq)]
pub enum Fate {
    Pass,
    Drop,
    Refuse,
    Hold(Instant),
}

/// Every node's, by its address.
#[derive(Default)]
pub struct Shapers(Mutex<BTreeMap<Ipv4Addr, Arc<Shaper>>>);

impl Shapers {
    pub fn of(&self, node: Ipv4Addr) -> Arc<Shaper> {
        lock(&self.0).entry(node).or_default().clone()
    }

    /// Makes none, as a guest can send from any address.
    pub fn find(&self, node: Ipv4Addr) -> Arc<Shaper> {
        lock(&self.0).get(&node).cloned().unwrap_or_default()
    }
}

/// The impairments of one node's link. They outlast its power cycles.
#[derive(Default)]
pub struct Shaper(Mutex<Vec<Active>>);

struct Active {
    impairment: Impairment,
    lanes: [Lane; 2],
    /// It has changed the fate of a packet or a request.
    has_acted: bool,
}

/// The state of one direction, so that the traffic of the other cannot shift its chances.
struct Lane {
    chance: Rng,
    busy_until: Instant,
}

/// A packet, as seen from the guest.
struct Passage {
    direction: Direction,
    length: usize,
    peer: Ipv4Addr,
    /// Of TCP or UDP.
    peer_port: Option<u16>,
    is_tcp: bool,
}

impl Shaper {
    pub fn add(&self, impairment: Impairment, node: Ipv4Addr) {
        let seed = match impairment {
            Impairment::Loss { seed, .. } => seed,
            _ => 0,
        };
        let mut source = Rng::with_seed(seed ^ (u64::from(node.to_bits()) << 32));
        let lanes = [(); 2].map(|()| Lane {
            chance: source.fork(),
            busy_until: Instant::now(),
        });
        lock(&self.0).push(Active {
            impairment,
            lanes,
            has_acted: false,
        });
    }

    pub fn remove(&self, impairment: Impairment) {
        lock(&self.0).retain(|it| it.impairment != impairment);
    }

    pub fn has_acted(&self, impairment: Impairment) -> bool {
        (lock(&self.0).iter()).any(|it| it.impairment == impairment && it.has_acted)
    }

    /// The first effect on a request to one of the gateway's services, which then counts as had.
    pub fn effect<T>(&self, of: impl Fn(Impairment) -> Option<T>) -> Option<T> {
        lock(&self.0).iter_mut().find_map(|active| {
            let effect = of(active.impairment)?;
            active.has_acted = true;
            Some(effect)
        })
    }

    pub fn is_idle(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub fn judge(&self, direction: Direction, frame: &[u8]) -> Fate {
        let mut all = lock(&self.0);
        let passage = (!all.is_empty()).then(|| Passage::of(direction, frame));
        let Some(passage) = passage.flatten().filter(|it| !it.is_observation()) else {
            return Fate::Pass;
        };
        let mut wait = Duration::ZERO;
        for active in all.iter_mut() {
            let outcome = active.wait_for(&passage);
            active.has_acted |= outcome != Ok(Duration::ZERO);
            match outcome {
                Ok(more) => wait += more,
                Err(fate) => return fate,
            }
        }
        match wait {
            Duration::ZERO => Fate::Pass,
            wait => Fate::Hold(Instant::now() + wait),
        }
    }
}

impl Active {
    fn wait_for(&mut self, passage: &Passage) -> Result<Duration, Fate> {
        let lane = &mut self.lanes[passage.direction as usize];
        let goes_to =
            |port| passage.direction == Direction::FromGuest && passage.peer_port == Some(port);
        let is_lost = match self.impairment {
            // DHCP has no address for the gateway yet.
            Impairment::Partition => passage.peer != GATEWAY && !passage.peer.is_broadcast(),
            Impairment::LinkDown => true,
            Impairment::PortDropped(port) => goes_to(port),
            Impairment::PortRefused(port) if goes_to(port) => return Err(Fate::Refuse),
            Impairment::TrustdBlocked => goes_to(TRUSTD_PORT),
            Impairment::DnsDead => goes_to(dns::PORT),
            Impairment::NtpDead => goes_to(ntp::PORT),
            Impairment::RegistryDown if passage.peer == GATEWAY && goes_to(REGISTRY_PORT) => {
                return Err(Fate::Refuse);
            }
            Impairment::Loss { percent, .. } => lane.chance.u8(..100) < percent,
            Impairment::MtuBlackHole(largest) => passage.length as u64 > largest.bytes(),
            // The debian guest's time client gives up on a slow server, which is not the fault meant.
            Impairment::Delay(_) if passage.peer_port == Some(ntp::PORT) && !passage.is_tcp => {
                false
            }
            Impairment::Delay(delay) => return Ok(delay),
            Impairment::Bandwidth(rate) => return lane.transmit(passage.length, rate.bytes()),
            Impairment::PortRefused(_)
            | Impairment::RegistryDown
            | Impairment::DnsMissing
            | Impairment::DnsWrong
            | Impairment::ClockSkew(_)
            | Impairment::AddressOf(_)
            | Impairment::RegistrySlow(_)
            | Impairment::RegistryRateLimited => false,
        };
        if is_lost {
            Err(Fate::Drop)
        } else {
            Ok(Duration::ZERO)
        }
    }
}

impl Lane {
    fn transmit(&mut self, bytes: usize, per_second: u64) -> Result<Duration, Fate> {
        let now = Instant::now();
        let queue = self.busy_until.saturating_duration_since(now);
        if queue > LONGEST_QUEUE {
            return Err(Fate::Drop);
        }
        let wait = queue + Duration::from_nanos(bytes as u64 * 1_000_000_000 / per_second.max(1));
        self.busy_until = now + wait;
        Ok(wait)
    }
}

impl Passage {
    /// `None` for all but IPv4. ARP has to pass, or the node could not be observed.
    fn of(direction: Direction, frame: &[u8]) -> Option<Passage> {
        let frame = EthernetFrame::new_checked(frame).ok()?;
        if frame.ethertype() != EthernetProtocol::Ipv4 {
            return None;
        }
        let packet = Ipv4Packet::new_checked(frame.payload()).ok()?;
        let (peer, port_at) = match direction {
            Direction::FromGuest => (packet.dst_addr(), 2),
            Direction::ToGuest => (packet.src_addr(), 0),
        };
        let has_ports = packet.frag_offset() == 0
            && [IpProtocol::Tcp, IpProtocol::Udp].contains(&packet.next_header());
        let port = (packet.payload().get(port_at..)).and_then(|rest| rest.first_chunk());
        Some(Passage {
            direction,
            length: packet.total_len().into(),
            peer,
            peer_port: port.filter(|_| has_ports).copied().map(u16::from_be_bytes),
            is_tcp: packet.next_header() == IpProtocol::Tcp,
        })
    }

    /// Of the gateway's TCP, only the registry is there for the guest. The rest is muster watching.
    fn is_observation(&self) -> bool {
        self.is_tcp && self.peer == GATEWAY && self.peer_port != Some(REGISTRY_PORT)
    }
}
