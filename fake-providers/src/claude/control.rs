//! The host's control requests.

use std::rc::Rc;

use serde_json::{Value, json};

use super::catalog::{self, CONTEXT_TOKENS, OUTPUT_STYLES};
use super::messages::system;
use super::output::Effect;
use super::permissions::mode_named;
use super::session::{Answer, Session};
use super::turn::Interruption;
use crate::json::{items, text};
use crate::model::Message;
use crate::turn::overlaid;

/// The real program's other requests.
const UNIMPLEMENTED: &str = "add_directory ask_remote_control claude_authenticate file_suggestions \
    get_cloud_session_transcript get_workspace_diff mcp_call poll_event register_device_hooks register_repo_root \
    remote_tools_announce rewind_conversation set_color set_cwd set_has_subscribers set_proactivity_level \
    stage_file turn_handoff ui_client_fault ui_client_press ui_message ui_render upload_device_hook_template";

/// What the real program answers when it has no network, no browser and no other sessions.
fn fixed_answer(subtype: &str) -> Option<Answer> {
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
        "claude_oauth_callback" | "claude_oauth_wait_for_completion" => {
            return refuse("No active claude_authenticate flow");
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
    pub fn control(self: &Rc<Self>, id: &Value, request: &Value) {
        let subtype = text(&request["subtype"]);
        let refuse = |error: String, code: &str| self.respond(id, Err(error), json!({ "error_code": code }));
        match subtype {
            "initialize" => {
                let is_again = !self.declared.borrow().is_null();
                let waiting =
                    json!({ "pending_permission_requests": self.open_permission_requests(), "pending_user_dialog_requests": [] });
                self.respond(id, Ok(self.initialize(request)), waiting);
                if is_again {
                    self.tell_of_tasks();
                }
            }
            "interrupt" => {
                self.interrupt(Interruption::ByUser);
                let cancelled = (request["cancel_queued"] == true).then(|| self.cancel_waiting(|_| true));
                let mut receipt = json!({ "still_queued": self.waiting_uuids() });
                if let Some(cancelled) = cancelled {
                    receipt["cancelled"] = cancelled.into();
                }
                self.respond(id, Ok(receipt), Value::Null);
 if self.has_running_tasks() && self.state.get() == "idle" { self.tell_of_state(); }
                self.stop_tasks(None);
            }
            "end_session" => {
                self.respond(id, Ok(Value::Null), Value::Null);
                self.shut_down();
            }
            "set_permission_mode" => match mode_named(text(&request["mode"])) {
                None => refuse(
                    "Cannot set permission mode: must be one of acceptEdits, auto, bypassPermissions, default, dontAsk, plan".into(),
                    "invalid_mode",
                ),
                Some("bypassPermissions") if !self.permissions.borrow().may_bypass => refuse(
                    "Cannot set permission mode to bypassPermissions because the session was not launched with \
                     --dangerously-skip-permissions"
                        .into(),
                    "bypass_not_launched",
                ),
                Some(mode) => {
                    self.respond(id, Ok(json!({ "mode": mode })), Value::Null);
                    self.set_mode(mode);
                }
            },
            "set_model" if !request["model"].is_string() && !request["model"].is_null() => {
                refuse("set_model: model must be a string".into(), "invalid_request")
            }
            "read_file" | "rewind_files" | "mcp_read_resource" => {
                let (session, id, request) = (self.clone(), id.clone(), request.clone());
                self.queue.borrow_mut().errands += 1;
                self.world.spawn(async move {
                    session.respond(&id, session.serve_in_time(&request).await, Value::Null);
                    session.queue.borrow_mut().errands -= 1;
                    session.advance();
                });
            }
            _ => {
                if subtype == "side_question" {
                    self.emit(system("control_request_progress", json!({ "request_id": id, "status": "started" })));
                }
                match self.change(subtype, request).or_else(|| self.describe(subtype, request).map(Ok)).or_else(|| fixed_answer(subtype)) {
                    Some(answer) => self.respond(id, answer, Value::Null),
                    None if UNIMPLEMENTED.split(' ').any(|known| known == subtype) => {
                        self.respond(id, Err(self.lacks(&format!("`{subtype}`"))), Value::Null)
                    }
                    None => refuse(format!("Unsupported control request subtype: {subtype}"), "unsupported_request"),
                }
            }
        }
    }

    fn lacks(&self, what: &str) -> String {
        crate::unimplemented::report(&self.world, &format!("Claude Code's {what}"))
    }

    /// A null is a success with no response. `more` goes beside either.
    fn respond(&self, id: &Value, answer: Answer, more: Value) {
        let response = match answer {
            Ok(Value::Null) => json!({ "subtype": "success", "request_id": id }),
            Ok(response) => json!({ "subtype": "success", "request_id": id, "response": response }),
            Err(error) => json!({ "subtype": "error", "request_id": id, "error": error }),
        };
        self.effect(Effect::Emit(
            json!({ "type": "control_response", "response": overlaid(response, &more) }),
        ));
    }

    fn initialize(self: &Rc<Self>, request: &Value) -> Value {
        self.declared.replace(overlaid(self.declared.take(), request));
        for name in items(&request["sdkMcpServers"]).iter().map(text).filter(|name| !self.has_server(name)) {
            self.add_server(name, json!({ "type": "sdk" }));
        }
        {
            let (mut settings, mut permissions) = (self.settings.borrow_mut(), self.permissions.borrow_mut());
            settings.schema =
                request.get("jsonSchema").filter(|it| it.is_object()).cloned().or(settings.schema.take());
            settings
                .agents
                .extend(request["agents"].as_object().into_iter().flat_map(|agents| agents.keys().cloned()));
            permissions.add_rules("deny", "cliArg", items(&request["disallowedTools"]).iter().map(text));
            permissions.add_folders(items(&request["additionalDirectories"]).iter().map(text));
        }
        if request["settings"].is_object() {
            self.apply_settings("flagSettings", &request["settings"]);
        }
        let mut response = json!({
            "commands": catalog::commands(), "agents": self.agents(), "output_style": self.init()["output_style"],
            "available_output_styles": OUTPUT_STYLES, "models": catalog::models(&self.model_choice.borrow()),
            "account": self.launch.login.account(), "pid": self.world.id().pid,
            "claude_code_version": self.launch.version, "current_permission_mode": self.permissions.borrow().mode,
            "session_state": self.state.get(), "fast_mode_state": "off",
        });
        for (key, receipt) in
            [("hooks", "hooks_applied"), ("settings", "settings_applied"), ("plugins", "plugins_applied")]
        {
            if !request[key].is_null() {
                response[receipt] = true.into();
            }
        }
        response
    }

    fn agents(&self) -> Value {
        self.settings
            .borrow()
            .agents
            .iter()
            .map(|name| json!({ "name": name, "description": name }))
            .collect()
    }

    fn apply_settings(&self, source: &'static str, keys: &Value) {
        self.settings.borrow_mut().change(source, keys);
        self.permissions.borrow_mut().add_settings(source, keys);
        if let Some(model) = keys.get("model") {
            self.model_choice.replace(model.as_str().unwrap_or("default").to_owned());
        }
    }

    /// Serves the requests that change something, or may be refused.
    fn change(self: &Rc<Self>, subtype: &str, request: &Value) -> Option<Answer> {
        let (name, settings) = (text(&request["serverName"]), &request["settings"]);
        let mut response = Value::Null;
        match subtype {
            "set_model" => {
                self.model_choice.replace(request["model"].as_str().unwrap_or("default").to_owned());
                response = json!({ "model": self.model_id() });
            }
            "set_max_thinking_tokens"
                if request["max_thinking_tokens"].is_i64() || request["max_thinking_tokens"].is_null() => {}
            "set_max_thinking_tokens" => {
                return Some(Err(
                    "set_max_thinking_tokens: max_thinking_tokens must be an integer or null".into()
                ));
            }
            "apply_flag_settings" | "update_settings" if !settings.is_object() => {
                return Some(Err(format!("{subtype} requires `settings` to be an object")));
            }
            "apply_flag_settings" => self.apply_settings("flagSettings", settings),
            "update_settings" => {
                self.apply_settings(
                    if request["source"] == "userSettings" { "userSettings" } else { "localSettings" },
                    settings,
                );
                response = json!({});
            }
            "rename_session" => match text(&request["title"]).trim() {
                "" => return Some(Err("title must be non-empty".into())),
                title => self.rename(title),
            },
            "cancel_async_message" => {
                let uuid = &request["message_uuid"];
                response = match self
                    .cancel_waiting(|prompt| uuid.is_string() && prompt["uuid"] == *uuid)
                    .is_empty()
                {
                    true => json!({ "cancelled": false }),
                    false => json!({ "cancelled": true, "message_uuid": uuid }),
                };
            }
            "seed_read_state" => self.files.borrow_mut().known.extend([self.path(text(&request["path"]))]),
            "stop_task" => {
                self.stop_tasks(Some(&request["task_id"]));
                response = json!({});
            }
            "get_task_output" => {
                let output = self.task_output(&request["task_id"]);
                let output = output.map(
                    |output| json!({ "output": output, "total_bytes": output.len(), "truncated": false }),
                );
                return Some(output.ok_or(
                    "get_task_output: no shell or Monitor task with that task_id in this session".into(),
                ));
            }
            "mcp_set_servers" => {
                response = self.set_servers(&request["servers"].as_object().cloned().unwrap_or_default())
            }
            "mcp_toggle" | "mcp_reconnect" | "mcp_authenticate" | "mcp_clear_auth" => {
                return Some(self.control_server(subtype, request));
            }
            "mcp_oauth_callback_url" => return Some(Err(format!("No active OAuth flow for server: {name}"))),
            "channel_enable" => return Some(Err(format!("server {name} is not connected"))),
            "remote_control" if request["enabled"] == true => {
                return Some(Err(
                    "Remote Control is only available when using Claude via api.anthropic.com.".into(),
                ));
            }
            "remote_control" => {}
            _ => return None,
        }
        Some(Ok(response))
    }

    /// Serves the requests that only ask.
    fn describe(&self, subtype: &str, request: &Value) -> Option<Value> {
        let (cwd, servers) = (self.world.current_dir().to_string_lossy(), self.servers.borrow().in_full());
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

    /// Serves the requests that wait for a disk or a server.
    async fn serve_in_time(&self, request: &Value) -> Answer {
        match text(&request["subtype"]) {
            "rewind_files" => {
                self.rewind_files(text(&request["user_message_id"]), request["dry_run"] == true).await
            }
            "mcp_read_resource" => {
                let read = json!({ "method": "resources/read", "params": { "uri": request["uri"] } });
                self.ask_server(text(&request["serverName"]), read).await
            }
            _ if request["encoding"] == "base64" => Err(self.lacks("`read_file` in base64")),
            _ => {
                let given = text(&request["path"]);
                let is_inside = self.permissions.borrow().is_inside(&self.path(given));
                let whole =
                    self.text_of(given).await.filter(|_| is_inside).ok_or(format!("read denied: {given}"))?;
                let size =
                    whole.floor_char_boundary(request["max_bytes"].as_u64().unwrap_or(1_000_000) as usize);
                let mut response = json!({ "contents": whole[..size], "absPath": self.path(given).to_string_lossy(), "lossy": false });
                if size < whole.len() {
                    response["truncated"] = true.into();
                }
                Ok(response)
            }
        }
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
