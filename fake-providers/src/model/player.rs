//! Turns a script into the beats of each reply. It does no I/O.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::session::next_turn;
use super::talk::{Ask, Failure, Output, Recorded, ToolCall};
use crate::turn::{Act, Script, Stop};

/// How many prompts keep their turn for a later tool result or retry.
const PROMPTS_MAX: usize = 64;

#[derive(Debug, PartialEq)]
pub(super) enum Beat {
    Emit(Output),
    Wait(Duration),
    Stall,
}

#[derive(Default)]
pub(super) struct Player {
    script: Script,
    /// Real providers repeat a request that failed. Such a repeat must not use up the next turn.
    expects_retries: bool,
    plain_turns_used: usize,
    calls: u64,
    prompts: VecDeque<Prompt>,
}

struct Prompt {
    text: String,
    acts: Vec<Act>,
    failures: u32,
    /// The length of the conversation whose request failed, and may come again.
    retry_at: Option<usize>,
}

impl Player {
    pub(super) fn new(script: Script, expects_retries: bool) -> Self {
        Player { script, expects_retries, ..Player::default() }
    }

    /// Replaces the script for later prompts.
    pub(super) fn replace(&mut self, script: Script) {
        self.script = script;
        self.plain_turns_used = 0;
        self.prompts.iter_mut().for_each(|prompt| prompt.retry_at = None);
    }

    fn prompt_of<'a>(&self, ask: &'a Ask) -> (&'a str, usize) {
        ask.prompt_among(|text| self.script.turns.iter().any(|turn| turn.prompt.as_deref() == Some(text)))
    }

    /// The earlier prompt that `ask` goes on with, by a tool's result or a retry.
    pub(super) fn place_of(&self, ask: &Ask) -> Option<usize> {
        let ((text, results), length) = (self.prompt_of(ask), ask.messages.len());
        self.prompts.iter().rposition(|it| it.text == text && (results > 0 || it.retry_at == Some(length)))
    }

    /// The beats of the reply to `ask`. The last is `Done` or `Failed`.
    pub(super) fn play(&mut self, ask: &Ask) -> VecDeque<Beat> {
        let (text, results) = self.prompt_of(ask);
        let known = self.place_of(ask);
        let mut prompt = known.and_then(|at| self.prompts.remove(at)).unwrap_or_else(|| Prompt {
            text: text.to_owned(),
            acts: self.choose(text, ask).into_iter().filter_map(|act| resolve(act, ask)).collect(),
            failures: 0,
            retry_at: None,
        });
        let beats = self.beats(&mut prompt, ask, results);
        if self.prompts.len() == PROMPTS_MAX {
            self.prompts.pop_front();
        }
        self.prompts.push_back(prompt);
        beats
    }

    fn choose(&mut self, prompt: &str, ask: &Ask) -> Vec<Act> {
        let turns = &self.script.turns;
        let keyed = turns.iter().find(|turn| turn.when.as_ref().is_some_and(|when| prompt.contains(when)));
        let turn = keyed.or_else(|| next_turn(turns, &ask.messages, self.script.played)).or_else(|| {
            self.plain_turns_used += 1;
            turns
                .iter()
                .filter(|turn| turn.when.is_none() && turn.session.is_none())
                .nth(self.plain_turns_used - 1)
        });
        self.script.played = self.script.played.saturating_add(1);
        // A real provider would run a recorded call.
        let can_play =
            |act: &&Act| !(self.expects_retries && matches!(act, Act::Tool(_) | Act::Emit(_) | Act::Break));
        match turn.or(self.script.otherwise.as_ref()) {
            Some(turn) => turn.acts.iter().filter(can_play).cloned().collect(),
            None => vec![Act::Say("OK".to_owned())],
        }
    }

    fn beats(&mut self, prompt: &mut Prompt, ask: &Ask, results: usize) -> VecDeque<Beat> {
        let is_call = |act: &Act| matches!(act, Act::Call { .. } | Act::Tool(_));
        let acts = prompt.acts.split_inclusive(is_call).nth(results).unwrap_or_default();
        let mut beats = VecDeque::new();
        let mut last = Output::Done(Stop::End);
        prompt.retry_at = None;
        for act in acts {
            let text = |text: &str| Beat::Emit(Output::Text(text.to_owned()));
            let recorded = |recorded| Beat::Emit(Output::Recorded(recorded));
            match act {
                Act::Say(said) => beats.push_back(text(said)),
                Act::Echo => beats.push_back(text(&prompt.text)),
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
                Act::Call { name, input } => {
                    beats.push_back(Beat::Emit(Output::Call(self.call(name, input))))
                }
                Act::Tool(tool) => {
                    let mut call = self.call(&tool.name, &tool.input);
                    call.id = tool.id.clone().unwrap_or(call.id);
                    call.recorded = Some(Rc::new((**tool).clone()));
                    beats.push_back(Beat::Emit(Output::Call(call)));
                }
                Act::Emit(message) => beats.push_back(recorded(Recorded::Emit(message.clone()))),
                Act::Break => beats.push_back(recorded(Recorded::Break)),
                Act::End(end) => {
                    beats.extend((!self.expects_retries).then(|| recorded(Recorded::End(end.clone()))));
                    last = Output::Failed(Failure { status: Some(400), message: end.message.clone() });
                    break;
                }
                Act::Shell(_) | Act::CallAny(_) => unreachable!("resolved when the turn was chosen"),
                Act::Wait(span) => beats.push_back(Beat::Wait(span.0)),
                Act::Stall => beats.push_back(Beat::Stall),
                Act::Fail(refusal) if refusal.times.is_some_and(|times| prompt.failures >= times) => {}
                Act::Fail(refusal) => {
                    prompt.failures += 1;
                    let may_retry = self.expects_retries || refusal.times.is_some();
                    prompt.retry_at = may_retry.then_some(ask.messages.len());
                    last = Output::Failed(Failure {
                        status: Some(refusal.status),
                        message: refusal.message.clone(),
                    });
                    break;
                }
                Act::CutOff => {
                    prompt.retry_at = self.expects_retries.then_some(ask.messages.len());
                    last = Output::Failed(Failure::cut_off());
                    break;
                }
                Act::Stop(stop) => {
                    last = Output::Done(*stop);
                    break;
                }
            }
            if is_call(act) {
                last = Output::Done(Stop::ToolUse);
            }
        }
        beats.push_back(Beat::Emit(last));
        beats
    }

    fn call(&mut self, name: &str, input: &Value) -> ToolCall {
        self.calls += 1;
        let input = if input.is_null() { json!({}) } else { input.clone() };
        ToolCall { id: format!("call_{}", self.calls), name: name.to_owned(), input, recorded: None }
    }
}

/// Makes a plain call of an act that depends on the tools on offer.
fn resolve(act: Act, ask: &Ask) -> Option<Act> {
    let (name, input) = match act {
        Act::Shell(command) => ask.shell_call(&command),
        Act::CallAny(candidates) => {
            let offered = candidates.into_iter().find(|candidate| ask.tools.contains(&candidate.name))?;
            (offered.name, offered.input)
        }
        other => return Some(other),
    };
    Some(Act::Call { name, input })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Message;

    fn player(script: Value) -> Player {
        Player::new(serde_json::from_value(script).unwrap(), true)
    }

    fn first(player: &mut Player, messages: &[Message]) -> Output {
        match player.play(&Ask { messages: messages.to_vec().into(), tools: vec!["Bash".into()] }).pop_front()
        {
            Some(Beat::Emit(output)) => output,
            other => panic!("{other:?}"),
        }
    }

    fn user(text: &str) -> Message {
        Message::User(text.into())
    }

    #[test]
    fn keyed_turns_come_first_and_plain_ones_are_used_once() {
        let mut player = player(json!({ "turns": [{ "say": "1" }, { "when": "key", "do": "echo" }] }));
        let prompts = ["a key", "x", "x", "key"];
        let said = prompts.map(|text| first(&mut player, &[user(text), user("<context>key</context>")]));
        assert_eq!(said, ["a key", "1", "OK", "key"].map(|text| Output::Text(text.into())));
    }

    #[test]
    fn a_turn_goes_on_after_its_tool_result() {
        let mut player = player(json!({ "turns": [[{ "shell": "ls" }, { "say": "after" }]] }));
        let Output::Call(call) = first(&mut player, &[user("go")]) else { panic!("no call") };
        assert_eq!((call.name.as_str(), call.command()), ("Bash", Some("ls")));
        let result = Message::Result { id: call.id.clone(), text: String::new() };
        assert_eq!(
            first(&mut player, &[user("go"), Message::Call(call), result]),
            Output::Text("after".into())
        );
    }

    #[test]
    fn a_retry_stays_in_its_turn() {
        let fail = json!({ "fail": { "status": 429, "times": 2 } });
        let mut player = player(json!({ "turns": [[fail, { "say": "late" }], { "say": "next" }] }));
        for _ in 0..2 {
            assert!(matches!(first(&mut player, &[user("go")]), Output::Failed(_)));
        }
        assert_eq!(first(&mut player, &[user("go")]), Output::Text("late".into()));
        assert_eq!(first(&mut player, &[user("go")]), Output::Text("next".into()));
    }
}
