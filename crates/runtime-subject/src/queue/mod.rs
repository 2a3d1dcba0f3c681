//! The proxy, its interrupt queue and the fake OpenCode.

mod workload;

use sessim_fakes::opencode;

use sessim_harness::{Framing, Program, Subject};
use sessim_runtime::proxy::{self, ProxySettings, QueueSettings};

const DEFECTS: &[(&str, &str, &[&str])] = &[
    ("read-embeds-history", "The reply to `thread/read` carries the whole history.", &["FRAME-3", "INV-1"]),
    (
        "resume-starts-new-thread",
        "The proxy treats `thread/resume` as `thread/start`.",
        &["FRAME-2", "INV-6"],
    ),
    ("replay-empty-prompt", "A replay has none of the message's parts.", &["QUEUE-4", "INV-16"]),
    (
        "any-assistant-starts-message",
        "An assistant update starts the pending message, whatever its parent.",
        &["QUEUE-1", "INV-4"],
    ),
    ("timer-survives-start", "A message that has started is still recovered.", &["QUEUE-2", "INV-15"]),
    ("empty-message-tracked", "A message with no parts stays pending.", &["QUEUE-3"]),
    (
        "step-finish-ignored",
        "A recovery waits for the timeout though the blocker finished a step.",
        &["QUEUE-6"],
    ),
    ("settle-needs-order", "An idle ahead of the aborted update does not count.", &["QUEUE-5"]),
    ("settle-armed-late", "Events that come before the abort's answer do not count.", &["QUEUE-14"]),
    (
        "replay-without-recheck",
        "A message that starts during its recovery is replayed anyway.",
        &["QUEUE-12", "INV-16"],
    ),
    (
        "requeue-drops-model",
        "A message loses its agent and model while it waits for another recovery.",
        &["QUEUE-9", "INV-16"],
    ),
];

const MARKS: &[(&str, &str)] = &[
    ("queue-step-finish", "A step finish began a recovery."),
    ("queue-lined-up", "A message waited for another's recovery."),
    ("queue-stale-idle", "An idle was too old to count."),
    ("queue-unseen-start", "The history showed a start before the events did."),
    ("queue-overtaken", "A message started while an abort was out."),
    ("queue-cut-off", "An abort hit the answer to the very message that it was for."),
    ("queue-left-behind", "The session went idle with a message unanswered."),
    ("queue-retry", "A call to OpenCode was tried again."),
    ("queue-undelivered", "A message ran out of tries."),
    ("queue-late-start", "A prompt started after the interrupt that was meant for it."),
    ("queue-restored", "A restore found a pending message."),
];

pub(super) fn register(subject: Subject) -> Subject {
    let proxy = Program::new("proxy", proxy::main).frames(Framing::Lines, 4 << 20);
    let opencode = Program::new("opencode", opencode::main).frames(Framing::Http, 4 << 20);

    let mut subject = subject
        .program(proxy)
        .program(opencode.scripted().healed_by(serde_json::json!({ "heal": true })).stands_in_for("opencode"))
        .settings::<ProxySettings>("proxy")
        .settings::<QueueSettings>("queue")
        .workload("queue", workload::generate);
    for invariant in crate::invariants::queue::all() {
        subject = subject.invariant(invariant.needs("opencode").trusts("proxy"));
    }
    subject = opencode::NOTES.iter().fold(subject, |subject, (name, summary, fields)| {
        subject.note(name, summary).note_fields(name, *fields)
    });
    crate::tables::declare(subject, &[], MARKS, DEFECTS)
}
