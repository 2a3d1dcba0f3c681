//! Running the provider, and serving its calls over the bridge.

use super::link::UNREACHABLE;
use super::run::{Launch, Outcome, Run};
use crate::{Error, Result, fail};
use serde::Deserialize;
use serde_json::{Value, json};
use sessim_world::process::ExitStatus;
use sessim_world::{Either, Task};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The bridge method at which a provider that shares the user's login asks for new tokens.
const REFRESH: &str = "oauth/token";
/// Linux refuses an argument of this size.
const ARGUMENT_SIZE_MAX: usize = 128 * 1024;
/// In the prompt's place, it has Codex read the prompt from its stdin.
const FROM_STDIN: &str = "-";

#[derive(Default, Deserialize)]
struct Ended {
    exit: ExitStatus,
    stdout: String,
    stderr: String,
}

#[derive(Deserialize)]
struct Progress {
    ended: Option<Ended>,
    calls: Vec<BridgeCall>,
}

#[derive(Deserialize)]
struct BridgeCall {
    number: u64,
    method: String,
    params: Value,
}

impl Run {
    /// Returns once the provider is known to have stopped. An error means that it may not have.
    pub async fn execute(
        self: &Rc<Self>,
        launch: Launch,
        cancelled: impl Future<Output = ()>,
    ) -> Result<Outcome> {
        let (world, mut serving) = (self.world(), Vec::new());
        let timed = world.timeout(launch.timeout, self.attend(&launch, &mut serving));
        let attended = match world.select(timed, cancelled).await {
            Either::Left(Ok(attended)) => attended,
            Either::Left(Err(_)) => {
                fail!("timeout", "the provider ran for over {:?}", launch.timeout)
            }
            Either::Right(()) => Err(Error::new("cancelled", "the run was cancelled")),
        };
        drop(serving);
        self.overlap.leave(self).await;
        let (ended, error) = match attended {
            Ok(ended) if ended.exit.success() => (ended, None),
            Ok(ended) => {
                let said = Some(ended.stderr.trim().to_owned()).filter(|said| !said.is_empty());
                let message = said.unwrap_or_else(|| format!("the provider ended with {}", ended.exit));
                (ended, Some(Error::new("provider-failed", message)))
            }
            Err(cause) if cause.code == UNREACHABLE => return Err(cause),
            Err(cause) => {
                (self.link.call::<Option<Ended>>("stop", json!({})).await?.unwrap_or_default(), Some(cause))
            }
        };
        let status = if error.is_some() { "failed" } else { "succeeded" };
        Ok(Outcome { run: self.record.run.clone(), status, exit: ended.exit, output: ended.stdout, error })
    }

    async fn attend(self: &Rc<Self>, launch: &Launch, serving: &mut Vec<Task<()>>) -> Result<Ended> {
        let mut env = BTreeMap::new();
        if let Some(url) = &launch.bridge_url {
            env.insert("SESSIM_BRIDGE_URL", url.clone());
            if self.record.share_login {
                env.insert("CODEX_REFRESH_TOKEN_URL_OVERRIDE", format!("{url}/{REFRESH}"));
            }
        }
        let prompt = launch.prompt.as_str();
        let is_argument = prompt.len() < ARGUMENT_SIZE_MAX && !prompt.contains('\0') && prompt != FROM_STDIN;
        let (last, stdin) = if is_argument { (prompt, None) } else { (FROM_STDIN, Some(prompt)) };
        let command: Vec<_> = self.link.settings.command.iter().map(String::as_str).chain([last]).collect();
        self.link.call::<()>("exec", json!({ "command": command, "env": env, "stdin": stdin })).await?;
        self.overlap.follow(self);
        // The sandbox answers in good time even with no news, which is how a dead link shows.
        let (patience_ms, mut after) = (self.link.settings.link_silence.as_millis().div_ceil(2) as u64, 0);
        loop {
            let news: Progress =
                self.link.call("wait", json!({ "after": after, "patience_ms": patience_ms })).await?;
            if let Some(ended) = news.ended {
                return Ok(ended);
            }
            serving.retain(|task| !task.is_finished());
            for call in news.calls {
                after = call.number;
                serving.push(self.world().spawn(self.clone().serve(call)).abort_on_drop());
            }
        }
    }

    async fn serve(self: Rc<Self>, call: BridgeCall) {
        let BridgeCall { number, method, params } = call;
        let answer = if method == REFRESH && self.record.share_login {
            // In a task of its own, so that the provider's end cannot abandon the lock.
            let run = self.clone();
            let lend = async move { run.lend_login(params["refresh_token"].as_str()).await };
            let Some(answer) = self.world().spawn(lend).await else { return };
            answer
        } else {
            let call = json!({ "run": self.record.run, "sandbox": self.link.sandbox, "method": method, "params": params });
            self.context.caller.call("run/call", call).await
        };
        let (status, body) = answer.map_or_else(|error| (502, json!({ "error": error })), |body| (200, body));
        let answer = json!({ "number": number, "status": status, "body": body });
        if let Err(error) = self.link.call::<()>("answer", answer).await {
            self.warn("a bridge call's answer was lost", &error);
        }
    }
}
