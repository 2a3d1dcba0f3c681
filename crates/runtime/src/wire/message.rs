//! The messages of JSON-RPC, as Codex writes them: with no `jsonrpc` field.

use crate::json::parse_json;
use crate::secrets::{redact, redact_all};
use crate::text::without_bom;
use serde_json::{Map, Value};

#[derive(Debug, PartialEq)]
pub(crate) enum Message {
    /// The id may be a string or a number, and must go back as it came.
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    Reply {
        id: Value,
        /// An error is the peer's reason for refusing the request.
        outcome: Result<Value, String>,
    },
}

impl Message {
    pub fn parse(line: &[u8]) -> Option<Self> {
        let line = without_bom(line);
        let mut fields: Map<String, Value> = parse_json(line).ok()?;
        let params = fields.remove("params").unwrap_or_default();
        Some(match (fields.remove("id"), fields.remove("method")) {
            (None | Some(Value::Null), Some(Value::String(method))) => Self::Notification { method, params },
            (Some(id), Some(Value::String(method))) => Self::Request { id, method, params },
            (Some(id), None) => {
                let outcome = match fields.remove("error").filter(|error| !error.is_null()) {
                    Some(error) => {
                        Err(error["message"].as_str().map_or_else(|| error.to_string(), str::to_owned))
                    }
                    None => Ok(fields.remove("result")?),
                };
                Self::Reply { id, outcome }
            }
            _ => return None,
        })
    }

    pub fn is_request(&self) -> bool {
        matches!(self, Self::Request { .. })
    }

    /// A provider quotes a key that was refused, and its errors become ours.
    pub fn redact_errors(&mut self, secrets: &[String]) {
        match self {
            Self::Reply { outcome: Err(refusal), .. } => *refusal = redact(refusal, secrets),
            Self::Notification { params, .. } => {
                params.get_mut("error").into_iter().for_each(|error| redact_all(error, secrets));
                let of_turn = params.get_mut("turn").and_then(|turn| turn.get_mut("error"));
                of_turn.into_iter().for_each(|error| redact_all(error, secrets));
            }
            _ => {}
        }
    }

    /// The message that ends a line which starts with noise, such as a terminal escape sequence.
    pub fn salvage(line: &[u8]) -> Option<Self> {
        // Each try may read the whole line, so their number is bounded.
        const TRIES: usize = 8;
        memchr::memchr_iter(b'{', line).take(TRIES).find_map(|at| Self::parse(&line[at..]))
    }
}

/// Whether a line begins as a frame does and is not JSON, so that a message may have been lost.
pub(super) fn is_broken_frame(line: &[u8]) -> bool {
    let line = without_bom(line).trim_ascii();
    line.starts_with(b"{") && parse_json::<Value>(line).is_err()
}

/// The start of a line, safe to put in an error or a log.
pub(super) fn excerpt(line: &[u8], secrets: &[String]) -> String {
    const SHOWN: usize = 200;
    let longest = secrets.iter().map(String::len).max().unwrap_or(0);
    let text = redact(&String::from_utf8_lossy(&line[..line.len().min(SHOWN * (1 + longest))]), secrets);
    let shown = &text[..text.floor_char_boundary(SHOWN)];
    format!("{shown:?}{}", if line.len() > SHOWN { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_request_keeps_its_id_and_text_behind_any_noise(
            id in prop_oneof![any::<i64>().prop_map(Value::from), "[0-9a-f-]{1,8}".prop_map(Value::from)],
            text in any::<String>(),
            noise in "[^{\n]{0,12}(\\{[a-z]{1,3}){0,3}",
        ) {
            let frame = json!({ "id": id, "method": "m", "params": text }).to_string();
            let request = Some(Message::Request { id, method: "m".into(), params: text.into() });
            prop_assert_eq!(&Message::parse(frame.as_bytes()), &request);
            prop_assert_eq!(Message::salvage((noise + &frame).as_bytes()), request);
        }
    }

    #[test]
    fn json_that_is_no_message_is_refused() {
        for line in ["1", "[]", "{}", r#"{"id":1}"#, r#"{"method":7}"#, r#"{"id":1,"result":{}} x"#] {
            assert_eq!(Message::parse(line.as_bytes()), None, "{line}");
        }
        assert_eq!(Message::parse(b"{\"method\":\"\xff\"}"), None);
    }
}
