//! Each answer to a request about a session is one that the session's history allows.

use super::deliveries::Deliveries;
use super::session::{Session, held_back};
use crate::invariants::view::{Call, Harm, NEVER, show, text};

rules! {
    Model "MODEL-sessions" "A request about a session fails only for a cause, and a limit holds from both sides.";
    CAUSE "cause" "An error has its cause in the request, in what a provider did, in another request, or in a fault at that time.",
    LIMIT "limit" "A prompt past `prompt_limit` is refused, and so is a provider that passes `held_frames`.",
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
    for call in session
        .calls(&["open-session", "restore", "prompt", "interrupt", "stop-session", "session-status"])
        .filter(|it| it.is_answered())
    {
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
    for provider in &session.providers {
        let limit = provider.runtime.size("sessions", "held_frames", 1024);
        let holding = provider
            .life
            .exchanges
            .iter()
            .filter(|it| it.is_prompt() && it.replied != NEVER && provider.life.output.len() > limit);
        for exchange in holding.filter(|it| held_back(provider.life, it.at, it) > limit) {
            let taken = session
                .calls(&["prompt"])
                .find(|call| call.spans(exchange.at) && call.result["message"] == exchange.message());
            view.require(LIMIT, exchange.replied, taken.is_none(), || {
                format!("the provider of {} sent more than {limit} notifications ahead of a reply, which was still used", session.name)
            });
        }
    }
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
            it.life.exchanges.iter().any(|exchange| exchange.is_refused() && call.spans(exchange.replied))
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
        // These are the leases', and judged there.
        "conflict" | "reconciling" | "ownership-unknown" | "operation-conflict" | "stale-fence" => true,
        _ => false,
    }
}
