use std::io;
use std::net::SocketAddr;

use base64::Engine;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use sessim_world::{Task, World};

/// A response whose body is still to be read. Dropping it closes the connection.
#[non_exhaustive]
pub struct Fetched {
    pub status: u16,
    pub headers: hyper::HeaderMap,
    body: Incoming,
    _connection: Task<()>,
}

/// The value of the header `authorization` for a user and a password.
pub fn basic_authorization(user: &str, password: &str) -> String {
    format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("{user}:{password}")))
}

/// Makes one request on a new connection. The URL's hostname is an IP address or `localhost`.
pub async fn send(
    world: &World,
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: impl Into<Bytes>,
) -> io::Result<Fetched> {
    let invalid =
        || io::Error::new(io::ErrorKind::InvalidInput, format!("{url} is not http://ADDRESS:PORT/…"));
    let uri: hyper::Uri = url.parse().map_err(|_| invalid())?;
    let authority =
        uri.authority().filter(|_| uri.scheme_str() == Some("http")).ok_or_else(invalid)?.as_str();
    let address: SocketAddr = authority.replace("localhost", "127.0.0.1").parse().map_err(|_| invalid())?;
    let target = uri.path_and_query().map_or("/", |target| target.as_str());
    let mut request = hyper::Request::builder().method(method).uri(target).header("host", authority);
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let request = request.body(Full::new(body.into())).map_err(io::Error::other)?;

    let stream = TokioIo::new(world.connect(address).await?);
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(stream).await.map_err(io::Error::other)?;
    // A broken connection shows in the response or its body.
    let connection = world.spawn(async move { drop(connection.await) }).abort_on_drop();
    let (head, body) = sender.send_request(request).await.map_err(io::Error::other)?.into_parts();
    Ok(Fetched { status: head.status.as_u16(), headers: head.headers, body, _connection: connection })
}

impl Fetched {
    /// The next piece of the body, or `None` at its end. Cancelling this loses nothing.
    pub async fn chunk(&mut self) -> io::Result<Option<Bytes>> {
        while let Some(frame) = self.body.frame().await {
            if let Ok(bytes) = frame.map_err(io::Error::other)?.into_data() {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }

    /// The rest of the body.
    pub async fn bytes(&mut self) -> io::Result<Bytes> {
        Ok((&mut self.body).collect().await.map_err(io::Error::other)?.to_bytes())
    }
}
