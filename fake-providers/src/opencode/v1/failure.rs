//! What the server makes of a failed request to the model.

use std::time::Duration;

use serde_json::{Value, json};

use crate::model::{Api, Failure};

/// What the model server tells its clients to wait when the script names no time.
const USUAL_RETRY_AFTER: Duration = Duration::from_millis(10);

/// An error that holds one of these is tried again, whatever its status.
const PASSING: [&str; 22] = [
    "429",
    "500",
    "502",
    "503",
    "504",
    "524",
    "rate limit",
    "rate-limit",
    "rate_limit",
    "too many requests",
    "overloaded",
    "unavailable",
    "exhausted",
    "internal error",
    "internal_error",
    "server error",
    "server_error",
    "connection error",
    "network error",
    "request timed out",
    "try again later",
    "retry your request",
];

pub(super) enum Response {
    Compact,
    /// With the notice for the user, and the wait that the model asked for.
    Retry(String, Option<Duration>),
    GiveUp,
}

/// The error as the server reports it, and what it does next. `base_url` is the provider's, if the settings have one.
pub(super) fn assess(failure: &Failure, base_url: Option<&str>) -> (Value, Response) {
    let (body, message) = (Api::Chat.error_body(failure), &failure.message);
    let lowered = body.to_string().to_lowercase();
    let sounds_passing = PASSING.iter().any(|words| lowered.contains(words));
    let retry = |notice: &str, wait| Response::Retry(notice.to_owned(), wait);
    let (name, data, response) = match failure.status {
        None => {
            let message = "Connection reset by server";
            let metadata = json!({ "code": "ECONNRESET", "syscall": "", "message": failure.message });
            (
                "APIError",
                json!({ "message": message, "isRetryable": true, "metadata": metadata }),
                retry(message, None),
            )
        }
        Some(_) if failure.is_mid_stream => {
            let quoted = body["error"].to_string();
            let is_busy =
                ["exhausted", "unavailable"].iter().any(|word| quoted.to_lowercase().contains(word));
            let notice = if is_busy { "Provider is overloaded" } else { &quoted };
            let response = if sounds_passing { retry(notice, None) } else { Response::GiveUp };
            ("UnknownError", json!({ "message": quoted }), response)
        }
        Some(status) if failure.is_overflow || status == 413 => (
            "ContextOverflowError",
            json!({ "message": message, "responseBody": body.to_string() }),
            Response::Compact,
        ),
        Some(status) => {
            let (is_retryable, wait) = (matches!(status, 408 | 409 | 429 | 500..), failure.retry_after);
            let mut headers = json!({
                "content-length": body.to_string().len().to_string(), "content-type": "application/json",
                "retry-after-ms": wait.unwrap_or(USUAL_RETRY_AFTER).as_millis().to_string(),
            });
            if let Some(wait) = wait {
                headers["retry-after"] = json!(wait.as_millis().div_ceil(1000).to_string());
            }
            let url = format!("{}/chat/completions", base_url.unwrap_or("http://127.0.0.1/v1"));
            let data = json!({
                "message": message, "statusCode": status, "isRetryable": is_retryable, "responseHeaders": headers,
                "responseBody": body.to_string(), "metadata": { "url": url },
            });
            let notice = if message.contains("Overloaded") { "Provider is overloaded" } else { message };
            let wait = wait.or(Some(USUAL_RETRY_AFTER));
            (
                "APIError",
                data,
                if is_retryable || sounds_passing { retry(notice, wait) } else { Response::GiveUp },
            )
        }
    };
    (json!({ "name": name, "data": data }), response)
}
