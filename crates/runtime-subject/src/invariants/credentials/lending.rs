//! What a provider that shares the user's login gets when it refreshes.

use super::files::{Files, Node};
use super::journey::{Journey, is_changed_by_user};
use super::lock::{has_foreign_lock, may_be_outrun};
use super::login::{Login, refresh_token, tokens};
use super::logins::LENT;
use crate::invariants::view::{RUNS, View, text};
use sessim_world::trace::Stream;

/// The user's file is the only store, so a later login in the sandbox comes home first, and the provider has the user's.
pub(super) fn judge_start(view: &View, files: &Files, journey: &Journey) {
    let (call, began) = (journey.call, journey.agent.began);
    let (theirs, ours) = (journey.sandbox_login(), journey.users_login(files));
    let bytes = |path: &str, at: usize| files.at(path, at).map(|it| &*it.bytes);
    let is_others = |(at, _): &(usize, _)| view.events[*at].actor.as_deref() != Some(call.id);
    if files.changes(&ours, call.asked, began).any(is_others)
        || is_changed_by_user(view, files, &theirs, call.asked, began)
    {
        return;
    }
    let (found, held) = (Login::of(bytes(&theirs, call.asked)), Login::of(bytes(&ours, began)));
    let is_recovering = || view.notices.iter().any(|it| it.name == "run/recovered" && call.spans(it.at));
    let holds =
        bytes(&theirs, began) == bytes(&ours, began) && (found.objection(&held).is_some() || is_recovering());
    view.judge(LENT, began, holds, || view.is_hindered(RUNS, "", call.asked, began), || {
        format!("{call} found {found} in its sandbox, and began with another login than the user's newest, {held}")
    });
}

/// Judges an `agent` whose one change to its login is one refresh.
pub(super) fn judge(view: &View, files: &Files, journey: &Journey) {
    let (call, agent) = (journey.call, journey.agent);
    let mut changes =
        journey.acts.iter().filter(|act| **act == "refresh" || act.to_string().contains("home"));
    if changes.next().is_none_or(|act| act != "refresh")
        || changes.next().is_some()
        || journey.may_have_other_acts(view, files)
    {
        return;
    }
    let (theirs, ours) = (journey.sandbox_login(), journey.users_login(files));
    let Some((given, spent)) = files
        .at(&theirs, agent.began)
        .and_then(|it| Some((Login::of(Some(&it.bytes)), refresh_token(&it.bytes)?)))
    else {
        return;
    };
    let is_owners = |node: Option<&Node>| Login::of(node.map(|it| &*it.bytes)).has_owner_of(&given);
    let token_of = |node: Option<&Node>| refresh_token(&node?.bytes);
    let later = files.changes(&ours, agent.began, agent.ended).map(|(_, node)| node.as_ref());
    let held = Vec::from_iter([files.at(&ours, agent.began)].into_iter().chain(later));
    let asked = view.callbacks.iter().find(|it| {
        it.method == "login/refresh" && agent.is_alive_at(it.at) && text(&it.params["file"]).ends_with(&ours)
    });
    let is_renewed_by_caller = asked.filter(|it| it.answered < agent.ended).is_some_and(|it| {
        token_of(files.at(&ours, it.answered)).is_some_and(|token| token != spent)
            && files.changes(&ours, it.answered, agent.ended).next().is_none()
            && view
                .callbacks
                .iter()
                .filter(|it| it.method == "login/refresh" && agent.is_alive_at(it.at))
                .count()
                == 1
    });

    let mut writes = files.changes(&theirs, agent.began, agent.ended);
    let is_rewritten = || {
        files
            .changes(&theirs, agent.began, agent.ended)
            .any(|(at, _)| view.events[*at].process.id != agent.label.id)
    };
    let complaint = match writes.find_map(|(_, node)| token_of(node.as_ref())) {
        Some(lent) if lent == spent => {
            let is_unrenewed = held.iter().all(|it| token_of(*it).as_ref() == Some(&spent));
            let is_renewed = held.iter().all(|it| token_of(*it).is_some_and(|it| it != spent));
            (is_renewed || is_renewed_by_caller || is_unrenewed && asked.is_none())
                .then_some("got its own spent token back")
        }
        Some(lent) => {
            let is_users = held.iter().any(|it| {
                let last = files
                    .changes(&theirs, agent.began, agent.ended)
                    .filter_map(|(_, node)| node.as_ref())
                    .last();
                let is_lent = |token: &String| last.is_some_and(|last| tokens(&last.bytes).contains(token));
                is_owners(*it)
                    && token_of(*it).as_ref() == Some(&lent)
                    && it.is_some_and(|it| tokens(&it.bytes).iter().all(is_lent))
            });
            (!is_users).then_some("was lent a token that is not its user's")
        }
        None if journey.written(view, Stream::Stderr).contains("Failed to refresh") => {
            let is_unanswered = view.callbacks.iter().any(|it| {
                it.method == "login/refresh"
                    && it.at < agent.ended
                    && it.answered > agent.began
                    && (it.result.is_null() || it.answered > view.settled(it.at))
            });
            let has_cause = !held.iter().all(|it| is_owners(*it))
                || is_unanswered
                || may_be_outrun(view, call)
                || has_foreign_lock(view, files, call.asked, agent.ended);
            (!has_cause).then_some("was refused new tokens for no cause")
        }
        None => return,
    };
    view.judge(
        LENT,
        agent.ended,
        complaint.is_none(),
        || is_rewritten() || view.is_hindered(RUNS, "", call.asked, agent.ended),
        || format!("the provider of {call} {}", complaint.unwrap_or_default()),
    );
}
