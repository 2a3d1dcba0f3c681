//! The server's state, and the events that change it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};

use super::agent::Run;
use super::session::Session;
use super::store::{Store, session_of};
use crate::json::text;
use crate::opencode::call::{Call, Reply};
use crate::opencode::machine::{Core, Effect, Machine, News, Ticket, copy, no_tokens};
use crate::opencode::rules::Rule;

pub(super) const VERSION: &str = "1.19.5";
const SLUG: &str = "calm-river";
/// Marks the sessions that sessim 0.1 stored. It had one folder, whichever it was started in.
const FOLDERLESS_SLUG: &str = "quiet-harbor";

pub(super) struct Server {
    pub core: Core,
    pub store: Store,
    pub runs: BTreeMap<String, Run>,
    /// What the reply `always` has allowed in each folder.
    pub approved: BTreeMap<String, Vec<Rule>>,
    /// For each subagent's session, the run and the tool call that wait for it.
    pub parents: BTreeMap<String, (Ticket, String)>,
    /// For each session, the command that its run is for.
    pub commands: BTreeMap<String, Value>,
    /// For each session, the user message that its current run took up last.
    answering: BTreeMap<String, String>,
    /// Every user message that was taken up, with its session.
    answered: BTreeSet<String>,
}

impl Machine for Server {
    const JOURNAL: &str = "fake.jsonl";
    const HEARTBEAT: Duration = Duration::from_secs(10);

    fn new(core: Core) -> Self {
        let (store, runs, approved, parents, commands, answering, answered) = Default::default();
        Self { core, store, runs, approved, parents, commands, answering, answered }
    }

    fn core(&mut self) -> &mut Core {
        &mut self.core
    }

    fn restore(&mut self, kind: &str, properties: &Value) {
        self.store.apply(kind, properties);
        if properties["info"]["slug"] == FOLDERLESS_SLUG
            && let Some(session) = self.store.session_mut(session_of(properties))
        {
            session.directory.clone_from(&self.core.here.directory);
            session.info["directory"] = json!(session.directory);
        }
    }

    fn identify<'a>(call: &Call<'a>) -> (&'static str, Option<&'a str>) {
        let name = match (call.method, call.path.as_slice()) {
            ("POST", ["session", _, "prompt_async" | "message"]) => "prompt",
            ("POST", ["session", _, "abort"]) => "abort",
            ("GET", ["session", _, "message"]) => "history",
            ("GET", ["session", "status"]) => "status",
            ("GET", ["event"] | ["global", "event"]) => "events",
            ("GET", ["permission"]) => "permissions",
            ("POST", ["permission", ..] | ["session", _, "permissions", _]) => "permit",
            ("POST", ["session"]) => "create",
            _ => "other",
        };
        (name, call.path.get(1).copied())
    }

    fn directory_of(&self, call: &Call<'_>) -> Option<String> {
        let session = match call.path.as_slice() {
            ["session", id, ..] => self.store.session(id),
            _ => None,
        };
        session.map(|session| session.directory.clone()).or_else(|| call.directory("directory"))
    }

    fn route(&mut self, call: &Call<'_>) -> Reply {
        self.answer(call).unwrap_or_else(|refusal| refusal)
    }

    fn after_run(&mut self, session: &str, is_broken: bool) -> Reply {
        let session = self.store.session(session).filter(|_| !is_broken);
        let message = session.and_then(|session| session.latest("assistant").or(session.latest("user")));
        message.map(|message| Reply::ok(message.to_json())).unwrap_or_else(|| self.server_error(500))
    }

    fn server_error(&mut self, status: u16) -> Reply {
        Reply::Json(status, self.unexpected())
    }

    fn enter(&mut self, session: &str) {
        if let Some(session) = self.store.session(session) {
            self.core.enter(&session.directory);
        }
    }

    fn hear(&mut self, ticket: &Ticket, news: News) {
        if self.runs.get(&ticket.session).is_some_and(|run| run.ticket == *ticket)
            && let Some(run) = self.runs.remove(&ticket.session)
        {
            match news {
                News::Model(output) => self.model_said(run, output),
                News::Wake => self.wake(run),
                News::Finished(call, outcome) => self.tool_finished(run, &call, outcome),
            }
        }
    }

    fn emit_ordered(&mut self, event: &Value) -> Result<(), String> {
        self.emit_event(event)
    }

    fn greeting(&mut self) -> Value {
        self.event("server.connected", json!({}))
    }

    fn heartbeat(&mut self) -> Option<Value> {
        Some(self.event("server.heartbeat", json!({})))
    }
}

impl Server {
    pub fn event(&mut self, kind: &str, properties: Value) -> Value {
        Value::from_iter([
            ("id", self.core.id("evt").into()),
            ("type", kind.into()),
            ("properties", properties),
        ])
    }

    /// Applies an event, notes it and publishes it.
    pub fn emit(&mut self, kind: &str, properties: Value) {
        self.note_event(kind, &properties);
        if self.store.apply(kind, &properties) {
            self.core.save(kind, &properties);
        }
        if let Some(session) = self.store.sessions.last_mut().filter(|_| kind == "session.created") {
            session.directory.clone_from(&self.core.here.directory);
        }
        let event = self.event(kind, properties);
        self.core.publish(event);
    }

    /// All that a caller learns of an error that the server did not foresee.
    pub fn unexpected(&mut self) -> Value {
        let mut error =
            named_error("UnknownError", "Unexpected server error. Check server logs for details.");
        error["data"]["ref"] = json!(format!("err_{:08x}", self.core.serial()));
        error
    }

    fn note_event(&mut self, kind: &str, properties: &Value) {
        let session = session_of(properties);
        let (info, part) = (&properties["info"], &properties["part"]);
        match kind {
            "message.updated" if info["role"] == "assistant" => self.note_assistant(session, info),
            "message.part.updated" if part["type"] == "step-finish" => {
                self.core
                    .note("opencode.step-finish", json!({ "session": session, "id": part["messageID"] }));
            }
            "session.status" if properties["status"]["type"] != "idle" => {
                let status = &properties["status"]["type"];
                if self.store.statuses.get(session).is_none_or(|known| known["type"] != *status) {
                    self.core.note("opencode.status", json!({ "session": session, "status": status }));
                }
            }
            "session.idle" => {
                self.answering.remove(session);
                self.core.note("opencode.status", json!({ "session": session, "status": "idle" }));
            }
            "session.deleted" => self.core.note("opencode.deleted", json!({ "session": session })),
            _ => {}
        }
    }

    fn note_assistant(&mut self, session: &str, info: &Value) {
        let (parent, error) = (text(&info["parentID"]), &info["error"]["name"]);
        let done = !info["time"]["completed"].is_null();
        let stored = self.store.session(session);
        // The real server says its last word on a message more than once.
        let is_repeat = |it: &Session| it.latest("assistant").is_some_and(|latest| latest.info == *info);
        if done && !self.core.script.manual && stored.is_some_and(is_repeat) {
            return;
        }
        let answered_before = !self.answered.insert(format!("{session}/{parent}"));
        let is_current = self.answering.get(session).is_some_and(|current| current == parent);
        // The last word on a message that is over is no new start.
        if !(is_current || done && answered_before) {
            let parts = stored.and_then(|session| session.message(parent)).map(|user| user.parts.len());
            self.answering.insert(session.to_owned(), parent.to_owned());
            self.core
                .note("opencode.started", json!({ "session": session, "message": parent, "parts": parts }));
        }
        let data =
            json!({ "session": session, "id": info["id"], "parent": parent, "error": error, "done": done });
        self.core.note("opencode.assistant", data);
    }

    pub fn create_session(&mut self, id: Option<&str>, options: &Value) -> Value {
        let first = self.core.script.session.clone().filter(|_| self.store.sessions.is_empty());
        let id = id.map(str::to_owned).or(first).unwrap_or_else(|| self.core.id("ses"));
        let (now, here) = (self.core.now, &self.core.here);
        let start = if options["parentID"].is_null() { "New" } else { "Child" };
        let time = jiff::Timestamp::from_millisecond(now as i64).unwrap_or_default();
        let path = std::path::Path::new(&here.directory).strip_prefix(&here.worktree).ok();
        let mut info = json!({
            "id": id, "slug": SLUG, "projectID": "global", "directory": here.directory, "path": path,
            "cost": 0, "tokens": no_tokens(), "title": format!("{start} session - {time:.3}"), "version": VERSION,
            "time": { "created": now, "updated": now },
        });
        copy(&["title", "parentID", "agent", "model", "metadata", "permission"], options, &mut info);
        self.emit("session.created", json!({ "sessionID": id, "info": info }));
        self.touch(&id);
        info
    }

    /// Lays `changes` over a session's fields. A change that `is_use` makes it the newest.
    pub fn update_session(&mut self, id: &str, changes: Value, is_use: bool) {
        let Some(mut info) = self.store.session(id).map(|session| session.info.clone()) else { return };
        info = crate::turn::overlaid(info, &changes);
        if is_use {
            info["time"]["updated"] = json!(self.core.now);
            self.touch(id);
        }
        self.emit("session.updated", Value::from_iter([("sessionID", id.into()), ("info", info)]));
    }

    fn touch(&mut self, id: &str) {
        let serial = self.core.serial();
        self.store.session_mut(id).into_iter().for_each(|session| session.touched = serial);
    }

    /// The sessions, with the one that was used last first.
    pub fn newest_first(&self) -> Vec<&Value> {
        let mut sessions = Vec::from_iter(self.store.sessions.iter().rev());
        sessions.sort_by_key(|it| std::cmp::Reverse((it.info["time"]["updated"].as_u64(), it.touched)));
        sessions.into_iter().map(|session| &session.info).collect()
    }

    pub fn delete_session(&mut self, id: &str) {
        for child in self.children(id) {
            self.delete_session(text(&child["id"]));
        }
        if self.runs.remove(id).is_some() {
            self.ended(id, true);
        }
        let info = self.store.session(id).map_or_else(|| json!({ "id": id }), |known| known.info.clone());
        self.emit("session.deleted", json!({ "sessionID": id, "info": info }));
    }

    /// Tells those who wait for a session's run.
    pub fn ended(&mut self, session: &str, is_broken: bool) {
        if let Some(mut command) = self.commands.remove(session).filter(|_| !is_broken) {
            let answer = self.store.session(session).and_then(|session| session.latest("assistant"));
            command["messageID"] = answer.map(|answer| answer.info["id"].clone()).unwrap_or_default();
            self.emit("command.executed", command);
        }
        self.core.effects.push(Effect::Ended { session: session.to_owned(), is_broken });
        if let Some((run, call)) = self.parents.remove(session) {
            self.core.effects.push(Effect::Sleep { run, call, delay: Duration::ZERO });
        }
    }

    /// Copies a session, up to the message `before` if it has that.
    pub fn fork(&mut self, id: &str, before: &Value) -> Value {
        let Some(original) = self.store.session(id) else { return Value::Null };
        let title = text(&original.info["title"]);
        let numbered = title.strip_suffix(')').and_then(|title| title.rsplit_once(" (fork #"));
        let (base, count) =
            numbered.and_then(|(base, it)| Some((base, it.parse::<u32>().ok()?))).unwrap_or((title, 0));
        let title = format!("{base} (fork #{})", u64::from(count) + 1);
        let options = json!({ "title": title, "metadata": original.info["metadata"] });
        let kept = original.messages().iter().take_while(|message| message.info["id"] != *before);
        let kept = Vec::from_iter(kept.map(|message| (message.info.clone(), message.parts.clone())));
        let (fork, mut new_ids) = (self.create_session(None, &options), BTreeMap::new());
        for (mut info, parts) in kept {
            let message = self.core.id("msg");
            new_ids.insert(text(&info["id"]).to_owned(), message.clone());
            if let Some(parent) = new_ids.get(text(&info["parentID"])) {
                info["parentID"] = json!(parent);
            }
            (info["id"], info["sessionID"]) = (json!(message), fork["id"].clone());
            self.emit_message(&info);
            for mut part in parts.into_values() {
                part["id"] = Value::Null;
                self.emit_part(text(&fork["id"]), &message, part);
            }
        }
        fork
    }

    pub fn emit_error(&mut self, session: &str, error: &Value) {
        self.emit("session.error", json!({ "sessionID": session, "error": error }));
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
            part["id"] = json!(self.core.id("prt"));
        }
        (part["sessionID"], part["messageID"]) = (json!(session), json!(message));
        self.emit(
            "message.part.updated",
            json!({ "sessionID": session, "part": part, "time": self.core.now }),
        );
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
        let (model, here) =
            (user.map_or_else(|| self.default_model(), |it| it.info["model"].clone()), &self.core.here);
        let mut info = json!({
            "id": id, "parentID": parent, "role": "assistant", "mode": agent, "agent": agent,
            "path": { "cwd": here.directory, "root": here.worktree }, "cost": 0, "tokens": no_tokens(),
            "time": { "created": self.core.now }, "sessionID": session,
        });
        copy(&["modelID", "providerID", "variant"], &model, &mut info);
        info
    }

    pub fn default_model(&self) -> Value {
        model_named(self.core.default_model())
    }
}

pub(super) fn model_named((provider, model): (String, String)) -> Value {
    json!({ "providerID": provider, "modelID": model })
}

pub(super) fn step_finish(reason: &str, tokens: Value) -> Value {
    json!({ "type": "step-finish", "reason": reason, "tokens": tokens, "cost": 0 })
}

pub(super) fn named_error(name: &str, message: &str) -> Value {
    json!({ "name": name, "data": { "message": message } })
}
