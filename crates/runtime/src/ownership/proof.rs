//! Proving which thread the Codex TUI in a pane is on, by asking it with `/status`.

use std::cell::Cell;
use std::time::Duration;

use sessim_world::process::ProcessId;

use super::gate::Ticket;
use super::lease::{Grant, Lease};
use super::panes::Terminal;
use super::screen::Screen;
use super::{Ownership, rollout};
use crate::sessions::Opened;
use crate::{Error, Result, fail};

/// The time between keys, and between looks at the screen.
pub(super) const BEAT: Duration = Duration::from_millis(100);
/// How long a key may have no effect before it counts as swallowed.
const SWALLOWED_AFTER: Duration = Duration::from_millis(750);
/// How often discovery looks for a rollout. A conversation with no turn has none.
const DISCOVERY_LOOKS: usize = 5;

pub(super) const COMMAND: &str = "/status";
const PASTE: &str = "\x1b[200~/status\x1b[201~";
pub(super) const ENTER: &str = "\r";
const TAB: &str = "\t";
const ESCAPE: &str = "\x1b";
const RIGHT: &str = "\x1b[C";

/// One attempt's conversation with the TUI.
struct Proof<'a> {
    ownership: &'a Ownership,
    terminal: &'a Terminal,
    grant: &'a Grant,
    /// Set if the pane has its owner already. The keys then pass the gate as the user's do.
    ticket: Option<Ticket>,
    /// For the message, should time run out.
    awaiting: Cell<&'static str>,
}

impl Ownership {
    /// Proves that the claimed pane is on `thread`, or with none discovers which it is on.
    pub(super) async fn prove(
        &self,
        terminal: &Terminal,
        grant: &Grant,
        account: &str,
        thread: Option<&str>,
    ) -> Result<Opened> {
        let proof = Proof { ownership: self, terminal, grant, ticket: None, awaiting: Cell::new("") };
        let work = async {
            match thread {
                Some(thread) => proof.confirm(account, thread).await,
                None => proof.discover(account).await,
            }
        };
        proof.in_time(work).await
    }

    /// Fails unless a live owner's pane is still on its session's thread.
    pub(super) async fn prove_still_on(
        &self,
        terminal: &Terminal,
        lease: &Lease,
        ticket: Ticket,
    ) -> Result<()> {
        let grant = &lease.grant();
        let proof = Proof { ownership: self, terminal, grant, ticket: Some(ticket), awaiting: Cell::new("") };
        proof.in_time(proof.ask(lease.thread())).await.map(drop)
    }

    /// Fails unless the pane still holds `before`: a proof is worth nothing if another process gave it.
    pub(super) async fn confirm_identity(&self, terminal: &Terminal, before: ProcessId) -> Result<()> {
        if self.world.planted("identity-read-once") {
            return Ok(());
        }
        let after = self.read_identity(terminal).await?;
        if after == before || (self.world.planted("identity-pid-only") && after.pid == before.pid) {
            return Ok(());
        }
        self.world.mark(if after.pid == before.pid {
            "pid-reused-mid-proof"
        } else {
            "process-swapped-mid-proof"
        });
        let later = after.started.saturating_sub(before.started);
        let message = format!(
            "pid {} was replaced during the proof by pid {}, started {later} ms later",
            before.pid, after.pid
        );
        Err(Error::new("process-changed", message))
    }
}

impl Proof<'_> {
    async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let limit = self.ownership.settings.proof_timeout;
        self.ownership.world.timeout(limit, work).await.unwrap_or_else(|_| {
            let why = format!("after {limit:?} it was still waiting for {}", self.awaiting.get());
            Err(proof_failed(self.terminal, &why))
        })
    }

    async fn confirm(&self, account: &str, thread: &str) -> Result<Opened> {
        let world = &self.ownership.world;
        self.awaiting.set("the thread's rollout to appear in the account's Codex home");
        let rollout = loop {
            match rollout::glimpse(world, account, thread).await {
                Some(path) => break path,
                None => self.beat().await?,
            }
        };
        if !world.planted("proof-from-disk-only") {
            self.ask(Some(thread)).await?;
        }
        Ok(Opened { thread: thread.to_owned(), rollout: Some(rollout) })
    }

    async fn discover(&self, account: &str) -> Result<Opened> {
        let thread = self.ask(None).await?;
        self.awaiting.set("the thread's rollout");
        let mut rollout = rollout::glimpse(&self.ownership.world, account, &thread).await;
        for _ in 1..DISCOVERY_LOOKS {
            if rollout.is_some() {
                break;
            }
            self.beat().await?;
            rollout = rollout::glimpse(&self.ownership.world, account, &thread).await;
        }
        Ok(Opened { thread, rollout })
    }

    /// The thread that `/status` shows, which must be `expected` if that is given.
    async fn ask(&self, expected: Option<&str>) -> Result<String> {
        let shown = loop {
            self.submit_command().await?;
            if let Some(shown) = self.read_answer().await? {
                break shown;
            }
        };
        let right = expected.is_none_or(|expected| expected == shown);
        if self.sees(Screen::status_tabs_open) {
            self.close_tabs().await?;
        } else if right
            && self.ticket.is_none()
            && self.sees(|screen| screen.input_line().is_some() && !screen.working())
        {
            // With no tabs to close, Escape would interrupt a running turn.
            self.press(ESCAPE).await?;
        }
        match expected {
            Some(expected) if !right => {
                fail!("wrong-thread", "pty {} is on thread {shown}, not {expected}", self.terminal.id)
            }
            _ => Ok(shown),
        }
    }

    async fn submit_command(&self) -> Result<()> {
        self.awaiting.set("Codex's input line");
        let typed = self.input_line().await?;
        if !typed.is_empty() && typed != COMMAND {
            return Err(proof_failed(
                self.terminal,
                "the input line holds a draft, which Enter would submit",
            ));
        }
        self.terminal.screen.borrow_mut().forget_old_text();
        // A second paste would make `/status/status`, which Codex takes for a prompt.
        if typed == COMMAND || self.terminal.status_unsent.get() {
            self.ownership.world.mark("leftover-status-submitted");
        } else {
            self.press(PASTE).await?;
            self.terminal.status_unsent.set(true);
            self.input_line().await?;
        }
        self.press(ENTER).await?;
        self.terminal.status_unsent.set(false);
        Ok(())
    }

    /// Waits until the last key, whoever typed it, has had time to show and the cursor is on the input line.
    async fn input_line(&self) -> Result<String> {
        loop {
            self.ownership.world.sleep_until(self.terminal.last_key.get() + BEAT).await;
            self.look().await?;
            if let Some(typed) = self.terminal.screen.borrow().input_line() {
                return Ok(typed);
            }
            // An earlier attempt's Escape may still be on its way.
            let keys_have_shown =
                self.terminal.last_key.get() + SWALLOWED_AFTER <= self.ownership.world.now();
            if keys_have_shown && self.sees(Screen::status_tabs_open) {
                self.close_tabs().await?;
            } else {
                self.beat().await?;
            }
        }
    }

    /// Codex can take several beats to close them, and a second Escape would interrupt a running turn.
    async fn close_tabs(&self) -> Result<()> {
        let awaited = self.awaiting.replace("the status tabs to close");
        self.press(ESCAPE).await?;
        while self.sees(Screen::status_tabs_open) && self.terminal.connected() {
            self.beat().await?;
        }
        self.awaiting.set(awaited);
        Ok(())
    }

    /// `None` if the tabs closed before they showed the thread, as Codex 0.177's can while it starts.
    async fn read_answer(&self) -> Result<Option<String>> {
        self.awaiting.set("`/status` to show a thread id");
        let world = &self.ownership.world;
        let mut retry_at = Some(world.now() + SWALLOWED_AFTER);
        let mut shown_before_arrow = None;
        loop {
            self.beat().await?;
            if let Some(thread) = self.terminal.screen.borrow().thread() {
                return Ok(Some(thread));
            }
            let unsent = self.sees(|screen| screen.input_line().as_deref() == Some(COMMAND));
            if self.sees(Screen::status_tabs_open) {
                // One arrow for each redraw, or a slow TUI would be taken past the tab that has the id.
                let shown = Some(self.terminal.screen.borrow().revision());
                if std::mem::replace(&mut shown_before_arrow, shown) != shown {
                    self.press(RIGHT).await?;
                }
            } else if shown_before_arrow.is_some() && self.sees(|screen| screen.input_line().is_some()) {
                return Ok(None);
            } else if unsent && retry_at.take_if(|at| *at <= world.now()).is_some() {
                // The command popup took the Enter. Tab accepts its suggestion.
                self.press(TAB).await?;
                self.input_line().await?;
                self.press(ENTER).await?;
            }
        }
    }

    async fn beat(&self) -> Result<()> {
        self.ownership.world.sleep(BEAT).await;
        self.look().await
    }

    /// Reads the screen, and gives up as soon as another attempt has taken over.
    async fn look(&self) -> Result<()> {
        self.terminal.look().await?;
        self.ownership.admit_proof(self.terminal, self.grant)
    }

    fn sees(&self, test: impl FnOnce(&Screen) -> bool) -> bool {
        test(&self.terminal.screen.borrow())
    }

    async fn press(&self, key: &str) -> Result<()> {
        if let Some(ticket) = self.ticket {
            return self.ownership.type_as_user(self.terminal, ticket, key.as_bytes()).await;
        }
        self.ownership
            .type_keys(self.terminal, key.as_bytes(), |_| {
                self.ownership.admit_proof(self.terminal, self.grant)
            })
            .await
    }
}

fn proof_failed(terminal: &Terminal, why: &str) -> Error {
    Error::new("proof-failed", format!("the thread on pty {} was not proved: {why}", terminal.id))
}
