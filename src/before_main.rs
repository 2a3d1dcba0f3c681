//! Lets any executable that links this crate serve as a stand-in or a worker, a test binary included.
//!
//! Such a binary's `main` is the test harness, so the decision must come before it.
#![allow(unsafe_code)]

use crate::{Program, Subject, cli};
use sessim_conformance::own_command;

#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = act_as_sessim_if_asked;

extern "C" fn act_as_sessim_if_asked() {
    if std::env::args_os().nth(1).is_none_or(|first| first != own_command::FLAG) {
        return;
    }
    own_command::ignore_sigpipe();
    cli::INVOCATION.get_or_init(|| own_command::for_a_shell().unwrap_or_default());
    // None of the commands that are started this way reads the subject.
    let subject = Subject::new(Program::new("none", |_| async { 0 }));
    std::process::exit(cli::status_of(subject, std::env::args_os().skip(2).collect()).into());
}
