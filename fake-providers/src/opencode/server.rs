//! The server's state, without I/O. Its driver calls it, then carries out [`Server::effects`].

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};
use sessim_world::{Rng, World};

use super::agent::Run;
use super::script::Script;
use super::store::{Store, session_of};
use crate::json::{enclosed, text};
use crate::model::Ask;

pub(super) enum Effect {
    Publish(Value),
    /// Ask the model, and give each output to [`Server::model_said`].
    Ask {
        session: String,
        ticket: u64,
        ask: Ask,
    },
    /// Call [`Server::wake`] after a while.
    Wait {
        session: String,
        ticket: u64,
        delay: Duration,
    },
    /// The run is over: drop its request or its wait.
    Ended {
        session: String,
    },
}

pub(super) struct Server {
    pub store: Store,
    pub effects: Vec<Effect>,
    pub notes: Vec<(&'static str, Value)>,
    /// Lines for the journal. They must be on disk before the effects are carried out.
    pub unsaved: Vec<u8>,
    /// The wall clock in milliseconds, set by the driver before each call.
    pub now: u64,
    pub runs: BTreeMap<String, Run>,
    pub directory: String,
    pub default_model: Value,
    pub script: Script,
    pub asks_permission: bool,
    /// For each session, the user message that its current run took up last.
    answering: BTreeMap<String, String>,
    /// Every user message that was taken up, with its session.
    answered: BTreeSet<String>,
    serial: u64,
    rng: Rng,
}

impl Server {
    pub fn new(world: &World, script: Script, store: Store) -> Self {
        let config = world.var("OPENCODE_CONFIG_CONTENT").map(serde_json::from_str::<Value>);
        let config = config.and_then(Result::ok).unwrap_or_default();
        let (provider, model) = text(&config["model"]).split_once('/').unwrap_or(("fake", "model"));
        let permission = &config["permission"];
        let configured = [permission, &permission["bash"], &permission["*"]].contains(&&json!("ask"));
        Self {
            store,
            effects: Vec::new(),
            notes: Vec::new(),
            unsaved: Vec::new(),
            now: world.unix_ms(),
            runs: BTreeMap::new(),
            directory: world.current_dir().display().to_string(),
            default_model: json!({ "providerID": provider, "modelID": model }),
            asks_permission: script.ask.unwrap_or(configured),
            script,
            answering: BTreeMap::new(),
            answered: BTreeSet::new(),
            serial: 0,
            rng: Rng::new(world.random(), "ids"),
        }
    }

    pub fn serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// An id like the real ones: 12 hex digits that grow with time, then 14 random characters.
    pub fn id(&mut self, prefix: &str) -> String {
        const ALPHABET: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        let order = ((self.now << 12) + self.serial()) & 0xffff_ffff_ffff;
        let tail: String = (0..14).map(|_| char::from(*self.rng.pick(ALPHABET))).collect();
        format!("{prefix}_{order:012x}{tail}")
    }

    pub fn event(&mut self, kind: &str, properties: Value) -> Value {
        Value::from_iter([("id", self.id("evt").into()), ("type", kind.into()), ("properties", properties)])
    }

    /// Applies an event, notes it and publishes it.
    pub fn emit(&mut self, kind: &str, properties: Value) {
        self.note_event(kind, &properties);
        if self.store.apply(kind, &properties) {
            let head = format!("{{\"format\":1,\"type\":{},\"properties\":", json!(kind));
            self.unsaved.append(&mut enclosed(&head, &properties, "}\n"));
        }
        let event = self.event(kind, properties);
        self.effects.push(Effect::Publish(event));
    }

    pub fn note(&mut self, name: &'static str, data: Value) {
        self.notes.push((name, data));
    }

    fn note_event(&mut self, kind: &str, properties: &Value) {
        let session = session_of(properties);
        let (info, part) = (&properties["info"], &properties["part"]);
        match kind {
            "message.updated" if info["role"] == "assistant" => self.note_assistant(session, info),
            "message.part.updated" if part["type"] == "step-finish" => {
                self.note("opencode.step-finish", json!({ "session": session, "id": part["messageID"] }));
            }
            "session.status" if properties["status"]["type"] != "idle" => {
                let status = &properties["status"]["type"];
                if self.store.statuses.get(session).is_none_or(|known| known["type"] != *status) {
                    self.note("opencode.status", json!({ "session": session, "status": status }));
                }
            }
            "session.idle" => {
                self.answering.remove(session);
                self.note("opencode.status", json!({ "session": session, "status": "idle" }));
            }
            "session.deleted" => self.note("opencode.deleted", json!({ "session": session })),
            _ => {}
        }
    }

    fn note_assistant(&mut self, session: &str, info: &Value) {
        let (parent, error) = (text(&info["parentID"]), &info["error"]["name"]);
        let done = !info["time"]["completed"].is_null();
        let stored = self.store.session(session);
        let answered_before = !self.answered.insert(format!("{session}/{parent}"));
        let is_current = self.answering.get(session).is_some_and(|current| current == parent);
        // The last word on a message that is over is no new start.
        if !(is_current || done && answered_before) {
            let parts = stored.and_then(|session| session.message(parent)).map(|user| user.parts.len());
            self.answering.insert(session.to_owned(), parent.to_owned());
            self.note("opencode.started", json!({ "session": session, "message": parent, "parts": parts }));
        }
        let data =
            json!({ "session": session, "id": info["id"], "parent": parent, "error": error, "done": done });
        self.note("opencode.assistant", data);
    }

    pub fn create_session(&mut self, id: Option<&str>, options: &Value) -> Value {
        let first = self.script.session.clone().filter(|_| self.store.sessions.is_empty());
        let id = id.map(str::to_owned).or(first).unwrap_or_else(|| self.id("ses"));
        let mut info = json!({
            "id": id, "slug": "quiet-harbor", "projectID": "global", "directory": self.directory,
            "path": self.directory.trim_start_matches('/'), "cost": 0, "tokens": no_tokens(),
            "title": options["title"].as_str().unwrap_or("New session"), "version": VERSION,
            "time": { "created": self.now, "updated": self.now },
        });
        if options["parentID"].is_string() {
            info["parentID"] = options["parentID"].clone();
        }
        self.emit("session.created", json!({ "sessionID": id, "info": info }));
        info
    }

    pub fn delete_session(&mut self, id: &str) {
        for child in self.children(id) {
            self.delete_session(text(&child["id"]));
        }
        if self.runs.remove(id).is_some() {
            self.effects.push(Effect::Ended { session: id.to_owned() });
        }
        let info = self.store.session(id).map_or_else(|| json!({ "id": id }), |known| known.info.clone());
        self.emit("session.deleted", json!({ "sessionID": id, "info": info }));
    }

    pub fn children(&self, id: &str) -> Vec<Value> {
        let infos = self.store.sessions.iter().map(|session| &session.info);
        infos.filter(|info| info["parentID"] == id && info["id"] != id).cloned().collect()
    }

    pub fn emit_status(&mut self, session: &str, status: Value) {
        self.emit("session.status", json!({ "sessionID": session, "status": status }));
    }

    pub fn emit_idle(&mut self, session: &str) {
        self.emit_status(session, json!({ "type": "idle" }));
        self.emit("session.idle", json!({ "sessionID": session }));
    }

    pub fn emit_message(&mut self, info: &Value) {
        self.emit("message.updated", json!({ "sessionID": info["sessionID"], "info": info }));
    }

    /// Emits a part of `message`, giving it an id if it has none.
    pub fn emit_part(&mut self, session: &str, message: &str, mut part: Value) -> Value {
        if part["id"].is_null() {
            part["id"] = json!(self.id("prt"));
        }
        (part["sessionID"], part["messageID"]) = (json!(session), json!(message));
        self.emit("message.part.updated", json!({ "sessionID": session, "part": part, "time": self.now }));
        part
    }

    pub fn emit_delta(&mut self, part: &Value, delta: &str) {
        let properties = json!({
            "sessionID": part["sessionID"], "messageID": part["messageID"], "partID": part["id"],
            "field": "text", "delta": delta,
        });
        self.emit("message.part.delta", properties);
    }

    pub fn assistant_info(&self, session: &str, id: &Value, parent: &str) -> Value {
        let user = self.store.session(session).and_then(|session| session.message(parent));
        let agent = user.map_or("build", |user| text(&user.info["agent"]));
        let model = user.map_or(&self.default_model, |user| &user.info["model"]);
        json!({
            "id": id, "parentID": parent, "role": "assistant", "mode": agent, "agent": agent,
            "path": { "cwd": self.directory, "root": "/" }, "cost": 0, "tokens": no_tokens(),
            "modelID": model["modelID"], "providerID": model["providerID"],
            "time": { "created": self.now }, "sessionID": session,
        })
    }
}

pub(super) fn step_finish(reason: &str) -> Value {
    json!({ "type": "step-finish", "reason": reason, "tokens": no_tokens(), "cost": 0 })
}

pub(super) fn named_error(name: &str, message: &str) -> Value {
    json!({ "name": name, "data": { "message": message } })
}

fn no_tokens() -> Value {
    json!({ "input": 0, "output": 0, "reasoning": 0, "cache": { "read": 0, "write": 0 } })
}

pub(super) const VERSION: &str = "1.19.5";
