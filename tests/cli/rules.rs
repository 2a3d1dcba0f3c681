//! Each rule of the reference runtime is seen to fire: under a planted defect, or on a trace that has been edited.
//!
//! A line of rules.txt is a rule, a built-in scenario and how to break it. After adding a rule, run
//! `cargo test --release --test cli find_rules -- --ignored --nocapture` for its line.

use serde_json::{Value, json};
use sessim::Subject;
use sessim_harness::command::{Loader, Scenario, Setup, Target, run_variant};
use sessim_world::trace::{Event, EventKind};
use std::collections::BTreeMap;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

const LIST: &str = "tests/cli/rules.txt";
/// What `find_rules` prints if no planted defect and no simple edit breaks the rule. Its line is then written by hand.
const NOT_FOUND: &str = "NOT FOUND";

struct Bench {
    subject: Arc<Subject>,
    scenarios: BTreeMap<String, Scenario>,
}

/// Such as `reply:prompt` or `file-sync`.
fn name_of(event: &Event) -> String {
    let detail = match &event.kind {
        EventKind::Reply { method, .. }
        | EventKind::Request { method, .. }
        | EventKind::Notice { method, .. }
        | EventKind::Callback { method, .. }
        | EventKind::Note { name: method, .. } => method,
        EventKind::Frame { frame } => &frame.pipe.name,
        _ => &event.process.name,
    };
    format!("{}:{detail}", event.kind.name())
}

/// The trace with one event dropped, repeated, put off, moved in time with all that follows, turned into an error, changed at a JSON pointer,
/// or with `OLD => NEW` applied to its JSON.
fn edited(events: &[Event], at: usize, edit: &str) -> Option<Vec<Event>> {
    let mut kind = serde_json::to_value(&events[at].kind).ok()?;
    let fields = kind.as_object_mut()?.values_mut().next()?;
    let mut events = events.to_vec();
    match edit {
        "drop" => drop(events.remove(at)),
        "twice" => events.insert(at, events[at].clone()),
        "slow" => events[at..].iter_mut().for_each(|event| event.at += Duration::from_secs(7200)),
        "soon" => {
            let gap = events[at].at - events[at.checked_sub(1)?].at;
            events[at..].iter_mut().for_each(|event| event.at -= gap);
        }
        "late" => {
            let place = events.iter().position(|later| later.at > events[at].at)?;
            let event = Event::new(
                events[place].at,
                events[at].process.clone(),
                events[at].actor.clone(),
                events.remove(at).kind,
            );
            events.insert(place, event);
        }
        _ if edit.contains(" => ") => {
            let (old, new) = edit.split_once(" => ")?;
            events[at].kind = serde_json::from_str(&kind.to_string().replacen(old, new, 1)).ok()?;
        }
        _ => {
            if let Some(code) = edit.strip_prefix("fail:") {
                (*fields.get_mut("result")?, fields["error"]) =
                    (Value::Null, json!({ "code": code, "message": "" }));
            } else {
                let leaf = fields.pointer_mut(edit)?;
                *leaf = match &*leaf {
                    Value::Bool(flag) => json!(!flag),
                    Value::Number(number) => json!(number.as_u64()? + 4),
                    Value::String(text) => json!(format!("{text}x")),
                    _ => return None,
                };
            }
            events[at].kind = serde_json::from_value(kind).ok()?;
        }
    }
    Some(events)
}

fn pointers(value: &Value, path: &str, found: &mut Vec<String>) {
    match value {
        Value::Object(map) => {
            map.iter().for_each(|(key, value)| pointers(value, &format!("{path}/{key}"), found))
        }
        Value::Array(items) => {
            items.iter().take(1).for_each(|item| pointers(item, &format!("{path}/0"), found))
        }
        Value::Null => {}
        _ => found.push(path.to_owned()),
    }
}

impl Bench {
    fn new() -> Self {
        let subject = Arc::new(sessim::runtime_subject());
        let scenarios =
            Loader::new(&subject).paths(&[]).unwrap().into_iter().map(|it| (it.id.clone(), it)).collect();
        Self { subject, scenarios }
    }

    /// The trace of a scenario's first variant, and the rules that had a case in it.
    fn trace(&self, scenario: &str, defect: Option<&str>) -> (Vec<Event>, Vec<String>) {
        let setup =
            Setup::new(self.subject.clone(), Target::Sim, Vec::from_iter(defect.map(str::to_owned))).unwrap();
        let scenario = &self.scenarios[scenario];
        let run = run_variant(&setup, &scenario.variants[0], scenario.seed.unwrap_or(0), &Default::default());
        (run.events, run.judged.into_keys().collect())
    }

    /// An edit may leave a trace that no run could give, and that the auditor need not be able to read.
    fn broken(&self, events: &[Event]) -> Vec<&'static str> {
        let broken = catch_unwind(AssertUnwindSafe(|| self.subject.broken_rules(events))).unwrap_or_default();
        broken.into_iter().map(|(rule, ..)| rule).collect()
    }

    fn fires(&self, line: &str) -> bool {
        let words = Vec::from_iter(line.splitn(4, ' '));
        let [rule, scenario, name, edit] = words[..] else { panic!("{line} should have four words") };
        if name == "defect" {
            return self.broken(&self.trace(scenario, Some(edit)).0).contains(&rule);
        }
        let (events, _) = self.trace(scenario, None);
        let places = (0..events.len()).filter(|at| name_of(&events[*at]) == name);
        self.broken(&events).is_empty()
            && places.filter_map(|at| edited(&events, at, edit)).any(|it| self.broken(&it).contains(&rule))
    }
}

/// Exploration found these, and in each a rule accused a runtime that did right.
#[test]
fn no_rule_accuses_the_acquitted() {
    let report = crate::support::json(std::path::Path::new("."), "run tests/cli/acquitted", 0);
    assert_eq!(report["passed"], fs::read_dir("tests/cli/acquitted").unwrap().count());
}

#[test]
#[ignore = "runs a scenario for each rule"]
fn long_each_rule_fires_as_listed() {
    let (bench, text) = (Bench::new(), fs::read_to_string(LIST).unwrap());
    let lines = Vec::from_iter(text.lines());
    let silent = Vec::from_iter(lines.iter().filter(|line| !bench.fires(line)));
    assert!(silent.is_empty(), "{silent:#?}");
    let is_listed = |rule: &&str| lines.iter().any(|line| line.split(' ').next() == Some(rule));
    let unlisted =
        Vec::from_iter(bench.subject.rules().map(|(rule, _)| rule).filter(|rule| !is_listed(rule)));
    assert!(unlisted.is_empty(), "rules.txt lacks {unlisted:#?}");
}

#[test]
#[ignore = "prints the lines of rules.txt, which takes minutes"]
fn find_rules() {
    const EVENTS_MAX: usize = 1500;
    let (bench, mut found) = (Bench::new(), BTreeMap::new());
    let mut traces = Vec::from_iter(
        bench
            .scenarios
            .keys()
            .filter(|id| bench.scenarios[*id].variants[0].steps.len() < 60)
            .map(|id| (id, bench.trace(id, None))),
    );
    traces.retain(|(_, (events, _))| {
        events.len() < EVENTS_MAX
            && events
                .iter()
                .all(|it| !matches!(&it.kind, EventKind::PipeWrite { text, .. } if text.len() > 20_000))
    });
    traces.sort_by_key(|(_, (events, _))| events.len());
    for defect in &sessim_harness::command::catalogue::defects(&bench.subject) {
        let (id, catchers) = (defect.id.as_str(), defect.extra["caught_by"].as_array().unwrap());
        for (scenario, _) in traces.iter().filter(|(scenario, _)| catchers.contains(&json!(scenario))) {
            for rule in bench.broken(&bench.trace(scenario, Some(id)).0) {
                found.entry(rule).or_insert(format!("{scenario} defect {id}"));
            }
        }
    }
    let mut tries = BTreeMap::<&str, usize>::new();
    for (scenario, (events, rules)) in &traces {
        // A rule gets the smallest few scenarios in which it has a case.
        let open = rules.iter().filter(|rule| !found.contains_key(rule.as_str()));
        if open
            .map(|rule| *tries.entry(rule).and_modify(|it| *it += 1).or_default())
            .min()
            .is_none_or(|it| it > 12)
        {
            continue;
        }
        for (at, event) in events
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.kind.name().ends_with("-read") && !it.kind.name().starts_with("tcp"))
        {
            let mut edits = Vec::from(
                [
                    "drop",
                    "twice",
                    "late",
                    "slow",
                    "soon",
                    "fail:internal",
                    "fail:store",
                    "fail:frame-too-large",
                ]
                .map(str::to_owned),
            );
            pointers(&serde_json::to_value(&event.kind).unwrap()[event.kind.name()], "", &mut edits);
            for edit in edits
                .iter()
                .filter(|edit| !edit.contains(' ') && !edit.contains("/owner/") && !edit.starts_with("/env/"))
            {
                for rule in edited(events, at, edit).map(|it| bench.broken(&it)).unwrap_or_default() {
                    found.entry(rule).or_insert(format!("{scenario} {} {edit}", name_of(event)));
                }
            }
        }
    }
    bench
        .subject
        .rules()
        .for_each(|(rule, _)| println!("{rule} {}", found.get(rule).map_or(NOT_FOUND, String::as_str)));
}
