//! What the user's keys and the runtime's own do to a terminal.

use super::{DRAFT, KEYS, PROMPT, PROOF, SHELL};
use crate::invariants::ownership::causes::{REQUESTS, has_rival};
use crate::invariants::ownership::scene::Scene;
use crate::invariants::view::{Call, Harm, Life, PANES, quote, text, within};
use sessim_world::trace::{Event, EventKind};
use std::time::Duration;

pub(super) fn judge_keys(scene: &Scene, call: &Call) {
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

pub(super) fn judge_prompt(scene: &Scene, call: &Call) {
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
        .filter(|it| {
            it.overlaps(call.asked, call.ended)
                || (it.asked < call.asked && (it.method == "type" || !it.is_ok()))
        })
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

pub(super) fn judge_enter(scene: &Scene, call: &Call) {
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

pub(super) fn judge_proofs(scene: &Scene, terminal: &Life) {
    let view = scene.view;
    for note in terminal.notes.iter().filter(|it| it.name.starts_with("tui.") && it.name != "tui.started") {
        let is_harm = note.name == "tui.interrupted" || text(&note.data["text"]).starts_with("/status");
        let since = view.before(note.at, Duration::from_secs(1));
        let is_excused = || {
            let mut open =
                view.calls.iter().filter(|call| call.overlaps(since, note.at) && call.is(REQUESTS));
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

pub(super) fn judge_drafts(scene: &Scene, terminal: &Life) {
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
