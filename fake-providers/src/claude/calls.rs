//! Takes each of the model's calls through the hooks and the permission to its result.

use serde_json::{Value, json};
use sessim_world::Either;

use super::catalog::capitalized;
use super::messages::{self, system};
use super::permissions::{Verdict, ask_plainly, mode_named};
use super::session::Answer;
use super::tools::{self, Outcome};
use super::turn::{Agent, Interruption};
use crate::json::{items, text};
use crate::model::ToolCall;
use crate::pretend::{Part, parts};
use crate::turn::{Tool, overlaid};

const INVALID_ANSWER: &str = "The canUseTool callback returned an invalid permission result. Expected \
    {behavior: 'allow', updatedInput?: object} or {behavior: 'deny', message: string}.";

/// Whether it runs at the same time as its neighbours of this sort.
fn is_concurrent(call: &ToolCall) -> bool {
    match call.name.as_str() {
        _ if call.recorded.is_some() => false,
        "Bash" => parts(text(&call.input["command"])).iter().all(Part::only_reads),
        name => matches!(
            name,
            "Agent" | "Task" | "AskUserQuestion" | "Read" | "Glob" | "Grep" | "WebFetch" | "WebSearch"
        ),
    }
}

impl Agent {
    pub async fn settle_all(&self, calls: Vec<ToolCall>) {
        let mut settled = Vec::new();
        for group in calls.chunk_by(|one, next| is_concurrent(one) && is_concurrent(next)) {
            let start = |call: &ToolCall| {
                let (agent, call) = (self.clone(), call.clone());
                self.session.world.spawn(async move { agent.settle(&call).await })
            };
            for task in Vec::from_iter(group.iter().map(start)) {
                settled.extend(task.await);
            }
        }
        if !self.turn.is_halted_by_hook.get() {
            self.hook("PostToolBatch", "", json!({ "tool_calls": settled })).await;
        }
    }

    /// Gives the call with its result, as a hook is told of them.
    async fn settle(&self, call: &ToolCall) -> Value {
        let outcome = match &call.recorded {
            _ if self.turn.interruption().is_some() => Err(Outcome::rejected()),
            Some(tool) => self.show_recorded(call, tool).await,
            None => self.carry_out(call).await,
        };
        let Outcome { content, is_error, detail } = outcome.unwrap_or_else(|refusal| refusal);
        let mut block = json!({ "type": "tool_result", "tool_use_id": call.id, "content": content });
        if let Some(is_error) = is_error {
            block["is_error"] = is_error.into();
        }
        if let Some(tool) = call.recorded.as_ref().filter(|_| detail.is_null()) {
            block = overlaid(block, &tool.shown.claude);
        }
        let mut message = messages::user(json!([block]));
        // Of a subagent's calls, the host gets the detail only where the model gets nothing.
        let is_shown = self.subagent.is_none()
            || detail.is_string()
            || detail["stdout"] == ""
            || detail["agentId"].is_string();
        if !detail.is_null() && is_shown {
            message["tool_use_result"] = detail;
        }
        self.keep(message);
        json!({ "tool_name": call.name, "tool_input": call.input, "tool_use_id": call.id, "tool_response": content })
    }

    async fn show_recorded(&self, call: &ToolCall, tool: &Tool) -> Result<Outcome, Outcome> {
        let session = &self.session;
        self.turn.is_recorded.set(true);
        let is_trusted = session.permissions.borrow().trusts(&call.name);
        if tool.asks && session.can_ask() && !session.queue.borrow().has_input_ended && !is_trusted {
            self.ask_host(call, &call.input, json!({ "permission_suggestions": [] })).await?;
        }
        tool.during.iter().for_each(|message| self.repeat(message));
        Ok(Outcome { content: tool.output.as_str().into(), is_error: Some(tool.failed), detail: Value::Null })
    }

    /// The error is the outcome of a call that did not run.
    async fn carry_out(&self, call: &ToolCall) -> Result<Outcome, Outcome> {
        self.check(call).await?;
        let name = call.name.as_str();
        let about = |input: &Value| json!({ "tool_name": name, "tool_input": self.with_full_path(input), "tool_use_id": call.id });
        let before = self.hook("PreToolUse", name, about(&call.input)).await;
        let input = self.permit(call, &before).await?;
        let outcome = self.run(&ToolCall { input: input.clone(), ..call.clone() }).await;
        let (event, fields) = match outcome.is_error {
            Some(true) => (
                "PostToolUseFailure",
                json!({ "error": outcome.content, "is_interrupt": false, "duration_ms": 0 }),
            ),
            _ => ("PostToolUse", json!({ "tool_response": outcome.detail, "duration_ms": 0 })),
        };
        let after = self.hook(event, name, overlaid(about(&input), &fields)).await;
        if before["continue"] == false || after["continue"] == false {
            self.turn.is_halted_by_hook.set(true);
        }
        Ok(outcome)
    }

    fn with_full_path(&self, input: &Value) -> Value {
        let path = input["file_path"].as_str().map(|path| self.session.path(path));
        overlaid(
            input.clone(),
            &path.map_or(Value::Null, |path| json!({ "file_path": path.to_string_lossy() })),
        )
    }

    /// Gives the input to run it with. `hooked` is the answer of the hooks before it.
    async fn permit(&self, call: &ToolCall, hooked: &Value) -> Result<Value, Outcome> {
        let (session, specific) = (&self.session, &hooked["hookSpecificOutput"]);
        let input = specific.get("updatedInput").filter(|input| input.is_object()).unwrap_or(&call.input);
        let reason = specific["permissionDecisionReason"].as_str().or(hooked["reason"].as_str());
        let verdict = session.permissions.borrow().judge(&call.name, input);
        let verdict =
            match (specific["permissionDecision"].as_str().unwrap_or(text(&hooked["decision"])), verdict) {
                _ if self.turn.interruption().is_some() => return Err(Outcome::rejected()),
                ("deny" | "block", _) => {
                    let mut words = reason.unwrap_or("Blocked by hook").to_owned();
                    if input.get("file_path").is_none() {
                        words = format!("PreToolUse:{} hook error: {words}", call.name);
                    }
                    return Err(self.deny(call, Outcome::failed(words)));
                }
                (_, Verdict::Deny(denial)) if denial["decision_reason_type"] != "mode" => {
                    Verdict::Deny(denial)
                }
                (_, Verdict::Ask(fields, denial)) if fields["requires_user_interaction"] == true => {
                    Verdict::Ask(fields, denial)
                }
                ("allow" | "approve", _) => Verdict::Allow,
                ("ask", _) => ask_plainly(
                    &call.name,
                    json!({
                        "decision_reason": reason, "decision_reason_type": "hook",
                        "decision_reason_hook_event": "PreToolUse", "decision_reason_hook_source": "settings",
                    }),
                ),
                (_, verdict) => verdict,
            };
        let denial = match verdict {
            Verdict::Allow => return Ok(input.clone()),
            Verdict::Ask(fields, _) if session.can_ask() => return self.ask_host(call, input, fields).await,
            Verdict::Ask(..) if session.launch.flags.value("--permission-prompts") == Some("none") => json!({
                "decision_reason_type": "asyncAgent",
                "decision_reason": "no approval surface in this session; permission request denied automatically",
                "message": "Permission for this tool use was denied.",
            }),
            Verdict::Ask(_, denial) | Verdict::Deny(denial) => denial,
        };
        self.emit(system("permission_denied", overlaid(self.naming(call), &denial)));
        Err(self.deny(call, Outcome::failed(text(&denial["message"]))))
    }

    fn naming(&self, call: &ToolCall) -> Value {
        let mut fields = json!({ "tool_name": call.name, "tool_use_id": call.id });
        if let Some(subagent) = &self.subagent {
            fields["agent_id"] = subagent.id.as_str().into();
        }
        fields
    }

    fn deny(&self, call: &ToolCall, outcome: Outcome) -> Outcome {
        let denial = json!({ "tool_name": call.name, "tool_use_id": call.id, "tool_input": self.with_full_path(&call.input) });
        self.turn.denials.borrow_mut().push(denial);
        outcome
    }

    fn permission_request(&self, call: &ToolCall, input: &Value) -> Value {
        let input = if call.recorded.is_some() { input.clone() } else { self.with_full_path(input) };
        let mut request = json!({ "subtype": "can_use_tool", "display_name": call.name });
        let path =
            input["file_path"].as_str().map(|path| self.session.permissions.borrow().shown(path.as_ref()));
        let said = ["description", "command", "url"].into_iter().find_map(|key| input[key].as_str());
        if let Some(description) = path.as_deref().or(said) {
            request["description"] = description.into();
        }
        if let Some((server, tool)) = super::mcp::parts_of(&call.name) {
            request["mcp_server"] = json!({ "name": server, "source": "sdk" });
            request["display_name"] = capitalized(tool).into();
        }
        request["input"] = input;
        overlaid(request, &self.naming(call))
    }

    /// A hook may decide before the host does.
    async fn ask_host(&self, call: &ToolCall, input: &Value, fields: Value) -> Result<Value, Outcome> {
        let session = &self.session;
        let request = overlaid(self.permission_request(call, input), &fields);
        let mut about =
            json!({ "tool_name": call.name, "tool_input": request["input"], "tool_use_id": call.id });
        if let Some(suggestions) = fields.get("permission_suggestions") {
            about["permission_suggestions"] = suggestions.clone();
        }
        session.enter_state("requires_action");
        let (id, by_host) = session.request(request);
        let by_hook = async {
            match self.hook("PermissionRequest", &call.name, about).await["hookSpecificOutput"]
                .get("decision")
            {
                Some(decision) => overlaid(json!({ "message": "Permission denied by hook" }), decision),
                None => std::future::pending().await,
            }
        };
        let answer = match session.world.select(by_host, by_hook).await {
            Either::Left(answer) => answer,
            Either::Right(decision) => {
                session.withdraw_requests(|open, _| open == id);
                Ok(decision)
            }
        };
        let decided = self.take_answer(call, input, answer);
        if session.open_permission_requests().is_empty() {
            session.enter_state("running");
        }
        decided
    }

    #[allow(clippy::result_large_err, reason = "a refusal is as common as a consent")]
    fn take_answer(&self, call: &ToolCall, input: &Value, answer: Answer) -> Result<Value, Outcome> {
        let refusal = match answer {
            _ if self.turn.interruption().is_some() => Outcome::rejected(),
            Err(error) => Outcome::failed(format!("Tool permission request failed: {error}")),
            Ok(answer) => {
                match (text(&answer["behavior"]), answer.get("updatedInput"), answer["message"].as_str()) {
                    ("allow", None | Some(Value::Object(_)), _) => {
                        return self.take_consent(call, input, &answer);
                    }
                    ("deny", _, Some(_)) if answer["interrupt"] == true => {
                        self.session.interrupt(Interruption::ByUser);
                        Outcome::rejected()
                    }
                    ("deny", _, Some(message)) => Outcome::failed(message),
                    _ => Outcome::failed(INVALID_ANSWER),
                }
            }
        };
        Err(self.deny(call, refusal))
    }

    #[allow(clippy::result_large_err, reason = "a refusal is as common as a consent")]
    fn take_consent(&self, call: &ToolCall, input: &Value, consent: &Value) -> Result<Value, Outcome> {
        for update in items(&consent["updatedPermissions"]) {
            match update["mode"].as_str().and_then(mode_named) {
                Some(mode) => self.session.set_mode(mode),
                None => self.session.permissions.borrow_mut().update(update),
            }
        }
        let is_given = |input: &&Value| input.as_object().is_some_and(|keys| !keys.is_empty());
        let input = consent.get("updatedInput").filter(is_given).unwrap_or(input);
        match tools::fault_in(&call.name, input).filter(|_| call.recorded.is_none()) {
            None => Ok(input.clone()),
            Some(fault) => Err(Outcome {
                detail: format!(
                    "InputValidationError: permission handler updatedInput failed schema for {}",
                    call.name
                )
                .into(),
                ..Outcome::misused(format!(
                    "The permission handler returned updatedInput for {} that failed schema validation: {fault}",
                    call.name
                ))
            }),
        }
    }
}
