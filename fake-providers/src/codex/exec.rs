//! `codex exec`: one prompt, with the reply as text or as JSON lines.
//!
//! Like the real one, it is a client of an app-server in the same process, so the two share their
//! threads and rollouts. The app-server's fault contract holds here too.

use std::io;

use serde_json::{Value, json};
use sessim_world::World;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

use super::app_server;
use super::install::VERSION;
use crate::flags::Flags;

pub(super) async fn run(world: &World, flags: Flags) -> io::Result<i32> {
    let (script, _) = crate::script::load::<app_server::Script>(world, "codex", |script| &mut script.model)
        .await
        .map_err(io::Error::other)?;
    let mut operands = flags.operands.iter().skip(1).map(String::as_str).peekable();
    let resumes = operands.next_if_eq(&"resume").is_some();
    let named_thread = (resumes && !flags.has("--last")).then(|| operands.next()).flatten();
    let mut prompt = operands.next().filter(|prompt| *prompt != "-").unwrap_or_default().to_owned();
    if prompt.is_empty() {
        world.stdin().read_to_string(&mut prompt).await?;
    }
    if prompt.trim().is_empty() {
        return Err(io::Error::other("No prompt provided via stdin."));
    }

    let mut server = Client(BufReader::new(app_server::embed(world, script)));
    server.call("initialize", json!({ "clientInfo": { "name": "codex_exec", "version": VERSION } })).await?;
    let earlier = match named_thread {
        Some(thread) => thread.into(),
        None if resumes => server.call("thread/list", json!({})).await?["data"][0]["id"].take(),
        None => Value::Null,
    };
    let mut settings = json!({ "approvalPolicy": "never", "cwd": flags.value("-C --cd"), "model": flags.value("-m --model") });
    let method = if earlier.is_null() { "thread/start" } else { "thread/resume" };
    (settings["threadId"], settings["ephemeral"]) = (earlier, flags.has("--ephemeral").into());
    let thread = server.call(method, settings).await?["thread"]["id"].take();
    server
        .send("turn/start", json!({ "threadId": thread, "input": [{ "type": "text", "text": prompt }] }))
        .await?;

    let (mut stdout, as_json) = (world.stdout(), flags.has("--json --experimental-json"));
    let mut events = Events::default();
    let mut event = Some(json!({ "type": "thread.started", "thread_id": thread }));
    loop {
        if let Some(event) = event.as_ref().filter(|_| as_json) {
            stdout.write_all(format!("{event}\n").as_bytes()).await?;
        }
        match event.as_ref().and_then(|event| event["type"].as_str()) {
            Some("turn.completed") => break,
            Some("turn.failed") if as_json => return Ok(1),
            Some("turn.failed") => return Err(io::Error::other(events.error)),
            _ => event = events.translate(&server.next().await?),
        }
    }
    if let Some(file) = flags.value("-o --output-last-message") {
        world.fs().write(file, &events.last_message).await?;
    }
    if !as_json {
        stdout.write_all(format!("{}\n", events.last_message).as_bytes()).await?;
    }
    Ok(0)
}

struct Client(BufReader<DuplexStream>);

impl Client {
    async fn send(&mut self, method: &str, params: Value) -> io::Result<()> {
        let request = json!({ "id": method, "method": method, "params": params });
        self.0.write_all(format!("{request}\n").as_bytes()).await
    }

    /// The next message. A refused request is an error.
    async fn next(&mut self) -> io::Result<Value> {
        let mut line = Vec::new();
        self.0.read_until(b'\n', &mut line).await?;
        let message: Value = serde_json::from_slice(&line)?;
        match (message["id"].as_str(), message["error"]["message"].as_str()) {
            (Some(method), Some(why)) => {
                Err(io::Error::other(format!("{method} failed: {why} (code {})", message["error"]["code"])))
            }
            _ => Ok(message),
        }
    }

    async fn call(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.send(method, params).await?;
        loop {
            let mut message = self.next().await?;
            if message["id"] == method {
                return Ok(message["result"].take());
            }
        }
    }
}

/// Turns the app-server's notifications into the events of `--json`.
#[derive(Default)]
struct Events {
    /// The app-server's ids of the items so far. Their places are the ids that `exec` shows.
    items: Vec<Value>,
    last_message: String,
    error: String,
}

impl Events {
    fn translate(&mut self, message: &Value) -> Option<Value> {
        let params = &message["params"];
        Some(match message["method"].as_str()? {
            "turn/started" => json!({ "type": "turn.started" }),
            "item/started"
                if ["commandExecution", "mcpToolCall"].iter().any(|kind| params["item"]["type"] == *kind) =>
            {
                json!({ "type": "item.started", "item": self.item(&params["item"])? })
            }
            "item/completed" => json!({ "type": "item.completed", "item": self.item(&params["item"])? }),
            app_server::recorded::EXEC_EVENT => {
                let mut event = params.clone();
                if let Some(id) = event.pointer_mut("/item/id") {
                    *id = self.id(&json!([*id])).into();
                }
                event
            }
            "error" => {
                self.error = params["error"]["message"].as_str()?.to_owned();
                json!({ "type": "error", "message": self.error })
            }
            "turn/completed" if params["turn"]["status"] == "completed" => json!({
                "type": "turn.completed",
                "usage": {
                    "input_tokens": 1, "cached_input_tokens": 0, "cache_write_input_tokens": 0,
                    "output_tokens": 1, "reasoning_output_tokens": 0,
                },
            }),
            "turn/completed" => json!({ "type": "turn.failed", "error": { "message": self.error } }),
            _ => return None,
        })
    }

    fn id(&mut self, inner: &Value) -> String {
        let place = self.items.iter().rposition(|id| id == inner).unwrap_or(self.items.len());
        if place == self.items.len() {
            self.items.push(inner.clone());
        }
        format!("item_{place}")
    }

    fn item(&mut self, item: &Value) -> Option<Value> {
        let (id, status) =
            (Value::Null, item["status"].as_str().unwrap_or_default().replace("inProgress", "in_progress"));
        let mut shown = match item["type"].as_str()? {
            "agentMessage" => {
                self.last_message = item["text"].as_str()?.to_owned();
                json!({ "id": id, "type": "agent_message", "text": item["text"] })
            }
            "reasoning" => json!({ "id": id, "type": "reasoning", "text": item["summary"][0] }),
            "commandExecution" => json!({
                "id": id,
                "type": "command_execution",
                "command": item["command"],
                "aggregated_output": item["aggregatedOutput"].as_str().unwrap_or_default(),
                "exit_code": item["exitCode"],
                "status": status,
            }),
            "fileChange" => {
                let change =
                    |change: &Value| json!({ "path": change["path"], "kind": change["kind"]["type"] });
                let changes = Vec::from_iter(crate::json::items(&item["changes"]).iter().map(change));
                json!({ "id": id, "type": "file_change", "changes": changes, "status": status })
            }
            "webSearch" => json!({ "id": id, "type": "web_search", "query": item["query"] }),
            "mcpToolCall" => {
                let result = item["result"].as_object().map(|_| &item["result"]).map(|result| {
                    json!({ "content": result["content"], "structured_content": result["structuredContent"] })
                });
                json!({
                    "id": id, "type": "mcp_tool_call", "server": item["server"], "tool": item["tool"],
                    "arguments": item["arguments"], "result": result, "error": item["error"], "status": status,
                })
            }
            _ => return None,
        };
        shown["id"] = self.id(&item["id"]).into();
        Some(shown)
    }
}
