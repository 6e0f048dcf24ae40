//! Who is at the other end of a loopback connection.

use procfs_core::net::TcpNetEntry;
use tokio::net::TcpStream;

use super::proc;

/// The kernel's table can skip a line if it changes while it is read.
const LOOKS: usize = 3;

/// Whether a program of the user who runs muster made this connection.
pub fn is_this_user(accepted: &TcpStream) -> bool {
    let look = |_| owner(&proc::tcp_sockets().ok()?, accepted);
    (0..LOOKS).find_map(look) == Some(rustix::process::geteuid().as_raw())
}

/// The user id of the client's socket.
fn owner(table: &[TcpNetEntry], accepted: &TcpStream) -> Option<u32> {
    let ends = (accepted.peer_addr().ok()?, accepted.local_addr().ok()?);
    let mut sockets = table.iter();
    Some(
        sockets
            .find(|it| (it.local_address, it.remote_address) == ends)?
            .uid,
    )
}

#[cfg(test)]
mod tests {
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn the_owner_is_that_of_the_clients_end() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let _client = TcpStream::connect(listener.local_addr().unwrap()).await;
        let (accepted, client) = listener.accept().await.unwrap();
        assert!(is_this_user(&accepted));

        let mut table = proc::tcp_sockets().unwrap();
        for socket in table.iter_mut().filter(|it| it.local_address == client) {
            socket.uid = 4242;
        }
        assert_eq!(owner(&table, &accepted), Some(4242));
    }
}
