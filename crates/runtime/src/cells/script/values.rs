//! The values behind `store` and `load`.

use std::collections::BTreeMap;
use std::rc::Rc;

/// What an entry costs beside its text, so that empty ones count too.
const ENTRY_OVERHEAD: usize = 64;

/// JSON texts by key. A clone is a cheap snapshot.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::cells) struct Values {
    entries: Rc<BTreeMap<Rc<str>, Rc<str>>>,
    size: usize,
}

impl Values {
    pub fn get(&self, key: &str) -> Option<Rc<str>> {
        self.entries.get(key).cloned()
    }

    pub fn insert(&mut self, key: Rc<str>, json: Rc<str>) {
        self.size = self.size_with(&key, &json);
        Rc::make_mut(&mut self.entries).insert(key, json);
    }

    /// The bytes held if `key` were set to `json`.
    pub fn size_with(&self, key: &str, json: &str) -> usize {
        match self.entries.get(key) {
            Some(old) => self.size - old.len() + json.len(),
            None => self.size + ENTRY_OVERHEAD + key.len() + json.len(),
        }
    }

    pub fn merge(&mut self, writes: &Self) {
        for (key, json) in writes.entries.iter() {
            self.insert(key.clone(), json.clone());
        }
    }
}
