//! A reference model of the queue's order and timing. It works out which call is due next, and when.
//!
//! Time is exact only while nothing interferes, so a turn is judged only until the first trouble that touches its
//! proxy. Of two things at one instant the proxy may see either first;
//! the model allows both.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sessim_world::trace::{Event, EventKind};
use sessim_world::units::show_duration;

use super::reader::{Blocker, QueueEvent, Timeouts, is_empty};
use super::{Follower, Judging, Seen};
use crate::invariants::view::{Harm, PROXY};

rules! {
    Model "MODEL-queue" "While nothing interferes, the oldest pending message is recovered at its timeout, \
at its blocker's step finish or 50 ms after the recovery before, and is replayed exactly when settling ends.";
    DUE "due" "A recovery begins when it is due, and the replay comes when settling ends.",
    ORDER "order" "Messages are sent in order, and none is replayed before settling has ended.",
}

const STEP_FINISHED: &str = "its blocker finished a step";

struct Pending {
    id: String,
    due: Duration,
    why: &'static str,
    /// The provider has it.
    queued: bool,
    /// An abort has made the provider forget it.
    wiped: bool,
    lined_up: bool,
}

/// When something that settling waits for was reported.
#[derive(Clone, Copy, Default)]
struct Sign {
    /// The first that the proxy may have counted.
    possible: Option<Duration>,
    /// The first that it must have counted.
    certain: Option<Duration>,
}

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Rest,
    Settling {
        since: Duration,
        aborted_update: Sign,
        idle: Sign,
        answered: Duration,
    },
    Replayed,
    /// Beyond the model, until the turn ends.
    Unknown,
}

#[derive(Default)]
struct Thread {
    timeouts: Timeouts,
    pending: Vec<Pending>,
    stage: Stage,
    blocker: Blocker,
    /// The session was busy since the last idle, replay or interrupt.
    busy: bool,
    /// A replay or an interrupt came before, whose own idle may be late.
    may_be_stale: bool,
    last_idle: Option<Duration>,
    last_aborted_update: Option<Duration>,
    /// Starts that the proxy had not seen when it last could have decided on an abort.
    unseen_starts: Vec<String>,
    abort_on_its_way: bool,
    /// The turn has had an error, after which the proxy reads the history of its own accord.
    has_erred: bool,
    /// The caller has interrupted the turn, so its aborts are no recovery's.
    is_interrupted: bool,
    /// The abort's answer is held back.
    awaits_answer: bool,
    /// The session that the proxy serves, and the event at which its last turn ended.
    session: String,
    since: usize,
}

#[derive(Default)]
pub(super) struct Timing {
    threads: BTreeMap<String, Thread>,
    /// The threads with a pending message. No other has a deadline, so an event need not visit them.
    waiting: BTreeSet<String>,
}

impl Follower<Seen<'_>> for Timing {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        for name in &self.waiting {
            let thread = &self.threads[name];
            thread.unless_disturbed(cx, DUE, thread.on_time(event.at))?;
        }
        if let EventKind::Note { name, data } = &event.kind
            && name == "opencode.answer"
        {
            self.answer(event.at, data);
        }
        let Some((name, queue_event)) = cx.seen.clone() else { return Ok(()) };
        let thread = self.threads.entry(name.clone()).or_default();
        let (is_prompt, is_over) = (
            matches!(queue_event, QueueEvent::Prompt { took_effect: true, .. }),
            matches!(queue_event, QueueEvent::Opened(_) | QueueEvent::TurnEnded),
        );
        let was_disturbed = is_over && thread.is_disturbed(cx);
        // A recovery has two deadlines: its abort and its replay.
        let was_due = !thread.is_interrupted
            && match queue_event {
                QueueEvent::Abort { took_effect } => took_effect,
                QueueEvent::Prompt { id, took_effect, .. } => {
                    took_effect && thread.pending.iter().any(|it| it.id == id && it.queued)
                }
                _ => false,
            };
        let was_modelled = !matches!(thread.stage, Stage::Unknown);
        thread.is_interrupted =
            !is_over && (thread.is_interrupted || matches!(queue_event, QueueEvent::InterruptAsked));
        let verdict = thread.follow(event.at, queue_event);
        if is_over {
            let session = cx.view.life_of(event.process.id, cx.at).map_or("", |proxy| proxy.session);
            (thread.since, thread.session) = (cx.at, session.to_owned());
            thread.may_be_stale |= was_disturbed;
        }
        _ = if thread.pending.is_empty() { self.waiting.remove(&name) } else { self.waiting.insert(name) };
        for rule in [is_prompt.then_some(ORDER), was_due.then_some(DUE)].into_iter().flatten() {
            if was_modelled && !thread.is_disturbed(cx) { cx.case(rule) } else { cx.view.excuse(rule) }
        }
        thread.unless_disturbed(cx, ORDER, verdict)
    }
}

impl Timing {
    /// Only a held answer to an abort is modelled.
    fn answer(&mut self, now: Duration, note: &serde_json::Value) {
        let thread = note["session"].as_str().and_then(|session| self.threads.get_mut(session));
        let Some(thread) = thread.filter(|_| note["call"] == "abort") else { return };
        let Stage::Settling { since, answered, .. } = &mut thread.stage else { return };
        (*answered, thread.awaits_answer) = (now, note["state"] == "held");
        // The proxy may have given the call up, and then tries it again.
        if now >= *since + thread.timeouts.call {
            thread.stage = Stage::Unknown;
        }
    }
}

impl Thread {
    fn is_disturbed(&self, cx: &Judging) -> bool {
        let is_modelled =
            |harm| harm == Harm::SlowAbort && matches!(self.stage, Stage::Settling { .. } | Stage::Replayed);
        cx.view.troubles(PROXY, &self.session, self.since, cx.at).any(|trouble| !is_modelled(trouble.harm))
    }

    fn unless_disturbed(
        &self,
        cx: &Judging,
        rule: &'static str,
        verdict: Result<(), String>,
    ) -> Result<(), String> {
        if verdict.is_ok() || self.is_disturbed(cx) {
            return Ok(());
        }
        cx.case(rule);
        verdict
    }

    /// The earliest and the latest time at which settling may end.
    fn settled(&self) -> Option<(Duration, Duration)> {
        let Stage::Settling { since, aborted_update, idle, answered } = self.stage else { return None };
        let by = |seen: Option<Duration>, wait| seen.unwrap_or(Duration::MAX).min(since + wait);
        let end = |aborted_update, idle| {
            by(aborted_update, self.timeouts.aborted_update).max(by(idle, self.timeouts.idle)).max(answered)
        };
        Some((end(aborted_update.possible, idle.possible), end(aborted_update.certain, idle.certain)))
    }

    fn on_time(&self, now: Duration) -> Result<(), String> {
        let Some(Pending { id, due, why, .. }) = self.pending.first() else { return Ok(()) };
        match (self.stage, self.settled()) {
            (Stage::Rest, _) if now > *due => Err(format!(
                "the recovery of {id} was due at {} ({why}), and did not begin",
                show_duration(*due)
            )),
            (_, Some((_, latest))) if now > latest && !self.awaits_answer => Err(format!(
                "settling was over at {}, and {id} was not replayed then: the proxy still waits for what has happened",
                show_duration(latest)
            )),
            _ => Ok(()),
        }
    }

    /// A message that waited for another's recovery has its own no sooner than `next_recovery_delay` after.
    fn not_early(&self, now: Duration) -> Result<(), String> {
        match (self.stage, self.pending.first()) {
            (Stage::Rest, Some(Pending { id, due, lined_up: true, .. }))
                if now < *due && self.unseen_starts.is_empty() =>
            {
                Err(format!("the recovery of {id} began before {}", show_duration(*due)))
            }
            _ => Ok(()),
        }
    }

    fn follow(&mut self, now: Duration, queue_event: QueueEvent<'_>) -> Result<(), String> {
        if self.blocker.finished_step(&queue_event)
            && let (Stage::Rest, Some(oldest)) = (self.stage, self.pending.first_mut())
            && oldest.queued
            && !oldest.lined_up
        {
            (oldest.due, oldest.why) = (now, STEP_FINISHED);
        }
        match queue_event {
            QueueEvent::Opened(timeouts) => {
                // What a restore finds depends on where the crash fell.
                let stage = if self.pending.is_empty() { Stage::Rest } else { Stage::Unknown };
                *self = Self { timeouts, stage, ..Self::default() };
            }
            QueueEvent::Closed | QueueEvent::InterruptAsked | QueueEvent::Deleted => {
                self.stage = Stage::Unknown
            }
            QueueEvent::TurnEnded => {
                // The turn ended on an abort.
                if !matches!(self.stage, Stage::Rest) {
                    (self.busy, self.may_be_stale) = (false, true);
                }
                (self.stage, self.pending, self.has_erred) = (Stage::Rest, Vec::new(), false);
            }
            QueueEvent::ErrorTold => self.has_erred = true,
            QueueEvent::Taken { id, request } if !is_empty(&request["params"]["input"]) => {
                let due = now + self.timeouts.interrupt;
                self.pending.push(Pending {
                    id,
                    due,
                    why: "its timeout",
                    queued: false,
                    wiped: false,
                    lined_up: false,
                });
            }
            QueueEvent::Prompt { id, body, .. } if !is_empty(&body["parts"]) || self.is_pending(id) => {
                return self.prompt(now, id);
            }
            QueueEvent::Heard(id) if !self.abort_on_its_way => {
                self.unseen_starts.retain(|start| *start != id)
            }
            QueueEvent::DecidedToAbort => self.abort_on_its_way = true,
            QueueEvent::Abort { .. } => {
                let verdict = self.not_early(now);
                self.abort(now);
                return verdict;
            }
            QueueEvent::Started(id) => self.start(now, id),
            QueueEvent::Undelivered(_) => self.stage = Stage::Unknown,
            QueueEvent::Busy | QueueEvent::Assistant { done: false, .. } => self.busy = true,
            QueueEvent::Assistant { aborted: true, .. } => {
                self.last_aborted_update = Some(now);
                if let Stage::Settling { aborted_update, .. } = &mut self.stage {
                    aborted_update.possible.get_or_insert(now);
                    aborted_update.certain.get_or_insert(now);
                }
            }
            QueueEvent::Idle => self.idle(now),
            _ => {}
        }
        Ok(())
    }

    fn is_pending(&self, id: &str) -> bool {
        self.pending.iter().any(|pending| pending.id == id)
    }

    fn is_just_released(&self, now: Duration) -> bool {
        self.pending.first().is_some_and(|it| it.why == STEP_FINISHED && it.due == now)
            && matches!(self.stage, Stage::Rest)
            && !self.abort_on_its_way
    }

    fn idle(&mut self, now: Duration) {
        let counts = std::mem::take(&mut self.busy) || !self.may_be_stale && self.last_idle.is_none();
        self.last_idle = Some(now);
        // A run that ends as its step does may show to the proxy only in the history, where nothing blocks.
        if self.is_just_released(now) {
            self.stage = Stage::Unknown;
        }
        if let Stage::Settling { idle, .. } = &mut self.stage {
            idle.possible.get_or_insert(now);
            idle.certain = idle.certain.or(counts.then_some(now));
        }
    }

    fn abort(&mut self, now: Duration) {
        self.abort_on_its_way = false;
        self.pending.iter_mut().for_each(|pending| pending.wiped = pending.queued);
        let just_now =
            |last: Option<Duration>| Sign { possible: last.filter(|at| *at == now), certain: None };
        let (aborted_update, idle) = (just_now(self.last_aborted_update), just_now(self.last_idle));
        self.stage = match self.stage {
            // An abort that crosses a start may have been meant for that message.
            Stage::Rest if std::mem::take(&mut self.unseen_starts).is_empty() => {
                Stage::Settling { since: now, aborted_update, idle, answered: now }
            }
            _ => Stage::Unknown,
        };
    }

    fn prompt(&mut self, now: Duration, id: &str) -> Result<(), String> {
        let known = self.pending.iter().position(|pending| pending.id == id);
        let Some(index) = known.filter(|_| !matches!(self.stage, Stage::Unknown)) else {
            self.stage = Stage::Unknown;
            return Ok(());
        };
        let queued = std::mem::replace(&mut self.pending[index].queued, true);
        match (queued, index, self.settled()) {
            (false, ..) if self.pending[..index].iter().all(|older| older.queued && !older.wiped) => {
                return Ok(());
            }
            (false, ..) | (true, 1.., _) => {
                return Err(format!("{id} was sent ahead of the older {}", self.pending[0].id));
            }
            (true, _, Some((earliest, _))) if now < earliest => {
                return Err(format!("{id} was replayed at {}, before settling was over", show_duration(now)));
            }
            _ => (self.stage, self.busy, self.may_be_stale) = (Stage::Replayed, false, true),
        }
        Ok(())
    }

    fn start(&mut self, now: Duration, id: &str) {
        let Some(index) = self.pending.iter().position(|pending| pending.id == id) else { return };
        self.pending.remove(index);
        self.unseen_starts.push(id.to_owned());
        match (self.stage, index) {
            (Stage::Replayed, 0) => {
                self.stage = Stage::Rest;
                if let Some(next) = self.pending.first_mut() {
                    next.due = now + self.timeouts.next_recovery;
                    (next.why, next.lined_up) = ("the replay before it had started", true);
                }
            }
            (Stage::Settling { .. }, 0) => self.stage = Stage::Unknown,
            // A message that timed out behind an older one is due when it becomes the oldest.
            (Stage::Rest, 0) => self.pending.iter_mut().for_each(|next| next.due = next.due.max(now)),
            // The history may show this new blocker before the events show the old one's step.
            _ if self.has_erred && self.is_just_released(now) => self.stage = Stage::Unknown,
            _ => {}
        }
    }
}
