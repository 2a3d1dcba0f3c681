//! The runtime asks a provider about its turns only when it should, and believes what it is shown.

use super::deadlines::SILENCE;
use super::session::{Provider, Session, Turn};
use super::turns::{ENDING, RELAYED, UNASKED, is_relayed, taker_of};
use crate::invariants::view::{Exchange, NEVER, NULL, items, show, text, within};
use serde_json::Value;
use std::time::Duration;

const IDLE_GRACE: Duration = Duration::from_secs(5);
/// How long after its answer a look is acted on, and a little more.
const CATCH_UP: Duration = Duration::from_millis(1100);

pub(super) fn judge(session: &Session, provider: &Provider) {
    for read in provider.exchanges("thread/read") {
        if read.at < provider.opened {
            judge_restore(session, provider, read);
        } else {
            judge_occasion(session, provider, read);
            judge_outcome(session, provider, read);
        }
    }
    judge_silence_errors(session, provider);
}

fn is_idle(read: &Exchange) -> bool {
    read.result["thread"]["status"]["type"].as_str().is_some_and(|it| it != "active")
}

/// The request for Codex's turns that followed a look at its thread.
fn listing<'a>(provider: &Provider<'a>, read: &Exchange) -> Option<&'a Exchange<'a>> {
    let next = provider.life.exchanges.iter().find(|it| it.at > read.at && it.method.starts_with("thread/"));
    next.filter(|it| it.method == "thread/turns/list")
}

/// A turn that a restore finds in progress is the caller's too.
fn judge_restore(session: &Session, provider: &Provider, read: &Exchange) {
    let (view, thread) = (session.view, &read.result["thread"]);
    let is_running = |turn: &&Value| turn["status"] == "inProgress" && turn["id"].is_string();
    let (shown, at) = match (items(&thread["turns"]).iter().rfind(is_running), listing(provider, read)) {
        (None, Some(list)) => (items(&list.result["data"]).iter().rfind(is_running), list.replied),
        (shown, _) => (shown, read.replied),
    };
    let due = view.settled(at);
    let holds = match shown {
        Some(turn) => provider.turns.get(text(&turn["id"])).is_some_and(|it| it.told_started < due),
        None if provider.is_codex() && thread["status"]["type"] == "active" => at != read.replied,
        None => return,
    };
    if due < provider.broken {
        view.judge(
            RELAYED,
            due,
            holds,
            || session.is_hindered(read.at, due),
            || format!("{} was restored into a running turn, and the caller was not told", session.name),
        );
    }
}

fn judge_occasion(session: &Session, provider: &Provider, read: &Exchange) {
    let (view, life, now) = (session.view, provider.life, session.view.instant(read.at));
    let is_old = |at: usize, span: Duration| at < read.at && view.elapsed(at, read.at) >= span;
    let silence = provider.runtime.duration("sessions", "turn_silence", 3_600_000);
    let check = provider.runtime.duration("sessions", "turn_check", 300_000).min(silence);
    let spoke = within(&life.output, 0, now.saturating_sub(1)).iter().rfind(|it| !it.name.is_empty());
    let previous = provider.exchanges("thread/read").filter(|it| it.at < read.at).last();
    let looked = previous.map_or(life.began, |it| it.at);
    let status =
        provider.notifications().filter(|it| it.name == "thread/status/changed" && it.at < now).last();
    let is_overdue = |it: &Exchange| {
        let is_open =
            provider.turns.get(text(&it.params["turnId"])).is_some_and(|turn| turn.told_ended >= now);
        is_open && is_old(it.at, provider.reply_timeout().saturating_mul(2))
            || it.is_refused() && is_old(it.replied, IDLE_GRACE)
    };
    let holds = is_old(spoke.map_or(looked, |it| it.at.max(looked)), check)
        || status.is_some_and(|it| it.data["status"]["type"] != "active" && is_old(it.at, IDLE_GRACE))
        || previous.is_some_and(|it| it.at > provider.opened && is_idle(it) && is_old(it.at, IDLE_GRACE))
        || provider.exchanges("turn/interrupt").any(is_overdue);
    // Notifications wait behind a reply, and so may not have been seen.
    let is_holding = life.exchanges.iter().any(|it| it.is_prompt() && it.at < read.at && it.replied >= now);
    let is_excused = || is_holding || provider.broken < read.at || session.is_hindered(looked, read.at);
    view.judge(SILENCE, read.at, holds, is_excused, || {
        format!("the provider of {} was asked about its turns before that was due", session.name)
    });
}

fn judge_outcome(session: &Session, provider: &Provider, read: &Exchange) {
    let (view, name) = (session.view, session.name);
    let (listed, at) = match listing(provider, read) {
        Some(list) => (&list.result["data"], list.replied),
        None => (&read.result["thread"]["turns"], read.replied),
    };
    let due = view.after(at, CATCH_UP);
    if due >= provider.broken {
        return;
    }
    let is_excused = || session.is_hindered(view.instant(read.at), due);
    if provider.is_codex() && is_idle(read) {
        view.judge(RELAYED, due, at != read.replied, is_excused, || {
            format!("the provider of {name} is idle, and was not asked how its turns ended")
        });
    }
    let is_open = |it: &Turn| it.is_open_for_caller(view.instant(read.at), at);
    for (id, turn) in provider.turns.iter().filter(|(_, it)| is_open(it) && it.completed > due) {
        let found = items(listed).iter().find(|it| it["id"] == *id).unwrap_or(&NULL);
        let is_latest =
            provider.turns.values().all(|it| it.announced <= turn.announced || it.announced > due);
        let holds = match text(&found["status"]) {
            status @ ("completed" | "interrupted" | "failed") => {
                turn.told_ended < due
                    && turn.told["status"] == status
                    && is_relayed(&found["error"]["message"], &turn.told["error"])
            }
            "" if is_idle(read) && turn.announced < read.at && is_latest => {
                turn.told_ended < due && turn.told["status"] == "failed"
            }
            // A turn that has not been announced may yet begin.
            "" if is_idle(read) && turn.announced == NEVER && turn.told_ended < due => {
                view.elapsed(turn.mentioned.min(turn.told_started), turn.told_ended)
                    >= provider.reply_timeout()
            }
            "" if is_idle(read) => continue,
            _ => turn.told_ended > due,
        };
        let is_joined = || taker_of(provider, id).is_some();
        // The turn's last words may be waiting behind the reply to a prompt.
        let is_held_back = || {
            is_idle(read)
                && provider.life.exchanges.iter().any(|it| it.is_prompt() && it.at < due && it.replied > at)
        };
        view.judge(
            ENDING,
            due,
            holds,
            || is_excused() || is_joined() || is_held_back(),
            || {
                format!(
                    "the provider of {name} listed {id} as {}, and the caller got {}",
                    show(found),
                    show(turn.told)
                )
            },
        );
    }
}

/// Each `turn/error` is the provider's, or is for a turn that showed no work and waited for no answer.
fn judge_silence_errors(session: &Session, provider: &Provider) {
    let (view, life) = (session.view, provider.life);
    let silence = provider.runtime.duration("sessions", "turn_silence", 3_600_000);
    let mut said = Vec::from_iter(provider.notifications().filter(|it| it.name == "error"));
    let told = within(&session.notices, life.began, provider.broken);
    for error in told.iter().filter(|it| it.name == "turn/error" && it.at > provider.opened) {
        if let Some(place) =
            said.iter().position(|it| it.at < error.at && it.data["turnId"] == error.data["turn"])
        {
            said.remove(place);
            continue;
        }
        let (since, now) = (view.before(error.at, silence), view.instant(error.at));
        let is_asking = session
            .callbacks
            .iter()
            .any(|it| (life.began..now).contains(&it.at) && it.answered.min(it.cancelled) > error.at);
        let looks = provider.exchanges("thread/read").filter(|it| it.at > since && it.replied < error.at);
        let mut updates =
            looks.filter(|it| it.at > provider.opened).map(|it| &it.result["thread"]["updatedAt"]);
        let is_working = updates.next().is_some_and(|first| updates.any(|later| later != first));
        let started = provider.turns.get(text(&error.data["turn"])).map_or(NEVER, |it| it.told_started);
        let holds = !is_asking
            && !is_working
            && error.data["will_retry"] == false
            && view.elapsed(started, error.at) >= silence;
        view.judge(
            UNASKED,
            error.at,
            holds,
            || session.is_hindered(since, error.at),
            || {
                format!(
                    "the caller was told {}, though the turn was neither in error nor silent",
                    show(error.data)
                )
            },
        );
    }
}
