//! A guest's file operations.

use crate::call::{Answer, FileCall, Handle, Outcome};
use crate::overlay::{SOCKET_MARK, is_socket, type_of};
use crate::state::Guest;
use rustix::fs::OFlags;
use rustix::io::Errno;
use serde_json::{Value, json};
use sessim_world::fs::{Edit, File, FileKind, Metadata, OpenOptions};
use sessim_world::sim::{Channel, Watch};
use std::cell::Cell;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

struct OpenFile {
    file: File,
    flags: OFlags,
    position: Rc<Cell<u64>>,
}

/// The mode as `stat` gives it, with the kind of file.
fn full_mode(found: &Metadata) -> u32 {
    let mode = if is_socket(found) { found.mode & !SOCKET_MARK } else { found.mode };
    // It has 16 bits on some systems.
    mode | u64::from(type_of(found).as_raw_mode()) as u32
}

fn describe(found: &Metadata) -> Answer {
    let Metadata { size, inode, links, modified, changed, created, .. } = found;
    Answer::of(json!({
        "mode": full_mode(found), "size": size, "inode": inode, "links": links,
        "times": [modified, modified, changed, created],
    }))
}

/// An open file as a child's standard stream.
pub(crate) fn channel(guest: &Guest, file: Handle) -> Outcome<Channel> {
    let open = guest.get::<OpenFile>(file)?;
    Ok(Channel::file(&open.file, open.position.clone()))
}

fn shown(path: &Path) -> Answer {
    Answer::of(path.to_string_lossy())
}

pub(crate) async fn perform(guest: &Guest, call: FileCall, bytes: Vec<u8>) -> Outcome {
    let fs = guest.world.fs();
    let claimed = |path: PathBuf| guest.overlay.claim(&path).map(|()| path);
    match call {
        FileCall::Open { path, flags, mode } => {
            return open(guest, &claimed(path)?, OFlags::from_bits_retain(flags as _), mode).await;
        }
        FileCall::ReadFile { file, size, at } => {
            let open = guest.get::<OpenFile>(file)?;
            if open.flags.contains(OFlags::WRONLY) {
                return Err(Errno::BADF.into());
            }
            let bytes = open.file.read_at(at.unwrap_or(open.position.get()), size).await?;
            open.position.update(|position| position + if at.is_none() { bytes.len() as u64 } else { 0 });
            return Ok(Answer::bytes(bytes));
        }
        FileCall::WriteFile { file, at } => write(&*guest.get(file)?, at, &bytes).await?,
        FileCall::Sync { file } => guest.get::<OpenFile>(file)?.file.sync().await?,
        FileCall::Truncate { file, size } => guest.get::<OpenFile>(file)?.file.set_len(size).await?,
        FileCall::StatFile { file } => return Ok(describe(&guest.get::<OpenFile>(file)?.file.metadata()?)),
        FileCall::ReadWhole { path } if guest.overlay.is_simulated(&path) => {
            let file = fs.open(path, OpenOptions::Read).await?;
            return Ok(Answer { value: file.metadata()?.mode.into(), bytes: file.read_all().await? });
        }
        FileCall::ReadWhole { path } => {
            return Ok(Answer {
                value: (path.metadata()?.mode() & 0o777).into(),
                bytes: std::fs::read(path)?,
            });
        }
        FileCall::Stat { path, follow: true } => return Ok(describe(&fs.metadata(claimed(path)?).await?)),
        FileCall::Stat { path, .. } => return Ok(describe(&fs.link_metadata(claimed(path)?).await?)),
        FileCall::List { path } => return list(guest, &path).await,
        FileCall::MakeDir { path, mode, is_recursive } => {
            return make_dir(guest, &path, mode, is_recursive).await;
        }
        FileCall::Remove { path, is_folder: true } => fs.remove_dir(claimed(path)?).await?,
        FileCall::Remove { path, .. } => fs.remove_file(claimed(path)?).await?,
        FileCall::Rename { from, to } => fs.rename(claimed(from)?, claimed(to)?).await?,
        FileCall::Symlink { target, path } => {
            // The simulated disk follows it, and so must have what it leads to.
            claimed(normalised(&path.with_file_name("").join(&target)))?;
            fs.symlink(target, claimed(path)?).await?;
        }
        FileCall::Link { from, to } => fs.hard_link(claimed(from)?, claimed(to)?).await?,
        FileCall::ReadLink { path } => return Ok(shown(&fs.read_link(path).await?)),
        FileCall::RealPath { path } => return Ok(shown(&fs.canonicalize(path).await?)),
        FileCall::SetMode { path, mode } => {
            let is_socket = guest.backstage.metadata(&path, true).is_ok_and(|found| is_socket(&found));
            fs.set_mode(claimed(path)?, if is_socket { mode | SOCKET_MARK } else { mode }).await?;
        }
        FileCall::SetTime { path, ms } => fs.set_modified(claimed(path)?, ms).await?,
        FileCall::Watch { path } => {
            return Ok(Answer::of(guest.keep(guest.backstage.watch(&claimed(path)?)?)));
        }
        FileCall::NextChange { watch } => {
            let change =
                guest.while_open(watch, async { Ok(guest.get::<Rc<Watch>>(watch)?.next().await) }).await?;
            return Ok(Answer::of(
                json!({ "isOfName": change.is_of_name, "entry": change.entry.as_deref() }),
            ));
        }
    }
    Ok(Answer::default())
}

pub(crate) fn normalised(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut whole, part| {
        match part {
            Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
        whole
    })
}

async fn open(guest: &Guest, path: &Path, flags: OFlags, mode: u32) -> Outcome {
    let kind = |follow| guest.backstage.metadata(path, follow).ok().map(|found| found.kind);
    if flags.contains(OFlags::NOFOLLOW) && kind(false) == Some(FileKind::Symlink) {
        return Err(Errno::LOOP.into());
    } else if flags.contains(OFlags::DIRECTORY) && kind(true) == Some(FileKind::File) {
        return Err(Errno::NOTDIR.into());
    }
    let edit = Edit {
        create: flags.contains(OFlags::CREATE).then_some(mode),
        exclusive: flags.contains(OFlags::EXCL),
        empty: flags.contains(OFlags::TRUNC),
        append: flags.contains(OFlags::APPEND),
    };
    let changes = flags.intersects(OFlags::WRONLY | OFlags::RDWR | OFlags::CREATE | OFlags::TRUNC);
    let is_new = edit.create.is_some() && kind(true).is_none();
    let file = guest
        .world
        .fs()
        .open(path, if changes { OpenOptions::Edit(edit) } else { OpenOptions::Read })
        .await?;
    // The disk applies the usual umask, and the guest may have another.
    if is_new && file.metadata()?.mode != mode {
        let _ = guest.backstage.set_mode(path, mode);
    }
    Ok(Answer::of(guest.keep(OpenFile { file, flags, position: Rc::default() })))
}

async fn write(open: &OpenFile, at: Option<u64>, bytes: &[u8]) -> Outcome<()> {
    if !open.flags.intersects(OFlags::WRONLY | OFlags::RDWR) {
        return Err(Errno::BADF.into());
    }
    // The place is taken first, so that writes that overlap in time do not overlap in the file.
    let offset = at.unwrap_or_else(|| open.position.replace(open.position.get() + bytes.len() as u64));
    open.file.write_at(offset, bytes).await?;
    if open.flags.contains(OFlags::APPEND) {
        open.position.set(open.file.metadata()?.size);
    }
    Ok(())
}

async fn list(guest: &Guest, folder: &Path) -> Outcome {
    let overlay = &guest.overlay;
    let names = match overlay.is_simulated(folder) {
        true => guest.world.fs().list_dir(folder).await?,
        false => overlay.names_in_real(folder)?,
    };
    let entry = |name: String| {
        let path = folder.join(&name);
        let mode = match overlay.is_simulated(&path) {
            true => overlay.disk.metadata(&path, false).map(|found| full_mode(&found)),
            false => path.symlink_metadata().map(|found| found.mode()),
        };
        json!({ "name": name, "mode": mode.unwrap_or_default() })
    };
    Ok(Answer::of(Value::from_iter(names.into_iter().map(entry))))
}

/// With `is_recursive`, gives the first folder that it made.
async fn make_dir(guest: &Guest, path: &Path, mode: u32, is_recursive: bool) -> Outcome {
    // A real folder that is there already need not be copied.
    if !guest.overlay.is_simulated(path) && path.is_dir() {
        return if is_recursive { Ok(Answer::default()) } else { Err(Errno::EXIST.into()) };
    }
    guest.overlay.claim(path)?;
    let missing =
        Vec::from_iter(path.ancestors().take_while(|it| guest.backstage.metadata(it, false).is_err()));
    let fs = guest.world.fs();
    if is_recursive {
        fs.make_dirs(path).await?
    } else {
        fs.make_dir(path).await?
    }
    for folder in &missing {
        // Another task may have removed it meanwhile.
        let _ = guest.backstage.set_mode(folder, mode);
    }
    Ok(missing.last().filter(|_| is_recursive).map(|first| shown(first)).unwrap_or_default())
}
