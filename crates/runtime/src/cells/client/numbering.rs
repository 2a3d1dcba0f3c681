//! The caller's cell ids, which go on counting where a new server or a new runtime begins again at 1.

use crate::store::digest_key;
use crate::{Result, Store};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Holds, for each session, a number that none of its ids has passed.
const TABLE: &str = "cells";
/// So many ids are reserved with one write.
const BLOCK: u64 = 1000;

/// What is added to one server's ids for one session.
#[derive(Clone, Copy)]
pub(super) struct Offset(u64);

impl Offset {
    pub fn for_caller(self, id: &str) -> String {
        match id.parse::<u64>() {
            _ if self.0 == 0 => id.to_owned(),
            Ok(number) => number.saturating_add(self.0).to_string(),
            Err(_) => format!("{id}+{}", self.0),
        }
    }

    /// `None` for a cell of an earlier server.
    pub fn for_server(self, id: &str) -> Option<String> {
        match id.parse::<u64>() {
            _ if self.0 == 0 => Some(id.to_owned()),
            Ok(number) => (number > self.0).then(|| (number - self.0).to_string()),
            Err(_) => id.strip_suffix(&format!("+{}", self.0)).map(str::to_owned),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Counts {
    /// The highest id in a response.
    given: u64,
    /// The highest that the present server can have made.
    asked: u64,
    reserved: u64,
}

pub(super) struct Numbering {
    store: Rc<Store>,
    sessions: RefCell<BTreeMap<String, Counts>>,
}

impl Numbering {
    pub fn new(store: &Rc<Store>) -> Self {
        Self { store: store.clone(), sessions: RefCell::default() }
    }

    fn update<T>(&self, name: &str, change: impl FnOnce(&mut Counts) -> T) -> T {
        change(self.sessions.borrow_mut().entry(name.to_owned()).or_default())
    }

    /// For a session that is about to be opened on a server.
    pub async fn open(&self, name: &str) -> Result<Offset> {
        if !self.sessions.borrow().contains_key(name) {
            let reserved = self.store.get(TABLE, &digest_key(name, "")).await?.unwrap_or(0);
            self.update(name, |counts| *counts = Counts { given: reserved, asked: reserved, reserved });
        }
        Ok(self.update(name, |counts| {
            counts.asked = counts.given;
            Offset(counts.given)
        }))
    }

    /// Makes sure that no later runtime gives out the id of the next cell.
    pub async fn reserve(&self, name: &str) -> Result<()> {
        let Counts { asked, reserved, .. } = self.update(name, |counts| *counts);
        if asked >= reserved {
            self.store.put(TABLE, &digest_key(name, ""), &(asked + BLOCK)).await?;
            self.update(name, |counts| counts.reserved = asked + BLOCK);
        }
        self.update(name, |counts| counts.asked += 1);
        Ok(())
    }

    pub fn gave(&self, name: &str, id: &str) {
        self.update(name, |counts| counts.given = counts.given.max(id.parse().unwrap_or(counts.asked)));
    }

    /// The session is over, and another of that name counts from 1.
    pub fn forget(&self, name: &str) {
        self.update(name, |counts| counts.given = 0);
    }
}
