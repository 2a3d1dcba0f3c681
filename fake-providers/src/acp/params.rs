//! Refuses the parameters that the protocol's schema does.

use serde_json::Value;

use super::error::Error;
use crate::json::{items, text};

/// Each key is written `name`, which is a text, `name[]`, which is a list or null, or either with `?` if it
/// may be missing.
fn keys_of(method: &str) -> &'static str {
    match method {
        "authenticate" => "methodId",
        "session/new" => "cwd mcpServers[] additionalDirectories[]?",
        "session/load" => "sessionId cwd mcpServers[] additionalDirectories[]?",
        "session/resume" | "session/fork" => "sessionId cwd mcpServers[]? additionalDirectories[]?",
        "session/list" => "cwd? cursor?",
        "session/set_mode" => "sessionId modeId",
        "session/set_config_option" => "sessionId configId",
        "session/prompt" => "sessionId prompt[]",
        _ => "",
    }
}

/// `offers` tells whether the agent has one of the `promptCapabilities`.
pub(super) fn check(method: &str, params: &Value, offers: impl Fn(&str) -> bool) -> Result<(), Error> {
    let keys = keys_of(method);
    has(params, "", keys)?;
    let list = |key: &str| {
        items(&params[key]).iter().enumerate().filter({
            let is_taken = keys.contains(key);
            move |_| is_taken
        })
    };
    if list("additionalDirectories").any(|(_, path)| !text(path).starts_with('/')) {
        return Err(Error::params("additionalDirectories must be absolute paths"));
    }
    list("mcpServers").try_for_each(|(at, server)| check_server(server, &format!("mcpServers[{at}].")))?;
    list("prompt").try_for_each(|(at, block)| check_block(block, &format!("prompt[{at}]."), &offers))
}

fn check_server(server: &Value, place: &str) -> Result<(), Error> {
    let (keys, pairs) = match text(&server["type"]) {
        "http" | "sse" => ("name url headers[]", "headers"),
        "acp" => ("name serverId", ""),
        _ => ("name command args[] env[]", "env"),
    };
    has(server, place, keys)?;
    let mut pairs_given = items(&server[pairs]).iter().enumerate();
    pairs_given.try_for_each(|(at, pair)| has(pair, &format!("{place}{pairs}[{at}]."), "name value"))
}

fn check_block(block: &Value, place: &str, offers: impl Fn(&str) -> bool) -> Result<(), Error> {
    let capability = match text(&block["type"]) {
        "text" => return has(block, place, "text"),
        "resource_link" => return has(block, place, "name uri"),
        kind @ ("image" | "audio") => has(block, place, "data mimeType").map(|()| kind)?,
        "resource" => {
            let keys = if block["resource"].get("blob").is_some() { "uri blob" } else { "uri text" };
            has(&block["resource"], &format!("{place}resource."), keys).map(|()| "embeddedContext")?
        }
        _ => {
            return Err(Error::params(format!(
                "{place}type must be text, image, audio, resource or resource_link"
            )));
        }
    };
    match offers(capability) {
        true => Ok(()),
        false => Err(Error::params(format!("{place}type needs promptCapabilities.{capability}"))),
    }
}

fn has(map: &Value, place: &str, keys: &str) -> Result<(), Error> {
    for key in keys.split_whitespace() {
        let (name, is_list, is_optional) =
            (key.trim_end_matches(['[', ']', '?']), key.contains('['), key.ends_with('?'));
        let fits = match map.get(name) {
            None => is_optional,
            Some(Value::Null) => is_optional || is_list,
            Some(value) => {
                if is_list {
                    value.is_array()
                } else {
                    value.is_string()
                }
            }
        };
        if !fits {
            return Err(Error::params(format!(
                "{place}{name} must be {}",
                if is_list { "a list" } else { "a string" }
            )));
        }
    }
    Ok(())
}
