//! How to start sessim's command line again, also from a test binary that has sessim only as a library.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use sessim_harness::extend::files;
use sessim_wire::text::shell_word;

/// As its first argument, this makes any executable that links the crate `sessim` act as the command line,
/// before its own `main` begins. Should that ever fail, a test harness refuses the flag and runs no test.
pub const FLAG: &str = "--as-sessim";

static IS_THE_COMMAND_LINE: AtomicBool = AtomicBool::new(false);

/// Says that this executable's `main` is the command line, so that it needs no [`FLAG`].
pub fn needs_no_flag() {
    IS_THE_COMMAND_LINE.store(true, Ordering::Relaxed);
}

fn flag() -> Option<&'static str> {
    (!IS_THE_COMMAND_LINE.load(Ordering::Relaxed)).then_some(FLAG)
}

pub fn command() -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(flag());
    Ok(command)
}

pub(crate) fn words() -> io::Result<Vec<String>> {
    let executable = std::env::current_exe()?.to_string_lossy().into_owned();
    Ok(std::iter::once(executable).chain(flag().map(str::to_owned)).collect())
}

pub fn for_a_shell() -> io::Result<String> {
    Ok(Vec::from_iter(words()?.iter().map(|word| shell_word(word))).join(" "))
}

/// For a caller that takes one path. If that needs a script, it goes in `folder`.
pub fn executable(folder: &Path) -> io::Result<PathBuf> {
    if flag().is_none() {
        return std::env::current_exe();
    }
    let script = folder.join("sessim");
    files::replace(&script, format!("#!/bin/sh\nexec {} \"$@\"\n", for_a_shell()?).as_bytes(), 0o755)?;
    Ok(script)
}

/// Does what Rust does before `main`, for a command line that starts earlier than that.
#[allow(unsafe_code)]
pub fn ignore_sigpipe() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}
