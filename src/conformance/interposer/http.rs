//! Stands in front of a provider that is an HTTP server.
//!
//! hyper runs on one thread. Rules may block, so they run on others, behind channels.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::runtime::{Handle, Runtime};
use tokio::sync::mpsc;

use super::framing::{Carrier, Decoder, FRAME_SIZE_MAX};
use super::lock;
use super::message::{self, Message, Outlet, Side};
use super::relay::{Relay, Route};
use super::stdio::{Dry, Tap};

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub(super) struct Server {
    listener: TcpListener,
    runtime: Runtime,
    upstream: Upstream,
    streams: Arc<EventStreams>,
}

impl Server {
    /// Listens on the port that `provider` was given, and gives it another.
    pub fn take_port(provider: &mut Command) -> io::Result<Self> {
        let mut args: Vec<_> = provider.get_args().map(|arg| arg.to_string_lossy().into_owned()).collect();
        let mut port = 0;
        if let Some(at) = args.iter().position(|arg| arg == "--port" || arg.starts_with("--port=")) {
            let flag = args.remove(at);
            let given = match flag.split_once('=') {
                Some((_, given)) => given.to_owned(),
                None => args.drain(at..args.len().min(at + 1)).collect(),
            };
            port = given.parse().map_err(|_| io::Error::other(format!("`{given}` is not a port")))?;
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let hidden_port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();

        let mut moved = Command::new(provider.get_program());
        moved.args(args).args(["--port", &hidden_port.to_string()]);
        for (name, value) in provider.get_envs() {
            match value {
                Some(value) => moved.env(name, value),
                None => moved.env_remove(name),
            };
        }
        *provider = moved;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let upstream = Upstream { port: hidden_port, runtime: runtime.handle().clone() };
        Ok(Self { listener, runtime, upstream, streams: Arc::default() })
    }

    pub fn routes(&self) -> [Route; 2] {
        [
            Route { outlet: self.streams.clone(), carrier: Carrier::Event },
            Route { outlet: Arc::new(self.upstream.clone()), carrier: Carrier::Body },
        ]
    }

    /// Passes the provider's stdout on with the port corrected, and serves once it has named it.
    pub fn serve(self, relay: &Arc<Relay>, output: &Tap) -> Dry {
        let hidden = format!(":{}", self.upstream.port);
        let public = format!(":{}", self.listener.local_addr().map_or(0, |address| address.port()));
        let mut waiting = Some(self);
        let mut lines = Decoder::new(Carrier::Line);
        let mut pass = |line: &[u8]| match std::str::from_utf8(line) {
            Ok(line) if line.contains(&hidden) => {
                if let Some(server) = waiting.take() {
                    let relay = relay.clone();
                    thread::spawn(move || server.accept(&relay));
                }
                relay.stdout.send(&Value::Null, &[line.replace(&hidden, &public).as_bytes()]);
            }
            _ => relay.stdout.send(&Value::Null, &[line]),
        };
        let dry = output.drain(|bytes| {
            lines.push(bytes);
            while let Some(line) = lines.next() {
                pass(line);
            }
            true
        });
        if let Some(rest) = lines.finish() {
            pass(rest);
        }
        dry
    }

    fn accept(self, relay: &Arc<Relay>) -> io::Result<()> {
        let Self { listener, runtime, upstream, streams } = self;
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            loop {
                let (connection, _) = listener.accept().await?;
                let _ = connection.set_nodelay(true);
                let shared = (relay.clone(), upstream.clone(), streams.clone());
                let service = hyper::service::service_fn(move |request| {
                    let (relay, upstream, streams) = shared.clone();
                    respond(request, relay, upstream, streams)
                });
                tokio::spawn(
                    hyper::server::conn::http1::Builder::new()
                        .serve_connection(TokioIo::new(connection), service),
                );
            }
        })
    }
}

fn body_value(body: &[u8]) -> Value {
    if body.is_empty() { Value::Null } else { message::decode(body) }
}

async fn respond(
    request: Request<Incoming>,
    relay: Arc<Relay>,
    upstream: Upstream,
    streams: Arc<EventStreams>,
) -> Result<Response<impl hyper::body::Body<Data = Bytes, Error = Failure>>, Failure> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, FRAME_SIZE_MAX).collect().await?.to_bytes();
    let value = json!({
        "method": head.method.as_str(),
        "path": head.uri.path(),
        "query": head.uri.query().unwrap_or_default(),
        "body": body_value(&body),
    });
    let (sender, mut parts) = mpsc::channel(4);
    let reply = Arc::new(Reply { parts: sender, headers: Mutex::default(), begun: AtomicBool::new(false) });
    let exchange =
        Exchange { relay: relay.clone(), upstream, streams, headers: head.headers, reply: reply.clone() };
    let mut message = Message::new(Side::Host, Carrier::Body, value, Arc::new(exchange), reply);
    message.original = Some(body.into());
    thread::spawn(move || relay.pass(message));

    let (status, headers) = match parts.recv().await {
        Some(Part::Head(status, headers)) => (status, headers),
        Some(_) => return Err("a fault closed the connection".into()),
        // A dropped request or response is never answered.
        None => std::future::pending().await,
    };
    let body = futures_util::stream::unfold(parts, |mut parts| async {
        match parts.recv().await? {
            Part::Bytes(bytes) => Some((Ok(Frame::data(bytes)), parts)),
            Part::Cut => {
                // Lets hyper write what it has before the error makes it hang up.
                tokio::task::yield_now().await;
                Some((Err(Failure::from("a fault closed the connection")), parts))
            }
            Part::Head(..) | Part::End => None,
        }
    });
    let mut response = Response::new(StreamBody::new(body));
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(response)
}

enum Part {
    Head(StatusCode, HeaderMap),
    Bytes(Bytes),
    End,
    Cut,
}

/// The response to one request of the host's.
struct Reply {
    parts: mpsc::Sender<Part>,
    /// The provider's own, once it has answered.
    headers: Mutex<Option<HeaderMap>>,
    begun: AtomicBool,
}

impl Reply {
    fn put(&self, part: Part) {
        let _ = self.parts.blocking_send(part);
    }

    /// Sends the head, unless that was done. Says whether it did.
    fn begin(&self, response: &Value) -> bool {
        if self.begun.swap(true, Ordering::SeqCst) {
            return false;
        }
        let status = response["status"].as_u64().and_then(|status| StatusCode::from_u16(status as u16).ok());
        self.put(Part::Head(status.unwrap_or_default(), unframed(lock(&self.headers).take())));
        true
    }
}

impl Outlet for Reply {
    fn send(&self, value: &Value, pieces: &[&[u8]]) {
        let is_whole_response = self.begin(value);
        for (index, piece) in pieces.iter().enumerate() {
            if index > 0 {
                thread::sleep(message::gap(pieces.len()));
            }
            self.put(Part::Bytes(Bytes::copy_from_slice(piece)));
        }
        if is_whole_response {
            self.put(Part::End);
        }
    }

    fn close(&self) {
        self.put(Part::Cut);
    }
}

/// Headers for a body whose length faults may have changed, and that we must be able to read.
fn unframed(headers: Option<HeaderMap>) -> HeaderMap {
    let json =
        || [(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))].into_iter().collect();
    let mut headers: HeaderMap = headers.unwrap_or_else(json);
    for name in [header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::ACCEPT_ENCODING] {
        headers.remove(name);
    }
    headers
}

/// Every event stream that the host has open.
#[derive(Default)]
struct EventStreams(Mutex<Vec<Weak<Reply>>>);

impl EventStreams {
    fn open(&self) -> Vec<Arc<Reply>> {
        let mut streams = lock(&self.0);
        streams.retain(|stream| stream.strong_count() > 0);
        streams.iter().filter_map(Weak::upgrade).collect()
    }
}

impl Outlet for EventStreams {
    fn send(&self, value: &Value, pieces: &[&[u8]]) {
        self.open().iter().for_each(|stream| stream.send(value, pieces));
    }

    fn close(&self) {
        self.open().iter().for_each(|stream| stream.close());
    }
}

/// The provider's server. As an outlet it discards the responses.
#[derive(Clone)]
struct Upstream {
    port: u16,
    runtime: Handle,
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
struct Exchange {
    relay: Arc<Relay>,
    upstream: Upstream,
    streams: Arc<EventStreams>,
    headers: HeaderMap,
    reply: Arc<Reply>,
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
        lock(&self.streams.0).push(Arc::downgrade(&self.reply));
        let mut events = Decoder::new(Carrier::Event);
        while let Some(frame) = self.upstream.runtime.block_on(body.frame()) {
            events.push(&frame?.into_data().unwrap_or_default());
            while let Some(event) = events.next() {
                if self.reply.parts.is_closed() {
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
