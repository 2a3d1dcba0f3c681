//! MCP servers. Those in the host's own process are reached through control requests. No other is started,
//! so it stays `pending`.

use std::rc::Rc;

use serde_json::{Map, Value, json};
use sessim_world::Task;

use super::session::{Answer, Session};
use super::tools::Outcome;
use crate::json::{items, text, texts};
use crate::model::ToolCall;

/// The server and the tool that a name such as `mcp__notes__find` stands for.
pub(super) fn parts_of(tool: &str) -> Option<(&str, &str)> {
    tool.strip_prefix("mcp__")?.split_once("__")
}

/// As the name of a tool spells it.
fn spelt(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_")
}

#[derive(Default)]
struct Server {
    name: String,
    config: Value,
    /// Its answer to `initialize` and its tools, or why there are none.
    connection: Option<Result<(Value, Value), String>>,
    is_disabled: bool,
    request_count: u64,
}

impl Server {
    fn is_the_hosts(&self) -> bool {
        self.config["type"] == "sdk"
    }

    fn in_brief(&self) -> Value {
        let status = match self.connection {
            _ if self.is_disabled => "disabled",
            Some(Ok(_)) => "connected",
            Some(Err(_)) => "failed",
            None => "pending",
        };
        json!({ "name": self.name, "status": status, "source": if self.is_the_hosts() { "sdk" } else { "dynamic" } })
    }

    fn tool_names(&self) -> impl Iterator<Item = &str> {
        let connection = self.connection.iter().flatten().filter(|_| !self.is_disabled);
        connection.flat_map(|(_, tools)| items(tools)).map(|tool| text(&tool["name"]))
    }

    fn in_full(&self) -> Value {
        let mut status = self.in_brief();
        status["scope"] = "dynamic".into();
        status["transport"] = self.config["type"].as_str().unwrap_or("stdio").into();
        match self.connection.as_ref().filter(|_| !self.is_disabled) {
            Some(Ok((hello, _))) => {
                status["serverInfo"] = hello["serverInfo"].clone();
                status["tools"] =
                    self.tool_names().map(|name| json!({ "name": name, "annotations": {} })).collect();
            }
            Some(Err(error)) => status["error"] = error.as_str().into(),
            None if !self.is_the_hosts() => status["config"] = self.config.clone(),
            None => {}
        }
        status
    }
}

#[derive(Default)]
pub(super) struct Servers {
    all: Vec<Server>,
    connecting: Vec<Task<()>>,
}

impl Servers {
    /// Those of the host's own count once it has named them in `initialize`.
    pub fn of(configs: &Map<String, Value>) -> Self {
        let server = |(name, config): (&String, &Value)| Server {
            name: name.clone(),
            config: config.clone(),
            ..Server::default()
        };
        Self {
            all: configs.iter().map(server).filter(|server| !server.is_the_hosts()).collect(),
            connecting: Vec::new(),
        }
    }

    pub fn in_brief(&self) -> Value {
        self.all.iter().map(Server::in_brief).collect()
    }

    pub fn in_full(&self) -> Value {
        self.all.iter().map(Server::in_full).collect()
    }

    pub fn tools(&self) -> Vec<String> {
        let named = |server: &Server| {
            Vec::from_iter(server.tool_names().map(|tool| format!("mcp__{}__{tool}", spelt(&server.name))))
        };
        self.all.iter().flat_map(named).collect()
    }

    /// Whether a tool would be one of a server that the fake does not start.
    pub fn is_out_of_reach(&self, tool: &str) -> bool {
        let is_such =
            |name: &str| self.all.iter().any(|server| spelt(&server.name) == name && !server.is_the_hosts());
        parts_of(tool).is_some_and(|(name, _)| is_such(name))
    }

    fn named(&mut self, name: &str) -> Result<&mut Server, String> {
        self.all
            .iter_mut()
            .find(|server| server.name == name)
            .ok_or_else(|| format!("Server not found: {name}"))
    }
}

impl Session {
    pub fn add_server(self: &Rc<Self>, name: &str, config: Value) {
        let mut servers = self.servers.borrow_mut();
        let server = Server { name: name.to_owned(), config, ..Server::default() };
        if server.is_the_hosts() {
            let (session, name) = (self.clone(), name.to_owned());
            servers.connecting.push(self.world.spawn(async move {
                let connection = session.connect(&name).await;
                if let Ok(server) = session.servers.borrow_mut().named(&name) {
                    server.connection = Some(connection);
                }
            }));
        }
        servers.all.retain(|other| other.name != name);
        servers.all.push(server);
    }

    pub async fn servers_connected(&self) {
        let connecting = std::mem::take(&mut self.servers.borrow_mut().connecting);
        for task in connecting {
            task.await;
        }
    }

    async fn connect(&self, name: &str) -> Result<(Value, Value), String> {
        let client = json!({ "name": "claude-code", "title": "Claude Code", "version": self.launch.version });
        let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        let hello = self.ask_server(name, json!({ "method": "initialize", "params": params })).await?;
        self.tell_server(name, json!({ "method": "notifications/initialized" })).await?;
        let mut listed = json!({});
        if hello["capabilities"].get("tools").is_some() {
            listed = self.ask_server(name, json!({ "method": "tools/list" })).await?;
        }
        Ok((hello, listed["tools"].clone()))
    }

    async fn tell_server(&self, name: &str, mut message: Value) -> Answer {
        message["jsonrpc"] = "2.0".into();
        let answer = self
            .request(json!({ "subtype": "mcp_message", "server_name": name, "message": message }))
            .1
            .await;
        answer.map_err(|error| error.strip_prefix("Error: ").unwrap_or(&error).to_owned())
    }

    pub async fn ask_server(&self, name: &str, mut request: Value) -> Answer {
        request["id"] = {
            let mut servers = self.servers.borrow_mut();
            let count = &mut servers.named(name)?.request_count;
            std::mem::replace(count, *count + 1).into()
        };
        if request["method"] == "tools/call" {
            request["params"]["_meta"]["progressToken"] = request["id"].clone();
        }
        let response = &self.tell_server(name, request).await?["mcp_response"];
        match response.get("error") {
            Some(error) => Err(format!("MCP error {}: {}", error["code"], text(&error["message"]))),
            None => Ok(response["result"].clone()),
        }
    }

    pub async fn call_mcp_tool(&self, server: &str, tool: &str, call: &ToolCall) -> Outcome {
        let name =
            self.servers.borrow().all.iter().map(|it| it.name.clone()).find(|name| spelt(name) == server);
        let params =
            json!({ "name": tool, "arguments": call.input, "_meta": { "claudecode/toolUseId": call.id } });
        match self
            .ask_server(&name.unwrap_or_default(), json!({ "method": "tools/call", "params": params }))
            .await
        {
            Err(error) => Outcome::failed(error),
            Ok(result) if result["isError"] == true => Outcome::failed(texts(&result["content"]).join("\n")),
            Ok(result) => Outcome::done(result["content"].clone(), result["content"].clone()),
        }
    }

    /// Serves `mcp_set_servers`.
    pub fn set_servers(self: &Rc<Self>, wanted: &Map<String, Value>) -> Value {
        let is_from_flag = |name: &String| {
            self.settings.borrow().mcp_servers.get(name).is_some_and(|it| it["type"] != "sdk")
        };
        let had = Vec::from_iter(self.servers.borrow().all.iter().map(|server| server.name.clone()));
        let removed =
            Vec::from_iter(had.iter().filter(|name| !wanted.contains_key(*name) && !is_from_flag(name)));
        let added = Vec::from_iter(wanted.keys().filter(|name| !had.contains(name)));
        self.servers.borrow_mut().all.retain(|server| !removed.contains(&&server.name));
        added.iter().for_each(|name| self.add_server(name, wanted[*name].clone()));
        json!({ "added": added, "removed": removed, "errors": {} })
    }

    /// Serves the requests that name one server.
    pub fn control_server(&self, subtype: &str, request: &Value) -> Answer {
        let (mut servers, name) = (self.servers.borrow_mut(), text(&request["serverName"]));
        let server = servers.named(name)?;
        match subtype {
            "mcp_toggle" => server.is_disabled = request["enabled"] != true,
            "mcp_reconnect" if server.is_disabled => {
                return Err(format!(
                    "MCP server {name} is disabled — enable it (mcp_toggle) before reconnecting"
                ));
            }
            "mcp_reconnect" => {}
            _ if matches!(text(&server.config["type"]), "http" | "sse") => {
                return Err(crate::unimplemented::report(&self.world, "signing in to an MCP server"));
            }
            _ => {
                let transport = server.config["type"].as_str().unwrap_or("stdio");
                return Err(format!("Server type \"{transport}\" does not support OAuth authentication"));
            }
        }
        Ok(Value::Null)
    }

    pub fn has_server(&self, name: &str) -> bool {
        self.servers.borrow_mut().named(name).is_ok()
    }
}
