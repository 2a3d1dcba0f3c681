//! What the puppet writes beside its messages.

use super::{Episode, near};
use serde_json::{Value, json};

impl Episode<'_> {
    pub(super) fn odd_output(&mut self) {
        let notification = |text: Value| json!({ "method": "warning", "params": { "message": text } });
        let output = match self.plan.rng().below(12) {
            0 | 1 => {
                json!({ "json": notification(json!("$pad")), "size": near(self.plan, self.limits.frame) })
            }
            2 | 10 | 11 => {
                let character = *self.plan.rng().pick(&["é", "€", "😀"]);
                let times = self.limits.frame / character.len() * self.plan.rng().between(3, 5) / 4;
                json!({ "json": notification(json!({ "$repeat": character, "times": times })) })
            }
            3 => {
                json!({ "json": notification(json!("")), "times": near(self.plan, self.limits.held_frames) })
            }
            4 | 5 => {
                let lines =
                    ["", "\r", " \t", "not json", "{}", "[1]", r#"{"id":"#, r#" {"method":"x"#, &self.keys];
                json!({ "text": self.plan.rng().pick(&lines) })
            }
            6 => {
                let (start, end) = (r#"{"method":"warning","params":""#, r#""}"#);
                let pad = json!({ "$repeat": "x", "size": near(self.plan, self.limits.frame) - start.len() - end.len() });
                json!({ "raw": { "$join": [start, pad, end, "\r\n"] } })
            }
            7 => {
                let half = self.limits.held_size.unwrap_or(self.limits.frame) / 2;
                self.send(json!({ "json": notification(json!("$pad")), "size": half }));
                json!({ "json": notification(json!("$pad")), "size": near(self.plan, half) })
            }
            8 => {
                let strays = [
                    json!({ "id": 9000, "result": {} }),
                    json!({ "id": "late", "error": { "message": "too late" } }),
                    json!({ "id": null, "method": "warning" }),
                ];
                json!({ "json": self.plan.rng().pick(&strays) })
            }
            _ => return self.die(),
        };
        self.send(output);
    }

    /// Writes a piece of an answer on a line that begins with noise.
    pub(super) fn speak_behind_noise(&mut self, session: &str) {
        let params = json!({ "threadId": self.thread, "turnId": self.running_turn(session), "itemId": "n", "delta": "Late." });
        let frame = json!({ "method": "item/agentMessage/delta", "params": params });
        self.steps.push(json!({ "wait": "1ms" }));
        self.send(json!({ "text": format!("loading {frame}") }));
    }

    /// Ends, or closes its stdout and lives on, with or without a prompt to answer.
    pub(super) fn vanish(&mut self, session: &str) {
        self.running_turn(session);
        if self.plan.rng().one_in(2) {
            let way = *self.plan.rng().pick(&["steer", "wait"]);
            self.request("prompt", json!({ "session": session, "text": "hello", "during_turn": way }));
        }
        self.steps.push(json!({ "wait": "1ms" }));
        if self.plan.rng().one_in(3) {
            self.steps.push(json!({ "tell": { "to": self.program, "close": "stdout" } }));
        } else {
            self.die();
        }
        self.steps.push(json!({ "wait": "4s" }));
    }

    fn die(&mut self) {
        if self.plan.rng().one_in(2) {
            let how = *self.plan.rng().pick(&["run", "detach"]);
            let helper = ["puppet", "--script-json", r#"{"ignore-eof":true}"#];
            self.steps.push(json!({ "tell": { "to": self.program, how: helper } }));
        }
        if self.plan.rng().one_in(3) {
            self.send(json!({ "raw": { "$repeat": "at main ", "size": "20KiB" }, "stream": "stderr" }));
        }
        self.send(json!({ "raw": format!("{} is not valid", self.keys), "stream": "stderr" }));
        self.send(json!({ "raw": "{\"id\":" }));
        self.steps.extend([json!("settle"), json!({ "kill": self.program })]);
    }
}
