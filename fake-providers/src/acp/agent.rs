//! The agent's state and its JSON-RPC layer. Give it [`Input`]s, then carry out its [`Effect`]s in order.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::error::{Answer, Error};
use super::record::Record;
use super::script::Script;
use super::turns::Turn;
use crate::model::{Ask, Output};

pub(super) enum Input {
    /// A line from the client.
    Line(Vec<u8>),
    Model {
        work: u64,
        output: Output,
    },
    Tool {
        work: u64,
        result: Result<String, String>,
    },
}

pub(super) enum Effect {
    Send(Value),
    /// Work ends with an input that carries its number, unless it is abandoned first.
    Start(u64, Work),
    Abandon(u64),
    Save(Record),
    /// Save the new messages of the session with this id.
    SaveMessages(String),
    Delete(String),
    /// Start this stdio MCP server and greet it.
    Connect(Value),
}

pub(super) enum Work {
    Ask(Ask),
    Run { command: String, cwd: String },
    Write { path: String, text: String },
}

pub(super) struct Agent {
    pub script: Script,
    /// The client's capabilities, once it has initialized.
    pub client: Option<Value>,
    pub signed_in: bool,
    /// Every session that is stored, and the children of this connection.
    pub sessions: BTreeMap<String, Record>,
    pub turns: BTreeMap<String, Turn>,
    pub effects: Vec<Effect>,
    /// Makes this launch's ids differ from those of others.
    launch: u32,
    counter: u64,
}

/// The capability that a method needs, as a pointer into `agentCapabilities`.
fn capability_of(method: &str) -> Option<String> {
    match method.strip_prefix("session/").unwrap_or(method) {
        "load" => Some("/loadSession".to_owned()),
        "logout" => Some("/auth/logout".to_owned()),
        "auth/status" => Some("/auth/status".to_owned()),
        "unarchive" => Some("/sessionCapabilities/archive".to_owned()),
        name @ ("list" | "delete" | "resume" | "close" | "fork" | "archive" | "options") => {
            Some(format!("/sessionCapabilities/{name}"))
        }
        _ => None,
    }
}

fn is_offered(capabilities: &Value, pointer: &str) -> bool {
    capabilities.pointer(pointer).is_some_and(|value| value.is_object() || *value == true)
}

impl Agent {
    pub fn new(script: Script, stored: Vec<Record>, launch: u32) -> Self {
        Agent {
            signed_in: !script.require_sign_in,
            script,
            client: None,
            sessions: stored.into_iter().map(|record| (record.id.clone(), record)).collect(),
            turns: BTreeMap::new(),
            effects: Vec::new(),
            launch,
            counter: 0,
        }
    }

    pub fn handle(&mut self, input: Input) -> Vec<Effect> {
        match input {
            Input::Line(line) if line.trim_ascii().is_empty() => {}
            Input::Line(line) => match sessim_wire::json_text::parse(&line) {
                Ok(message) => self.receive(&message),
                Err(_) => self.respond(&Value::Null, Err(Error::new(-32700, "Parse error"))),
            },
            Input::Model { work, output } => self.hear_model(work, output),
            Input::Tool { work, result } => self.hear_tool(work, result),
        }
        std::mem::take(&mut self.effects)
    }

    fn receive(&mut self, message: &Value) {
        let params = &message["params"];
        match (message["method"].as_str(), message.get("id")) {
            (Some("session/prompt"), Some(id)) => {
                if let Err(error) = self.admit("session/prompt").and_then(|()| self.prompt(id, params)) {
                    self.respond(id, Err(error));
                }
            }
            (Some(method), Some(id)) => {
                let answer = self.admit(method).and_then(|()| self.request(method, params));
                self.respond(id, answer);
            }
            (Some("session/cancel"), None) => self.cancel(params["sessionId"].as_str().unwrap_or_default()),
            (Some("$/cancel_request"), None) => self.cancel_request(&params["requestId"]),
            (Some(_), None) => {}
            (None, Some(id)) => self.hear_client(id, message),
            (None, None) => self.respond(&Value::Null, Err(Error::new(-32600, "Invalid request"))),
        }
    }

    fn admit(&self, method: &str) -> Result<(), Error> {
        if self.client.is_none() && method != "initialize" {
            Err(Error::new(-32600, "Not initialized"))
        } else if capability_of(method).is_some_and(|needed| !is_offered(&self.script.capabilities, &needed))
        {
            Err(Error::new(-32601, "Method not found"))
        } else if !self.signed_in && method.starts_with("session/") {
            Err(Error::new(-32000, "Authentication required"))
        } else {
            Ok(())
        }
    }

    fn request(&mut self, method: &str, params: &Value) -> Answer {
        match method {
            "initialize" => self.initialize(params),
            "authenticate" if params["methodId"] != "api-key" => {
                Err(Error::params("Unknown authentication method"))
            }
            "authenticate" | "logout" => {
                self.signed_in = method == "authenticate" || !self.script.require_sign_in;
                Ok(json!({}))
            }
            "auth/status" => {
                Ok(json!({ "state": if self.signed_in { "authenticated" } else { "unauthenticated" } }))
            }
            "session/new" => self.create(params),
            "session/load" => self.reopen(params, true),
            "session/resume" => self.reopen(params, false),
            "session/fork" => self.fork(params),
            "session/list" => self.list(params),
            "session/close" => self.close(params, false),
            "session/delete" => self.close(params, true),
            "session/archive" => self.archive(params, true),
            "session/unarchive" => self.archive(params, false),
            "session/options" => self.preview_options(params),
            "session/set_mode" => self.configure(params, "mode", &params["modeId"]).map(|_| json!({})),
            "session/set_config_option" => {
                self.configure(params, params["configId"].as_str().unwrap_or_default(), &params["value"])
            }
            _ => Err(Error::new(-32601, "Method not found")),
        }
    }

    fn initialize(&mut self, params: &Value) -> Answer {
        params["protocolVersion"].as_u64().ok_or(Error::params("protocolVersion must be an integer"))?;
        self.client = Some(params["clientCapabilities"].clone());
        let mut methods = vec![json!({ "id": "api-key", "name": "API key" })];
        if self.client_offers("/auth/terminal") {
            methods.push(json!({ "type": "terminal", "id": "login", "name": "Sign in", "args": ["login"] }));
        }
        Ok(json!({
            "protocolVersion": 1,
            "agentCapabilities": self.script.capabilities,
            "agentInfo": { "name": "sessim-fake-acp", "version": env!("CARGO_PKG_VERSION") },
            "authMethods": methods,
        }))
    }

    pub fn client_offers(&self, pointer: &str) -> bool {
        self.client.as_ref().is_some_and(|capabilities| is_offered(capabilities, pointer))
    }

    pub fn number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    pub fn session_id(&mut self) -> String {
        let number = self.number();
        format!("{:08x}-0000-4000-8000-{number:012x}", self.launch)
    }

    pub fn respond(&mut self, id: &Value, answer: Answer) {
        self.effects.push(Effect::Send(match answer {
            Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            Err(Error(error)) => json!({ "jsonrpc": "2.0", "id": id, "error": error }),
        }));
    }

    /// Sends the client a request and returns its id.
    pub fn ask_client(&mut self, method: &str, params: Value) -> u64 {
        let id = self.number();
        self.effects
            .push(Effect::Send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })));
        id
    }

    pub fn update(&mut self, session: &str, kind: &str, mut update: Value) {
        update["sessionUpdate"] = json!(kind);
        let params = json!({ "sessionId": session, "update": update });
        self.effects
            .push(Effect::Send(json!({ "jsonrpc": "2.0", "method": "session/update", "params": params })));
    }
}

pub(super) fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

/// A string parameter that must be there.
pub(super) fn required<'a>(params: &'a Value, key: &str) -> Result<&'a str, Error> {
    params[key].as_str().ok_or_else(|| Error::params(format!("{key} must be a string")))
}
