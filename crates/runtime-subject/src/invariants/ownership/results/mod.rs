//! What a request about a lease or a pane says it did is what happened to the terminals.

mod activity;
mod input;
mod stops;

use super::causes::{has_rival, namesakes};
use super::observed::{Lease, Status};
use super::scene::Scene;
use crate::invariants::view::{Call, items, show, text};
use activity::{judge_activity, judge_exit};
use input::{judge_drafts, judge_enter, judge_keys, judge_prompt, judge_proofs};
use serde_json::Value;
use stops::{judge_close, judge_handoff, judge_signals};

rules! {
    Model "MODEL-terminals" "What a request about a lease or a pane says is so, and the runtime does nothing else to a terminal.";
    LEASE "lease" "A lease or a binding in an answer is one that was on disk.",
    KEYS "keys" "Keys that were accepted reached their pane, whole and in order.",
    PROMPT "prompt" "A terminal prompt runs on its session's thread or nowhere, and once and whole if it succeeds.",
    PROOF "proof" "A proof starts no turn, and interrupts none.",
    DRAFT "draft" "The runtime's Enter never sends what the user had left on the input line.",
    SHELL "shell" "A prompt gets no Enter once its Codex has exited, since a shell would run it.",
    ACTIVITY "activity" "A terminal is said to be busy, idle or gone only if it is, and a wait for it lasts as long as its setting says.",
    EXITED "exited" "The caller hears of an owner's exit only once it has exited, and whether a turn was running.",
    HANDOFF "handoff" "A handoff or a close shows the new owner and closes the old one's tab. One that fails tries to bring back an owner of the old kind.",
    SIGNAL "signal" "A terminal's Codex is stopped only for a handoff, a close or a failed launch, with TERM first and KILL when its time is up.",
}

pub(super) fn judge(scene: &Scene) {
    let view = scene.view;
    for call in view.calls.iter().filter(|call| call.is_answered() && namesakes(scene, call).is_empty()) {
        match call.method {
            "terminal-prompt" => {
                judge_prompt(scene, call);
                judge_enter(scene, call);
            }
            "handoff" => judge_handoff(scene, call),
            "close-terminal" => {
                judge_handoff(scene, call);
                judge_close(scene, call);
            }
            _ if !call.is_ok() => {}
            "type" => judge_keys(scene, call),
            "terminal-status" | "wait-idle" | "wait-exit" => judge_activity(scene, call),
            "commit-owner" => {
                let is_its = ["fence", "token"].iter().all(|key| call.result[key] == call.params[key]);
                view.require(LEASE, call.ended, is_its, || {
                    format!("{call} succeeded without the reservation's fence and token")
                });
            }
            "list-panes" => judge_bindings(scene, call),
            "recover-owner" => view.require(LEASE, call.ended, call.result["stage"] != "recovering", || {
                format!("{call} succeeded, and left the lease recovering")
            }),
            _ => {}
        }
        if call.result["token"].is_string() {
            // A write is on disk a little before the runtime knows.
            let holds = scene
                .during(call.session, view.instant(call.asked).saturating_sub(1), call.ended)
                .any(|it| is_view_of(call.result, &it.lease));
            view.judge(
                LEASE,
                call.ended,
                holds,
                || scene.is_hindered(call.asked, call.ended) || scene.has_failed_operation(0, call.ended),
                || format!("{call} gave {}, and the lease was never that", show(call.result)),
            );
        }
    }
    for terminal in view.lives.iter().filter(|life| life.pty.is_some() && life.label.runs("codex")) {
        judge_proofs(scene, terminal);
        judge_signals(scene, terminal);
        judge_drafts(scene, terminal);
    }
    view.notices.iter().filter(|it| it.name == "owner/exited").for_each(|notice| judge_exit(scene, notice));
}

fn judge_bindings(scene: &Scene, call: &Call) {
    let view = scene.view;
    for pane in items(&call.result["panes"]).iter().filter(|pane| !pane["binding"].is_null()) {
        let binding = &pane["binding"];
        let mut versions =
            scene.during(text(&binding["session"]), view.instant(call.asked).saturating_sub(1), call.ended);
        let holds = versions.any(|it| {
            let is_there = it.lease.status == Status::Live && it.lease.is_on(text(&pane["pty"]));
            it.lease.status != Status::Released
                && binding["fence"] == it.lease.fence
                && (is_there || binding["state"] == "claimed")
        });
        view.judge(
            LEASE,
            call.ended,
            holds,
            || has_rival(scene, call) || scene.is_checking(call),
            || format!("pane {} is bound as {binding}, and no lease holds it", pane["pane"]),
        );
    }
}

fn is_view_of(told: &Value, lease: &Lease) -> bool {
    let (owner, stored) = (&told["owner"], &lease.record["owner"]);
    // A runtime that starts after the clock was set reads another start time.
    ["session", "fence", "status", "stage", "token", "link"].iter().all(|key| told[key] == lease.record[key])
        && ["kind", "adopted", "place"].iter().all(|key| owner[key] == stored[key])
        && ["host", "pid", "token"].iter().all(|key| owner["identity"][key] == stored["identity"][key])
        && owner["identity"]["birth"].is_null()
}
