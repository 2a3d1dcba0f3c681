//! Random file operations give the same results on the simulated disk as on the real one.

use crate::compare::compare;
use crate::rig::Rig;
use libtest_mimic::Failed;
use proptest::prelude::*;
use sessim_world::fs::{File, FileKind, Metadata, OpenOptions};
use std::io;

/// Few enough that operations collide. None leads out of the folder that the test works in.
const PATHS: &[&str] = &["a", "b", "c", "a/a", "a/b", "b/a", "a/a/c", "a/", "c/"];
/// The owner keeps every right, so that the results are the same for root and for others.
const MODES: &[u32] = &[0o700, 0o750, 0o777];

type Path = &'static str;

#[derive(Clone, Debug)]
enum Act {
    Open(Path, OpenOptions),
    /// Through an open file, counted round those there are.
    Write(usize, String),
    Read(usize, u64, usize),
    Inspect(usize),
    Rename(Path, Path),
    RenameNew(Path, Path),
    Exchange(Path, Path),
    RemoveFile(Path),
    RemoveDir(Path),
    MakeDir(Path),
    MakeDirs(Path),
    Symlink(Path, Path),
    HardLink(Path, Path),
    SetMode(Path, u32),
    SyncDir(Path),
}

fn act() -> impl Strategy<Value = Act> {
    let (path, mode) = (|| prop::sample::select(PATHS), || prop::sample::select(MODES));
    let options = prop_oneof![
        Just(OpenOptions::Read),
        mode().prop_map(OpenOptions::Replace),
        mode().prop_map(OpenOptions::CreateNew),
        mode().prop_map(OpenOptions::Append),
    ];
    prop_oneof![
        4 => (path(), options).prop_map(|(path, options)| Act::Open(path, options)),
        4 => (0..8usize, 1..10_000u32).prop_map(|(file, number)| Act::Write(file, number.to_string())),
        1 => (0..8usize, 0..6u64, 1..6usize).prop_map(|(file, offset, limit)| Act::Read(file, offset, limit)),
        1 => (0..8usize).prop_map(Act::Inspect),
        3 => (path(), path()).prop_map(|(from, to)| Act::Rename(from, to)),
        1 => (path(), path()).prop_map(|(from, to)| Act::RenameNew(from, to)),
        2 => (path(), path()).prop_map(|(from, to)| Act::Exchange(from, to)),
        1 => path().prop_map(Act::RemoveFile),
        1 => path().prop_map(Act::RemoveDir),
        2 => path().prop_map(Act::MakeDir),
        1 => path().prop_map(Act::MakeDirs),
        2 => (path(), path()).prop_map(|(target, link)| Act::Symlink(target.trim_end_matches('/'), link)),
        1 => (path(), path()).prop_map(|(existing, link)| Act::HardLink(existing, link)),
        1 => (path(), mode()).prop_map(|(path, mode)| Act::SetMode(path, mode)),
        1 => path().prop_map(Act::SyncDir),
    ]
}

fn show<T: std::fmt::Debug>(result: io::Result<T>) -> String {
    match result {
        Ok(value) => format!("{value:?}"),
        failed => crate::probe::errno(failed).to_owned(),
    }
}

fn essentials(found: Metadata) -> (FileKind, u32, Option<(u64, u64)>) {
    (found.kind, found.mode, (found.kind == FileKind::File).then_some((found.size, found.links)))
}

/// A line for each act's result, then lines for what each path has come to.
async fn play(rig: Rig, acts: Vec<Act>) -> Vec<String> {
    let (fs, mut files, mut lines) = (rig.world.fs(), Vec::<File>::new(), Vec::new());
    for act in acts {
        let result = match act.clone() {
            Act::Open(path, options) => show(fs.open(path, options).await.map(|file| files.push(file))),
            Act::Write(..) | Act::Read(..) | Act::Inspect(_) if files.is_empty() => continue,
            Act::Write(file, text) => show(files[file % files.len()].write_all(text.as_bytes()).await),
            Act::Read(file, offset, limit) => show(files[file % files.len()].read_at(offset, limit).await),
            Act::Inspect(file) => show(files[file % files.len()].metadata().map(essentials)),
            Act::Rename(from, to) => show(fs.rename(from, to).await),
            Act::RenameNew(from, to) => show(fs.rename_new(from, to).await),
            Act::Exchange(from, to) => show(fs.exchange(from, to).await),
            Act::RemoveFile(path) => show(fs.remove_file(path).await),
            Act::RemoveDir(path) => show(fs.remove_dir(path).await),
            Act::MakeDir(path) => show(fs.make_dir(path).await),
            Act::MakeDirs(path) => show(fs.make_dirs(path).await),
            Act::Symlink(target, link) => show(fs.symlink(target, link).await),
            Act::HardLink(existing, link) => show(fs.hard_link(existing, link).await),
            Act::SetMode(path, mode) => show(fs.set_mode(path, mode).await),
            Act::SyncDir(path) => show(fs.sync_dir(path).await),
        };
        lines.push(format!("{act:?}: {result}"));
    }
    let mut inodes = Vec::new();
    for path in PATHS {
        let resolved = fs.canonicalize(path).await;
        inodes.push(fs.metadata(path).await.ok().map(|found| found.inode));
        let facts = [
            show(fs.link_metadata(path).await.map(essentials)),
            show(fs.metadata(path).await.map(essentials)),
            show(fs.read(path).await),
            show(fs.list_dir(path).await),
            show(fs.read_link(path).await),
            show(resolved.map(|path| path.strip_prefix(rig.machine.root()).unwrap().to_owned())),
            format!("same as {:?}", inodes.iter().position(|inode| Some(inode) == inodes.last())),
        ];
        lines.extend(facts.map(|fact| format!("{path}: {fact}")));
    }
    lines
}

pub fn check() -> Result<(), Failed> {
    compare(256, prop::collection::vec(act(), 1..30), play)
}
