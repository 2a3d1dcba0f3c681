//! The terminals behind the stand-in for node-pty.

use crate::call::{Answer, Outcome, TerminalCall};
use crate::children;
use crate::state::Guest;
use rustix::io::Errno;
use serde_json::json;
use sessim_world::process::ExitStatus;
use sessim_world::pty::Pty;
use std::cell::OnceCell;
use std::io::ErrorKind;
use std::rc::Rc;
use std::time::Duration;

/// A world cannot wait for a terminal's output, so it is looked for this often.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

struct Terminal {
    pty: Pty,
    status: Rc<OnceCell<ExitStatus>>,
}

pub(crate) async fn perform(guest: &Guest, call: TerminalCall, keys: Vec<u8>) -> Outcome {
    let world = &guest.world;
    match call {
        TerminalCall::OpenTerminal { launch } => {
            let (command, _) = children::prepare(guest, &launch)?;
            let taken = world.ptys()?;
            let id =
                (1..).map(|number| format!("pty-{number}")).find(|id| taken.iter().all(|pty| pty.id != *id));
            let pty = world.open_pty(&id.unwrap_or_default(), &command).await?;
            let (root, status) = (pty.info()?.root, Rc::new(OnceCell::new()));
            let (exit, slot) = (guest.backstage.exit_of(root).ok_or(Errno::SRCH)?, status.clone());
            world.spawn(async move { slot.set(exit.await) });
            let terminal = guest.keep(Terminal { pty, status });
            Ok(Answer::of(json!({ "pid": root.pid, "terminal": terminal })))
        }
        TerminalCall::WatchTerminal { terminal, offset } => {
            let terminal = guest.get::<Terminal>(terminal)?;
            loop {
                if terminal.pty.info()?.output_size > offset {
                    return Ok(Answer::bytes(terminal.pty.output_from(offset).await?));
                } else if let Some(status) = terminal.status.get() {
                    return Ok(Answer::of(json!(status)));
                }
                world.sleep(POLL_INTERVAL).await;
            }
        }
        TerminalCall::Type { terminal } => {
            let terminal = guest.get::<Terminal>(terminal)?;
            let mut rest = &keys[..];
            while !rest.is_empty() {
                terminal.pty.writable().await?;
                match terminal.pty.try_write(rest) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    typed => rest = &rest[typed?..],
                }
            }
            Ok(Answer::default())
        }
    }
}
