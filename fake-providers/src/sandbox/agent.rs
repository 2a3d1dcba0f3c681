//! What a provider does to its sandbox, as a list of acts.
//!
//! Fault contract: an act that fails ends it with exit code 1 and the cause on stderr. It
//! rewrites its login in place, so a kill can leave that file empty.

use super::files;
use crate::http;
use crate::turn::Span;
use serde::Deserialize;
use serde_json::{Value, json};
use sessim_world::World;
use sessim_world::fs::OpenOptions;
use sessim_world::process::Signal;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::time::Duration;
use tokio::io::AsyncWriteExt;

/// In the sandbox's folder.
pub(super) const SCRIPT: &str = "agent.json";
const LOGIN: &str = "home/auth.json";
/// Keeps two refreshes from bearing the same time.
const ROUND_TRIP: Duration = Duration::from_millis(5);
const TOKEN_SPENT: &str =
    "Your access token could not be refreshed because your refresh token was already used.";

/// Paths are relative to the sandbox.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(super) enum Act {
    /// Text as it is, anything else as JSON.
    Write(BTreeMap<String, Value>),
    Remove(String),
    /// Puts a symbolic link, with the given text, in the place of whatever is at each path.
    Link(BTreeMap<String, String>),
    Stdout(String),
    Stderr(String),
    Sleep(Span),
    /// Notes `agent.paused` and waits for any order.
    Pause,
    IgnoreTerm,
    /// Trades its refresh token for new tokens.
    Refresh,
    /// Calls the host over the bridge, and notes `agent.answered`.
    Call {
        method: String,
        params: Option<Value>,
    },
    Exit(i32),
}

/// Runs the acts in `$HOME/agent.json`.
pub async fn main(world: World) -> i32 {
    crate::exit::status(&world, "", play(&world, Path::new(world.var("HOME").unwrap_or("."))).await).await
}

async fn play(world: &World, sandbox: &Path) -> io::Result<i32> {
    let name = sandbox.file_name().unwrap_or_default().to_string_lossy();
    for act in serde_json::from_slice::<Vec<Act>>(&world.fs().read(sandbox.join(SCRIPT)).await?)? {
        match act {
            Act::Write(files) => {
                for (path, contents) in files {
                    write(world, sandbox, &path, &contents).await?;
                }
            }
            Act::Remove(path) => {
                files::unless_absent(world.fs().remove_all(files::inside(sandbox, &path)?).await)?;
            }
            Act::Link(links) => {
                for (path, target) in links {
                    let path = files::inside(sandbox, &path)?;
                    files::unless_absent(world.fs().remove_all(&path).await)?;
                    world.fs().symlink(target, path).await?;
                }
            }
            Act::Stdout(text) => world.stdout().write_all(format!("{text}\n").as_bytes()).await?,
            Act::Stderr(text) => world.stderr().write_all(format!("{text}\n").as_bytes()).await?,
            Act::Sleep(Span(duration)) => world.sleep(duration).await,
            Act::Pause => {
                world.note("agent.paused", json!({ "sandbox": name }));
                world.next_cue().await;
            }
            Act::IgnoreTerm => drop(world.trap(Signal::Term)?),
            Act::Refresh => refresh(world, sandbox).await?,
            Act::Call { method, params } => {
                let bridge =
                    world.var("SESSIM_BRIDGE_URL").ok_or_else(|| io::Error::other("there is no bridge"))?;
                let (status, body) =
                    post(world, &format!("{bridge}/{method}"), params.unwrap_or_default()).await?;
                world.note("agent.answered", json!({ "sandbox": name, "status": status, "body": body }));
            }
            Act::Exit(code) => return Ok(code),
        }
    }
    Ok(0)
}

async fn write(world: &World, sandbox: &Path, path: &str, contents: &Value) -> io::Result<()> {
    let (mode, path) = (if path == LOGIN { 0o600 } else { 0o644 }, files::inside(sandbox, path)?);
    let text = contents.as_str().map_or_else(|| contents.to_string(), str::to_owned);
    world.fs().make_dirs(path.parent().unwrap_or(sandbox)).await?;
    world.fs().open(path, OpenOptions::Replace(mode)).await?.write_all(text.as_bytes()).await
}

async fn post(world: &World, url: &str, body: Value) -> io::Result<(u16, Value)> {
    let headers = [("content-type", "application/json")];
    let mut response = http::send(world, "POST", url, &headers, body.to_string()).await?;
    Ok((response.status, serde_json::from_slice(&response.bytes().await?)?))
}

async fn refresh(world: &World, sandbox: &Path) -> io::Result<()> {
    let mut login: Value = serde_json::from_slice(&world.fs().read(sandbox.join(LOGIN)).await?)?;
    let token = login["tokens"]["refresh_token"].as_str().ok_or_else(|| io::Error::other("Not logged in"))?;
    let tokens = match world.var("CODEX_REFRESH_TOKEN_URL_OVERRIDE") {
        Some(url) => {
            match post(world, url, json!({ "grant_type": "refresh_token", "refresh_token": token })).await? {
                (200, tokens) => tokens,
                (_, refusal) => return Err(io::Error::other(format!("Failed to refresh token: {refusal}"))),
            }
        }
        None => redeem(world, sandbox, token).await?,
    };
    for key in ["id_token", "access_token", "refresh_token"] {
        if let Some(token) = tokens.get(key).filter(|token| token.is_string()) {
            login["tokens"][key] = token.clone();
        }
    }
    world.sleep(ROUND_TRIP).await;
    let now = jiff::Timestamp::from_millisecond(world.unix_ms() as i64).map_err(io::Error::other)?;
    login["last_refresh"] = now.to_string().into();
    write(world, sandbox, LOGIN, &login).await
}

/// Stands for the sign-in server, which all sandboxes share: it takes each refresh token once.
async fn redeem(world: &World, sandbox: &Path, token: &str) -> io::Result<Value> {
    let spent = sandbox.with_file_name(".spent");
    world.fs().make_dirs(&spent).await?;
    match world.fs().open(files::inside(&spent, token)?, OpenOptions::CreateNew(0o600)).await {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(io::Error::other(TOKEN_SPENT)),
        taken => taken.map(|_| json!({ "access_token": format!("eyJ-for-{token}"), "refresh_token": format!("{token}-next") })),
    }
}
