//! When a cell gets to each of its statements, given the caller's answers, and how it ends.

use super::callbacks::fails;
use super::caller::{CANCELLED, Cell, is_forged};
use super::closed::FOR_CALLER;
use super::lifetime::LAST_WORDS;
use super::promptness::{COMPUTING, LIMIT, SCRIPT, SHORT_SCRIPT_MAX, WAITER, YIELD};
use super::script::{self, Statement};
use super::wire::{ENVELOPE_SIZE_MAX, Ending, Operation, is_our_server};
use crate::invariants::view::{CELLS, Callback, Life, NEVER, View, items, text};
use std::time::Duration;

const UNREAD_OUTPUT_MAX: usize = 1 << 20;

pub(super) fn judge(
    view: &View,
    cell: &Cell,
    callbacks: &[&Callback],
    own: &[&Operation],
    all: &[Operation],
) {
    let Some(server) = view.life_of(cell.start.server, cell.start.at).filter(|it| is_our_server(it.label))
    else {
        return;
    };
    judge_ending(view, cell, server, own, all);
    judge_unread(view, cell, server, own);
    let statements = script::parse(text(&cell.execute.params["source"]));
    if let Some(statements) = statements.filter(|it| it.len() <= SHORT_SCRIPT_MAX) {
        Course { view, cell, own, taken: Duration::ZERO }.follow(&statements, callbacks);
    }
}

struct Course<'a> {
    view: &'a View<'a>,
    cell: &'a Cell<'a>,
    own: &'a [&'a Operation<'a>],
    /// How long the script has taken so far, if computing takes no time.
    taken: Duration,
}

impl Course<'_> {
    fn follow(&mut self, statements: &[Statement], callbacks: &[&Callback]) {
        let (view, cell) = (self.view, self.cell);
        let limit = view.lives[cell.execute.runtime].size("cells", "frame_limit", 64 << 20);
        let since_start = |at: usize| view.elapsed(cell.start.at, at);
        let (mut callbacks, mut dropped, mut delivered) = (callbacks.iter(), Vec::new(), 0);
        for statement in statements {
            match statement {
                Statement::Sleep(ms) => self.taken += Duration::from_millis((*ms).max(1).into()),
                Statement::Yield => self.expect(YIELD, cell.start.answered, "its first response"),
                Statement::Hang | Statement::TextForEver(_) => return,
                Statement::Notify(said) if said.len() + ENVELOPE_SIZE_MAX > limit => return,
                Statement::Notify(_) | Statement::Call | Statement::TextOfTool => {
                    let callback = callbacks.next();
                    self.expect(SCRIPT, callback.map_or(NEVER, |it| it.at), "its next callback");
                    let Some(callback) = callback else { return };
                    let is_early = since_start(callback.at) < self.taken;
                    view.judge(
                        SCRIPT,
                        callback.at,
                        !is_early,
                        || self.is_slowed(callback.at),
                        || {
                            format!(
                                "the cell of {} made a callback before its script got there",
                                cell.execute
                            )
                        },
                    );
                    match statement {
                        Statement::Notify(_) => delivered = callback.answered.max(delivered),
                        Statement::Call => dropped.push(callback),
                        _ => {
                            let fails = fails(view, cell, callback).filter(|_| callback.answered != NEVER);
                            let Some(fails) = fails else { return };
                            self.taken = self.taken.max(since_start(callback.answered));
                            if fails {
                                break;
                            }
                        }
                    }
                }
                _ => {}
            }
        }
        for call in dropped {
            self.expect(
                CANCELLED,
                call.answered.min(call.cancelled),
                "the cancel of a call that its script left open",
            );
        }
        if delivered != NEVER {
            self.taken = self.taken.max(since_start(delivered));
            self.judge_result();
        }
    }

    fn due(&self) -> usize {
        self.view.after(self.cell.start.at, self.taken + COMPUTING)
    }

    fn is_slowed(&self, until: usize) -> bool {
        self.view.is_troubled(CELLS, "", self.cell.start.at, until)
    }

    /// Something follows from the statement that the script has reached, unless the cell closes first.
    fn expect(&self, rule: &'static str, at: usize, what: &str) {
        let (at, due) = (at.min(self.cell.closed), self.due());
        self.view.judge(
            rule,
            at.min(due),
            at < due || due == NEVER,
            || self.is_slowed(due),
            || {
                format!(
                    "the cell of {} is late with {what}, which was due after {:?}",
                    self.cell.execute, self.taken
                )
            },
        );
    }

    /// From the script's end on, any request gets its result at once.
    fn judge_result(&self) {
        let (view, due) = (self.view, self.due());
        for operation in self.own.iter().filter(|it| it.answered >= due) {
            let Some((ending, _)) = operation.response else { continue };
            let at = operation.answered;
            let holds = matches!(ending, Ending::Result { .. }) && operation.at >= view.instant(at);
            view.judge(
                SCRIPT,
                at,
                holds,
                || self.is_slowed(at),
                || {
                    format!(
                        "the script of {} ended after {:?}, and {} did not get its result",
                        self.cell.execute, self.taken, operation.method
                    )
                },
            );
        }
    }
}

/// A cell closes with its last response, its session or its server, and with nothing else.
fn judge_ending(view: &View, cell: &Cell, server: &Life, own: &[&Operation], all: &[Operation]) {
    let call = cell.execute;
    let is_shutdown = |it: &&Operation| {
        it.server == cell.start.server
            && it.method == "session/shutdown"
            && it.session == cell.start.session
            && it.at > cell.start.at
    };
    let stops =
        own.iter().copied().filter(|it| it.method == "session/terminate").chain(all.iter().find(is_shutdown));
    let stopped = stops.map(|it| it.at).min().unwrap_or(NEVER);
    for (operation, (ending, _)) in own.iter().filter_map(|it| Some((it, it.response?))) {
        let holds = match ending {
            Ending::Yielded => operation.method != "session/terminate",
            Ending::Terminated => stopped < operation.answered,
            Ending::Result { .. } => true,
        };
        view.judge(
            WAITER,
            operation.answered,
            holds,
            || is_forged(view, call),
            || {
                format!(
                    "{} of the cell of {call} got a state that does not follow from what was asked",
                    operation.method
                )
            },
        );
    }
    let last = own.iter().filter(|it| it.response.is_some_and(|(ending, _)| ending != Ending::Yielded));
    let over = last.map(|it| it.answered).min().unwrap_or(NEVER).min(stopped);
    let (cause, due) = match over < server.ended {
        true if server.ended > view.settled(over) => (over, view.settled(over)),
        _ if server.ended == NEVER => (NEVER, NEVER),
        _ => (over.min(server.ended), view.after(server.ended, LAST_WORDS)),
    };
    if due != NEVER {
        view.judge(
            FOR_CALLER,
            due.min(cell.closed),
            cell.closed < due,
            || view.is_hindered(CELLS, "", cause, due),
            || format!("the cell of {call} is over, and the caller has not been told that it is closed"),
        );
    }
    if cell.closed < view.lives[call.runtime].ended {
        let is_refused = own.iter().any(|it| it.refusal.is_some_and(|why| why.contains("frame")));
        view.judge(
            FOR_CALLER,
            cell.closed,
            cause < cell.closed || is_refused,
            || view.is_hindered(CELLS, "", cell.started, cell.closed),
            || format!("the caller was told that the cell of {call} is closed, and nothing had ended it"),
        );
    }
}

/// A script pauses once it has emitted more than the limit with nobody waiting.
fn judge_unread(view: &View, cell: &Cell, server: &Life, own: &[&Operation]) {
    let (mut unread, mut previous) = (0, 0);
    let notes = server.notes("cell.emitted");
    for note in notes.filter(|it| cell.start.is_about(&it.data["session"], &it.data["cell"])) {
        if own.iter().any(|it| it.at < note.at && it.answered > previous) {
            unread = 0;
        }
        if unread > UNREAD_OUTPUT_MAX / 2 && text(&cell.execute.params["source"]).ends_with(script::TORRENT) {
            view.require(LIMIT, note.at, unread <= UNREAD_OUTPUT_MAX, || {
                format!(
                    "the script of {} runs on with {unread} bytes of output that nobody waits for",
                    cell.execute
                )
            });
        }
        unread += items(&note.data["texts"]).iter().map(|it| text(it).len()).sum::<usize>();
        previous = note.at;
    }
}
