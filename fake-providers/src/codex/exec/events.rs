//! Turns the app-server's notifications into what `codex exec` prints.

use serde_json::{Value, json};

use crate::codex::engine::recorded::EXEC_EVENT;
use crate::json::{items, string, text};

#[derive(Default)]
pub(super) struct Events {
    /// The app-server's ids of the items so far. Their places are the ids that `exec` shows.
    items: Vec<Value>,
    pub last_message: Option<String>,
    /// The thread's tokens so far.
    usage: Value,
}

/// What a person is shown of an event of `--json`, on stderr.
pub(super) fn for_a_person(event: &Value) -> Option<String> {
    let (item, usage) = (&event["item"], &event["usage"]);
    Some(match (text(&event["type"]), text(&item["type"])) {
        ("error", _) => match text(&event["message"]) {
            retry if retry.starts_with("Reconnecting") => format!("ERROR: {}", retry.split(" (").next()?),
            message => format!("ERROR: {message}"),
        },
        ("turn.failed", _) => format!("ERROR: {}", text(&event["error"]["message"])),
        ("turn.completed", _) => {
            format!("tokens used\n{}", usage["input_tokens"].as_u64()? + usage["output_tokens"].as_u64()?)
        }
        ("item.started", "command_execution") => format!("exec\n{}", text(&item["command"])),
        ("item.completed", "command_execution") => {
            format!(
                " {}:\n{}",
                text(&item["status"]).replace("completed", "succeeded"),
                text(&item["aggregated_output"])
            )
        }
        ("item.completed", "agent_message") => format!("codex\n{}", text(&item["text"])),
        ("item.completed", "reasoning") => string(&item["text"]),
        ("item.completed", "error") => format!("warning: {}", text(&item["message"])),
        _ => return None,
    })
}

impl Events {
    /// The event of `--json` for a notification, if it has one.
    pub fn translate(&mut self, message: &Value) -> Option<Value> {
        let params = &message["params"];
        Some(match message["method"].as_str()? {
            "turn/started" => json!({ "type": "turn.started" }),
            "item/started" if !["agentMessage", "reasoning"].contains(&text(&params["item"]["type"])) => {
                json!({ "type": "item.started", "item": self.item(&params["item"])? })
            }
            "item/completed" => json!({ "type": "item.completed", "item": self.item(&params["item"])? }),
            EXEC_EVENT => {
                let mut event = params.clone();
                if let Some(id) = event.pointer_mut("/item/id") {
                    *id = self.id(&json!([*id])).into();
                }
                event
            }
            "warning" => {
                let item = json!({ "id": self.id(&json!(self.items.len())), "type": "error", "message": params["message"] });
                json!({ "type": "item.completed", "item": item })
            }
            "thread/tokenUsage/updated" => {
                self.usage = params["tokenUsage"]["total"].clone();
                return None;
            }
            "error" => json!({ "type": "error", "message": explained(&params["error"]) }),
            "turn/completed" => match text(&params["turn"]["status"]) {
                "completed" => {
                    let [input, output] =
                        ["inputTokens", "outputTokens"].map(|key| self.usage[key].as_u64().unwrap_or(0));
                    let usage = json!({
                        "input_tokens": input, "cached_input_tokens": 0, "cache_write_input_tokens": 0,
                        "output_tokens": output, "reasoning_output_tokens": 0,
                    });
                    json!({ "type": "turn.completed", "usage": usage })
                }
                "failed" => {
                    json!({ "type": "turn.failed", "error": { "message": explained(&params["turn"]["error"]) } })
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn id(&mut self, inner: &Value) -> String {
        let place = self.items.iter().rposition(|id| id == inner).unwrap_or(self.items.len());
        if place == self.items.len() {
            self.items.push(inner.clone());
        }
        format!("item_{place}")
    }

    fn item(&mut self, item: &Value) -> Option<Value> {
        let (id, status) =
            (Value::Null, item["status"].as_str().unwrap_or_default().replace("inProgress", "in_progress"));
        let mut shown = match item["type"].as_str()? {
            "agentMessage" => {
                self.last_message = Some(string(&item["text"]));
                json!({ "id": id, "type": "agent_message", "text": item["text"] })
            }
            "reasoning" => json!({ "id": id, "type": "reasoning", "text": item["summary"][0] }),
            "commandExecution" => json!({
                "id": id,
                "type": "command_execution",
                "command": item["command"],
                "aggregated_output": item["aggregatedOutput"].as_str().unwrap_or_default(),
                "exit_code": item["exitCode"],
                "status": status,
            }),
            "fileChange" => {
                let change =
                    |change: &Value| json!({ "path": change["path"], "kind": change["kind"]["type"] });
                let changes = Vec::from_iter(items(&item["changes"]).iter().map(change));
                json!({ "id": id, "type": "file_change", "changes": changes, "status": status.replace("declined", "failed") })
            }
            "webSearch" => json!({ "id": id, "type": "web_search", "query": item["query"] }),
            "mcpToolCall" => {
                let result = item["result"].as_object().map(|_| &item["result"]).map(|result| {
                    json!({ "content": result["content"], "structured_content": result["structuredContent"] })
                });
                json!({
                    "id": id, "type": "mcp_tool_call", "server": item["server"], "tool": item["tool"],
                    "arguments": item["arguments"], "result": result, "error": item["error"], "status": status,
                })
            }
            "collabAgentToolCall" => {
                let in_snake_case =
                    |name: &Value| text(name).replace("Agent", "_agent").replace("Init", "_init");
                let states = item["agentsStates"].as_object().into_iter().flatten();
                let states = states.map(|(agent, it)| {
                    (agent, json!({ "status": in_snake_case(&it["status"]), "message": it["message"] }))
                });
                json!({
                    "id": id, "type": "collab_tool_call", "tool": in_snake_case(&item["tool"]),
                    "sender_thread_id": item["senderThreadId"], "receiver_thread_ids": item["receiverThreadIds"],
                    "prompt": item["prompt"], "agents_states": Value::from_iter(states), "status": status,
                })
            }
            _ => return None,
        };
        shown["id"] = self.id(&item["id"]).into();
        Some(shown)
    }
}

fn explained(error: &Value) -> String {
    match error["additionalDetails"].as_str() {
        Some(details) => format!("{} ({details})", text(&error["message"])),
        None => string(&error["message"]),
    }
}
