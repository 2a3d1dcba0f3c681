//! A server streams events to each of four clients for a simulated minute.

use bytes::Bytes;
use futures_util::{StreamExt, future, stream};
use http_body_util::{BodyExt, Empty, StreamBody};
use hyper::body::Frame;
use hyper::{Request, Response, client, server, service};
use hyper_util::rt::TokioIo;
use std::convert::Infallible;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};

pub const CLIENTS: u32 = 4;
pub const LENGTH: Duration = Duration::from_secs(60);

pub async fn serve(connection: impl AsyncRead + AsyncWrite + Unpin, events: u32) {
    let event = move |number: u32| async move {
        tokio::time::sleep(LENGTH / events).await;
        let text = format!("data: {{\"type\":\"message.part.delta\",\"number\":{number}}}\n\n");
        Ok::<_, Infallible>(Frame::data(Bytes::from(text)))
    };
    let respond = service::service_fn(|_| async move {
        Response::builder()
            .header("content-type", "text/event-stream")
            .body(StreamBody::new(stream::iter(0..events).then(event)))
    });
    let mut builder = server::conn::http1::Builder::new();
    let served = builder.auto_date_header(false).serve_connection(TokioIo::new(connection), respond).await;
    served.expect("the client reads to the end");
}

/// Panics unless every event arrives, and takes the whole minute to.
pub async fn subscribe(connection: impl AsyncRead + AsyncWrite + Unpin, events: u32) {
    let began = tokio::time::Instant::now();
    let (mut sender, connection) = client::conn::http1::handshake(TokioIo::new(connection)).await.unwrap();
    let read = async move {
        let request = Request::get("/event").header("host", "server").body(Empty::<Bytes>::new()).unwrap();
        sender.send_request(request).await.unwrap().into_body().collect().await.unwrap().to_bytes()
    };
    let (_, body) = future::join(connection, read).await;
    assert_eq!(body.iter().filter(|byte| **byte == b'\n').count(), 2 * events as usize);
    assert!(began.elapsed() >= LENGTH);
}
