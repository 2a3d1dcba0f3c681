//! A session's record says what is so, and a restarted runtime acts on it.

use super::ahead::{SENDING, SPAWN, TOLD, key_of};
use super::deliveries::ACCOUNTED;
use super::providers::STATUS;
use super::session::Session;
use crate::invariants::view::{Harm, Life, NULL, Stored, items, show, text};
use serde_json::{Value, json};
use sessim_world::trace::EventKind;

/// The versions of a session's record that one runtime wrote.
struct Written<'b, 'a> {
    session: &'b Session<'a>,
    runtime: &'a Life<'a>,
    versions: Vec<&'b Stored<'a>>,
}

pub(super) fn judge<'b, 'a>(session: &'b Session<'a>, versions: &[&'b Stored<'a>]) {
    for runtime in session.view.lives.iter().filter(|life| life.label.runs("runtime")) {
        let versions = versions.iter().copied().filter(|it| runtime.is_alive_at(it.at)).collect();
        let written = Written { session, runtime, versions };
        written.judge_spawns();
        written.judge_answers();
        written.judge_reports();
        written.judge_echoes();
        written.judge_listings();
        written.judge_trimming();
        written.judge_inheritance();
    }
}

fn entry<'v>(record: &'v Value, message: &Value) -> &'v Value {
    items(&record["prompts"]).iter().find(|it| it["message"] == *message).unwrap_or(&NULL)
}

fn is_settled(prompt: &Value) -> bool {
    prompt["status"] != "queued" && prompt["unheard"] != true
}

impl Written<'_, '_> {
    fn record(&self, at: usize) -> Option<&Value> {
        let version = self.versions.iter().rfind(|it| it.at < at);
        version.filter(|_| self.runtime.is_alive_at(at)).map(|it| it.record())
    }

    /// After a write that failed, the runtime knows more than its record says.
    fn may_be_stale(&self, at: usize) -> bool {
        self.session.has_harm(&[Harm::Error], self.runtime.began, at)
            || self.session.has_harm(&[Harm::Forgery], 0, at)
    }

    fn demand(&self, rule: &'static str, at: usize, holds: bool, complaint: impl FnOnce() -> String) {
        let complaint = || format!("the record of {} {}", self.session.name, complaint());
        self.session.view.judge(rule, at, holds, || self.may_be_stale(at), complaint);
    }

    fn judge_spawns(&self) {
        for life in self.session.providers.iter().map(|it| it.life) {
            let Some(first) = life.exchanges.first() else { continue };
            let Some(record) = self.record(first.at) else { continue };
            let pid = life.label.id.pid;
            self.demand(SPAWN, first.at, record["spawn"]["process"]["pid"] == pid, || {
                format!("lacks the pid {pid} of its provider")
            });
            let mut meanwhile = self.versions.iter().filter(|it| life.is_alive_at(it.at));
            let forgotten = meanwhile.find(|it| it.record()["spawn"]["token"] != record["spawn"]["token"]);
            self.demand(SPAWN, forgotten.map_or(first.at, |it| it.at), forgotten.is_none(), || {
                format!("has forgotten pid {pid}, which still runs")
            });
        }
    }

    fn judge_answers(&self) {
        let session = self.session;
        for call in session.calls(&["prompt", "stop-session", "open-session"]).filter(|it| it.is_ok()) {
            let Some(record) = self.record(call.ended) else { continue };
            if session.calls.iter().any(|other| other.races(call)) {
                continue;
            }
            let holds = match call.method {
                "open-session" => ["provider", "model", "effort", "env"]
                    .iter()
                    .all(|key| call.params[key].is_null() || call.params[key] == record["options"][key]),
                "stop-session" => {
                    let is_open =
                        |it: &Value| matches!(text(&it["status"]), "queued" | "sending" | "dropped");
                    record["spawn"].is_null() && !items(&record["prompts"]).iter().any(is_open)
                }
                _ if call.result["turn"].is_null() || !call.result["turn_over"].is_null() => continue,
                _ => self.versions.iter().filter(|it| call.spans(it.at)).any(|it| {
                    let prompt = entry(it.record(), &call.result["message"]);
                    let awaits_echo = call.result["status"] == "steered"
                        && record["options"]["provider"] == "codex"
                        && call.params["input"] != json!([]);
                    ["status", "turn"].iter().all(|key| prompt[key] == call.result[key])
                        && (prompt["unheard"] == true) == awaits_echo
                }),
            };
            self.demand(TOLD, call.ended, holds, || {
                format!("is {}, after {call} gave {}", show(record), call.result)
            });
        }
    }

    /// A steer that Codex has echoed is in doubt no more.
    fn judge_echoes(&self) {
        let (session, view) = (self.session, self.session.view);
        for provider in session.providers.iter().filter(|it| it.is_codex()) {
            for steer in provider.exchanges("turn/steer").filter(|it| it.is_accepted()) {
                let Some((echo, _)) = provider.echo(steer) else { continue };
                let due = view.settled(echo.max(steer.replied));
                let is_busy = provider.life.exchanges.iter().any(|it| it.at < due && due <= it.replied);
                let is_free = due < provider.broken
                    && !is_busy
                    && session.is_plain()
                    && !session.is_hindered(steer.at, due);
                if let Some(record) = self.record(due).filter(|_| is_free) {
                    let prompt = entry(record, &steer.params["clientUserMessageId"]);
                    self.demand(TOLD, due, prompt["unheard"] != true, || {
                        format!("has {} after its echo", show(prompt))
                    });
                }
            }
        }
    }

    /// The caller hears before the record moves on, and a prompt that is given up has left the queue by then.
    fn judge_reports(&self) {
        let (session, view) = (self.session, self.session.view);
        for report in session.notices.iter().filter(|it| it.name.starts_with("prompt/")) {
            let Some(record) = self.record(report.at) else { continue };
            if report.data["maybe_delivered"] == true || session.is_passed_on(report) {
                continue;
            }
            let status = text(&entry(record, &report.data["message"])["status"]);
            let is_excused =
                || self.may_be_stale(report.at) || session.is_hindered(view.instant(report.at), report.at);
            view.judge(SENDING, report.at, matches!(status, "sending" | "dropped"), is_excused, || {
                format!("the caller was told {} while the record had {status:?}", show(report.data))
            });
        }
    }

    fn judge_listings(&self) {
        let (session, view) = (self.session, self.session.view);
        for call in session.calls(&["session-status"]).filter(|it| it.is_ok()) {
            let (from, to) = (view.instant(call.asked), view.settled(call.ended));
            let Some(record) = self.record(call.ended) else { continue };
            if self.versions.iter().any(|it| (from..to).contains(&it.at)) || session.is_hindered(from, to) {
                continue;
            }
            let listed = |prompt: &Value| {
                let fields = ["message", "status", "turn"].into_iter();
                Value::from_iter(fields.filter_map(|key| Some((key, prompt.get(key)?.clone()))))
            };
            let holds = call.result["prompts"]
                == Value::from_iter(items(&record["prompts"]).iter().map(listed))
                && call.result["thread"] == record["thread"]
                && call.result["provider"] == record["options"]["provider"];
            self.demand(STATUS, call.ended, holds, || {
                format!("is {}, and {call} gave {}", show(record), show(call.result))
            });
        }
    }

    /// A new prompt displaces the oldest that is settled, once there are `kept_prompts`.
    fn judge_trimming(&self) {
        let kept = self.runtime.size("sessions", "kept_prompts", 256);
        for (old, new) in self.versions.iter().zip(self.versions.iter().skip(1)) {
            let (at, old, new) = (new.at, old.record(), new.record());
            let (before, after) = (items(&old["prompts"]), items(&new["prompts"]));
            if after.last().is_none_or(|it| !entry(old, &it["message"]).is_null()) {
                continue;
            }
            let due = before.iter().find(|it| is_settled(it) && before.len() >= kept);
            let gone = before.iter().filter(|it| entry(new, &it["message"]).is_null());
            let is_counted =
                new["prompts_accepted"].as_u64() == old["prompts_accepted"].as_u64().map(|it| it + 1);
            self.demand(TOLD, at, gone.eq(due) && is_counted, || {
                format!(
                    "went from {} to {}, with {kept} to keep",
                    show(&old["prompts"]),
                    show(&new["prompts"])
                )
            });
        }
    }

    /// What the last runtime left in doubt or untold, this one reports as it loads the record.
    fn judge_inheritance(&self) {
        let (session, view, runtime) = (self.session, self.session.view, self.runtime);
        let is_served = |at: usize| runtime.is_alive_at(at);
        let served = session
            .calls(&["open-session", "prompt", "session-status"])
            .find(|it| it.is_ok() && is_served(it.asked));
        let Some(served) = served else { return };
        let read = view.between(runtime.began, served.ended).iter().find_map(|event| match &event.kind {
            EventKind::FileRead { path, text, error: None }
                if event.process.id == runtime.label.id
                    && path.contains("store/sessions/")
                    && key_of(path) == session.name.as_bytes() =>
            {
                serde_json::from_slice::<Value>(text).ok()
            }
            _ => None,
        });
        for prompt in read.iter().flat_map(|it| items(&it["record"]["prompts"])) {
            let is_in_doubt = prompt["status"] == "sending" || prompt["unheard"] == true;
            if is_in_doubt || prompt["status"] == "dropped" {
                let is_told = session.notices("prompt/undelivered").any(|it| {
                    (runtime.began..served.ended).contains(&it.at)
                        && it.data["message"] == prompt["message"]
                        && it.data["maybe_delivered"] == is_in_doubt
                });
                self.demand(ACCOUNTED, served.ended, is_told, || {
                    format!("had {} at a restart, and the caller was not told", show(prompt))
                });
            }
        }
    }
}
