//! Which part of the runtime serves which request.

use super::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sessim_world::LocalFuture;
use std::collections::BTreeMap;
use std::rc::Rc;

type Handler = Box<dyn Fn(Value) -> LocalFuture<Result<Value>>>;

#[derive(Default)]
pub(crate) struct Router {
    handlers: BTreeMap<&'static str, Handler>,
    shutdowns: Vec<LocalFuture<()>>,
}

impl Router {
    /// Serves `method` with `handler`, each request in a task of its own.
    pub fn on<S: 'static, P: DeserializeOwned, R: Serialize, F: Future<Output = Result<R>> + 'static>(
        &mut self,
        method: &'static str,
        state: &Rc<S>,
        handler: impl Fn(Rc<S>, P) -> F + 'static,
    ) {
        let state = state.clone();
        let serve = move |params: Value| -> LocalFuture<Result<Value>> {
            let work = P::deserialize(params).map(|params| handler(state.clone(), params));
            Box::pin(async move {
                let result =
                    work.map_err(|error| Error::new("bad-request", format!("{method}: {error}")))?.await?;
                match serde_json::to_value(result) {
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
            None => Box::pin(std::future::ready(Err(Error::new(
                "unknown-method",
                format!("no request is called {method}"),
            )))),
        }
    }

    pub(super) async fn shut_down(self) {
        for work in self.shutdowns.into_iter().rev() {
            work.await;
        }
    }
}
