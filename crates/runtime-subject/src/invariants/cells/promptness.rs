//! When the cell server answers, how much it takes on, and how long it lives.

use super::script::{self, Statement};
use super::wire::{Ending, Operation, is_our_server};
use crate::invariants::view::{CELLS, Harm, Life, NEVER, View, text};
use std::time::Duration;

rules! {
    Model "MODEL-cell-times" "Cells answer when they should, the server's limits hold from both sides, and the server lives as long as it is needed.";
    YIELD "yield" "A cell answers by its yield time, and yields earlier only if its script says so.",
    SCRIPT "script" "A script takes as long as it sleeps: its result comes no earlier, and it does not run on.",
    LIMIT "limit" "An execute is refused if, and only if, `live_cells` are live. A wait is refused only if the cell has a waiter.",
    WAITER "waiter" "The output of a cell that is terminated goes to its waiter, if it has one.",
    DEATH "death" "A server's death fails its open requests at once.",
    OVERDUE "overdue" "A server that is `reply_timeout` late with a reply is killed.",
    LIFE "life" "A server gets none of the runtime's keys. It is stopped when its last session has shut down, and only then.",
}

const YIELD_TIME_MS_DEFAULT: u64 = 10_000;
/// What the slices of a short script may cost.
const COMPUTING: Duration = Duration::from_millis(10);
/// A longer script may be paused on the way.
const SHORT_SCRIPT_MAX: usize = 16;
/// A server's exit and the end of its output may lie this far apart.
const LAST_WORDS: Duration = Duration::from_millis(3100);
const INHERITED: [&str; 5] = ["PATH", "HOME", "TMPDIR", "LANG", "TZ"];

pub(super) fn judge(view: &View, operations: &[Operation]) {
    for server in view.lives.iter().filter(|life| is_our_server(life.label)) {
        let own = Vec::from_iter(
            operations.iter().filter(|it| it.server == server.label.id && server.is_alive_at(it.at)),
        );
        for operation in &own {
            judge_times(view, server, operation, &own);
        }
        judge_limits(view, server, &own);
        if let Some(runtime) = view.parent(server).filter(|parent| parent.label.runs("runtime")) {
            judge_life(view, server, runtime, &own);
            own.iter().for_each(|operation| judge_deadline(view, server, runtime, operation));
        }
    }
}

fn judge_times(view: &View, server: &Life, operation: &Operation, all: &[&Operation]) {
    let is_execute = operation.method == "session/execute";
    let default = if is_execute { YIELD_TIME_MS_DEFAULT } else { 0 };
    let yield_time =
        Duration::from_millis(operation.request["request"]["yield_time_ms"].as_u64().unwrap_or(default));
    let due = view.after(operation.at, yield_time);
    let at = due.min(operation.answered);
    let is_slowed =
        |from: usize| view.is_troubled(CELLS, "", from, at) || server.ended.min(server.stdin_closed) < at;
    view.judge(
        YIELD,
        at,
        operation.answered < due,
        || is_slowed(operation.at),
        || {
            format!(
                "the cell server (pid {}) has not answered {} within {yield_time:?}",
                server.label.id.pid, operation.method
            )
        },
    );
    let Some((ending, _)) = operation.response else { return };
    let start = all
        .iter()
        .find(|it| it.method == "session/execute" && it.is_about(operation.session, operation.cell));
    let Some((start, statements)) =
        start.and_then(|it| Some((it, script::parse(text(&it.request["request"]["source"]))?)))
    else {
        return;
    };
    if ending == Ending::Yielded && !statements.contains(&Statement::Yield) {
        let waited = view.elapsed(operation.at, operation.answered);
        view.require(YIELD, operation.answered, waited >= yield_time, || {
            format!("cell {} yielded after {waited:?} of its {yield_time:?}", operation.cell)
        });
    }
    let sleep = |statement: &Statement| {
        if let Statement::Sleep(ms) = statement {
            Duration::from_millis((*ms).max(1).into())
        } else {
            Duration::ZERO
        }
    };
    let took = view.elapsed(start.at, operation.answered);
    if let Ending::Result { .. } = ending {
        let least: Duration =
            statements.iter().take_while(|it| **it != Statement::TextOfTool).map(sleep).sum();
        return view.require(SCRIPT, operation.answered, took >= least, || {
            format!("cell {} ended after {took:?}, and its script sleeps for {least:?}", operation.cell)
        });
    }
    let waits = |it: &Statement| {
        matches!(
            it,
            Statement::Hang | Statement::TextForEver(_) | Statement::TextOfTool | Statement::Notify(_)
        )
    };
    if statements.len() <= SHORT_SCRIPT_MAX && !statements.iter().any(waits) {
        let most: Duration = statements.iter().map(sleep).sum();
        let may_run = if most.is_zero() && !statements.contains(&Statement::Yield) {
            false
        } else {
            took <= most + COMPUTING
        };
        view.judge(
            SCRIPT,
            operation.answered,
            may_run,
            || is_slowed(start.at),
            || format!("cell {} is still running, although its script has ended", operation.cell),
        );
    }
}

fn judge_deadline(view: &View, server: &Life, runtime: &Life, operation: &Operation) {
    let yield_time = operation.request["request"]["yield_time_ms"].as_u64().unwrap_or_default();
    let limit =
        Duration::from_millis(yield_time).saturating_add(runtime.duration("cells", "reply_timeout", 61_000));
    let (due, over) = (view.after(operation.at, limit), operation.answered.min(server.ended));
    let is_hindered = || view.troubles(CELLS, "", operation.at, due).any(|it| !it.is_freeze_in(CELLS));
    view.judge(OVERDUE, over.min(due), over < due || due == NEVER, is_hindered, || {
        format!("the cell server has not answered {} within {limit:?}, and runs on", operation.method)
    });
}

fn judge_limits(view: &View, server: &Life, all: &[&Operation]) {
    let limit = match view.parent(server).filter(|parent| parent.label.runs("runtime")) {
        Some(runtime) => runtime.size("cells", "live_cells", 128),
        None => server.env.get("SESSIM_LIVE_CELLS").and_then(|it| it.parse().ok()).unwrap_or(128),
    };
    let closed =
        Vec::from_iter(server.output.iter().filter(|it| it.data["type"] == "cell/closed").map(|it| it.at));
    let mut started = 0;
    for operation in all {
        let at = operation.started.min(operation.answered);
        let refusal = operation
            .refusal
            .filter(|why| !why.contains("frame") && !why.contains("session") && !why.contains("cancelled"));
        match operation.method {
            "session/execute" if operation.started != NEVER || refusal.is_some() => {
                let live = usize::saturating_sub(started, closed.partition_point(|it| *it < at));
                view.require(LIMIT, at, refusal.is_some() == (live >= limit), || {
                    format!(
                        "an execute was {} with {live} cells live, and the limit at {limit}",
                        if refusal.is_some() { "refused" } else { "taken" }
                    )
                });
                started += usize::from(refusal.is_none());
            }
            "session/wait" | "session/terminate" if at != NEVER => {
                let has_waiter = || {
                    all.iter().any(|it| {
                        it.at < operation.at
                            && it.answered > at
                            && it.is_about(operation.session, operation.cell)
                    })
                };
                if let (Some((_, output)), "session/terminate") = (operation.response, operation.method) {
                    view.require(WAITER, at, output.is_empty() || !has_waiter(), || {
                        format!(
                            "the output of cell {} went to its terminate, and not to its waiter",
                            operation.cell
                        )
                    });
                }
                view.require(
                    LIMIT,
                    at,
                    refusal.is_none() || (operation.method == "session/wait" && has_waiter()),
                    || {
                        format!(
                            "{} of cell {} was refused, and it had no waiter: {}",
                            operation.method,
                            operation.cell,
                            refusal.unwrap_or_default()
                        )
                    },
                );
            }
            _ => {}
        }
    }
}

fn judge_life(view: &View, server: &Life, runtime: &Life, all: &[&Operation]) {
    let pid = server.label.id.pid;
    let stray =
        server.env.keys().find(|key| !key.starts_with("SESSIM_") && !INHERITED.contains(&key.as_str()));
    view.require(LIFE, server.began, stray.is_none(), || {
        format!("the cell server was given {}", stray.map_or("", String::as_str))
    });
    let is_of = |method: &str, session: &serde_json::Value, at: usize| {
        all.iter().any(|it| it.method == method && it.session == session && it.answered < at)
    };
    let open_at = |at: usize| {
        all.iter().find(|it| {
            it.method == "session/open"
                && it.answered < at
                && it.refusal.is_none()
                && !is_of("session/shutdown", it.session, at)
        })
    };
    let signalled = server.signals.iter().find(|it| it.by.id == runtime.label.id).map_or(NEVER, |it| it.at);
    let dismissed = server.stdin_closed.min(signalled);
    let settings = &runtime.settings["cells"];
    // A frame that is too small for a message of the protocol's own ends the connection.
    let is_excused = || {
        view.is_troubled(CELLS, "", server.began, dismissed.min(server.ended))
            || runtime.size("cells", "frame_limit", usize::MAX) < 1024
            || settings.get("command").is_some()
    };
    if dismissed < server.ended {
        view.judge(
            LIFE,
            dismissed,
            dismissed != signalled && open_at(dismissed).is_none(),
            is_excused,
            || format!("the cell server (pid {pid}) was stopped while it was in use and in order"),
        );
    } else if server.ended < runtime.ended {
        let is_killed = server.status.is_some_and(|status| status.signal.is_some());
        view.judge(LIFE, server.ended, is_killed, is_excused, || {
            format!("the cell server (pid {pid}) ended by itself")
        });
        let due = view.after(server.ended, LAST_WORDS);
        let open = Vec::from_iter(
            view.calls.iter().filter(|call| call.method.starts_with("cell-") && call.spans(server.ended)),
        );
        // A request of the same instant may be for the next server, unless this one had got it.
        let is_under_way = |asked: usize| {
            open.len() == 1
                && all.iter().any(|it| {
                    it.at > asked
                        && it.answered == NEVER
                        && matches!(it.method, "session/execute" | "session/wait")
                })
        };
        for call in
            open.iter().filter(|call| call.asked < view.instant(server.ended) || is_under_way(call.asked))
        {
            view.judge(
                DEATH,
                due.min(call.ended),
                call.ended < due,
                || view.is_hindered(CELLS, "", call.asked, due),
                || format!("the cell server died, and {call} was left waiting"),
            );
        }
    }
    let last = all.last().filter(|last| {
        last.method == "session/shutdown" && last.answered != NEVER && open_at(NEVER).is_none()
    });
    if let Some(last) = last {
        let due = view.settled(last.answered);
        let is_wanted = || {
            view.calls.iter().any(|call| {
                call.method == "cell-execute" && !call.is_ok() && call.overlaps(server.began, due)
            })
        };
        view.judge(
            LIFE,
            due,
            dismissed.min(server.ended) < due,
            || {
                is_wanted()
                    || view.has_harm(&[Harm::Wait, Harm::Error, Harm::Crash], CELLS, "", server.began, due)
                    || due == NEVER
            },
            || format!("the cell server (pid {pid}) runs on, though its last session has shut down"),
        );
    }
}
