//! The terminals behind the stand-in for node-pty, with as much of Linux's line discipline as programs meet.

use crate::call::{Answer, Launch, Outcome, Refusal, TerminalCall};
use crate::children;
use crate::executable::{Kind, SHELL};
use crate::redirection::STANDARD;
use crate::state::Guest;
use crate::terminal_modes::Modes;
use rustix::io::Errno;
use serde_json::json;
use sessim_world::process::ExitStatus;
use sessim_world::pty::Pty;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::io::ErrorKind;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::Mutex;

/// A world cannot wait for a terminal's output, so it is looked for this often.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Linux drops the rest of a longer line.
const LINE_SIZE_MAX: usize = 4095;

const CTRL_C: u8 = 0x03;
const CTRL_D: u8 = 0x04;
const CTRL_BACKSLASH: u8 = 0x1c;
const DELETE: u8 = 0x7f;
/// Ctrl with Q, R, S, U, V, W and Z.
const OTHER_EDITING_KEYS: [u8; 7] = [0x11, 0x12, 0x13, 0x15, 0x16, 0x17, 0x1a];

struct Terminal {
    pty: Pty,
    status: Rc<OnceCell<ExitStatus>>,
    /// How much of the programs' output the guest has had.
    offset: Cell<u64>,
    /// Each with the size that the output had by then.
    echoes: RefCell<VecDeque<(u64, Vec<u8>)>>,
    /// What has been typed of a line that is being edited.
    line: Mutex<Vec<u8>>,
}

pub(crate) async fn perform(guest: &Guest, call: TerminalCall, keys: Vec<u8>) -> Outcome {
    match call {
        TerminalCall::OpenTerminal { launch, size } => return open(guest, &launch, size).await,
        TerminalCall::WatchTerminal { terminal } => {
            return guest.get::<Terminal>(terminal)?.watch(guest).await;
        }
        TerminalCall::Type { terminal } => guest.get::<Terminal>(terminal)?.take_keys(guest, &keys).await?,
        TerminalCall::Resize { terminal, size } => {
            let terminal = guest.get::<Terminal>(terminal)?;
            let modes = Modes::of(&terminal.pty);
            if modes.size != size {
                Modes { size, ..modes }.store(&terminal.pty);
                terminal.signal(guest, "WINCH").await?;
            }
        }
        TerminalCall::OwnTerminal { stream, raw } => {
            let pty = STANDARD.get(stream).and_then(|stream| Modes::pty_behind(guest, *stream));
            let pty = pty.ok_or(Errno::IO)?;
            if let Some(is_raw) = raw {
                Modes { edits_lines: !is_raw, ..Modes::of(&pty) }.store(&pty);
            }
            return Ok(Answer::of(json!(Modes::of(&pty).size)));
        }
    }
    Ok(Answer::default())
}

async fn open(guest: &Guest, launch: &Launch, size: [u16; 2]) -> Outcome {
    let (world, (command, kind)) = (
        &guest.world,
        match children::prepare(guest, launch) {
            // node-pty has forked by the time that it finds out.
            Err(Refusal::Error(error)) => {
                let (kind, error) = (Kind::Shell(SHELL, Vec::new()), error.to_string());
                let cause = error.split(" (os error").next().unwrap_or_default();
                let line = format!("echo 'execvp(3) failed.: {cause}'; exit 1");
                (kind.command(&guest.overlay, &launch.file).args(["-c", &line]), kind)
            }
            prepared => prepared?,
        },
    );
    let taken = world.ptys()?;
    let id = (1..).map(|number| format!("pty-{number}")).find(|id| taken.iter().all(|pty| pty.id != *id));
    let pty = world.open_pty(&id.unwrap_or_default(), &command).await?;
    let is_cooked = !matches!(kind, Kind::Simulated(_));
    Modes { size, edits_lines: is_cooked, adds_returns: is_cooked }.store(&pty);
    let (root, status) = (pty.info()?.root, Rc::new(OnceCell::new()));
    let (exit, slot) = (guest.backstage.exit_of(root).ok_or(Errno::SRCH)?, status.clone());
    world.spawn(async move { slot.set(exit.await) });
    let (offset, echoes, line) = Default::default();
    let terminal = guest.keep(Terminal { pty, status, offset, echoes, line });
    Ok(Answer::of(json!({ "pid": root.pid, "terminal": terminal })))
}

impl Terminal {
    async fn watch(&self, guest: &Guest) -> Outcome {
        loop {
            let (modes, offset) = (Modes::of(&self.pty), self.offset.get());
            // A program that leaves line editing gets the unfinished line.
            if let Ok(mut line) = self.line.try_lock()
                && !modes.edits_lines
                && !line.is_empty()
            {
                let typed = self.pty.try_write(&line).unwrap_or(0);
                line.drain(..typed);
            }
            let next_echo = self.echoes.borrow().front().map(|(at, _)| *at);
            let end = next_echo.unwrap_or(self.pty.info()?.output_size);
            if end > offset {
                let mut output = self.pty.output_from(offset).await?;
                output.truncate((end - offset) as usize);
                self.offset.set(end);
                if modes.adds_returns {
                    output = Vec::from_iter(output.split(|byte| *byte == b'\n')).join(&b"\r\n"[..]);
                }
                return Ok(Answer::bytes(output));
            } else if let Some((_, echo)) = self.echoes.borrow_mut().pop_front() {
                return Ok(Answer::bytes(echo));
            } else if let Some(status) = self.status.get() {
                return Ok(Answer::of(json!(status)));
            }
            guest.world.sleep(POLL_INTERVAL).await;
        }
    }

    async fn take_keys(&self, guest: &Guest, keys: &[u8]) -> Outcome<()> {
        let mut line = self.line.lock().await;
        for (at, &key) in keys.iter().enumerate() {
            if !Modes::of(&self.pty).edits_lines {
                return self.deliver(&[&std::mem::take(&mut *line), &keys[at..]].concat()).await;
            }
            match key {
                b'\r' | b'\n' => {
                    self.echo(b"\r\n")?;
                    line.push(b'\n');
                    self.deliver(&std::mem::take(&mut *line)).await?;
                }
                CTRL_D if !line.is_empty() => self.deliver(&std::mem::take(&mut *line)).await?,
                CTRL_C | CTRL_BACKSLASH => {
                    line.clear();
                    self.echo(&[b'^', key + 0x40])?;
                    self.signal(guest, if key == CTRL_C { "INT" } else { "QUIT" }).await?;
                }
                DELETE => {
                    let is_continuation = |byte: &u8| byte & 0xc0 == 0x80;
                    if let Some(start) = line.iter().rposition(|byte| !is_continuation(byte)) {
                        line.truncate(start);
                        self.echo(b"\x08 \x08")?;
                    }
                }
                _ if key == CTRL_D || OTHER_EDITING_KEYS.contains(&key) => {
                    let letter = char::from(key + 0x40);
                    return Err(Refusal::Escape(format!(
                        "types Ctrl-{letter} on a terminal that is not raw"
                    )));
                }
                _ => {
                    let is_control = key < b' ' && key != b'\t';
                    self.echo(&if is_control { vec![b'^', key + 0x40] } else { vec![key] })?;
                    if line.len() < LINE_SIZE_MAX {
                        line.push(key);
                    }
                }
            }
        }
        Ok(())
    }

    fn echo(&self, bytes: &[u8]) -> Outcome<()> {
        let (size, mut echoes) = (self.pty.info()?.output_size, self.echoes.borrow_mut());
        match echoes.back_mut().filter(|(at, _)| *at == size) {
            Some((_, echo)) => echo.extend(bytes),
            None => echoes.push_back((size, bytes.to_vec())),
        }
        Ok(())
    }

    async fn deliver(&self, mut keys: &[u8]) -> Outcome<()> {
        while !keys.is_empty() {
            self.pty.writable().await?;
            match self.pty.try_write(keys) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                typed => keys = &keys[typed?..],
            }
        }
        Ok(())
    }

    async fn signal(&self, guest: &Guest, signal: &str) -> Outcome<()> {
        let Some(group) = self.pty.info()?.foreground else { return Ok(()) };
        children::kill(guest, -(group as i32), Some(signal.into())).await
    }
}
