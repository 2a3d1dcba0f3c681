//! The real terminal that a stand-in may be started on. The simulator's ptys, and a scenario's, are raw already.

use std::io::{IsTerminal, stdin};

use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcsetattr};
use sessim_world::World;

/// Set for a fake whose stdin is a pipe only because an interposer stands between it and a terminal.
pub const ON_TERMINAL: &str = "SESSIM_STDIN_IS_TERMINAL";

/// Whether stdin is a terminal. The simulator does not say.
pub(crate) fn is_terminal(world: &World) -> Option<bool> {
    world.backstage().is_none().then(|| world.var(ON_TERMINAL).is_some() || stdin().is_terminal())
}

/// While this lives, keys come at once, with no echo and no signals.
pub(crate) struct RawMode(Termios);

impl RawMode {
    /// Gives `None` if there is nothing to change.
    pub fn enter(world: &World) -> Option<Self> {
        is_terminal(world)?;
        let before =
            tcgetattr(stdin()).ok().filter(|modes| modes.local_modes.contains(LocalModes::ICANON))?;
        let mut raw = before.clone();
        raw.make_raw();
        tcsetattr(stdin(), OptionalActions::Now, &raw).ok().map(|()| Self(before))
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        let _ = tcsetattr(stdin(), OptionalActions::Now, &self.0);
    }
}
