//! The interrupt queue of one session, as a state machine without I/O.
//!
//! Feed it with [`Queue::submit`], [`Queue::observe`], [`Queue::interrupt`] and
//! [`Queue::answered`]. Then call [`Queue::poll`] until it gives nothing, and again at
//! [`Queue::wake_at`]. It has one call open at a time, so the provider gets them in order.

mod calls;
mod observe;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use sessim_world::World;

use super::message::{Message, Undelivered};
use super::settings::QueueSettings;

pub(super) use calls::Answer;
pub(super) use observe::{Observation, Progress};

/// What the queue wants done.
#[derive(Debug)]
pub(super) enum Action {
    /// Make this call and pass its outcome to [`Queue::answered`].
    Call(Call),
    /// Check the provider's state, because the events leave it in doubt.
    Resync,
    /// `client_id` is `None` for a message of the proxy's own.
    Started {
        id: String,
        client_id: Option<String>,
    },
    GaveUp(Message, Undelivered),
    /// The caller's interrupt could not be delivered, so the turn goes on.
    InterruptFailed(String),
}

#[derive(Debug)]
pub(super) enum Call {
    /// `again`: the provider may have the message already.
    Prompt {
        message: Message,
        again: bool,
    },
    /// Read the latest history, to see which messages have started.
    Consult,
    Abort,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Delivery {
    Unsent,
    /// In the provider's own queue.
    Queued,
    /// An abort or a restart emptied the provider's queue.
    Wiped,
}

struct Pending {
    message: Message,
    delivery: Delivery,
    /// When its recovery begins.
    due: Duration,
    /// `due` follows an earlier recovery, and nothing else moves it.
    lined_up: bool,
}

/// What the provider is doing, as far as its events show.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Activity {
    Idle,
    /// It was sent a prompt and has shown no work since.
    Prompted,
    Busy,
}

/// The work in hand. All phases but `Rest` and `Interrupting` are about [`Queue::subject`].
#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Rest,
    Sending,
    Consulting,
    Aborting,
    Settling,
    Replaying,
    /// `checked`: that time has passed, and a resync was asked for.
    AwaitingStart {
        until: Duration,
        checked: bool,
    },
    Interrupting {
        answered: bool,
    },
}

/// What has followed the latest abort.
#[derive(Default)]
struct Aftermath {
    aborted_at: Duration,
    saw_aborted_update: bool,
    saw_idle: bool,
    /// The call failed, so no idle is due unless the aborted update shows that it worked.
    in_doubt: bool,
    /// Messages that started while the abort was on its way.
    overtakers: Vec<Message>,
    /// The parent of the latest answer to begin since. After a compaction, that is a message of the provider's own.
    sequel: Option<String>,
    /// The overtaker whose answer the abort then hit.
    cut_off: Option<Message>,
}

pub(super) struct Queue {
    /// For planted defects and marks only.
    world: World,
    settings: QueueSettings,
    /// Oldest first.
    pending: VecDeque<Pending>,
    actions: VecDeque<Action>,
    phase: Phase,
    /// The id of the message that the phase is about.
    subject: String,
    call_open: bool,
    tries: u32,
    retry_at: Duration,
    aftermath: Aftermath,
    activity: Activity,
    /// An abort or an error is followed by two idles. The second says nothing about later work.
    idle_is_stale: bool,
    /// A message whose start only the history has shown. Until the events catch up, their idle may be an earlier run's.
    ahead_of_events: Option<String>,
    /// The assistant messages of this run, in order. The last is the blocker.
    assistants: Vec<String>,
    /// When to stop waiting for the idle that should follow an error.
    doubt_at: Option<Duration>,
    /// Given up by an interrupt that may have overtaken them.
    withdrawn: BTreeSet<String>,
    /// The event stream is down, so a start would go unseen.
    blind: bool,
}

impl Queue {
    /// `restored` holds the messages that an earlier proxy accepted and the provider never started.
    pub fn new(world: World, settings: QueueSettings, restored: Vec<Message>) -> Self {
        let wiped =
            |message| Pending { message, delivery: Delivery::Wiped, due: Duration::ZERO, lined_up: true };
        Self {
            world,
            settings,
            pending: restored.into_iter().map(wiped).collect(),
            actions: VecDeque::new(),
            phase: Phase::Rest,
            subject: String::new(),
            call_open: false,
            tries: 0,
            retry_at: Duration::ZERO,
            aftermath: Aftermath::default(),
            activity: Activity::Idle,
            idle_is_stale: false,
            ahead_of_events: None,
            assistants: Vec::new(),
            doubt_at: None,
            withdrawn: BTreeSet::new(),
            blind: false,
        }
    }

    /// Why a message cannot be taken now, if so.
    pub fn refusal(&self) -> Option<String> {
        let limit = self.settings.pending_limit;
        if matches!(self.phase, Phase::Interrupting { .. }) {
            Some("the turn is being interrupted".to_owned())
        } else if self.pending.len() >= limit {
            Some(format!("the limit of {limit} pending messages is reached"))
        } else {
            None
        }
    }

    /// Takes a message. It must be on disk already.
    pub fn submit(&mut self, now: Duration, message: Message) {
        self.withdrawn.clear();
        self.pending.push_back(Pending {
            message,
            delivery: Delivery::Unsent,
            due: now + self.settings.interrupt_timeout,
            lined_up: false,
        });
    }

    /// Stops the provider's work for the caller. What has not started by then is given up.
    pub fn interrupt(&mut self) {
        if !matches!(self.phase, Phase::Interrupting { .. }) {
            self.enter(Phase::Interrupting { answered: false });
        }
    }

    /// The messages that a crash must not lose.
    pub fn pending(&self) -> impl Iterator<Item = &Message> {
        let messages = self.pending.iter().map(|pending| &pending.message);
        messages.filter(|message| !message.parts.is_empty())
    }

    /// Whether a turn is under way.
    pub fn is_active(&self) -> bool {
        self.phase != Phase::Rest || !self.pending.is_empty() || self.activity == Activity::Busy
    }

    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.tries = 0;
        self.retry_at = Duration::ZERO;
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.pending.iter().position(|pending| pending.message.id == id)
    }

    fn give_up(&mut self, index: usize, reason: String) {
        if let Some(Pending { message, delivery, .. }) = self.pending.remove(index) {
            let maybe_delivered =
                delivery != Delivery::Unsent || message.id == self.subject || message.is_continuation();
            self.actions.push_back(Action::GaveUp(message, Undelivered { reason, maybe_delivered }));
        }
    }

    /// Ends a recovery and lines up the next message.
    fn end_recovery(&mut self, now: Duration) {
        self.enter(Phase::Rest);
        let busy = self.activity != Activity::Idle;
        // An empty message is only passed on, and has no recovery to line up.
        let Some(next) = self.pending.iter_mut().find(|next| !next.message.parts.is_empty()) else { return };
        // Nothing stands in the way of a message that is yet to be sent to an idle session.
        if next.delivery == Delivery::Unsent && !busy {
            next.due = now + self.settings.interrupt_timeout;
            return;
        }
        self.world.mark("queue-lined-up");
        next.due = now + self.settings.next_recovery_delay;
        next.lined_up = true;
        if self.world.planted("requeue-drops-model") {
            (next.message.agent, next.message.model) = (None, None);
        }
    }
}
