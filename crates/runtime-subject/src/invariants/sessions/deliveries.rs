//! Each prompt that was accepted reaches the provider as it was written, or the caller hears that it did not.

use super::session::{Provider, Session};
use crate::invariants::view::{Call, Exchange, Harm, NEVER, REST, Said, items, show, text};
use serde_json::Value;
use std::collections::BTreeMap;

rules! {
    Model "MODEL-delivery" "A prompt that is accepted reaches its provider as it was written and in its turn, or is reported undelivered.";
    SENT "sent" "A prompt that is answered `started` or `steered` was taken by that turn, as it was written.",
    WAY "way" "During a turn a prompt is steered, unless it asks to wait or others wait. Then it is queued, if the queue has room.",
    ORDER "order" "No prompt overtakes a queued one.",
    REPEATED "repeated" "An id that has been used gets its first outcome and is not sent again, also after a restart, and a new prompt gets a new id.",
    ACCOUNTED "accounted" "The caller hears what became of a prompt that was queued, or whose provider or turn ended before taking it up.",
    MOVING "moving" "A prompt waits only for a running turn, or for a session that has not been opened since a restart.",
    UNDELIVERED "undelivered" "A prompt is reported undelivered only for a cause, and with `maybe_delivered` if a provider may have it.",
}

/// All that concerns one message id.
#[derive(Default)]
pub(super) struct Message<'b, 'a> {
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
        let queued = self
            .waits
            .iter()
            .filter(|it| it.call.asked != call.asked && it.call.asked < call.ended && it.latest >= since);
        let is_in_doubt = |other: &&Call| {
            other.asked != call.asked
                && other.asked < call.ended
                && (!other.is_answered() || other.code() == "store")
        };
        queued.count() + self.session.calls(&["prompt"]).filter(is_in_doubt).count()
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
            message
                .sendings
                .iter()
                .for_each(|(provider, sending)| self.judge_sending(id, message, provider, sending));
            message.reports.iter().for_each(|report| self.judge_report(id, message, report));
        }
        self.waits.iter().for_each(|wait| self.judge_wait(wait));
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
                    && [it.turn(), text(&it.params["expectedTurnId"])].contains(&text(&call.result["turn"]))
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
        let complaint = match status {
            "steered" if waits => Some("it asked to wait".to_owned()),
            "queued" if surely >= limit => Some(format!("{surely} were waiting, with the limit at {limit}")),
            "queued" if !waits && own().next().is_none() && self.most_waiting(call) == 0 => {
                Some("it could have been sent".to_owned())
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

    fn judge_sending(&self, id: &str, message: &Message, provider: &Provider, sending: &Exchange) {
        let (session, view, name) = (self.session, self.session.view, self.session.name);
        let is_forged = || session.has_harm(&[Harm::Forgery], 0, sending.at);
        let is_wanted = |call: &&&Call| {
            call.asked < sending.at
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
                && provider.echo(sending).is_none()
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

    fn judge_report(&self, id: &str, message: &Message, report: &Said) {
        let (session, view, name) = (self.session, self.session.view, self.session.name);
        let earlier = || message.sendings.iter().filter(|(_, it)| it.at < report.at);
        if report.name == "prompt/sent" {
            let holds = earlier().any(|(_, it)| it.is_accepted() && report.data["turn"] == it.turn());
            return view.require(SENT, report.at, holds, || {
                format!("the caller was told {}, but no provider took that", show(report.data))
            });
        }
        let calls = || message.calls.iter().chain(&self.nameless).filter(|call| call.asked < report.at);
        let since = calls().map(|call| call.asked).min().unwrap_or(0);
        let is_passed_on = session.providers.iter().any(|it| {
            it.life
                .sent("message/undelivered")
                .any(|said| said.at < report.at && said.data["params"]["clientUserMessageId"] == id)
        });
        let has_cause = is_passed_on
            || session.providers.iter().any(|it| it.broken < report.at && it.until > since)
            || session
                .calls(&["stop-session", "handoff", "adopt", "toggle-view", "launch-tab", "commit-owner"])
                .any(|call| call.overlaps(since, report.at))
            || earlier().any(|(provider, it)| match it.method {
                "turn/start" => it.is_refused(),
                _ => {
                    provider.life.label.name == "codex"
                        && provider.echo(it).is_none_or(|(at, _)| {
                            at > provider.turns.get(it.turn()).map_or(0, |turn| turn.completed.min(report.at))
                        })
                }
            });
        let is_settled =
            earlier().next_back().is_some_and(|(provider, it)| self.is_settled(provider, it, report.at));
        let is_had = is_settled
            || report.data["maybe_delivered"] == false
                && !is_passed_on
                && earlier().any(|(_, it)| !it.is_refused());
        view.judge(
            UNDELIVERED,
            report.at,
            has_cause && !is_had,
            || {
                (!is_had && session.is_hindered(since, report.at))
                    || session.has_harm(&[Harm::Forgery], since, report.at)
            },
            || {
                let truth = if is_had { "a provider has it" } else { "nothing had gone wrong" };
                format!("the caller was told {}, though {truth} in {name}", show(report.data))
            },
        );
    }

    /// Whether Codex had taken the prompt up, and the runtime had had its peace to record that.
    fn is_settled(&self, provider: &Provider, sending: &Exchange, at: usize) -> bool {
        let (session, life) = (self.session, provider.life);
        let taken =
            if sending.method == "turn/start" { Some(0) } else { provider.echo(sending).map(|(at, _)| at) };
        let Some(taken) = taken.filter(|_| life.label.name == "codex" && sending.is_accepted()) else {
            return false;
        };
        let (taken, turn) = (taken.max(sending.replied), provider.turns.get(sending.turn()));
        let due = session.view.settled(taken);
        due <= at.min(provider.broken)
            && turn.is_some_and(|turn| taken < turn.completed.min(turn.told_ended))
            && !session.is_hindered(sending.at, due)
            && !life.exchanges.iter().any(|it| it.at < due && due < it.replied)
    }

    fn judge_wait(&self, wait: &Wait<'a>) {
        let (session, view, call) = (self.session, self.session.view, wait.call);
        if wait.earliest < view.calm && view.runtime_at(view.shutdown).is_some() {
            view.judge(
                ACCOUNTED,
                view.shutdown,
                wait.latest != NEVER,
                || session.has_harm(&[Harm::Error, Harm::Forgery], wait.earliest, view.shutdown),
                || format!("{call} was queued and later sent, and the caller was not told"),
            );
        }
        for stop in session
            .calls(&["stop-session"])
            .filter(|stop| stop.is_answered() && call.ended < stop.asked && stop.asked < wait.latest)
        {
            view.judge(
                ACCOUNTED,
                stop.ended,
                wait.latest < stop.ended,
                || session.is_hindered(stop.asked, stop.ended),
                || format!("{call} was queued when {stop} came, and was not reported undelivered"),
            );
        }
        for &rest in view.rests.iter().filter(|rest| call.ended < **rest) {
            let since = view.before(rest, REST);
            let provider =
                session.providers.iter().rfind(|it| it.life.began < rest).filter(|it| rest < it.until);
            let holds = wait.earliest < rest
                || match provider {
                    Some(it) if it.broken > rest => {
                        it.turns.values().any(|turn| turn.told_started < rest && turn.told_ended > since)
                            || it.opened > since
                    }
                    // A restore that fails leaves the queue for the next.
                    Some(it) => {
                        it.broken > since
                            || it.dismissed > since
                            || session
                                .calls(&["restore", "open-session", "prompt"])
                                .any(|other| other.ended > it.dismissed && !other.is_ok())
                    }
                    None => true,
                };
            let from = provider.map_or(since, |it| it.broken.min(since));
            view.judge(
                MOVING,
                rest,
                holds,
                || session.is_hindered(from, rest),
                || format!("{call} is still queued, though no turn of {} is running", session.name),
            );
        }
    }
}
