//! What would come of a shell's command line, for the fakes that run none.

use std::time::Duration;

/// One command of a line.
pub(crate) struct Part<'a> {
    pub text: &'a str,
    /// What joins it to the one before, such as `&&`.
    joint: &'a str,
}

pub(crate) fn parts(line: &str) -> Vec<Part<'_>> {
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

#[derive(Default)]
pub(crate) struct Run {
    pub output: String,
    pub status: i32,
    /// `None` if the line holds a command that is not understood.
    pub takes: Option<Duration>,
}

/// Its words, if it is one command and the shell would expand nothing in it.
pub(crate) fn plain_words(command: &str) -> Option<Vec<String>> {
    shlex::split(command).filter(|_| !command.contains(['|', '&', ';', '<', '>', '$', '`', '(', '*', '\n']))
}

/// `echo`, `pwd`, `sleep`, `true`, `false` and `exit` do what they say. Any other command succeeds in silence.
pub(crate) fn run(line: &str, cwd: &str) -> Run {
    let (mut run, mut slept, mut is_understood) = (Run::default(), Duration::ZERO, true);
    for part in parts(line) {
        if (part.joint == "&&" && run.status != 0) || (part.joint == "||" && run.status == 0) {
            continue;
        }
        let words = shlex::split(part.text).filter(|_| !part.text.contains('>')).unwrap_or_default();
        run.status = 0;
        match Vec::from_iter(words.iter().map(String::as_str))[..] {
            ["true", ..] => {}
            ["false", ..] => run.status = 1,
            ["echo", "-n", ref said @ ..] => run.output += &said.join(" "),
            ["echo", ref said @ ..] => run.output += &format!("{}\n", said.join(" ")),
            ["pwd"] => run.output += &format!("{cwd}\n"),
            ["sleep", seconds] => {
                let seconds: f64 = seconds.parse().unwrap_or_default();
                slept += Duration::try_from_secs_f64(seconds.min(1e9)).unwrap_or_default();
            }
            ["exit", ref status @ ..] => {
                run.status = status.first().and_then(|status| status.parse().ok()).unwrap_or_default();
                break;
            }
            _ => is_understood = false,
        }
    }
    Run { takes: is_understood.then_some(slept), ..run }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_gives_what_a_shell_would() {
        for (line, output, status, seconds) in [
            ("echo 'a  b' \"c;\"; pwd", "a  b c;\n/here\n", 0, Some(0)),
            ("false && echo no || echo -n yes", "yes", 0, Some(0)),
            ("sleep 2; exit 3; echo no", "", 3, Some(2)),
            ("make && echo done > log", "", 0, None),
        ] {
            let run = super::run(line, "/here");
            let seen = (run.output.as_str(), run.status, run.takes.map(|time| time.as_secs()));
            assert_eq!(seen, (output, status, seconds), "{line}");
        }
    }
}
