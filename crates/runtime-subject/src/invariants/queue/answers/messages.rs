//! Which messages the proxy refuses or gives up.

use super::requests::is_malformed;
use super::{GIVEN_UP, Proxy, REFUSAL, STATUS, WITHDRAWN};
use crate::invariants::queue::reader::message_id;
use crate::invariants::view::{Exchange, Harm, NEVER, NULL, PROXY, SESSIONS, Said, items, show, within};

impl Proxy<'_> {
    pub(super) fn judge_messages(&self) {
        let (view, life) = (self.view, self.life);
        let limit = life.size("queue", "pending_limit", 64);
        let is_new = life.exchanges.iter().any(|it| it.method == "thread/start");
        let (mut pending, mut seen) = (Vec::<&str>::new(), 0);
        for exchange in life.exchanges.iter().filter(|it| it.replied != NEVER && !life.session.is_empty()) {
            for Said { name, data, .. } in
                within(&life.output, std::mem::replace(&mut seen, exchange.replied), exchange.replied)
            {
                let gone = if *name == "message/undelivered" {
                    &data["params"]["clientUserMessageId"]
                } else {
                    &data["params"]["item"]["clientId"]
                };
                pending.retain(|id| gone != id);
            }
            let turn = self
                .turns
                .iter()
                .rfind(|turn| turn.began < exchange.replied)
                .filter(|turn| turn.ended > exchange.replied);
            let is_full = pending.len() >= limit;
            let count = pending.len();
            if exchange.is_prompt() && exchange.is_accepted() && !items(&exchange.params["input"]).is_empty()
            {
                view.judge(
                    REFUSAL,
                    exchange.replied,
                    !is_full,
                    || self.is_forged(exchange.replied) || self.is_troubled(life.began, exchange.replied),
                    || format!("the proxy took a message with {count} pending, and the limit at {limit}"),
                );
                pending.push(exchange.message());
            }
            if !exchange.is_refused() {
                continue;
            }
            let since = turn.map_or(life.began, |turn| turn.began);
            let named = exchange.params.get("expectedTurnId").or(exchange.params.get("turnId"));
            let has_missed = named.is_some_and(|named| {
                turn.is_none_or(|turn| {
                    self.sent_in(turn, "turn/started").all(|it| it["turn"]["id"] != *named)
                })
            });
            let others = || life.exchanges.iter().filter(|it| it.is_prompt() && it.at < exchange.at);
            // The caller does not see restored messages, empty ones and the proxy's own.
            let may_be_full = limit < 64
                && (!is_new
                    || self.was_aborted(since, exchange.replied)
                    || others().any(|it| items(&it.params["input"]).is_empty()));
            let is_stopping = turn.is_some_and(|turn| turn.interrupted < exchange.replied)
                || self
                    .turns
                    .iter()
                    .rfind(|it| it.ended < exchange.replied)
                    .is_some_and(|it| it.ending["status"] == "interrupted");
            let is_repeat = || !is_new || others().any(|it| it.message() == exchange.message());
            let holds = has_missed
                || is_malformed(exchange)
                || (exchange.is_prompt() && (is_full || may_be_full || is_stopping || is_repeat()));
            // A predecessor that would not stop still has the thread's lock, and a power loss may have torn OpenCode's files.
            let is_excused = || match exchange.method {
                "thread/resume" => view.is_troubled(PROXY | SESSIONS, life.session, 0, exchange.replied),
                _ => {
                    self.is_troubled(exchange.at.min(since), exchange.replied)
                        || self.is_forged(exchange.replied)
                }
            };
            view.judge(REFUSAL, exchange.replied, holds, is_excused, || {
                format!(
                    "the proxy refused {} with {}, and nothing gives a cause for that",
                    exchange.method,
                    show(exchange.refusal)
                )
            });
        }
        life.sent("message/undelivered").for_each(|report| self.judge_report(report));
        self.judge_tries();
        self.judge_stopping();
    }

    /// A message that is taken during an interrupt would be given up with the rest, or outlive it.
    fn judge_stopping(&self) {
        for turn in self.turns.iter().filter(|turn| turn.interrupted != NEVER && !self.has_forged_frames()) {
            let has_failed =
                within(&self.life.output, turn.interrupted, turn.ended).iter().find(|it| it.name == "error");
            let span = turn.interrupted..has_failed.map_or(turn.ended, |it| it.at);
            for prompt in self.life.exchanges.iter().filter(|it| it.is_prompt() && span.contains(&it.replied))
            {
                self.view.require(REFUSAL, prompt.replied, prompt.is_refused(), || {
                    format!("the proxy took {} while it interrupted the turn", prompt.message())
                });
            }
        }
    }

    fn judge_tries(&self) {
        let (limit, mut failed) = (self.life.size("queue", "call_tries", 3), (&NULL, 0));
        for call in self.server.notes("opencode.prompt") {
            let id = &call.data["body"]["messageID"];
            let has_failed = call.data["status"].as_u64().is_none_or(|status| status >= 300);
            failed = (id, if failed.0 == id { failed.1 + 1 } else { 1 });
            let is_its = |it: &&Exchange| {
                it.at < call.at && message_id(&it.params["clientUserMessageId"]).is_some_and(|its| *id == its)
            };
            let holds = failed.1 <= limit || self.life.exchanges.iter().filter(is_its).count() > 1;
            self.view.require(GIVEN_UP, call.at, holds, || {
                format!("{id} was sent once more after {limit} failed calls")
            });
            failed.1 *= usize::from(has_failed);
        }
    }

    fn judge_late_start(&self, report: &Said, id: &str) {
        let (view, life) = (self.view, self.life);
        let Some(turn) = self.turns.iter().rfind(|turn| turn.interrupted < report.at) else { return };
        let thread = &report.data["params"]["threadId"];
        let later =
            within(&self.server.notes, report.at, NEVER).iter().filter(|it| it.data["session"] == *thread);
        let Some(start) = later.take_while(|it| it.name != "opencode.abort").find(|it| {
            it.name == "opencode.assistant" && it.data["parent"] == id && it.data["done"] == false
        }) else {
            return;
        };
        let due = view.settled(start.at);
        // The run is then a new message's too.
        let has_new_message =
            life.exchanges.iter().any(|it| it.is_prompt() && it.replied > report.at && it.at < due);
        if turn.ended < view.instant(report.at) || has_new_message || life.stdin_closed.min(life.ended) < due
        {
            return;
        }
        let holds = within(&self.server.notes, start.at, due).iter().any(|it| it.name == "opencode.abort");
        view.judge(
            WITHDRAWN,
            due,
            holds,
            || self.is_troubled(turn.began, due) || self.is_forged(due),
            || format!("{id} was reported undelivered at an interrupt, and the server then ran it"),
        );
    }

    /// A message that was never sent is surely undelivered, and a turn in which nothing ran has not succeeded.
    fn judge_doubt(&self, report: &Said, sent: &Exchange, id: &str) {
        let (view, notes) = (self.view, within(&self.server.notes, 0, report.at));
        if !notes.iter().any(|it| it.data["body"]["messageID"] == id) {
            let is_excused = || {
                let mut troubles = view.troubles(PROXY, self.life.session, sent.at, report.at);
                troubles.any(|it| !matches!(it.harm, Harm::SlowAbort | Harm::LateAbort | Harm::FailedCall))
            };
            view.judge(
                GIVEN_UP,
                report.at,
                report.data["params"]["maybeDelivered"] == false,
                is_excused,
                || format!("{id} was never sent, and is reported as perhaps delivered"),
            );
        }
        let Some(turn) = self.turns.iter().find(|it| it.ending["id"] == sent.turn()) else { return };
        if self.server.notes("opencode.assistant").all(|it| it.at > turn.ended)
            && !self.is_forged(turn.ended)
            && self.life.exchanges.iter().any(|it| it.method == "thread/start")
        {
            view.require(STATUS, turn.ended, turn.ending["status"] != "completed", || {
                format!("{id} was given up and nothing ran, and the turn ended as completed")
            });
        }
    }

    fn judge_report(&self, report: &Said) {
        let (view, params) = (self.view, &report.data["params"]);
        let sent = self.life.exchanges.iter().rfind(|it| {
            it.at < report.at && it.is_accepted() && params["clientUserMessageId"] == it.message()
        });
        // Otherwise it is an earlier proxy's verdict.
        let Some(sent) = sent else { return };
        let id = message_id(&params["clientUserMessageId"]).unwrap_or_default();
        self.judge_late_start(report, &id);
        let is_taken = |it: &&Said| {
            it.data["body"]["messageID"] == id
                && (it.data["status"] == "answer-lost"
                    || it.data["status"].as_u64().is_some_and(|status| status < 300))
        };
        let is_had = params["maybeDelivered"] != true
            && within(&self.server.notes, sent.at, report.at).iter().any(|it| is_taken(&it));
        self.judge_doubt(report, sent, &id);
        let is_interrupted = self
            .turns
            .iter()
            .any(|turn| turn.interrupted < report.at && sent.at < view.settled(turn.ended))
            || self.turns.iter().any(|turn| turn.ending["status"] == "interrupted" && turn.ended < report.at);
        let troubles = || view.troubles(PROXY, self.life.session, sent.at, report.at);
        let is_out_of_tries = troubles().filter(|it| it.harm == Harm::FailedCall).count()
            >= self.life.size("queue", "call_tries", 3);
        let notes = within(&self.server.notes, sent.at, view.instant(report.at));
        let is_unstarted = notes.iter().filter(is_taken).count() > 1
            && !notes.iter().any(|it| {
                it.name == "opencode.started"
                    && it.data["message"] == id
                    && it.data["session"] == params["threadId"]
            });
        let is_excused =
            || !is_had && (troubles().any(|it| it.harm != Harm::FailedCall) || self.is_forged(report.at));
        view.judge(
            GIVEN_UP,
            report.at,
            !is_had && (is_interrupted || is_out_of_tries || is_unstarted),
            is_excused,
            || {
                format!(
                    "the proxy reported {}, though {}",
                    show(params),
                    if is_had { "the server took it" } else { "it had not tried enough" }
                )
            },
        );
    }
}
