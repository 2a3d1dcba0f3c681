//! A provider's calls to the caller, and their answers.

use super::files::Files;
use super::journey::Journey;
use super::outcomes::BRIDGE;
use crate::invariants::view::{NEVER, RUNS, View, show};
use sessim_world::trace::EventKind;

pub(super) fn judge(view: &View, files: &Files, journey: &Journey) {
    let (call, agent) = (journey.call, journey.agent);
    // Only an `agent` says what it asked and what it got.
    if agent.label.name != "agent" || journey.may_have_other_acts(view, files) {
        return;
    }
    let mut callbacks =
        view.callbacks.iter().filter(|it| it.method == "run/call" && it.params["run"] == journey.id());
    let mut answers = agent.notes("agent.answered");
    let connections = (agent.began..agent.ended.min(view.events.len())).filter(|at| {
        let event = &view.events[*at];
        event.process.id == agent.label.id && matches!(event.kind, EventKind::TcpConnect { .. })
    });
    let acts = journey
        .acts
        .iter()
        .filter(|act| act.get("call").is_some() || **act == "refresh" && journey.shares_login());
    for (made, asked) in connections.zip(acts).filter_map(|(at, act)| Some((at, act.get("call")?))) {
        // The runtime serves this one itself.
        if asked["method"] == "oauth/token" && journey.shares_login() {
            answers.next();
            continue;
        }
        let Some(callback) = callbacks.next() else {
            let due = view.settled(made);
            let is_moot = || agent.ended.min(call.ended) < due || agent.signals.iter().any(|it| it.at < due);
            return view.judge(
                BRIDGE,
                due,
                false,
                || is_moot() || view.is_troubled(RUNS, "", call.asked, due),
                || format!("the provider of {call} called {asked}, which never reached the caller"),
            );
        };
        let (got, due) = (answers.next(), view.settled(callback.answered));
        let is_passed_on = match got {
            Some(got) if callback.error.is_null() => {
                got.data["status"] == 200 && got.data["body"] == *callback.result
            }
            Some(got) => got.data["status"] != 200,
            None => callback.answered == NEVER || agent.ended < due || callback.cancelled != NEVER,
        };
        let is_unchanged = callback.params["sandbox"] == call.params["sandbox"]
            && ["method", "params"].iter().all(|key| callback.params[key] == asked[key]);
        view.judge(BRIDGE, due.min(call.ended), is_unchanged && is_passed_on, || is_unchanged && view.is_troubled(RUNS, "", call.asked, due), || {
            let got = got.map_or("nothing".to_owned(), |it| show(it.data));
            format!("the provider of {call} called {asked}. The caller got {} and answered {}, and the provider got {got}", show(callback.params), show(callback.result))
        });
    }
    if let Some(extra) = callbacks.next() {
        view.require(BRIDGE, extra.at, false, || {
            format!("the caller got {} more often than the provider of {call} called", show(extra.params))
        });
    }
}
