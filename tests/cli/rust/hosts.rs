//! Hosts that are ported to `World`. The one for Codex has sessions, and any one of several flaws.

use serde_json::{Value, json};
use sessim::world::process::{Command, Process, Stdio};
use sessim::world::{Reader, World, Writer};
use sessim::{Library, Provider, Subject};
use std::collections::BTreeMap;
use std::io::{Error, Result};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::sync::Mutex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    None,
    Hangs,
    Panics,
    KeepsTheLastPiece,
    RepeatsTheReply,
    AsksTwice,
    IgnoresTheStatus,
    TakesADeathForTheEnd,
    SharesAThread,
    NeverResumes,
    NeverAnswersAnApproval,
    LeavesATask,
    /// No flaw: each prompt leaves a task that ends by itself.
    SleepsInATask,
    NeverDrainsStderr,
}

struct Codex {
    _process: Process,
    _stderr: Option<Reader>,
    stdin: Writer,
    lines: Lines<BufReader<Reader>>,
    resumed: Vec<Value>,
    flaw: Flaw,
}

impl Codex {
    async fn start(flaw: Flaw) -> Result<Self> {
        let stderr = if flaw == Flaw::NeverDrainsStderr { Stdio::Piped } else { Stdio::Inherit };
        let command = Command::new("codex").arg("app-server").stdio(Stdio::Piped, Stdio::Piped, stderr);
        let child = command.kill_on_drop(true).spawn(&World::current()).await?;
        let (stdin, lines) = (child.stdin.unwrap(), BufReader::new(child.stdout.unwrap()).lines());
        let mut codex =
            Self { _process: child.process, _stderr: child.stderr, stdin, lines, resumed: Vec::new(), flaw };
        codex.call("initialize", json!({ "clientInfo": { "name": "test", "version": "1" } })).await?;
        codex.send(json!({ "method": "initialized" })).await?;
        Ok(codex)
    }

    async fn send(&mut self, message: Value) -> Result<()> {
        self.stdin.write_all(format!("{message}\n").as_bytes()).await
    }

    async fn next(&mut self) -> Result<Value> {
        match (self.lines.next_line().await?, self.flaw) {
            (Some(line), _) => Ok(serde_json::from_str(&line)?),
            (None, Flaw::Hangs) => std::future::pending().await,
            (None, Flaw::Panics) => panic!("no line"),
            (None, _) => Err(Error::other("Codex has gone")),
        }
    }

    async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.send(json!({ "id": method, "method": method, "params": params })).await?;
        loop {
            let message = self.next().await?;
            if message["id"] == method {
                return message.get("result").cloned().ok_or_else(|| Error::other(message.to_string()));
            }
        }
    }

    /// The outer error is a broken connection, and the inner a turn that failed.
    async fn turn(&mut self, thread: &Value, text: &str) -> Result<Result<String>> {
        let params = json!({ "threadId": thread, "input": [{ "type": "text", "text": text }] });
        self.send(json!({ "id": "turn", "method": "turn/start", "params": params })).await?;
        let mut reply = String::new();
        loop {
            let message = match self.next().await {
                Err(_) if self.flaw == Flaw::TakesADeathForTheEnd => return Ok(Ok(reply)),
                message => message?,
            };
            let (params, flaw) = (&message["params"], self.flaw);
            match message["method"].as_str() {
                None if message.get("error").is_some() => return Err(Error::other(message.to_string())),
                Some(_) if message.get("id").is_some() && flaw != Flaw::NeverAnswersAnApproval => {
                    self.send(json!({ "id": message["id"], "result": { "decision": "accept" } })).await?
                }
                Some("item/agentMessage/delta") => {
                    reply.truncate(if flaw == Flaw::KeepsTheLastPiece { 0 } else { reply.len() });
                    reply += params["delta"].as_str().unwrap();
                }
                Some("item/completed") if flaw == Flaw::RepeatsTheReply => {
                    reply += params["item"]["text"].as_str().unwrap_or_default()
                }
                Some("turn/completed") => {
                    let is_good = params["turn"]["status"] == "completed" || flaw == Flaw::IgnoresTheStatus;
                    return Ok(if is_good { Ok(reply) } else { Err(Error::other("the turn failed")) });
                }
                _ => {}
            }
        }
    }
}

#[derive(Default)]
struct Sessions {
    codex: Option<Codex>,
    threads: BTreeMap<String, Value>,
}

impl Sessions {
    async fn ask(&mut self, flaw: Flaw, session: &str, text: &str) -> Result<String> {
        let mut codex = match self.codex.take() {
            Some(codex) => codex,
            None => Codex::start(flaw).await?,
        };
        let session = if flaw == Flaw::SharesAThread { "" } else { session };
        let known =
            self.threads.get(session).filter(|id| flaw != Flaw::NeverResumes || codex.resumed.contains(id));
        let thread = match known {
            Some(thread) if codex.resumed.contains(thread) => thread.clone(),
            Some(thread) => {
                codex.call("thread/resume", json!({ "threadId": thread })).await?["thread"]["id"].clone()
            }
            None => {
                codex.call("thread/start", json!({ "approvalPolicy": "untrusted" })).await?["thread"]["id"]
                    .clone()
            }
        };
        codex.resumed.push(thread.clone());
        if flaw == Flaw::AsksTwice {
            codex.turn(&thread, text).await?.ok();
        }
        if flaw == Flaw::SleepsInATask {
            sessim::world::spawn(tokio::time::sleep(std::time::Duration::from_secs(600)));
        }
        if flaw == Flaw::LeavesATask {
            sessim::world::spawn(std::future::pending::<()>());
        }
        let reply = codex.turn(&thread, text).await?;
        self.threads.insert(session.to_owned(), thread);
        self.codex = Some(codex);
        reply
    }
}

pub fn codex(flaw: Flaw) -> Subject {
    Library::new("host", async |_| Result::Ok(Mutex::new(Sessions::default())))
        .prompt_in_session("ask", async move |host, session, text| {
            host.lock().await.ask(flaw, session, text).await
        })
        .subject()
        .provider(Provider::Codex)
}

/// Starts the provider for each prompt, and has `read` find the reply in its lines.
pub fn one_shot(provider: Provider, args: &'static [&str], read: fn(&[Value]) -> Option<&str>) -> Subject {
    let ask = async move |world: &World, text: &str| {
        let command = Command::new(provider.executable()).args(args.iter().copied()).arg(text);
        let child =
            command.stdio(Stdio::Null, Stdio::Piped, Stdio::Inherit).kill_on_drop(true).spawn(world).await?;
        let mut output = Vec::new();
        child.stdout.unwrap().read_to_end(&mut output).await?;
        let lines = output.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        let (lines, status) = (Vec::from_iter(lines), child.process.exited().await);
        read(&lines).filter(|_| status.success()).map(str::to_owned).ok_or_else(|| Error::other("it failed"))
    };
    Library::stateless("host").prompt("ask", ask).subject().provider(provider)
}
