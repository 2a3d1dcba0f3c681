//! What a Codex `auth.json` holds, and which of two is to be kept.

use crate::secrets::secrets_in;
use crate::text::without_bom;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use serde_json::Value;
use sessim_world::World;

pub(super) const TOKENS: [&str; 3] = ["id_token", "access_token", "refresh_token"];
const API_KEY: &str = "OPENAI_API_KEY";

/// Where a token may name its user, the surest first.
const USER_CLAIMS: [&str; 3] =
    ["/https:~1~1api.openai.com~1auth/chatgpt_user_id", "/https:~1~1api.openai.com~1auth/user_id", "/sub"];

/// It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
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
        let uses_tokens = filled(&self.0[API_KEY]).is_none()
            || self.0["auth_mode"].as_str().is_some_and(|mode| mode.starts_with("chatgpt"));
        let is_subscription = uses_tokens && TOKENS.iter().any(|name| self.token(name).is_some());
        self.token("account_id").filter(|_| is_subscription)
    }

    fn claim(&self, pointer: &str) -> Option<String> {
        TOKENS.iter().find_map(|name| {
            let payload = self.token(name)?.split('.').nth(1)?.trim_end_matches('=');
            let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload).ok()?).ok()?;
            filled(claims.pointer(pointer)?).map(str::to_owned)
        })
    }

    /// Whether both are subscriptions of one person. All members of a workspace have one account id.
    pub fn has_owner_of(&self, other: &Self) -> bool {
        let same_user = USER_CLAIMS.iter().find_map(|claim| Some(self.claim(claim)? == other.claim(claim)?));
        self.account().is_some() && self.account() == other.account() && same_user != Some(false)
    }

    fn refreshed(&self) -> Option<(Timestamp, &str)> {
        let text = self.0["last_refresh"].as_str()?;
        Some((text.parse().ok()?, text))
    }

    /// The merge rule: whether this, a sandbox's copy, is to be kept over the user's.
    pub fn supersedes(&self, local: &Self, world: &World) -> bool {
        if self.account().is_none() || local.account().is_none() {
            return false;
        }
        let (Some((time, text)), Some((local_time, local_text))) = (self.refreshed(), local.refreshed())
        else {
            return false;
        };
        if !self.has_owner_of(local) && !world.planted("copyback-ignores-account") {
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
