//! Ownership: its requests, fakes, invariants, defects and marks.

mod workload;

use sessim_fakes::{codex, shell, ui};
use sessim_harness::{Framing, Program, Subject};
use sessim_runtime::ownership::Settings;

const REQUESTS: &[(&str, &str)] = &[
    ("adopt", "Makes the Codex that runs in a pane the owner of a session."),
    ("commit-owner", "The last step of an adoption, for the holder of a reservation."),
    ("handoff", "Stops a session's owner and starts a native or a terminal one."),
    ("get-owner", "A session's lease."),
    ("recover-owner", "Checks a session's lease against the world, and finds its terminal again."),
    ("launch-tab", "Opens a tab with a new Codex conversation, and adopts it if chat view is wanted."),
    ("toggle-view", "Switches a pane between terminal and chat view, adopting it if need be."),
    ("list-panes", "The UI's panes, with their owner marks and bindings."),
    ("reload-panes", "Forgets what a restart would about the ptys that have an owner."),
    ("type", "Passes the user's keys to a pane, if the write gate allows."),
    ("terminal-prompt", "Types a prompt to a terminal owner and confirms that all of it arrived."),
    ("report-agent", "An agent's own report of its state or thread."),
    ("terminal-status", "Whether a terminal owner is busy, idle or has exited."),
    ("wait-idle", "Waits briefly for a terminal owner to be idle or to exit."),
    ("wait-exit", "Waits for a terminal owner to exit."),
    ("close-terminal", "Stops a terminal owner and closes its tab."),
];

const DEFECTS: &[(&str, &str, &[&str])] = &[
    (
        "unbind-by-pty-id",
        "A failed adoption unbinds the pty even if another attempt holds it.",
        &["OWN-6", "INV-19"],
    ),
    (
        "release-failure-silent",
        "A reservation that could not be released is not logged.",
        &["OWN-3", "INV-20"],
    ),
    ("adopt-without-record", "The commit step makes up a lease if it finds none.", &["OWN-8", "INV-17"]),
    ("readiness-ignored", "A tab whose Codex never got ready is adopted for chat view anyway.", &["OWN-9"]),
    ("claim-steals-settled", "A late claim takes a pty from its proven owner.", &["OWN-7"]),
    ("release-ignores-fence", "A failed adoption releases its successor's reservation.", &["OWN-6"]),
    (
        "release-error-masks-proof",
        "The caller hears why the release failed, not why the proof did.",
        &["OWN-3"],
    ),
    ("reservation-leaked", "A failed adoption keeps its reservation.", &["OWN-2"]),
    ("identity-read-once", "The pane's process is not read again after the proof.", &["OWN-4", "INV-5"]),
    (
        "identity-pid-only",
        "A process with the same pid passes for the one that was read first.",
        &["OWN-20", "INV-5"],
    ),
    (
        "proof-from-disk-only",
        "A rollout on disk passes for a proof, with no `/status`.",
        &["OWN-1", "OWN-22"],
    ),
    ("probe-trusts-pid", "Any process with the owner's pid counts as the owner.", &["OWN-32"]),
    ("expiry-frees-lease", "An expired lease is handed on without probing its owner.", &["OWN-31"]),
    ("recover-stored-handle", "A recovered terminal keeps the handle of the previous runtime.", &["OWN-15"]),
    ("recover-needs-incarnation", "A layout saved without an incarnation matches no pty.", &["OWN-16"]),
    ("reveal-before-proof", "A launched tab is shown to the user before it is proved.", &["OWN-12"]),
    (
        "defaults-beat-session-options",
        "A terminal starts with the default model and effort, not the session's.",
        &["OWN-17"],
    ),
    ("gate-checks-first-chunk", "The rest of a long write skips the write gate.", &["OWN-30", "INV-18"]),
    (
        "handoff-assumes-exit",
        "A handoff starts the new owner although the old one was not seen to exit.",
        &["OWN-37", "INV-5"],
    ),
];

const MARKS: &[(&str, &str)] = &[
    ("claims-overlapped", "An adoption claimed a pty that another attempt had claimed."),
    ("reservation-superseded", "A reservation was replaced before it had a process."),
    ("leftover-status-submitted", "A proof submitted the `/status` that an earlier attempt had typed."),
    ("process-swapped-mid-proof", "A pane's Codex was replaced between the two identity reads."),
    ("pid-reused-mid-proof", "A pane's Codex was replaced during a proof by one with the same pid."),
    ("probe-found-pid-reused", "A probe found a stranger with the owner's pid."),
    ("input-cut-short", "The write gate stopped user input part of the way."),
    ("operation-repeated", "An operation id got its stored outcome."),
    ("handoff-rolled-back", "A handoff's new owner failed, and one of the old kind was started."),
    ("handoff-resumed", "A stored handoff was taken up again."),
    ("reservation-proved-again", "A reservation whose process outlived the runtime was proved again."),
    ("native-owner-replaced", "A native owner outlived the runtime and was replaced."),
    ("terminal-recovered", "A terminal owner was found again by its mark."),
    ("owner-unknown", "A lease went to the recovering stage."),
    ("manual-recovery", "A lease went to manual recovery."),
];

pub(super) fn register(subject: Subject) -> Subject {
    let mut subject = subject
        .settings::<Settings>("ownership")
        .program(Program::new("sh", shell::main).frames(Framing::Text, usize::MAX))
        .program(
            Program::new("ui", ui::main)
                .answers_callbacks("ui/")
                .fixture("panes", Some("pane"))
                .numbers_fixtures("t"),
        )
        .workload("own", workload::generate);
    subject = crate::invariants::ownership::all().into_iter().fold(subject, Subject::invariant);
    subject = crate::tables::declare(subject, REQUESTS, MARKS, DEFECTS);
    codex::tui::NOTES.iter().chain(shell::NOTES).fold(subject, |subject, (name, summary, fields)| {
        subject.note(name, summary).note_fields(name, *fields)
    })
}
