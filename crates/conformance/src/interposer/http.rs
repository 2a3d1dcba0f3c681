//! Stands in front of a provider that is an HTTP server.
//!
//! The gateway runs on one thread. Rules may block, so they run on others.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::process::Command;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use sessim_harness::extend::gateway::{Driver, Gateway, Link};
use sessim_wire::framing::{Carrier, Decoder};
use sessim_wire::rules::{Delivery, Message};
use sessim_world::net::TcpStream;
use sessim_world::{LocalFuture, World, os};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::relay::Relay;
use super::stdio::{PipeSource, ReadEnd};

enum Job {
    Open(Arc<Relay>),
    Send(Delivery<Link>),
    Close(Option<Link>),
}

pub(super) struct Server {
    /// Each with a sender that is dropped when it is done.
    jobs: UnboundedSender<(Job, mpsc::Sender<()>)>,
    port: u16,
    hidden_port: u16,
    /// How many bytes of its stdout are written at a time.
    piece_size: AtomicUsize,
}

impl Server {
    /// Listens on the port that `provider` was given, and gives it another.
    pub fn take_port(provider: &mut Command) -> io::Result<Self> {
        let mut args: Vec<_> = provider.get_args().map(|arg| arg.to_string_lossy().into_owned()).collect();
        let mut port = 0;
        if let Some(at) = args.iter().position(|arg| arg == "--port" || arg.starts_with("--port=")) {
            let flag = args.remove(at);
            let given = match flag.split_once('=') {
                Some((_, given)) => given.to_owned(),
                None => args.drain(at..args.len().min(at + 1)).collect(),
            };
            port = given.parse().map_err(|_| io::Error::other(format!("`{given}` is not a port")))?;
        }
        let (jobs, mut queue) = unbounded_channel::<(Job, mpsc::Sender<()>)>();
        let (report, bound) = mpsc::channel();
        let serve = async move |world: World| {
            let listener = world.listen((Ipv4Addr::LOCALHOST, port).into()).await;
            let mut listener = match listener {
                Ok(listener) => report.send(Ok(listener.address().port())).ok().map(|()| listener),
                Err(error) => report.send(Err(error)).ok().and(None),
            };
            let mut gateway = None;
            while let Some((job, done)) = queue.recv().await {
                match (job, gateway.clone()) {
                    (Job::Open(relay), None) => {
                        let driver = Rc::new(Threads { world: world.clone(), relay });
                        gateway = listener.take().map(|listener| Gateway::open(&world, listener, driver));
                    }
                    (Job::Send(delivery), Some(gateway)) => {
                        world.spawn(async move { (gateway.send(delivery).await, drop(done)) });
                    }
                    (Job::Close(link), Some(gateway)) => {
                        world.spawn(async move { (gateway.close(link).await, drop(done)) });
                    }
                    _ => {}
                }
            }
            0
        };
        thread::spawn(move || os::run("sessim", Vec::new(), serve));
        let port = bound.recv().map_err(io::Error::other)??;
        let hidden_port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();

        let mut moved = Command::new(provider.get_program());
        moved.args(args).args(["--port", &hidden_port.to_string()]);
        for (name, value) in provider.get_envs() {
            match value {
                Some(value) => moved.env(name, value),
                None => moved.env_remove(name),
            };
        }
        *provider = moved;
        Ok(Self { jobs, port, hidden_port, piece_size: usize::MAX.into() })
    }

    fn await_job(&self, job: Job) {
        let (done, wait) = mpsc::channel();
        drop(self.jobs.send((job, done)));
        let _ = wait.recv();
    }

    pub fn send(&self, delivery: Delivery<Link>) {
        self.await_job(Job::Send(delivery));
    }

    pub fn close(&self, link: Option<Link>) {
        self.await_job(Job::Close(link));
    }

    pub fn split_stdout(&self, size: usize) {
        self.piece_size.store(size.max(1), Ordering::Relaxed);
    }

    /// Passes the provider's stdout on with the port corrected, and serves once it has named it.
    pub fn serve(&self, relay: &Arc<Relay>, output: &PipeSource) -> ReadEnd {
        let (hidden, public) = (format!(":{}", self.hidden_port), format!(":{}", self.port));
        let mut lines = Decoder::new(Carrier::Line);
        let print = |line: &[u8]| {
            relay.stdout.send(&Vec::from_iter(line.chunks(self.piece_size.load(Ordering::Relaxed))));
        };
        let pass = |line: &[u8]| match std::str::from_utf8(line) {
            Ok(line) if line.contains(&hidden) => {
                self.await_job(Job::Open(relay.clone()));
                print(line.replace(&hidden, &public).as_bytes());
            }
            _ => print(line),
        };
        let end = output.drain(|bytes| {
            lines.push(bytes);
            while let Some((_, line)) = lines.cut() {
                pass(line);
            }
            true
        });
        lines.finish().into_iter().for_each(pass);
        end
    }
}

struct Threads {
    world: World,
    relay: Arc<Relay>,
}

impl Driver for Threads {
    fn address(&self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.relay.server.as_ref().map_or(0, |server| server.hidden_port)).into()
    }

    fn connect(&self) -> LocalFuture<io::Result<TcpStream>> {
        let (world, address) = (self.world.clone(), self.address());
        Box::pin(async move { world.connect(address).await })
    }

    fn pass(self: Rc<Self>, message: Message<Link>) -> LocalFuture<()> {
        let relay = self.relay.clone();
        Box::pin(async { drop(tokio::task::spawn_blocking(move || relay.pass(message)).await) })
    }

    fn is_stopped(&self) -> bool {
        self.relay.is_stopped()
    }
}
