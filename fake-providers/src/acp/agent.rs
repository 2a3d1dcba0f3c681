//! The agent's state and its JSON-RPC layer. Give it [`Input`]s, then carry out its [`Effect`]s in order.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::commands::Command;
use super::error::{Answer, Error};
use super::record::Record;
use super::script::Script;
use super::turns::Turn;
use crate::model::{Ask, Output};
use crate::turn::overlaid;
use crate::unimplemented;

pub(super) enum Input {
    /// A line from the client.
    Line(Vec<u8>),
    Model {
        work: u64,
        output: Output,
    },
    /// The end of any other work.
    Done {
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
    Unimplemented(String),
}

pub(super) enum Work {
    Ask(Ask),
    Run { command: String, cwd: String },
    Wait(Duration),
    Read { path: String },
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
    /// Each by the number of the work or request that it waits for.
    pub commands: BTreeMap<u64, Command>,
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
        "set_title" => Some("/sessionCapabilities/title".to_owned()),
        "providers/list" | "providers/set" | "providers/disable" => Some("/providers".to_owned()),
        name @ ("list" | "delete" | "resume" | "close" | "fork" | "archive" | "options" | "status") => {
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
            commands: BTreeMap::new(),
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
            Input::Done { work, result } => self.hear_work(work, result),
        }
        std::mem::take(&mut self.effects)
    }

    fn receive(&mut self, message: &Value) {
        let params = &message["params"];
        match (message["method"].as_str(), message.get("id")) {
            (Some(_), Some(id)) if message["jsonrpc"] != "2.0" => {
                self.respond(id, Err(Error::new(-32600, "Invalid request: jsonrpc must be \"2.0\"")))
            }
            (Some("session/prompt"), Some(id)) => {
                if let Err(error) =
                    self.admit("session/prompt", params).and_then(|()| self.prompt(id, params))
                {
                    self.respond(id, Err(error));
                }
            }
            (Some(method), Some(id)) => {
                let answer = self.admit(method, params).and_then(|()| self.request(method, params));
                self.respond(id, answer);
            }
            (Some("session/cancel"), None) => self.cancel(params["sessionId"].as_str().unwrap_or_default()),
            (Some("$/cancel_request"), None) => self.cancel_request(&params["requestId"]),
            (Some(_), None) => {}
            (None, Some(id)) => self.hear_client(id, message),
            (None, None) => self.respond(&Value::Null, Err(Error::new(-32600, "Invalid request"))),
        }
    }

    fn admit(&self, method: &str, params: &Value) -> Result<(), Error> {
        if self.client.is_none() && method != "initialize" {
            Err(Error::new(-32600, "Not initialized"))
        } else if capability_of(method).is_some_and(|needed| !is_offered(&self.script.capabilities, &needed))
        {
            Err(Error::new(-32601, "Method not found"))
        } else if !self.signed_in && method.starts_with("session/") {
            Err(Error::new(-32000, "Authentication required"))
        } else {
            let offers =
                |name: &str| is_offered(&self.script.capabilities["promptCapabilities"], &format!("/{name}"));
            super::params::check(method, params, offers)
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
            // The script's capabilities offer it.
            "session/status" | "session/set_title" | "providers/list" | "providers/set"
            | "providers/disable" => {
                let what = format!("ACP's `{method}`");
                let error = Error::new(-32601, unimplemented::words(&what));
                self.effects.push(Effect::Unimplemented(what));
                Err(error)
            }
            _ => Err(Error::new(-32601, "Method not found")),
        }
    }

    fn initialize(&mut self, params: &Value) -> Answer {
        let version = params["protocolVersion"].as_u64().filter(|version| *version <= u16::MAX.into());
        version.ok_or(Error::params("protocolVersion must be an integer from 0 to 65535"))?;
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

    /// Gives the work's number.
    pub fn start(&mut self, work: Work) -> u64 {
        let number = self.number();
        self.effects.push(Effect::Start(number, work));
        number
    }

    /// Sends the client a request about a session, and returns its id.
    pub fn ask_client(&mut self, session: &str, method: &str, params: Value) -> u64 {
        let (id, params) =
            (self.number(), overlaid(json!({ "sessionId": self.visible_ancestor(session) }), &params));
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

/// A string parameter that must be there.
pub(super) fn required<'a>(params: &'a Value, key: &str) -> Result<&'a str, Error> {
    params[key].as_str().ok_or_else(|| Error::params(format!("{key} must be a string")))
}
