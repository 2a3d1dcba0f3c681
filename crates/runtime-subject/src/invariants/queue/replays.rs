//! INV-16: a replay is the message itself, once, and in its turn.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sessim_world::trace::Event;

use super::reader::{QueueEvent, is_empty};
use super::{Follower, Judging, Seen};

rules! {
    Safety "INV-16" "What reaches the provider matches what the caller sent in id, parts, agent and \
model. A server accepts at most one replay of a message, and none is sent after the proxy saw it start or \
reported it undelivered. A session's replays are in sending order. A call that the proxy saw fail may be repeated.";
    CONTENT "content" "What reaches the provider is what the caller sent.",
    ONCE "once" "A message is replayed once at most, in its turn, and not after it has started or been given up.",
}

#[derive(Default)]
struct Message {
    /// Its place in the sending order.
    order: usize,
    /// Its parts, agent and model.
    content: [Value; 3],
    /// The times that the current server took it; a message that an earlier one took counts as once.
    accepted: usize,
    /// Calls that the proxy saw fail, and how many copies have been put down to them.
    failures: usize,
    stray_copies: usize,
    heard: bool,
    given_up: bool,
    /// Sendings that were judged when the proxy logged them, and have yet to arrive.
    judged: usize,
}

#[derive(Default)]
struct Thread {
    messages: BTreeMap<String, Message>,
    sent: usize,
    last_replayed: Option<(usize, String)>,
}

#[derive(Default)]
pub(super) struct Replays {
    threads: BTreeMap<String, Thread>,
}

impl Follower<Seen<'_>> for Replays {
    fn check(&mut self, cx: &Judging, _: &Event) -> Result<(), String> {
        let Some((name, queue_event)) = cx.seen.clone() else { return Ok(()) };
        let thread = self.threads.entry(name).or_default();
        match queue_event {
            QueueEvent::Opened(_) => {
                thread.last_replayed = None;
                thread.messages.values_mut().for_each(|message| message.accepted = message.accepted.min(1));
            }
            // A crash may come between taking a message and saying so.
            QueueEvent::Sent { id, params }
                if thread.messages.get(&id).is_none_or(|known| known.accepted == 0) =>
            {
                thread.add(id, params);
            }
            QueueEvent::Taken { id, request } => thread.add(id, &request["params"]),
            QueueEvent::Heard(id) => thread.update(&id, |message| message.heard = true),
            QueueEvent::Undelivered(id) => thread.update(&id, |message| message.given_up = true),
            QueueEvent::CallFailed { message: Some(id) } => {
                thread.update(id, |message| message.failures += 1)
            }
            QueueEvent::DecidedToResend(id) => {
                thread.update(id, |message| message.judged += 1);
                cx.case(ONCE);
                match thread.messages.get(id) {
                    Some(Message { heard: true, .. }) => return Err(after_start(id)),
                    Some(Message { given_up: true, .. }) => {
                        return Err(format!("the proxy replayed {id} after reporting it undelivered"));
                    }
                    _ => {}
                }
            }
            QueueEvent::Prompt { id, body, took_effect } => return thread.prompt(cx, id, body, took_effect),
            _ => {}
        }
        Ok(())
    }
}

impl Thread {
    fn add(&mut self, id: String, params: &Value) {
        self.sent += 1;
        let content = [without_ids(&params["input"]), params["agent"].clone(), params["model"].clone()];
        self.messages.insert(id, Message { order: self.sent, content, ..Message::default() });
    }

    fn update(&mut self, id: &str, change: impl FnOnce(&mut Message)) {
        self.messages.get_mut(id).map(change);
    }

    fn prompt(&mut self, cx: &Judging, id: &str, body: &Value, took_effect: bool) -> Result<(), String> {
        cx.case(CONTENT);
        let Some(message) = self.messages.get_mut(id) else {
            let stands_in = !self.messages.is_empty() && is_empty(&body["parts"]);
            return if stands_in {
                Err("the provider got an empty prompt that nobody sent".to_owned())
            } else {
                Ok(())
            };
        };
        let name = |key: &str| body["model"][key].as_str();
        let model =
            name("providerID").zip(name("modelID")).map(|(provider, model)| format!("{provider}/{model}"));
        let content = [without_ids(&body["parts"]), body["agent"].clone(), json!(model)];
        for ((field, sent), got) in ["parts", "agent", "model"].iter().zip(&message.content).zip(&content) {
            if sent != got {
                let (sent, got) = (sent.to_string(), got.to_string());
                return Err(format!(
                    "{id} reached the provider with {field} {got:.200}, but was sent with {sent:.200}"
                ));
            }
        }
        let judged = message.judged > 0;
        message.judged -= usize::from(judged);
        if !took_effect {
            return Ok(());
        }
        if message.accepted > 0 && message.failures > message.stray_copies {
            message.stray_copies += 1;
            return Ok(());
        }
        message.accepted += 1;
        cx.case(ONCE);
        match (message.accepted, &self.last_replayed) {
            (1, _) => return Ok(()),
            // The copy of a failed call may come at any time, so this one need not be the replay.
            (2, _) if message.failures > 0 => {}
            (2, _) if message.heard && !judged => return Err(after_start(id)),
            (2, Some((order, later))) if *order > message.order => {
                return Err(format!("{id} was replayed after {later}, which was sent later"));
            }
            (2, _) => self.last_replayed = Some((message.order, id.to_owned())),
            _ => return Err(format!("the provider accepted a second replay of {id}")),
        }
        Ok(())
    }
}

fn after_start(id: &str) -> String {
    format!("the proxy replayed {id} after it had seen it start, so the model gets it twice")
}

/// Part ids are the proxy's own.
fn without_ids(parts: &Value) -> Value {
    let mut parts = parts.clone();
    for part in parts.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        part.shift_remove("id");
    }
    parts
}
