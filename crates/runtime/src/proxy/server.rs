//! Starting and stopping the OpenCode server.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sessim_world::process::{Command, Process, Signal, Stdio};
use sessim_world::{Either, Reader, World};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::client::Client;
use super::directory::ThreadRecord;
use super::settings::ProxySettings;

const BANNER: &str = "opencode server listening on http://";
const BANNER_SEARCH_LIMIT: u64 = 1 << 20;
/// Shorter than the time that the runtime gives the proxy.
const STOP_GRACE: Duration = Duration::from_secs(1);

pub(super) struct Server {
    pub process: Process,
    pub client: Client,
}

impl Server {
    /// Starts it in the proxy's process group, so that whoever stops the proxy stops it too.
    pub async fn start(
        world: &World,
        settings: &ProxySettings,
        directory: &Path,
        thread: &ThreadRecord,
    ) -> Result<Self, String> {
        let (program, leading) = settings.command.split_first().ok_or("`proxy.command` is empty")?;
        // Without one, any local user could run commands through the server.
        let password = format!("{:016x}{:016x}", world.random(), world.random());
        let mut command = Command::new(program)
            .args(leading)
            .args(["serve", "--hostname", "127.0.0.1", "--port", "0"])
            .env("OPENCODE_DB", directory.join("opencode.db").display().to_string())
            .env("OPENCODE_SERVER_PASSWORD", &password)
            .env_remove("OPENCODE_SERVER_USERNAME")
            .stdio(Stdio::Null, Stdio::Piped, Stdio::Inherit);
        if let Some(model) = &thread.model {
            command = command.env("OPENCODE_CONFIG_CONTENT", config_with(world, model)?);
        }
        if let Some(workspace) = &thread.workspace {
            command = command.current_dir(workspace);
        }
        let child = command.spawn(world).await.map_err(|error| format!("cannot start {program}: {error}"))?;
        let mut stdout = BufReader::new(child.stdout.expect("it is piped"));

        let limit = settings.connect_timeout;
        let waited =
            world.timeout(limit, world.select(read_address(&mut stdout), child.process.exited())).await;
        let why = match waited {
            Ok(Either::Left(Some(address))) => {
                world.spawn(async move { tokio::io::copy_buf(&mut stdout, &mut tokio::io::sink()).await });
                let authorization =
                    format!("Basic {}", BASE64_STANDARD.encode(format!("opencode:{password}")));
                let timeout = settings.call_timeout;
                let client = Client { world: world.clone(), address, authorization, timeout };
                return Ok(Self { process: child.process, client });
            }
            Ok(_) => "ended its output before it gave its address".to_owned(),
            Err(_) => format!("did not give its address in {limit:?}"),
        };
        stop(world, &child.process).await;
        Err(format!("{program} {why}"))
    }

    pub async fn stop(&self) {
        stop(&self.client.world, &self.process).await;
    }
}

async fn stop(world: &World, process: &Process) {
    for signal in [Signal::Term, Signal::Kill] {
        if process.status().is_none() {
            // It may just have ended.
            let _ = process.signal(signal).await;
            let _ = world.timeout(STOP_GRACE, process.exited()).await;
        }
    }
}

/// The thread's model is the server's default, so that a prompt names one only if its sender did.
fn config_with(world: &World, model: &str) -> Result<String, String> {
    match serde_json::from_str(world.var("OPENCODE_CONFIG_CONTENT").unwrap_or("{}")) {
        Ok(Value::Object(mut config)) => {
            config.insert("model".to_owned(), json!(model));
            Ok(Value::Object(config).to_string())
        }
        _ => Err("OPENCODE_CONFIG_CONTENT is not a plain JSON object".to_owned()),
    }
}

async fn read_address(stdout: &mut BufReader<Reader>) -> Option<SocketAddr> {
    let mut lines = stdout.take(BANNER_SEARCH_LIMIT).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        if let Some((_, address)) = String::from_utf8_lossy(&line).split_once(BANNER) {
            return address.trim().trim_end_matches('/').parse().ok();
        }
    }
    None
}
