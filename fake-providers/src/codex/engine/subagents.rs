//! The tools `spawn_agent` and `wait_agent`.

use std::time::Duration;

use serde_json::{Value, json};

use super::outbox::{Effect, Job, Outbox};
use super::tools::Pending;
use super::turn::Live;
use crate::json::{items, string, text};
use crate::model::ToolCall;
use crate::turn::overlaid;

pub(super) const NICKNAME: &str = "Pasteur";
const WAIT_MS_DEFAULT: u64 = 30_000;

impl Live {
    fn agent_call(&self, out: &mut Outbox, call: &ToolCall, own: Value) -> Value {
        let item = json!({
            "type": "collabAgentToolCall", "id": call.id, "status": "inProgress", "senderThreadId": self.thread.id,
            "receiverThreadIds": [], "prompt": null, "model": null, "reasoningEffort": null, "agentsStates": {},
        });
        self.start_item(out, overlaid(item, &own))
    }

    pub(super) fn spawn_agent(&mut self, out: &mut Outbox, call: &ToolCall) {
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

    pub(super) fn wait_for_agents(&mut self, out: &mut Outbox, call: ToolCall) {
        let item = self.agent_call(
            out,
            &call,
            json!({ "tool": "wait", "receiverThreadIds": call.input["targets"] }),
        );
        let patience = Duration::from_millis(call.input["timeout_ms"].as_u64().unwrap_or(WAIT_MS_DEFAULT));
        self.await_job(out, call, item, Job::Sleep(patience));
        self.settle_waits(out);
    }

    pub(super) fn stop_waiting(&mut self, out: &mut Outbox, call: &ToolCall, mut item: Value) {
        item["status"] = json!("completed");
        self.complete_item(out, item);
        self.answer(out, call, r#"{"status":{},"timed_out":true}"#);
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
        for pending in std::mem::take(&mut self.work.pending) {
            let targets = items(&pending.item["receiverThreadIds"]).iter().map(text);
            let states = targets.map(|child| (child, self.children.get(child).unwrap_or(&unknown).clone()));
            let states = Vec::from_iter(states.filter(|(_, state)| !state.is_null()));
            if states.is_empty() {
                self.work.pending.push(pending);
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
            let Pending { call, item, .. } = pending;
            self.cancel_job(out, &call.id);
            self.complete_item(out, overlaid(item, &ending));
            self.answer(out, &call, &told.to_string());
        }
        self.work.pending.len() < count
    }
}
