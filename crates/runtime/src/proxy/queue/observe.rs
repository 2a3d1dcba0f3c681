//! How the provider's events change the queue.

use std::time::Duration;

use super::{Action, Activity, Delivery, Phase, Queue};

#[derive(Clone, Debug)]
pub(in super::super) enum Observation {
    Assistant {
        id: Option<String>,
        parent: String,
        progress: Progress,
    },
    /// The history holds an answer to this message.
    Answered(String),
    /// It holds an unfinished one, which no event has shown.
    AheadOfEvents(String),
    StepFinish {
        assistant: String,
    },
    /// A busy or a retry status.
    Busy,
    Idle,
    Error,
    Deleted,
    StreamLost,
    StreamRestored,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in super::super) enum Progress {
    Running,
    Completed,
    Aborted,
    Failed,
}

impl Queue {
    pub fn observe(&mut self, now: Duration, observation: Observation) {
        match observation {
            Observation::Assistant { id, parent, progress } => {
                self.assistant(now, id, &parent, progress);
            }
            Observation::Answered(parent) => self.start(now, &parent),
            Observation::AheadOfEvents(parent) => {
                self.ahead_of_events = Some(parent);
                // It may have begun after the abort.
                if matches!(self.phase, Phase::Interrupting { .. }) {
                    self.enter(Phase::Interrupting { answered: false });
                }
            }
            Observation::StepFinish { assistant } => self.step_finish(now, &assistant),
            Observation::Busy => self.busy(),
            Observation::Idle => self.idle(now),
            Observation::Error => self.doubt(now),
            Observation::Deleted => {
                self.pending.clear();
                self.enter(Phase::Rest);
                self.activity = Activity::Idle;
                self.doubt_at = None;
            }
            Observation::StreamLost => self.blind = true,
            Observation::StreamRestored => (self.blind, self.ahead_of_events) = (false, None),
        }
    }

    fn assistant(&mut self, now: Duration, id: Option<String>, parent: &str, progress: Progress) {
        self.ahead_of_events.take_if(|id| id == parent);
        if progress == Progress::Running {
            self.busy();
            if self.withdrawn.remove(parent) {
                self.world.mark("queue-late-start");
                self.interrupt();
            }
            // The abort found the session idle, and its answer is still on the way.
            let is_missed = self.aftermath.saw_idle && self.position(parent).is_some();
            if is_missed && matches!(self.phase, Phase::Interrupting { .. }) {
                self.world.mark("queue-late-start");
                self.enter(Phase::Interrupting { answered: false });
            }
        }
        if self.world.planted("any-assistant-starts-message") {
            self.pending.front_mut().into_iter().for_each(|first| first.message.id = parent.into());
        }
        self.start(now, parent);
        match progress {
            Progress::Running | Progress::Completed => {
                let new = id.filter(|id| !self.assistants.contains(id));
                if new.is_some() && !self.aftermath.overtakers.is_empty() {
                    self.aftermath.sequel = Some(parent.to_owned());
                }
                self.assistants.extend(new);
            }
            Progress::Failed => self.doubt(now),
            Progress::Aborted => {
                self.doubt(now);
                if self.hears_aftermath() {
                    let aftermath = &mut self.aftermath;
                    aftermath.saw_aborted_update = true;
                    let continued =
                        aftermath.overtakers.last().filter(|_| aftermath.sequel.as_deref() == Some(parent));
                    let mut overtakers = aftermath.overtakers.iter();
                    aftermath.cut_off =
                        overtakers.find(|message| message.id == parent).or(continued).cloned();
                }
            }
        }
    }

    pub(super) fn start(&mut self, now: Duration, id: &str) {
        let Some(index) = self.position(id) else { return };
        let (message, is_subject) = (&self.pending[index].message, id == self.subject);
        let client_id = (!message.is_continuation()).then(|| message.client_id.clone());
        self.actions.push_back(Action::Started { id: id.to_owned(), client_id });

        let abort_is_out = matches!(self.phase, Phase::Aborting | Phase::Settling);
        if self.world.planted("timer-survives-start") && self.pending[index].delivery != Delivery::Wiped {
            return;
        }
        if self.world.planted("replay-without-recheck") && abort_is_out && is_subject {
            return;
        }
        let Some(started) = self.pending.remove(index) else { return };
        if abort_is_out {
            self.world.mark("queue-overtaken");
            self.aftermath.overtakers.push(started.message);
        } else if is_subject && matches!(self.phase, Phase::Replaying | Phase::AwaitingStart { .. }) {
            self.idle_is_stale = false;
            self.end_recovery(now);
        }
    }

    fn step_finish(&mut self, now: Duration, assistant: &str) {
        let is_blocker = self.assistants.last().is_some_and(|last| last == assistant);
        let recovering = !matches!(self.phase, Phase::Rest | Phase::Sending | Phase::Consulting);
        if !is_blocker || recovering || self.world.planted("step-finish-ignored") {
            return;
        }
        if let Some(oldest) = self.pending.front_mut().filter(|oldest| !oldest.lined_up) {
            self.world.mark("queue-step-finish");
            oldest.due = oldest.due.min(now);
        }
    }

    pub(super) fn busy(&mut self) {
        self.activity = Activity::Busy;
        self.idle_is_stale = false;
    }

    fn idle(&mut self, now: Duration) {
        self.assistants.clear();
        self.doubt_at = None;
        if matches!(self.phase, Phase::Interrupting { .. }) {
            self.aftermath.saw_idle = true;
        }
        if self.ahead_of_events.is_some() && self.phase == Phase::Rest {
            return self.doubt(now);
        }
        if self.idle_is_stale {
            self.world.mark("queue-stale-idle");
            if self.activity == Activity::Busy {
                self.activity = Activity::Prompted;
            }
            return;
        }
        self.activity = Activity::Idle;
        let too_early = self.world.planted("settle-needs-order") && !self.aftermath.saw_aborted_update;
        if self.hears_aftermath() && !too_early {
            self.aftermath.saw_idle = true;
        }
        // The idle may be an earlier run's, and the replay yet to begin.
        if let Phase::AwaitingStart { until, .. } = &mut self.phase {
            *until = (*until).min(now + self.settings.error_grace);
        }
    }

    /// An error may or may not have ended the run, and the provider does not always say.
    fn doubt(&mut self, now: Duration) {
        if self.activity == Activity::Busy {
            self.doubt_at.get_or_insert(now + self.settings.error_grace);
        }
    }

    fn hears_aftermath(&self) -> bool {
        self.phase == Phase::Settling
            || self.phase == Phase::Aborting && !self.world.planted("settle-armed-late")
    }
}
