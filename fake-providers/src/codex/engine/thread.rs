//! A conversation as Codex keeps it, and the JSON that the protocol shows of it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::detail::Detail;
use super::settings::Settings;
use crate::codex::install::VERSION;
use crate::json::items;
use crate::model::{Message, ToolCall};

pub(super) const CONTEXT_WINDOW: u64 = 258_400;
const PREVIEW_CHARS_MAX: usize = 200;

#[derive(Default)]
pub(in crate::codex) struct Thread {
    pub id: String,
    pub cwd: String,
    /// Where the rollout is or will be. An ephemeral thread has none.
    pub path: Option<String>,
    /// Codex writes no rollout until the first turn, or until the thread is named.
    pub stored: bool,
    pub origin: Origin,
    pub name: Option<String>,
    pub goal: Value,
    pub preview: String,
    pub created_ms: i64,
    pub settings: Settings,
    pub status: Value,
    pub turns: Vec<Turn>,
    /// What the model is shown.
    pub history: Rc<Vec<Message>>,
    pub usage: Usage,
    /// How many records the rollout holds.
    pub records: u64,
}

/// Who began a thread, and how.
#[derive(Clone, Default)]
pub(in crate::codex) struct Origin {
    /// `vscode` for any host, `exec`, `cli`, or a map for a subagent.
    pub source: Value,
    pub client: String,
    pub provider: String,
    pub purpose: Value,
    pub forked_from: Value,
}

impl Origin {
    pub fn parent(&self) -> Option<&str> {
        self.source["subAgent"]["thread_spawn"]["parent_thread_id"].as_str()
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::codex) struct Tokens {
    /// More than the sum of the others, where Codex has only an estimate.
    pub all: u64,
    input: u64,
    output: u64,
}

impl Tokens {
    pub fn new(input: u64, output: u64) -> Self {
        Self { all: input + output, input, output }
    }

    pub fn estimate(all: u64) -> Self {
        Self { all, ..Self::default() }
    }

    pub fn plus(self, more: Self) -> Self {
        Self { all: self.all + more.all, input: self.input + more.input, output: self.output + more.output }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::codex) struct Usage {
    pub total: Tokens,
    /// Of the latest whole reply.
    pub last: Tokens,
    /// The place of the turn that reported it.
    pub turn: usize,
}

impl Usage {
    pub fn to_json(self) -> Value {
        let [total, last] = [self.total, self.last].map(|Tokens { all, input, output }| {
            json!({
                "totalTokens": all, "inputTokens": input, "cachedInputTokens": 0,
                "cacheWriteInputTokens": 0, "outputTokens": output, "reasoningOutputTokens": 0,
            })
        });
        json!({ "total": total, "last": last, "modelContextWindow": CONTEXT_WINDOW })
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::codex) enum Status {
    #[default]
    InProgress,
    Completed,
    Interrupted,
    Failed,
}

#[derive(Default)]
pub(in crate::codex) struct Turn {
    pub id: String,
    /// For a subagent, the user's turn that led to this one.
    pub root: Option<String>,
    pub status: Status,
    pub error: Value,
    pub items: Vec<Value>,
    pub started_ms: i64,
    pub completed_ms: Option<i64>,
}

impl Turn {
    pub fn new(id: String, started_ms: i64) -> Self {
        Self { id, started_ms, ..Self::default() }
    }

    pub fn prompt(&self) -> Option<&Value> {
        self.items.iter().find(|item| item["type"] == "userMessage")
    }

    pub fn answer(&self) -> Option<&Value> {
        self.items.iter().rfind(|item| item["type"] == "agentMessage")
    }

    /// `view` is Codex's `itemsView`: `full`, `summary` (the prompt and the last answer) or `notLoaded`.
    pub fn to_json(&self, view: &str, detail: Detail) -> Value {
        let items: Vec<&Value> = match view {
            "full" => self.items.iter().collect(),
            "summary" => self.prompt().into_iter().chain(self.answer()).collect(),
            _ => Vec::new(),
        };
        let turn = json!({
            "id": self.id,
            "items": items,
            "itemsView": view,
            "status": self.status,
            "error": self.error,
            "startedAt": self.started_ms / 1000,
            "completedAt": self.completed_ms.map(|ms| ms / 1000),
            "durationMs": self.completed_ms.map(|ms| ms - self.started_ms),
        });
        detail.with(
            turn,
            || json!({ "clientTurnId": null, "rootTurnId": self.root.as_ref().unwrap_or(&self.id) }),
        )
    }
}

impl Thread {
    pub fn remember(&mut self, message: Message) {
        if let Message::User(text) = &message {
            self.offer_preview(text);
        }
        Rc::make_mut(&mut self.history).push(message);
    }

    fn offer_preview(&mut self, text: &str) {
        if self.preview.is_empty() {
            self.preview = text.trim().chars().take(PREVIEW_CHARS_MAX).collect();
        }
    }

    /// A preview has nothing between a prompt's texts, where the model gets line breaks.
    pub fn offer_preview_of(&mut self, input: &Value) {
        self.offer_preview(&String::from_iter(items(input).iter().filter_map(|part| part["text"].as_str())));
    }

    /// Leaves the model what the user said, and then the summary. Its latest call stays too, since it numbers the next from that.
    pub fn compact(&mut self, summary: &str) {
        const PREFACE: &str = "Another language model started to solve this problem";
        let history = Rc::make_mut(&mut self.history);
        let latest = history.iter().rev().find_map(|message| match message {
            Message::Result { id, .. } => Some(id.clone()),
            _ => None,
        });
        history.retain(|message| match message {
            Message::User(text) => !text.starts_with(PREFACE),
            Message::Call(ToolCall { id, .. }) | Message::Result { id, .. } => Some(id) == latest.as_ref(),
            _ => false,
        });
        history.push(Message::User(format!("{PREFACE}. Its summary:\n{summary}")));
    }

    pub fn active_turn(&self) -> Option<&Turn> {
        self.turns.last().filter(|turn| turn.status == Status::InProgress)
    }

    pub fn updated_ms(&self) -> i64 {
        self.turns.last().map_or(0, |turn| turn.started_ms).max(self.created_ms)
    }

    pub fn is_loaded(&self) -> bool {
        !self.status.is_null()
    }

    pub fn environments(&self) -> Value {
        json!([{ "environmentId": "local", "cwd": self.cwd, "runtimeWorkspaceRoots": [self.cwd] }])
    }

    pub fn to_json(&self, with_turns: bool, detail: Detail) -> Value {
        let (origin, is_loaded) = (&self.origin, self.is_loaded());
        let turns = self.turns.iter().filter(|_| with_turns).map(|turn| turn.to_json("full", detail));
        let thread = json!({
            "id": self.id,
            "sessionId": origin.parent().unwrap_or(&self.id),
            "forkedFromId": origin.forked_from,
            "parentThreadId": origin.parent(),
            "preview": self.preview,
            "ephemeral": self.path.is_none(),
            "projectId": null,
            "modelProvider": origin.provider,
            "model": self.settings.model(),
            "reasoningEffort": self.settings.get("effort"),
            "createdAt": self.created_ms / 1000,
            "updatedAt": self.updated_ms() / 1000,
            "status": if is_loaded { self.status.clone() } else { json!({ "type": "notLoaded" }) },
            "path": self.path,
            "cwd": self.cwd,
            "cliVersion": VERSION,
            "source": origin.source,
            "gitInfo": null,
            "name": self.name,
            "turns": Vec::from_iter(turns),
        });
        detail.with(thread, || {
            json!({
                "environments": is_loaded.then(|| self.environments()),
                "extra": null, "attachedToThreadId": null, "section": null, "sectionEnteredAt": null,
                "historyMode": "paginated",
                "recencyAt": self.updated_ms() / 1000,
                "originator": origin.client,
                "canAcceptDirectInput": is_loaded.then_some(true),
                "threadSource": origin.purpose,
                "agentNickname": origin.source["subAgent"]["thread_spawn"]["agent_nickname"],
                "agentRole": null, "daybreakEnabled": null, "daybreakProgramPropagationEnrolled": is_loaded.then_some(false),
            })
        })
    }

    /// The reply to a request that opens it.
    pub fn opened(&self, with_turns: bool, detail: Detail) -> Value {
        let settings = &self.settings;
        let opened = json!({
            "thread": self.to_json(with_turns, detail),
            "model": settings.model(),
            "modelProvider": settings.config.provider_id(),
            // No model here offers a tier.
            "serviceTier": Some(settings.get("serviceTier")).filter(|tier| *tier == "default"),
            "cwd": self.cwd,
            "instructionSources": [],
            "approvalPolicy": settings.approval_policy(),
            "approvalsReviewer": settings.reviewer(),
            "sandbox": settings.sandbox(&self.cwd),
            "reasoningEffort": settings.get("effort"),
        });
        detail.with(opened, || {
            json!({
                "disabledPluginIds": [], "runtimeWorkspaceRoots": [self.cwd],
                "activePermissionProfile": settings.profile(&self.cwd), "multiAgentMode": "explicitRequestOnly",
            })
        })
    }

    /// The params of `thread/settings/updated`.
    pub fn settings_notice(&self) -> Value {
        let settings = &self.settings;
        let shown = json!({
            "disabledPluginIds": [], "cwd": self.cwd, "environments": self.environments(),
            "approvalPolicy": settings.approval_policy(), "approvalsReviewer": settings.reviewer(),
            "sandboxPolicy": settings.sandbox(&self.cwd), "activePermissionProfile": settings.profile(&self.cwd),
            "model": settings.model(), "modelProvider": settings.config.provider_id(),
            "serviceTier": settings.get("serviceTier"), "effort": settings.get("effort"),
            "summary": settings.get("summary"), "collaborationMode": settings.mode(),
            "multiAgentMode": "explicitRequestOnly", "personality": settings.get("personality"),
        });
        json!({ "threadId": self.id, "threadSettings": shown })
    }
}

pub(in crate::codex) fn user_item(id: &str, client_id: &Value, content: Value) -> Value {
    json!({ "type": "userMessage", "id": id, "clientId": client_id, "content": content })
}

pub(super) fn agent_item(id: &str, text: &str, detail: Detail) -> Value {
    let item = json!({ "type": "agentMessage", "id": id, "text": text, "phase": null });
    detail.with(
        item,
        || json!({ "moderation": null, "memoryCitation": null, "delivery": null, "questions": null }),
    )
}

/// The text of a list of content parts, whatever else it holds.
pub(in crate::codex) fn text_of(parts: &Value) -> String {
    crate::json::part_texts(parts).join("\n")
}
