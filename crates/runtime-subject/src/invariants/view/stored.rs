//! The records that a process has put in its store.

use super::{Life, View};
use serde_json::Value;
use sessim_world::trace::EventKind;
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// One version of a record.
pub struct Stored<'a> {
    /// When it was put in place, or removed.
    pub at: usize,
    pub path: &'a str,
    pieces: Vec<&'a [u8]>,
    parsed: OnceCell<Value>,
}

impl Stored<'_> {
    /// Null if it was removed.
    pub fn record(&self) -> &Value {
        &self.parsed.get_or_init(|| serde_json::from_slice(&self.pieces.concat()).unwrap_or_default())["record"]
    }
}

impl<'a> View<'a> {
    /// What `life` wrote under a path that contains `folder`, oldest first.
    pub fn stored(&self, life: &Life, folder: &str) -> Vec<Stored<'a>> {
        let (mut drafts, mut versions) = (BTreeMap::<&str, Vec<&[u8]>>::new(), Vec::new());
        for (at, event) in self.writes(life, life.began, life.ended) {
            let (path, pieces) = match &event.kind {
                EventKind::FileOpen { path, mode: Some(_), .. } if path.contains(folder) => {
                    drafts.insert(path, Vec::new());
                    continue;
                }
                EventKind::FileWrite { path, text, .. } => {
                    drafts.entry(path).and_modify(|draft| draft.push(text));
                    continue;
                }
                EventKind::Rename { from, to, error: None } => (to, drafts.remove(from.as_str())),
                EventKind::Remove { path, error: None }
                    if path.contains(folder) && path.ends_with(".json") =>
                {
                    (path, Some(Vec::new()))
                }
                _ => continue,
            };
            versions.extend(pieces.map(|pieces| Stored { at, path, pieces, parsed: OnceCell::new() }));
        }
        versions
    }
}
