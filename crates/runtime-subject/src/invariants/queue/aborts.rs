//! INV-15: every abort has a cause, and recoveries take turns.

use std::collections::BTreeMap;
use std::time::Duration;

use sessim_world::trace::Event;
use sessim_world::units::show_duration;

use super::reader::{Blocker, QueueEvent, Timeouts, is_empty};
use super::{Follower, Judging, Seen};

rules! {
    Safety "INV-15" "Unless the caller interrupts, an abort is sent only for a pending message whose \
timeout passed, whose blocker finished a step, or whose turn came after an earlier recovery. A session's recoveries \
never overlap.";
    CAUSE "cause" "An abort has a cause.",
    ALONE "alone" "A session's recoveries never overlap.",
}

struct Pending {
    id: String,
    sent: Duration,
    taken: bool,
    /// A step finish, an earlier recovery or a restart allows its recovery before the timeout.
    released: bool,
}

#[derive(Default)]
struct Thread {
    timeouts: Timeouts,
    /// Oldest first, as far as the proxy has shown that it knows.
    pending: Vec<Pending>,
    last_gone: Option<String>,
    blocker: Blocker,
    /// A step finish that the proxy may see after a message that was sent later.
    step_finished: bool,
    /// After an empty prompt or an interrupt, a turn may end before the proxy has seen its events.
    may_end_early: bool,
    /// The message whose recovery has had its abort. A start or a report ends that.
    recovering: Option<String>,
    /// The message that is being sent again, with or without an abort.
    replaying: Option<String>,
    interrupting: bool,
    /// Until the next prompt, aborts may be the caller's.
    interrupted: bool,
    /// The abort before failed, so another is a retry.
    may_retry: bool,
    /// Aborts that were judged when the proxy logged them, and have yet to arrive.
    judged: usize,
}

#[derive(Default)]
pub(super) struct Aborts {
    threads: BTreeMap<String, Thread>,
}

impl Follower<Seen<'_>> for Aborts {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        let Some((name, queue_event)) = cx.seen.clone() else { return Ok(()) };
        let thread = self.threads.entry(name.clone()).or_default();
        thread.follow(cx, event.at, queue_event).map_err(|why| format!("the proxy aborted {name} {why}"))
    }
}

impl Thread {
    fn follow(&mut self, cx: &Judging, now: Duration, queue_event: QueueEvent<'_>) -> Result<(), String> {
        if self.blocker.finished_step(&queue_event) {
            self.step_finished = true;
            self.release_all();
        }
        match queue_event {
            QueueEvent::Opened(timeouts) => {
                (self.timeouts, self.recovering, self.interrupting) = (timeouts, None, false);
                self.release_all();
            }
            QueueEvent::Sent { id, params } if !is_empty(&params["input"]) => self.add(id, now),
            QueueEvent::Prompt { id, body, .. } => {
                self.interrupted = self.interrupting;
                self.may_end_early |= is_empty(&body["parts"]);
                // One that the proxy wrote itself, or that the caller gave no id, is of unknown age.
                if !is_empty(&body["parts"]) && self.last_gone.as_deref() != Some(id) {
                    self.add(id.to_owned(), Duration::ZERO);
                }
            }
            QueueEvent::Heard(id) | QueueEvent::Undelivered(id) => {
                self.pending.retain(|pending| pending.id != id);
                self.replaying.take_if(|replayed| *replayed == id);
                (self.recovering, self.last_gone) = (None, Some(id));
            }
            QueueEvent::InterruptAsked => {
                (self.interrupting, self.interrupted, self.may_end_early) = (true, true, true);
            }
            QueueEvent::TurnEnded => {
                self.step_finished &= self.may_end_early;
                (self.interrupting, self.replaying) = (false, None);
            }
            QueueEvent::CallFailed { message: None } => self.may_retry = true,
            QueueEvent::Refused(id) => self.pending.retain(|pending| pending.id != id || pending.taken),
            QueueEvent::Taken { id, .. } => {
                self.pending
                    .iter_mut()
                    .filter(|pending| pending.id == id)
                    .for_each(|pending| pending.taken = true);
            }
            QueueEvent::DecidedToResend(id) => {
                self.replaying = Some(id.to_owned());
                self.release_all();
            }
            QueueEvent::DecidedToAbort => {
                self.judged += 1;
                return self.abort(cx, now);
            }
            QueueEvent::Abort { .. } if self.judged == 0 => return self.abort(cx, now),
            QueueEvent::Abort { .. } => self.judged -= 1,
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, id: String, sent: Duration) {
        if !self.pending.iter().any(|pending| pending.id == id) {
            let released = self.recovering.is_some() || self.replaying.is_some() || self.step_finished;
            self.pending.push(Pending { id, sent, taken: false, released });
        }
    }

    fn release_all(&mut self) {
        self.pending.iter_mut().for_each(|pending| pending.released = true);
    }

    fn abort(&mut self, cx: &Judging, now: Duration) -> Result<(), String> {
        let retry = std::mem::take(&mut self.may_retry);
        if self.interrupted {
            self.recovering = None;
            return Ok(());
        }
        cx.case(ALONE);
        if let Some(subject) = self.recovering.as_ref().filter(|_| !retry) {
            return Err(format!("again, while the recovery of {subject} was still under way"));
        }
        cx.case(CAUSE);
        let timeout = self.timeouts.interrupt;
        let due = self.pending.iter().find(|pending| pending.released || now >= pending.sent + timeout);
        self.recovering = match (due, self.pending.first(), &self.last_gone) {
            (Some(due), ..) => Some(due.id.clone()),
            (None, Some(early), _) => {
                let (waited, timeout) = (show_duration(now - early.sent), show_duration(timeout));
                return Err(format!(
                    "for {}, which had waited {waited} of its {timeout}, with no step finish of its blocker",
                    early.id
                ));
            }
            (None, None, Some(gone)) => {
                return Err(format!(
                    "with no message pending: it had already seen {gone} start, or given it up"
                ));
            }
            (None, None, None) => return Err("with no message pending: none with parts was sent".to_owned()),
        };
        self.release_all();
        Ok(())
    }
}
