//! A filesystem of inodes, so that a rename replaces a name and an open file keeps its contents.
//!
//! Permission bits are stored but, as for root, only the execute bit is enforced.

mod calls;
mod power;
mod watch;

pub(super) use calls::inode_of;
pub use watch::{Change, Watch};

use crate::fs::{FileKind, Metadata};
use power::Synced;
use rustix::io::Errno;
use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::rc::{Rc, Weak};

const SYMLINKS_MAX: usize = 40;
const NAME_MAX: usize = 255;

type Entries = BTreeMap<Rc<str>, Rc<Inode>>;

enum Contents {
    File { bytes: RefCell<Vec<u8>>, synced: RefCell<Synced> },
    Dir(RefCell<Entries>),
    Symlink(String),
}

pub(super) struct Inode {
    number: Cell<u64>,
    /// How many names and open files lead to it.
    uses: Cell<usize>,
    /// How many of those are names.
    links: Cell<u64>,
    mode: Cell<u32>,
    modified: Cell<u64>,
    changed: Cell<u64>,
    created: u64,
    /// It holds the lock for as long as it is open and its process lives.
    locker: RefCell<Weak<calls::OpenFile>>,
    contents: Contents,
}

impl Inode {
    fn new(number: u64, contents: Contents, mode: u32, now: u64) -> Rc<Self> {
        let (mode, modified) = (Cell::new(mode), Cell::new(now));
        Rc::new(Self {
            number: number.into(),
            uses: 0.into(),
            links: 0.into(),
            mode,
            modified,
            changed: now.into(),
            created: now,
            locker: RefCell::default(),
            contents,
        })
    }

    fn entries(&self) -> io::Result<RefMut<'_, Entries>> {
        match &self.contents {
            Contents::Dir(entries) => Ok(entries.borrow_mut()),
            _ => Err(Errno::NOTDIR.into()),
        }
    }

    pub fn is_dir(&self) -> bool {
        matches!(self.contents, Contents::Dir(_))
    }

    fn metadata(&self) -> Metadata {
        let (kind, size) = match &self.contents {
            Contents::File { bytes, .. } => (FileKind::File, bytes.borrow().len()),
            Contents::Dir(_) => (FileKind::Dir, 4096),
            Contents::Symlink(target) => (FileKind::Symlink, target.len()),
        };
        Metadata {
            kind,
            size: size as u64,
            mode: self.mode.get(),
            inode: self.number.get(),
            modified: self.modified.get(),
            changed: self.changed.get(),
            created: self.created,
            links: self.links.get(),
        }
    }

    pub fn with_executable<T>(&self, read: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        match &self.contents {
            Contents::File { bytes, .. } if self.mode.get() & 0o111 != 0 => Ok(read(&bytes.borrow())),
            _ => Err(Errno::ACCESS.into()),
        }
    }
}

/// Where a path leads: the folders from the root down, then a name that may be free.
struct Place {
    folders: Vec<(Rc<str>, Rc<Inode>)>,
    name: Rc<str>,
    inode: Option<Rc<Inode>>,
    /// The path ended in a slash, so only a folder will do.
    wants_dir: bool,
}

impl Place {
    fn folder(&self) -> io::Result<&Rc<Inode>> {
        Ok(&self.folders.last().ok_or(Errno::BUSY)?.1)
    }

    fn existing(&self) -> io::Result<&Rc<Inode>> {
        let inode = self.inode.as_ref().ok_or(Errno::NOENT)?;
        if self.wants_dir && !inode.is_dir() { Err(Errno::NOTDIR.into()) } else { Ok(inode) }
    }

    fn is_under(&self, folder: &Rc<Inode>) -> bool {
        self.folders.iter().any(|(_, above)| Rc::ptr_eq(above, folder))
    }
}

pub(super) struct Disk {
    root: Rc<Inode>,
    inodes_made: Cell<u64>,
    /// Inodes that have lost their last use. As on ext4, the next new file takes such a number.
    unused: RefCell<Vec<Rc<Inode>>>,
    /// Whether all folders share one journal, or each reaches the disk by itself.
    has_one_journal: bool,
    /// Changes of names that are not durable yet, oldest first. Each inner list is atomic.
    journal: RefCell<Vec<Vec<power::Change>>>,
    watches: RefCell<Vec<Weak<Watch>>>,
}

impl Disk {
    pub fn new(seed: u64) -> Self {
        let root = Inode::new(1, Contents::Dir(RefCell::default()), 0o755, 0);
        let has_one_journal = seed == super::FIXED_SEED || crate::Rng::new(seed, "disk").one_in(2);
        Self {
            root,
            inodes_made: Cell::new(1),
            unused: RefCell::default(),
            has_one_journal,
            journal: RefCell::default(),
            watches: RefCell::default(),
        }
    }

    pub fn inode(&self, path: &Path) -> io::Result<Rc<Inode>> {
        self.resolve(path, true)?.existing().cloned()
    }

    fn new_inode(&self, contents: Contents, mode: u32, now: u64) -> Rc<Inode> {
        self.inodes_made.set(self.inodes_made.get() + 1);
        let (fresh, mut unused) = (self.inodes_made.get(), self.unused.borrow_mut());
        // The new file reuses a freed inode number. A power loss may bring the old file back, so that one is
        // renumbered.
        let free = std::iter::from_fn(|| unused.pop()).find(|old| old.uses.get() == 0);
        Inode::new(free.map_or(fresh, |old| old.number.replace(fresh)), contents, mode, now)
    }

    /// For a change to an inode's contents, mode or time.
    fn note_edit(&self, inode: &Rc<Inode>, now: u64) {
        inode.changed.set(now);
        self.tell_of_edit(inode);
    }

    fn stop_using(&self, inode: &Rc<Inode>) {
        inode.uses.update(|uses| uses - 1);
        if inode.uses.get() == 0 {
            self.unused.borrow_mut().push(inode.clone());
        }
    }

    fn resolve(&self, path: &Path, follow_last: bool) -> io::Result<Place> {
        let (path, root) = (path.to_str().ok_or(Errno::INVAL)?, Some(self.root.clone()));
        let mut place =
            Place { folders: Vec::with_capacity(8), name: "".into(), inode: root, wants_dir: false };
        walk(&mut place, path, follow_last, &mut 0)?;
        place.wants_dir = has_slash(path.as_ref());
        Ok(place)
    }

    /// For calls that only look. They follow a last link all the same if a slash comes after it.
    fn look_up(&self, path: &Path, follow_last: bool) -> io::Result<Rc<Inode>> {
        self.resolve(path, follow_last || has_slash(path))?.existing().cloned()
    }
}

fn has_slash(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b"/")
}

/// Moves `place` along `path`.
fn walk(place: &mut Place, path: &str, follow_last: bool, links: &mut usize) -> io::Result<()> {
    if path.starts_with('/') {
        while go_up(place) {}
    }
    let mut names = path.split('/').filter(|name| !name.is_empty()).peekable();
    while let Some(name) = names.next() {
        let folder = place.existing()?.clone();
        let found = folder.entries()?.get_key_value(name).map(|(name, inode)| (name.clone(), inode.clone()));
        match (name, found) {
            (".", _) => {}
            ("..", _) => drop(go_up(place)),
            _ if name.len() > NAME_MAX => return Err(Errno::NAMETOOLONG.into()),
            (_, None) if name.contains('\0') => return Err(Errno::INVAL.into()),
            (_, Some((_, ref link)))
                if (follow_last || names.peek().is_some())
                    && let Contents::Symlink(target) = &link.contents =>
            {
                *links += 1;
                if *links > SYMLINKS_MAX {
                    return Err(Errno::LOOP.into());
                }
                walk(place, target, true, links)?;
            }
            (_, found) => {
                let (name, inode) =
                    found.map_or_else(|| (name.into(), None), |(name, inode)| (name, Some(inode)));
                place.folders.push((std::mem::replace(&mut place.name, name), folder));
                place.inode = inode;
            }
        }
    }
    Ok(())
}

fn go_up(place: &mut Place) -> bool {
    let Some((name, folder)) = place.folders.pop() else { return false };
    (place.name, place.inode) = (name, Some(folder));
    true
}
