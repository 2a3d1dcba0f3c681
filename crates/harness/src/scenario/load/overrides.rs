//! Catches a misspelt attempt to override what a scenario inherits, which would leave the old value in force.

use super::library::Document;
use super::scope::entries;
use crate::Subject;
use serde_json::Value;
use sessim_wire::template;
use sessim_wire::text::{Origin, Problem, is_slip};

/// A variable or fixture that nothing uses, and whose name is nearly that of an inherited one.
pub(super) fn misspelt_override(
    subject: &Subject,
    lineage: &[(&Document, bool)],
    root: &Origin,
) -> Option<Problem> {
    let ((own, _), ancestors) = lineage.split_last().filter(|(_, ancestors)| !ancestors.is_empty())?;
    let is_used = |name: &str| {
        let parts = lineage.iter().flat_map(|(member, _)| template::parts(&member.value));
        parts.filter_map(Value::as_str).any(|text| {
            let bare = template::bare_reference(text).and_then(|path| path.split('.').next());
            text == name || template::references(text).chain(bare).any(|used| used == name)
        })
    };
    let fixtures = subject.fixture_keys().map(|key| vec![vec!["given", key]]);
    // Each group is the maps whose names can override one another.
    [vec![vec!["vars"], vec!["sweep"]]].into_iter().chain(fixtures).find_map(|group| {
        let of_ancestors = |path| ancestors.iter().flat_map(move |(member, _)| names(member, path));
        let inherited = Vec::from_iter(group.iter().map(Vec::as_slice).flat_map(of_ancestors));
        group.iter().find_map(|path| {
            names(own, path).filter(|name| !inherited.contains(name)).find_map(|name| {
                let meant = inherited.iter().find(|known| is_slip(name, known)).filter(|_| !is_used(name))?;
                let map = path.iter().fold(root.clone(), |origin, key| origin.child(key));
                Some(map.child(name).key_problem(format!("nothing uses `{name}`; did you mean `{meant}`?")))
            })
        })
    })
}

fn names<'a>(document: &'a Document, path: &[&str]) -> impl Iterator<Item = &'a String> + use<'a> {
    entries(path.iter().fold(&*document.value, |map, key| &map[*key])).map(|(name, _)| name)
}
