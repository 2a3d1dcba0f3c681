//! The user's input to a pane: raw keys, and prompts whose arrival is confirmed.

use serde::Deserialize;
use serde_json::{Value, json};

use super::panes::Terminal;
use super::proof::{BEAT, COMMAND, ENTER};
use super::status::no_terminal;
use super::{Ownership, rollout};
use crate::{Error, Result, fail};

const INPUT_MAX: usize = 1024 * 1024;

/// The `type` request.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Keys {
    pane: String,
    text: String,
}

/// The `terminal-prompt` request.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Prompt {
    session: String,
    text: String,
}

impl Ownership {
    pub(super) async fn type_text(&self, request: Keys) -> Result<Value> {
        refuse_oversized(&request.text)?;
        let terminal = self.terminal_of(&request.pane).await?;
        self.refuse_unreadable(&terminal).await?;
        self.type_as_user(&terminal, self.admit_user(&terminal)?, request.text.as_bytes()).await?;
        Ok(json!({}))
    }

    /// Sends one bracketed paste, then Enter on its own. A finished write proves nothing, so the
    /// answer waits until the rollout has the whole text.
    pub(super) async fn terminal_prompt(&self, request: Prompt) -> Result<Value> {
        refuse_oversized(&request.text)?;
        let text = request.text.replace("\r\n", "\n");
        let text = text.trim();
        if text.is_empty()
            || text.starts_with(['/', '!'])
            || text.contains(|char: char| char.is_control() && !matches!(char, '\n' | '\t'))
        {
            let why = "a prompt must not be empty, start with / or !, or hold control characters: Codex would act on them";
            return Err(Error::new("bad-request", why));
        }
        let slot = self.slot(&request.session).await?;
        let (lease, terminal) = self.terminal_owner(&slot)?.ok_or_else(|| no_terminal(&slot))?;
        let ticket = self.admit_user(&terminal)?;
        let _alone = terminal.prompting.lock().await;
        let (account, thread) = (&lease.home.account, lease.thread().unwrap_or_default());
        let bookmark = rollout::Bookmark::place(&self.world, account, thread).await?;
        self.require_input(&terminal, &["", COMMAND]).await?;
        // The user may have typed `/new` or `/resume` since the last proof.
        self.prove_still_on(&terminal, &lease, ticket).await?;
        self.require_input(&terminal, &[""]).await?;
        let owner_runs = || lease.identity().is_some_and(|identity| !self.has_exited(identity));
        self.type_as_user(&terminal, ticket, format!("\x1b[200~{text}\x1b[201~").as_bytes()).await?;
        self.settled_input(&terminal).await?;
        // If Codex has gone, the text is on a shell's command line, and Enter would run it.
        if owner_runs() {
            self.type_as_user(&terminal, ticket, ENTER.as_bytes()).await?;
        }
        let deadline = self.world.now() + self.settings.proof_timeout;
        loop {
            let last_look = !owner_runs() || self.world.now() >= deadline;
            self.world.sleep(BEAT).await;
            if bookmark.is_followed_by(text).await {
                return Ok(json!({ "status": "started" }));
            }
            if last_look {
                let message = format!(
                    "Codex on pty {} did not record the whole prompt; all or part of it may still run",
                    terminal.id
                );
                return Err(Error::new("prompt-unconfirmed", message));
            }
        }
    }

    async fn require_input(&self, terminal: &Terminal, allowed: &[&str]) -> Result<()> {
        if self.settled_input(terminal).await?.is_none_or(|typed| !allowed.contains(&typed.as_str())) {
            return fail!("input-busy", "Codex on pty {} does not show an empty input line", terminal.id);
        }
        Ok(())
    }

    /// The input line, once the last key has had time to show.
    async fn settled_input(&self, terminal: &Terminal) -> Result<Option<String>> {
        self.world.sleep_until(terminal.last_key.get() + BEAT).await;
        terminal.look().await?;
        Ok(terminal.screen.borrow().input_line())
    }
}

fn refuse_oversized(text: &str) -> Result<()> {
    if text.len() > INPUT_MAX {
        return fail!("too-large", "the text has {} bytes, and the limit is {INPUT_MAX}", text.len());
    }
    Ok(())
}
