//! What a provider said of its turns is what the caller got.

use super::session::{Provider, Session, Turn};
use crate::invariants::view::{Call, Exchange, Harm, NEVER, Said, items, quote, show, text, within};
use serde_json::Value;
use std::time::Duration;

rules! {
    Model "MODEL-turns" "The caller gets a provider's turns as the provider gave them, and the provider gets the caller's interrupts and answers.";
    TEXT "text" "The caller gets the text of each turn whole, in order and once.",
    ENDING "ending" "A turn ends for the caller as its provider ended it. Otherwise the provider was lost, was stopped or no longer knew the turn.",
    RELAYED "relayed" "Each start, error and end of a turn reaches the caller, also if the provider only falls idle or joins two turns.",
    INTERRUPT "interrupt" "An interrupt reaches the turn that was running or about to start.",
    UNASKED "unasked-interrupt" "A turn is interrupted only if the caller asked, or it was silent for too long.",
    QUESTION "question" "A provider's request reaches the caller, and the answer goes back unchanged.",
    WITHDRAWN "withdrawn" "The caller's callback is cancelled if, and only if, the provider took the request back, or the turn or the provider ended.",
}

/// How long a provider may be idle before it is asked about its turn, and a little more.
const IDLE_GRACE: Duration = Duration::from_millis(5500);

pub(super) fn judge(session: &Session) {
    for provider in &session.providers {
        for (id, turn) in &provider.turns {
            judge_text(session, provider, id, turn);
            judge_ending(session, provider, id, turn);
        }
        judge_relay(session, provider);
        judge_interrupts(session, provider);
        judge_sent_interrupts(session, provider);
        judge_salvage(session, provider);
        super::questions::judge(session, provider);
        super::looks::judge(session, provider);
    }
}

fn is_forged(session: &Session, provider: &Provider) -> bool {
    session.has_harm(&[Harm::Forgery], provider.life.began, provider.until)
}

pub(super) fn is_relayed(said: &Value, told: &Value) -> bool {
    said == told || text(told).contains("[redacted]")
}

fn judge_text(session: &Session, provider: &Provider, id: &str, turn: &Turn) {
    if turn.text.is_empty() && turn.told_text.is_empty() {
        return;
    }
    let is_whole = turn.told["status"] == "completed"
        && turn.completed < turn.told_ended
        && provider.life.output.last().is_some_and(|it| it.at <= turn.completed);
    let least = if is_whole { turn.text.len() } else { turn.text_heard };
    let holds = turn.text.starts_with(&turn.told_text) && turn.told_text.len() >= least;

    // A successor's forged text may name this turn.
    let is_excused =
        || turn.is_garbled || session.has_harm(&[Harm::Forgery], provider.life.began, provider.runtime.ended);
    session.view.judge(TEXT, turn.told_ended.min(provider.until), holds, is_excused, || {
        format!(
            "the provider of {} said {} in the turn {id}, and the caller got {}",
            session.name,
            quote(&turn.text),
            quote(&turn.told_text)
        )
    });
}

/// A piece of text at the end of a line that is skipped still reaches the caller.
fn judge_salvage(session: &Session, provider: &Provider) {
    let (view, life) = (session.view, provider.life);
    for &(at, line) in life.junk.iter().filter(|(at, _)| (provider.opened..=provider.broken).contains(at)) {
        let message = line.find('{').and_then(|start| serde_json::from_str::<Value>(&line[start..]).ok());
        let Some(message) = message.filter(|it| it["method"] == "item/agentMessage/delta") else { continue };
        let (params, due) = (&message["params"], view.settled(at));
        let is_read = provider.runtime.settings["sessions"]["junk"] != "fail"
            && params["threadId"] == *provider.thread()
            && due < provider.dismissed.min(provider.stopping).min(life.ended)
            && life.exchanges.iter().all(|it| it.at > due || it.replied < at);
        if is_read {
            let is_told =
                within(&session.notices, at, due).iter().any(|it| it.data["text"] == params["delta"]);
            let is_excused = || {
                session.has_harm(&[Harm::Wait, Harm::Error], life.began, due)
                    || session.has_harm(&[Harm::Forgery], life.began, at - 1)
            };
            view.judge(TEXT, due, is_told, is_excused, || {
                format!(
                    "the provider of {} wrote {} behind noise, and the caller did not get it",
                    session.name, params["delta"]
                )
            });
        }
    }
}

fn judge_ending(session: &Session, provider: &Provider, id: &str, turn: &Turn) {
    let (at, status) = (turn.told_ended, text(&turn.told["status"]));
    if at == NEVER {
        return;
    }
    let told = &turn.told["error"];
    let is_told = |ending: &Value| {
        status == ending["status"].as_str().unwrap_or("completed")
            && is_relayed(&ending["error"]["message"], told)
    };
    let is_as_said = turn.completed < at && is_told(turn.ending)
        || !turn.early_ending.is_null() && is_told(turn.early_ending);
    let is_cut_off = turn.completed >= provider.heard
        && match status {
            "failed" => provider.faulty < at && told.is_string(),
            "interrupted" => provider.stopping.min(provider.dismissed) < session.view.settled(at),
            _ => false,
        };
    let was_looked_up = turn.completed > at
        && provider.exchanges("thread/read").any(|read| {
            let thread = &read.result["thread"];
            let is_active = thread["status"]["type"] == "active"
                && thread["turns"][0]["status"].as_str().is_none_or(|it| it == "inProgress");
            let listed = items(&thread["turns"]).iter().find(|it| it["id"] == id);
            let is_as_listed = listed.is_none_or(|it| it["status"] == status || it["status"] == "inProgress");
            turn.told_started < read.at && read.replied < at && !is_active && is_as_listed
        });
    // An echo that came ahead of its prompt may have been read only after it.
    let early_taker = || {
        let prompt = provider.exchanges("turn/start").find(|it| it.turn() == id)?;
        let echo = provider.notifications().find(|it| it.data["item"]["clientId"] == prompt.message())?;
        provider.turns.get(text(&echo.data["turnId"]))
    };
    let has_joined = || {
        taker_of(provider, id)
            .or_else(early_taker)
            .is_some_and(|taker| taker.told_ended < at && taker.told["status"] == status)
    };
    let holds = is_as_said || is_cut_off || was_looked_up || has_joined();
    session.view.judge(
        ENDING,
        at,
        holds,
        || is_forged(session, provider),
        || {
            let truth = if turn.completed < at {
                format!("ended it as {}", show(turn.ending))
            } else {
                "had not ended it".to_owned()
            };
            format!("the caller was told {}, but the provider {truth}", show(turn.told))
        },
    );
}

/// The other turn that took up the prompt for which a reply named the turn `id`.
pub(super) fn taker_of<'b, 'a>(provider: &'b Provider<'a>, id: &str) -> Option<&'b Turn<'a>> {
    let prompt = provider.exchanges("turn/start").find(|prompt| prompt.turn() == id)?;
    provider.turns.get(provider.echo(prompt).filter(|(_, taker)| *taker != id)?.1)
}

fn judge_relay(session: &Session, provider: &Provider) {
    let (view, name, at) = (session.view, session.name, provider.until.min(session.view.shutdown));
    for (id, turn) in &provider.turns {
        let is_unannounced = turn.announced == NEVER && turn.told_started != NEVER;
        let completed = is_unannounced
            .then(|| taker_of(provider, id).filter(|taker| taker.announced != NEVER))
            .flatten()
            .map_or(turn.completed, |taker| taker.completed.min(turn.completed));
        if turn.told_started != NEVER {
            view.judge(
                RELAYED,
                at,
                turn.mentioned < turn.told_started,
                || is_forged(session, provider),
                || {
                    format!(
                        "the caller was told of the turn {id} of {name}, which its provider had not named"
                    )
                },
            );
        }
        if turn.announced < provider.heard && !id.is_empty() {
            view.require(RELAYED, at, turn.told_started != NEVER, || {
                format!("the caller never heard that the turn {id} of {name} started")
            });
        }
        if completed < provider.heard && turn.told_started != NEVER {
            // The last words of a provider that has ended may wait for its pipes to drain.
            let due = if provider.heard == provider.life.ended { NEVER } else { provider.heard };
            view.require(RELAYED, at, turn.told_ended < due, || {
                format!("the provider of {name} is done with the turn {id}, and the caller was not told")
            });
        }
    }
    let told = within(&session.notices, provider.life.began, provider.runtime.ended);
    for Said { at: said, name: method, data } in
        provider.notifications().take_while(|it| it.at < provider.heard)
    {
        let later = within(told, said, NEVER);
        let holds = match method {
            "error" => later.iter().any(|it| {
                it.name == "turn/error"
                    && it.data["turn"] == data["turnId"]
                    && it.data["will_retry"] == (data["willRetry"] == true)
                    && is_relayed(&data["error"]["message"], &it.data["error"])
            }),
            "message/undelivered" => later.iter().any(|it| {
                it.name == "prompt/undelivered"
                    && it.data["message"] == data["clientUserMessageId"]
                    && it.data["maybe_delivered"] == (data["maybeDelivered"] == true)
            }),
            "thread/status/changed" if data["status"]["type"] != "active" => {
                let due = view.after(said, IDLE_GRACE);
                let is_open = |turn: &Turn| turn.is_open_for_caller(said, due);
                let is_silent = within(&provider.life.output, said + 1, due).is_empty();
                // Notifications wait behind the reply to a prompt.
                let has_asked = || {
                    let mut open =
                        provider.life.exchanges.iter().filter(|it| it.at < due && it.replied > said);
                    open.any(|it| it.method.starts_with("thread/") || it.is_prompt())
                };
                !is_silent
                    || due >= provider.broken
                    || !provider.turns.values().any(is_open)
                    || has_asked()
                    || session.is_hindered(said, due)
            }
            _ => continue,
        };
        view.require(RELAYED, at, holds, || {
            format!("the provider of {name} sent {method} {}, and nothing came of it", show(data))
        });
    }
}

fn was_sent(provider: &Provider, turn: &str, from: usize, to: usize) -> bool {
    provider.exchanges("turn/interrupt").any(|it| it.params["turnId"] == turn && (from..to).contains(&it.at))
}

fn judge_interrupts(session: &Session, provider: &Provider) {
    let (view, name) = (session.view, session.name);
    let sent = Vec::from_iter(provider.exchanges("turn/interrupt"));

    // A prompt that is pending may still be launching this provider.
    let concerns_it = |call: &Call| provider.opened < call.ended || call.result["status"] == "pending";
    for call in session
        .calls(&["interrupt"])
        .filter(|call| call.is_ok() && concerns_it(call) && call.ended < provider.broken)
    {
        let has_prompt = || {
            session
                .calls(&["prompt"])
                .any(|it| it.races(call) || it.asked < call.ended && it.result["turn"].is_null())
        };
        let is_so = match text(&call.result["status"]) {
            "sent" => session
                .providers
                .iter()
                .any(|it| it.exchanges("turn/interrupt").any(|sent| call.spans(sent.at))),
            "pending" => has_prompt(),
            _ => {
                let is_starting = |it: &Exchange| it.at < call.asked && call.ended < it.replied;
                !provider.exchanges("turn/start").any(is_starting)
                    || provider
                        .turns
                        .values()
                        .any(|it| it.told_started < call.ended && it.told_ended > call.asked)
            }
        };
        view.require(INTERRUPT, call.ended, is_so, || {
            format!("{call} gave {}, which does not fit what {name} had to interrupt", call.result)
        });
        let mut open =
            provider.turns.iter().filter(|(_, turn)| turn.is_open_for_caller(call.asked, call.ended));
        if let Some((id, _)) = open.next().filter(|_| provider.opened < call.asked) {
            let own = || sent.iter().filter(|it| call.spans(it.at));
            let is_running = |it: &&Exchange| {
                provider
                    .turns
                    .get(text(&it.params["turnId"]))
                    .is_some_and(|turn| turn.told_ended > call.asked)
            };
            let is_accepted = own().all(|it| it.is_accepted() && it.replied < call.ended);
            let is_refused = own().all(|it| it.is_refused() && it.replied < call.ended)
                && provider.turns.values().all(|it| {
                    !call.spans(it.completed)
                        && !(call.asked..view.settled(call.ended)).contains(&it.told_ended)
                });
            let is_sent = call.result["status"] == "sent";
            let holds = own().any(is_running)
                && if is_sent {
                    !is_refused || session.is_hindered(call.asked, view.settled(call.ended))
                } else {
                    !is_accepted
                };
            view.require(INTERRUPT, call.ended, holds, || {
                format!("{call} gave {}, which is not what became of the turn {id} of {name}", call.result)
            });
            continue;
        }
        // The prompt was with the provider for the whole of the interrupt, or the interrupt said that it would wait for it.
        let only_prompt =
            Some(Vec::from_iter(session.calls(&["prompt"]).filter(|prompt| prompt.races(call))))
                .filter(|it| it.len() == 1);
        let has_queue = session.calls(&["prompt"]).any(|prompt| prompt.result["status"] == "queued");
        let is_awaited = |at: usize| {
            call.result["status"] == "pending"
                && !has_queue
                && only_prompt.as_ref().is_some_and(|it| view.events[at].actor.as_deref() == Some(it[0].id))
        };
        for start in provider.exchanges("turn/start").filter(|it| {
            it.is_accepted() && ((it.at < call.asked && call.ended < it.replied) || is_awaited(it.at))
        }) {
            let due = view.settled(start.replied);
            view.judge(INTERRUPT, due, was_sent(provider, start.turn(), start.replied, due), || due > provider.broken || session.is_hindered(start.replied, due), || {
                format!("{call} came while a prompt of {name} was starting, and its turn {} was not interrupted", start.turn())
            });
        }
    }
}

/// Each interrupt that a provider gets was asked for, and one that came too early is sent again.
fn judge_sent_interrupts(session: &Session, provider: &Provider) {
    let (view, name) = (session.view, session.name);
    for interrupt in provider.exchanges("turn/interrupt") {
        let id = text(&interrupt.params["turnId"]);
        let turn = provider.turns.get(id);
        if let Some(turn) = turn.filter(|turn| {
            interrupt.is_refused() && interrupt.at < turn.announced && turn.announced < provider.heard
        }) {
            // The announcement is held back until the reply to a steer that is under way.
            let steers = provider.exchanges("turn/steer").filter(|it| it.at < view.settled(turn.announced));
            let due = view
                .settled(steers.map(|it| it.replied).fold(turn.announced.max(interrupt.replied), usize::max));
            let is_moot = || {
                turn.completed < due
                    || due > provider.broken
                    || view.elapsed(interrupt.at, due) >= provider.reply_timeout()
                    || session.is_hindered(interrupt.at, due)
            };
            view.judge(INTERRUPT, due, was_sent(provider, id, turn.announced, due), is_moot, || {
                format!("the turn {id} of {name} refused an interrupt before it began, and got no other")
            });
        }
        let start =
            provider.exchanges("turn/start").find(|start| start.turn() == id).map_or(NEVER, |start| start.at);
        let began =
            start.min(turn.map_or(NEVER, |turn| turn.announced.min(turn.told_started))).min(interrupt.at);
        let prompt = session
            .calls(&["prompt"])
            .find(|prompt| prompt.spans(began) && prompt.result["status"] != "queued");
        let since = prompt.map_or(view.instant(began), |prompt| prompt.asked);
        let mut heard =
            within(&provider.life.output, began, view.instant(interrupt.at).saturating_sub(1)).iter();
        let quiet_since = heard.rfind(|it| !it.name.is_empty()).map_or(began, |it| it.at);
        let is_told = || {
            session.notices("turn/error").any(|it| it.data["turn"] == id && it.at > quiet_since)
                || provider.runtime.ended < view.settled(interrupt.at)
        };
        let is_silent = view.elapsed(quiet_since, interrupt.at)
            >= provider.runtime.duration("sessions", "turn_silence", 3_600_000)
            && is_told();
        let holds = is_silent || session.calls(&["interrupt"]).any(|call| call.overlaps(since, interrupt.at));
        view.judge(
            UNASKED,
            interrupt.at,
            holds,
            || session.is_hindered(since, interrupt.at),
            || {
                format!(
                    "the turn {id} of {name} was interrupted, and nobody had asked for that since its prompt"
                )
            },
        );
    }
}
