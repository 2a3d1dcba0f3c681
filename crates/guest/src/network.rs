//! A guest's TCP on loopback, and its Unix sockets.
//!
//! A Unix socket is a file with a special mode, and a listener on a loopback address that guests cannot name,
//! at a port that follows from the file's inode. So it can be renamed or removed, and outlives a crash.

use crate::call::{Answer, NetworkCall, Outcome};
use crate::overlay::{SOCKET_MARK, is_socket};
use crate::state::Guest;
use crate::streams::Stream;
use rustix::io::Errno;
use serde_json::json;
use sessim_world::fs::{File, Metadata, OpenOptions};
use sessim_world::net::TcpListener;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};

/// For Unix sockets and the channels of `fork`.
pub(crate) const HIDDEN_ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);
/// Those above are for listeners that ask for any port.
const SOCKET_PORTS: u64 = 30_000;

struct Listener {
    tcp: TcpListener,
    /// Keeps a Unix socket's inode, and so its port, from being used again.
    _file: Option<File>,
}

fn address_of(socket: &Metadata) -> SocketAddr {
    (HIDDEN_ADDRESS, (1 + socket.inode % SOCKET_PORTS) as u16).into()
}

pub(crate) async fn perform(guest: &Guest, call: NetworkCall) -> Outcome {
    let world = &guest.world;
    let connection = match call {
        NetworkCall::Listen { port } => {
            let listener = world.listen((Ipv4Addr::LOCALHOST, port).into()).await?;
            return Ok(Answer::of(
                json!({ "port": listener.address().port(), "listener": guest.keep(Listener { tcp: listener, _file: None }) }),
            ));
        }
        NetworkCall::Bind { path } => {
            guest.overlay.claim(&path)?;
            let created = world.fs().open(&path, OpenOptions::CreateNew(SOCKET_MARK | 0o777)).await;
            let file = created.map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists => Errno::ADDRINUSE.into(),
                // As libuv does.
                ErrorKind::NotFound => Errno::ACCESS.into(),
                _ => error,
            })?;
            let tcp = world.listen(address_of(&file.metadata()?)).await?;
            return Ok(Answer::of(guest.keep(Listener { tcp, _file: Some(file) })));
        }
        NetworkCall::Connect { port } => world.connect((Ipv4Addr::LOCALHOST, port).into()).await?,
        NetworkCall::Dial { path } => {
            guest.overlay.claim(&path)?;
            let socket = Some(guest.backstage.metadata(&path, true)?).filter(is_socket);
            world.connect(address_of(&socket.ok_or(Errno::CONNREFUSED)?)).await?
        }
        NetworkCall::Accept { listener } => {
            guest
                .while_open(listener, async { Ok(guest.get::<Listener>(listener)?.tcp.accept().await?) })
                .await?
        }
    };
    Ok(Answer::of(guest.keep(Stream::over(connection))))
}
