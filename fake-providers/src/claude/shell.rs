//! What the fake knows of a shell's commands. It runs none of them.

use std::time::Duration;

const READERS: &str = "basename cat cut date diff dirname du echo false find grep head ls printf pwd rg sleep sort \
    stat tail tr true uname uniq wc which whoami";
const GIT_READERS: &str = "blame diff log show status";
/// They change the files that they name, and say nothing.
const FILE_CHANGERS: &str = "cp mkdir mv rm rmdir touch";

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// One command of a line.
pub(super) struct Part<'a> {
    pub text: &'a str,
    /// What joins it to the one before, such as `&&`.
    joint: &'a str,
}

pub(super) fn parts(line: &str) -> Vec<Part<'_>> {
    let (mut parts, mut start, mut joint, mut quote) = (Vec::new(), 0, "", None);
    for (at, letter) in line.char_indices() {
        let found = ["&&", "||", ";", "|", "\n"].into_iter().find(|joint| line[at..].starts_with(joint));
        match (quote, found) {
            (Some(open), _) => quote = (letter != open).then_some(open),
            (None, Some(next)) if at >= start => {
                parts.push(Part { text: line[start..at].trim(), joint });
                (start, joint) = (at + next.len(), next);
            }
            _ => quote = matches!(letter, '"' | '\'').then_some(letter),
        }
    }
    parts.push(Part { text: line[start..].trim(), joint });
    parts.retain(|part| !part.text.is_empty());
    parts
}

impl Part<'_> {
    pub fn word(&self, place: usize) -> &str {
        self.text.split_whitespace().nth(place).unwrap_or_default()
    }

    pub fn only_reads(&self) -> bool {
        let is_reader =
            is_among(READERS, self.word(0)) || (self.word(0) == "git" && is_among(GIT_READERS, self.word(1)));
        is_reader && !self.text.contains(['>', '`']) && !self.text.contains("$(")
    }

    /// The file that it changes, if it is a command such as `touch`.
    pub fn changed_file(&self) -> Option<&str> {
        let operand = self.text.split_whitespace().skip(1).filter(|word| !word.starts_with('-')).last();
        operand.filter(|_| is_among(FILE_CHANGERS, self.word(0)))
    }

    /// The rule that the user is offered, to allow such commands for good.
    pub fn rule(&self) -> String {
        let second = self.word(1);
        let is_name = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '-';
        match second.starts_with(|letter: char| letter.is_ascii_lowercase()) && second.chars().all(is_name) {
            true => format!("{} {second} *", self.word(0)),
            false => self.text.to_owned(),
        }
    }
}

#[derive(Default)]
pub(super) struct Run {
    pub output: String,
    pub status: i32,
    pub takes: Duration,
}

/// `echo`, `pwd`, `sleep`, `false` and `exit` do what they say. Any other command succeeds in silence.
pub(super) fn pretend(line: &str, cwd: &str) -> Run {
    let mut run = Run::default();
    for part in parts(line) {
        if (part.joint == "&&" && run.status != 0) || (part.joint == "||" && run.status == 0) {
            continue;
        }
        run.status = (part.word(0) == "false").into();
        match part.word(0) {
            "echo" if !part.text.contains('>') => {
                run.output += &format!("{}\n", part.text["echo".len()..].trim().trim_matches(['"', '\'']))
            }
            "pwd" => run.output += &format!("{cwd}\n"),
            "sleep" => {
                let seconds: f64 = part.word(1).parse().unwrap_or_default();
                run.takes += Duration::try_from_secs_f64(seconds.min(1e9)).unwrap_or_default();
            }
            "exit" => return Run { status: part.word(1).parse().unwrap_or_default(), ..run },
            _ => {}
        }
    }
    run
}
