//! What the user had is what the agent got, what the agent made is what the user has, and nobody's work is lost.

use super::files::{Deed, Files, Node, are_alike, is_draft};
use super::journey::{Folder, Journey, is_changed_by_user};
use crate::invariants::view::{Call, Harm, NEVER, RUNS, View, text};
use sessim_world::trace::DRIVER;

rules! {
    Model "MODEL-edits" "The agent gets the user's files, the user gets the agent's edits, and neither loses work.";
    SENT "sent" "A provider starts with the user's files and settings, and no others.",
    HOME "home" "Once a run is torn down, each edit is in the user's folder: in its place, or beside a file that changed on both sides.",
    MODE "mode" "A file that comes home keeps its mode, but for rights that the agent took away and the one to execute, and no draft is left beside it.",
    KEPT "kept" "The runtime removes or replaces only the very file that an agent was sent and changed.",
    STRAY "stray" "It puts nothing in the user's folder but what an agent changed.",
}

/// A link that may lead out of the folder does not come home.
fn travels(name: &str, node: Option<&Node>) -> bool {
    node.filter(|node| node.is_link).is_none_or(|link| {
        let target = String::from_utf8_lossy(&link.bytes);
        let parts = || target.split('/').filter(|part| !matches!(*part, "" | "."));
        let climbs = parts().take_while(|part| *part == "..").count();
        !target.starts_with('/')
            && climbs <= name.matches('/').count()
            && parts().skip(climbs).all(|part| part != "..")
    })
}

/// A path without the suffixes that put a file or a folder beside another.
fn without_suffixes(path: &str) -> String {
    Vec::from_iter(path.split('/').map(|part| part.split(".sandbox").next().unwrap_or(part))).join("/")
}

/// How the path of a copy beside this file starts. A long name loses its end to make room for a suffix.
fn stem_of(path: &str) -> &str {
    const NAME_KEPT: usize = 240;
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    &path[..path.floor_char_boundary(name_start + NAME_KEPT)]
}

pub(super) fn judge(view: &View, files: &Files, journeys: &[Journey]) {
    for journey in journeys {
        judge_settings(view, files, journey);
        for folder in &journey.folders {
            judge_sending(view, files, journey, folder);
            super::modes::judge(view, files, journey, folder);
            if journey.due != NEVER {
                judge_return(view, files, journey, folder, journeys);
                judge_asides(view, files, journey, folder, journeys);
            }
        }
    }
    files.arrivals.iter().for_each(|arrival| judge_arrival(view, files, arrival, journeys));
    files.losses.iter().for_each(|loss| judge_loss(view, files, loss, journeys));
}

/// Whether the scenario wrote in the sandbox of a run that was cut off before its provider started. Its teardown brings that home.
fn has_stowaway(view: &View, files: &Files, journeys: &[Journey], at: usize) -> bool {
    let is_unstarted = |call: &&Call| {
        call.method == "run"
            && call.asked < at
            && (!call.is_answered() || call.result["status"] == "failed")
            && journeys.iter().all(|it| it.call.asked != call.asked)
    };
    view.calls.iter().filter(is_unstarted).any(|call| {
        let paths = files.paths(&format!("sandboxes/{}/workspace/", text(&call.params["sandbox"])));
        let until = if call.is_answered() { at.min(call.ended) } else { at };
        paths.iter().any(|path| is_changed_by_user(view, files, path, call.asked, until))
    })
}

fn judge_loss(view: &View, files: &Files, loss: &Deed, journeys: &[Journey]) {
    let places = || {
        let folders =
            journeys.iter().flat_map(|journey| journey.folders.iter().map(move |folder| (journey, folder)));
        folders.filter_map(|(journey, folder)| {
            Some((journey, folder, loss.path.strip_prefix(&folder.local)?.strip_prefix('/')?))
        })
    };
    if places().next().is_none() {
        return;
    }
    let is_licensed =
        places().filter(|(journey, ..)| journey.agent.began < loss.at).any(|(journey, folder, name)| {
            let (sent, left) = (folder.sent.get(name), folder.left.get(name));
            // The agent's own version may be taken out again, to be put beside the user's.
            let is_own = are_alike(left, Some(&loss.node)) && loss.at < journey.due;
            let is_dropped = || {
                folder.left.iter().any(|(other, node)| {
                    name.starts_with(&format!("{other}/")) && !travels(other, Some(node))
                })
            };
            !are_alike(sent, left)
                && (is_own || (are_alike(sent, Some(&loss.node)) && travels(name, left) && !is_dropped()))
        });
    let is_same_sandbox = |it: &Journey| {
        !files
            .removed_folders
            .iter()
            .any(|(at, path)| *path == it.sandbox && (it.call.asked..loss.at).contains(at))
    };
    // If a run's end could not be recorded, the next runtime tears it down again.
    let end_of = |it: &Journey| {
        let is_repeated = view.has_harm(&[Harm::Error], RUNS, "", it.call.asked, it.due)
            && view.runtime_at(loss.at).is_some_and(|runtime| runtime.began > it.due);
        if is_repeated { it.overwritten } else { it.due }
    };
    let is_tampered = || {
        let has_lost_folder = |it: &Journey| {
            it.folders.len() < 2
                && loss.path.starts_with(text(&it.call.params["workspace"]))
                && (it.agent.began..=end_of(it)).contains(&loss.at)
                && is_same_sandbox(it)
        };
        journeys.iter().any(has_lost_folder)
            || has_stowaway(view, files, journeys, loss.at)
            || places().any(|(it, _, name)| {
                loss.at <= end_of(it) && is_same_sandbox(it) && it.is_tampered(view, files, name, loss.at)
            })
    };
    let remains =
        || files.paths(loss.path).iter().any(|path| are_alike(files.at(path, loss.at), Some(&loss.node)));
    view.judge(
        KEPT,
        loss.at,
        is_licensed || remains(),
        || view.has_harm(&[Harm::Forgery], RUNS, "", 0, loss.at) || is_tampered(),
        || {
            format!(
                "the runtime destroyed {} in {}, which no agent had been sent and had changed",
                Node::quoted(Some(&loss.node)),
                loss.path
            )
        },
    );
}

fn judge_arrival(view: &View, files: &Files, Deed { at, path, node }: &Deed, journeys: &[Journey]) {
    let earlier = || journeys.iter().filter(|journey| journey.agent.began < *at);
    let mut folders =
        earlier().flat_map(|it| &it.folders).filter(|it| path.starts_with(&it.local)).peekable();
    if folders.peek().is_none() {
        return;
    }
    let is_edit = folders.any(|folder| {
        folder.left.iter().any(|(name, left)| {
            left.bytes == node.bytes
                && travels(name, Some(left))
                && without_suffixes(path)
                    .starts_with(stem_of(&without_suffixes(&format!("{}/{name}", folder.local))))
                && folder.sent.get(name).is_none_or(|sent| !sent.is_like(left) || sent.mode != left.mode)
        })
    });
    judge_place(view, files, *at, path, node);
    let is_excused = || {
        earlier().any(|it| it.folders.len() < 2 || it.is_tampered(view, files, "", *at))
            || has_stowaway(view, files, journeys, *at)
            || view.has_harm(&[Harm::Forgery], RUNS, "", 0, *at)
    };
    view.judge(STRAY, *at, is_edit, is_excused, || {
        format!("the runtime put {} in {path}, which no agent had made or changed", Node::quoted(Some(node)))
    });
}

/// Nothing is written through a link, and no second copy is put beside a file.
fn judge_place(view: &View, files: &Files, at: usize, path: &str, node: &Node) {
    let is_old_link = |folder: &str| {
        [view.instant(at).saturating_sub(1), at]
            .iter()
            .all(|at| files.at(folder, *at).is_some_and(|it| it.is_link))
    };
    let is_behind_link = path.match_indices('/').any(|(end, _)| is_old_link(&path[..end]));
    let first = path.strip_suffix("-2").filter(|first| first.ends_with(".sandbox"));
    let is_second_copy = first.is_some_and(|first| {
        let name = first.rsplit('/').next().unwrap_or_default();
        let is_agents =
            files.paths("sandboxes/").iter().any(|it| it.ends_with(name) && files.at(it, at).is_some());
        !is_agents && are_alike(files.at(first, at), Some(node))
    });
    let is_slowed = || view.has_harm(&[Harm::Wait], RUNS, "", view.instant(at).saturating_sub(1), at);
    view.judge(STRAY, at, !is_behind_link && !is_second_copy, is_slowed, || {
        format!("the runtime wrote {path}, which is behind a link or is there already")
    });
}

fn judge_settings(view: &View, files: &Files, journey: &Journey) {
    let (call, began) = (journey.call, journey.agent.began);
    for name in ["config.toml", "AGENTS.md"] {
        let path = format!("{}/{name}", journey.home);
        let Some(ours) = files
            .at(&path, began)
            .filter(|it| !it.is_link && files.changes(&path, call.asked, began).next().is_none())
        else {
            continue;
        };
        let there = format!("{}/home/{name}", journey.sandbox);
        if is_changed_by_user(view, files, &there, call.asked, began) {
            continue;
        }
        let theirs = files.at(&there, began);
        let (ours, got) = (
            String::from_utf8_lossy(&ours.bytes),
            theirs.map(|it| String::from_utf8_lossy(&it.bytes)).unwrap_or_default(),
        );
        let is_adapted = |(ours, got): (&str, &str)| {
            if ours.contains("cli_auth_credentials_store") && name.ends_with(".toml") {
                got.contains("\"file\"") || got.trim_start().starts_with('#')
            } else {
                ours == got
            }
        };
        let holds =
            ours.lines().count() == got.lines().count() && ours.lines().zip(got.lines()).all(is_adapted);
        view.require(SENT, began, holds, || {
            format!(
                "the provider of {call} got {} as its {name}, and the user has {ours:?}",
                Node::quoted(theirs)
            )
        });
    }
}

fn judge_sending(view: &View, files: &Files, journey: &Journey, folder: &Folder) {
    let (call, began) = (journey.call, journey.agent.began);
    let users = files.folder(&folder.local, began);
    for name in users.keys().chain(folder.sent.keys().filter(|name| !users.contains_key(*name))) {
        let path = format!("{}/{name}", folder.local);
        let ours = users.get(name).filter(|node| !node.is_link && !name.ends_with(".sessim-draft"));
        let theirs = folder.sent.get(name);
        let is_moving = || {
            files.changes(&path, call.asked, began).next().is_some()
                || is_changed_by_user(
                    view,
                    files,
                    &format!("{}/workspace/{name}", journey.sandbox),
                    call.asked,
                    began,
                )
        };
        view.judge(SENT, began, are_alike(ours, theirs), is_moving, || {
            format!(
                "the provider of {call} got {} as {name}, and the user has {}",
                Node::quoted(theirs),
                Node::quoted(ours)
            )
        });
    }
}

fn judge_return(view: &View, files: &Files, journey: &Journey, folder: &Folder, journeys: &[Journey]) {
    let (call, due) = (journey.call, journey.due);
    let is_taken_away = |at: usize, path: &str| {
        matches!(path.strip_prefix(&journey.sandbox), Some("/workspace" | "/instructions"))
            && at > journey.agent.began
            && view.events[at].process.name == DRIVER
    };
    let is_reset = || {
        files
            .removed_folders
            .iter()
            .any(|&(at, path)| at < due && (path == journey.sandbox || is_taken_away(at, path)))
            || view.has_harm(&[Harm::Forgery], RUNS, "", call.asked, due)
    };
    for name in
        folder.edits().into_iter().filter(|name| travels(name, folder.left.get(name)) && !is_draft(name))
    {
        let (path, left) = (format!("{}/{name}", folder.local), folder.left.get(name));
        let is_rival = |other: &Journey| {
            other.agent.began != journey.agent.began
                && other.agent.began < due
                && other.due > call.asked
                && other.folders.iter().any(|it| {
                    it.local == folder.local
                        && (it.edits().iter().any(|edit| name.starts_with(edit))
                            || it.sent.get(name).map(|node| node.mode)
                                != it.left.get(name).map(|node| node.mode)
                            || other.is_tampered(view, files, name, due))
                })
        };
        let is_behind_file =
            path.match_indices('/').any(|(end, _)| files.changes(&path[..end], 0, due).next().is_some());
        let is_tangled = is_behind_file
            || folder.edits().iter().any(|other| name.starts_with(&format!("{other}/")))
            || !files.paths(&format!("{path}/")).is_empty();
        let is_contested = is_tangled
            || is_changed_by_user(view, files, &path, call.asked, due)
            || journeys.iter().any(is_rival)
            || !are_alike(files.at(&path, call.asked), folder.sent.get(name));
        let held = files.at(&path, due);
        let has_held = |path: &&str| {
            are_alike(files.at(path, journey.agent.began), left)
                || files
                    .changes(path, journey.agent.began, due)
                    .any(|(_, node)| are_alike(node.as_ref(), left))
        };
        // A folder goes beside a file that is in its way, with all that is in it.
        let near = if is_tangled { &folder.local } else { stem_of(&path) };
        let holds = are_alike(held, left)
            || (is_contested && (left.is_none() || files.paths(near).iter().any(has_held)));
        let is_behind_link = || {
            path.match_indices('/').any(|(end, _)| {
                files.changes(&path[..end], 0, due).any(|(_, it)| it.as_ref().is_some_and(|it| it.is_link))
            })
        };
        let is_tampered = || journey.is_tampered(view, files, name, due);
        view.judge(HOME, due, holds, || is_reset() || is_behind_link() || is_tampered(), || {
            format!("the agent of {call} left {} in {name}, and the user has {} there and nothing like it beside", Node::quoted(left), Node::quoted(held))
        });
        if let Some((before, after)) = files
            .at(&path, call.asked)
            .zip(held)
            .filter(|(before, after)| !is_contested && !before.is_link && !after.is_link)
        {
            let is_kept = (before.mode ^ after.mode) & 0o622 == 0 && after.mode & !before.mode & 0o666 == 0;
            view.require(MODE, due, is_kept, || {
                format!("{path} had the mode {:04o}, and came home with {:04o}", before.mode, after.mode)
            });
        }
    }
    if call.ended == due && !journeys.iter().any(|other| other.call.races(call)) {
        let made = |path: &&&str| {
            is_draft(path) && files.at(path, due).is_some() && files.at(path, call.asked).is_none()
        };
        let drafts = files.paths(&folder.local);
        let draft = drafts.iter().find(made);
        view.judge(
            MODE,
            due,
            draft.is_none(),
            || view.is_troubled(RUNS, "", 0, due),
            || format!("{call} succeeded, and left {} behind", draft.copied().unwrap_or_default()),
        );
    }
}

/// Whatever a crash or an error has left aside is removed or put back by the time that the run is torn down.
fn judge_asides(view: &View, files: &Files, journey: &Journey, folder: &Folder, journeys: &[Journey]) {
    let (ended, due) = (journey.agent.ended, journey.due);
    let is_rival = |other: &Journey| {
        other.agent.began != journey.agent.began && other.agent.began < due && other.due > ended
    };
    let is_tampered = || {
        let paths = files.paths(&format!("{}/", journey.sandbox));
        paths.iter().any(|path| is_changed_by_user(view, files, path, journey.agent.began, due))
    };
    for path in files.paths(&format!("{}/.", folder.local)) {
        if path.ends_with(".sessim-aside")
            && files.at(path, ended).is_none()
            && !journeys.iter().any(is_rival)
        {
            let is_excused = || is_tampered() || view.has_harm(&[Harm::Forgery], RUNS, "", 0, due);
            view.judge(MODE, due, files.at(path, due).is_none(), is_excused, || {
                format!("{} has been torn down, and left {path} behind", journey.call)
            });
        }
    }
}
