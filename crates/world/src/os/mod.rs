//! The world of the real operating system.
//!
//! [`run`] makes a program this process. With the `supervisor` feature, the harness can watch
//! and steer every process that a test starts.

mod allocator;
mod backend;
mod confine;
#[doc(hidden)]
pub mod descendants;
mod fd;
mod files;
mod journal;
mod link;
mod net;
mod pidfd;
mod process;
mod pty;
#[doc(hidden)]
pub mod shortage;
mod spawn;
mod state;
#[cfg(feature = "supervisor")]
mod supervisor;
mod sys;
mod table;
mod watch;

#[cfg(feature = "supervisor")]
#[doc(hidden)]
pub use supervisor::{Confinement, supervise};

#[doc(hidden)]
pub use allocator::ExitWhenFull;
#[doc(hidden)]
pub use sys::{die_by, signal_name};

use crate::backend::Endpoint;
use crate::trace::{Label, Pipe, Stream};
use crate::{Main, World, launcher};
use link::Link;
use state::Os;
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use sys::CANNOT_RUN;
use watch::Briefing;

/// Runs one program as this process and returns its exit code. Logs go to stderr as JSON lines.
pub fn run<F: Future<Output = i32>>(name: &str, args: Vec<String>, main: impl FnOnce(World) -> F) -> i32 {
    let label = Label::new(table::identify(std::process::id()), name, Some(name));
    or_complain(name, run_as(label, args, None, main))
}

/// If this process was started through a [launcher], runs the program that it names and returns
/// the exit code, with which the caller must exit at once. Call it first in `main`.
#[doc(hidden)]
pub fn run_launcher(lookup: impl Fn(&str) -> Option<Main>) -> Option<i32> {
    let mut argv = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned());
    argv.next().filter(|flag| flag == launcher::FLAG)?;
    let path = argv.next().unwrap_or_default();
    let launch = || {
        let (program, mut args) =
            launcher::parse(&std::fs::read(&path)?).ok_or_else(|| io::Error::other("not a launcher"))?;
        let main = lookup(&program).ok_or_else(|| io::Error::other(format!("no program `{program}`")))?;
        if let Some(descriptor) = path.strip_prefix(spawn::DESCRIPTORS).and_then(|n| n.parse().ok()) {
            sys::set_inherited(descriptor, false)?;
        }
        args.extend(argv);
        let briefing = Briefing::of_this_process()?;
        let name = briefing.as_ref().map_or_else(|| table::file_name(&path), |briefing| &briefing.name);
        let label = Label::new(table::identify(std::process::id()), name, Some(&program));
        run_as(label, args, briefing, |world| main(world))
    };
    Some(or_complain(&path, launch()))
}

fn or_complain(name: &str, result: io::Result<i32>) -> i32 {
    result.unwrap_or_else(|error| {
        eprintln!("{name}: {error}");
        CANNOT_RUN
    })
}

fn run_as<F: Future<Output = i32>>(
    label: Arc<Label>,
    args: Vec<String>,
    briefing: Option<Briefing>,
    main: impl FnOnce(World) -> F,
) -> io::Result<i32> {
    let mut os = Os::new(label.clone(), args, environment(), std::env::current_dir()?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    tokio::task::LocalSet::new().block_on(&runtime, async {
        if let Some(Briefing { run, mut streams, terminal, .. }) = briefing {
            let link = Link::connect(run, label.clone())?;
            os.streams = [Stream::Stdin, Stream::Stdout, Stream::Stderr].map(|stream| {
                streams[stream as usize].take().unwrap_or_else(|| Endpoint::Pipe(Pipe::of(&label, stream)))
            });
            os.terminal = terminal;
            os.watch = Some(link.clone());
            os.link = Some(link);
        }
        let link = os.link.clone();
        let code = Rc::new(os).drive(main).await;
        if let Some(link) = link {
            link.exit(code);
        }
        Ok(code)
    })
}

fn environment() -> BTreeMap<String, String> {
    std::env::vars_os()
        .filter(|(key, _)| key != watch::VARIABLE)
        .map(|(key, value)| (key.to_string_lossy().into(), value.to_string_lossy().into()))
        .collect()
}
