//! What the runtime says to the sandbox service, and when.

use super::journey::Journey;
use super::outcomes::{LAUNCH, PATIENCE};
use crate::invariants::view::{Harm, NEVER, RUNS, View, items, quote, text};
use serde_json::{Value, json};
use sessim_world::trace::EventKind;
use std::collections::BTreeMap;
use std::time::Duration;

/// The longest pause between two tries.
const PAUSE_MAX: Duration = Duration::from_secs(2);

/// One try of a call.
pub(super) struct Try {
    pub at: usize,
    pub call: Value,
}

impl Try {
    pub fn epoch(&self) -> u64 {
        self.call["fence"][0].as_u64().unwrap_or_default()
    }
}

/// The tries that went out in one write, which is all but those of large calls.
pub(super) fn tries(view: &View) -> Vec<Try> {
    let parsed = view.events.iter().enumerate().filter_map(|(at, event)| match &event.kind {
        EventKind::TcpWrite { text, error: None, .. } if super::is_runtimes(event) => {
            Some(Try { at, call: serde_json::from_slice(text).ok()? })
        }
        _ => None,
    });
    parsed.filter(|it| it.call.get("fence").is_some()).collect()
}

pub(super) fn judge(view: &View, tries: &[Try], journeys: &[Journey]) {
    let (mut firsts, mut latest) = (BTreeMap::new(), BTreeMap::<&str, &Try>::new());
    for it in tries {
        let Some(runtime) = view.life_of(view.events[it.at].process.id, it.at) else { continue };
        let (sandbox, op) = (text(&it.call["sandbox"]), text(&it.call["op"]));
        let first: &Try = firsts.entry((sandbox, it.epoch(), it.call["fence"][1].as_u64())).or_insert(it);
        let is_numbered = first.call == it.call
            && latest.insert(sandbox, it).is_none_or(|last| {
                let is_same_link = last.call["run"] == it.call["run"] && last.at > runtime.began;
                last.epoch() + u64::from(!is_same_link) <= it.epoch()
            });
        view.judge(
            PATIENCE,
            it.at,
            is_numbered,
            || view.has_harm(&[Harm::Forgery], RUNS, "", 0, it.at),
            || {
                format!(
                    "{op} in {sandbox} has the number {}, so a late try of an earlier call could undo it",
                    it.call["fence"]
                )
            },
        );
        if first.at < it.at {
            let (took, limit) =
                (view.elapsed(first.at, it.at), runtime.duration("runs", "link_timeout", 30_000));
            let is_slowed = || {
                let mut troubles = view.troubles(RUNS, "", first.at, it.at);
                troubles.any(|it| it.harm == Harm::Forgery || it.harm == Harm::Wait && !it.is_freeze_in(RUNS))
            };
            view.judge(PATIENCE, it.at, took <= limit, is_slowed, || {
                format!("{op} in {sandbox} was still repeated after {took:?} of its {limit:?}")
            });
        }
    }
    for journey in journeys {
        let own = Vec::from_iter(
            tries.iter().filter(|it| it.call["run"] == journey.id() && journey.call.spans(it.at)),
        );
        judge_silence(view, journey, &own);
        own.iter().filter(|it| it.call["op"] == "exec").for_each(|exec| judge_command(view, journey, exec));
    }
}

/// However silent the service is, a run that waits for its provider calls again or ends.
fn judge_silence(view: &View, journey: &Journey, own: &[&Try]) {
    let (call, runtime) = (journey.call, &view.lives[journey.call.runtime]);
    let silence = runtime.duration("runs", "link_silence", 10_000);
    // Once the provider has ended, the run lets a comparison of logins finish.
    let limit = silence + PAUSE_MAX.max(runtime.duration("runs", "lock_timeout", 30_000));
    for (place, wait) in own.iter().enumerate().filter(|(_, it)| it.call["op"] == "wait") {
        let (next, due) = (own.get(place + 1).map_or(call.ended, |it| it.at), view.after(wait.at, limit));
        let is_brief = wait.call["patience_ms"]
            .as_u64()
            .is_some_and(|ms| ms <= 1 || Duration::from_millis(ms) < silence);
        let is_hindered = || view.troubles(RUNS, "", call.asked, due).any(|it| !it.is_freeze_in(RUNS));
        view.judge(PATIENCE, next.min(due), is_brief && (next < due || due == NEVER), is_hindered, || {
            format!("{call} waited on one connection for longer than its `link_silence` of {silence:?}")
        });
    }
}

fn judge_command(view: &View, journey: &Journey, exec: &Try) {
    let (call, default) = (journey.call, json!(["codex", "exec", "--skip-git-repo-check", "--"]));
    let command = view.lives[call.runtime].settings["runs"].get("command").unwrap_or(&default);
    let prompt = text(&call.params["prompt"]);
    let holds = items(&exec.call["command"]).split_last().is_some_and(|(last, start)| {
        start == items(command) && exec.call["stdin"].as_str() == (last == "-").then_some(prompt)
    });
    view.require(LAUNCH, exec.at, holds, || {
        format!("{call} has the prompt {}, and its command is not {command} with that", quote(prompt))
    });
}
