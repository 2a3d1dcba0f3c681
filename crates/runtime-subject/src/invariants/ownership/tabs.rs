//! What the UI is asked to show is what the caller asked for, and the caller hears what the UI shows.

use super::causes::has_rival;
use super::observed::SPAWN_TOKEN;
use super::scene::Scene;
use crate::invariants::view::{Call, Callback, NULL, items, show, text};
use serde_json::Value;

rules! {
    Model "MODEL-tabs" "The UI is asked for the tabs and views that the caller wants, and the caller hears what it has.";
    COMMAND "command" "A terminal gets `terminal_args` and starts no background server. An owner's resumes its thread, in its account.",
    VIEW "view" "A new tab is revealed, a toggle changes the view, and only a session's own terminal is shown as its chat.",
    LISTING "listing" "Panes are listed as the UI has them, and a settled one has its session's mark.",
}

pub(super) fn judge(scene: &Scene) {
    let view = scene.view;
    view.callbacks
        .iter()
        .filter(|it| it.method == "ui/open-terminal")
        .for_each(|it| judge_command(scene, it));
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

fn judge_command(scene: &Scene, opening: &Callback) {
    let (view, env, command) = (scene.view, &opening.params["env"], items(&opening.params["command"]));
    let Some(runtime) = view.runtime_at(opening.at) else { return };
    let has = |words: [&str; 2]| command.windows(2).any(|window| window == words);
    // A session's own model and effort take the place of the default ones.
    let defaults = items(&runtime.settings["ownership"]["terminal_args"]);
    let is_once = |start: &str| {
        let count = |words: &[Value]| words.iter().filter(|word| text(word).starts_with(start)).count();
        count(defaults) != 1 || count(command) == 1
    };
    let lease =
        scene.all_during(opening.at, opening.at).map(|it| &it.lease).find(|it| env[SPAWN_TOKEN] == it.token);
    let holds = has(["-c", "features.daemon_auto_start=false"])
        && is_once("-m")
        && is_once("model_reasoning_effort=")
        && lease.is_none_or(|it| {
            it.thread().is_none_or(|thread| has(["resume", thread])) && env["CODEX_HOME"] == it.home.account
        });
    view.require(COMMAND, opening.at, holds, || {
        let owner = lease.map_or(String::new(), |lease| format!(" for {lease}"));
        format!("the UI was asked{owner} to run {} with {}", opening.params["command"], show(env))
    });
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
    let complaint = match () {
        () if *shown == "chat" && !is_owner => Some("the pane is not the session's"),
        () if (*shown == "chat" || !is_launch) && !is_asked("ui/set-view", shown) => {
            Some("the UI was not told")
        }
        () if !is_launch => {
            panes.iter().all(|pane| pane["view"] == *shown).then_some("that was its view before")
        }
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

fn judge_listing(scene: &Scene, call: &Call) {
    let (view, listed) = (scene.view, items(&call.result["panes"]));
    let is_same = |(told, has): (&Value, &Value)| {
        ["pane", "tab", "pty", "handle", "view", "revealed"].iter().all(|key| told[key] == has[key])
    };
    let is_whole = asked(scene, call, "ui/list-panes").iter().any(|it| {
        let panes = items(&it.result["panes"]);
        panes.len() == listed.len() && listed.iter().zip(panes).all(is_same)
    });
    let is_marked = |pane: &Value| {
        pane["binding"]["state"] != "settled"
            || pane["mark"]["session"] == pane["binding"]["session"] && pane["agent"] == "codex"
    };
    let is_excused = || {
        scene.is_hindered(call.asked, call.ended)
            || scene.is_ui_odd(call.ended)
            || has_rival(scene, call)
            || scene.is_checking(call)
    };
    view.judge(LISTING, call.ended, is_whole && listed.iter().all(is_marked), is_excused, || {
        let flaw =
            if is_whole { "a settled pane lacks its mark or its agent" } else { "the UI has other panes" };
        format!("{call} gave {}, and {flaw}", show(&call.result["panes"]))
    });
}
