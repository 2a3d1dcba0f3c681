//! When the cell server answers, and how much it takes on.

use super::script::{self, Statement};
use super::wire::{Ending, Operation, is_our_server};
use crate::invariants::view::{CELLS, Life, NEVER, View, text};
use std::time::Duration;

rules! {
    Model "MODEL-cell-times" "Cells answer when they should, the server's limits hold from both sides, and the server lives as long as it is needed.";
    YIELD "yield" "A cell answers by its yield time, and yields earlier only if its script says so.",
    SCRIPT "script" "A script takes as long as it sleeps and waits for answers: its result comes no earlier, and it does not run on.",
    LIMIT "limit" "An execute is refused if, and only if, `live_cells` are live. A wait is refused only if the cell has a waiter. A script pauses while too much of its output is unread.",
    WAITER "waiter" "A cell is terminated only on request, and its output then goes to its waiter, if it has one.",
    DEATH "death" "A server's death fails its open requests at once.",
    OVERDUE "overdue" "A server is killed when it is too late with its hello, a reply or its exit, and no sooner.",
    LIFE "life" "A server gets none of the runtime's keys. It is stopped when its last session has shut down, and only then.",
}

const YIELD_TIME_MS_DEFAULT: u64 = 10_000;
/// What the slices of a short script may cost.
pub(super) const COMPUTING: Duration = Duration::from_millis(10);
/// A longer script may be paused on the way.
pub(super) const SHORT_SCRIPT_MAX: usize = 16;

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
            super::lifetime::judge(view, server, runtime, &own);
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
    let yields = statements.iter().filter(|it| **it == Statement::Yield).count();
    let is_early = |it: &Operation| {
        let asked = it.request["request"]["yield_time_ms"].as_u64().unwrap_or_default();
        it.response.is_some_and(|(ending, _)| ending == Ending::Yielded)
            && view.elapsed(it.at, it.answered) < Duration::from_millis(asked)
    };
    let earlier =
        all.iter().filter(|it| it.answered < operation.answered && it.is_about(start.session, start.cell));
    if ending == Ending::Yielded && earlier.filter(|it| is_early(it)).count() >= yields {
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
