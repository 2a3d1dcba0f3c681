//! What would come of a shell command. None is run: a few are understood, and any other succeeds in silence.

use std::time::Duration;

#[derive(Default)]
pub(super) struct Outcome {
    pub output: String,
    pub code: i64,
    /// `None` for a command that is not understood.
    pub duration: Option<Duration>,
}

/// Its words, if it is one plain command.
pub(super) fn words(command: &str) -> Option<Vec<String>> {
    shlex::split(command).filter(|_| !command.contains(['|', '&', ';', '<', '>', '$', '`', '(', '*', '\n']))
}

/// Understands `echo`, `sleep`, `true`, `false` and `exit`, joined by `;` or `&&`.
pub(super) fn imagine(command: &str) -> Outcome {
    let understood = || {
        let (mut outcome, mut duration) = (Outcome::default(), Duration::ZERO);
        for chain in command.split(';') {
            for part in chain.split("&&") {
                let words = words(part)?;
                outcome.code = 0;
                match Vec::from_iter(words.iter().map(String::as_str))[..] {
                    ["true"] => {}
                    ["false"] => outcome.code = 1,
                    ["echo", ref said @ ..] => outcome.output += &format!("{}\n", said.join(" ")),
                    ["sleep", seconds] => {
                        duration =
                            duration.checked_add(Duration::try_from_secs_f32(seconds.parse().ok()?).ok()?)?
                    }
                    ["exit", code] => {
                        return Some(Outcome {
                            code: code.parse().ok()?,
                            duration: Some(duration),
                            ..outcome
                        });
                    }
                    _ => return None,
                }
                if outcome.code != 0 {
                    break;
                }
            }
        }
        Some(Outcome { duration: Some(duration), ..outcome })
    };
    understood().unwrap_or_default()
}

/// The path in `cat PATH`.
pub(super) fn file_read(command: &str) -> Option<String> {
    let [program, path] = words(command)?.try_into().ok()?;
    (program == "cat" && !path.starts_with('-')).then_some(path)
}

/// The path and the text of a patch that adds one file.
pub(super) fn file_added(command: &str) -> Option<(&str, String)> {
    let (path, lines) =
        command.strip_prefix("apply_patch <<")?.split_once("\n*** Add File: ")?.1.split_once('\n')?;
    Some((path, lines.lines().map_while(|line| Some(format!("{}\n", line.strip_prefix('+')?))).collect()))
}

/// Whether Codex asks about it even in a sandbox.
pub(super) fn is_dangerous(command: &str) -> bool {
    words(command).is_some_and(
        |words| matches!(&words[..], [rm, flag, ..] if rm == "rm" && ["-f", "-rf"].contains(&flag.as_str())),
    )
}
