//! How requests, responses and notifications are wrapped on each protocol's pipe.

use serde_json::{Value, json};

use super::protocol::Protocol;

/// A message with its wrapping taken off.
pub(super) enum Message<'a> {
    Request { id: &'a Value, method: &'a str, params: &'a Value },
    Notification { method: &'a str, params: &'a Value },
    Response { id: &'a Value, result: Option<&'a Value>, error: Option<&'a Value> },
}

impl Protocol {
    /// `None` if `message` is none of the three.
    pub(super) fn unwrap(self, message: &Value) -> Option<Message<'_>> {
        if self == Self::Claude {
            let (request, response) = (&message["request"], &message["response"]);
            return Some(match message["type"].as_str()? {
                "control_request" => Message::Request {
                    id: message.get("request_id")?,
                    method: request["subtype"].as_str()?,
                    params: request,
                },
                "control_response" => {
                    let failed = response["subtype"] == "error";
                    Message::Response {
                        id: response.get("request_id")?,
                        result: (!failed).then_some(&response["response"]),
                        error: failed.then_some(response),
                    }
                }
                method => Message::Notification { method, params: message },
            });
        }
        let params = &message["params"];
        Some(match (message.get("id"), message.get("method")) {
            (Some(id), Some(method)) => Message::Request { id, method: method.as_str()?, params },
            (None, Some(method)) => Message::Notification { method: method.as_str()?, params },
            (id, None) => {
                Message::Response { id: id?, result: message.get("result"), error: message.get("error") }
            }
        })
    }

    /// The id of a host's request number `number`, of the type that hosts usually choose.
    pub(super) fn request_id(self, number: u64) -> Value {
        if self == Self::Claude { format!("req_{number}").into() } else { number.into() }
    }

    /// With no id, a notification.
    pub(super) fn request(self, id: Option<&Value>, method: &str, params: Value) -> Value {
        if self == Self::Claude {
            let mut request = json!({ "subtype": method });
            request
                .as_object_mut()
                .into_iter()
                .for_each(|request| request.extend(params.as_object().cloned().unwrap_or_default()));
            return json!({ "type": "control_request", "request_id": id, "request": request });
        }
        let params = Some(("params", params)).filter(|(_, params)| !params.is_null());
        self.json_rpc(
            id.map(|id| ("id", id.clone())).into_iter().chain([("method", method.into())]).chain(params),
        )
    }

    /// `key` is `result` or `error`.
    pub(super) fn response(self, id: &Value, key: &str, value: Value) -> Value {
        if self == Self::Claude {
            let (subtype, key) = if key == "error" { ("error", "error") } else { ("success", "response") };
            return json!({ "type": "control_response", "response": { "subtype": subtype, "request_id": id, key: value } });
        }
        self.json_rpc([("id", id.clone()), (key, value)].into_iter())
    }

    /// Codex leaves the version out.
    fn json_rpc<'a>(self, members: impl Iterator<Item = (&'a str, Value)>) -> Value {
        (self == Self::Acp).then(|| ("jsonrpc", "2.0".into())).into_iter().chain(members).collect()
    }
}
