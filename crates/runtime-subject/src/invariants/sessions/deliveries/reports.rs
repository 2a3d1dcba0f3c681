//! What the caller is told of a prompt's fate is so, and is told once and in time.

use super::{ACCOUNTED, Deliveries, Message, REPEATED, SENT, UNDELIVERED};
use crate::invariants::sessions::session::Provider;
use crate::invariants::view::{Call, Exchange, Harm, NEVER, Said, items, show};

impl Deliveries<'_, '_> {
    pub(super) fn judge_report(&self, message: &Message, report: &Said) {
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
        let is_passed_on = session.is_passed_on(report);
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

    /// Doubt needs a provider that may have the prompt. It is told once, and bars the id from then on.
    pub(super) fn judge_doubt(&self, id: &str, message: &Message, report: &Said) {
        let (session, view) = (self.session, self.session.view);
        let Some(runtime) = view.runtime_at(report.at).filter(|_| !session.is_passed_on(report)) else {
            return;
        };
        let calls = || message.calls.iter().chain(&self.nameless).filter(|it| it.asked < report.at);
        let since = calls().map(|it| it.asked).min().unwrap_or(0);
        let last = message.sendings.iter().rfind(|(_, it)| it.at < report.at);
        // The proxy keeps a steer for its successor.
        let is_with_proxy = last.is_some_and(|(provider, it)| {
            !provider.is_codex() && it.method == "turn/steer" && it.is_accepted()
        });
        let is_repeat = |it: &&Said| {
            it.name == report.name
                && (runtime.began..report.at).contains(&it.at)
                && !calls().any(|call| call.ended > it.at)
        };
        let is_in_doubt = report.data["maybe_delivered"] == true;
        // A write that is cut off at its newline shows as no frame.
        let may_be_had = last.is_some_and(|(_, it)| {
            !it.is_refused()
                || session
                    .providers
                    .iter()
                    .any(|provider| provider.broken < it.replied && it.at < provider.until)
        });
        let holds = !message.reports.iter().any(is_repeat) && (!is_in_doubt || may_be_had);
        view.judge(
            UNDELIVERED,
            report.at,
            holds,
            || session.is_hindered(since, report.at),
            || format!("the caller was told {} again, or though no provider can have it", show(report.data)),
        );
        let due = view.settled(report.at);
        for call in message
            .calls
            .iter()
            .filter(|it| is_in_doubt && !is_with_proxy && it.asked > due && it.is_answered())
        {
            view.judge(
                REPEATED,
                call.ended,
                !call.is_ok(),
                || session.is_hindered(since, call.ended),
                || {
                    format!(
                        "{call} gave {}, though {id} had been reported as maybe delivered",
                        show(call.result)
                    )
                },
            );
        }
    }

    /// A steer in the proxy's queue is given up by a stop, and not once a successor is done with it.
    pub(super) fn judge_proxy_steer(&self, message: &Message, provider: &Provider, sending: &Exchange) {
        let (session, view, life) = (self.session, self.session.view, provider.life);
        let is_passed_on = message.reports.iter().any(|it| session.is_passed_on(it));
        if provider.is_codex()
            || sending.method != "turn/steer"
            || !sending.is_accepted()
            || is_passed_on
            || message.sendings.len() > 1
        {
            return;
        }
        let (reported, echo) = (message.reported(sending.at), provider.echo(sending));
        let (id, name) = (sending.message(), session.name);
        let heirs = || session.providers.iter().filter(|it| it.life.began > life.began);
        if reported < provider.runtime.ended {
            let is_done = |heir: &Provider| {
                heir.echo(sending).is_some_and(|(at, _)| at < heir.heard)
                    || !heir
                        .turns
                        .values()
                        .any(|it| it.mentioned <= heir.opened && it.completed >= heir.heard)
            };
            let is_taken_over =
                heirs().any(|it| view.settled(it.opened) < it.broken.min(reported) && is_done(it));
            let holds = !is_taken_over && echo.is_none_or(|(at, _)| at >= provider.heard);
            view.judge(
                UNDELIVERED,
                reported,
                holds,
                || session.is_hindered(sending.at, reported),
                || format!("{id} of {name} was reported undelivered, though a proxy had taken it on"),
            );
        }
        let accepted = view.settled(sending.replied);
        let is_replaying = |heir: &Provider, stop: &Call| {
            stop.ended < heir.until.min(provider.runtime.ended)
                && heir.echo(sending).is_none()
                && heir.turns.len() == 1
                && heir.turns.values().all(|it| {
                    it.announced < heir.opened && it.completed == NEVER && it.told_ended > stop.asked
                })
        };
        let stop = session.calls(&["stop-session"]).find(|it| {
            it.is_ok()
                && it.asked >= accepted
                && (it.ended < provider.until || heirs().next().is_some_and(|heir| is_replaying(heir, it)))
        });
        if let Some(stop) = stop.filter(|_| {
            echo.is_none() && accepted <= provider.broken && !items(&sending.params["input"]).is_empty()
        }) {
            view.judge(ACCOUNTED, stop.ended, reported < stop.ended, || session.is_hindered(sending.at, stop.ended), || {
            format!("{id} of {name} waited in the proxy when {stop} came, and was not reported undelivered")
        });
        }
    }

    /// A prompt in doubt is reported before its request fails, and a steer that Codex lost before its turn ends.
    pub(super) fn judge_promptness(&self, message: &Message, provider: &Provider, sending: &Exchange) {
        let (session, view) = (self.session, self.session.view);
        let is_unheard = provider.is_codex()
            && sending.method == "turn/steer"
            && sending.is_accepted()
            && !items(&sending.params["input"]).is_empty()
            && !provider.may_seem_echoed(view, sending);
        let names_no_turn =
            sending.method == "turn/start" && sending.is_accepted() && sending.turn().is_empty();
        let due = if is_unheard {
            provider.turns.get(sending.turn()).map(|it| it.told_ended).filter(|it| *it > sending.replied)
        } else {
            let actor = view.events[sending.at].actor.as_deref();
            let call = session
                .calls(&["prompt"])
                .find(|it| Some(it.id) == actor && it.spans(sending.at) && it.is_answered());
            call.filter(|_| sending.replied == NEVER || names_no_turn).map(|it| it.ended)
        };
        let Some(due) = due.filter(|it| *it != NEVER) else { return };
        view.judge(
            ACCOUNTED,
            due,
            message.reported(sending.at) < due,
            || session.is_hindered(sending.at, due),
            || {
                format!(
                    "{} of {} may be lost, and the caller was not told in time",
                    sending.message(),
                    session.name
                )
            },
        );
    }
}
