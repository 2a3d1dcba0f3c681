//! A conversation as Codex keeps it, and the JSON that the protocol shows of it.

use std::rc::Rc;

use serde::Serialize;
use serde_json::{Value, json};

use crate::codex::install::VERSION;
use crate::model::Message;

pub(super) const DEFAULT_MODEL: &str = "gpt-fake";
pub(super) const MODEL_PROVIDER: &str = "openai";

#[derive(Default)]
pub(super) struct Thread {
    pub id: String,
    pub cwd: String,
    /// Where the rollout is or will be. An ephemeral thread has none.
    pub path: Option<String>,
    /// Codex writes no rollout until the first turn, or until the thread is named.
    pub stored: bool,
    pub name: Option<String>,
    pub created_ms: i64,
    pub settings: Settings,
    pub turns: Vec<Turn>,
    /// What the model is shown.
    pub history: Rc<Vec<Message>>,
    /// How many records the rollout holds.
    pub records: u64,
}

/// What a host may choose when it opens a thread or starts a turn.
#[derive(Default)]
pub(super) struct Settings {
    model: Option<String>,
    effort: Option<String>,
    approval_policy: Option<Value>,
    pub host_tools: Vec<String>,
}

impl Settings {
    pub fn update(&mut self, params: &Value) {
        let text = |key| params[key].as_str().map(str::to_owned);
        self.model = text("model").or(self.model.take());
        self.effort = text("effort").or(self.effort.take());
        if !params["approvalPolicy"].is_null() {
            self.approval_policy = Some(params["approvalPolicy"].clone());
        }
        if let Some(tools) = params["dynamicTools"].as_array() {
            let names = tools.iter().filter_map(|tool| tool["name"].as_str());
            self.host_tools = names.map(str::to_owned).collect();
        }
    }

    fn model(&self) -> &str {
        self.model.as_deref().unwrap_or(DEFAULT_MODEL)
    }

    pub fn approval_policy(&self) -> Value {
        self.approval_policy.clone().unwrap_or(json!("on-request"))
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Status {
    #[default]
    InProgress,
    Completed,
    Interrupted,
    Failed,
}

#[derive(Default)]
pub(super) struct Turn {
    pub id: String,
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

    /// `view` is Codex's `itemsView`: `full`, `summary` (the last answer) or `notLoaded`.
    pub fn to_json(&self, view: &str) -> Value {
        let is_answer = |item: &&Value| item["type"] == "agentMessage";
        let items: Vec<&Value> = match view {
            "full" => self.items.iter().collect(),
            "summary" => self.items.iter().rfind(is_answer).into_iter().collect(),
            _ => Vec::new(),
        };
        json!({
            "id": self.id,
            "items": items,
            "itemsView": view,
            "status": self.status,
            "error": self.error,
            "startedAt": self.started_ms / 1000,
            "completedAt": self.completed_ms.map(|ms| ms / 1000),
            "durationMs": self.completed_ms.map(|ms| ms - self.started_ms),
        })
    }
}

impl Thread {
    pub fn remember(&mut self, message: Message) {
        Rc::make_mut(&mut self.history).push(message);
    }

    pub fn active_turn(&self) -> Option<&Turn> {
        let last = self.turns.last();
        last.filter(|turn| turn.status == Status::InProgress)
    }

    pub fn status(&self) -> Value {
        match self.active_turn() {
            Some(_) => json!({ "type": "active", "activeFlags": [] }),
            None => json!({ "type": "idle" }),
        }
    }

    pub fn to_json(&self, with_turns: bool) -> Value {
        let turns = self.turns.iter().filter(|_| with_turns);
        let first_prompt = self.history.iter().find_map(|message| match message {
            Message::User(text) => Some(text.chars().take(200).collect::<String>()),
            _ => None,
        });
        let updated_ms = self.turns.last().map_or(self.created_ms, |t| t.started_ms);
        json!({
            "id": self.id,
            "sessionId": self.id,
            "forkedFromId": null,
            "parentThreadId": null,
            "preview": first_prompt.unwrap_or_default(),
            "ephemeral": self.path.is_none(),
            "projectId": null,
            "modelProvider": MODEL_PROVIDER,
            "model": self.settings.model(),
            "reasoningEffort": self.settings.effort,
            "createdAt": self.created_ms / 1000,
            "updatedAt": updated_ms / 1000,
            "status": self.status(),
            "path": self.path,
            "cwd": self.cwd,
            "cliVersion": VERSION,
            "source": "vscode",
            "gitInfo": null,
            "name": self.name,
            "turns": turns.map(|turn| turn.to_json("full")).collect::<Vec<_>>(),
        })
    }

    /// The reply to `thread/start` and `thread/resume`.
    pub fn opened(&self, with_turns: bool) -> Value {
        json!({
            "thread": self.to_json(with_turns),
            "model": self.settings.model(),
            "modelProvider": MODEL_PROVIDER,
            "serviceTier": null,
            "cwd": self.cwd,
            "instructionSources": [],
            "approvalPolicy": self.settings.approval_policy(),
            "approvalsReviewer": "user",
            "sandbox": { "type": "readOnly", "networkAccess": false },
            "reasoningEffort": self.settings.effort,
        })
    }
}

pub(super) fn user_item(id: &str, client_id: &Value, content: Value) -> Value {
    json!({ "type": "userMessage", "id": id, "clientId": client_id, "content": content })
}

pub(super) fn agent_item(id: &str, text: &str) -> Value {
    json!({ "type": "agentMessage", "id": id, "text": text, "phase": null })
}

/// The text of a list of content parts, whatever else it holds.
pub(super) fn text_of(parts: &Value) -> String {
    crate::json::part_texts(parts).join("\n")
}
