//! What a test can order: exact events, and faults on calls and streams.

use serde::Deserialize;
use serde_json::Value;

use crate::turn::Span;

pub(super) const CALL_NAMES: &[&str] =
    &["prompt", "abort", "history", "status", "events", "permissions", "permit", "create"];

/// The form of an event in an order or a script.
pub(super) const EVENT: &str = "busy|idle|deleted|{
    session: text, type, properties, id, busy, idle, deleted, retry, error: text, user: text,
    assistant: { id, parent: text, error: text, finish: text }, step-finish: text,
    text: { message: text, text: text }, tool: text, permission: text, child: text
}";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OpenCodeOrder {
    pub stream: Option<StreamFault>,
    pub emit: Vec<Value>,
    call: Option<String>,
    #[serde(rename = "do")]
    fault: Option<CallFault>,
    times: Value,
    pub release: bool,
    pub heal: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum StreamFault {
    Close,
    Cut,
    Silence,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum CallFault {
    /// The call has no effect, and gets this status.
    Status(u16),
    /// The call has no effect, and no answer.
    HangUp,
    /// The call has its effect, but no answer.
    LoseAnswer,
    /// The call has its effect, and its answer when released.
    HoldAnswer,
    /// The call is slow to arrive.
    Delay(Span),
}

pub(super) struct ArmedFault {
    pub call: String,
    pub fault: CallFault,
    pub left: u64,
}

impl OpenCodeOrder {
    pub fn armed_fault(&self) -> Result<Option<ArmedFault>, String> {
        let (call, fault) = match (&self.call, self.fault) {
            (None, None) => return Ok(None),
            (Some(call), Some(fault)) if CALL_NAMES.contains(&call.as_str()) => (call.clone(), fault),
            _ => return Err(format!("a fault needs `do`, and a `call` out of {}", CALL_NAMES.join(", "))),
        };
        let left = match &self.times {
            Value::Null => 1,
            times if times == "always" => u64::MAX,
            times => times.as_u64().ok_or("`times` is a number or `always`")?,
        };
        Ok(Some(ArmedFault { call, fault, left }))
    }
}
