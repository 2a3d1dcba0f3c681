//! What an answer says of a session's process, turn and prompts is so.

use super::providers::{STATUS, kind_of};
use super::session::{Provider, Session};
use crate::invariants::view::{Call, Harm, items, show, text};

/// How a provider differs from what the request that was answered with it asked for.
fn mismatch(call: &Call, provider: &Provider) -> Option<String> {
    let opening = provider.exchanges("thread/start").chain(provider.exchanges("thread/resume")).next()?;
    let (model, cwd) = (&opening.params["model"], text(&opening.params["cwd"]));
    let mut env = call.params["env"].as_object().into_iter().flatten();
    if call.params["model"].is_string() && *model != call.params["model"] {
        Some(format!("its provider has the model {model}"))
    } else if !cwd.ends_with(text(&call.params["workspace"])) {
        Some(format!("its provider works in {cwd}"))
    } else if call.method == "restore" && provider.life.began < call.asked {
        Some("that process is not new".to_owned())
    } else {
        let lacking = env.find(|(key, value)| provider.life.env.get(*key).is_none_or(|got| *value != got));
        lacking.map(|(key, _)| format!("its provider lacks {key}"))
    }
}

pub(super) fn judge(session: &Session, call: &Call) {
    let (view, result) = (session.view, call.result);
    let is_status = call.method == "session-status";
    let has_just_failed = |it: &Provider| {
        result["pid"] == it.life.label.id.pid
            && it.opened < it.faulty
            && (view.instant(call.ended).max(call.asked)..call.ended).contains(&it.faulty)
    };
    // Another request may replace the provider while this answer is on its way, and so may a waiting prompt.
    let may_be_stale = is_status
        || session.calls(&["restore", "open-session"]).any(|other| other.races(call))
        || session.providers.iter().any(has_just_failed)
        || session.has_harm(&[Harm::Wait], call.ended - 1, call.ended);
    let from = if may_be_stale { view.instant(call.asked) } else { call.ended };
    let is_known_gone = |it: &Provider| {
        it.until < call.asked
            || (it.drained(view) < call.asked && !session.has_harm(&[Harm::Wait], it.dismissed, call.ended))
    };
    let mut complaint = None;
    if let Some(provider) = session
        .sound_provider(from, call.ended)
        .filter(|it| !is_status || !session.has_harm(&[Harm::Wait], it.opened, call.ended))
    {
        let open = provider.turns.iter().find(|(_, turn)| turn.is_open_for_caller(call.asked, call.ended));
        let active = provider.turns.get(text(&result["active_turn"]));
        if result["pid"] != provider.life.label.id.pid
            || result["running"] == false
            || is_status && result["provider"] != kind_of(provider)
            || result["thread"] != *provider.thread()
        {
            complaint =
                Some(format!("pid {} has the thread {} open", provider.life.label.id.pid, provider.thread()));
        } else if let Some((id, _)) = open.filter(|_| active.is_none()) {
            complaint = Some(format!("the turn {id} is running"));
        } else if result["active_turn"].is_string() && active.is_none_or(|turn| turn.told_ended < call.asked)
        {
            complaint = Some("that turn is not running".to_owned());
        } else if !session.calls(&["open-session"]).any(|other| other.races(call)) {
            complaint = mismatch(call, provider);
        }
    } else if (result["pid"].is_u64() || result["running"] == true)
        && session.providers.iter().all(|it| it.life.began > call.ended || is_known_gone(it))
    {
        complaint = Some("it has no provider".to_owned());
    }
    let kept = view.lives[call.runtime].size("sessions", "kept_prompts", 256);
    if is_status && session.calls(&["prompt"]).filter(|it| it.asked < call.ended).count() <= kept {
        let is_reused = |prompt: &Call| {
            session.notices("prompt/undelivered").any(|it| it.data["message"] == prompt.result["message"])
        };
        let is_listed = |prompt: &Call| {
            items(&result["prompts"]).iter().any(|it| {
                it["message"] == prompt.result["message"]
                    && it["status"] != "queued"
                    && (it["turn"].is_null() || it["turn"] == prompt.result["turn"] || is_reused(prompt))
            })
        };
        let mut taken =
            session.calls(&["prompt"]).filter(|it| it.ended < call.asked && it.result["turn"].is_string());
        complaint =
            complaint.or(taken.find(|prompt| !is_listed(prompt)).map(|prompt| format!("{prompt} was sent")));
    }
    view.judge(
        STATUS,
        call.ended,
        complaint.is_none(),
        || session.has_harm(&[Harm::Forgery], 0, call.ended),
        || format!("{call} gave {}, though {}", show(result), complaint.unwrap_or_default()),
    );
}
