//! The model server, for the OpenAI Responses and chat, Anthropic Messages and Gemini APIs.
//!
//! It notes `model.request { api, prompt, results, tools, messages }` for each request, and
//! `model.abandoned { prompt }` when the asker hangs up before the reply's end.

use std::cell::Cell;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;

use serde_json::{Value, json};
use sessim_world::{Either, Task, World};
use tokio::io::AsyncWriteExt;

use super::api::{self, ApiRequest, Encoder};
use super::player::Player;
use super::{Failure, Model, Output, Reply, Stop};
use crate::http::{self, Events, Request, Response};
use crate::turn::Script;

/// A parsed value can be a hundred times the size of its text.
const VALUES_MAX: usize = 500_000;

/// About how many values parsing `text` would make. Commas and brackets inside strings count too.
pub fn json_values_in(text: &[u8]) -> usize {
    memchr::memchr3_iter(b',', b'[', b'{', text).count()
}

/// `model [--script FILE] [--port N]`: prints its URL and serves until it is killed.
pub async fn main(world: World) -> i32 {
    let server = match start(&world).await {
        Ok(server) => server,
        Err(message) => return crate::exit::complain(&world, &message, 2).await,
    };
    world.stdout().write_all(format!("{}\n", json!({ "url": server.url() })).as_bytes()).await.ok();
    loop {
        let cue = world.next_cue().await;
        let answer = server.cue(&cue.data);
        cue.answer(answer);
    }
}

async fn start(world: &World) -> Result<Server, String> {
    let (script, arguments): (Script, _) = crate::script::load(world, "model", |script| script).await?;
    let port = match &arguments[..] {
        [] => Some(0),
        [flag, port] if flag == "--port" => port.parse().ok(),
        _ => None,
    };
    let port = port.ok_or("usage: model [--script FILE] [--port N]")?;
    Server::start(world, script, port).await.map_err(|error| format!("model: port {port}: {error}"))
}

/// A model server on loopback. It stops listening when dropped.
pub struct Server {
    model: Model,
    address: SocketAddr,
    _listening: Task<()>,
}

impl Server {
    /// Listens on `port`, or on a free one for 0.
    pub async fn start(world: &World, script: Script, port: u16) -> io::Result<Self> {
        let listener = world.listen((Ipv4Addr::LOCALHOST, port).into()).await?;
        let (model, address) = (Model::playing(world, Player::new(script, true)), listener.address());
        let (serving, requests) = (model.clone(), Rc::new(Cell::new(0)));
        let handler = move |request| respond(serving.clone(), request, requests.replace(requests.get() + 1));
        let listening = world.spawn({
            let world = world.clone();
            async move { http::serve(&world, listener, handler).await }
        });
        Ok(Server { model, address, _listening: listening.abort_on_drop() })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// `ANTHROPIC_BASE_URL` is this, and `OPENAI_BASE_URL` is this with `/v1`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// `{ go: true }` ends the stall of each reply under way; `turns` and `otherwise` replace the script.
    pub fn cue(&self, cue: &Value) -> Result<Value, String> {
        self.model
            .cue(cue)
            .unwrap_or_else(|| Err("the model's cues are `go`, `turns` and `otherwise`".to_owned()))
    }
}

async fn respond(model: Model, request: Request, number: u64) -> Response {
    if request.path.ends_with("/count_tokens") || request.path.ends_with(":countTokens") {
        return http::json(200, &json!({ "input_tokens": 10, "totalTokens": 10 }));
    }
    if json_values_in(&request.body) > VALUES_MAX {
        return refuse(413, format!("the request holds over {VALUES_MAX} JSON values"));
    }
    let body = request.json();
    let Some(asked) = api::read(&request.path, &body, number).filter(|_| request.method == "POST") else {
        return refuse(404, format!("the fake model has no {} {}", request.method, request.path));
    };
    if !body.is_object() {
        return refuse(400, "the body is not a JSON object".to_owned());
    }
    if is_housekeeping(&asked) {
        return answer_housekeeping(asked);
    }
    let ApiRequest { api, ask, streamed, mut encoder, .. } = asked;
    let (prompt, results) = ask.prompt();
    let note = json!({ "api": api, "prompt": prompt, "results": results, "tools": ask.tools, "messages": ask.messages });
    let mut watch = Unfinished { world: model.world.clone(), prompt: Some(prompt.to_owned()) };
    let mut reply = model.ask(ask);
    model.world.note("model.request", note);

    // The status waits for the first piece, so that a script can be slow to refuse.
    loop {
        match watch.next(&mut reply).await {
            Output::Failed(Failure { status: Some(status), message }) => return refuse(status, message),
            Output::Failed(_) if !streamed => return http::hang_up(),
            first if streamed => {
                let (events, response) = http::events();
                model.world.spawn(stream(first, reply, encoder, events, watch));
                return response;
            }
            output => {
                encoder.events(&output);
                if matches!(output, Output::Done(_)) {
                    return http::json(200, &encoder.whole());
                }
            }
        }
    }
}

async fn stream(
    mut output: Output,
    mut reply: Reply,
    mut encoder: Box<dyn Encoder>,
    events: Events,
    mut watch: Unfinished,
) {
    let world = watch.world.clone();
    loop {
        if matches!(output, Output::Failed(Failure { status: None, .. })) {
            return events.abort();
        }
        events.raw(encoder.events(&output));
        if watch.prompt.is_none() {
            return;
        }
        match world.select(watch.next(&mut reply), events.closed()).await {
            Either::Left(next) => output = next,
            Either::Right(()) => return,
        }
    }
}

/// Notes a reply that is dropped before its last piece.
struct Unfinished {
    world: World,
    prompt: Option<String>,
}

impl Unfinished {
    async fn next(&mut self, reply: &mut Reply) -> Output {
        let output = reply.next().await;
        if matches!(output, Output::Done(_) | Output::Failed(_)) {
            self.prompt = None;
        }
        output
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        if let Some(prompt) = self.prompt.take() {
            self.world.note("model.abandoned", json!({ "prompt": prompt }));
        }
    }
}

fn refuse(status: u16, message: String) -> Response {
    let mut response = http::json(status, &api::error_body(&Failure { status: Some(status), message }));
    // Clients that obey this retry at once instead of backing off for seconds.
    response.headers_mut().insert("retry-after-ms", 10.into());
    response
}

/// Providers also ask the model to name the session. That is no turn of the script.
fn is_housekeeping(asked: &ApiRequest) -> bool {
    asked.ask.tools.is_empty() && asked.instructions.to_lowercase().contains("title")
}

fn answer_housekeeping(ApiRequest { mut encoder, streamed, .. }: ApiRequest) -> Response {
    let (events, response) = http::events();
    for output in [Output::Text("A session".to_owned()), Output::Done(Stop::End)] {
        events.raw(encoder.events(&output));
    }
    if streamed { response } else { http::json(200, &encoder.whole()) }
}
