//! The mode with which a file comes home.

use super::edits::MODE;
use super::files::{Files, Node, are_alike};
use super::journey::{Folder, Journey, is_changed_by_user};
use crate::invariants::view::{Harm, RUNS, View};

/// The rights that a sandbox keeps, and that its agent can take away.
const TRAVELLING: u32 = 0o155;

fn expected(users: Option<&Node>, sent: Option<&Node>, left: &Node) -> u32 {
    let Some(users) = users else { return left.mode & 0o755 };
    let taken = sent.map_or(0, |sent| sent.mode & !left.mode & TRAVELLING);
    let kept = users.mode & !taken;
    match (kept & 0o100 != 0, left.mode & 0o100 != 0) {
        _ if taken == 0 && are_alike(sent, Some(left)) => users.mode,
        (false, true) => kept | (kept & 0o444) >> 2,
        (true, false) => kept & !0o111,
        _ => kept,
    }
}

/// Judges the files of a run that succeeded, where nobody else has touched them since its provider ended.
pub(super) fn judge(view: &View, files: &Files, journey: &Journey, folder: &Folder) {
    let (call, agent) = (journey.call, journey.agent);
    if call.result["status"] != "succeeded" {
        return;
    }
    for (name, left) in folder.left.iter().filter(|(_, left)| !left.is_link) {
        let (path, sent) = (format!("{}/{name}", folder.local), folder.sent.get(name));
        let (users, held) = (files.at(&path, agent.ended), files.at(&path, call.ended));
        let is_others = |(at, _): &(usize, _)| view.events[*at].actor.as_deref() != Some(call.id);
        let is_tampered = |(from, to): (usize, usize)| {
            let paths = files.paths(&format!("{}/", journey.sandbox));
            paths.iter().any(|path| path.ends_with(name) && is_changed_by_user(view, files, path, from, to))
        };
        let Some(held) = held.filter(|held| held.is_like(left) && users.is_none_or(|it| !it.is_link)) else {
            continue;
        };
        if files.changes(&path, agent.ended, call.ended).any(is_others)
            || [(call.asked, agent.began), (agent.ended, call.ended)].into_iter().any(is_tampered)
        {
            continue;
        }
        let due = expected(users, sent, left);
        view.judge(MODE, call.ended, held.mode == due, || view.has_harm(&[Harm::Forgery], RUNS, "", call.asked, call.ended), || {
            format!("the agent of {call} left {name} at mode {:04o}, and it came home at {:04o}, not {due:04o}", left.mode, held.mode)
        });
    }
}
