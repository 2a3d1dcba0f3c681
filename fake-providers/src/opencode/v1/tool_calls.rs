//! A step's tool calls, which run side by side, and what they ask of the user.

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
use crate::opencode::machine::{Effect, copy};
use crate::opencode::rules::{Need, Rule, Verdict, decide, hides, matches};
use crate::opencode::shape::Shape::{self, Any, Fields, List, Text};
use crate::opencode::tools::{Pretence, QUESTIONS, answered, is_added, outside_need, patch, shell_need};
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
const REJECTED: &str = "The user rejected permission to use this specific tool call";

pub(super) struct OpenCall {
    part: Value,
    /// What came of it in a recorded session.
    recorded: Option<Rc<Tool>>,
    /// The permissions that it still lacks.
    needs: VecDeque<Need>,
    /// The id of the request that the user is to answer.
    request: Option<String>,
}

/// What comes of a call: its title, output and metadata, or an error.
type Outcome = Result<(String, String, Value), String>;

impl OpenCall {
    fn input(&self) -> &Value {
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
        let call = OpenCall { part, recorded, needs: VecDeque::new(), request: None };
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

    fn await_calls(&mut self, mut run: Run) {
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

    fn approved_here(&self) -> &[Rule] {
        self.approved.get(&self.core.here.directory).map_or(&[], Vec::as_slice)
    }

    /// Takes a call as far as it can go without waiting.
    fn advance(&mut self, run: &mut Run, mut call: OpenCall) {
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

    fn ask_user(&mut self, run: &mut Run, mut call: OpenCall, kind: &str, asked: Value) {
        let id = self.core.id(&kind[..3]);
        let mut request = overlaid(json!({ "id": id, "sessionID": run.ticket.session }), &asked);
        request["tool"] = json!({ "messageID": call.part["messageID"], "callID": call.part["callID"] });
        self.emit(&format!("{kind}.asked"), request);
        call.request = Some(id);
        run.step.calls.push(call);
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

    fn conclude(&mut self, OpenCall { mut part, recorded, .. }: OpenCall, outcome: Outcome) {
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

    /// Goes on with the call that waits for this request, if one still does.
    fn settle(&mut self, session: &str, request: &str, then: impl FnOnce(&mut Self, &mut Run, OpenCall)) {
        let waits =
            |run: &Run| run.step.calls.iter().position(|call| call.request.as_deref() == Some(request));
        if let Some(at) = self.runs.get(session).and_then(waits)
            && let Some(mut run) = self.runs.remove(session)
        {
            let call = OpenCall { request: None, ..run.step.calls.remove(at) };
            then(self, &mut run, call);
            self.await_calls(run);
        }
    }

    fn refuse_call(&mut self, run: &mut Run, call: OpenCall, error: String) {
        run.step.is_blocked = self.core.here.config["experimental"]["continue_loop_on_deny"] != true;
        self.conclude(call, Err(error));
    }

    /// Replies to an open permission request. A rejection goes for all of its session's, and `always` for their like.
    pub fn permit(&mut self, asked: &Value, reply: &str, feedback: Option<&str>) {
        let session = text(&asked["sessionID"]);
        self.core.note("opencode.permit", json!({ "request": asked["id"], "reply": reply }));
        if reply == "always" {
            let rules = items(&asked["always"])
                .iter()
                .map(|it| Rule::new(text(&asked["permission"]), text(it), "allow"));
            self.approved.entry(self.core.here.directory.clone()).or_default().extend(rules);
        }
        let is_approved = |other: &Value| {
            let allows = |pattern| decide(self.approved_here(), text(&other["permission"]), text(pattern));
            items(&other["patterns"]).iter().all(|pattern| allows(pattern) == Verdict::Allow)
        };
        let others = self
            .store
            .permissions
            .values()
            .filter(|it| it["sessionID"] == session && it["id"] != asked["id"]);
        let alike = others.filter(|other| reply == "reject" || (reply == "always" && is_approved(other)));
        let settled = Vec::from_iter([asked].into_iter().chain(alike).map(|request| string(&request["id"])));
        for request in &settled {
            self.emit(
                "permission.replied",
                json!({ "sessionID": session, "requestID": request, "reply": reply }),
            );
        }
        for (at, request) in settled.iter().enumerate() {
            self.settle(session, request, |server, run, call| {
                match feedback.filter(|it| at == 0 && !it.is_empty()) {
                    _ if reply != "reject" => server.advance(run, call),
                    Some(words) => {
                        server.conclude(call, Err(format!("{REJECTED} with the following feedback: {words}")))
                    }
                    None => server.refuse_call(run, call, format!("{REJECTED}.")),
                }
            });
        }
    }

    /// Answers an open question, or with `None` dismisses it.
    pub fn answer_question(&mut self, asked: &Value, answers: Option<&Value>) {
        let (session, request) = (text(&asked["sessionID"]), text(&asked["id"]));
        let mut properties = json!({ "sessionID": session, "requestID": request });
        answers.into_iter().for_each(|answers| properties["answers"] = answers.clone());
        self.emit(if answers.is_some() { "question.replied" } else { "question.rejected" }, properties);
        self.settle(session, request, |server, run, call| match answers {
            None => server.refuse_call(run, call, "The user dismissed this question".to_owned()),
            Some(answers) => {
                let count = items(&asked["questions"]).len();
                let title = format!("Asked {count} question{}", if count > 1 { "s" } else { "" });
                server.conclude(
                    call,
                    Ok((title, answered(&asked["questions"], answers), json!({ "answers": answers }))),
                );
            }
        });
    }

    /// A step for the user's own request for a subagent.
    pub fn begin_subtask(&mut self, mut run: Run, task: &Value) {
        let name = text(&task["agent"]);
        (run.step.assistant["mode"], run.step.assistant["agent"]) = (json!(name), json!(name));
        copy(&["modelID", "providerID"], &task["model"], &mut run.step.assistant);
        self.emit_message(&run.step.assistant);
        let mut input = json!({ "subagent_type": name });
        copy(&["prompt", "description", "command"], task, &mut input);
        let state = json!({ "status": "running", "input": input, "time": { "start": self.core.now } });
        let part = json!({ "type": "tool", "callID": self.core.id("call"), "tool": "task", "state": state });
        let part = self.emit_own_part(&run, part);
        if Agent::named(&self.core.here.config, name).is_none() {
            self.refuse_agent(&run.ticket.session, name);
            return self.break_off(run, "UnknownError: UnknownError");
        }
        run.step.purpose = Purpose::Subtask;
        self.begin_subagent(
            &mut run,
            OpenCall { part, recorded: None, needs: VecDeque::new(), request: None },
        );
        self.await_calls(run);
    }

    pub fn finish_subtask(&mut self, run: &mut Run) {
        let assistant = &mut run.step.assistant;
        (assistant["finish"], assistant["time"]["completed"]) = (json!("tool-calls"), json!(self.core.now));
        self.emit_message(&run.step.assistant);
    }

    fn begin_subagent(&mut self, run: &mut Run, mut call: OpenCall) {
        let (here, input, session) = (self.core.here.clone(), call.input().clone(), run.session());
        let parent = self.store.session(&session).map(|parent| parent.info.clone()).unwrap_or_default();
        let (name, title) = (text(&input["subagent_type"]), text(&input["description"]));
        if parent["parentID"].is_string() && here.config["subagent_depth"].is_null() {
            let error =
                "Subagent depth limit reached (1). Increase \"subagent_depth\" to allow nested subagents.";
            return self.conclude(call, Err(error.to_owned()));
        }
        let Some(agent) = Agent::named(&here.config, name) else {
            return self.conclude(call, Err(format!("Unknown agent type: {name} is not a valid agent type")));
        };
        let (own, inherited) = (agent.rules(), Rule::listed(&parent["permission"], RULE_KEYS));
        let inherited =
            inherited.filter(|rule| rule.action == "deny" || rule.permission == "external_directory");
        let withheld =
            ["todowrite", "task"].into_iter().filter(|tool| own.iter().all(|it| it.permission != *tool));
        let rules = inherited.chain(withheld.map(|tool| Rule::new(tool, "*", "deny")));
        let options = json!({
            "parentID": session, "title": format!("{title} (@{name} subagent)"), "agent": name,
            "permission": Value::from_iter(rules.map(|rule| rule.to_json(RULE_KEYS))),
        });
        let earlier = self.store.session(text(&input["task_id"])).map(|child| child.info.clone());
        let child = string(&earlier.unwrap_or_else(|| self.create_session(None, &options))["id"]);
        let mut prompt = json!({ "agent": name, "parts": [{ "type": "text", "text": input["prompt"] }] });
        let mut model = json!({});
        copy(&["modelID", "providerID"], &run.step.assistant, &mut model);
        if agent.model.is_none() {
            prompt["model"] = model.clone();
            copy(&["variant"], &run.step.assistant, &mut prompt);
        }
        let state = &mut call.part["state"];
        state["title"] = json!(title);
        state["metadata"] = json!({ "parentSessionId": session, "sessionId": child, "model": model });
        call.part = self.emit_again(call.part);
        self.parents.insert(child.clone(), (run.ticket.clone(), string(&call.part["callID"])));
        run.step.calls.push(call);
        self.prompt(&child, &prompt, true).ok();
    }

    fn subagent_outcome(&self, call: &OpenCall) -> Outcome {
        let metadata = &call.part["state"]["metadata"];
        let child = text(&metadata["sessionId"]);
        let last =
            self.store.session(child).and_then(|child| child.latest("assistant")).ok_or("Task failed")?;
        let failed_call = last.parts_of("tool").rev().find_map(|tool| tool["state"]["error"].as_str());
        if let Some(error) = last.info["error"]["data"]["message"].as_str().or(failed_call) {
            return Err(format!("Subagent failed (task_id: {child}): {error}"));
        }
        let said = last.parts_of("text").next_back().map_or("", |part| text(&part["text"]));
        let output = format!(
            "<task id=\"{child}\" state=\"completed\">\n<task_result>\n{said}\n</task_result>\n</task>"
        );
        Ok((string(&call.input()["description"]), output, metadata.clone()))
    }
}
