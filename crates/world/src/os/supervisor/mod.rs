//! The [`Machine`] of the real OS.

mod coordinator;
mod serve;

use super::confine::Link;
use super::process::{Handle, shortly};
use super::state::Os;
use super::sys::random;
use super::watch::{Bounds, Run, Watch};
use super::{pty, shortage, sys, table};
use crate::backend::{RawProcess, RawPty};
use crate::observe::{Machine, Observer};
use crate::process::{ProcessId, Signal};
use crate::trace::{DRIVER, EventKind, Label};
use crate::{LocalFuture, World, launcher};
use coordinator::{Coordinator, OnRefusal};
use serde_json::Value;
use std::collections::BTreeMap;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};
use std::{fs, io};

/// Leaves room for our own names within the 104 bytes that a socket's path may have on macOS.
const TEMP_DIR_MAX: usize = 72;
/// Descriptors that are reserved, so that clearing up can read the process table even if the run has used up all
/// others.
const SPARE_DESCRIPTORS: usize = 4;
/// Well within the 256 bytes of a `#!` line.
const INTERPRETER_MAX: usize = 200;
const SETTLE_POLL: Duration = Duration::from_millis(2);
const SETTLE_ROUNDS: usize = 3;
/// A process that computes or polls without a pause never settles.
const SETTLE_MAX: Duration = Duration::from_secs(2);

/// Keeps the driver and the launchers under it to the files in the run's root, to the programs that
/// [`Machine::install`] wrote, and to the run's own processes and ports.
pub struct Confinement {
    allowed: Vec<PathBuf>,
    on_refusal: OnRefusal,
}

impl Confinement {
    /// `allowed` holds the files and folders that the run may read, write and run besides its own.
    /// `on_refusal` gets a sentence for each act that is refused.
    pub fn new(allowed: Vec<PathBuf>, on_refusal: impl Fn(String) + 'static) -> Self {
        Self { allowed, on_refusal: Box::new(on_refusal) }
    }
}

/// Runs `driver` on the real OS, in the existing folder `root`, and shows `observer` what every
/// process under it does.
///
/// `interpreter` is a binary that begins with [`run_launcher`](super::run_launcher). The driver's
/// `PATH` starts with `root/bin`, and its `HOME` is `root/home`. When it ends or panics, everything
/// started in the run is killed. Runs on different threads do not disturb each other.
pub fn supervise<F: Future>(
    confinement: Option<Confinement>,
    root: &Path,
    interpreter: &Path,
    observer: Rc<dyn Observer>,
    driver: impl FnOnce(Rc<dyn Machine>) -> F,
) -> io::Result<F::Output> {
    let root = fs::canonicalize(root)?;
    shortage::prepare_process();
    // Forgets a shortage that an earlier run on this thread met while it cleared up.
    shortage::take();
    let private = PrivateFolder::beside(&root)?;
    let interpreter = private.shebang_path(interpreter)?;
    let label = Label::new(table::identify(std::process::id()), DRIVER, Some(DRIVER));
    let inherited = std::env::var("PATH").map(|path| format!(":{path}")).unwrap_or_default();
    let env = BTreeMap::from([
        ("PATH".to_owned(), format!("{}{inherited}", root.join("bin").display())),
        ("HOME".to_owned(), root.join("home").display().to_string()),
    ]);
    let mut os = Os::new(label.clone(), Vec::new(), env, root.clone());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    // So large that it would limit nothing if it were enforced.
    let tag = random() >> 2 | 1 << 61;
    let (allowed, on_refusal) = confinement.map(|terms| (terms.allowed, terms.on_refusal)).unzip();
    let allowed = allowed.map(|paths| paths.iter().map(fs::canonicalize).collect()).transpose()?;
    let bounds = allowed.map(|allowed| Bounds { allowed, interpreter: interpreter.clone() });
    let run =
        Run { root, private: private.0.clone(), began: sys::monotonic(), tag, driver: label.id, bounds };
    let coordinator = Coordinator::new(run, observer, on_refusal)?;
    tokio::task::LocalSet::new().block_on(&runtime, async {
        let listener = tokio::net::UnixListener::bind(coordinator.run().socket())?;
        os.owns_streams = false;
        os.watch = Some(coordinator.clone());
        let os = Rc::new(os);
        let _cleanup = Cleanup(coordinator.clone(), os.clone(), spare_descriptors()?);
        let machine = Rc::new(Supervisor { coordinator: coordinator.clone(), os: os.clone(), interpreter });
        let main = |world: World| {
            world.spawn(serve::accept(world.clone(), coordinator, listener));
            driver(machine)
        };
        Ok(os.drive(main).await)
    })
}

fn spare_descriptors() -> io::Result<Vec<fs::File>> {
    (0..SPARE_DESCRIPTORS).map(|_| fs::File::open("/dev/null")).collect()
}

struct Cleanup(Rc<Coordinator>, Rc<Os>, Vec<fs::File>);

impl Drop for Cleanup {
    fn drop(&mut self) {
        self.2.clear();
        shortage::take().into_iter().for_each(|cause| self.0.report_shortage(cause));
        let known = self.0.close();
        // A run on another thread may have taken them.
        shortly(|| spare_descriptors().is_ok());
        super::descendants::end_run(self.0.run(), known);
        self.1.own_ptys.take();
    }
}

struct PrivateFolder(PathBuf);

impl PrivateFolder {
    fn beside(root: &Path) -> io::Result<Self> {
        let temp = root.parent().filter(|temp| temp.as_os_str().len() <= TEMP_DIR_MAX);
        let path = temp.unwrap_or("/tmp".as_ref()).join(format!("sessim-{:016x}", random()));
        fs::DirBuilder::new().mode(0o700).create(&path)?;
        Ok(Self(path))
    }

    /// A path to `interpreter` that a `#!` line can hold.
    fn shebang_path(&self, interpreter: &Path) -> io::Result<String> {
        let path = std::path::absolute(interpreter)?;
        match path.to_str() {
            Some(text) if text.len() <= INTERPRETER_MAX && !text.contains(char::is_whitespace) => {
                Ok(text.into())
            }
            _ => {
                let link = self.0.join("interpreter");
                std::os::unix::fs::symlink(path, &link).map(|()| link.display().to_string())
            }
        }
    }
}

impl Drop for PrivateFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

struct Supervisor {
    coordinator: Rc<Coordinator>,
    os: Rc<Os>,
    interpreter: String,
}

impl Machine for Supervisor {
    fn world(&self) -> World {
        World::new(self.os.clone())
    }

    fn root(&self) -> &Path {
        &self.coordinator.run().root
    }

    fn is_simulated(&self) -> bool {
        false
    }

    fn launcher(&self, argv: &[String]) -> String {
        launcher::write(&self.interpreter, argv)
    }

    fn install(&self, path: &Path, text: &str) -> io::Result<()> {
        let (world, staged) = (self.world(), path.with_extension("new"));
        let _acting = world.acting();
        self.os.trust(text).inspect_err(shortage::note)?;
        fs::write(self.os.reach("write", &staged, Link::Followed)?, text).inspect_err(shortage::note)?;
        fs::set_permissions(&staged, fs::Permissions::from_mode(0o755))?;
        fs::rename(&staged, self.os.reach("write", path, Link::Itself)?)
    }

    fn emit(&self, kind: EventKind) {
        self.coordinator.emit(&self.os.label, kind);
    }

    fn cue(&self, to: ProcessId, cue: Value) -> LocalFuture<Result<Value, String>> {
        let answer = self.coordinator.cue(to, cue);
        Box::pin(async { answer.await.unwrap_or_else(|_| Err("the process ended without answering".into())) })
    }

    fn settle(&self) -> LocalFuture<()> {
        let coordinator = self.coordinator.clone();
        Box::pin(async move {
            let (began, mut quiet) = (Instant::now(), 0);
            while quiet < SETTLE_ROUNDS && began.elapsed() < SETTLE_MAX {
                let before = coordinator.activity();
                tokio::time::sleep(SETTLE_POLL).await;
                let is_busy =
                    coordinator.living().iter().any(|id| table::threads(id.pid).any(|thread| thread.is_busy));
                coordinator.catch_up();
                quiet = if is_busy || coordinator.activity() != before { 0 } else { quiet + 1 };
            }
        })
    }

    fn signal(&self, to: ProcessId, signal: Signal) -> io::Result<()> {
        let process = Handle::open(self.os.holder(), to).ok_or(rustix::io::Errno::SRCH)?;
        let world = self.world();
        let _acting = world.acting();
        process.signal(signal, false)
    }

    fn foreground(&self, pty: &str) -> Option<ProcessId> {
        let group = pty::attach(&self.coordinator.run().ptys(), pty).ok()?.info().ok()?.foreground?;
        table::row(group).ok()?.filter(table::Row::is_alive).map(|leader| leader.id)
    }
}
