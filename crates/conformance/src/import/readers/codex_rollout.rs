//! A Codex rollout, from `~/.codex/sessions`.
//!
//! It holds what the model was sent and said, as `response_item`, and what the user was shown, as `event_msg`.
//! So most text is there twice, in an order and a shape that depend on the version.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sessim_harness::extend::files::checksum;
use sessim_wire::json_text::decode;
use sessim_wire::template::as_text;

use super::Kind;
use super::fields::{attachments, first, is_tagged, items, joined, name_of, text, texts};
use crate::import::conversation::{Conversation, Ending, Tool, Voice};

const SHELL_TOOLS: [&str; 5] = ["exec_command", "shell", "shell_command", "local_shell", "container.exec"];

pub(super) fn kind(record: &Value) -> Option<Kind> {
    let is_rollout = match text(&record["type"]) {
        "session_meta" | "response_item" | "event_msg" | "turn_context" => record["payload"].is_object(),
        // The earliest rollouts have the model's items with no envelope.
        "message" => ["input_text", "output_text"].contains(&text(&record["content"][0]["type"])),
        _ => false,
    };
    is_rollout.then_some(Kind::CodexRollout)
}

/// Which of a rollout's two records of a text this is: what the model saw, or what the user was shown.
#[derive(Clone, Copy, PartialEq)]
enum Account {
    Model,
    Event,
    Item,
}

#[derive(Default)]
pub(super) struct Reader {
    thread: String,
    /// How often each account has had each text.
    counts: BTreeMap<(&'static str, String), [usize; 3]>,
    /// Where the open turn's prompt is from.
    prompted_by: Option<Account>,
    /// Whether the open turn was announced, and so will have its end announced too.
    is_announced: bool,
}

impl Reader {
    pub fn read(&mut self, talk: &mut Conversation, record: &Value) {
        let payload = record.get("payload").unwrap_or(record);
        if record["type"] == "session_meta" {
            self.thread = first(&[&payload["id"], &payload["session_id"]]).to_owned();
            return;
        }
        let (thread, item) = (&self.thread.clone(), &payload["item"]);
        let kind = first(&[&payload["type"], &json!(payload["role"].as_str().map(|_| "message"))]).to_owned();
        match (record["type"] == "event_msg", kind.as_str()) {
            (true, "task_started" | "turn_started") => {
                self.is_announced = true;
                if talk
                    .open(thread)
                    .is_none_or(|at| talk.turns[at].is_answered() || talk.turns[at].has_started)
                {
                    talk.begin(thread, None);
                }
                talk.turn(thread).has_started = true;
            }
            (true, "task_complete" | "turn_complete") => {
                let turn = talk.turn(thread);
                if let Some(last) = payload["last_agent_message"].as_str().filter(|_| !turn.has_replied()) {
                    turn.say(Voice::Reply, last);
                }
                payload["error"].is_object().then(|| turn.may_end(failure(&payload["error"])));
                turn.close();
            }
            (true, "turn_aborted") => talk.turn(thread).end(Ending::Interrupted(Value::Null)),
            (true, "error") if talk.open(thread).is_some() => talk.turn(thread).may_end(failure(payload)),
            (true, "user_message") => self.hear(talk, Account::Event, text(&payload["message"])),
            (true, "agent_message") => {
                self.say(talk, Account::Event, Voice::Reply, text(&payload["message"]))
            }
            (true, "agent_reasoning") => {
                self.say(talk, Account::Event, Voice::Thought, text(&payload["text"]))
            }
            (true, "item_completed") => match text(&item["type"]) {
                "UserMessage" => self.hear(talk, Account::Item, &joined(&item["content"])),
                "AgentMessage" => {
                    self.say(talk, Account::Item, Voice::Reply, &String::from_iter(texts(&item["content"])))
                }
                "Reasoning" => items(&item["summary_text"])
                    .iter()
                    .for_each(|part| self.say(talk, Account::Item, Voice::Thought, text(part))),
                "CommandExecution" => ran(talk.turn(thread).tool(text(&item["id"])), item),
                kind => talk.leave_out(&format!("{kind} items")),
            },
            (false, "message") if payload["role"] == "assistant" => {
                self.say(talk, Account::Model, Voice::Reply, &String::from_iter(texts(&payload["content"])));
            }
            (false, "message") if payload["role"] == "user" => {
                (0..attachments(&payload["content"])).for_each(|_| talk.leave_out("attachments of prompts"));
                let is_context =
                    |part: &&str| is_tagged(part) || part.starts_with("# AGENTS.md instructions");
                match Vec::from_iter(texts(&payload["content"]).filter(|part| !is_context(part))).join("\n") {
                    prompt if prompt.is_empty() => talk.leave_out("context in the user's name"),
                    prompt => self.hear(talk, Account::Model, &prompt),
                }
            }
            (false, "message") => talk.leave_out("instructions"),
            (false, "reasoning") => texts(&payload["summary"])
                .for_each(|part| self.say(talk, Account::Model, Voice::Thought, part)),
            (
                false,
                "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call"
                | "tool_search_call",
            ) => {
                called(talk.turn(thread).call(text(&payload["call_id"]), "", Value::Null), &kind, payload);
            }
            (false, "function_call_output" | "custom_tool_call_output" | "tool_search_output") => {
                match talk.open(thread).and_then(|at| talk.turns[at].known_tool(text(&payload["call_id"]))) {
                    Some(tool) if tool.output.is_none() => {
                        returned(tool, payload.get("output").unwrap_or(&payload["tools"]))
                    }
                    Some(_) => {}
                    None => talk.leave_out("results of calls that are not in the log"),
                }
            }
            _ => talk.leave_out(name_of(record)),
        }
    }

    /// Counts a text, and says whether it is new, and not the other account's copy of one that was already seen.
    fn is_new(&mut self, account: Account, who: &'static str, text: &str) -> bool {
        let counts = self.counts.entry((who, checksum(text.trim()))).or_default();
        let most = counts.iter().copied().max();
        counts[account as usize] += 1;
        Some(counts[account as usize]) > most
    }

    fn say(&mut self, talk: &mut Conversation, account: Account, voice: Voice, text: &str) {
        if self.is_new(account, if voice == Voice::Reply { "reply" } else { "thought" }, text) {
            let turn = talk.turn(&self.thread);
            turn.say(voice, text);
            if voice == Voice::Reply && !self.is_announced {
                turn.may_end(Ending::Completed);
            }
        }
    }

    fn hear(&mut self, talk: &mut Conversation, account: Account, prompt: &str) {
        if !self.is_new(account, "prompt", prompt) {
            return;
        }
        let unanswered = talk
            .open(&self.thread)
            .filter(|at| !talk.turns[*at].is_answered() && talk.turns[*at].ending.is_none());
        match unanswered.filter(|at| {
            talk.turns[*at].prompt.is_none() || self.prompted_by != Some(account) || account == Account::Model
        }) {
            // The model's account may have more than the user wrote.
            Some(at)
                if talk.turns[at].prompt.is_some()
                    && account == Account::Model
                    && self.prompted_by != Some(account) =>
            {
                return talk.leave_out("context in the user's name");
            }
            Some(at) => {
                if talk.turns[at].prompt.replace(prompt.to_owned()).is_some() {
                    talk.leave_out("context in the user's name");
                }
            }
            None => _ = talk.steer(&self.thread, prompt.to_owned()),
        }
        self.prompted_by = Some(account);
    }
}

fn failure(error: &Value) -> Ending {
    Ending::Failed(text(&error["message"]).to_owned(), Value::Null)
}

fn command_line(command: &Value) -> String {
    let words =
        || shlex::Quoter::new().allow_nul(true).join(items(command).iter().map(text)).unwrap_or_default();
    command.as_str().map_or_else(words, str::to_owned)
}

fn called(tool: &mut Tool, kind: &str, payload: &Value) {
    tool.name = payload["name"].as_str().unwrap_or(kind.trim_end_matches("_call")).to_owned();
    if let Some(namespace) = payload["namespace"].as_str() {
        tool.name = format!("{}__{}", namespace.trim_end_matches('_'), tool.name);
    }
    tool.input = match (&payload["arguments"], &payload["input"]) {
        (Value::String(json), _) => decode(json.as_bytes()),
        (Value::Null, Value::Null) => payload["action"].clone(),
        (Value::Null, input) => json!({ "input": input }),
        (arguments, _) => arguments.clone(),
    };
    let shown = match tool.name.as_str() {
        name if SHELL_TOOLS.contains(&name) && !tool.input["cmd"].is_string() => {
            json!({ "command": command_line(&tool.input["command"]) })
        }
        "apply_patch" => json!({ "type": "fileChange", "changes": changes(text(&tool.input["input"])) }),
        "web_search" => {
            tool.output = Some(String::new());
            json!({ "type": "webSearch", "query": text(&tool.input["query"]) })
        }
        _ => Value::Null,
    };
    tool.shown = shown.as_object().cloned().unwrap_or_default();
}

/// The files of a patch in the format of Codex's `apply_patch`.
fn changes(patch: &str) -> Vec<Value> {
    let change = |section: &str| {
        let (header, diff) = section.split_once('\n').unwrap_or((section, ""));
        let (verb, path) = header.split_once(" File: ")?;
        Some(json!({ "path": path, "kind": { "type": verb.to_lowercase() }, "diff": diff }))
    };
    patch.split("\n*** ").filter_map(change).collect()
}

/// A command as the user was shown it.
fn ran(tool: &mut Tool, item: &Value) {
    let command = command_line(&item["command"]);
    if tool.name.is_empty() {
        (tool.name, tool.input) = ("exec_command".into(), json!({ "cmd": command }));
    }
    tool.shown.extend([("command".into(), command.into()), ("exitCode".into(), item["exit_code"].clone())]);
    (tool.output, tool.failed) =
        (Some(text(&item["aggregated_output"]).into()), item["status"] != "completed");
}

/// For the model, Codex puts a command's output under a header, or in JSON, with its exit code.
fn returned(tool: &mut Tool, output: &Value) {
    let whole =
        if output.is_string() || texts(output).next().is_some() { joined(output) } else { as_text(output) };
    let is_command = SHELL_TOOLS.contains(&tool.name.as_str());
    if !is_command && tool.name != "apply_patch" {
        tool.output = Some(whole);
        return;
    }
    let json = decode(whole.as_bytes());
    let (code, printed) = match whole.split_once("\nOutput:\n") {
        _ if json["output"].is_string() => (json["metadata"]["exit_code"].as_i64(), text(&json["output"])),
        Some((header, printed)) => {
            let code = |line: &str| {
                line.strip_prefix("Exit code: ")
                    .or(line.strip_prefix("Process exited with code "))?
                    .parse()
                    .ok()
            };
            (header.lines().find_map(code), printed)
        }
        None => (None, whole.as_str()),
    };
    (tool.output, tool.failed) = (Some(printed.to_owned()), code.is_some_and(|code| code != 0));
    tool.shown.extend(code.filter(|_| is_command).map(|code| ("exitCode".into(), code.into())));
}
