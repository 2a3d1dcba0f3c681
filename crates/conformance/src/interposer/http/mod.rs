//! Stands in front of a provider that is an HTTP server.
//!
//! hyper runs on one thread. Rules may block, so they run on others, behind channels.

mod reply;
mod upstream;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;
use std::sync::Arc;
use std::thread;

use bytes::Bytes;
use http_body_util::{BodyExt, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::framing::{Carrier, Decoder, FRAME_SIZE_MAX};
use super::json_text::decode;
use super::message::{Message, Outlet, Side};
use super::relay::{Relay, Route};
use super::stdio::{Dry, Tap};
use reply::{EventStreams, Part, Reply};
use upstream::{Exchange, Upstream};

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
    if body.is_empty() { Value::Null } else { decode(body) }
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
    let (reply, mut parts) = Reply::new();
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
