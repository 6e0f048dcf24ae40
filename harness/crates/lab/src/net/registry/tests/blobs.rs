//! Blobs that are served while they arrive.

use std::{sync::mpsc, time::SystemTime};

use muster_core::units::Size;

use super::*;
use crate::cache::inventory;

/// Several chunks long.
fn blob() -> Vec<u8> {
    (0..200_000u32).flat_map(u32::to_le_bytes).collect()
}

async fn ask_for_blob(registry: &Arc<Sources>) -> Answer {
    let line = format!("GET /v2/a/blobs/{}?ns=own.example", digest(&blob()));
    ask(registry, &line, "").await
}

/// An upstream that answers with `bodies` in turn, as slowly as the sender lets it.
///
/// Until the sender is dropped, a byte goes out every few milliseconds.
fn slow(bodies: Vec<(usize, Vec<u8>)>) -> (World, mpsc::Sender<()>) {
    let (brake, released) = mpsc::channel();
    let mut bodies = bodies.into_iter();
    let world = World::new(move |_, stream| {
        let Some((promised, body)) = bodies.next() else {
            return send(stream, "404 Not Found", 0, b"");
        };
        let (mut sent, pause) = (1000, Duration::from_millis(5));
        send(stream, "200 OK", promised, &body[..sent]);
        while released.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
            if stream.write_all(&body[sent..=sent]).is_err() {
                return;
            }
            sent += 1;
        }
        let _ = stream.write_all(&body[sent..]);
    });
    (world, brake)
}

fn altered() -> Vec<u8> {
    let mut blob = blob();
    blob[0] ^= 1;
    blob
}

fn shelves(world: &World) -> Vec<&'static str> {
    let entries = inventory::entries(world.cache.path());
    entries.iter().map(|entry| entry.section).collect()
}

#[tokio::test]
async fn guests_of_two_processes_follow_one_slow_download() {
    let (world, brake) = slow(vec![(blob().len(), blob())]);
    let (one, other) = (world.registry(&[]), world.registry(&[]));
    let mut guests = Vec::new();
    for registry in [&one, &one, &other] {
        let mut answer = ask_for_blob(registry).await.with("200 OK");
        guests.push((answer.chunk().await.unwrap(), answer));
    }
    drop(brake);
    for (beginning, answer) in guests {
        assert!([beginning, answer.body().await.unwrap()].concat() == blob());
    }
    assert_eq!(world.asked().len(), 1);
    assert_eq!(shelves(&world), ["registry"]);
}

#[tokio::test(start_paused = true)]
async fn a_silent_upstream_does_not_hold_up_the_headers() {
    let (_hold, held) = mpsc::channel::<()>();
    let world = World::new(move |_, _| held.recv().unwrap_or_default());
    let registry = world.registry(&[]);
    ask_for_blob(&registry).await.with("200 OK");
}

#[tokio::test]
async fn a_wrong_blob_is_never_completed_and_is_reported_once() {
    let (world, brake) = slow(vec![(blob().len(), altered())]);
    let registry = world.registry(&[]);
    let answers = [ask_for_blob(&registry).await, ask_for_blob(&registry).await];
    drop(brake);
    for answer in answers {
        assert!(answer.body().await.is_err());
    }
    let failures = world.failures();
    assert!(failures.len() == 1 && failures[0].contains("its SHA-256 is"));
    assert!(shelves(&world).is_empty());
}

#[tokio::test]
async fn the_last_byte_waits_for_the_verdict() {
    let (hold, held) = mpsc::channel::<()>();
    // With no length, the download ends only when the connection does.
    let world = World::new(move |_, stream| {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        stream.write_all(&altered()).unwrap();
        let _ = held.recv();
    });
    let mut answer = ask_for_blob(&world.registry(&[])).await;
    let (mut received, all_but_one) = (0, blob().len() - 1);
    while received < all_but_one {
        received += answer.chunk().await.unwrap().len();
    }
    drop(hold);
    assert_eq!(received, all_but_one);
    assert_eq!(answer.body().await, Err(Vec::new()));
}

#[tokio::test]
async fn a_guest_that_got_a_discarded_beginning_is_cut_off() {
    let length = blob().len();
    let (world, brake) = slow(vec![(length + 1, altered()), (length, blob())]);
    let registry = world.registry(&[]);
    let mut answer = ask_for_blob(&registry).await;
    assert!(altered().starts_with(&answer.chunk().await.unwrap()));
    drop(brake);
    assert!(answer.body().await.is_err());
    assert!(ask_for_blob(&registry).await.body().await.unwrap() == blob());
    assert!(world.failures().is_empty());
}

#[tokio::test]
async fn a_download_stops_with_its_lab_and_leaves_what_the_limit_can_evict() {
    let (world, _brake) = slow(vec![(blob().len(), blob())]);
    drop(ask_for_blob(&world.registry(&[])).await);
    // The download's thread holds the last copy of the callback.
    soon(async {
        while Arc::strong_count(&world.failures) > 1 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
    assert!(world.failures().is_empty());
    assert_eq!(shelves(&world), ["partial"]);

    // What is left over must not pass for a sign of life.
    ask_for_blob(&world.registry(&[])).await.with("404 Not");
    let later = SystemTime::now() + Duration::from_secs(1);
    inventory::trim(world.cache.path(), Size::from_bytes(0), later).unwrap();
    let partial = world.cache.path().join("partial");
    assert_eq!(fs::read_dir(partial).unwrap().count(), 0);
}
