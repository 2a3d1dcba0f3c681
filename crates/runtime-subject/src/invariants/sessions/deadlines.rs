//! A provider that says nothing does not keep the runtime waiting for ever.

use super::session::{Provider, Session, Turn};
use crate::invariants::view::{Exchange, NEVER, text};
use std::time::Duration;

rules! {
    Model "MODEL-deadlines" "Every wait on a provider ends when its setting says.";
    REPLY "reply" "A provider that has not answered within `reply_timeout` is stopped.",
    INTERRUPT "interrupt" "So is one that accepts an interrupt, and has not ended the turn after twice that time.",
    SILENCE "silence" "A provider whose turn is silent is asked about it after `turn_check`, and interrupted after `turn_silence`.",
}

/// What one look at a provider's turns takes, and a little more.
const LOOKING: Duration = Duration::from_millis(1100);

pub(super) fn judge(session: &Session) {
    for provider in &session.providers {
        for exchange in &provider.life.exchanges {
            match exchange.method {
                "turn/interrupt" => judge_interrupt(session, provider, exchange),
                _ => judge_reply(session, provider, exchange),
            }
        }
        for (id, turn) in provider.turns.iter().filter(|(_, turn)| turn.told_started != NEVER) {
            judge_silence(session, provider, id, turn);
        }
    }
}

/// When the runtime had certainly stopped waiting for it.
fn given_up(provider: &Provider) -> usize {
    provider.dismissed.min(provider.life.ended).min(provider.until)
}

/// Whether the provider kept the runtime waiting for a look at its thread, in that time.
fn is_slow(session: &Session, provider: &Provider, from: usize, to: usize) -> bool {
    let is_late = |it: &Exchange| it.at < to && it.replied > from && it.replied > session.view.settled(it.at);
    provider.life.exchanges.iter().any(is_late)
}

fn judge_reply(session: &Session, provider: &Provider, exchange: &Exchange) {
    let (view, timeout) = (session.view, provider.reply_timeout());
    let due = view.after(exchange.at, timeout.saturating_add(LOOKING));
    let over = exchange.replied.min(given_up(provider));
    view.judge(
        REPLY,
        over.min(due),
        over < due || due == NEVER,
        || session.is_hindered(exchange.at, due),
        || {
            format!(
                "the provider of {} has not answered {} within {timeout:?}, and runs on",
                session.name, exchange.method
            )
        },
    );
}

fn judge_interrupt(session: &Session, provider: &Provider, interrupt: &Exchange) {
    let (view, id) = (session.view, text(&interrupt.params["turnId"]));
    let Some(turn) = provider.turns.get(id).filter(|_| interrupt.is_accepted()) else { return };
    let limit = provider.reply_timeout().saturating_mul(2);
    let due = view.after(interrupt.replied, limit.saturating_add(LOOKING * 2));
    let over = turn.told_ended.min(given_up(provider));
    let is_excused =
        || session.is_hindered(interrupt.at, due) || is_slow(session, provider, interrupt.replied, due);
    view.judge(INTERRUPT, over.min(due), over < due || due == NEVER, is_excused, || {
        format!(
            "the turn {id} of {} runs on, {limit:?} after its provider accepted an interrupt",
            session.name
        )
    });
}

/// Judges the turn's last silence, since a provider that is interrupted speaks again.
fn judge_silence(session: &Session, provider: &Provider, id: &str, turn: &Turn) {
    let (view, life) = (session.view, provider.life);
    let end = turn.told_ended.min(provider.broken).min(view.shutdown);
    let last = life.output.iter().rfind(|it| it.at < end && !it.name.is_empty());
    let since = last.map_or(0, |it| it.at).max(turn.told_started);
    let silence = provider.runtime.duration("sessions", "turn_silence", 3_600_000);
    let check = provider.runtime.duration("sessions", "turn_check", 300_000).min(silence);
    let looks = || provider.exchanges("thread/read").filter(|it| it.at > since);
    let is_excused =
        |due| session.is_hindered(view.instant(since), due) || is_slow(session, provider, since, due);

    let due = view.after(since, check.saturating_add(LOOKING * 2));
    if due < end {
        view.judge(
            SILENCE,
            due,
            looks().any(|it| it.at < due),
            || is_excused(due),
            || {
                format!(
                    "the turn {id} of {} has been silent for {check:?}, and its provider was not asked",
                    session.name
                )
            },
        );
    }
    // The first look may show work that had no notification, and the last may come just too early.
    let due = view.after(since, silence.saturating_add(check.saturating_add(LOOKING).saturating_mul(3)));
    let is_asking =
        || session.callbacks.iter().any(|it| it.at < due && it.answered.min(it.cancelled) > since);
    let is_working = || {
        let mut updates = looks().map(|it| &it.result["thread"]["updatedAt"]);
        updates.next().is_some_and(|first| updates.any(|later| later != first))
    };
    let is_interrupted =
        provider.exchanges("turn/interrupt").any(|it| it.at < due && it.params["turnId"] == id);
    if (due < end || is_interrupted && view.elapsed(turn.told_started, end) >= silence)
        && !is_asking()
        && !is_working()
    {
        view.judge(
            SILENCE,
            due.min(end),
            is_interrupted,
            || is_excused(due),
            || {
                format!(
                    "the turn {id} of {} has been silent for {silence:?}, and was not interrupted",
                    session.name
                )
            },
        );
    }
}
