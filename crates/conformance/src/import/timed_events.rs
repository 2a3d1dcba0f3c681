//! OpenCode's events, made ready for the fake server to emit.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::interposer::journal::Entry;

/// The events of sessions, each with the milliseconds since the one before.
/// The fake announces the server and the session itself.
pub(super) fn timed_events(entries: &[Entry]) -> impl Iterator<Item = (u64, &Value)> {
    let is_the_fakes = |event: &Value| {
        event["type"].as_str().is_none_or(|kind| kind.starts_with("server."))
            || (event["type"] == "session.created" && event["properties"]["info"]["parentID"].is_null())
    };
    let events = entries.iter().map(|entry| (entry.at, &entry.json["event"]));
    let mut clock = None;
    events.filter(move |(_, event)| !is_the_fakes(event)).map(move |(at, event)| {
        let before = clock.unwrap_or(at);
        clock = Some(at.max(before));
        (at.saturating_sub(before), event)
    })
}

/// The id of the first session that is not a subagent's.
pub(super) fn session(entries: &[Entry]) -> Option<&str> {
    let all = || entries.iter().map(|entry| &entry.json["event"]["properties"]);
    let children = all().map(|about| &about["info"]).filter(|info| info["parentID"].is_string());
    let children: BTreeSet<_> = children.filter_map(|info| info["id"].as_str()).collect();
    let named = all().flat_map(|about| [about, &about["info"], &about["part"]]);
    named.filter_map(|holder| holder["sessionID"].as_str()).find(|id| !children.contains(id))
}

/// The text of each user message of that session, by the message's id.
pub(super) fn prompts(entries: &[Entry]) -> BTreeMap<&str, String> {
    let all = || entries.iter().map(|entry| &entry.json["event"]["properties"]);
    let session = session(entries);
    let users = all().map(|about| &about["info"]).filter(|info| info["role"] == "user");
    let ids =
        users.filter(|info| info["sessionID"].as_str() == session).filter_map(|info| info["id"].as_str());
    let mut parts: BTreeMap<&str, BTreeMap<&str, &str>> = ids.map(|id| (id, BTreeMap::new())).collect();
    for part in all().map(|about| &about["part"]) {
        if let (Some(message), Some(text)) = (part["messageID"].as_str(), part["text"].as_str()) {
            parts.get_mut(message).map(|parts| parts.insert(part["id"].as_str().unwrap_or_default(), text));
        }
    }
    let texts = parts.into_iter().map(|(id, parts)| (id, Vec::from_iter(parts.into_values()).join("\n")));
    texts.filter(|(id, text)| id.starts_with("msg_") && !text.is_empty()).collect()
}
