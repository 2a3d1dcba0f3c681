//! A scenario with a misspelt name is refused, or fails. It never passes.

use serde_json::Value;
use sessim::world::Rng;
use sessim_harness::command::{
    Loader, ScenarioRunner, Setup, Snapshots, Target, ThreadPool, Verdict, catalogue,
};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

/// The keys whose value, or each of whose values, is a name.
const NAMING: &str = "steps like after before since actor actors by to from process program pipe stream signal \
    method callback provider status state code error result do call runs view level flaw event events order \
    kill freeze thaw restart close reached release never turns otherwise agent emit ignores refuse";

/// A key or a text in a document.
struct Name {
    path: Vec<String>,
    is_key: bool,
}

fn pointer(path: &[String]) -> String {
    String::from_iter(path.iter().map(|key| format!("/{}", key.replace('/', "~1"))))
}

impl Name {
    /// The same for two names that are spelt alike, under the same keys.
    fn usage(&self, document: &Value) -> String {
        let keys = Vec::from_iter(self.path.iter().filter(|key| key.parse::<usize>().is_err()));
        format!("{keys:?} {:?}", document.pointer(&pointer(&self.path)).filter(|_| !self.is_key))
    }
}

/// Whether the value under these keys is the author's own data, which sessim only hands on.
fn is_data(keys: &[&str]) -> bool {
    let is_pattern = keys.contains(&"expect") || keys.contains(&"never");
    match keys {
        [.., "$json" | "$join" | "$repeat"] => true,
        [.., "files" | "env" | "input" | "body" | "properties"]
        | [.., "send" | "write", "json"]
        | [.., "reply" | "answer", "result" | "error"]
        | [.., "tell", "emit", "error"] => !is_pattern,
        [.., "agent", "write"] => true,
        _ => false,
    }
}

/// `steps` are the names of the steps. Of a variable's value only steps are searched, since what
/// the rest means depends on where it is used.
fn find_names(
    value: &Value,
    path: &mut Vec<String>,
    steps: &[String],
    mut is_variable: bool,
    names: &mut Vec<Name>,
) {
    let keys = Vec::from_iter(path.iter().map(String::as_str).filter(|key| key.parse::<usize>().is_err()));
    if is_data(&keys) {
        return;
    }
    let first = value.as_object().and_then(|map| map.iter().next());
    let is_listed = path.len() > 3 && path.last().is_some_and(|key| key.parse::<usize>().is_ok());
    is_variable |= matches!(keys[..], ["vars" | "sweep"]);
    is_variable &= !(is_listed && first.is_some_and(|(key, inner)| steps.contains(key) && inner.is_object()));
    let is_named = match keys[..] {
        _ if is_variable => false,
        [.., "programs", _] | [.., "spawn", "name"] => true,
        [.., key] => NAMING.split(' ').any(|naming| naming == key),
        [] => false,
    };
    // The author makes these up, and need not refer to them.
    let names_panes = keys.last() == Some(&"panes");
    let parts: Vec<(String, &Value)> = match value {
        Value::String(text) if is_named && !text.is_empty() && !text.contains(' ') => {
            return names.push(Name { path: path.clone(), is_key: false });
        }
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Value::Object(map) => map.iter().map(|(key, inner)| (key.clone(), inner)).collect(),
        _ => return,
    };
    for (key, inner) in parts {
        path.push(key);
        names.extend(
            (value.is_object() && !is_variable && !names_panes)
                .then(|| Name { path: path.clone(), is_key: true }),
        );
        find_names(inner, path, steps, is_variable, names);
        path.pop();
    }
}

/// Doubles one letter.
fn misspelt(name: &str, rng: &mut Rng) -> String {
    let letters = Vec::from_iter(name.char_indices().filter(|(_, letter)| letter.is_ascii_alphabetic()));
    let (at, letter) = if letters.is_empty() { (0, 'x') } else { *rng.pick(&letters) };
    format!("{}{letter}{}", &name[..at], &name[at..])
}

fn misspell(document: &mut Value, name: &Name, rng: &mut Rng) -> String {
    let (last, around) = name.path.split_last().unwrap();
    if !name.is_key {
        let text = document.pointer_mut(&pointer(&name.path)).unwrap();
        *text = misspelt(text.as_str().unwrap(), rng).into();
        return text.to_string();
    }
    let (map, wrong) =
        (document.pointer_mut(&pointer(around)).unwrap().as_object_mut().unwrap(), misspelt(last, rng));
    let renamed = |(key, value): (String, Value)| (if key == *last { wrong.clone() } else { key }, value);
    *map = std::mem::take(map).into_iter().map(renamed).collect();
    wrong
}

/// Tries up to `most` names in each built-in scenario. Without `repeats`, each usage is tried only once.
fn no_misspelling_passes(most: usize, repeats: bool) {
    let subject = Arc::new(sessim::runtime_subject());
    let runner = ScenarioRunner {
        setup: Setup::new(subject.clone(), Target::Sim, Vec::new()).unwrap(),
        seeds: None,
        variant: None,
        snapshots: Snapshots::Ignore,
        keep_traces: false,
        keep_going: false,
        recheck: false,
        interrupted: Default::default(),
    };
    let (loader, pool) =
        (Loader::new(&subject), ThreadPool { threads: 2, watchdog: Duration::from_secs(300) });
    let (mut refused, mut failed, mut passed) = (0, 0, Vec::new());
    let steps = Vec::from_iter(catalogue::steps(&subject).into_iter().map(|step| step.id));
    let (mut tried, mut all) = (BTreeSet::new(), 0);
    for scenario in Loader::new(&subject).paths(&[]).unwrap() {
        let (mut names, mut rng, mut loaded) = (Vec::new(), Rng::new(1, &scenario.id), Vec::new());
        find_names(&scenario.document, &mut Vec::new(), &steps, false, &mut names);
        all += names.len();
        let shuffled =
            std::iter::from_fn(|| (!names.is_empty()).then(|| names.swap_remove(rng.below(names.len()))));
        let untried = shuffled.filter(|name| tried.insert(name.usage(&scenario.document)) || repeats);
        for name in Vec::from_iter(untried.take(most)) {
            let mut document = Value::clone(&scenario.document);
            let wrong = misspell(&mut document, &name, &mut rng);
            match loader.value("misspelt", document) {
                Ok(mut wrong_scenario) => {
                    wrong_scenario.id = format!("{} with {wrong} at {}", scenario.id, name.path.join("."));
                    loaded.push(wrong_scenario);
                }
                Err(_) => refused += 1,
            }
        }
        runner.run_all(loaded, &pool, |outcome| match outcome.verdict {
            Verdict::Fail => failed += 1,
            _ => {
                println!("passes: {}", outcome.id);
                passed.push(outcome.id);
            }
        });
    }
    println!("of {all} names, {refused} were refused, {failed} failed and {} passed", passed.len());
    assert!(passed.is_empty() && refused > 0 && failed > 0);
}

#[test]
fn a_sample_of_the_names_in_each_scenario() {
    no_misspelling_passes(3, true);
}

#[test]
#[ignore = "slow"]
fn each_usage_of_a_name_once() {
    no_misspelling_passes(usize::MAX, false);
}

#[test]
#[ignore = "slower"]
fn every_name_in_every_scenario() {
    no_misspelling_passes(usize::MAX, true);
}
