//! Tells of changes to one file, or to the entries of one folder, as inotify does.

use super::{Disk, Inode};
use crate::backstage::Backstage;
use crate::sim::process::Proc;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::rc::Rc;
use tokio::sync::Notify;

/// One change.
#[derive(Clone, PartialEq)]
pub struct Change {
    /// Whether a name came or went. Otherwise it is the contents, the mode or the time.
    pub is_of_name: bool,
    /// The folder's entry, or `None` for the watched thing itself.
    pub entry: Option<Rc<str>>,
}

/// It follows the inode, and not the path. Dropping it ends the watch.
pub struct Watch {
    inode: Rc<Inode>,
    unread: RefCell<VecDeque<Change>>,
    arrived: Notify,
}

impl Watch {
    /// Waits for the oldest change that has not been read.
    pub async fn next(&self) -> Change {
        loop {
            if let Some(change) = self.unread.borrow_mut().pop_front() {
                return change;
            }
            self.arrived.notified().await;
        }
    }

    fn tell(&self, is_of_name: bool, entry: Option<&Rc<str>>) {
        let (change, mut unread) = (Change { is_of_name, entry: entry.cloned() }, self.unread.borrow_mut());
        // The kernel merges an event with an equal one that is still unread.
        if is_of_name || unread.back() != Some(&change) {
            unread.push_back(change);
            self.arrived.notify_waiters();
        }
    }
}

impl Disk {
    fn each_watch(&self, tell: impl Fn(&Watch)) {
        self.watches.borrow_mut().retain(|watch| watch.upgrade().inspect(|watch| tell(watch)).is_some());
    }

    /// `lost` is what the name led to before, with whether that has only moved.
    pub(super) fn tell_of_name(&self, folder: &Rc<Inode>, name: &Rc<str>, lost: Option<(&Rc<Inode>, bool)>) {
        self.each_watch(|watch| {
            if Rc::ptr_eq(&watch.inode, folder) {
                watch.tell(true, Some(name));
            }
            let Some((inode, has_moved)) = lost.filter(|(it, _)| Rc::ptr_eq(it, &watch.inode)) else {
                return;
            };
            if has_moved {
                return watch.tell(true, None);
            }
            if !inode.is_dir() {
                watch.tell(false, None);
            }
            if inode.links.get() == 0 {
                // One for the deletion, and one for the end of the watch.
                (0..2).for_each(|_| watch.tell(true, None));
            }
        });
    }

    pub(super) fn tell_of_edit(&self, edited: &Rc<Inode>) {
        self.each_watch(|watch| {
            if Rc::ptr_eq(&watch.inode, edited) {
                watch.tell(edited.is_dir(), None);
            } else if let Ok(entries) = watch.inode.entries() {
                for (name, _) in entries.iter().filter(|(_, inode)| Rc::ptr_eq(inode, edited)) {
                    watch.tell(edited.is_dir(), Some(name));
                }
            }
        });
    }
}

impl Backstage {
    /// Starts to watch what `path` leads to.
    pub fn watch(&self, path: &Path) -> io::Result<Rc<Watch>> {
        let disk = &Proc::of(self).kernel.disk;
        let (unread, arrived) = Default::default();
        let watch = Rc::new(Watch { inode: disk.inode(path)?, unread, arrived });
        disk.watches.borrow_mut().push(Rc::downgrade(&watch));
        Ok(watch)
    }
}
