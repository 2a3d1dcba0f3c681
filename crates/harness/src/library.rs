//! Serves a library's async functions as requests, so that it needs no program of its own.

use crate::{Form, Program, Prompt, Subject};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sessim_world::{LocalFuture, Task, World};
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{Mutex, OnceCell};

/// How long open requests get once stdin has closed.
const LAST_ANSWERS: Duration = Duration::from_secs(10);

/// A result, or an error.
type Answer = Result<Value, Value>;
type Start<S> = Box<dyn Fn(World) -> LocalFuture<Result<S, Value>> + Send + Sync>;
/// Reads the parameters, and gives the call that is to be made with them.
type Handler<S> = Box<dyn Fn(&Value) -> serde_json::Result<Call<S>> + Send + Sync>;
type Call<S> = Box<dyn FnOnce(Rc<S>) -> LocalFuture<Answer>>;

/// A subject that is made of async functions. They share one value, an `S`, such as a client.
///
/// Each request runs in a task of its own, so several may be open at once. A function that needs `&mut S`
/// can have `S` in a `tokio::sync::Mutex`.
#[must_use]
pub struct Library<S> {
    subject: Subject,
    functions: Functions<S>,
}

struct Functions<S> {
    start: Start<S>,
    handlers: BTreeMap<String, Handler<S>>,
}

#[derive(serde::Deserialize)]
struct Text {
    text: String,
}

#[derive(serde::Deserialize)]
struct TextInSession {
    session: String,
    text: String,
}

fn error(code: &str, cause: impl Display) -> Value {
    json!({ "code": code, "message": format!("{cause:#}") })
}

impl Library<World> {
    /// A library whose functions share nothing, and take the world as their first argument.
    pub fn stateless(name: &str) -> Self {
        Self::new(name, async |world| Ok::<_, Infallible>(world))
    }
}

impl<S: 'static> Library<S> {
    /// `start` makes the shared value at the first request. If it fails, so does that request, and the next
    /// tries again. The value is dropped before the subject exits.
    pub fn new<E: Display>(
        name: &str,
        start: impl AsyncFn(World) -> Result<S, E> + Send + Sync + 'static,
    ) -> Self {
        let start = Arc::new(start);
        let start: Start<S> = Box::new(move |world| {
            let start = start.clone();
            Box::pin(async move { start(world).await.map_err(|cause| error("failed", cause)) })
        });
        let subject = Subject::new(Program::new(name, |_| async { 0 }));
        Self { subject, functions: Functions { start, handlers: BTreeMap::new() } }
    }

    /// Adds a request. Its parameters are a struct that serde can read, a `Value`, or `()`.
    ///
    /// # Panics
    ///
    /// If `method` is the name of one of sessim's own steps, such as `send` or `wait`.
    pub fn request<P: DeserializeOwned + 'static, R: Serialize, E: Display>(
        mut self,
        method: &str,
        serve: impl AsyncFn(&S, P) -> Result<R, E> + Send + Sync + 'static,
    ) -> Self {
        let serve = Arc::new(serve);
        let handler: Handler<S> = Box::new(move |params| {
            let read = P::deserialize(params).or_else(|cause| match *params == json!({}) {
                true => P::deserialize(Value::Null).map_err(|_| cause),
                false => Err(cause),
            });
            let (serve, params) = (serve.clone(), read?);
            Ok(Box::new(move |state| {
                Box::pin(async move {
                    let result = serve(&state, params).await.map_err(|cause| error("failed", cause))?;
                    serde_json::to_value(result).map_err(|cause| error("failed", cause))
                })
            }))
        });
        self.functions.handlers.insert(method.to_owned(), handler);
        self.subject.have_request(method, "Calls the function of this name.");
        let form = Form::of::<P>();
        if form.keys().next().is_some() {
            self.subject = self.subject.params(method, form);
        }
        self
    }

    /// Adds a [`Prompt`] with the parameter `text`. `ask` gives the reply, or an error if the turn failed.
    pub fn prompt<R: Serialize, E: Display>(
        self,
        method: &str,
        ask: impl AsyncFn(&S, &str) -> Result<R, E> + Send + Sync + 'static,
    ) -> Self {
        let mut library = self.request(method, async move |state: &S, Text { text }| ask(state, &text).await);
        library.subject = library.subject.prompt(Prompt::new(method, "text"));
        library
    }

    /// The same with the parameters `session` and `text`, which `ask` takes in that order.
    pub fn prompt_in_session<R: Serialize, E: Display>(
        self,
        method: &str,
        ask: impl AsyncFn(&S, &str, &str) -> Result<R, E> + Send + Sync + 'static,
    ) -> Self {
        let serve = async move |state: &S, TextInSession { session, text }| ask(state, &session, &text).await;
        let mut library = self.request(method, serve);
        library.subject = library.subject.prompt(Prompt::new(method, "text").session("session"));
        library
    }

    /// The subject, to which its providers and all else can now be added.
    pub fn subject(self) -> Subject {
        let (functions, mut program) = (Arc::new(self.functions), self.subject.programs[0].clone());
        program.main = Arc::new(move |world| Box::pin(serve(world, functions.clone())));
        self.subject.program(program)
    }
}

impl<S> Functions<S> {
    async fn call(&self, world: &World, state: &OnceCell<Rc<S>>, request: &Value) -> Answer {
        let handler = request["method"].as_str().and_then(|method| self.handlers.get(method));
        let handler = handler.ok_or_else(|| error("unknown-method", &request["method"]))?;
        let call = handler(&request["params"]).map_err(|cause| error("bad-request", cause))?;
        // The shared value's tasks outlive this request, so they are started on behalf of no actor.
        let start = || world.on_behalf_of(None, async { (self.start)(world.clone()).await.map(Rc::new) });
        call(state.get_or_try_init(start).await?.clone()).await
    }
}

async fn serve<S: 'static>(world: World, functions: Arc<Functions<S>>) -> i32 {
    let (state, stdout) = (Rc::new(OnceCell::new()), Rc::new(Mutex::new(world.stdout())));
    let (mut lines, mut open) = (BufReader::new(world.stdin()).lines(), Vec::<Task<_>>::new());
    while let Ok(Some(line)) = lines.next_line().await {
        let request: Value = serde_json::from_str(&line).unwrap_or_default();
        let (id, own) = (request["id"].clone(), world.clone());
        let (functions, state, stdout) = (functions.clone(), state.clone(), stdout.clone());
        open.retain(|task| !task.is_finished());
        open.push(world.spawn(world.on_behalf_of(id.as_str(), async move {
            let reply = match functions.call(&own, &state, &request).await {
                Ok(result) => json!({ "id": request["id"], "result": result }),
                Err(error) => json!({ "id": request["id"], "error": error }),
            };
            stdout.lock().await.write_all(format!("{reply}\n").as_bytes()).await
        })));
    }
    let deadline = world.now() + LAST_ANSWERS;
    for mut task in open {
        if world.timeout_at(deadline, &mut task).await.is_err() {
            task.abort();
            task.await;
        }
    }
    // A destructor may start a task that stops the provider.
    drop(state);
    world.sleep(Duration::from_secs(1)).await;
    0
}
