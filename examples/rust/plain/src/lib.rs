//! A client of `codex app-server`.
//!
//! It has a bug on purpose: when Codex dies, nobody tells those who wait for it.

use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{Error, Result};
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::oneshot;

/// By a request's id, or else by a notice's method.
type Waiters = Mutex<HashMap<String, oneshot::Sender<Value>>>;

pub struct Client {
    stdin: tokio::sync::Mutex<ChildStdin>,
    waiters: Arc<Waiters>,
    thread: Value,
    _codex: Child,
}

impl Client {
    pub async fn start() -> Result<Self> {
        let mut codex = Command::new("codex")
            .arg("app-server")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let stdin = tokio::sync::Mutex::new(codex.stdin.take().expect("it is piped"));
        let waiters = Arc::<Waiters>::default();
        tokio::spawn(read(codex.stdout.take().expect("it is piped"), waiters.clone()));
        let mut client = Self { stdin, waiters, thread: Value::Null, _codex: codex };
        client.call("initialize", json!({ "clientInfo": { "name": "example", "version": "1" } })).await?;
        client.send(json!({ "method": "initialized" })).await?;
        let started = client.call("thread/start", json!({ "approvalPolicy": "never" })).await?;
        client.thread = started["thread"]["id"].clone();
        Ok(client)
    }

    /// Runs one turn, and gives the reply.
    pub async fn ask(&self, prompt: &str) -> Result<String> {
        let completed = self.expect("turn/completed");
        let input = json!([{ "type": "text", "text": prompt }]);
        self.call("turn/start", json!({ "threadId": self.thread, "input": input })).await?;
        let end = completed.await.map_err(Error::other)?;
        match end["params"]["turn"]["status"].as_str() {
            Some("completed") => Ok(end["reply"].as_str().unwrap_or_default().to_owned()),
            _ => Err(Error::other(format!("the turn failed: {}", end["params"]["turn"]["error"]))),
        }
    }

    async fn call(&self, method: &str, params: Value) -> Result<Value> {
        let answered = self.expect(method);
        self.send(json!({ "id": method, "method": method, "params": params })).await?;
        let answer = answered.await.map_err(Error::other)?;
        answer.get("result").cloned().ok_or_else(|| Error::other(answer["error"].to_string()))
    }

    fn expect(&self, key: &str) -> oneshot::Receiver<Value> {
        let (sender, receiver) = oneshot::channel();
        self.waiters.lock().unwrap().insert(key.to_owned(), sender);
        receiver
    }

    async fn send(&self, message: Value) -> Result<()> {
        self.stdin.lock().await.write_all(format!("{message}\n").as_bytes()).await
    }
}

async fn read(stdout: ChildStdout, waiters: Arc<Waiters>) {
    let (mut lines, mut reply) = (BufReader::new(stdout).lines(), String::new());
    while let Ok(Some(line)) = lines.next_line().await {
        let Ok(mut message @ Value::Object(_)) = serde_json::from_str(&line) else { continue };
        match message["method"].as_str() {
            Some("item/agentMessage/delta") => {
                reply += message["params"]["delta"].as_str().unwrap_or_default()
            }
            Some("turn/completed") => message["reply"] = std::mem::take(&mut reply).into(),
            _ => {}
        }
        let key = message["method"].as_str().or(message["id"].as_str()).unwrap_or_default();
        if let Some(waiter) = waiters.lock().unwrap().remove(key) {
            let _ = waiter.send(message);
        }
    }
}
