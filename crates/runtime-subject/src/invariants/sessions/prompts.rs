//! A model of prompts and turns, as the caller and the provider each see them.

use super::{Follower, Judging};
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Frame, Phase, Stream};
use std::collections::{BTreeMap, BTreeSet};

rules! {
    Model "MODEL-prompts" "A prompt is sent again only after the provider refused it. \
         A turn ends for the caller once, and no later than its provider does.";
    ONCE "once" "A prompt is sent again only after the provider refused it.",
    PAIRED "paired" "A turn starts for the caller once, and then ends once.",
    ENDED "ended" "A turn ends no later than its provider does.",
}

/// A session, and a message id or turn id of it.
type Key = (String, String);

#[derive(Default)]
pub(super) struct Prompts {
    /// The session of each living provider of the runtime that runs now.
    providers: BTreeMap<ProcessId, String>,
    /// Prompts that a provider may have, with the provider and request id that carried them.
    sent: BTreeMap<Key, (ProcessId, Value)>,

    turns: BTreeSet<Key>,
}

fn key(fields: &Value, name: &str) -> Key {
    let text = |name: &str| fields[name].as_str().unwrap_or_default().to_owned();
    (text("session"), text(name))
}

impl Follower<()> for Prompts {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        let by_runtime = event.process.runs("runtime");
        match &event.kind {
            EventKind::Spawn { child, env, .. } if by_runtime => {
                self.providers.extend(env.get("SESSIM_SESSION").map(|session| (child.id, session.clone())));
            }
            EventKind::Exit { .. } if by_runtime => {
                // What a crash cut off, the caller may never have been told.
                (self.providers, self.turns) = Default::default();
            }
            EventKind::Exit { .. } => _ = self.providers.remove(&event.process.id),
            EventKind::Frame { frame } => self.follow(cx, frame)?,

            EventKind::Notice { method, params } => self.notice(cx, method, params)?,
            EventKind::Phase { phase: Phase::Shutdown } => self.check_nothing_stuck(cx)?,
            _ => {}
        }
        Ok(())
    }
}

impl Prompts {
    fn follow(&mut self, cx: &Judging, frame: &Frame) -> Result<(), String> {
        let (provider, Some(json)) = (frame.pipe.owner.id, &frame.json) else { return Ok(()) };
        let carrier = (provider, json["id"].clone());
        match (
            frame.pipe.stream,
            json["params"]["clientUserMessageId"].as_str(),
            self.providers.get(&provider),
        ) {
            (Stream::Stdin, Some(message), Some(session)) => {
                cx.case(ONCE);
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

    fn notice(&mut self, cx: &Judging, method: &str, params: &Value) -> Result<(), String> {
        if matches!(method, "turn/started" | "turn/ended") {
            cx.case(PAIRED);
        }
        match method {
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

    fn check_nothing_stuck(&self, cx: &Judging) -> Result<(), String> {
        cx.case(ENDED);
        let has_provider = |session: &String| self.providers.values().any(|other| other == session);
        if let Some((session, turn)) = self.turns.iter().find(|(session, _)| !has_provider(session)) {
            return Err(format!(
                "{session} still shows the turn {turn} as running, though its provider is gone"
            ));
        }
        Ok(())
    }
}
