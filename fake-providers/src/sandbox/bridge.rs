//! The provider's way to call the host: `POST URL/METHOD` waits until the host has answered.

use super::files;
use crate::http;
use serde_json::{Value, json};
use sessim_world::{Task, World};
use std::cell::RefCell;
use std::io;
use std::path::Path;
use std::rc::Rc;
use tokio::sync::{Notify, oneshot};

/// Tells programs in the sandbox where the bridge is.
const NOTICE: &str = "bridge.url";

/// In order of arrival, numbered from 1. One that has been answered has no sender.
type Calls = RefCell<Vec<(Value, Option<oneshot::Sender<(u16, Value)>>)>>;

pub(super) struct Bridge {
    pub run: String,
    pub url: String,
    calls: Rc<Calls>,
    _server: Task<()>,
}

impl Bridge {
    pub async fn start(world: &World, folder: &Path, news: &Rc<Notify>, run: String) -> io::Result<Self> {
        let listener = world.listen(([127, 0, 0, 1], 0).into()).await?;
        let url = format!("http://{}", listener.address());
        files::replace(world, &folder.join(NOTICE), url.as_bytes(), 0o644).await?;
        let calls = Rc::new(Calls::default());
        let (waiting, news, serving) = (Rc::downgrade(&calls), news.clone(), world.clone());
        let forward = move |request: http::Request| {
            let (reply, answer) = oneshot::channel();
            if let Some(calls) = waiting.upgrade() {
                let (number, method) = (calls.borrow().len() + 1, request.path.trim_start_matches('/'));
                let call = json!({ "number": number, "method": method, "params": request.json() });
                calls.borrow_mut().push((call, Some(reply)));
                news.notify_waiters();
            }
            async {
                answer.await.map_or_else(|_| http::hang_up(), |(status, body)| http::json(status, &body))
            }
        };
        let server = world.spawn(async move { http::serve(&serving, listener, forward).await });
        Ok(Self { run, url, calls, _server: server.abort_on_drop() })
    }

    pub async fn withdraw(world: &World, folder: &Path) -> io::Result<()> {
        files::write(world, &folder.join(NOTICE), None).await
    }

    pub fn calls_after(&self, number: u64) -> Vec<Value> {
        self.calls.borrow().iter().skip(number as usize).map(|(call, _)| call.clone()).collect()
    }

    pub fn answer(&self, number: u64, status: u16, body: Value) {
        let mut calls = self.calls.borrow_mut();
        let reply = calls.get_mut((number as usize).wrapping_sub(1)).and_then(|(_, reply)| reply.take());
        // The provider may have gone.
        let _ = reply.map(|reply| reply.send((status, body)));
    }
}
