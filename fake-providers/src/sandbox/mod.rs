//! A service that keeps sandboxes and runs a provider in each.
//!
//! A sandbox is the folder `sandboxes/NAME`, made by the order `{"sandboxes": {NAME: {}}}`. With
//! `{"agent": [ACT…]}` there, the [`agent`] runs in place of whatever command is asked for. The
//! service writes where it listens to `sandboxes/address`, and takes one call a connection: a JSON
//! line in, a JSON line out. Each call but `wait` and `answer` becomes the note `sandbox.call`.
//!
//! Fault contract: it adds no fault of its own. Any of its file, process or TCP operations may be
//! failed or held, and a call then fails or is late. A call may be repeated, and one that has been
//! overtaken by a later one changes nothing. It may be killed: files and running providers remain,
//! but their output, exit status and bridge are lost.

pub mod agent;
mod bridge;
mod files;
mod job;
mod protocol;

use crate::declared::Declared;
use bridge::Bridge;
use job::Job;
use protocol::{Call, Op, Refusal};
use serde::Deserialize;
use serde_json::{Value, json};
use sessim_wire::form::Form;
use sessim_world::fs::{FileKind, OpenOptions};
use sessim_world::net::TcpStream;
use sessim_world::{Either, World};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{Mutex, Notify};

const FOLDER: &str = "sandboxes";
/// In a sandbox, it holds for each folder the run that uploaded it.
const UPLOADERS: &str = "uploaders";

struct Sandbox {
    world: World,
    folder: PathBuf,
    /// The latest call that changed anything. Such calls take turns.
    fence: Mutex<(u64, u64)>,
    job: RefCell<Option<Rc<Job>>>,
    bridge: RefCell<Option<Bridge>>,
    /// The provider has ended, or has called the bridge.
    news: Rc<Notify>,
}

struct Service {
    world: World,
    sandboxes: RefCell<BTreeMap<String, Rc<Sandbox>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Scene {
    sandboxes: BTreeMap<String, Option<Setting>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Setting {
    agent: Option<Value>,
}

pub(crate) fn declared() -> Declared {
    let setting = Form::of::<Setting>().with("agent", Form::of::<Vec<agent::Act>>());
    Declared::obeying(Form::of::<Scene>().with("sandboxes", Form::default().with("*", setting)))
}

/// Runs the service.
pub async fn main(world: World) -> i32 {
    let service = Rc::new(Service { world: world.clone(), sandboxes: RefCell::default() });
    if let Err(error) = service.clone().listen().await {
        world.warn("the sandbox service cannot start", json!({ "error": error.to_string() }));
        return 1;
    }
    loop {
        let cue = world.next_cue().await;
        let outcome = service.set_scene(&cue.data).await;
        cue.answer(outcome.map(|()| Value::Null).map_err(|error| error.to_string()));
    }
}

impl Service {
    async fn listen(self: Rc<Self>) -> io::Result<()> {
        let world = self.world.clone();
        let listener = world.listen(([127, 0, 0, 1], 0).into()).await?;
        let path = world.current_dir().join(FOLDER).join("address");
        files::replace(&world, &path, listener.address().to_string().as_bytes(), 0o644).await?;
        world.spawn(async move {
            while let Ok(stream) = listener.accept().await {
                self.world.spawn(self.clone().serve(stream));
            }
        });
        Ok(())
    }

    async fn set_scene(&self, cue: &Value) -> io::Result<()> {
        for (name, setting) in Scene::deserialize(cue)?.sandboxes {
            let folder = files::inside(&self.world.current_dir().join(FOLDER), &name)?;
            self.world.fs().make_dirs(folder.join("workspace")).await?;
            if let Some(acts) = setting.and_then(|setting| setting.agent) {
                Vec::<agent::Act>::deserialize(&acts)?;
                files::replace(&self.world, &folder.join(agent::SCRIPT), acts.to_string().as_bytes(), 0o600)
                    .await?;
            }
        }
        Ok(())
    }

    async fn serve(self: Rc<Self>, stream: TcpStream) -> io::Result<()> {
        let (mut stream, mut line) = (BufReader::new(stream), String::new());
        stream.read_line(&mut line).await?;
        let call: Call = serde_json::from_str(&line)?;
        let note = call.describe();
        let outcome = match self.find(&call.sandbox).await {
            Ok(sandbox) => sandbox.perform(call).await,
            Err(refusal) => Err(refusal),
        };
        if let Some(mut note) = note {
            note["error"] = json!(outcome.as_ref().err().map(|refusal| refusal.code));
            self.world.note("sandbox.call", note);
        }
        let reply =
            outcome.map_or_else(|refusal| json!({ "error": refusal }), |result| json!({ "result": result }));
        stream.write_all(format!("{reply}\n").as_bytes()).await
    }

    async fn find(&self, name: &str) -> Result<Rc<Sandbox>, Refusal> {
        if let Some(known) = self.sandboxes.borrow().get(name) {
            return Ok(known.clone());
        }
        let folder = files::inside(&self.world.current_dir().join(FOLDER), name)?;
        if files::unless_absent(self.world.fs().metadata(&folder).await)?
            .is_none_or(|it| it.kind != FileKind::Dir)
        {
            return Err(Refusal::new("no-sandbox", format!("there is no sandbox called {name}")));
        }
        let news = Rc::new(Notify::new());
        let job = RefCell::new(Job::survivor(&self.world, &folder, &news).await?);
        let (world, fence, bridge) = (self.world.clone(), Mutex::default(), RefCell::default());
        let sandbox = Rc::new(Sandbox { world, folder, fence, job, bridge, news });
        Ok(self.sandboxes.borrow_mut().entry(name.to_owned()).or_insert(sandbox).clone())
    }
}

impl Sandbox {
    async fn perform(&self, call: Call) -> Result<Value, Refusal> {
        let (world, folder) = (&self.world, &self.folder);
        let mut turn = None;
        if call.op.changes_things() {
            let fence = turn.insert(self.fence.lock().await);
            if call.fence < **fence {
                return Err(Refusal::new("overtaken", "a later call has been served"));
            }
            **fence = call.fence;
        }
        let job = self.job.borrow().clone().filter(|job| job.run == call.run);
        Ok(match call.op {
            Op::Read { path } => json!(files::read(world, &files::inside(folder, &path)?).await?),
            Op::Write { path, file } => {
                json!(files::write(world, &files::inside(folder, &path)?, file).await?)
            }
            Op::Download { path } => {
                let found = files::download(world, &files::inside(folder, &path)?).await?;
                // What a sandbox that was made anew lacks is nothing that an agent deleted.
                let uploader = files::inside(&folder.join(UPLOADERS), &path)?;
                let is_uploaded =
                    files::unless_absent(world.fs().read(uploader).await)? == Some(call.run.into_bytes());
                if is_uploaded { json!(found) } else { Value::Null }
            }
            Op::Upload { path, files } => {
                // First, so that it does not outlast any part of the upload.
                let uploaders = folder.join(UPLOADERS);
                world.fs().make_dirs(&uploaders).await?;
                let uploader =
                    world.fs().open(files::inside(&uploaders, &path)?, OpenOptions::Replace(0o600)).await?;
                uploader.write_all(call.run.as_bytes()).await?;
                json!(files::upload(world, &files::inside(folder, &path)?, files).await?)
            }
            Op::BridgeStart => {
                let bridge = Bridge::start(world, folder, &self.news, call.run).await?;
                json!(self.bridge.borrow_mut().insert(bridge).url)
            }
            Op::BridgeStop => {
                self.bridge.take();
                json!(Bridge::withdraw(world, folder).await?)
            }
            Op::Exec { .. } if job.is_some() => Value::Null,
            Op::Exec { command, env, stdin } => {
                if self.job.borrow().as_ref().is_some_and(|job| job.outcome().is_none()) {
                    return Err(Refusal::new("busy", "a provider is already running there"));
                }
                // An earlier run may have failed to stop its bridge, whose calls are not this one's.
                self.bridge.borrow_mut().take_if(|bridge| bridge.run != call.run);
                let job = Job::start(world, folder, &self.news, call.run, command, env, stdin).await?;
                self.job.replace(Some(job));
                Value::Null
            }
            Op::Stop => match job {
                Some(job) => job.stop(world).await,
                None => Value::Null,
            },
            Op::Wait { after, patience_ms } => {
                let job = job.ok_or_else(|| Refusal::new("no-provider", "that run has no provider here"))?;
                self.wait(&job, after, Duration::from_millis(patience_ms)).await
            }
            Op::Answer { number, status, body } => {
                self.bridge.borrow().as_ref().inspect(|bridge| bridge.answer(number, status, body));
                Value::Null
            }
        })
    }

    async fn wait(&self, job: &Job, after: u64, patience: Duration) -> Value {
        let deadline = self.world.now() + patience;
        loop {
            let news = self.news.notified();
            let calls =
                self.bridge.borrow().as_ref().map(|bridge| bridge.calls_after(after)).unwrap_or_default();
            let (ended, timer) = (job.outcome(), self.world.sleep_until(deadline));
            if ended.is_some()
                || !calls.is_empty()
                || self.world.select(news, timer).await == Either::Right(())
            {
                return json!({ "ended": ended, "calls": calls });
            }
        }
    }
}
