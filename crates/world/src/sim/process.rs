//! A process's life: start, signals and end.

use super::backend::SimBackend;
use super::config::ROOT;
use super::descriptors::{Descriptor, PipeEnd};
use super::fs;
use super::kernel::{Kernel, Tie};
use super::pipe::{End, PIPE_CAPACITY};
use super::pty::Terminal;
use crate::backend::{Endpoint, Files, RawProcess, RawReader, RawWriter, Spawned};
use crate::backstage::Backstage;
use crate::fs::FileKind;
use crate::process::{Command, ExitStatus, Grouping, ProcessId, ProcessInfo, Signal, Stdio};
use crate::trace::{DRIVER, Event, EventKind, Label, Pipe, Stream};
use crate::{Cue, LocalFuture, Main, World, launcher, task};
use rustix::io::Errno;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::path::PathBuf;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use tokio::sync::{Notify, mpsc};

const INIT_PID: u32 = 1;
const DRIVER_PID: u32 = 2;
/// For one argument or variable, with the zero that ends it.
const STRING_SIZE_MAX: usize = 128 * 1024;
/// For all of them and their pointers: a quarter of the usual stack.
const STRINGS_SIZE_MAX: usize = 2 << 20;

/// Something the kernel closes when its process ends, even if the program has leaked it.
pub(super) trait Resource {
    fn close(&self);
}

pub(super) struct Proc {
    pub kernel: Rc<Kernel>,
    pub label: Arc<Label>,
    pub args: Vec<String>,
    /// How many of `args` came from the launcher, and so are not on the command line.
    leading_args: usize,
    pub env: BTreeMap<String, String>,
    pub directory: PathBuf,
    /// The group's first leader, which tells it from a later group with the same number.
    pub group: ProcessId,
    pub session: u32,
    pub remote: bool,
    /// How far the boot time had moved when it started, which is when a process reads that.
    pub boot_shift_ms: i64,
    pub terminal: Option<Rc<Terminal>>,
    pub life: Life,
}

/// What changes while a process lives.
#[derive(Default)]
pub(super) struct Life {
    pub parent: Cell<u32>,
    pub stdio: RefCell<Vec<Descriptor>>,
    pub tasks: RefCell<BTreeSet<usize>>,
    pub timers: Cell<isize>,
    pub traps: RefCell<BTreeMap<Signal, Vec<mpsc::UnboundedSender<()>>>>,
    pub cues: RefCell<VecDeque<Cue>>,
    pub cued: Notify,
    /// A process that is killed when this one ends.
    pub companion: Cell<Option<ProcessId>>,
    resources: RefCell<Vec<Weak<dyn Resource>>>,
    /// Signals that wait for `Cont`, each once; `None` unless stopped.
    stopped: RefCell<Option<BTreeSet<Signal>>>,
    status: RefCell<Option<ExitStatus>>,
    ended: Notify,
}

impl std::ops::Deref for Proc {
    type Target = Life;

    fn deref(&self) -> &Life {
        &self.life
    }
}

impl Proc {
    pub fn driver(kernel: &Rc<Kernel>) -> Rc<Self> {
        let id = ProcessId { pid: DRIVER_PID, started: kernel.true_ms() };
        let env =
            [("PATH", "bin"), ("HOME", "home")].map(|(key, dir)| (key.to_owned(), format!("{ROOT}/{dir}")));
        let stdio = RefCell::new(vec![Descriptor::Null; 3]);
        let driver = Rc::new(Self {
            kernel: kernel.clone(),
            label: Label::new(id, DRIVER, Some(DRIVER)),
            args: Vec::new(),
            leading_args: 0,
            env: env.into(),
            directory: ROOT.into(),
            group: id,
            session: id.pid,
            remote: false,
            boot_shift_ms: 0,
            terminal: None,
            life: Life { parent: Cell::new(INIT_PID), stdio, ..Life::default() },
        });
        kernel.enrol(&driver);
        driver
    }

    /// Only a simulated process is given a backstage.
    pub fn of(backstage: &Backstage) -> &Rc<Self> {
        &(&*backstage.own as &dyn Any).downcast_ref::<SimBackend>().expect("it is simulated").0
    }

    pub fn world(self: &Rc<Self>) -> World {
        World::new(Rc::new(SimBackend(self.clone())))
    }

    pub fn unix_ms(&self) -> u64 {
        self.kernel.unix_ms(self.remote)
    }

    pub fn is_driver(&self) -> bool {
        self.label.id.pid == DRIVER_PID
    }

    pub fn is_alive(&self) -> bool {
        self.status.borrow().is_none()
    }

    pub fn is_running(&self) -> bool {
        self.is_alive() && self.stopped.borrow().is_none()
    }

    pub fn info(&self) -> ProcessInfo {
        let name = &self.label.name;
        ProcessInfo {
            id: self.label.id,
            parent: self.parent.get(),
            group: self.group.pid,
            session: self.session,
            name: name[..name.floor_char_boundary(15)].to_owned(),
            args: self.args[self.leading_args..].to_vec(),
        }
    }

    pub fn emit(&self, kind: EventKind) {
        if self.is_alive() {
            // A fault fires inside its victim's task, but not on behalf of the victim's actor.
            self.report(task::current_actor().filter(|_| !self.is_driver()), kind);
        }
    }

    fn report(&self, actor: Option<Arc<str>>, kind: EventKind) {
        self.kernel.observer.event(Event::new(self.kernel.elapsed.get(), self.label.clone(), actor, kind));
    }

    pub fn own<R: Resource + 'static>(&self, resource: Rc<R>) -> Rc<R> {
        let mut resources = self.resources.borrow_mut();
        if resources.len() == resources.capacity() {
            resources.retain(|resource| resource.strong_count() > 0);
        }
        resources.push(Rc::downgrade(&resource) as Weak<dyn Resource>);
        resource
    }

    fn load(self: &Rc<Self>, command: &Command) -> io::Result<(String, Vec<String>, Main)> {
        let inode = match &command.executable {
            Some(file) => fs::inode_of(&**file)?,
            None if command.program.contains('/') => {
                self.kernel.disk.inode(&self.directory.join(&command.program))?
            }
            None => {
                let folders = self.env.get("PATH").into_iter().flat_map(|path| path.split(':'));
                let places = folders.map(|folder| self.directory.join(folder).join(&command.program));
                let found = places.filter_map(|path| self.kernel.disk.inode(&path).ok());
                let files: Vec<_> = found.filter(|found| !found.is_dir()).collect();
                // One that may not be run matters only if there is no other.
                let runnable = files.iter().find(|file| file.with_executable(|_| ()).is_ok());
                runnable.or(files.first()).ok_or(Errno::NOENT)?.clone()
            }
        };
        let (program, args) = inode.with_executable(launcher::parse)?.ok_or(Errno::NOEXEC)?;
        let main = self.kernel.config.programs.get(&program).ok_or(Errno::NOEXEC)?.clone();
        Ok((program, args, main))
    }

    /// Starts a child. With `open_terminal`, it leads a new session on the terminal that gives.
    pub fn spawn(
        self: &Rc<Self>,
        command: &Command,
        open_terminal: Option<&dyn Fn(ProcessId) -> Rc<Terminal>>,
    ) -> io::Result<Spawned> {
        let directory =
            command.directory.as_ref().map_or_else(|| self.directory.clone(), |to| self.directory.join(to));
        if SimBackend(self.clone()).metadata(&directory, true)?.kind != FileKind::Dir {
            return Err(Errno::NOTDIR.into());
        }
        let (program, mut args, main) = self.load(command)?;
        let (env, remote) = (command.environment(&self.env), self.remote || command.remote);
        check_sizes(&command.args, &env)?;
        args.extend(command.args.iter().cloned());
        let id = self.kernel.new_process_id();
        let own_terminal = open_terminal.map(|open| open(id));
        let (group, session, terminal) = match command.grouping {
            _ if own_terminal.is_some() => (id, id.pid, own_terminal.clone()),
            Grouping::Inherit => (self.group, self.session, self.terminal.clone()),
            Grouping::NewGroup => (id, self.session, self.terminal.clone()),
            Grouping::NewSession => (id, id.pid, None),
        };
        let child = Rc::new(Self {
            kernel: self.kernel.clone(),
            label: Label::new(id, command.name(), Some(&program)),
            leading_args: args.len() - command.args.len(),
            args,
            env,
            directory,
            group,
            session,
            remote,
            boot_shift_ms: if remote { 0 } else { self.kernel.clock.boot_shift_ms() },
            terminal,
            life: Life { parent: Cell::new(self.label.id.pid), ..Life::default() },
        });
        let [stdin, stdout, stderr] = [Stream::Stdin, Stream::Stdout, Stream::Stderr].map(|stream| {
            let (theirs, ours) = match &own_terminal {
                Some(terminal) => (Descriptor::Terminal(terminal.clone()), None),
                None => self.connect_stream(&child, stream, command.stdio[stream as usize]),
            };
            child.stdio.borrow_mut().push(theirs);
            ours
        });
        self.kernel.enrol(&child);
        self.emit(EventKind::Spawn {
            child: child.label.clone(),
            args: command.args.clone(),
            env: child.env.clone(),
            group: group.pid,
            pty: child.terminal.as_ref().map(|terminal| terminal.id.clone()),
        });
        let running = child.clone();
        let life = async move {
            let code = running.world().enter(|world| main(world)).await;
            running.end(ExitStatus { code: Some(code & 0xff), signal: None });
        };
        self.kernel.scheduler.add(&child, Box::pin(life));
        Ok(Spawned {
            label: child.label.clone(),
            stdin: stdin.map(|end| Box::new(end) as Box<dyn RawWriter>),
            stdout: stdout.map(|end| Box::new(end) as Box<dyn RawReader>),
            stderr: stderr.map(|end| Box::new(end) as Box<dyn RawReader>),
            process: Rc::new(Handle { holder: self.clone(), target: child, is_parent: true }),
        })
    }

    /// The child's descriptor for one stream, and our end if it is a new pipe.
    fn connect_stream(&self, child: &Proc, stream: Stream, how: Stdio) -> (Descriptor, Option<Rc<End>>) {
        match (how, &self.stdio.borrow()[stream as usize]) {
            (Stdio::Piped, _) => {
                let (reading, writing) = End::pair(&self.kernel, PIPE_CAPACITY);
                let (theirs, ours) =
                    if stream == Stream::Stdin { (reading, writing) } else { (writing, reading) };
                let endpoint = Endpoint::Pipe(Pipe::of(&child.label, stream));
                let pipe = PipeEnd { end: child.own(theirs), endpoint, leads_to_driver: self.is_driver() };
                (Descriptor::Pipe(pipe), Some(self.own(ours)))
            }
            (Stdio::Inherit, Descriptor::Pipe(pipe)) => {
                (Descriptor::Pipe(PipeEnd { end: child.own(pipe.end.duplicate()), ..pipe.clone() }), None)
            }
            (Stdio::Inherit, other) => (other.clone(), None),
            (Stdio::Null, _) => (Descriptor::Null, None),
        }
    }

    pub fn send_signal(&self, receivers: &[Rc<Proc>], signal: Signal, group: bool) -> io::Result<()> {
        for receiver in receivers {
            self.emit(EventKind::Signal { to: receiver.label.clone(), signal, group });
        }
        receivers.iter().for_each(|receiver| receiver.receive(signal));
        if receivers.is_empty() { Err(Errno::SRCH.into()) } else { Ok(()) }
    }

    pub fn receive(&self, signal: Signal) {
        match signal {
            _ if !self.is_alive() || self.is_driver() => {}
            _ if self.kernel.is_losing_power.get() && signal != Signal::Kill => {}
            Signal::Stop => {
                self.stopped.borrow_mut().get_or_insert_default();
                self.kernel.scheduler.suspend();
            }
            Signal::Cont => {
                self.kernel.scheduler.resume(self);
                self.stopped.take().into_iter().flatten().for_each(|waiting| self.receive(waiting));
            }
            _ if signal != Signal::Kill && !self.is_running() => {
                self.stopped.borrow_mut().get_or_insert_default().insert(signal);
            }
            _ if self.traps.borrow().contains_key(&signal) => {
                self.traps.borrow_mut().entry(signal).or_default().retain(|trap| trap.send(()).is_ok());
            }
            Signal::Winch => {}
            _ => self.end(ExitStatus { code: None, signal: Some(signal.name().to_owned()) }),
        }
    }

    pub fn end(&self, status: ExitStatus) {
        if !self.is_alive() {
            return;
        }
        let kernel = &self.kernel;
        *self.status.borrow_mut() = Some(status.clone());
        kernel.remove(self);
        self.report(None, EventKind::Exit { status });
        let children = kernel.tied(Tie::Parent, self.label.id.pid);
        let mut groups: BTreeSet<_> =
            children.iter().filter(|child| self.anchors(child)).map(|child| child.group.pid).collect();
        groups.extend(self.is_anchored().then_some(self.group.pid));
        kernel.reparent(self.label.id.pid, INIT_PID);
        self.cut_off();
        kernel.process_left_terminals(self);
        if let Some(companion) = self.companion.take().and_then(|id| kernel.find(id)) {
            self.report(
                None,
                EventKind::Signal { to: companion.label.clone(), signal: Signal::Kill, group: false },
            );
            companion.receive(Signal::Kill);
        }
        // Nobody is left to wake a stopped job whose group has just been orphaned, so the kernel does.
        for members in groups.into_iter().map(|group| kernel.tied(Tie::Group, group)) {
            if !members.iter().any(|member| member.is_anchored()) && members.iter().any(|it| !it.is_running())
            {
                for signal in [Signal::Hup, Signal::Cont] {
                    members.iter().for_each(|member| member.receive(signal));
                }
            }
        }
    }

    /// Whether this parent keeps its child's group from being an orphan.
    fn anchors(&self, child: &Self) -> bool {
        self.session == child.session && self.group != child.group
    }

    fn is_anchored(&self) -> bool {
        self.kernel.processes.borrow().get(&self.parent.get()).is_some_and(|parent| parent.anchors(self))
    }

    /// After this the process can no longer affect the world, though its tasks are yet to be dropped.
    pub fn cut_off(&self) {
        self.status.borrow_mut().get_or_insert_default();
        self.resources.take().iter().filter_map(Weak::upgrade).for_each(|resource| resource.close());
        self.stdio.replace(vec![Descriptor::Null; 3]);
        self.cues.take().into_iter().for_each(|cue| cue.answer(Err("the process ended".to_owned())));
        self.kernel.scheduler.discard(self);
        self.ended.notify_waiters();
    }

    pub async fn ended(&self) {
        if self.is_alive() {
            self.ended.notified().await;
        }
    }
}

impl Backstage {
    /// Has another process killed when this one ends, so that the two can pass for one.
    pub fn take_along(&self, other: ProcessId) {
        Proc::of(self).companion.set(Some(other));
    }
}

fn check_sizes(args: &[String], env: &BTreeMap<String, String>) -> io::Result<()> {
    let variables = env.iter().map(|(key, value)| key.len() + 1 + value.len());
    let mut sizes = args.iter().map(String::len).chain(variables).map(|size| size + 1);
    let total: usize = sizes.clone().map(|size| size + size_of::<u64>()).sum();
    let fits = total <= STRINGS_SIZE_MAX && sizes.all(|size| size <= STRING_SIZE_MAX);
    if fits { Ok(()) } else { Err(Errno::TOOBIG.into()) }
}

/// One process's handle on another.
#[derive(Clone)]
pub(super) struct Handle {
    pub holder: Rc<Proc>,
    pub target: Rc<Proc>,
    pub is_parent: bool,
}

impl RawProcess for Handle {
    fn signal(&self, signal: Signal, whole_group: bool) -> io::Result<()> {
        let (id, kernel) = (self.target.label.id, &self.holder.kernel);
        // A process that exits drops its tasks first, but one that is killed runs no destructor.
        if self.holder.status.borrow().as_ref().is_some_and(|status| status.code.is_none()) {
            return Err(Errno::SRCH.into());
        }
        let receivers: Vec<_> = if whole_group {
            kernel.tied(Tie::Group, id.pid).into_iter().filter(|member| member.group == id).collect()
        } else {
            kernel.find(id).into_iter().collect()
        };
        self.holder.send_signal(&receivers, signal, whole_group)
    }

    fn exited(&self) -> LocalFuture<ExitStatus> {
        let handle = self.clone();
        Box::pin(async move {
            handle.target.ended().await;
            handle.status().unwrap_or_default()
        })
    }

    fn status(&self) -> Option<ExitStatus> {
        let status = self.target.status.borrow().clone()?;
        Some(if self.is_parent { status } else { ExitStatus::default() })
    }
}
