//! What the model behind OpenCode said is what the proxy's caller got.

use super::reader::message_id;
use crate::invariants::view::{
    Exchange, Harm, Life, NEVER, NULL, PROXY, REST, SESSIONS, Said, View, items, quote, show, text, within,
};
use serde_json::Value;
use sessim_fakes::model::testimony::{ASKED, SAID, TEXT_SIZE_MAX};
use std::time::Duration;

rules! {
    Model "MODEL-proxy" "The proxy's caller gets what the model said and how it ended, and the proxy refuses or gives up only for a cause.";
    TEXT "text" "Each reply that the model finished reaches the caller whole, in order and once, also across a break in the events, and nothing else does.",
    STATUS "status" "A turn ends as the model's last reply did, or as interrupted if the caller asked for that.",
    SPAN "span" "A turn lasts as long as the server works, and an interrupt stops that work.",
    PARTS "parts" "A message that starts has its own parts once, and the caller hears that it has started.",
    REFUSAL "refusal" "A request is refused only for a cause, and a message past `pending_limit` always.",
    GIVEN_UP "given-up" "A message is given up only for an interrupt, after `call_tries` failed calls or if its replay does not start, with `maybeDelivered` if the server took it.",
    PERMISSION "permission" "The server gets the caller's decision on a permission, and the caller is asked only while the server waits.",
    SERVER "server" "The server has a password and the thread's model. The proxy ends when its server does, and only then.",
}

/// One request to the model.
struct Reply<'a> {
    asked: usize,
    /// The model's note of its end.
    ended: usize,
    said: &'a Value,
    /// Whether the server got all of it before any abort.
    is_whole: bool,
}

struct Turn<'a> {
    began: usize,
    ended: usize,
    ending: &'a Value,
    /// The first `turn/interrupt` that the proxy accepted in it.
    interrupted: usize,
    /// Nothing is pending for a prompt with no parts, so its turn may end before the server's work on it shows.
    has_empty_prompt: bool,
}

struct Proxy<'a> {
    view: &'a View<'a>,
    life: &'a Life<'a>,
    server: &'a Life<'a>,
    replies: Vec<Reply<'a>>,
    turns: Vec<Turn<'a>>,
}

pub(super) fn judge<'a>(view: &'a View<'a>) {
    for server in view.lives.iter().filter(|life| life.label.runs("opencode")) {
        let Some(life) = view.parent(server).filter(|parent| parent.label.runs("proxy")) else { continue };
        let proxy = Proxy { view, life, server, replies: replies_of(server), turns: turns_of(life) };
        for (place, turn) in proxy.turns.iter().enumerate().filter(|(_, turn)| turn.ended != NEVER) {
            let last = place.checked_sub(1).map(|last| &proxy.turns[last]);
            if turn.has_empty_prompt || last.is_some_and(|last| last.has_empty_prompt) {
                [TEXT, STATUS].into_iter().for_each(|rule| view.excuse(rule));
                continue;
            }
            proxy.judge_text(turn, last);
            proxy.judge_status(turn, last);
        }
        proxy.judge_rests();
        proxy.judge_messages();
        proxy.judge_permissions();
        proxy.judge_server();
    }
}

fn replies_of<'a>(server: &Life<'a>) -> Vec<Reply<'a>> {
    let mut replies = Vec::<Reply>::new();
    // A subtask has a session of its own, whose replies are not for the caller.
    let (mut is_elsewhere, mut is_subtask) = (false, false);
    let is_made_up = |note: &Said| {
        let mut events = server.orders.iter().flat_map(|order| items(&order.data["emit"]));
        events.any(|event| event["session"] == note.data["session"])
    };
    for note in &server.notes {
        if note.name == "opencode.assistant" && note.data["done"] == false && !is_made_up(note) {
            is_elsewhere =
                server.notes("opencode.prompt").all(|it| it.data["session"] != note.data["session"]);
        } else if note.name == ASKED {
            is_subtask = is_elsewhere;
        }
        match (note.name, replies.last_mut()) {
            _ if is_subtask => {}
            (ASKED, _) => replies.push(Reply { asked: note.at, ended: NEVER, said: &NULL, is_whole: false }),
            (SAID, Some(reply)) => (reply.ended, reply.said) = (note.at, note.data),
            ("opencode.step-finish", Some(reply)) if note.data["id"] != "msg_old" => {
                reply.is_whole = reply.ended != NEVER
            }
            _ => {}
        }
    }
    replies
}

fn turns_of<'a>(proxy: &Life<'a>) -> Vec<Turn<'a>> {
    let mut turns = Vec::<Turn>::new();
    for message in &proxy.output {
        match (message.name, turns.last_mut()) {
            ("turn/started", _) => turns.push(Turn {
                began: message.at,
                ended: NEVER,
                ending: &NULL,
                interrupted: NEVER,
                has_empty_prompt: false,
            }),
            ("turn/completed", Some(turn)) => {
                (turn.ended, turn.ending) = (message.at, &message.data["params"]["turn"])
            }
            _ => {}
        }
    }
    for prompt in proxy
        .exchanges
        .iter()
        .filter(|it| it.is_prompt() && it.is_accepted() && items(&it.params["input"]).is_empty())
    {
        turns
            .iter_mut()
            .find(|turn| turn.ended > prompt.replied)
            .into_iter()
            .for_each(|turn| turn.has_empty_prompt = true);
    }
    for interrupt in proxy.exchanges.iter().filter(|it| it.method == "turn/interrupt" && it.is_accepted()) {
        if let Some(turn) = turns.iter_mut().rfind(|turn| turn.began < interrupt.replied) {
            turn.interrupted = turn.interrupted.min(interrupt.replied);
        }
    }
    turns
}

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

impl<'a> Proxy<'a> {
    fn is_troubled(&self, from: usize, to: usize) -> bool {
        self.view.is_troubled(PROXY, self.life.session, from, to) || self.server.ended < to
    }

    fn is_forged(&self, at: usize) -> bool {
        self.view.has_harm(&[Harm::Forgery], PROXY, self.life.session, self.life.began, at)
    }

    fn replies_in(&self, turn: &Turn) -> &[Reply<'a>] {
        let start = self.replies.partition_point(|reply| reply.asked < turn.began);
        &self.replies[start..self.replies.partition_point(|reply| reply.asked < turn.ended)]
    }

    fn sent_in(&self, turn: &Turn, method: &'static str) -> impl Iterator<Item = &'a Value> {
        within(&self.life.output, turn.began, turn.ended)
            .iter()
            .filter(move |it| it.name == method)
            .map(|it| &it.data["params"])
    }

    fn emitted(&self) -> impl Iterator<Item = (usize, &'a Value)> {
        self.server
            .orders
            .iter()
            .flat_map(|order| items(&order.data["emit"]).iter().map(|event| (order.at, event)))
    }

    fn was_aborted(&self, from: usize, to: usize) -> bool {
        within(&self.server.notes, from, to).iter().any(|it| {
            it.name == "opencode.abort"
                && !matches!(it.data["status"].as_u64(), Some(300..))
                && it.data["status"] != "hung-up"
        })
    }

    fn judge_text(&self, turn: &Turn, last: Option<&Turn>) {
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
        let mut pieces =
            Vec::from_iter(last.filter(|last| last.ending["status"] != "completed").map(|_| None));
        for reply in self.replies_in(turn) {
            let said = text(&reply.said["text"]);
            match text(&reply.said["ending"]) {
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
        self.view.judge(
            TEXT,
            turn.ended,
            is_made_of(&got, &pieces),
            || is_cut_off() || is_scripted() || self.is_forged(turn.ended),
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

    fn judge_status(&self, turn: &Turn, last: Option<&Turn>) {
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
        let is_second_interrupt = last.is_some_and(|last| last.ending["status"] == "interrupted");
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
        view.judge(
            STATUS,
            turn.ended,
            status == due && !has_failed_silently,
            || !is_false_success && is_excused(),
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
        let works_on =
            reply.is_some_and(|reply| reply.ended > turn.ended && !self.was_aborted(reply.asked, turn.ended));
        let is_unstopped = turn.interrupted != NEVER && !self.was_aborted(turn.interrupted, turn.ended);
        view.judge(
            SPAN,
            turn.ended,
            !is_unstopped && (!works_on || turn.interrupted != NEVER || is_second_interrupt),
            is_excused,
            || format!("the proxy ended a turn as {status}, and had not stopped the server's work on it"),
        );
        for started in notes.iter().filter(|it| it.name == "opencode.started" && turn.interrupted == NEVER) {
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
                .any(|params| params["item"]["clientId"] == prompt.message());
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

    fn judge_rests(&self) {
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
            let holds = is_open == is_working && !(is_open && turn.interrupted < since);
            view.judge(
                SPAN,
                rest,
                holds,
                || is_changing() || self.is_troubled(since, rest) || self.is_forged(rest),
                || match is_working {
                    true => "the server still works on a turn that has ended or was interrupted".to_owned(),
                    false => "the server is idle, and the proxy's turn has not ended".to_owned(),
                },
            );
        }
    }

    fn judge_messages(&self) {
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
            let is_invalid = exchange.params["model"].as_str().is_some_and(|model| !model.contains('/'))
                || items(&exchange.params["input"])
                    .iter()
                    .any(|part| !["text", "file", "agent", "subtask"].contains(&text(&part["type"])))
                || exchange.message().len() > 128;
            let is_repeat = || !is_new || others().any(|it| it.message() == exchange.message());
            let holds = has_missed
                || is_invalid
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
    }

    fn judge_report(&self, report: &Said) {
        let (view, params) = (self.view, &report.data["params"]);
        let sent = self.life.exchanges.iter().rfind(|it| {
            it.at < report.at && it.is_accepted() && params["clientUserMessageId"] == it.message()
        });
        // Otherwise it is an earlier proxy's verdict.
        let Some(sent) = sent else { return };
        let id = message_id(&params["clientUserMessageId"]).unwrap_or_default();
        let is_taken = |it: &&Said| {
            it.data["body"]["messageID"] == id
                && (it.data["status"] == "answer-lost"
                    || it.data["status"].as_u64().is_some_and(|status| status < 300))
        };
        let is_had = params["maybeDelivered"] != true
            && within(&self.server.notes, sent.at, report.at).iter().any(|it| is_taken(&it));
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
            && !notes.iter().any(|it| it.name == "opencode.started" && it.data["message"] == id);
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

    fn judge_permissions(&self) {
        let (view, life) = (self.view, self.life);
        let is_excused =
            |from: usize, to: usize| self.is_troubled(from, to) || life.stdin_closed.min(life.ended) < to;
        for question in life.sent("item/commandExecution/requestApproval") {
            let (id, request) = (&question.data["id"], &question.data["params"]["itemId"]);
            let resolved = life
                .sent("serverRequest/resolved")
                .find(|it| it.data["params"]["requestId"] == *id)
                .map_or(NEVER, |it| it.at);
            let answer =
                life.input.iter().find(|it| it.name.is_empty() && it.data["id"] == *id && it.at < resolved);
            let permit = self.server.notes("opencode.permit").find(|it| it.data["request"] == *request);
            let decided = match answer.map_or("", |it| text(&it.data["result"]["decision"])) {
                "accept" => "once",
                "acceptForSession" => "always",
                _ => "reject",
            };
            let got = permit.map_or("nothing", |it| text(&it.data["reply"]));
            let settled = self.emitted().find(|(_, event)| {
                event["type"] == "permission.replied" && event["properties"]["requestID"] == *request
            });
            if let Some((at, _)) = settled {
                let due = view.settled(at.max(question.at));
                view.judge(
                    PERMISSION,
                    due,
                    resolved < due,
                    || is_excused(at, due),
                    || format!("OpenCode has settled {request} by itself, and the caller is still asked"),
                );
            } else if let Some(since) = answer.map(|it| it.at).or(permit.map(|it| it.at)) {
                let due = view.settled(since);
                let is_void = || {
                    matches!(got, "nothing" | "reject")
                        && (is_excused(question.at, due)
                            || self.was_aborted(question.at, due)
                            || self.turns.iter().any(|turn| (question.at..due).contains(&turn.ended)))
                };
                view.judge(PERMISSION, due, got == decided, is_void, || {
                    format!("the caller decided {decided} on {request}, and OpenCode got {got}")
                });
            }
        }
    }

    fn judge_server(&self) {
        let (view, life, server) = (self.view, self.life, self.server);
        let opening = life.exchanges.iter().find(|it| it.method.starts_with("thread/"));
        let model = opening.map_or("", |it| text(&it.params["model"]));
        let has_model = model.is_empty()
            || server.env.get("OPENCODE_CONFIG_CONTENT").is_some_and(|config| config.contains(model));
        let has_password =
            server.env.get("OPENCODE_SERVER_PASSWORD").is_some_and(|password| password.len() >= 16);
        view.require(SERVER, server.began, has_model && has_password, || {
            format!("the server was started without a password, or without the model {model:?}")
        });
        if opening.is_none_or(|it| !it.is_accepted()) {
            return;
        }
        let told_to_end = life
            .stdin_closed
            .min(life.signals.first().map_or(NEVER, |it| it.at))
            .min(view.parent(life).map_or(NEVER, |parent| parent.ended));
        let stopped = server.signals.iter().find(|it| it.by.id == life.label.id).map_or(NEVER, |it| it.at);
        if server.ended < stopped.min(told_to_end).min(life.ended) {
            let due = view.after(server.ended, Duration::from_secs(1));
            view.judge(
                SERVER,
                due,
                life.ended < due,
                || view.is_hindered(PROXY, life.session, server.ended, due),
                || "the server has ended, and the proxy goes on".to_owned(),
            );
        } else if stopped.min(life.ended) < told_to_end {
            let at = stopped.min(life.ended);
            let since = view.before(at, life.duration("proxy", "connect_timeout", 25_000));
            view.judge(
                SERVER,
                at,
                false,
                || view.is_troubled(PROXY, life.session, since, at) || life.pipe_failed < at,
                || "the proxy gave up a server that was in order".to_owned(),
            );
        }
    }
}
