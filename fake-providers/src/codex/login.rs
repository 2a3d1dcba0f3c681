//! The login in `auth.json`, and the commands `login` and `logout`. No key or token is tried on anything.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sessim_world::World;
use tokio::io::AsyncReadExt;

use super::install::{home, save};
use crate::exit::complain;
use crate::flags::Flags;
use crate::unimplemented;

const FILE: &str = "auth.json";
const UNCHECKED: &str = "Authentication is checked when you send a request.";

pub(super) enum Login {
    ApiKey(String),
    /// With the claims of its id token.
    Chatgpt(Value),
}

impl Login {
    /// The error says why the file holds no login.
    pub async fn read(world: &World) -> Result<Option<Self>, String> {
        let Ok(bytes) = world.fs().read(format!("{}/{FILE}", home(world))).await else { return Ok(None) };
        let stored: Value = serde_json::from_slice(&bytes).map_err(|error| error.to_string())?;
        Ok(Some(match stored["OPENAI_API_KEY"].as_str().filter(|_| stored["auth_mode"] != "chatgpt") {
            Some(key) => Self::ApiKey(key.to_owned()),
            None if stored["tokens"].is_null() => Self::Chatgpt(Value::Null),
            None => Self::Chatgpt(claims(&stored["tokens"]["id_token"]).ok_or("invalid credential JSON")?),
        }))
    }

    pub async fn find(world: &World) -> Option<Self> {
        Self::read(world).await.unwrap_or_default()
    }

    pub async fn store_key(world: &World, key: &str) -> io::Result<()> {
        save(world, FILE, &format!("{:#}", json!({ "auth_mode": "apikey", "OPENAI_API_KEY": key }))).await
    }

    /// Whether there was one.
    pub async fn remove(world: &World) -> bool {
        world.fs().remove_file(format!("{}/{FILE}", home(world))).await.is_ok()
    }
}

pub(super) fn claims(token: &Value) -> Option<Value> {
    let [_, claims, _] = Vec::from_iter(token.as_str()?.split('.'))[..] else { return None };
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(claims).ok()?).ok()
}

pub(super) async fn run(world: &World, flags: &Flags) -> io::Result<i32> {
    let (line, status) = match flags.command[..] {
        ["logout"] if Login::remove(world).await => ("Successfully logged out".to_owned(), 0),
        ["logout"] => ("Not logged in".to_owned(), 0),
        [_, "status"] => status(world).await,
        _ if flags.has("--api-key") => {
            let advice = "Pipe the key instead, e.g. `printenv OPENAI_API_KEY | codex login --with-api-key`.";
            (format!("The --api-key flag is no longer supported. {advice}"), 1)
        }
        _ if flags.has("--with-api-key") => {
            complain(world, "Reading API key from stdin...", 0).await;
            let mut key = String::new();
            world.stdin().read_to_string(&mut key).await?;
            if key.trim().is_empty() {
                return Ok(complain(world, "No API key provided via stdin.", 1).await);
            }
            Login::store_key(world, key.trim()).await?;
            (format!("API key saved. {UNCHECKED}"), 0)
        }
        _ => return Ok(unimplemented::refuse(world, "`codex login` with a ChatGPT account").await),
    };
    Ok(complain(world, &line, status).await)
}

async fn status(world: &World) -> (String, i32) {
    match Login::read(world).await {
        Ok(None) => ("Not logged in".to_owned(), 1),
        Ok(Some(Login::Chatgpt(_))) => ("Logged in using ChatGPT".to_owned(), 0),
        Ok(Some(Login::ApiKey(key))) => {
            let ends = (key.len() > 13).then(|| key.get(..8).zip(key.get(key.len() - 5..))).flatten();
            let (start, end) = ends.unwrap_or_default();
            (format!("API key configured - {start}***{end}\n{UNCHECKED}"), 0)
        }
        Err(cause) => {
            (format!("Error checking login status: failed to deserialize CLI auth from file: {cause}"), 1)
        }
    }
}
