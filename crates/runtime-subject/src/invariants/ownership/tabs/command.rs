//! What a terminal is opened with.

use super::COMMAND;
use crate::invariants::ownership::observed::SPAWN_TOKEN;
use crate::invariants::ownership::scene::Scene;
use crate::invariants::view::{Callback, NEVER, items, show, text};
use serde_json::Value;

pub(super) fn judge_command(scene: &Scene, opening: &Callback) {
    let (view, env, command) = (scene.view, &opening.params["env"], items(&opening.params["command"]));
    let Some(runtime) = view.runtime_at(opening.at) else { return };
    let has = |words: [&str; 2]| command.windows(2).any(|window| window == words);
    let settings = &runtime.settings["ownership"];
    let lease =
        scene.all_during(opening.at, opening.at).map(|it| &it.lease).find(|it| env[SPAWN_TOKEN] == it.token);
    let holds = has(["-c", "features.daemon_auto_start=false"])
        && command.starts_with(items(&settings["terminal_command"]))
        && keeps_defaults(items(&settings["terminal_args"]), command)
        && env["CODEX_HOME"].is_string()
        && lease.is_none_or(|it| {
            it.thread().is_none_or(|thread| has(["resume", thread]))
                && env["CODEX_HOME"] == it.home.account
                && (opening.params["workspace"] == it.record["home"]["workspace"]
                    || has_moved(scene, &it.session))
        });
    view.require(COMMAND, opening.at, holds, || {
        let owner = lease.map_or(String::new(), |lease| format!(" for {lease}"));
        format!("the UI was asked{owner} to run {} with {}", opening.params["command"], show(env))
    });
}

/// Whether the session's record may have another workspace than its lease, which has the latest adoption's in full.
fn has_moved(scene: &Scene, session: &str) -> bool {
    let mut versions = scene.during(session, 0, NEVER - 1).map(|it| &it.lease);
    let Some(first) = versions.next() else { return false };
    !first.is_adopted()
        || versions.any(|it| it.record["home"]["workspace"] != first.record["home"]["workspace"])
        || scene.view.calls.iter().any(|it| it.session == session && it.method == "open-session")
}

/// The options on a command line, each as its name and value. A model has one name, however it is given.
fn options_of(words: &[Value]) -> Vec<(&str, &str)> {
    let (mut words, mut options) = (words.iter().map(text), Vec::new());
    while let Some(word) = words.next() {
        let (flag, value) = match word {
            "-m" | "--model" | "-c" | "--config" => (word, words.next().unwrap_or_default()),
            _ => word.split_once('=').unwrap_or((word, "")),
        };
        options.push(match flag {
            "-m" | "--model" => ("model", value),
            "-c" | "--config" => value.split_once('=').unwrap_or((value, "")),
            _ => (flag, value),
        });
    }
    options
}

/// Each default is given once, though a session's own model and effort take the place of the default ones.
fn keeps_defaults(defaults: &[Value], command: &[Value]) -> bool {
    let (defaults, given) = (options_of(defaults), options_of(command));
    defaults.iter().all(|default| {
        let count = |options: &[(&str, &str)]| options.iter().filter(|it| it.0 == default.0).count();
        let is_replaceable = matches!(default.0, "model" | "model_reasoning_effort");
        count(&defaults) > 1 || (count(&given) == 1 && (is_replaceable || given.contains(default)))
    })
}
