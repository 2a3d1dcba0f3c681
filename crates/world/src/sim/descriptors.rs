//! Where a process's standard streams lead, and how a shell or a guest leads them elsewhere.

use super::pipe::{End, PIPE_CAPACITY};
use super::process::Proc;
use super::pty::Terminal;
use crate::backend::{Endpoint, RawReader, RawWriter};
use crate::backstage::Backstage;
use crate::file::RawFile;
use crate::fs::File;
use crate::trace::Stream;
use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

#[derive(Clone)]
pub(super) enum Descriptor {
    Null,
    Pipe(PipeEnd),
    Terminal(Rc<Terminal>),
    File(FileAt),
}

#[derive(Clone)]
pub(super) struct PipeEnd {
    pub end: Rc<End>,
    pub endpoint: Endpoint,
    pub leads_to_driver: bool,
}

/// An open file, with a position that all its duplicates share.
#[derive(Clone)]
pub(super) struct FileAt(Rc<dyn RawFile>, Rc<Cell<u64>>);

impl RawReader for FileAt {
    fn poll_readable(&mut self, _: &mut Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }

    fn try_read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.0.read_at(self.1.get(), into.len())?;
        into[..bytes.len()].copy_from_slice(&bytes);
        self.1.update(|position| position + bytes.len() as u64);
        Ok(bytes.len())
    }
}

impl RawWriter for FileAt {
    fn poll_writable(&mut self, _: &mut Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }

    fn try_write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_at(self.1.get(), bytes)?;
        self.1.update(|position| position + bytes.len() as u64);
        Ok(bytes.len())
    }
}

/// What a standard stream can be joined to. A pipe stays open for as long as this, or a stream, leads to it.
#[derive(Clone)]
pub struct Channel(Descriptor);

impl Channel {
    /// The null device.
    pub fn null() -> Self {
        Self(Descriptor::Null)
    }

    /// A file, from `position` on, which reads and writes then move. They are not traced.
    pub fn file(file: &File, position: Rc<Cell<u64>>) -> Self {
        Self(Descriptor::File(FileAt(file.raw.clone(), position)))
    }

    /// The id of the pty, if it is one.
    pub fn terminal(&self) -> Option<&str> {
        if let Descriptor::Terminal(terminal) = &self.0 { Some(&terminal.id) } else { None }
    }

    /// Whether it is a pipe to another program, and not to the test itself.
    pub fn is_pipe_between_programs(&self) -> bool {
        matches!(&self.0, Descriptor::Pipe(pipe) if !pipe.leads_to_driver)
    }

    /// Whether a write would have to wait for the reader.
    pub fn is_full(&self) -> bool {
        let Descriptor::Pipe(pipe) = &self.0 else { return false };
        pipe.end.clone().poll_writable(&mut Context::from_waker(Waker::noop())).is_pending()
    }
}

impl Backstage {
    /// Where one of this process's standard streams leads.
    pub fn channel_of(&self, stream: Stream) -> Channel {
        Channel(Proc::of(self).stdio.borrow()[stream as usize].clone())
    }

    /// As `dup2`. Children inherit it, but a reader or writer that was made earlier stays as it is.
    pub fn redirect(&self, stream: Stream, to: Channel) {
        let process = Proc::of(self);
        if process.is_alive() {
            process.stdio.borrow_mut()[stream as usize] = to.0;
        }
    }

    /// The reading and the writing end of a new pipe, which is not traced.
    pub fn pipe(&self) -> [Channel; 2] {
        let process = Proc::of(self);
        <[_; 2]>::from(End::pair(&process.kernel, PIPE_CAPACITY)).map(|end| {
            let end = process.own(end);
            Channel(Descriptor::Pipe(PipeEnd { end, endpoint: Endpoint::Other, leads_to_driver: false }))
        })
    }
}
