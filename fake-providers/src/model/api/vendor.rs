//! What each vendor's APIs share: their errors and their list of models.

use serde_json::{Value, json};

use crate::json::text;
use crate::model::talk::Failure;

/// The models that are listed. Any other name works too.
const MODELS: [&str; 2] = ["fake-model", "other-model"];

/// A status, and its name for OpenAI (type and code), Anthropic and Google.
const ERRORS: [(u16, &str, Option<&str>, &str, &str); 11] = [
    (400, "invalid_request_error", None, "invalid_request_error", "INVALID_ARGUMENT"),
    (401, "invalid_request_error", Some("invalid_api_key"), "authentication_error", "UNAUTHENTICATED"),
    (402, "invalid_request_error", None, "billing_error", "FAILED_PRECONDITION"),
    (403, "invalid_request_error", None, "permission_error", "PERMISSION_DENIED"),
    (404, "invalid_request_error", None, "not_found_error", "NOT_FOUND"),
    (413, "invalid_request_error", None, "request_too_large", "INVALID_ARGUMENT"),
    (429, "requests", Some("rate_limit_exceeded"), "rate_limit_error", "RESOURCE_EXHAUSTED"),
    (500, "server_error", None, "api_error", "INTERNAL"),
    (503, "server_error", None, "api_error", "UNAVAILABLE"),
    (504, "server_error", None, "timeout_error", "DEADLINE_EXCEEDED"),
    (529, "server_error", None, "overloaded_error", "UNAVAILABLE"),
];
const OVERFLOW_CODE: &str = "context_length_exceeded";

#[derive(Clone, Copy, PartialEq)]
pub(in crate::model) enum Vendor {
    OpenAi,
    Anthropic,
    Google,
}

impl Vendor {
    pub fn error_body(self, failure: &Failure) -> Value {
        let (status, message) = (failure.status.unwrap_or(500), &failure.message);
        let named = |status: u16| ERRORS.into_iter().find(|names| names.0 == status);
        let (_, kind, code, anthropic, google) =
            named(status).or(named(status / 100 * 100)).unwrap_or(ERRORS[0]);
        match self {
            Self::OpenAi => {
                let code = if failure.is_overflow { Some(OVERFLOW_CODE) } else { code };
                json!({ "error": { "message": message, "type": kind, "param": null, "code": code } })
            }
            Self::Anthropic => json!({ "type": "error", "error": { "type": anthropic, "message": message } }),
            Self::Google => {
                let mut error = json!({ "code": status, "message": message, "status": google });
                if let Some(delay) = failure.retry_after {
                    let (kind, delay) = ("type.googleapis.com/google.rpc.RetryInfo", delay.as_secs_f64());
                    error["details"] = json!([{ "@type": kind, "retryDelay": format!("{delay}s") }]);
                }
                json!({ "error": error })
            }
        }
    }

    pub fn models(self) -> Value {
        let models = MODELS.map(|name| self.model(name));
        match self {
            Self::OpenAi => json!({ "object": "list", "data": models }),
            Self::Anthropic => {
                json!({ "data": models, "has_more": false, "first_id": MODELS[0], "last_id": MODELS[1] })
            }
            Self::Google => json!({ "models": models }),
        }
    }

    pub fn model(self, name: &str) -> Value {
        match self {
            Self::OpenAi => json!({ "id": name, "object": "model", "created": 0, "owned_by": "sessim" }),
            Self::Anthropic => {
                json!({ "id": name, "type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z" })
            }
            Self::Google => json!({
                "name": format!("models/{name}"), "displayName": name, "inputTokenLimit": 200_000,
                "outputTokenLimit": 32_000, "supportedGenerationMethods": ["generateContent", "countTokens"],
            }),
        }
    }
}

/// Reads the `error` of a body or an event, as OpenAI or Anthropic writes it.
pub(in crate::model) fn read_error(error: &Value) -> Failure {
    let code = error["code"].as_str();
    let named =
        ERRORS.into_iter().find(|names| (code.is_some() && names.2 == code) || error["type"] == names.3);
    let message = error["message"].as_str().unwrap_or("the model refused the request");
    let is_overflow =
        code == Some(OVERFLOW_CODE) || text(&error["message"]).starts_with("prompt is too long");
    let status = match code {
        Some(OVERFLOW_CODE | "invalid_prompt") => 400,
        Some("invalid_api_key") => 401,
        _ => named.map_or(500, |names| names.0),
    };
    Failure { is_overflow, ..Failure::refused(status, message) }
}
