use super::fd::Descriptor;
use crate::backend::{Connection, RawListener, RawWriter};
use std::io;
use std::net::SocketAddr;
use std::task::{Context, Poll};
use tokio::io::Interest;
use tokio::net::{TcpListener, TcpStream};

struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl RawListener for Listener {
    fn address(&self) -> SocketAddr {
        self.address
    }

    fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<Connection>> {
        let accepted = self.socket.poll_accept(cx).map(|accepted| halves(accepted?.0));
        accepted.map(|connection| connection.inspect_err(super::shortage::note))
    }
}

struct WriteHalf(Descriptor);

impl RawWriter for WriteHalf {
    fn poll_writable(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.0.poll_writable(cx)
    }

    fn try_write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }
}

impl Drop for WriteHalf {
    fn drop(&mut self) {
        // This fails only if the peer has already gone.
        let _ = self.0.fd().and_then(|fd| rustix::net::shutdown(fd, rustix::net::Shutdown::Write));
    }
}

fn halves(stream: TcpStream) -> io::Result<Connection> {
    stream.set_nodelay(true)?;
    let stream = stream.into_std()?;
    let reader = Descriptor::private(stream.try_clone()?, Interest::READABLE);
    Ok((Box::new(reader), Box::new(WriteHalf(Descriptor::private(stream, Interest::WRITABLE)))))
}

pub(super) async fn listen(address: SocketAddr) -> io::Result<Box<dyn RawListener>> {
    let socket = TcpListener::bind(address).await?;
    Ok(Box::new(Listener { address: socket.local_addr()?, socket }))
}

pub(super) async fn connect(address: SocketAddr) -> io::Result<Connection> {
    halves(TcpStream::connect(address).await?)
}
