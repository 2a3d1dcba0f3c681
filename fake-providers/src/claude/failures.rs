//! What the real program calls each failure of its model, and which of them it retries.

use serde_json::{Value, json};

use crate::model::{Api, Failure};

/// How a turn that failed is shown.
pub(super) struct Notice {
    pub words: String,
    /// The `error` of the `assistant` message.
    pub class: Option<&'static str>,
    pub stop_reason: &'static str,
    pub terminal_reason: &'static str,
    /// For both that message and the result.
    pub fields: Value,
}

impl Notice {
    pub fn new(words: impl Into<String>, class: &'static str) -> Self {
        let (stop_reason, terminal_reason) = ("stop_sequence", "api_error");
        Self { words: words.into(), class: Some(class), stop_reason, terminal_reason, fields: json!({}) }
    }

    fn with_code(mut self, code: &str) -> Self {
        self.fields["api_error"] = code.into();
        self
    }
}

/// Whether the same request may yet succeed.
pub(super) fn is_passing(failure: &Failure) -> bool {
    matches!(failure.status, None | Some(401 | 408 | 409 | 429 | 500..))
}

pub(super) fn class_of_retry(failure: &Failure) -> &'static str {
    match failure.status {
        None => "unknown",
        Some(401) => "authentication_failed",
        Some(429) => "rate_limit",
        Some(529) => "overloaded",
        Some(_) => "server_error",
    }
}

pub(super) fn of(failure: &Failure, model: &str) -> Notice {
    let Some(status) = failure.status else {
        return Notice::new("API Error: Connection dropped (ECONNRESET).", "server_error")
            .with_code("connection_failed");
    };
    let quoted = format!("API Error: {status} {}", failure.message);
    let mut notice = match status {
        _ if failure.is_overflow => Notice {
            terminal_reason: "prompt_too_long",
            ..Notice::new("Prompt is too long", "invalid_request")
        },
        401 => Notice::new(format!("Failed to authenticate. {quoted}"), "authentication_failed"),
        403 => Notice::new(quoted, "authentication_failed").with_code("request_forbidden"),
        404 => Notice::new(
            format!(
                "There's an issue with the selected model ({model}). It may not exist or you may not have access to it."
            ),
            "model_not_found",
        ),
        413 => Notice {
            terminal_reason: "image_error",
            ..Notice::new("Request too large (max 32MB).", "invalid_request").with_code("request_too_large")
        },
        429 => Notice::new(format!("API Error: Request rejected (429) · {}", failure.message), "rate_limit"),
        500.. => {
            Notice::new(format!("{quoted}. This is a server-side issue, usually temporary."), "server_error")
        }
        _ => Notice::new(quoted, "unknown"),
    };
    notice.fields["api_error_status"] = status.into();
    notice.fields["api_error_type"] = Api::Messages.error_body(failure)["error"]["type"].take();
    notice
}

pub(super) fn incomplete(is_cut: bool) -> Notice {
    let notice = |cause| {
        Notice::new(
            format!("API Error: {cause} mid-response. The response above may be incomplete."),
            "server_error",
        )
    };
    if is_cut { notice("Connection lost").with_code("connection_failed") } else { notice("Server error") }
}

pub(super) fn signed_out() -> Notice {
    Notice::new("Not logged in · Please run /login", "authentication_failed").with_code("no_credential")
}

pub(super) fn at_output_limit() -> Notice {
    let words = "API Error: Claude's response exceeded the 128000 output token maximum.";
    Notice::new(words, "max_output_tokens").with_code("max_output_tokens")
}

pub(super) fn refused(model_title: &str, message_id: &str) -> Notice {
    let what = if model_title.starts_with("Haiku") {
        " can't help with this"
    } else {
        "'s safeguards flagged this message"
    };
    let words = format!("API Error: {model_title}{what}.\n\nMessage ID: {message_id}");
    Notice { stop_reason: "refusal", ..Notice::new(words, "invalid_request") }
}

pub(super) fn malformed_call() -> Notice {
    const CODE: &str = "malformed_tool_use_exhausted";
    let notice =
        Notice::new("The model's tool call could not be parsed (retry also failed).", "").with_code(CODE);
    Notice { class: None, terminal_reason: CODE, ..notice }
}
