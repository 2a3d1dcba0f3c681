//! A user message, in the form that OpenCode takes.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const CLIENT_ID_LIMIT: usize = 128;
/// No caller's message has an id that ends so, since `_` is escaped.
const CONTINUATION: &str = "_again";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Message {
    /// OpenCode's id for it.
    pub id: String,
    /// The caller's id for it.
    pub client_id: String,
    pub parts: Vec<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<Value>,
}

/// Why a message was given up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Undelivered {
    pub reason: String,
    /// It may be in the history, where the model will see it.
    pub maybe_delivered: bool,
}

impl Message {
    /// Reads the parameters of `turn/start` or `turn/steer`.
    pub fn from_request(client_id: &str, params: &Value) -> Result<Self, String> {
        if client_id.is_empty() || client_id.len() > CLIENT_ID_LIMIT {
            return Err(format!("a message id must have 1 to {CLIENT_ID_LIMIT} bytes"));
        }
        let input = params["input"].as_array().ok_or("`input` must be a list")?;
        let stem = escape(client_id);
        let parts = input.iter().enumerate().map(|(index, item)| part(&stem, index, item));
        Ok(Self {
            id: format!("msg_{stem}"),
            client_id: client_id.to_owned(),
            parts: parts.collect::<Result<_, _>>()?,
            agent: params["agent"].as_str().map(str::to_owned),
            model: params["model"].as_str().map(model).transpose()?,
        })
    }

    /// Asks for the answer to this message again, without repeating it.
    pub fn continuation(&self) -> Self {
        let id = format!("{}{CONTINUATION}", self.id);
        let part = json!({
            "id": id.replacen("msg", "prt", 1),
            "type": "text",
            "text": "Your answer to the last message was cut off. Answer it now.",
            "synthetic": true,
        });
        Self { id, parts: vec![part], ..self.clone() }
    }

    /// Whether the proxy wrote it, to have the answer to the caller's message again.
    pub fn is_continuation(&self) -> bool {
        self.id.strip_prefix("msg_").is_some_and(|stem| stem.ends_with(CONTINUATION))
    }

    /// The body of the prompt call.
    pub fn body(&self) -> Value {
        let mut body = json!({ "messageID": self.id, "parts": self.parts });
        if let Some(agent) = &self.agent {
            body["agent"] = json!(agent);
        }
        if let Some(model) = &self.model {
            body["model"] = model.clone();
        }
        body
    }
}

/// Reads a `provider/model` name.
pub(super) fn model(name: &str) -> Result<Value, String> {
    match name.split_once('/') {
        Some((provider, model)) if !provider.is_empty() && !model.is_empty() => {
            Ok(json!({ "providerID": provider, "modelID": model }))
        }
        _ => Err(format!("the model {name:?} is not of the form provider/model")),
    }
}

/// Every part gets a fixed id, so a message that is sent again replaces its parts instead of
/// doubling them. OpenCode orders parts by id, hence the padding.
fn part(stem: &str, index: usize, item: &Value) -> Result<Value, String> {
    let required: &[&str] = match item["type"].as_str() {
        Some("text") => &["text"],
        Some("file") => &["mime", "url"],
        Some("agent") => &["name"],
        Some("subtask") => &["prompt", "description", "agent"],
        _ => return Err(format!("input {index} is not a text, file, agent or subtask part")),
    };
    if let Some(missing) = required.iter().find(|key| !item[**key].is_string()) {
        return Err(format!("input {index} needs the text field `{missing}`"));
    }
    let mut part = item.clone();
    part["id"] = json!(format!("prt_{stem}_{index:06}"));
    Ok(part)
}

/// Makes an id safe in a URL, keeping different ids different.
fn escape(id: &str) -> String {
    id.bytes().fold(String::new(), |mut escaped, byte| {
        if byte.is_ascii_alphanumeric() || byte == b'-' {
            escaped.push(char::from(byte));
        } else {
            let _ = write!(escaped, "~{byte:02x}");
        }
        escaped
    })
}
