//! Reads a real provider's command line as strictly as that provider does.

mod command;
mod reader;
mod wording;

pub(crate) use command::Command;
pub(crate) use wording::{Ending, Style};

use reader::Reader;

pub(crate) struct Flags {
    /// Each with all its names.
    given: Vec<(String, Option<String>)>,
    /// The subcommands, each by its first name.
    pub command: Vec<&'static str>,
    pub operands: Vec<String>,
}

fn among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| name.split(' ').any(|name| name == known))
}

impl Flags {
    /// `args` may start with the fake's script.
    pub fn read(args: &[String], program: &Command, style: Style) -> Result<Self, Ending> {
        let args = match args {
            [flag, _, rest @ ..] if flag == "--script" || flag == "--script-json" => rest,
            all => all,
        };
        let mut reader = Reader::new(args, program, style);
        reader.read().map_err(|halt| style.word(halt, &reader.path))?;
        let given =
            reader.given.into_iter().map(|(flag, value)| (Vec::from_iter(flag.names()).join(" "), value));
        let command = reader.path[1..].iter().map(|command| command.first_name()).collect();
        Ok(Self { given: given.collect(), command, operands: reader.operands })
    }

    /// `names` are separated by spaces, and any one name of a flag will do.
    pub fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(name, _)| among(names, name))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a str> {
        self.given.iter().filter(|(name, _)| among(names, name)).filter_map(|(_, value)| value.as_deref())
    }

    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a str> {
        self.values(names).last()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROGRAM: Command = Command {
        name: "tool",
        flags: &["-c --config <key> global repeats
            -s --sandbox <MODE> =on|off
            -r --resume [id]
            --add-dir <dirs...>
            -p --print-logs"],
        operands: "[PROMPT]",
        commands: &[Command { name: "exec e", flags: &["--json"], operands: "<ID>", ..Command::EMPTY }],
        ..Command::EMPTY
    };

    fn read(style: Style, line: &str) -> Result<Flags, Ending> {
        Flags::read(&Vec::from_iter(line.split(' ').map(str::to_owned)), &PROGRAM, style)
    }

    #[test]
    fn values_are_found_however_they_are_written() {
        for style in [Style::Clap, Style::Commander, Style::Yargs] {
            for line in ["-s on -p", "--sandbox=on --print-logs", "-pson", "--script f -r -ps on"] {
                let flags = read(style, &format!("{line} -c a e -cb --json -- -x")).unwrap();
                assert_eq!((flags.value("--sandbox"), flags.has("-p")), (Some("on"), true), "{line}");
                assert_eq!(Vec::from_iter(flags.values("--config")), ["a", "b"]);
                assert_eq!((flags.command, flags.operands), (vec!["exec"], vec!["-x".to_owned()]));
            }
        }
        assert_eq!(read(Style::Commander, "--add-dir a b -p").unwrap().values("--add-dir").count(), 2);
        assert!(read(Style::Yargs, "--printLogs").unwrap().has("-p"));
        assert!(!read(Style::Yargs, "-p --no-print-logs").unwrap().has("-p"));
        assert!(!read(Style::Yargs, "-p false").unwrap().has("-p"));
    }

    #[test]
    fn each_library_refuses_in_its_own_way() {
        for (style, line, status, words) in [
            (Style::Clap, "--nope", 2, "error: unexpected argument '--nope' found"),
            (Style::Clap, "exec -p", 2, "unexpected argument '-p'"),
            (Style::Clap, "a b", 2, "unexpected argument 'b'"),
            (Style::Clap, "-s -p", 2, "a value is required for '--sandbox <MODE>'"),
            (
                Style::Clap,
                "-s x",
                2,
                "invalid value 'x' for '--sandbox <MODE>'\n  [possible values: on, off]",
            ),
            (Style::Clap, "-p -p", 2, "cannot be used multiple times"),
            (Style::Clap, "exec", 2, "were not provided:\n  <ID>"),
            (Style::Clap, "exec --help", 0, "Usage: tool exec [OPTIONS] <ID>"),
            (Style::Commander, "--nope", 1, "error: unknown option '--nope'"),
            (Style::Commander, "-s", 1, "error: option '-s, --sandbox <MODE>' argument missing"),
            (Style::Commander, "-s x", 1, "argument 'x' is invalid. Allowed choices are on, off."),
            (Style::Yargs, "--nope", 1, "Unknown argument: nope"),
            (Style::Yargs, "-s x", 1, "Argument: sandbox, Given: \"x\""),
        ] {
            let ending = read(style, line).err().expect(line);
            assert!(ending.status == status && ending.text.contains(words), "{line}: {ending:?}");
        }
    }
}
