//! How this command line was started.

use super::replay::{Replay, printable_word};
use clap::{ArgMatches, Command};
use sessim_harness::files::is_same_destination;
use sessim_wire::redact::Redactor;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The fields of `Output`.
const OUTPUT_FLAGS: [&str; 5] = ["json", "junit", "report", "trace", "force"];

pub(crate) static INVOCATION: OnceLock<String> = OnceLock::new();

/// How to start this executable, for the commands that reports suggest: by name if PATH leads to it,
/// through `npx` if npm installed it in this project, and otherwise by the path that started it.
pub(super) fn own_name() -> &'static str {
    INVOCATION.get_or_init(|| {
        let given = started_as();
        let name = given.file_name().unwrap_or_default();
        let path = std::env::var_os("PATH").unwrap_or_default();
        let found = std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
        let is_on_path = found.is_some_and(|found| is_same_destination(&found, &given));
        match is_on_path {
            true => printable_word(name),
            false if is_what_npx_runs(&given) => "npx sessim".to_owned(),
            false => printable_word(&given),
        }
    })
}

/// The path that this process was started by.
pub(super) fn started_as() -> PathBuf {
    std::env::args_os().next().unwrap_or_else(|| "sessim".into()).into()
}

/// `npx` takes the launcher in the nearest `node_modules`, which runs the executable that is installed with it.
fn is_what_npx_runs(executable: &Path) -> bool {
    let here = std::env::current_dir().unwrap_or_default();
    let mut installs = here.ancestors().map(|folder| folder.join("node_modules"));
    installs.find(|it| it.join(".bin/sessim").is_file()).is_some_and(|it| executable.starts_with(it))
}

/// Whether these arguments came from `sessim::command` in a test or program, and not from this process's command line.
pub(super) fn is_embedded(args: &[OsString]) -> bool {
    !Vec::from_iter(std::env::args_os()).ends_with(args)
}

/// The words of a user's command that say which program it is, such as `node agent.js`. Flags and
/// their values are left out, since they may be secret or differ from run to run.
#[cfg_attr(not(feature = "checks"), expect(dead_code))]
pub(super) fn program_name(command: &[String]) -> String {
    const WORDS_MAX: usize = 5;
    let mut words: Vec<&str> = Vec::new();
    for word in command {
        // `sh -c` has the program in its script.
        if words.last() == Some(&"-c") { words.extend(word.split_whitespace()) } else { words.push(word) }
    }
    let is_name = |(at, word): &(usize, &&str)| {
        let is_value = *at > 0 && words[at - 1].starts_with("--") && !Path::new(word).is_file();
        *at == 0 || !(is_value || word.starts_with('-') || word.contains(['=', '{', '$', ' ', '\n']))
    };
    let names = words.iter().enumerate().filter(is_name).map(|(_, word)| *word);
    Redactor::shared().text(&Vec::from_iter(names.take(WORDS_MAX)).join(" ")).into()
}

/// The command line as it was parsed.
pub(super) struct Invocation {
    grammar: Command,
    matches: ArgMatches,
    is_embedded: bool,
}

impl Invocation {
    pub fn new(grammar: Command, matches: ArgMatches, words: &[OsString]) -> Self {
        Self { grammar, matches, is_embedded: is_embedded(words) }
    }

    fn parts(&self) -> (&Command, &ArgMatches) {
        let (name, matches) = self.matches.subcommand().expect("a command is required");
        (self.grammar.find_subcommand(name).expect("it was parsed"), matches)
    }

    fn values(&self, id: &str) -> Vec<String> {
        let values = self.parts().1.try_get_raw(id).ok().flatten().into_iter().flatten();
        values.map(|value| value.to_string_lossy().into_owned()).collect()
    }

    /// Such as `run` or `check acp`.
    pub fn subcommand(&self) -> String {
        let name = self.parts().0.get_name().to_owned();
        Vec::from_iter(std::iter::once(name).chain(self.values("protocol"))).join(" ")
    }

    /// What follows `--`.
    #[cfg(feature = "checks")]
    pub fn trailing_command(&self) -> Vec<String> {
        let last = self.parts().0.get_arguments().find(|argument| argument.is_last_set());
        last.map(|argument| self.values(argument.get_id().as_str())).unwrap_or_default()
    }

    /// This command as a line of shell, without its output flags, and changed by `narrow`. If it came from
    /// `sessim::command`, this is the calling program's own command line.
    pub fn replay(&self, narrow: impl FnOnce(Replay) -> Replay) -> String {
        if self.is_embedded {
            return Vec::from_iter(std::env::args_os().map(printable_word)).join(" ");
        }
        let (grammar, matches) = self.parts();
        narrow(Replay::new(own_name(), grammar, matches).without(&OUTPUT_FLAGS)).to_string()
    }
}
