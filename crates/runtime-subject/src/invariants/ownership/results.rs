//! What a request about a lease or a pane says it did is what happened to the terminals.

use super::causes::{has_rival, namesakes};
use super::observed::{SPAWN_TOKEN, Status};
use super::scene::{SHOWING, Scene, Version};
use crate::invariants::view::{Call, Harm, Life, NEVER, PANES, Said, items, quote, show, text, within};

use sessim_world::process::Signal;
use sessim_world::trace::{Event, EventKind};
use std::time::Duration;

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
    SIGNAL "signal" "A terminal's Codex is stopped only for a handoff, a close or a failed launch, and with TERM first.",
}

pub(super) fn judge(scene: &Scene) {
    let view = scene.view;
    for call in view.calls.iter().filter(|call| call.is_answered() && namesakes(scene, call).is_empty()) {
        match call.method {
            "terminal-prompt" => {
                judge_prompt(scene, call);
                judge_enter(scene, call);
            }
            "handoff" | "close-terminal" => judge_handoff(scene, call),
            _ if !call.is_ok() => {}
            "type" => judge_keys(scene, call),
            "terminal-status" | "wait-idle" | "wait-exit" => judge_activity(scene, call),
            "list-panes" => judge_bindings(scene, call),
            "recover-owner" => view.require(LEASE, call.ended, call.result["stage"] != "recovering", || {
                format!("{call} succeeded, and left the lease recovering")
            }),
            _ => {}
        }
        if call.result["token"].is_string() {
            let is_it = |lease: &super::observed::Lease| {
                call.result["token"] == lease.token
                    && call.result["fence"] == lease.fence
                    && (call.result["status"] == "live") == (lease.status == Status::Live)
                    && call.result["session"] == lease.session
                    && call.result["stage"].as_str() == lease.stage.as_deref()
                    && call.result["link"]["thread"].as_str() == lease.thread()
                    && call.result["owner"]["place"]["pane"].as_str()
                        == lease.place().map(|place| place.pane.as_str())
                    && call.result["owner"]["identity"]["pid"].as_u64()
                        == lease.process().map(|owner| owner.pid.into())
                    && (lease.status != Status::Live
                        || lease.is_adopted() == (call.result["link"]["origin"] == "adopted"))
            };
            // A write is on disk a little before the runtime knows.
            let holds = scene
                .during(call.session, view.instant(call.asked).saturating_sub(1), call.ended)
                .any(|it| is_it(&it.lease));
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

fn judge_keys(scene: &Scene, call: &Call) {
    let mut typed = Vec::new();
    for event in scene
        .view
        .between(call.asked, call.ended)
        .iter()
        .filter(|event| event.actor.as_deref() == Some(call.id))
    {
        if let EventKind::PtyWrite { pty, text, error: None } = &event.kind
            && call.params["pane"] == **pty
        {
            typed.extend_from_slice(text);
        }
    }
    let wanted = text(&call.params["text"]);
    scene.view.judge(
        KEYS,
        call.ended,
        typed == wanted.as_bytes(),
        || scene.is_ui_odd(call.ended),
        || format!("{call} succeeded with {} bytes, and its pane got {}", wanted.len(), typed.len()),
    );
}

fn judge_prompt(scene: &Scene, call: &Call) {
    let (view, wanted) = (scene.view, text(&call.params["text"]).replace("\r\n", "\n"));
    let Some(lease) =
        scene.during(call.session, call.asked, call.ended).map(|it| &it.lease).find(|it| it.takes_keys())
    else {
        return;
    };
    let twins = view
        .calls
        .iter()
        .filter(|it| it.is(&["terminal-prompt", "type"]) && it.params["text"] == call.params["text"])
        .count();
    let terminals = Vec::from_iter(
        view.lives.iter().filter(|life| life.pty.is_some() && life.overlaps(call.asked, call.ended)),
    );
    let turns = Vec::from_iter(
        terminals
            .iter()
            .flat_map(|life| within(&life.notes, call.asked, call.ended))
            .filter(|it| it.name == "tui.turn" && it.data["text"] == wanted.trim()),
    );
    let stray = turns.iter().find(|turn| turn.data["thread"].as_str() != lease.thread());
    let complaint = match stray {
        Some(turn) => Some(format!("ran on the thread {}, which is not its session's", turn.data["thread"])),
        None if call.is_ok() && turns.len() != 1 => {
            Some(format!("succeeded, and Codex took it {} times", turns.len()))
        }
        None => None,
    };
    // The user may change the thread, or replace Codex, after the last look.
    let is_overtaken = || {
        terminals.iter().any(|it| {
            it.began > call.asked
                || !within(&it.orders, call.asked, call.ended).is_empty()
                || it.label.program.is_none()
        })
    };
    view.judge(
        PROMPT,
        call.ended,
        complaint.is_none(),
        || twins > 1 || is_overtaken(),
        || format!("{call} {}", complaint.unwrap_or_default()),
    );
}

fn judge_enter(scene: &Scene, call: &Call) {
    let view = scene.view;
    let own = (call.asked..)
        .zip(view.between(call.asked, call.ended))
        .filter(|(_, it)| it.actor.as_deref() == Some(call.id));
    let keys = Vec::from_iter(own.filter_map(|(at, event)| match &event.kind {
        EventKind::PtyWrite { pty, text, error: None } => Some((at, &**pty, &text[..])),
        _ => None,
    }));
    let [.., (pasted, _, paste), (at, pty, b"\r")] = keys[..] else { return };
    if paste.ends_with(b"/status\x1b[201~") {
        return;
    }
    // Codex may always exit between the last look and the key.
    let is_there = view
        .lives
        .iter()
        .any(|it| it.pty == Some(pty) && it.label.name == "codex" && it.overlaps(view.instant(at), at));
    view.judge(
        SHELL,
        at,
        is_there,
        || view.troubles(PANES, "", pasted, at).any(|it| it.harm != Harm::Death && it.operation != "rename"),
        || format!("{call} pressed Enter in {pty}, where Codex had exited"),
    );
}

fn judge_proofs(scene: &Scene, terminal: &Life) {
    let view = scene.view;
    for note in terminal.notes.iter().filter(|it| it.name.starts_with("tui.") && it.name != "tui.started") {
        let is_harm = note.name == "tui.interrupted" || text(&note.data["text"]).starts_with("/status");
        let since = view.before(note.at, Duration::from_secs(1));
        let is_excused = || {
            let mut open = view
                .calls
                .iter()
                .filter(|call| call.overlaps(since, note.at) && call.is(super::causes::REQUESTS));
            !scene.is_plain(terminal, terminal.began, note.at)
                || scene.is_troubled(since, note.at)
                || terminal.began >= since
                || open.any(|call| has_rival(scene, call))
        };
        view.judge(PROOF, note.at, !is_harm, is_excused, || {
            format!("the runtime's own keys had Codex do {} {}", note.name, quote(text(&note.data["text"])))
        });
    }
}

fn judge_drafts(scene: &Scene, terminal: &Life) {
    let view = scene.view;
    let typed =
        || view.calls.iter().filter(|it| it.method == "type" && it.params["pane"].as_str() == terminal.pty);
    for turn in terminal.notes("tui.turn") {
        let is_enter = |event: &&Event| matches!(&event.kind, EventKind::PtyWrite { pty, text, .. } if Some(&**pty) == terminal.pty && text.contains(&b'\r'));
        let actor =
            view.between(terminal.began, turn.at).iter().rfind(is_enter).and_then(|it| it.actor.as_deref());
        let Some(call) =
            view.calls.iter().find(|it| Some(it.id) == actor && it.spans(turn.at) && it.method != "type")
        else {
            continue;
        };
        let is_sent = |draft: &str| {
            draft.len() > 2
                && !draft.starts_with('/')
                && text(&turn.data["text"]).contains(draft)
                && !text(&call.params["text"]).contains(draft)
        };
        let draft = typed().rfind(|it| it.asked < turn.at && is_sent(text(&it.params["text"])));
        let is_excused = || {
            draft.is_some_and(|it| {
                it.ended > call.asked || it.asked < terminal.began || scene.is_troubled(it.asked, turn.at)
            })
        };
        view.judge(DRAFT, turn.at, draft.is_none(), is_excused, || {
            format!("{call} had Codex run {}, with the user's draft in it", quote(text(&turn.data["text"])))
        });
    }
}

fn judge_exit(scene: &Scene, notice: &Said) {
    let (view, session) = (scene.view, text(&notice.data["session"]));
    let owners = scene
        .during(session, 0, notice.at)
        .filter(|it| it.lease.status == Status::Live && it.lease.place().is_some());
    let Some(version) = owners
        .filter(|it| scene.owner(&it.lease, notice.at).is_none_or(|owner| owner.ended < notice.at))
        .last()
    else {
        return view.judge(
            EXITED,
            notice.at,
            false,
            || view.has_harm(&[Harm::Forgery], PANES, "", 0, notice.at),
            || {
                format!(
                    "the caller was told that the owner of {session} has exited, and no terminal owner has"
                )
            },
        );
    };
    let Some(owner) = scene.owner(&version.lease, notice.at) else { return };
    // The screen may also show an earlier Codex, or the tabs of a proof. An agent's own report overrules it.
    let is_on_screen = view.elapsed(owner.ended, notice.at).is_zero()
        && view.runtime_at(notice.at).is_some_and(|runtime| runtime.began < version.from)
        && owner.pty.is_some_and(|pty| scene.terminals(pty, 0, notice.at).count() == 1)
        && !view.calls.iter().any(|it| it.method == "report-agent" && it.asked < notice.at);
    let since = view.before(owner.ended, SHOWING);
    if let Some(is_working) =
        scene.is_working(owner, owner.ended - 1, owner.ended - 1).filter(|_| is_on_screen)
    {
        let is_excused = || {
            let is_clock_set =
                |event: &Event| matches!(&event.kind, EventKind::Note { name, .. } if name == "sessim.clock");
            scene.is_hindered(owner.began, notice.at)
                || view.between(0, notice.at).iter().any(is_clock_set)
                || scene.is_ui_odd(notice.at)
                || view.calls.iter().any(|it| {
                    it.is(super::causes::REQUESTS)
                        && it.method != "close-terminal"
                        && it.overlaps(since, notice.at)
                })
        };
        view.judge(EXITED, notice.at, notice.data["turn_lost"] == is_working, is_excused, || {
            format!(
                "the caller was told {}, and the owner was {}",
                notice.data,
                if is_working { "busy" } else { "idle" }
            )
        });
    }
}

fn judge_wait(scene: &Scene, call: &Call) {
    let (view, runtime) = (scene.view, &scene.view.lives[call.runtime]);
    let limit = match call.method {
        "wait-idle" if call.result["status"] != "idle" && call.result["status"] != "exited" => {
            runtime.duration("ownership", "idle_wait", 250)
        }
        "wait-exit" if call.result["exited"] != true => runtime.duration("ownership", "stop_timeout", 5000),
        _ => return,
    };
    let took = view.elapsed(call.asked, call.ended);
    let holds = call.result["status"].is_null() && took >= limit && took <= limit + SHOWING;
    view.judge(
        ACTIVITY,
        call.ended,
        holds,
        || took >= limit && scene.is_hindered(call.asked, call.ended),
        || format!("{call} gave {} after {took:?} of its {limit:?}", call.result),
    );
}

fn judge_activity(scene: &Scene, call: &Call) {
    judge_wait(scene, call);
    let (view, status) = (scene.view, text(&call.result["status"]));
    let has_exited = status == "exited" || call.result["exited"] == true;
    let Some((lease, owner)) = scene.steady_owner(call.session, view.instant(call.asked), call.ended) else {
        let is_dead =
            |it: &Version| scene.owner(&it.lease, call.asked).is_none_or(|owner| owner.ended < call.asked);
        let is_gone = scene.during(call.session, call.asked, call.ended).all(is_dead);
        return view.judge(
            ACTIVITY,
            call.ended,
            has_exited || !is_gone,
            || scene.has_failed_operation(0, call.ended),
            || format!("{call} gave {}, and the owner had exited", call.result),
        );
    };
    let reports = || {
        view.calls.iter().filter(|it| {
            it.method == "report-agent"
                && it.params["pane"].as_str() == owner.pty
                && it.asked < call.ended
                && it.params["state"].is_string()
        })
    };
    let settled = scene
        .during(call.session, 0, call.asked)
        .find(|it| it.lease.token == lease.token && it.lease.status == Status::Live)
        .map_or(NEVER, |it| it.from);
    let since = view.before(call.asked, SHOWING);
    let is_busy = match reports().next_back() {
        Some(report)
            if report.is_ok()
                && report.runtime == call.runtime
                && settled < report.asked
                && report.ended < call.asked
                && !view.calls.iter().any(|it| {
                    it.is(&["reload-panes", "recover-owner"]) && it.overlaps(report.asked, call.ended)
                }) =>
        {
            Some(report.params["state"] == "working")
        }
        None => scene.is_working(owner, call.asked, call.ended),
        _ => None,
    };
    let holds = !has_exited
        && (call.method == "wait-exit" || is_busy.is_none_or(|is_busy| is_busy != (status == "idle")));
    view.judge(
        ACTIVITY,
        call.ended,
        holds,
        || {
            scene.is_hindered(since, call.ended)
                || scene.is_ui_odd(call.ended)
                || has_rival(scene, call)
                || !owner.signals.is_empty()
        },
        || {
            let truth = is_busy.map_or("running", |is_busy| if is_busy { "busy" } else { "idle" });
            format!("{call} gave {}, and the owner is {truth}", call.result)
        },
    );
}

fn judge_bindings(scene: &Scene, call: &Call) {
    let view = scene.view;
    for pane in items(&call.result["panes"]).iter().filter(|pane| !pane["binding"].is_null()) {
        let binding = &pane["binding"];
        let mut versions =
            scene.during(text(&binding["session"]), view.instant(call.asked).saturating_sub(1), call.ended);
        let holds =
            versions.any(|it| it.lease.status != Status::Released && binding["fence"] == it.lease.fence);
        view.judge(
            LEASE,
            call.ended,
            holds,
            || has_rival(scene, call) || scene.is_checking(call),
            || format!("pane {} is bound as {binding}, and no lease holds it", pane["pane"]),
        );
    }
}

fn judge_handoff(scene: &Scene, call: &Call) {
    let (view, session) = (scene.view, call.session);
    let Some(before) = scene.lease_at(session, call.asked).filter(|it| it.status == Status::Live) else {
        return;
    };
    let Some(after) = scene.lease_at(session, call.ended) else { return };
    let mut launches = scene
        .during(session, call.asked, call.ended)
        .filter(|it| it.actor == Some(call.id) && it.lease.status == Status::Reserved);
    let kind = |it: &Version| it.lease.owner.as_ref().map(|owner| owner.kind.clone());
    if let Some((first, last)) =
        launches.next().zip(launches.last()).filter(|(first, last)| first.lease.token != last.lease.token)
    {
        view.require(HANDOFF, last.from, kind(first) != kind(last), || {
            format!("{call} failed, and tried the new kind of owner again in place of the old")
        });
    }
    let asked_ui = |method: &'static str| {
        view.callbacks.iter().filter(move |it| it.method == method && call.spans(it.at))
    };
    let is_replaced = after.token != before.token || after.status != Status::Live;
    let is_alive = scene.owner(before, call.asked).is_some_and(|owner| owner.ended > call.ended);
    let has_tab = before.place().is_some_and(|place| {
        let listing = asked_ui("ui/list-panes").next_back();
        let is_listed =
            listing.is_none_or(|it| items(&it.result["panes"]).iter().any(|pane| pane["pty"] == *place.pty));
        is_listed && asked_ui("ui/close-terminal").next().is_none()
    });
    let tries = || {
        scene
            .during(session, call.asked, call.ended)
            .filter(|it| it.from > call.asked && it.lease.status == Status::Reserved)
            .map(|it| &it.lease.token)
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    let is_only_copy = scene.owner(before, call.asked).is_some_and(|owner| {
        owner.label.runs("codex") && owner.signals.iter().any(|it| it.by.runs("runtime") && call.spans(it.at))
    }) && before
        .thread()
        .is_some_and(|thread| !scene.may_have_rollout(thread, call.ended));
    let is_revealed =
        after.place().is_none_or(|place| asked_ui("ui/reveal").any(|it| it.params["tab"] == *place.tab));
    let complaint = match call.method {
        "close-terminal" if call.is_ok() && (is_alive || !is_replaced) => {
            Some("succeeded, and the owner still holds the lease")
        }
        _ if !is_replaced => None,
        "handoff" if is_only_copy => Some("stopped an owner whose thread has no rollout to resume"),
        _ if has_tab && (call.is_ok() || call.method == "handoff") => Some("left the old owner's tab open"),
        "close-terminal"
            if call.is_ok()
                && before.thread().is_some_and(|thread| {
                    scene.has_rollout(thread, call.asked) && !text(&call.result["rollout"]).contains(thread)
                }) =>
        {
            Some("did not name the thread's rollout")
        }
        "close-terminal" => None,
        _ if call.is_ok() && !is_revealed => Some("never revealed the new owner's tab"),
        _ if call.is_ok()
            && after.place().is_none()
            && asked_ui("ui/focus-chat").all(|it| it.params["session"] != session) =>
        {
            Some("never focused the chat")
        }
        _ if !call.is_ok() && tries() == 1 && after.status == Status::Released => {
            Some("failed, and no owner of the old kind was started")
        }
        _ => None,
    };
    view.judge(
        HANDOFF,
        call.ended,
        complaint.is_none(),
        || {
            scene.is_hindered(call.asked, call.ended)
                || scene.is_ui_odd(call.ended)
                || has_rival(scene, call)
                || scene.is_checking(call)
        },
        || format!("{call} {}", complaint.unwrap_or_default()),
    );
}

fn judge_signals(scene: &Scene, terminal: &Life) {
    let view = scene.view;
    let mut signals = terminal.signals.iter().filter(|it| it.by.runs("runtime"));
    let Some(first) = signals.next() else { return };
    let is_wanted = scene.all_during(first.at, first.at).any(|it| {
        let is_its = it.lease.process() == Some(terminal.label.id)
            || terminal.env.get(SPAWN_TOKEN) == Some(&it.lease.token);
        let is_closed = view.calls.iter().any(|call| {
            call.method == "close-terminal" && call.session == it.lease.session && call.spans(first.at)
        });
        is_its
            && (it.lease.handoff.is_some()
                || is_closed
                || (it.lease.status == Status::Reserved && !it.lease.is_adopted()))
    });
    let grace = view
        .runtime_at(first.at)
        .map_or(Duration::ZERO, |runtime| runtime.duration("ownership", "kill_after", 2000));
    let is_gentle = first.signal == Signal::Term
        && signals
            .find(|it| it.signal == Signal::Kill)
            .is_none_or(|kill| view.elapsed(first.at, kill.at) >= grace);
    view.judge(
        SIGNAL,
        first.at,
        is_wanted && is_gentle,
        || {
            view.has_harm(
                &[Harm::Error, Harm::Forgery],
                PANES,
                "",
                view.before(first.at, grace * 2),
                first.at,
            )
        },
        || {
            format!(
                "the runtime sent {} to the Codex on pty {}, {}",
                first.signal.name(),
                terminal.pty.unwrap_or_default(),
                if is_wanted { "with no time to end by itself" } else { "and nobody had asked for that" }
            )
        },
    );
}
