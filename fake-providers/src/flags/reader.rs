//! Takes a command line apart, and stops at the first thing that the real program would refuse.

use std::iter::Peekable;
use std::slice::Iter;

use super::command::{Command, Flag};
use super::wording::{Halt, Style};

pub(super) struct Reader<'a> {
    style: Style,
    args: Peekable<Iter<'a, String>>,
    /// From the program to the subcommand in hand.
    pub path: Vec<&'a Command>,
    pub given: Vec<(Flag, Option<String>)>,
    /// How many of those came before the latest subcommand.
    given_before: usize,
    pub operands: Vec<String>,
}

fn is_flag(arg: &str) -> bool {
    arg.len() > 1 && arg.starts_with('-')
}

impl<'a> Reader<'a> {
    pub fn new(args: &'a [String], program: &'a Command, style: Style) -> Self {
        let (args, path) = (args.iter().peekable(), vec![program]);
        Self { style, args, path, given: Vec::new(), given_before: 0, operands: Vec::new() }
    }

    pub fn read(&mut self) -> Result<(), Halt> {
        while let Some(arg) = self.args.next() {
            let command = self.command();
            let named = command.commands.iter().find(|sub| sub.name.split(' ').any(|name| name == arg));
            match named.filter(|_| self.operands.is_empty()) {
                Some(subcommand) => {
                    self.path.push(subcommand);
                    self.given_before = self.given.len();
                }
                None if arg == "--" => {
                    while let Some(word) = self.args.next() {
                        self.operand(word)?;
                    }
                }
                None if arg.starts_with("--") => self.long(arg)?,
                None if is_flag(arg) => self.shorts(arg)?,
                None => self.operand(arg)?,
            }
        }
        let missing = self.command().operands.split_whitespace().nth(self.operands.len());
        missing.filter(|name| name.starts_with('<')).map_or(Ok(()), |name| Err(Halt::MissingOperand(name)))
    }

    fn command(&self) -> &'a Command {
        self.path[self.path.len() - 1]
    }

    fn operand(&mut self, word: &str) -> Result<(), Halt> {
        if !self.command().has_room_for_operand(self.operands.len()) {
            return Err(Halt::ExtraOperand(word.to_owned()));
        }
        self.operands.push(word.to_owned());
        Ok(())
    }

    fn find(&self, name: &str) -> Option<Flag> {
        let parents = self.path.iter().rev().skip(1).flat_map(|parent| parent.own_flags());
        let inherited = parents.filter(|flag| self.style != Style::Clap || flag.is("global"));
        let mut flags = self.command().own_flags().chain(inherited);
        flags.find(|flag| flag.0.contains(name) && flag.names().any(|known| known == name))
    }

    fn unknown(name: &str) -> Halt {
        if name == "-h" || name == "--help" { Halt::Help } else { Halt::UnknownFlag(name.to_owned()) }
    }

    fn long(&mut self, arg: &str) -> Result<(), Halt> {
        let (name, attached) = arg.split_once('=').map_or((arg, None), |(name, value)| (name, Some(value)));
        if let Some(flag) = self.find(name) {
            return self.take(flag, attached);
        }
        if self.style != Style::Yargs {
            return Err(Self::unknown(if self.style == Style::Clap { name } else { arg }));
        }
        let dash =
            |letter: char| letter.is_uppercase().then_some('-').into_iter().chain(letter.to_lowercase());
        let dashed = String::from_iter(name.chars().flat_map(dash));
        let negated = dashed.strip_prefix("--no").and_then(|rest| self.find(&format!("-{rest}")));
        match (self.find(&dashed), negated) {
            (Some(flag), _) => self.take(flag, attached),
            (None, Some(flag)) => {
                self.given.retain(|(given, _)| *given != flag);
                Ok(())
            }
            (None, None) => Err(Self::unknown(name)),
        }
    }

    fn shorts(&mut self, arg: &str) -> Result<(), Halt> {
        for (at, letter) in arg.char_indices().skip(1) {
            let (name, rest) = (format!("-{letter}"), &arg[at + letter.len_utf8()..]);
            let flag = self.find(&name).ok_or_else(|| Self::unknown(&name))?;
            if flag.placeholder().is_some() && !rest.is_empty() {
                let value = rest.strip_prefix('=').filter(|_| self.style != Style::Commander).unwrap_or(rest);
                return self.take(flag, Some(value));
            }
            self.take(flag, None)?;
        }
        Ok(())
    }

    fn take(&mut self, flag: Flag, attached: Option<&str>) -> Result<(), Halt> {
        let is_again = self.given[self.given_before..].iter().any(|(given, _)| *given == flag);
        if is_again && self.style == Style::Clap && !flag.is("repeats") {
            return Err(Halt::Repeated(flag));
        }
        let Some(placeholder) = flag.placeholder() else { return self.switch(flag, attached) };
        let is_required = placeholder.starts_with('<');
        let takes_any = is_required && self.style == Style::Commander;
        let first =
            attached.or_else(|| self.args.next_if(|next| takes_any || !is_flag(next)).map(String::as_str));
        let mut values = Vec::from_iter(first);
        while placeholder.contains("..")
            && attached.is_none()
            && let Some(next) = self.args.next_if(|next| !is_flag(next))
        {
            values.push(next);
        }
        match first {
            None if !is_required => self.given.push((flag, None)),
            None if self.style == Style::Yargs => values.push(""),
            None => return Err(Halt::MissingValue(flag)),
            Some(_) => {}
        }
        for value in values {
            if flag.choices().is_some_and(|choices| !choices.contains(&value)) {
                return Err(Halt::WrongValue(flag, value.to_owned()));
            }
            self.given.push((flag, Some(value.to_owned())));
        }
        Ok(())
    }

    fn switch(&mut self, flag: Flag, attached: Option<&str>) -> Result<(), Halt> {
        let is_yargs = self.style == Style::Yargs;
        let is_truth = |next: &&String| is_yargs && ["true", "false"].contains(&next.as_str());
        match attached.or_else(|| self.args.next_if(is_truth).map(String::as_str)) {
            Some(value) if !is_yargs => return Err(Halt::UnwantedValue(flag, value.to_owned())),
            None | Some("true") => self.given.push((flag, None)),
            Some(_) => self.given.retain(|(given, _)| *given != flag),
        }
        Ok(())
    }
}
