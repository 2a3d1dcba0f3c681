//! A step's tool calls, which run side by side.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::agent::{Purpose, Run};
use super::agents::{Agent, RULE_KEYS};
use super::prompt::as_read;
use super::server::Server;
use crate::json::{items, string, text};
use crate::model::ToolCall;
use crate::opencode::machine::Effect;
use crate::opencode::rules::{Need, Rule, Verdict, hides, matches};
use crate::opencode::shape::Shape::{self, Any, Fields, List, Text};
use crate::opencode::tools::{Pretence, QUESTIONS, is_added, outside_need, patch, shell_need};
use crate::turn::{Tool, overlaid};

/// Each with the input that it demands.
pub(super) const TOOLS: [(&str, Shape); 11] = [
    ("bash", Fields(&[("command", Text)])),
    ("edit", Fields(&[("filePath", Text), ("oldString", Text), ("newString", Text)])),
    ("glob", Fields(&[("pattern", Text)])),
    ("grep", Fields(&[("pattern", Text)])),
    ("question", QUESTIONS),
    ("read", Fields(&[("filePath", Text)])),
    ("skill", Fields(&[("name", Text)])),
    ("task", Fields(&[("description", Text), ("prompt", Text), ("subagent_type", Text)])),
    ("todowrite", Fields(&[("todos", List(&Any))])),
    ("webfetch", Fields(&[("url", Text)])),
    ("write", Fields(&[("content", Text), ("filePath", Text)])),
];
/// Offered when the prompt gives a schema for the answer.
const STRUCTURED: &str = "StructuredOutput";

pub(super) struct OpenCall {
    pub part: Value,
    /// What came of it in a recorded session.
    recorded: Option<Rc<Tool>>,
    /// The permissions that it still lacks.
    needs: VecDeque<Need>,
    /// The id of the request that the user is to answer.
    pub request: Option<String>,
}

/// What comes of a call: its title, output and metadata, or an error.
pub(super) type Outcome = Result<(String, String, Value), String>;

impl OpenCall {
    pub fn new(part: Value, recorded: Option<Rc<Tool>>) -> Self {
        Self { part, recorded, needs: VecDeque::new(), request: None }
    }

    pub fn input(&self) -> &Value {
        &self.part["state"]["input"]
    }

    fn name(&self) -> &str {
        text(&self.part["tool"])
    }
}

/// The tools that the model is offered for a user message.
pub(super) fn tools(rules: &[Rule], user: &Value) -> Vec<String> {
    let names = TOOLS.iter().map(|(name, _)| *name);
    let offered = names.filter(|name| !hides(rules, name) && user["tools"][*name] != false);
    offered
        .chain((user["format"]["type"] == "json_schema").then_some(STRUCTURED))
        .map(str::to_owned)
        .collect()
}

impl Server {
    pub fn rules_for(&self, session: &str, agent: &str) -> Vec<Rule> {
        let mut rules =
            Agent::named(&self.core.here.config, agent).map(|agent| agent.rules()).unwrap_or_default();
        rules.extend(
            self.store
                .session(session)
                .into_iter()
                .flat_map(|it| Rule::listed(&it.info["permission"], RULE_KEYS)),
        );
        rules
    }

    pub fn announce_call(&mut self, run: &mut Run, ToolCall { id, name, mut input, recorded }: ToolCall) {
        let state = json!({ "status": "pending", "input": {}, "raw": "" });
        let mut part =
            self.emit_own_part(run, json!({ "type": "tool", "tool": name, "callID": id, "state": state }));
        if recorded.is_none() && !run.offers(&name) && !is_added(&self.core.here.config, &name) {
            if run.offers(&name.to_lowercase()) {
                part["tool"] = json!(name.to_lowercase());
            } else {
                let mut known = Vec::from_iter(run.offered().iter().map(String::as_str));
                known.extend((!hides(&run.step.rules, "invalid")).then_some("invalid"));
                known.sort_by_key(|name| name.to_lowercase());
                let error = format!(
                    "Model tried to call unavailable tool '{name}'. Available tools: {}.",
                    known.join(", ")
                );
                (part["tool"], input) = (json!("invalid"), json!({ "tool": name, "error": error }));
            }
        }
        part["state"] = json!({ "status": "running", "input": input, "time": { "start": self.core.now } });
        let part = self.emit_again(part);
        let call = OpenCall::new(part, recorded);
        // A call that cannot be run is over before the reply is.
        let shape = TOOLS.iter().find(|(name, _)| *name == call.name()).filter(|_| call.recorded.is_none());
        match shape.map(|(_, shape)| shape.decode(call.input())) {
            Some(Err(misfit)) => {
                let error = format!(
                    "The {} tool was called with invalid arguments: SchemaError({}).\n\
                     Please rewrite the input so it satisfies the expected schema.",
                    call.name(),
                    misfit.describe(true)
                );
                self.conclude(call, Err(error));
            }
            _ if call.name() == "invalid" && call.recorded.is_none() => self.execute(run, call),
            _ => run.step.calls.push(call),
        }
    }

    pub fn start_calls(&mut self, mut run: Run) {
        for mut call in std::mem::take(&mut run.step.calls) {
            call.needs = self.needs(&call).into();
            self.advance(&mut run, call);
        }
        self.await_calls(run);
    }

    pub fn await_calls(&mut self, mut run: Run) {
        match run.step.purpose {
            _ if !run.step.calls.is_empty() => self.keep(run),
            Purpose::Subtask => {
                self.finish_subtask(&mut run);
                self.go_on(run, Duration::ZERO);
            }
            _ => self.finish_step(run),
        }
    }

    /// The file that a call names, and its path from the root of the project.
    fn file_of(&self, call: &OpenCall) -> (PathBuf, String) {
        let path = self.core.here.resolve(text(&call.input()["filePath"]));
        let shown = path.strip_prefix(&self.core.here.worktree).unwrap_or(&path).display().to_string();
        (path, shown)
    }

    fn needs(&self, call: &OpenCall) -> Vec<Need> {
        let (input, (path, shown)) = (call.input(), self.file_of(call));
        let on_file = |need| outside_need(&self.core.here, &path).into_iter().chain([need]).collect();
        match (call.name(), &call.recorded) {
            (name, Some(tool)) => {
                let command = input["command"].as_str().unwrap_or("*");
                let need = Need {
                    always: vec![command.into()],
                    ..Need::new(name, command, json!({ "command": command }))
                };
                Vec::from_iter((tool.asks && self.core.script.ask != Some(false)).then_some(need))
            }
            ("question" | STRUCTURED, _) => Vec::new(),
            ("bash", _) => vec![shell_need("bash", text(&input["command"]))],
            ("read", _) => on_file(Need::new("read", shown, json!({}))),
            ("write" | "edit", _) => {
                let file = String::from_utf8_lossy(self.core.file(&path).unwrap_or_default());
                let old = input["oldString"].as_str().unwrap_or(&file);
                let new = input["newString"].as_str().unwrap_or(text(&input["content"]));
                let diff = patch(&path.display().to_string(), old, new);
                on_file(Need::new("edit", shown, json!({ "filepath": path, "diff": diff })))
            }
            ("task", _) => {
                let metadata =
                    json!({ "description": input["description"], "subagent_type": input["subagent_type"] });
                vec![Need::new("task", text(&input["subagent_type"]), metadata)]
            }
            (name, _) => match ["pattern", "url", "name"].iter().find_map(|key| input[*key].as_str()) {
                Some(subject) => vec![Need::new(name, subject, input.clone())],
                None => vec![Need::new(name, "*", json!({}))],
            },
        }
    }

    pub fn approved_here(&self) -> &[Rule] {
        self.approved.get(&self.core.here.directory).map_or(&[], Vec::as_slice)
    }

    /// Takes a call as far as it can go without waiting.
    pub fn advance(&mut self, run: &mut Run, mut call: OpenCall) {
        while let Some(need) = call.needs.pop_front() {
            match need.verdict(&run.step.rules, self.approved_here(), self.core.script.ask) {
                Verdict::Allow if call.recorded.is_none() => {}
                Verdict::Deny if call.recorded.is_none() => {
                    let relevant =
                        run.step.rules.iter().filter(|rule| matches(&rule.permission, &need.permission));
                    let rules = Value::from_iter(relevant.map(|rule| rule.to_json(RULE_KEYS)));
                    let error = format!(
                        "The user has specified a rule which prevents you from using this specific tool call. \
                         Here are some of the relevant rules {rules}"
                    );
                    return self.conclude(call, Err(error));
                }
                _ => {
                    let Need { permission, patterns, always, metadata } = need;
                    let asked = json!({ "permission": permission, "patterns": patterns, "metadata": metadata, "always": always });
                    return self.ask_user(run, call, "permission", asked);
                }
            }
        }
        self.execute(run, call);
    }

    fn execute(&mut self, run: &mut Run, mut call: OpenCall) {
        let (input, (path, shown)) = (call.input().clone(), self.file_of(&call));
        let (ticket, id) = (run.ticket.clone(), string(&call.part["callID"]));
        let outcome = match (call.name(), call.recorded.clone()) {
            (name, Some(tool)) => {
                let title = name.to_owned();
                tool.during.iter().for_each(|event| self.repeat(run, event));
                if tool.failed {
                    Err(tool.output.clone())
                } else {
                    Ok((title, tool.output.clone(), json!({})))
                }
            }
            ("question", _) => {
                return self.ask_user(run, call, "question", json!({ "questions": input["questions"] }));
            }
            ("task", _) => return self.begin_subagent(run, call),
            ("write", _) => {
                self.core.effects.push(Effect::Write {
                    run: ticket,
                    call: id,
                    path,
                    text: string(&input["content"]),
                });
                return run.step.calls.push(call);
            }
            ("bash", _) => {
                call.part["state"]["metadata"] = json!({ "output": "" });
                call.part = self.emit_again(call.part);
                match Pretence::of(text(&input["command"])).takes {
                    Duration::ZERO => self.shell_outcome(&mut call),
                    delay => {
                        self.core.effects.push(Effect::Sleep { run: ticket, call: id, delay });
                        return run.step.calls.push(call);
                    }
                }
            }
            ("read", _) => match self.core.file(&path).map(String::from_utf8_lossy) {
                None => Err(format!("File not found: {}", path.display())),
                Some(file) => {
                    let (lines, name) = (Vec::from_iter(file.lines()), path.display().to_string());
                    let display = json!({
                        "type": "file", "path": name, "text": lines.join("\n"), "lineStart": 1, "lineEnd": lines.len(),
                        "totalLines": lines.len(), "truncated": false,
                    });
                    let preview = lines[..lines.len().min(20)].join("\n");
                    Ok((
                        shown,
                        as_read(&name, &file),
                        json!({ "preview": preview, "loaded": [], "display": display }),
                    ))
                }
            },
            ("todowrite", _) => {
                let todos = &input["todos"];
                self.emit("todo.updated", json!({ "sessionID": ticket.session, "todos": todos }));
                let open = items(todos).iter().filter(|todo| todo["status"] != "completed").count();
                Ok((format!("{open} todos"), format!("{todos:#}"), json!({ "todos": todos })))
            }
            ("invalid", _) => {
                let output =
                    format!("The arguments provided to the tool are invalid: {}", text(&input["error"]));
                Ok(("Invalid Tool".into(), output, json!({})))
            }
            (STRUCTURED, _) => {
                run.step.assistant["structured"] = input;
                let output = "Structured output captured successfully.".into();
                Ok(("Structured Output".into(), output, json!({ "valid": true })))
            }
            (name, _) => Ok((name.to_owned(), "ok".into(), json!({}))),
        };
        self.conclude(call, outcome);
    }

    fn shell_outcome(&mut self, call: &mut OpenCall) -> Outcome {
        let command = string(&call.input()["command"]);
        let Pretence { mut output, status, .. } = Pretence::of(&command);
        if output.is_empty() {
            output = "(no output)".to_owned();
        } else {
            call.part["state"]["metadata"]["output"] = json!(output);
            self.emit_again(call.part.clone());
        }
        Ok((command, output.clone(), json!({ "output": output, "exit": status })))
    }

    pub fn conclude(&mut self, OpenCall { mut part, recorded, .. }: OpenCall, outcome: Outcome) {
        let is_plain = recorded.is_none() && part["tool"] != STRUCTURED;
        let state = &mut part["state"];
        state["time"]["end"] = json!(self.core.now);
        match outcome {
            Ok((title, output, metadata)) => {
                (state["status"], state["title"]) = (json!("completed"), json!(title));
                (state["output"], state["metadata"]) = (json!(output), metadata);
                if is_plain {
                    state["metadata"]["truncated"] = json!(false);
                }
            }
            Err(error) => {
                (state["status"], state["error"]) = (json!("error"), json!(error));
                state.as_object_mut().map(|state| state.shift_remove("title"));
            }
        }
        if let Some(tool) = recorded {
            *state = overlaid(state.take(), &tool.shown.opencode);
        }
        self.emit_again(part);
    }

    /// A command, a write or a subagent has ended.
    pub fn tool_finished(&mut self, mut run: Run, id: &str, result: Result<(), String>) {
        let Some(at) = run.step.calls.iter().position(|call| call.part["callID"] == id) else {
            return self.keep(run);
        };
        let mut call = run.step.calls.remove(at);
        let outcome = result.and_then(|()| match call.name() {
            "bash" => self.shell_outcome(&mut call),
            "task" => self.subagent_outcome(&call),
            _ => {
                let (path, shown) = self.file_of(&call);
                let exists = self.core.file(&path).is_some();
                self.emit("file.edited", json!({ "file": path }));
                self.emit(
                    "file.watcher.updated",
                    json!({ "file": path, "event": if exists { "change" } else { "add" } }),
                );
                let metadata = json!({ "diagnostics": {}, "filepath": path, "exists": exists });
                Ok((shown, "Wrote file successfully.".into(), metadata))
            }
        });
        self.conclude(call, outcome);
        self.await_calls(run);
    }

    pub fn cancel_calls(&mut self, run: &mut Run) {
        for mut call in std::mem::take(&mut run.step.calls) {
            let (state, is_running) = (&call.part["state"], call.request.is_none());
            let outcome = match call.name() {
                "task" if matches!(run.step.purpose, Purpose::Subtask) => Err("Cancelled".to_owned()),
                "task" if is_running => Err("Task cancelled".to_owned()),
                "bash" if is_running && state["metadata"].is_object() => {
                    let output =
                        "(no output)\n\n<shell_metadata>\nUser aborted the command\n</shell_metadata>";
                    let metadata = json!({ "output": "(no output)", "exit": null });
                    Ok((string(&state["input"]["command"]), output.to_owned(), metadata))
                }
                _ => {
                    call.part["state"]["metadata"]["interrupted"] = json!(true);
                    Err("Tool execution aborted".to_owned())
                }
            };
            self.conclude(call, outcome);
        }
    }
}
