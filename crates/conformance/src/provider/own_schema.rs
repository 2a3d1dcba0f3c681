//! The schema that a provider publishes itself. Ours are of one version of one program, so another version or
//! a fork may differ from them and still keep every promise that it makes.

use std::time::Duration;

use serde_json::{Map, Value, json};
use sessim_fakes::http;
use sessim_harness::extend::Stage;

use super::context::CheckContext;
use super::schema::Schemas;
use super::{Protocol, opencode};

/// OpenCode's document and Codex's schema each have about 1 MB.
const SIZE_MAX: usize = 16 << 20;

/// The OpenAPI document of the server at `url`.
pub(super) async fn of_opencode(stage: &Stage, context: &CheckContext, url: &str) -> Option<Schemas> {
    let is_first = context.protocol == Protocol::Opencode;
    let address = format!("{url}{}", if is_first { "/doc" } else { "/openapi.json" });
    let authorization = opencode::authorization(context.protocol, &context.sandbox.env);
    let headers = Vec::from_iter(authorization.iter().map(|value| ("authorization", value.as_str())));
    let fetch = async {
        let mut response = http::send(&stage.world, "GET", &address, &headers, String::new()).await.ok()?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.ok().filter(|_| bytes.len() <= SIZE_MAX)? {
            bytes.extend(chunk);
        }
        from_openapi(&serde_json::from_slice(&bytes).ok()?, is_first)
    };
    stage.world.timeout_at(stage.world.now() + stage.patience(), fetch).await.ok()?
}

/// What `COMMAND generate-json-schema` writes. This ends the provider that is running.
pub(super) async fn of_codex(stage: &Stage, context: &CheckContext, limit: Duration) -> Option<Schemas> {
    let folder = stage.machine.root().join("schema");
    let arguments = ["generate-json-schema", "--out", folder.to_str()?].map(str::to_owned);
    let process = context.start(stage, arguments.into()).await.ok()?;
    stage.close(process).ok();
    stage.ended(process, limit).await;
    let file = folder.join("codex_app_server_protocol.schemas.json");
    file.metadata().ok().filter(|found| found.is_file() && found.len() <= SIZE_MAX as u64)?;
    from_codex(&serde_json::from_slice(&std::fs::read(file).ok()?).ok()?)
}

/// The document of OpenCode 2 describes no events. One that describes too little is of no use.
fn from_openapi(document: &Value, needs_events: bool) -> Option<Schemas> {
    let mut messages = Map::new();
    let stream = &document["paths"]["/event"]["get"]["responses"]["200"]["content"]["text/event-stream"];
    for event in variants(document, &stream["schema"]) {
        messages.extend(tag(document, event, "type").map(|kind| (format!("{kind} event"), event.clone())));
    }
    if needs_events && messages.is_empty() {
        return None;
    }
    for (path, operations) in entries(&document["paths"]) {
        let parts = path.split('/').map(|part| if part.starts_with('{') { "*" } else { part });
        let path = Vec::from_iter(parts).join("/");
        for (method, operation) in entries(operations) {
            for (status, response) in entries(&operation["responses"]) {
                let body = resolve(document, response)["content"]["application/json"].get("schema");
                messages.extend(
                    body.map(|body| (format!("{} {path} {status}", method.to_uppercase()), body.clone())),
                );
            }
        }
    }
    let definitions = entries(&document["components"]["schemas"]);
    (!messages.is_empty()).then(|| gather("its own OpenAPI document", messages, definitions))
}

fn from_codex(document: &Value) -> Option<Schemas> {
    let (definitions, mut messages) = (&document["definitions"], Map::new());
    for union in ["ClientRequest", "ServerRequest", "ServerNotification"] {
        for message in variants(document, definitions.get(union)?) {
            let (method, params) = (tag(document, message, "method")?, message["properties"].get("params"));
            if union != "ClientRequest" {
                messages.extend(params.map(|params| (format!("{method} params"), params.clone())));
            } else if let Some(name) = params.and_then(|params| params["$ref"].as_str()) {
                let result = json!({ "$ref": name.replace("Params", "Response") });
                if !resolve(document, &result).is_null() {
                    messages.insert(format!("{method} result"), result);
                }
            }
        }
    }
    messages.insert("error".to_owned(), json!({ "$ref": "#/definitions/JSONRPCErrorError" }));
    let later =
        Map::from_iter(entries(&definitions["v2"]).map(|(name, it)| (format!("v2.{name}"), it.clone())));
    let first = entries(definitions).filter(|(name, _)| *name != "v2");
    Some(gather("the schema that it generates", messages, first.chain(&later)))
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

fn resolve<'a>(document: &'a Value, schema: &'a Value) -> &'a Value {
    let target = |name: &str| document.pointer(name.trim_start_matches('#')).unwrap_or(&Value::Null);
    schema["$ref"].as_str().map_or(schema, target)
}

fn variants<'a>(document: &'a Value, union: &'a Value) -> impl Iterator<Item = &'a Value> {
    let union = resolve(document, union);
    union["anyOf"].as_array().or(union["oneOf"].as_array()).into_iter().flatten()
}

/// The one value that `key` can have in this variant of a union.
fn tag<'a>(document: &'a Value, variant: &'a Value, key: &str) -> Option<&'a str> {
    let field = &resolve(document, variant)["properties"][key];
    field["const"].as_str().or(field["enum"][0].as_str())
}

fn gather<'a>(
    source: &str,
    mut messages: Map<String, Value>,
    definitions: impl Iterator<Item = (&'a String, &'a Value)>,
) -> Schemas {
    let mut definitions = Map::from_iter(definitions.map(|(name, schema)| (name.clone(), schema.clone())));
    messages.values_mut().chain(definitions.values_mut()).for_each(localise);
    Schemas::own(source, messages, definitions)
}

/// Points every reference into `$defs`, so that none leads outside the document.
fn localise(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(localise),
        Value::Object(keys) => {
            keys.retain(|key, value| !(matches!(key.as_str(), "$schema" | "$id") && value.is_string()));
            if let Some(Value::String(name)) = keys.get_mut("$ref") {
                let bare =
                    name.trim_start_matches("#/definitions/").trim_start_matches("#/components/schemas/");
                *name = format!("#/$defs/{}", bare.replace('/', "."));
            }
            keys.values_mut().for_each(localise);
        }
        _ => {}
    }
}
