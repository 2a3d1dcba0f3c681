//! What is written survives a power loss, whenever that might come.
//!
//! A power loss shows a missing flush only if it falls between that and the next. The operations show it always.

use super::view::{Areas, Harm, View};
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind};
use std::collections::{BTreeMap, BTreeSet};

rules! {
    Model "MODEL-disk" "What the runtime and the proxy put in place would survive a power loss at once, and is private.";
    CONTENTS "contents" "A file is written whole and flushed before it is renamed into place, so a record that is read is never torn.",
    NAME "name" "Its folder is flushed next, before the request is answered, and so is the parent of a new folder.",
    PRIVATE "private" "Only the user can read a stored record.",
}

#[derive(serde::Deserialize)]
struct Envelope {
    format: u32,
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn is_ours(event: &Event) -> bool {
    event.process.runs("runtime") || event.process.runs("proxy")
}

fn judge_wholeness(view: &View) {
    let mut torn = BTreeSet::new();
    for (at, event) in view.story().filter(|(_, event)| is_ours(event)) {
        match &event.kind {
            EventKind::FileOpen { path, mode: Some(_), error: None, .. } => _ = torn.remove(path),
            EventKind::FileWrite { path, error: Some(_), .. } => _ = torn.insert(path),
            EventKind::Rename { from, to, error: None } if to.starts_with("runtime/store/") => {
                view.require(CONTENTS, at, !torn.remove(from), || {
                    format!("{to} was put in place after a write had failed")
                });
            }
            EventKind::FileRead { path, text, error: None }
                if path.starts_with("runtime/store/") && path.ends_with(".json") =>
            {
                let holds = serde_json::from_slice(text).is_ok_and(|Envelope { format }| format == 1);
                let is_forged = || view.has_harm(&[Harm::Forgery], Areas::MAX, "", 0, at);
                view.judge(CONTENTS, at, holds, is_forged, || format!("{path} holds no record of format 1"));
            }
            _ => {}
        }
    }
}

pub(super) fn audit<'a>(view: &'a View<'a>) {
    judge_wholeness(view);
    let (mut unflushed, mut existing) = (BTreeSet::<(ProcessId, &str)>::new(), BTreeSet::new());
    let (mut flushes, mut made, mut renames) =
        (BTreeMap::<&str, Vec<usize>>::new(), BTreeMap::new(), Vec::new());
    for (at, event) in view.story() {
        let process = event.process.id;
        match &event.kind {
            EventKind::FileOpen { path, mode: Some(mode), .. }
                if path.starts_with("runtime/") && !path.starts_with("runtime/runs") && is_ours(event) =>
            {
                view.require(PRIVATE, at, mode & 0o077 == 0, || {
                    format!("{path} was made with mode {mode:04o}")
                });
            }
            EventKind::FileWrite { path, .. } if is_ours(event) => _ = unflushed.insert((process, path)),
            EventKind::FileSync { path, error } => {
                flushes.entry(path).or_default().push(at);
                if error.is_none() {
                    unflushed.remove(&(process, path));
                }
            }
            EventKind::Remove { path, .. } => _ = unflushed.remove(&(process, path)),
            // The operation succeeds too if the folder is there, and it makes those above.
            EventKind::MakeDir { path, error: None } if existing.insert(path.as_str()) => {
                made.extend(is_ours(event).then_some((path.as_str(), at)));
                existing.extend(path.match_indices('/').map(|(end, _)| &path[..end]));
            }
            EventKind::Rename { from, to, error: None }
            | EventKind::Exchange { from, to, error: None }
            | EventKind::Link { to: from, path: to, symbolic: false, error: None }
                if is_ours(event) =>
            {
                view.require(CONTENTS, at, !unflushed.remove(&(process, from)), || {
                    format!("{to} was put in place unflushed, so a power loss could leave it torn")
                });
                renames.push((at, event, to));
            }
            _ => {}
        }
    }
    let mut replies = BTreeMap::<&str, Vec<usize>>::new();
    view.calls.iter().for_each(|call| replies.entry(call.id).or_default().push(call.ended));
    for (at, event, path) in renames {
        let replied =
            event.actor.as_deref().and_then(|actor| replies.get(actor)?.iter().find(|it| **it > at));
        let due = replied.copied().unwrap_or_else(|| view.settled(at));
        let is_flushed = |folder: &str, since: usize| {
            let all = flushes.get(folder).map_or(&[][..], Vec::as_slice);
            folder.is_empty() || all.get(all.partition_point(|it| *it < since)).is_some_and(|it| *it < due)
        };
        let folder = folder_of(path);
        // The store's own name may be new too.
        let is_rooted = !path.starts_with("runtime/store/") || is_flushed("runtime", 0);
        let holds = is_flushed(folder, at)
            && is_rooted
            && made.get(folder).is_none_or(|made| *made > at || is_flushed(folder_of(folder), *made));
        let has_ended = || view.life_of(event.process.id, at).is_none_or(|life| life.ended < due);
        view.judge(NAME, due, holds, || has_ended() || view.is_troubled(Areas::MAX, "", at, due), || {
            format!("{path} was put in place, and a folder above it was not flushed, so a power loss could undo that")
        });
    }
}
