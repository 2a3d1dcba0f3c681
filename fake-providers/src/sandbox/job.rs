//! The provider that runs in a sandbox.

use super::{agent, files};
use serde_json::{Value, json};
use sessim_world::process::{Command, ExitStatus, Process, Signal, Stdio};
use sessim_world::{Reader, World};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::Notify;

/// The file and the variable that hold the id of the latest run.
const RECORD: &str = "run";
const RUN: &str = "SANDBOX_RUN";
const STOP_GRACE: Duration = Duration::from_secs(2);
/// For pipes that a stray descendant holds open.
const DRAIN: Duration = Duration::from_millis(500);
const TAIL_SIZE: usize = 64 * 1024;

pub(super) struct Job {
    pub run: String,
    process: Option<Process>,
    outcome: RefCell<Option<Value>>,
    news: Rc<Notify>,
}

impl Job {
    pub async fn start(
        world: &World,
        folder: &Path,
        news: &Rc<Notify>,
        run: String,
        mut argv: Vec<String>,
        env: BTreeMap<String, String>,
        stdin: Option<String>,
    ) -> io::Result<Rc<Self>> {
        if files::unless_absent(world.fs().metadata(folder.join(agent::SCRIPT)).await)?.is_some() {
            let prompt = argv.pop().filter(|prompt| !prompt.is_empty());
            argv = Vec::from_iter(["agent".to_owned()].into_iter().chain(prompt));
        }
        let (program, args) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let within = |name| folder.join(name).to_string_lossy().into_owned();
        let command = Command::new(program)
            .args(args)
            .envs([("HOME", within("")), ("CODEX_HOME", within("home")), (RUN, run.clone())])
            .envs(env)
            .current_dir(within("workspace"))
            .stdio(if stdin.is_some() { Stdio::Piped } else { Stdio::Null }, Stdio::Piped, Stdio::Piped)
            .new_group();
        // Written first, so that a service restarted at any point finds the provider and starts no second one.
        files::replace(world, &folder.join(RECORD), run.as_bytes(), 0o644).await?;
        let child = command.spawn(world).await?;
        if let Some((mut pipe, text)) = child.stdin.zip(stdin) {
            world.spawn(async move { pipe.write_all(text.as_bytes()).await });
        }
        Ok(Self::watch(world, news, run, Some(child.process), [child.stdout, child.stderr]))
    }

    /// The provider that an earlier life of the service started.
    pub async fn survivor(world: &World, folder: &Path, news: &Rc<Notify>) -> io::Result<Option<Rc<Self>>> {
        let Some(run) = files::unless_absent(world.fs().read(folder.join(RECORD)).await)? else {
            return Ok(None);
        };
        let run = String::from_utf8_lossy(&run).into_owned();
        let mut process = None;
        for leader in world.processes().await?.into_iter().filter(|it| it.group == it.id.pid) {
            if world.process_env(leader.id.pid, RUN).await.is_ok_and(|its| its.as_ref() == Some(&run)) {
                process = process.or(world.open_process(leader.id)?);
            }
        }
        Ok(Some(Self::watch(world, news, run, process, [None, None])))
    }

    fn watch(
        world: &World,
        news: &Rc<Notify>,
        run: String,
        process: Option<Process>,
        pipes: [Option<Reader>; 2],
    ) -> Rc<Self> {
        let job = Rc::new(Self { run, process, outcome: RefCell::default(), news: news.clone() });
        let tails = pipes.map(|pipe| {
            let tail = Rc::new(RefCell::new(Vec::new()));
            (world.spawn(keep_tail(pipe, tail.clone())).abort_on_drop(), tail)
        });
        let (watched, clock) = (job.clone(), world.clone());
        world.spawn(async move {
            let mut exit = ExitStatus::default();
            if let Some(process) = &watched.process {
                exit = process.exited().await;
                // Usually nothing is left of the group.
                let _ = process.signal_group(Signal::Kill).await;
            }
            let mut texts = Vec::new();
            for (reading, tail) in tails {
                let _ = clock.timeout(DRAIN, reading).await;
                texts.push(String::from_utf8_lossy(&tail.borrow()).into_owned());
            }
            watched.outcome.replace(Some(json!({ "exit": exit, "stdout": texts[0], "stderr": texts[1] })));
            watched.news.notify_waiters();
        });
        job
    }

    /// How it ended, if it has.
    pub fn outcome(&self) -> Option<Value> {
        self.outcome.borrow().clone()
    }

    pub async fn stop(&self, world: &World) -> Value {
        let mut signal = Signal::Term;
        loop {
            if let Some(process) = self.process.as_ref().filter(|process| process.status().is_none()) {
                // It may end by itself meanwhile.
                let _ = process.signal_group(signal).await;
            }
            if let Ok(outcome) = world.timeout(STOP_GRACE, self.ended()).await {
                return outcome;
            }
            signal = Signal::Kill;
        }
    }

    async fn ended(&self) -> Value {
        loop {
            match self.outcome() {
                Some(outcome) => return outcome,
                None => self.news.notified().await,
            }
        }
    }
}

async fn keep_tail(pipe: Option<Reader>, tail: Rc<RefCell<Vec<u8>>>) {
    let (Some(mut pipe), mut buffer) = (pipe, vec![0; 4096]) else { return };
    while let Ok(size @ 1..) = pipe.read(&mut buffer).await {
        let mut tail = tail.borrow_mut();
        tail.extend_from_slice(&buffer[..size]);
        let excess = tail.len().saturating_sub(TAIL_SIZE);
        tail.drain(..excess);
    }
}
