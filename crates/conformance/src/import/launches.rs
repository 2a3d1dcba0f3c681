//! Finds the conversation in one of our own recordings, a launch at a time.

use serde_json::Value;

use super::Recording;
use super::conversation::{Ending, Voice};
use super::readers::Readers;
use super::readers::fields::{items, text};
use crate::interposer::journal::Entry;
use crate::interposer::{Framing, Side};

/// The providers that take one prompt on the command line, each with the words that ask for that.
const ONE_SHOT: [(&str, &[&str]); 3] =
    [("claude", &["-p", "--print"]), ("codex", &["exec"]), ("opencode", &["run"])];
/// Their flags that take no value, and so may stand before the prompt.
const SWITCHES: [&str; 12] = [
    "--",
    "-p",
    "--print",
    "-c",
    "--continue",
    "--verbose",
    "--include-partial-messages",
    "--dangerously-skip-permissions",
    "--json",
    "--experimental-json",
    "--skip-git-repo-check",
    "--last",
];

/// Gives the fake that a command line names, for launches that printed only plain text.
pub(super) fn read(recording: &Recording, readers: &mut Readers) -> Result<Option<&'static str>, String> {
    let mut fake = None;
    for number in 1..=recording.launches() as u64 {
        let (entries, first) = (recording.entries(number), readers.conversation.turns.len());
        for entry in entries.iter().filter(|entry| entry.json.is_object()) {
            match recording.framing(number) {
                Framing::Http if entry.json["event"].is_object() => readers.read(&entry.json["event"])?,
                // A host that reads no events gets the messages in the answers to its requests.
                Framing::Http => {
                    let body = &entry.json["body"];
                    let messages = items(body)
                        .iter()
                        .chain([body])
                        .filter(|message| message["parts"].is_array() && message["info"].is_object());
                    messages.into_iter().try_for_each(|message| readers.read(message))?;
                }
                _ => readers.read(&entry.json)?,
            }
        }
        let exit = entries.iter().find(|entry| entry.is("exit"));
        let talk = &mut readers.conversation;
        if let Some((name, prompt)) = one_shot(entries) {
            if talk.turns.len() == first {
                fake = Some(name);
                let turn = talk.turn(&format!("launch {number}"));
                turn.say(Voice::Reply, &lines_from(entries, Side::Provider));
                match exit.and_then(|exit| exit.detail("code").as_i64()) {
                    Some(0) => turn.end(Ending::Completed),
                    Some(code) => {
                        turn.end(Ending::Failed(format!("the provider exited with {code}"), Value::Null))
                    }
                    None => {}
                }
            }
            talk.turns[first].prompt = talk.turns[first].prompt.take().or(prompt);
        }
        for turn in talk.turns[first..].iter_mut().filter(|turn| super::script::counts(turn)) {
            turn.ending = turn.ending.take().or(exit.map(|_| Ending::Died));
            turn.is_over = true;
        }
        readers.end_launch();
    }
    Ok(fake)
}

fn lines_from(entries: &[Entry], side: Side) -> String {
    let lines =
        entries.iter().filter(|entry| entry.from == Some(side)).filter_map(|entry| entry.json.as_str());
    Vec::from_iter(lines).join("\n")
}

/// The provider, if it was launched for one prompt, and that prompt, if it can be told.
fn one_shot(entries: &[Entry]) -> Option<(&'static str, Option<String>)> {
    let command = Vec::from_iter(items(entries.first()?.detail("command")).iter().map(text));
    let is_named = |name: &str| command.iter().any(|word| word.rsplit('/').next() == Some(name));
    let (name, modes) = ONE_SHOT.into_iter().find(|(name, _)| is_named(name))?;
    let mode = command.iter().position(|word| modes.contains(word))?;
    if command.iter().any(|word| word.starts_with("--input-format")) {
        return None;
    }
    let is_operand = |at: &usize| {
        let (word, before) = (command[*at], command[*at - 1]);
        let takes_a_value = (before.starts_with('-') && !before.contains('=') && !SWITCHES.contains(&before))
            || before == "resume";
        !word.starts_with('-') && word != "resume" && !takes_a_value
    };
    let operand = (mode + 1..command.len()).rfind(is_operand).map(|at| command[at].to_owned());
    Some((name, Some(lines_from(entries, Side::Host)).filter(|typed| !typed.is_empty()).or(operand)))
}
