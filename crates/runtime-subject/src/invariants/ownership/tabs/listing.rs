//! The answer to `list-panes`.

use super::{LISTING, asked};
use crate::invariants::ownership::causes::has_rival;
use crate::invariants::ownership::observed::SPAWN_TOKEN;
use crate::invariants::ownership::scene::Scene;
use crate::invariants::view::{Call, NULL, items, show, text};
use serde_json::Value;

pub(super) fn judge_listing(scene: &Scene, call: &Call) {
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
