//! A folder of runs that each reached something new, for `explore --from` to vary.
//!
//! A file is named after what its run was the first to reach. So the folder needs no index, and shards
//! share their finds by copying files.

use crate::files;
use crate::scenario::run::Run;
use serde_json::Value;
use sessim_wire::text;
use sessim_world::trace::EventKind;
use std::collections::BTreeSet;
use std::path::PathBuf;

pub struct Corpus {
    folder: PathBuf,
    known: BTreeSet<String>,
    /// The first file that could not be written.
    pub error: Option<String>,
}

/// A run's marks, and the kinds of answer that it got, apart for a subject that has been restarted.
pub(super) fn features(run: &Run, main: &str) -> BTreeSet<String> {
    let (mut features, mut launches) = (BTreeSet::from_iter(run.marks.iter().cloned()), 0);
    for event in &run.events {
        match &event.kind {
            EventKind::Spawn { child, .. } if child.name == main => launches += 1,
            EventKind::Reply { method, result, error, .. } => {
                let word = |value: &Option<std::sync::Arc<Value>>, keys: &[&str]| {
                    keys.iter().find_map(|key| Some(value.as_ref()?[*key].as_str()?.to_owned()))
                };
                let plain = if error.is_some() { "error" } else { "ok" };
                let outcome = word(error, &["code"]).or_else(|| word(result, &["status", "state"]));
                let when = if launches > 1 { "-restarted" } else { "" };
                features.insert(format!("{method}-{}{when}", outcome.as_deref().unwrap_or(plain)));
            }
            _ => {}
        }
    }
    let tame = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    features.iter().map(|feature| feature.chars().take(80).map(tame).collect()).collect()
}

impl Corpus {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, known: BTreeSet::new(), error: None }
    }

    /// Keeps a run's scenario if one of its features has no file yet.
    pub(super) fn offer(&mut self, features: BTreeSet<String>, mut document: Value) {
        let path_of = |feature: &str| self.folder.join(format!("{feature}.yaml"));
        if let Some(new) = features.difference(&self.known).find(|feature| !path_of(feature).exists()) {
            document["id"] = format!("CORPUS-{new}").into();
            let path = path_of(new);
            if let Err(error) = files::create_atomically(&path, text::document(&document).as_bytes()) {
                self.error.get_or_insert(format!("cannot write {}: {error}", path.display()));
            }
        }
        self.known.extend(features);
    }
}
