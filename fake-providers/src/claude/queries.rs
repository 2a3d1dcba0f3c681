//! The control requests that change nothing.

use serde_json::{Value, json};

use super::catalog::{self, CONTEXT_TOKENS, OUTPUT_STYLES};
use super::session::{Answer, Session};
use crate::json::text;
use crate::model::Message;

/// What the real program answers when it has no network, no browser and no other sessions.
pub(super) fn fixed_answer(subtype: &str) -> Option<Answer> {
    let refuse = |words: &str| Some(Err(words.to_owned()));
    Some(Ok(match subtype {
        "mcp_message" | "prompt_draft_activity" | "set_prompt_suggestions_paused" => Value::Null,
        "message_rated" => json!({}),
        "get_plan" => json!({ "exists": false }),
        "reload_skills" | "get_skills_dialog" => json!({ "skills": [] }),
        "reload_output_styles" => json!({ "available_output_styles": OUTPUT_STYLES }),
        "set_peer_delivery" => json!({ "always_deliver": { "session": null, "account": false } }),
        "get_chrome_dialog" => json!({ "allowed": true, "installed": false, "connected": false }),
        "get_memory_dialog" => json!({ "files": [], "folders": [], "memories": [] }),
        "get_sandbox_dialog" => {
            json!({ "supported": false, "locked": false, "enabled": false, "mode": "disabled" })
        }
        "get_hooks_listing" => {
            let policy = json!({ "disabledByPolicy": false, "managedOnly": false, "pluginOnly": false, "allDisabled": false });
            json!({ "events": [], "hooks": [], "eventCatalog": [], "policy": policy })
        }
        "submit_feedback" | "submit_survey_feedback" | "report_under_notice" => {
            json!({ "feedback_id": null, "unavailable_reason": "/feedback has been disabled" })
        }
        "ultrareview_launch" => {
            json!({ "status": "error", "message": "Ultrareview is currently unavailable.", "gate_blocker": "kill_switch" })
        }
        "claim_session" => {
            return refuse(
                "not_a_spare: claim_session is only accepted by a process started with --await-claim that has not been claimed yet",
            );
        }
        "decide_held_peer_message" => return refuse("Invalid decide_held_peer_message: check hold_id"),
        "get_chrome_browsers" | "select_chrome_browser" => {
            return refuse("Claude in Chrome is not connected in this session");
        }
        "set_chrome_browser_hints" => {
            return refuse("set_chrome_browser_hints is only accepted in a remote-hosted session");
        }
        "get_spend_tags" | "set_spend_tags" => {
            return refuse(&format!("{subtype}: this session does not offer tags"));
        }
        _ => return None,
    }))
}

impl Session {
    pub fn describe(&self, subtype: &str, request: &Value) -> Option<Value> {
        let (cwd, servers) = (self.cwd(), self.servers.borrow().in_full());
        Some(match subtype {
            "list_models" => json!({ "models": catalog::models(&self.model_choice.borrow()) }),
            "mcp_status" => json!({ "mcpServers": servers }),
            "set_mcp_permission_mode_override" => match text(&request["serverName"]) {
                name if self.has_server(name) => json!({}),
                name => json!({ "warning": format!("MCP server '{name}' is not yet known") }),
            },
            "reload_plugins" => json!({
                "commands": catalog::commands(), "agents": self.agents(), "plugins": [], "mcpServers": servers,
                "error_count": 0,
            }),
            "background_tasks" if request["tool_use_id"].is_null() => json!({}),
            "background_tasks" => json!({ "backgrounded": false }),
            "get_binary_version" => json!({ "version": self.launch.version }),
            "get_session_cost" => json!({ "text": self.cost_in_words() }),
            "generate_session_title" => json!({ "title": "A session" }),
            "side_question" => json!({ "response": "OK", "synthetic": false }),
            "get_context_usage" => self.context_usage(),
            "get_usage" => {
                let session = json!({
                    "total_cost_usd": self.cost(), "total_api_duration_ms": 0,
                    "total_duration_ms": (self.world.now() - self.started).as_millis() as u64,
                    "total_lines_added": 0, "total_lines_removed": 0, "model_usage": self.model_usage(),
                });
                json!({
                    "session": session, "subscription_type": null, "rate_limits_available": false, "rate_limits": null,
                    "behaviors": null,
                })
            }
            "get_settings" => {
                let settings = self.settings.borrow();
                let sources = settings
                    .sources
                    .iter()
                    .map(|(source, keys)| json!({ "source": source, "settings": keys }));
                let applied = json!({ "model": self.model_id(), "effort": self.effort() });
                json!({ "effective": settings.effective(), "sources": Vec::from_iter(sources), "applied": applied })
            }
            "list_permission_rules" => {
                let permissions = self.permissions.borrow();
                let rules = permissions
                    .rules
                    .iter()
                    .map(|it| json!({ "behavior": it.behavior, "source": it.source, "rule": it.text }));
                let state = json!({ "rules": Vec::from_iter(rules), "workspaceDirectories": [], "originalCwd": cwd, "managedOnly": false });
                json!({ "state": state })
            }
            "get_status" => {
                let (id, version) = (self.id.borrow(), &self.launch.version);
                let rows = [("Version", version.as_str()), ("Session ID", &id), ("cwd", &cwd)];
                let rows = rows.map(|(label, value)| json!({ "label": label, "value": value }));
                json!({ "sections": [{ "title": "Session", "rows": rows }] })
            }
            "export_conversation" => {
                let history = self.history.borrow();
                let lines = history.iter().filter_map(|message| match message {
                    Message::User(words) => Some(format!("❯ {words}\n")),
                    Message::Assistant(words) => Some(format!("● {words}\n")),
                    _ => None,
                });
                json!({ "text": String::from_iter(lines), "default_filename": "conversation.txt" })
            }
            _ => return None,
        })
    }

    pub fn agents(&self) -> Value {
        self.settings
            .borrow()
            .agents
            .iter()
            .map(|name| json!({ "name": name, "description": name }))
            .collect()
    }

    pub fn cost_in_words(&self) -> String {
        format!("Estimated cost:        ${:.4}", self.cost())
    }

    fn context_usage(&self) -> Value {
        let used = self.context_tokens.get();
        // The real program learns of the smaller window with the first reply.
        let (window, latest) = if used == 0 {
            (CONTEXT_TOKENS, Value::Null)
        } else {
            (
                400_000,
                json!({
                    "input_tokens": used, "output_tokens": 0, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0,
                }),
            )
        };
        let categories = json!([
            { "id": "messages", "name": "Messages", "tokens": used, "color": "inactive", "kind": "used" },
            { "id": "free_space", "name": "Free space", "tokens": window.saturating_sub(used), "color": "promptBorder", "kind": "free" },
        ]);
        json!({
            "categories": categories, "totalTokens": used, "maxTokens": window, "rawMaxTokens": window,
            "percentage": used * 100 / window, "gridRows": [], "model": self.model_id(), "memoryFiles": [],
            "mcpTools": [], "agents": [], "isAutoCompactEnabled": true, "apiUsage": latest,
        })
    }
}
