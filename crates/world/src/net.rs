//! TCP.

use crate::backend::{Connection, Endpoint, RawListener};
use crate::observe::Op;
use crate::trace::EventKind;
use crate::{Reader, World, Writer, errno};
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

/// A connection. `into_inner` gives its two halves.
pub type TcpStream = tokio::io::Join<Reader, Writer>;

pub(crate) fn stream(world: &World, (reader, writer): Connection, endpoint: Endpoint) -> TcpStream {
    tokio::io::join(Reader::new(world, reader, endpoint.clone()), Writer::new(world, writer, endpoint))
}

/// A listening socket.
pub struct TcpListener {
    pub(crate) world: World,
    pub(crate) raw: Box<dyn RawListener>,
}

impl TcpListener {
    /// Where others can connect, with the port filled in.
    pub fn address(&self) -> SocketAddr {
        self.raw.address()
    }

    /// The next connection.
    pub async fn accept(&self) -> io::Result<TcpStream> {
        let connection = poll_fn(|cx| self.raw.poll_accept(cx)).await?;
        Ok(stream(&self.world, connection, self.raw.endpoint()))
    }
}

impl World {
    /// Listens on `address`; port 0 picks a free one. On the simulator's remote machine a loopback
    /// address stands for that machine's own, so [`TcpListener::address`] is what to tell others.
    pub async fn listen(&self, address: SocketAddr) -> io::Result<TcpListener> {
        let mut raw = self.backend.listen(address).await?;
        if let Some(inside) = self.inside.clone() {
            raw = inside.listen(raw);
        }
        Ok(TcpListener { world: self.clone(), raw })
    }

    /// Connects to `address`.
    pub async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let server: Arc<str> = address.to_string().into();
        let result = match self.before(Op::TcpConnect, &server).await {
            Ok(_) => self.backend.connect(address).await,
            Err(error) => Err(error),
        };
        self.trace(|| {
            Some(EventKind::TcpConnect { address: server.clone(), error: errno::name_of(&result) })
        });
        let connection = result?;
        self.after(Op::TcpConnect, &server).await?;
        Ok(stream(self, connection, Endpoint::Tcp(server)))
    }
}
