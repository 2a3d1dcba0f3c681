//! A terminal's size and modes. The simulator's ptys have none, so both sides keep them in the pty's mark.

use crate::state::Guest;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sessim_world::pty::Pty;
use sessim_world::trace::Stream;

#[derive(Serialize, Deserialize)]
pub(crate) struct Modes {
    /// Columns and rows.
    pub size: [u16; 2],
    /// Whether keys are echoed, gathered into lines and turned into signals.
    pub edits_lines: bool,
    /// Whether each newline that is printed gets a carriage return.
    pub adds_returns: bool,
}

impl Modes {
    /// A pty that no guest opened is raw.
    pub fn of(pty: &Pty) -> Self {
        let mark = pty.info().ok().and_then(|info| serde_json::from_str(&info.mark?).ok());
        mark.unwrap_or(Self { size: [80, 24], edits_lines: false, adds_returns: false })
    }

    pub fn store(&self, pty: &Pty) {
        // A terminal that has been closed needs none.
        let _ = pty.set_mark(&json!(self).to_string());
    }

    pub fn pty_behind(guest: &Guest, stream: Stream) -> Option<Pty> {
        guest.world.attach_pty(guest.backstage.channel_of(stream).terminal()?).ok()
    }

    /// For when a fake is about to inherit stdin. It expects a raw terminal, and cannot ask for one.
    pub fn leave_to_a_fake(guest: &Guest) {
        Self::set_cooked(guest, false);
    }

    /// For a guest that the test has put on PATH, which its parent cannot tell from a fake.
    pub fn take_back_from_a_fake(guest: &Guest) {
        Self::set_cooked(guest, true);
    }

    fn set_cooked(guest: &Guest, is_cooked: bool) {
        if let Some(pty) = Self::pty_behind(guest, Stream::Stdin) {
            Self { edits_lines: is_cooked, adds_returns: is_cooked, ..Self::of(&pty) }.store(&pty);
        }
    }
}
