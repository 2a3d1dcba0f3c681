//! What OpenCode's events and snapshots mean for the queue and the turn.

use serde_json::Value;

use super::Thread;
use crate::proxy::frames::{Outbox, field};
use crate::proxy::input::{Report, Snapshot};
use crate::proxy::queue::{Observation, Progress};
use crate::proxy::turn::Outcome;

const ABORTED: &str = "MessageAbortedError";

impl Thread {
    pub fn report(&mut self, report: Report, outbox: &mut Outbox) {
        match report {
            _ if self.deleted => {}
            Report::Event(event) => self.event(&event, outbox),
            Report::Gap => {
                self.observe(Observation::StreamLost);
                self.turn.iter_mut().for_each(|turn| turn.gap());
            }
            Report::Snapshot(snapshot) => self.snapshot(snapshot, outbox),
        }
    }

    fn observe(&mut self, observation: Observation) {
        self.queue.observe(self.now(), observation);
    }

    /// Events of unknown types are skipped.
    fn event(&mut self, event: &Value, outbox: &mut Outbox) {
        let properties = &event["properties"];
        let (info, part) = (&properties["info"], &properties["part"]);
        let owners = [&properties["sessionID"], &info["sessionID"], &part["sessionID"], &info["id"]];
        let is_ours = owners.into_iter().find_map(Value::as_str) == Some(self.id());
        match field(&event["type"]) {
            "permission.asked" => {
                self.approvals.asked(properties, &self.record.thread, self.turn.as_ref(), outbox);
            }
            "question.asked" => self.approvals.question(properties),
            _ if !is_ours => {}
            "message.updated" if info["role"] == "assistant" => self.assistant(info, outbox),
            "message.part.updated" if part["type"] == "step-finish" => {
                self.observe(Observation::StepFinish { assistant: field(&part["messageID"]).to_owned() });
            }
            "message.part.updated" => self.turn.iter_mut().for_each(|turn| turn.part(part, true, outbox)),
            "message.part.delta" if properties["field"] == "text" => {
                if let (Some(turn), Some(delta)) = (&mut self.turn, properties["delta"].as_str()) {
                    turn.delta(field(&properties["partID"]), delta, outbox);
                }
            }
            "session.status" if properties["status"]["type"] != "idle" => self.observe(Observation::Busy),
            "session.status" | "session.idle" => self.observe(Observation::Idle),
            "session.error" => {
                if let Some(turn) = &mut self.turn {
                    turn.conclude(None, outcome_of(&properties["error"]), outbox);
                }
                self.observe(Observation::Error);
            }
            "session.deleted" => self.delete(),
            _ => {}
        }
    }

    fn assistant(&mut self, info: &Value, outbox: &mut Outbox) {
        let (id, parent) = (info["id"].is_string().then(|| field(&info["id"])), field(&info["parentID"]));
        let progress = match &info["error"] {
            Value::Null if info["time"]["completed"].is_null() => Progress::Running,
            Value::Null => Progress::Completed,
            error if error["name"] == ABORTED => Progress::Aborted,
            _ => Progress::Failed,
        };
        if progress == Progress::Running {
            let turn = self.turn_or_new(outbox);
            turn.prompts.insert(parent.to_owned());
            id.inspect(|id| turn.latest_assistant = (*id).to_owned());
        }
        // The last word on a failed message comes after idle, when the next turn may have begun.
        if let Some(turn) = self.turn.as_mut().filter(|turn| turn.prompts.contains(parent)) {
            turn.assistants.extend(id.map(str::to_owned));
            let outcome =
                if info["error"].is_null() { Outcome::Completed } else { outcome_of(&info["error"]) };
            turn.conclude(id, outcome, outbox);
        }
        self.observe(Observation::Assistant {
            id: id.map(str::to_owned),
            parent: parent.to_owned(),
            progress,
        });
    }

    fn snapshot(&mut self, snapshot: Snapshot, outbox: &mut Outbox) {
        self.observe(Observation::StreamRestored);
        let Some(history) = snapshot.history else { return self.delete() };
        let mut newest = None;
        for message in &history {
            let (info, parent) = (&message["info"], field(&message["info"]["parentID"]));
            let Some(turn) = self.turn.as_mut().filter(|turn| turn.prompts.contains(parent)) else {
                continue;
            };
            turn.assistants.insert(field(&info["id"]).to_owned());
            for part in message["parts"].as_array().into_iter().flatten() {
                turn.part(part, false, outbox);
            }
            self.observe(Observation::Answered(parent.to_owned()));
            newest = Some(info);
        }
        // An error that came as an event may have left no trace in the history.
        if let Some(info) = newest.filter(|info| snapshot.busy || !info["error"].is_null()) {
            self.assistant(info, outbox);
        }
        if snapshot.busy {
            self.turn_or_new(outbox);
        }
        self.observe(if snapshot.busy { Observation::Busy } else { Observation::Idle });
        for request in &snapshot.open_requests {
            self.event(request, outbox);
        }
    }

    fn delete(&mut self) {
        self.deleted = true;
        self.observe(Observation::Deleted);
        if let Some(turn) = &mut self.turn {
            turn.outcome = Outcome::Failed("the session was deleted".to_owned());
        }
    }
}

fn outcome_of(error: &Value) -> Outcome {
    match (field(&error["name"]), field(&error["data"]["message"])) {
        (ABORTED, _) => Outcome::Interrupted,
        (name, "") => Outcome::Failed(name.to_owned()),
        (_, message) => Outcome::Failed(message.to_owned()),
    }
}
