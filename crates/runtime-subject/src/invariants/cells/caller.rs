//! Cells as the runtime's caller sees them, held against the server's side and the scripts.

use super::wire::{Ending, Operation};
use crate::invariants::view::{CELLS, Call, Harm, View, items, show, text};
use serde_json::{Value, json};
use sessim_world::units::duration_of;
use std::time::Duration;

rules! {
    Model "MODEL-cell-caller" "The caller's requests reach the cells that they name, and it gets what those cells gave.";
    SESSION "session" "Each of the caller's sessions is one session of the server's, until it is shut down.",
    RESPONSE "response" "A reply is the server's response for that cell, unchanged, to a request with the same yield time and tools.",
    MISSING "missing" "A cell is said to be missing only if it is not live.",
    CALLBACK "callback" "A script's tool calls and notifications reach the caller in order, and the script gets the answers.",
    CANCELLED "cancelled" "A cell's open callbacks are cancelled before it closes, and no others are.",
    CAUSE "cause" "An error has its cause in the request, a limit or a fault at that time. A request past `open_requests` is refused.",
}

/// A cell that the caller was told of.
pub(super) struct Cell<'a> {
    pub execute: &'a Call<'a>,
    pub start: &'a Operation<'a>,
    pub id: &'a str,
    pub started: usize,
    pub closed: usize,
}

impl Cell<'_> {
    fn is_named_by(&self, call: &Call) -> bool {
        let named = &call.params["cell"];
        call.session == self.execute.session
            && (*named == *self.id || named.as_u64().is_some_and(|it| it.to_string() == self.id))
    }

    fn is_subject_of(&self, operation: &Operation) -> bool {
        operation.server == self.start.server
            && operation.at >= self.start.at
            && operation.is_about(self.start.session, self.start.cell)
    }
}

pub(super) fn judge<'a>(view: &'a View<'a>, operations: &'a [Operation<'a>]) {
    let calls = Vec::from_iter(view.calls.iter().filter(|call| call.method.starts_with("cell-")));
    let (mut cells, mut is_all_known) = (Vec::new(), true);
    for &call in calls.iter().filter(|call| call.method == "cell-execute") {
        let is_like = |source: &Value, id: &Value| {
            *source == call.params["source"] && text(id) == text(&call.params["call_id"])
        };
        if calls
            .iter()
            .any(|other| other.races(call) && is_like(&other.params["source"], &other.params["call_id"]))
        {
            is_all_known = false;
            continue;
        }
        let during = &operations[operations.partition_point(|it| it.at < call.asked)..];
        let start = during
            .iter()
            .take_while(|it| it.at < call.ended)
            .find(|it| is_like(&it.request["request"]["source"], &it.request["request"]["tool_call_id"]));
        if call.is_ok() {
            judge_response(view, call, start.into_iter());
        }
        let Some(start) = start else { continue };
        let notices = &view.notices[view.notices.partition_point(|it| it.at < start.started)..];
        let mut own = notices
            .iter()
            .take_while(|it| it.at < view.lives[call.runtime].ended)
            .filter(|it| it.data["session"] == call.session);
        let is_start = |data: &Value| {
            text(&data["call_id"]) == text(&call.params["call_id"])
                && call.result.get("cell").is_none_or(|cell| *cell == data["cell"])
        };
        let Some(started) =
            own.find(|it| it.name == "cell/started" && is_start(it.data) && it.at < call.ended)
        else {
            is_all_known &= !call.is_ok();
            view.judge(
                RESPONSE,
                call.ended,
                !call.is_ok(),
                || is_forged(view, call),
                || format!("{call} gave a cell that had not been announced"),
            );
            continue;
        };
        let closed = own.find(|it| it.name == "cell/closed" && it.data["cell"] == started.data["cell"]);
        let closed = closed.map_or(view.lives[call.runtime].ended, |it| it.at);
        cells.push(Cell {
            execute: call,
            start,
            id: text(&started.data["cell"]),
            started: started.at,
            closed,
        });
    }
    for (place, cell) in cells.iter().enumerate() {
        judge_session(view, cell, &cells[..place], &calls);
        let own = Vec::from_iter(operations.iter().filter(|it| cell.is_subject_of(it)));
        let callbacks = super::callbacks::of(view, cell);
        super::callbacks::judge(view, cell, &callbacks, &own);
        super::course::judge(view, cell, &callbacks, &own, operations);
        if is_all_known {
            super::numbering::judge(view, cell, &cells, operations);
        }
    }
    for call in calls.iter().filter(|call| call.is_answered()) {
        judge_cause(view, call, &calls, operations);
        if call.is(&["cell-wait", "cell-terminate"]) && call.is_ok() {
            let mut named =
                cells.iter().filter(|cell| cell.is_named_by(call) && cell.execute.runtime == call.runtime);
            if call.result["live"] == false {
                let is_ending = || {
                    calls.iter().any(|other| {
                        other.method == "cell-shutdown" && other.session == call.session && other.races(call)
                    })
                };
                let is_missing = call.result["state"] == "result"
                    && text(&call.result["error"]).contains("not found")
                    && items(&call.result["output"]).is_empty()
                    && names_cell_asked_for(call);
                let live = named.find(|cell| cell.started < call.asked && cell.closed > call.ended);
                view.judge(
                    MISSING,
                    call.ended,
                    is_missing && (live.is_none() || is_ending()),
                    || is_forged(view, call),
                    || {
                        format!(
                            "{call} gave {}, and that cell is {}",
                            show(call.result),
                            if is_missing { "live" } else { "missing" }
                        )
                    },
                );
            } else if is_all_known {
                let named = Vec::from_iter(named);
                let method = if call.method == "cell-wait" { "session/wait" } else { "session/terminate" };
                judge_response(
                    view,
                    call,
                    operations.iter().filter(|it| {
                        call.spans(it.at)
                            && it.method == method
                            && named.iter().any(|cell| cell.is_subject_of(it))
                    }),
                );
            }
        }
    }
}

pub(super) fn is_forged(view: &View, call: &Call) -> bool {
    view.has_harm(&[Harm::Forgery], CELLS, "", call.asked, call.ended)
}

fn names_cell_asked_for(call: &Call) -> bool {
    call.params["cell"].is_null()
        || call.params["cell"].to_string().trim_matches('"') == text(&call.result["cell"])
}

/// The most that a request can take in a frame. For an early execute without tools, that is just what it takes.
fn size_at_most(call: &Call, calls: &[&Call]) -> usize {
    let yield_time = duration_of(&call.params["yield_time"]).ok();
    let Some(yield_time) =
        yield_time.filter(|_| call.method == "cell-execute" && call.params["tools"].is_null())
    else {
        return call.params.to_string().len() + 1024;
    };
    let count = calls.iter().filter(|other| other.asked < call.ended).count();
    execute_frame(count, text(&call.params["call_id"]), text(&call.params["source"]), yield_time).len()
}

/// The frame of an execute without tools, if each of `count` requests, itself included, has opened a session.
pub(crate) fn execute_frame(count: usize, call_id: &str, source: &str, yield_time: Duration) -> String {
    let execute = json!({
        "tool_call_id": call_id, "enabled_tools": [], "source": source,
        "yield_time_ms": u64::try_from(yield_time.as_millis()).unwrap_or(u64::MAX), "max_output_tokens": null,
    });
    let request =
        json!({ "method": "session/execute", "sessionId": format!("session-{count}"), "request": execute });
    json!({ "type": "operation/request", "id": count * 2, "request": request }).to_string()
}

fn judge_response<'a>(view: &View, call: &Call, mut operations: impl Iterator<Item = &'a Operation<'a>>) {
    let yield_time = duration_of(&call.params["yield_time"]).unwrap_or(view.lives[call.runtime].duration(
        "cells",
        "yield_time",
        10_000,
    ));
    let is_it = |operation: &Operation| {
        let Some((ending, output)) = operation.response else { return false };
        let (state, error) = match ending {
            Ending::Yielded => ("yielded", None),
            Ending::Terminated => ("terminated", None),
            Ending::Result { error } => ("result", error),
        };
        let asked = operation.request["request"]["yield_time_ms"].as_u64().map(Duration::from_millis);
        let (given, sent) =
            (items(&call.params["tools"]), items(&operation.request["request"]["enabled_tools"]));
        let is_same = |(given, sent): (&Value, &Value)| {
            given["name"] == sent["name"] && text(&given["description"]) == text(&sent["description"])
        };
        given.len() == sent.len()
            && given.iter().zip(sent).all(is_same)
            && (call.result["state"] == state && call.result["error"].as_str() == error)
            && output.iter().map(|item| item.get("text").unwrap_or(item)).eq(items(&call.result["output"]))
            && asked.is_none_or(|asked| asked.as_millis() == yield_time.as_millis().min(u64::MAX.into()))
    };
    view.judge(
        RESPONSE,
        call.ended,
        names_cell_asked_for(call)
            && call.result["live"].is_null() == (call.method == "cell-execute")
            && operations.any(is_it),
        || is_forged(view, call),
        || {
            format!(
                "{call} gave {}, which is not what the server said to that request for that cell",
                show(call.result)
            )
        },
    );
}

fn judge_session(view: &View, cell: &Cell, earlier: &[Cell], calls: &[&Call]) {
    let (call, name) = (cell.execute, cell.execute.session);
    let mut on_server = earlier.iter().rev().filter(|other| other.start.server == cell.start.server);
    let complaint = on_server.find_map(|other| {
        let (is_shared, first) = (other.start.session == cell.start.session, other.execute);
        let shutdowns = || calls.iter().filter(|it| it.method == "cell-shutdown" && it.session == name);
        match (first.session == name, is_shared) {
            (false, false) => None,
            (false, true) => Some(Some(format!("shares its values with {}", first.session))),
            (true, true) => {
                let is_between =
                    |it: &&&Call| it.is_ok() && other.started < it.asked && it.ended < call.asked;
                Some(shutdowns().find(is_between).map(|it| format!("kept its values past {it}")))
            }
            (true, false) => Some(
                (!shutdowns().any(|it| it.overlaps(first.asked, call.ended)))
                    .then(|| format!("lost the values of {first}")),
            ),
        }
    });
    let complaint = complaint.flatten();
    view.judge(
        SESSION,
        cell.started,
        complaint.is_none(),
        || is_forged(view, call),
        || format!("{call} ran in a session of the server's that {}", complaint.unwrap_or_default()),
    );
}

fn judge_cause(view: &View, call: &Call, calls: &[&Call], operations: &[Operation]) {
    let runtime = &view.lives[call.runtime];
    let limit = runtime.size("cells", "open_requests", 256);
    let is_admitted = |other: &&&Call| !matches!(other.code(), "too-many-requests" | "bad-request");
    let (instant, settled) = (view.instant(call.asked), view.settled(call.asked));
    let holds = match call.code() {
        "bad-request" => text(&call.error["message"]).starts_with(call.method),
        "too-many-requests" => {
            calls.iter().filter(is_admitted).filter(|other| other.races(call)).count() >= limit
        }
        _ if calls.len() > limit
            && calls
                .iter()
                .filter(is_admitted)
                .filter(|other| other.asked < instant && other.ended > settled.min(call.ended))
                .count()
                >= limit =>
        {
            false
        }
        "" => text(&call.params["source"]).len() <= runtime.size("cells", "frame_limit", 64 << 20),
        "too-large" => size_at_most(call, calls) > runtime.size("cells", "frame_limit", 64 << 20),
        "cell-refused" => operations
            .iter()
            .any(|it| call.spans(it.answered) && it.refusal == call.error["message"].as_str()),
        "cell-host-failed" => {
            // A server that ended at the same instant may not have been missed yet.
            let has_ended = view
                .lives
                .iter()
                .any(|life| life.label.name == "cell-host" && (instant..call.ended).contains(&life.ended));
            has_ended
                || view.failed_spawns.iter().any(|at| call.spans(*at))
                || runtime.settings["cells"].get("command").is_some()
        }
        _ => false,
    };
    view.judge(
        CAUSE,
        call.ended,
        holds,
        || view.is_hindered(CELLS, "", instant, call.ended),
        || match call.is_ok() {
            true => format!("{call} was taken, though it fits no frame or {limit} requests were open"),
            false => format!(
                "{call} failed with {}, and nothing that happened gives a cause for that",
                show(call.error)
            ),
        },
    );
}
