//! The HTTP API, with the real server's status codes and error bodies.

use serde_json::{Value, json};

use super::listings::OPERATIONS;
use super::prompt::{BUILT_IN_COMMANDS, COMMAND, PROMPT, Refused};
use super::server::{Server, named_error};
use super::session::{Message, Session};
use crate::json::{items, text};
use crate::opencode::call::{Call, Reply, Subscription, read_cursor, write_cursor};
use crate::opencode::machine::{Effect, Machine};
use crate::opencode::shape::Misfit;
use crate::opencode::shape::Shape::{
    self, Any, Count, Fields, Flag, Id, List, Map, Named, Number, Tagged, Text, Words,
};

const SESSIONS_LISTED: usize = 100;

const RULE: Shape = Fields(&[
    ("permission", Text),
    ("pattern", Text),
    ("action", Named("PermissionAction", &Words(&["allow", "deny", "ask"]))),
]);
const NEW_SESSION: Shape = Fields(&[
    ("parentID?", Id("ses")),
    ("title?", Text),
    ("agent?", Text),
    ("model?", Fields(&[("id", Text), ("providerID", Text), ("variant?", Text)])),
    ("metadata?", Map(&Any)),
    ("permission?", List(&RULE)),
]);
const CHANGES: Shape = Fields(&[
    ("title?", Text),
    ("metadata?", Map(&Any)),
    ("permission?", List(&RULE)),
    ("time?", Fields(&[("archived?", Number)])),
]);
const REPLY: Shape = Words(&["once", "always", "reject"]);
const LOGIN: Shape = Tagged(&[
    ("oauth", &[("refresh", Text), ("access", Text), ("expires", Number), ("accountId?", Text)]),
    ("api", &[("key", Text), ("metadata?", Map(&Text))]),
    ("wellknown", &[("key", Text), ("token", Text)]),
]);
const LOG: Shape =
    Fields(&[("service", Text), ("level", Words(&["debug", "info", "error", "warn"])), ("message", Text)]);

/// The error is a refusal.
type Answer = Result<Reply, Reply>;

fn not_found(what: &str, id: &str) -> Reply {
    Reply::Json(404, named_error("NotFoundError", &format!("{what} not found: {id}")))
}

/// `kind` is the part of the request that is wrong.
fn bad_request(kind: &'static str) -> impl Fn(Misfit) -> Reply {
    move |misfit| {
        Reply::Json(
            400,
            json!({ "name": "BadRequest", "data": { "message": misfit.describe(true), "kind": kind } }),
        )
    }
}

fn bare_refusal() -> Reply {
    Reply::Json(400, json!({ "_tag": "BadRequest" }))
}

fn check_id(name: &'static str, start: &'static str, id: &str) -> Result<(), Reply> {
    Id(start).decode(&json!(id)).map(drop).map_err(|misfit| bad_request("Params")(misfit.under(name)))
}

/// For the calls that read their own body, which may be empty, and do not say what is wrong with it.
fn optional_body(call: &Call<'_>, shape: &Shape) -> Result<Value, Reply> {
    match &call.body {
        Some(Value::Null) => Ok(Value::Null),
        body => body.as_ref().and_then(|body| shape.decode(body).ok()).ok_or_else(bare_refusal),
    }
}

impl Server {
    pub fn answer(&mut self, call: &Call<'_>) -> Answer {
        let user = self.core.settings.variable("OPENCODE_SERVER_USERNAME").unwrap_or("opencode");
        if self.core.password.as_ref().is_some_and(|password| !call.is_signed_by(user, password)) {
            return Err(Reply::Empty(401).challenging());
        }
        let directory = self.core.here.directory.clone();
        let done = match (call.method, call.path.as_slice()) {
            ("GET", ["event"]) => {
                return Ok(Reply::Events(Subscription {
                    directory: Some(directory),
                    ..Subscription::default()
                }));
            }
            ("GET", ["global", "event"]) => {
                return Ok(Reply::Events(Subscription { is_wrapped: true, ..Subscription::default() }));
            }
            ("GET", ["session"]) => self.list_sessions(call)?,
            ("POST", ["session"]) => self.create_session(None, &optional_body(call, &NEW_SESSION)?),
            ("GET", ["session", "status"]) => {
                let statuses = self.store.statuses.iter().filter(|(session, _)| self.is_here(session));
                statuses.map(|(session, status)| (session.clone(), status.clone())).collect()
            }
            (_, ["session", id, ..]) if !id.starts_with("ses") => return Err(self.server_error(500)),
            (_, ["session", id, rest @ ..]) => return self.answer_for_session(call, id, rest),
            ("GET", [kind @ ("permission" | "question")]) => self.open_requests(kind).cloned().collect(),
            ("POST", ["permission", id, "reply"]) => {
                check_id("requestID", "per", id)?;
                let body = self.body(call, &Fields(&[("reply", REPLY), ("message?", Text)]))?;
                self.permit(
                    &self.open_request("Permission", id)?,
                    text(&body["reply"]),
                    body["message"].as_str(),
                );
                json!(true)
            }
            ("POST", ["question", id, how @ ("reply" | "reject")]) => {
                const ANSWERS: Shape = Fields(&[("answers", List(&Named("QuestionAnswer", &List(&Text))))]);
                check_id("requestID", "que", id)?;
                let body = (*how == "reply").then(|| self.body(call, &ANSWERS)).transpose()?;
                self.answer_question(
                    &self.open_request("Question", id)?,
                    body.as_ref().map(|body| &body["answers"]),
                );
                json!(true)
            }
            ("PUT" | "DELETE", ["auth", provider]) => {
                match (call.method == "PUT").then(|| self.body(call, &LOGIN)).transpose()? {
                    Some(login) => self.core.settings.login.insert((*provider).to_owned(), login),
                    None => self.core.settings.login.shift_remove(*provider),
                };
                self.core.effects.push(Effect::SaveLogin);
                json!(true)
            }
            ("POST", ["log"]) => self.body(call, &LOG).map(|_| json!(true))?,
            ("POST", ["instance", "dispose"]) => self.dispose(directory),
            (method, path) => self.listing(path).filter(|_| method == "GET").ok_or_else(|| lacking(call))?,
        };
        Ok(Reply::ok(done))
    }

    fn answer_for_session(&mut self, call: &Call<'_>, id: &str, rest: &[&str]) -> Answer {
        if let ["message", message, ..] = rest {
            check_id("messageID", "msg", message)?;
        }
        let done = match (call.method, rest) {
            ("POST", ["abort"]) => {
                self.abort(id);
                json!(true)
            }
            ("POST", [how @ ("prompt_async" | "message" | "command")]) => {
                return self.take_prompt(call, id, how);
            }
            ("GET", ["message"]) => return self.history(call, id),
            ("GET", []) => self.stored(id)?.info.clone(),
            ("PATCH", []) => self.change_session(call, id)?,
            ("DELETE", []) => {
                self.stored(id)?;
                self.delete_session(id);
                json!(true)
            }
            ("GET", ["children"]) => self.stored(id).map(|_| json!(self.children(id)))?,
            ("GET", ["todo"]) => json!(self.stored(id)?.todos),
            ("GET", ["diff"]) => json!([]),
            ("GET", ["message", message]) => {
                let found = self.store.session(id).and_then(|session| session.message(message));
                found.ok_or_else(|| not_found("Message", message))?.to_json()
            }
            ("DELETE", ["message", _]) if self.store.statuses.contains_key(id) => {
                let message = format!("Session is busy: {id}");
                return Err(Reply::Json(
                    409,
                    json!({ "_tag": "SessionBusyError", "sessionID": id, "message": message }),
                ));
            }
            ("DELETE", ["message", message]) => {
                self.stored(id)?;
                self.emit("message.removed", json!({ "sessionID": id, "messageID": message }));
                json!(true)
            }
            ("DELETE", ["message", message, "part", part]) => {
                self.stored(id)?;
                self.emit(
                    "message.part.removed",
                    json!({ "sessionID": id, "messageID": message, "partID": part }),
                );
                json!(true)
            }
            ("POST", ["fork"]) => {
                let body = optional_body(call, &Fields(&[("messageID?", Id("msg"))]))?;
                self.stored(id)?;
                self.fork(id, &body["messageID"])
            }
            ("POST", ["summarize"]) => {
                let body =
                    self.body(call, &Fields(&[("providerID", Text), ("modelID", Text), ("auto?", Flag)]))?;
                self.stored(id)?;
                let model = json!({ "providerID": body["providerID"], "modelID": body["modelID"] });
                self.request_summary(id, Some(model), json!({ "auto": body["auto"] == true }));
                self.ensure_running(id, true);
                return Ok(Reply::AfterRun { session: id.to_owned(), answer: Some(json!(true)) });
            }
            ("POST", ["permissions", request]) => {
                check_id("permissionID", "per", request)?;
                let body = self.body(call, &Fields(&[("response", REPLY)]))?;
                let request = self.open_request("Permission", request);
                // A fault may have shown the host this request under a session that the fault made up.
                if request.is_err() {
                    self.stored(id)?;
                }
                self.permit(&request?, text(&body["response"]), None);
                json!(true)
            }
            _ => return Err(lacking(call)),
        };
        Ok(Reply::ok(done))
    }

    fn body(&mut self, call: &Call<'_>, shape: &Shape) -> Result<Value, Reply> {
        let body = call.body.as_ref().ok_or_else(|| self.server_error(500))?;
        shape.decode(body).map_err(bad_request("Payload"))
    }

    fn stored(&self, id: &str) -> Result<&Session, Reply> {
        self.store.session(id).ok_or_else(|| not_found("Session", id))
    }

    /// An order may name a session that does not exist. That belongs to every folder.
    fn is_here(&self, session: &str) -> bool {
        self.store.session(session).is_none_or(|session| session.directory == self.core.here.directory)
    }

    fn open_requests(&self, kind: &str) -> impl Iterator<Item = &Value> {
        let all = if kind.eq_ignore_ascii_case("question") {
            &self.store.questions
        } else {
            &self.store.permissions
        };
        all.values().filter(|request| self.is_here(text(&request["sessionID"])))
    }

    fn open_request(&self, kind: &str, id: &str) -> Result<Value, Reply> {
        self.open_requests(kind).find(|request| request["id"] == id).cloned().ok_or_else(|| {
            let message = format!("{kind} request not found: {id}");
            Reply::Json(
                404,
                json!({ "_tag": format!("{kind}NotFoundError"), "requestID": id, "message": message }),
            )
        })
    }

    fn take_prompt(&mut self, call: &Call<'_>, id: &str, how: &str) -> Answer {
        let given = self.body(call, if how == "command" { &COMMAND } else { &PROMPT })?;
        self.stored(id)?;
        let command = text(&given["command"]).to_owned();
        if BUILT_IN_COMMANDS.contains(&command.as_str())
            && self.core.here.config["command"][&command].is_null()
        {
            return Err(Reply::Unimplemented(format!("OpenCode's command `/{command}`")));
        }
        let executed = json!({ "name": command, "sessionID": id, "arguments": given["arguments"] });
        let is_silent = given["noReply"] == true;
        let prompt = if how == "command" { self.expand_command(id, &given) } else { Ok(given) };
        match (prompt.and_then(|prompt| self.prompt(id, &prompt, how != "prompt_async")), how) {
            (Ok(()), "prompt_async") => Ok(Reply::Empty(204)),
            (Err(Refused), "prompt_async") => {
                self.emit_error(id, &named_error("UnknownError", "UnknownError: UnknownError"));
                Ok(Reply::Empty(204))
            }
            (Err(Refused), _) => Err(self.server_error(500)),
            _ if is_silent => {
                Ok(Reply::ok(self.stored(id)?.latest("user").map(Message::to_json).unwrap_or_default()))
            }
            _ => {
                if how == "command" && self.runs.contains_key(id) {
                    self.commands.insert(id.to_owned(), executed);
                }
                Ok(Reply::AfterRun { session: id.to_owned(), answer: None })
            }
        }
    }

    fn list_sessions(&self, call: &Call<'_>) -> Result<Value, Reply> {
        const QUERY: Shape = Fields(&[
            ("directory?", Text),
            ("scope?", Words(&["project"])),
            ("roots?", Words(&["true", "false"])),
            ("start?", Text),
            ("search?", Text),
            ("limit?", Text),
        ]);
        let query = call.query(&QUERY).map_err(bad_request("Query"))?;
        let [start, limit] = ["start", "limit"].map(|key| text(&query[key]).parse::<u64>().ok());
        let is_anywhere = text(&query["directory"]).is_empty() || !query["scope"].is_null();
        let search = text(&query["search"]).to_lowercase();
        let wanted = self.newest_first().into_iter().filter(|info| {
            (is_anywhere || self.is_here(text(&info["id"])))
                && (query["roots"] != "true" || info["parentID"].is_null())
                && info["time"]["updated"].as_u64() >= start
                && text(&info["title"]).to_lowercase().contains(&search)
        });
        Ok(wanted.take(limit.map_or(SESSIONS_LISTED, |limit| limit as usize)).cloned().collect())
    }

    /// The newest messages, or those before a cursor. The headers name the next page.
    fn history(&self, call: &Call<'_>, id: &str) -> Answer {
        let query =
            call.query(&Fields(&[("limit?", Count(0)), ("before?", Text)])).map_err(bad_request("Query"))?;
        let (limit, before) = (query["limit"].as_u64(), query["before"].as_str().filter(|it| !it.is_empty()));
        let before = before
            .map(|it| read_cursor(it).filter(|_| limit.is_some()).ok_or_else(bare_refusal))
            .transpose()?;
        let all = self.stored(id)?.messages();
        let Some(limit) = limit.filter(|limit| *limit > 0) else {
            return encoded(all);
        };
        let end = before.map_or(all.len(), |cursor| {
            let is_older = |it: &&Message| it.info["time"]["created"].as_u64() < cursor["time"].as_u64();
            let place = all.iter().position(|message| message.info["id"] == cursor["id"]);
            place.unwrap_or_else(|| all.iter().take_while(is_older).count())
        });
        let start = end.saturating_sub(limit as usize);
        if start == 0 {
            return encoded(&all[..end]);
        }
        let page = Reply::ok(all[start..end].iter().map(Message::to_json).collect());
        let cursor =
            write_cursor(&json!({ "id": all[start].info["id"], "time": all[start].info["time"]["created"] }));
        let others = call.request.query.split('&').filter(|pair| !pair.starts_with("before="));
        let (url, path, query) = (&self.core.url, &call.request.path, Vec::from_iter(others).join("&"));
        let headers = vec![
            ("access-control-expose-headers", "Link, X-Next-Cursor".to_owned()),
            ("link", format!("<{url}{path}?{query}&before={cursor}>; rel=\"next\"")),
            ("x-next-cursor", cursor),
        ];
        Ok(Reply::With(page.into(), headers))
    }

    fn change_session(&mut self, call: &Call<'_>, id: &str) -> Result<Value, Reply> {
        let mut changes = self.body(call, &CHANGES)?;
        let info = self.stored(id)?.info.clone();
        if changes["permission"].is_array() {
            changes["permission"] =
                [items(&info["permission"]), items(&changes["permission"])].concat().into();
        }
        for key in ["title", "metadata", "permission"].into_iter().filter(|key| !changes[*key].is_null()) {
            self.update_session(id, json!({ key: changes[key] }), key != "title");
        }
        if let Some(archived) = changes["time"].get("archived") {
            let mut time = self.stored(id)?.info["time"].clone();
            time["archived"] = archived.clone();
            self.update_session(id, json!({ "time": time }), false);
        }
        Ok(self.stored(id)?.info.clone())
    }

    fn dispose(&mut self, directory: String) -> Value {
        for session in Vec::from_iter(self.runs.keys().filter(|session| self.is_here(session)).cloned()) {
            self.abort(&session);
        }
        let open = self.open_requests("permission").chain(self.open_requests("question"));
        for id in Vec::from_iter(open.map(|request| text(&request["id"]).to_owned())) {
            self.store.permissions.remove(&id);
            self.store.questions.remove(&id);
        }
        self.approved.remove(&directory);
        self.emit("server.instance.disposed", json!({ "directory": directory }));
        self.core.effects.push(Effect::Dispose(directory));
        json!(true)
    }
}

/// The real server cannot send a prompt that had a `format`, except on a page that has another behind it.
fn encoded(messages: &[Message]) -> Answer {
    let Some(at) = messages.iter().position(|message| message.info["format"].is_object()) else {
        return Ok(Reply::ok(messages.iter().map(Message::to_json).collect()));
    };
    let format = &messages[at].info["format"];
    let name = if format["type"] == "text" { "OutputFormatText" } else { "OutputFormatJsonSchema" };
    let message = format!("Expected {name}, got {format}\n  at [{at}][\"info\"][\"format\"]");
    Err(Reply::Json(400, json!({ "name": "BadRequest", "data": { "message": message, "kind": "Body" } })))
}

fn lacking(call: &Call<'_>) -> Reply {
    match call.among(OPERATIONS) {
        Some(operation) if call.path[0] == "api" => Reply::Unimplemented(format!(
            "OpenCode 1's `{operation}`. If that is meant for OpenCode 2, give the script `opencode-version: 2`, or \
             use the protocol `opencode2`"
        )),
        Some(operation) => Reply::Unimplemented(format!("OpenCode's `{operation}`")),
        None if call.method == "OPTIONS" => {
            Reply::Unimplemented("OpenCode's answers to a browser's preflight".into())
        }
        None => Reply::WebPage,
    }
}
