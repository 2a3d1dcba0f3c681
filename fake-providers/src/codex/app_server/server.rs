//! What the app-server does with a line from its host. The files beside this one hold the handlers.

use std::io;

use serde_json::{Value, json};
use sessim_world::World;

use super::request::{Handled, Refusal, Request};
use crate::codex::config::Config;
use crate::codex::engine::Engine;
use crate::codex::engine::outbox::{Effect, Outbox};
use crate::codex::engine::turn::Live;
use crate::codex::install::VERSION;
use crate::json::{items, string, text};
use crate::unimplemented;

pub(super) struct Server {
    pub world: World,
    pub engine: Engine,
    pub config: Config,
    /// The host's name, once it has said it.
    pub client: Option<String>,
    pub account: super::account::State,
    is_experimental: bool,
}

impl Server {
    pub fn new(world: &World, engine: Engine, config: Config) -> Self {
        Self {
            world: world.clone(),
            engine,
            config,
            client: None,
            account: Default::default(),
            is_experimental: false,
        }
    }

    /// A line that is not a request or an answer gets no frame.
    pub async fn receive(&mut self, line: &[u8]) -> io::Result<()> {
        let message: Value = serde_json::from_slice(line).unwrap_or_default();
        if !message["id"].is_string() && !message["id"].is_i64() {
            return Ok(());
        }
        if !message["method"].is_string() {
            self.engine
                .threads
                .values_mut()
                .for_each(|live| live.host_answer(&mut self.engine.out, &message));
            return Ok(());
        }
        let error = match self.request(&message).await {
            Ok(()) => return Ok(()),
            Err(Refusal::Broken(error)) => return Err(error),
            Err(Refusal::Error(error)) => error,
            Err(Refusal::Lacking(what)) => {
                json!({ "code": -32601, "message": unimplemented::report(&self.world, &what) })
            }
        };
        self.engine.out.push(Effect::Send(json!({ "error": error, "id": message["id"] })));
        Ok(())
    }

    async fn request(&mut self, message: &Value) -> Handled {
        let (request, experiment) = Request::read(message)?;
        match (request.method, experiment) {
            ("initialize", _) => self.initialize(request),
            _ if self.client.is_none() => Err("Not initialized".into()),
            (_, Some(what)) if !self.is_experimental => {
                Err(format!("{what} requires experimentalApi capability").into())
            }
            _ => self.serve(request).await,
        }
    }

    async fn serve(&mut self, request: Request<'_>) -> Handled {
        match request.method {
            "thread/start" => self.start_thread(request).await,
            "thread/resume" => self.resume(request).await,
            "thread/fork" => self.fork(request).await,
            "thread/revert" => self.revert(request).await,
            "thread/read" => self.read_thread(request).await,
            "thread/archive" | "thread/delete" => self.put_away(request).await,
            "thread/unarchive" => self.unarchive(request).await,
            "thread/unsubscribe" => self.unsubscribe(request),
            "thread/name/set" => self.name_thread(request).await,
            "thread/goal/set" | "thread/goal/get" | "thread/goal/clear" => self.goal(request).await,
            "thread/list" => self.list_threads(request).await,
            "thread/loaded/list" => self.list_loaded(request),
            "thread/turns/list" | "thread/items/list" => self.list_history(request).await,
            "thread/settings/update" => self.update_settings(request),
            "thread/compact/start" => self.compact(request),
            "thread/sample" => self.sample(request),
            "thread/backgroundTerminals/list"
            | "thread/backgroundTerminals/terminate"
            | "thread/backgroundTerminals/clean" => self.terminals(request),
            "turn/start" => self.start_turn(request).await,
            "turn/steer" => self.steer(request).await,
            "turn/interrupt" => self.interrupt(request),
            "review/start" => self.review(request).await,
            "account/read" | "account/rateLimits/read" | "getAuthStatus" => self.read_account(request).await,
            "account/login/start" => self.log_in(request).await,
            "account/login/cancel" => self.cancel_login(request),
            "account/logout" => self.log_out(request).await,
            "config/batchWrite" | "config/value/write" => self.write_config(request).await,
            _ => self.look_up(request).await,
        }
    }

    pub fn reply(&mut self, request: Request, result: Value) -> Handled {
        self.engine.out.reply(request.id, result);
        Ok(())
    }

    /// The open thread that a request names, with the outbox.
    pub fn open(&mut self, request: Request) -> Result<(&mut Live, &mut Outbox), Refusal> {
        let id = request.thread()?;
        let live = self.engine.threads.get_mut(id).ok_or_else(|| format!("thread not found: {id}"))?;
        Ok((live, &mut self.engine.out))
    }

    fn initialize(&mut self, request: Request) -> Handled {
        let (client, capabilities) = (&request.params["clientInfo"], &request.params["capabilities"]);
        let (name, version) = (text(&client["name"]), text(&client["version"]));
        if self.client.is_some() {
            return Err("Already initialized".into());
        }
        if hyper::header::HeaderValue::from_str(name).is_err() {
            return Err(
                format!("Invalid clientInfo.name: '{name}'. Must be a valid HTTP header value.").into()
            );
        }
        (self.client, self.is_experimental) =
            (Some(name.to_owned()), capabilities["experimentalApi"] == true);
        let out = &mut self.engine.out;
        out.muted.extend((!self.is_experimental).then(|| "thread/settings/updated".to_owned()));
        out.muted.extend(items(&capabilities["optOutNotificationMethods"]).iter().map(string));
        let greeting = json!({
            "userAgent": format!("{name}/{VERSION} (sessim) unknown ({name}; {version})"),
            "codexHome": self.engine.disk.home,
            "platformFamily": "unix",
            "platformOs": "linux",
        });
        out.reply(request.id, greeting);
        if let Some(damage) = &self.config.damage {
            out.notify(
                "configWarning",
                json!({ "summary": "Invalid configuration; using defaults.", "details": damage }),
            );
        }
        out.mention("remoteControl/status/changed", || {
            let (host, installation) = (self.world.host_name(), self.world.uuid());
            json!({ "status": "disabled", "serverName": host, "installationId": installation, "environmentId": null })
        });
        Ok(())
    }
}
