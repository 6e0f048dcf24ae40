//! Who is at the other end of a loopback connection.

use std::{fs, net::SocketAddr};

use tokio::net::TcpStream;

/// The kernel's table can skip a line if it changes while it is read.
const LOOKS: usize = 3;

/// Whether a program of the user who runs muster made this connection.
pub fn is_this_user(accepted: &TcpStream) -> bool {
    let look = |_| {
        let table = fs::read_to_string("/proc/net/tcp").ok()?;
        owner(
            &table,
            accepted.peer_addr().ok()?,
            accepted.local_addr().ok()?,
        )
    };
    (0..LOOKS).find_map(look) == Some(rustix::process::geteuid().as_raw())
}

/// The user id of the socket that leads `from` one address `to` another.
fn owner(table: &str, from: SocketAddr, to: SocketAddr) -> Option<u32> {
    let ends = [as_listed(from)?, as_listed(to)?];
    table.lines().find_map(|line| {
        let mut fields = line.split_whitespace().skip(1);
        let is_wanted = [fields.next()?, fields.next()?] == ends;
        fields.nth(4).filter(|_| is_wanted)?.parse().ok()
    })
}

fn as_listed(address: SocketAddr) -> Option<String> {
    let SocketAddr::V4(address) = address else {
        return None;
    };
    let host = u32::from_ne_bytes(address.ip().octets());
    Some(format!("{host:08X}:{:04X}", address.port()))
}

#[cfg(test)]
mod tests {
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn a_connection_of_our_own_is_known() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let _client = TcpStream::connect(listener.local_addr().unwrap()).await;
        assert!(is_this_user(&listener.accept().await.unwrap().0));
    }

    #[test]
    fn the_owner_is_that_of_the_clients_end() {
        let table =
            "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid
   0: 0100007F:C350 0100007F:0400 01 00000000:00000000 00:00000000 00000000  1000        0 71
   1: 0100007F:0400 0100007F:C350 01 00000000:00000000 00:00000000 00000000  1001        0 72";
        let at = |port| SocketAddr::from(([127, 0, 0, 1], port));
        assert_eq!(owner(table, at(1024), at(50000)), Some(1001));
        assert_eq!(owner(table, at(1025), at(50000)), None);
    }
}
