//! Work that has a life of its own: commands in the background, and subagents.

use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::messages::{self, system, text_block};
use super::session::Session;
use super::tools::Outcome;
use super::transcript::project_name;
use super::turn::{Agent, Subagent};
use crate::json::text;
use crate::model::{Message, ToolCall};
use crate::pretend;
use crate::turn::overlaid;

/// Even the quickest command outlasts the model's next request.
const STARTUP: Duration = Duration::from_millis(20);

/// A command in the background.
pub(super) struct Task {
    /// Its `task_id`, `run_id` and `tool_use_id`.
    ids: Value,
    description: String,
    output: String,
    running: Option<sessim_world::Task<()>>,
}

impl Session {
    pub fn has_running_tasks(&self) -> bool {
        self.tasks.borrow().iter().any(|task| task.running.is_some())
    }

    pub fn running_tasks(&self) -> Vec<Value> {
        let describe = |Task { ids, description, .. }: &Task| json!({ "task_id": ids["task_id"], "run_id": ids["run_id"], "task_type": "local_bash", "description": description });
        self.tasks.borrow().iter().filter(|task| task.running.is_some()).map(describe).collect()
    }

    pub fn task_output(&self, id: &Value) -> Option<String> {
        self.tasks.borrow().iter().find(|task| task.ids["task_id"] == *id).map(|task| task.output.clone())
    }

    pub fn subagent_transcript(&self, id: &str) -> String {
        format!("{}/subagents/agent-{id}.jsonl", self.transcript_path().with_extension("").display())
    }

    /// Where the real program would keep a task's output.
    fn output_file(&self, id: &str) -> String {
        let temporary = self.world.var("TMPDIR").unwrap_or("/tmp");
        format!(
            "{temporary}/claude-0/{}/{}/tasks/{id}.output",
            project_name(self.cwd().as_ref()),
            self.id.borrow()
        )
    }

    fn run_id(&self) -> String {
        format!("0{}-{}", &self.hex()[..8], &self.hex()[..8])
    }

    pub fn tell_of_tasks(&self) {
        self.emit(system("background_tasks_changed", json!({ "tasks": self.running_tasks() })));
    }

    /// `more` is for the notification.
    fn tell_of_end(&self, ids: &Value, status: &str, summary: &str, more: &Value) {
        let mut patch = json!({ "status": if status == "stopped" { "killed" } else { status }, "end_time": self.world.unix_ms() });
        if more.get("failure").is_some() {
            patch["error"] = summary.into();
        }
        self.emit(system(
            "task_updated",
            json!({ "task_id": ids["task_id"], "run_id": ids["run_id"], "patch": patch }),
        ));
        let end = json!({ "status": status, "output_file": self.output_file(text(&ids["task_id"])), "summary": summary });
        self.emit(system("task_notification", overlaid(overlaid(ids.clone(), &end), more)));
    }

    pub fn run_in_background(self: &Rc<Self>, call: &ToolCall) -> Outcome {
        let (id, command) = (format!("b{}", &self.hex()[..8]), text(&call.input["command"]));
        let description = call.input["description"].as_str().unwrap_or(command).to_owned();
        let ids = json!({ "task_id": id, "run_id": self.run_id(), "tool_use_id": call.id });
        let started =
            json!({ "description": description, "is_backgrounded": true, "task_type": "local_bash" });
        let started = overlaid(ids.clone(), &started);
        let run = pretend::run(command, &self.cwd());
        let (session, place) = (self.clone(), self.tasks.borrow().len());
        let running = self.world.spawn(async move {
            session.world.sleep(STARTUP + run.takes.unwrap_or_default()).await;
            session.end_task(place, run);
        });
        self.tasks.borrow_mut().push(Task {
            ids,
            description,
            output: String::new(),
            running: Some(running),
        });
        self.tell_of_tasks();
        self.emit(system("task_started", started));
        let file = self.output_file(&id);
        let detail = json!({
            "stdout": "", "stderr": "", "interrupted": false, "isImage": false, "noOutputExpected": false,
            "backgroundTaskId": id, "backgroundOutputPath": file,
        });
        let content =
            format!("Command running in background with ID: {id}. Output is being written to: {file}.");
        Outcome { is_error: Some(false), ..Outcome::done(content, detail) }
    }

    /// The model hears of it, in a turn of its own unless one is under way.
    fn end_task(self: &Rc<Self>, place: usize, run: pretend::Run) {
        let (ids, description) = {
            let task = &mut self.tasks.borrow_mut()[place];
            (task.running, task.output) = (None, run.output);
            (task.ids.clone(), task.description.clone())
        };
        let (status, summary) = match run.status {
            0 => ("completed", format!("Background command \"{description}\" completed (exit code 0)")),
            code => ("failed", format!("Background command \"{description}\" failed with exit code {code}")),
        };
        self.tell_of_end(&ids, status, &summary, &Value::Null);
        self.tell_of_tasks();
        let notice = format!(
            "<task-notification>\n<task-id>{}</task-id>\n<status>{status}</status>\n<summary>{summary}</summary>\n\
             </task-notification>",
            text(&ids["task_id"])
        );
        let origin =
            json!({ "kind": "task-notification", "producer": "session-task", "runId": ids["run_id"] });
        self.enqueue(overlaid(messages::user(notice.into()), &json!({ "origin": origin })));
    }

    /// Stops the one with this id, or all.
    pub fn stop_tasks(&self, id: Option<&Value>) {
        let mut stopped = Vec::new();
        for task in
            self.tasks.borrow_mut().iter_mut().filter(|task| id.is_none_or(|id| task.ids["task_id"] == *id))
        {
            if let Some(running) = task.running.take() {
                running.abort();
                stopped.push((task.ids.clone(), task.description.clone()));
            }
        }
        stopped
            .iter()
            .for_each(|(ids, description)| self.tell_of_end(ids, "stopped", description, &Value::Null));
        if !stopped.is_empty() {
            self.tell_of_tasks();
        }
    }
}

fn task_usage(tool_uses: usize) -> Value {
    json!({ "total_tokens": 15, "tool_uses": tool_uses, "duration_ms": 0 })
}

impl Agent {
    fn task_ids(&self) -> Value {
        let ids =
            |it: &Rc<Subagent>| json!({ "task_id": it.id, "run_id": it.run_id, "tool_use_id": it.call_id });
        self.subagent.as_ref().map_or(Value::Null, ids)
    }

    pub fn tell_of_progress(&self, call: &ToolCall) {
        let Some(subagent) = &self.subagent else { return };
        let description = match (call.name.as_str(), call.input["file_path"].as_str()) {
            ("Bash", _) => format!("Running {}", text(&call.input["command"])),
            ("Read", Some(path)) => format!("Reading {path}"),
            ("Write", Some(path)) => format!("Writing {path}"),
            _ => subagent.description.clone(),
        };
        let progress = json!({
            "description": description, "subagent_type": subagent.kind, "last_tool_name": call.name,
            "usage": task_usage(self.calls_so_far() + 1),
        });
        self.emit(system("task_progress", overlaid(self.task_ids(), &progress)));
    }

    /// A subagent's retry is progress of the call that started it, and so is the end of its retries.
    pub fn tell_of_retry(&self, retry: Option<Value>) {
        let Some(subagent) = &self.subagent else { return };
        let mut progress = json!({
            "type": "tool_progress", "tool_use_id": format!("agent_{}", subagent.message_id), "tool_name": "Agent",
            "parent_tool_use_id": subagent.call_id, "elapsed_time_seconds": 0, "subagent_type": subagent.kind,
        });
        if let Some(retry) = retry {
            progress["subagent_retry"] = overlaid(json!({ "agent_id": subagent.id }), &retry);
        }
        self.emit(progress);
    }

    /// Runs a subagent to its end. It is boxed, since a subagent may delegate too.
    pub fn delegate<'a>(&'a self, call: &'a ToolCall) -> Pin<Box<dyn Future<Output = Outcome> + 'a>> {
        Box::pin(async move {
            let (session, prompt) = (&self.session, text(&call.input["prompt"]));
            let kind = call.input["subagent_type"].as_str().unwrap_or("general-purpose");
            let kinds = session.settings.borrow().agents.clone();
            if !kinds.iter().any(|known| known == kind) {
                return Outcome::failed(format!(
                    "Agent type '{kind}' not found. Available agents: {}",
                    kinds.join(", ")
                ));
            }
            let subagent = Rc::new(Subagent {
                id: format!("a{}", session.hex()),
                call_id: call.id.clone(),
                message_id: self.turn.message_id.borrow().clone(),
                run_id: session.run_id(),
                kind: kind.to_owned(),
                description: text(&call.input["description"]).to_owned(),
                depth: self.subagent.as_ref().map_or(1, |parent| parent.depth + 1),
            });
            let child = Self { history: Rc::default(), subagent: Some(subagent.clone()), ..self.clone() };
            let mut started = json!({
                "description": subagent.description, "subagent_type": kind, "is_backgrounded": false,
                "spawn_depth": subagent.depth, "task_type": "local_agent", "prompt": prompt,
            });
            if let Some(parent) = &self.subagent {
                started["parent_task_id"] = parent.id.as_str().into();
            }
            self.emit(system("task_started", overlaid(child.task_ids(), &started)));
            child.hook("SubagentStart", kind, Value::Null).await;
            let order = messages::user(json!([text_block(prompt)]));
            match self.subagent {
                None => drop(child.keep(order)),
                Some(_) => child.remember(order),
            }
            let outcome = child.converse().await;
            child.hand_back(&subagent, prompt, &outcome)
        })
    }

    fn hand_back(&self, subagent: &Subagent, prompt: &str, outcome: &Value) -> Outcome {
        let (session, ids, report) = (&self.session, self.task_ids(), text(&outcome["result"]));
        if self.turn.interruption().is_some() {
            session.tell_of_end(&ids, "stopped", &subagent.description, &Value::Null);
            return Outcome::rejected();
        }
        let usage = json!({ "usage": task_usage(self.calls_so_far()) });
        if outcome["is_error"] == true {
            let error = format!("Agent terminated early due to an API error: {report}");
            let status = &outcome["api_error_status"];
            let details = format!("HTTP {status}, model sent to the API: {}", self.model_id());
            session.tell_of_end(
                &ids,
                "failed",
                &error,
                &json!({ "failure": { "message": report, "details": details } }),
            );
            return Outcome::failed(error);
        }
        session.tell_of_end(&ids, "completed", report, &usage);
        let mut detail = json!({
            "status": "completed", "prompt": prompt, "agentId": subagent.id, "agentType": subagent.kind,
            "content": [text_block(report)], "resolvedModel": self.model_id(), "totalDurationMs": 0, "totalTokens": 15,
            "totalToolUseCount": self.calls_so_far(), "usage": messages::usage(10, 5),
        });
        let (offered, mut used) = (self.tools_for_model(), Vec::new());
        for message in self.history.borrow().iter() {
            match message {
                Message::Call(call) if offered.contains(&call.name) && !used.contains(&call.name) => {
                    used.push(call.name.clone())
                }
                _ => {}
            }
        }
        if !used.is_empty() {
            detail["toolsUsed"] = used.into();
        }
        let content =
            format!("The report follows:\n  {}\nagentId: {}", report.replace('\n', "\n  "), subagent.id);
        Outcome::done(json!([text_block(&content)]), detail)
    }
}
