//! The host checks for one protocol: ours, from checks/hosts/, and the user's.
//!
//! A check is written once, in words such as `${end}`. It applies to the protocols that know all of its words.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde_json::Value;
use sessim_harness::extend::files;
use sessim_wire::template::{references, with_words};
use sessim_wire::text::{Origin, Problem, Source, meant, nearest, typed};

use super::check::{ASK_KEYS, Check, TWIST_KEYS, take_keys};
use super::plan::OWN_WORDS;
use super::protocol::{PROTOCOL_NAMES, Protocol};

macro_rules! embedded {
    ($($name:literal),*) => {
        [$((concat!("checks/hosts/", $name, ".yaml"), include_str!(concat!("../../checks/hosts/", $name, ".yaml")))),*]
    };
}

const BUILT_IN: [(&str, &str); 9] = embedded!(
    "framing", "text", "turns", "asides", "requests", "shutdown", "failures", "endings", "sessions"
);

/// Where `explore` writes what it finds, unless it is told otherwise.
pub(super) const FOUND_FOLDER: &str = "sessim-found";

/// The usual fix for each bug that a check exposes.
pub(super) static FIXES: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let written = Source::new("fixes.yaml", include_str!("../../checks/hosts/fixes.yaml")).parse();
    serde_json::from_value(written.expect("the fixes are valid")).expect("each fix is a text")
});

pub(super) struct Catalog {
    pub protocol: Protocol,
    /// The first is the plain exchange.
    pub checks: Vec<Check>,
}

impl Catalog {
    pub fn built_in(protocol: &str) -> Self {
        let mut catalog = Self { protocol: Protocol::named(protocol), checks: Vec::new() };
        for (file, text) in BUILT_IN {
            let added = catalog.add(&Source::new(file, text), false);
            added.unwrap_or_else(|problem| panic!("{}", problem.render(false)));
        }
        catalog
    }

    /// Adds the checks in these files and folders, and those that `explore` has left in `findings`.
    pub fn add_files(&mut self, paths: &[PathBuf], findings: &Path) -> Result<(), Problem> {
        let prefix = format!("{}-seed-", self.protocol.name);
        let mut found = if findings.is_dir() { files::yaml_under(findings) } else { Vec::new() };
        found.retain(|file| file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix)));
        let listed = files::yaml_in(paths)?;
        // A file that was named wins over an earlier finding of the same name.
        found.retain(|file| listed.iter().all(|named| named.file_name() != file.file_name()));
        listed.iter().chain(&found).try_for_each(|file| self.add(&files::read(file)?, true))
    }

    pub fn find(&self, id: &str) -> Option<&Check> {
        self.checks.iter().find(|check| check.id == id)
    }

    /// A file is one check, or has a list of them under `checks`.
    fn add(&mut self, source: &Arc<Source>, is_users: bool) -> Result<(), Problem> {
        let (mut file, root) = (source.parse()?, Origin::root(source));
        let Some(keys) = file.as_object_mut().filter(|keys| keys.get("format") == Some(&1.into())) else {
            return Err(root.child("format").problem("a file of host checks is a map with `format: 1`"));
        };
        keys.shift_remove("format");
        match keys.shift_remove("protocol") {
            Some(name) if name == self.protocol.name => {}
            Some(name) if PROTOCOL_NAMES.iter().any(|known| name == *known) => return Ok(()),
            Some(name) => {
                let hint = nearest(name.as_str().unwrap_or_default(), PROTOCOL_NAMES);
                return Err(root.child("protocol").problem(format!("there is no protocol {name}{hint}")));
            }
            None => {}
        }
        let written = match keys.shift_remove("checks") {
            Some(Value::Array(checks)) => {
                let shared = take_keys(keys, &["provider"]);
                if let Some(key) = keys.keys().next() {
                    return Err(root.child(key).key_problem(format!("`{key}` belongs in a check")));
                }
                let complete = |(at, mut check): (usize, Value)| {
                    if let Some(own) = check.as_object_mut() {
                        shared.iter().for_each(|(key, value)| _ = own.entry(key).or_insert(value.clone()));
                    }
                    (check, root.child("checks").child(at))
                };
                checks.into_iter().enumerate().map(complete).collect()
            }
            Some(_) => return Err(root.child("checks").problem("`checks` is a list")),
            None => {
                let stem = Path::new(&source.path).file_stem().unwrap_or_default().to_string_lossy();
                keys.entry("id").or_insert(stem.into());
                vec![(file, root.clone())]
            }
        };
        for (written, origin) in written {
            let text = written.to_string();
            let is_known = |word: &&str| OWN_WORDS.contains(word) || self.protocol.words.contains_key(*word);
            if let Some(word) = references(&text).find(|word| !is_known(word)) {
                if is_users {
                    refuse_if_unknown_everywhere(word, &origin)?;
                }
                continue;
            }
            let check = Check { file: source.path.clone(), ..self.read_check(written, origin.clone())? };
            if self.find(&check.id).is_some() {
                return Err(origin.child("id").problem(format!("another check has the id {}", check.id)));
            }
            self.checks.push(check);
        }
        Ok(())
    }

    pub fn read_check(&self, mut written: Value, origin: Origin) -> Result<Check, Problem> {
        let keys = written.as_object_mut().ok_or_else(|| origin.problem("a check is a map"))?;
        let ask = take_keys(keys, &[&ASK_KEYS[..], &TWIST_KEYS].concat());
        if let Some(level) = keys.get_mut("level") {
            *level = with_words(level, &self.protocol.words).unwrap_or_default();
        }
        let check: Check = typed(&written).map_err(|misfit| {
            let key = misfit.path.last().filter(|_| misfit.is_unknown_key);
            match key.and_then(|key| Some((key, meant(key, ASK_KEYS.into_iter().chain(TWIST_KEYS))?))) {
                Some((key, meant)) => origin
                    .child(key)
                    .key_problem(format!("there is no key `{key}` in a check; did you mean `{meant}`?")),
                None => misfit.problem(&origin, "a check"),
            }
        })?;
        match ask.keys().next().filter(|_| !check.steps.is_empty()) {
            Some(key) => {
                Err(origin.child(key).key_problem(format!("beside `steps`, `{key}` belongs in a prompt")))
            }
            None => Ok(Check { ask, origin: Some(origin), ..check }),
        }
    }
}

fn refuse_if_unknown_everywhere(word: &str, origin: &Origin) -> Result<(), Problem> {
    let known =
        Vec::from_iter(PROTOCOL_NAMES.into_iter().flat_map(|name| Protocol::named(name).words.into_keys()));
    let hint = || nearest(word, known.iter().map(String::as_str).chain(OWN_WORDS));
    match known.iter().any(|known| known == word) {
        true => Ok(()),
        false => Err(origin.problem(format!("no protocol has the word `{word}`{}", hint()))),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::plan::Plan;
    use super::*;

    #[test]
    fn every_check_is_valid_applies_somewhere_and_has_a_fix() {
        let (mut applied, mut exposed) = (BTreeSet::new(), BTreeSet::new());
        for name in PROTOCOL_NAMES {
            let catalog = Catalog::built_in(name);
            for check in &catalog.checks {
                let plan = Plan::of(check, &catalog.protocol, &|id| catalog.find(id));
                plan.unwrap_or_else(|problem| panic!("{name}: {}", problem.render(false)));
                applied.insert(check.id.clone());
                exposed.insert(check.exposes.clone().expect(&check.id));
            }
        }
        // A misspelt word would leave a check with no protocol.
        let written: usize = BUILT_IN.iter().map(|(_, text)| text.matches("\n  - id: ").count()).sum();
        assert_eq!(applied.len(), written);
        assert_eq!(exposed, FIXES.keys().cloned().collect());
    }
}
