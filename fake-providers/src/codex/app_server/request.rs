//! A host's request, how it is refused, and what refuses it before any handler sees it.
//!
//! tools/scripts/codex_requests.py writes `requests.json` from the real Codex's schema.

use std::collections::BTreeMap;
use std::io;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::codex::shape::{Check, InOrder, Shape, missing};
use crate::json::text;

#[derive(Deserialize)]
struct Table {
    requests: InOrder<Entry>,
    types: BTreeMap<String, Shape>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    experimental: bool,
    /// Only for a request that the fake serves.
    params: Option<Shape>,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| serde_json::from_str(include_str!("requests.json")).expect("the table is generated"));

pub(super) enum Refusal {
    /// A JSON-RPC error.
    Error(Value),
    /// The real Codex would serve this.
    Lacking(String),
    /// The server cannot go on.
    Broken(io::Error),
}

impl Refusal {
    pub fn coded(code: i64, message: &str) -> Self {
        Self::Error(json!({ "code": code, "message": message }))
    }

    pub fn with_data(mut self, data: Value) -> Self {
        if let Self::Error(error) = &mut self {
            error["data"] = data;
        }
        self
    }
}

/// Codex gives nearly all errors the code for an invalid request.
impl From<&str> for Refusal {
    fn from(message: &str) -> Self {
        Self::coded(-32600, message)
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        message.as_str().into()
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Broken(error)
    }
}

/// A handler sends its own reply, since notifications come before and after it.
pub(super) type Handled = Result<(), Refusal>;

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub id: &'a Value,
    pub method: &'a str,
    pub params: &'a Value,
}

impl<'a> Request<'a> {
    /// Also gives the first experimental thing that it uses.
    pub fn read(message: &'a Value) -> Result<(Self, Option<String>), Refusal> {
        let request =
            Self { id: &message["id"], method: text(&message["method"]), params: &message["params"] };
        let invalid = |cause: String| Refusal::from(format!("Invalid request: {cause}"));
        let entry = TABLE.requests.pick(request.method).map_err(invalid)?;
        let experiment = entry.experimental.then(|| request.method.to_owned());
        let mut check = Check { types: &TABLE.types, method: request.method, experiment };
        if let Some(shape) = &entry.params {
            let explain = |cause| if request.params.is_null() { missing("params") } else { cause };
            check.value(shape, "", request.params).map_err(explain).map_err(invalid)?;
        }
        if request.params["effort"] == "" {
            return Err(invalid("reasoning_effort must not be empty".to_owned()));
        }
        Ok((request, check.experiment))
    }

    /// A parameter that is text, or nothing.
    pub fn text(self, key: &str) -> &'a str {
        text(&self.params[key])
    }

    /// The thread that it names.
    pub fn thread(self) -> Result<&'a str, Refusal> {
        let is_session =
            ["thread/resume", "thread/fork", "thread/archive", "thread/unarchive"].contains(&self.method);
        let (id, noun) = (self.text("threadId"), if is_session { "session" } else { "thread" });
        check_uuid(id).map(|()| id).map_err(|cause| format!("invalid {noun} id: {cause}").into())
    }

    /// Refuses to pass over parameters that the fake cannot honour.
    pub fn without(self, keys: &[&str]) -> Handled {
        match keys.iter().find(|key| !self.params[key].is_null()) {
            Some(key) => Err(Refusal::Lacking(format!("`{key}` in Codex's `{}`", self.method))),
            None => Ok(()),
        }
    }
}

/// In the words of the crate `uuid`.
pub(in crate::codex) fn check_uuid(id: &str) -> Result<(), String> {
    if let Some((at, found)) = id.char_indices().find(|(_, char)| !char.is_ascii_hexdigit() && *char != '-') {
        let expected = "an optional prefix of `urn:uuid:` followed by [0-9a-fA-F-]";
        return Err(format!("invalid character: expected {expected}, found `{found}` at {}", at + 1));
    }
    match Vec::from_iter(id.split('-').map(str::len))[..] {
        [32] | [8, 4, 4, 4, 12] => Ok(()),
        [length] => Err(format!("invalid length: expected length 32 for simple format, found {length}")),
        [_, _, _, _, _] => Err("invalid group length".to_owned()),
        ref groups => Err(format!("invalid group count: expected 5, found {}", groups.len())),
    }
}
