//! What the model behind OpenCode said is what the proxy's caller got.

mod calls;
mod contact;
mod frames;
mod messages;
mod permissions;
mod record;
mod relay;
mod requests;
mod server;
mod turns;
mod wire;

use crate::invariants::view::{Harm, Life, NEVER, NULL, PROXY, Said, View, items, text, within};
use serde_json::Value;
use sessim_fakes::model::testimony::{ASKED, SAID};
use wire::Wire;

rules! {
    Model "MODEL-proxy" "The proxy's caller gets what the model said and how it ended, and the proxy refuses or gives up only for a cause.";
    TEXT "text" "Each reply that the model finished reaches the caller whole, in order and once, also across a break in the events, and nothing else does. It comes as it is said, in items that begin and end once.",
    STATUS "status" "A turn ends as the model's last reply did, or as interrupted if the caller asked for that. The caller hears each error of the model.",
    SPAN "span" "A turn lasts as long as the server works, and an interrupt stops that work. Each frame names its thread and the active turn.",
    PARTS "parts" "A message that starts has its own parts once, and the caller hears once, by the end of its turn, that it has started or was given up.",
    REFUSAL "refusal" "Requests are answered in order. One is refused only for a cause, and always if it is malformed, out of place or past `pending_limit`.",
    GIVEN_UP "given-up" "A message is given up only for an interrupt, after `call_tries` failed calls, `retry_delay` apart, or if its replay does not start, with `maybeDelivered` if the server took it.",
    RECORD "record" "A message is in the queue's record before it is acknowledged, is marked there before it is reported undelivered, and leaves once the caller has heard of its fate. A restore takes up the rest.",
    WITHDRAWN "withdrawn" "A message that an interrupt overtook, and that starts all the same, is aborted.",
    PERMISSION "permission" "The server gets the caller's decision on a permission, and the caller is asked if, and only while, the server waits.",
    SERVER "server" "The server is private, and has the thread's model and folder. The proxy follows its events, and ends when its server or its stdin does, and only then.",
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
    /// Empty if none was opened.
    thread: &'a str,
    wire: Wire<'a>,
    replies: Vec<Reply<'a>>,
    turns: Vec<Turn<'a>>,
}

pub(super) fn judge<'a>(view: &'a View<'a>) {
    for server in view.lives.iter().filter(|life| life.label.runs("opencode")) {
        let Some(life) = view.parent(server).filter(|parent| parent.label.runs("proxy")) else { continue };
        let thread = life.exchanges.iter().find_map(|it| it.result["thread"].get("id")).map_or("", text);
        let wire = Wire::read(view, life, server);
        let proxy =
            Proxy { view, life, server, thread, wire, replies: replies_of(server), turns: turns_of(life) };
        for (place, turn) in proxy.turns.iter().enumerate().filter(|(_, turn)| turn.ended != NEVER) {
            let last = place.checked_sub(1).map(|last| &proxy.turns[last]);
            let has_empty_prompt = turn.has_empty_prompt || last.is_some_and(|last| last.has_empty_prompt);
            if has_empty_prompt || proxy.has_stray_subtask(turn) {
                [TEXT, STATUS].into_iter().for_each(|rule| view.excuse(rule));
                continue;
            }
            proxy.judge_text(turn, last);
            proxy.judge_status(turn, last);
        }
        proxy.judge_rests();
        proxy.judge_messages();
        proxy.judge_record();
        proxy.judge_permissions();
        proxy.judge_server();
        if !proxy.has_forged_frames() {
            proxy.judge_frames();
            proxy.judge_fates();
            proxy.judge_relay();
            proxy.judge_calls();
            proxy.judge_departures();
            proxy.judge_restore();
            proxy.judge_opening();
            proxy.judge_ending();
            proxy.judge_deletion();
        }
    }
    view.lives.iter().filter(|it| it.label.runs("proxy")).for_each(|life| requests::judge(view, life));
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

impl<'a> Proxy<'a> {
    fn is_troubled(&self, from: usize, to: usize) -> bool {
        self.view.is_troubled(PROXY, self.life.session, from, to) || self.server.ended < to
    }

    fn is_forged(&self, at: usize) -> bool {
        self.view.has_harm(&[Harm::Forgery], PROXY, self.life.session, self.life.began, at)
    }

    /// The end of the last turn but one. No trouble before that bears on the turn at `at`.
    fn last_calm(&self, at: usize) -> usize {
        self.turns
            .iter()
            .rev()
            .filter(|turn| turn.ended < at)
            .nth(1)
            .map_or(self.life.began, |turn| turn.ended)
    }

    /// Whether the proxy ended with this turn, as it does when it loses its server.
    fn is_last_word(&self, turn: &Turn) -> bool {
        self.life.output.last().is_some_and(|last| last.at == turn.ended)
            && (self.server.ended < turn.ended || self.is_troubled(self.life.began, turn.ended))
    }

    fn has_record_trouble(&self, at: usize) -> bool {
        let mut troubles = self.view.troubles(PROXY, self.life.session, self.life.began, at);
        troubles.any(|it| it.harm == Harm::Error && !it.operation.starts_with("tcp-"))
    }

    /// A subtask that an abort overtook runs on beside the session, and the model's notes do not tell the two apart.
    fn has_stray_subtask(&self, turn: &Turn) -> bool {
        let is_own = |note: &Said| {
            self.server.notes("opencode.prompt").any(|it| it.data["session"] == note.data["session"])
        };
        let mut starts = self.server.notes("opencode.started").filter(|it| it.at < turn.ended && !is_own(it));
        starts.any(|start| {
            let own = || self.server.notes.iter().filter(|it| it.data["session"] == start.data["session"]);
            own().next().is_some_and(|first| first.data["status"] == "idle")
                && own().next_back().is_some_and(|last| last.at > turn.began)
        })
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
                && it.data["status"].as_u64().is_none_or(|status| (200..300).contains(&status))
                && it.data["status"] != "hung-up"
        })
    }
}
