//! An HTTP server that takes POSTs, such as an API server's audit webhook sends.

use std::{
    convert::Infallible,
    net::{Ipv4Addr, SocketAddrV4},
    sync::Arc,
};

use bytes::Bytes;
use http_body_util::{BodyExt, Empty, LengthLimitError, Limited};
use hyper::{
    Method, Request, Response, StatusCode, body::Incoming, server::conn::http1, service::service_fn,
};
use hyper_util::rt::TokioIo;

use super::{
    service::Service,
    tcp::{LabStream, Tcp},
};

/// A full batch of audit events, without their objects, is under a tenth of this.
const MAX_BODY: usize = 8 << 20;

type Sink = dyn Fn(&str, Ipv4Addr, Bytes) + Send + Sync;

/// Hands each POST to `at` to `sink`, with its path and sender.
pub fn serve(tcp: &Tcp, service: Service, at: SocketAddrV4, sink: Arc<Sink>) -> Service {
    service.listen(tcp, at, || true, |stream| converse(stream, sink))
}

async fn converse(stream: LabStream, sink: Arc<Sink>) -> hyper::Result<()> {
    let peer = *stream.peer().ip();
    let respond = service_fn(|request| async {
        let mut response = Response::new(Empty::<Bytes>::new());
        *response.status_mut() = take(request, peer, &*sink).await;
        Ok::<_, Infallible>(response)
    });
    // No keep-alive: a connection that idles in a snapshot is dead when the guest is restored.
    http1::Builder::new()
        .keep_alive(false)
        .half_close(true)
        .serve_connection(TokioIo::new(stream), respond)
        .await
}

async fn take(request: Request<Incoming>, peer: Ipv4Addr, sink: &Sink) -> StatusCode {
    let (head, body) = request.into_parts();
    if head.method != Method::POST {
        return StatusCode::METHOD_NOT_ALLOWED;
    }
    match Limited::new(body, MAX_BODY).collect().await {
        Ok(body) => {
            sink(head.uri.path(), peer, body.to_bytes());
            StatusCode::OK
        }
        Err(error) if error.is::<LengthLimitError>() => StatusCode::PAYLOAD_TOO_LARGE,
        Err(_) => StatusCode::BAD_REQUEST,
    }
}
