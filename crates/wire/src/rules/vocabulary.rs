//! The words of message rules, for `explain`, the editor schema and the reference.

use super::action::Action;
use super::{Moment, Rule};
use crate::form::Form;

/// A word, an example of its use, and its meaning.
pub type Word = (&'static str, &'static str, &'static str);

#[rustfmt::skip]
pub const KEYS: &[Word] = &[
    ("on", "on: { provider: $any }", "The selector that fires the rule."),
    ("do", "do: [forward, { kill: KILL }]", "One action, or a list. Every rule that fires acts, in order."),
    ("after", "after: { host: { method: turn/start } }", "A selector that must have matched before."),
    ("nth", "nth: 3", "Begins at this match, and fires once unless there is `times`."),
    ("times", "times: 2", "Fires this often, or `always`. By default it fires on every match."),
    ("chance", "chance: 0.1", "Fires on this share of matches. The same seed picks the same ones."),
    ("name", "name: slow-reply", "What the journal calls the rule when it fires."),
    ("launch", "launch: 2", "Fires only in this launch. They are counted in `FILE.launches`; remove that to start again."),
];

#[rustfmt::skip]
pub const SELECTORS: &[Word] = &[
    ("host", "{ host: { method: turn/start } }", "A message from the host that matches the pattern."),
    ("provider", "{ provider: $any }", "A message from the provider that matches the pattern."),
    ("reply-to", "{ reply-to: { method: initialize } }", "The provider's reply to a request that matched."),
    ("answer-to", "{ answer-to: $any }", "The host's answer to a request of the provider's that matched."),
    ("start", "start", "The moment at which the provider starts."),
    ("end-of-input", "end-of-input", "The moment at which the host closes stdin. `drop` keeps that from the provider."),
    ("term", "term", "The moment at which the host sends TERM. `drop` keeps that from the provider."),
    ("exit", "exit", "The moment at which the provider exits. `drop` keeps that from the host."),
];

#[rustfmt::skip]
pub const ACTIONS: &[Word] = &[
    ("drop", "drop", "Loses the message."),
    ("forward", "forward", "Sends the message now, before the actions that follow."),
    ("duplicate", "duplicate", "Sends the message twice."),
    ("hold", "{ hold: { until: { host: $any }, for: 1s } }", "Lets later messages overtake it. Either key will do; with both, the first to come ends the hold."),
    ("answer", "{ answer: { result: {} } }", "Answers the sender in the receiver's place."),
    ("delay", "{ delay: 2s }", "Stops this direction for that long."),
    ("pause", "{ pause: here }", "Stops this direction until that name is released."),
    ("release", "{ release: here }", "Ends the pause of that name."),
    ("patch", "{ patch: { result: { stopReason: end_turn } } }", "Edits the message with a JSON merge patch."),
    ("set", "{ set: { /params/id: 7 } }", "Sets the value at each JSON pointer."),
    ("remove", "{ remove: /params/id }", "Removes the value at a JSON pointer."),
    ("replace", "{ replace: { method: ping } }", "Puts another message in its place."),
    ("to-host", "{ to-host: { method: ping } }", "Sends the host an extra message."),
    ("to-provider", "{ to-provider: { method: ping } }", "Sends the provider an extra message."),
    ("raw", "{ raw: Loading }", "Writes bytes to the host, with no framing."),
    ("stderr", "{ stderr: Warning }", "Writes to stderr."),
    ("write", "{ write: { file: auth.json, text: gone } }", "Replaces a file, with mode 0600."),
    ("split", "{ split: 7 }", "Writes the message that many bytes at a time. `characters` cuts inside characters, and `random` at seeded places."),
    ("split-stdout", "{ split-stdout: 7 }", "Has a server print its address, and all else, that many bytes at a time. Not in a scenario."),
    ("join", "join", "Writes the message in one piece with the next."),
    ("pad", "{ pad: 5MiB }", "Makes the message that large, with white space."),
    ("truncate", "{ truncate: 20 }", "Keeps only that many bytes."),
    ("ending", r#"{ ending: "\r\n" }"#, "Changes the line ending."),
    ("escape-unicode", "escape-unicode", "Writes the same JSON in ASCII alone."),
    ("respell", "respell", "Writes the same JSON with spaces, escaped slashes and its keys in reverse."),
    ("kill", "{ kill: KILL }", "Ends the provider with that signal."),
    ("exit", "{ exit: 1 }", "Ends the provider with that status."),
    ("hang", "hang", "Lets nothing more pass, and stays until a signal comes."),
    ("close", "{ close: stdout }", "Closes `stdout`, `stdin` or the `connection`, and lives on."),
    ("leave-child", "{ leave-child: group }", "Starts a process that shares stdout and stderr and sleeps for two minutes, in the provider's `group` or a `session` of its own. With `quiet` it is in the group and shares no pipe."),
];

/// What a value may hold besides the generators that scenarios have.
#[rustfmt::skip]
pub const VALUES: &[Word] = &[
    ("$at", "{ $at: /params/id }", "The value at this JSON pointer in the message."),
    ("$request", "{ $request: /id }", "The same in the request that the message answers."),
    ("$saved", "{ $saved: thread }", "What `{ $save: thread }` caught in an earlier selector. It works in a pattern too."),
    ("$string", "{ $string: { $at: /id } }", "The value as text."),
];

/// The form of one rule or a list of them.
pub fn form() -> Form {
    let one_or_more = |form: Form| Form::list(form.clone()).or(form);
    let selector = Form::of::<Moment>().or("{ host, provider, reply-to, answer-to }");
    let rule = Form::of::<Rule>().with("on", selector.clone()).with("after", selector);
    one_or_more(rule.with("do", one_or_more(Form::of::<Action>())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::form::Judge;
    use crate::text::Source;
    use std::collections::BTreeSet;

    #[test]
    fn each_word_that_a_rule_takes_is_described_with_an_example_that_loads() {
        let rule = form();
        let tables = [
            (KEYS, &rule, "{ EXAMPLE }"),
            (SELECTORS, rule.key("on").unwrap(), "{ on: EXAMPLE }"),
            (ACTIONS, rule.key("do").unwrap(), "{ do: EXAMPLE }"),
        ];
        for (table, form, place) in tables {
            let words = form.known_words().iter().map(String::as_str);
            let taken = BTreeSet::from_iter(form.keys().map(|(key, _)| key).chain(words));
            assert_eq!(BTreeSet::from_iter(table.iter().map(|(name, ..)| *name)), taken);
            for (_, example, _) in table {
                let mut written = Source::new("", &place.replace("EXAMPLE", example)).parse().unwrap();
                let keys = written.as_object_mut().unwrap();
                keys.entry("on").or_insert(serde_json::json!({ "host": "$any" }));
                keys.entry("do").or_insert("drop".into());
                super::super::Faults::from_rules(Default::default(), &written).unwrap();
                assert!(Judge::FINAL.value(&rule, &written).is_ok(), "{example}");
            }
        }
    }
}
