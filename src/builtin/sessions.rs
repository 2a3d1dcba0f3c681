use crate::subject::Framing;
use crate::{Program, Subject};

pub(super) fn register(subject: Subject) -> Subject {
    let codex = Program::new("codex", sessim_fakes::codex::main).frames(Framing::Lines, 128 << 20);
    subject
        .program(codex.scripted().provider("codex"))
        .settings::<crate::runtime::sessions::Settings>("sessions")
        .request("open-session", "Starts a session's provider, on its recorded thread or else a new one.")
        .request("restore", "Starts a new provider on a session's recorded thread.")
        .request("prompt", "Sends a message: as a new turn, into the active one, or after it.")
        .request("interrupt", "Interrupts the active turn, or the one that is about to start.")
        .request("stop-session", "Stops a session's provider and all that it started.")
        .request("session-status", "Reports a session's thread, provider, active turn and prompts.")
}
