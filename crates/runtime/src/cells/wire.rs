//! The messages of Codex's code-mode protocol, version 1, as codex-code-mode-host 0.160.1 speaks it.
//!
//! Envelopes are camelCase and their payloads snake_case. Fields that we do not know are ignored.

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) const VERSION: u32 = 1;
pub(super) const YIELD_TIME_MS_DEFAULT: u64 = 10_000;
/// JSON parsers stop at 128 levels, and a tool's input or result travels inside several envelopes.
const VALUE_DEPTH_MAX: usize = 64;

#[derive(Debug, Deserialize, Serialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub(super) enum ToServer {
    #[serde(rename = "connection/hello")]
    Hello {
        supported_versions: Vec<u32>,
        required_capabilities: Vec<String>,
        optional_capabilities: Vec<String>,
    },
    #[serde(rename = "operation/request")]
    Request { id: i64, request: Request },
    #[serde(rename = "operation/cancel")]
    Cancel { id: i64 },
    #[serde(rename = "delegate/response")]
    Answer { id: i64, result: Outcome<Answer> },
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub(super) enum FromServer {
    #[serde(rename = "connection/ready")]
    Ready { selected_version: u32, capabilities: Vec<String> },
    #[serde(rename = "connection/rejected")]
    Rejected { reason: Rejection },
    #[serde(rename = "operation/response")]
    Reply { id: i64, result: Outcome<Reply> },
    #[serde(rename = "execute/initialResponse")]
    FirstResponse { id: i64, result: Outcome<Response> },
    #[serde(rename = "delegate/request")]
    Callback { id: i64, session_id: String, request: Callback },
    #[serde(rename = "delegate/cancel")]
    CancelCallback { id: i64 },
    #[serde(rename = "cell/closed")]
    Closed { session_id: String, cell_id: String },
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Rejection {
    InvalidHello { message: String },
    NoCompatibleVersion { supported_versions: Vec<u32> },
    MissingRequiredCapability { capability: String },
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub(super) enum Outcome<T> {
    Ok { value: T },
    Error { message: String },
}

impl<T> From<Result<T, String>> for Outcome<T> {
    fn from(result: Result<T, String>) -> Self {
        match result {
            Ok(value) => Self::Ok { value },
            Err(message) => Self::Error { message },
        }
    }
}

impl<T> Outcome<T> {
    pub fn into_result(self) -> Result<T, String> {
        match self {
            Self::Ok { value } => Ok(value),
            Self::Error { message } => Err(message),
        }
    }
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(tag = "method", rename_all_fields = "camelCase")]
pub(super) enum Request {
    #[serde(rename = "session/open")]
    Open { session_id: String },
    #[serde(rename = "session/execute")]
    Execute { session_id: String, request: Execute },
    #[serde(rename = "session/wait")]
    Wait { session_id: String, request: Wait },
    #[serde(rename = "session/terminate")]
    Terminate { session_id: String, cell_id: String },
    #[serde(rename = "session/shutdown")]
    Shutdown { session_id: String },
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Execute {
    pub tool_call_id: String,
    pub enabled_tools: Vec<Tool>,
    pub source: String,
    pub yield_time_ms: Option<u64>,
    pub max_output_tokens: Option<i32>,
}

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Wait {
    pub cell_id: String,
    pub yield_time_ms: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Tool {
    /// What the script calls it.
    pub name: String,
    /// What a callback calls it.
    pub tool_name: ToolName,
    pub description: String,
    pub kind: ToolKind,
    pub input_schema: Option<Value>,
    pub output_schema: Option<Value>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct ToolName {
    pub name: String,
    pub namespace: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ToolKind {
    #[default]
    Function,
    Freeform,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub(super) enum Reply {
    #[serde(rename = "session/ready")]
    Opened { session_id: String },
    #[serde(rename = "execution/started")]
    Started { cell_id: String },
    #[serde(rename = "wait/completed")]
    Waited { outcome: Waited },
    #[serde(rename = "session/closed")]
    ShutDown { session_id: String },
}

#[derive(Debug, Deserialize, Serialize)]
pub(super) enum Waited {
    LiveCell(Response),
    MissingCell(Response),
}

impl Waited {
    pub fn missing(cell_id: String) -> Self {
        let error_text = Some(format!("exec cell {cell_id} not found"));
        Self::MissingCell(Response::Result {
            report: Report { cell_id, content_items: Vec::new(), code_mode_host_duration_ns: 0 },
            error_text,
        })
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) enum Response {
    Yielded(Report),
    Terminated(Report),
    Result {
        #[serde(flatten)]
        report: Report,
        error_text: Option<String>,
    },
}

impl Response {
    pub fn cell_id_mut(&mut self) -> &mut String {
        let (Self::Yielded(report) | Self::Terminated(report) | Self::Result { report, .. }) = self;
        &mut report.cell_id
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Report {
    pub cell_id: String,
    pub content_items: Vec<Item>,
    /// How long the server held the request. Servers before 0.160.1 leave it out.
    #[serde(default)]
    pub code_mode_host_duration_ns: u64,
}

/// A piece of output. Codex's server also has images and audio, which pass through unread.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Item {
    InputText {
        text: String,
    },
    #[serde(untagged)]
    Other(Value),
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub(super) enum Callback {
    #[serde(rename = "tool/invoke")]
    Tool { invocation: Invocation },
    #[serde(rename = "notification/send")]
    Notify { call_id: String, cell_id: String, text: String },
}

impl Callback {
    pub fn cell_id(&self) -> &str {
        match self {
            Self::Tool { invocation } => &invocation.cell_id,
            Self::Notify { cell_id, .. } => cell_id,
        }
    }
}

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Invocation {
    pub cell_id: String,
    pub runtime_tool_call_id: String,
    pub tool_name: ToolName,
    pub tool_kind: ToolKind,
    pub input: Option<Value>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(tag = "type")]
pub(super) enum Answer {
    #[serde(rename = "tool/result")]
    Tool { result: Value },
    #[serde(rename = "notification/delivered")]
    Delivered,
}

/// Refuses a value that the other side could not parse once it is inside a frame.
pub(super) fn check_depth(value: &Value) -> Result<(), String> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    if depth(value) > VALUE_DEPTH_MAX {
        return Err(format!("it is nested more than {VALUE_DEPTH_MAX} levels deep"));
    }
    Ok(())
}
