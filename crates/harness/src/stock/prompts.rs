//! Faithful, Honest, Apart and Lasting: each prompt's answer, against what the fake's model heard and said.

use super::history::{History, Request, Turn};
use super::reply::Reply;
use super::ruling::Ruling;
use crate::host_rule::HostRule::{Apart, Faithful, Honest, Lasting};
use serde_json::Value;
use sessim_fakes::model::testimony::{Ending, TEXT_SIZE_MAX};
use sessim_wire::text::brief;
use sessim_world::trace::EventKind;
use std::time::Duration;

/// A shorter text may turn up by chance.
const DISTINCT_LENGTH: usize = 8;
/// A prompt that took this long may have met a timeout of the subject's.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);

/// One prompt.
struct Case<'a> {
    history: &'a History<'a>,
    request: &'a Request<'a>,
    text: &'a str,
    session: Option<&'a Value>,
    /// Its reply, or the end of the trace.
    until: usize,
    /// The requests to the model that contained this prompt while it was open.
    turns: Vec<&'a Turn<'a>>,
}

pub(super) fn judge(history: &History, ruling: &mut Ruling) {
    let cases = Vec::from_iter(history.requests.iter().filter_map(|request| Case::new(history, request)));
    for case in &cases {
        let Some(outcome) = case.outcome() else { continue };
        let others = Vec::from_iter(cases.iter().filter(|other| other.request.asked != case.request.asked));
        if !case.can_be_told_from(&others) || case.was_tampered_with() {
            [Faithful, Honest].into_iter().for_each(|rule| ruling.excuse(rule));
            continue;
        }
        let reply = outcome.ok().map(|result| Reply::new(result, case.notices()));
        match (&reply, outcome) {
            _ if case.may_have_been_steered(&others) => ruling.excuse(Faithful),
            (Some(reply), Ok(result)) => case.judge_success(reply, result, &others, ruling),
            (_, Ok(error) | Err(error)) => case.judge_failure(error, ruling),
        }
        if case.session.is_some() && !case.turns.is_empty() && case.text.len() >= DISTINCT_LENGTH {
            ruling.judge(Apart, case.until, case.leak(reply.as_ref(), &others));
            case.judge_memory(&others, ruling);
        }
    }
}

fn quote(text: &str) -> String {
    brief(&text.into(), 100)
}

impl<'a> Case<'a> {
    fn new(history: &'a History<'a>, request: &'a Request<'a>) -> Option<Self> {
        let prompt = request.prompt?;
        let text = request.params[&prompt.text].as_str()?.trim();
        let session = prompt.session.as_ref().and_then(|key| request.params.get(key));
        let life = history.lives[&request.served_by].ended.map_or(history.events.len(), |(ended, _)| ended);
        let until = request.replies.first().copied().unwrap_or(life);
        // A subject may wrap the prompt in JSON of its own.
        let escaped = Value::from(text).to_string();
        let holds_it = |turn: &&Turn| turn.prompt.contains(text) || turn.prompt.contains(&escaped);
        let turns = history.turns.iter().filter(|turn| (request.asked..until).contains(&turn.began));
        Some(Self { history, request, text, session, until, turns: turns.filter(holds_it).collect() })
    }

    fn outcome(&self) -> Option<Result<&'a Value, &'a Value>> {
        let EventKind::Reply { result, error, .. } = &self.history.events.get(self.until)?.kind else {
            return None;
        };
        Some(error.as_deref().map_or(Ok(result.as_deref().unwrap_or(&Value::Null)), Err))
    }

    fn notices(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.history.events[self.request.asked..self.until].iter().filter_map(|event| match &event.kind {
            EventKind::Notice { params, .. } => Some(&**params),
            _ => None,
        })
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.request.asked < other.until && other.request.asked < self.until
    }

    fn resembles(&self, other: &Self) -> bool {
        self.text.contains(other.text) || other.text.contains(self.text)
    }

    /// A command such as `/help` may never be meant for the model.
    fn can_be_told_from(&self, others: &[&Self]) -> bool {
        (1..TEXT_SIZE_MAX).contains(&self.text.len())
            && !self.text.starts_with('/')
            && !others.iter().any(|other| self.overlaps(other) && self.resembles(other))
    }

    /// Whether the subject may have been told something that no model said.
    fn was_tampered_with(&self) -> bool {
        self.history.lives.values().any(|life| {
            let is_played = life.has_had_input && self.history.is_played_by_the_scenario(life);
            life.began < self.until
                && life.ended.is_none_or(|(ended, _)| ended > self.request.asked)
                && (life.tampered.is_some_and(|at| at < self.until) || (is_played && self.turns.is_empty()))
        })
    }

    /// Whether a request that is no prompt, such as a cancel or a reset, may have acted on this session since then.
    fn has_had_other_requests(&self, since: usize) -> bool {
        let key = self.request.prompt.and_then(|prompt| prompt.session.as_ref());
        self.history.requests.iter().any(|other| {
            other.prompt.is_none()
                && other.asked < self.until
                && other.replies.first().is_none_or(|reply| *reply > since)
                && key
                    .and_then(|key| other.params.get(key))
                    .is_none_or(|session| Some(session) == self.session)
        })
    }

    /// A provider may fold a prompt into the turn that is running, and the subject may refuse or cancel one.
    fn may_have_been_steered(&self, others: &[&Self]) -> bool {
        let was_running = |turn: &&Turn| {
            let is_open = turn.ended.is_none_or(|(ended, _)| ended > self.request.asked);
            is_open && self.history.lives[&turn.process].is_alive_at(self.request.asked)
        };
        let is_rival = |other: &&Self| {
            other.session == self.session
                && (self.overlaps(other) || (other.until < self.until && other.turns.iter().any(was_running)))
        };
        others.iter().any(is_rival) || self.has_had_other_requests(self.request.asked)
    }

    fn ending_of(&self, turn: &Turn) -> Option<Ending> {
        turn.ended.filter(|(ended, _)| *ended < self.until).map(|(_, ending)| ending)
    }

    fn replies_of_the_model(&self) -> impl Iterator<Item = &'a str> {
        let finished = self.turns.iter().filter(|turn| self.ending_of(turn) == Some(Ending::Done));
        finished.map(|turn| turn.said.trim())
    }

    fn is_disturbed(&self) -> bool {
        let during = self.request.asked..=self.until;
        let mut endings = self.history.lives.values().filter_map(|life| life.ended);
        endings.any(|(ended, status)| during.contains(&ended) && status.code.is_some_and(|code| code != 0))
            || self.history.is_disturbed(during)
    }

    fn judge_success(&self, reply: &Reply, result: &Value, others: &[&Self], ruling: &mut Ruling) {
        let (name, at, got) = (self.request.name(), self.until, brief(result, 200));
        if let Some(said) = self.replies_of_the_model().find(|said| reply.holds(said)) {
            let is_repeated = (DISTINCT_LENGTH..TEXT_SIZE_MAX / 2).contains(&said.len())
                && self.turns.iter().filter(|turn| turn.said.contains(said)).count() == 1
                && !self.text.contains(said)
                && !others.iter().flat_map(|other| &other.turns).any(|turn| turn.said.contains(said))
                && reply.repeats(said);
            let repeated = is_repeated.then(|| format!("{name} gave the reply more than once: {got}"));
            ruling.judge(Honest, at, None);
            return ruling.judge(Faithful, at, repeated.or_else(|| self.resending()));
        }
        let is_mixed = reply.has_notices() && others.iter().any(|other| self.overlaps(other));
        let (rule, fact) = match self.turns.last().map(|turn| (turn, self.ending_of(turn))) {
            _ if is_mixed || reply.tells_of_trouble() => return ruling.excuse(Faithful),
            // A refused permission ends a turn there, and a limit leaves a reply that may be all there is.
            Some((_, Some(Ending::Stopped))) => return ruling.excuse(Faithful),
            Some((_, Some(Ending::Call))) if !self.is_disturbed() => return ruling.excuse(Faithful),
            Some((turn, Some(Ending::Done))) => {
                let rule = if self.is_disturbed() { Honest } else { Faithful };
                (rule, format!("that lacks the model's reply, {}", quote(turn.said)))
            }
            Some((_, Some(Ending::Failed))) => (Honest, "the turn failed".to_owned()),
            Some(_) => (Honest, "the model had not finished".to_owned()),
            None => {
                let rule = if self.history.is_disturbed(0..=at) { Honest } else { Faithful };
                (rule, format!("the model never got {} whole", quote(self.text)))
            }
        };
        ruling.judge(rule, at, Some(format!("{name} succeeded with {got}, but {fact}")));
    }

    /// A subject may quote the prompt elsewhere, say to get a title, and may try again after trouble.
    fn resending(&self) -> Option<String> {
        let done =
            Vec::from_iter(self.turns.iter().filter(|turn| self.ending_of(turn) == Some(Ending::Done)));
        let is_resent =
            (1..done.len()).any(|at| done[..at].iter().any(|first| first.prompt == done[at].prompt));
        (is_resent && self.was_calm()).then(|| format!("the model got {} twice", quote(self.text)))
    }

    fn was_calm(&self) -> bool {
        let events = self.history.events;
        !self.is_disturbed() && events[self.until].at - events[self.request.asked].at < SHORTEST_TIMEOUT
    }

    fn judge_failure(&self, error: &Value, ruling: &mut Ruling) {
        let has_succeeded =
            |turn: &&Turn| self.ending_of(turn) == Some(Ending::Done) && !turn.said.trim().is_empty();
        if self.turns.is_empty() {
            return ruling.excuse(Faithful);
        }
        ruling.judge(Honest, self.until, None);
        if self.turns.iter().all(has_succeeded) && self.was_calm() {
            let complaint =
                format!("the turn succeeded, but {} failed with {}", self.request.name(), brief(error, 200));
            ruling.judge(Faithful, self.until, Some(complaint));
        } else {
            ruling.excuse(Faithful);
        }
    }

    fn was_told(&self, text: &str) -> bool {
        let mut heard = self.turns.iter().flat_map(|turn| turn.earlier.iter().chain([&turn.prompt]));
        let escaped = Value::from(text).to_string();
        heard.any(|heard| heard.contains(text) || heard.contains(&escaped))
    }

    fn leak(&self, reply: Option<&Reply>, others: &[&Self]) -> Option<String> {
        let (ours, theirs): (Vec<&Self>, Vec<&Self>) =
            others.iter().partition(|it| it.session == self.session);
        let ours = || ours.iter().copied().chain([self]);
        let is_only_theirs = |text: &&str| {
            text.len() >= DISTINCT_LENGTH
                && !ours().any(|it| {
                    it.text.contains(*text) || it.turns.iter().any(|turn| turn.said.contains(*text))
                })
        };
        let (name, own) = (self.request.name(), self.session?);
        theirs.iter().find_map(|other| {
            let session = other.session?;
            if is_only_theirs(&other.text) && self.was_told(other.text) {
                return Some(format!("the model got {name} of {own} in the conversation of {session}"));
            }
            let text = other
                .replies_of_the_model()
                .filter(is_only_theirs)
                .find(|said| reply.is_some_and(|reply| reply.result_holds(said)))?;
            Some(format!("{name} of {own} got {}, which was said to {session}", quote(text)))
        })
    }

    /// The session's latest prompt that succeeded must be in the conversation that the model gets.
    fn judge_memory(&self, others: &[&Self], ruling: &mut Ruling) {
        let in_session = || others.iter().filter(|other| other.session == self.session);
        let has_succeeded = |other: &&&Self| {
            other.until < self.request.asked
                && other.outcome().is_some_and(|outcome| outcome.is_ok())
                && other.replies_of_the_model().next().is_some()
        };
        let Some(earlier) = in_session().rfind(has_succeeded) else { return };
        let since = earlier.request.asked;
        let has_restarted = earlier.request.served_by != self.request.served_by;
        // A subject may fail once to say that the provider has no record of the session, and then start anew.
        let has_failed = |other: &&Self| {
            (since..self.request.asked).contains(&other.request.asked)
                && other.turns.is_empty()
                && other.outcome().is_some_and(|outcome| outcome.is_err())
        };
        let is_excused = (has_restarted && !self.request.prompt.is_some_and(|prompt| prompt.is_stored))
            || self.history.power_losses.iter().any(|at| (since..self.until).contains(at))
            || self.has_had_other_requests(since)
            || earlier.is_disturbed()
            || earlier.was_tampered_with()
            || in_session()
                .any(|other| has_failed(other) || (other.request.asked != since && other.overlaps(earlier)))
            || self.turns.iter().any(|turn| !turn.is_whole);
        match self.was_told(earlier.text) {
            true => ruling.judge(Lasting, self.until, None),
            false if is_excused => ruling.excuse(Lasting),
            false => {
                let (name, lost) = (self.request.name(), quote(earlier.text));
                let complaint = format!(
                    "the model got {name} in a conversation that lacks the session's earlier prompt {lost}"
                );
                ruling.judge(Lasting, self.until, Some(complaint));
            }
        }
    }
}
