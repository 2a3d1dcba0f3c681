//! What the UI is asked to show is what the caller asked for, and the caller hears what the UI shows.

use super::causes::has_rival;
use super::observed::{SPAWN_TOKEN, Status};
use super::scene::Scene;
use crate::invariants::view::{Call, Callback, NEVER, NULL, items, show, text};
use serde_json::Value;

rules! {
    Model "MODEL-tabs" "The UI is asked for the tabs and views that the caller wants, and the caller hears what it has.";
    COMMAND "command" "A terminal gets `terminal_command` and `terminal_args`, and starts no background server. An owner's resumes its thread, in its account and workspace.",
    VIEW "view" "A new tab is revealed, a toggle changes the view, and only a session's own terminal is shown as its chat. Only an owner's tab is closed, and a failed launch's always is. Each runtime has an id of its own.",
    LISTING "listing" "Panes are listed as the UI has them, with the binding, mark, launch token and agent that their leases give them.",
}

pub(super) fn judge(scene: &Scene) {
    let view = scene.view;
    let mut last: Option<&Callback> = None;
    for callback in view.callbacks.iter().filter(|it| it.method.starts_with("ui/")) {
        match callback.method {
            "ui/open-terminal" => {
                judge_command(scene, callback);
                judge_failed_launch(scene, callback);
            }
            "ui/close-terminal" => judge_closing(scene, callback),
            _ => {}
        }
        if let Some((earlier, runtime)) = last.replace(callback).zip(view.runtime_at(callback.at)) {
            let is_same = earlier.params["runtime"] == callback.params["runtime"];
            view.judge(
                VIEW,
                callback.at,
                is_same == (runtime.began < earlier.at),
                || scene.is_hindered(earlier.at, earlier.at) || scene.is_forged(callback.at),
                || {
                    format!(
                        "{} has the runtime id {}, after {}",
                        callback.method, callback.params["runtime"], earlier.params["runtime"]
                    )
                },
            );
        }
    }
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
    let settings = &runtime.settings["ownership"];
    let lease =
        scene.all_during(opening.at, opening.at).map(|it| &it.lease).find(|it| env[SPAWN_TOKEN] == it.token);
    let holds = has(["-c", "features.daemon_auto_start=false"])
        && command.starts_with(items(&settings["terminal_command"]))
        && keeps_defaults(items(&settings["terminal_args"]), command)
        && env["CODEX_HOME"].is_string()
        && lease.is_none_or(|it| {
            it.thread().is_none_or(|thread| has(["resume", thread]))
                && env["CODEX_HOME"] == it.home.account
                && (opening.params["workspace"] == it.record["home"]["workspace"]
                    || has_moved(scene, &it.session))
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

fn judge_listing(scene: &Scene, call: &Call) {
    let (view, listed) = (scene.view, items(&call.result["panes"]));
    let is_same = |(told, has): (&Value, &Value)| {
        ["pane", "tab", "leaf", "pty", "incarnation", "handle", "view", "revealed"]
            .iter()
            .all(|key| told[key] == has[key])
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
    for pane in listed {
        let flaw = flaw_of_pane(scene, call, pane);
        view.judge(LISTING, call.ended, flaw.is_none(), is_excused, || {
            format!(
                "{call} gave pane {} the wrong {}: {}",
                pane["pane"],
                flaw.unwrap_or_default(),
                show(&pane[flaw.unwrap_or_default()])
            )
        });
    }
    view.judge(LISTING, call.ended, is_whole && listed.iter().all(is_marked), is_excused, || {
        let flaw =
            if is_whole { "a settled pane lacks its mark or its agent" } else { "the UI has other panes" };
        format!("{call} gave {}, and {flaw}", show(&call.result["panes"]))
    });
}

/// The field of a listed pane that the leases contradict.
fn flaw_of_pane(scene: &Scene, call: &Call, pane: &Value) -> Option<&'static str> {
    let (view, pty, began) = (scene.view, text(&pane["pty"]), scene.view.lives[call.runtime].began);
    let earlier = |method: &'static str| {
        view.calls.iter().filter(move |it| it.method == method && it.overlaps(began, call.ended))
    };
    let opening =
        view.callbacks.iter().rfind(|it| it.at > began && it.result["incarnation"] == pane["incarnation"]);
    let token = opening.map_or(&NULL, |it| &it.params["env"][SPAWN_TOKEN]);
    let was_leased = scene.all_during(0, call.ended).any(|it| it.lease.is_on(pty));
    let reports = Vec::from_iter(earlier("report-agent").filter(|it| it.params["pane"] == pane["pane"]));
    let has_agent = match reports.first() {
        None => Some(pane["binding"]["state"] == "settled"),
        Some(it) => (it.is_ok() && it.ended < call.asked && !was_leased).then_some(true),
    };
    if has_agent.is_some_and(|it| it != (pane["agent"] == "codex")) {
        return Some("agent");
    }
    if !pane["launch_token"].is_null() && pane["launch_token"] != *token {
        return Some("launch_token");
    }
    let since = view.instant(call.asked).saturating_sub(1);
    let mut owners = scene.leases.keys().filter_map(|session| scene.steady_owner(session, since, call.ended));
    let (lease, _) =
        owners.find(|(it, _)| it.record["owner"]["place"]["incarnation"] == pane["incarnation"])?;
    let (mark, record) = (&pane["mark"], &lease.record);
    let is_marked = mark["thread"] == record["link"]["thread"]
        && mark["pane"] == record["owner"]["place"]["pane"]
        && ["account", "workspace"].iter().all(|key| mark[key] == record["home"][key]);
    match () {
        () if pane["binding"]["state"] != "settled" || pane["binding"]["session"] != lease.session => {
            Some("binding")
        }
        () if !is_marked => Some("mark"),
        () if *token == lease.token
            && pane["launch_token"].is_null()
            && earlier("reload-panes").next().is_none() =>
        {
            Some("launch_token")
        }
        () => None,
    }
}

/// Whether the session's record may have another workspace than its lease, which has the latest adoption's in full.
fn has_moved(scene: &Scene, session: &str) -> bool {
    let mut versions = scene.during(session, 0, NEVER - 1).map(|it| &it.lease);
    let Some(first) = versions.next() else { return false };
    !first.is_adopted()
        || versions.any(|it| it.record["home"]["workspace"] != first.record["home"]["workspace"])
        || scene.view.calls.iter().any(|it| it.session == session && it.method == "open-session")
}

/// The options on a command line, each as its name and value. A model has one name, however it is given.
fn options_of(words: &[Value]) -> Vec<(&str, &str)> {
    let (mut words, mut options) = (words.iter().map(text), Vec::new());
    while let Some(word) = words.next() {
        let (flag, value) = match word {
            "-m" | "--model" | "-c" | "--config" => (word, words.next().unwrap_or_default()),
            _ => word.split_once('=').unwrap_or((word, "")),
        };
        options.push(match flag {
            "-m" | "--model" => ("model", value),
            "-c" | "--config" => value.split_once('=').unwrap_or((value, "")),
            _ => (flag, value),
        });
    }
    options
}

/// Each default is given once, though a session's own model and effort take the place of the default ones.
fn keeps_defaults(defaults: &[Value], command: &[Value]) -> bool {
    let (defaults, given) = (options_of(defaults), options_of(command));
    defaults.iter().all(|default| {
        let count = |options: &[(&str, &str)]| options.iter().filter(|it| it.0 == default.0).count();
        let is_replaceable = matches!(default.0, "model" | "model_reasoning_effort");
        count(&defaults) > 1 || (count(&given) == 1 && (is_replaceable || given.contains(default)))
    })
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
    let was_owners = scene
        .all_during(0, closing.at)
        .any(|it| it.lease.status == Status::Live && it.lease.is_on(text(&pane["pty"])));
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
