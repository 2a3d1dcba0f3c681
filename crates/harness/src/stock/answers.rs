//! Every request is answered once. For a prompt, that is the rule Live.

use super::history::{History, Life, Request};
use super::ruling::Ruling;
use crate::host_rule::HostRule;
use crate::subject::stock::ANSWERED;
use sessim_world::trace::EventKind;
use sessim_world::units::show_duration;

pub(super) fn judge(history: &History, ruling: &mut Ruling) {
    for request in &history.requests {
        let rule = if request.prompt.is_some() { HostRule::Live.to_string() } else { ANSWERED.to_owned() };
        let server = &history.lives[&request.served_by];
        let in_time = |at: &usize| history.shutdown.is_none_or(|shutdown| *at < shutdown);
        match request.replies[..] {
            _ if server.tampered.is_some() => ruling.excuse(rule),
            [_, again, ..] => {
                ruling.judge(rule, again, Some(format!("{} was answered twice", request.name())))
            }
            [reply] if in_time(&reply) => ruling.judge(rule, reply, None),
            _ => match silence(history, request, server) {
                Some((at, complaint)) => ruling.judge(rule, at, Some(complaint)),
                None => ruling.excuse(rule),
            },
        }
    }
}

/// The complaint about an unanswered request. `None` if the subject could not have answered it.
fn silence(history: &History, request: &Request, server: &Life) -> Option<(usize, String)> {
    let (shutdown, events) = (history.shutdown?, history.events);
    if let Some((ended, status)) = server.ended.filter(|(ended, _)| *ended < shutdown) {
        // The subject may have been exiting, after a request to stop.
        let mut just_now = events[..ended].iter().rev().take_while(|event| event.at == events[ended].at);
        let was_leaving =
            status.success() && just_now.any(|event| matches!(event.kind, EventKind::Reply { .. }));
        let is_own_doing =
            status.code.is_some() && !was_leaving && !history.is_disturbed(server.began..=ended);
        let complaint =
            format!("{} ended with {status} before it answered {}", server.label.name, request.name());
        return is_own_doing.then_some((ended, complaint));
    }
    if is_rightly_waiting(history, server, shutdown) {
        return None;
    }
    let mut helpers =
        history.lives.values().filter(|life| life.root == server.root && life.label != server.label);
    let death =
        helpers.rfind(|life| life.ended.is_some_and(|(ended, _)| (request.asked..shutdown).contains(&ended)));
    let though = match death.and_then(|life| Some((life, life.ended?.1))) {
        Some((life, status)) => format!("{} ended with {status}", life.label.name),
        None => "faults have stopped".to_owned(),
    };
    let waited = show_duration(events[shutdown].at - events[request.asked].at);
    Some((shutdown, format!("{} hangs: it has no answer after {waited}, though {though}", request.name())))
}

/// Whether the subject is waiting for a process that is alive and silent, which it cannot tell from a slow one.
pub(super) fn is_rightly_waiting(history: &History, server: &Life, now: usize) -> bool {
    let is_silent = |life: &Life| {
        life.tampered.is_some()
            || (life.has_had_input && history.is_played_by_the_scenario(life))
            || history.turns.iter().any(|turn| turn.process == life.label.id && turn.ended.is_none())
    };
    !server.callbacks.is_empty()
        || history.lives.values().any(|life| life.is_alive_at(now) && is_silent(life))
}
