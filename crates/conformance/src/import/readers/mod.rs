//! Tells which kind of log a record is from, and hands it to that kind's reader.

mod acp;
mod claude;
mod codex_exec;
mod codex_rollout;
mod codex_server;
pub(super) mod fields;
mod opencode;
mod opencode2;

use std::borrow::Cow;

use serde_json::Value;
use sessim_wire::json_text::decode;

use super::conversation::Conversation;
use fields::{name_of, text};

pub(super) const KINDS_READ: &str = "sessim reads Codex rollouts, `codex exec --json` and app-server messages; Claude Code \
    transcripts and stream-json; OpenCode's events, session exports and `run --format json`; ACP logs; and its own recordings";

/// How deep a logger's envelopes may lie.
const ENVELOPES_MAX: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Acp,
    ClaudeStream,
    ClaudeTranscript,
    CodexExec,
    CodexRollout,
    CodexServer,
    OpencodeEvents,
    OpencodeExport,
    OpencodeRun,
    Opencode2Events,
    Opencode2Export,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Acp => "an ACP log",
            Self::ClaudeStream => "Claude Code's stream-json",
            Self::ClaudeTranscript => "a Claude Code transcript",
            Self::CodexExec => "the output of `codex exec --json`",
            Self::CodexRollout => "a Codex rollout",
            Self::CodexServer => "the messages of `codex app-server`",
            Self::OpencodeEvents => "OpenCode's events",
            Self::OpencodeExport => "an OpenCode session export",
            Self::OpencodeRun => "the output of `opencode run --format json`",
            Self::Opencode2Events => "OpenCode 2's events",
            Self::Opencode2Export => "an OpenCode 2 session export",
        }
    }

    /// The fake that plays it.
    pub fn fake(self) -> &'static str {
        match self {
            Self::Acp => "acp",
            Self::ClaudeStream | Self::ClaudeTranscript => "claude",
            Self::CodexExec | Self::CodexRollout | Self::CodexServer => "codex",
            _ => "opencode",
        }
    }

    /// The kind of log that alone has such a record.
    pub fn of(record: &Value) -> Option<Self> {
        let tests = [
            acp::kind,
            codex_server::kind,
            codex_rollout::kind,
            codex_exec::kind,
            claude::kind,
            opencode::kind,
            opencode2::kind,
        ];
        tests.into_iter().find_map(|test| test(record))
    }

    /// The same, for a record that may be in a logger's envelopes.
    pub fn within(record: &Value) -> Option<Self> {
        opened(record, ENVELOPES_MAX)?.0
    }
}

#[derive(Default)]
pub(super) struct Readers {
    pub conversation: Conversation,
    /// Each kind that was met. They are all one fake's.
    pub kinds: Vec<Kind>,
    latest: Option<Kind>,
    /// Whether records have come with no envelope. In such a log, one that has a `type` is no envelope.
    is_bare: bool,
    acp: acp::Reader,
    claude: claude::Reader,
    exec: codex_exec::Reader,
    rollout: codex_rollout::Reader,
    server: codex_server::Reader,
    opencode: opencode::Reader,
    opencode2: opencode2::Reader,
}

impl Readers {
    /// Forgets what holds only while one process runs.
    pub fn end_launch(&mut self) {
        for _ in 0..self.claude.undelivered() + self.opencode2.undelivered() {
            self.conversation.leave_out("prompts that never reached the model");
        }
        (self.acp, self.claude, self.server, self.opencode2) = Default::default();
    }

    pub fn read(&mut self, record: &Value) -> Result<(), String> {
        let is_whole = self.is_bare && record["type"].is_string();
        let opened = opened(record, if is_whole { 0 } else { ENVELOPES_MAX });
        self.is_bare |=
            matches!(&opened, Some((Some(_), Cow::Borrowed(inner))) if std::ptr::eq(*inner, record));
        let is_rpc = |kind: &Kind| matches!(kind, Kind::Acp | Kind::CodexServer);
        let (kind, record) = match &opened {
            Some((kind, inner)) => (kind.or(self.latest.filter(is_rpc)), &**inner),
            None => (self.latest.filter(|_| self.is_bare), record),
        };
        let Some(kind) = kind else {
            self.conversation.leave_out(name_of(record));
            return Ok(());
        };
        if let Some(other) = self.kinds.iter().find(|other| other.fake() != kind.fake()) {
            return Err(format!("the file mixes {} with {}; import them apart", other.name(), kind.name()));
        }
        self.kinds.extend((!self.kinds.contains(&kind)).then_some(kind));
        self.latest = Some(kind);
        let talk = &mut self.conversation;
        match kind {
            Kind::Acp => self.acp.read(talk, record)?,
            Kind::ClaudeStream => self.claude.read_stream(talk, record),
            Kind::ClaudeTranscript => self.claude.read_transcript(talk, record),
            Kind::CodexExec => self.exec.read(talk, record),
            Kind::CodexRollout => self.rollout.read(talk, record),
            Kind::CodexServer => self.server.read(talk, record),
            Kind::OpencodeEvents => self.opencode.read_event(talk, record),
            Kind::OpencodeExport => self.opencode.read_export(talk, record),
            Kind::OpencodeRun => self.opencode.read_run(talk, record),
            Kind::Opencode2Events => self.opencode2.read_event(talk, record),
            Kind::Opencode2Export => self.opencode2.read_export(talk, record),
        }
        Ok(())
    }
}

/// The provider's record within a logger's envelopes, and its kind. A reply in JSON-RPC has no kind of its own.
fn opened(record: &Value, depth: usize) -> Option<(Option<Kind>, Cow<'_, Value>)> {
    if let Some(kind) = Kind::of(record) {
        return Some((Some(kind), Cow::Borrowed(record)));
    }
    let members = record.as_object().filter(|_| depth > 0 && record["jsonrpc"].is_null());
    let mut members =
        members.into_iter().flatten().filter(|(key, _)| !["params", "result"].contains(&key.as_str()));
    let inner = members.find_map(|(_, member)| match member {
        Value::String(json) if json.starts_with('{') => opened(&decode(json.as_bytes()), depth - 1)
            .map(|(kind, inner)| (kind, Cow::Owned(inner.into_owned()))),
        _ => opened(member, depth - 1),
    });
    let is_reply = !record["id"].is_null() && (record.get("result").is_some() || record["error"].is_object());
    inner.or((is_reply || (!text(&record["method"]).is_empty() && record.get("params").is_some()))
        .then_some((None, Cow::Borrowed(record))))
}
