//! Which part of the runtime serves which request.

use super::{Error, Result, fail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sessim_world::LocalFuture;
use std::collections::BTreeMap;
use std::future::ready;
use std::rc::Rc;

type Handler = Box<dyn Fn(Value) -> LocalFuture<Result<Value>>>;

/// Is shown the type that parses each request's parameters.
pub trait Parameters {
    /// The parameters of these requests are a `P`.
    fn are<P: DeserializeOwned>(&mut self, methods: &[&str]);
}

/// The parameters of a request that only names a session.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Named {
    pub session: String,
}

/// A parameter such as `"5s"`.
#[derive(Deserialize)]
pub(crate) struct Span(#[serde(deserialize_with = "sessim_world::units::duration")] pub std::time::Duration);

#[derive(Default)]
pub(crate) struct Router {
    handlers: BTreeMap<&'static str, Handler>,
    shutdowns: Vec<LocalFuture<()>>,
}

impl Router {
    /// Serves `method` with `handler`, each request in a task of its own.
    pub fn on<S: 'static, P: DeserializeOwned + 'static, R: Serialize>(
        &mut self,
        method: &'static str,
        state: &Rc<S>,
        handler: impl AsyncFn(Rc<S>, P) -> Result<R> + Copy + 'static,
    ) {
        let state = state.clone();
        let serve = move |params: Value| -> LocalFuture<Result<Value>> {
            let (state, params) = (state.clone(), P::deserialize(params));
            Box::pin(async move {
                let params =
                    params.map_err(|error| Error::new("bad-request", format!("{method}: {error}")))?;
                match serde_json::to_value(handler(state, params).await?) {
                    Ok(Value::Null) => Ok(Value::Object(serde_json::Map::new())),
                    other => other.map_err(|error| Error::new("internal", error.to_string())),
                }
            })
        };
        self.handlers.insert(method, Box::new(serve));
    }

    /// Adds work for when stdin closes. It is run in the reverse order of adding.
    pub fn on_shutdown(&mut self, work: impl Future<Output = ()> + 'static) {
        self.shutdowns.push(Box::pin(work));
    }

    pub(super) fn serve(&self, method: &str, params: Value) -> LocalFuture<Result<Value>> {
        match self.handlers.get(method) {
            Some(handler) => handler(params),
            None => Box::pin(ready(fail!("unknown-method", "no request is called {method}"))),
        }
    }

    pub(super) async fn shut_down(self) {
        for work in self.shutdowns.into_iter().rev() {
            work.await;
        }
    }
}
