//! Help and refusals, in the words of the library that the real program uses.

use super::command::{Command, Flag};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Clap,
    Commander,
    Yargs,
}

/// A command line that ends the program: with help and status 0, or with a refusal.
#[derive(Debug)]
pub(crate) struct Ending {
    pub text: String,
    pub status: i32,
}

impl Ending {
    /// Prints it, and gives the exit status.
    pub async fn tell(&self, world: &sessim_world::World) -> i32 {
        match self.status {
            0 => crate::exit::print(world, &self.text).await.is_err().into(),
            status => crate::exit::complain(world, &self.text, status).await,
        }
    }
}

pub(super) enum Halt {
    Help,
    UnknownFlag(String),
    ExtraOperand(String),
    MissingOperand(&'static str),
    MissingValue(Flag),
    UnwantedValue(Flag, String),
    WrongValue(Flag, String),
    Repeated(Flag),
}

impl Style {
    /// `path` leads from the program to the subcommand in hand.
    pub(super) fn word(self, halt: Halt, path: &[&Command]) -> Ending {
        let (text, status) = match self {
            _ if matches!(halt, Halt::Help) => (self.help(path), 0),
            Self::Clap => {
                (format!("error: {}\n\nFor more information, try '--help'.", self.clap(halt, path)), 2)
            }
            Self::Commander => (format!("error: {}", commander(halt, path)), 1),
            Self::Yargs => (format!("{}\n\n{}", self.help(path), yargs(halt)), 1),
        };
        Ending { text, status }
    }

    fn usage(self, path: &[&Command]) -> String {
        let command = path[path.len() - 1];
        let options = if self == Self::Clap { "[OPTIONS]" } else { "[options]" };
        let words = path.iter().map(|command| command.first_name()).chain([options, command.operands]);
        format!("Usage: {}", Vec::from_iter(words).join(" ").trim_end())
    }

    fn help(self, path: &[&Command]) -> String {
        let command = path[path.len() - 1];
        let mut text = match self {
            Self::Clap => format!("{}\n\n{}", command.about, self.usage(path)),
            _ => format!("{}\n\n{}", self.usage(path), command.about),
        };
        if !command.commands.is_empty() {
            text += "\n\nCommands:";
            text.extend(
                command.commands.iter().map(|sub| format!("\n  {:16} {}", sub.first_name(), sub.about)),
            );
        }
        text += "\n\nOptions:";
        let inherited = path[..path.len() - 1].iter().flat_map(|parent| parent.own_flags());
        let inherited = inherited.filter(|flag| self == Self::Yargs || flag.is("global"));
        for flag in command.own_flags().chain(inherited).filter(|flag| !flag.is("hidden")) {
            let choices =
                flag.choices().map(|choices| format!("  [possible values: {}]", choices.join(", ")));
            text += &format!("\n  {}{}", flag.shown(true), choices.unwrap_or_default());
        }
        text.trim_start().to_owned() + "\n  -h, --help"
    }

    fn clap(self, halt: Halt, path: &[&Command]) -> String {
        let (command, usage) = (path[path.len() - 1], self.usage(path));
        let choices = |flag: Flag| {
            flag.choices()
                .map(|choices| format!("\n  [possible values: {}]", choices.join(", ")))
                .unwrap_or_default()
        };
        match halt {
            Halt::UnknownFlag(name) if !command.operands.is_empty() => format!(
                "unexpected argument '{name}' found\n\n  tip: to pass '{name}' as a value, use '-- {name}'\n\n{usage}"
            ),
            Halt::ExtraOperand(word) if command.operands.is_empty() && !command.commands.is_empty() => {
                format!("unrecognized subcommand '{word}'\n\n{usage}")
            }
            Halt::UnknownFlag(word) | Halt::ExtraOperand(word) => {
                format!("unexpected argument '{word}' found\n\n{usage}")
            }
            Halt::MissingOperand(name) => {
                format!("the following required arguments were not provided:\n  {name}\n\n{usage}")
            }
            Halt::MissingValue(flag) => {
                format!(
                    "a value is required for '{}' but none was supplied{}",
                    flag.shown(false),
                    choices(flag)
                )
            }
            Halt::UnwantedValue(flag, value) => {
                format!(
                    "unexpected value '{value}' for '{}' found; no more were expected\n\n{usage}",
                    flag.shown(false)
                )
            }
            Halt::WrongValue(flag, value) => {
                format!("invalid value '{value}' for '{}'{}", flag.shown(false), choices(flag))
            }
            Halt::Repeated(flag) => {
                format!("the argument '{}' cannot be used multiple times\n\n{usage}", flag.shown(false))
            }
            Halt::Help => unreachable!("it is no refusal"),
        }
    }
}

fn commander(halt: Halt, path: &[&Command]) -> String {
    let command = path[path.len() - 1];
    match halt {
        Halt::UnknownFlag(name) => format!("unknown option '{name}'"),
        Halt::UnwantedValue(flag, value) => format!("unknown option '{}={value}'", flag.shown(false)),
        Halt::ExtraOperand(word) if command.operands.is_empty() && !command.commands.is_empty() => {
            format!("unknown command '{word}'")
        }
        Halt::ExtraOperand(_) => format!("too many arguments for '{}'.", command.first_name()),
        Halt::MissingOperand(name) => {
            format!("missing required argument '{}'", name.trim_matches(['<', '>', '.']))
        }
        Halt::MissingValue(flag) => format!("option '{}' argument missing", flag.shown(true)),
        Halt::WrongValue(flag, value) => {
            let choices = flag.choices().unwrap_or_default().join(", ");
            format!(
                "option '{}' argument '{value}' is invalid. Allowed choices are {choices}.",
                flag.shown(true)
            )
        }
        Halt::Help | Halt::Repeated(_) => unreachable!("it is no refusal"),
    }
}

fn yargs(halt: Halt) -> String {
    let bare = |flag: Flag| flag.names().last().unwrap_or_default().trim_start_matches('-');
    match halt {
        Halt::UnknownFlag(word) | Halt::ExtraOperand(word) => {
            format!("Unknown argument: {}", word.trim_start_matches('-'))
        }
        Halt::MissingOperand(_) => "Not enough non-option arguments: got 0, need at least 1".to_owned(),
        Halt::WrongValue(flag, value) => {
            let choices =
                Vec::from_iter(flag.choices().unwrap_or_default().iter().map(|word| format!("{word:?}")));
            format!(
                "Invalid values:\n  Argument: {}, Given: {value:?}, Choices: {}",
                bare(flag),
                choices.join(", ")
            )
        }
        Halt::Help | Halt::Repeated(_) | Halt::MissingValue(_) | Halt::UnwantedValue(..) => {
            unreachable!("it is no refusal")
        }
    }
}
