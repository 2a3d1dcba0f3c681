//! What the store keeps of a session.

use crate::birth::Birth;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sessim_world::Boot;
use sessim_world::process::ProcessId;
use std::collections::BTreeMap;
use std::rc::Rc;

pub(super) const TABLE: &str = "sessions";

/// Holds the [`Delivery`] of each prompt that has left its session's record.
pub(super) const OLD_PROMPTS: &str = "prompts";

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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub birth: Option<Birth>,
    /// The token is a lease's, whose holder decides when a survivor is stopped.
    pub leased: bool,
}

impl Spawn {
    /// The provider as this runtime knows it. Once the clock has been set, the recorded id may be another process's.
    pub fn process_in(&self, boot: Option<&Boot>) -> Option<ProcessId> {
        let recorded = self.process?;
        let Some((birth, boot)) = self.birth.as_ref().zip(boot) else { return Some(recorded) };
        Some(ProcessId { started: birth.started(boot)?, ..recorded })
    }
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
        /// Codex has accepted it, and has yet to show that the turn took it up.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        unheard: bool,
    },
    /// It is never sent, and stays only until the caller has heard so.
    Dropped {
        reason: String,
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

    pub fn may_have_old_prompts(&self) -> bool {
        self.prompts_accepted > self.prompts.len() as u64
    }

    /// The prompt that must leave before another is added, if one must.
    pub fn next_to_leave(&self, kept: usize) -> Option<&Prompt> {
        let settled = |prompt: &&Prompt| {
            !matches!(prompt.state, Delivery::Queued { .. } | Delivery::Steered { unheard: true, .. })
        };
        self.prompts.iter().find(settled).filter(|_| self.prompts.len() >= kept)
    }

    pub fn set_delivery(&mut self, message: &str, state: Delivery) {
        if let Some(prompt) = self.prompts.iter_mut().find(|prompt| prompt.message == message) {
            prompt.state = state;
            return;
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
