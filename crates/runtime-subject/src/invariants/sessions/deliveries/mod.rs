//! Each prompt that was accepted reaches the provider as it was written, or the caller hears that it did not.

mod reports;
mod waits;

use super::ahead::key_of;
use super::session::{Provider, Session};
use crate::invariants::view::{Call, Exchange, Harm, NEVER, REST, Said, items, show, text};
use serde_json::Value;
use sessim_world::trace::EventKind;
use std::collections::BTreeMap;

rules! {
    Model "MODEL-delivery" "A prompt that is accepted reaches its provider as it was written and in its turn, or is reported undelivered.";
    SENT "sent" "A prompt that is answered `started` or `steered` was taken by that turn, as it was written.",
    WAY "way" "During a turn a prompt is steered, unless it asks to wait or others wait. Then it is queued, if the queue has room.",
    ORDER "order" "No prompt overtakes a queued one.",
    REPEATED "repeated" "An id that has been used gets its first outcome and is not sent again, also after a restart, and a new prompt gets a new id.",
    ACCOUNTED "accounted" "The caller hears what became of a prompt that was queued, or whose provider or turn ended before taking it up.",
    MOVING "moving" "A prompt waits only for a running turn, or for a session that has not been opened since a restart. Nothing else has a lost provider replaced unasked.",
    UNDELIVERED "undelivered" "A prompt is reported undelivered only for a cause, and with `maybe_delivered` if a provider may have it.",
}

/// All that concerns one message id.
#[derive(Default)]
struct Message<'b, 'a> {
    calls: Vec<&'a Call<'a>>,
    sendings: Vec<(&'b Provider<'a>, &'a Exchange<'a>)>,
    /// Its `prompt/sent` and `prompt/undelivered`.
    reports: Vec<&'b Said<'a>>,
}

/// A prompt's time in the queue. It certainly waited from its reply until `earliest`, and no longer at `latest`.
struct Wait<'a> {
    call: &'a Call<'a>,
    earliest: usize,
    latest: usize,
}

pub(super) struct Deliveries<'b, 'a> {
    session: &'b Session<'a>,
    messages: BTreeMap<&'a str, Message<'b, 'a>>,
    waits: Vec<Wait<'a>>,
    /// Prompts with no id of their own that failed or were cut off, and so may have had any.
    nameless: Vec<&'a Call<'a>>,
}

fn message_of<'a>(call: &Call<'a>) -> Option<&'a str> {
    call.result["message"].as_str().or(call.params["message"].as_str())
}

fn carries(call: &Call, exchange: &Exchange) -> bool {
    let (asked, sent) = (call.params, exchange.params);
    let is_text =
        |input: &[Value]| matches!(input, [part] if part["type"] == "text" && part["text"] == asked["text"]);
    (if asked["text"].is_string() { is_text(items(&sent["input"])) } else { asked["input"] == sent["input"] })
        && ["agent", "model"].iter().all(|key| asked[key] == sent[key])
}

impl<'a> Message<'_, 'a> {
    /// Whether the caller heard, in that time, that no provider has it. Its id is then free again.
    fn was_dropped(&self, from: usize, to: usize) -> bool {
        self.reports.iter().any(|it| (from..to).contains(&it.at) && it.data["maybe_delivered"] == false)
    }

    /// An earlier request with this id that may have left a record of it.
    fn earlier(&self, call: &Call) -> impl Iterator<Item = &&'a Call<'a>> {
        let (asked, ended) = (call.asked, call.ended);
        self.calls.iter().filter(move |other| {
            other.asked != asked && other.asked < ended && (other.ended < ended || !other.is_ok())
        })
    }

    fn reported(&self, since: usize) -> usize {
        self.reports.iter().find(|it| it.at > since).map_or(NEVER, |it| it.at)
    }
}

impl<'b, 'a> Deliveries<'b, 'a> {
    pub fn new(session: &'b Session<'a>) -> Self {
        let (mut messages, mut nameless) = (BTreeMap::<_, Message>::new(), Vec::new());
        for call in session.calls(&["prompt"]) {
            match message_of(call) {
                Some(id) => messages.entry(id).or_default().calls.push(call),
                None => nameless.push(call),
            }
        }
        for provider in &session.providers {
            for exchange in provider.life.exchanges.iter().filter(|it| it.is_prompt()) {
                messages.entry(exchange.message()).or_default().sendings.push((provider, exchange));
            }
        }
        for notice in session.notices.iter().filter(|it| it.name.starts_with("prompt/")) {
            messages.entry(text(&notice.data["message"])).or_default().reports.push(notice);
        }
        let mut deliveries = Self { session, messages, waits: Vec::new(), nameless };
        for call in session.calls(&["prompt"]).filter(|call| call.result["status"] == "queued") {
            let message = deliveries.of(call);
            if !message
                .earlier(call)
                .any(|other| other.is_ok() && !message.was_dropped(other.asked, call.ended))
            {
                let sent =
                    message.sendings.iter().find(|(_, it)| it.at > call.asked && it.method == "turn/start");
                let latest = message.reported(call.asked);
                let earliest = sent.map_or(NEVER, |(_, it)| it.at).min(latest);
                deliveries.waits.push(Wait { call, earliest, latest });
            }
        }
        deliveries
    }

    fn of(&self, call: &Call<'a>) -> &Message<'b, 'a> {
        &self.messages[message_of(call).unwrap_or_default()]
    }

    /// Whether the request may be the repeat of an id, and so have sent nothing.
    fn may_repeat(&self, call: &Call<'a>) -> bool {
        call.params["message"].is_string()
            && (self.of(call).earlier(call).next().is_some()
                || self.nameless.iter().any(|other| other.asked < call.ended))
    }

    /// How many prompts may have been in the queue during the request. One that a crash cut off may be too.
    pub fn most_waiting(&self, call: &Call) -> usize {
        let since = self.session.view.instant(call.asked);
        // The store may not have taken the news that it was given up.
        let may_be_revived = |it: &Wait| {
            it.latest < self.session.view.lives[call.runtime].began
                && self.session.has_harm(&[Harm::Error], self.session.view.instant(it.latest), it.latest)
        };
        let queued = self.waits.iter().filter(|it| {
            it.call.asked != call.asked
                && it.call.asked < call.ended
                && (it.latest >= since || may_be_revived(it))
        });
        let is_in_doubt = |other: &&Call| {
            other.asked != call.asked
                && other.asked < call.ended
                && (!other.is_answered() || other.code() == "store")
        };
        // A power loss may bring back a record in which prompts that have left the queue still wait.
        let revived = self.session.view.between(0, call.asked).iter().filter_map(|event| match &event.kind {
            EventKind::Disk { path, text: Some(record), .. }
                if path.contains("store/sessions/") && key_of(path) == self.session.name.as_bytes() =>
            {
                Some(record.text().matches(r#""status":"queued""#).count())
            }
            _ => None,
        });
        queued.count()
            + self.session.calls(&["prompt"]).filter(is_in_doubt).count()
            + revived.max().unwrap_or(0)
    }

    pub fn may_be_in_doubt(&self, call: &Call<'a>) -> bool {
        let is_in_doubt = |message: &Message| {
            message.reports.iter().any(|it| it.at < call.ended && it.name == "prompt/undelivered")
        };
        self.may_repeat(call) && is_in_doubt(self.of(call))
    }

    pub fn judge(&self) {
        for call in self.session.calls(&["prompt"]).filter(|call| call.is_ok() && message_of(call).is_some())
        {
            self.judge_answer(call);
            self.judge_repeat(call);
        }
        for (id, message) in &self.messages {
            for (provider, sending) in &message.sendings {
                self.judge_sending(id, message, provider, sending);
                self.judge_address(provider, sending);
                self.judge_promptness(message, provider, sending);
                self.judge_proxy_steer(message, provider, sending);
            }
            for report in &message.reports {
                self.judge_report(message, report);
                self.judge_doubt(id, message, report);
            }
        }
        self.judge_unasked_launches();
        for wait in &self.waits {
            self.judge_wait(wait);
            self.judge_pace(wait);
        }
    }

    fn judge_answer(&self, call: &Call<'a>) {
        let (session, view, message) = (self.session, self.session.view, self.of(call));
        let own = || message.sendings.iter().map(|(_, it)| *it).filter(|it| call.spans(it.at));
        let status = text(&call.result["status"]);
        if status != "queued" {
            let method = if status == "started" { "turn/start" } else { "turn/steer" };
            let is_it = |it: &Exchange| {
                it.method == method
                    && it.is_accepted()
                    && call.result["turn"]
                        == if it.turn().is_empty() { text(&it.params["expectedTurnId"]) } else { it.turn() }
            };
            let holds = own().any(|it| is_it(it) && carries(call, it))
                || (self.may_repeat(call) && message.sendings.iter().any(|(_, it)| is_it(it)));
            view.judge(
                SENT,
                call.ended,
                holds,
                || session.has_harm(&[Harm::Forgery], 0, call.ended),
                || {
                    format!(
                        "{call} gave {}, but no provider took that prompt in that turn",
                        show(call.result)
                    )
                },
            );
        }
        if self.may_repeat(call) {
            return;
        }
        let (waits, limit) = (
            call.params["during_turn"] == "wait",
            view.lives[call.runtime].size("sessions", "queued_prompts", 32).max(1),
        );
        let surely = self
            .waits
            .iter()
            .filter(|it| it.call.ended < call.ended && it.earliest > view.settled(call.ended))
            .count();
        let has_turn = || {
            let mut turns =
                session.providers.iter().flat_map(|it| it.turns.values().map(move |turn| (it, turn)));
            turns.any(|(provider, it)| {
                it.told_started < call.ended && it.told_ended.min(provider.runtime.ended) > call.asked
            })
        };
        let complaint = match status {
            "steered" if waits => Some("it asked to wait".to_owned()),
            "queued" if surely >= limit => Some(format!("{surely} were waiting, with the limit at {limit}")),
            "queued" if !waits && own().next().is_none() && self.most_waiting(call) == 0 => {
                Some("it could have been sent".to_owned())
            }
            "queued" if own().next().is_none() && self.most_waiting(call) == 0 && !has_turn() => {
                Some("no turn was running".to_owned())
            }
            _ => None,
        };
        view.judge(
            WAY,
            call.ended,
            complaint.is_none(),
            || session.is_hindered(call.asked, view.settled(call.ended)),
            || format!("{call} was {status}, though {}", complaint.unwrap_or_default()),
        );
    }

    fn judge_repeat(&self, call: &Call<'a>) {
        let (session, message) = (self.session, self.of(call));
        let mut earlier = message.calls.iter().filter(|other| other.is_ok() && other.ended < call.ended);
        let Some(first) = earlier.rfind(|other| !message.was_dropped(other.asked, call.ended)) else {
            return;
        };
        let (turn, is_over) = (&call.result["turn"], &call.result["turn_over"]);
        let state = session
            .providers
            .iter()
            .rev()
            .filter(|it| it.life.began < call.ended)
            .find_map(|it| Some((it, it.turns.get(text(turn))?)));
        let complaint = match () {
            () if call.params["message"].is_null() => Some("it had no id, and was given one that is in use"),
            () if first.result["turn"].is_string() && first.result["turn"] != *turn => {
                Some("the first had another outcome")
            }
            () if turn.is_string() && is_over.is_null() && first.ended < call.asked => {
                Some("it does not say whether that turn is over")
            }
            () if *is_over == false
                && state.is_none_or(|(provider, it)| it.told_ended.min(provider.until) < call.asked) =>
            {
                Some("that turn was over")
            }
            () if *is_over == true
                && state.is_some_and(|(provider, it)| {
                    it.is_open_for_caller(call.asked, call.ended) && call.ended < provider.broken
                }) =>
            {
                Some("that turn was running")
            }
            () => None,
        };
        session.view.judge(
            REPEATED,
            call.ended,
            complaint.is_none(),
            || session.has_harm(&[Harm::Forgery], 0, call.ended),
            || {
                format!(
                    "{call} gave {} after {first} gave {}, though {}",
                    show(call.result),
                    show(first.result),
                    complaint.unwrap_or_default()
                )
            },
        );
    }

    /// A prompt names the session's thread, and a steer a turn that the provider has named.
    fn judge_address(&self, provider: &Provider, sending: &Exchange) {
        let (session, turn) = (self.session, provider.turns.get(text(&sending.params["expectedTurnId"])));
        let holds = sending.params["threadId"] == *provider.thread()
            && (sending.method == "turn/start" || turn.is_some_and(|it| it.mentioned < sending.at));
        session.view.judge(
            SENT,
            sending.at,
            holds,
            || session.has_harm(&[Harm::Forgery], 0, sending.at),
            || {
                format!(
                    "the provider of {} got {}, for no thread or turn of its own",
                    session.name,
                    show(sending.params)
                )
            },
        );
    }

    fn judge_sending(&self, id: &str, message: &Message, provider: &Provider, sending: &Exchange) {
        let (session, view, name) = (self.session, self.session.view, self.session.name);
        let is_forged = || session.has_harm(&[Harm::Forgery], 0, sending.at);
        let is_refused = |call: &Call| {
            call.code() == "store" && call.ended < sending.at && message.reported(call.asked) > call.ended
        };
        let is_wanted = |call: &&&Call| {
            call.asked < sending.at
                && !is_refused(call)
                && carries(call, sending)
                && (call.ended > sending.at || !message.was_dropped(call.ended, sending.at))
        };
        let author = message.calls.iter().chain(&self.nameless).find(is_wanted);
        view.judge(SENT, sending.at, author.is_some(), is_forged, || {
            format!(
                "the provider of {name} got {}, which no prompt that still stood had asked for",
                show(sending.params)
            )
        });
        let may_be_had = |(_, earlier): &(&Provider, &Exchange)| {
            earlier.at < sending.at && !earlier.is_refused() && !message.was_dropped(earlier.at, sending.at)
        };
        let is_once = id.is_empty() || !message.sendings.iter().any(may_be_had);
        view.judge(REPEATED, sending.at, is_once, is_forged, || {
            format!("{id} of {name} was sent again, though a provider may have had it")
        });
        let own = message.calls.iter().rfind(|call| call.asked < sending.at && !self.may_repeat(call));
        if let Some(own) = own.filter(|_| !self.waits.is_empty()) {
            let overtaken = self.waits.iter().find(|it| {
                it.call.ended < own.asked && it.earliest > sending.at && message_of(it.call) != Some(id)
            });
            view.judge(ORDER, sending.at, overtaken.is_none(), is_forged, || {
                format!(
                    "{own} reached the provider of {name} ahead of {}, which was queued before it",
                    overtaken.map(|it| it.call.to_string()).unwrap_or_default()
                )
            });
        }
        let (is_codex, is_empty) =
            (provider.life.label.name == "codex", items(&sending.params["input"]).is_empty());
        let is_unheard = || {
            sending.method == "turn/steer"
                && sending.is_accepted()
                && !is_empty
                && !provider.may_seem_echoed(view, sending)
        };
        let over =
            provider.turns.get(sending.turn()).map_or(NEVER, |turn| turn.told_ended).min(provider.until);
        let (since, what) = match () {
            () if sending.replied == NEVER => {
                (provider.dismissed.min(provider.until), "its provider never answered")
            }
            () if is_codex && is_unheard() => (over, "its turn ended without taking it up"),
            () if is_unheard() && provider.heard == provider.life.ended => {
                let replaced = session.providers.iter().any(|it| it.life.began > provider.life.began);
                let rest = view.rests.iter().find(|rest| view.elapsed(provider.life.ended, **rest) >= REST);
                let Some(&rest) = rest.filter(|rest| provider.stopping > **rest) else { return };
                return view.judge(MOVING, rest, replaced || message.reported(sending.at) < rest, || session.is_hindered(provider.life.ended, rest), || {
                    format!("{id} of {name} waits in the queue of a proxy that has ended, and no other was started")
                });
            }
            () => return,
        };
        if since < view.calm && view.runtime_at(view.shutdown).is_some() {
            view.judge(
                ACCOUNTED,
                view.shutdown,
                message.reported(sending.at) != NEVER,
                || session.has_harm(&[Harm::Error, Harm::Forgery], sending.at, view.shutdown),
                || format!("{id} of {name} was sent and {what}, and the caller was not told"),
            );
        }
    }
}
