//! Finds the turn that each request belongs to, and how far that has come. It does no I/O.

use std::collections::VecDeque;
use std::rc::Rc;

use super::plan::{Beat, PlannedReply, Setting, plan};
use super::providers::{is_providers, summary_for};
use super::resume::plain_turns_played;
use super::session::next_turn;
use super::talk::{Ask, Message, Output, Prompt, Purpose, Source, prompt_at};
use crate::turn::{Act, Script, Stop};

/// How many turns are kept for a later tool result or retry, and how many subagents may be still to start.
const TURNS_MAX: usize = 64;

#[derive(Default)]
pub(super) struct Player {
    script: Script,
    /// Whether real providers may be asking. They do not say which request is a retry, and they would run a
    /// recorded call.
    is_server: bool,
    /// Whether an order has replaced the script, which then starts from its first turn in any conversation.
    is_replaced: bool,
    plain_turns_used: usize,
    prompt_count: usize,
    call_count: u64,
    /// The latest to be played is last.
    turns: VecDeque<Playing>,
    subagents: VecDeque<Subagent>,
    /// A prompt that went into a summary before the model had heard it.
    summed_up_prompt: Option<String>,
}

/// One that has been called for, and has not begun.
struct Subagent {
    call: String,
    prompt: String,
    acts: Vec<Act>,
}

/// A turn that has begun.
struct Playing {
    prompt: Rc<str>,
    replies: Vec<PlannedReply>,
    /// The reply after the latest that made its calls.
    next: usize,
    /// How many prompts the conversation had whose request failed, and may come again.
    retry_at: Option<usize>,
    /// Its tool results can no longer be counted.
    is_compacted: bool,
    is_answered: bool,
    /// Its latest request was too long.
    has_overflowed: bool,
    is_subagents: bool,
}

pub(super) struct Played {
    /// The last is `Done` or `Failed`.
    pub beats: VecDeque<Beat>,
    pub prompt: Rc<str>,
    /// Whether it begins a turn.
    pub is_new: bool,
    /// False for a summary, and in a subagent's turn.
    pub is_for_user: bool,
}

impl Player {
    pub(super) fn new(script: Script, is_server: bool) -> Self {
        Player { script, is_server, ..Player::default() }
    }

    /// Replaces the script for later prompts.
    pub(super) fn replace(&mut self, script: Script) {
        (self.script, self.plain_turns_used, self.is_replaced) = (script, 0, true);
        self.turns.iter_mut().for_each(|turn| turn.retry_at = None);
        self.subagents.clear();
    }

    pub(super) fn play(&mut self, ask: &Ask) -> Played {
        if let Purpose::Summary(summary) = ask.purpose {
            self.expect_compaction(&ask.messages);
            let beats = [Output::Text(summary.to_owned()), Output::Done(Stop::End)].map(Beat::Emit).into();
            return Played { beats, prompt: "".into(), is_new: false, is_for_user: false };
        }
        let is_recorded =
            |text: &str| self.script.turns.iter().any(|turn| turn.prompt.as_deref() == Some(text));
        let prompt = Prompt::among(&ask.messages, is_recorded);
        let summed_up =
            self.summed_up_prompt.take_if(|text| prompt.source == Source::Resumption || text == prompt.text);
        let known = self.place_of(ask, prompt).filter(|_| summed_up.is_none());
        let mut turn = match (known.and_then(|at| self.turns.remove(at)), &summed_up) {
            (Some(turn), _) => turn,
            (None, Some(text)) => Playing {
                is_compacted: true,
                ..self.begin(ask, Prompt { text, source: Source::User, ..prompt })
            },
            (None, None) => self.begin(ask, prompt),
        };
        let beats = self.next_reply(&mut turn, ask, prompt);
        let played = Played {
            beats,
            prompt: turn.prompt.clone(),
            is_new: known.is_none(),
            is_for_user: !turn.is_subagents,
        };
        keep(&mut self.turns, turn);
        played
    }

    /// The turn that `ask` goes on with, by a tool's result, a retry or a summary.
    fn place_of(&self, ask: &Ask, prompt: Prompt) -> Option<usize> {
        let is_retry = ask.purpose == Purpose::Retry;
        let is_cut_in_two = |turn: &Playing| turn.is_compacted && !turn.is_answered;
        if prompt.source == Source::Resumption {
            return self.turns.iter().rposition(is_cut_in_two);
        }
        let result = prompt.results().next_back().map(|(id, _)| id);
        let latest = |wanted: &dyn Fn(&Playing) -> bool| {
            self.turns.iter().rposition(|turn| *turn.prompt == *prompt.text && wanted(turn))
        };
        // Two conversations may have the same prompt.
        let has_called = |turn: &Playing| {
            turn.replies.iter().flat_map(|reply| &reply.calls).any(|call| Some(call.id.as_str()) == result)
        };
        let has_failed_here =
            |turn: &Playing| turn.retry_at.is_some_and(|at| at == prompt_count(&ask.messages));
        latest(&has_called).or_else(|| {
            latest(&|turn| result.is_some() || is_retry || has_failed_here(turn) || is_cut_in_two(turn))
        })
    }

    fn begin(&mut self, ask: &Ask, prompt: Prompt) -> Playing {
        // A provider may add words of its own to the prompt.
        let is_first = prompt.earlier.iter().all(Message::is_from_user);
        let subagent = (self.subagents.iter().position(|it| it.prompt == prompt.text))
            .or_else(|| self.subagents.iter().position(|it| is_first && prompt.text.contains(&it.prompt)))
            .and_then(|at| self.subagents.remove(at));
        let is_subagents = subagent.is_some();
        let mut acts = subagent.map(|subagent| subagent.acts).unwrap_or_else(|| self.choose(ask, prompt));
        acts.retain(|act| !(self.is_server && matches!(act, Act::Tool(_) | Act::Emit(_) | Act::Break)));
        Playing {
            prompt: prompt.text.into(),
            replies: plan(acts, ask),
            next: 0,
            retry_at: None,
            is_compacted: prompt.source == Source::Resumption,
            is_answered: false,
            has_overflowed: false,
            is_subagents,
        }
    }

    fn choose(&mut self, ask: &Ask, prompt: Prompt) -> Vec<Act> {
        let Script { turns, otherwise, played } = &mut self.script;
        let keyed = turns.iter().find(|turn| turn.is_chosen_by(prompt.text));
        let turn = match prompt.source {
            Source::Resumption => None,
            Source::WakeUp => keyed,
            Source::User => {
                let plain = || turns.iter().filter(|turn| turn.is_plain());
                let turn = keyed.or_else(|| next_turn(turns, &ask.messages, *played)).or_else(|| {
                    plain().nth(self.plain_turns_used)?;
                    let asked = prompt.earlier.iter().filter_map(Message::users_text);
                    if !self.is_server && !self.is_replaced && asked.count() > self.prompt_count {
                        self.plain_turns_used =
                            self.plain_turns_used.max(plain_turns_played(turns, prompt.earlier));
                    }
                    self.plain_turns_used += 1;
                    plain().nth(self.plain_turns_used - 1)
                });
                (*played, self.prompt_count) = (played.saturating_add(1), self.prompt_count + 1);
                turn.or(otherwise.as_ref())
            }
        };
        turn.map_or_else(|| vec![Act::Say("OK".to_owned())], |turn| turn.acts.clone())
    }

    fn next_reply(&mut self, turn: &mut Playing, ask: &Ask, prompt: Prompt) -> VecDeque<Beat> {
        let mut results_left = prompt.results().count();
        let is_over = |reply: &&PlannedReply| {
            let has_results = results_left > 0;
            results_left = results_left.saturating_sub(reply.calls.len());
            has_results
        };
        let at = if turn.is_compacted { turn.next } else { turn.replies.iter().take_while(is_over).count() };
        let before = at.checked_sub(1).and_then(|before| turn.replies.get(before));
        let earlier_calls =
            before.iter().flat_map(|reply| &reply.calls).map(|call| call.id.clone()).collect();
        if !turn.replies.get(at).is_some_and(PlannedReply::is_sequel) {
            // The provider has refused those that have not begun by now.
            let calls = || turn.replies.iter().take(at).flat_map(|reply| &reply.calls);
            self.subagents.retain(|subagent| calls().all(|call| call.id != subagent.call));
        }
        let mut past_the_end = PlannedReply::default();
        let reply = turn.replies.get_mut(at).unwrap_or(&mut past_the_end);
        let (call_count, is_fake) = (&mut self.call_count, !self.is_server);
        let (beats, is_passing) =
            reply.play(Setting { ask, prompt: &turn.prompt, earlier_calls, call_count, is_fake });
        let stop = match beats.back() {
            Some(Beat::Emit(Output::Done(stop))) => Some(*stop),
            _ => None,
        };
        turn.has_overflowed = matches!(beats.back(), Some(Beat::Emit(Output::Failed(it))) if it.is_overflow);
        let is_unfinished = !matches!(stop, Some(Stop::End | Stop::ToolUse));
        turn.retry_at =
            (is_unfinished && (self.is_server || is_passing)).then(|| prompt_count(&ask.messages));
        (turn.next, turn.is_answered) =
            (at + usize::from(stop == Some(Stop::ToolUse)), stop == Some(Stop::End));
        if stop == Some(Stop::ToolUse) {
            for call in &reply.calls {
                if let Some((prompt, acts)) = call.subagent.clone() {
                    keep(&mut self.subagents, Subagent { call: call.id.clone(), prompt, acts });
                }
            }
        }
        beats
    }

    /// Notes which turn is to go on once these messages have been summed up. They end with the request
    /// for that, which may be the only one and quote the others.
    fn expect_compaction(&mut self, messages: &[Message]) {
        let is_request = |message: &Message| message.users_text().and_then(summary_for).is_some();
        let request = messages.iter().rposition(is_request).unwrap_or(messages.len().saturating_sub(1));
        let prompt = Prompt::among(&messages[..request], |_| false);
        let is_quoted = |turn: &Playing| {
            messages.iter().filter_map(Message::users_text).any(|text| text.contains(&*turn.prompt))
        };
        // OpenCode leaves the prompt that overflowed out of the summary, and sends it again afterwards.
        let latest = self.turns.len().checked_sub(1);
        let overflowed = latest.filter(|at| self.turns[*at].has_overflowed);
        let place = overflowed.or_else(|| self.turns.iter().rposition(is_quoted)).or(latest);
        let turn = place.map(|at| &mut self.turns[at]);
        let is_heard = prompt.source != Source::User
            || overflowed.is_some()
            || is_providers(prompt.text)
            || prompt.text.is_empty()
            || !prompt.later.iter().all(Message::is_from_user)
            || turn.as_ref().is_some_and(|turn| *turn.prompt == *prompt.text && !turn.is_answered);
        match turn {
            _ if !is_heard => self.summed_up_prompt = Some(prompt.text.to_owned()),
            Some(turn) => turn.is_compacted = true,
            None => {}
        }
    }
}

fn prompt_count(messages: &[Message]) -> usize {
    (0..messages.len()).filter_map(|at| prompt_at(messages, at)).count()
}

fn keep<T>(latest: &mut VecDeque<T>, one: T) {
    if latest.len() == TURNS_MAX {
        latest.pop_front();
    }
    latest.push_back(one);
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn player(script: Value) -> Player {
        Player::new(serde_json::from_value(script).unwrap(), true)
    }

    fn first(player: &mut Player, messages: &[Message]) -> Output {
        match player.play(&Ask::new(messages.to_vec().into(), vec!["Bash".into()])).beats.pop_front() {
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
