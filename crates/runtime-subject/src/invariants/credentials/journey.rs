//! A run as the sandbox saw it: what its provider was given, what it left, and by when that must be home.

use super::files::{Files, Node, are_alike};
use super::lock::has_foreign_lock;
use crate::invariants::view::{Call, Life, NEVER, RUNS, Said, View, text};
use serde_json::Value;
use sessim_world::trace::{DRIVER, EventKind, Stream};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub(super) struct Journey<'a> {
    pub call: &'a Call<'a>,
    pub agent: &'a Life<'a>,
    pub sandbox: String,
    /// The user's Codex home.
    pub home: &'a str,
    pub folders: Vec<Folder<'a>>,
    /// When the runtime said that it was torn down, went on to the sandbox's next run, or had had time enough.
    pub due: usize,
    /// When the next run's files were put in the sandbox.
    pub overwritten: usize,
    /// The script of an `agent`.
    pub acts: Vec<Value>,
}

pub(super) struct Folder<'a> {
    pub local: String,
    pub sent: BTreeMap<&'a str, Node>,
    pub left: BTreeMap<&'a str, Node>,
}

impl<'a> Folder<'a> {
    /// The names that the agent changed.
    pub fn edits(&self) -> BTreeSet<&'a str> {
        self.sent
            .keys()
            .chain(self.left.keys())
            .copied()
            .filter(|name| !are_alike(self.sent.get(name), self.left.get(name)))
            .collect()
    }
}

impl Journey<'_> {
    pub fn sandbox_login(&self) -> String {
        format!("{}/home/auth.json", self.sandbox)
    }

    pub fn users_login(&self, files: &Files) -> String {
        files.resolve(&format!("{}/auth.json", self.home), self.agent.began).to_owned()
    }

    pub fn id(&self) -> &str {
        self.agent.env.get("SANDBOX_RUN").map_or("", String::as_str)
    }

    /// What its provider wrote to that stream.
    pub fn written(&self, view: &View, stream: Stream) -> String {
        let texts =
            view.between(self.agent.began, self.agent.ended).iter().filter_map(|event| match &event.kind {
                EventKind::PipeWrite { pipe, text, .. }
                    if pipe.owner.id == self.agent.label.id && pipe.stream == stream =>
                {
                    Some(text.text())
                }
                _ => None,
            });
        texts.collect()
    }

    /// Whether the scenario gave its provider another script before that had read the one in `acts`.
    pub fn may_have_other_acts(&self, view: &View, files: &Files) -> bool {
        let (script, began) = (format!("{}/agent.json", self.sandbox), self.agent.began);
        files.changes(&script, began, view.settled(began)).next().is_some()
    }

    /// Whether the scenario changed such files of the sandbox's workspace before or after the provider's life.
    /// The runtime must take that for the agent's work.
    pub fn is_tampered(&self, view: &View, files: &Files, prefix: &str, until: usize) -> bool {
        let spans = [(self.call.asked, self.agent.began), (self.agent.ended, until)];
        let paths = files.paths(&format!("{}/workspace/{prefix}", self.sandbox));
        paths
            .iter()
            .any(|path| spans.iter().any(|(from, to)| is_changed_by_user(view, files, path, *from, *to)))
    }

    pub fn shares_login(&self) -> bool {
        self.call.params["share_login"] == true
    }
}

/// The calls that the sandbox service noted, in all of its lives. One that came too late to be served says nothing of its time.
pub(super) fn sandbox_calls<'a>(view: &'a View<'a>) -> impl Iterator<Item = &'a Said<'a>> {
    view.lives.iter().flat_map(|life| life.notes("sandbox.call")).filter(|it| it.data["error"] != "overtaken")
}

/// Whether the scenario changed that file in that time.
pub(super) fn is_changed_by_user(view: &View, files: &Files, path: &str, from: usize, to: usize) -> bool {
    files.changes(path, from, to).any(|(at, _)| {
        view.events[*at].process.name == DRIVER && !matches!(view.events[*at].kind, EventKind::Disk { .. })
    })
}

pub(super) fn all<'a>(view: &'a View<'a>, files: &Files<'a>) -> Vec<Journey<'a>> {
    let agents =
        view.lives.iter().filter(|life| view.parent(life).is_some_and(|parent| parent.label.runs("sandbox")));
    agents.filter_map(|agent| journey(view, files, agent)).collect()
}

fn journey<'a>(view: &'a View<'a>, files: &Files<'a>, agent: &'a Life<'a>) -> Option<Journey<'a>> {
    let id = agent.env.get("SANDBOX_RUN")?;
    // The request that first recorded this run.
    let (at, actor) = view.story().find_map(|(at, event)| match &event.kind {
        EventKind::FileWrite { path, text, .. }
            if path.contains("store/runs/") && text.text().contains(id.as_str()) =>
        {
            Some((at, event.actor.as_deref()))
        }
        _ => None,
    })?;
    let call = view.calls.iter().find(|call| Some(call.id) == actor && call.spans(at))?;
    let name = text(&call.params["sandbox"]);
    let sandbox = format!("sandboxes/{name}");
    let folder = |role: &str| {
        let local =
            call.params[role].as_str().map_or_else(|| format!("runtime/runs/{name}/{role}"), str::to_owned);
        let there = format!("{sandbox}/{role}");
        let is_gone = files.removed_folders.iter().any(|(at, path)| *path == there && agent.is_alive_at(*at));
        let (sent, left) = (files.folder(&there, agent.began), files.folder(&there, agent.ended));
        (!is_gone && !local.starts_with(['/', '.']) && files.at(&local, agent.began).is_none())
            .then_some(Folder { local, sent, left })
    };
    let folders = Vec::from_iter(["instructions", "workspace"].into_iter().filter_map(folder));
    let notes = || sandbox_calls(view);
    let next = notes()
        .filter(|it| {
            it.at > agent.began
                && it.data["sandbox"] == name
                && it.data["run"] != **id
                && it.data["op"] == "upload"
        })
        .map(|it| it.at)
        .min();
    let recovered =
        view.notices.iter().find(|it| it.name == "run/recovered" && it.data["run"] == **id).map(|it| it.at);
    let succeeded = (call.result["status"] == "succeeded").then_some(call.ended);
    // The pauses between tries double, so one comes within as long again as the trouble lasted.
    let is_long_quiet = |rest: &&usize| {
        let last = view
            .troubles(RUNS, "", call.asked, **rest)
            .map(|it| it.to)
            .fold(call.ended.max(agent.ended), usize::max);
        let has_lock = has_foreign_lock(view, files, call.asked, **rest);
        let is_limited = view
            .runtime_at(**rest)
            .is_none_or(|runtime| runtime.settings["runs"].get("folder_limit").is_some());
        last < **rest
            && !has_lock
            && !is_limited
            && view.elapsed(last, **rest) > view.elapsed(call.ended, last) * 2 + Duration::from_secs(20)
    };
    let due = [next, recovered, succeeded, view.rests.iter().find(is_long_quiet).copied()]
        .into_iter()
        .flatten()
        .min()
        .unwrap_or(NEVER);
    let home = call.params["home"].as_str().unwrap_or("home/.codex");
    let script = files.at(&format!("{sandbox}/agent.json"), agent.began);
    let acts = script.and_then(|it| serde_json::from_slice(&it.bytes).ok()).unwrap_or_default();
    Some(Journey { call, agent, sandbox, home, folders, due, overwritten: next.unwrap_or(NEVER), acts })
}
