//! An HTTP call and its answer, as a server's state machine sees them.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use super::shape::{Misfit, Shape};
use crate::http::Request;

pub(super) struct Call<'a> {
    pub request: &'a Request,
    pub method: &'a str,
    pub path: Vec<&'a str>,
    /// `None` if it is not JSON, and null if it is empty.
    pub body: Option<Value>,
}

pub(super) enum Reply {
    Json(u16, Value),
    Empty(u16),
    /// A reply with more headers.
    With(Box<Reply>, Vec<(&'static str, String)>),
    /// The web interface, which answers any path that the API lacks.
    WebPage,
    Events(Subscription),
    /// It is sent once this session's run has ended. With no `answer`, the server gives one then.
    AfterRun {
        session: String,
        answer: Option<Value>,
    },
    /// The real server has this, and the fake does not.
    Unimplemented(String),
}

/// Which events a stream gets, and how.
#[derive(Default)]
pub(super) struct Subscription {
    /// Only this folder's.
    pub directory: Option<String>,
    /// Only these, if there are any.
    pub types: Vec<String>,
    /// Each is the `payload` of a message that names its folder.
    pub is_wrapped: bool,
}

impl Reply {
    pub fn ok(value: Value) -> Self {
        Self::Json(200, value)
    }

    pub fn challenging(self) -> Self {
        Self::With(self.into(), vec![("www-authenticate", "Basic realm=\"Secure Area\"".to_owned())])
    }

    pub fn status(&self) -> u16 {
        match self {
            Self::Json(status, _) | Self::Empty(status) => *status,
            Self::With(reply, _) => reply.status(),
            Self::WebPage | Self::Events(_) | Self::AfterRun { .. } => 200,
            Self::Unimplemented(_) => 501,
        }
    }
}

impl<'a> Call<'a> {
    pub fn new(request: &'a Request) -> Self {
        let body = match request.body.trim_ascii() {
            [] => Some(Value::Null),
            body => sessim_wire::json_text::parse(body).ok(),
        };
        let path = request.path.split('/').filter(|segment| !segment.is_empty()).collect();
        Self { request, method: &request.method, path, body }
    }

    /// The query, decoded by the fields of `shape`.
    pub fn query(&self, shape: &Shape) -> Result<Value, Misfit> {
        let pairs = form_urlencoded::parse(self.request.query.as_bytes());
        shape.decode(&pairs.map(|(key, value)| (key.into_owned(), json!(value))).collect())
    }

    /// The folder that the query's `key` or the header names.
    pub fn directory(&self, key: &str) -> Option<String> {
        let named = self.request.param(key).filter(|folder| !folder.is_empty());
        named.or_else(|| self.request.header("x-opencode-directory").map(percent_decoded))
    }

    pub fn is_signed_by(&self, user: &str, password: &str) -> bool {
        let header = self.request.header("authorization").and_then(|header| header.split_once(' '));
        let basic = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"));
        let token = self.request.param("auth_token").or(basic.map(|(_, token)| token.trim().to_owned()));
        let given = token.and_then(|token| BASE64_STANDARD.decode(token).ok());
        given.is_some_and(|given| given == format!("{user}:{password}").as_bytes())
    }

    /// The entry of `operations` that this call is. Each line is methods and then a path.
    pub fn among(&self, operations: &'static str) -> Option<String> {
        let fits = |path: &str| {
            let (fixed, is_open) = path.strip_suffix("/**").map_or((path, false), |fixed| (fixed, true));
            let wanted = Vec::from_iter(fixed.split('/').skip(1));
            (wanted.len() == self.path.len() || is_open && wanted.len() < self.path.len())
                && wanted
                    .iter()
                    .zip(&self.path)
                    .all(|(wanted, given)| wanted == given || wanted.starts_with('{'))
        };
        let found = listed(operations).find(|(method, path)| *method == self.method && fits(path));
        found.map(|(method, path)| format!("{method} {path}"))
    }
}

/// Each method and path in a list of operations.
pub(super) fn listed(operations: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = operations.lines().filter(|line| !line.starts_with('#'));
    lines
        .filter_map(|line| line.rsplit_once(' '))
        .flat_map(|(methods, path)| methods.split(' ').map(move |method| (method, path)))
}

/// The paths of an OpenAPI document for these operations.
pub(super) fn openapi_paths(operations: &'static str) -> Value {
    let mut paths = json!({});
    for (method, path) in listed(operations) {
        paths[path][method.to_lowercase()] = json!({ "responses": {} });
    }
    paths
}

pub(super) fn percent_decoded(text: &str) -> String {
    let query = text.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    form_urlencoded::parse(query.as_bytes()).map(|(decoded, _)| decoded).collect()
}

pub(super) fn write_cursor(place: &Value) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(place.to_string())
}

pub(super) fn read_cursor(cursor: &str) -> Option<Value> {
    let place: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?;
    place["id"].is_string().then_some(place)
}
