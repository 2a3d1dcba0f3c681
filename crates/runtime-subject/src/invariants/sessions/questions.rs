//! A provider's requests reach the caller, and each gets one answer or is withdrawn.

use super::session::{Provider, Session};
use super::turns::{QUESTION, WITHDRAWN};
use crate::invariants::view::{Callback, NEVER, Said, show, text, within};

/// A request is void from `void` on. By the time that the runtime has heard so, the caller has too.
fn judge_closure(session: &Session, provider: &Provider, question: &Said, callback: &Callback, void: usize) {
    let (view, life, id) = (session.view, provider.life, &question.data["id"]);
    let answers = Vec::from_iter(
        within(&life.input, question.at, NEVER)
            .iter()
            .filter(|it| it.name.is_empty() && it.data["id"] == *id),
    );
    let is_reused =
        life.output.iter().any(|it| it.at != question.at && !it.name.is_empty() && it.data["id"] == *id);
    let is_resolved = life.sent("serverRequest/resolved").any(|it| it.data["params"]["requestId"] == *id);
    let is_heard = void < provider.heard && provider.heard < life.ended;
    let complaint = match answers[..] {
        [_, _, ..] if !is_reused => Some("was answered twice"),
        [answer] if answer.data.get("result").is_some() && !callback.error.is_null() => {
            Some("got a result for the caller's error")
        }
        _ if is_heard && callback.answered.min(callback.cancelled) > provider.heard => {
            Some("is void, and the caller is still asked")
        }
        [] if is_heard && !is_resolved && callback.cancelled < provider.heard => {
            Some("was cancelled, and got no refusal")
        }
        _ => None,
    };
    let at = provider.heard.max(question.at);
    view.judge(
        WITHDRAWN,
        at,
        complaint.is_none(),
        || session.is_hindered(question.at, at),
        || format!("{} of {}'s provider {}", question.name, session.name, complaint.unwrap_or_default()),
    );
}

pub(super) fn judge(session: &Session, provider: &Provider) {
    let (view, name, life) = (session.view, session.name, provider.life);
    let mut callbacks = Vec::from_iter(
        session.callbacks.iter().filter(|it| (life.began..provider.runtime.ended).contains(&it.at)),
    );
    for question in life.output.iter().filter(|it| !it.name.is_empty() && !it.data["id"].is_null()) {
        let (id, params) = (&question.data["id"], &question.data["params"]);
        let resolved = life
            .sent("serverRequest/resolved")
            .find(|it| it.at > question.at && it.data["params"]["requestId"] == *id);
        let turn = provider
            .turns
            .get(text(&params["turnId"]))
            .filter(|turn| turn.told_started != NEVER && turn.told_ended > question.at);
        let void = resolved
            .map_or(NEVER, |it| it.at)
            .min(turn.map_or(NEVER, |turn| turn.completed.min(turn.told_ended)));
        let place = callbacks.iter().position(|it| {
            it.at > question.at && it.params["method"] == question.name && it.params["params"] == *params
        });
        let due = view.settled(question.at);
        let is_moot = |due: usize| void.min(provider.broken) < due || session.is_hindered(question.at, due);
        view.judge(
            QUESTION,
            due,
            place.is_some_and(|place| callbacks[place].at < due),
            || is_moot(due),
            || format!("{} of {name}'s provider did not reach the caller at once", question.name),
        );
        let Some(callback) = place.map(|place| callbacks.remove(place)) else { continue };
        judge_closure(session, provider, question, callback, void);
        if callback.answered < callback.cancelled {
            let due = view.settled(callback.answered);
            let answer = within(&life.input, callback.answered, due)
                .iter()
                .find(|it| it.name.is_empty() && it.data["id"] == *id);
            let is_too_large = || {
                let frame = serde_json::json!({ "id": id, "result": callback.result }).to_string();
                callback.result.to_string().len() > provider.runtime.size("sessions", "prompt_limit", 1 << 20)
                    || frame.len()
                        > super::frame_limit(
                            &provider.runtime.settings["sessions"],
                            &provider.life.label.name,
                        )
            };
            let holds = answer.is_some_and(|it| {
                if is_too_large() {
                    it.data["result"].is_null()
                } else {
                    it.data["result"] == *callback.result
                }
            });
            let is_overtaken = || {
                callback.cancelled != NEVER
                    || provider.broken < due
                    || session.is_hindered(question.at, due)
                    || (void < due && answer.is_none_or(|it| it.data["result"].is_null()))
            };
            view.judge(QUESTION, due, holds, is_overtaken, || {
                format!(
                    "the caller answered {} with {}, and the provider of {name} got {}",
                    question.name,
                    show(callback.result),
                    answer.map_or("nothing".to_owned(), |it| show(it.data))
                )
            });
        }
        if callback.cancelled != NEVER {
            let is_ending = turn.is_some_and(|turn| turn.told_ended < view.settled(callback.cancelled));
            view.require(
                WITHDRAWN,
                callback.cancelled,
                void.min(provider.broken) < callback.cancelled || is_ending,
                || {
                    format!(
                        "{} was cancelled, though the provider of {name} still waits for its answer",
                        question.name
                    )
                },
            );
        } else if callback.answered == NEVER && (void < provider.heard || provider.dismissed < view.shutdown)
        {
            let (since, known) = if void < provider.heard {
                (void, void)
            } else {
                (provider.dismissed, provider.drained(view))
            };
            let due = view.settled(since).max(known);
            let is_moot = || provider.runtime.ended < due || session.is_hindered(since, due);
            view.judge(WITHDRAWN, due, false, is_moot, || {
                format!(
                    "the caller is still asked {}, though the provider of {name} no longer waits for that",
                    question.name
                )
            });
        }
    }
}
