//! The model server, for the OpenAI Responses and chat, Anthropic Messages and Gemini APIs.
//!
//! It notes `model.request` for each request in a turn, and then `model.reply`, or `model.abandoned` if the
//! asker hangs up first. It notes `model.summary` for a request to compact, and `model.refused` for one that
//! it cannot serve.

use std::cell::{Cell, RefCell};
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;

use serde_json::{Value, json};
use sessim_world::{Task, World};
use tokio::io::AsyncWriteExt;

use super::answer::{Account, Answer, Keeper, refuse};
use super::api::{self, ApiRequest, Vendor};
use super::player::Player;
use super::stored::Stored;
use super::talk::{Failure, Purpose};
use super::{Model, Reply, chores};
use crate::http::{self, Request, Response};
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
        let service =
            Rc::new(Service { model: model.clone(), stored: RefCell::default(), requests: Cell::new(0) });
        let handler = move |request| service.clone().respond(request);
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

struct Service {
    model: Model,
    stored: RefCell<Stored>,
    requests: Cell<u64>,
}

impl Service {
    async fn respond(self: Rc<Self>, request: Request) -> Response {
        let served = match request.method.as_str() {
            "GET" => self.get(&request),
            "POST" => self.post(&request).await,
            _ => Err(not_found(&request)),
        };
        served.unwrap_or_else(|failure| {
            let (method, path, Failure { status, message, .. }) = (&request.method, &request.path, &failure);
            let note = json!({ "method": method, "path": path, "status": status, "message": message });
            self.model.world.note("model.refused", note);
            refuse(vendor_of(&request), &failure)
        })
    }

    fn get(&self, request: &Request) -> Result<Response, Failure> {
        let mut words = request.path.trim_end_matches('/').rsplit('/');
        let body = match (words.next(), words.next()) {
            (Some("models"), _) => vendor_of(request).models(),
            (Some(name), Some("models")) => vendor_of(request).model(name),
            (Some(id), Some("responses")) => {
                self.stored.borrow().reply(id).cloned().ok_or_else(|| not_found(request))?
            }
            _ => return Err(not_found(request)),
        };
        Ok(http::json(200, &body))
    }

    async fn post(self: &Rc<Self>, request: &Request) -> Result<Response, Failure> {
        if json_values_in(&request.body) > VALUES_MAX {
            return Err(Failure::refused(413, format!("the request holds over {VALUES_MAX} JSON values")));
        }
        let body = request.json();
        let is_threaded = body["thread"].is_object();
        let conversation = match self.stored.borrow().conversation(&body) {
            Ok(conversation) => conversation,
            Err(id) if is_threaded => return Ok(lost_thread(id)),
            Err(id) => {
                return Err(Failure::refused(400, format!("Previous response with id '{id}' not found.")));
            }
        };
        let number = self.requests.replace(self.requests.get() + 1);
        let asked =
            api::read(&request.path, &body, &conversation, number).ok_or_else(|| not_found(request))?;
        if !body.is_object() {
            return Err(Failure::refused(400, "the body is not a JSON object"));
        }
        if let Some(count) = count_tokens(api::operation(&request.path), &asked) {
            return Ok(http::json(200, &count));
        }
        let is_responses = asked.api == "responses";
        let keeper = (is_threaded || (is_responses && body["store"] != false)).then(|| {
            let (service, size) = (self.clone(), request.body.len());
            Box::new(move |reply| service.stored.borrow_mut().keep(conversation, reply, size)) as Keeper
        });
        drop(body);
        let (chore, summary) = (chores::answer(&asked), chores::summary(&asked));
        let (ApiRequest { api, mut ask, streamed, encoder, instructions, .. }, world) =
            (asked, &self.model.world);
        let (reply, prompt) = if let Some(summary) = summary {
            world.note("model.summary", json!({ "api": api }));
            ask.purpose = Purpose::Summary(summary);
            (self.model.ask(ask), None)
        } else if let Some(text) = chore {
            (Reply::saying(&self.model, text), None)
        } else {
            let prompt = ask.prompt();
            let note = json!({
                "api": api, "prompt": prompt.text, "results": prompt.results().count(), "tools": ask.tools,
                "messages": ask.messages, "attachments": Vec::from_iter(ask.attachments()),
                "instructions": instructions,
            });
            let prompt = prompt.text.to_owned();
            let reply = self.model.ask(ask);
            world.note("model.request", note);
            (reply, Some(prompt))
        };
        let (vendor, account) = (vendor_of(request), Account::new(world, prompt));
        let answer = Answer {
            reply,
            encoder,
            vendor,
            is_streamed: streamed,
            streams_overflow: is_responses,
            keeper,
            account,
        };
        Ok(answer.send().await)
    }
}

/// The answer, if that is the operation. A token is four bytes of the conversation as JSON.
fn count_tokens(operation: &str, asked: &ApiRequest) -> Option<Value> {
    let count = || (json!(asked.ask.messages).to_string().len() + asked.instructions.len()).div_ceil(4);
    Some(match operation {
        "input_tokens" => json!({ "object": "response.input_tokens", "input_tokens": count() }),
        "count_tokens" => json!({ "input_tokens": count() }),
        "countTokens" => json!({ "totalTokens": count() }),
        _ => return None,
    })
}

fn vendor_of(request: &Request) -> Vendor {
    match api::operation(&request.path) {
        "responses" | "input_tokens" | "completions" => Vendor::OpenAi,
        "messages" | "count_tokens" => Vendor::Anthropic,
        "generateContent" | "streamGenerateContent" | "countTokens" => Vendor::Google,
        _ if request.header("anthropic-version").is_some() => Vendor::Anthropic,
        _ if request.header("x-goog-api-key").is_some() || request.path.starts_with("/v1beta") => {
            Vendor::Google
        }
        _ => Vendor::OpenAi,
    }
}

/// At this code, Anthropic's clients send the whole conversation again.
fn lost_thread(id: &str) -> Response {
    let mut body =
        Vendor::Anthropic.error_body(&Failure::refused(404, format!("No thread has the message {id}.")));
    body["error"]["details"] = json!({ "error_code": "thread_not_found" });
    http::json(404, &body)
}

fn not_found(request: &Request) -> Failure {
    Failure::refused(404, format!("the fake model has no {} {}", request.method, request.path))
}
