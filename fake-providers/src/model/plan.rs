//! One turn's acts as a series of replies, each of which but the last ends with calls of tools.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::attachment::Attachment;
use super::fit::fit;
use super::providers::{self, FromResult, Need};
use super::talk::{Ask, Failure, Message, Output, Recorded, ToolCall};
use crate::turn::{Act, Stop, Tool};

#[derive(Debug, PartialEq)]
pub(super) enum Beat {
    Emit(Output),
    Wait(Duration),
    Stall,
}

#[derive(Default)]
pub(super) struct PlannedReply {
    /// None of them is a call.
    acts: Vec<Act>,
    pub calls: Vec<PlannedCall>,
}

#[derive(Default)]
pub(super) struct PlannedCall {
    name: String,
    input: Value,
    /// Gives the input instead, from the result of the call at this place in the reply before.
    from_result: Option<(usize, FromResult)>,
    recorded: Option<Rc<Tool>>,
    /// The subagent's prompt, and its acts.
    pub subagent: Option<(String, Vec<Act>)>,
    /// Empty until it has been made.
    pub id: String,
}

/// Turns the acts that depend on the tools on offer into plain calls.
pub(super) fn plan(acts: Vec<Act>, ask: &Ask) -> Vec<PlannedReply> {
    let (mut replies, mut open) = (Vec::new(), PlannedReply::default());
    for act in acts {
        let mut sequel = PlannedReply::default();
        match act {
            Act::Parallel(acts) => acts.iter().for_each(|act| add_call(act, ask, &mut open, &mut sequel)),
            act if act.is_call() => add_call(&act, ask, &mut open, &mut sequel),
            act => open.acts.push(act),
        }
        if !open.calls.is_empty() {
            replies.push(std::mem::take(&mut open));
            replies.extend(Some(sequel).filter(|sequel| !sequel.calls.is_empty()));
        }
    }
    replies.push(open);
    replies
}

fn add_call(act: &Act, ask: &Ask, reply: &mut PlannedReply, sequel: &mut PlannedReply) {
    let call = |name: &str, input: &Value| {
        let input = if input.is_null() { json!({}) } else { input.clone() };
        PlannedCall { name: name.to_owned(), input, ..PlannedCall::default() }
    };
    let need = match act {
        Act::Shell(command) => Need::Shell(command),
        Act::Background(command) => Need::Background(command),
        Act::Read(path) => Need::Read(path),
        Act::Write { path, text } => Need::Write { path, text },
        Act::Ask(question) => Need::Ask(question),
        Act::Subagent { prompt, .. } => Need::Subagent(prompt),
        Act::Call { name, input } => return reply.calls.push(call(name, input)),
        Act::CallAny(candidates) => {
            let offered = candidates.iter().find(|candidate| ask.tools.contains(&candidate.name));
            return reply.calls.extend(offered.map(|offered| call(&offered.name, &offered.input)));
        }
        Act::Tool(tool) => {
            let recorded = Some(Rc::new((**tool).clone()));
            return reply.calls.push(PlannedCall { recorded, ..call(&tool.name, &tool.input) });
        }
        _ => unreachable!("it is one call"),
    };
    let way = providers::way(need, &ask.tools);
    if let Some((name, input)) = way.then {
        sequel
            .calls
            .push(PlannedCall { from_result: Some((reply.calls.len(), input)), ..call(name, &Value::Null) });
    }
    let subagent = match act {
        Act::Subagent { prompt, acts } => Some((prompt.clone(), acts.clone())),
        _ => None,
    };
    reply.calls.push(PlannedCall { subagent, ..call(way.tool, &fitted(way.tool, way.input, ask)) });
}

fn fitted(tool: &str, input: Value, ask: &Ask) -> Value {
    match ask.schemas.get(tool) {
        Some(schema) => fit(input, schema),
        None => input,
    }
}

/// What a reply is played with.
pub(super) struct Setting<'a> {
    pub ask: &'a Ask,
    pub prompt: &'a str,
    /// The ids of the calls in the reply before.
    pub earlier_calls: Vec<String>,
    /// How many calls the model has made.
    pub call_count: &'a mut u64,
    /// Whether the asker can be told what a recorded session holds.
    pub is_fake: bool,
}

impl Setting<'_> {
    /// The results of the calls in the reply before, in the order of those. A provider may use ids of its own.
    fn result(&self, place: usize) -> &str {
        let results = || {
            self.ask.messages.iter().rev().filter_map(|message| match message {
                Message::Result { id, text } => Some((id, text.as_str())),
                _ => None,
            })
        };
        let by_id = results().find(|(id, _)| **id == self.earlier_calls[place]);
        by_id.or_else(|| results().nth(self.earlier_calls.len() - 1 - place)).map_or("", |(_, text)| text)
    }

    /// It is unique in the conversation, also if an earlier launch began that.
    fn call_id(&mut self) -> String {
        let latest = self.ask.messages.iter().rev().find_map(|message| match message {
            Message::Call(call) => call.id.strip_prefix("call_")?.parse::<u32>().ok(),
            _ => None,
        });
        *self.call_count = (*self.call_count).max(latest.unwrap_or(0).into()) + 1;
        format!("call_{}", self.call_count)
    }
}

impl PlannedReply {
    /// Whether its calls only wait for what those of the reply before have started.
    pub fn is_sequel(&self) -> bool {
        self.calls.iter().any(|call| call.from_result.is_some())
    }

    /// The last beat is `Done` or `Failed`. Also says whether the script counts on a retry.
    pub fn play(&mut self, mut setting: Setting) -> (VecDeque<Beat>, bool) {
        let (mut beats, mut ending, mut is_passing, mut is_full) = (VecDeque::new(), None, false, false);
        let text = |text: &str| Beat::Emit(Output::Text(text.to_owned()));
        let recorded = |recorded| Beat::Emit(Output::Recorded(recorded));
        for act in &mut self.acts {
            match act {
                Act::Say(said) => beats.push_back(text(said)),
                Act::Echo => beats.push_back(text(setting.prompt)),
                Act::EchoResult => {
                    let results =
                        Vec::from_iter((0..setting.earlier_calls.len()).map(|at| setting.result(at)));
                    beats.push_back(text(&results.join("\n")));
                }
                Act::ListAttachments => {
                    let lines =
                        Vec::from_iter(setting.ask.attachments().map(Attachment::to_string)).join("\n");
                    beats.push_back(text(if lines.is_empty() { "No attachments" } else { &lines }));
                }
                Act::Think(thought) => beats.push_back(Beat::Emit(Output::Thought(thought.clone()))),
                Act::Stream { text: said, chunk, every } => {
                    let characters: Vec<char> = said.chars().collect();
                    for (at, piece) in characters.chunks(chunk.get()).enumerate() {
                        if at > 0 && !every.0.is_zero() {
                            beats.push_back(Beat::Wait(every.0));
                        }
                        beats.push_back(text(&String::from_iter(piece)));
                    }
                }
                Act::Emit(message) => beats.push_back(recorded(Recorded::Emit(message.clone()))),
                Act::Break => beats.push_back(recorded(Recorded::Break)),
                Act::End(end) => {
                    beats.extend(setting.is_fake.then(|| recorded(Recorded::End(end.clone()))));
                    ending = Some(Output::Failed(Failure::refused(400, end.message.clone())));
                }
                Act::Wait(span) => beats.push_back(Beat::Wait(span.0)),
                Act::Stall => beats.push_back(Beat::Stall),
                Act::Compact => is_full = true,
                Act::Overflow => {
                    // The words by which the providers know this error, in all APIs.
                    let message = format!(
                        "prompt is too long: {} tokens > 200000 maximum. Your input exceeds the context window.",
                        super::FULL_CONTEXT_TOKENS
                    );
                    ending =
                        Some(Output::Failed(Failure { is_overflow: true, ..Failure::refused(400, message) }));
                }
                Act::Fail(refusal) if refusal.times == Some(0) => {}
                Act::Fail(refusal) => {
                    (refusal.times, is_passing) =
                        (refusal.times.map(|times| times - 1), refusal.times.is_some());
                    let failure = Failure::refused(refusal.status, refusal.message.clone());
                    let retry_after = refusal.retry_after.map(|span| span.0);
                    ending = Some(Output::Failed(Failure { retry_after, ..failure }));
                }
                Act::CutOff => ending = Some(Output::Failed(Failure::cut_off())),
                Act::Stop(stop) => ending = Some(Output::Done(*stop)),
                _ => unreachable!("calls are kept apart"),
            }
            if ending.is_some() {
                break;
            }
        }
        if let Some(Output::Failed(Failure { is_overflow: true, .. })) = ending {
            self.acts.iter().position(|act| *act == Act::Overflow).map(|at| self.acts.remove(at));
        }
        let ending = ending.unwrap_or_else(|| {
            beats.extend(self.calls.iter_mut().map(|call| Beat::Emit(Output::Call(call.make(&mut setting)))));
            Output::Done(if self.calls.is_empty() { Stop::End } else { Stop::ToolUse })
        });
        beats.extend(
            (is_full && matches!(ending, Output::Done(_))).then_some(Beat::Emit(Output::ContextFull)),
        );
        beats.push_back(Beat::Emit(ending));
        (beats, is_passing)
    }
}

impl PlannedCall {
    fn make(&mut self, setting: &mut Setting) -> ToolCall {
        let fresh = setting.call_id();
        self.id = self.recorded.as_ref().and_then(|tool| tool.id.clone()).unwrap_or(fresh);
        let input = match self.from_result {
            Some((place, input)) => fitted(&self.name, input(setting.result(place)), setting.ask),
            None => self.input.clone(),
        };
        ToolCall { id: self.id.clone(), name: self.name.clone(), input, recorded: self.recorded.clone() }
    }
}
