//! Ptys that other processes can attach to.
//!
//! The process that opens one keeps its master and [relays](relay) it to a folder named after its
//! id: `pty.json` says what it is, `output` logs its screen, the FIFO `input` is its keyboard, and
//! `mark` holds the mark.

mod relay;

use super::fd::Descriptor;
use super::process::{Handle, Holder};
use super::spawn::{Terminal, spawn};
use super::state::Os;
use super::sys::random;
use super::{shortage, sys, table};
use crate::backend::{RawProcess, RawPty};
use crate::file::RawFile;
use crate::process::{Command, ProcessId, Signal};
use crate::pty::PtyInfo;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use relay::Relay;
use rustix::event::PollFlags;
use rustix::io::Errno;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::task::{Context, Poll};
use tokio::io::Interest;

#[derive(PartialEq, Serialize, Deserialize)]
struct Published {
    format: u32,
    id: String,
    incarnation: String,
    root: ProcessId,
    #[serde(rename = "host")]
    opener: ProcessId,
}

impl Published {
    /// What is in `folder`, unless its opener has gone and so hung it up.
    fn read(folder: &Path) -> io::Result<Self> {
        let published: Self =
            serde_json::from_slice(&fs::read(folder.join("pty.json")).inspect_err(shortage::note)?)?;
        if table::is_alive(published.opener) { Ok(published) } else { Err(Errno::NOENT.into()) }
    }

    fn info(&self, folder: &Path) -> io::Result<PtyInfo> {
        Ok(PtyInfo {
            id: self.id.clone(),
            incarnation: self.incarnation.clone(),
            root: self.root,
            foreground: table::find(self.root).filter(table::Row::is_alive).and_then(|row| row.foreground),
            connected: table::is_alive(self.root),
            mark: fs::read_to_string(folder.join("mark")).ok(),
            output_size: fs::metadata(folder.join("output"))?.len(),
        })
    }
}

pub(super) struct Attached {
    folder: PathBuf,
    published: Published,
    input: Descriptor,
    output: File,
    relay: RefCell<Option<(Relay, Holder)>>,
}

/// An id is any text. Capitals are escaped too, since some file systems ignore case.
fn folder_of(ptys: &Path, id: &str) -> PathBuf {
    const ESCAPED: AsciiSet = {
        let (mut set, mut capital) = (NON_ALPHANUMERIC.remove(b'-'), b'A');
        while capital <= b'Z' {
            (set, capital) = (set.add(capital), capital + 1);
        }
        set
    };
    ptys.join(format!("pty-{}", utf8_percent_encode(id, &ESCAPED)).to_lowercase())
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = path.with_extension(std::process::id().to_string());
    fs::write(&draft, bytes).inspect_err(shortage::note)?;
    fs::rename(draft, path)
}

pub(super) fn open(os: &Os, id: &str, command: &Command) -> io::Result<Rc<Attached>> {
    let ptys = os.pty_folder()?;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&ptys)?;
    // Two processes must not both find the id free.
    let turn = File::open(&ptys)?;
    turn.lock()?;
    let opened = create(os, &ptys, id, command);
    turn.unlock()?;
    opened
}

fn create(os: &Os, ptys: &Path, id: &str, command: &Command) -> io::Result<Rc<Attached>> {
    let folder = folder_of(ptys, id);
    if Published::read(&folder).is_ok() {
        return Err(Errno::EXIST.into());
    }
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::DirBuilder::new().mode(0o700).create(&folder)?;
    sys::make_fifo(&folder.join("input"))?;
    // Also open for writing, so that it never reads as ended.
    let input =
        File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(folder.join("input"))?;
    let (relay, device) = Relay::start(input, File::create(folder.join("output"))?)?;
    let root = spawn(os, command, Some(Terminal { id: id.into(), device }))?.label.id;
    let incarnation = format!("{:016x}", random());
    let published = Published { format: 1, id: id.to_owned(), incarnation, root, opener: os.label.id };
    replace(&folder.join("pty.json"), &serde_json::to_vec(&published)?)?;
    let attached = attach(ptys, id)?;
    attached.relay.replace(Some((relay, os.holder())));
    Ok(Rc::new(attached))
}

pub(super) fn attach(ptys: &Path, id: &str) -> io::Result<Attached> {
    let folder = folder_of(ptys, id);
    let published = Published::read(&folder)?;
    let input = File::options().write(true).custom_flags(libc::O_NONBLOCK).open(folder.join("input"))?;
    let (input, output) =
        (Descriptor::private(input, Interest::WRITABLE), File::open(folder.join("output"))?);
    let attached = Attached { folder, published, input, output, relay: RefCell::default() };
    // Another pty may have taken the id between those opens.
    attached.require_open()?;
    Ok(attached)
}

pub(super) fn list(ptys: &Path) -> io::Result<Vec<PtyInfo>> {
    let entries = match fs::read_dir(ptys) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let folders = entries.flatten().map(|entry| entry.path());
    let mut open: Vec<_> =
        folders.filter_map(|folder| Published::read(&folder).ok()?.info(&folder).ok()).collect();
    open.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(open)
}

impl Attached {
    fn require_open(&self) -> io::Result<()> {
        if Published::read(&self.folder)? == self.published { Ok(()) } else { Err(Errno::NOENT.into()) }
    }
}

impl RawPty for Attached {
    fn info(&self) -> io::Result<PtyInfo> {
        self.require_open()?;
        self.published.info(&self.folder)
    }

    fn poll_writable(&self, cx: &mut Context<'_>) -> Poll<()> {
        self.input.poll_ready(cx, PollFlags::OUT)
    }

    fn try_write(&self, bytes: &[u8]) -> io::Result<usize> {
        if self.info()?.connected { self.input.write(bytes) } else { Err(Errno::IO.into()) }
    }

    fn output_from(&self, offset: u64) -> io::Result<Vec<u8>> {
        self.require_open()?;
        RawFile::read_at(&self.output, offset, usize::MAX)
    }

    fn set_mark(&self, mark: &str) -> io::Result<()> {
        self.require_open()?;
        replace(&self.folder.join("mark"), mark.as_bytes())
    }

    fn close(&self) -> io::Result<()> {
        let info = self.info()?;
        let (relay, holder) = self.relay.take().ok_or(Errno::PERM)?;
        // The kernel tells the foreground group only once the root has ended, and traces nothing.
        let leader = info.foreground.map(table::identify);
        let root = Some(info.root).filter(|root| Some(*root) != leader);
        for (id, whole_group) in [(leader, true), (root, false)] {
            // They may have just ended.
            let _ = id
                .and_then(|id| Handle::open(holder.clone(), id))
                .map(|it| it.signal(Signal::Hup, whole_group));
        }
        drop(relay);
        fs::remove_dir_all(&self.folder)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_names_one_folder_whatever_it_holds() {
        let folder = super::folder_of("ptys".as_ref(), "a-1/../Zé%");
        assert_eq!(folder.to_str(), Some("ptys/pty-a-1%2f%2e%2e%2f%5a%c3%a9%25"));
    }
}
