//! A model of what any request's answer may say, whichever part of the runtime serves it.

use super::{Follower, Judging};
use crate::invariants::view::show;
use serde_json::Value;
use sessim_world::trace::{DRIVER, Event, EventKind};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

rules! {
    Model "MODEL-answers" "A request fails with `store` only once something has harmed the store, with `no-session` only if its session \
         had not been opened, and with `not-codex` only if its session was asked of another provider. An adoption or handoff that succeeds gives a live owner of the kind asked for.";
    REFUTED "refuted" "An error does not contradict what has been asked and done.",
    OWNER "owner" "An adoption or a handoff that succeeds gives a live owner of the kind asked for.",
    WHOLE "whole" "A result or a notice has every field that it always should.",
}

/// The fields that are never null, for requests and notices that no other rule reads in full.
#[rustfmt::skip]
const FIELDS: &[(&[&str], &[&str])] = &[
    (&["open-session", "restore"], &["session", "thread", "pid"]),
    (&["prompt"], &["message", "status"]),
    (&["interrupt", "terminal-prompt", "terminal-status"], &["status"]),
    (&["session-status"], &["session", "provider", "running", "prompts"]),
    (&["run"], &["run", "status", "exit", "output"]),
    (&["cancel-run"], &["cancelled"]),
    (&["cell-execute", "cell-wait", "cell-terminate"], &["cell", "state", "output"]),
    (&["adopt", "commit-owner", "handoff", "get-owner", "recover-owner"], &["session", "fence", "status", "token"]),
    (&["launch-tab"], &["pane", "view", "ready"]),
    (&["toggle-view"], &["view"]),
    (&["list-panes"], &["panes"]),
    (&["wait-exit"], &["exited"]),
    (&["turn/ended"], &["session", "turn", "status"]),
    (&["prompt/undelivered"], &["session", "message", "reason", "maybe_delivered"]),
    (&["session/closed"], &["session", "reason"]),
    (&["owner/exited"], &["session", "turn_lost"]),
];

fn check_whole(cx: &Judging, method: &str, said: &Value) -> Result<(), String> {
    let Some((_, fields)) = FIELDS.iter().find(|(methods, _)| methods.contains(&method)) else {
        return Ok(());
    };
    cx.case(WHOLE);
    match fields.iter().find(|field| said[field].is_null()) {
        Some(field) => Err(format!("{method} gave {}, which lacks `{field}`", show(said))),
        None => Ok(()),
    }
}

/// An open request.
struct Asked {
    params: Arc<Value>,
    session_was_opened: bool,
}

#[derive(Default)]
pub(super) struct Answers {
    /// A fault may have hit the store.
    harmed: bool,
    /// The scenario changed the runtime's files, so its records may say anything.
    tampered: bool,
    asked: BTreeMap<Arc<str>, Asked>,
    opened: BTreeSet<String>,
    maybe_not_codex: BTreeSet<String>,
}

fn session_of(params: &Value) -> &str {
    params["session"].as_str().unwrap_or_default()
}

impl Follower<()> for Answers {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Fault { .. } | EventKind::PowerLoss {} => self.harmed = true,
            EventKind::FileOpen { path, mode: Some(_), .. }
            | EventKind::Rename { to: path, .. }
            | EventKind::Remove { path, .. }
            | EventKind::Link { path, .. }
                if event.process.runs(DRIVER) =>
            {
                self.tampered |= path.starts_with("runtime");
            }
            EventKind::FileOpen { error: Some(error), .. } => self.harmed |= error != "ENOENT",

            EventKind::Request { id, method, params } => {
                if method == "open-session" && params["provider"] != "codex" {
                    self.maybe_not_codex.insert(session_of(params).to_owned());
                }

                let session_was_opened = self.opened.contains(session_of(params));
                self.asked.insert(id.clone(), Asked { params: params.clone(), session_was_opened });
            }
            EventKind::Notice { method, params } => check_whole(cx, method, params)?,
            EventKind::Reply { id, method, result, error } if !self.tampered => {
                let Some(asked) = self.asked.remove(id) else { return Ok(()) };
                if let Some(result) = result {
                    check_whole(cx, method, result)?;
                    return self.succeeded(cx, method, &asked.params, result);
                }
                cx.case(REFUTED);
                if let Some(error) = error
                    && let Some(fact) = self.refutation(error, &asked)
                {
                    return Err(format!("{method} failed with {error}, though {fact}"));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Answers {
    fn succeeded(
        &mut self,
        cx: &Judging,
        method: &str,
        params: &Value,
        result: &Value,
    ) -> Result<(), String> {
        let wanted = match method {
            "open-session" => {
                self.opened.insert(session_of(params).to_owned());
                return Ok(());
            }
            "adopt" => "terminal",
            "handoff" => params["to"].as_str().unwrap_or_default(),
            _ => return Ok(()),
        };
        cx.case(OWNER);
        if result["status"] != "live" || result["owner"]["kind"] != wanted {
            return Err(format!("{method} succeeded, but gave no live {wanted} owner: {result}"));
        }
        Ok(())
    }

    fn refutation(&self, error: &Value, asked: &Asked) -> Option<&'static str> {
        match error["code"].as_str()? {
            "store" if !self.harmed => Some("nothing had harmed the store"),
            "no-session" if asked.session_was_opened => Some("the session had been opened"),
            "not-codex" if !self.maybe_not_codex.contains(session_of(&asked.params)) => {
                Some("no other provider was asked for")
            }

            _ => None,
        }
    }
}
