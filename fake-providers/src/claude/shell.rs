//! How Claude Code sorts a shell's commands, to decide on permissions.

use crate::pretend::Part;

const READERS: &str = "basename cat cut date diff dirname du echo false find grep head ls printf pwd rg sleep sort \
    stat tail tr true uname uniq wc which whoami";
const GIT_READERS: &str = "blame diff log show status";
/// They change the files that they name, and say nothing.
const FILE_CHANGERS: &str = "cp mkdir mv rm rmdir touch";

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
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

    /// The file that it changes, if it is a command such as `touch`, or sends its output there.
    pub fn changed_file(&self) -> Option<&str> {
        if let Some((_, target)) = self.text.rsplit_once('>') {
            return target.split_whitespace().next().filter(|it| !it.starts_with('&') && *it != "/dev/null");
        }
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
