//! The processes that the scenario starts, finds and talks to.

use super::Stage;
use crate::scenario::run::Failure;
use crate::scenario::steps::StepResult;
use serde_json::{Value, json};
use sessim_world::process::{Command, ProcessId, Signal};
use sessim_world::trace::EventKind;
use sessim_world::units::show_duration;
use sessim_world::{Reader, Writer};
use std::cell::RefMut;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{Mutex, mpsc};

#[derive(Default)]
pub(super) struct Children {
    started: BTreeMap<ProcessId, Child>,
    /// Held while a service is being started, so that two tasks do not start one each.
    starting: Rc<Mutex<()>>,
}

struct Child {
    name: String,
    command: Command,
    /// `None` once closed.
    stdin: Option<mpsc::UnboundedSender<Vec<u8>>>,
}

/// The trace has all that is read, so the bytes themselves are not needed.
async fn drain(mut output: Reader) {
    let mut buffer = vec![0; 1024];
    while let Ok(size @ 1..) = output.read(&mut buffer).await {
        if size == buffer.len() {
            buffer.resize((size * 8).min(64 * 1024), 0);
        }
    }
}

async fn feed(mut stdin: Writer, mut queue: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(bytes) = queue.recv().await {
        // A reader that has gone shows in the trace, and the expectations decide what that means.
        let _ = stdin.write_all(&bytes).await;
    }
}

impl Stage {
    pub async fn start(&self, name: &str, command: Command) -> Result<ProcessId, Failure> {
        let child =
            command.spawn(&self.world).await.map_err(|error| format!("cannot start {name}: {error}"))?;
        let (sender, queue) = mpsc::unbounded_channel();
        child.stdin.map(|stdin| self.world.spawn(feed(stdin, queue)));
        for output in [child.stdout, child.stderr].into_iter().flatten() {
            self.world.spawn(drain(output));
        }
        let id = child.process.id();
        self.children
            .borrow_mut()
            .started
            .insert(id, Child { name: name.to_owned(), command, stdin: Some(sender) });
        // On the OS the trace may lag, and later steps look the process up there.
        self.until(&["spawn"], self.patience(), || self.recorder.processes.borrow().known(id).map(drop))
            .await;
        Ok(id)
    }

    /// The living process of this executable, started now if there is none.
    pub(crate) async fn service(&self, name: &str) -> Result<ProcessId, Failure> {
        let starting = self.children.borrow().starting.clone();
        let _turn = starting.lock().await;
        match self.recorder.resolve(name, true) {
            Some(id) => Ok(id),
            None => self.start(name, self.command(name)).await,
        }
    }

    /// The process that `name` means, if it still runs. It never means an older one instead, unless
    /// the scenario is best-effort.
    pub(crate) fn running(&self, name: &str) -> Option<ProcessId> {
        self.recorder.resolve(name, self.best_effort).filter(|process| self.is_alive(*process))
    }

    /// The living process that `name` means, waiting for it to start if need be.
    pub(crate) async fn living(&self, name: &str) -> Result<ProcessId, Failure> {
        if self.subject.find_program(name).is_some_and(|program| program.is_service()) {
            return self.service(name).await;
        }
        let can_return = !self.best_effort && !self.recorder.processes.borrow().aliases.contains_key(name);
        let patience = if can_return { self.patience() } else { Duration::ZERO };
        let found = self.until(&["spawn"], patience, || self.running(name)).await;
        found.ok_or_else(|| {
            format!("no process called {name} is running, after waiting {}", show_duration(patience)).into()
        })
    }

    pub(crate) async fn restart(&self, name: &str) -> Result<ProcessId, Failure> {
        let Some(old) = self.recorder.resolve(name, false) else { return self.service(name).await };
        let earlier =
            self.children.borrow().started.get(&old).map(|child| (child.name.clone(), child.command.clone()));
        let (executable, command) =
            earlier.ok_or_else(|| format!("the scenario did not start {name}, so it cannot restart it"))?;
        if self.is_alive(old) {
            self.signal(old, Signal::Kill).await?;
        }
        let new = self.start(&executable, command.envs(self.environment())).await?;
        self.recorder
            .processes
            .borrow_mut()
            .aliases
            .values_mut()
            .filter(|id| **id == old)
            .for_each(|id| *id = new);
        Ok(new)
    }

    pub async fn signal(&self, process: ProcessId, signal: Signal) -> Result<(), Failure> {
        self.machine
            .signal(process, signal)
            .map_err(|error| format!("cannot send {}: {error}", signal.name()))?;
        if signal == Signal::Kill {
            self.ended(process, self.patience()).await;
        }
        Ok(())
    }

    pub async fn ended(&self, process: ProcessId, limit: Duration) {
        self.until(&["exit"], limit, || (!self.is_alive(process)).then_some(())).await;
    }

    pub async fn cue(&self, fake: ProcessId, cue: Value) -> StepResult {
        let answer = self.world.timeout(self.patience(), self.machine.cue(fake, cue)).await;
        let answer = answer
            .map_err(|_| format!("the fake did not answer within {}", show_duration(self.patience())))?;
        answer.map_err(|message| Failure::answered(json!({ "code": "refused", "message": message })))
    }

    pub fn write_to(&self, process: ProcessId, bytes: Vec<u8>) -> Result<(), Failure> {
        self.recorder.halt.count_sent(bytes.len());
        let child = self.child(process)?;
        let sent = child.stdin.as_ref().and_then(|stdin| stdin.send(bytes).ok());
        sent.ok_or_else(|| format!("the stdin of {} is closed", child.name).into())
    }

    /// Closes a child's stdin once all that was sent has been written.
    pub fn close(&self, process: ProcessId) -> Result<(), Failure> {
        self.child(process).map(|mut child| child.stdin = None)
    }

    fn child(&self, process: ProcessId) -> Result<RefMut<'_, Child>, Failure> {
        RefMut::filter_map(self.children.borrow_mut(), |children| children.started.get_mut(&process))
            .map_err(|_| "the scenario did not start that process, so it does not hold its stdin".into())
    }

    /// The living children, without the services that only set the scene.
    pub(crate) fn living_children(&self) -> Vec<ProcessId> {
        let (children, processes) = (self.children.borrow(), self.recorder.processes.borrow());
        let is_service = |child: &Child| {
            self.subject.find_program(&child.name).is_some_and(|program| program.is_service())
        };
        children
            .started
            .iter()
            .filter(|(id, child)| processes.is_alive(**id) && !is_service(child))
            .map(|(id, _)| *id)
            .collect()
    }

    pub fn trace_request(&self, actor: &str, method: &str, params: Value) {
        let (id, method, params) = (actor.into(), method.to_owned(), Arc::new(params));
        self.machine.emit(EventKind::Request { id, method, params });
    }

    pub(crate) fn send_request(&self, subject: ProcessId, actor: &str, method: &str, params: Value) {
        let line = format!(
            "{{\"id\":{},\"method\":{},\"params\":{params}}}\n",
            Value::from(actor),
            Value::from(method)
        );
        self.trace_request(actor, method, params);
        // With its stdin closed the subject is about to exit, and the request is then lost.
        let _ = self.write_to(subject, line.into_bytes());
    }
}
