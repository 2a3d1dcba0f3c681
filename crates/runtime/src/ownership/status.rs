//! What a terminal owner is doing, and closing it.

use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lease::{Kind, Lease, Stage, Status};
use super::leases::Slot;
use super::panes::Terminal;
use super::probe::PROCESS_POLL;
use super::reserve::refuse_during_handoff;
use super::screen::is_thread_id;
use super::{Ownership, rollout};
use crate::{Error, Result};

/// How long after the key that starts a turn the rollout may still lack it.
const TURN_RECORDED_WITHIN: Duration = Duration::from_secs(1);

/// What is known about the agent on a pty, mostly from its own reports.
#[derive(Default)]
pub(super) struct Report {
    pub agent: Option<&'static str>,
    pub thread: Option<String>,
    state: Option<Reported>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Reported {
    Working,
    Done,
}

/// The `report-agent` request, which the agent's own hooks send.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AgentReport {
    pane: String,
    state: Option<Reported>,
    thread: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Activity {
    Busy,
    Idle,
    Exited,
}

impl Terminal {
    pub(super) fn working(&self) -> bool {
        self.report
            .borrow()
            .state
            .map_or_else(|| self.screen.borrow().working(), |state| state == Reported::Working)
    }
}

impl Ownership {
    pub(super) async fn report_agent(&self, request: AgentReport) -> Result<Value> {
        let terminal = self.terminal_of(&request.pane).await?;
        let mut report = terminal.report.borrow_mut();
        report.agent = Some("codex");
        report.state = request.state.or(report.state);
        report.thread = request.thread.filter(|thread| is_thread_id(thread)).or(report.thread.take());
        Ok(json!({}))
    }

    /// The session's terminal owner and its pty, or `None` if it had one that has exited.
    pub(super) fn terminal_owner(&self, slot: &Slot) -> Result<Option<(Lease, Rc<Terminal>)>> {
        slot.checked()?;
        let lease = slot.record()?;
        match (lease.status, lease.place(), lease.identity()) {
            (Status::Released, ..) if lease.last_pane.is_some() => Ok(None),
            // The agent is what counts: under a shell, the pty outlives it.
            (Status::Live, Some(place), Some(identity)) => {
                let terminal = self
                    .attached(place)
                    .filter(|terminal| terminal.connected() && !self.has_exited(identity));
                Ok(terminal.map(|terminal| (lease, terminal)))
            }
            _ => Err(no_terminal(slot)),
        }
    }

    async fn activity(&self, slot: &Slot) -> Result<Activity> {
        let Some((lease, terminal)) = self.terminal_owner(slot)? else { return Ok(Activity::Exited) };
        terminal.look().await?;
        let reported = terminal.report.borrow().state;
        let (loaded, working) = (terminal.screen.borrow().loaded(), terminal.screen.borrow().working());
        let idle = match reported {
            Some(state) => state == Reported::Done,
            // An answer can look just like the status line. By then its turn has ended in the rollout.
            None if loaded && working => {
                terminal.last_key.get() + TURN_RECORDED_WITHIN <= self.world.now()
                    && rollout::shows_rest(&self.world, &lease).await.unwrap_or(false)
            }
            None => loaded,
        };
        Ok(if idle { Activity::Idle } else { Activity::Busy })
    }

    pub(super) async fn terminal_status(&self, session: &str) -> Result<Value> {
        Ok(json!({ "status": self.activity(&*self.slot(session).await?).await? }))
    }

    /// The `wait-idle` request: idle, exited, or null if it stays busy.
    pub(super) async fn wait_idle(&self, session: &str) -> Result<Value> {
        let slot = self.slot(session).await?;
        Ok(
            json!({ "status": self.await_activity(&slot, self.settings.idle_wait, |now| now != Activity::Busy).await? }),
        )
    }

    /// The `wait-exit` request.
    pub(super) async fn wait_exit(&self, session: &str) -> Result<Value> {
        let slot = self.slot(session).await?;
        let lease = slot.record()?;
        let pty = lease.place().or(lease.last_pane.as_ref()).map(|place| &place.pty);
        let exit =
            self.await_activity(&slot, self.settings.stop_timeout, |now| now == Activity::Exited).await?;
        Ok(json!({ "exited": exit.is_some(), "pty": pty }))
    }

    async fn await_activity(
        &self,
        slot: &Slot,
        limit: Duration,
        wanted: impl Fn(Activity) -> bool,
    ) -> Result<Option<Activity>> {
        let deadline = self.world.now() + limit;
        loop {
            let activity = self.activity(slot).await?;
            if wanted(activity) || self.world.now() >= deadline {
                return Ok(Some(activity).filter(|activity| wanted(*activity)));
            }
            self.world.sleep_until(deadline.min(self.world.now() + PROCESS_POLL)).await;
        }
    }

    /// The `close-terminal` request. It is also the way out of manual recovery.
    pub(super) async fn close_terminal(&self, session: &str) -> Result<Value> {
        let slot = self.slot(session).await?;
        refuse_during_handoff(&slot)?;
        let _working = slot.working.lock().await;
        let lease = slot.record()?;
        let abandoned = lease.stage == Some(Stage::ManualRecovery) && lease.kind() == Some(Kind::Terminal);
        if abandoned {
            self.stop_launched(&lease).await?;
            self.remove_owner(&lease).await?;
            self.reconcile(&slot).await;
        } else {
            self.terminal_owner(&slot)?;
            if lease.status == Status::Live {
                self.stop_owner(&lease).await?;
                self.remove_owner(&lease).await?;
            }
            let place = lease.place().or(lease.last_pane.as_ref()).ok_or_else(|| no_terminal(&slot))?;
            self.close_former_pane(session, place).await?;
        }
        Ok(json!({ "rollout": rollout::of(&self.world, &lease).await? }))
    }
}

pub(super) fn no_terminal(slot: &Slot) -> Error {
    Error::new("no-terminal", format!("session {} has no terminal owner", slot.session))
}
