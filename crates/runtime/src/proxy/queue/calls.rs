//! Which call comes next, and what its outcome means.

use std::time::Duration;

use super::{Action, Activity, Aftermath, Call, Delivery, Pending, Phase, Queue};

/// The outcome of a [`Call`]. A consultation gives the ids of the messages that have an answer.
pub(in super::super) type Answer = Result<Vec<String>, String>;

impl Queue {
    pub fn poll(&mut self, now: Duration) -> Option<Action> {
        while self.actions.is_empty() && self.wake_at().is_some_and(|wake| wake <= now) {
            self.advance(now);
        }
        self.actions.pop_front()
    }

    /// When there is something to do next, if nothing happens meanwhile.
    pub fn wake_at(&self) -> Option<Duration> {
        if self.call_open {
            return None;
        }
        let Aftermath { aborted_at, saw_aborted_update, saw_idle, in_doubt, .. } = self.aftermath;
        let unless = |seen: bool, wait| if seen { aborted_at } else { aborted_at + wait };
        let idle_by = unless(saw_idle, self.settings.idle_timeout);
        match self.phase {
            Phase::Interrupting { answered: false } => Some(self.retry_at),
            _ if self.blind => None,
            Phase::Rest if self.next_unsent().is_some() => Some(Duration::ZERO),
            Phase::Rest => {
                let due = self.pending.front().map(|oldest| oldest.due);
                due.into_iter().chain(self.doubt_at).min()
            }
            Phase::Sending | Phase::Consulting | Phase::Aborting | Phase::Replaying => Some(self.retry_at),
            Phase::Settling if in_doubt && !saw_aborted_update => {
                Some(aborted_at + self.settings.aborted_update_timeout)
            }
            Phase::Settling => {
                Some(idle_by.max(unless(saw_aborted_update, self.settings.aborted_update_timeout)))
            }
            Phase::AwaitingStart { until, .. } => Some(until),
            Phase::Interrupting { answered: true } => Some(idle_by),
        }
    }

    /// Does what [`Queue::wake_at`] found to be due.
    fn advance(&mut self, now: Duration) {
        let subject = self.position(&self.subject);
        match (self.phase, subject) {
            (Phase::Rest, _) => self.take_up_work(now),
            (Phase::Interrupting { answered: false }, _) => self.abort(now),
            (Phase::Interrupting { answered: true }, _) => self.end_interrupt(),
            (Phase::Sending, Some(index)) => self.prompt(index),
            (Phase::Consulting, Some(_)) => self.call(Call::Consult),
            (Phase::Aborting, Some(_)) => self.abort(now),
            (Phase::Sending | Phase::Consulting, None) => self.enter(Phase::Rest),
            (Phase::Aborting, None) if self.tries == 0 => self.enter(Phase::Rest),
            (Phase::Settling, Some(_)) => self.enter(Phase::Replaying),
            (Phase::Aborting, None) => self.settle_in_doubt(),
            (Phase::Settling, None) => self.end_without_replay(now),
            (Phase::Replaying, Some(index)) => self.prompt(index),
            (Phase::AwaitingStart { until, checked: false }, Some(_)) => {
                self.phase = Phase::AwaitingStart { until, checked: true };
                self.resync();
            }
            (Phase::AwaitingStart { .. }, Some(index)) => {
                let reason = "the provider accepted its replay but did not start it";
                self.give_up(index, reason.to_owned());
                self.end_recovery(now);
            }
            (Phase::Replaying | Phase::AwaitingStart { .. }, None) => self.end_recovery(now),
        }
    }

    /// A message is not sent past an older one that waits for its replay.
    fn next_unsent(&self) -> Option<&Pending> {
        let first = self.pending.iter().find(|pending| pending.delivery != Delivery::Queued);
        first.filter(|pending| pending.delivery == Delivery::Unsent)
    }

    fn take_up_work(&mut self, now: Duration) {
        if let Some(unsent) = self.next_unsent() {
            self.subject = unsent.message.id.clone();
            self.enter(Phase::Sending);
        } else if let Some(oldest) = self.pending.front().filter(|oldest| oldest.due <= now) {
            self.subject = oldest.message.id.clone();
            self.enter(Phase::Consulting);
        } else {
            self.doubt_at = None;
            self.resync();
        }
    }

    fn resync(&mut self) {
        self.blind = true;
        self.actions.push_back(Action::Resync);
    }

    fn call(&mut self, call: Call) {
        assert!(!self.call_open, "one call is open at a time");
        self.call_open = true;
        self.tries += 1;
        self.actions.push_back(Action::Call(call));
    }

    fn abort(&mut self, now: Duration) {
        // What followed an earlier try still counts: that try may have worked, though it failed.
        if self.tries == 0 {
            self.aftermath = Aftermath::default();
        }
        self.aftermath.aborted_at = now;
        self.call(Call::Abort);
    }

    fn prompt(&mut self, index: usize) {
        let replaying = self.phase == Phase::Replaying;
        let mut message = self.pending[index].message.clone();
        if replaying && self.world.planted("replay-empty-prompt") {
            message.parts.clear();
        }
        if self.activity == Activity::Idle {
            self.activity = Activity::Prompted;
        }
        self.idle_is_stale |= replaying;
        self.call(Call::Prompt { message, again: replaying || self.tries > 0 });
    }

    pub fn answered(&mut self, now: Duration, answer: Answer) {
        assert!(self.call_open, "an answer is to a call");
        self.call_open = false;
        // The phase that made the call is over if this one has made none.
        if self.tries == 0 {
            return;
        }
        match answer {
            Ok(started) if self.phase == Phase::Consulting => self.consulted(now, &started),
            // The history only guards against a needless abort.
            Err(_) if self.phase == Phase::Consulting => self.consulted(now, &[]),
            Ok(_) => self.succeeded(now),
            Err(_) if self.tries < self.settings.call_tries => {
                self.world.mark("queue-retry");
                self.retry_at = now + self.settings.retry_delay;
            }
            Err(error) => self.failed(now, error),
        }
    }

    fn consulted(&mut self, now: Duration, started: &[String]) {
        for id in started {
            if self.position(id).is_some() {
                self.world.mark("queue-unseen-start");
                self.busy();
                self.start(now, id);
                self.ahead_of_events = Some(id.clone());
            }
        }
        if self.position(&self.subject).is_none() {
            self.enter(Phase::Rest);
        } else if self.activity == Activity::Idle {
            self.world.mark("queue-left-behind");
            self.wipe();
            self.enter(Phase::Replaying);
        } else {
            self.enter(Phase::Aborting);
        }
    }

    fn succeeded(&mut self, now: Duration) {
        match self.phase {
            Phase::Sending => {
                if let Some(index) = self.position(&self.subject) {
                    self.pending[index].delivery = Delivery::Queued;
                    let empty = self.pending[index].message.parts.is_empty();
                    if empty && !self.world.planted("empty-message-tracked") {
                        self.pending.remove(index);
                    }
                }
                self.enter(Phase::Rest);
            }
            Phase::Aborting => {
                self.wipe();
                self.enter(Phase::Settling);
            }
            Phase::Replaying => {
                let ran_without_it = self.activity == Activity::Idle;
                let wait =
                    if ran_without_it { self.settings.error_grace } else { self.settings.start_timeout };
                self.enter(Phase::AwaitingStart { until: now + wait, checked: false });
            }
            Phase::Interrupting { .. } => self.enter(Phase::Interrupting { answered: true }),
            Phase::Rest | Phase::Consulting | Phase::Settling | Phase::AwaitingStart { .. } => {}
        }
    }

    fn failed(&mut self, now: Duration, error: String) {
        let (phase, tries) = (self.phase, self.tries);
        if phase == Phase::Aborting && self.position(&self.subject).is_none() {
            return self.settle_in_doubt();
        }
        if let Phase::Interrupting { .. } = phase {
            // The abort may have worked all the same, and the caller wants none of them to run.
            self.withdraw_all();
            self.actions.push_back(Action::InterruptFailed(error));
        } else if let Some(index) = self.position(&self.subject) {
            self.world.mark("queue-undelivered");
            self.give_up(index, format!("{error} (tried {tries} times)"));
        }
        match phase {
            Phase::Aborting | Phase::Replaying => self.end_recovery(now),
            _ => self.enter(Phase::Rest),
        }
    }

    /// The message has started. The abort that failed may have worked all the same, and hit its answer.
    fn settle_in_doubt(&mut self) {
        self.aftermath.in_doubt = true;
        self.enter(Phase::Settling);
    }

    fn wipe(&mut self) {
        for pending in &mut self.pending {
            if pending.delivery == Delivery::Queued {
                pending.delivery = Delivery::Wiped;
            }
        }
    }

    /// The provider took up the message by itself. If our abort then hit that very answer, and no
    /// later message will get one, the user would hear nothing: ask for the answer again.
    fn end_without_replay(&mut self, now: Duration) {
        self.end_recovery(now);
        self.idle_is_stale = self.activity != Activity::Busy;
        let cut_off = self.aftermath.cut_off.take();
        if let Some(message) = cut_off.filter(|_| self.pending.is_empty()) {
            self.world.mark("queue-cut-off");
            self.submit(now, message.continuation());
        }
    }

    fn withdraw_all(&mut self) {
        while !self.pending.is_empty() {
            self.give_up(0, "the turn was interrupted before it started".to_owned());
        }
    }

    fn end_interrupt(&mut self) {
        self.withdrawn = self.pending.iter().map(|pending| pending.message.id.clone()).collect();
        self.withdraw_all();
        self.activity = Activity::Idle;
        self.idle_is_stale = true;
        self.enter(Phase::Rest);
    }
}
