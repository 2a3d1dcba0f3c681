//! What OpenCode's events and snapshots mean for the queue and the turn.

use serde_json::Value;

use super::Thread;
use crate::proxy::frames::{Outbox, field};
use crate::proxy::input::{Report, Snapshot};
use crate::proxy::queue::{Observation, Progress};
use crate::proxy::turn::Outcome;

const ABORTED: &str = "MessageAbortedError";
const OVERFLOW: &str = "ContextOverflowError";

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
        if owners.iter().any(|owner| owner.is_string()) {
            self.updated = self.world.unix_ms() / 1000;
        }
        match field(&event["type"]) {
            "permission.replied" => {
                self.approvals.withdraw(|id| properties["requestID"] == id, &self.record.thread, outbox);
            }
            "permission.asked" => {
                self.approvals.asked(properties, &self.record.thread, self.turn.as_ref(), outbox);
            }
            "question.asked" => self.approvals.question(properties),
            _ if !is_ours => {}
            "message.updated" if !is_complete(info) && self.completed.contains(field(&info["id"])) => {}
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
            // This may be of a run that a snapshot has ended. A new run also shows by its assistant message.
            "session.status" if self.turn.is_none() && !self.completed.is_empty() => {}
            "session.status" if properties["status"]["type"] != "idle" => self.observe(Observation::Busy),
            "session.status" | "session.idle" => self.observe(Observation::Idle),
            "session.error" => {
                let error = &properties["error"];
                match &mut self.turn {
                    Some(turn) if error["name"] == OVERFLOW => turn.overflowed(outcome_of(error), outbox),
                    Some(turn) => turn.conclude(None, outcome_of(error), outbox),
                    None => {}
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
            Value::Null if !is_complete(info) => Progress::Running,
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
            turn.assistants.extend(id.filter(|_| !is_summary(info)).map(str::to_owned));
            match flaw_of(info) {
                None if is_summary(info) => {}
                flaw => turn.conclude(id, flaw.unwrap_or_default(), outbox),
            }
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
        // While the server is busy the turn goes on, and itself forwards nothing twice.
        let infos = history.iter().map(|message| &message["info"]).filter(|_| !snapshot.busy);
        self.completed
            .extend(infos.filter(|info| is_complete(info)).map(|info| field(&info["id"]).to_owned()));
        // An answer may have begun in the gap to a message that no turn has, such as one that was given up.
        let last = history.last().map(|message| &message["info"]).filter(|info| info["role"] == "assistant");
        let mut ahead = None;
        if let Some(running) = last.filter(|info| snapshot.busy && !is_complete(info)) {
            let (turn, parent) = (self.turn_or_new(outbox), field(&running["parentID"]).to_owned());
            ahead = (!turn.assistants.contains(field(&running["id"]))).then(|| parent.clone());
            turn.prompts.insert(parent);
        }
        let (mut newest, mut is_unseen) = (None, false);
        for message in &history {
            let (info, parent) = (&message["info"], field(&message["info"]["parentID"]));
            // A compaction adds user messages of its own, which the rest of the answer names as parents.
            if let Some(turn) = self.turn.as_mut().filter(|_| newest.is_some() && info["role"] == "user") {
                let mut parts = message["parts"].as_array().into_iter().flatten();
                if newest.is_some_and(is_summary) || parts.any(|part| part["type"] == "compaction") {
                    turn.prompts.insert(field(&info["id"]).to_owned());
                }
            }
            let Some(turn) = self.turn.as_mut().filter(|turn| turn.prompts.contains(parent)) else {
                continue;
            };
            is_unseen = !is_summary(info) && turn.assistants.insert(field(&info["id"]).to_owned());
            for part in message["parts"].as_array().into_iter().flatten() {
                turn.part(part, false, outbox);
            }
            self.observe(Observation::Answered(parent.to_owned()));
            newest = Some(info);
        }
        // An error that came as an event may have left no trace in the history.
        let follows_summary = history.iter().any(|message| is_summary(&message["info"]));
        let is_news = |info: &&Value| {
            flaw_of(info).is_some() || (follows_summary || is_unseen) && info["finish"] == "stop"
        };
        if let Some(info) = newest.filter(|info| snapshot.busy || is_news(info)) {
            self.assistant(info, outbox);
        }
        if snapshot.busy {
            self.turn_or_new(outbox);
        }
        self.observe(if snapshot.busy { Observation::Busy } else { Observation::Idle });
        ahead.into_iter().for_each(|parent| self.observe(Observation::AheadOfEvents(parent)));
        let is_listed = |id: &str| snapshot.open_requests.iter().any(|open| open["properties"]["id"] == id);
        self.approvals.withdraw(|id| !is_listed(id), &self.record.thread, outbox);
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

fn is_complete(info: &Value) -> bool {
    !info["time"]["completed"].is_null()
}

/// Whether an assistant message is a compaction's summary, which is no part of the answer.
fn is_summary(info: &Value) -> bool {
    info["summary"] == true
}

/// How an assistant message falls short of a whole answer, if it does.
fn flaw_of(info: &Value) -> Option<Outcome> {
    let cut_short = |by: &str| Some(Outcome::Failed(format!("the answer was cut short by {by}")));
    match (&info["error"], field(&info["finish"])) {
        (Value::Null, "length") => cut_short("the token limit"),
        (Value::Null, "content-filter") => cut_short("a refusal or a content filter"),
        (Value::Null, _) => None,
        (error, _) => Some(outcome_of(error)),
    }
}

fn outcome_of(error: &Value) -> Outcome {
    match (field(&error["name"]), field(&error["data"]["message"])) {
        (ABORTED, _) => Outcome::Interrupted,
        (name, "") => Outcome::Failed(name.to_owned()),
        (_, message) => Outcome::Failed(message.to_owned()),
    }
}
