//! The client's end of the app-server that `codex exec` has in its own process.

use std::collections::VecDeque;
use std::io;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

pub(super) struct Client {
    stream: BufReader<DuplexStream>,
    /// What has been read of the next line.
    line: Vec<u8>,
    /// What came while a reply was awaited.
    backlog: VecDeque<Value>,
}

impl Client {
    pub fn new(stream: DuplexStream) -> Self {
        Self { stream: BufReader::new(stream), line: Vec::new(), backlog: VecDeque::new() }
    }

    pub async fn send(&mut self, message: Value) -> io::Result<()> {
        self.stream.write_all(format!("{message}\n").as_bytes()).await
    }

    /// Cancelling this loses nothing.
    pub async fn next(&mut self) -> io::Result<Value> {
        match self.backlog.pop_front() {
            Some(message) => Ok(message),
            None => self.read().await,
        }
    }

    async fn read(&mut self) -> io::Result<Value> {
        self.stream.read_until(b'\n', &mut self.line).await?;
        Ok(serde_json::from_slice(&std::mem::take(&mut self.line))?)
    }

    pub async fn call(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.send(json!({ "id": method, "method": method, "params": params })).await?;
        loop {
            let mut message = self.read().await?;
            match message["error"]["message"].as_str() {
                _ if message["id"] != method => self.backlog.push_back(message),
                None => return Ok(message["result"].take()),
                Some(why) => {
                    let code = &message["error"]["code"];
                    return Err(io::Error::other(format!("{method}: {method} failed: {why} (code {code})")));
                }
            }
        }
    }
}
