//! How this command line was started.

use std::sync::OnceLock;

pub(crate) static INVOCATION: OnceLock<String> = OnceLock::new();

/// How to start this command line, for the commands that reports suggest.
pub(super) fn own_name() -> &'static str {
    INVOCATION.get_or_init(|| {
        let path = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
        sessim_wire::text::shell_word(&path.file_name().unwrap_or("sessim".as_ref()).to_string_lossy())
    })
}

/// The command that is running, such as `sessim run` or `sessim check acp`.
pub(super) fn title() -> String {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut words: Vec<String> = words.take(2).filter(|word| !word.starts_with('-')).collect();
    words.truncate(if words.first().is_some_and(|command| command.starts_with("check")) { 2 } else { 1 });
    format!("{} {}", own_name(), words.join(" "))
}
