//! What the UI is asked to show is what the caller asked for, and the caller hears what the UI shows.

mod command;
mod listing;

use super::causes::has_rival;
use super::observed::{SPAWN_TOKEN, Status};
use super::scene::Scene;
use crate::invariants::view::{Call, Callback, NEVER, NULL, items, text};
use command::judge_command;
use listing::judge_listing;
use serde_json::Value;

rules! {
    Model "MODEL-tabs" "The UI is asked for the tabs and views that the caller wants, and the caller hears what it has.";
    COMMAND "command" "A terminal gets `terminal_command` and `terminal_args`, and starts no background server. An owner's resumes its thread, in its account and workspace.",
    VIEW "view" "A new tab is revealed, a toggle changes the view, and only a session's own terminal is shown as its chat. Only an owner's tab is closed, and a failed launch's always is. Each runtime has an id of its own.",
    LISTING "listing" "Panes are listed as the UI has them, with the binding, mark, launch token and agent that their leases give them.",
}

pub(super) fn judge(scene: &Scene) {
    let view = scene.view;
    for callback in &view.callbacks {
        match callback.method {
            "ui/open-terminal" => {
                judge_command(scene, callback);
                judge_failed_launch(scene, callback);
            }
            "ui/close-terminal" => judge_closing(scene, callback),
            _ => {}
        }
    }
    judge_runtime_ids(scene);
    for call in view.calls.iter().filter(|call| call.is_ok()) {
        match call.method {
            "launch-tab" | "toggle-view" => judge_view(scene, call),
            "list-panes" => judge_listing(scene, call),
            _ => {}
        }
    }
}

fn asked<'a>(scene: &Scene<'a>, call: &Call, method: &'static str) -> Vec<&'a Callback<'a>> {
    scene.view.callbacks.iter().filter(|it| it.method == method && call.spans(it.at)).collect()
}

fn judge_view(scene: &Scene, call: &Call) {
    let (view, shown, is_launch) = (scene.view, &call.result["view"], call.method == "launch-tab");
    let name = if is_launch { &call.result["pane"] } else { &call.params["pane"] };
    let (opened, listings) = (asked(scene, call, "ui/open-terminal"), asked(scene, call, "ui/list-panes"));
    let listed = listings.iter().flat_map(|it| items(&it.result["panes"]));
    let panes =
        Vec::from_iter(opened.iter().map(|it| it.result).chain(listed).filter(|pane| pane["pane"] == *name));
    let pane = panes.first().copied().unwrap_or(&NULL);
    let is_asked = |method, view: &Value| {
        asked(scene, call, method)
            .iter()
            .any(|it| it.params["tab"] == pane["tab"] && it.params["view"] == *view)
    };
    let is_owner = scene
        .during(call.session, call.asked, call.ended)
        .any(|it| it.lease.takes_keys() && it.lease.place().is_some_and(|place| pane["pty"] == place.pty));
    let wants_chat = call.params["view"] == "chat" && call.result["ready"] == true;
    let is_plain = || {
        scene
            .terminals(text(&pane["pty"]), call.asked, call.ended)
            .any(|it| scene.is_plain(it, it.began, call.ended))
    };
    let is_loading = || {
        let mut terminals = scene.terminals(text(&pane["pty"]), call.asked, call.ended);
        terminals
            .any(|it| it.orders.is_empty() && scene.loading_time(it) > view.elapsed(it.began, call.ended))
    };
    let complaint = match () {
        () if *shown == "chat" && !is_owner => Some("the pane is not the session's"),
        () if (*shown == "chat" || !is_launch) && !is_asked("ui/set-view", shown) => {
            Some("the UI was not told")
        }
        () if !is_launch => {
            panes.iter().all(|pane| pane["view"] == *shown).then_some("that was its view before")
        }
        () if !opened.iter().any(|it| {
            text(&it.params["workspace"]).ends_with(text(&call.params["workspace"]).trim_end_matches('/'))
        }) =>
        {
            Some("the tab is in another workspace")
        }
        () if call.result["ready"] == true && is_loading() => Some("Codex was still loading"),
        () if !is_asked("ui/reveal", &NULL) => Some("the tab was never revealed"),
        () if wants_chat != (*shown == "chat" || call.result["reason"].is_string()) => {
            Some("the other view was asked for")
        }
        () if call.result["ready"] == false && is_plain() => Some("Codex was ready"),
        () => None,
    };
    let is_excused =
        || scene.is_hindered(call.asked, call.ended) || scene.is_ui_odd(call.ended) || has_rival(scene, call);
    view.judge(VIEW, call.ended, complaint.is_none(), is_excused, || {
        format!("{call} gave {}, though {}", call.result, complaint.unwrap_or_default())
    });
}

fn judge_closing(scene: &Scene, closing: &Callback) {
    let view = scene.view;
    let earlier = || view.callbacks.iter().filter(|it| it.answered < closing.at);
    let Some(pane) = earlier()
        .flat_map(|it| items(&it.result["panes"]))
        .rfind(|it| it["handle"] == closing.params["handle"])
    else {
        return view.judge(
            VIEW,
            closing.at,
            false,
            || scene.is_forged(closing.at),
            || {
                format!(
                    "the UI was asked to close {}, a handle that it never listed",
                    closing.params["handle"]
                )
            },
        );
    };
    let was_owners = scene.all_during(0, closing.at).any(|it| {
        let is_closable =
            it.lease.status == Status::Live || it.lease.stage.as_deref() == Some("manual-recovery");
        is_closable && it.lease.is_on(text(&pane["pty"]))
    });
    let is_launched =
        view.lives.iter().any(|it| it.pty == pane["pty"].as_str() && it.env.contains_key(SPAWN_TOKEN));
    view.judge(
        VIEW,
        closing.at,
        was_owners || is_launched,
        || scene.is_forged(closing.at),
        || format!("the UI was asked to close pane {}, where no owner ever ran", pane["pane"]),
    );
}

fn judge_failed_launch(scene: &Scene, opening: &Callback) {
    let (view, pane) = (scene.view, opening.result);
    let own = || {
        scene
            .all_during(opening.at, NEVER - 1)
            .filter(|it| opening.params["env"][SPAWN_TOKEN] == it.lease.token)
    };
    let end = own().find(|it| it.lease.status != Status::Reserved);
    let Some(end) = end.filter(|it| it.lease.status == Status::Released && !pane.is_null()) else { return };
    let asked = |method: &'static str| {
        view.callbacks.iter().filter(move |it| it.method == method && (opening.at..end.from).contains(&it.at))
    };
    let is_gone = asked("ui/list-panes")
        .next_back()
        .is_some_and(|it| items(&it.result["panes"]).iter().all(|listed| listed["pty"] != pane["pty"]));
    view.judge(
        VIEW,
        end.from,
        is_gone || asked("ui/close-terminal").next().is_some(),
        || scene.is_hindered(opening.at, end.from) || scene.is_ui_odd(end.from),
        || format!("the launch in pane {} failed, and its tab was left open", pane["pane"]),
    );
}

fn judge_runtime_ids(scene: &Scene) {
    let view = scene.view;
    // A runtime's last call may be read just after the next one has started.
    let calls =
        Vec::from_iter(view.callbacks.iter().filter(|it| it.method.starts_with("ui/")).filter_map(|it| {
            let runtime = view.runtime_at(it.at).filter(|runtime| runtime.began < view.instant(it.at))?;
            Some((it, runtime.began))
        }));
    for ((earlier, its_runtime), (call, runtime)) in calls.iter().zip(calls.iter().skip(1)) {
        let (old, new) = (&earlier.params["runtime"], &call.params["runtime"]);
        view.judge(
            VIEW,
            call.at,
            (old == new) == (its_runtime == runtime),
            || scene.is_forged(call.at),
            || format!("{} has the runtime id {new}, and the call before it had {old}", call.method),
        );
    }
}
