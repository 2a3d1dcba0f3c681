//! What a restart must know is on disk first. A crash shows the lack only if it falls in between.

use super::session::Session;
use crate::invariants::view::{Harm, NULL, Stored, View, items, text};
use sessim_world::trace::EventKind;
use std::collections::BTreeMap;

rules! {
    Model "MODEL-ahead" "A session's record runs ahead of what is done for it, so that a crash at any moment loses nothing and repeats nothing.";
    SPAWN "spawn" "A provider's token is in the record before the provider starts, its pid before it is spoken to, and both until it has ended.",
    SENDING "sending" "A prompt is recorded as `sending` before it is written, and the caller hears of its fate before the record moves on.",
    TOLD "told" "What an answer says of a thread, its options, a prompt or a stop is in the record by then. Only prompts past `kept_prompts` leave it.",
}

/// The name that a record's path stands for.
pub(super) fn key_of(path: &str) -> Vec<u8> {
    let mut parts = path.rsplit('/').next().unwrap_or_default().trim_end_matches(".json").split('%');
    let mut key = Vec::from(parts.next().unwrap_or_default());
    for (hex, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        key.extend(u8::from_str_radix(hex, 16).into_iter().chain(rest.bytes()));
    }
    key
}

pub(super) fn judge(view: &View, sessions: &[Session]) {
    let runtimes = view.lives.iter().filter(|life| life.label.runs("runtime") && !sessions.is_empty());
    let stored = Vec::from_iter(runtimes.flat_map(|life| view.stored(life, "store/sessions/")));
    let mut by_key = BTreeMap::<_, Vec<&Stored>>::new();
    stored.iter().for_each(|version| by_key.entry(key_of(version.path)).or_default().push(version));
    for session in sessions {
        judge_session(session, by_key.remove(session.name.as_bytes()).unwrap_or_default());
    }
}

fn judge_session(session: &Session, versions: Vec<&Stored>) {
    let (view, name) = (session.view, session.name);
    super::records::judge(session, &versions);
    let record = |at: usize| versions.iter().rfind(|it| it.at < at).map_or(&NULL, |it| it.record());
    let status = |at: usize, message: &str| {
        let prompt = items(&record(at)["prompts"]).iter().rfind(|it| it["message"] == message);
        prompt.map_or("absent", |it| text(&it["status"]))
    };
    let is_forged = |at: usize| session.has_harm(&[Harm::Forgery], 0, at);
    for provider in &session.providers {
        let (life, token) = (provider.life, provider.life.env.get("SESSIM_SPAWN_TOKEN"));
        let holds = token.is_some_and(|token| record(life.began)["spawn"]["token"] == **token);
        view.judge(
            SPAWN,
            life.began,
            holds,
            || is_forged(life.began),
            || format!("a provider was started for {name} with no record by which a restart would find it"),
        );
        for prompt in life.exchanges.iter().filter(|it| it.is_prompt()) {
            let actor = &view.events[prompt.at].actor;
            let mut own = view
                .between(life.began, prompt.at)
                .iter()
                .rev()
                .filter(|it| actor.is_some() && it.actor == *actor);
            let flush = own.find_map(|it| match &it.kind {
                EventKind::FileSync { error, .. } => Some(error),
                _ => None,
            });
            view.require(SENDING, prompt.at, flush.is_none_or(Option::is_none), || {
                format!("{} of {name} was sent, though its record could not be flushed", prompt.message())
            });
            let (message, status) = (prompt.message(), status(prompt.at, prompt.message()));
            view.judge(SENDING, prompt.at, status == "sending", || is_forged(prompt.at), || {
                format!("{message} of {name} was sent while recorded as {status}, so after a crash it could be sent again")
            });
        }
    }
    for call in session.calls(&["open-session", "prompt"]) {
        let holds = match (call.result["thread"].as_str(), call.result["message"].as_str()) {
            (Some(thread), _) => versions.is_empty() || record(call.ended)["thread"] == thread,
            (_, Some(message)) if call.result["status"] == "queued" => {
                versions.iter().rev().any(|it| it.at < call.ended && status(it.at + 1, message) == "queued")
            }
            _ => continue,
        };
        // A refused steer goes back to the queue even if that cannot be recorded.
        let is_excused = || {
            is_forged(call.ended)
                || call.method == "prompt" && session.has_harm(&[Harm::Error], 0, call.ended)
        };
        view.judge(TOLD, call.ended, holds, is_excused, || {
            format!("{call} gave {}, which the record of {name} does not have", call.result)
        });
    }
}
