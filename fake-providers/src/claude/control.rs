//! The host's control requests.

use std::rc::Rc;

use serde_json::{Value, json};

use super::catalog::{self, OUTPUT_STYLES};
use super::messages::system;
use super::output::Effect;
use super::permissions::mode_named;
use super::queries::fixed_answer;
use super::session::{Answer, Session};
use super::turn::Interruption;
use crate::json::{items, text};
use crate::turn::overlaid;

/// The real program's other requests.
const UNIMPLEMENTED: &str = "add_directory file_suggestions \
    get_cloud_session_transcript get_workspace_diff mcp_call poll_event register_device_hooks register_repo_root \
    remote_tools_announce rewind_conversation set_color set_has_subscribers set_proactivity_level \
    stage_file turn_handoff ui_client_fault ui_client_press ui_message ui_render upload_device_hook_template";

impl Session {
    pub fn control(self: &Rc<Self>, id: &Value, request: &Value) {
        match text(&request["subtype"]) {
            "initialize" => {
                let is_again = !self.declared.borrow().is_null();
                let mut waiting = json!({ "pending_user_dialog_requests": [] });
                waiting["pending_permission_requests"] = self.open_permission_requests().into();
                self.respond(id, Ok(self.initialize(request)), waiting);
                if is_again {
                    self.tell_of_tasks();
                }
            }
            "interrupt" => self.serve_interrupt(id, request),
            "end_session" => {
                self.respond(id, Ok(Value::Null), Value::Null);
                self.shut_down();
            }
            "set_permission_mode" => self.serve_mode(id, text(&request["mode"])),
            "set_model" if !request["model"].is_string() && !request["model"].is_null() => {
                self.refuse(id, "set_model: model must be a string", "invalid_request")
            }
            step @ ("claude_authenticate" | "claude_oauth_callback" | "claude_oauth_wait_for_completion") => {
                self.serve_sign_in(id, step)
            }
            "read_file" | "rewind_files" | "mcp_read_resource" | "set_cwd" => {
                let (session, id, request) = (self.clone(), id.clone(), request.clone());
                self.queue.borrow_mut().errands += 1;
                self.world.spawn(async move {
                    session.respond(&id, session.serve_in_time(&request).await, Value::Null);
                    session.queue.borrow_mut().errands -= 1;
                    session.advance();
                });
            }
            subtype => self.serve_at_once(id, subtype, request),
        }
    }

    fn serve_at_once(self: &Rc<Self>, id: &Value, subtype: &str, request: &Value) {
        if subtype == "side_question" {
            self.emit(system("control_request_progress", json!({ "request_id": id, "status": "started" })));
        }
        let is_known = UNIMPLEMENTED.split(' ').any(|known| known == subtype);
        let answer = (self.change(subtype, request))
            .or_else(|| self.describe(subtype, request).map(Ok))
            .or_else(|| fixed_answer(subtype))
            .or_else(|| is_known.then(|| Err(self.lacks(&format!("`{subtype}`")))));
        match answer {
            Some(answer) => self.respond(id, answer, Value::Null),
            None => self.refuse(
                id,
                &format!("Unsupported control request subtype: {subtype}"),
                "unsupported_request",
            ),
        }
    }

    fn serve_interrupt(&self, id: &Value, request: &Value) {
        self.interrupt(Interruption::ByUser);
        let cancelled = (request["cancel_queued"] == true).then(|| self.cancel_waiting(|_| true));
        let mut receipt = json!({ "still_queued": self.waiting_uuids() });
        if let Some(cancelled) = cancelled {
            receipt["cancelled"] = cancelled.into();
        }
        self.respond(id, Ok(receipt), Value::Null);
        if self.has_running_tasks() && self.state.get() == "idle" {
            self.tell_of_state();
        }
        self.stop_tasks(None);
    }

    fn serve_mode(&self, id: &Value, name: &str) {
        const UNKNOWN: &str = "Cannot set permission mode: must be one of acceptEdits, auto, bypassPermissions, \
            default, dontAsk, plan";
        const FORBIDDEN: &str = "Cannot set permission mode to bypassPermissions because the session was not \
            launched with --dangerously-skip-permissions";
        match mode_named(name) {
            None => self.refuse(id, UNKNOWN, "invalid_mode"),
            Some("bypassPermissions") if !self.permissions.borrow().may_bypass => {
                self.refuse(id, FORBIDDEN, "bypass_not_launched")
            }
            Some(mode) => {
                self.respond(id, Ok(json!({ "mode": mode })), Value::Null);
                self.set_mode(mode);
            }
        }
    }

    /// The sign-in ends as it does with no network.
    fn serve_sign_in(&self, id: &Value, step: &str) {
        const URL: &str = "https://auth.invalid/oauth/authorize";
        let mut sign_in = self.sign_in.borrow_mut();
        match (step, &mut *sign_in) {
            ("claude_authenticate", _) => {
                sign_in.get_or_insert_default();
                self.respond(id, Ok(json!({ "manualUrl": URL, "automaticUrl": URL })), Value::Null);
            }
            (_, None) => self.respond(id, Err("No active claude_authenticate flow".into()), Value::Null),
            ("claude_oauth_wait_for_completion", Some(waiting)) => waiting.push(id.clone()),
            _ => {
                for id in sign_in.take().iter().flatten().chain([id]) {
                    self.respond(id, Err("getaddrinfo EAI_AGAIN platform.claude.com".into()), Value::Null);
                }
            }
        }
    }

    fn refuse(&self, id: &Value, error: &str, code: &str) {
        self.respond(id, Err(error.to_owned()), json!({ "error_code": code }));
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
            "ask_remote_control" => {
                let is_whole = request["mcp_server_name"].is_string() && request["message"].is_string();
                let why = if is_whole { "not allowed" } else { "malformed request" };
                return Some(Err(format!("{subtype}: {why}")));
            }
            _ => return None,
        }
        Some(Ok(response))
    }

    /// Serves the requests that wait for a disk or a server.
    async fn serve_in_time(self: &Rc<Self>, request: &Value) -> Answer {
        match text(&request["subtype"]) {
            "rewind_files" => {
                self.rewind_files(text(&request["user_message_id"]), request["dry_run"] == true).await
            }
            "mcp_read_resource" => {
                let read = json!({ "method": "resources/read", "params": { "uri": request["uri"] } });
                self.ask_server(text(&request["serverName"]), read).await
            }
            "set_cwd" => self.set_cwd(request).await,
            _ => self.lend_file(request).await,
        }
    }
}
