//! INV-6: a session keeps its thread, and runs one turn at a time.

use super::{Follower, Judging};
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Frame, Stream};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

rules! {
    Safety "INV-6" "A session that has a thread never gets another, and never has two turns at once.";
    THREAD "thread" "A session that has a thread never gets another.",
    TURN "turn" "A session never has two turns at once.",
}

#[derive(Default)]
pub(super) struct OneThread {
    /// The thread that the caller was told each session has.
    threads: BTreeMap<String, String>,
    providers: BTreeMap<ProcessId, Provider>,
}

/// What has passed on one living provider's pipes.
#[derive(Default)]
struct Provider {
    session: Option<String>,
    requests: BTreeMap<String, Arc<Value>>,
    /// Open turns named in a reply, which the client therefore knows of before its next request.
    replied: BTreeSet<String>,
    /// Open turns named in a notification.
    announced: BTreeSet<String>,
    completed: BTreeSet<String>,
    /// For each message id, the turn that the reply to its `turn/start` named.
    promised: BTreeMap<String, String>,
    /// For each message id that was echoed ahead of that reply, the turn that took it.
    taken_early: BTreeMap<String, String>,
    /// The next look at the thread is a restore's, which takes over the turn that it finds.
    is_restoring: bool,
}

impl Follower<()> for OneThread {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Spawn { child, env, .. } => {
                let session = env.get("SESSIM_SESSION").filter(|_| event.process.runs("runtime"));
                if let Some(session) = session {
                    cx.case(TURN);
                    self.check_none_working(session)?;
                }
                if session.is_some() || child.runs("proxy") {
                    self.providers
                        .insert(child.id, Provider { session: session.cloned(), ..Provider::default() });
                }
            }
            EventKind::Exit { .. } => _ = self.providers.remove(&event.process.id),
            EventKind::Reply { method, result: Some(result), .. } => {
                if let (Some(session), Some(thread)) = (result["session"].as_str(), result["thread"].as_str())
                {
                    cx.case(THREAD);
                    let first = self.threads.entry(session.to_owned()).or_insert_with(|| thread.to_owned());
                    if first != thread {
                        return Err(format!(
                            "{method} says that {session} has the thread {thread}, but it had {first}, whose history is now out of reach"
                        ));
                    }
                }
            }
            EventKind::Frame { frame: Frame { pipe, json: Some(json), .. } } => {
                let Some(provider) = self.providers.get_mut(&pipe.owner.id) else { return Ok(()) };
                match pipe.stream {
                    Stream::Stdin => provider.asked(cx, json, &self.threads)?,
                    Stream::Stdout => provider.said(cx, json, pipe.owner.runs("proxy"))?,
                    Stream::Stderr => {}
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl OneThread {
    fn check_none_working(&self, session: &String) -> Result<(), String> {
        let mut same =
            self.providers.iter().filter(|(_, provider)| provider.session.as_ref() == Some(session));
        match same.find_map(|(id, provider)| Some((id.pid, provider.active_turn()?))) {
            Some((pid, turn)) => Err(format!(
                "a second provider was started for {session} while process {pid} still runs its turn {turn}"
            )),
            None => Ok(()),
        }
    }
}

impl Provider {
    fn active_turn(&self) -> Option<&String> {
        self.replied.first()
    }

    fn asked(
        &mut self,
        cx: &Judging,
        request: &Arc<Value>,
        threads: &BTreeMap<String, String>,
    ) -> Result<(), String> {
        let Some(method) = request["method"].as_str() else { return Ok(()) };
        self.requests.insert(request["id"].to_string(), request.clone());
        self.is_restoring |= method == "thread/resume";
        let Some(session) = &self.session else { return Ok(()) };
        let named = request["params"]["threadId"].as_str();
        let is_other = threads.get(session).is_some_and(|thread| named.is_some_and(|named| named != thread));
        cx.case(if method == "turn/start" && !is_other { TURN } else { THREAD });
        match (method, threads.get(session), self.active_turn()) {
            ("thread/start", Some(thread), _) => {
                Err(format!("thread/start was sent for {session}, which has the thread {thread}"))
            }
            (_, Some(thread), _) if named.is_some_and(|named| named != thread) => Err(format!(
                "{method} for {session} names {}, but its thread is {thread}",
                named.unwrap_or_default()
            )),
            ("turn/start", _, Some(turn)) => Err(format!(
                "turn/start was sent for {session} while the provider had said that {turn} is in progress"
            )),
            _ => Ok(()),
        }
    }

    /// Only our own proxy is held to the rules; other providers may be scripted to break them.
    fn said(&mut self, cx: &Judging, message: &Value, ours: bool) -> Result<(), String> {
        let id_of = |turn: &Value| turn["id"].as_str().map(str::to_owned);
        let (result, turn) = (&message["result"], id_of(&message["params"]["turn"]));
        match (message["method"].as_str(), turn) {
            (Some("turn/completed"), Some(turn)) => {
                self.replied.remove(&turn);
                self.announced.remove(&turn);
                self.completed.insert(turn);
            }
            (Some("turn/started"), Some(turn)) => {
                cx.case(TURN);
                if let Some(open) = self.announced.iter().find(|open| ours && **open != turn) {
                    return Err(format!("the proxy started the turn {turn} before it completed {open}"));
                }
                self.announced.extend(Some(turn).filter(|turn| !self.completed.contains(turn)));
            }
            // The echo of a prompt shows which turn really took it.
            (Some("item/started"), _) => {
                let (echo, taker) = (&message["params"]["item"]["clientId"], &message["params"]["turnId"]);
                let taker = taker.as_str().filter(|taker| self.announced.contains(*taker));
                let Some((echo, taker)) = echo.as_str().zip(taker) else { return Ok(()) };
                match self.promised.remove(echo) {
                    Some(named) if self.replied.remove(&named) => _ = self.replied.insert(taker.to_owned()),
                    Some(_) => {}
                    None => _ = self.taken_early.insert(echo.to_owned(), taker.to_owned()),
                }
            }
            (Some(_), _) => {}
            (None, _) => {
                let Some(request) = self.requests.remove(&message["id"].to_string()) else { return Ok(()) };
                let (wanted, got) = (&request["params"]["threadId"], &result["thread"]["id"]);
                let is_open = |turn: &String| !self.completed.contains(turn);
                match request["method"].as_str().unwrap_or_default() {
                    "thread/resume" if ours && got.is_string() && got != wanted => {
                        cx.case(THREAD);
                        return Err(format!(
                            "the proxy answered thread/resume for {wanted} with the new thread {got}, so the conversation is lost"
                        ));
                    }
                    "turn/start" => {
                        let message = request["params"]["clientUserMessageId"].as_str().map(str::to_owned);
                        let taker = message.as_ref().and_then(|it| self.taken_early.remove(it));
                        let turn = id_of(&result["turn"]).map(|named| taker.unwrap_or(named));
                        self.replied.extend(turn.filter(is_open));
                        self.promised.extend(message.zip(id_of(&result["turn"])));
                    }
                    "thread/read" => {
                        if result["thread"]["status"]["type"]
                            .as_str()
                            .is_some_and(|status| status != "active")
                        {
                            self.replied.clear();
                        }
                        if !std::mem::take(&mut self.is_restoring) && !ours {
                            return Ok(());
                        }
                        let turns = result["thread"]["turns"].as_array().into_iter().flatten();
                        self.replied.extend(
                            turns
                                .filter(|turn| turn["status"] == "inProgress")
                                .filter_map(id_of)
                                .filter(is_open),
                        );
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
