//! Removes secrets from all that sessim writes about a session. No I/O.
//!
//! A secret is known by its shape, by the name that holds it, or by its value: once seen, it is
//! removed wherever it is echoed. So show a [`Redactor`] the whole of a session before anything
//! that was cut from it.

mod escapes;
mod holdback;
mod homes;
mod known;
mod labels;
mod logins;
mod names;
mod search;
mod session;
mod shapes;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard};

use serde_json::{Map, Value};

pub use holdback::Holdback;
use homes::Homes;
use names::Secrecy;
use search::{Found, Kind, Search};

use crate::json_text::{self, count_values, may_hide_words};

/// What stands in a secret's place.
pub const REMOVED: &str = "[redacted]";

#[derive(Default)]
pub struct Redactor(RwLock<Search>);

impl Clone for Redactor {
    fn clone(&self) -> Self {
        Self(RwLock::new(self.search().clone()))
    }
}

impl Redactor {
    /// Knows this process's variables and arguments, and learns what else it hands to real programs.
    /// Learn from one result on a clone, so that no report depends on the order of runs.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Redactor> = LazyLock::new(|| {
            let redactor = Redactor::default();
            redactor.learn_environment();
            let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
            let words = Vec::from_iter(words);
            for (name, value) in
                words.iter().filter_map(|word| word.trim_start_matches("--env=").split_once('='))
            {
                redactor.learn(name, &value.into());
            }
            redactor.learn("", &words.into());
            redactor
        });
        &SHARED
    }

    /// For files that are made to be shared: it knows our environment, and writes homes as `~`.
    pub fn for_this_process() -> Self {
        let homes = Homes::of(&std::env::var("HOME").unwrap_or_default());
        let redactor = Self(RwLock::new(Search::with_homes(homes)));
        redactor.learn_environment();
        redactor
    }

    pub fn learn_environment(&self) {
        for (name, value) in std::env::vars_os() {
            self.learn(&name.to_string_lossy(), &value.to_string_lossy().into());
        }
    }

    /// Learns the secrets in a variable, a setting or a file.
    pub fn learn(&self, name: &str, value: &Value) {
        self.below(Secrecy::of(name), &mut value.clone());
    }

    /// Whether it has learnt a secret that is long enough to be real, and no mere label such as `token-1`.
    pub fn knows_a_secret(&self) -> bool {
        self.search().known.longest() >= 12
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.without(text, |kind| kind != Kind::Begun)
    }

    /// Where `text` holds secrets, in order.
    pub fn secrets_in(&self, text: &str) -> Vec<Range<usize>> {
        let secrets = self.find(text, false).into_iter().filter(|found| found.kind == Kind::Secret);
        search::merge(secrets).into_iter().map(|found| found.range).collect()
    }

    /// Whether all of `value` is a secret, given the variable or flag that holds it.
    pub fn is_secret(name: &str, value: &str) -> bool {
        Secrecy::of(name).covers(value)
    }

    /// A part of `text`, without secrets that only the text around it shows. It learns nothing.
    pub(crate) fn excerpt(&self, text: &str, part: Range<usize>) -> String {
        const REACH: usize = 4 << 10;
        let from = text.floor_char_boundary(part.start.saturating_sub(REACH));
        let near = &text[from..text.floor_char_boundary(part.end + REACH)];
        let found = search::merge(self.search().all(near, false).0.into_iter());
        search::replace(near, part.start - from..part.end - from, &found, &mut false).into_owned()
    }

    /// Says whether it changed anything.
    pub fn value(&self, value: &mut Value) -> bool {
        let known = self.search().known.len();
        let changed = self.below(Secrecy::None, value);
        // A secret may be echoed ahead of the place that names it.
        if self.search().known.len() > known {
            self.below(Secrecy::None, value);
        }
        changed
    }

    /// A message, which stays as it was written unless it holds a secret.
    pub fn json<'a>(&self, json: &'a str) -> Cow<'a, str> {
        let bytes = json.as_bytes();
        if !may_hide_words(bytes) && !escapes::has_hex_escape(bytes) && !self.search().has_clue(bytes) {
            return json.into();
        }
        match json_text::decode(bytes) {
            Value::String(text) if text == json => self.text(json),
            mut value => {
                let (changed, anew) = (self.value(&mut value), value.to_string());
                // Of a key that is given twice, the first value has not been looked at.
                let has_lost_values =
                    anew.len() < json.len() && count_values(anew.as_bytes()) < count_values(bytes);
                if changed || has_lost_values { anew.into() } else { json.into() }
            }
        }
    }

    fn search(&self) -> RwLockReadGuard<'_, Search> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn remember(&self, secret: &str) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).remember(secret);
    }

    /// All that `text` holds, in order. Of a stream, which `goes_on`, the last secret may not be whole yet.
    fn find(&self, text: &str, goes_on: bool) -> Vec<Found> {
        let (found, secrets) = self.search().all(text, goes_on);
        let known = self.search().known.len();
        secrets.iter().for_each(|secret| self.remember(secret));
        let search = self.search();
        if search.known.len() > known { search.all(text, goes_on).0 } else { found }
    }

    fn without<'a>(&self, text: &'a str, is_removed: fn(Kind) -> bool) -> Cow<'a, str> {
        let found = self.find(text, false).into_iter().filter(|found| is_removed(found.kind));
        search::replace(text, 0..text.len(), &search::merge(found), &mut false)
    }

    fn below(&self, secrecy: Secrecy, value: &mut Value) -> bool {
        match value {
            Value::String(text) if secrecy.covers(text) => {
                self.find(text, false);
                if secrecy.is_worth_learning(text) {
                    self.remember(names::without_scheme(text));
                }
                *value = REMOVED.into();
                true
            }
            Value::String(text) => match self.text(text) {
                Cow::Owned(changed) => std::mem::replace(text, changed) != *text,
                Cow::Borrowed(_) => false,
            },
            Value::Number(_) if secrecy == Secrecy::Certain && value.to_string().len() >= 6 => {
                *value = value.to_string().into();
                self.below(secrecy, value)
            }
            Value::Array(items) => {
                let (mut changed, mut named, is_pair) = (false, Secrecy::None, items.len() == 2);
                for item in items {
                    // A flag names the next word, and so does the first of a header's two.
                    let is_name = |word: &&str| {
                        word.starts_with('-') || (is_pair && word.starts_with(char::is_uppercase))
                    };
                    let word = item.as_str().filter(is_name);
                    if word.is_some_and(|word| word.starts_with("--")) {
                        named = Secrecy::None;
                    }
                    let next =
                        word.filter(|word| !word.contains(['=', ' '])).map_or(Secrecy::None, Secrecy::of);
                    changed |= self.below(secrecy.max(std::mem::replace(&mut named, next)), item);
                }
                changed
            }
            Value::Object(members) => {
                // ACP and MCP give variables and headers as `{ name, value }`.
                let name = ["name", "key"].iter().find_map(|key| members.get(*key)?.as_str());
                let named = name.map_or(Secrecy::None, Secrecy::of);
                let kind = members.get("type").and_then(Value::as_str);
                let is_login = kind.is_some_and(|kind| logins::LOGIN_KINDS.contains(&kind));
                let mut changed = false;
                for (key, member) in members.iter_mut() {
                    let own = match key.as_str() {
                        "value" => named,
                        "token" if member.as_str().is_some_and(names::is_token_of_text) => Secrecy::None,
                        key if is_login && logins::LOGIN_KEYS.contains(&key) => Secrecy::Likely,
                        key => Secrecy::of(key),
                    };
                    changed |= self.below(own.max(secrecy.handed_to(key)), member);
                }
                self.keys(members) | changed
            }
            _ => false,
        }
    }

    /// No two keys become one.
    fn keys(&self, members: &mut Map<String, Value>) -> bool {
        if members.keys().all(|key| self.text(key) == *key) {
            return false;
        }
        let mut keys = Vec::from_iter(members.keys().map(|key| self.text(key).into_owned()));
        if BTreeSet::from_iter(&keys).len() < keys.len() {
            let with_home = |key: &String| self.without(key, |kind| kind == Kind::Secret).into_owned();
            keys = members.keys().map(with_home).collect();
        }
        let changed = !keys.iter().eq(members.keys());
        for (mut key, (_, member)) in keys.into_iter().zip(std::mem::take(members)) {
            while members.contains_key(&key) {
                key = format!("{key} ({})", members.len() + 1);
            }
            members.insert(key, member);
        }
        changed
    }
}
