//! Looks inside the real guest and images, which are first built if the cache lacks them.
#![cfg(test)]

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use std::process::Command;

use backhand::{FilesystemReader, InnerNode};
use muster_images::{Cache, ContainerImages, DebianGuest, Tool};
use serde_json::Value;

fn guest() -> DebianGuest {
    DebianGuest::ensure(&Cache::from_env().unwrap(), &|_| ()).unwrap()
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn the_kernel_is_an_uncompressed_elf() {
    assert!(fs::read(guest().kernel).unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn the_initramfs_lists_a_module_after_its_dependencies() {
    let mut archive = File::open(guest().initramfs).unwrap();
    let mut names = Vec::new();
    loop {
        let reader = cpio::NewcReader::new(archive).unwrap();
        if reader.entry().is_trailer() {
            break;
        }
        names.push(reader.entry().name().to_owned());
        archive = reader.finish().unwrap();
    }
    names.sort();
    let place = |end| names.iter().position(|name| name.ends_with(end)).unwrap();
    assert!(
        ["-failover.ko", "-net_failover.ko", "-virtio_net.ko"]
            .map(place)
            .is_sorted()
    );
}

/// backhand is built without codecs, so it can read the image only if it is uncompressed.
#[test]
fn the_root_file_system_has_executable_scripts_and_indirect_libraries() {
    let file = File::open(guest().rootfs).unwrap();
    assert_eq!(file.metadata().unwrap().len() % 4096, 0);
    let image = FilesystemReader::from_reader(BufReader::new(file)).unwrap();
    let mode = |path: &str| {
        let node = image
            .files()
            .find(|node| node.fullpath == Path::new(path))?;
        matches!(node.inner, InnerNode::File(_)).then_some(node.header.permissions)
    };
    assert_eq!(mode("/usr/lib/node/boot"), Some(0o755));
    assert_eq!(mode("/etc/passwd"), Some(0o644));
    // Needed by glib, which qemu-ga needs.
    assert!(mode("/usr/lib/x86_64-linux-gnu/libpcre2-8.so.0").is_some());
}

#[test]
fn a_stripped_program_still_runs_and_has_its_loader() {
    let images = ContainerImages::ensure(&Cache::from_env().unwrap(), &|_| ()).unwrap();
    let blob = |descriptor: &Value| {
        let digest = descriptor["digest"].as_str().unwrap();
        images.layout.join("blobs").join(digest.replace(':', "/"))
    };
    let index = json(&images.layout.join("index.json"));
    for tool in [Tool::Etcd, Tool::KubeScheduler] {
        let name = format!("{}:v{}", tool.name(), tool.version());
        let is_named = |m: &&Value| m["annotations"]["org.opencontainers.image.ref.name"] == name;
        let manifest = index["manifests"].as_array().unwrap().iter().find(is_named);
        let manifest = json(&blob(manifest.unwrap()));
        let root = tempfile::tempdir().unwrap();
        let layer = File::open(blob(&manifest["layers"][0])).unwrap();
        tar::Archive::new(layer).unpack(&root).unwrap();

        let binary = root.path().join("usr/local/bin").join(tool.name());
        let output = Command::new(&binary).arg("--version").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(tool.version()));

        let start = fs::read(binary).unwrap();
        let loader = "lib64/ld-linux-x86-64.so.2";
        let names_loader = String::from_utf8_lossy(&start[..8192]).contains(loader);
        assert_eq!(root.path().join(loader).exists(), names_loader, "{name}");
    }
}
