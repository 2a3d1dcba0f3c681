//! A real program's command line, declared as its `--help` shows it.

pub(crate) struct Command {
    /// Its name, and then any aliases.
    pub name: &'static str,
    pub about: &'static str,
    /// Groups of lines, with one flag on each: its names, and then any of these.
    ///
    /// | Word | The flag |
    /// |---|---|
    /// | `<x>`, `[x]` | takes a value, or may take one |
    /// | `<x...>`, `<x>...` | takes every argument up to the next flag |
    /// | `=a\|b` | takes only these values |
    /// | `global` | may follow a subcommand. Only clap demands this |
    /// | `repeats` | may be given twice. Only clap demands this |
    /// | `hidden` | is left out of the help |
    pub flags: &'static [&'static str],
    /// Such as `<ID> [PROMPT]` or `[message...]`.
    pub operands: &'static str,
    pub commands: &'static [Command],
}

impl Command {
    pub const EMPTY: Self = Self { name: "", about: "", flags: &[], operands: "", commands: &[] };

    pub(super) fn first_name(&self) -> &'static str {
        self.name.split(' ').next().unwrap_or_default()
    }

    pub(super) fn own_flags(&self) -> impl Iterator<Item = Flag> + use<> {
        let flags = self.flags;
        flags.iter().flat_map(|group| group.lines()).map(str::trim).filter(|line| !line.is_empty()).map(Flag)
    }

    pub(super) fn has_room_for_operand(&self, place: usize) -> bool {
        self.operands.contains("..") || place < self.operands.split_whitespace().count()
    }
}

/// One line of [`Command::flags`].
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Flag(pub &'static str);

impl Flag {
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.0.split_whitespace().take_while(|word| word.starts_with('-'))
    }

    pub fn placeholder(self) -> Option<&'static str> {
        self.0.split_whitespace().find(|word| word.starts_with(['<', '[']))
    }

    pub fn choices(self) -> Option<Vec<&'static str>> {
        Some(self.0.split_whitespace().find_map(|word| word.strip_prefix('='))?.split('|').collect())
    }

    pub fn is(self, quality: &str) -> bool {
        self.0.split_whitespace().any(|word| word == quality)
    }

    /// With all its names, or with the first long one.
    pub fn shown(self, is_in_full: bool) -> String {
        let long = self.names().find(|name| name.starts_with("--")).filter(|_| !is_in_full);
        let names = long.map_or_else(|| Vec::from_iter(self.names()).join(", "), str::to_owned);
        self.placeholder().map_or_else(|| names.clone(), |placeholder| format!("{names} {placeholder}"))
    }
}
