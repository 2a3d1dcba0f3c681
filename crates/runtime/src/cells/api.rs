//! The requests that run cells, and their replies.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Settings;
use super::client::Client;
use super::wire::{self, Item, Response, ToolKind, ToolName, Waited};
use crate::router::{Named, Span};
use crate::{Context, Result, Router};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Execute {
    session: String,
    source: String,
    /// Names the model's call in the cell's notices.
    #[serde(default)]
    call_id: String,
    #[serde(default)]
    tools: Vec<Tool>,
    yield_time: Option<Span>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tool {
    name: String,
    #[serde(default)]
    kind: ToolKind,
    #[serde(default)]
    description: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wait {
    session: String,
    cell: CellId,
    yield_time: Option<Span>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Terminate {
    session: String,
    cell: CellId,
}

/// Ids are text, but they look like numbers, so a number is taken too.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a cell id")]
enum CellId {
    Text(String),
    Number(u64),
}

impl From<CellId> for String {
    fn from(id: CellId) -> Self {
        match id {
            CellId::Text(text) => text,
            CellId::Number(number) => number.to_string(),
        }
    }
}

pub(crate) fn parameters(parameters: &mut impl crate::Parameters) {
    parameters.are::<Execute>(&["cell-execute"]);
    parameters.are::<Wait>(&["cell-wait"]);
    parameters.are::<Terminate>(&["cell-terminate"]);
    parameters.are::<Named>(&["cell-shutdown"]);
}

pub(crate) fn install(context: &Context, router: &mut Router) -> Result<()> {
    let mut settings: Settings = context.settings.section("cells")?;
    if settings.command.is_empty() {
        settings.command = context.own_program("cell-host");
    }
    let default_yield_time = settings.yield_time;
    let yield_time_ms = move |given: Option<Span>| {
        u64::try_from(given.map_or(default_yield_time, |given| given.0).as_millis()).unwrap_or(u64::MAX)
    };
    let client = Rc::new(Client::new(&context.world, &context.caller, &context.store, settings));

    router.on("cell-execute", &client, async move |client, params: Execute| {
        let request = wire::Execute {
            tool_call_id: params.call_id,
            enabled_tools: params.tools.into_iter().map(wire_tool).collect(),
            source: params.source,
            yield_time_ms: Some(yield_time_ms(params.yield_time)),
            max_output_tokens: None,
        };
        client.execute(&params.session, request).await.map(response)
    });
    router.on("cell-wait", &client, async move |client, params: Wait| {
        let request =
            wire::Wait { cell_id: params.cell.into(), yield_time_ms: yield_time_ms(params.yield_time) };
        client.wait(&params.session, request).await.map(waited)
    });
    router.on("cell-terminate", &client, async |client, params: Terminate| {
        client.terminate(&params.session, params.cell.into()).await.map(waited)
    });
    router
        .on("cell-shutdown", &client, async |client, params: Named| client.shut_down(&params.session).await);
    router.on_shutdown(async move { client.stop().await });
    Ok(())
}

fn wire_tool(tool: Tool) -> wire::Tool {
    wire::Tool {
        tool_name: ToolName { name: tool.name.clone(), namespace: None },
        name: tool.name,
        description: tool.description,
        kind: tool.kind,
        input_schema: None,
        output_schema: None,
    }
}

fn response(response: Response) -> Value {
    let (state, report, error) = match response {
        Response::Yielded(report) => ("yielded", report, None),
        Response::Terminated(report) => ("terminated", report, None),
        Response::Result { report, error_text } => ("result", report, error_text),
    };
    let output = report.content_items.into_iter().map(|item| match item {
        Item::InputText { text } => Value::String(text),
        Item::Other(item) => item,
    });
    let mut reply = json!({ "cell": report.cell_id, "state": state, "output": [], "error": error });
    reply["output"] = output.collect();
    reply
}

fn waited(waited: Waited) -> Value {
    let (live, mut reply) = match waited {
        Waited::LiveCell(live) => (true, response(live)),
        Waited::MissingCell(missing) => (false, response(missing)),
    };
    reply["live"] = live.into();
    reply
}
