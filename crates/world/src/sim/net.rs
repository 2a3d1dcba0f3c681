//! TCP on turmoil-net, between a local and a remote machine.

use super::process::{Proc, Resource};
use crate::backend::{Connection, RawListener, RawReader, RawWriter};
use rustix::io::Errno;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, Waker, ready};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::mpsc;
use turmoil_net::shim::tokio::net::{TcpListener, TcpStream};
use turmoil_net::{EnterGuard, HostId, KernelConfig, Net};

const LOCAL_ADDRESS: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1));
const REMOTE_ADDRESS: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 2));
const WINDOW: usize = 64 * 1024;

/// A socket's own address and its peer's.
type Route = (SocketAddr, SocketAddr);

thread_local! {
    /// The buffer for socket reads. It is kept between runs, since zeroing it would take much of a short run's time.
    static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; WINDOW]);
}

struct Fabric {
    guard: EnterGuard,
    machines: [HostId; 2],
}

#[derive(Default)]
pub(super) struct Network {
    /// Made on first use, since many runs open no socket.
    fabric: RefCell<Option<Fabric>>,
    on_remote: Cell<bool>,
    /// Whether a socket has something to send. A pump goes through every socket, so none is done in vain.
    busy: Cell<bool>,
    /// Each end of each connection.
    ends: RefCell<BTreeMap<Route, Weak<Socket<TcpStream>>>>,
}

impl Network {
    fn install(&self) {
        self.fabric.borrow_mut().get_or_insert_with(|| {
            // No packet is ever lost, and retransmission counts pumps rather than time, so it is off.
            let mut net =
                Net::with_config(KernelConfig::default().mtu(WINDOW as u32).retx_threshold(u32::MAX));
            let machines = [net.add_host(LOCAL_ADDRESS), net.add_host(REMOTE_ADDRESS)];
            let guard = net.enter();
            guard.set_current(machines[usize::from(self.on_remote.get())]);
            Fabric { guard, machines }
        });
        self.busy.set(true);
    }

    pub fn uninstall(&self) {
        self.fabric.take();
    }

    /// Directs socket calls to one machine. Returns the previous choice.
    pub fn enter(&self, remote: bool) -> bool {
        let previous = self.on_remote.replace(remote);
        if previous != remote
            && let Some(fabric) = &*self.fabric.borrow()
        {
            fabric.guard.set_current(fabric.machines[usize::from(remote)]);
        }
        previous
    }

    /// Delivers every packet under way. Returns whether there may have been any.
    pub fn pump(&self) -> bool {
        let fabric = self.fabric.borrow();
        let Some(fabric) = fabric.as_ref().filter(|_| self.busy.replace(false)) else { return false };
        let mut packets = Vec::new();
        loop {
            fabric.guard.egress_all(&mut packets);
            if packets.is_empty() {
                return true;
            }
            packets.drain(..).for_each(|packet| fabric.guard.deliver(packet));
        }
    }
}

/// turmoil-net's errors have a kind but no number, and so would read differently from Linux's.
fn numbered(error: io::Error) -> io::Error {
    let known = [Errno::CONNREFUSED, Errno::CONNRESET, Errno::ADDRINUSE, Errno::PIPE, Errno::TIMEDOUT];
    known.into_iter().find(|errno| errno.kind() == error.kind()).map_or(error, Into::into)
}

/// A turmoil socket, which must be closed on its own machine.
struct Socket<T> {
    process: Rc<Proc>,
    inner: RefCell<Option<T>>,
}

impl<T: 'static> Socket<T> {
    fn new(process: &Rc<Proc>, inner: T) -> Rc<Self> {
        process.own(Rc::new(Self { process: process.clone(), inner: RefCell::new(Some(inner)) }))
    }

    fn poll<R>(&self, call: impl FnOnce(&mut T) -> Poll<io::Result<R>>) -> Poll<io::Result<R>> {
        let polled = self.inner.borrow_mut().as_mut().map_or(Poll::Ready(Err(Errno::BADF.into())), call);
        polled.map_err(numbered)
    }

    fn ask_for_pump(&self) {
        self.process.kernel.network.busy.set(true);
    }
}

impl<T> Resource for Socket<T> {
    fn close(&self) {
        if let Some(inner) = self.inner.take() {
            let network = &self.process.kernel.network;
            let previous = network.enter(self.process.remote);
            drop(inner);
            network.enter(previous);
            network.busy.set(true);
        }
    }
}

impl<T> Drop for Socket<T> {
    fn drop(&mut self) {
        self.close();
    }
}

fn connection(process: &Rc<Proc>, stream: TcpStream) -> Connection {
    let route = stream.local_addr().ok().zip(stream.peer_addr().ok());
    let socket = Socket::new(process, stream);
    let mut ends = process.kernel.network.ends.borrow_mut();
    // Ports come round again, and then the other end on record is that of an earlier connection.
    if let Some((own, peer)) = route
        && ends.insert((own, peer), Rc::downgrade(&socket)).is_some()
    {
        ends.remove(&(peer, own));
    }
    let incoming = Incoming { socket: socket.clone(), bytes: VecDeque::new(), ended: None };
    (
        Box::new(incoming),
        Box::new(Outgoing {
            socket,
            route,
            refused: false,
            blocked_on: Waker::noop().clone(),
            blocked: false,
        }),
    )
}

pub(super) async fn connect(process: Rc<Proc>, address: SocketAddr) -> io::Result<Connection> {
    if process.kernel.inbound.borrow().is_some() {
        return Err(Errno::NETUNREACH.into());
    }
    process.kernel.network.install();
    if !address.ip().is_loopback() && ![LOCAL_ADDRESS, REMOTE_ADDRESS].contains(&address.ip()) {
        return Err(Errno::NETUNREACH.into());
    }
    Ok(connection(&process, TcpStream::connect(address).await.map_err(numbered)?))
}

pub(super) async fn listen(process: Rc<Proc>, mut address: SocketAddr) -> io::Result<Box<dyn RawListener>> {
    if let Some(inbound) = process.kernel.inbound.borrow().clone() {
        return Ok(Box::new((inbound, address)));
    }
    process.kernel.network.install();
    if process.remote && address.ip().is_loopback() {
        address.set_ip(REMOTE_ADDRESS);
    }
    let listener = TcpListener::bind(address).await.map_err(numbered)?;
    Ok(Box::new(Listener { address: listener.local_addr()?, socket: Socket::new(&process, listener) }))
}

struct Listener {
    socket: Rc<Socket<TcpListener>>,
    address: SocketAddr,
}

impl RawListener for Listener {
    fn address(&self) -> SocketAddr {
        self.address
    }

    fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<Connection>> {
        let (stream, _) = ready!(self.socket.poll(|listener| listener.poll_accept(cx)))?;
        Poll::Ready(Ok(connection(&self.socket.process, stream)))
    }
}

/// turmoil-net reopens a full window only after one read frees half of it, so this always takes
/// all there is, and serves the program's reads from that.
struct Incoming {
    socket: Rc<Socket<TcpStream>>,
    bytes: VecDeque<u8>,
    ended: Option<io::Result<usize>>,
}

impl RawReader for Incoming {
    fn poll_readable(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let is_installed = self.socket.process.kernel.network.fabric.borrow().is_some();
        if !is_installed || !self.bytes.is_empty() || self.ended.is_some() {
            return Poll::Ready(());
        }
        SCRATCH.with_borrow_mut(|scratch| {
            let mut buffer = ReadBuf::new(scratch);
            match ready!(self.socket.poll(|stream| Pin::new(stream).poll_read(cx, &mut buffer))) {
                Ok(()) if !buffer.filled().is_empty() => self.bytes.extend(buffer.filled()),
                ended => self.ended = Some(ended.map(|()| 0)),
            }
            if self.bytes.len() >= WINDOW / 2 {
                self.socket.ask_for_pump();
            }
            Poll::Ready(())
        })
    }

    fn waiting(&self) -> Option<usize> {
        Some(self.bytes.len())
    }

    fn try_read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.bytes.is_empty() {
            return self.ended.take().unwrap_or(Ok(0));
        }
        let size = self.socket.process.kernel.scheduler.read_size(self.bytes.len().min(into.len()));
        self.bytes.read_exact(&mut into[..size]).map(|()| size)
    }
}

/// turmoil-net has no readiness for writes: a write is tried, and one that blocks leaves the waker.
struct Outgoing {
    socket: Rc<Socket<TcpStream>>,
    route: Option<Route>,
    /// Whether the peer has answered a write with a reset.
    refused: bool,
    blocked_on: Waker,
    blocked: bool,
}

impl Outgoing {
    fn peer_has_closed(&self) -> bool {
        let ends = self.socket.process.kernel.network.ends.borrow();
        let peer = self.route.and_then(|(own, peer)| ends.get(&(peer, own)));
        peer.is_some_and(|peer| peer.upgrade().is_none_or(|peer| peer.inner.borrow().is_none()))
    }
}

impl RawWriter for Outgoing {
    fn poll_writable(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.blocked_on.clone_from(cx.waker());
        if std::mem::take(&mut self.blocked) { Poll::Pending } else { Poll::Ready(()) }
    }

    fn try_write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // turmoil-net's closed sockets go on taking data. Linux's lose one write and refuse the next.
        if self.peer_has_closed() {
            return if std::mem::replace(&mut self.refused, true) {
                Err(Errno::PIPE.into())
            } else {
                Ok(bytes.len())
            };
        }
        let mut cx = Context::from_waker(&self.blocked_on);
        match self.socket.poll(|stream| Pin::new(stream).poll_write(&mut cx, bytes)) {
            Poll::Ready(result) => result.inspect(|_| self.socket.ask_for_pump()),
            Poll::Pending => {
                self.blocked = true;
                Err(Errno::AGAIN.into())
            }
        }
    }
}

impl Drop for Outgoing {
    fn drop(&mut self) {
        let _ = self
            .socket
            .poll(|stream| Pin::new(stream).poll_shutdown(&mut Context::from_waker(Waker::noop())));
        self.socket.ask_for_pump();
    }
}

/// Connections that come from outside the machine, for whatever in it listens.
#[derive(Clone)]
pub(super) struct Inbound(pub Rc<RefCell<mpsc::UnboundedReceiver<Connection>>>);

impl RawListener for (Inbound, SocketAddr) {
    fn address(&self) -> SocketAddr {
        self.1
    }

    fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<Connection>> {
        self.0.0.borrow_mut().poll_recv(cx).map(|next| next.ok_or_else(|| io::ErrorKind::NotConnected.into()))
    }
}
