//! What `codex exec --json` prints. It does not repeat the prompt.

use serde_json::{Value, json};

use super::Kind;
use super::fields::{first, items, joined, name_of, text};
use crate::import::conversation::{Conversation, Ending, Item, Tool, Voice};

pub(super) fn kind(record: &Value) -> Option<Kind> {
    let is_exec = match text(&record["type"]) {
        "thread.started" => record["thread_id"].is_string(),
        "turn.started" | "turn.completed" | "turn.failed" => true,
        kind => kind.starts_with("item.") && record["item"].is_object(),
    };
    is_exec.then_some(Kind::CodexExec)
}

#[derive(Default)]
pub(super) struct Reader {
    thread: String,
}

impl Reader {
    pub fn read(&mut self, talk: &mut Conversation, record: &Value) {
        if record["type"] == "thread.started" {
            self.thread = text(&record["thread_id"]).to_owned();
            talk.begin(&self.thread, None);
            return;
        }
        let (thread, item) = (&self.thread, &record["item"]);
        let id = text(&item["id"]);
        // Early versions have `item_type` and `assistant_message`.
        match (text(&record["type"]), first(&[&item["type"], &item["item_type"]])) {
            ("turn.started", _) => talk.turn(thread).has_started = true,
            ("turn.completed", _) => talk.turn(thread).end(Ending::Completed),
            ("turn.failed", _) => {
                let (turn, message) = (talk.turn(thread), &record["error"]["message"]);
                // The fake announces the error itself.
                turn.items.pop_if(
                    |item| matches!(item, Item::Emit(last) if last["codex-exec"]["message"] == *message),
                );
                turn.end(Ending::Failed(text(message).into(), Value::Null));
            }
            (_, "agent_message" | "assistant_message") => {
                talk.turn(thread).whole(id, Voice::Reply, text(&item["text"]))
            }
            (_, "reasoning") => talk.turn(thread).whole(id, Voice::Thought, text(&item["text"])),
            (event, kind @ ("command_execution" | "file_change" | "mcp_tool_call" | "web_search")) => {
                let tool = talk.turn(thread).tool(id);
                describe(tool, kind, item);
                tool.output = tool.output.take().filter(|_| event == "item.completed");
            }
            ("", _) => talk.leave_out(name_of(record)),
            _ => talk.emit(thread, "codex-exec", record.clone(), name_of(record)),
        }
    }
}

/// The fake `codex exec` is a client of the app-server, so `shown` is in that protocol's words.
fn describe(tool: &mut Tool, kind: &str, item: &Value) {
    let (name, input, output, shown) = match kind {
        "command_execution" => {
            let shown = json!({ "exitCode": item["exit_code"], "status": item["status"].as_str().filter(|status| *status == "declined") });
            (
                "exec_command".into(),
                json!({ "cmd": item["command"] }),
                text(&item["aggregated_output"]).into(),
                shown,
            )
        }
        "file_change" => {
            let change = |change: &Value| json!({ "path": change["path"], "kind": { "type": change["kind"] }, "diff": "" });
            let changes = Vec::from_iter(items(&item["changes"]).iter().map(change));
            (
                "apply_patch".into(),
                json!({ "changes": item["changes"] }),
                String::new(),
                json!({ "type": "fileChange", "changes": changes }),
            )
        }
        "web_search" => (
            "web_search".into(),
            json!({ "query": item["query"] }),
            String::new(),
            json!({ "type": "webSearch", "query": item["query"] }),
        ),
        _ => {
            let output = item["error"]["message"]
                .as_str()
                .map_or_else(|| joined(&item["result"]["content"]), str::to_owned);
            let result = item["result"].is_object().then(|| json!({ "content": item["result"]["content"], "structuredContent": item["result"]["structured_content"] }));
            (
                format!("mcp__{}__{}", text(&item["server"]), text(&item["tool"])),
                item["arguments"].clone(),
                output,
                json!({ "result": result }),
            )
        }
    };
    // Each launch numbers its items from 0, so their ids say nothing.
    (tool.id, tool.name, tool.input, tool.output) = (String::new(), name, input, Some(output));
    tool.failed = ["failed", "declined"].contains(&text(&item["status"]));
    tool.shown = shown
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
}
