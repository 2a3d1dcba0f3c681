//! INV-19: of adoptions that race for one healthy pane, exactly one succeeds.

use super::observed::{Change, Lease};
use super::{Follower, Judging, Observed};
use crate::invariants::view::{Harm, PANES, REST};
use serde_json::Value;
use sessim_world::trace::{Event, EventKind};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The errors by which an attempt says that it lost to another.
const LOST: [&str; 2] = ["conflict", "stale-fence"];

rules! {
    Liveness "INV-19" "If adoptions of one healthy pane overlap and nothing else goes wrong, exactly one succeeds.";
    ONE "one" "Of adoptions that race for one healthy pane, exactly one succeeds.",
}

/// Adoptions of one pane, from the first request until none is open.
#[derive(Default)]
struct Race {
    /// Each actor's error, once it has one.
    errors: BTreeMap<Arc<str>, Option<Arc<Value>>>,
    open: usize,
    /// The tokens of those that succeeded. A repeated operation has the first one's.
    winners: BTreeSet<String>,
    /// A fault, an exit, or a lease that someone outside the race holds or changed.
    disturbed: bool,
    /// The attempts' keys ran together into a prompt.
    garbled: bool,
    threads: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct OneAdoptionWins {
    races: BTreeMap<String, Race>,
}

impl Follower<Observed> for OneAdoptionWins {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        let change = cx.seen.change.clone();
        match &event.kind {
            EventKind::Request { id, method, params } if method == "adopt" => self.enter(cx, id, params),
            EventKind::Reply { id, result, error, .. } => {
                return self.leave(cx, id, result.as_deref(), error);
            }
            EventKind::Fault { .. } | EventKind::Exit { .. } => {
                self.races.values_mut().for_each(|race| race.disturbed = true)
            }
            EventKind::Note { name, data } if name.starts_with("tui.") => {
                if let Some(race) =
                    cx.seen.pty_of(event.process.id).and_then(|pty| self.races.get_mut(&**pty))
                {
                    race.garbled |=
                        data["text"].as_str().is_some_and(|text| text.starts_with("/status/status"));
                    race.threads.extend(data["thread"].as_str().map(Into::into));
                }
            }
            _ => {}
        }
        if let Some(Change::Stored { before, after }) = change
            && before.is_none_or(|before| (before.fence, before.status) != (after.fence, after.status))
        {
            let outside =
                |race: &&mut Race| event.actor.as_ref().is_none_or(|actor| !race.errors.contains_key(actor));
            self.races.values_mut().filter(outside).for_each(|race| race.disturbed = true);
        }
        Ok(())
    }
}

impl OneAdoptionWins {
    fn enter(&mut self, cx: &Judging, actor: &Arc<str>, params: &Value) {
        let pane = params["pane"].as_str().unwrap_or_default();
        let first = !self.races.contains_key(pane);
        let race = self.races.entry(pane.to_owned()).or_default();
        let elsewhere = |lease: &Lease| {
            !lease.is_free() && (first || lease.place().is_none_or(|place| place.pane != pane))
        };
        race.disturbed |=
            params["session"].as_str().and_then(|session| cx.seen.lease(session)).is_some_and(elsewhere);
        race.disturbed |= first && cx.seen.leases_on(pane).next().is_some();
        // A release that reported an error leaves the pane bound until the next check.
        race.disturbed |= cx.view.troubles(PANES, "", cx.view.before(cx.at, REST), cx.at).any(|it| {
            let kind = &cx.view.events[it.from].kind;
            it.harm == Harm::Error
                && matches!(kind, EventKind::Fault { site, .. } if site.target.contains("store/leases"))
        });
        // A repeated operation only echoes an old outcome, and other requests may hold the session or the pane.
        let meddles = |method: &str| !matches!(method, "adopt" | "type" | "get-owner" | "list-panes");
        race.disturbed |=
            params["operation"].is_string() || cx.seen.requests.values().any(|(method, _)| meddles(method));
        race.threads.extend(params["thread"].as_str().map(Into::into));
        race.errors.insert(actor.clone(), None);
        race.open += 1;
    }

    fn leave(
        &mut self,
        cx: &Judging,
        actor: &Arc<str>,
        result: Option<&Value>,
        error: &Option<Arc<Value>>,
    ) -> Result<(), String> {
        let Some((pane, race)) = self.races.iter_mut().find(|(_, race)| race.errors.contains_key(actor))
        else {
            return Ok(());
        };
        race.errors.insert(actor.clone(), error.clone());
        race.winners.extend(result.map(|lease| lease["token"].to_string()));
        race.open -= 1;
        if race.open > 0 {
            return Ok(());
        }
        let pane = pane.clone();
        let race = self.races.remove(&pane).unwrap_or_default();
        if race.disturbed || race.errors.len() < 2 {
            return Ok(());
        }
        cx.case(ONE);
        if race.winners.len() > 1 {
            return Err(format!("{} overlapping adoptions of pane {pane} all succeeded", race.winners.len()));
        }
        let taken = |lease: &Lease| {
            !lease.is_free() && lease.link.as_ref().is_some_and(|link| race.threads.contains(&link.thread))
        };
        let errors = || race.errors.iter().filter_map(|(actor, error)| Some((actor, error.as_deref()?)));
        let all_lost = errors().all(|(_, error)| LOST.iter().any(|code| error["code"] == *code));
        if race.winners.is_empty() && (all_lost || race.garbled) && !cx.seen.leases().any(taken) {
            let told: Vec<String> = errors()
                .map(|(actor, error)| format!("{actor}: {}", error["message"].as_str().unwrap_or_default()))
                .collect();
            return Err(format!(
                "overlapping adoptions of pane {pane} defeated each other, and none won ({})",
                told.join("; ")
            ));
        }
        Ok(())
    }
}
