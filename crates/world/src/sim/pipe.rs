//! Pipes: a bounded buffer that counts its open ends.

use super::kernel::Kernel;
use super::process::Resource;
use crate::backend::{RawReader, RawWriter};
use rustix::io::Errno;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, Read};
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, Waker};

pub(super) const PIPE_CAPACITY: usize = 64 * 1024;

const PAGE: usize = 4096;

/// How Linux fills a pipe. It has 16 pages, and is writable while one is free. The odd part of a write joins the last
/// page only if all of it fits there, and a page is free again only once all of it has been read.
#[derive(Default)]
struct Pages {
    /// How many bytes have been put in each.
    filled: VecDeque<usize>,
    /// How many of the first have been read.
    read: usize,
}

impl Pages {
    /// Finds room for a write, and returns how much of it fits.
    fn fill(&mut self, size: usize, pages_max: usize) -> usize {
        let mut taken = 0;
        if let Some(last) = self.filled.back_mut().filter(|last| **last + size % PAGE <= PAGE) {
            taken = size % PAGE;
            *last += taken;
        }
        while taken < size && self.filled.len() < pages_max {
            let piece = PAGE.min(size - taken);
            self.filled.push_back(piece);
            taken += piece;
        }
        taken
    }

    fn drain(&mut self, size: usize) {
        self.read += size;
        while let Some(&first) = self.filled.front().filter(|first| **first <= self.read) {
            self.filled.pop_front();
            self.read -= first;
        }
        assert!(self.read == 0 || !self.filled.is_empty(), "more was read from a pipe than was written");
    }
}

#[derive(Default)]
struct Side {
    open: usize,
    waiting: Vec<Waker>,
}

impl Side {
    fn wait(&mut self, cx: &Context<'_>) -> Poll<()> {
        if !self.waiting.iter().any(|waker| waker.will_wake(cx.waker())) {
            self.waiting.push(cx.waker().clone());
        }
        Poll::Pending
    }

    fn wake(&mut self) {
        self.waiting.drain(..).for_each(Waker::wake);
    }
}

struct Buffer {
    kernel: Weak<Kernel>,
    bytes: VecDeque<u8>,
    capacity: usize,
    /// A terminal's queue has none: it is smaller, and counts bytes.
    pages: Option<Pages>,
    readers: Side,
    writers: Side,
}

pub(super) struct End {
    buffer: Rc<RefCell<Buffer>>,
    writes: bool,
    closed: Cell<bool>,
}

impl End {
    /// The reading and the writing end of a new pipe.
    pub fn pair(kernel: &Rc<Kernel>, capacity: usize) -> (Rc<Self>, Rc<Self>) {
        Self::pair_in(Rc::downgrade(kernel), capacity)
    }

    /// With no kernel, the seed does not shorten reads.
    pub fn pair_in(kernel: Weak<Kernel>, capacity: usize) -> (Rc<Self>, Rc<Self>) {
        let bytes = VecDeque::new();
        let pages = (capacity > PAGE).then(Pages::default);
        let buffer =
            Buffer { kernel, bytes, capacity, pages, readers: Side::default(), writers: Side::default() };
        let buffer = Rc::new(RefCell::new(buffer));
        (Self::open(&buffer, false), Self::open(&buffer, true))
    }

    fn open(buffer: &Rc<RefCell<Buffer>>, writes: bool) -> Rc<Self> {
        let mut state = buffer.borrow_mut();
        *(if writes { &mut state.writers.open } else { &mut state.readers.open }) += 1;
        Rc::new(Self { buffer: buffer.clone(), writes, closed: Cell::new(false) })
    }

    pub fn wake_writers(&self) {
        self.buffer.borrow_mut().writers.wake();
    }

    pub fn duplicate(&self) -> Rc<Self> {
        Self::open(&self.buffer, self.writes)
    }
}

impl Resource for End {
    fn close(&self) {
        if !self.closed.replace(true) {
            let mut buffer = self.buffer.borrow_mut();
            *(if self.writes { &mut buffer.writers.open } else { &mut buffer.readers.open }) -= 1;
            buffer.readers.wake();
            buffer.writers.wake();
        }
    }
}

impl Drop for End {
    fn drop(&mut self) {
        self.close();
    }
}

impl RawReader for Rc<End> {
    fn poll_readable(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let mut buffer = self.buffer.borrow_mut();
        if buffer.bytes.is_empty() && buffer.writers.open > 0 && !self.closed.get() {
            return buffer.readers.wait(cx);
        }
        Poll::Ready(())
    }

    fn waiting(&self) -> Option<usize> {
        Some(self.buffer.borrow().bytes.len())
    }

    fn try_read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut buffer = self.buffer.borrow_mut();
        if self.closed.get() {
            return Err(Errno::BADF.into());
        }
        if buffer.bytes.is_empty() && buffer.writers.open > 0 {
            return Err(Errno::AGAIN.into());
        }
        let available = buffer.bytes.len().min(into.len());
        let size = buffer.kernel.upgrade().map_or(available, |kernel| kernel.scheduler.read_size(available));
        assert_eq!(size == 0, available == 0, "only the end of a pipe reads as empty");
        buffer.bytes.read_exact(&mut into[..size])?;
        buffer.pages.iter_mut().for_each(|pages| pages.drain(size));
        buffer.writers.wake();
        Ok(size)
    }
}

impl Buffer {
    fn is_full(&self) -> bool {
        match &self.pages {
            Some(pages) => pages.filled.len() == self.capacity / PAGE,
            None => self.bytes.len() > self.capacity / 2,
        }
    }
}

impl RawWriter for Rc<End> {
    fn poll_writable(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let mut buffer = self.buffer.borrow_mut();
        if buffer.is_full() && buffer.readers.open > 0 && !self.closed.get() {
            return buffer.writers.wait(cx);
        }
        Poll::Ready(())
    }

    fn try_write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut buffer = self.buffer.borrow_mut();
        match () {
            () if self.closed.get() => return Err(Errno::BADF.into()),
            () if buffer.readers.open == 0 => return Err(Errno::PIPE.into()),
            () if buffer.is_full() => return Err(Errno::AGAIN.into()),
            () => {}
        }
        let (pages_max, room) = (buffer.capacity / PAGE, buffer.capacity - buffer.bytes.len());
        let size =
            buffer.pages.as_mut().map_or(bytes.len().min(room), |pages| pages.fill(bytes.len(), pages_max));
        buffer.bytes.extend(&bytes[..size]);
        assert!(buffer.bytes.len() <= buffer.capacity, "a pipe holds more than its capacity");
        buffer.readers.wake();
        Ok(size)
    }
}

/// The null device.
pub(super) struct Null;

impl RawReader for Null {
    fn poll_readable(&mut self, _: &mut Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }

    fn try_read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Ok(0)
    }
}

impl RawWriter for Null {
    fn poll_writable(&mut self, _: &mut Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }

    fn try_write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }
}
