//! An SNTP server (RFC 4330) that presents itself as a primary clock.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::BufMut;

/// The server's UDP port.
pub const PORT: u16 = 123;

const MESSAGE_LEN: usize = 48;
const VERSION_BITS: u8 = 0b0011_1000;
const MODE_BITS: u8 = 0b0000_0111;
const MODE_CLIENT: u8 = 3;
const MODE_SERVER: u8 = 4;
const STRATUM_PRIMARY: u8 = 1;
/// As a power of two of a second: about a microsecond.
const PRECISION: i8 = -20;
const ROOT_DELAY: u32 = 0;
/// In 1/65536 s: about a millisecond.
const ROOT_DISPERSION: u32 = 64;
const REFERENCE_ID: &[u8; 4] = b"LOCL";
const SECONDS_FROM_1900_TO_1970: u64 = 2_208_988_800;

/// The response to `request`, if that is a client's.
pub fn answer(request: &[u8], now: SystemTime) -> Option<Vec<u8>> {
    let request: &[u8; MESSAGE_LEN] = request.first_chunk()?;
    let [flags, _stratum, poll_interval, ..] = *request;
    if flags & MODE_BITS != MODE_CLIENT {
        return None;
    }
    let client_sent: &[u8; 8] = request.last_chunk()?;
    let now = now.duration_since(UNIX_EPOCH).ok()?;
    // Clients reject a clock that was last set long ago, or after it answered.
    let last_set = now.saturating_sub(Duration::from_secs(1));
    let (received, sent) = (now, now);

    let mut response = Vec::with_capacity(MESSAGE_LEN);
    response.put_u8((flags & VERSION_BITS) | MODE_SERVER);
    response.put_u8(STRATUM_PRIMARY);
    response.put_u8(poll_interval);
    response.put_i8(PRECISION);
    response.put_u32(ROOT_DELAY);
    response.put_u32(ROOT_DISPERSION);
    response.put_slice(REFERENCE_ID);
    response.put_u64(timestamp(last_set));
    response.put_slice(client_sent);
    response.put_u64(timestamp(received));
    response.put_u64(timestamp(sent));
    Some(response)
}

/// Seconds since 1900 in 32.32 fixed point. They wrap in 2036, as the protocol intends.
fn timestamp(since_1970: Duration) -> u64 {
    let seconds = since_1970.as_secs() + SECONDS_FROM_1900_TO_1970;
    let fraction = (u64::from(since_1970.subsec_nanos()) << 32) / 1_000_000_000;
    (seconds << 32) | fraction
}
