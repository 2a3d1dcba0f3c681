//! Why the plain exchange showed nothing of a provider, read from its trace, and what to try.

use serde_json::Value;
use sessim_wire::text::brief;
use sessim_world::trace::{Event, EventKind, Stream};

use super::protocol::Protocol;

/// How much of each stream is quoted.
const LINES_SHOWN: usize = 20;

pub(super) const ADVICE: &str = "\
It runs with no network, a throwaway HOME and none of your variables but PATH. --env and --profile can give it a \
made-up key, its settings and the fake model's address, {model_url}. A profile can also name a `sign-in` and a \
`start-timeout`.";

/// JSON-RPC's code for it in ACP.
const SIGN_IN_REQUIRED: i64 = -32000;

/// How it ended and its last words, if it ran at all.
pub(super) fn early_exit(protocol: Protocol, command: &str, events: &[Event]) -> Option<String> {
    let status = events
        .iter()
        .find_map(|event| if let EventKind::Exit { status } = &event.kind { Some(status) } else { None })?;
    let mut text = format!("`{command}` ended with {status} before it spoke {}", protocol.name());
    for stream in [Stream::Stdout, Stream::Stderr] {
        let lines = events.iter().filter_map(|event| match &event.kind {
            EventKind::Frame { frame } if frame.pipe.stream == stream => frame.text.as_deref(),
            _ => None,
        });
        for line in Vec::from_iter(lines.rev().take(LINES_SHOWN)).into_iter().rev() {
            text += &format!("\n  {}: {}", stream.name(), line.replace(char::is_control, "\u{fffd}"));
        }
    }
    Some(format!("{text}\n{ADVICE}"))
}

/// A provider that has not asked the model may lack a key, a setting or time, and be sound. Says which it seems to be.
pub(super) fn not_set_up(protocol: Protocol, events: &[Event], is_out_of_time: bool) -> Option<String> {
    let is_noted = |wanted: &str| {
        events.iter().any(|event| matches!(&event.kind, EventKind::Note { name, .. } if name == wanted))
    };
    if is_noted("model.request") {
        return None;
    }
    if let Some((method, error)) = events.iter().find_map(refusal) {
        let what = format!("it gave {} for `{method}` before it had asked the fake model", brief(error, 300));
        return Some(match protocol == Protocol::Acp && error["code"] == SIGN_IN_REQUIRED {
            true => format!(
                "{what}, so it wants a sign-in. Give it a made-up key with --env, or name a method as `sign-in` \
                 in a profile; it offers {}",
                sign_in_methods(events)
            ),
            false => {
                format!("{what}. It may lack a sign-in or a setting, which --env or --profile can give it")
            }
        });
    }
    (is_out_of_time && !is_noted("violation")).then(|| {
        format!(
            "the time ran out before it had asked the fake model. If it is slow to start, raise --timeout or set \
             `start-timeout` in a profile. If it waits for a sign-in or for the network, or speaks {} only with \
             a flag, give it that",
            protocol.name()
        )
    })
}

/// The last thing that the provider wanted of the fake model and did not get.
pub(super) fn unserved_request(events: &[Event]) -> Option<String> {
    events.iter().rev().find_map(|event| match &event.kind {
        EventKind::Note { name, data } if name == "model.refused" => {
            Some(format!("the fake model {}", super::exchange::refusal(data)))
        }
        _ => None,
    })
}

/// A request or a turn that the provider ended with an error, and that error.
fn refusal(event: &Event) -> Option<(&str, &Value)> {
    let (method, error) = match &event.kind {
        EventKind::Reply { method, error: Some(error), .. } if error["code"] != "lost" => (method, &**error),
        EventKind::Reply { method, result: Some(result), .. }
            if matches!(result["status"].as_u64(), Some(401 | 403)) =>
        {
            (method, &result["status"])
        }
        EventKind::Notice { method, params } => match method.as_str() {
            "result" if params["is_error"] == true => {
                (method, params.get("result").unwrap_or(&params["errors"]))
            }
            "turn/completed" if params["turn"]["status"] == "failed" => (method, &params["turn"]["error"]),
            "session.error" => (method, &params["properties"]["error"]),
            _ => return None,
        },
        _ => return None,
    };
    Some((method, error))
}

fn sign_in_methods(events: &[Event]) -> String {
    let offered = events.iter().filter_map(|event| match &event.kind {
        EventKind::Reply { result: Some(result), .. } => result["authMethods"].as_array(),
        _ => None,
    });
    let ids = Vec::from_iter(offered.flatten().map(|method| method["id"].clone()));
    if ids.is_empty() { "none".to_owned() } else { brief(&ids.into(), 200) }
}

/// Recognises a later code-mode host. HTTP/2 opens with a short SETTINGS frame: three bytes of length, then type 4.
pub(super) fn grpc(protocol: Protocol, command: &str, events: &[Event]) -> Option<String> {
    let first = events.iter().find_map(|event| match &event.kind {
        EventKind::PipeRead { pipe, text, .. } if pipe.stream == Stream::Stdout => text.as_deref(),
        _ => None,
    });
    (protocol == Protocol::CodeMode && matches!(first, Some([0, 0, _, 4, ..]))).then(|| {
        format!(
            "`{command}` speaks gRPC, as codex-code-mode-host 0.177.3 does. The code-mode checks are for the \
             framed JSON of versions 0.146.1 to 0.160.1."
        )
    })
}
