//! Lets a task stand between a program and its pipes, listener, cues and TERM, in either world.
//!
//! Both run in one process, so the program keeps its name and identity. They are joined by pipes
//! in memory, which are no operations: the trace shows what the outside sees.

use super::pipe::{End, PIPE_CAPACITY};
use super::process::Resource;
use crate::backend::{Connection, Endpoint, Inside, RawListener, RawReader, RawWriter};
use crate::net::{self, TcpListener, TcpStream};
use crate::trace::{EventKind, Stream};
use crate::{Cue, LocalFuture, Reader, World, Writer};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll};
use tokio::sync::{Mutex, mpsc};

type OnListen = Box<dyn FnOnce(TcpListener)>;

/// The outer side of a program's world.
pub struct Front {
    world: World,
    args: Vec<String>,
    env: OnceCell<BTreeMap<String, String>>,
    /// The program's ends of its stdin and stdout, unless it is on a terminal.
    streams: Option<[Rc<End>; 2]>,
    /// The program's ends of those and of its connections.
    ends: RefCell<Vec<Weak<End>>>,
    traps: RefCell<Vec<mpsc::UnboundedSender<()>>>,
    cues: (mpsc::UnboundedSender<Cue>, Rc<Mutex<mpsc::UnboundedReceiver<Cue>>>),
    on_listen: Cell<Option<OnListen>>,
    connections: RefCell<Option<mpsc::UnboundedSender<Connection>>>,
    has_ended: Cell<bool>,
}

fn pipe() -> (Rc<End>, Rc<End>) {
    End::pair_in(Weak::new(), PIPE_CAPACITY)
}

impl Front {
    /// Also gives the program's world, and our ends of its stdin and stdout unless it is on a terminal.
    pub fn new(world: &World, args: Vec<String>) -> (Rc<Self>, World, Option<(Writer, Reader)>) {
        let has_pipes = !matches!(world.backend.stdin().1, Endpoint::Terminal(_));
        let ((stdin, feed), (drain, stdout)) = (pipe(), pipe());
        let (cues, queue) = mpsc::unbounded_channel();
        let front = Rc::new(Self {
            world: world.clone(),
            args,
            env: OnceCell::new(),
            ends: vec![Rc::downgrade(&stdin), Rc::downgrade(&stdout)].into(),
            streams: has_pipes.then_some([stdin, stdout]),
            traps: RefCell::default(),
            cues: (cues, Rc::new(Mutex::new(queue))),
            on_listen: Cell::default(),
            connections: RefCell::default(),
            has_ended: Cell::default(),
        });
        let inner = World { backend: world.backend.clone(), inside: Some(front.clone()) };
        let (drain, feed) =
            net::stream(world, (Box::new(drain), Box::new(feed)), Endpoint::Other).into_inner();
        (front, inner, has_pipes.then_some((feed, drain)))
    }

    /// Gives the program these variables in the place of the process's.
    pub fn set_env(&self, env: BTreeMap<String, String>) {
        let _ = self.env.set(env);
    }

    /// Takes over the first listener that the program opens. Only [`Front::connect`] then reaches it.
    pub fn on_listen(&self, take: impl FnOnce(TcpListener) + 'static) {
        self.on_listen.set(Some(Box::new(take)));
    }

    /// Connects to the program's listener.
    pub fn connect(&self) -> io::Result<TcpStream> {
        let ((requests, ask), (hear, responses)) = (pipe(), pipe());
        let mut ends = self.ends.borrow_mut();
        ends.retain(|end| end.strong_count() > 0);
        ends.extend([&requests, &responses].map(Rc::downgrade));
        let theirs: Connection = (Box::new(requests), Box::new(responses));
        let accepted = self.connections.borrow().as_ref().and_then(|queue| queue.send(theirs).ok());
        accepted.ok_or(io::ErrorKind::ConnectionRefused)?;
        Ok(net::stream(&self.world, (Box::new(hear), Box::new(ask)), Endpoint::Other))
    }

    /// Hands a cue to the program.
    pub fn cue(&self, cue: Cue) {
        if self.has_ended.get() {
            return cue.answer(Err("the program has ended".to_owned()));
        }
        drop(self.cues.0.send(cue));
    }

    /// Hands TERM to the program, and says whether it traps that.
    pub fn terminate(&self) -> bool {
        let traps = self.traps.borrow();
        traps.iter().for_each(|trap| _ = trap.send(()));
        !traps.is_empty()
    }

    /// Stops the program's tasks and closes its ends, as its exit would.
    pub fn end_program(&self) {
        self.has_ended.set(true);
        self.connections.take();
        self.ends.take().iter().filter_map(Weak::upgrade).for_each(|end| end.close());
    }

    /// Ends the whole process as if by the signal of that name.
    pub fn die_by(&self, signal: &str) {
        self.world.backend.die_by(signal);
    }

    /// Adds an event of this process's to the trace.
    pub fn emit(&self, kind: EventKind) {
        self.world.trace(|| Some(kind));
    }

    /// The name of the executable that this process was started from.
    pub fn name(&self) -> &str {
        &self.world.backend.label().name
    }
}

impl Inside for Front {
    fn args(&self) -> &[String] {
        &self.args
    }

    fn env(&self) -> Option<&BTreeMap<String, String>> {
        self.env.get()
    }

    fn stdin(&self) -> Option<Box<dyn RawReader>> {
        Some(Box::new(self.streams.as_ref()?[0].clone()))
    }

    fn stdout(&self) -> Option<Box<dyn RawWriter>> {
        Some(Box::new(self.streams.as_ref()?[1].clone()))
    }

    fn close_stream(&self, stream: Stream) -> Option<()> {
        self.streams.as_ref()?.get(stream as usize).map(|end| end.close())
    }

    fn trap_term(&self) -> mpsc::UnboundedReceiver<()> {
        let (trap, deliveries) = mpsc::unbounded_channel();
        self.traps.borrow_mut().push(trap);
        deliveries
    }

    fn next_cue(&self) -> LocalFuture<Cue> {
        let (sender, queue) = self.cues.clone();
        Box::pin(async move { (queue.lock().await.recv().await.expect("we hold a sender"), sender).0 })
    }

    fn listen(self: Rc<Self>, real: Box<dyn RawListener>) -> Box<dyn RawListener> {
        let Some(take) = self.on_listen.take() else { return real };
        let (address, (connections, queue)) = (real.address(), mpsc::unbounded_channel());
        self.connections.replace(Some(connections));
        take(TcpListener { world: self.world.clone(), raw: real });
        Box::new(Listener { address, queue: queue.into() })
    }

    fn has_ended(&self) -> bool {
        self.has_ended.get()
    }
}

struct Listener {
    address: SocketAddr,
    queue: RefCell<mpsc::UnboundedReceiver<Connection>>,
}

impl RawListener for Listener {
    fn address(&self) -> SocketAddr {
        self.address
    }

    fn endpoint(&self) -> Endpoint {
        Endpoint::Other
    }

    fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<Connection>> {
        self.queue.borrow_mut().poll_recv(cx).map(|next| next.ok_or(io::ErrorKind::NotConnected.into()))
    }
}
