//! The tool `exec_command`, and the commands that go on in the background. None is run.

use std::time::Duration;

use serde_json::{Value, json};
use sessim_wire::text::shell_word;

use super::outbox::{Job, Outbox};
use super::tools::Ruling;
use super::turn::Live;
use crate::codex::install::absolute;
use crate::json::text;
use crate::model::ToolCall;
use crate::pretend::{self, Run, plain_words};
use crate::turn::overlaid;

/// A command that has outlived its call.
pub(in crate::codex) struct Terminal {
    pub item: Value,
    pub command: String,
    turn: usize,
}

impl Live {
    pub(super) fn begin_command(&mut self, out: &mut Outbox, call: ToolCall) {
        let (line, settings) = (call.command().unwrap_or_default(), &self.thread.settings);
        let cwd = absolute(&self.thread.cwd, text(&call.input["workdir"]));
        let is_confined = settings.sandbox(&self.thread.cwd)["type"] != "dangerFullAccess";
        let escalates = call.input["sandbox_permissions"] == "require_escalated";
        let leaves_sandbox = match escalates && (is_confined || settings.approval_policy() == "never") {
            true => Some(
                "approval policy is Never; reject command — \
                you cannot ask for escalated permissions if the approval policy is Never",
            ),
            false => is_dangerous(line).then_some("exec_command failed: blocked by policy"),
        };
        let action = match file_read(line) {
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
                // Of several plain commands, Codex offers to allow the first.
                let commands = pretend::parts(line).into_iter().map(|part| plain_words(part.text));
                let first = commands.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().next());
                let words = first.unwrap_or_else(|| ["/bin/bash", "-lc", line].map(str::to_owned).into());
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

    pub(super) fn run_command(&mut self, out: &mut Outbox, call: ToolCall, item: Value) {
        let item = if item["processId"].is_null() { with_process(out, item) } else { item };
        if let Some(path) = item["commandActions"][0]["path"].as_str().map(str::to_owned) {
            return self.await_job(out, call, item, Job::Read { path });
        }
        let line = call.command().unwrap_or_default();
        let outcome = pretend::run(line, text(&item["cwd"]));
        let patience = call.input["yield_time_ms"].as_u64().map(Duration::from_millis);
        if patience.is_none_or(|patience| outcome.takes.is_some_and(|duration| duration <= patience)) {
            return self.finish_command(out, &call, item, &outcome);
        }
        if let Some(duration) = outcome.takes {
            self.start_job(out, &call.id, Job::Sleep(duration));
        }
        self.answer(
            out,
            &call,
            &transcript(&format!("running with session ID {}", text(&item["processId"])), ""),
        );
        self.terminals.push(Terminal { item, command: line.to_owned(), turn: self.thread.turns.len() - 1 });
    }

    fn finish_command(&mut self, out: &mut Outbox, call: &ToolCall, item: Value, outcome: &Run) {
        let item = ended(out, item, outcome);
        self.complete_item(out, item);
        self.answer(out, call, &transcript(&format!("exited with code {}", outcome.status), &outcome.output));
    }

    /// `read` is the file's text, or why there is none.
    pub(super) fn finish_read(
        &mut self,
        out: &mut Outbox,
        call: &ToolCall,
        item: Value,
        read: Result<String, String>,
    ) {
        let path = call.command().and_then(file_read).unwrap_or_default();
        let (output, status) =
            read.map_or_else(|cause| (format!("cat: {path}: {cause}\n"), 1), |text| (text, 0));
        self.finish_command(out, call, item, &Run { output, status, takes: None });
    }

    /// Does nothing unless a background command has a job of this name.
    pub(super) fn end_terminal_named(&mut self, out: &mut Outbox, job: &str) {
        if let Some(at) = self.terminals.iter().position(|terminal| terminal.item["id"] == job) {
            let Terminal { command, item, .. } = &self.terminals[at];
            let outcome = pretend::run(command, text(&item["cwd"]));
            self.end_terminal(out, at, &outcome);
        }
    }

    /// Kills the background command at this place among `terminals`.
    pub fn terminate(&mut self, out: &mut Outbox, at: usize) {
        self.cancel_job(out, text(&self.terminals[at].item["id"]));
        self.end_terminal(out, at, &Run { status: 137, ..Run::default() });
    }

    fn end_terminal(&mut self, out: &mut Outbox, at: usize, outcome: &Run) {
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
}

/// The path in `cat PATH`.
fn file_read(command: &str) -> Option<String> {
    let [program, path] = plain_words(command)?.try_into().ok()?;
    (program == "cat" && !path.starts_with('-')).then_some(path)
}

/// Whether Codex asks about it even in a sandbox.
fn is_dangerous(command: &str) -> bool {
    plain_words(command).is_some_and(
        |words| matches!(&words[..], [rm, flag, ..] if rm == "rm" && ["-f", "-rf"].contains(&flag.as_str())),
    )
}

fn with_process(out: &mut Outbox, item: Value) -> Value {
    overlaid(item, &json!({ "source": "unifiedExecStartup", "processId": out.new_process_id() }))
}

fn ended(out: &Outbox, item: Value, Run { output, status: code, takes }: &Run) -> Value {
    let status = if *code == 0 { "completed" } else { "failed" };
    let ending = json!({ "status": status, "aggregatedOutput": (!output.is_empty()).then_some(output), "exitCode": code });
    out.detail.with(
        overlaid(item, &ending),
        || json!({ "durationMs": takes.unwrap_or_default().as_millis() as u64 }),
    )
}

/// What the model is told of a command.
fn transcript(state: &str, output: &str) -> String {
    format!("Process {state}\nOutput:\n{output}")
}
