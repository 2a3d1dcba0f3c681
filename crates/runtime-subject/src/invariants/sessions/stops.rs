//! A stop takes its steps in order and in time, whoever started the provider.

use super::nothing_left::{ENDED, EXITED};
use super::providers::GRACE;
use super::session::{Provider, REQUESTS, Session};
use crate::invariants::view::{Areas, Harm, Life, NEVER, SESSIONS};
use sessim_world::process::Signal;
use sessim_world::trace::EventKind;
use std::time::Duration;

/// Enough for a KILL to be sent twice.
const SLACK: Duration = Duration::from_millis(600);

pub(super) fn judge(session: &Session) {
    for provider in &session.providers {
        judge_signals(session, provider);
        judge_survivor(session, provider);
        judge_shutdown(session, provider);
    }
    judge_requests(session);
}

fn grace(runtime: &Life) -> Duration {
    runtime.duration("sessions", "stop_grace", 2000)
}

/// A frozen provider is no reason for a stop to be late.
fn is_obstructed(session: &Session, from: usize, to: usize) -> bool {
    let mut troubles = session.view.troubles(SESSIONS, session.name, from, to);
    let is_starting = !session.view.has_served(from, from);
    to == NEVER
        || is_starting && session.view.troubles(Areas::MAX, "", from, to).any(|it| !it.operation.is_empty())
        || troubles.any(|it| match it.harm {
            Harm::Death => false,
            Harm::Wait => !it.operation.is_empty() || it.is_freeze_in(Areas::MAX),
            _ => true,
        })
}

fn judge_signals(session: &Session, provider: &Provider) {
    let (view, life, at) = (session.view, provider.life, provider.dismissed);
    if at >= life.ended.min(provider.runtime.ended) || life.pipe_failed < at || !session.is_plain() {
        return;
    }
    let mut ours = life.signals.iter().filter(|it| it.by.id == provider.runtime.label.id);
    let term = ours.find(|it| it.signal == Signal::Term).map_or(NEVER, |it| it.at);
    let due = view.after(at, grace(provider.runtime) + SLACK);
    let complaint = match view.events.get(term).map(|it| &it.kind) {
        Some(EventKind::Signal { group: false, .. }) => Some("got TERM without its group"),
        Some(_) if life.stdin_closed > term => Some("got TERM with its stdin open"),
        None if life.ended > view.settled(at) => Some("got no TERM"),
        _ => (life.ended > due).then_some("outlived `stop_grace`"),
    };
    let is_excused = || is_obstructed(session, view.instant(at), due.min(life.ended));
    view.judge(GRACE, due.min(life.ended), complaint.is_none(), is_excused, || {
        format!("the provider of {} {}", session.name, complaint.unwrap_or_default())
    });
}

/// No lease keeps a proxy, so the next runtime stops it unasked.
fn judge_survivor(session: &Session, provider: &Provider) {
    let (view, life) = (session.view, provider.life);
    let next = view.lives.iter().find(|it| it.label.runs("runtime") && it.began > provider.runtime.ended);
    let Some(next) = next.filter(|it| life.is_alive_at(it.began) && !provider.is_codex()) else { return };
    let due = view.after(next.began, grace(next) + SLACK);
    let is_excused = || is_obstructed(session, next.began, due) || session.has_harm(&[Harm::Forgery], 0, due);
    view.judge(ENDED, due.min(life.ended), life.ended < due, is_excused, || {
        format!("the provider of {} has survived a restart, and was not stopped", session.name)
    });
}

fn judge_shutdown(session: &Session, provider: &Provider) {
    let (view, runtime) = (session.view, provider.runtime);
    let term = runtime.signals.iter().find(|it| it.signal == Signal::Term).map_or(NEVER, |it| it.at);
    let asked = runtime.stdin_closed.min(term);
    // The other parts shut down first, and take their own time.
    if asked >= runtime.ended.min(provider.life.ended) || !view.calls.iter().all(|it| it.is(REQUESTS)) {
        return;
    }
    let due = view.after(asked, grace(runtime) * 2 + Duration::from_secs(11));
    let is_killed = runtime.signals.iter().any(|it| it.signal == Signal::Kill && it.at < due)
        || runtime.status.is_some_and(|it| it.code.is_none())
            && runtime.ended < due
            && view
                .between(asked, runtime.ended)
                .iter()
                .any(|it| matches!(it.kind, EventKind::Fault { .. } | EventKind::PowerLoss {}));
    let is_open = provider.turns.values().any(|it| it.told_started != NEVER && it.told_ended == NEVER);
    let holds = runtime.ended < due && runtime.status.is_some_and(|it| it.success()) && !is_open;
    let is_excused = || {
        is_killed
            || due == NEVER && runtime.ended == NEVER
            || view.has_harm(
                &[Harm::Wait, Harm::Error, Harm::Forgery],
                SESSIONS,
                "",
                view.instant(asked),
                due.min(runtime.ended),
            )
    };
    view.judge(EXITED, due.min(runtime.ended), holds, is_excused, || {
        format!("the runtime was told to exit, and did not end the turns of {} and do so", session.name)
    });
}

fn judge_requests(session: &Session) {
    let view = session.view;
    for call in session.calls(REQUESTS).filter(|it| it.is_answered()) {
        let (runtime, took) = (&view.lives[call.runtime], view.elapsed(call.asked, call.ended));
        if call.code() == "stop-failed" && session.is_plain() {
            let least = runtime.duration("sessions", "kill_timeout", 3000);
            view.require(GRACE, call.ended, took >= least, || {
                format!("{call} gave up its stop within {least:?}")
            });
        }
        if call.method == "stop-session"
            && call.is_ok()
            && session.is_plain()
            && view.has_served(call.asked, call.asked)
        {
            let most = grace(runtime) * 2 + runtime.duration("sessions", "exit_drain", 500) + SLACK;
            let is_excused = || is_obstructed(session, view.instant(call.asked), call.ended);
            view.judge(GRACE, call.ended, took <= most, is_excused, || {
                format!("{call} took {took:?}, so it waited for more than its processes")
            });
        }
    }
}
