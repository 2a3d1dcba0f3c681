//! A model of prompts and turns, as the caller and the provider each see them.

use serde_json::Value;
use sessim_harness::{Checker, Invariant};
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Frame, Phase, Stream};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) fn invariant() -> Invariant {
    Invariant::model::<Prompts>(
        "MODEL-prompts",
        "A prompt is sent again only after the provider refused it. A queued one is sent, or reported, once its provider is idle. \
         A turn ends for the caller once, and no later than its provider does.",
    )
}

/// A session, and a message id or turn id of it.
type Key = (String, String);

#[derive(Default)]
struct Prompts {
    /// The session of each living provider of the runtime that runs now.
    providers: BTreeMap<ProcessId, String>,
    /// Prompts that a provider may have, with the provider and request id that carried them.
    sent: BTreeMap<Key, (ProcessId, Value)>,
    queued: BTreeSet<Key>,
    turns: BTreeSet<Key>,
}

fn key(fields: &Value, name: &str) -> Key {
    let text = |name: &str| fields[name].as_str().unwrap_or_default().to_owned();
    (text("session"), text(name))
}

impl Checker for Prompts {
    fn check(&mut self, event: &Event) -> Result<(), String> {
        let by_runtime = event.process.runs("runtime");
        match &event.kind {
            EventKind::Spawn { child, env, .. } if by_runtime => {
                self.providers.extend(env.get("SESSIM_SESSION").map(|session| (child.id, session.clone())));
            }
            EventKind::Exit { .. } if by_runtime => {
                // What a crash cut off, the caller may never have been told.
                (self.providers, self.turns, self.queued) = Default::default();
            }
            EventKind::Exit { .. } => _ = self.providers.remove(&event.process.id),
            EventKind::Frame { frame } => self.follow(frame)?,
            EventKind::Reply { method, result: Some(result), .. }
                if method == "prompt" && result["status"] == "queued" =>
            {
                self.queued.insert(key(result, "message"));
            }
            EventKind::Notice { method, params } => self.notice(method, params)?,
            EventKind::Phase { phase: Phase::Shutdown } => self.check_nothing_stuck()?,
            _ => {}
        }
        Ok(())
    }
}

impl Prompts {
    fn follow(&mut self, frame: &Frame) -> Result<(), String> {
        let (provider, Some(json)) = (frame.pipe.owner.id, &frame.json) else { return Ok(()) };
        let carrier = (provider, json["id"].clone());
        match (
            frame.pipe.stream,
            json["params"]["clientUserMessageId"].as_str(),
            self.providers.get(&provider),
        ) {
            (Stream::Stdin, Some(message), Some(session)) => {
                let earlier = self.sent.insert((session.clone(), message.to_owned()), carrier);
                if earlier.is_some() {
                    return Err(format!(
                        "{message} of {session} was sent again, though a provider may have acted on it already"
                    ));
                }
            }
            (Stream::Stdout, ..) if json.get("error").is_some() => {
                self.sent.retain(|_, sent_by| *sent_by != carrier)
            }
            _ => {}
        }
        Ok(())
    }

    fn notice(&mut self, method: &str, params: &Value) -> Result<(), String> {
        match method {
            "prompt/sent" | "prompt/undelivered" => _ = self.queued.remove(&key(params, "message")),
            "turn/started" if !self.turns.insert(key(params, "turn")) => {
                return Err(format!("a turn started twice: {params}"));
            }
            "turn/ended" if !self.turns.remove(&key(params, "turn")) => {
                return Err(format!("a turn ended that was not running: {params}"));
            }
            _ => {}
        }
        Ok(())
    }

    fn check_nothing_stuck(&self) -> Result<(), String> {
        let has_provider = |session: &String| self.providers.values().any(|other| other == session);
        if let Some((session, turn)) = self.turns.iter().find(|(session, _)| !has_provider(session)) {
            return Err(format!(
                "{session} still shows the turn {turn} as running, though its provider is gone"
            ));
        }
        let is_idle =
            |session: &String| has_provider(session) && !self.turns.iter().any(|(other, _)| other == session);
        match self.queued.iter().find(|(session, _)| is_idle(session)) {
            Some((session, message)) => {
                Err(format!("{message} of {session} is still queued, though its provider is idle"))
            }
            None => Ok(()),
        }
    }
}
