//! What a provider may be given up for.

use super::session::Session;
use crate::invariants::view::{Call, Exchange, Harm, Life, NEVER, NULL, SESSIONS, Said, View, text, within};
use sessim_world::trace::EventKind;
use std::time::Duration;

/// Whether the notifications that a provider sent in that time are more than may be held back.
pub(super) fn is_flood(view: &View, life: &Life, from: usize, to: usize) -> bool {
    let Some(runtime) = view.parent(life) else { return false };
    let held =
        within(&life.output, from, to).iter().filter(|it| !it.name.is_empty() && it.data["id"].is_null());
    let size = |it: &Said| match &view.events[it.at].kind {
        EventKind::Frame { frame } => frame.size,
        _ => 0,
    };
    let usual = 4 * super::frame_limit(&NULL, &life.label.name);
    held.clone().count() > runtime.size("sessions", "held_frames", 1024)
        || held.map(size).sum::<usize>() > runtime.size("sessions", "held_size", usual)
}

/// The first prompt that a flood failed while it waited to be written. Notifications are held back from then on.
pub(super) fn flooded_prompt(session: &Session, life: &Life) -> Option<usize> {
    let view = session.view;
    let is_flooded =
        |it: &&Call| it.code() == "backlog" && is_flood(view, life, view.instant(it.asked), it.ended);
    session.calls(&["prompt"]).find(is_flooded).map(|it| it.asked.max(life.began))
}

/// The first thing, short of ending, for which the documentation lets the runtime give a provider up.
pub(super) fn first_misdeed(session: &Session, life: &Life, runtime: &Life) -> usize {
    let (view, settings) = (session.view, &runtime.settings["sessions"]);
    let timeout = runtime.duration("sessions", "reply_timeout", 30_000);
    // The last event that is earlier than the deadline.
    let overdue = |since: usize, span: Duration| {
        view.after(since, span.saturating_sub(Duration::from_millis(1))).saturating_sub(1)
    };
    let mut misdeeds = Vec::from_iter(flooded_prompt(session, life));
    let limit = super::frame_limit(settings, &life.label.name);
    misdeeds.extend(life.longest_lines.iter().find(|(_, length)| *length > limit).map(|(at, _)| *at));
    let is_fatal = |line: &str| match text(&settings["junk"]) {
        "skip" => false,
        "fail" => true,
        _ => line.trim_start_matches(['\u{feff}', ' ', '\t']).starts_with('{'),
    };
    misdeeds.extend(life.junk.iter().find(|(_, line)| is_fatal(line)).map(|(at, _)| *at));
    let is_no_message = |it: &&Said| {
        it.name.is_empty() && it.data.get("id").and(it.data.get("result").or(it.data.get("error"))).is_none()
    };
    misdeeds.extend(life.output.iter().find(is_no_message).filter(|_| is_fatal("")).map(|it| it.at));
    let mut is_opening = true;
    for exchange in &life.exchanges {
        is_opening &= !exchange.method.starts_with("turn/");
        let (thread, wanted) = (&exchange.result["thread"]["id"], &exchange.params["threadId"]);
        let is_wrong = match exchange.method {
            _ if exchange.is_refused() => is_opening,
            "thread/start" | "thread/resume" | "thread/read" => {
                text(thread).is_empty() || (wanted.is_string() && thread != wanted)
            }
            "turn/start" => exchange.turn().is_empty(),
            _ => false,
        };
        misdeeds.extend(is_wrong.then_some(exchange.replied));
        let mut ended = exchange.replied;
        if exchange.method == "turn/interrupt" {
            let is_start =
                |it: &&Exchange| it.method == "turn/start" && exchange.params["turnId"] == it.turn();
            let started =
                life.exchanges.iter().rfind(|it| it.at < exchange.at && is_start(it)).map_or(0, |it| it.at);
            let completed = life
                .sent("turn/completed")
                .filter(|it| it.at > started)
                .filter(|it| it.data["params"]["threadId"] == exchange.params["threadId"])
                .find(|it| it.data["params"]["turn"]["id"] == exchange.params["turnId"]);
            let (completed, due) = (completed.map_or(NEVER, |it| it.at), overdue(exchange.at, timeout * 2));
            misdeeds.extend((completed > due).then_some(due));
            ended = ended.min(completed);
        }
        let held_since = |to: usize| view.held_since(SESSIONS, life.session, exchange.at, to);
        // The time for a reply runs while the request is being written.
        let due = overdue(held_since(exchange.at), timeout);
        misdeeds.extend((ended > due).then_some(due));
        // What the runtime had yet to read when it asked counts too.
        let since = view.instant(held_since(exchange.replied));
        misdeeds.extend(is_flood(view, life, since, exchange.replied).then_some(exchange.at));
    }
    for trouble in view.troubles(SESSIONS, life.session, life.began, life.ended) {
        let is_long = trouble.harm == Harm::Wait && view.elapsed(trouble.from, trouble.to) * 2 >= timeout;
        let is_on_pipe = trouble.harm == Harm::Error && trouble.operation.starts_with("pipe-");
        // Notifications are held back from when a request waits to be written.
        let is_flooded = trouble.harm == Harm::Wait
            && trouble.operation == "pipe-write"
            && is_flood(view, life, view.instant(trouble.from), trouble.to);
        misdeeds.extend(
            (is_long || is_on_pipe || is_flooded || trouble.harm == Harm::Forgery).then_some(trouble.from),
        );
    }
    // One that has stopped reading is found out by a write that does not end.
    misdeeds.extend(
        life.orders
            .iter()
            .find(|order| order.data.get("close").or(order.data.get("read")).is_some())
            .map(|it| it.at),
    );
    misdeeds.into_iter().min().unwrap_or(NEVER)
}
