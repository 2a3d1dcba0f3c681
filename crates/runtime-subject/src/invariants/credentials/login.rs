//! The merge rule, worked out from its statement alone.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use serde_json::Value;
use std::fmt;

pub(super) enum Login {
    ApiKey,
    Subscription { account: String, user: Option<String>, refreshed: Option<Timestamp> },
    Unusable,
}

fn text_at<'a>(json: &'a Value, pointer: &str) -> Option<&'a str> {
    json.pointer(pointer)?.as_str().filter(|text| text.chars().any(|c| !c.is_whitespace()))
}

fn json(bytes: &[u8]) -> Value {
    serde_json::from_str(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}')).unwrap_or_default()
}

const KEY: &str = "/OPENAI_API_KEY";
const TOKENS: [&str; 3] = ["/tokens/id_token", "/tokens/access_token", "/tokens/refresh_token"];

pub(super) fn secrets(bytes: &[u8]) -> Vec<String> {
    let json = json(bytes);
    let others =
        [KEY, "/personal_access_token", "/agent_identity/agent_private_key", "/bedrock_api_key/api_key"];
    TOKENS.iter().chain(&others).filter_map(|pointer| Some(text_at(&json, pointer)?.to_owned())).collect()
}

pub(super) fn tokens(bytes: &[u8]) -> Vec<String> {
    let json = json(bytes);
    TOKENS.iter().filter_map(|pointer| Some(text_at(&json, pointer)?.to_owned())).collect()
}

pub(super) fn refresh_token(bytes: &[u8]) -> Option<String> {
    text_at(&json(bytes), TOKENS[2]).map(str::to_owned)
}

/// The subject of the id token, if that is a JWT.
fn user_of(login: &Value) -> Option<String> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(text_at(login, TOKENS[0])?.split('.').nth(1)?).ok()?;
    let claims = json(&claims);
    text_at(&claims, "/https:~1~1api.openai.com~1auth/chatgpt_user_id")
        .or(text_at(&claims, "/sub"))
        .map(str::to_owned)
}

impl Login {
    pub fn of(bytes: Option<&[u8]>) -> Self {
        let json = json(bytes.unwrap_or_default());
        let has_token = TOKENS.iter().any(|pointer| text_at(&json, pointer).is_some());
        let key = text_at(&json, KEY)
            .filter(|_| !matches!(text_at(&json, "/auth_mode"), Some("chatgpt" | "chatgptAuthTokens")));
        match (key, text_at(&json, "/tokens/account_id")) {
            (Some(_), _) => Self::ApiKey,
            (None, Some(account)) if has_token => Self::Subscription {
                account: account.to_owned(),
                user: user_of(&json),
                refreshed: text_at(&json, "/last_refresh").and_then(|text| text.parse().ok()),
            },
            _ => Self::Unusable,
        }
    }

    pub fn has_owner_of(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Subscription { account, user, .. },
                Self::Subscription { account: held, user: holder, .. },
            ) => account == held && (user.is_none() || holder.is_none() || user == holder),
            _ => false,
        }
    }

    /// Why this may not take the place of `old`, if it may not.
    pub fn objection(&self, old: &Self) -> Option<&'static str> {
        let (
            Self::Subscription { account, user, refreshed },
            Self::Subscription { account: held, user: holder, refreshed: before },
        ) = (self, old)
        else {
            return Some("they are not both subscriptions");
        };
        match refreshed.zip(*before).map(|(new, old)| new.cmp(&old)) {
            _ if account != held => Some("it belongs to another account"),
            _ if user.is_some() && holder.is_some() && user != holder => Some("it belongs to another user"),
            None => Some("their refresh times cannot be compared"),
            Some(std::cmp::Ordering::Less) => Some("it is older, so its refresh token has been spent"),
            Some(std::cmp::Ordering::Equal) => Some("it is no newer"),
            Some(std::cmp::Ordering::Greater) => None,
        }
    }
}

impl fmt::Display for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ApiKey => f.write_str("an API key"),
            Self::Subscription { account, refreshed: Some(time), .. } => {
                write!(f, "{account}'s login of {time}")
            }
            Self::Subscription { account, refreshed: None, .. } => write!(f, "{account}'s undated login"),
            Self::Unusable => f.write_str("no usable credential"),
        }
    }
}
