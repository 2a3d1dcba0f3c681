//! Each error about a lease or a pane is one that the leases, the terminals and the UI give a cause for.

mod deadlines;
mod operations;

use super::observed::{SPAWN_TOKEN, Status};
use super::scene::{Scene, Version};
use crate::invariants::view::{Call, Harm, Life, PANES, Trouble, show, text};
use std::collections::BTreeSet;
use std::time::Duration;

rules! {
    Model "MODEL-owner-errors" "A request about a lease or a pane fails only for a cause, and an operation runs once.";
    CAUSE "cause" "An error has its cause in the leases, a terminal, the UI, another request or a fault at that time. A wait that fails has lasted as long as its setting says.",
    OPERATION "operation" "A repeated operation gets its first outcome, also after a restart, and another request with its id is refused.",
}

pub(super) const REQUESTS: &[&str] = &[
    "adopt",
    "commit-owner",
    "handoff",
    "get-owner",
    "recover-owner",
    "launch-tab",
    "toggle-view",
    "list-panes",
    "reload-panes",
    "type",
    "terminal-prompt",
    "report-agent",
    "terminal-status",
    "wait-idle",
    "wait-exit",
    "close-terminal",
];
/// The errors by which a lease refuses any request about its session.
const OF_LEASES: [&str; 5] =
    ["conflict", "reconciling", "ownership-unknown", "operation-conflict", "stale-fence"];
/// What changes nothing about a lease or a terminal.
const LOOKS: [&str; 7] =
    ["get-owner", "list-panes", "terminal-status", "wait-idle", "wait-exit", "session-status", "interrupt"];
const INPUT_MAX: usize = 1 << 20;

pub(super) fn judge(scene: &Scene) {
    let view = scene.view;
    for call in view
        .calls
        .iter()
        .filter(|call| call.is_answered() && (call.is(REQUESTS) || OF_LEASES.contains(&call.code())))
    {
        if call.params["operation"].is_string() && operations::judge_repeat(scene, call) {
            continue;
        }
        let is_excused = || {
            // KILL ends a frozen process too.
            let is_in_the_way = |it: &Trouble| {
                it.harm != Harm::Death && !(call.code() == "stop-failed" && it.is_freeze_in(PANES))
            };
            view.troubles(PANES, "", call.asked, call.ended).any(is_in_the_way)
                || view.has_harm(&[Harm::Forgery], PANES, "", 0, call.ended)
        };
        view.judge(CAUSE, call.ended, call.is_ok() || has_cause(scene, call), is_excused, || {
            format!(
                "{call} failed with {}, and nothing that happened gives a cause for that",
                show(call.error)
            )
        });
        deadlines::judge(scene, call);
        judge_other_provider(scene, call);
        if is_invalid(call) {
            view.require(CAUSE, call.ended, matches!(call.code(), "bad-request" | "too-large"), || {
                format!("{call} was not refused for its {}", show(call.params))
            });
        }
    }
}

/// Whether it is the session's own reservation, which an earlier request gave up with nothing running.
fn is_superseded_by(scene: &Scene, version: &Version, call: &Call) -> bool {
    let (view, lease) = (scene.view, &version.lease);
    let is_over =
        view.calls.iter().any(|it| Some(it.id) == version.actor && it.ended < view.instant(call.asked));
    let has_carrier = view
        .lives
        .iter()
        .any(|life| life.overlaps(call.asked, call.ended) && life.env.get(SPAWN_TOKEN) == Some(&lease.token));
    call.method == "open-session"
        && lease.session == call.session
        && lease.status == Status::Reserved
        && lease.place().is_none()
        && is_over
        && !has_carrier
}

/// Whether it has a thread that is no UUID, too long a text, or a prompt that Codex would take for keys or a command.
fn is_invalid(call: &Call) -> bool {
    let prompt = text(&call.params["text"]).replace("\r\n", "\n");
    let is_key = |char: char| char.is_control() && !"\n\t".contains(char);
    match call.method {
        "adopt" => call.params["thread"].as_str().is_some_and(|it| {
            !it.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                || it.contains(|char: char| !char.is_ascii_hexdigit() && char != '-')
        }),
        "type" | "terminal-prompt" if text(&call.params["text"]).len() > INPUT_MAX => true,
        "terminal-prompt" => {
            prompt.trim().chars().next().is_none_or(|first| "/!".contains(first))
                || prompt.trim().contains(is_key)
        }
        _ => false,
    }
}

/// The requests that had this one's operation id before it ended.
pub(super) fn namesakes<'a>(scene: &Scene<'a>, call: &Call) -> Vec<&'a Call<'a>> {
    let (view, id) = (scene.view, &call.params["operation"]);
    view.calls
        .iter()
        .filter(|it| {
            id.is_string()
                && it.asked != call.asked
                && it.asked < call.ended
                && it.session == call.session
                && it.params["operation"] == *id
        })
        .collect()
}

/// The other requests of that time that may have changed the session's lease or typed into its pane.
fn rivals<'a>(scene: &Scene<'a>, call: &Call) -> impl Iterator<Item = &'a Call<'a>> {
    let is_owners =
        |it: &Call| it.is(REQUESTS) || (it.session == call.session && !it.method.starts_with("cell-"));
    scene.view.calls.iter().filter(move |it| it.races(call) && is_owners(it) && !it.is(&LOOKS))
}

pub(super) fn has_rival(scene: &Scene, call: &Call) -> bool {
    rivals(scene, call).next().is_some()
}

/// Prompts take turns, so one is not in another's way.
fn has_rival_for_keys(scene: &Scene, call: &Call) -> bool {
    rivals(scene, call).any(|it| it.method != "terminal-prompt" || call.method != it.method)
}

fn judge_other_provider(scene: &Scene, call: &Call) {
    let is_opened = |it: &Call| {
        it.method == "open-session"
            && it.session == call.session
            && it.is_ok()
            && it.ended < call.asked
            && it.params["provider"] != "codex"
    };
    if call.is(&["adopt", "launch-tab"]) && !is_invalid(call) && scene.view.calls.iter().any(is_opened) {
        scene.view.judge(
            CAUSE,
            call.ended,
            call.code() == "not-codex",
            || scene.is_hindered(0, call.ended),
            || format!("{call} was not refused as being for another provider's session"),
        );
    }
}

fn has_cause<'a>(scene: &Scene<'a>, call: &Call<'a>) -> bool {
    let (view, session, from, to) = (scene.view, call.session, call.asked, call.ended);
    let own = || scene.during(session, from, to);
    let named = call.params["pane"].as_str();
    let mut ptys = BTreeSet::<&str>::from_iter(named);
    let is_places = |pty: &&str| {
        named.is_none() && own().any(|it| it.lease.place().is_some_and(|place| place.pty == **pty))
    };
    ptys.extend(view.lives.iter().filter_map(|life| life.pty).filter(is_places));
    let opened = view.callbacks.iter().filter(|it| {
        it.method == "ui/open-terminal" && call.spans(it.at) && call.is(&["handoff", "launch-tab"])
    });
    ptys.extend(opened.filter_map(|it| it.result["pty"].as_str()));
    let terminals = Vec::from_iter(ptys.iter().flat_map(|pty| scene.terminals(pty, from, to)));
    let is_launch = call.is(&["handoff", "launch-tab"]);
    let has_come_or_gone = || {
        terminals.iter().any(|it| (it.began > from && !is_launch) || it.ended < to) || terminals.is_empty()
    };
    let is_odd =
        || has_come_or_gone() || !terminals.iter().all(|it| scene.is_plain(it, from.max(it.began), to));
    let threads = || {
        let reported = view
            .calls
            .iter()
            .filter(|it| it.asked < to && it.method == "report-agent")
            .filter_map(|it| it.params["thread"].as_str());
        let recorded = view
            .calls
            .iter()
            .filter(|it| it.session == session && it.asked < to)
            .filter_map(|it| it.result["thread"].as_str());
        let shown = terminals.iter().flat_map(|it| scene.threads(it, to));
        let linked = scene.during(session, 0, to).filter_map(|it| it.lease.thread());
        BTreeSet::<String>::from_iter(
            shown
                .chain(reported)
                .chain(recorded)
                .chain(call.params["thread"].as_str())
                .map(str::to_owned)
                .chain(linked.map(str::to_owned)),
        )
    };
    let is_rivalled = || has_rival(scene, call);
    let is_held = |it: &Version| {
        let is_ours = it.actor == Some(call.id)
            || own().any(|mine| {
                mine.actor == Some(call.id)
                    && mine.lease.token == it.lease.token
                    && mine.lease.status == Status::Reserved
                    && mine.before.as_ref().is_none_or(|before| before.token != mine.lease.token)
            });
        let is_on_pane = it.lease.place().is_some_and(|place| ptys.contains(place.pty.as_str()));
        !it.lease.is_free()
            && !is_ours
            && (it.lease.session == session
                || is_on_pane
                || it.lease.thread().is_some_and(|thread| threads().contains(thread)))
    };
    let is_open = |pty: &str| {
        view.lives.iter().any(|it: &Life| {
            it.pty == Some(pty)
                && it.began < from
                && to < it.ended
                && view.parent(it).is_some_and(|parent| parent.pty.is_none())
                && it.signals.is_empty()
        })
    };
    let has_launched_native = || {
        view.lives.iter().any(|it| it.session == session && it.pty.is_none() && it.overlaps(from, to))
            || view.failed_spawns.iter().any(|at| call.spans(*at))
    };
    // A proof takes its time even with a Codex that answers at once.
    let is_impatient = |(key, least_ms): (&str, u64)| {
        let limit = view.lives[call.runtime].duration("ownership", key, least_ms);
        limit < Duration::from_millis(least_ms) && limit <= view.elapsed(view.lives[call.runtime].began, to)
    };
    let waits = [("proof_timeout", 1500), ("ready_timeout", 1000), ("identity_timeout", 200)];
    match call.code() {
        "reconciling" | "no-terminal" if is_way_out(scene, call) => false,
        "proof-failed" | "not-ready" | "prompt-unconfirmed" | "no-agent-process" | "reconciling"
            if waits.into_iter().any(is_impatient) =>
        {
            true
        }
        "bad-request" => text(&call.error["message"]).starts_with(call.method) || is_invalid(call),
        "too-large" => text(&call.params["text"]).len() > INPUT_MAX,
        "not-codex" => true,
        "conflict" => {
            let moves_opencode = |first: &Call| {
                first.params["provider"] != "codex"
                    && call.params["workspace"].is_string()
                    && first.params["workspace"] != call.params["workspace"]
            };
            let changes_thread = call.method == "open-session"
                && view.calls.iter().any(|it| {
                    it.session == session
                        && it.asked < to
                        && (it.params["provider"] != call.params["provider"] || moves_opencode(it))
                        && it.is(&["open-session", "adopt", "toggle-view", "launch-tab"])
                });
            let is_steady = call.is(&["type", "terminal-prompt"])
                && scene
                    .all_during(from, to)
                    .filter(|it| is_held(it))
                    .all(|it| it.lease.takes_keys() && it.from < view.instant(from));
            let is_held = |it: &Version| is_held(it) && !is_superseded_by(scene, it, call);
            (!is_steady && scene.all_during(from, to).any(is_held))
                || is_rivalled()
                || changes_thread
                || scene.is_checking(call)
                || scene.has_failed_operation(0, to) && scene.all_during(from, to).any(is_held)
        }
        "stale-fence" => {
            call.method == "commit-owner"
                || is_rivalled()
                || own().any(|it| it.from > from && it.actor != Some(call.id))
                || scene.is_checking(call)
        }
        "operation-conflict" => {
            view.calls.iter().any(|it| it.method == "handoff" && it.session == session && it.races(call))
        }
        "reconciling" | "ownership-unknown" => {
            let held = || {
                scene
                    .all_during(from, to)
                    .filter(|it| !it.lease.is_free() && (it.lease.session == session || named.is_some()))
            };
            let is_asked_to_check = call.method == "recover-owner";
            held().any(|it| {
                (scene.may_be_lost(&it.lease, from) || scene.may_be_lost(&it.lease, to))
                    && (it.lease.stage.is_some() || is_asked_to_check || scene.is_ui_odd(to))
            }) || (!is_asked_to_check && scene.is_checking(call))
                || is_rivalled()
                || is_asked_to_check && has_come_or_gone()
        }
        "no-record" => {
            // A write that landed and reported an error need not count.
            let is_in_doubt = |it: &Version| scene.has_failed_operation(it.from, view.settled(it.from));
            scene.lease_at(session, from).is_none()
                || scene.during(session, 0, from).all(is_in_doubt)
                || own().any(|it| it.from >= view.instant(from))
                || scene.is_checking(call)
        }
        "no-terminal" => scene.steady_owner(session, view.instant(from), to).is_none() || is_rivalled(),
        "no-rollout" => {
            !own().all(|it| it.lease.thread().is_some_and(|thread| scene.has_rollout(thread, from)))
        }
        "no-pane" | "pty-failed" => {
            ptys.is_empty() || !ptys.iter().all(|pty| is_open(pty)) || scene.is_ui_odd(to)
        }
        "ui-failed" => {
            view.callbacks.iter().any(|it| {
                it.method.starts_with("ui/") && call.spans(it.at) && (it.result.is_null() || it.answered > to)
            }) || scene.is_ui_odd(to)
        }
        // A process that was never recorded can be stopped only by closing its pane.
        "stop-failed" => {
            own().any(|it| it.lease.status == Status::Reserved && it.lease.process().is_none())
                && view.callbacks.iter().any(|it| {
                    matches!(it.method, "ui/close-terminal" | "ui/list-panes")
                        && call.spans(it.at)
                        && it.result.is_null()
                })
        }
        "no-agent-process" | "process-changed" => {
            has_come_or_gone()
                || terminals.len() > 1
                || is_odd() && terminals.iter().any(|it| !it.label.runs("codex"))
        }
        "wrong-thread" => {
            threads().len() > 1
                || has_come_or_gone()
                || is_rivalled()
                || has_launched_native()
                || scene
                    .during(session, 0, to)
                    .any(|it| it.lease.thread().is_none() && !it.lease.is_adopted())
        }
        "proof-failed" | "not-ready" | "input-busy" | "prompt-unconfirmed" => {
            let lacks_rollout = || {
                call.params["account"].is_string()
                    || threads().iter().any(|thread| !scene.has_rollout(thread, from))
                        && (is_launch || call.params["thread"].is_string() || threads().len() > 1)
            };
            is_odd() || has_rival_for_keys(scene, call) || lacks_rollout() || scene.is_checking(call)
        }
        "pin-mismatch" => {
            view.lives[call.runtime].settings["sessions"]["providers"]["codex"]["sha256"].is_string()
        }
        // The rules for sessions ask why a provider failed.
        "provider-exited" | "provider-refused" | "timeout" | "stopped" | "spawn-failed"
        | "malformed-frame" | "frame-too-large" | "bad-reply" | "backlog" => {
            call.method == "handoff" && has_launched_native()
        }
        _ => false,
    }
}

/// Whether it closes a terminal in manual recovery, which nothing but a failure to stop it may refuse.
fn is_way_out(scene: &Scene, call: &Call) -> bool {
    let is_abandoned = |it: &Version| {
        it.lease.stage.as_deref() == Some("manual-recovery") && it.lease.kind() == Some("terminal")
    };
    let since = scene.view.instant(call.asked).saturating_sub(1);
    call.method == "close-terminal"
        && scene.lease_at(call.session, since).is_some()
        && scene.during(call.session, since, call.ended).all(is_abandoned)
        && !scene.has_failed_write(call.ended)
}
