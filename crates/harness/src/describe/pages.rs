//! The pages under docs/reference, from the tables that the code runs on.

use super::catalogue;
use super::catalogue::Item;
use crate::Subject;
use crate::scenario::event_pattern;
use crate::scenario::fields::{EVENT_KEYS, Field, GIVEN_KEYS, HEADER, Shape};
use crate::scenario::run::rules::{ACTIONS, operations};
use crate::scenario::steps::{self, OUTCOME, StepKind, files};
use sessim_wire::pattern::MATCHERS;
use sessim_wire::rules::vocabulary as message;
use sessim_wire::template::GENERATORS;
use sessim_world::observe::Verdict;
use sessim_world::trace::EventKind;

/// The steps that the page on faults describes.
const FAULT_STEPS: &[&str] = &["hold", "reached", "release", "fault", "heal", "interleave"];

fn code(text: &str) -> String {
    format!("`{text}`")
}

fn codes<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(words.into_iter().map(|word| code(word.as_ref()))).join(", ")
}

/// Text on one line that Markdown shows as it is, but for its code spans.
fn cell(text: &str) -> String {
    let escape = |(position, part): (usize, &str)| match position % 2 {
        0 => part.replace('<', "&lt;").replace('*', r"\*"),
        _ => part.to_owned(),
    };
    let parts = Vec::from_iter(text.trim().split('`').enumerate().map(escape));
    parts.join("`").replace('|', r"\|").replace('\n', " ")
}

pub fn table<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = rows.into_iter().map(|row| format!("\n| {} |", row.map(|text| cell(&text)).join(" | ")));
    format!("| {} |\n{}|{}", head.join(" | "), "|---".repeat(N), rows.collect::<String>())
}

fn glossary<'a>(head: [&str; 2], entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    table(head, entries.into_iter().map(|(name, summary)| [code(name), summary.to_owned()]))
}

fn shape(shape: Shape) -> String {
    let page = match shape {
        Shape::Pattern => "steps.md#patterns",
        Shape::Event | Shape::Events => "steps.md#events",
        Shape::Ops => "faults.md#operations",
        Shape::Action => "faults.md#actions",
        _ => return shape.in_words(),
    };
    format!("[{}]({page})", shape.in_words())
}

fn fields(fields: &[Field]) -> String {
    let row = |field: &Field| {
        let required = if field.required { " (required)" } else { "" };
        [code(field.name) + required, shape(field.shape), field.summary.to_owned()]
    };
    table(["Key", "Value", "Meaning"], fields.iter().map(row))
}

fn step(kind: &StepKind) -> String {
    let example = format!("- {}: {}", kind.name, kind.example);
    let short = kind.short_field().map(|field| format!(" The value of `{}` may stand alone.", field.name));
    let keys = if kind.fields.is_empty() { String::new() } else { format!("\n\n{}", fields(kind.fields)) };
    format!(
        "### {}\n\n{}{}\n\n```yaml\n{}\n```{keys}",
        kind.name,
        cell(kind.summary),
        short.unwrap_or_default(),
        example.trim_end_matches(": ")
    )
}

pub fn steps_page(subject: &Subject) -> Vec<String> {
    let own = steps::all().filter(|kind| !FAULT_STEPS.contains(&kind.name));
    let fixtures = subject.fixture_keys();
    let link = |kind: &StepKind| {
        let page = if FAULT_STEPS.contains(&kind.name) { "faults.md" } else { "" };
        format!("[{0}]({page}#{0})", kind.name)
    };
    let events = EventKind::CATALOGUE.iter().filter_map(|(name, summary, _)| {
        Some([code(name), codes(event_pattern::fields_of(name)?), (*summary).to_owned()])
    });
    let mut page = vec![
        "# Steps".to_owned(),
        "Durations are written `20ms`, `3s` or `2m`, and sizes `64KiB` or `4MiB+1`. Paths are relative to the run's folder, and HOME is `home/` in it.".into(),
        "## The file".into(),
        fields(HEADER),
        format!("`given` takes {}, each as the step of that name does.", codes(GIVEN_KEYS.iter().copied().chain(fixtures))),
        "An entry under `files` is the file's text, or a map of these:".into(),
        fields(files::CONTENTS),
        "## Steps of every subject".into(),
        Vec::from_iter(steps::all().map(link)).join(" · "),
        "These keys may stand beside a step's name:".into(),
        fields(OUTCOME),
    ];
    page.extend(own.map(step));
    page.extend([
        "## Requests".to_owned(),
        format!("A request's method is a step. {} `sessim explain METHOD` gives those, the result and the errors.", steps::REQUEST.summary),
        fields(steps::REQUEST.fields),
        glossary(["Request", "Meaning"], subject.requests.iter().map(|entry| (&*entry.id, &*entry.summary))),
        "## Patterns".into(),
        "A map matches when the keys that it names match, a list item by item, and anything else by equality.".into(),
        glossary(["Matcher", "Matches"], MATCHERS.iter().copied()),
        "A generator stands for a value, in a pattern or anywhere else.".into(),
        glossary(["Generator", "Makes"], GENERATORS.iter().copied()),
        "## Events".into(),
        "An event pattern names one kind and matches its fields, as in `{ spawn: { name: proxy }, by: runtime }`.".into(),
        glossary(["Key beside the kind", "Meaning"], EVENT_KEYS.iter().map(|key| (key.name, key.summary))),
        table(["Kind", "Fields", "Meaning"], events),
        "What a fake reports is a kind too.".into(),
        glossary(["Kind", "Meaning"], subject.notes.iter().map(|entry| (&*entry.id, &*entry.summary))),
    ]);
    page
}

pub fn faults_page() -> Vec<String> {
    let mut page = vec![
        "# Faults and holds".to_owned(),
        "They attach to what a process does in the world, so they work on any code. \
         [Other steps](steps.md) kill, freeze and swap processes and cut the power between operations."
            .into(),
        "## Operations".into(),
        "Write `rename`, or `{ rename: \"*.json\" }` for a target, in which `*` is any text, or a list of those.".into(),
        glossary(["Operation", "Meaning"], operations()),
        "## Actions".into(),
        glossary(["`do`", "Meaning"], ACTIONS.iter().map(|(_, example, summary)| (*example, *summary))),
        format!("The errors are {}.", codes(Verdict::error_names())),
        "## Steps".into(),
    ];
    page.extend(steps::all().filter(|kind| FAULT_STEPS.contains(&kind.name)).map(step));
    let words = |head, words: &[message::Word]| {
        glossary([head, "Meaning"], words.iter().map(|(_, example, summary)| (*example, *summary)))
    };
    page.extend([
        "## Message rules".to_owned(),
        "These act on what a program sends and receives. They go under `faults` in a script, or in a file for `sessim wrap`.".into(),
        words("Key", message::KEYS),
        words("Selector", message::SELECTORS),
        "The message goes on after the last action, unless `drop`, `forward`, `duplicate`, `hold` or `answer` has dealt with it. \
         A rule on a moment has no message, so it is refused if an action needs one."
            .into(),
        words("Action", message::ACTIONS),
        "A value in an action may hold a [generator](steps.md#patterns), or one of these.".into(),
        words("Value", message::VALUES),
    ]);
    page
}

pub fn invariants_page(subject: &Subject) -> Vec<String> {
    let invariant = |item: Item| [item.id.clone(), item.text_of("kind"), item.summary];
    let defect = |item: Item| [code(&item.id), item.summary.clone(), item.text_of("caught_by")];
    vec![
        "# Invariants".to_owned(),
        "Every run is held to these, whatever its steps expect. A safety invariant is checked at every event. \
         A liveness invariant is judged once faults have stopped and every timeout has had its time."
            .into(),
        table(["Id", "Kind", "Rule"], catalogue::invariants(subject, false).into_iter().map(invariant)),
        "## Reference models".into(),
        "A model works out the right answer from the trace, and compares.".into(),
        table(["Id", "Rule"], catalogue::invariants(subject, true).into_iter().map(|item| [item.id, item.summary])),
        "## Marks".into(),
        "A mark is a rare situation that `sessim explore` should reach in some runs.".into(),
        table(["Mark", "Situation"], catalogue::marks(subject).into_iter().map(|item| [code(&item.id), item.summary])),
        "## Planted defects".into(),
        "`--defect ID` switches one on, in the simulator only.".into(),
        table(["Defect", "Bug", "Caught by"], catalogue::defects(subject).into_iter().map(defect)),
    ]
}
