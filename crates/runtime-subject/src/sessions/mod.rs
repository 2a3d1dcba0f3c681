//! Sessions, their transport and the fake Codex.

mod mishaps;
mod puppet_episode;
mod workload;

use sessim_harness::{Program, Subject};

const REQUESTS: &[(&str, &str)] = &[
    ("open-session", "Starts a session's provider, on its recorded thread or else a new one."),
    ("restore", "Starts a new provider on a session's recorded thread."),
    ("prompt", "Sends a message: as a new turn, into the active one, or after it."),
    ("interrupt", "Interrupts the active turn, or the one that is about to start."),
    ("stop-session", "Stops a session's provider and all that it started."),
    ("session-status", "Reports a session's thread, provider, active turn and prompts."),
];

const DEFECTS: &[(&str, &str, &[&str])] = &[
    ("frame-limit-off-by-one", "A frame of exactly the limit is refused.", &["FRAME-6", "MODEL-transport"]),
    (
        "frame-limit-counts-chars",
        "A frame is measured in characters, not bytes.",
        &["FRAME-7", "MODEL-transport"],
    ),
    ("active-turn-ignored", "A restore overlooks the turn that is in progress.", &["FRAME-5", "INV-6"]),
    (
        "resumed-id-unchecked",
        "A restore accepts whichever thread the provider names.",
        &["FRAME-11", "MODEL-transport"],
    ),
    ("kill-leader-only", "A stop signals the provider but not what it started.", &["FRAME-17", "INV-7"]),
];

const MARKS: &[(&str, &str)] = &[
    ("frame-at-limit", "A provider's frame had exactly the largest size allowed."),
    ("frame-over-limit", "A provider's line passed the frame limit."),
    ("frame-cut-short", "A provider ended in the middle of a frame."),
    ("junk-skipped", "A stdout line that was no message was passed over."),
    ("notification-held-back", "A notification came ahead of a reply."),
    ("stdout-outlived-provider", "A provider's stdout stayed open after its exit."),
    ("term-ignored", "A provider outlasted the grace after TERM."),
    ("process-outlived-group", "A process was left after its provider's group was killed."),
    ("provider-survived-crash", "A provider of an earlier runtime was found alive."),
    ("restored-into-active-turn", "A restore found a turn in progress."),
    ("prompt-in-doubt-after-crash", "The runtime had crashed while sending a prompt."),
    ("prompt-repeated", "A prompt came again under a known message id."),
    ("steer-refused", "A prompt missed the turn that it was sent into."),
    ("interrupt-before-turn-id", "An interrupt came before its turn had an id."),
    ("interrupt-too-early", "An interrupt was refused because its turn had not begun."),
    ("interrupt-too-late", "An interrupt missed its turn."),
];

pub(super) fn register(subject: Subject) -> Subject {
    let mut subject = subject
        .program(Program::new("codex", sessim_fakes::codex::main).scripted().stands_in_for("codex"))
        .settings::<sessim_runtime::sessions::Settings>("sessions")
        .workload("sessions", workload::generate);
    subject = crate::invariants::sessions::all().into_iter().fold(subject, Subject::invariant);
    crate::tables::declare(subject, REQUESTS, MARKS, DEFECTS)
}
