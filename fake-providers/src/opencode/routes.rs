//! The HTTP API, with the real server's status codes and error bodies.

use serde_json::{Value, json};

use super::server::{Server, VERSION, named_error};
use super::session::Message;
use crate::json::text;

pub(super) struct Call<'a> {
    pub method: &'a str,
    pub path: Vec<&'a str>,
    pub limit: Option<usize>,
    /// `None` if it is not JSON.
    pub body: Option<Value>,
}

pub(super) enum Reply {
    Json(u16, Value),
    NoContent,
    Events,
    /// The newest assistant message of this session, once its run has ended.
    AfterRun(String),
}

impl Call<'_> {
    /// The name that orders know this call by.
    pub fn name(&self) -> &'static str {
        match (self.method, self.path.as_slice()) {
            ("POST", ["session", _, "prompt_async" | "message"]) => "prompt",
            ("POST", ["session", _, "abort"]) => "abort",
            ("GET", ["session", _, "message"]) => "history",
            ("GET", ["session", "status"]) => "status",
            ("GET", ["event"]) => "events",
            ("GET", ["permission"]) => "permissions",
            ("POST", ["permission", ..] | ["session", _, "permissions", _]) => "permit",
            ("POST", ["session"]) => "create",
            _ => "other",
        }
    }
}

pub(super) const CALL_NAMES: &[&str] =
    &["prompt", "abort", "history", "status", "events", "permissions", "permit", "create"];

fn ok(value: Value) -> Reply {
    Reply::Json(200, value)
}

fn not_found(what: &str, id: &str) -> Reply {
    Reply::Json(404, named_error("NotFoundError", &format!("{what} not found: {id}")))
}

/// As the published schema has it. The real server answers `{name: "BadRequest", data}`, which breaks it.
fn bad_request(message: &str) -> Reply {
    Reply::Json(400, json!({ "_tag": "InvalidRequestError", "message": message, "kind": "Payload" }))
}

pub(super) fn server_error(status: u16) -> Reply {
    Reply::Json(
        status,
        named_error("UnknownError", "Unexpected server error. Check server logs for details."),
    )
}

impl Server {
    pub fn route(&mut self, call: &Call<'_>) -> Reply {
        let Some(body) = &call.body else { return server_error(500) };
        match (call.method, call.path.as_slice()) {
            ("GET", ["event"]) => Reply::Events,
            ("GET", ["global", "health"]) => ok(json!({ "healthy": true, "version": VERSION })),
            ("GET", ["config"]) => ok(json!({})),
            ("GET", ["config", "providers"]) => ok(json!({ "providers": [], "default": {} })),
            ("GET", ["question"]) => ok(json!([])),
            ("GET", ["permission"]) => ok(self.store.permissions.values().cloned().collect()),
            ("POST", ["permission", id, "reply"]) => self.route_permit(id, &body["reply"]),
            ("POST", ["session", _, "permissions", id]) => self.route_permit(id, &body["response"]),
            ("GET", ["session"]) => ok(self.store.sessions.iter().rev().map(|s| s.info.clone()).collect()),
            ("POST", ["session"]) => ok(self.create_session(None, body)),
            ("GET", ["session", "status"]) => ok(json!(self.store.statuses)),
            ("POST", ["session", id, "abort"]) => {
                self.abort(id);
                ok(json!(true))
            }
            (_, ["session", id, rest @ ..]) => self.route_session(call, id, rest, body),
            _ => not_found("Route", &call.path.join("/")),
        }
    }

    fn route_session(&mut self, call: &Call<'_>, id: &str, rest: &[&str], body: &Value) -> Reply {
        let Some(session) = self.store.session(id) else { return not_found("Session", id) };
        match (call.method, rest) {
            ("GET", []) => ok(session.info.clone()),
            ("DELETE", []) => {
                self.delete_session(id);
                ok(json!(true))
            }
            ("GET", ["children"]) => ok(json!(self.children(id))),
            ("GET", ["message"]) => {
                let all = session.messages().len();
                let skipped = all.saturating_sub(call.limit.filter(|limit| *limit > 0).unwrap_or(all));
                ok(session.messages()[skipped..].iter().map(Message::to_json).collect())
            }
            ("GET", ["message", message]) => match session.message(message) {
                Some(found) => ok(found.to_json()),
                None => not_found("Message", message),
            },
            ("DELETE", ["message", _]) if self.store.statuses.contains_key(id) => {
                let message = format!("Session is busy: {id}");
                Reply::Json(409, json!({ "_tag": "SessionBusyError", "sessionID": id, "message": message }))
            }
            ("DELETE", ["message", message]) => {
                self.emit("message.removed", json!({ "sessionID": id, "messageID": message }));
                ok(json!(true))
            }
            ("POST", [how @ ("prompt_async" | "message")]) => {
                if let Err(problem) = validate_prompt(body) {
                    return bad_request(&problem);
                }
                self.prompt(id, body);
                match *how {
                    "prompt_async" => Reply::NoContent,
                    _ if body["noReply"] == true => self.latest(id, "user"),
                    _ => Reply::AfterRun(id.to_owned()),
                }
            }
            _ => not_found("Route", &call.path.join("/")),
        }
    }

    pub fn latest(&self, session: &str, role: &str) -> Reply {
        let message = self.store.session(session).and_then(|session| session.latest(role));
        message.map_or_else(|| server_error(500), |message| ok(message.to_json()))
    }

    fn route_permit(&mut self, id: &str, reply: &Value) -> Reply {
        if !["once", "always", "reject"].contains(&text(reply)) {
            bad_request("Expected \"once\" | \"always\" | \"reject\"")
        } else if self.permit(id, text(reply)) {
            ok(json!(true))
        } else {
            let message = format!("Permission request not found: {id}");
            Reply::Json(
                404,
                json!({ "_tag": "PermissionNotFoundError", "requestID": id, "message": message }),
            )
        }
    }
}

fn validate_prompt(body: &Value) -> Result<(), String> {
    let prefixed = |id: &Value, prefix: &str| match id {
        Value::Null => Ok(()),
        Value::String(id) if id.starts_with(prefix) => Ok(()),
        _ => Err(format!("Expected a string starting with \"{prefix}\", got {id}")),
    };
    prefixed(&body["messageID"], "msg")?;
    let model = &body["model"];
    if !(model.is_null() || model["providerID"].is_string() && model["modelID"].is_string()) {
        return Err("Expected providerID and modelID\n  at [\"model\"]".to_owned());
    }
    for part in body["parts"].as_array().ok_or("Missing key\n  at [\"parts\"]")? {
        prefixed(&part["id"], "prt")?;
        let needed = match text(&part["type"]) {
            "text" => "text",
            "file" => "url",
            "agent" => "name",
            "subtask" => "prompt",
            _ => return Err("Expected a text, file, agent or subtask part\n  at [\"parts\"]".to_owned()),
        };
        if !part[needed].is_string() {
            return Err(format!("Missing key\n  at [\"parts\"][\"{needed}\"]"));
        }
    }
    Ok(())
}
