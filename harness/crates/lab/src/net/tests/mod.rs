//! Tests that stand where QEMU would, on the far end of a port.

mod datagrams;
pub mod fuzz;
#[cfg(test)]
mod http;
#[cfg(test)]
mod impairments;
#[cfg(test)]
mod malformed;
mod nic;
#[cfg(test)]
mod stack;
#[cfg(test)]
mod streams;
#[cfg(test)]
mod switching;

use std::{
    iter,
    net::{Ipv4Addr, SocketAddrV4},
    time::Duration,
};

use super::Network;

const ONE: Ipv4Addr = Ipv4Addr::new(10, 5, 0, 11);
const TWO: Ipv4Addr = Ipv4Addr::new(10, 5, 0, 12);
const POD: Ipv4Addr = pod_on(TWO);

const fn pod_on(node: Ipv4Addr) -> Ipv4Addr {
    Ipv4Addr::new(10, 244, node.octets()[3], 7)
}

fn network() -> Network {
    let network = Network::start(Duration::ZERO, Default::default());
    network.route("10.244.12.0/24".parse().unwrap(), TWO);
    network
}

fn at(address: Ipv4Addr, port: u16) -> SocketAddrV4 {
    SocketAddrV4::new(address, port)
}

fn noise(length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(length as u64);
    iter::repeat_with(|| random.u8(..)).take(length).collect()
}

async fn soon<T>(future: impl Future<Output = T>) -> T {
    let limit = Duration::from_secs(20);
    tokio::time::timeout(limit, future).await.expect("stuck")
}
