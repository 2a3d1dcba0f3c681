//! A model of the transport: from a provider's bytes alone, what may the runtime conclude?

use super::{Follower, Judging, frame_limit};
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Frame, FrameFlaw, Phase, Stream};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

rules! {
    Model "MODEL-transport" "A provider is blamed for an oversized or malformed line only if it wrote one. Once it has, or has named the wrong thread, \
         no request that still depends on it succeeds, and it is stopped.";
    BLAME "blame" "A provider is blamed for an oversized or malformed line only if it wrote one.",
    DOOMED "doomed" "No request that depends on such a provider succeeds.",
    STOPPED "stopped" "Such a provider is stopped.",
}

#[derive(Default)]
pub(super) struct Transport {
    /// The `sessions` settings for the next runtime, and those of the one that runs.
    next_settings: Value,
    settings: Value,
    providers: BTreeMap<ProcessId, Provider>,
    /// The error codes that some provider has earned.
    earned: BTreeSet<&'static str>,
    /// Requests to the runtime that must fail, and why.
    doomed: BTreeMap<Arc<str>, String>,
}

#[derive(Default)]
struct Provider {
    runtime: Option<ProcessId>,
    /// The length of the stdout line being written, and whether it ends in CR so far.
    line: (usize, bool),
    /// For each unanswered request: on whose behalf it was sent, and the thread that it named.
    open: BTreeMap<String, (Option<Arc<str>>, Value)>,
    offence: Option<String>,
    alive: bool,
}

impl Follower<()> for Transport {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Settings { settings } => self.next_settings = settings["sessions"].clone(),
            EventKind::Spawn { child, .. } if child.runs("runtime") => {
                self.settings = self.next_settings.clone()
            }
            EventKind::Spawn { child, env, .. }
                if event.process.runs("runtime") && env.contains_key("SESSIM_SESSION") =>
            {
                self.providers.insert(
                    child.id,
                    Provider { runtime: Some(event.process.id), alive: true, ..Provider::default() },
                );
            }
            EventKind::Exit { .. } => {
                self.providers.retain(|_, provider| provider.runtime != Some(event.process.id));
                self.providers.entry(event.process.id).and_modify(|provider| provider.alive = false);
            }
            EventKind::PipeWrite { pipe, text, .. } if pipe.stream == Stream::Stdout => {
                self.measure(pipe.owner.id, frame_limit(&self.settings, &pipe.owner.name), text)
            }
            EventKind::Frame { frame } => self.follow(event, frame),
            EventKind::Reply { id, method, result: Some(result), .. } => {
                // A prompt that is only queued, or an interrupt, claims nothing about the provider.
                cx.case(DOOMED);
                if let Some(why) =
                    self.doomed.remove(id).filter(|_| method != "interrupt" && result["status"] != "queued")
                {
                    return Err(format!("{method} succeeded, though its provider {why}"));
                }
            }
            EventKind::Reply { error: Some(error), .. } => self.check_earned(cx, error)?,
            EventKind::Notice { method, params } if method == "session/closed" => {
                self.check_earned(cx, &params["reason"])?
            }
            EventKind::Fault { .. } | EventKind::Hold { .. } if super::nothing_left::hinders_stop(cx) => {
                self.providers.values_mut().for_each(|provider| provider.alive = false)
            }
            EventKind::Phase { phase: Phase::Shutdown } => {
                cx.case(STOPPED);
                let mut living = self.providers.iter().filter(|(_, provider)| provider.alive);
                if let Some((pid, why)) =
                    living.find_map(|(id, provider)| Some((id.pid, provider.offence.as_ref()?)))
                {
                    return Err(format!("the provider with pid {pid} is still in use, though it {why}"));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Transport {
    fn measure(&mut self, id: ProcessId, limit: usize, mut bytes: &[u8]) {
        while let Some(provider) = self.providers.get_mut(&id).filter(|_| !bytes.is_empty()) {
            let newline = memchr::memchr(b'\n', bytes);
            let piece = &bytes[..newline.unwrap_or(bytes.len())];
            let (size, ends_in_cr) =
                (provider.line.0 + piece.len(), piece.last().map_or(provider.line.1, |last| *last == b'\r'));
            provider.line = if newline.is_some() { (0, false) } else { (size, ends_in_cr) };
            bytes = &bytes[newline.map_or(bytes.len(), |at| at + 1)..];
            if size - usize::from(ends_in_cr) > limit {
                self.offend(id, "frame-too-large", format!("wrote a line of more than {limit} bytes"));
            }
        }
    }

    fn follow(&mut self, event: &Event, frame: &Frame) {
        let owner = frame.pipe.owner.id;
        let Some(provider) = self.providers.get_mut(&owner) else { return };
        match (frame.pipe.stream, frame.json.as_deref()) {
            (Stream::Stdin, Some(request)) if request["method"].is_string() && !request["id"].is_null() => {
                provider.open.insert(
                    request["id"].to_string(),
                    (event.actor.clone(), request["params"]["threadId"].clone()),
                );
                // A request that greets a new provider no longer depends on the one before.
                if let Some(actor) = event.actor.as_ref().filter(|_| request["method"] == "initialize") {
                    self.doomed.remove(actor);
                }
                self.doomed.extend(event.actor.clone().zip(provider.offence.clone()));
            }
            (Stream::Stdout, Some(message)) if message["method"].is_string() => {}
            (Stream::Stdout, Some(reply))
                if reply.get("id").is_some() && reply.get("result").or(reply.get("error")).is_some() =>
            {
                let (key, named) = (reply["id"].to_string(), &reply["result"]["thread"]["id"]);
                match provider.open.get(&key) {
                    Some((_, wanted)) if wanted.is_string() && named.is_string() && wanted != named => {
                        let why = format!("answered for the thread {named} when asked for {wanted}");
                        self.offend(owner, "wrong-thread", why);
                    }
                    _ => drop(provider.open.remove(&key)),
                }
            }
            (Stream::Stdout, json)
                if (json.is_some() || frame.flaw == Some(FrameFlaw::Malformed))
                    && match self.settings["junk"].as_str() {
                        Some("skip") => false,
                        Some("fail") => true,
                        _ => frame.text.as_ref().is_some_and(|text| {
                            text.trim_start_matches(['\u{feff}', ' ', '\t']).starts_with('{')
                        }),
                    } =>
            {
                self.offend(owner, "malformed-frame", "wrote a line that is no message".to_owned());
            }
            _ => {}
        }
    }

    fn offend(&mut self, id: ProcessId, code: &'static str, why: String) {
        self.earned.insert(code);
        let Some(provider) = self.providers.get_mut(&id) else { return };
        let why = provider.offence.get_or_insert(why);
        let waiting = std::mem::take(&mut provider.open).into_values().filter_map(|(actor, _)| actor);
        self.doomed.extend(waiting.map(|actor| (actor, why.clone())));
    }

    fn check_earned(&self, cx: &Judging, error: &Value) -> Result<(), String> {
        cx.case(BLAME);
        match error["code"].as_str().filter(|code| !self.earned.contains(code)) {
            Some("frame-too-large") => Err(format!(
                "no provider wrote a line longer than its limit, yet the runtime says {}",
                error["message"]
            )),
            Some("malformed-frame") => {
                Err(format!("every line was a message, yet the runtime says {}", error["message"]))
            }
            _ => Ok(()),
        }
    }
}
