//! What the actions mean: a state machine that takes *occurrences*, which are messages and moments, and yields effects.
//!
//! A driver turns each occurrence into a [`Passage`], and performs what [`Engine::next`] yields
//! for it, in order. Several passages may be under way, one for each direction or HTTP exchange.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::action::{Action, Close, Written};
use super::matcher::{Firing, Matcher, is_request};
use super::message::{Delivery, Message, Side};
use super::passage::{Effect, Ending, Passage, Step};
use super::selector::{Moment, Occurrence, Selector};
use super::{Faults, Rule, values};
use crate::framing::{Carrier, Framing};
use crate::template::Scope;

pub struct Engine<L> {
    /// Says how to frame the messages that rules make up.
    pub framing: Framing,
    matcher: Matcher,
    /// Messages that later ones may overtake, by the number of their hold.
    held: BTreeMap<u64, (Message<L>, Option<Selector>)>,
    holds: u64,
    /// Frames that wait to be written in one piece with the next, by sender.
    joined: [Vec<u8>; 2],
    released: BTreeSet<String>,
    is_hung: bool,
    is_ending: bool,
    is_healed: bool,
}

impl<L: Clone> Engine<L> {
    pub fn new(Faults { framing, rules }: Faults, seed: u64, launch: u64) -> Self {
        let (held, holds, joined, released) = Default::default();
        let matcher = Matcher::new(rules, seed, launch);
        Self {
            framing,
            matcher,
            held,
            holds,
            joined,
            released,
            is_hung: false,
            is_ending: false,
            is_healed: false,
        }
    }

    pub fn add(&mut self, rule: Rule) {
        self.matcher.add(rule);
    }

    pub fn forget_rules(&mut self) {
        self.matcher.clear();
    }

    /// Forgets the rules for good, and lets go of all that they hold, pause or hang.
    pub fn heal(&mut self) -> Passage<L> {
        self.forget_rules();
        (self.is_hung, self.is_healed) = (false, true);
        let held = std::mem::take(&mut self.held).into_values().map(|(message, _)| Step::Deliver(message));
        let flushes = [Side::Host, Side::Provider].map(Step::Flush);
        Passage::of([Step::Yield(Effect::Wake)].into_iter().chain(held).chain(flushes))
    }

    pub fn is_healed(&self) -> bool {
        self.is_healed
    }

    /// Whether nothing more may pass.
    pub fn is_stopped(&self) -> bool {
        self.is_hung || self.is_ending
    }

    /// Whether no earlier fault stands in the way of this side's next message.
    fn is_clear(&self, from: Side) -> bool {
        !self.is_stopped() && self.joined[from as usize].is_empty()
    }

    /// Whether a frame can go on unread.
    pub fn ignores(&self, from: Side, frame: &[u8]) -> bool {
        self.is_clear(from) && self.held.is_empty() && !self.matcher.must_read(from, frame)
    }

    pub fn meet(&mut self, mut message: Message<L>) -> Passage<L> {
        let Message { from, ref value, .. } = message;
        if matches!(message.carrier, Carrier::Line | Carrier::LengthPrefixed) {
            message.request = self.matcher.pair(from, value);
        }
        let (firings, overtaken) =
            self.decide(Occurrence::Message { from, value, request: message.request.as_deref() });
        let is_uneventful = firings.is_empty() && overtaken.is_empty() && self.is_clear(from);
        let steps =
            [Step::AwaitRunning].into_iter().chain(firings).chain([Step::TakeCourse]).chain(overtaken);
        Passage { message: Some(message), is_uneventful, ..Passage::of(steps) }
    }

    pub fn reach(&mut self, moment: Moment) -> Passage<L> {
        let (firings, overtaken) = self.decide(Occurrence::Moment(moment));
        Passage { moment: Some(moment), ..Passage::of(overtaken.into_iter().chain(firings)) }
    }

    pub fn expire(&mut self, hold: u64) -> Passage<L> {
        Passage::of(self.held.remove(&hold).map(|(message, _)| Step::Deliver(message)))
    }

    /// The rules that an occurrence fires, and the held messages that were waiting for it.
    fn decide(&mut self, occurrence: Occurrence) -> (Vec<Step<L>>, Vec<Step<L>>) {
        let firings = self.matcher.fire(occurrence).into_iter().map(Step::Fire).collect();
        let overtaken = self.held.extract_if(.., |_, (_, until)| {
            until.as_ref().is_some_and(|until| until.selects(occurrence, &mut self.matcher.saved))
        });
        (firings, overtaken.map(|(_, (message, _))| Step::Deliver(message)).collect())
    }

    /// The next thing to do for a passage, or `None` when it is over.
    pub fn next(&mut self, passage: &mut Passage<L>) -> Option<Effect<L>> {
        loop {
            match passage.steps.front()? {
                Step::AwaitRunning | Step::Deliver(_) | Step::Flush(_) if self.is_stopped() => {
                    return Some(Effect::Wait);
                }
                Step::AwaitRelease(name) if !self.is_healed && !self.released.contains(name) => {
                    return Some(Effect::Wait);
                }
                _ => {}
            }
            let steps = match passage.steps.pop_front()? {
                Step::Yield(effect) => return Some(effect),
                Step::Deliver(message) => return Some(Effect::Send(self.deliver(message))),
                Step::Flush(from) => {
                    let frames = std::mem::take(&mut self.joined[from as usize]);
                    return Some(Effect::Send(Delivery::noise(from.other(), frames)));
                }
                Step::AwaitRunning | Step::AwaitRelease(_) => continue,
                Step::Fire(_) | Step::Act(_) if self.is_healed => continue,
                Step::TakeCourse if passage.is_settled => continue,
                Step::TakeCourse => Vec::from_iter(passage.message.take().map(Step::Deliver)),
                Step::Fire(Firing { rule, name, actions, is_first, draw }) => {
                    (passage.rule, passage.draw) = (rule, draw);
                    let words =
                        |actions: &Vec<_>| Vec::from_iter(actions.iter().map(Written::words)).join(", ");
                    let fired =
                        actions.as_ref().map(|actions| Effect::Fired { rule, name, actions: words(actions) });
                    let reports = is_first.then_some(Effect::Due { rule }).into_iter().chain(fired);
                    reports.map(Step::Yield).chain(actions.into_iter().flatten().map(Step::Act)).collect()
                }
                Step::Act(written) => match self.act(written.action, passage) {
                    Ok(steps) => steps,
                    Err(cause) => return Some(Effect::Failed { cause }),
                },
            };
            steps.into_iter().rev().for_each(|step| passage.steps.push_front(step));
        }
    }

    fn act(&mut self, action: Action, passage: &mut Passage<L>) -> Result<Vec<Step<L>>, String> {
        let scope = self.scope(passage.message.as_ref());
        let effect = match action {
            Action::Drop => {
                passage.is_settled = true;
                return Ok(Vec::new());
            }
            Action::Delay(time) => Effect::Sleep(time),
            Action::Pause(name) => {
                return Ok(vec![Step::Yield(Effect::Paused(name.clone())), Step::AwaitRelease(name)]);
            }
            Action::Release(name) => {
                self.released.insert(name);
                Effect::Wake
            }
            Action::ToHost(value) => return Ok(vec![self.inject(Side::Provider, scope.fill(&value)?)]),
            Action::ToProvider(value) => return Ok(vec![self.inject(Side::Host, scope.fill(&value)?)]),
            Action::Raw(text) => Effect::Send(Delivery::noise(Side::Host, scope.bytes(&text)?)),
            Action::Stderr(text) => Effect::Stderr(scope.bytes(&text)?),
            Action::Write(write) => Effect::Write(write.file, scope.bytes(&write.text)?),
            Action::SplitStdout(size) => Effect::SplitStdout(size),
            Action::Kill(signal) => Effect::End(Ending::Signal(signal)),
            Action::Exit(code) => Effect::End(Ending::Code(code.into())),
            Action::Hang => {
                self.is_hung = true;
                return Ok(Vec::new());
            }
            Action::Close(Close::Stdin) => Effect::CloseInput,
            Action::Close(Close::Stdout) => Effect::CloseOutput(None),
            Action::Close(Close::Connection) => {
                Effect::CloseOutput(passage.message.as_ref().and_then(|message| message.link.clone()))
            }
            Action::LeaveChild(place) => Effect::LeaveChild(place),
            action => return self.act_on_message(action, passage),
        };
        self.is_ending |= matches!(effect, Effect::End(_));
        Ok(vec![Step::Yield(effect)])
    }

    fn act_on_message(&mut self, action: Action, passage: &mut Passage<L>) -> Result<Vec<Step<L>>, String> {
        let message =
            passage.message.as_mut().ok_or("this action needs a message, and there is none here")?;
        let fill = |value: &Value, message: &Message<L>| self.scope(Some(message)).fill(value);
        let mut steps = Vec::new();
        let settles =
            matches!(action, Action::Forward | Action::Duplicate | Action::Hold(_) | Action::Answer(_));
        match action {
            Action::Forward => {
                steps.push(Step::Deliver(message.clone()));
                message.shape.join = false;
            }
            Action::Duplicate => steps.extend([message.clone(), message.clone()].map(Step::Deliver)),
            Action::Hold(hold) => {
                self.holds += 1;
                self.held.insert(self.holds, (message.clone(), hold.until));
                steps.extend(hold.time.map(|time| Step::Yield(Effect::Timer(self.holds, time))));
            }
            Action::Answer(value) => steps.push(match (fill(&value, message)?, message.from) {
                (value, Side::Provider) => self.inject(Side::Host, value),
                (value, Side::Host) => {
                    Step::Deliver(Message::new(Side::Provider, message.carrier, value, message.link.clone()))
                }
            }),
            Action::Patch(patch) => {
                let patch = fill(&patch, message)?;
                values::merge_patch(message.edit(), patch);
            }
            Action::Set(places) => {
                for (pointer, value) in places {
                    let value = fill(&value, message)?;
                    values::set(message.edit(), &pointer, value);
                }
            }
            Action::Remove(pointer) => values::remove(message.edit(), &pointer),
            Action::Replace(value) => *message.edit() = fill(&value, message)?,
            Action::Split(split) => message.shape.split = Some((split, passage.draw)),
            Action::Join => message.shape.join = true,
            Action::Pad(size) => message.shape.pad = Some(size),
            Action::Truncate(size) => message.shape.truncate = Some(size),
            Action::Ending(ending) => message.shape.ending = Some(ending),
            Action::Respell => message.shape.respell = true,
            Action::EscapeUnicode => message.shape.escape_unicode = true,
            _ => unreachable!("`act` handles the rest"),
        }
        passage.is_settled |= settles;
        Ok(steps)
    }

    fn scope<'a>(&'a self, message: Option<&'a Message<L>>) -> Scope<'a> {
        let request = message.and_then(|message| message.request.as_deref());
        Scope::new(message.map(|message| &*message.value), request, &self.matcher.saved)
    }

    fn inject(&self, from: Side, value: Value) -> Step<L> {
        let (carrier, value) = match (self.framing, from) {
            (Framing::Http, Side::Host) => (Carrier::Body, value),
            (Framing::Http, _) if value.get("event").is_some() => (Carrier::Event, value),
            (Framing::Http, _) => (Carrier::Event, json!({ "event": value })),
            (framing, _) => (Carrier::of(framing), value),
        };
        Step::Deliver(Message::new(from, carrier, value, None))
    }

    fn deliver(&mut self, message: Message<L>) -> Delivery<L> {
        let mut bytes = message.encode();
        let Message { from, carrier, value, original, link, shape, .. } = message;
        if original.is_none() && is_request(&value) {
            // Its answer will carry the id that it has now.
            self.matcher.pair(from, &value);
        } else if original.is_none() {
            // This answer got its id from a rule. It closes that request, so that a later request can use the id again.
            self.matcher.close(from, &value);
        }
        if carrier != Carrier::Body {
            let joined = &mut self.joined[from as usize];
            joined.append(&mut bytes);
            if !shape.join || self.is_healed {
                bytes = std::mem::take(joined);
            }
        }
        Delivery {
            to: from.other(),
            link,
            value,
            is_whole: shape.truncate.is_none(),
            bytes,
            split: shape.split,
        }
    }
}
