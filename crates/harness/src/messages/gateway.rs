//! Passes an HTTP server's requests, responses and events through message rules, in scenarios and under `wrap`.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::{Body, Frame, Incoming};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use sessim_wire::framing::{Carrier, Cut, Decoder, FRAME_SIZE_MAX};
use sessim_wire::json_text::decode;
use sessim_wire::rules::{Delivery, Message, Side, gap};
use sessim_world::net::{TcpListener, TcpStream};
use sessim_world::{LocalFuture, World};
use tokio::sync::mpsc;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Ties a message to its exchange.
pub type Link = Arc<Exchange>;

/// One request of the host's, and the way back for its response.
pub struct Exchange {
    request_headers: HeaderMap,
    response_headers: OnceLock<HeaderMap>,
    has_begun: AtomicBool,
    parts: mpsc::Sender<Part>,
}

enum Part {
    Head(StatusCode, HeaderMap),
    Bytes(Bytes),
    End,
    Cut,
}

impl Exchange {
    /// Sends a part of the response. If the host has hung up, the part is dropped.
    async fn put(&self, part: Part) {
        let _ = self.parts.send(part).await;
    }

    /// Sends the head, unless that was done. Says whether it did.
    async fn begin(&self, response: &Value) -> bool {
        let is_first = !self.has_begun.swap(true, Ordering::SeqCst);
        if is_first {
            let status = response["status"].as_u64().and_then(|code| StatusCode::from_u16(code as u16).ok());
            self.put(Part::Head(status.unwrap_or_default(), unframed(self.response_headers.get()))).await;
        }
        is_first
    }
}

/// What the gateway needs from the code that runs it: the simulator's relay, or the real interposer.
pub trait Driver {
    /// Where the provider thinks that it listens.
    fn address(&self) -> std::net::SocketAddr;
    fn connect(&self) -> LocalFuture<io::Result<TcpStream>>;
    /// Resolves when the rules are done with the message.
    fn pass(self: Rc<Self>, message: Message<Link>) -> LocalFuture<()>;
    fn is_stopped(&self) -> bool;
}

pub struct Gateway {
    world: World,
    driver: Rc<dyn Driver>,
    event_streams: RefCell<Vec<Link>>,
    /// The host's latest. A request that a rule makes up is sent with it.
    authorization: RefCell<Option<HeaderValue>>,
}

impl Gateway {
    /// Starts to serve.
    pub fn open(world: &World, listener: TcpListener, driver: Rc<dyn Driver>) -> Rc<Self> {
        let (event_streams, authorization) = Default::default();
        let gateway = Rc::new(Self { world: world.clone(), driver, event_streams, authorization });
        let serving = gateway.clone();
        world.spawn(async move {
            while let Ok(stream) = listener.accept().await {
                let gateway = serving.clone();
                let service = hyper::service::service_fn(move |request| gateway.clone().respond(request));
                let mut server = hyper::server::conn::http1::Builder::new();
                serving
                    .world
                    .spawn(server.auto_date_header(false).serve_connection(TokioIo::new(stream), service));
            }
        });
        gateway
    }

    pub async fn send(self: &Rc<Self>, delivery: Delivery<Link>) {
        if delivery.to == Side::Host {
            let pieces = delivery.pieces();
            for exchange in self.exchanges(delivery.link.clone()) {
                let is_whole_response = exchange.begin(&delivery.value).await;
                for (index, piece) in pieces.iter().enumerate() {
                    leave_gap(&self.world, index, pieces.len()).await;
                    exchange.put(Part::Bytes(Bytes::copy_from_slice(piece))).await;
                }
                if is_whole_response {
                    exchange.put(Part::End).await;
                }
            }
        } else if !delivery.value.is_null() {
            let (gateway, link) = (self.clone(), delivery.link.clone());
            self.world.spawn(async move {
                if gateway.ask_provider(delivery).await.is_err()
                    && link.is_some()
                    && !gateway.driver.is_stopped()
                {
                    gateway.close(link).await;
                }
            });
        }
    }

    pub async fn close(&self, link: Option<Link>) {
        for exchange in self.exchanges(link) {
            exchange.put(Part::Cut).await;
        }
    }

    /// The exchange that `link` names or, with no link, every open event stream.
    fn exchanges(&self, link: Option<Link>) -> Vec<Link> {
        link.map_or_else(|| self.event_streams.borrow().clone(), |link| vec![link])
    }

    async fn respond(
        self: Rc<Self>,
        request: Request<Incoming>,
    ) -> Result<Response<impl Body<Data = Bytes, Error = Failure>>, Failure> {
        let (head, body) = request.into_parts();
        let body = Limited::new(body, FRAME_SIZE_MAX).collect().await?.to_bytes();
        let value = json!({
            "method": head.method.as_str(),
            "path": head.uri.path(),
            "query": head.uri.query().unwrap_or_default(),
            "body": body_value(&body),
        });
        if let Some(authorization) = head.headers.get(header::AUTHORIZATION) {
            self.authorization.replace(Some(authorization.clone()));
        }
        let (parts, mut receiver) = mpsc::channel(4);
        let (response_headers, has_begun) = Default::default();
        let exchange = Exchange { request_headers: head.headers, response_headers, has_begun, parts };
        let message = Message::new(Side::Host, Carrier::Body, value, Some(Arc::new(exchange)));
        self.world.spawn(self.driver.clone().pass(Message { original: Some(body.into()), ..message }));

        let (status, headers) = match receiver.recv().await {
            Some(Part::Head(status, headers)) => (status, headers),
            Some(_) => return Err("a fault closed the connection".into()),
            // A dropped request or response is never answered.
            None => std::future::pending().await,
        };
        let body = futures_util::stream::unfold((receiver, self), |(mut parts, gateway)| async {
            let frame = match parts.recv().await? {
                Part::Bytes(bytes) => Ok(Frame::data(bytes)),
                Part::Cut => {
                    // Lets hyper write what it has before the error makes it hang up.
                    gateway.world.sleep(std::time::Duration::from_millis(1)).await;
                    Err(Failure::from("a fault closed the connection"))
                }
                Part::Head(..) | Part::End => return None,
            };
            Some((frame, (parts, gateway)))
        });
        let mut response = Response::new(StreamBody::new(body));
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }

    /// Makes a request. Its response goes through the rules, unless a rule made the request up.
    async fn ask_provider(&self, Delivery { link, value, bytes, .. }: Delivery<Link>) -> Result<(), Failure> {
        let text = |key: &str| value[key].as_str().unwrap_or_default();
        let mark = if text("query").is_empty() { "" } else { "?" };
        let target = format!("{}{mark}{}", text("path"), text("query"));
        let mut request =
            Request::builder().method(text("method")).uri(target).body(Full::<Bytes>::from(bytes))?;
        *request.headers_mut() = unframed(link.as_ref().map(|exchange| &exchange.request_headers));
        let borrowed = self.authorization.borrow().clone().filter(|_| link.is_none());
        request.headers_mut().extend(borrowed.map(|value| (header::AUTHORIZATION, value)));
        request.headers_mut().insert(header::HOST, self.driver.address().to_string().parse()?);
        let stream = TokioIo::new(self.driver.connect().await?);
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
        let _connection = self.world.spawn(connection).abort_on_drop();
        let (head, mut body) = sender.send_request(request).await?.into_parts();
        let Some(exchange) = link else { return Ok(()) };

        let content_type = head.headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
        let is_stream = content_type.is_some_and(|kind| kind.starts_with(b"text/event-stream"));
        let (status, link) = (head.status.as_u16(), || Some(exchange.clone()));
        let _ = exchange.response_headers.set(head.headers);
        if !is_stream {
            let body = Limited::new(body, FRAME_SIZE_MAX).collect().await?.to_bytes();
            let response = json!({ "status": status, "body": body_value(&body) });
            let message = Message::new(Side::Provider, Carrier::Body, response, link());
            self.driver
                .clone()
                .pass(Message { request: Some(value), original: Some(body.into()), ..message })
                .await;
            return Ok(());
        }
        exchange.begin(&json!({ "status": status })).await;
        self.event_streams.borrow_mut().retain(|stream| !stream.parts.is_closed());
        self.event_streams.borrow_mut().push(exchange.clone());
        let mut events = Decoder::new(Carrier::Event);
        loop {
            let frame = tokio::select! { biased; () = exchange.parts.closed() => None, frame = body.frame() => frame };
            let Some(frame) = frame else { break };
            events.push(&frame?.into_data().unwrap_or_default());
            while let Some((cut, event)) = events.cut() {
                if cut == Cut::Frame {
                    self.driver
                        .clone()
                        .pass(Message::from_frame(Side::Provider, Carrier::Event, event, link()))
                        .await;
                } else {
                    exchange.put(Part::Bytes(Bytes::copy_from_slice(event))).await;
                }
            }
        }
        exchange.put(Part::End).await;
        Ok(())
    }
}

/// Waits before one of a message's pieces, so that it arrives in a read of its own.
pub(super) async fn leave_gap(world: &World, piece: usize, pieces: usize) {
    // Timers count whole milliseconds, so among many pieces only some get one.
    let due = |piece: usize| (gap(pieces) * piece as u32).as_millis() as u64;
    match due(piece) - due(piece.saturating_sub(1)) {
        0 => world.yield_now().await,
        time => world.sleep(std::time::Duration::from_millis(time)).await,
    }
}

fn body_value(body: &[u8]) -> Value {
    if body.is_empty() { Value::Null } else { decode(body) }
}

/// The headers without those on length and encoding, since a fault may resize the body and rules must read it.
fn unframed(headers: Option<&HeaderMap>) -> HeaderMap {
    let json =
        || HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    let mut headers = headers.cloned().unwrap_or_else(json);
    for name in [header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::ACCEPT_ENCODING] {
        headers.remove(name);
    }
    headers
}
