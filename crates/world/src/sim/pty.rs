//! Ptys: a small input queue, an output log and a foreground group.

use super::kernel::{Kernel, Tie};
use super::pipe::End;
use super::process::{Proc, Resource};
use crate::backend::{RawPty, RawReader, RawWriter};
use crate::process::{Command, ProcessId, Signal};
use crate::pty::PtyInfo;
use rustix::io::Errno;
use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

const INPUT_CAPACITY: usize = 4096;

pub(super) struct Terminal {
    pub id: Arc<str>,
    incarnation: String,
    opener: ProcessId,
    root: ProcessId,
    foreground: Cell<u32>,
    /// Readers that wait for the foreground.
    in_background: RefCell<Vec<Waker>>,
    input: Rc<End>,
    keyboard: Rc<End>,
    output: RefCell<Vec<u8>>,
    mark: RefCell<Option<String>>,
    open: Cell<bool>,
}

impl Terminal {
    pub fn info(&self, kernel: &Kernel) -> PtyInfo {
        let connected = kernel.find(self.root).is_some();
        PtyInfo {
            id: self.id.to_string(),
            incarnation: self.incarnation.clone(),
            root: self.root,
            foreground: connected.then(|| self.foreground.get()),
            connected,
            mark: self.mark.borrow().clone(),
            output_size: self.output.borrow().len() as u64,
        }
    }

    pub fn set_foreground(&self, group: u32) {
        self.foreground.set(group);
        self.in_background.take().into_iter().for_each(Waker::wake);
    }

    /// Sends these signals to the root and the foreground group.
    fn hang_up(&self, kernel: &Kernel, signals: &[Signal]) {
        self.in_background.take().into_iter().for_each(Waker::wake);
        let is_told =
            |process: &Rc<Proc>| process.label.id == self.root || process.group.pid == self.foreground.get();
        for process in kernel.tied(Tie::Session, self.root.pid).into_iter().filter(is_told) {
            signals.iter().for_each(|signal| process.receive(*signal));
        }
    }

    fn close(&self, kernel: &Kernel) {
        if self.open.replace(false) {
            kernel.terminals.borrow_mut().remove(&*self.id);
            self.keyboard.close();
            if kernel.find(self.root).is_some() {
                self.hang_up(kernel, &[Signal::Hup, Signal::Cont]);
            }
        }
    }
}

impl Kernel {
    pub fn process_left_terminals(&self, process: &Proc) {
        let id = process.label.id;
        if let Some(terminal) =
            process.terminal.as_ref().filter(|terminal| terminal.root == id && terminal.open.get())
        {
            // Input does not end while the pty is open, so a reader that ignores HUP goes on waiting.
            terminal.keyboard.wake_writers();
            terminal.hang_up(self, &[Signal::Hup]);
        }
        let opened: Vec<_> =
            self.terminals.borrow().values().filter(|terminal| terminal.opener == id).cloned().collect();
        opened.iter().for_each(|terminal| terminal.close(self));
    }
}

/// A program's stdin. Keys go to the foreground group alone: a reader in another waits its turn.
pub(super) struct Keys {
    process: Rc<Proc>,
    terminal: Rc<Terminal>,
    input: Rc<End>,
}

impl Keys {
    pub fn new(process: &Rc<Proc>, terminal: &Rc<Terminal>) -> Self {
        Self {
            process: process.clone(),
            terminal: terminal.clone(),
            input: process.own(terminal.input.duplicate()),
        }
    }

    fn is_in_background(&self) -> bool {
        let Self { process, terminal, .. } = self;
        let controls = terminal.open.get()
            && process.session == terminal.root.pid
            && process.kernel.find(terminal.root).is_some();
        controls && terminal.foreground.get() != process.group.pid
    }
}

impl RawReader for Keys {
    fn poll_readable(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        if self.is_in_background() {
            self.terminal.in_background.borrow_mut().push(cx.waker().clone());
            return Poll::Pending;
        }
        self.input.poll_readable(cx)
    }

    fn try_read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.input.try_read(into)
    }
}

/// One process's access to a terminal: as its keyboard and screen, or as a program writing to it.
pub(super) struct Attached {
    pub process: Rc<Proc>,
    pub terminal: Rc<Terminal>,
}

impl Attached {
    pub fn open(opener: &Rc<Proc>, id: &str, command: &Command) -> io::Result<Self> {
        let kernel = &opener.kernel;
        if kernel.terminals.borrow().contains_key(id) {
            return Err(Errno::EXIST.into());
        }
        let open = |root: ProcessId| {
            let (input, keyboard) = End::pair(kernel, INPUT_CAPACITY);
            let terminal = Rc::new(Terminal {
                id: id.into(),
                incarnation: format!("{:016x}", kernel.ids.borrow_mut().next_u64()),
                opener: opener.label.id,
                root,
                foreground: Cell::new(root.pid),
                in_background: RefCell::default(),
                input,
                keyboard,
                output: RefCell::default(),
                mark: RefCell::default(),
                open: Cell::new(true),
            });
            kernel.terminals.borrow_mut().insert(id.to_owned(), terminal.clone());
            terminal
        };
        opener.spawn(command, Some(&open))?;
        Self::to(opener, id)
    }

    pub fn to(process: &Rc<Proc>, id: &str) -> io::Result<Self> {
        let terminal = process.kernel.terminals.borrow().get(id).cloned().ok_or(Errno::NOENT)?;
        Ok(Self { process: process.clone(), terminal })
    }

    fn usable(&self) -> io::Result<&Terminal> {
        if self.terminal.open.get() && self.process.is_alive() {
            Ok(&self.terminal)
        } else {
            Err(Errno::NOENT.into())
        }
    }
}

impl RawPty for Attached {
    fn info(&self) -> io::Result<PtyInfo> {
        Ok(self.usable()?.info(&self.process.kernel))
    }

    fn poll_writable(&self, cx: &mut Context<'_>) -> Poll<()> {
        if self.process.kernel.find(self.terminal.root).is_none() {
            return Poll::Ready(());
        }
        self.terminal.keyboard.clone().poll_writable(cx)
    }

    fn try_write(&self, bytes: &[u8]) -> io::Result<usize> {
        let terminal = self.usable()?;
        self.process.kernel.find(terminal.root).ok_or(Errno::IO)?;
        terminal.keyboard.clone().try_write(bytes)
    }

    fn output_from(&self, offset: u64) -> io::Result<Vec<u8>> {
        Ok(self.usable()?.output.borrow().get(offset as usize..).unwrap_or_default().to_vec())
    }

    fn set_mark(&self, mark: &str) -> io::Result<()> {
        self.usable()?.mark.replace(Some(mark.to_owned()));
        Ok(())
    }

    fn close(&self) -> io::Result<()> {
        let terminal = self.usable()?;
        if terminal.opener != self.process.label.id {
            return Err(Errno::PERM.into());
        }
        terminal.close(&self.process.kernel);
        Ok(())
    }
}

impl RawWriter for Attached {
    fn poll_writable(&mut self, _: &mut Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }

    fn try_write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.usable().map_err(|_| Errno::IO)?.output.borrow_mut().extend(bytes);
        Ok(bytes.len())
    }
}
