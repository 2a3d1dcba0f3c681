//! The calls that the service takes.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io;

#[derive(Deserialize)]
pub(super) struct Call {
    pub sandbox: String,
    pub run: String,
    /// Rises with each call, and is the same when one is repeated.
    pub fence: (u64, u64),
    #[serde(flatten)]
    pub op: Op,
}

/// Paths are relative to the sandbox.
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
pub(super) enum Op {
    /// A file, or `null` if it is absent.
    Read {
        path: String,
    },
    /// Replaces a file atomically; with none, removes it.
    Write {
        path: String,
        file: Option<File>,
    },
    /// What is under a folder, or `null` if it is absent or the latest provider here was not this run's.
    /// All but regular files are `{link: TARGET or null}`.
    Download {
        path: String,
    },
    /// Makes a folder hold exactly these files.
    Upload {
        path: String,
        files: BTreeMap<String, File>,
    },
    /// Gives the URL at which the provider can call the host.
    BridgeStart,
    BridgeStop,
    Exec {
        command: Vec<String>,
        env: BTreeMap<String, String>,
        stdin: Option<String>,
    },
    /// Gives how the provider ended and its bridge calls after a number, once there is either.
    Wait {
        after: u64,
        patience_ms: u64,
    },
    /// Answers a bridge call.
    Answer {
        number: u64,
        status: u16,
        body: Value,
    },
    /// Ends the provider and its group, and gives how it ended.
    Stop,
}

impl Op {
    pub fn changes_things(&self) -> bool {
        !matches!(self, Self::Read { .. } | Self::Download { .. } | Self::Wait { .. } | Self::Answer { .. })
    }
}

impl Call {
    pub fn describe(&self) -> Option<Value> {
        let (op, path) = match &self.op {
            Op::Read { path } => ("read", Some(path)),
            Op::Write { path, .. } => ("write", Some(path)),
            Op::Download { path } => ("download", Some(path)),
            Op::Upload { path, .. } => ("upload", Some(path)),
            Op::BridgeStart => ("bridge-start", None),
            Op::BridgeStop => ("bridge-stop", None),
            Op::Exec { .. } => ("exec", None),
            Op::Stop => ("stop", None),
            Op::Wait { .. } | Op::Answer { .. } => return None,
        };
        Some(
            json!({ "op": op, "path": path, "sandbox": self.sandbox, "run": self.run, "call": self.fence.1 }),
        )
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct File {
    pub contents: Contents,
    pub mode: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Contents {
    Text(String),
    Bytes(Vec<u8>),
}

#[derive(Serialize)]
pub(super) struct Refusal {
    pub code: &'static str,
    message: String,
}

impl Refusal {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::new("io", error.to_string())
    }
}
