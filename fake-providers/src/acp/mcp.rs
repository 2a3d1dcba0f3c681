//! The handshake of a stdio MCP server, from both ends.

use std::io;

use serde_json::{Value, json};
use sessim_world::World;
use sessim_world::process::{Command, Stdio};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::json::{items, string};

/// `mcp [FILE]`: an MCP server with no tools, for a client to name in `session/new`. It creates
/// FILE when it is initialized.
pub async fn main(world: World) -> i32 {
    let mut lines = BufReader::new(world.stdin()).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        let request: Value = sessim_wire::json_text::parse(line.as_bytes()).unwrap_or_default();
        let (Some(method), Some(id)) = (request["method"].as_str(), request.get("id")) else { continue };
        let (key, value) = match method {
            "initialize" => {
                if let Some(file) = world.args().last() {
                    world.fs().write(file, "initialized\n").await.ok();
                }
                let info = json!({ "name": "sessim-fake-mcp", "version": env!("CARGO_PKG_VERSION") });
                let version = &request["params"]["protocolVersion"];
                (
                    "result",
                    json!({ "protocolVersion": version, "capabilities": { "tools": {} }, "serverInfo": info }),
                )
            }
            "tools/list" => ("result", json!({ "tools": [] })),
            "ping" => ("result", json!({})),
            _ => ("error", json!({ "code": -32601, "message": "Method not found" })),
        };
        let response = json!({ "jsonrpc": "2.0", "id": id, key: value });
        if world.stdout().write_all(format!("{response}\n").as_bytes()).await.is_err() {
            return 1;
        }
    }
    0
}

/// Starts a server, initializes it and lets it go: the agent uses none of its tools.
pub(super) async fn greet(world: World, server: Value) -> io::Result<()> {
    let command =
        Command::new(string(&server["command"])).args(items(&server["args"]).iter().map(string)).envs(
            items(&server["env"])
                .iter()
                .map(|variable| (string(&variable["name"]), string(&variable["value"]))),
        );
    let child = command.stdio(Stdio::Piped, Stdio::Piped, Stdio::Null).spawn(&world).await?;
    let (Some(mut stdin), Some(stdout)) = (child.stdin, child.stdout) else { return Ok(()) };
    let info = json!({ "name": "sessim-fake-acp", "version": env!("CARGO_PKG_VERSION") });
    let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info });
    let request = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
    stdin.write_all(format!("{request}\n").as_bytes()).await?;
    BufReader::new(stdout).read_line(&mut String::new()).await.map(drop)
}
