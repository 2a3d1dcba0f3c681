//! Nothing is left: the subject exits, what it started ends with it, and tasks do not pile up.

use super::answers::is_rightly_waiting;
use super::history::{History, Life};
use super::ruling::Ruling;
use crate::messages::SLEEPER;
use crate::subject::stock::NOTHING_LEFT;
use serde_json::Value;
use sessim_fakes::codex::HELPER_ARGS;
use sessim_world::trace::EventKind;
use std::collections::BTreeSet;

/// Comes just before the shutdown. It has the `actors` of the subject's tasks, and the number of its `timers`.
pub(crate) const TASKS_NOTE: &str = "sessim.tasks";

pub(super) fn judge(history: &History, ruling: &mut Ruling) {
    let (Some(shutdown), Some(end)) = (history.shutdown, history.end) else { return };
    for server in history.lives.values().filter(|life| life.root == Some(life.label.id)) {
        let mut requests = history.requests.iter().filter(|request| request.served_by == server.label.id);
        let name = &server.label.name;
        match server.ended {
            _ if server.tampered.is_some() => ruling.excuse(NOTHING_LEFT),
            // An unanswered request is keeping it alive, and the rule about answers reports that.
            None if requests.any(|request| request.replies.is_empty()) => ruling.excuse(NOTHING_LEFT),
            None if is_rightly_waiting(history, server, end) => ruling.excuse(NOTHING_LEFT),
            None => {
                ruling.judge(NOTHING_LEFT, end, Some(format!("{name} did not exit when its stdin closed")));
            }
            Some((_, status)) if !status.success() => ruling.excuse(NOTHING_LEFT),
            Some(_) => {
                let tasks = piled_up_tasks(history, server, shutdown).map(|complaint| (shutdown, complaint));
                let (at, complaint) = orphan(history, server, end).map(|it| (end, it)).or(tasks).unzip();
                ruling.judge(NOTHING_LEFT, at.unwrap_or(end), complaint);
            }
        }
    }
}

fn orphan(history: &History, server: &Life, end: usize) -> Option<String> {
    // A pty is meant to outlive its opener, and a process that a fault started or froze is not the subject's leak.
    let is_ordered_to_stay = |life: &Life| match &history.events[life.began].kind {
        EventKind::Spawn { args, .. } => *args == HELPER_ARGS,
        _ => false,
    };
    let is_left = |life: &&Life| {
        life.root == server.root
            && life.is_alive_at(end)
            && !life.is_on_a_pty
            && !life.label.runs(SLEEPER)
            && !is_ordered_to_stay(life)
            && life.tampered.is_none()
    };
    let left = history.lives.values().find(is_left)?.label;
    Some(format!("{} has exited, and left {} (pid {}) running", server.label.name, left.name, left.id.pid))
}

/// A first prompt may start tasks for good, and so may one for each session, process or timer. Any more
/// grow with the number of prompts.
fn piled_up_tasks(history: &History, server: &Life, shutdown: usize) -> Option<String> {
    let note = match &history.events[shutdown.checked_sub(1)?].kind {
        EventKind::Note { name, data } if name == TASKS_NOTE && server.is_alive_at(shutdown) => data,
        _ => return None,
    };
    let actors = BTreeSet::from_iter(note["actors"].as_array()?.iter().filter_map(Value::as_str));
    let prompts = history.requests.iter().filter(|it| it.served_by == server.label.id && it.prompt.is_some());
    let kept = Vec::from_iter(prompts.filter(|it| !it.replies.is_empty() && actors.contains(it.id)));
    let sessions = BTreeSet::from_iter(kept.iter().map(|request| {
        request.prompt.and_then(|prompt| prompt.session.as_ref()).map(|key| request.params[key].to_string())
    }));
    let processes =
        history.lives.values().filter(|life| life.root == server.root && life.is_alive_at(shutdown));
    let allowed = sessions.len() + processes.count() + note["timers"].as_u64()? as usize;
    (kept.len() > allowed)
        .then(|| format!("tasks pile up: {} prompts have been answered, and each still has one", kept.len()))
}
