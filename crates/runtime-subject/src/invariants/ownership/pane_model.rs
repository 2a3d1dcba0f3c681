//! A reference model of what the UI should be told about owners, and of which terminals can be recovered.

use super::Judging;
use super::observed::{Change, Lease, SPAWN_TOKEN, Status};
use serde_json::Value;
use sessim_world::trace::{Event, EventKind, Level};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

rules! {
    Model "MODEL-panes" "A launched terminal has its session's options and is revealed only once live. A settled pane is listed as \
         settled. Recovery goes by the saved layout and gives a current handle. Only a ready Codex is adopted unasked.";
    LAUNCH "launch" "A launched terminal has its session's options and is revealed only once live, and only a ready one is adopted unasked.",
    SETTLED "settled" "A settled pane is listed as settled.",
    RECOVERED "recovered" "Recovery goes by the saved layout, and gives a current handle.",
}

#[derive(Default)]
pub(super) struct PaneModel {
    /// The UI's last listing.
    listing: Arc<Value>,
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

impl PaneModel {
    pub fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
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
            EventKind::Log { level: Level::Warn, fields, .. } => return self.warned(cx, fields),
            _ => {}
        }
        Ok(())
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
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
                match wanted.find(|word| !items(&params["command"]).any(|given| given == word)) {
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

    fn answered(&mut self, id: &Value, method: &str, result: &Arc<Value>) {
        if method == "ui/list-panes" {
            self.listing = result.clone();
        }
        if let Some(tab) = result["tab"].as_str().filter(|_| method == "ui/open-terminal") {
            // A restarted UI uses its tab names again.
            self.opened.remove(tab);
            self.opened.extend(self.opening.remove(&id.to_string()).then(|| tab.to_owned()));
        }
        let panes = items(&result["panes"]).chain([&**result]);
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
                if let Some(pane) = items(&result["panes"]).find(unsettled) {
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

    /// A recovery that finds no pty must be right that the layout has none.
    fn warned(&self, cx: &Judging, fields: &Value) -> Result<(), String> {
        let none_found = fields["reason"].as_str().is_some_and(|reason| reason.starts_with("0 ptys"));
        let lease =
            fields["session"].as_str().and_then(|session| cx.seen.lease(session)).filter(|_| none_found);
        let Some(place) = lease.and_then(Lease::place) else { return Ok(()) };
        let owner_there = lease
            .and_then(Lease::process)
            .and_then(|owner| cx.seen.pty_of(owner))
            .is_some_and(|pty| **pty == place.pty);
        let shown = items(&self.listing["panes"]).find(|pane| pane["pty"] == *place.pty);
        let saved = items(&self.listing["layout"])
            .find(|saved| saved["pty"] == *place.pty && saved["pane"] == *place.pane);
        cx.case(RECOVERED);
        match shown.zip(saved) {
            Some((shown, saved))
                if owner_there
                    && (saved["incarnation"].is_null() || saved["incarnation"] == shown["incarnation"]) =>
            {
                Err(format!(
                    "pane {} was not recovered, although the saved layout has it and its owner runs there",
                    place.pane
                ))
            }
            _ => Ok(()),
        }
    }
}
