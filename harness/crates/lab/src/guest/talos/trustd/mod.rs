//! Answers the one call of Talos's trustd, which a hosted control plane lacks. Without the
//! certificate that it returns, a worker's Talos API never starts.

#[cfg(any(test, feature = "fuzz"))]
#[allow(clippy::unwrap_used, reason = "it is test code")]
pub mod fuzz;

use std::{convert::Infallible, net::SocketAddrV4, sync::Arc};

use anyhow::Result;
use bytes::{BufMut, Bytes};
use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    HeaderMap, Request, Response,
    body::{Body, Incoming},
    header::{CONTENT_TYPE, HeaderValue},
    server::conn::http2,
    service::service_fn,
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use super::Secrets;
use crate::net::{Network, Service};

const METHOD: &str = "/securityapi.SecurityService/Certificate";
const MAX_REQUEST: usize = 64 << 10;
/// A gRPC message follows a compression flag and a 32-bit length.
const PREFIX: usize = 5;

#[derive(Message)]
struct Asked {
    #[prost(string, tag = "1")]
    csr: String,
}

#[derive(Message)]
struct Issued {
    #[prost(string, tag = "1")]
    ca: String,
    #[prost(string, tag = "2")]
    crt: String,
}

#[derive(Debug, PartialEq)]
enum Refusal {
    UnknownMethod,
    MissingToken,
    WrongToken,
    BadRequest,
}

/// `hosts` are the names and addresses that workers may dial.
pub fn serve(
    network: &Network,
    at: SocketAddrV4,
    hosts: &[String],
    secrets: Arc<Secrets>,
) -> Result<Service> {
    let own = secrets.ca.issue("trustd", None, hosts)?;
    #[allow(
        deprecated,
        reason = "the newer provider adds minutes to a first build"
    )]
    let provider = Arc::new(ring::default_provider());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(
            vec![CertificateDer::from_pem_slice(own.certificate.as_bytes())?],
            PrivateKeyDer::from_pem_slice(own.key.as_bytes())?,
        )?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    let tls = TlsAcceptor::from(Arc::new(config));
    Ok(network.serve(at, async move |stream| {
        let respond = service_fn(move |request| respond(secrets.clone(), request));
        let stream = TokioIo::new(tls.accept(stream).await.ok()?);
        let server = http2::Builder::new(TokioExecutor::new());
        server.serve_connection(stream, respond).await.ok()
    }))
}

async fn respond(
    secrets: Arc<Secrets>,
    request: Request<Incoming>,
) -> Result<Response<impl Body<Data = Bytes, Error = Infallible>>, Infallible> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, MAX_REQUEST).collect().await;
    let body = body.map(|body| body.to_bytes()).unwrap_or_default();
    let token = head.headers.get("token").map(HeaderValue::as_bytes);
    let answer = sign(&secrets, head.uri.path(), token, &body);
    let (code, why) = match answer {
        Ok(_) => ("0", ""),
        Err(Refusal::BadRequest) => ("3", "invalid certificate request"),
        Err(Refusal::UnknownMethod) => ("12", "unknown method"),
        Err(Refusal::MissingToken) => ("16", "missing token"),
        Err(Refusal::WrongToken) => ("16", "invalid token"),
    };
    let mut status = HeaderMap::new();
    status.insert("grpc-status", HeaderValue::from_static(code));
    status.insert("grpc-message", HeaderValue::from_static(why));
    let message = answer.map(|issued| framed(&issued)).unwrap_or_default();
    let mut response = Response::new(Full::new(message).with_trailers(async { Some(Ok(status)) }));
    let grpc = HeaderValue::from_static("application/grpc");
    response.headers_mut().insert(CONTENT_TYPE, grpc);
    Ok(response)
}

fn sign(
    secrets: &Secrets,
    method: &str,
    token: Option<&[u8]>,
    body: &[u8],
) -> Result<Issued, Refusal> {
    if method != METHOD {
        return Err(Refusal::UnknownMethod);
    }
    if token.ok_or(Refusal::MissingToken)? != secrets.machine_token.as_bytes() {
        return Err(Refusal::WrongToken);
    }
    let asked = body.get(PREFIX..).and_then(|rest| Asked::decode(rest).ok());
    let signed = asked.and_then(|asked| secrets.ca.sign_for_server(&asked.csr).ok());
    Ok(Issued {
        ca: secrets.ca.certificate.clone(),
        crt: signed.ok_or(Refusal::BadRequest)?,
    })
}

fn framed(message: &impl Message) -> Bytes {
    let mut bytes = vec![0];
    bytes.put_u32(message.encoded_len() as u32);
    bytes.extend(message.encode_to_vec());
    bytes.into()
}

#[cfg(test)]
mod tests {
    use rcgen::{CertificateParams, KeyPair};

    use super::*;
    use crate::{guest::talos::Origin, pki::Identity};

    #[test]
    fn it_signs_only_a_sound_request_that_carries_the_machine_token() {
        let secrets = Secrets {
            ca: Identity::new_ca().unwrap(),
            machine_token: "abcdef.0123456789abcdef".into(),
            origin: Origin::Bundle(String::new()),
        };
        let request = CertificateParams::new(["worker-1".to_owned()]).unwrap();
        let request = request.serialize_request(&KeyPair::generate().unwrap());
        let csr = request.unwrap().pem().unwrap();
        let (sound, token) = (framed(&Asked { csr }), secrets.machine_token.as_bytes());

        let issued = sign(&secrets, METHOD, Some(token), &sound).unwrap();
        assert_eq!(issued.ca, secrets.ca.certificate);
        let der = CertificateDer::from_pem_slice(issued.crt.as_bytes()).unwrap();
        assert!(der.windows(8).any(|name| name == b"worker-1"));

        let refusal = |method, token, body| sign(&secrets, method, token, body).unwrap_err();
        assert_eq!(refusal(METHOD, None, &sound), Refusal::MissingToken);
        assert_eq!(refusal(METHOD, Some(b"other"), &sound), Refusal::WrongToken);
        assert_eq!(refusal("/x", Some(token), &sound), Refusal::UnknownMethod);
        for cut in [0, PREFIX, sound.len() - 1] {
            let body = &sound[..cut];
            assert_eq!(refusal(METHOD, Some(token), body), Refusal::BadRequest);
        }
    }
}
