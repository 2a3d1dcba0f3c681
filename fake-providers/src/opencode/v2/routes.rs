//! The HTTP API, with the real server's status codes and error bodies.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::server::{PROJECT, Server, VERSION};
use super::session::Session;
use super::tool_calls::{AGENTS, RULE_KEYS};
use crate::json::{items, text};
use crate::opencode::call::{Call, Reply, Subscription, openapi_paths, read_cursor, write_cursor};
use crate::opencode::machine::copy;
use crate::opencode::shape::Misfit;
use crate::opencode::shape::Shape::{self, Any, Count, Fields, Flag, Id, List, Map, Named, Text, Words};
use crate::opencode::tools::{data_in, path_in};
use crate::turn::overlaid;

const OPERATIONS: &str = include_str!("operations.txt");
const PAGE_SIZE: usize = 50;

const MODEL: Shape = Fields(&[("id", Text), ("providerID", Text), ("variant?", Text)]);
const RULES: Shape =
    List(&Fields(&[("action", Text), ("resource", Text), ("effect", Words(&["allow", "deny", "ask"]))]));
const DELIVERY: Shape = Named("Session.Inbox.Delivery", &Words(&["steer", "queue"]));
const NEW_SESSION: Shape = Fields(&[
    ("id?", Id("ses")),
    ("parentID?", Id("ses")),
    ("title?", Text),
    ("agent?", Text),
    ("model?", MODEL),
    ("location?", Fields(&[("directory", Text)])),
    ("metadata?", Map(&Any)),
    ("permissions?", RULES),
]);
const CHANGES: Shape =
    Fields(&[("title?", Text), ("metadata?", Map(&Any)), ("permissions?", RULES), ("archived?", Flag)]);
const PROMPT: Shape = Fields(&[
    ("id?", Id("msg_")),
    ("text", Text),
    ("files?", List(&Fields(&[("uri", Text), ("name?", Text), ("description?", Text)]))),
    ("agents?", List(&Fields(&[("name", Text)]))),
    ("description?", Text),
    ("metadata?", Map(&Any)),
    ("delivery?", DELIVERY),
    ("resume?", Flag),
]);
const BOOLEAN: Shape = Words(&["true", "false"]);
const PAGE: Shape = Fields(&[("limit?", Count(1)), ("order?", Words(&["asc", "desc"])), ("cursor?", Text)]);

/// The error is a refusal.
type Answer = Result<Reply, Reply>;

fn data(value: impl Into<Value>) -> Reply {
    Reply::ok(Value::from_iter([("data", value.into())]))
}

/// `kind` is the part of the request that is wrong.
fn invalid(kind: &'static str) -> impl Fn(Misfit) -> Reply {
    move |misfit| {
        Reply::Json(
            400,
            json!({ "_tag": "InvalidRequestError", "message": misfit.describe(false), "kind": kind }),
        )
    }
}

fn body(call: &Call<'_>, shape: &Shape) -> Result<Value, Reply> {
    let message = "Expected a valid JSON body";
    let unreadable =
        || Reply::Json(400, json!({ "_tag": "InvalidRequestError", "message": message, "kind": "Payload" }));
    shape.decode(call.body.as_ref().ok_or_else(unreadable)?).map_err(invalid("Payload"))
}

/// `key` is the field that holds the id.
fn not_found(what: &str, key: &str, id: &str) -> Value {
    let tag = format!("{}NotFoundError", what.split(' ').next().unwrap_or(what));
    json!({ "_tag": tag, key: id, "message": format!("{what} not found: {id}") })
}

/// One page of `all`, which has the oldest first. A cursor keeps the order that it was made in.
fn page(call: &Call<'_>, mut all: Vec<&Value>) -> Answer {
    let query = call.query(&PAGE).map_err(invalid("Query"))?;
    let bad_cursor =
        || Reply::Json(400, json!({ "_tag": "InvalidCursorError", "message": "Invalid cursor" }));
    let cursor =
        query["cursor"].as_str().map(|cursor| read_cursor(cursor).ok_or_else(bad_cursor)).transpose()?;
    let order = cursor.as_ref().unwrap_or(&query)["order"].as_str().unwrap_or("desc");
    if order == "desc" {
        all.reverse();
    }
    let limit = query["limit"].as_u64().map_or(PAGE_SIZE, |limit| limit as usize);
    let anchor = cursor
        .as_ref()
        .map(|it| (all.iter().position(|item| item["id"] == it["id"]), it["direction"] == "next"));
    let shown = match anchor {
        None => &all[..],
        Some((None, _)) => &[],
        Some((Some(at), true)) => &all[at + 1..],
        Some((Some(at), false)) => &all[at.saturating_sub(limit)..at],
    };
    let shown = &shown[..limit.min(shown.len())];
    let at = |item: Option<&&Value>, direction: &str| {
        item.map(|item| write_cursor(&json!({ "id": item["id"], "order": order, "direction": direction })))
    };
    let cursor = json!({ "previous": at(shown.first(), "previous"), "next": at(shown.last(), "next") });
    Ok(Reply::ok(json!({ "data": shown, "cursor": cursor })))
}

impl Server {
    pub fn answer(&mut self, call: &Call<'_>) -> Answer {
        let path = match (call.method, call.path.as_slice()) {
            (_, ["api", path @ ..]) | ("GET", path @ ["openapi.json"]) => path,
            ("GET", _) => return Ok(Reply::WebPage),
            _ => return Err(Reply::Empty(405)),
        };
        if self.core.password.as_ref().is_some_and(|password| !call.is_signed_by("opencode", password)) {
            let body = json!({ "_tag": "UnauthorizedError", "message": "Authentication required" });
            return Err(Reply::Json(401, body).challenging());
        }
        match (call.method, path) {
            ("GET", ["event"]) => {
                let pairs = form_urlencoded::parse(call.request.query.as_bytes());
                let types =
                    pairs.filter(|(key, _)| key == "types").map(|(_, kind)| kind.into_owned()).collect();
                Ok(Reply::Events(Subscription { types, ..Subscription::default() }))
            }
            ("GET", ["session"]) => self.list_sessions(call),
            ("POST", ["session"]) => {
                let options = body(call, &NEW_SESSION)?;
                options["parentID"].as_str().map(|parent| self.stored(parent)).transpose()?;
                let id = self.create_session(&options);
                Ok(data(self.stored(&id)?.info.clone()))
            }
            ("GET", ["session", "active"]) => Ok(data(Value::from_iter(
                self.executions.keys().map(|id| (id.clone(), json!({ "type": "running" }))),
            ))),
            ("POST", ["experimental", "session", id, "wait"]) => Ok(match self.stored(id) {
                Ok(_) if self.executions.contains_key(*id) => {
                    Reply::AfterRun { session: (*id).to_owned(), answer: None }
                }
                found => found.map(|_| Reply::Empty(204))?,
            }),
            (_, ["session", id, rest @ ..]) if call.among(OPERATIONS).is_some() => {
                self.answer_for_session(call, id, rest)
            }
            (method, path) => {
                self.listing(path).filter(|_| method == "GET").map(Reply::ok).ok_or_else(|| lacking(call))
            }
        }
    }

    fn answer_for_session(&mut self, call: &Call<'_>, id: &str, rest: &[&str]) -> Answer {
        let session = self.stored(id)?;
        match (call.method, rest) {
            ("GET", []) => return Ok(data(session.info.clone())),
            ("GET", ["context"]) => return Ok(data(session.context())),
            ("GET", ["inbox"]) => return Ok(data(session.inbox.clone())),
            ("GET", ["message"]) => {
                let kind = call.request.param("type");
                let wanted =
                    session.messages.iter().filter(|it| kind.as_ref().is_none_or(|kind| it["type"] == *kind));
                return page(call, wanted.collect());
            }
            ("GET", ["message", message]) => {
                let missing =
                    || overlaid(not_found("Message", "messageID", message), &json!({ "sessionID": id }));
                let found = session.messages.iter().find(|it| it["id"] == *message);
                return found.cloned().map(data).ok_or_else(|| Reply::Json(404, missing()));
            }
            ("POST", [kind @ ("prompt" | "synthetic")]) => {
                let (prompt, mut payload) = (body(call, &PROMPT)?, json!({}));
                copy(&["text", "agents", "metadata"], &prompt, &mut payload);
                if *kind == "synthetic" {
                    copy(&["description"], &prompt, &mut payload);
                } else if prompt["files"].is_array() {
                    payload["files"] =
                        items(&prompt["files"]).iter().map(|it| self.attach(it)).collect::<Result<_, _>>()?;
                }
                return Ok(data(self.enqueue(
                    id,
                    if *kind == "prompt" { "user" } else { kind },
                    payload,
                    &prompt,
                )));
            }
            ("POST", ["compact"]) => {
                let options = body(call, &Fields(&[("id?", Id("msg_")), ("delivery?", DELIVERY)]))?;
                return Ok(data(self.enqueue(id, "compaction", json!({}), &options)));
            }
            ("POST", ["interrupt"]) => {
                let steers = session.inbox.iter().any(|item| item["delivery"] == "steer");
                let query = call.query(&Fields(&[("resume?", BOOLEAN)])).map_err(invalid("Query"))?;
                let interrupted = self.interrupt(id);
                if steers && query["resume"] == "true" {
                    self.resume(id);
                }
                return Ok(Reply::ok(json!({ "interrupted": interrupted })));
            }
            (_, ["permission" | "form", ..]) => return self.answer_on_request(call, id, rest),
            ("DELETE", []) => self.delete_session(id),
            ("PATCH", []) => self.change_session(id, &body(call, &CHANGES)?),
            ("POST", ["agent"]) => {
                self.emit("session.agent.selected", id, body(call, &Fields(&[("agent", Text)]))?)
            }
            ("POST", ["model"]) => {
                self.emit("session.model.selected", id, body(call, &Fields(&[("model", MODEL)]))?)
            }
            ("DELETE", ["inbox", item]) => {
                if session.inbox.iter().any(|it| it["id"] == *item) {
                    self.emit("session.inbox.cancelled", id, json!({ "inboxID": item }));
                }
            }
            ("PATCH", ["inbox", item]) => {
                let delivery = body(call, &Fields(&[("delivery", DELIVERY)]))?["delivery"].take();
                if !session.inbox.iter().any(|it| it["id"] == *item) {
                    let message = format!("Pending input cannot change to {}: {item}", text(&delivery));
                    return Err(Reply::Json(
                        409,
                        json!({ "_tag": "ConflictError", "message": message, "resource": item }),
                    ));
                }
                self.emit(
                    "session.inbox.delivery.changed",
                    id,
                    json!({ "inboxID": item, "delivery": delivery }),
                );
                if delivery == "steer" {
                    self.resume(id);
                }
            }
            _ => return Err(lacking(call)),
        }
        Ok(Reply::Empty(204))
    }

    /// The calls on what a session asks of the user.
    fn answer_on_request(&mut self, call: &Call<'_>, id: &str, rest: &[&str]) -> Answer {
        let permission = |request: &str| {
            let found = self.permissions.get(request).filter(|asked| asked["sessionID"] == id).cloned();
            found.ok_or_else(|| Reply::Json(404, not_found("Permission request", "requestID", request)))
        };
        let check_open = |form: &str| match self.forms.get(form).filter(|(form, _)| form["sessionID"] == id) {
            None => Err(Reply::Json(404, not_found("Form", "id", form))),
            Some((_, true)) => Ok(()),
            Some((_, false)) => {
                let message = format!("Form already settled: {form}");
                Err(Reply::Json(
                    409,
                    json!({ "_tag": "FormAlreadySettledError", "id": form, "message": message }),
                ))
            }
        };
        match (call.method, rest) {
            ("GET", [kind]) => return Ok(data(self.open_requests(kind, |session| session == id))),
            ("GET", ["permission", request]) => return permission(request).map(data),
            ("POST", ["permission", request, "reply"]) => {
                const DECISION: Shape = Named("Permission.Reply", &Words(&["once", "always", "reject"]));
                let (reply, asked) = (
                    body(call, &Fields(&[("decision", DECISION), ("message?", Text)]))?,
                    permission(request)?,
                );
                self.permit(&asked, text(&reply["decision"]), reply["message"].as_str());
            }
            ("POST", ["form", form, "reply"]) => {
                let reply = body(call, &Fields(&[("answer", Map(&Any))]))?;
                check_open(form)?;
                self.close_form(id, form, Ok(&reply["answer"]));
            }
            ("DELETE", ["form", form]) => {
                check_open(form)?;
                self.close_form(id, form, Err(call.request.param("message").as_deref()));
            }
            _ => return Err(lacking(call)),
        }
        Ok(Reply::Empty(204))
    }

    fn open_requests(&self, kind: &str, is_wanted: impl Fn(&str) -> bool) -> Value {
        let forms =
            self.forms.values().filter(|(_, is_open)| *is_open && kind == "form").map(|(form, _)| form);
        let all = forms.chain(self.permissions.values().filter(|_| kind == "permission"));
        all.filter(|request| is_wanted(text(&request["sessionID"]))).cloned().collect()
    }

    fn stored(&self, id: &str) -> Result<&Session, Reply> {
        Id("ses").decode(&json!(id)).map_err(|misfit| invalid("Params")(misfit.under("sessionID")))?;
        self.session(id).ok_or_else(|| Reply::Json(404, not_found("Session", "sessionID", id)))
    }

    /// A prompt's file, with its content.
    pub fn attach(&self, file: &Value) -> Result<Value, Reply> {
        let uri = text(&file["uri"]);
        let on_disk = || {
            let content = self.core.file(path_in(uri)?.as_ref())?;
            let kinds = [
                (&b"\x89PNG"[..], "image/png"),
                (b"\xff\xd8\xff", "image/jpeg"),
                (b"%PDF", "application/pdf"),
            ];
            let kind = kinds.into_iter().find(|(start, _)| content.starts_with(start));
            Some((
                (kind.map_or("text/plain", |kind| kind.1), content.to_vec()),
                json!({ "type": "uri", "uri": uri }),
            ))
        };
        let Some(((mime, content), source)) =
            data_in(uri).map(|it| (it, json!({ "type": "inline" }))).or_else(on_disk)
        else {
            let message = format!("Unable to read attachment: {}", sessim_wire::text::cut(uri, 200));
            return Err(Reply::Json(
                400,
                json!({ "_tag": "InvalidRequestError", "message": message, "field": "files" }),
            ));
        };
        let mut attached = json!({ "data": BASE64_STANDARD.encode(content), "mime": mime, "source": source });
        copy(&["name", "description"], file, &mut attached);
        Ok(attached)
    }

    fn list_sessions(&self, call: &Call<'_>) -> Answer {
        const FILTERS: Shape =
            Fields(&[("search?", Text), ("parentID?", Text), ("archived?", BOOLEAN), ("directory?", Text)]);
        let query = call.query(&FILTERS).map_err(invalid("Query"))?;
        let is = |key: &str, value: &str| query[key].is_null() || query[key] == value;
        let mut wanted = Vec::from_iter(self.sessions.iter().map(|session| &session.info).filter(|info| {
            is("parentID", info["parentID"].as_str().unwrap_or("null"))
                && is("archived", &info["time"]["archived"].is_number().to_string())
                && is("directory", text(&info["location"]["directory"]))
                && text(&info["title"]).to_lowercase().contains(&text(&query["search"]).to_lowercase())
        }));
        wanted.sort_by_key(|info| info["time"]["updated"].as_u64());
        page(call, wanted)
    }

    fn change_session(&mut self, id: &str, changes: &Value) {
        for (key, kind) in
            [("title", "renamed"), ("metadata", "metadata.updated"), ("permissions", "permissions")]
        {
            if !changes[key].is_null() {
                self.emit(&format!("session.{kind}"), id, json!({ key: changes[key] }));
            }
        }
        if let Some(is_archived) = changes["archived"].as_bool() {
            self.emit(if is_archived { "session.archived" } else { "session.unarchived" }, id, Value::Null);
        }
    }

    /// The answer to a GET of this path, if it describes the server or a location.
    fn listing(&self, path: &[&str]) -> Option<Value> {
        let directory = &self.core.here.directory;
        let is_here = |id: &str| self.session(id).is_some_and(|session| session.directory() == directory);
        let listed = match path {
            ["openapi.json"] => {
                let info = json!({ "title": "sessim's fake of opencode", "version": VERSION });
                return Some(json!({ "openapi": "3.1.0", "info": info, "paths": openapi_paths(OPERATIONS) }));
            }
            ["info"] => {
                let (pid, paths) = (self.core.settings.pid, json!({ "tmp": "/tmp/opencode" }));
                return Some(
                    json!({ "version": VERSION, "pid": pid, "urls": [self.core.url], "paths": paths }),
                );
            }
            ["location"] => {
                let project = json!({ "id": PROJECT, "directory": directory, "canonical": directory });
                return Some(json!({ "directory": directory, "project": project }));
            }
            ["permission", "request"] => self.open_requests("permission", is_here),
            ["form"] => self.open_requests("form", is_here),
            ["agent"] => Value::from_iter(AGENTS.map(|(name, mode, _)| {
                let rules = self.agent_rules(name).unwrap_or_default();
                json!({
                    "id": name, "name": name[..1].to_uppercase() + &name[1..], "mode": mode, "hidden": false,
                    "request": { "settings": {}, "headers": {}, "body": {} },
                    "permissions": Value::from_iter(rules.iter().map(|rule| rule.to_json(RULE_KEYS))),
                })
            })),
            ["provider"] => Value::from_iter(self.core.providers().iter().map(
                |it| json!({ "id": it.id, "name": it.name, "activation": "enabled", "package": PACKAGE }),
            )),
            ["model"] => {
                let providers = self.core.providers();
                providers.iter().flat_map(|it| it.models.keys().map(|id| model(&it.id, id))).collect()
            }
            ["model", "default"] => {
                let (provider, id) = self.core.default_model();
                self.core.model(&provider, &id).map(|_| model(&provider, &id)).unwrap_or_default()
            }
            _ => return None,
        };
        Some(json!({ "location": self.location(), "data": listed }))
    }
}

const PACKAGE: &str = "@opencode/ai/providers/openai-compatible";

fn model(provider: &str, id: &str) -> Value {
    json!({
        "id": id, "modelID": id, "providerID": provider, "name": id, "package": PACKAGE,
        "capabilities": { "tools": true, "input": ["text", "image"], "output": ["text"] }, "variants": [],
        "time": { "released": 0 }, "cost": [], "status": "active", "enabled": true,
        "limit": { "context": 200_000, "output": 32_000 },
    })
}

fn lacking(call: &Call<'_>) -> Reply {
    call.among(OPERATIONS)
        .map_or(Reply::Empty(404), |operation| Reply::Unimplemented(format!("OpenCode 2's `{operation}`")))
}
