//! A provider's failure is noticed in time, and is called what it was.

use super::causes::CAUSE;
use super::misdeeds::{flooded_prompt, is_flood};
use super::providers::{CLOSED, ENVIRONMENT};
use super::session::{Provider, Session};
use super::transport::STOPPED;
use crate::invariants::view::{Exchange, Harm, NEVER, show, text};
use serde_json::Value;
use sessim_world::trace::{EventKind, Stream};
use std::time::Duration;

const SLACK: Duration = Duration::from_millis(50);

pub(super) fn judge(session: &Session) {
    let closings = session.notices("session/closed").map(|it| (it.at, it.at, &it.data["reason"]));
    let failed = session.calls(&["open-session", "restore", "prompt", "interrupt"]);
    for (from, at, error) in closings.chain(failed.map(|it| (it.asked, it.ended, it.error))) {
        judge_error(session, from, at, error);
        judge_redaction(session, at, &error["message"]);
    }
    for notice in &session.notices {
        judge_redaction(session, notice.at, &notice.data["error"]);
    }
    for provider in &session.providers {
        judge_noticed(session, provider);
    }
}

/// An error quotes no token that all of the session's providers were given, by whichever setting.
fn judge_redaction(session: &Session, at: usize, error: &Value) {
    let (Some(error), Some(first)) = (error.as_str(), session.providers.first()) else { return };
    let is_secret =
        |key: &str, value: &str| key.ends_with("_TOKEN") && !key.starts_with("SESSIM_") && value.len() >= 8;
    for (key, value) in first.life.env.iter().filter(|(key, value)| is_secret(key, value)) {
        if session.providers.iter().all(|it| it.life.env.get(key) == Some(value)) {
            session.view.require(ENVIRONMENT, at, !error.contains(value), || {
                format!("an error of {} quotes the value of {key}", session.name)
            });
        }
    }
}

fn exit_drain(provider: &Provider) -> Duration {
    provider.runtime.duration("sessions", "exit_drain", 500)
}

/// Whether it had earned that error by then, if that is one for a provider to earn.
fn has_earned(session: &Session, provider: &Provider, code: &str, at: usize) -> Option<bool> {
    let (view, life) = (session.view, provider.life);
    let mut exchanges = life.exchanges.iter().filter(|it| it.at < at);
    let names_nothing = |it: &Exchange| match it.method {
        "turn/start" => it.turn().is_empty(),
        "thread/start" | "thread/resume" | "thread/read" => text(&it.result["thread"]["id"]).is_empty(),
        _ => false,
    };
    Some(match code {
        "provider-exited" => life.ended.min(life.pipe_failed) < at,
        "bad-reply" => exchanges.any(|it| it.is_accepted() && names_nothing(it)),
        "backlog" => {
            exchanges.any(|it| is_flood(view, life, view.instant(it.at), it.replied.min(at)))
                || flooded_prompt(session, life).is_some_and(|it| it < at)
        }
        "timeout" => {
            let lasted = view.elapsed(life.began, life.ended.min(at)) + exit_drain(provider);
            let is_over = |it: &Exchange| {
                view.elapsed(it.at, life.ended.min(at)) + exit_drain(provider) >= provider.reply_timeout()
            };
            // A request that it never read whole is no exchange.
            let is_deaf = !life.orders.is_empty() && lasted >= provider.reply_timeout();
            is_deaf
                || exchanges.any(|it| {
                    is_over(it) && (it.method == "turn/interrupt" || it.replied > view.settled(it.at))
                })
        }
        _ => return None,
    })
}

fn judge_error(session: &Session, from: usize, at: usize, error: &Value) {
    let (view, code) = (session.view, text(&error["code"]));
    let begun = &session.providers[..session.providers.partition_point(|it| it.life.began < at)];
    // The last word on a provider may be written after its successor has started.
    let suspects = Vec::from_iter(begun.iter().filter(|it| it.until >= view.instant(from)));
    let verdicts = Vec::from_iter(suspects.iter().filter_map(|it| has_earned(session, it, code, at)));
    let Some(first) = suspects.first().filter(|_| !verdicts.is_empty()) else { return };
    let is_excused = || session.is_hindered(first.life.began, at);
    view.judge(CAUSE, at, verdicts.contains(&true), is_excused, || {
        format!("the caller got {}, which is not what the provider of {} did", show(error), session.name)
    });
    if let ([provider], "provider-exited") = (&suspects[..], code)
        && provider.life.ended < view.settled(provider.life.pipe_failed).min(at)
        && let Some(word) = last_word(session, provider)
    {
        view.judge(CAUSE, at, text(&error["message"]).contains(&word), is_excused, || {
            format!(
                "the caller got {}, which does not quote {word:?} from the provider's stderr",
                show(error)
            )
        });
    }
}

/// The plain word that its stderr ended with. Nothing redacts or escapes that.
fn last_word(session: &Session, provider: &Provider) -> Option<String> {
    let life = provider.life;
    let events = session.view.between(life.began, life.ended);
    let said = events.iter().rev().find_map(|event| match &event.kind {
        EventKind::PipeWrite { pipe, text, error: None }
            if pipe.stream == Stream::Stderr && pipe.owner.id == life.label.id =>
        {
            Some(text.text())
        }
        _ => None,
    })?;
    let word = said.split_whitespace().next_back()?;
    (word.len() < 8 && word.bytes().all(|it| it.is_ascii_lowercase())).then(|| word.to_owned())
}

fn judge_noticed(session: &Session, provider: &Provider) {
    let (view, life, name) = (session.view, provider.life, session.name);
    let gone = life.ended.min(life.pipe_failed);
    let due = view.after(gone, exit_drain(provider) + SLACK);
    if gone < provider.dismissed && due < provider.until.min(view.shutdown) {
        let is_excused = || session.is_hindered(view.instant(gone), due);
        let waiting = session.calls(&["prompt", "open-session", "restore"]).find(|call| {
            let is_its = |it: &Exchange| view.events[it.at].actor.as_deref() == Some(call.id);
            life.ended < due
                && call.ended > view.after(gone, provider.reply_timeout() / 2)
                && life.exchanges.iter().any(|it| is_its(it) && it.replied == NEVER && it.is_prompt())
        });
        let holds = provider.dismissed.min(life.ended) < due && waiting.is_none();
        view.judge(STOPPED, due, holds, is_excused, || {
            format!("the provider of {name} has ended or closed a pipe, and the runtime still waits on it")
        });
    }
    // One that is dismissed with no request to blame was lost.
    let at = provider.dismissed;
    let due = provider.drained(view);
    let is_asked = || {
        session.calls.iter().any(|it| !it.is(&["prompt", "interrupt"]) && it.overlaps(view.instant(at), due))
    };
    let is_open = provider.exchanges("turn/start").next().is_some();
    if is_open
        && provider.faulty < at
        && at < life.ended
        && due < provider.stopping
        && session.is_plain()
        && !is_asked()
    {
        let is_told = session.notices("session/closed").any(|it| (provider.opened..due).contains(&it.at));
        let is_excused = || {
            session.is_hindered(view.instant(at), due) || session.has_harm(&[Harm::Error], life.began, due)
        };
        view.judge(CLOSED, due, is_told, is_excused, || {
            format!("the provider of {name} was given up, and the caller was not told")
        });
    }
}
