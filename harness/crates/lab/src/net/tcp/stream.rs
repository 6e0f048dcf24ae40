//! A connection inside the lab, as a Tokio stream.

use std::{
    fmt, future, io,
    net::SocketAddrV4,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use smoltcp::socket::tcp::RecvError;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::connection::Connection;

/// A TCP connection between the gateway and a guest. Dropping it closes it.
pub struct LabStream {
    connection: Arc<Connection>,
    peer: SocketAddrV4,
}

impl LabStream {
    pub(super) fn new(connection: Arc<Connection>, peer: SocketAddrV4) -> Self {
        Self { connection, peer }
    }

    /// The guest's end.
    pub fn peer(&self) -> SocketAddrV4 {
        self.peer
    }

    /// Waits for the handshake, which must precede reading and writing.
    pub async fn established(&self) -> io::Result<()> {
        future::poll_fn(|context| self.connection.poll_established(context)).await
    }

    /// Ends the connection so that the guest sees an error, not the end of the data.
    pub fn reset(self) {
        self.connection.end();
    }
}

impl AsyncRead for LabStream {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.connection.poll(|socket| {
            if socket.may_recv() && !socket.can_recv() {
                socket.register_recv_waker(context.waker());
                return Poll::Pending;
            }
            let read = socket.recv(|arrived| {
                let count = arrived.len().min(buffer.remaining());
                buffer.put_slice(&arrived[..count]);
                (count, ())
            });
            Poll::Ready(match read {
                Ok(()) | Err(RecvError::Finished) => Ok(()),
                Err(RecvError::InvalidState) => Err(io::ErrorKind::ConnectionReset.into()),
            })
        })
    }
}

impl AsyncWrite for LabStream {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.connection.poll(|socket| {
            if socket.may_send() && !socket.can_send() {
                socket.register_send_waker(context.waker());
                return Poll::Pending;
            }
            let written = socket.send_slice(bytes);
            Poll::Ready(written.map_err(|_| io::ErrorKind::BrokenPipe.into()))
        })
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.connection.poll(|socket| {
            socket.close();
            Poll::Ready(Ok(()))
        })
    }
}

impl Drop for LabStream {
    fn drop(&mut self) {
        self.connection.abandon();
    }
}

impl fmt::Debug for LabStream {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("LabStream").field(&self.peer).finish()
    }
}
