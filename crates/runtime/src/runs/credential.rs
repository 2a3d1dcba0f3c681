//! What a Codex `auth.json` holds, and which of two is to be kept.

use crate::secrets::secrets_in;
use crate::text::without_bom;
use jiff::Timestamp;
use serde_json::Value;
use sessim_world::World;

pub(super) const TOKENS: [&str; 3] = ["id_token", "access_token", "refresh_token"];
const API_KEY: &str = "OPENAI_API_KEY";

/// It has no `Debug`, so that it cannot end up in a log.
pub(super) struct Credential(Value);

fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

impl Credential {
    /// What is not JSON is simply unusable.
    pub fn parse(bytes: &[u8]) -> Self {
        Self(serde_json::from_slice(without_bom(bytes)).unwrap_or_default())
    }

    pub fn token(&self, name: &str) -> Option<&str> {
        filled(&self.0["tokens"][name])
    }

    /// The account, if this is a subscription.
    pub fn account(&self) -> Option<&str> {
        let is_subscription =
            filled(&self.0[API_KEY]).is_none() && TOKENS.iter().any(|name| self.token(name).is_some());
        self.token("account_id").filter(|_| is_subscription)
    }

    fn refreshed(&self) -> Option<(Timestamp, &str)> {
        let text = self.0["last_refresh"].as_str()?;
        Some((text.parse().ok()?, text))
    }

    /// The merge rule: whether this, a sandbox's copy, is to be kept over the user's.
    pub fn supersedes(&self, local: &Self, world: &World) -> bool {
        let (Some(account), Some(local_account)) = (self.account(), local.account()) else { return false };
        let (Some((time, text)), Some((local_time, local_text))) = (self.refreshed(), local.refreshed())
        else {
            return false;
        };
        if account != local_account && !world.planted("copyback-ignores-account") {
            return false;
        }
        if world.planted("refresh-compared-as-text") {
            return text > local_text;
        }
        time > local_time || (time == local_time && world.planted("copyback-on-tie"))
    }

    pub fn secrets(&self) -> Vec<String> {
        secrets_in("", &self.0)
    }
}

#[cfg(test)]
mod tests;
