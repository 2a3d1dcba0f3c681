//! Answers the requests that come to the scenario: the subject's callbacks, and requests on the wire.

use super::{Failure, Stage};
use crate::scenario::steps::wire::{framed, padded, write_from};
use serde_json::{Value, json};
use sessim_wire::pattern::{self, Saved};
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Stream};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

/// Whose part the scenario plays.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// The subject's caller, for callbacks with this method.
    Callback(String),
    /// The caller of a process that the scenario started.
    Caller(String),
    /// A puppet, for the requests on its stdin.
    Puppet(String),
}

pub struct Responder {
    pub side: Side,
    pub request: Value,
    /// `result` or `error`.
    pub key: &'static str,
    /// As written, so that it can use what the request's pattern saves.
    pub answer: Value,
    pub size: Option<usize>,
}

pub struct Request {
    /// The owner of the pipe that it came on.
    process: ProcessId,
    pub message: Value,
}

/// The open requests that `reply` steps have seen so far, for each side and process.
pub(super) type Inboxes = BTreeMap<(Side, Option<ProcessId>), Inbox>;

/// A side's open requests. Reading the trace again for each `reply` would take quadratic time.
#[derive(Default)]
pub(super) struct Inbox {
    places: BTreeSet<usize>,
    /// How many events have been looked at.
    seen: usize,
}

fn callback_in(event: &Event) -> Option<Request> {
    let EventKind::Callback { id, method, params } = &event.kind else { return None };
    Some(Request {
        process: event.process.id,
        message: json!({ "id": id, "method": method, "params": params }),
    })
}

impl Stage {
    /// The event at `index`, if it is a request to this side that a living process still waits on.
    fn open_request(&self, side: &Side, index: usize) -> Option<Request> {
        let events = self.events();
        let request = match (side, &events[index].kind) {
            _ if self.answered.borrow().contains(&index) => return None,
            (Side::Callback(wanted), EventKind::Callback { method, .. }) if method == wanted => {
                callback_in(&events[index])?
            }
            (Side::Caller(name) | Side::Puppet(name), EventKind::Frame { frame }) => {
                let stream = if let Side::Caller(_) = side { Stream::Stdout } else { Stream::Stdin };
                let is_request =
                    |message: &&Arc<Value>| message.get("id").is_some() && message.get("method").is_some();
                let message = frame.json.as_ref().filter(is_request)?;
                let is_theirs =
                    frame.pipe.stream == stream && self.recorder.answers_to(name, &frame.pipe.owner);
                is_theirs.then(|| Request { process: frame.pipe.owner.id, message: Value::clone(message) })?
            }
            _ => return None,
        };
        self.is_alive(request.process).then_some(request)
    }

    /// Claims the event at `index` if it is an open request that `responder` is for.
    fn claim(&self, responder: &Responder, index: usize) -> Option<Request> {
        let (request, mut saved) = (self.open_request(&responder.side, index)?, Saved::new());
        pattern::check(&responder.request, Some(&request.message), &mut saved).ok()?;
        self.save(saved);
        self.answered.borrow_mut().insert(index);
        Some(request)
    }

    pub(crate) fn take_request(&self, responder: &Responder, searched: &mut usize) -> Option<Request> {
        let (count, side) = (self.events().len(), &responder.side);
        let (Side::Callback(name) | Side::Caller(name) | Side::Puppet(name)) = side;
        let alias = self.recorder.processes.borrow().aliases.get(name).copied();
        let mut inboxes = self.inboxes.borrow_mut();
        let Inbox { places, seen } = inboxes.entry((side.clone(), alias)).or_default();
        let unseen = std::mem::replace(seen, count)..count;
        places.extend(unseen.filter(|index| self.open_request(side, *index).is_some()));
        let untried = places.range(std::mem::replace(searched, count)..);
        let latest = self.running(name);
        let is_theirs = |index: &&usize| {
            matches!(side, Side::Callback(_))
                || self.open_request(side, **index).is_some_and(|request| Some(request.process) == latest)
        };
        let (index, request) =
            untried.filter(is_theirs).find_map(|index| Some((*index, self.claim(responder, *index)?)))?;
        places.remove(&index);
        Some(request)
    }

    pub(crate) async fn respond(&self, responder: &Responder, request: &Request) -> Result<(), Failure> {
        // A standing answer has no step to fail, so a mistake in it ends the run.
        let answer =
            self.expand(&responder.answer).inspect_err(|failure| self.recorder.halt.call(failure.clone()))?;
        let framing = self.recorder.framing_of(request.process);
        if let Side::Callback(_) = responder.side {
            return self.answer_callback(request, responder.key, answer, responder.size);
        }
        let envelope =
            ["jsonrpc", "id"].into_iter().filter_map(|key| Some((key, request.message.get(key)?.clone())));
        let reply = Value::from_iter(envelope.chain([(responder.key, answer)]));
        let bytes = framed(framing, padded(reply.to_string().into_bytes(), responder.size)?);
        match responder.side {
            Side::Puppet(_) => write_from(self, request.process, "stdout", bytes).await.map(drop),
            _ => self.write_to(request.process, bytes),
        }
    }

    fn answer_callback(
        &self,
        request: &Request,
        key: &str,
        answer: Value,
        size: Option<usize>,
    ) -> Result<(), Failure> {
        let (id, method) = (
            request.message["id"].clone(),
            request.message["method"].as_str().unwrap_or_default().to_owned(),
        );
        let message = match &*self.recorder.dialect.borrow() {
            Some(dialect) => dialect.answer(&id, key, answer.clone()),
            None => json!({ "id": id, key: answer }),
        };
        let mut line = padded(message.to_string().into_bytes(), size)?;
        line.push(b'\n');
        let (result, error) =
            if key == "error" { (None, Some(Arc::new(answer))) } else { (Some(Arc::new(answer)), None) };
        self.machine.emit(EventKind::Answer { id, method, result, error });
        self.write_to(request.process, line)
    }

    /// Installs a standing `answer`, for up to `times` requests. Those that are already waiting count.
    pub(crate) fn stand(self: &Rc<Self>, responder: Responder, times: usize) {
        self.standing.borrow_mut().push((Rc::new(responder), times));
        self.start_answering();
    }

    pub(super) fn start_answering(self: &Rc<Self>) {
        let stage = self.clone();
        let answering = self.world.spawn(async move {
            for index in 0.. {
                while index == stage.events().len() {
                    let _ = stage.recorder.changed(&["frame", "callback"]).await;
                }
                if let Some((responder, request)) = stage.claim_standing(index) {
                    // In a task of its own, so that it survives a later `answer` and waits for no other.
                    let stage = stage.clone();
                    stage.world.clone().spawn(async move { stage.respond(&responder, &request).await });
                }
            }
        });
        self.answering.replace(Some(answering.abort_on_drop()));
    }

    fn claim_standing(&self, index: usize) -> Option<(Rc<Responder>, Request)> {
        self.standing.borrow_mut().iter_mut().rev().filter(|(_, times)| *times > 0).find_map(
            |(responder, times)| {
                let request = self.claim(responder, index)?;
                *times -= 1;
                Some((responder.clone(), request))
            },
        )
    }

    /// Passes callbacks to the fakes that answer them, unless the scenario has an `answer` of its own.
    pub(super) async fn forward_callbacks(self: Rc<Self>) {
        for index in 0.. {
            while index == self.events().len() {
                let _ = self.recorder.changed(&["callback"]).await;
            }
            let Some(request) = callback_in(&self.events()[index]) else { continue };
            let method = request.message["method"].as_str().unwrap_or_default();
            let answers = |prefix: &String| method.starts_with(prefix);
            let Some(program) = self
                .subject
                .programs
                .iter()
                .find(|program| program.callback_prefix.as_ref().is_some_and(answers))
            else {
                continue;
            };
            if let Some((responder, request)) = self.claim_standing(index) {
                let _ = self.respond(&responder, &request).await;
            } else if self.answered.borrow_mut().insert(index) {
                let cue = json!({ "callback": method, "params": request.message["params"] });
                let asked = self.service(&program.name).await.map(|fake| self.machine.cue(fake, cue));
                let stage = self.clone();
                self.world.spawn(async move {
                    let answer = match asked {
                        Ok(answer) => answer.await,
                        Err(failure) => Err(failure.message.clone()),
                    };
                    let refusal =
                        |message| ("error", json!({ "code": "callback-failed", "message": message }));
                    let (key, answer) = answer.map_or_else(refusal, |result| ("result", result));
                    // The subject may have died meanwhile.
                    let _ = stage.answer_callback(&request, key, answer, None);
                });
            }
        }
    }
}
