//! Calls to the sandbox service, over a link that may be slow or cut.
//!
//! Each try has a connection of its own. A call is repeated under the same fence, by which the
//! service knows a repeat, and refuses a try that arrives after its successor.

use super::Settings;
use crate::{Error, Result, fail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sessim_world::World;
use std::cell::Cell;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

pub(super) const UNREACHABLE: &str = "sandbox-unreachable";
const PAUSE_FIRST: Duration = Duration::from_millis(100);
const PAUSE_MAX: Duration = Duration::from_secs(2);
/// As JSON, a byte takes up to six.
const REPLY_GROWTH: usize = 8;
const REPLY_SIZE_MIN: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct File {
    contents: Contents,
    pub mode: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Contents {
    Text(String),
    Bytes(Vec<u8>),
}

impl File {
    pub fn new(bytes: Vec<u8>, mode: u32) -> Self {
        let contents =
            String::from_utf8(bytes).map_or_else(|bad| Contents::Bytes(bad.into_bytes()), Contents::Text);
        Self { contents, mode }
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Text(text) => text.as_bytes(),
            Contents::Bytes(bytes) => bytes,
        }
    }
}

/// What a name in a sandbox's folder is, unless it is a folder.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Entry {
    File(File),
    /// A symbolic link, or with no target something else that is no regular file.
    Other {
        link: Option<String>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply<T> {
    Result(T),
    Error(Error),
}

pub(super) struct Link {
    pub world: World,
    pub settings: Rc<Settings>,
    pub sandbox: String,
    pub run: String,
    /// Higher than that of any earlier link to this sandbox.
    pub epoch: u64,
    pub calls: Cell<u64>,
}

impl Link {
    pub async fn call<T: DeserializeOwned>(&self, op: &str, mut call: Value) -> Result<T> {
        self.calls.set(self.calls.get() + 1);
        (call["op"], call["fence"]) = (json!(op), json!([self.epoch, self.calls.get()]));
        (call["sandbox"], call["run"]) = (json!(self.sandbox), json!(self.run));
        let (line, deadline) = (format!("{call}\n"), self.world.now() + self.settings.link_timeout);
        let mut pause = PAUSE_FIRST;
        let reply = loop {
            match self.exchange(line.as_bytes()).await {
                Ok(reply) => break reply?,
                Err(cause) if self.world.now() + pause > deadline => {
                    return fail!(UNREACHABLE, "cannot reach sandbox {}: {cause}", self.sandbox);
                }
                Err(_) => self.world.mark("sandbox-call-repeated"),
            }
            self.world.sleep(pause).await;
            pause = PAUSE_MAX.min(pause * 2);
        };
        match crate::json::parse_json(&reply) {
            Ok(Reply::Result(result)) => Ok(result),
            Ok(Reply::Error(mut refusal)) => {
                if let Some(path) = call["path"].as_str() {
                    refusal.message = format!("{path} in sandbox {}: {}", self.sandbox, refusal.message);
                }
                Err(refusal)
            }
            // The parser's own message may quote the reply, and so a credential.
            Err(_) => fail!("bad-reply", "the sandbox's reply to {op} has the wrong form"),
        }
    }

    /// The outer error is the link's, and worth another try.
    async fn exchange(&self, mut line: &[u8]) -> io::Result<Result<Vec<u8>>> {
        let (world, silence) = (&self.world, self.settings.link_silence);
        let mut stream = BufReader::new(world.timeout(silence, world.connect(self.address().await?)).await??);
        while !line.is_empty() {
            line = &line[world.timeout(silence, stream.write(line)).await??..];
        }
        let limit = self.settings.folder_limit.saturating_mul(REPLY_GROWTH).max(REPLY_SIZE_MIN);
        let mut reply = Vec::new();
        while !reply.ends_with(b"\n") {
            let piece = world.timeout(silence, stream.fill_buf()).await??;
            let size = piece.len();
            match size {
                0 => return Err(io::Error::other("the connection closed before the reply")),
                _ if reply.len() + size > limit => {
                    return Ok(fail!("too-large", "the sandbox's reply is over {limit} bytes"));
                }
                _ => reply.extend_from_slice(piece),
            }
            stream.consume(size);
        }
        Ok(Ok(reply))
    }

    /// Looked up for each try, since a service that restarts may move.
    async fn address(&self) -> io::Result<SocketAddr> {
        let service = &self.settings.service;
        if let Ok(address) = service.parse() {
            return Ok(address);
        }
        let failure = |cause: &dyn std::fmt::Display| io::Error::other(format!("{service}: {cause}"));
        let text = crate::text::read_text(&self.world, service).await.map_err(|error| failure(&error))?;
        text.trim().parse().map_err(|error| failure(&error))
    }
}
