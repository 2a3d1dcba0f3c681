//! The agent's tools. They have Claude Code's names and inputs.

use serde_json::{Value, json};

use super::agent::{Agent, Work, text_block};
use super::turns::Waiting;
use crate::json::{items, string};
use crate::model::{Message, ToolCall};
use crate::turn::{Tool, overlaid};

pub(super) const TOOLS: [&str; 4] = ["Bash", "Write", "TodoWrite", "Agent"];

impl Agent {
    pub(super) fn call_tool(&mut self, session: &str, call: ToolCall) {
        self.remember(session, Message::Call(call.clone()));
        let harmless = match &call.recorded {
            Some(tool) => !tool.asks,
            None => matches!(call.name.as_str(), "TodoWrite" | "Agent"),
        };
        if harmless || !self.sessions[session].asks_permission() {
            self.announce_call(session, &call);
            return self.run_tool(session);
        }
        self.announce_in_two_steps(session, &call);
        let options = [("allow", "Allow", "allow_once"), ("reject", "Reject", "reject_once")]
            .map(|(id, name, kind)| json!({ "optionId": id, "name": name, "kind": kind }));
        let params = json!({
            "sessionId": self.visible_ancestor(session), "toolCall": self.describe(session, &call), "options": options,
        });
        self.turn(session).waiting =
            Waiting::Permission(self.ask_client("session/request_permission", params));
    }

    pub(super) fn hear_client(&mut self, id: &Value, response: &Value) {
        let Some(id) = id.as_u64() else { return };
        if let Some(session) = self.waiting_for(&Waiting::Permission(id)) {
            let outcome = &response["result"]["outcome"];
            match outcome["outcome"].as_str() {
                Some("selected") if outcome["optionId"] == "allow" => self.run_tool(&session),
                Some("cancelled") => self.cancel(&session),
                _ => self.finish_tool(&session, Err("The user refused".to_owned())),
            }
        } else if let Some(session) = self.waiting_for(&Waiting::Client(id)) {
            let error = response["error"]["message"].as_str();
            self.finish_tool(
                &session,
                error.map_or(Ok("Written".to_owned()), |message| Err(message.to_owned())),
            );
        }
    }

    pub(super) fn hear_tool(&mut self, work: u64, result: Result<String, String>) {
        if let Some(session) = self.waiting_for(&Waiting::Work(work)) {
            self.finish_tool(&session, result);
        }
    }

    fn run_tool(&mut self, session: &str) {
        let Some(call) = self.turn(session).call.clone() else { return };
        if let Some(tool) = &call.recorded {
            return self.finish_as_recorded(session, &call.id, tool);
        }
        match call.name.as_str() {
            "Bash" => {
                let cwd = self.sessions[session].cwd.clone();
                self.start(session, Work::Run { command: string(&call.input["command"]), cwd });
            }
            "Write" => {
                let (path, text) = (self.path_of(session, &call), string(&call.input["content"]));
                if self.client_offers("/fs/writeTextFile") {
                    let params =
                        json!({ "sessionId": self.visible_ancestor(session), "path": path, "content": text });
                    self.turn(session).waiting =
                        Waiting::Client(self.ask_client("fs/write_text_file", params));
                } else {
                    self.start(session, Work::Write { path, text });
                }
            }
            "TodoWrite" => {
                self.show_plan(session, &call.input["todos"]);
                self.finish_tool(session, Ok("Plan updated".to_owned()));
            }
            "Agent" => self.delegate(session, &call.id, string(&call.input["prompt"])),
            name => self.finish_tool(session, Err(format!("No tool is named {name}"))),
        }
    }

    fn finish_as_recorded(&mut self, session: &str, call: &str, tool: &Tool) {
        self.turn(session).call = None;
        tool.during.iter().for_each(|message| self.repeat(session, message));
        let status = if tool.failed { "failed" } else { "completed" };
        let content = json!([{ "type": "content", "content": text_block(&tool.output) }]);
        let update = json!({ "toolCallId": call, "status": status, "content": content });
        self.update(session, "tool_call_update", overlaid(update, &tool.shown.acp));
        self.remember(session, Message::Result { id: call.to_owned(), text: tool.output.clone() });
        self.ask_model(session);
    }

    pub(super) fn finish_tool(&mut self, session: &str, result: Result<String, String>) {
        if let Some(call) = self.turn(session).call.take() {
            self.record_result(session, &call.id, result);
            self.ask_model(session);
        }
    }

    pub(super) fn record_result(&mut self, session: &str, call: &str, result: Result<String, String>) {
        self.report_result(session, call, &result);
        self.remember(
            session,
            Message::Result { id: call.to_owned(), text: result.unwrap_or_else(|error| error) },
        );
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

    pub(super) fn report_result(&mut self, session: &str, call: &str, result: &Result<String, String>) {
        let (status, text) = match result {
            Ok(text) => ("completed", text),
            Err(text) => ("failed", text),
        };
        let content = json!([{ "type": "content", "content": text_block(text) }]);
        let update = json!({ "toolCallId": call, "status": status, "content": content });
        self.update(&self.visible_ancestor(session), "tool_call_update", update);
    }

    fn describe(&self, session: &str, call: &ToolCall) -> Value {
        let kind = match call.name.as_str() {
            "Bash" => "execute",
            "Write" => "edit",
            "TodoWrite" | "Agent" => "think",
            _ => "other",
        };
        let title = call.command().unwrap_or(&call.name);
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
