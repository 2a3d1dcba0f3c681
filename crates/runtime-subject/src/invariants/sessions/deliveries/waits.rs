//! A queued prompt waits no longer than it must.

use super::{ACCOUNTED, Deliveries, MOVING, Wait};
use crate::invariants::sessions::session::Provider;
use crate::invariants::view::{Exchange, Harm, NEVER, REST};
use std::time::Duration;

const RESTORE_GRACE: Duration = Duration::from_secs(5);

impl<'a> Deliveries<'_, 'a> {
    pub(super) fn judge_wait(&self, wait: &Wait<'a>) {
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

    /// A provider is started unasked only for a prompt that waits, and for one in the proxy's queue only after a pause.
    pub(super) fn judge_unasked_launches(&self) {
        let (session, view) = (self.session, self.session.view);
        // The recovery of a lease starts providers too.
        let is_inherited =
            |it: &Provider| it.is_codex() && session.calls.iter().any(|call| call.asked < it.runtime.began);
        let unasked = session
            .providers
            .iter()
            .filter(|it| it.life.actor.is_none() && session.is_plain() && !is_inherited(it));
        for at in unasked.map(|it| it.life.began) {
            let has_steer = |it: &Provider| {
                it.exchanges("turn/steer").any(Exchange::is_accepted)
                    && !it.is_codex()
                    && view.elapsed(it.faulty, at) >= RESTORE_GRACE
            };
            let holds = self.waits.iter().any(|it| it.call.asked < at && it.earliest > view.instant(at))
                || session.providers.iter().any(has_steer);
            view.judge(
                MOVING,
                at,
                holds,
                || session.is_hindered(0, at),
                || {
                    format!(
                        "a provider was started for {}, though nobody asked and no prompt was due",
                        session.name
                    )
                },
            );
        }
    }

    /// The queue moves as soon as a turn ends or a provider has the thread open, and a lost provider is replaced.
    pub(super) fn judge_pace(&self, wait: &Wait<'a>) {
        let (session, view, call) = (self.session, self.session.view, wait.call);
        let is_excused = |at: usize, due: usize| {
            session.has_harm(&[Harm::Error, Harm::Wait, Harm::Forgery], call.asked, due)
                || session.is_hindered(at, due)
        };
        let is_waiting = |at: &usize| (call.ended..wait.earliest).contains(at) && session.is_plain();
        for provider in &session.providers {
            let ends = provider.turns.values().map(|it| it.told_ended);
            for at in ends.chain([provider.opened, call.ended]).filter(is_waiting) {
                let due = view.settled(at);
                if provider.opened > at || due >= provider.broken {
                    continue;
                }
                let holds = wait.earliest < due
                    || provider.turns.values().any(|it| it.told_started < due && due <= it.told_ended)
                    || provider.life.exchanges.iter().any(|it| it.at < due && due <= it.replied);
                view.judge(
                    MOVING,
                    due,
                    holds,
                    || is_excused(at, due),
                    || format!("{call} stays queued, though the provider of {} is free", session.name),
                );
            }
        }
        for at in session.notices("session/closed").map(|it| it.at).filter(is_waiting) {
            let Some(runtime) = view.runtime_at(at) else { continue };
            let stop = runtime.duration("sessions", "stop_grace", 2000) + Duration::from_secs(1);
            let due = view.after(at, stop);
            let is_replaced =
                session.providers.iter().any(|it| (view.instant(at)..due).contains(&it.life.began));
            if due < view.shutdown {
                view.judge(
                    MOVING,
                    due,
                    is_replaced || wait.earliest < due,
                    || is_excused(at, due),
                    || {
                        format!(
                            "{call} is queued, and the lost provider of {} was not replaced",
                            session.name
                        )
                    },
                );
            }
        }
    }
}
