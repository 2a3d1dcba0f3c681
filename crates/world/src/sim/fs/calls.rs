//! The filesystem's calls, with Linux's errors in Linux's order.

use super::power::Synced;
use super::{Contents, Disk, Inode, Place, has_slash};
use crate::backend::Files;
use crate::file::RawFile;
use crate::fs::{Edit, Metadata, OpenOptions};
use crate::sim::backend::SimBackend;
use crate::sim::process::Proc;
use rustix::io::Errno;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

const UMASK: u32 = 0o022;
/// A file is held in memory, holes and all.
const FILE_SIZE_MAX: u64 = 1 << 30;

impl Proc {
    /// Whether this process's writes survive a power loss at once. The driver's do, and so do the remote machine's.
    fn writes_durably(&self) -> bool {
        self.is_driver() || self.remote
    }
}

impl SimBackend {
    fn disk(&self) -> &Disk {
        &self.0.kernel.disk
    }

    fn set_names(&self, names: &[(&Place, Option<&Rc<Inode>>)]) -> io::Result<()> {
        self.disk().set_names(names, self.0.writes_durably(), self.0.unix_ms())
    }

    fn create(&self, place: &Place, contents: Contents, mode: u32) -> io::Result<Rc<Inode>> {
        if place.inode.is_some() {
            return Err(Errno::EXIST.into());
        }
        if place.wants_dir && !matches!(contents, Contents::Dir(_)) {
            return Err(Errno::NOENT.into());
        }
        let inode = self.disk().new_inode(contents, mode, self.0.unix_ms());
        self.set_names(&[(place, Some(&inode))])?;
        Ok(inode)
    }
}

impl Files for SimBackend {
    fn open(&self, path: &Path, options: OpenOptions) -> io::Result<Rc<dyn RawFile>> {
        if options != OpenOptions::Read && has_slash(path) {
            return Err(self.disk().resolve(path, false).err().unwrap_or(Errno::ISDIR.into()));
        }
        let finding = match options {
            OpenOptions::Edit(Edit { create: Some(mode), exclusive: true, .. }) => {
                OpenOptions::CreateNew(mode)
            }
            OpenOptions::Edit(Edit { create: Some(mode), .. }) => OpenOptions::Append(mode),
            other => other,
        };
        let place = self.disk().resolve(path, !matches!(finding, OpenOptions::CreateNew(_)))?;
        let inode = match (finding, &place.inode) {
            (OpenOptions::Edit(_), Some(inode)) if inode.is_dir() => return Err(Errno::ISDIR.into()),
            (OpenOptions::Read | OpenOptions::Edit(_), _) => place.existing()?.clone(),
            (OpenOptions::Replace(_) | OpenOptions::Append(_), Some(inode)) if inode.is_dir() => {
                return Err(Errno::ISDIR.into());
            }
            (OpenOptions::Replace(_) | OpenOptions::Append(_), Some(inode)) => inode.clone(),
            (OpenOptions::Replace(mode) | OpenOptions::Append(mode) | OpenOptions::CreateNew(mode), _) => {
                let empty =
                    Contents::File { bytes: RefCell::default(), synced: RefCell::new(Synced::Prefix(0)) };
                self.create(&place, empty, mode & !UMASK)?
            }
        };
        inode.uses.update(|uses| uses + 1);
        let file = Rc::new_cyclic(|this| OpenFile {
            process: self.0.clone(),
            inode,
            options,
            position: Cell::new(0),
            this: this.clone(),
        });
        if let OpenOptions::Replace(_) | OpenOptions::Edit(Edit { empty: true, .. }) = options {
            file.edit(0, Vec::clear)?;
        }
        Ok(file)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let (from, to) = (self.disk().resolve(from, false)?, self.disk().resolve(to, false)?);
        let moved = from.existing()?;
        let refusal = match &to.inode {
            _ if to.wants_dir && !moved.is_dir() => Errno::NOTDIR,
            _ if to.is_under(moved) => Errno::INVAL,
            Some(replaced) if Rc::ptr_eq(replaced, moved) => return Ok(()),
            Some(replaced) if from.is_under(replaced) => Errno::NOTEMPTY,
            Some(replaced) if moved.is_dir() && !replaced.entries()?.is_empty() => Errno::NOTEMPTY,
            Some(replaced) if !moved.is_dir() && replaced.is_dir() => Errno::ISDIR,
            _ => return self.set_names(&[(&from, None), (&to, Some(moved))]),
        };
        Err(refusal.into())
    }

    fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()> {
        let (source, target) = (self.disk().resolve(from, false)?, self.disk().resolve(to, false)?);
        if source.inode.is_some() && target.inode.is_some() {
            Err(Errno::EXIST.into())
        } else {
            self.rename(from, to)
        }
    }

    fn exchange(&self, from: &Path, to: &Path) -> io::Result<()> {
        let (from, to) = (self.disk().resolve(from, false)?, self.disk().resolve(to, false)?);
        from.inode.as_ref().and(to.inode.as_ref()).ok_or(Errno::NOENT)?;
        let (one, other) = (from.existing()?, to.existing()?);
        match () {
            () if to.is_under(one) || from.is_under(other) => Err(Errno::INVAL.into()),
            () if Rc::ptr_eq(one, other) => Ok(()),
            () => self.set_names(&[(&from, Some(other)), (&to, Some(one))]),
        }
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        let place = self.disk().resolve(path, false)?;
        if place.existing()?.is_dir() {
            return Err(Errno::ISDIR.into());
        }
        self.set_names(&[(&place, None)])
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        let place = self.disk().resolve(path, false)?;
        if !place.existing()?.entries()?.is_empty() {
            return Err(Errno::NOTEMPTY.into());
        }
        self.set_names(&[(&place, None)])
    }

    fn make_dir(&self, path: &Path) -> io::Result<()> {
        self.create(&self.disk().resolve(path, false)?, Contents::Dir(RefCell::default()), 0o777 & !UMASK)
            .map(drop)
    }

    fn list_dir(&self, path: &Path) -> io::Result<Vec<String>> {
        Ok(self.disk().inode(path)?.entries()?.keys().map(ToString::to_string).collect())
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        let folder = self.disk().inode(path)?;
        folder.entries()?;
        self.disk().sync_names(&folder);
        Ok(())
    }

    fn metadata(&self, path: &Path, follow: bool) -> io::Result<Metadata> {
        Ok(self.disk().look_up(path, follow)?.metadata())
    }

    fn symlink(&self, target: &Path, link: &Path) -> io::Result<()> {
        let target = target.to_str().filter(|target| !target.is_empty()).ok_or(Errno::NOENT)?;
        self.create(&self.disk().resolve(link, false)?, Contents::Symlink(target.to_owned()), 0o777).map(drop)
    }

    fn hard_link(&self, existing: &Path, link: &Path) -> io::Result<()> {
        let inode = self.disk().look_up(existing, false)?;
        let link = self.disk().resolve(link, false)?;
        match link.inode {
            Some(_) => Err(Errno::EXIST.into()),
            None if link.wants_dir => Err(Errno::NOENT.into()),
            None if inode.is_dir() => Err(Errno::PERM.into()),
            None => self.set_names(&[(&link, Some(&inode))]),
        }
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        match &self.disk().look_up(path, false)?.contents {
            Contents::Symlink(target) => Ok(target.into()),
            _ => Err(Errno::INVAL.into()),
        }
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        let place = self.disk().resolve(path, true)?;
        place.existing()?;
        let names = place.folders.iter().map(|(name, _)| name).chain([&place.name]);
        Ok(std::iter::once("/").chain(names.map(|name| &**name).filter(|name| !name.is_empty())).collect())
    }

    fn set_mode(&self, path: &Path, mode: u32) -> io::Result<()> {
        let inode = self.disk().inode(path)?;
        inode.mode.set(mode & 0o7777);
        self.disk().note_edit(&inode, self.0.unix_ms());
        Ok(())
    }

    fn set_modified(&self, path: &Path, unix_ms: u64) -> io::Result<()> {
        let inode = self.disk().inode(path)?;
        inode.modified.set(unix_ms);
        self.disk().note_edit(&inode, self.0.unix_ms());
        Ok(())
    }
}

pub(super) struct OpenFile {
    process: Rc<Proc>,
    inode: Rc<Inode>,
    options: OpenOptions,
    position: Cell<usize>,
    this: Weak<Self>,
}

pub(in crate::sim) fn inode_of(file: &dyn RawFile) -> io::Result<Rc<Inode>> {
    Ok((file as &dyn Any).downcast_ref::<OpenFile>().ok_or(Errno::BADF)?.inode.clone())
}

impl OpenFile {
    /// Changes the bytes from offset `from` on.
    fn edit(&self, from: usize, change: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let Contents::File { bytes, synced } = &self.inode.contents else { return Err(Errno::ISDIR.into()) };
        let (mut bytes, mut synced) = (bytes.borrow_mut(), synced.borrow_mut());
        if let Synced::Prefix(safe) = *synced
            && from < safe
        {
            *synced = Synced::Earlier(bytes[..safe].to_vec());
        }
        change(&mut bytes);
        if self.process.writes_durably() {
            *synced = Synced::Prefix(bytes.len());
        }
        self.inode.modified.set(self.process.unix_ms());
        self.process.kernel.disk.note_edit(&self.inode, self.process.unix_ms());
        Ok(())
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        self.process.kernel.disk.stop_using(&self.inode);
    }
}

impl RawFile for OpenFile {
    fn read_at(&self, offset: u64, limit: usize) -> io::Result<Vec<u8>> {
        match &self.inode.contents {
            _ if !matches!(self.options, OpenOptions::Read | OpenOptions::Edit(_)) => Err(Errno::BADF.into()),
            Contents::File { bytes, .. } => {
                let bytes = bytes.borrow();
                let rest = bytes.get(offset as usize..).unwrap_or_default();
                Ok(rest[..rest.len().min(limit)].to_vec())
            }
            _ => Err(Errno::ISDIR.into()),
        }
    }

    fn write_all(&self, new: &[u8]) -> io::Result<()> {
        let start = self.position.replace(self.position.get() + new.len());
        self.write_at(start as u64, new)
    }

    fn set_len(&self, size: u64) -> io::Result<()> {
        match self.options {
            OpenOptions::Read => Err(Errno::INVAL.into()),
            _ if size > FILE_SIZE_MAX => Err(Errno::FBIG.into()),
            _ => self.edit(size as usize, |bytes| bytes.resize(size as usize, 0)),
        }
    }

    fn write_at(&self, offset: u64, new: &[u8]) -> io::Result<()> {
        let start = match self.options {
            _ if new.is_empty() => return Ok(()),
            OpenOptions::Read => return Err(Errno::BADF.into()),
            OpenOptions::Append(_) | OpenOptions::Edit(Edit { append: true, .. }) => {
                self.inode.metadata().size as usize
            }
            _ if offset > FILE_SIZE_MAX => return Err(Errno::FBIG.into()),
            _ => offset as usize,
        };
        self.edit(start, |bytes| {
            bytes.resize(bytes.len().max(start), 0);
            let overlap = new.len().min(bytes.len() - start);
            bytes[start..start + overlap].copy_from_slice(&new[..overlap]);
            bytes.extend_from_slice(&new[overlap..]);
        })
    }

    fn sync(&self) -> io::Result<()> {
        match &self.inode.contents {
            Contents::File { bytes, synced } => *synced.borrow_mut() = Synced::Prefix(bytes.borrow().len()),
            _ => self.process.kernel.disk.sync_names(&self.inode),
        }
        Ok(())
    }

    fn metadata(&self) -> io::Result<Metadata> {
        Ok(self.inode.metadata())
    }

    fn try_lock(&self) -> io::Result<bool> {
        let mut locker = self.inode.locker.borrow_mut();
        if self.process.is_alive() && locker.upgrade().is_none_or(|file| !file.process.is_alive()) {
            *locker = self.this.clone();
        }
        Ok(locker.ptr_eq(&self.this))
    }
}
