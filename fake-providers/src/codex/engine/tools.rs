//! Takes each of the model's calls to its result, and asks the host on the way. Those of one reply run side by side.

use serde_json::{Value, json};

use super::edits::file_added;
use super::outbox::{Effect, Job, Outbox};
use super::recorded;
use super::thread::text_of;
use super::turn::Live;
use crate::json::{items, string, text};
use crate::model::{Message, ToolCall};
use crate::turn::overlaid;

pub(super) const NAMES: [&str; 4] = ["exec_command", "request_user_input", "spawn_agent", "wait_agent"];
/// The real Codex's other tools.
const LACKING: &str =
    "close_agent create_goal get_goal resume_agent send_input update_goal view_image write_stdin";

const APPROVAL: &str = "waitingOnApproval";
const USER_INPUT: &str = "waitingOnUserInput";

/// A call that has no result yet.
pub(super) struct Pending {
    pub call: ToolCall,
    /// Null for a question, which has none.
    pub item: Value,
    /// The request that the host must answer.
    request: Option<u64>,
    /// What the thread's status then says.
    flag: Option<&'static str>,
}

/// What the approval policy and the sandbox say to a command or an edit.
pub(super) enum Ruling {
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

    pub(super) fn go_on_if_settled(&mut self, out: &mut Outbox) {
        if self.work.pending.is_empty() {
            self.go_on(out);
        }
    }

    fn begin(&mut self, out: &mut Outbox, call: ToolCall) {
        let is_hosts = self.thread.settings.host_tools().any(|name| name == call.name);
        match call.name.as_str() {
            _ if call.recorded.is_some() => self.begin_recorded(out, call),
            _ if is_hosts => self.call_host(out, call),
            "exec_command" => match call.command().map(file_added) {
                Some(Some(_)) => self.begin_edit(out, call),
                Some(None) => self.begin_command(out, call),
                None => self.answer(out, &call, "failed to parse function arguments: missing field `cmd`"),
            },
            "request_user_input" => self.ask_user(out, call),
            "spawn_agent" => self.spawn_agent(out, &call),
            "wait_agent" => self.wait_for_agents(out, call),
            name => {
                if LACKING.split(' ').any(|known| known == name) {
                    out.push(Effect::Lack(format!("Codex's tool `{name}`")));
                }
                self.answer(out, &call, &format!("unsupported call: {name}"));
            }
        }
    }

    /// Gives the model a call's result.
    pub(super) fn answer(&mut self, out: &mut Outbox, call: &ToolCall, text: &str) {
        self.remember(out, Message::Result { id: call.id.clone(), text: text.to_owned() }, Value::Null);
    }

    pub(super) fn await_job(&mut self, out: &mut Outbox, call: ToolCall, item: Value, job: Job) {
        self.start_job(out, &call.id, job);
        self.work.pending.push(Pending { call, item, request: None, flag: None });
    }

    fn await_host(&mut self, out: &mut Outbox, mut pending: Pending, method: &str, params: Value) {
        let params = self.in_turn(params);
        self.announce_flags(out, pending.flag);
        pending.request = Some(out.ask_host(method, params));
        self.work.pending.push(pending);
    }

    pub(super) fn await_approval(
        &mut self,
        out: &mut Outbox,
        call: ToolCall,
        item: Value,
        method: &str,
        params: Value,
    ) {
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
        self.end_terminal_named(out, name);
        let Some(at) = self.work.pending.iter().position(|it| it.call.id == name) else { return };
        let Pending { call, item, .. } = self.work.pending.remove(at);
        match text(&item["type"]) {
            "fileChange" => self.finish_edit(out, &call, item, result),
            "commandExecution" => self.finish_read(out, &call, item, result),
            _ => self.stop_waiting(out, &call, item),
        }
        self.go_on_if_settled(out);
    }

    /// Does what has been allowed.
    pub(super) fn carry_out(&mut self, out: &mut Outbox, call: ToolCall, item: Value) {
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
    pub(super) fn rule(&self, out: &Outbox, call: &ToolCall, leaves_sandbox: Option<&'static str>) -> Ruling {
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
        if !is_planning && config.feature("default_mode_request_user_input") != Some(true) && !out.always_asks
        {
            return self.answer(out, &call, "request_user_input is unavailable in Default mode");
        }
        let open = json!({ "isOther": true, "isSecret": false });
        let questions =
            Vec::from_iter(items(&call.input["questions"]).iter().map(|it| overlaid(open.clone(), it)));
        let params = json!({ "itemId": call.id, "questions": questions, "isBlocking": is_planning, "autoResolutionMs": null });
        let pending = Pending { call, item: Value::Null, request: None, flag: Some(USER_INPUT) };
        self.await_host(out, pending, "item/tool/requestUserInput", params);
    }
}
