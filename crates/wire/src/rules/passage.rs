//! An occurrence on its way through the rules, and the effects that it asks of a driver.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;

use super::action::{Orphan, Written};
use super::matcher::Firing;
use super::message::{Delivery, Message, Side};
use super::selector::Moment;

/// Something for a driver to do. A `rule` is a place in the list of rules, from 1.
pub enum Effect<L> {
    /// The rule's turn has come for the first time. It fires next, unless its `chance` says no.
    Due {
        rule: usize,
    },
    Fired {
        rule: usize,
        name: Option<String>,
        actions: String,
    },
    Failed {
        cause: String,
    },
    Send(Delivery<L>),
    Sleep(Duration),
    /// Call `Engine::expire` with this hold after that long.
    Timer(u64, Duration),
    Paused(String),
    /// Ask again after the next `Wake`.
    Wait,
    Wake,
    Stderr(Vec<u8>),
    Write(PathBuf, Vec<u8>),
    /// From now on, write what a server prints this many bytes at a time.
    SplitStdout(usize),
    CloseInput,
    /// Close this exchange, or else the standing way to the host.
    CloseOutput(Option<L>),
    LeaveChild(Orphan),
    End(Ending),
}

/// How a process ends. A signal's name has no `SIG`.
#[derive(Clone, Debug)]
pub enum Ending {
    Code(i32),
    Signal(String),
}

/// One occurrence on its way through the rules that it fired.
pub struct Passage<L> {
    pub(super) steps: VecDeque<Step<L>>,
    pub message: Option<Message<L>>,
    pub moment: Option<Moment>,
    /// An action has sent, held or dropped the message, so the driver must not pass it on as well.
    pub is_settled: bool,
    /// No rule fired, so a driver may pass the frame on without asking for effects.
    pub is_uneventful: bool,
    /// The rule that is acting.
    pub rule: usize,
    pub(super) draw: u64,
}

pub(super) enum Step<L> {
    Fire(Firing),
    Act(Written),
    Yield(Effect<L>),
    AwaitRunning,
    AwaitRelease(String),
    TakeCourse,
    Deliver(Message<L>),
    Flush(Side),
}

impl<L> Passage<L> {
    pub(super) fn of(steps: impl IntoIterator<Item = Step<L>>) -> Self {
        let steps = steps.into_iter().collect();
        Self { steps, message: None, moment: None, is_settled: false, is_uneventful: false, rule: 0, draw: 0 }
    }

    /// Actions that no message prompted.
    pub fn of_actions(actions: Vec<Written>) -> Self {
        Self::of(actions.into_iter().map(Step::Act))
    }

    /// Writes what `join` kept back, when no next message will come.
    pub fn flush(from: Side) -> Self {
        Self::of([Step::Flush(from)])
    }
}
