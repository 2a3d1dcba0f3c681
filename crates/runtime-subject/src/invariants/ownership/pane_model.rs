//! A reference model of what the UI should be told about owners.

use super::observed::{Change, SPAWN_TOKEN, Status};
use super::{Follower, Judging, Observed};
use crate::invariants::view::items;
use serde_json::Value;
use sessim_world::trace::{Event, EventKind};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

rules! {
    Model "MODEL-panes" "A launched terminal has its session's options and is revealed only once live. A settled pane is listed as \
         settled. Recovery gives a current handle. Only a ready Codex is adopted unasked.";
    LAUNCH "launch" "A launched terminal has its session's options and is revealed only once live, and only a ready one is adopted unasked.",
    SETTLED "settled" "A settled pane is listed as settled.",
    RECOVERED "recovered" "Recovery gives a current handle.",
}

#[derive(Default)]
pub(super) struct PaneModel {
    /// Every handle that the UI has given the present runtime.
    handles: BTreeSet<String>,
    /// The model and effort of each session's last successful `open-session`, unless another is in doubt.
    options: BTreeMap<String, Arc<Value>>,
    /// The tabs that were opened for a reservation.
    opened: BTreeSet<String>,
    opening: BTreeSet<String>,
    /// Ptys whose owner has been reported to a caller, with its token, until something may have unsettled them.
    settled: BTreeMap<String, String>,
}

impl Follower<Observed> for PaneModel {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        if let Some(Change::Stored { after, .. }) = cx.seen.change.clone() {
            self.settled
                .retain(|_, token| cx.seen.leases().any(|lease| lease.takes_keys() && lease.token == *token));
            self.opened.retain(|tab| {
                !(after.status == Status::Live && after.place().is_some_and(|place| place.tab == *tab))
            });
        }
        match &event.kind {
            EventKind::Spawn { child, .. } if child.runs("runtime") => {
                (self.handles, self.settled, self.opening) = Default::default()
            }
            EventKind::Request { method, params, .. } => match method.as_str() {
                "open-session" => drop(self.options.remove(params["session"].as_str().unwrap_or_default())),
                "reload-panes" | "recover-owner" => self.settled.clear(),
                _ => {}
            },
            EventKind::Callback { id, method, params } => return self.called(cx, id, method, params),
            EventKind::Answer { id, method, result: Some(result), .. } => self.answered(id, method, result),
            EventKind::Reply { method, result: Some(result), .. } => {
                return self.replied(cx, method, cx.seen.answered.clone().unwrap_or_default(), result);
            }

            _ => {}
        }
        Ok(())
    }
}

impl PaneModel {
    fn called(&mut self, cx: &Judging, id: &Value, method: &str, params: &Value) -> Result<(), String> {
        match method {
            "ui/open-terminal" => {
                let Some(lease) = cx.seen.leases().find(|lease| params["env"][SPAWN_TOKEN] == *lease.token)
                else {
                    return Ok(());
                };
                self.opening.insert(id.to_string());
                cx.case(LAUNCH);
                let Some(options) = self.options.get(&lease.session) else { return Ok(()) };
                let effort =
                    options["effort"].as_str().map(|effort| format!("model_reasoning_effort={effort}"));
                let mut wanted = options["model"].as_str().map(str::to_owned).into_iter().chain(effort);
                match wanted.find(|word| !items(&params["command"]).iter().any(|given| given == word)) {
                    Some(word) => Err(format!(
                        "the terminal for {lease} was started without the session's {word}: {}",
                        params["command"]
                    )),
                    None => Ok(()),
                }
            }
            "ui/reveal" if params["tab"].as_str().is_some_and(|tab| self.opened.contains(tab)) => {
                cx.case(LAUNCH);
                Err(format!("the tab {} was revealed before its Codex was proved", params["tab"]))
            }
            _ => Ok(()),
        }
    }

    fn answered(&mut self, id: &Value, method: &str, result: &Value) {
        if let Some(tab) = result["tab"].as_str().filter(|_| method == "ui/open-terminal") {
            // A restarted UI uses its tab names again.
            self.opened.remove(tab);
            self.opened.extend(self.opening.remove(&id.to_string()).then(|| tab.to_owned()));
        }
        let panes = items(&result["panes"]).iter().chain([result]);
        self.handles.extend(panes.filter_map(|pane| pane["handle"].as_str().map(Into::into)));
    }

    fn replied(
        &mut self,
        cx: &Judging,
        method: &str,
        request: Arc<Value>,
        result: &Value,
    ) -> Result<(), String> {
        let session = request["session"].as_str().unwrap_or_default().to_owned();
        let open = |name: &str| cx.seen.requests.values().any(|(method, _)| method == name);
        let lease =
            cx.seen.lease(&session).filter(|lease| lease.takes_keys() && result["token"] == *lease.token);
        match method {
            "open-session" if !open(method) => drop(self.options.insert(session, request)),
            "adopt"
                if request["operation"].is_null()
                    && !open("reload-panes")
                    && !open("recover-owner")
                    && !open("list-panes") =>
            {
                self.settled
                    .extend(lease.and_then(|lease| Some((lease.place()?.pty.clone(), lease.token.clone()))));
            }
            "list-panes" => {
                cx.case(SETTLED);
                let unsettled = |pane: &&Value| {
                    pane["pty"].as_str().is_some_and(|pty| self.settled.contains_key(pty))
                        && pane["binding"]["state"] != "settled"
                };
                if let Some(pane) = items(&result["panes"]).iter().find(unsettled) {
                    return Err(format!(
                        "pane {} has a live owner, but its binding is {}",
                        pane["pane"], pane["binding"]
                    ));
                }
            }
            "recover-owner" => {
                cx.case(RECOVERED);
                let handle = result["owner"]["place"]["handle"]
                    .as_str()
                    .filter(|_| lease.is_some() && !self.handles.is_empty());
                if let Some(handle) = handle.filter(|handle| !self.handles.contains(*handle)) {
                    return Err(format!(
                        "session {session} was recovered with {handle}, which the UI never gave this runtime"
                    ));
                }
            }
            "launch-tab"
                if result["ready"] == false
                    && (result["view"] != "terminal" || result["reason"].is_string()) =>
            {
                cx.case(LAUNCH);
                return Err(format!(
                    "the tab {} was never ready, but was adopted for chat view",
                    result["pane"]
                ));
            }
            _ => {}
        }
        Ok(())
    }
}
