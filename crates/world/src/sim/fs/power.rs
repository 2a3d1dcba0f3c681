//! What a power loss may do.
//!
//! Some latest changes of names are undone, each wholly. Under half of the seeds all folders share one
//! journal, as on ext4, so syncing a folder protects its own changes and all earlier ones. Under the
//! others each folder keeps an order of its own, and a sync protects that folder alone. Contents are
//! separate from names. Unsynced bytes are lost, kept, cut short or left as zeros, so a file that
//! was renamed into place without a sync may come back empty.

use super::{Contents, Disk, Inode, Place};
use crate::sim::config::ROOT;
use crate::sim::scheduler::Scheduler;
use crate::trace::{EventKind, Payload};
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;

/// The part of a file that is sure to be on disk.
pub(super) enum Synced {
    /// This many of its first bytes.
    Prefix(usize),
    /// What it held before it was emptied.
    Earlier(Vec<u8>),
}

/// How to undo the change of one name.
pub(super) struct Change {
    folder: Rc<Inode>,
    name: Rc<str>,
    previous: Option<Rc<Inode>>,
}

/// Adds the folders of `entry` to `folders` if it shares one with them, and says whether it did.
/// That is how one change depends on another: a rename ties two folders together.
fn joins(folders: &mut Vec<Rc<Inode>>, entry: &[Change]) -> bool {
    let is_known = |change: &&Change| folders.iter().any(|folder| Rc::ptr_eq(folder, &change.folder));
    let (known, new): (Vec<_>, Vec<_>) = entry.iter().partition(is_known);
    folders.extend(new.iter().filter(|_| !known.is_empty()).map(|change| change.folder.clone()));
    !known.is_empty()
}

fn leads_to(inode: &Rc<Inode>, folder: &Rc<Inode>) -> bool {
    Rc::ptr_eq(inode, folder)
        || matches!(&inode.contents, Contents::Dir(entries) if entries.borrow().values().any(|it| leads_to(it, folder)))
}

impl Disk {
    fn set_entry(
        &self,
        folder: &Inode,
        name: &Rc<str>,
        inode: Option<Rc<Inode>>,
    ) -> io::Result<Option<Rc<Inode>>> {
        let mut entries = folder.entries()?;
        if let Some(inode) = &inode {
            inode.uses.update(|uses| uses + 1);
            inode.links.update(|links| links + 1);
        }
        let previous = match inode {
            Some(inode) => entries.insert(name.clone(), inode),
            None => entries.remove(name),
        };
        Ok(previous.inspect(|previous| {
            previous.links.update(|links| links - 1);
            self.stop_using(previous);
        }))
    }

    /// Points names at inodes, or at nothing, in one atomic change.
    pub(super) fn set_names(
        &self,
        names: &[(&Place, Option<&Rc<Inode>>)],
        durable: bool,
        now: u64,
    ) -> io::Result<()> {
        let mut changes = Vec::new();
        for (place, inode) in names {
            let (folder, name) = (place.folder()?.clone(), place.name.clone());
            let previous = self.set_entry(&folder, &name, inode.cloned())?;
            folder.modified.set(now);
            [Some(&folder), *inode, previous.as_ref()]
                .into_iter()
                .flatten()
                .for_each(|it| it.changed.set(now));
            let has_moved = |lost| names.iter().any(|(_, new)| new.is_some_and(|new| Rc::ptr_eq(new, lost)));
            self.tell_of_name(&folder, &name, previous.as_ref().map(|lost| (lost, has_moved(lost))));
            changes.push(Change { folder, name, previous });
        }
        let mut journal = self.journal.borrow_mut();
        if !durable {
            journal.push(changes);
            return Ok(());
        }
        let overtaken = |old: &Change| {
            changes.iter().any(|new| Rc::ptr_eq(&new.folder, &old.folder) && new.name == old.name)
        };
        let is_needed = |old: &Change| {
            let made = old.folder.entries().ok().and_then(|entries| entries.get(&old.name).cloned());
            old.previous.is_none()
                && made.is_some_and(|made| changes.iter().any(|new| leads_to(&made, &new.folder)))
        };
        // A durable name is of no use without the folders above it.
        journal.retain(|entry| !matches!(&entry[..], [old] if is_needed(old)));
        journal.iter_mut().for_each(|entry| entry.retain(|old| !overtaken(old)));
        Ok(())
    }

    pub(super) fn sync_names(&self, folder: &Rc<Inode>) {
        let mut journal = self.journal.borrow_mut();
        if !self.has_one_journal {
            let mut synced = vec![folder.clone()];
            journal.reverse();
            journal.retain(|entry| !joins(&mut synced, entry));
            return journal.reverse();
        }
        let last =
            journal.iter().rposition(|entry| entry.iter().any(|change| Rc::ptr_eq(&change.folder, folder)));
        journal.drain(..last.map_or(0, |last| last + 1));
    }

    /// Applies a power loss, and describes each file that it changed.
    pub(in crate::sim) fn lose_power(&self, choices: &Scheduler) -> Vec<EventKind> {
        let mut before = self.files();
        for change in self.take_lost(choices).into_iter().rev().flat_map(|entry| entry.into_iter().rev()) {
            let _ = self.set_entry(&change.folder, &change.name, change.previous);
        }
        let after = self.files();
        let torn: Vec<u64> =
            after.values().filter(|file| tear(file, choices)).map(|file| file.number.get()).collect();
        let mut changes = Vec::new();
        for (path, file) in after {
            let same_file = before.remove(&path).is_some_and(|old| Rc::ptr_eq(&old, &file));
            if let Contents::File { bytes, .. } = &file.contents
                && (!same_file || torn.contains(&file.number.get()))
            {
                changes.push(EventKind::Disk {
                    path,
                    text: Some(Payload::copy(&bytes.borrow())),
                    mode: file.mode.get(),
                });
            }
        }
        changes.extend(before.into_keys().map(|path| EventKind::Disk { path, text: None, mode: 0 }));
        changes
    }

    /// Empties the journal, and returns the changes that did not reach the disk, oldest first.
    fn take_lost(&self, choices: &Scheduler) -> Vec<Vec<Change>> {
        let mut journal = self.journal.take();
        if self.has_one_journal {
            return journal.split_off(choices.choose(journal.len() + 1));
        }
        let mut cut_off = Vec::new();
        journal.retain(|entry| {
            if choices.choose(3) == 0 {
                cut_off.extend(entry.first().map(|change| change.folder.clone()));
            }
            joins(&mut cut_off, entry)
        });
        journal
    }

    /// All but the folders, by their paths as traces show them.
    fn files(&self) -> BTreeMap<String, Rc<Inode>> {
        let mut files = BTreeMap::new();
        let mut pending = vec![(String::new(), self.root.clone())];
        while let Some((path, inode)) = pending.pop() {
            if let Ok(entries) = inode.entries() {
                pending.extend(entries.iter().map(|(name, below)| (format!("{path}/{name}"), below.clone())));
                continue;
            }
            let inside = path.strip_prefix(ROOT).and_then(|rest| rest.strip_prefix('/'));
            files.insert(inside.unwrap_or(&path).to_owned(), inode.clone());
        }
        files
    }
}

/// Decides the fate of a file's unsynced bytes. Returns whether any were lost.
fn tear(file: &Inode, choices: &Scheduler) -> bool {
    let Contents::File { bytes, synced } = &file.contents else { return false };
    let (mut bytes, mut synced) = (bytes.borrow_mut(), synced.borrow_mut());
    let (safe, earlier) = match std::mem::replace(&mut *synced, Synced::Prefix(bytes.len())) {
        Synced::Prefix(safe) if safe == bytes.len() => return false,
        Synced::Prefix(safe) => (safe, None),
        Synced::Earlier(earlier) => (0, Some(earlier)),
    };
    assert!(safe <= bytes.len(), "more of a file is synced than it holds");
    let fate = choices.choose(4);
    let cut = safe + choices.choose(bytes.len() - safe);
    match (fate, earlier) {
        (0, Some(earlier)) => *bytes = earlier,
        (0, None) => bytes.truncate(safe),
        (1, _) => bytes.truncate(cut),
        (2, _) => bytes[cut..].fill(0),
        _ => return false,
    }
    *synced = Synced::Prefix(bytes.len());
    true
}
