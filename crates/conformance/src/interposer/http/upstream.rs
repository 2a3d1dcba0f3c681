//! The way on to the provider's server.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::runtime::Handle;

use super::reply::{EventStreams, Part, Reply, unframed};
use super::{Failure, body_value};
use crate::interposer::framing::FRAME_SIZE_MAX;
use crate::interposer::message::{Message, Outlet};
use crate::interposer::relay::Relay;
use crate::interposer::{Carrier, Decoder, Side, lock};

/// The provider's server. As an outlet it discards the responses.
#[derive(Clone)]
pub(super) struct Upstream {
    pub port: u16,
    pub runtime: Handle,
}

impl Upstream {
    fn request(
        &self,
        value: &Value,
        headers: Option<HeaderMap>,
        body: Vec<u8>,
    ) -> Result<Response<Incoming>, Failure> {
        let text = |key: &str| value[key].as_str().unwrap_or_default();
        let mark = if text("query").is_empty() { "" } else { "?" };
        let target = format!("{}{mark}{}", text("path"), text("query"));
        let mut request =
            Request::builder().method(text("method")).uri(target).body(Full::<Bytes>::from(body))?;
        *request.headers_mut() = unframed(headers);
        request.headers_mut().insert(header::HOST, format!("127.0.0.1:{}", self.port).parse()?);
        self.runtime.block_on(async {
            let connection = tokio::net::TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).await?;
            let (mut sender, connection) =
                hyper::client::conn::http1::handshake(TokioIo::new(connection)).await?;
            tokio::spawn(connection);
            Ok(sender.send_request(request).await?)
        })
    }
}

impl Outlet for Upstream {
    fn send(&self, value: &Value, pieces: &[&[u8]]) {
        if !value.is_null() {
            let (upstream, value, body) = (self.clone(), value.clone(), pieces.concat());
            thread::spawn(move || drop(upstream.request(&value, None, body)));
        }
    }

    fn close(&self) {}
}

/// The way onward for one request: to the provider, and its response back through the rules.
#[derive(Clone)]
pub(super) struct Exchange {
    pub relay: Arc<Relay>,
    pub upstream: Upstream,
    pub streams: Arc<EventStreams>,
    pub headers: HeaderMap,
    pub reply: Arc<Reply>,
}

impl Outlet for Exchange {
    fn send(&self, value: &Value, pieces: &[&[u8]]) {
        let (exchange, request, body) = (self.clone(), Arc::new(value.clone()), pieces.concat());
        thread::spawn(move || {
            if exchange.complete(&request, body).is_err() && !exchange.relay.is_stopped() {
                exchange.reply.close();
            }
        });
    }

    fn close(&self) {
        self.reply.close();
    }
}

impl Exchange {
    fn complete(&self, request: &Arc<Value>, body: Vec<u8>) -> Result<(), Failure> {
        let (head, mut body) = self.upstream.request(request, Some(self.headers.clone()), body)?.into_parts();
        let content_type = head.headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
        let is_stream = content_type.is_some_and(|kind| kind.starts_with(b"text/event-stream"));
        *lock(&self.reply.headers) = Some(head.headers);
        let (status, back) = (head.status.as_u16(), Arc::new(self.upstream.clone()));
        if !is_stream {
            let body =
                self.upstream.runtime.block_on(Limited::new(body, FRAME_SIZE_MAX).collect())?.to_bytes();
            let value = json!({ "status": status, "body": body_value(&body) });
            let message = Message::new(Side::Provider, Carrier::Body, value, self.reply.clone(), back);
            self.relay.pass(Message {
                request: Some(request.clone()),
                original: Some(body.into()),
                ..message
            });
            return Ok(());
        }
        self.reply.begin(&json!({ "status": status }));
        self.streams.add(&self.reply);
        let mut events = Decoder::new(Carrier::Event);
        while let Some(frame) = self.upstream.runtime.block_on(body.frame()) {
            events.push(&frame?.into_data().unwrap_or_default());
            while let Some(event) = events.next() {
                if self.reply.is_abandoned() {
                    return Ok(());
                }
                self.relay.pass(Message::from_frame(
                    Side::Provider,
                    Carrier::Event,
                    event,
                    self.reply.clone(),
                    back.clone(),
                ));
            }
        }
        self.reply.put(Part::End);
        Ok(())
    }
}
