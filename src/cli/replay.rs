//! Commands that run a result again.
//!
//! A replay command starts as a copy of all that the user gave, so a new flag is carried over without any code here.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};
use sessim_wire::redact::Redactor;
use sessim_wire::text::{plain, shell_word};
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;

/// A word that a shell reads back as `text`, even after a report has made it safe to show.
pub(crate) fn printable_word(text: impl AsRef<OsStr>) -> String {
    let escaped = |bytes: &[u8]| {
        format!("\"$(printf '{}')\"", String::from_iter(bytes.iter().map(|byte| format!("\\{byte:03o}"))))
    };
    let is_shown = |c: char| plain(&c.to_string()).chars().eq([c]);
    let mut word = String::new();
    for chunk in text.as_ref().as_bytes().utf8_chunks() {
        for run in Vec::from_iter(chunk.valid().chars()).chunk_by(|a, b| is_shown(*a) == is_shown(*b)) {
            let text = String::from_iter(run);
            word += &if is_shown(run[0]) { shell_word(&text) } else { escaped(text.as_bytes()) };
        }
        word.extend((!chunk.invalid().is_empty()).then(|| escaped(chunk.invalid())));
    }
    if word.is_empty() { shell_word("") } else { word }
}

/// The same, with a variable in the place of each secret. `before` is the word before it.
fn word_without_secrets(before: &OsStr, word: &OsStr) -> String {
    let (before, Some(word)) = (before.to_string_lossy(), word.to_str()) else { return printable_word(word) };
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let (label, name, value) = match word.split_once('=').filter(|(name, _)| is_name(name)) {
        _ if before.starts_with('-')
            && is_name(&before)
            && !word.starts_with('-')
            && Redactor::is_secret(&before, word) =>
        {
            ("", &*before, word)
        }
        Some((name, value)) => (&word[..=name.len()], name, value),
        None => ("", "", word),
    };
    let secrets = match Redactor::is_secret(name, value) {
        true => Vec::from_iter(Some(0..value.len())),
        false => Redactor::shared().secrets_in(value),
    };
    if secrets.is_empty() {
        return printable_word(word);
    }
    let quoted = |text: &str| if text.is_empty() { String::new() } else { printable_word(text) };
    let (mut shown, mut at) = (label.to_owned(), 0);
    for secret in secrets {
        let name = if secret.len() == value.len() { name } else { "" };
        shown += &format!(
            "{}\"${}\"",
            quoted(&value[at..secret.start]),
            variable_for(&value[secret.clone()], name)
        );
        at = secret.end;
    }
    shown + &quoted(&value[at..])
}

/// The variable to name in a secret's place: one that holds it already, or else one named after its flag or key.
fn variable_for(secret: &str, holder: &str) -> String {
    let is_variable = |name: &String| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let own = match holder.strip_prefix('-') {
        Some(flag) => flag.trim_start_matches('-').replace('-', "_").to_ascii_uppercase(),
        None => holder.to_owned(),
    };
    let exported = std::env::vars_os()
        .filter(|(_, value)| value == secret)
        .filter_map(|(name, _)| name.into_string().ok());
    let exported = exported.filter(is_variable).min_by_key(|name| (*name != own, name.clone()));
    exported.or(Some(own).filter(is_variable)).unwrap_or_else(|| "SECRET".to_owned())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Operand,
    Flag,
    AfterDashes,
}

/// One argument, ready for a shell.
struct Part {
    /// Its field in the command's struct.
    id: String,
    position: Position,
    text: String,
}

pub(super) struct Replay {
    program: String,
    subcommand: String,
    parts: Vec<Part>,
}

fn flag_with_value(name: &str, value: &OsStr, needs_equals: bool) -> String {
    let joint = if needs_equals || value.as_bytes().starts_with(b"-") { '=' } else { ' ' };
    format!("--{name}{joint}{}", word_without_secrets("".as_ref(), value))
}

fn operand(value: &OsStr) -> String {
    format!("{}{}", if value.as_bytes().starts_with(b"-") { "./" } else { "" }, printable_word(value))
}

fn part(argument: &Arg, before: &OsStr, value: &OsStr) -> Part {
    let (position, text) = match argument.get_long() {
        None if argument.is_last_set() => (Position::AfterDashes, word_without_secrets(before, value)),
        None => (Position::Operand, operand(value)),
        Some(name) if !argument.get_action().takes_values() => (Position::Flag, format!("--{name}")),
        Some(name) => (Position::Flag, flag_with_value(name, value, argument.is_require_equals_set())),
    };
    Part { id: argument.get_id().to_string(), position, text }
}

fn ids_of<Flags: Args>() -> Vec<String> {
    Flags::augment_args(Command::new("")).get_arguments().map(|flag| flag.get_id().to_string()).collect()
}

impl Replay {
    pub fn new(program: &str, grammar: &Command, matches: &ArgMatches) -> Self {
        let mut parts = Vec::new();
        for argument in grammar.get_arguments() {
            let id = argument.get_id().as_str();
            let Ok(Some(values)) = matches.try_get_raw(id) else { continue };
            if matches.value_source(id) == Some(ValueSource::CommandLine) {
                let befores = std::iter::once("".as_ref()).chain(values.clone());
                parts.extend(befores.zip(values).map(|(before, value)| part(argument, before, value)));
            }
        }
        Self { program: program.to_owned(), subcommand: grammar.get_name().to_owned(), parts }
    }

    pub fn without(mut self, ids: &[&str]) -> Self {
        self.parts.retain(|part| !ids.contains(&part.id.as_str()));
        self
    }

    /// Another subcommand, with only the flags that both have.
    pub fn of_command<Shared: Args>(mut self, subcommand: &str) -> Self {
        let shared = ids_of::<Shared>();
        self.parts.retain(|part| shared.contains(&part.id));
        Self { subcommand: subcommand.to_owned(), ..self }
    }

    fn with(mut self, position: Position, text: String) -> Self {
        self.parts.push(Part { id: String::new(), position, text });
        self
    }

    pub fn path(self, path: &str) -> Self {
        self.with(Position::Operand, operand(path.as_ref()))
    }

    pub fn flag(self, name: &str, value: &str) -> Self {
        self.with(Position::Flag, flag_with_value(name, value.as_ref(), false))
    }

    pub fn switch(self, name: &str) -> Self {
        self.with(Position::Flag, format!("--{name}"))
    }
}

impl fmt::Display for Replay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.program, self.subcommand)?;
        for position in [Position::Operand, Position::Flag, Position::AfterDashes] {
            for (at, part) in self.parts.iter().filter(|part| part.position == position).enumerate() {
                let dashes = if position == Position::AfterDashes && at == 0 { " --" } else { "" };
                write!(formatter, "{dashes} {}", part.text)?;
            }
        }
        Ok(())
    }
}
