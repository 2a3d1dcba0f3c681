//! Commands that run a result again.
//!
//! One starts as all that the user gave, so a new flag is carried without being named here.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};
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
    format!("--{name}{joint}{}", printable_word(value))
}

fn operand(value: &OsStr) -> String {
    format!("{}{}", if value.as_bytes().starts_with(b"-") { "./" } else { "" }, printable_word(value))
}

fn part(argument: &Arg, value: &OsStr) -> Part {
    let (position, text) = match argument.get_long() {
        None if argument.is_last_set() => (Position::AfterDashes, printable_word(value)),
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
                parts.extend(values.map(|value| part(argument, value)));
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
