//! The calls that describe the server and its settings.

use serde_json::{Map, Value, json};

use super::agents::Agent;
use super::prompt::BUILT_IN_COMMANDS;
use super::server::{Server, VERSION};
use super::tool_calls::TOOLS;
use crate::json::{items, text};
use crate::opencode::call::openapi_paths;
use crate::opencode::machine::copy;
use crate::opencode::providers::Provider;
use crate::turn::overlaid;

pub(super) const OPERATIONS: &str = include_str!("operations.txt");

impl Server {
    /// The answer to a GET of this path, if it is one of these.
    pub fn listing(&self, path: &[&str]) -> Option<Value> {
        let (here, settings) = (&self.core.here, &self.core.settings);
        let project = || {
            let time = json!({ "created": self.core.now, "updated": self.core.now });
            json!({ "id": "global", "worktree": here.worktree, "time": time, "sandboxes": [] })
        };
        Some(match path {
            ["doc"] => document(),
            ["global", "health"] => json!({ "healthy": true, "version": VERSION }),
            ["config"] => {
                let user = settings.variable("USER").unwrap_or("unknown");
                overlaid(
                    json!({ "command": {}, "plugin": [], "username": user, "mode": {}, "agent": {} }),
                    &here.config,
                )
            }
            ["config", "providers"] | ["provider"] => {
                let providers = self.core.providers();
                let newest = |it: &Provider| Some((it.id.clone(), json!(it.models.keys().max()?)));
                let default = Map::from_iter(providers.iter().filter_map(newest));
                let (all, ids) =
                    (Value::from_iter(providers.iter().map(provider)), providers.iter().map(|it| &it.id));
                match path {
                    ["provider"] => {
                        json!({ "all": all, "default": default, "connected": Vec::from_iter(ids) })
                    }
                    _ => json!({ "providers": all, "default": default }),
                }
            }
            ["agent"] => Agent::all(&here.config).iter().map(Agent::to_json).collect(),
            ["command"] => {
                let built_in = BUILT_IN_COMMANDS.map(|name| (name, &Value::Null));
                let own = here.config["command"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, it)| (name.as_str(), it));
                let command = |(name, entry): (&str, &Value)| {
                    let mut command =
                        json!({ "name": name, "source": "command", "template": "", "hints": [] });
                    copy(&["description", "agent", "model", "template"], entry, &mut command);
                    command
                };
                built_in.into_iter().chain(own).map(command).collect()
            }
            ["path"] => {
                let home = settings.variable("HOME").unwrap_or_default();
                let state =
                    settings.variable("XDG_STATE_HOME").map_or(format!("{home}/.local/state"), str::to_owned);
                json!({
                    "home": home, "state": format!("{state}/opencode"), "config": settings.config_folder,
                    "worktree": here.worktree, "directory": here.directory,
                })
            }
            ["project"] => json!([project()]),
            ["project", "current"] => project(),
            ["experimental", "tool", "ids"] => TOOLS.iter().map(|(name, _)| *name).collect(),
            ["mcp"] if here.config["mcp"].as_object().is_none_or(Map::is_empty) => json!({}),
            ["provider", "auth"] => json!({}),
            ["lsp" | "formatter" | "skill" | "pty"] => json!([]),
            ["vcs"] => json!({ "branch": null, "default_branch": null }),
            _ => return None,
        })
    }
}

fn provider(provider: &Provider) -> Value {
    let models = provider.models.iter().map(|(id, entry)| (id.clone(), model(provider, id, entry)));
    json!({
        "id": provider.id, "name": provider.name, "source": provider.source, "env": Vec::from_iter(provider.variable),
        "options": overlaid(json!({}), &provider.config["options"]), "models": Map::from_iter(models),
    })
}

pub(super) fn model(provider: &Provider, id: &str, entry: &Value) -> Value {
    let media = |side: &str| {
        let has = |kind: &str| items(&entry["modalities"][side]).iter().any(|listed| listed == kind);
        json!({ "text": true, "audio": has("audio"), "image": has("image"), "video": has("video"), "pdf": has("pdf") })
    };
    let package = provider.config["npm"].as_str().unwrap_or("@ai-sdk/openai-compatible");
    json!({
        "id": id, "providerID": provider.id, "api": { "id": id, "url": text(&provider.config["api"]), "npm": package },
        "name": entry["name"].as_str().unwrap_or(id), "family": text(&entry["family"]),
        "capabilities": {
            "temperature": entry["temperature"] == true, "reasoning": entry["reasoning"] == true,
            "attachment": entry["attachment"] == true, "toolcall": entry["tool_call"] != false,
            "input": media("input"), "output": media("output"), "interleaved": false,
        },
        "cost": { "input": 0, "output": 0, "cache": { "read": 0, "write": 0 } },
        "limit": overlaid(json!({ "context": 0, "output": 0 }), &entry["limit"]),
        "status": "active", "options": {}, "headers": {}, "release_date": "", "variants": {},
    })
}

/// The fake's own OpenAPI document. It lists the real operations, and has schemas only for the main events.
fn document() -> Value {
    let event = |(kind, subject, keys): (&str, &str, &[&str])| {
        let properties =
            json!({ "required": ["sessionID", subject], "properties": { subject: { "required": keys } } });
        json!({ "required": ["id", "type"], "properties": { "type": { "const": kind }, "properties": properties } })
    };
    let events: [(&str, &str, &[&str]); 4] = [
        ("session.created", "info", &["id", "title", "directory", "time"]),
        ("session.status", "status", &["type"]),
        ("message.updated", "info", &["id", "sessionID", "role", "time"]),
        ("message.part.updated", "part", &["id", "sessionID", "messageID", "type"]),
    ];
    let mut paths = openapi_paths(OPERATIONS);
    let content = json!({ "text/event-stream": { "schema": { "anyOf": events.map(event) } } });
    paths["/event"]["get"]["responses"]["200"] = json!({ "description": "Event stream", "content": content });
    json!({ "openapi": "3.1.0", "info": { "title": "sessim's fake of opencode", "version": VERSION }, "paths": paths })
}
