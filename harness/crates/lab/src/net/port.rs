//! One switch port: a socket pair on which QEMU exchanges length-prefixed frames.

use std::{
    io, mem,
    os::fd::OwnedFd,
    sync::{Arc, Mutex},
};

use futures::StreamExt;
use tokio::{
    io::AsyncWriteExt,
    net::UnixStream,
    sync::{Notify, mpsc},
    time::{Instant, sleep_until},
};
use tokio_util::{
    codec::{FramedRead, LengthDelimitedCodec},
    sync::{CancellationToken, DropGuard},
};

use super::{
    lock, packet,
    shaper::{Direction, Fate, Shaper},
};

/// What may wait for a stalled guest: as much as a Linux peer keeps in flight by default.
const MAX_QUEUED: usize = 4 << 20;
/// QEMU's own frame buffer. A longer length means that the stream has lost its framing.
const MAX_LENGTH_PREFIX: usize = 4096 + 65536;
const READ_BATCH: usize = 128 << 10;
/// The frames that an impaired link holds back, each way. More are dropped.
const MAX_HELD: usize = 1024;

/// A frame, and when it is to go on.
type Held = (Instant, Vec<u8>);

/// The switch's side of a port. Dropping it closes the socket.
pub struct Port {
    /// The name that DHCP gives the guest.
    pub hostname: String,
    outbox: Arc<Outbox>,
    shaper: Arc<Shaper>,
    hold: mpsc::Sender<Held>,
    unplugged: DropGuard,
}

/// The IO of a port, to be run as a task.
pub struct Cable {
    socket: UnixStream,
    outbox: Arc<Outbox>,
    shaper: Arc<Shaper>,
    held_for_guest: mpsc::Receiver<Held>,
    unplugged: CancellationToken,
}

/// Frames laid end to end, so that one write sends them all.
#[derive(Default)]
struct Outbox {
    bytes: Mutex<Vec<u8>>,
    filled: Notify,
}

/// Makes a port, its cable and QEMU's end of that.
pub fn open(
    hostname: &str,
    shaper: Arc<Shaper>,
    unplugged: CancellationToken,
) -> io::Result<(Port, Cable, OwnedFd)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    let (hold, held_for_guest) = mpsc::channel(MAX_HELD);
    let cable = Cable {
        socket: UnixStream::from_std(ours)?,
        outbox: Arc::default(),
        shaper: shaper.clone(),
        held_for_guest,
        unplugged: unplugged.clone(),
    };
    let port = Port {
        hostname: hostname.to_owned(),
        outbox: cable.outbox.clone(),
        shaper,
        hold,
        unplugged: unplugged.drop_guard(),
    };
    Ok((port, cable, theirs.into()))
}

impl Port {
    /// Whether the other end is still open.
    pub fn is_up(&self) -> bool {
        !self.unplugged.token().is_cancelled()
    }

    /// Sends the guest the frame made of `parts`.
    pub fn send(&self, parts: &[&[u8]]) {
        let fate = match self.is_up() {
            false => Fate::Drop,
            true if self.shaper.is_idle() => Fate::Pass,
            true => self.shaper.judge(Direction::ToGuest, &parts.concat()),
        };
        match fate {
            Fate::Pass => self.outbox.push(parts),
            Fate::Hold(until) => drop(self.hold.try_send((until, parts.concat()))),
            Fate::Drop | Fate::Refuse => {}
        }
    }
}

impl Outbox {
    /// A full queue drops the frame, so that no guest holds up another.
    fn push(&self, parts: &[&[u8]]) {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let mut queued = lock(&self.bytes);
        if queued.len() + length > MAX_QUEUED {
            return;
        }
        if queued.is_empty() {
            self.filled.notify_one();
        }
        queued.extend_from_slice(&(length as u32).to_be_bytes());
        for part in parts {
            queued.extend_from_slice(part);
        }
    }
}

impl Cable {
    /// Moves frames both ways until either end goes away.
    pub async fn run(mut self, receive: impl Fn(&[u8])) {
        let _down_on_exit = self.unplugged.drop_guard_ref();
        let (reader, mut writer) = self.socket.split();
        let codec = LengthDelimitedCodec::builder()
            .max_frame_length(MAX_LENGTH_PREFIX)
            .new_codec();
        let (hold, mut held_from_guest) = mpsc::channel(MAX_HELD);
        let reading = async {
            let mut frames = FramedRead::with_capacity(reader, codec, READ_BATCH);
            while let Some(Ok(frame)) = frames.next().await {
                match self.shaper.judge(Direction::FromGuest, &frame) {
                    Fate::Pass => receive(&frame),
                    Fate::Hold(until) => drop(hold.try_send((until, frame.to_vec()))),
                    Fate::Refuse => {
                        if let Some(answer) = packet::rejection(&frame) {
                            self.outbox.push(&[&answer]);
                        }
                    }
                    Fate::Drop => {}
                }
            }
        };
        let writing = async {
            loop {
                self.outbox.filled.notified().await;
                let batch = mem::take(&mut *lock(&self.outbox.bytes));
                if writer.write_all(&batch).await.is_err() {
                    break;
                }
            }
        };
        tokio::select! {
            () = reading => {}
            () = writing => {}
            () = release(&mut held_from_guest, &receive) => {}
            () = release(&mut self.held_for_guest, |frame| self.outbox.push(&[frame])) => {}
            () = self.unplugged.cancelled() => {}
        }
    }
}

async fn release(held: &mut mpsc::Receiver<Held>, pass_on: impl Fn(&[u8])) {
    while let Some((until, frame)) = held.recv().await {
        sleep_until(until).await;
        pass_on(&frame);
    }
}
