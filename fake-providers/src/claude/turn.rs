//! One turn: the model is asked, and its calls are settled, until it has answered or cannot go on.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde_json::{Value, json};
use sessim_world::{Either, Instant};
use tokio::sync::watch;

use super::command_line::number;
use super::failures::{self, Notice};
use super::login::Login;
use super::messages::{self, aside, informational, system, text_block, unfinished};
use super::output::Effect;
use super::reply::Said;
use super::requests::Ended;
use super::session::{History, Session, Tokens};
use crate::json::text;
use crate::model::{FULL_CONTEXT_TOKENS, Message, Stop};
use crate::turn::{End, How, overlaid};

const STRUCTURED_ATTEMPTS_MAX: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Interruption {
    ByUser,
    /// A prompt with `priority: now` takes over, which is no error.
    ByPrompt,
}

/// What the main agent and its subagents share in a turn.
pub(super) struct Turn {
    pub id: String,
    started: Instant,
    interruption: watch::Sender<Option<Interruption>>,
    pub prompt_uuids: RefCell<Vec<Value>>,
    /// The last of those that began the turn.
    prompt_uuid: RefCell<Option<Value>>,
    /// The types of message whose first is still to name the prompts.
    unstamped: RefCell<Vec<&'static str>>,
    /// The prompt's echo, which waits for the model's first word.
    pub replay: RefCell<Option<Value>>,
    /// The real program's `num_turns`: one, and one more for each message in the user's name.
    steps: Cell<u32>,
    pub stop_reason: Cell<Option<&'static str>>,
    /// The id of the model's latest message.
    pub message_id: RefCell<String>,
    pub denials: RefCell<Vec<Value>>,
    pub tokens: Cell<Tokens>,
    /// The model that stands in for the chosen one until the turn ends.
    pub fallback: RefCell<Option<String>>,
    pub is_halted_by_hook: Cell<bool>,
    /// A recorded session shows all that its provider said, so nothing is added to it.
    pub is_recorded: Cell<bool>,
    /// Each attempt at structured output: the value, or what was wrong with it.
    pub structured: RefCell<Vec<Result<Value, String>>>,
}

impl Turn {
    pub fn interrupt(&self, how: Interruption) {
        self.interruption.send_replace(Some(how));
    }

    pub fn interruption(&self) -> Option<Interruption> {
        *self.interruption.borrow()
    }

    /// Messages name only a prompt of the user's, and not a reminder.
    pub fn answer_to(&self, uuids: &[Value], is_reminder: bool) {
        self.prompt_uuids.replace(uuids.to_vec());
        self.prompt_uuid.replace(uuids.last().filter(|_| !is_reminder).cloned());
    }

    fn stamp(&self, message: &mut Value) {
        let Some(uuid) = &*self.prompt_uuid.borrow() else { return };
        if message["subtype"] == "thinking_tokens" {
            message["user_message_uuid"] = uuid.clone();
        }
        let mut unstamped = self.unstamped.borrow_mut();
        if let Some(at) = unstamped.iter().position(|kind| message["type"] == *kind) {
            unstamped.remove(at);
            message["user_message_uuid"] = uuid.clone();
            message["user_message_uuids"] = self.prompt_uuids.borrow().clone().into();
        }
    }
}

pub(super) struct Subagent {
    pub id: String,
    /// The call that started it, and the message that holds that.
    pub call_id: String,
    pub message_id: String,
    pub run_id: String,
    pub kind: String,
    pub description: String,
    pub depth: u32,
}

/// The main agent or a subagent, in one turn.
#[derive(Clone)]
pub(super) struct Agent {
    pub session: Rc<Session>,
    pub turn: Rc<Turn>,
    pub history: History,
    pub subagent: Option<Rc<Subagent>>,
}

/// How often the model has been told to try again in a turn, by cause.
#[derive(Default)]
struct Nudges {
    at_limit: u32,
    refused: u32,
    malformed: u32,
    silent: u32,
    unstructured: u32,
    broken: u32,
    by_hook: u32,
}

fn is_left(count: &mut u32, count_max: u32) -> bool {
    *count += 1;
    *count <= count_max
}

/// What follows a reply.
enum Next {
    Ask,
    /// The request stays in the script's turn, and gets the same reply.
    AskAgain,
    End(Value),
}

impl Agent {
    pub fn main(session: &Rc<Session>) -> Self {
        let turn = Turn {
            id: session.uuid(),
            started: session.world.now(),
            interruption: watch::Sender::new(None),
            prompt_uuids: RefCell::default(),
            prompt_uuid: RefCell::default(),
            unstamped: vec!["stream_event", "assistant", "result"].into(),
            replay: RefCell::default(),
            steps: Cell::new(1),
            stop_reason: Cell::default(),
            message_id: RefCell::default(),
            denials: RefCell::default(),
            tokens: Cell::default(),
            fallback: RefCell::default(),
            is_halted_by_hook: Cell::default(),
            is_recorded: Cell::default(),
            structured: RefCell::default(),
        };
        Self {
            session: session.clone(),
            turn: Rc::new(turn),
            history: session.history.clone(),
            subagent: None,
        }
    }

    pub fn model_id(&self) -> String {
        self.turn.fallback.borrow().clone().unwrap_or_else(|| self.session.model_id())
    }

    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut interruption = self.turn.interruption.subscribe();
        let interrupted = async move { interruption.wait_for(Option::is_some).await.is_ok() };
        if self.turn.interruption().is_some() {
            return None;
        }
        match self.session.world.select(work, interrupted).await {
            Either::Left(done) => Some(done),
            Either::Right(_) => None,
        }
    }

    pub fn emit(&self, mut message: Value) {
        let is_spoken = matches!(text(&message["type"]), "user" | "assistant" | "stream_event" | "result");
        match &self.subagent {
            Some(subagent) if is_spoken => {
                message["parent_tool_use_id"] = subagent.call_id.as_str().into();
                message["agent_id"] = subagent.id.as_str().into();
                message["subagent_type"] = subagent.kind.as_str().into();
                message["task_description"] = subagent.description.as_str().into();
            }
            None if is_spoken || message["subtype"] == "compact_boundary" => {
                self.turn.replay.take().into_iter().for_each(|replay| self.session.emit(replay));
                self.turn.stamp(&mut message);
            }
            None => self.turn.stamp(&mut message),
            Some(_) => {}
        }
        self.session.emit(message);
    }

    /// Adds a message to the conversation without a word to the host.
    pub fn remember(&self, message: Value) {
        Rc::make_mut(&mut self.history.borrow_mut()).extend(messages::for_model(&message));
        if self.subagent.is_none() {
            self.session.effect(Effect::Store(message));
        }
    }

    /// Adds a message to the conversation, and shows it. Gives its id.
    pub fn keep(&self, mut message: Value) -> Value {
        self.session.identify(&mut message);
        self.remember(message.clone());
        if message["type"] == "user" && self.subagent.is_none() {
            self.turn.steps.update(|steps| steps + 1);
        }
        let uuid = message["uuid"].clone();
        self.emit(message);
        uuid
    }

    pub fn begin_anew(&self) {
        self.history.replace(Rc::default());
        self.session.context_tokens.set(0);
        self.session.effect(Effect::BeginAnew(self.session.id.borrow().clone()));
    }

    pub fn result(&self, outcome: &Value) -> Value {
        let (session, turn) = (&self.session, &self.turn);
        let (Tokens(input, output), elapsed) = (turn.tokens.get(), session.world.now() - turn.started);
        let fields = json!({
            "duration_ms": elapsed.as_millis() as u64, "num_turns": turn.steps.get(),
            "stop_reason": turn.stop_reason.get(), "total_cost_usd": session.cost(),
            "usage": messages::usage(input, output), "modelUsage": session.model_usage(),
            "permission_denials": *turn.denials.borrow(), "fast_mode_state": "off",
        });
        overlaid(messages::result(&fields), outcome)
    }

    /// Gives the outcome: the fields of the result that say how the turn ended.
    pub async fn converse(&self) -> Value {
        let launch = &self.session.launch;
        let (mut nudges, mut rounds, mut is_retry) = (Nudges::default(), 0, false);
        loop {
            if self.shows_pieces() {
                self.emit(system("status", json!({ "status": "requesting" })));
            }
            if std::mem::take(&mut self.session.queue.borrow_mut().was_refused) {
                self.emit(informational(
                    "warning",
                    "Claude no longer sees what you sent that got the error.",
                ));
            }
            if launch.needs_login && launch.login == Login::None {
                return self.fail(failures::signed_out()).await;
            }
            if self.subagent.is_none() && self.session.context_tokens.get() >= FULL_CONTEXT_TOKENS {
                self.compact_by_itself().await;
            }
            let next = match self.request(is_retry).await {
                Ended::Said(said) => self.after_reply(said, &mut nudges, &mut rounds).await,
                Ended::Interrupted(said) => Next::End(self.interrupted(false, &said)),
                Ended::Failed(notice) => Next::End(self.fail(notice).await),
                Ended::TooLong(_) if self.can_compact() => {
                    self.compact_by_itself().await;
                    Next::AskAgain
                }
                Ended::TooLong(notice) => Next::End(self.fail(notice).await),
                Ended::Broken(failure, partial) => {
                    match self.resume_after(&failure, partial, &mut nudges.broken).await {
                        Ok(()) => Next::AskAgain,
                        Err(notice) => Next::End(self.fail(notice).await),
                    }
                }
                Ended::Recorded(end) => Next::End(self.end_as_recorded(&end).await),
            };
            match next {
                Next::End(outcome) => return outcome,
                next => is_retry = matches!(next, Next::AskAgain),
            }
        }
    }

    async fn after_reply(&self, said: Said, nudges: &mut Nudges, rounds: &mut u32) -> Next {
        let (session, flags) = (&self.session, &self.session.launch.flags);
        if let Some(budget) =
            flags.value("--max-budget-usd").and_then(number).filter(|it| session.cost() >= *it)
        {
            let error = format!("Reached maximum budget (${budget})");
            return Next::End(unfinished("error_max_budget_usd", "budget_exhausted", &error));
        }
        if !said.calls.is_empty() {
            self.settle_all(said.calls).await;
            *rounds += 1;
            return self.after_calls(*rounds);
        }
        let nudge = |words: &str| {
            self.keep(aside(words));
            Next::AskAgain
        };
        let is_unstructured = self.subagent.is_none() && session.settings.borrow().schema.is_some();
        match said.stop {
            Stop::MaxTokens if is_left(&mut nudges.at_limit, 3) => {
                nudge("Output token limit hit. Resume directly.")
            }
            Stop::MaxTokens => Next::End(self.fail(failures::at_output_limit()).await),
            Stop::Refusal => self.after_refusal(&said.id, is_left(&mut nudges.refused, 1)).await,
            Stop::ToolUse if is_left(&mut nudges.malformed, 2) => nudge(
                "The previous response failed to produce a valid tool call. Please retry the tool call now.",
            ),
            Stop::ToolUse => Next::End(self.fail(failures::malformed_call()).await),
            _ if self.turn.is_recorded.get() => Next::End(answered(&said.text)),
            _ if said.text.trim().is_empty() && is_left(&mut nudges.silent, 1) => {
                nudge("[Your previous response had no visible output. Please continue.]")
            }
            _ if is_unstructured && is_left(&mut nudges.unstructured, 1) => nudge(
                "[structured-output-enforce] You MUST call the StructuredOutput tool to complete this request.",
            ),
            _ => self.after_answer(&said.text, &mut nudges.by_hook).await,
        }
    }

    fn after_calls(&self, rounds: u32) -> Next {
        let turn = &self.turn;
        let rounds_max =
            self.session.launch.flags.value("--max-turns").and_then(number).filter(|max| *max > 0.0);
        let structured = turn.structured.borrow();
        Next::End(match (structured.last(), rounds_max) {
            _ if turn.interruption().is_some() => self.interrupted(true, ""),
            _ if self.subagent.is_some() => return Next::Ask,
            _ if turn.is_halted_by_hook.get() => {
                overlaid(answered(""), &json!({ "terminal_reason": "hook_stopped" }))
            }
            (Some(Ok(value)), _) => {
                overlaid(answered(&value.to_string()), &json!({ "structured_output": value }))
            }
            (Some(Err(fault)), _) if structured.len() >= STRUCTURED_ATTEMPTS_MAX => unfinished(
                "error_max_structured_output_retries",
                "structured_output_retry_exhausted",
                &format!(
                    "Failed to provide valid structured output after {STRUCTURED_ATTEMPTS_MAX} attempts — \
                     last StructuredOutput error: {fault}"
                ),
            ),
            (_, Some(max)) if f64::from(rounds) >= max => {
                turn.steps.set(rounds + 1);
                unfinished(
                    "error_max_turns",
                    "max_turns",
                    &format!("Reached maximum number of turns ({max})"),
                )
            }
            _ => {
                self.take_in_waiting();
                return Next::Ask;
            }
        })
    }

    async fn after_refusal(&self, message_id: &str, may_go_on: bool) -> Next {
        let title = super::catalog::model_title(&self.model_id());
        if may_go_on {
            self.end_stream("refusal".into());
            let notice =
                format!("{title}'s safeguards stopped the response above · continuing once with that noted");
            self.emit(informational("notice", &notice));
            self.keep(aside("Your response above was stopped by a safety classifier."));
            return Next::AskAgain;
        }
        let fields = json!({
            "original_model": self.model_id(), "request_id": null, "api_refusal_category": null,
            "api_refusal_explanation": null, "content": "",
        });
        self.emit(system("model_refusal_no_fallback", fields));
        let outcome = self.fail(failures::refused(&title, message_id)).await;
        self.end_stream("refusal".into());
        Next::End(outcome)
    }

    /// A hook may send the model back to work.
    async fn after_answer(&self, answer: &str, blocks: &mut u32) -> Next {
        let session = &self.session;
        let mut fields = json!({
            "stop_hook_active": *blocks > 0, "background_tasks": session.running_tasks(), "session_crons": [],
        });
        if !answer.trim().is_empty() {
            fields["last_assistant_message"] = answer.trim().into();
        }
        let hooked = match &self.subagent {
            Some(subagent) => {
                fields["agent_transcript_path"] = session.subagent_transcript(&subagent.id).into();
                self.hook("SubagentStop", &subagent.kind, fields).await
            }
            None => self.hook("Stop", "", fields).await,
        };
        if hooked["continue"] == false {
            return Next::End(overlaid(
                answered(answer),
                &json!({ "terminal_reason": "stop_hook_prevented" }),
            ));
        } else if hooked["decision"] != "block" || !is_left(blocks, 8) {
            return Next::End(answered(answer));
        }
        self.keep(aside(&format!("Stop hook feedback:\n{}", text(&hooked["reason"]))));
        let notice = json!({ "key": "stop-hook-error", "text": "stop hook problem · ctrl+o to see", "priority": "immediate" });
        if *blocks == 1 {
            self.emit(system("notification", notice));
        }
        Next::AskAgain
    }

    fn interrupted(&self, is_in_calls: bool, said: &str) -> Value {
        let (reason, note) = match is_in_calls {
            true => ("aborted_tools", "[Request interrupted by user for tool use]"),
            false => ("aborted_streaming", "[Request interrupted by user]"),
        };
        let is_by_prompt = self.turn.interruption() == Some(Interruption::ByPrompt);
        if self.subagent.is_some() || (is_by_prompt && (is_in_calls || !said.is_empty())) {
            return overlaid(answered(said), &json!({ "terminal_reason": reason }));
        } else if !is_by_prompt {
            self.keep(messages::user(json!([text_block(note)])));
        }
        let stop_reason = self.turn.stop_reason.get().unwrap_or("null");
        let error =
            format!("[ede_diagnostic] result_type=user last_content_type=n/a stop_reason={stop_reason}");
        unfinished("error_during_execution", reason, &error)
    }

    /// The real one reports a model's failure as a reply of its own, and a `success` with `is_error`.
    async fn fail(&self, Notice { words, class, stop_reason, terminal_reason, fields }: Notice) -> Value {
        let outcome = json!({
            "is_error": true, "result": words, "api_error_status": null, "stop_reason": stop_reason,
            "terminal_reason": terminal_reason,
        });
        if self.subagent.is_none() {
            let mut reply = overlaid(messages::synthetic(&self.session.uuid(), &words, stop_reason), &fields);
            reply["is_api_error_message"] = true.into();
            if let Some(class) = class {
                reply["error"] = class.into();
            }
            self.keep(reply);
            let class = class.unwrap_or("unknown");
            self.hook("StopFailure", class, json!({ "error": class, "last_assistant_message": words })).await;
        }
        overlaid(outcome, &fields)
    }

    async fn end_as_recorded(&self, End { how, message, shown }: &End) -> Value {
        let outcome = match shown.claude["subtype"].as_str() {
            _ if *how == How::Interrupted => return self.interrupted(false, ""),
            None | Some("success") => {
                let words = shown.claude["result"].as_str().map(str::to_owned);
                self.fail(Notice::new(words.unwrap_or_else(|| format!("API Error: {message}")), "unknown"))
                    .await
            }
            Some(_) => json!({ "is_error": true, "errors": [message] }),
        };
        overlaid(outcome, &shown.claude)
    }

    pub fn calls_so_far(&self) -> usize {
        self.history.borrow().iter().filter(|message| matches!(message, Message::Call(_))).count()
    }
}

fn answered(answer: &str) -> Value {
    json!({ "result": answer, "api_error_status": null, "terminal_reason": "completed" })
}
