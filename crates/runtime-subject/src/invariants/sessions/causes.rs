//! Each answer to a request about a session is one that the session's history allows.

use super::ahead::key_of;
use super::deliveries::Deliveries;
use super::misdeeds::is_flood;
use super::session::{Provider, REQUESTS, Session};
use crate::invariants::view::{Call, Exchange, Harm, NEVER, SESSIONS, Trouble, show, text};
use sessim_world::trace::EventKind;
use std::path::Path;

rules! {
    Model "MODEL-sessions" "A request about a session fails only for a cause, and a limit holds from both sides.";
    CAUSE "cause" "An error has its cause in the request, in what a provider did, in another request, or in a fault at that time.",
    LIMIT "limit" "A prompt past `prompt_limit` is refused, and so is a provider that passes `held_frames` or `held_size`, and a request that waits too long.",
}

/// More than a request adds to a prompt's input.
const ENVELOPE: usize = 512;

fn size_of(call: &Call) -> usize {
    call.params["text"].as_str().map_or_else(|| call.params["input"].to_string().len(), str::len)
}

fn is_malformed(call: &Call) -> bool {
    !(1..=80).contains(&call.session.len())
        || call.method == "prompt" && call.params["text"].is_null() == call.params["input"].is_null()
}

pub(super) fn judge(session: &Session, deliveries: &Deliveries) {
    let view = session.view;
    for call in session.calls(REQUESTS).filter(|it| it.is_answered()) {
        let holds = call.is_ok() || has_cause(session, deliveries, call);
        view.judge(
            CAUSE,
            call.ended,
            holds,
            || session.is_hindered(call.asked, call.ended),
            || {
                format!(
                    "{call} failed with {}, and nothing that happened gives a cause for that",
                    show(call.error)
                )
            },
        );
        judge_certain(session, call);
        judge_patience(session, call);
        if is_malformed(call) {
            view.require(CAUSE, call.ended, !call.is_ok(), || {
                format!("{call} was taken with {}", show(call.params))
            });
        }
        if call.method == "prompt" && call.is_ok() {
            let (size, limit) =
                (size_of(call), view.lives[call.runtime].size("sessions", "prompt_limit", 1 << 20));
            view.require(LIMIT, call.ended, size <= limit, || {
                format!("{call} has {size} bytes and was taken, with the limit at {limit}")
            });
        }
    }
    for life in session.providers.iter().map(|it| it.life) {
        let holds_back = |it: &&Exchange| {
            it.is_prompt() || matches!(it.method, "initialize" | "thread/start" | "thread/resume")
        };
        let answered = life.exchanges.iter().filter(holds_back).filter(|it| it.replied != NEVER);
        for exchange in answered.filter(|it| is_flood(view, life, it.at, it.replied)) {
            let actor = view.events[exchange.at].actor.as_deref();
            let is_used = session.calls(REQUESTS).any(|it| Some(it.id) == actor && it.is_ok());
            view.require(LIMIT, exchange.replied, !is_used || !session.is_plain(), || {
                format!(
                    "the provider of {} sent too many notifications ahead of a reply, which was still used",
                    session.name
                )
            });
        }
    }
}

/// A request gives up on an earlier one that is stuck in a write. A lease would have its own say first.
fn judge_patience(session: &Session, call: &Call) {
    let view = session.view;
    let limit = view.lives[call.runtime].duration("sessions", "reply_timeout", 30_000) * 4;
    let due = view.after(call.asked, limit);
    let is_record = |path: &str| path.contains("store/sessions/") && key_of(path) == session.name.as_bytes();
    let is_ahead = |at: usize| {
        at < call.asked
            && matches!(&view.events[at].kind, EventKind::Hold { site, .. } if is_record(&site.target))
    };
    let troubles = Vec::from_iter(view.troubles(SESSIONS, session.name, view.instant(call.asked), due));
    let is_stuck = |it: &&Trouble| {
        it.harm == Harm::Wait && it.operation == "rename" && it.to >= due && is_ahead(it.from)
    };
    if !troubles.is_empty()
        && troubles.iter().all(is_stuck)
        && call.is(&["open-session", "restore", "prompt"])
        && session.is_plain()
        && !session.providers.iter().any(Provider::is_codex)
    {
        view.require(LIMIT, due, call.ended < due, || {
            format!("{call} has waited for {limit:?}, and was not refused as busy")
        });
    }
}

/// What no fault makes right.
fn judge_certain(session: &Session, call: &Call) {
    let view = session.view;
    let limit = view.lives[call.runtime].duration("sessions", "reply_timeout", 30_000) * 4;
    let is_known = session.calls(&["open-session"]).any(|it| it.asked < call.ended);
    let complaint = match call.code() {
        "busy" if view.elapsed(call.asked, call.ended) < limit => Some("it had not waited long enough"),
        "" if !is_known => Some("no such session was ever opened"),
        "" if call.method == "open-session" && moves_thread(session, call, true) => {
            Some("its thread cannot move")
        }
        _ => None,
    };
    let is_excused = || !session.is_plain() || session.has_harm(&[Harm::Forgery], 0, call.ended);
    view.judge(CAUSE, call.ended, complaint.is_none(), is_excused, || {
        format!("{call} gave {}{}, though {}", show(call.result), call.code(), complaint.unwrap_or_default())
    });
}

/// Whether the request asks for another provider, or OpenCode for another workspace, than a thread began with.
/// If `is_told`, only the thread that the request gave counts.
fn moves_thread(session: &Session, call: &Call, is_told: bool) -> bool {
    let (kind, workspace) = (&call.params["provider"], call.params["workspace"].as_str());
    let starts =
        session.providers.iter().flat_map(|it| it.exchanges("thread/start").map(move |start| (it, start)));
    let mut starts = starts.filter(|(_, start)| start.replied < call.ended);
    let moves = |(provider, start): (&Provider, &Exchange)| {
        let is_elsewhere = |folder: &str| !Path::new(text(&start.params["cwd"])).ends_with(folder);
        kind.is_string() && (kind == "codex") != provider.is_codex()
            || !provider.is_codex()
                && workspace.is_some_and(|it| !(is_told && it.starts_with('.')) && is_elsewhere(it))
    };
    if is_told { starts.last().is_some_and(moves) } else { starts.any(moves) }
}

fn has_cause(session: &Session, deliveries: &Deliveries, call: &Call) -> bool {
    let (view, runtime) = (session.view, &session.view.lives[call.runtime]);
    let mut providers = session
        .providers
        .iter()
        .filter(|it| it.life.began < call.ended && it.drained(view).min(it.until) > call.asked);
    let timeout = runtime.duration("sessions", "reply_timeout", 30_000);
    let has_thread = || session.calls(&["open-session"]).any(|open| open.is_ok() && open.ended < call.asked);
    let has_setting = |key: &str| {
        ["codex", "opencode"]
            .iter()
            .any(|it| runtime.settings["sessions"]["providers"][it].get(key).is_some())
    };
    match call.code() {
        // The first kind is the parser's, which the declared parameters hold to account.
        "bad-request" => text(&call.error["message"]).starts_with(call.method) || is_malformed(call),
        "no-session" => !has_thread(),
        "too-large" => {
            size_of(call) > runtime.size("sessions", "prompt_limit", 1 << 20)
                || call.params.to_string().len() + ENVELOPE
                    > super::frame_limit(
                        &runtime.settings["sessions"],
                        session.providers.last().map_or("", |it| &it.life.label.name),
                    )
        }
        "queue-full" => deliveries.most_waiting(call) >= runtime.size("sessions", "queued_prompts", 32),
        "maybe-delivered" => deliveries.may_be_in_doubt(call),
        "stopped" => {
            let stoppers: &[&str] = if call.method == "interrupt" {
                &["stop-session", "handoff", "restore", "open-session"]
            } else {
                &["stop-session", "handoff"]
            };
            session.calls(stoppers).any(|other| other.races(call))
        }
        "busy" => view.elapsed(call.asked, call.ended) >= timeout * 4,
        "spawn-failed" => {
            view.failed_spawns.iter().any(|at| call.spans(*at))
                || has_setting("sha256")
                || has_setting("command")
        }
        "pin-mismatch" => has_setting("sha256"),
        "provider-refused" => providers.any(|it| {
            let is_fatal =
                |it: &Exchange| it.is_refused() && !matches!(it.method, "turn/steer" | "turn/interrupt");
            it.life.exchanges.iter().any(|exchange| is_fatal(exchange) && call.spans(exchange.replied))
        }),
        "provider-exited" | "timeout" | "backlog" | "bad-reply" | "frame-too-large" | "malformed-frame" => {
            providers.any(|it| it.faulty < call.ended)
        }
        "wrong-thread" => {
            providers.any(|it| it.faulty < call.ended)
                || session.calls(&["adopt", "toggle-view", "launch-tab"]).any(|it| it.asked < call.ended)
        }
        // What one stop could not do, or one write, may be left over for the next request.
        "stop-failed" => {
            session.has_harm(&[Harm::Error, Harm::Wait], view.before(call.asked, timeout), call.ended)
        }
        "conflict" if session.is_plain() && !session.is_hindered(0, call.ended) => {
            moves_thread(session, call, false)
        }
        // These are the leases', and judged there.
        "conflict" | "reconciling" | "ownership-unknown" | "operation-conflict" | "stale-fence" => true,
        _ => false,
    }
}
