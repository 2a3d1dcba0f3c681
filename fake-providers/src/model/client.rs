//! Asks a model server.

use std::io;
use std::time::Duration;

use serde_json::Value;
use sessim_world::World;
use tokio::sync::mpsc::UnboundedSender;

use super::{Api, Ask, Failure, Output, api};
use crate::http::{self, EventParser};

/// Sends the reply to `outputs` piece by piece. A stream that is cut off just stops.
pub(super) async fn stream(
    world: World,
    api: Api,
    base_url: String,
    ask: Ask,
    outputs: UnboundedSender<Output>,
) {
    if let Err(error) = forward(&world, api, &base_url, &ask, &outputs).await {
        let message = format!("no reply from the model: {error}");
        outputs.send(Output::Failed(Failure { message, ..Failure::default() })).ok();
    }
}

async fn forward(
    world: &World,
    api: Api,
    base_url: &str,
    ask: &Ask,
    outputs: &UnboundedSender<Output>,
) -> io::Result<()> {
    let (path, body, mut decoder) = api.request(ask);
    let headers = [("content-type", "application/json")];
    let mut response =
        http::send(world, "POST", &format!("{base_url}{path}"), &headers, body.to_string()).await?;
    if response.status != 200 {
        let body: Value = sessim_wire::json_text::parse(&response.bytes().await?).unwrap_or_default();
        let header = |name: &str| response.headers.get(name)?.to_str().ok()?.parse().ok();
        let seconds = header("retry-after").map(Duration::from_secs);
        let retry_after =
            seconds.map(|seconds| header("retry-after-ms").map_or(seconds, Duration::from_millis));
        let failure =
            Failure { status: Some(response.status), retry_after, ..api::read_error(&body["error"]) };
        outputs.send(Output::Failed(failure)).ok();
        return Ok(());
    }
    let mut parser = EventParser::default();
    while let Some(chunk) = response.chunk().await? {
        for event in parser.push(&chunk) {
            for output in decoder(&sessim_wire::json_text::parse(event.data.as_bytes()).unwrap_or_default()) {
                outputs.send(output).ok();
            }
        }
    }
    Ok(())
}
