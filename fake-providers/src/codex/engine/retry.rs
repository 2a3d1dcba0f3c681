//! What Codex does when a request to its model fails, and the errors that it then shows.
//!
//! It tries a request again in silence, up to `request_max_retries` times. When those are used up, or the stream
//! breaks, it announces a retry and begins anew, up to `stream_max_retries` times.

use std::time::Duration;

use serde_json::{Value, json};

use super::detail::Detail;
use crate::codex::config::Config;
use crate::model::{Api, Failure};

/// Stands for Codex's backoff, which begins at 200 ms and doubles.
const PAUSE: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq)]
enum Cure {
    None,
    Announced,
    SilentFirst,
}

pub(super) struct Trouble {
    message: String,
    /// `codexErrorInfo`.
    class: Value,
    /// The HTTP status that a notice of a retry names.
    status: Option<u16>,
    cure: Cure,
    pause: Option<Duration>,
}

impl Trouble {
    pub fn fatal(message: impl Into<String>) -> Self {
        Self { message: message.into(), class: json!("other"), status: None, cure: Cure::None, pause: None }
    }

    pub fn broken_stream(cause: &str) -> Self {
        Self {
            cure: Cure::Announced,
            ..Self::fatal(format!("stream disconnected before completion: {cause}"))
        }
    }

    pub fn of(failure: &Failure, config: &Config) -> Self {
        let classed = |class: Value, cure, message: &str| Self {
            class,
            cure,
            pause: failure.retry_after,
            ..Self::fatal(message)
        };
        let Some(status) = failure.status else {
            return Self::broken_stream("Transport error: network error: error decoding response body");
        };
        let phrase = hyper::StatusCode::from_u16(status).map_or(status.to_string(), |it| it.to_string());
        let about = |class: &str| json!({ class: { "httpStatusCode": status } });
        match status {
            _ if failure.is_overflow => {
                let message = "Codex ran out of room in the model's context window. \
                    Start a new thread or clear earlier history before retrying.";
                classed(json!("contextWindowExceeded"), Cure::None, message)
            }
            429 if failure.is_mid_stream => classed(
                json!("rateLimitExceeded"),
                Cure::Announced,
                &format!("rate limit exceeded: {}", failure.message),
            ),
            400 | 402..500 if failure.is_mid_stream => Self::fatal(&failure.message),
            _ if failure.is_mid_stream => Self::broken_stream(&failure.message),
            400 => Self::fatal(Api::Responses.error_body(failure).to_string()),
            429 => {
                let cure = if failure.retry_after.is_some() { Cure::Announced } else { Cure::None };
                let message = format!("exceeded retry limit, last status: {phrase}");
                Self {
                    status: Some(status),
                    ..classed(about("responseTooManyFailedAttempts"), cure, &message)
                }
            }
            500 => {
                let message = "We’re currently experiencing high demand, which may cause temporary errors.";
                classed(json!("internalServerError"), Cure::SilentFirst, message)
            }
            _ => {
                let url = config.provider()["base_url"].as_str().unwrap_or("https://api.openai.com/v1");
                let message =
                    format!("unexpected status {phrase}: {}, url: {url}/responses", failure.message);
                let cure = if status > 500 { Cure::SilentFirst } else { Cure::Announced };
                Self { status: Some(status), ..classed(about("httpConnectionFailed"), cure, &message) }
            }
        }
    }
}

pub(super) enum Verdict {
    Retry { after: Duration, notice: Option<Value> },
    GiveUp(Value),
}

/// The retries of one reply so far.
#[derive(Default)]
pub(super) struct Retries {
    silent: u64,
    announced: u64,
}

impl Retries {
    pub fn judge(&mut self, trouble: Trouble, config: &Config, detail: Detail) -> Verdict {
        let limit = |key: &str, default| config.provider()[key].as_u64().unwrap_or(default).min(100);
        let announced_max = limit("stream_max_retries", 5);
        if trouble.cure == Cure::SilentFirst && self.silent < limit("request_max_retries", 4) {
            self.silent += 1;
            return Verdict::Retry { after: trouble.pause.unwrap_or_default(), notice: None };
        }
        if trouble.cure == Cure::None || self.announced == announced_max {
            return Verdict::GiveUp(turn_error(&trouble.message, trouble.class, None, detail));
        }
        *self = Self { silent: 0, announced: self.announced + 1 };
        let class = json!({ "responseStreamDisconnected": { "httpStatusCode": trouble.status } });
        let message = format!("Reconnecting... {}/{announced_max}", self.announced);
        let notice = Some(turn_error(&message, class, Some(&trouble.message), detail));
        Verdict::Retry { after: trouble.pause.unwrap_or(PAUSE), notice }
    }
}

pub(super) fn turn_error(message: &str, class: Value, details: Option<&str>, detail: Detail) -> Value {
    let error = json!({ "message": message, "codexErrorInfo": class, "additionalDetails": details });
    detail.with(error, || json!({ "misalignment": null }))
}
