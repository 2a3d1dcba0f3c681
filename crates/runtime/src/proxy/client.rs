//! HTTP calls to the OpenCode server. Each has its own connection, so none is ever stale.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::{Method, Request, Response, StatusCode, header};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use sessim_world::{Task, World};

use super::frames::clip;
use super::sse::{Item, Parser};

const BODY_LIMIT: usize = 256 << 20;
const EVENT_LIMIT: usize = 64 << 20;

#[derive(Clone)]
pub(super) struct Client {
    pub world: World,
    pub address: SocketAddr,
    pub authorization: String,
    pub timeout: Duration,
}

pub(super) struct CallError {
    pub not_found: bool,
    pub message: String,
}

impl From<CallError> for String {
    fn from(error: CallError) -> Self {
        error.message
    }
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Client {
    pub async fn get(&self, path: &str) -> Result<Value, CallError> {
        self.call(Method::GET, path, Bytes::new()).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<Value, CallError> {
        self.call(Method::POST, path, body.to_string().into()).await
    }

    pub async fn delete(&self, path: &str) -> Result<Value, CallError> {
        self.call(Method::DELETE, path, Bytes::new()).await
    }

    /// The newest `limit` messages of a session, oldest first.
    pub async fn history(&self, session: &str, limit: usize) -> Result<Vec<Value>, CallError> {
        match self.get(&format!("/session/{session}/message?limit={limit}")).await? {
            Value::Array(messages) => Ok(messages),
            _ => Err(CallError { not_found: false, message: "OpenCode's history is not a list".to_owned() }),
        }
    }

    /// The user messages that the newest `limit` messages answer.
    pub async fn answered(&self, session: &str, limit: usize) -> Result<Vec<String>, CallError> {
        let history = self.history(session, limit).await?;
        Ok(history
            .iter()
            .filter_map(|message| message["info"]["parentID"].as_str())
            .map(Into::into)
            .collect())
    }

    async fn call(&self, method: Method, path: &str, body: Bytes) -> Result<Value, CallError> {
        let exchange = async {
            let (response, _connection) = self.send(&method, path, body).await?;
            let status = response.status();
            Ok::<_, Failure>((
                status,
                Limited::new(response.into_body(), BODY_LIMIT).collect().await?.to_bytes(),
            ))
        };
        let failed = |not_found, why: &str| CallError {
            not_found,
            message: format!("OpenCode's {method} {} failed: {}", clip(path), clip(why)),
        };
        match self.world.timeout(self.timeout, exchange).await {
            Err(_) => Err(failed(false, &format!("no answer in {:?}", self.timeout))),
            Ok(Err(error)) => Err(failed(false, &error.to_string())),
            Ok(Ok((status, body))) if !status.is_success() => {
                let why = format!("{status} {}", String::from_utf8_lossy(&body));
                Err(failed(status == StatusCode::NOT_FOUND, &why))
            }
            Ok(Ok((_, body))) if body.is_empty() => Ok(Value::Null),
            Ok(Ok((_, body))) => {
                crate::json::parse_json(&body).map_err(|error| failed(false, &error.to_string()))
            }
        }
    }

    async fn send(
        &self,
        method: &Method,
        path: &str,
        body: Bytes,
    ) -> Result<(Response<Incoming>, Task<()>), Failure> {
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(header::HOST, self.address.to_string())
            .header(header::AUTHORIZATION, &self.authorization)
            .header(header::CONTENT_TYPE, "application/json")
            .body(Full::new(body))?;
        let stream = self.world.connect(self.address).await?;
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        // Its errors reach the caller through the response or the body.
        let connection = self.world.spawn(async { drop(connection.await) }).abort_on_drop();
        Ok((sender.send_request(request).await?, connection))
    }

    /// Opens the event stream. No event is missed from the moment that this returns.
    pub async fn subscribe(&self, silence: Duration) -> Result<Events, String> {
        let opening = async {
            let sent = self.send(&Method::GET, "/event", Bytes::new()).await;
            let (response, connection) = sent.map_err(|error| error.to_string())?;
            if !response.status().is_success() {
                return Err(response.status().to_string());
            }
            let mut events = Events {
                world: self.world.clone(),
                body: response.into_body(),
                _connection: connection,
                parser: Parser::new(EVENT_LIMIT),
                parsed: VecDeque::new(),
                silence,
            };
            // The greeting shows that the server has subscribed us.
            events.next().await?;
            Ok(events)
        };
        let opened =
            self.world.timeout(self.timeout, opening).await.unwrap_or_else(|late| Err(late.to_string()));
        opened.map_err(|error| format!("cannot open OpenCode's event stream: {error}"))
    }
}

pub(super) struct Events {
    world: World,
    body: Incoming,
    _connection: Task<()>,
    parser: Parser,
    parsed: VecDeque<Item>,
    silence: Duration,
}

impl Events {
    /// The next event, or why the stream cannot be trusted any more. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Result<Value, String> {
        loop {
            match self.parsed.pop_front() {
                Some(Item::Oversized) => return Err(format!("an event is over {EVENT_LIMIT} bytes")),
                Some(Item::Data(data)) => match crate::json::parse_json(&data) {
                    Ok(event) => return Ok(event),
                    Err(error) => self.world.warn("skipped an event", json!({ "error": error.to_string() })),
                },
                None => self.read().await?,
            }
        }
    }

    async fn read(&mut self) -> Result<(), String> {
        let frame = self.world.timeout(self.silence, self.body.frame()).await;
        let frame = frame.map_err(|_| format!("it was silent for {:?}", self.silence))?;
        let frame = frame.ok_or("the server ended it")?.map_err(|error| error.to_string())?;
        if let Some(bytes) = frame.data_ref() {
            self.parser.push(bytes, &mut self.parsed);
        }
        Ok(())
    }
}
