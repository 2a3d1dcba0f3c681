//! The words that a scenario or a script can hold, from the declarations that the loader checks them by.

use super::item::Item;
use super::scripts;
use crate::scenario::fields::{EVENT_KEYS, Field, HEADER};
use crate::scenario::load::event_form;
use crate::scenario::run::rules;
use crate::scenario::steps::{self, OUTCOME, StepKind};
use crate::subject::Entry;
use crate::{Form, Program, Subject};
use sessim_fakes::documented::act_summary;
use sessim_wire::pattern::MATCHERS;
use sessim_wire::rules::vocabulary::{self as message, Word};
use sessim_wire::template::GENERATORS;
use sessim_world::observe::Verdict;
use sessim_world::trace::EventKind;
use std::collections::BTreeMap;

/// What a scenario's values may hold besides matchers and generators.
const PLACEHOLDERS: &[(&str, &str)] = &[
    (
        "$file",
        "The JSON lines of a file beside the scenario, or with `line` one of them, as if written here.",
    ),
    ("$pad", "Text that grows until the message has the `size` that `send`, `reply` or `answer` gives."),
    ("$root", "The run's folder. HOME is `home/` in it."),
];

/// The steps of every subject, and then this subject's requests and fixtures.
pub fn steps(subject: &Subject) -> Vec<Item> {
    let fixtures = subject.programs.iter().flat_map(|program| {
        program.fixtures.iter().map(move |(key, _)| {
            let summary = format!("Has the fake `{}` set part of the scene.", program.name);
            let entries = program.orders.as_ref().and_then(|orders| orders.key(key));
            subjects_step(key, &summary, "A step, and a key under `given`.").with_form("Entries", entries)
        })
    });
    steps::all().map(|kind| step(kind, "A step.")).chain(requests(subject)).chain(fixtures).collect()
}

/// `what` says where the step can be used.
pub fn step(kind: &StepKind, what: &str) -> Item {
    let example = format!("  - {}: {}", kind.name, kind.example);
    let short = kind.short_field().map(|field| format!(" The value of `{}` may stand alone.", field.name));
    Item::new(kind.name, kind.summary, format!("{what}{}", short.unwrap_or_default()))
        .with_paragraph(example.trim_end_matches(": "))
        .with_fields(kind.fields)
}

fn subjects_step(id: &str, summary: &str, more: &str) -> Item {
    let mut item = Item::new(id, summary, more.to_owned());
    item.is_subjects_step = true;
    item
}

pub fn requests(subject: &Subject) -> Vec<Item> {
    let declared = &subject.declared;
    let how =
        "With `as: NAME` it does not wait. Beside it, `ok` checks its result and `error` its error's code.";
    let item = |Entry { id, summary }: &Entry| {
        let item = subjects_step(id, summary, &format!("{}\n{how}", steps::REQUEST.summary))
            .with_form("Parameters", declared.params.get(id))
            .with_form("Result", declared.results.get(id));
        match declared.error_of(&[id.as_str()]) {
            Some(shared) if !declared.error_codes.contains_key(id) => {
                let shown = Some(shared.outline()).filter(|outline| !outline.contains('\n'));
                let shown =
                    shown.unwrap_or_else(|| "`explain error` has the form that all requests share.".into());
                item.with_paragraph(&format!("Errors: {shown}"))
            }
            own => item.with_form("Errors", own.as_ref()),
        }
    };
    subject.requests.iter().map(item).collect()
}

fn messages(subject: &Subject, forms: &BTreeMap<String, Form>, what: &str, example: &str) -> Vec<Item> {
    let item = |(method, params): (&String, &Form)| {
        let (summary, more) = match subject.declared.summaries.get(method) {
            Some(summary) => (summary.as_str(), what),
            None => (what, ""),
        };
        Item::new(method, summary, more.to_owned())
            .with_paragraph(&example.replace("METHOD", method))
            .with_form("Parameters", Some(params))
    };
    forms.iter().map(item).collect()
}

pub fn notices(subject: &Subject) -> Vec<Item> {
    let example = "  - expect: { event: { notice: { method: METHOD, params: {} } } }";
    messages(subject, &subject.declared.notices, "A notice: the subject tells its caller something.", example)
}

pub fn callbacks(subject: &Subject) -> Vec<Item> {
    let what = "A callback: the subject asks its caller something, which `reply` or `answer` answers.";
    messages(subject, &subject.declared.callbacks, what, "  - reply: { callback: METHOD, result: {} }")
}

/// The kinds of event that every run can have, and then those that this subject's fakes report.
pub fn events(subject: &Subject) -> Vec<Item> {
    let own = EventKind::CATALOGUE.iter().filter(|(name, ..)| *name != "note");
    let notes = subject.notes.iter().map(|note| (note.id.as_str(), note.summary.as_str()));
    let item = |(name, summary): (&str, &str)| {
        Item::new(name, summary, "A kind of event, for `expect` and `never`.".to_owned())
            .with_paragraph(&format!("  - expect: {{ event: {{ {name}: {{}} }} }}"))
            .with_form("Fields", Some(&event_form(subject, name)))
    };
    own.map(|(name, summary, _)| (*name, *summary)).chain(notes).map(item).collect()
}

pub fn operations() -> Vec<Item> {
    let item = |(name, summary): (&str, &str)| {
        Item::new(name, summary, "An operation, at which a `hold` or a `fault` can act.".to_owned())
            .with_paragraph(&format!("  - fault: {{ after: {{ {name}: \"*\" }}, do: kill }}"))
    };
    rules::operations().map(item).collect()
}

/// What a `fault` can do at an operation.
pub fn faults() -> Vec<Item> {
    let item = |(name, example, summary): &Word| {
        let errors = (*name == "error").then(|| Form::words(Verdict::error_names()));
        Item::new(name, summary, "What a `fault` does at an operation.".to_owned())
            .with_paragraph(&format!("  - fault: {{ before: pipe-write, do: {example} }}"))
            .with_form("Errors", errors.as_ref())
    };
    rules::ACTIONS.iter().map(item).collect()
}

pub fn matchers() -> Vec<Item> {
    let tables = [
        (
            MATCHERS,
            "A matcher, for a pattern. Write it as the one key of a map, as in `ok: { text: { $contains: Hi } }`.",
        ),
        (GENERATORS, "A generator. It stands for a value, as in `text: { $repeat: x, size: 1MiB }`."),
        (PLACEHOLDERS, "It stands for a value."),
    ];
    let items = |(table, what): (&'static [(&str, &str)], &'static str)| {
        table.iter().map(move |(name, summary)| Item::new(name, summary, what.to_owned()))
    };
    tables.into_iter().flat_map(items).collect()
}

/// The subject's own programs, and its fakes.
pub fn programs(subject: &Subject) -> Vec<Item> {
    let item = |program: &Program| {
        let role = if program.name == subject.main { "The subject." } else { "A program on PATH." };
        let summary = subject.declared.summaries.get(&program.name).cloned();
        let summary = summary.or_else(|| program.introduction.summary());
        let more = "An executable of every run. `scripts` gives it a script, and `tell` gives a fake an order.\n\
                    `explain TURN` and `explain RULES` say what those words stand for.";
        Item::new(&program.name, summary.as_deref().unwrap_or(role), more.to_owned())
            .with_form("Script", Some(&scripts::script(program)))
            .with_form("Orders", scripts::orders(program).as_ref())
            .with_paragraph(&program.introduction.tables())
    };
    subject.programs.iter().map(item).collect()
}

/// What a fake's model can do, after the turn that holds those acts.
pub fn acts() -> Vec<Item> {
    let turn = scripts::turn();
    let acts = turn.key("do").expect("a turn has acts");
    let bare = acts.known_words().iter().map(|name| (name.as_str(), None));
    let item = |(name, argument): (&str, Option<&Form>)| {
        let what = "An act: something that a fake's model does in a TURN.";
        let written = argument.map_or_else(|| name.to_owned(), |form| format!("{{ {name}: {form} }}"));
        Item::new(name, &act_summary(name).unwrap_or_else(|| what.to_owned()), what.to_owned())
            .with_paragraph(&format!("  otherwise: [{written}]"))
    };
    let more = "One act, a list of acts, or `{ when: TEXT, do: ACTS }`. In a script, a prompt takes the first of `turns`\n\
                whose `when` it holds, or else the next that has none, or else `otherwise`. `list acts` names the acts.\n\n  \
                turns: [[{ say: Let me look. }, { shell: ls }], { when: deploy, do: stall }]";
    let whole = Item::new(scripts::TURN, "The model's answer to one prompt.", more.to_owned());
    [whole]
        .into_iter()
        .chain(acts.keys().map(|(name, form)| (name, Some(form))).chain(bare).map(item))
        .collect()
}

/// The words of the rules that go under `faults` in a script.
pub fn message_rules() -> Vec<Item> {
    let more = "One rule or a list, under `faults` in a script. `list message-rules` names their words.\n\n  \
                faults: [{ on: { reply-to: { method: initialize } }, do: [{ truncate: 20 }, forward, { kill: KILL }] }]";
    let whole =
        Item::new(scripts::RULES, "Message rules: faults in what a program sends and receives.", more.into());
    let tables = [
        (message::KEYS, "A key of a message rule.", ""),
        (message::SELECTORS, "A selector, which says when a message rule fires.", "on: "),
        (message::ACTIONS, "An action of a message rule.", "do: "),
        (message::VALUES, "It stands for a value in a message rule's action.", ""),
    ];
    let items = |(table, what, key): (&'static [Word], &'static str, &'static str)| {
        table.iter().map(move |(name, example, summary)| {
            Item::new(name, summary, format!("{what}\n\n  {key}{example}"))
        })
    };
    [whole].into_iter().chain(tables.into_iter().flat_map(items)).collect()
}

pub fn settings(subject: &Subject) -> Vec<Item> {
    let item = |(key, form): (&String, &Form)| {
        Item::new(
            key,
            "A section of the subject's settings.",
            format!("Write it under `settings`, as `{key}: {{ … }}`."),
        )
        .with_form("Settings", Some(form))
    };
    subject.declared.settings.iter().map(item).collect()
}

/// The keys of a scenario that belong to no one step.
pub fn keys(subject: &Subject) -> Vec<Item> {
    let tables = [
        (HEADER, "A key at the top of a scenario"),
        (OUTCOME, "A key beside a step's name"),
        (EVENT_KEYS, "A key beside an event's kind"),
    ];
    let items = |(table, what): (&'static [Field], &'static str)| {
        table.iter().map(move |field| {
            let error = subject.declared.error.as_ref().filter(|_| field.name == "error");
            Item::new(field.name, field.summary, format!("{what} ({}).", field.shape.in_words()))
                .with_form("Form", error)
        })
    };
    tables.into_iter().flat_map(items).collect()
}
