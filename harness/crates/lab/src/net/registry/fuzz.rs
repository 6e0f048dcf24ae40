//! Any request to a registry that has one image and no upstream.

use std::{fs, path::Path, sync::Arc};

use hyper::Uri;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{Route, Sources, Store, converse, range};
use crate::fuzz::{Property, block_on, in_file};

/// The registry takes a layout's word for its digests.
const HEX: &str = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
const BLOB: &[u8] = br#"{"layers": []}"#;

/// The input is a URI, a line break and a `Range`. The answer is a refusal or a part of the image.
pub const REQUEST: Property = Property {
    name: "registry request",
    check: |input| {
        let text = String::from_utf8_lossy(input);
        let (uri, wanted) = text.split_once('\n').unwrap_or((&text, ""));
        for size in [0, 10, u64::MAX] {
            assert!(range::parse(wanted, size).is_none_or(|part| part.end <= size));
        }
        match uri.parse::<Uri>().ok().and_then(|uri| Route::of(&uri).ok()) {
            Some(Route::Manifest(place, _) | Route::Blob(place, _)) => {
                let name = place.to_string();
                assert!(name.split('/').all(|part| !["", ".", ".."].contains(&part)));
                assert!(!name.contains(['?', '#', '%', '@', '\\', ' ']), "{name}");
            }
            _ => return false,
        }
        let wanted = wanted.replace(char::is_control, "");
        let answer = ask(format!("GET {uri} HTTP/1.1\r\nrange: {wanted}\r\n\r\n"));
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        assert!(
            head.contains(&format!("content-length: {}\r\n", body.len())),
            "{answer}"
        );
        let part = range::parse(wanted.trim(), BLOB.len() as u64);
        match &head["HTTP/1.1 ".len()..][..3] {
            "200" => assert_eq!(body.as_bytes(), BLOB),
            "206" => assert_eq!(
                body.as_bytes(),
                &BLOB[part.map(|it| it.start as usize..it.end as usize).unwrap()]
            ),
            status => assert!(status.starts_with('4'), "{answer}"),
        }
        true
    },
    seeds: || {
        let blob = |range| format!("/v2/a/b/blobs/sha256:{HEX}\nbytes={range}");
        let seeds = [
            "/v2/a/manifests/latest?ns=docker.io".into(),
            format!("/v2/a/manifests/sha256:{HEX}?b&ns=own.example%3A5000"),
            blob("2-5"),
            blob("-3"),
            blob("99-"),
        ];
        seeds.map(Vec::from).into()
    },
};

fn ask(request: String) -> String {
    let name = json!({"io.containerd.image.name": "docker.io/a"});
    let index = json!({"manifests": [{"digest": format!("sha256:{HEX}"), "annotations": name}]});
    in_file("index.json", index.to_string().as_bytes(), |index| {
        let sources = Arc::new(sources(index.parent().unwrap()));
        block_on(async {
            let (mut guest, server) = tokio::io::duplex(request.len() + 1024);
            tokio::spawn(converse(server, sources, Arc::default()));
            guest.write_all(request.as_bytes()).await.unwrap();
            guest.shutdown().await.unwrap();
            let mut answer = String::new();
            guest.read_to_string(&mut answer).await.unwrap();
            answer
        })
    })
}

fn sources(layout: &Path) -> Sources {
    let blobs = layout.join("blobs/sha256");
    fs::create_dir_all(&blobs).unwrap();
    fs::write(blobs.join(HEX), BLOB).unwrap();
    Sources {
        layouts: {
            let store = Store::default();
            store.add(&[layout.to_owned()]).unwrap();
            store.into()
        },
        upstream: None,
    }
}
