//! What the store keeps of a session.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sessim_world::process::ProcessId;
use std::collections::BTreeMap;
use std::rc::Rc;

pub(super) const TABLE: &str = "sessions";

/// How many prompts are remembered, so that a repeated message id is recognised.
const PROMPTS_KEPT: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Provider {
    /// Driven through the proxy.
    #[default]
    Opencode,
    Codex,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Options {
    pub provider: Provider,
    /// An absolute path.
    pub workspace: String,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub options: Options,
    /// Once set, it never changes.
    pub thread: Option<String>,
    pub spawn: Option<Spawn>,
    /// In the order they were accepted.
    pub prompts: Vec<Prompt>,
    pub prompts_accepted: u64,
}

/// A provider that may be running. It is recorded before it is started.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Spawn {
    /// In the environment of the provider and of whatever that starts.
    pub token: String,
    pub process: Option<ProcessId>,
    /// The token is a lease's, whose holder decides when a survivor is stopped.
    pub leased: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Prompt {
    pub message: String,
    #[serde(flatten)]
    pub state: Delivery,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub(super) enum Delivery {
    /// Certainly not sent yet. `params` are those of its `turn/start`.
    Queued {
        params: Rc<Value>,
    },
    /// Written before the first byte goes out, so a crash cannot lead to a second copy.
    Sending,
    Started {
        turn: String,
    },
    Steered {
        turn: String,
    },
    /// The provider may or may not have it. It is never sent again.
    Unknown,
}

impl Record {
    pub fn delivery(&self, message: &str) -> Option<&Delivery> {
        self.prompts.iter().find(|prompt| prompt.message == message).map(|prompt| &prompt.state)
    }

    /// Each waiting prompt's message id and params, oldest first.
    pub fn queue(&self) -> impl Iterator<Item = (&String, &Rc<Value>)> {
        self.prompts.iter().filter_map(|prompt| match &prompt.state {
            Delivery::Queued { params } => Some((&prompt.message, params)),
            _ => None,
        })
    }

    pub fn unused_message_id(&self) -> String {
        let ids = (self.prompts_accepted + 1..).map(|number| format!("m{number}"));
        ids.into_iter().find(|id| self.delivery(id).is_none()).unwrap_or_default()
    }

    pub fn set_delivery(&mut self, message: &str, state: Delivery) {
        if let Some(prompt) = self.prompts.iter_mut().find(|prompt| prompt.message == message) {
            prompt.state = state;
            return;
        }
        let settled = |prompt: &Prompt| !matches!(prompt.state, Delivery::Queued { .. });
        if let Some(oldest) =
            self.prompts.iter().position(settled).filter(|_| self.prompts.len() >= PROMPTS_KEPT)
        {
            self.prompts.remove(oldest);
        }
        self.prompts.push(Prompt { message: message.to_owned(), state });
        self.prompts_accepted += 1;
    }

    /// For a prompt that the provider certainly does not have, so that its id can be used again.
    pub fn forget(&mut self, message: &str) {
        self.prompts.retain(|prompt| prompt.message != message);
    }
}

/// The variable by which a spawn's processes are recognised.
pub(crate) const SPAWN_TOKEN: &str = "SESSIM_SPAWN_TOKEN";
