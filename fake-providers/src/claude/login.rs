//! Who is signed in: `claude auth`, and the account in the answer to `initialize`.

use serde_json::{Value, json};
use sessim_world::World;

use super::settings::{config_folder, read_json};
use crate::json::{string, text};
use crate::turn::overlaid;

const FILE: &str = ".credentials.json";

#[derive(PartialEq)]
pub(super) enum Login {
    None,
    ApiKey,
    /// With the variable that holds it.
    Token(&'static str),
    /// With its plan, such as `max`.
    Subscription(String),
}

impl Login {
    pub async fn read(world: &World) -> Self {
        let is_set = |name: &&str| world.var(name).is_some_and(|value| !value.is_empty());
        if let Some(variable) = ["ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"].into_iter().find(is_set) {
            return Self::Token(variable);
        } else if is_set(&"ANTHROPIC_API_KEY") {
            return Self::ApiKey;
        }
        let stored = read_json(world, &config_folder(world).join(FILE)).await.unwrap_or_default();
        match &stored["claudeAiOauth"] {
            oauth if text(&oauth["accessToken"]).is_empty() => Self::None,
            oauth => Self::Subscription(string(&oauth["subscriptionType"])),
        }
    }

    /// Whether a plan's limits apply, which the real program then reports.
    pub fn has_limits(&self) -> bool {
        matches!(self, Self::Subscription(_) | Self::Token("CLAUDE_CODE_OAUTH_TOKEN"))
    }

    pub fn key_source(&self) -> &'static str {
        if *self == Self::ApiKey { "ANTHROPIC_API_KEY" } else { "none" }
    }

    pub fn account(&self) -> Value {
        let account = match self {
            Self::None => json!({ "tokenSource": "none" }),
            Self::ApiKey => json!({ "tokenSource": "none", "apiKeySource": self.key_source() }),
            Self::Token(variable) => json!({ "tokenSource": variable }),
            Self::Subscription(plan) => json!({ "subscriptionType": plan_title(plan) }),
        };
        overlaid(account, &json!({ "apiProvider": "firstParty" }))
    }

    /// What `auth status` prints.
    pub fn status(&self, world: &World, as_text: bool) -> String {
        let (method, line, more) = match self {
            Self::None => {
                ("none", "Not logged in. Run claude auth login to authenticate.".into(), Value::Null)
            }
            Self::ApiKey => (
                "api_key",
                format!("API key: {}", self.key_source()),
                json!({ "apiKeySource": self.key_source() }),
            ),
            Self::Token(variable) => ("oauth_token", format!("Auth token: {variable}"), Value::Null),
            Self::Subscription(plan) => (
                "claude.ai",
                format!("Login method: {} account", plan_title(plan)),
                json!({
                    "email": null, "orgId": null, "orgName": null, "subscriptionType": plan,
                    "storedClaudeAiLogin": true, "planTier": format!("{plan}_other"),
                }),
            ),
        };
        let folder = config_folder(world);
        let status = json!({
            "loggedIn": *self != Self::None, "authMethod": method, "apiProvider": "firstParty",
            "projectsDirectory": folder.join("projects").to_string_lossy(),
            "configDirectory": folder.to_string_lossy(), "loginExpiresAt": null,
        });
        if as_text { line } else { format!("{:#}", overlaid(status, &more)) }
    }
}

fn plan_title(plan: &str) -> String {
    format!("Claude {}", super::catalog::capitalized(plan))
}

/// Gives what `auth logout` prints.
pub(super) async fn log_out(world: &World) -> String {
    world.fs().remove_file(config_folder(world).join(FILE)).await.ok();
    "Successfully logged out from your Anthropic account.".into()
}
