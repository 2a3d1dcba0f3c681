//! Why a command cannot be checked at all, read from its trace.

use sessim_world::trace::{Event, EventKind, Stream};

use super::protocol::Protocol;

/// How much of each stream is quoted.
const LINES_SHOWN: usize = 20;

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
    Some(
        text + "\nIt runs with a throwaway HOME and none of your variables but PATH. \
                --env and --profile can give it what it needs.",
    )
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
