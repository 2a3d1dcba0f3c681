//! The model's tool calls: commands, edits, questions, subagents and the host's own tools. It does no I/O.
//!
//! `turn.rs` is the other half of this state machine. The calls of one reply run side by side.

use std::time::Duration;

use serde_json::{Value, json};
use sessim_wire::text::shell_word;

use super::command::{self, Outcome};
use super::outbox::{Effect, Job, Outbox};
use super::recorded;
use super::thread::text_of;
use super::turn::Live;
use crate::codex::install::absolute;
use crate::json::{items, string, text};
use crate::model::{Message, ToolCall};
use crate::turn::overlaid;

pub(super) const NAMES: [&str; 4] = ["exec_command", "request_user_input", "spawn_agent", "wait_agent"];
pub(super) const NICKNAME: &str = "Pasteur";

const APPROVAL: &str = "waitingOnApproval";
const USER_INPUT: &str = "waitingOnUserInput";
const WAIT_MS_DEFAULT: u64 = 30_000;

/// A call that has no result yet.
pub(super) struct Pending {
    call: ToolCall,
    /// Null for a question, which has none.
    item: Value,
    /// The request that the host must answer.
    request: Option<u64>,
    /// What the thread's status then says.
    flag: Option<&'static str>,
}

/// A command that has outlived its call.
pub(in crate::codex) struct Terminal {
    pub item: Value,
    pub command: String,
    turn: usize,
}

/// What the approval policy and the sandbox say to a command or an edit.
enum Ruling {
    Run,
    Ask,
    Forbid(&'static str),
}

impl Live {
    pub(super) fn run_calls(&mut self, out: &mut Outbox, calls: Vec<ToolCall>) {
        calls.iter().for_each(|call| self.remember(out, Message::Call(call.clone()), Value::Null));
        calls.into_iter().for_each(|call| self.begin(out, call));
        self.go_on_if_settled(out);
    }

    fn go_on_if_settled(&mut self, out: &mut Outbox) {
        if self.work.pending.is_empty() {
            self.go_on(out);
        }
    }

    fn begin(&mut self, out: &mut Outbox, call: ToolCall) {
        let is_hosts = self.thread.settings.host_tools().any(|name| name == call.name);
        match call.name.as_str() {
            _ if call.recorded.is_some() => self.begin_recorded(out, call),
            _ if is_hosts => self.call_host(out, call),
            "exec_command" => match call.command().map(command::file_added) {
                Some(Some(_)) => self.begin_edit(out, call),
                Some(None) => self.begin_command(out, call),
                None => self.answer(out, &call, "failed to parse function arguments: missing field `cmd`"),
            },
            "request_user_input" => self.ask_user(out, call),
            "spawn_agent" => self.spawn_agent(out, &call),
            "wait_agent" => self.wait_for_agents(out, call),
            name => self.answer(out, &call, &format!("unsupported call: {name}")),
        }
    }

    /// Gives the model a call's result.
    fn answer(&mut self, out: &mut Outbox, call: &ToolCall, text: &str) {
        self.remember(out, Message::Result { id: call.id.clone(), text: text.to_owned() }, Value::Null);
    }

    fn await_job(&mut self, out: &mut Outbox, call: ToolCall, item: Value, job: Job) {
        self.start_job(out, &call.id, job);
        self.work.pending.push(Pending { call, item, request: None, flag: None });
    }

    fn await_host(&mut self, out: &mut Outbox, mut pending: Pending, method: &str, params: Value) {
        let params = self.in_turn(params);
        self.announce_flags(out, pending.flag);
        pending.request = Some(out.ask_host(method, params));
        self.work.pending.push(pending);
    }

    fn await_approval(&mut self, out: &mut Outbox, call: ToolCall, item: Value, method: &str, params: Value) {
        if self.thread.settings.reviewer() != "user" && !out.always_asks {
            out.push(Effect::Lack("Codex's automatic review of approvals".to_owned()));
        }
        let item = self.start_item(out, item);
        self.await_host(out, Pending { call, item, request: None, flag: Some(APPROVAL) }, method, params);
    }

    /// `coming` is the flag of a request that is about to be sent.
    fn announce_flags(&mut self, out: &mut Outbox, coming: Option<&'static str>) {
        let is_set =
            |flag: &&str| coming == Some(*flag) || self.work.pending.iter().any(|it| it.flag == Some(*flag));
        let status = json!({ "type": "active", "activeFlags": Vec::from_iter([APPROVAL, USER_INPUT].into_iter().filter(is_set)) });
        if status != self.thread.status {
            out.mention("thread/status/changed", || json!({ "threadId": self.thread.id, "status": status }));
            self.thread.status = status;
        }
    }

    /// Takes the host's answer to one of our requests, if this turn is waiting for it.
    pub fn host_answer(&mut self, out: &mut Outbox, answer: &Value) {
        let awaited = self.work.pending.iter().position(|it| it.request.is_some_and(|id| answer["id"] == id));
        let Some(Pending { call, mut item, request, flag }) = awaited.map(|at| self.work.pending.remove(at))
        else {
            return;
        };
        let result = &answer["result"];
        if let Some(request) = request.filter(|_| flag.is_some()) {
            self.resolved(out, request);
            self.announce_flags(out, None);
        }
        match flag {
            Some(APPROVAL) => self.decide(out, call, item, &result["decision"]),
            Some(_) => {
                let answers = result["answers"]
                    .as_object()
                    .filter(|all| all.values().all(|it| it["answers"].is_array()));
                self.answer(
                    out,
                    &call,
                    &json!({ "answers": answers.cloned().unwrap_or_default() }).to_string(),
                );
            }
            None => {
                let is_valid = result["success"].is_boolean() && result["contentItems"].is_array();
                let failure = if result.is_null() {
                    "dynamic tool request failed"
                } else {
                    "dynamic tool response was invalid"
                };
                let failure = json!([{ "type": "inputText", "text": failure }]);
                let (content, succeeded) = if is_valid {
                    (&result["contentItems"], result["success"] == true)
                } else {
                    (&failure, false)
                };
                item["status"] = json!(if succeeded { "completed" } else { "failed" });
                let rest = || json!({ "contentItems": content, "success": succeeded, "durationMs": 0 });
                self.complete_item(out, out.detail.with(item, rest));
                self.answer(out, &call, &text_of(content));
            }
        }
        match flag == Some(APPROVAL) && result["decision"] == "cancel" {
            true => self.interrupt(out),
            false => self.go_on_if_settled(out),
        }
    }

    fn decide(&mut self, out: &mut Outbox, call: ToolCall, item: Value, decision: &Value) {
        let is_lasting =
            decision == "acceptForSession" || decision["acceptWithExecpolicyAmendment"].is_object();
        if is_lasting {
            self.approved.insert(call.command().unwrap_or_default().to_owned());
        }
        match decision.as_str() {
            _ if is_lasting => self.carry_out(out, call, item),
            Some("accept") => self.carry_out(out, call, item),
            Some("cancel") if item["type"] == "fileChange" => self.answer(out, &call, "aborted by user"),
            Some("decline" | "cancel") => self.refuse(out, &call, item, "declined", "rejected by user"),
            _ => self.refuse(out, &call, item, "failed", "approval request failed"),
        }
    }

    fn refuse(&mut self, out: &mut Outbox, call: &ToolCall, mut item: Value, status: &str, why: &str) {
        let (status, told) = match item["type"] == "fileChange" {
            true => ("declined", format!("patch {why}")),
            false => (
                status,
                format!("exec_command failed: CreateProcess {{ message: \"Rejected(\\\"{why}\\\")\" }}"),
            ),
        };
        item["status"] = status.into();
        self.complete_item(out, item);
        self.answer(out, call, &told);
    }

    /// Ends the calls of a turn that is being interrupted.
    pub(super) fn abandon_calls(&mut self, out: &mut Outbox) {
        for Pending { call, mut item, request, flag } in std::mem::take(&mut self.work.pending) {
            self.cancel_job(out, &call.id);
            match (flag, request) {
                (Some(APPROVAL), _) => {
                    self.work.withdrawn.extend(request);
                    item["status"] = json!("declined");
                    self.complete_item(out, item);
                }
                (Some(_), Some(request)) => {
                    self.resolved(out, request);
                    self.announce_flags(out, None);
                }
                _ => {}
            }
            self.answer(out, &call, "aborted by user");
        }
    }

    /// Goes on with a call whose job is done. A job that failed gives the cause.
    pub(super) fn job_done(&mut self, out: &mut Outbox, name: &str, result: Result<String, String>) {
        if let Some(at) = self.terminals.iter().position(|terminal| terminal.item["id"] == name) {
            let outcome = command::imagine(&self.terminals[at].command);
            return self.end_terminal(out, at, &outcome);
        }
        let Some(at) = self.work.pending.iter().position(|it| it.call.id == name) else { return };
        let Pending { call, mut item, .. } = self.work.pending.remove(at);
        match text(&item["type"]) {
            "fileChange" => self.finish_edit(out, &call, item, result),
            "commandExecution" => {
                let failed = |cause| {
                    (
                        format!(
                            "cat: {}: {cause}\n",
                            call.command().and_then(command::file_read).unwrap_or_default()
                        ),
                        1,
                    )
                };
                let (output, code) = result.map_or_else(failed, |output| (output, 0));
                self.finish_command(out, &call, item, &Outcome { output, code, duration: None });
            }
            _ => {
                item["status"] = json!("completed");
                self.complete_item(out, item);
                self.answer(out, &call, r#"{"status":{},"timed_out":true}"#);
            }
        }
        self.go_on_if_settled(out);
    }

    /// Does what has been allowed.
    fn carry_out(&mut self, out: &mut Outbox, call: ToolCall, item: Value) {
        if let Some(tool) = call.recorded.clone() {
            tool.during.iter().for_each(|message| self.repeat(out, message));
            let status = if tool.failed { "failed" } else { "completed" };
            self.complete_item(out, overlaid(item, &recorded::item(&call, &tool, &self.thread.cwd, status)));
            return self.answer(out, &call, &tool.output);
        }
        if item["type"] == "fileChange" {
            let change = &item["changes"][0];
            let job = Job::Write { path: string(&change["path"]), text: string(&change["diff"]) };
            return self.await_job(out, call, item, job);
        }
        self.run_command(out, call, item);
    }

    fn begin_recorded(&mut self, out: &mut Outbox, call: ToolCall) {
        let Some(tool) = &call.recorded else { return };
        let item = recorded::item(&call, tool, &self.thread.cwd, "inProgress");
        let asks = tool.asks && self.thread.settings.approval_policy() != "never";
        match recorded::approval(&item, out.now_ms).filter(|_| asks) {
            Some((method, params)) => self.await_approval(out, call, item, method, params),
            None => {
                let item = self.start_item(out, item);
                self.carry_out(out, call, item);
            }
        }
    }

    /// `leaves_sandbox` is why the model is refused, if it needs more than the sandbox gives and nobody may be asked.
    fn rule(&self, out: &Outbox, call: &ToolCall, leaves_sandbox: Option<&'static str>) -> Ruling {
        let settings = &self.thread.settings;
        let policy = settings.approval_policy();
        let may_ask = policy != "never" && policy["granular"]["sandbox_approval"] != false;
        let always_asks = out.always_asks || policy == "untrusted" || settings.lacks_sandbox();
        match leaves_sandbox {
            Some(why) if !may_ask => Ruling::Forbid(why),
            _ if !may_ask || call.command().is_some_and(|command| self.approved.contains(command)) => {
                Ruling::Run
            }
            Some(_) => Ruling::Ask,
            None if always_asks => Ruling::Ask,
            None => Ruling::Run,
        }
    }

    fn begin_command(&mut self, out: &mut Outbox, call: ToolCall) {
        let (line, settings) = (call.command().unwrap_or_default(), &self.thread.settings);
        let cwd = absolute(&self.thread.cwd, text(&call.input["workdir"]));
        let is_confined = settings.sandbox(&self.thread.cwd)["type"] != "dangerFullAccess";
        let escalates = call.input["sandbox_permissions"] == "require_escalated";
        let leaves_sandbox = match escalates && (is_confined || settings.approval_policy() == "never") {
            true => Some(
                "approval policy is Never; reject command — \
                you cannot ask for escalated permissions if the approval policy is Never",
            ),
            false => command::is_dangerous(line).then_some("exec_command failed: blocked by policy"),
        };
        let action = match command::file_read(line) {
            Some(path) => {
                json!({ "type": "read", "command": line, "name": path.rsplit('/').next(), "path": absolute(&cwd, &path) })
            }
            None => json!({ "type": "unknown", "command": line }),
        };
        let shown = json!({ "command": format!("/bin/bash -lc {}", shell_word(line)), "cwd": cwd, "commandActions": [action] });
        let item =
            overlaid(json!({ "type": "commandExecution", "id": call.id, "status": "inProgress" }), &shown);
        let item = overlaid(
            item,
            &json!({ "source": "agent", "processId": null, "aggregatedOutput": null, "exitCode": null }),
        );
        let item =
            out.detail.with(item, || json!({ "pluginId": null, "scriptPath": null, "durationMs": null }));
        match self.rule(out, &call, leaves_sandbox) {
            Ruling::Forbid(why) => self.answer(out, &call, why),
            Ruling::Run => {
                let item = with_process(out, item);
                let item = self.start_item(out, item);
                self.run_command(out, call, item);
            }
            Ruling::Ask => {
                let words = command::words(line)
                    .unwrap_or_else(|| ["/bin/bash", "-lc", line].map(str::to_owned).into());
                let amend = json!({ "acceptWithExecpolicyAmendment": { "execpolicy_amendment": words } });
                let params = overlaid(json!({ "itemId": call.id, "startedAtMs": out.now_ms }), &shown);
                let mut params = overlaid(
                    params,
                    &json!({
                        "kind": "command", "environmentId": "local", "proposedExecpolicyAmendment": words,
                        "availableDecisions": ["accept", amend, "cancel"],
                    }),
                );
                if let Some(reason) = call.input.get("justification") {
                    params["reason"] = reason.clone();
                }
                self.await_approval(out, call, item, "item/commandExecution/requestApproval", params);
            }
        }
    }

    fn run_command(&mut self, out: &mut Outbox, call: ToolCall, item: Value) {
        let item = if item["processId"].is_null() { with_process(out, item) } else { item };
        if let Some(path) = item["commandActions"][0]["path"].as_str().map(str::to_owned) {
            return self.await_job(out, call, item, Job::Read { path });
        }
        let line = call.command().unwrap_or_default();
        let outcome = command::imagine(line);
        let patience = call.input["yield_time_ms"].as_u64().map(Duration::from_millis);
        if patience.is_none_or(|patience| outcome.duration.is_some_and(|duration| duration <= patience)) {
            return self.finish_command(out, &call, item, &outcome);
        }
        if let Some(duration) = outcome.duration {
            self.start_job(out, &call.id, Job::Sleep(duration));
        }
        self.answer(
            out,
            &call,
            &transcript(&format!("running with session ID {}", text(&item["processId"])), ""),
        );
        self.terminals.push(Terminal { item, command: line.to_owned(), turn: self.thread.turns.len() - 1 });
    }

    fn finish_command(&mut self, out: &mut Outbox, call: &ToolCall, item: Value, outcome: &Outcome) {
        let item = ended(out, item, outcome);
        self.complete_item(out, item);
        self.answer(out, call, &transcript(&format!("exited with code {}", outcome.code), &outcome.output));
    }

    /// Kills the background command at this place among `terminals`.
    pub fn terminate(&mut self, out: &mut Outbox, at: usize) {
        self.cancel_job(out, text(&self.terminals[at].item["id"]));
        self.end_terminal(out, at, &Outcome { code: 137, ..Outcome::default() });
    }

    fn end_terminal(&mut self, out: &mut Outbox, at: usize, outcome: &Outcome) {
        let Terminal { item, turn, .. } = self.terminals.remove(at);
        if !outcome.output.is_empty() {
            let (thread, turn) = (&self.thread.id, self.thread.turns.get(turn).map(|turn| &turn.id));
            let params =
                json!({ "threadId": thread, "turnId": turn, "itemId": item["id"], "delta": outcome.output });
            out.notify("item/commandExecution/outputDelta", params);
        }
        let item = ended(out, item, outcome);
        self.complete_item_of(out, turn, item);
    }

    fn begin_edit(&mut self, out: &mut Outbox, call: ToolCall) {
        let Some((path, content)) = call.command().and_then(command::file_added) else { return };
        let (path, sandbox) =
            (absolute(&self.thread.cwd, path), self.thread.settings.sandbox(&self.thread.cwd));
        let is_under = |root: &str| std::path::Path::new(&path).starts_with(root);
        let is_writable =
            is_under(&self.thread.cwd) || items(&sandbox["writableRoots"]).iter().map(text).any(is_under);
        let leaves_sandbox = match text(&sandbox["type"]) {
            "readOnly" => Some(
                "patch rejected: writing is blocked by read-only sandbox; rejected by user approval settings",
            ),
            "workspaceWrite" if !is_writable => {
                Some("patch rejected: writing outside of the project; rejected by user approval settings")
            }
            _ => None,
        };
        let changes = json!([{ "path": path, "kind": { "type": "add" }, "diff": content }]);
        let item = json!({ "type": "fileChange", "id": call.id, "changes": changes, "status": "inProgress" });
        match self.rule(out, &call, leaves_sandbox) {
            Ruling::Forbid(why) => self.answer(out, &call, why),
            Ruling::Run => {
                let item = self.start_item(out, item);
                self.carry_out(out, call, item);
            }
            Ruling::Ask => {
                let params = json!({ "itemId": call.id, "startedAtMs": out.now_ms, "reason": null, "grantRoot": null });
                self.await_approval(out, call, item, "item/fileChange/requestApproval", params);
            }
        }
    }

    fn finish_edit(
        &mut self,
        out: &mut Outbox,
        call: &ToolCall,
        mut item: Value,
        result: Result<String, String>,
    ) {
        let (path, content) = call.command().and_then(command::file_added).unwrap_or_default();
        item["status"] = json!(if result.is_ok() { "completed" } else { "failed" });
        self.complete_item(out, item);
        if let Err(cause) = result {
            return self.answer(out, call, &format!("Failed to write file {path}: {cause}"));
        }
        let added = String::from_iter(content.lines().map(|line| format!("+{line}\n")));
        let header =
            format!("diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}");
        self.work.diff += &format!("{header}\n@@ -0,0 +1,{} @@\n{added}", content.lines().count());
        out.notify("turn/diff/updated", self.in_turn(json!({ "diff": self.work.diff })));
        self.answer(out, call, &format!("Success. Updated the following files:\nA {path}\n"));
    }

    fn call_host(&mut self, out: &mut Outbox, call: ToolCall) {
        let item = json!({
            "type": "dynamicToolCall", "id": call.id, "tool": call.name, "arguments": call.input, "status": "inProgress",
        });
        let rest = || json!({ "namespace": null, "contentItems": null, "success": null, "durationMs": null });
        let item = self.start_item(out, out.detail.with(item, rest));
        let params = json!({ "callId": call.id, "tool": call.name, "arguments": call.input });
        let params = out
            .detail
            .with(params, || json!({ "namespace": null, "supportedResultFormat": "structuredContent" }));
        self.await_host(out, Pending { call, item, request: None, flag: None }, "item/tool/call", params);
    }

    fn ask_user(&mut self, out: &mut Outbox, call: ToolCall) {
        let (config, is_planning) =
            (&self.thread.settings.config, self.thread.settings.chosen["mode"] == "plan");
        if self.thread.origin.parent().is_some() {
            return self.answer(out, &call, "request_user_input can only be used by the root thread");
        }
        if !is_planning && !config.feature("default_mode_request_user_input") {
            return self.answer(out, &call, "request_user_input is unavailable in Default mode");
        }
        let open = json!({ "isOther": true, "isSecret": false });
        let questions =
            Vec::from_iter(items(&call.input["questions"]).iter().map(|it| overlaid(open.clone(), it)));
        let params = json!({ "itemId": call.id, "questions": questions, "isBlocking": is_planning, "autoResolutionMs": null });
        let pending = Pending { call, item: Value::Null, request: None, flag: Some(USER_INPUT) };
        self.await_host(out, pending, "item/tool/requestUserInput", params);
    }

    fn agent_call(&self, out: &mut Outbox, call: &ToolCall, own: Value) -> Value {
        let item = json!({
            "type": "collabAgentToolCall", "id": call.id, "status": "inProgress", "senderThreadId": self.thread.id,
            "receiverThreadIds": [], "prompt": null, "model": null, "reasoningEffort": null, "agentsStates": {},
        });
        self.start_item(out, overlaid(item, &own))
    }

    fn spawn_agent(&mut self, out: &mut Outbox, call: &ToolCall) {
        let (prompt, child) = (string(&call.input["message"]), out.new_id());
        let own = json!({ "tool": "spawnAgent", "prompt": prompt, "model": "", "reasoningEffort": "medium" });
        let item = self.agent_call(out, call, own);
        let settings = &self.thread.settings;
        let spawned = json!({
            "status": "completed", "receiverThreadIds": [child], "model": settings.model(),
            "reasoningEffort": settings.get("effort").as_str().unwrap_or("medium"),
            "agentsStates": { &child: { "status": "pendingInit", "message": null } },
        });
        self.complete_item(out, overlaid(item, &spawned));
        self.answer(out, call, &json!({ "agent_id": child, "nickname": NICKNAME }).to_string());
        self.children.insert(child.clone(), Value::Null);
        out.push(Effect::Spawn { parent: self.thread.id.clone(), child, prompt });
    }

    fn wait_for_agents(&mut self, out: &mut Outbox, call: ToolCall) {
        let item = self.agent_call(
            out,
            &call,
            json!({ "tool": "wait", "receiverThreadIds": call.input["targets"] }),
        );
        let patience = Duration::from_millis(call.input["timeout_ms"].as_u64().unwrap_or(WAIT_MS_DEFAULT));
        self.await_job(out, call, item, Job::Sleep(patience));
        self.settle_waits(out);
    }

    pub(super) fn child_ended(&mut self, out: &mut Outbox, child: String, state: Value) {
        self.children.insert(child, state);
        if self.settle_waits(out) {
            self.go_on_if_settled(out);
        }
    }

    /// Ends each wait for a subagent that has ended. Says whether there was one.
    fn settle_waits(&mut self, out: &mut Outbox) -> bool {
        let (unknown, count) = (json!({ "status": "notFound", "message": null }), self.work.pending.len());
        for Pending { call, item, request, flag } in std::mem::take(&mut self.work.pending) {
            let targets = items(&item["receiverThreadIds"]).iter().map(text);
            let states = targets.map(|child| (child, self.children.get(child).unwrap_or(&unknown).clone()));
            let states = Vec::from_iter(states.filter(|(_, state)| !state.is_null()));
            if states.is_empty() {
                self.work.pending.push(Pending { call, item, request, flag });
                continue;
            }
            let told = states
                .iter()
                .map(|(child, state)| (*child, json!({ text(&state["status"]): state["message"] })));
            let told = json!({ "status": Value::from_iter(told), "timed_out": false });
            let status = if states.iter().all(|(_, state)| state["status"] == "completed") {
                "completed"
            } else {
                "failed"
            };
            let ending = json!({ "status": status, "agentsStates": Value::from_iter(states) });
            self.cancel_job(out, &call.id);
            self.complete_item(out, overlaid(item, &ending));
            self.answer(out, &call, &told.to_string());
        }
        self.work.pending.len() < count
    }
}

fn with_process(out: &mut Outbox, item: Value) -> Value {
    overlaid(item, &json!({ "source": "unifiedExecStartup", "processId": out.new_process_id() }))
}

fn ended(out: &Outbox, item: Value, Outcome { output, code, duration }: &Outcome) -> Value {
    let status = if *code == 0 { "completed" } else { "failed" };
    let ending = json!({ "status": status, "aggregatedOutput": (!output.is_empty()).then_some(output), "exitCode": code });
    out.detail.with(
        overlaid(item, &ending),
        || json!({ "durationMs": duration.unwrap_or_default().as_millis() as u64 }),
    )
}

/// What the model is told of a command.
fn transcript(state: &str, output: &str) -> String {
    format!("Process {state}\nOutput:\n{output}")
}
