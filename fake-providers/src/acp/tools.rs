//! The agent's tools. They have Claude Code's names and inputs.

use serde_json::{Value, json};

use super::agent::{Agent, Work};
use super::content::text_block;
use super::questions;
use crate::json::{items, string, text};
use crate::model::{Message, ToolCall};
use crate::turn::{Tool, overlaid};

pub(super) const TOOLS: [&str; 6] = ["Bash", "Read", "Write", "TodoWrite", "Agent", "AskUserQuestion"];

/// The text of a call's result, or of its failure.
pub(super) type Outcome = Result<String, String>;

/// A call that has no result yet.
pub(super) struct Running {
    pub call: ToolCall,
    pub awaits: Awaited,
}

#[derive(Clone, PartialEq)]
pub(super) enum Awaited {
    /// Its start, or its command.
    Other,
    Permission(u64),
    /// The end of work, or the client's answer to a request. They are numbered together.
    Outcome(u64),
    Child(String),
}

impl Agent {
    /// The calls of one reply run side by side.
    pub(super) fn call_tools(&mut self, session: &str, calls: Vec<ToolCall>) {
        for call in &calls {
            self.remember(session, Message::Call(call.clone()));
            self.turn(session).running.push(Running { call: call.clone(), awaits: Awaited::Other });
        }
        calls.iter().for_each(|call| self.call_tool(session, call));
    }

    fn call_tool(&mut self, session: &str, call: &ToolCall) {
        let harmless = match &call.recorded {
            Some(tool) => !tool.asks,
            None => matches!(call.name.as_str(), "Read" | "TodoWrite" | "Agent" | "AskUserQuestion"),
        };
        if harmless || !self.sessions[session].asks_permission() {
            self.announce_call(session, call);
            return self.run_tool(session, call);
        }
        self.announce_in_two_steps(session, call);
        let options = [("allow", "Allow", "allow_once"), ("reject", "Reject", "reject_once")]
            .map(|(id, name, kind)| json!({ "optionId": id, "name": name, "kind": kind }));
        let params = json!({ "toolCall": self.describe(session, call), "options": options });
        let request = self.ask_client(session, "session/request_permission", params);
        self.make_wait(session, &call.id, Awaited::Permission(request));
    }

    pub(super) fn make_wait(&mut self, session: &str, call: &str, awaited: Awaited) {
        if let Some(running) = self.turn(session).running.iter_mut().find(|running| running.call.id == call) {
            running.awaits = awaited;
        }
    }

    /// The call that waits for this, with its session. It then waits no longer.
    pub(super) fn take_waiter(&mut self, awaited: &Awaited) -> Option<(String, ToolCall)> {
        self.turns.iter_mut().find_map(|(session, turn)| {
            let running = turn.running.iter_mut().find(|running| running.awaits == *awaited)?;
            running.awaits = Awaited::Other;
            Some((session.clone(), running.call.clone()))
        })
    }

    pub(super) fn running_call(&self, session: &str, id: &str) -> Option<&ToolCall> {
        self.turns.get(session)?.running.iter().map(|running| &running.call).find(|call| call.id == id)
    }

    pub(super) fn hear_client(&mut self, id: &Value, response: &Value) {
        let Some(id) = id.as_u64() else { return };
        let (result, error) = (&response["result"], response.get("error").filter(|error| !error.is_null()));
        let answer = error.map_or(Ok(result), |error| Err(string(&error["message"])));
        let choice = &result["outcome"];
        if let Some(command) = self.commands.remove(&id) {
            self.hear_terminal(command, answer);
        } else if let Some((session, call)) = self.take_waiter(&Awaited::Permission(id)) {
            match text(&choice["outcome"]) {
                "selected" if choice["optionId"] == "allow" => self.run_tool(&session, &call),
                "cancelled" => self.cancel(&session),
                _ => self.finish_call(&session, &call.id, Err("The user refused".to_owned())),
            }
        } else if let Some((session, call)) = self.take_waiter(&Awaited::Outcome(id)) {
            let outcome = answer.and_then(|result| match call.name.as_str() {
                "Read" => result["content"]
                    .as_str()
                    .map(str::to_owned)
                    .ok_or_else(|| "The client gave no content".to_owned()),
                "Write" => Ok("Written".to_owned()),
                _ => questions::answer(&call, result),
            });
            match text(&choice["outcome"]) {
                "cancelled" => self.cancel(&session),
                _ => self.finish_call(&session, &call.id, outcome),
            }
        }
    }

    pub(super) fn hear_work(&mut self, work: u64, outcome: Outcome) {
        if let Some(command) = self.commands.remove(&work) {
            self.end_command(command, outcome);
        } else if let Some((session, call)) = self.take_waiter(&Awaited::Outcome(work)) {
            self.finish_call(&session, &call.id, outcome);
        } else if let Some(session) = self.awaiting_work(work) {
            self.retry(&session);
        }
    }

    fn run_tool(&mut self, session: &str, call: &ToolCall) {
        if let Some(tool) = &call.recorded {
            return self.finish_as_recorded(session, &call.id, tool);
        }
        let (path, text) = (self.path_of(session, call), string(&call.input["content"]));
        let number = match call.name.as_str() {
            "Bash" => return self.run_command(session, call),
            "Read" if self.client_offers("/fs/readTextFile") => {
                self.ask_client(session, "fs/read_text_file", json!({ "path": path }))
            }
            "Read" => self.start(Work::Read { path }),
            "Write" if self.client_offers("/fs/writeTextFile") => {
                self.ask_client(session, "fs/write_text_file", json!({ "path": path, "content": text }))
            }
            "Write" => self.start(Work::Write { path, text }),
            "AskUserQuestion" => self.ask_user(session, call),
            "TodoWrite" => {
                self.show_plan(session, &call.input["todos"]);
                return self.finish_call(session, &call.id, Ok("Plan updated".to_owned()));
            }
            "Agent" => return self.delegate(session, &call.id, string(&call.input["prompt"])),
            name => return self.finish_call(session, &call.id, Err(format!("No tool is named {name}"))),
        };
        self.make_wait(session, &call.id, Awaited::Outcome(number));
    }

    fn finish_as_recorded(&mut self, session: &str, call: &str, tool: &Tool) {
        tool.during.iter().for_each(|message| self.repeat(session, message));
        let outcome = if tool.failed { Err(tool.output.clone()) } else { Ok(tool.output.clone()) };
        self.update_call(session, call, overlaid(result_fields(&outcome), &tool.shown.acp));
        self.return_result(session, call, tool.output.clone());
    }

    pub(super) fn finish_call(&mut self, session: &str, call: &str, outcome: Outcome) {
        self.report_result(session, call, &outcome);
        self.return_result(session, call, outcome.unwrap_or_else(|error| error));
    }

    /// Once each call has a result, the model is asked again.
    pub(super) fn return_result(&mut self, session: &str, call: &str, text: String) {
        self.remember(session, Message::Result { id: call.to_owned(), text });
        let running = &mut self.turn(session).running;
        running.retain(|running| running.call.id != call);
        if running.is_empty() {
            self.go_on(session, None);
        }
    }

    pub(super) fn announce_call(&mut self, session: &str, call: &ToolCall) {
        self.update(&self.visible_ancestor(session), "tool_call", self.describe(session, call));
    }

    /// As claude-agent-acp does: the call is shown when the model begins it, and its input follows.
    fn announce_in_two_steps(&mut self, session: &str, call: &ToolCall) {
        let (visible, mut begun) = (self.visible_ancestor(session), self.describe(session, call));
        let input = std::mem::replace(&mut begun["rawInput"], json!({}));
        self.update(&visible, "tool_call", begun);
        self.update(&visible, "tool_call_update", json!({ "toolCallId": call.id, "rawInput": input }));
    }

    pub(super) fn report_result(&mut self, session: &str, call: &str, outcome: &Outcome) {
        self.update_call(session, call, result_fields(outcome));
    }

    pub(super) fn update_call(&mut self, session: &str, call: &str, fields: Value) {
        let update = overlaid(json!({ "toolCallId": call }), &fields);
        self.update(&self.visible_ancestor(session), "tool_call_update", update);
    }

    pub(super) fn describe(&self, session: &str, call: &ToolCall) -> Value {
        let kind = match call.name.as_str() {
            "Bash" => "execute",
            "Read" if call.recorded.is_none() => "read",
            "Write" => "edit",
            "TodoWrite" | "Agent" => "think",
            _ => "other",
        };
        let title = call.command().or(call.input["questions"][0]["question"].as_str()).unwrap_or(&call.name);
        let mut described = json!({ "toolCallId": call.id, "title": title, "kind": kind, "status": "pending", "rawInput": call.input });
        if let Some(tool) = &call.recorded {
            // A recorded call's name is its first title. Its last comes with the result.
            if tool.shown.acp["title"].is_string() {
                described["title"] = json!(call.name);
            }
            for key in ["kind", "locations"].into_iter().filter(|key| !tool.shown.acp[key].is_null()) {
                described[key] = tool.shown.acp[key].clone();
            }
        } else if call.name == "Write" {
            let path = self.path_of(session, call);
            described["content"] = json!([{ "type": "diff", "path": path, "oldText": null, "newText": string(&call.input["content"]) }]);
            described["locations"] = json!([{ "path": path }]);
        } else if call.name == "Read" {
            described["locations"] = json!([{ "path": self.path_of(session, call) }]);
        }
        described
    }

    fn path_of(&self, session: &str, call: &ToolCall) -> String {
        std::path::Path::new(&self.sessions[session].cwd)
            .join(string(&call.input["file_path"]))
            .to_string_lossy()
            .into_owned()
    }

    fn show_plan(&mut self, session: &str, todos: &Value) {
        let todos = items(todos).iter();
        let entries = Vec::from_iter(todos.map(
            |todo| json!({ "content": todo["content"], "status": todo["status"], "priority": "medium" }),
        ));
        let session = self.visible_ancestor(session);
        if self.client_offers("/plan") {
            self.update(
                &session,
                "plan_update",
                json!({ "plan": { "type": "items", "planId": "todos", "entries": entries } }),
            );
        } else {
            self.update(&session, "plan", json!({ "entries": entries }));
        }
    }
}

fn result_fields(outcome: &Outcome) -> Value {
    let (status, text) = match outcome {
        Ok(text) => ("completed", text),
        Err(text) => ("failed", text),
    };
    json!({ "status": status, "content": [{ "type": "content", "content": text_block(text) }] })
}
