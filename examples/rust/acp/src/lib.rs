//! Runs one prompt on an ACP agent, through the official crate.
//!
//! That crate wants `Send` streams, and gives each request a random id.

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    ContentBlock, InitializeRequest, NewSessionRequest, PromptRequest, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome, SessionNotification,
    SessionUpdate, StopReason, TextContent,
};
use agent_client_protocol::{Agent, ByteStreams, Client, on_receive_notification, on_receive_request};
use sessim_world::World;
use sessim_world::process::{Command, Stdio};
use std::error::Error;
use std::sync::{Arc, Mutex};
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

pub async fn ask(world: &World, prompt: &str) -> Result<String, Box<dyn Error>> {
    let command = Command::new("acp-agent").stdio(Stdio::Piped, Stdio::Piped, Stdio::Inherit);
    let mut agent = command.kill_on_drop(true).spawn(world).await?;
    let (stdin, stdout) = agent.stdin.take().zip(agent.stdout.take()).expect("they are piped");
    let streams = ByteStreams::new(stdin.into_send().compat_write(), stdout.into_send().compat());

    let reply = Arc::new(Mutex::new(String::new()));
    let (heard, folder) = (reply.clone(), world.current_dir().to_owned());
    let input = vec![ContentBlock::Text(TextContent::new(prompt))];
    let ended = Client
        .v1()
        .on_receive_notification(
            async move |notice: SessionNotification, _| {
                if let SessionUpdate::AgentMessageChunk(chunk) = notice.update
                    && let ContentBlock::Text(piece) = chunk.content
                {
                    heard.lock().unwrap().push_str(&piece.text);
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder, _| {
                let first =
                    request.options.first().map(|it| SelectedPermissionOutcome::new(it.option_id.clone()));
                let outcome =
                    first.map_or(RequestPermissionOutcome::Cancelled, RequestPermissionOutcome::Selected);
                responder.respond(RequestPermissionResponse::new(outcome))
            },
            on_receive_request!(),
        )
        .connect_with(streams, |agent: ConnectionTo<Agent>| async move {
            agent.send_request(InitializeRequest::new(ProtocolVersion::V1)).block_task().await?;
            let session = agent.send_request(NewSessionRequest::new(folder)).block_task().await?;
            agent.send_request(PromptRequest::new(session.session_id, input)).block_task().await
        })
        .await?;
    match ended.stop_reason {
        StopReason::EndTurn => Ok(std::mem::take(&mut *reply.lock().unwrap())),
        other => Err(format!("the turn stopped early: {other:?}").into()),
    }
}
