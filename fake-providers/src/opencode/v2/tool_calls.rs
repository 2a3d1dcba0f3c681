//! A step's tool calls, which run side by side, and what they ask of the user.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::execution::{Execution, error};
use super::server::Server;
use super::session::texts;
use crate::json::{items, string, text};
use crate::model::ToolCall;
use crate::opencode::machine::Effect;
use crate::opencode::rules::{Need, Rule, Verdict, decide, hides};
use crate::opencode::shape::Shape::{self, Fields, Flag, Text};
use crate::opencode::tools::{Pretence, QUESTIONS, answered, is_added, numbered, patch, shell_need};

pub(super) const RULE_KEYS: [&str; 3] = ["action", "resource", "effect"];

/// Name, mode and rules.
pub(super) const AGENTS: [(&str, &str, &str); 4] = [
    ("build", "primary", "question * allow"),
    ("general", "subagent", "question * deny, subagent * deny"),
    ("explore", "subagent", "question * deny, subagent * deny, edit * deny"),
    ("plan", "primary", "question * allow, edit * deny"),
];
const USUAL_RULES: &str = "* * allow, read *.env ask, read *.env.* ask, read *.env.example allow";

/// Each with the input that it demands.
const TOOLS: [(&str, Shape); 12] = [
    ("edit", Fields(&[("path", Text), ("oldString", Text), ("newString", Text)])),
    ("glob", Fields(&[("pattern", Text)])),
    ("grep", Fields(&[("pattern", Text)])),
    ("question", QUESTIONS),
    ("read", Fields(&[("path", Text)])),
    ("shell", Fields(&[("command", Text), ("background?", Flag)])),
    ("skill", Fields(&[("id", Text)])),
    ("subagent", Fields(&[("agent", Text), ("description", Text), ("prompt", Text)])),
    ("webfetch", Fields(&[("url", Text)])),
    ("websearch", Fields(&[("query", Text)])),
    ("write", Fields(&[("path", Text), ("content", Text)])),
    ("execute", Fields(&[("code", Text)])),
];
/// How long a command in the background takes at least, so that it outlasts the reply.
const JOB_TIME_MIN: Duration = Duration::from_millis(100);

pub(super) struct OpenCall {
    call: ToolCall,
    /// The permissions that it still lacks.
    needs: VecDeque<Need>,
    /// The id of the request, the form or the subagent's session that it waits for.
    awaited: String,
}

/// What comes of a call: its texts and metadata, or an error.
type Outcome = Result<(Vec<String>, Value), Value>;

impl Server {
    /// An agent's rules, if there is such an agent. Settings in the form of version 1 count too.
    pub fn agent_rules(&self, name: &str) -> Option<Vec<Rule>> {
        let config = &self.core.here.config;
        let entry = config["agents"].get(name).or(config["agent"].get(name));
        let own = AGENTS.iter().find(|agent| agent.0 == name).map(|agent| agent.2).or(entry.map(|_| ""))?;
        let mut rules = Vec::from_iter(Rule::written(USUAL_RULES).chain(Rule::written(own)));
        for settings in [config].into_iter().chain(entry) {
            rules.extend(Rule::configured(&settings["permission"]).into_iter().map(|rule| {
                match rule.permission.as_str() {
                    "bash" => Rule { permission: "shell".into(), ..rule },
                    "task" => Rule { permission: "subagent".into(), ..rule },
                    _ => rule,
                }
            }));
            rules.extend(Rule::listed(&settings["permissions"], RULE_KEYS));
        }
        Some(rules)
    }

    fn rules(&self, session: &str) -> Vec<Rule> {
        let mut rules = self.agent_rules(&self.choice(session).0).unwrap_or_default();
        rules.extend(
            self.session(session).into_iter().flat_map(|it| Rule::listed(&it.info["permissions"], RULE_KEYS)),
        );
        rules
    }

    pub fn tools(&self, session: &str) -> Vec<String> {
        let rules = self.rules(session);
        TOOLS.iter().filter(|(name, _)| !hides(&rules, name)).map(|(name, _)| (*name).to_owned()).collect()
    }

    pub fn announce_call(&mut self, execution: &mut Execution, call: ToolCall) {
        let ToolCall { id, name, input, .. } = &call;
        self.emit_own(execution, "tool.input.started", json!({ "id": id, "name": name }));
        self.emit_own(execution, "tool.input.ended", json!({ "id": id, "text": input.to_string() }));
        self.emit_own(execution, "tool.called", json!({ "id": id, "input": input, "executed": false }));
        execution.step.calls.push(OpenCall { call, needs: VecDeque::new(), awaited: String::new() });
    }

    pub fn start_calls(&mut self, mut execution: Execution) {
        for mut open in std::mem::take(&mut execution.step.calls) {
            match self.objection(&execution, &open.call).filter(|_| open.call.recorded.is_none()) {
                Some(message) => self.conclude(&execution, &open, Err(error("tool.execution", &message))),
                None => {
                    open.needs = self.needs(&open.call).into_iter().collect();
                    self.advance(&mut execution, open);
                }
            }
        }
        self.await_calls(execution);
    }

    fn objection(&self, execution: &Execution, ToolCall { name, input, .. }: &ToolCall) -> Option<String> {
        if !execution.step.tools.contains(name) && !is_added(&self.core.here.config, name) {
            return Some(format!(
                "No tool named \"{name}\" is currently available. Please use a tool from the available tool list."
            ));
        }
        let misfit = TOOLS.iter().find(|tool| tool.0 == name)?.1.decode(input).err()?.describe(false);
        Some(format!(
            "Invalid arguments for tool \"{name}\":\n- {misfit}\n\nArguments provided:\n{input}\n\n\
             Update the arguments and call the tool again."
        ))
    }

    fn await_calls(&mut self, execution: Execution) {
        if execution.step.calls.is_empty() { self.finish_step(execution) } else { self.keep(execution) }
    }

    /// The file that a call names, and its path from the session's folder.
    fn file_of(&self, call: &ToolCall) -> (PathBuf, String) {
        let path = self.core.here.resolve(text(&call.input["path"]));
        let shown = path.strip_prefix(&self.core.here.directory).unwrap_or(&path).display().to_string();
        (path, shown)
    }

    fn needs(&self, call: &ToolCall) -> Option<Need> {
        let (input, (path, shown)) = (&call.input, self.file_of(call));
        Some(match (call.name.as_str(), &call.recorded) {
            (name, Some(tool)) => (tool.asks && self.core.script.ask != Some(false))
                .then(|| Need::new(name, "*", Value::Null))?,
            ("question", _) => return None,
            ("shell", _) => Need { metadata: Value::Null, ..shell_need("shell", text(&input["command"])) },
            ("read", _) => Need::new("read", shown, Value::Null),
            ("write", _) => {
                let (old, new) =
                    (self.core.file(&path).map(String::from_utf8_lossy), text(&input["content"]));
                let (status, old) =
                    (if old.is_some() { "modified" } else { "added" }, old.unwrap_or_default());
                let file = json!({
                    "file": shown, "patch": patch(&shown, &old, new), "status": status,
                    "additions": new.lines().count(), "deletions": old.lines().count(),
                });
                Need::new("edit", shown, json!({ "files": [file] }))
            }
            ("edit", _) => Need::new("edit", shown, Value::Null),
            ("subagent", _) => Need::new("subagent", text(&input["agent"]), Value::Null),
            (name, _) => Need::new(name, "*", Value::Null),
        })
    }

    /// Takes a call as far as it can go without waiting.
    fn advance(&mut self, execution: &mut Execution, mut open: OpenCall) {
        let Some(need) = open.needs.pop_front() else { return self.execute(execution, open) };
        let session = &execution.ticket.session;
        match need.verdict(&self.rules(session), &self.approved, self.core.script.ask) {
            Verdict::Allow if open.call.recorded.is_none() => self.advance(execution, open),
            Verdict::Deny if open.call.recorded.is_none() => {
                let message = format!("Permission denied: {}", need.permission);
                self.conclude(execution, &open, Err(error("permission.rejected", &message)));
            }
            _ => {
                open.awaited = self.core.id("per");
                let mut request = json!({
                    "id": open.awaited, "sessionID": session, "action": need.permission, "resources": need.patterns,
                    "save": need.always, "source": { "type": "tool", "messageID": execution.step.message, "id": open.call.id },
                });
                if !need.metadata.is_null() {
                    request["metadata"] = need.metadata;
                }
                self.permissions.insert(open.awaited.clone(), request.clone());
                self.emit("permission.asked", session, request);
                execution.step.calls.push(open);
            }
        }
    }

    fn execute(&mut self, execution: &mut Execution, mut open: OpenCall) {
        let (input, (path, shown)) = (open.call.input.clone(), self.file_of(&open.call));
        let (run, call) = (execution.ticket.clone(), open.call.id.clone());
        let outcome = match (open.call.name.as_str(), &open.call.recorded) {
            (_, Some(tool)) if tool.failed => Err(error("tool.execution", &tool.output)),
            (_, Some(tool)) => Ok((vec![tool.output.clone()], json!({}))),
            ("question", _) => {
                open.awaited = self.open_form(execution, &open.call);
                return execution.step.calls.push(open);
            }
            ("subagent", _) if self.agent_rules(text(&input["agent"])).is_none() => {
                Err(error("tool.execution", &format!("Unknown agent: {}", text(&input["agent"]))))
            }
            ("subagent", _) => {
                let options = json!({ "parentID": run.session, "title": input["description"], "agent": input["agent"] });
                open.awaited = self.create_session(&options);
                let metadata = json!({ "sessionID": open.awaited, "status": "running" });
                self.emit_own(execution, "tool.progress", json!({ "id": call, "metadata": metadata }));
                self.parents.insert(open.awaited.clone(), (run, call));
                let said =
                    format!("You are a subagent spawned by another session.\n{}", text(&input["prompt"]));
                self.enqueue(&open.awaited, "user", json!({ "text": said }), &Value::Null);
                return execution.step.calls.push(open);
            }
            ("write", _) => {
                self.core.effects.push(Effect::Write { run, call, path, text: string(&input["content"]) });
                return execution.step.calls.push(open);
            }
            ("shell", _) => {
                let (shell, delay) = (self.core.id("sh"), Pretence::of(text(&input["command"])).takes);
                self.emit_own(
                    execution,
                    "tool.progress",
                    json!({ "id": call, "metadata": { "shellID": shell } }),
                );
                if input["background"] != true {
                    self.core.effects.push(Effect::Sleep { run, call, delay });
                    return execution.step.calls.push(open);
                }
                self.jobs.insert(shell.clone(), string(&input["command"]));
                self.core.effects.push(Effect::Sleep {
                    run,
                    call: shell.clone(),
                    delay: delay.max(JOB_TIME_MIN),
                });
                let said = format!("Command moved to the background (shell ID: {shell}).");
                Ok((vec![said], json!({ "status": "running", "shellID": shell })))
            }
            ("read", _) => match self.core.file(&path).map(String::from_utf8_lossy) {
                None => Err(error("tool.execution", &format!("File not found: {shown}"))),
                Some(file) => {
                    let said =
                        format!("Read file {shown}, lines 1-{}\n{}", file.lines().count(), numbered(&file));
                    Ok((vec![said], json!({})))
                }
            },
            _ => Ok((vec!["ok".to_owned()], json!({}))),
        };
        self.conclude(execution, &open, outcome);
    }

    /// Gives the form's id.
    fn open_form(&mut self, execution: &Execution, call: &ToolCall) -> String {
        let field = |(at, asked): (usize, &Value)| {
            let option = |it: &Value| json!({ "value": it["label"], "label": it["label"], "description": it["description"] });
            json!({
                "key": format!("q{at}"), "title": asked["header"], "description": asked["question"],
                "type": if asked["multiple"] == true { "multiselect" } else { "string" },
                "options": Value::from_iter(items(&asked["options"]).iter().map(option)), "custom": true,
            })
        };
        let (id, session) = (self.core.id("frm"), &execution.ticket.session);
        let form = json!({
            "id": id, "sessionID": session, "title": "Questions",
            "metadata": { "kind": "question", "tool": { "messageID": execution.step.message, "id": call.id } },
            "fields": Value::from_iter(items(&call.input["questions"]).iter().enumerate().map(field)),
        });
        self.emit("form.created", session, json!({ "form": form }));
        self.forms.insert(id.clone(), (form, true));
        id
    }

    fn conclude(&mut self, execution: &Execution, open: &OpenCall, outcome: Outcome) {
        let (kind, mut data) = match outcome {
            Err(error) => ("tool.failed", json!({ "error": error })),
            Ok((said, mut metadata)) => {
                metadata["truncated"] = json!(false);
                let content =
                    Value::from_iter(said.iter().map(|said| json!({ "type": "text", "text": said })));
                ("tool.success", json!({ "content": content, "metadata": metadata }))
            }
        };
        (data["id"], data["executed"]) = (json!(open.call.id), json!(false));
        self.emit_own(execution, kind, data);
    }

    /// A command, a write or a subagent has ended.
    pub fn tool_finished(&mut self, mut execution: Execution, id: &str, result: Result<(), String>) {
        let place = execution.step.calls.iter().position(|open| open.call.id == id);
        let Some(open) = place.map(|at| execution.step.calls.remove(at)) else { return self.keep(execution) };
        let outcome = match (result, open.call.name.as_str()) {
            (Err(cause), _) => Err(error("tool.execution", &cause)),
            (_, "shell") => {
                let Pretence { output, status, .. } = Pretence::of(text(&open.call.input["command"]));
                let mut said = vec![if output.is_empty() { "(no output)".to_owned() } else { output }];
                said.extend((status != 0).then(|| format!("Exited with code {status}")));
                Ok((said, json!({ "status": "completed", "exit": status })))
            }
            (_, "subagent") => self.subagent_outcome(&open.awaited),
            _ => {
                let (path, shown) = self.file_of(&open.call);
                let verb = if self.core.file(&path).is_some() { "Wrote" } else { "Created" };
                Ok((vec![format!("{verb} file successfully: {shown}")], json!({})))
            }
        };
        self.conclude(&execution, &open, outcome);
        self.await_calls(execution);
    }

    fn subagent_outcome(&self, id: &str) -> Outcome {
        let messages = self.session(id).map_or(&[][..], |child| &child.messages);
        let end = messages.last().unwrap_or(&Value::Null);
        if end["outcome"] != "succeeded" {
            return Err(error(
                "tool.execution",
                end["error"]["message"].as_str().unwrap_or("Subagent cancelled"),
            ));
        }
        let answer = messages.iter().rfind(|message| message["type"] == "assistant");
        let said = answer.map(|answer| texts(items(&answer["content"])).concat()).unwrap_or_default();
        let said = format!("<subagent sessionID=\"{id}\" state=\"completed\">\n{said}\n</subagent>");
        Ok((vec![said], json!({ "sessionID": id, "status": "completed" })))
    }

    /// A command in the background has ended, which starts another execution.
    pub fn job_ended(&mut self, session: &str, shell: &str, command: &str) {
        let Pretence { output, status, .. } = Pretence::of(command);
        let said =
            format!("<shell id=\"{shell}\" state=\"completed\" command=\"{command}\">\n{output}\n</shell>");
        let metadata = json!({
            "source": "shell", "shellID": shell, "jobID": shell, "state": "completed", "truncated": false, "exit": status,
        });
        if self.session(session).is_some() {
            let payload = json!({ "text": said, "description": command, "metadata": metadata });
            self.enqueue(session, "synthetic", payload, &Value::Null);
        }
    }

    pub fn cancel_calls(&mut self, execution: &mut Execution) {
        for open in std::mem::take(&mut execution.step.calls) {
            self.permissions.remove(&open.awaited);
            if let Some((_, is_open)) = self.forms.get_mut(&open.awaited) {
                *is_open = false;
                self.emit("form.cancelled", &execution.ticket.session, json!({ "id": open.awaited }));
            }
            self.conclude(execution, &open, Err(error("aborted", "Tool execution interrupted")));
        }
    }

    /// Goes on with the call that waits for a request or a form.
    fn settle(
        &mut self,
        session: &str,
        awaited: &str,
        then: impl FnOnce(&mut Self, &mut Execution, OpenCall),
    ) {
        let waits =
            |execution: &Execution| execution.step.calls.iter().position(|open| open.awaited == awaited);
        if let Some(at) = self.executions.get(session).and_then(waits)
            && let Some(mut execution) = self.executions.remove(session)
        {
            let open = execution.step.calls.remove(at);
            then(self, &mut execution, open);
            self.await_calls(execution);
        }
    }

    /// With words for the model, the execution goes on. Without, it ends.
    fn decline(&mut self, session: &str, awaited: &str, feedback: Option<&str>, usual: &str) {
        self.settle(session, awaited, |server, execution, open| {
            execution.step.is_declined |= feedback.is_none();
            let error =
                feedback.map_or_else(|| error("aborted", usual), |words| error("permission.rejected", words));
            server.conclude(execution, &open, Err(error));
        });
    }

    /// Replies to an open request. A rejection goes for all of its session's, and `always` for their like.
    pub fn permit(&mut self, asked: &Value, decision: &str, feedback: Option<&str>) {
        let session = text(&asked["sessionID"]);
        self.core.note("opencode.permit", json!({ "request": asked["id"], "reply": decision }));
        let saved = items(&asked["save"]).iter().filter(|_| decision == "always");
        self.approved.extend(saved.map(|pattern| Rule::new(text(&asked["action"]), text(pattern), "allow")));
        let is_approved = |other: &Value| {
            let allows =
                |resource| decide(&self.approved, text(&other["action"]), text(resource)) == Verdict::Allow;
            items(&other["resources"]).iter().all(allows)
        };
        let others =
            self.permissions.values().filter(|it| it["sessionID"] == session && it["id"] != asked["id"]);
        let alike =
            others.filter(|other| decision == "reject" || (decision == "always" && is_approved(other)));
        for request in Vec::from_iter([asked].into_iter().chain(alike).map(|request| string(&request["id"])))
        {
            self.permissions.remove(&request);
            self.emit("permission.replied", session, json!({ "requestID": request, "reply": decision }));
            match decision {
                "reject" => self.decline(session, &request, feedback, "The user declined this tool call"),
                _ => self.settle(session, &request, Self::advance),
            }
        }
    }

    /// Closes a form with its answer, or cancels it with the user's words, if any.
    pub fn close_form(&mut self, session: &str, id: &str, answer: Result<&Value, Option<&str>>) {
        self.forms.get_mut(id).into_iter().for_each(|(_, is_open)| *is_open = false);
        let answer = match answer {
            Ok(answer) => answer,
            Err(feedback) => {
                self.emit("form.cancelled", session, json!({ "id": id }));
                return self.decline(session, id, feedback, "The user dismissed this question");
            }
        };
        self.emit("form.replied", session, json!({ "id": id, "answer": answer }));
        self.settle(session, id, |server, execution, open| {
            let questions = &open.call.input["questions"];
            let answers =
                Value::from_iter((0..items(questions).len()).map(|at| match &answer[format!("q{at}")] {
                    Value::Null => json!([]),
                    labels @ Value::Array(_) => labels.clone(),
                    label => json!([label]),
                }));
            let outcome = Ok((vec![answered(questions, &answers)], json!({ "answers": answers })));
            server.conclude(execution, &open, outcome);
        });
    }
}
