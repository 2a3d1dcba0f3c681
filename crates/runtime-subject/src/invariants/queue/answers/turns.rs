//! A turn's text, ending and span.

use super::{PARTS, Proxy, SPAN, STATUS, TEXT, Turn};
use crate::invariants::queue::reader::message_id;
use crate::invariants::view::{
    Exchange, Harm, NEVER, NULL, PROXY, REST, Said, items, quote, show, text, within,
};
use serde_json::Value;
use sessim_fakes::model::testimony::TEXT_SIZE_MAX;

/// Whether `text` is the pieces in order, where `None` stands for any text.
fn is_made_of(mut text: &str, pieces: &[Option<&str>]) -> bool {
    let known = Vec::from_iter(
        pieces.split(Option::is_none).map(|run| String::from_iter(run.iter().flatten().copied())),
    );
    let [first, middle @ .., last] = &known[..] else {
        return known.first().is_some_and(|only| only == text);
    };
    let Some(rest) = text.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()))
    else {
        return false;
    };
    text = rest;
    middle.iter().all(|piece| text.split_once(piece.as_str()).map(|(_, rest)| text = rest).is_some())
}

impl Proxy<'_> {
    fn is_unprompted(&self, turn: &Turn) -> bool {
        !self.life.exchanges.iter().any(|it| it.is_prompt() && it.turn() == text(&turn.ending["id"]))
    }

    /// Whether an interrupted turn came just before, or nothing has been asked for since one did.
    fn follows_interrupt(&self, turn: &Turn, last: Option<&Turn>) -> bool {
        let is_interrupted = |it: &Turn| it.ending["status"] == "interrupted";
        let last_asked = self.turns.iter().rfind(|it| it.began <= turn.began && !self.is_unprompted(it));
        last.is_some_and(is_interrupted)
            || last_asked.is_some_and(|it| it.began < turn.began && is_interrupted(it))
    }

    pub(super) fn judge_text(&self, turn: &Turn, last: Option<&Turn>) {
        let got = String::from_iter(
            self.sent_in(turn, "item/agentMessage/delta").map(|params| text(&params["delta"])),
        );
        for (_, event) in self
            .emitted()
            .filter(|(at, event)| *at < turn.ended && event["properties"]["info"]["summary"] == true)
        {
            let is_its = |it: &&Value| it["text"]["message"] == event["properties"]["info"]["id"];
            let summary = self
                .emitted()
                .map(|(_, event)| event)
                .find(is_its)
                .map_or("", |it| text(&it["text"]["text"]));
            self.view.require(TEXT, turn.ended, summary.is_empty() || !got.contains(summary), || {
                format!("the caller got OpenCode's own summary, {}", quote(summary))
            });
        }
        // A run that an interrupt missed may go on into this turn.
        let mut pieces = Vec::from_iter(
            last.filter(|last| last.ending["status"] != "completed" || self.is_unprompted(turn))
                .map(|_| None),
        );
        // A message that the last turn gave up may be answered before the server has any of this one.
        let has_stray = last.is_some_and(|last| self.sent_in(last, "message/undelivered").next().is_some());
        let prompted =
            || self.server.notes("opencode.prompt").find(|it| it.at > turn.began).map_or(0, |it| it.at);
        for reply in self.replies_in(turn) {
            let said = text(&reply.said["text"]);
            match text(&reply.said["ending"]) {
                _ if has_stray && reply.asked < prompted() => pieces.push(None),
                _ if reply.is_whole && reply.ended < turn.ended && said.len() < TEXT_SIZE_MAX => {
                    pieces.push(Some(said))
                }
                "failed" if said.is_empty() => {}
                _ => pieces.push(None),
            }
        }
        let is_cut_off = || {
            turn.ending["status"] != "completed"
                && (turn.interrupted != NEVER || self.is_troubled(turn.began, turn.ended))
        };
        let is_scripted =
            || self.replies_in(turn).iter().any(|reply| reply.said["ending"] == "stopped" && !reply.is_whole);
        // A message that a hung server made the proxy give up may start at any time, also as this turn ends.
        let follows_stray = || has_stray && last.is_some_and(|last| self.is_troubled(last.began, last.ended));
        self.view.judge(
            TEXT,
            turn.ended,
            is_made_of(&got, &pieces),
            || is_cut_off() || follows_stray() || is_scripted() || self.is_forged(turn.ended),
            || {
                let said = Vec::from_iter(pieces.iter().map(|piece| piece.map_or("…".to_owned(), quote)));
                format!("the model said {}, and the proxy's caller got {}", said.join(" "), quote(&got))
            },
        );
        for item in self
            .sent_in(turn, "item/completed")
            .map(|params| &params["item"])
            .filter(|item| item["type"] == "agentMessage")
        {
            let deltas =
                self.sent_in(turn, "item/agentMessage/delta").filter(|params| params["itemId"] == item["id"]);
            let whole = String::from_iter(deltas.map(|params| text(&params["delta"])));
            let holds = if item["truncated"] == true {
                whole.starts_with(text(&item["text"]))
            } else {
                item["text"] == whole
            };
            self.view.require(TEXT, turn.ended, holds, || {
                format!("a message was completed as {}, after the deltas {}", show(item), quote(&whole))
            });
        }
    }

    pub(super) fn judge_status(&self, turn: &Turn, last: Option<&Turn>) {
        let (view, status) = (self.view, text(&turn.ending["status"]));
        let notes = within(&self.server.notes, turn.began, turn.ended);
        let reply = self.replies_in(turn).last();
        let ending =
            reply.filter(|reply| reply.ended < turn.ended).map_or("", |reply| text(&reply.said["ending"]));
        let assistant =
            notes.iter().rfind(|it| it.name == "opencode.assistant").map_or(&NULL, |it| &it.data["id"]);
        let error = within(&self.server.notes, turn.began, NEVER)
            .iter()
            .take_while(|it| it.at < view.settled(turn.ended))
            .filter(|it| it.name == "opencode.assistant" && it.data["id"] == *assistant)
            .last();
        let error = error.map_or("", |it| text(&it.data["error"]));
        let has_given_up = self.sent_in(turn, "message/undelivered").next().is_some();
        // An interrupt that overtook a message is sent again when that begins.
        let is_second_interrupt = self.follows_interrupt(turn, last);
        let due = match ending {
            _ if turn.interrupted != NEVER => "interrupted",
            _ if is_second_interrupt && (status == "interrupted" || reply.is_none()) => status,
            "stopped" if reply.is_some_and(|reply| reply.is_whole) => "failed",
            "failed" if !error.is_empty() && error != "MessageAbortedError" => "failed",
            _ if has_given_up => status,
            "done" if reply.is_some_and(|reply| reply.is_whole) => "completed",
            // The server may say nothing of a failure, and a recording may say anything.
            "failed" | "stopped" => status,
            _ => "completed",
        };
        let has_failed_silently =
            due == "failed" && !has_given_up && self.sent_in(turn, "error").next().is_none();
        let is_excused = || {
            self.is_troubled(last.map_or(turn.began, |last| last.began), turn.ended)
                || self.is_forged(turn.ended)
        };
        let is_false_success = status == "completed" && due == "failed" && !self.is_forged(turn.ended);
        // An abort that hits the answer it was meant to hasten is made good, if its effect comes in time.
        let is_own_doing = status == "interrupted" && due == "completed" && {
            let patience = self.life.duration("queue", "aborted_update_timeout", 5000);
            let mut troubles =
                view.troubles(PROXY, self.life.session, last.map_or(turn.began, |it| it.began), turn.ended);
            self.server.ended > turn.ended
                && troubles.all(|it| it.harm == Harm::LateAbort && view.elapsed(it.from, it.to) < patience)
        };
        view.judge(
            STATUS,
            turn.ended,
            status == due && !has_failed_silently,
            || !is_false_success && !is_own_doing && is_excused(),
            || {
                let told = if status == due {
                    "with no `error` before".to_owned()
                } else {
                    format!("and not as {due}")
                };
                format!(
                    "the proxy ended a turn as {status}, {told}: the model's last reply ended as {ending:?}"
                )
            },
        );
        self.judge_failed_interrupt(turn);
        let works_on =
            reply.is_some_and(|reply| reply.ended > turn.ended && !self.was_aborted(reply.asked, turn.ended));
        let due_from = if is_second_interrupt { turn.began } else { turn.interrupted };
        let is_unstopped = turn.interrupted != NEVER && !self.was_aborted(due_from, turn.ended);
        view.judge(
            SPAN,
            turn.ended,
            !is_unstopped && (!works_on || turn.interrupted != NEVER || is_second_interrupt),
            is_excused,
            || format!("the proxy ended a turn as {status}, and had not stopped the server's work on it"),
        );
        let starts =
            notes.iter().filter(|it| it.name == "opencode.started" && it.data["session"] == self.thread);
        for started in starts.filter(|_| turn.interrupted == NEVER) {
            let is_it = |it: &&Exchange| {
                it.is_prompt()
                    && it.is_accepted()
                    && it.turn() == text(&turn.ending["id"])
                    && message_id(&it.params["clientUserMessageId"])
                        .is_some_and(|id| started.data["message"] == id)
            };
            let Some(prompt) =
                self.life.exchanges.iter().rfind(is_it).filter(|it| !items(&it.params["input"]).is_empty())
            else {
                continue;
            };
            // The server adds up to two texts for each file, and one for each agent.
            let parts = items(&prompt.params["input"])
                .iter()
                .map(|part| 1 + 2 * u64::from(part["type"] == "file") + u64::from(part["type"] == "agent"))
                .sum::<u64>();
            let is_told = self
                .sent_in(turn, "item/started")
                .any(|params| params["item"]["clientId"] == prompt.message())
                || self.sent_in(turn, "message/undelivered").any(|params| {
                    params["clientUserMessageId"] == prompt.message() && params["maybeDelivered"] == true
                });
            let got = started.data["parts"].as_u64().unwrap_or_default();
            view.judge(PARTS, turn.ended, is_told && got <= parts, is_excused, || {
                let flaw = if is_told {
                    format!("with {got} parts, where it should have {parts}")
                } else {
                    "and the caller was not told".to_owned()
                };
                format!("{} started {flaw}", started.data["message"])
            });
        }
    }

    /// Once the caller has heard that its interrupt failed, the turn ends as if there had been none.
    fn judge_failed_interrupt(&self, turn: &Turn) {
        let said = within(&self.life.output, turn.interrupted.min(turn.ended), turn.ended);
        let is_failure = |it: &&Said| {
            it.name == "error" && text(&it.data["params"]["error"]["message"]).contains("/abort")
        };
        let Some(failure) = said.iter().rfind(is_failure) else { return };
        let is_asked_again = self
            .life
            .exchanges
            .iter()
            .any(|it| it.method == "turn/interrupt" && it.at < turn.ended && it.replied > failure.at);
        let is_finished = self.replies_in(turn).last().is_some_and(|reply| {
            reply.is_whole
                && reply.said["ending"] == "done"
                && (failure.at..turn.ended).contains(&reply.ended)
        });
        if is_finished && !is_asked_again && !self.was_aborted(turn.began, turn.ended) {
            let holds = turn.ending["status"] != "interrupted";
            self.view.judge(
                STATUS,
                turn.ended,
                holds,
                || self.is_forged(turn.ended),
                || {
                    "the proxy ended a turn as interrupted, though every abort failed and the model finished"
                        .to_owned()
                },
            );
        }
    }

    pub(super) fn judge_rests(&self) {
        let view = self.view;
        for &rest in
            view.rests.iter().filter(|rest| self.life.is_alive_at(**rest) && self.life.stdin_closed > **rest)
        {
            let since = view.before(rest, REST);
            let Some(turn) = self.turns.iter().rfind(|turn| turn.began < rest) else { continue };
            let reply = self.replies.iter().rfind(|reply| reply.asked < rest);
            let is_asking = self.life.output.iter().rfind(|it| {
                it.at < rest && (it.name.ends_with("requestApproval") || it.name == "serverRequest/resolved")
            });
            let is_working = reply
                .is_some_and(|reply| reply.ended > rest && !self.was_aborted(reply.asked, rest))
                || is_asking.is_some_and(|it| it.name != "serverRequest/resolved");
            let is_open = turn.ended > rest;
            let is_changing = || {
                !within(&self.server.notes, since, rest).is_empty()
                    || self.life.settings["queue"].get("start_timeout").is_none()
                        && self.is_troubled(turn.began, rest)
            };
            // If the server refuses every abort, the caller is told, and the turn goes on.
            let is_unstoppable = || {
                within(&self.server.notes, turn.interrupted, rest)
                    .iter()
                    .any(|it| it.name == "opencode.abort")
                    && within(&self.life.output, turn.interrupted, rest).iter().any(|it| it.name == "error")
            };
            // A script can make the server end a run without a word.
            let is_mute = || {
                let asked = reply.map_or(NEVER, |it| it.asked);
                let tells = |it: &Said| it.data["status"] == "idle" || it.data["done"] == true;
                is_open
                    && asked < rest
                    && !is_working
                    && !within(&self.server.notes, asked, rest).iter().any(tells)
                    && self.wire.events("session.error").all(|(at, _)| at < asked)
            };
            let holds = is_open == is_working && (!is_open || turn.interrupted >= since || is_unstoppable());
            view.judge(
                SPAN,
                rest,
                holds,
                || {
                    is_changing()
                        || is_mute()
                        || self.has_stray_subtask(turn)
                        || self.is_troubled(since, rest)
                        || self.is_forged(rest)
                },
                || match is_working {
                    true => "the server still works on a turn that has ended or was interrupted".to_owned(),
                    false => "the server is idle, and the proxy's turn has not ended".to_owned(),
                },
            );
        }
    }
}
