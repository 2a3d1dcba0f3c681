use std::io;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use sessim_world::World;
use sessim_world::net::TcpListener;

use super::{Response, text};

/// A larger request is answered 413.
const BODY_SIZE_MAX: usize = 128 << 20;

/// A request, read to its end.
pub(crate) struct Request {
    pub method: String,
    pub path: String,
    /// What follows `?`, not decoded.
    pub query: String,
    pub headers: hyper::HeaderMap,
    pub body: Bytes,
}

impl Request {
    /// The body as JSON, or null if it is not.
    pub fn json(&self) -> Value {
        sessim_wire::json_text::parse(&self.body).unwrap_or_default()
    }

    /// A header, by its name in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// A query parameter, decoded.
    pub fn param(&self, name: &str) -> Option<String> {
        let (_, value) = form_urlencoded::parse(self.query.as_bytes()).find(|(key, _)| key == name)?;
        Some(value.into_owned())
    }
}

/// Serves until dropped, with a task for each connection. A handler's future is dropped if its
/// client goes away.
pub(crate) async fn serve<H, F>(world: &World, listener: TcpListener, handler: H)
where
    H: Fn(Request) -> F + 'static,
    F: Future<Output = Response> + 'static,
{
    let handler = Rc::new(handler);
    loop {
        let Ok(stream) = listener.accept().await else {
            // Out of descriptors, most likely: connections that end will free some.
            world.sleep(Duration::from_millis(10)).await;
            continue;
        };
        let handler = handler.clone();
        let service = service_fn(move |request| respond(handler.clone(), request));
        let connection =
            http1::Builder::new().auto_date_header(false).serve_connection(TokioIo::new(stream), service);
        world.spawn(async move { connection.await.ok() });
    }
}

async fn respond<F: Future<Output = Response>>(
    handler: Rc<impl Fn(Request) -> F>,
    request: hyper::Request<Incoming>,
) -> io::Result<Response> {
    let (head, body) = request.into_parts();
    let body = match Limited::new(body, BODY_SIZE_MAX).collect().await {
        Ok(body) => body.to_bytes(),
        Err(error) if error.is::<LengthLimitError>() => return Ok(text(413, "the request is over 128 MiB")),
        Err(error) => return Err(io::Error::other(error)),
    };
    let (path, query) = (head.uri.path().to_owned(), head.uri.query().unwrap_or_default().to_owned());
    let response =
        handler(Request { method: head.method.to_string(), path, query, headers: head.headers, body }).await;
    if response.body().is_cut() { Err(io::ErrorKind::ConnectionAborted.into()) } else { Ok(response) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_values_in_a_query_are_decoded() {
        let query = "limits=9&directory=%2Fmy+caf%C3%A9%26co&%6Cimit=%32".to_owned();
        let request = Request {
            method: "GET".into(),
            path: "/".into(),
            query,
            headers: Default::default(),
            body: Bytes::new(),
        };
        let found = ["directory", "limit", "co"].map(|name| request.param(name));
        assert_eq!(found, [Some("/my café&co".into()), Some("2".into()), None]);
    }
}
