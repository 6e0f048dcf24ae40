//! Any call from a guest that has the machine token.

use std::sync::LazyLock;

use muster_collect::objects::requested_node_name;
use rcgen::{CertificateParams, KeyPair};

use super::{Asked, METHOD, Refusal, framed, sign};
use crate::{
    fuzz::Property,
    guest::talos::{Origin, Secrets},
    pki::Identity,
};

static SECRETS: LazyLock<Secrets> = LazyLock::new(|| Secrets {
    ca: Identity::new_ca().unwrap(),
    machine_token: "abcdef.0123456789abcdef".into(),
    origin: Origin::Bundle(String::new()),
});

/// Only the token gets a certificate, and only for a request that is signed.
pub const CALL: Property = Property {
    name: "trustd's call",
    check: |input| {
        let call = |token: &[u8]| sign(&SECRETS, METHOD, Some(token), input);
        assert_eq!(call(b"other").err(), Some(Refusal::WrongToken));
        assert!(requested_node_name(input).is_none_or(|name| name.len() < input.len()));
        let answer = call(SECRETS.machine_token.as_bytes());
        match &answer {
            Ok(issued) => assert!(issued.crt.starts_with("-----BEGIN CERTIFICATE-----")),
            Err(refusal) => assert_eq!(*refusal, Refusal::BadRequest),
        }
        answer.is_ok() || requested_node_name(input).is_some()
    },
    seeds: || {
        let mut request = CertificateParams::new(["worker-1".into(), "10.5.0.101".into()]).unwrap();
        (request.distinguished_name).push(rcgen::DnType::CommonName, "system:node:worker-1");
        let request = request.serialize_request(&KeyPair::generate().unwrap());
        let csr = request.unwrap().pem().unwrap();
        vec![csr.clone().into(), framed(&Asked { csr }).into()]
    },
};
