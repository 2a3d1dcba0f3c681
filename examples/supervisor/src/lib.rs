//! Keeps one worker process running for each name. It knows `sessim-world` and nothing of tests.
//!
//! It has a race on purpose: `ensure` looks for a worker, awaits, and then starts one. With
//! `SUPERVISOR_LOCK` set, a lock closes the gap.

use serde_json::{Value, json};
use sessim_world::World;
use sessim_world::process::{Child, Command, Signal, Stdio};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;

struct Supervisor {
    world: World,
    workers: RefCell<BTreeMap<String, Child>>,
    lock: Mutex<()>,
}

impl Supervisor {
    fn running(&self, name: &str) -> Option<sessim_world::process::Process> {
        let workers = self.workers.borrow();
        workers.get(name).map(|child| child.process.clone()).filter(|worker| worker.status().is_none())
    }

    async fn ensure(&self, name: &str) -> io::Result<Value> {
        if let Some(worker) = self.running(name) {
            return Ok(json!({ "pid": worker.id().pid, "started": false }));
        }
        let command = Command::new("worker").arg(name).stdio(Stdio::Piped, Stdio::Null, Stdio::Null);
        let child = command.spawn(&self.world).await?;
        let pid = child.process.id().pid;
        self.workers.borrow_mut().insert(name.to_owned(), child);
        Ok(json!({ "pid": pid, "started": true }))
    }

    async fn stop(&self, name: &str) -> io::Result<Value> {
        let Some(worker) = self.running(name) else { return Ok(json!({ "stopped": false })) };
        worker.signal(Signal::Kill).await?;
        worker.exited().await;
        Ok(json!({ "stopped": true }))
    }

    async fn serve(&self, request: &Value) -> io::Result<Value> {
        let _turn = match self.world.var("SUPERVISOR_LOCK") {
            Some(_) => Some(self.lock.lock().await),
            None => None,
        };
        let name = request["params"]["name"].as_str().ok_or_else(|| io::Error::other("`name` is missing"))?;
        match request["method"].as_str() {
            Some("ensure") => self.ensure(name).await,
            Some("stop") => self.stop(name).await,
            _ => Err(io::Error::other("unknown method")),
        }
    }
}

/// Serves JSON lines on stdio, each request in a task of its own, until stdin closes.
pub async fn main(world: World) -> i32 {
    let supervisor = Supervisor { world: world.clone(), workers: RefCell::default(), lock: Mutex::default() };
    let (supervisor, stdout) = (Rc::new(supervisor), Rc::new(Mutex::new(world.stdout())));
    let mut lines = BufReader::new(world.stdin()).lines();
    let mut open = Vec::new();
    while let Ok(Some(line)) = lines.next_line().await {
        let request: Value = serde_json::from_str(&line).unwrap_or_default();
        let (supervisor, stdout, actor) = (supervisor.clone(), stdout.clone(), request["id"].clone());
        open.retain(|task: &sessim_world::Task<_>| !task.is_finished());
        open.push(world.spawn(world.on_behalf_of(actor.as_str(), async move {
            let reply = match supervisor.serve(&request).await {
                Ok(result) => json!({ "id": request["id"], "result": result }),
                Err(error) => json!({ "id": request["id"], "error": { "message": error.to_string() } }),
            };
            stdout.lock().await.write_all(format!("{reply}\n").as_bytes()).await
        })));
    }
    for task in open {
        task.await;
    }
    0
}
