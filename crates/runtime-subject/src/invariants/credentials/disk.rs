//! The credential files, with their drafts and locks, as the trace leaves them.

use sessim_world::trace::{Event, EventKind};
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) fn is_credential(path: &str) -> bool {
    path.ends_with("/auth.json")
}

/// A credential, or a file named after one.
pub(super) fn is_tracked(path: &str) -> bool {
    path.contains("auth.json")
}

pub(super) struct File {
    pub bytes: Vec<u8>,
    pub mode: u32,
    /// The request for which it was created, or put aside.
    pub actor: Option<Arc<str>>,
}

#[derive(Default)]
pub(super) struct Disk {
    pub files: BTreeMap<String, File>,
    links: BTreeMap<String, String>,
}

impl Disk {
    /// The file that `path` is or links to.
    pub fn resolve<'a>(&'a self, path: &'a str) -> &'a str {
        self.links.get(path).map_or(path, String::as_str)
    }

    pub fn bytes(&self, path: &str) -> Option<&[u8]> {
        self.files.get(self.resolve(path)).map(|file| file.bytes.as_slice())
    }

    /// Takes an event, and returns the path of the file that it changed.
    pub fn apply(&mut self, event: &Event) -> Option<String> {
        let path = match &event.kind {
            EventKind::FileOpen { path, mode: Some(mode), emptied, error: None } if is_tracked(path) => {
                let path = self.resolve(path).to_owned();
                let new = || File { bytes: Vec::new(), mode: mode & !0o022, actor: event.actor.clone() };
                let file = self.files.entry(path.clone()).or_insert_with(new);
                file.bytes.truncate(if *emptied { 0 } else { usize::MAX });
                return Some(path);
            }
            EventKind::FileWrite { path, text, error: None } if is_tracked(path) => {
                let path = self.resolve(path).to_owned();
                self.files.get_mut(&path)?.bytes.extend_from_slice(text);
                return Some(path);
            }
            EventKind::SetMode { path, mode, error: None } => {
                let path = self.resolve(path).to_owned();
                self.files.get_mut(&path)?.mode = *mode;
                return Some(path);
            }
            EventKind::Rename { from, to, error: None } if is_tracked(to) => {
                let moved = self.files.remove(from);
                self.forget(to);
                self.files.extend(moved.map(|file| (to.clone(), file)));
                to
            }
            EventKind::Exchange { from, to, error: None } if is_tracked(to) => {
                let (moved, displaced) = (self.files.remove(from), self.files.remove(to));
                self.files.extend(moved.map(|file| (to.clone(), file)));
                self.files.extend(
                    displaced.map(|file| (from.clone(), File { actor: event.actor.clone(), ..file })),
                );
                to
            }
            EventKind::Remove { path, error: None } | EventKind::Disk { path, text: None, .. }
                if is_tracked(path) =>
            {
                self.forget(path);
                path
            }
            EventKind::Disk { path, text: Some(text), mode } if is_tracked(path) => {
                self.files.insert(path.clone(), File { bytes: text.to_vec(), mode: *mode, actor: None });
                path
            }
            EventKind::Link { path, to, symbolic: true, error: None } if is_tracked(path) => {
                self.links.insert(path.clone(), to.clone());
                return None;
            }
            _ => return None,
        };
        Some(path.clone())
    }

    fn forget(&mut self, path: &str) {
        self.files.remove(path);
        self.links.remove(path);
    }
}
