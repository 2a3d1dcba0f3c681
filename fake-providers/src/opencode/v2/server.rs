//! The server's state, and the events that change it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::execution::Execution;
use super::session::Session;
use crate::json::{string, text};
use crate::opencode::call::{Call, Reply};
use crate::opencode::machine::{Core, Effect, Machine, News, Ticket};
use crate::opencode::rules::Rule;
use crate::turn::overlaid;

pub(super) const VERSION: &str = "2.2.5";
pub(super) const PROJECT: &str = "global";

/// Events of a session that are not stored.
const PASSING: [&str; 3] = [".delta", ".progress", "usage.updated"];
/// Events of a session that name no location.
const PLACELESS: [&str; 7] =
    [".execution.", ".usage.", ".deleted", ".cancelled", ".delivery.", ".selected", "archived"];

pub(super) struct Server {
    pub core: Core,
    /// Oldest first.
    pub sessions: Vec<Session>,
    pub executions: BTreeMap<String, Execution>,
    /// The open requests for permission.
    pub permissions: BTreeMap<String, Value>,
    /// Each form, and whether it is still open.
    pub forms: BTreeMap<String, (Value, bool)>,
    /// What the reply `always` has allowed.
    pub approved: Vec<Rule>,
    /// For each subagent's session, the execution and the tool call that wait for it.
    pub parents: BTreeMap<String, (Ticket, String)>,
    /// The commands in the background, by their shells' ids.
    pub jobs: BTreeMap<String, String>,
}

impl Machine for Server {
    const JOURNAL: &str = "fake2.jsonl";
    const HEARTBEAT: Duration = Duration::from_secs(15);

    fn new(core: Core) -> Self {
        let (sessions, executions, permissions, forms, approved, parents, jobs) = Default::default();
        Self { core, sessions, executions, permissions, forms, approved, parents, jobs }
    }

    fn core(&mut self) -> &mut Core {
        &mut self.core
    }

    fn restore(&mut self, kind: &str, event: &Value) {
        let id = &event["data"]["sessionID"];
        match (kind.strip_prefix("session."), self.sessions.iter().position(|it| it.info["id"] == *id)) {
            (Some("created"), None) => self.sessions.push(Session::new(event)),
            (Some("deleted"), Some(at)) => drop(self.sessions.remove(at)),
            (Some(kind), Some(at)) => drop(self.sessions[at].apply(kind, event)),
            _ => {}
        }
    }

    fn identify<'a>(call: &Call<'a>) -> (&'static str, Option<&'a str>) {
        let name = match (call.method, call.path.get(1..).unwrap_or_default()) {
            ("POST", ["session", _, "prompt"]) => "prompt",
            ("POST", ["session", _, "interrupt"]) => "abort",
            ("GET", ["session", _, "message"]) => "history",
            ("GET", ["session", "active"]) => "status",
            ("GET", ["event"]) => "events",
            ("GET", ["permission", "request"] | ["session", _, "permission"]) => "permissions",
            ("POST", ["session", _, "permission", _, "reply"]) => "permit",
            ("POST", ["session"]) => "create",
            _ => "other",
        };
        (name, call.path.get(2).copied())
    }

    fn directory_of(&self, call: &Call<'_>) -> Option<String> {
        let body = call.body.as_ref().unwrap_or(&Value::Null);
        let own = |id: &str| self.session(id).map(|session| session.directory().to_owned());
        match call.path.as_slice() {
            ["api", "session"] => {
                own(text(&body["parentID"])).or(body["location"]["directory"].as_str().map(Into::into))
            }
            ["api", "session", id, ..] => own(id),
            _ => call.directory("location[directory]"),
        }
    }

    fn route(&mut self, call: &Call<'_>) -> Reply {
        self.answer(call).unwrap_or_else(|refusal| refusal)
    }

    fn after_run(&mut self, _: &str, _: bool) -> Reply {
        Reply::Empty(204)
    }

    fn server_error(&mut self, status: u16) -> Reply {
        Reply::Json(status, json!({ "_tag": "UnknownError", "message": "Unexpected server error" }))
    }

    fn enter(&mut self, session: &str) {
        if let Some(directory) = self.session(session).map(|session| session.directory().to_owned()) {
            self.core.enter(&directory);
        }
    }

    fn hear(&mut self, ticket: &Ticket, news: News) {
        if let News::Finished(shell, _) = &news
            && let Some(command) = self.jobs.remove(shell)
        {
            return self.job_ended(&ticket.session, shell, &command);
        }
        if self.executions.get(&ticket.session).is_some_and(|it| it.ticket == *ticket)
            && let Some(execution) = self.executions.remove(&ticket.session)
        {
            match news {
                News::Model(output) => self.model_said(execution, output),
                News::Wake => self.retry(execution),
                News::Finished(call, outcome) => self.tool_finished(execution, &call, outcome),
            }
        }
    }

    fn emit_ordered(&mut self, event: &Value) -> Result<(), String> {
        let kind = event["type"].as_str().ok_or("OpenCode 2 emits only `{ type, properties }`")?;
        let newest = self.sessions.iter().rfind(|it| it.info["parentID"].is_null()).map(|it| &it.info["id"]);
        let session = event.get("session").or(newest).map(string).ok_or("there is no session yet")?;
        self.enter(&session);
        self.emit(kind, &session, event["properties"].clone());
        Ok(())
    }

    fn greeting(&mut self) -> Value {
        json!({ "id": self.core.id("evt"), "type": "server.connected", "data": {} })
    }

    fn heartbeat(&mut self) -> Option<Value> {
        None
    }
}

impl Server {
    pub fn session(&self, id: &str) -> Option<&Session> {
        self.sessions.iter().find(|session| session.info["id"] == id)
    }

    pub fn location(&self) -> Value {
        json!({ "directory": self.core.here.directory })
    }

    /// Publishes an event about a session. One that is durable is also applied and saved.
    pub fn emit(&mut self, kind: &str, session: &str, data: Value) {
        let data =
            if kind == "form.created" { data } else { overlaid(json!({ "sessionID": session }), &data) };
        let mut event =
            json!({ "id": self.core.id("evt"), "created": self.core.now, "type": kind, "data": data });
        if kind.starts_with("session.") && !PASSING.iter().any(|ending| kind.ends_with(ending)) {
            let seq = self.session(session).map_or(0, |session| session.event_count);
            self.restore(kind, &event);
            self.core.save(kind, &event);
            event["durable"] = json!({ "aggregateID": session, "seq": seq, "version": 1 });
        }
        if kind.starts_with("form.") || !PLACELESS.iter().any(|part| kind.contains(part)) {
            event["location"] = self.location();
        }
        self.core.publish(event);
    }

    /// Gives its id. A session that exists is left as it is.
    pub fn create_session(&mut self, options: &Value) -> String {
        let first = self.core.script.session.clone().filter(|_| self.sessions.is_empty());
        let id = options["id"].as_str().map(str::to_owned).or(first).unwrap_or_else(|| self.core.id("ses"));
        if self.session(&id).is_none() {
            let mut data = json!({
                "slug": "calm-river", "version": VERSION, "projectID": PROJECT, "location": self.location(), "subpath": "",
            });
            let keys = ["parentID", "title", "agent", "model", "metadata", "permissions"];
            crate::opencode::machine::copy(&keys, options, &mut data);
            self.emit("session.created", &id, data);
        }
        id
    }

    pub fn delete_session(&mut self, id: &str) {
        self.interrupt(id);
        let children = self.sessions.iter().filter(|session| session.info["parentID"] == id);
        for child in Vec::from_iter(children.map(|child| string(&child.info["id"]))) {
            self.delete_session(&child);
        }
        self.core.note("opencode.deleted", json!({ "session": id }));
        self.emit("session.deleted", id, Value::Null);
    }

    /// Puts an item in a session's inbox, and gives it as the inbox lists it.
    pub fn enqueue(&mut self, session: &str, kind: &str, payload: Value, options: &Value) -> Value {
        let id = options["id"].as_str().map_or_else(|| self.core.id("msg"), str::to_owned);
        let item = json!({ "type": kind, "payload": payload, "delivery": options["delivery"].as_str().unwrap_or("steer") });
        let listed =
            overlaid(json!({ "id": id, "sessionID": session, "time": { "created": self.core.now } }), &item);
        let known = self
            .session(session)
            .and_then(|it| it.inbox.iter().chain(&it.messages).find(|it| it["id"] == id));
        let listed = match known {
            Some(waiting) if waiting["payload"].is_object() => waiting.clone(),
            Some(delivered) => overlaid(listed, &json!({ "payload": { "text": delivered["text"] } })),
            None => {
                self.emit("session.inbox.enqueued", session, json!({ "inboxID": id, "item": item }));
                listed
            }
        };
        if options["resume"] != false {
            self.resume(session);
        }
        listed
    }

    /// Ends an execution: `outcome` is `succeeded`, `failed` or `interrupted`.
    pub fn end(&mut self, session: &str, outcome: &str, data: Value) {
        self.emit(&format!("session.execution.{outcome}"), session, data);
        self.core.note("opencode.status", json!({ "session": session, "status": "idle" }));
        self.core.effects.push(Effect::Ended { session: session.to_owned(), is_broken: false });
        if let Some((run, call)) = self.parents.remove(session) {
            self.core.effects.push(Effect::Sleep { run, call, delay: Duration::ZERO });
        }
    }
}
