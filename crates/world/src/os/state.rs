//! What a process knows of itself on the OS.

use super::link::Link;
use super::process::Holder;
use super::watch::Watch;
use crate::backend::{Endpoint, RawPty};
use crate::task::first_of;
use crate::trace::Label;
use crate::{Either, World};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use tokio::sync::mpsc;

type Panic = Box<dyn Any + Send>;

pub(super) struct Os {
    pub label: Arc<Label>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub directory: PathBuf,
    pub streams: [Endpoint; 3],
    /// False for a driver, whose process's standard streams belong to the test harness.
    pub owns_streams: bool,
    /// The pty that this process runs under.
    pub terminal: Option<Arc<str>>,
    pub watch: Option<Rc<dyn Watch>>,
    /// The watch of a process under a supervisor. The driver has none: it is never held or cued.
    pub link: Option<Rc<Link>>,
    pub own_ptys: RefCell<Vec<Rc<dyn RawPty>>>,
    pub coin: Cell<bool>,
    pub report_panic: mpsc::UnboundedSender<Panic>,
    pub panics: Cell<Option<mpsc::UnboundedReceiver<Panic>>>,
}

impl Os {
    pub fn new(
        label: Arc<Label>,
        args: Vec<String>,
        env: BTreeMap<String, String>,
        directory: PathBuf,
    ) -> Self {
        let (report_panic, panics) = mpsc::unbounded_channel();
        Self {
            label,
            args,
            env,
            directory,
            streams: [Endpoint::Other, Endpoint::Other, Endpoint::Other],
            owns_streams: true,
            terminal: None,
            watch: None,
            link: None,
            own_ptys: RefCell::default(),
            coin: Cell::default(),
            report_panic,
            panics: Cell::new(Some(panics)),
        }
    }

    /// Runs `main`. A panic in any task is a panic of the whole, as in the simulator.
    pub async fn drive<F: Future>(self: Rc<Self>, main: impl FnOnce(World) -> F) -> F::Output {
        let mut panics = self.panics.take().expect("a world is driven once");
        let main = World::new(self.clone()).enter(main);
        match first_of(panics.recv(), main, || true).await {
            Either::Left(panic) => std::panic::resume_unwind(panic.expect("the sender is in `self`")),
            Either::Right(value) => value,
        }
    }

    pub fn holder(&self) -> Holder {
        Holder { label: self.label.clone(), watch: self.watch.clone() }
    }

    /// Where ptys are published.
    pub fn pty_folder(&self) -> io::Result<PathBuf> {
        let under =
            |key, rest| self.env.get(key).map(|folder: &String| self.directory.join(folder).join(rest));
        (self.watch.as_ref().map(|watch| watch.run().ptys()))
            .or_else(|| under("SESSIM_PTYS", ""))
            .or_else(|| under("XDG_RUNTIME_DIR", "sessim/ptys"))
            .or_else(|| under("HOME", ".local/state/sessim/ptys"))
            .ok_or_else(|| io::Error::other("no folder for ptys: set SESSIM_PTYS"))
    }
}
