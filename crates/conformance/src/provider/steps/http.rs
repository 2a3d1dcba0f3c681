//! Requests and event streams to a provider that is an HTTP server.

use std::io;
use std::rc::Rc;
use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sessim_fakes::http::{self, EventParser, Fetched};
use sessim_world::trace::EventKind;

use crate::provider::context::CheckContext;
use crate::provider::monitor::violation;
use crate::provider::{Protocol, opencode};
use sessim_harness::Framing;
use sessim_harness::extend::{Args, Failure, Field, Shape, Stage, StepKind, StepResult, collect, one_of};
use sessim_wire::template::as_text;

const METHODS: [&str; 5] = ["get", "post", "put", "patch", "delete"];
const HEADERS: Field = Field::optional(
    "headers",
    Shape::Map,
    "More headers. `x-opencode-directory` names the workspace unless it is given here, and is also sent as `?directory`.",
);

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "http",
        summary: "Makes a request and waits for `{ status, headers, body }`. The body is JSON if it can be, and else text.",
        example: "{ post: /session, json: {} }",
        fields: &[
            Field::optional("get", Shape::Text, "A path to GET."),
            Field::optional("post", Shape::Text, "A path to POST to."),
            Field::optional("put", Shape::Text, "A path to PUT to."),
            Field::optional("patch", Shape::Text, "A path to PATCH."),
            Field::optional("delete", Shape::Text, "A path to DELETE."),
            Field::optional("json", Shape::Any, "The body."),
            Field::optional("text", Shape::Any, "The body as it is, which need not be JSON."),
            HEADERS,
            Field::optional(
                "as",
                Shape::NewName,
                "Goes on without waiting. `expect: { result: … }` collects the outcome.",
            ),
        ],
        check: |args| one_of(args, &METHODS).map(drop),
        run: |args| Box::pin(request(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "subscribe",
        summary: "Opens an event stream and waits for `{ status, headers }`. Each event is a `notice`, with its type as the method.",
        example: "{ path: /event, as: events }",
        fields: &[
            Field::required("path", Shape::Text, "The path."),
            Field::optional("as", Shape::NewName, "The actor of its notices."),
            HEADERS,
        ],
        short: true,
        run: |args| Box::pin(subscribe(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "unsubscribe",
        summary: "Closes an event stream.",
        example: "events",
        fields: &[Field::required("stream", Shape::Name, "Its `as`.")],
        short: true,
        run: |args| {
            Box::pin(async move {
                let name = args.required_text("stream")?;
                CheckContext::of(args.stage)
                    .streams
                    .borrow_mut()
                    .remove(&name)
                    .ok_or_else(|| format!("{name} is not open"))?;
                Ok(Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
];

/// One request, from its event in the trace to its reply's.
struct Exchange {
    stage: Rc<Stage>,
    context: Rc<CheckContext>,
    actor: String,
    method: String,
    path: String,
    headers: Value,
    body: String,
}

impl Exchange {
    fn begin(args: Args<'_>, name: Option<&str>, method: &str, path: String) -> Result<Self, Failure> {
        let (stage, context, method) =
            (args.stage.clone(), CheckContext::of(args.stage), method.to_uppercase());
        let mut headers =
            json!({ "content-type": "application/json", "x-opencode-directory": context.sandbox.workspace });
        if let Some(authorization) = opencode::authorization(context.protocol, &context.sandbox.env) {
            headers["authorization"] = authorization.into();
        }
        sessim_harness::extend::merge(&mut headers, args.value("headers")?.unwrap_or_else(|| json!({})));
        let (json, text) = (args.value("json")?, args.value("text")?);
        let body = json.as_ref().map(Value::to_string).or(text.as_ref().map(as_text)).unwrap_or_default();
        let line = format!("{method} {path}");
        let actor = stage.begin(name, &line, stage.world.id())?;
        stage.trace_request(&actor, &line, json.or(text).unwrap_or_default());
        Ok(Exchange { stage, context, actor, method, path, headers, body })
    }

    async fn send(&self) -> io::Result<Fetched> {
        let url = self
            .context
            .url
            .borrow()
            .clone()
            .ok_or_else(|| io::Error::other("no server has been launched"))?;
        let headers = self.headers.as_object().into_iter().flatten();
        let headers: Vec<_> =
            headers.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?))).collect();
        let mut address = format!("{url}{}", self.path);
        // A fork renames the header. The parameter is the one that the OpenAPI document declares.
        if let Some(folder) = self.headers["x-opencode-directory"].as_str()
            && self.context.protocol == Protocol::Opencode
            && !self.path.contains("directory=")
        {
            address.push(if self.path.contains('?') { '&' } else { '?' });
            address += &format!("directory={}", utf8_percent_encode(folder, NON_ALPHANUMERIC));
        }
        http::send(&self.stage.world, &self.method, &address, &headers, self.body.clone()).await
    }

    async fn next_chunk(&self, response: &mut Fetched) -> io::Result<Option<bytes::Bytes>> {
        let chunk = response.chunk().await?;
        let bytes = chunk.as_deref().unwrap_or_default();
        let fits = self.context.monitor.borrow_mut().intake.take_output(Framing::Text, bytes);
        if fits { Ok(chunk) } else { Err(io::Error::other("too much output")) }
    }

    async fn fetch(&self) -> io::Result<Value> {
        let (mut response, mut bytes) = (self.send().await?, Vec::new());
        while let Some(chunk) = self.next_chunk(&mut response).await? {
            bytes.extend(chunk);
        }
        let mut result = head(&response);
        result["body"] =
            sessim_wire::json_text::parse(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        let path = self.path.split('?').next().unwrap_or_default();
        self.validate(&format!("{} {path} {}", self.method, response.status), &result["body"]);
        Ok(result)
    }

    fn validate(&self, name: &str, message: &Value) {
        let violation = self.context.monitor.borrow().validate(name, message);
        violation.into_iter().for_each(|violation| self.stage.machine.emit(violation));
    }

    fn conclude(&self, outcome: io::Result<Value>) {
        let outcome = outcome.map_err(|error| json!({ "code": "lost", "message": error.to_string() }));
        let (result, error) = (outcome.clone().ok().map(Arc::new), outcome.err().map(Arc::new));
        let method = format!("{} {}", self.method, self.path);
        self.stage.machine.emit(EventKind::Reply { id: self.actor.as_str().into(), method, result, error });
    }

    async fn listen(&self, mut response: Fetched) -> io::Result<()> {
        let mut parser = EventParser::default();
        while let Some(chunk) = self.next_chunk(&mut response).await? {
            for event in parser.push(&chunk) {
                let Ok(data) = sessim_wire::json_text::parse::<Value>(event.data.as_bytes()) else {
                    self.stage.machine.emit(violation(
                        "json",
                        &self.path,
                        &event.data.into(),
                        "an event's data is not JSON",
                    ));
                    continue;
                };
                let method = data["type"].as_str().unwrap_or_default().to_owned();
                self.validate(&format!("{method} event"), &data);
                self.stage.machine.emit(EventKind::Notice { method, params: Arc::new(data) });
            }
        }
        Ok(())
    }
}

fn head(response: &Fetched) -> Value {
    let headers = response
        .headers
        .iter()
        .map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())));
    json!({ "status": response.status, "headers": Value::from_iter(headers) })
}

async fn request(args: Args<'_>) -> StepResult {
    let (method, name) = (one_of(&args.step.args, &METHODS)?, args.text("as")?);
    let exchange = Exchange::begin(args, name.as_deref(), method, args.required_text(method)?)?;
    let actor = exchange.actor.clone();
    args.stage.world.spawn(async move { exchange.conclude(exchange.fetch().await) });
    collect(args, &actor, name.is_some()).await
}

async fn subscribe(args: Args<'_>) -> StepResult {
    let (world, name) = (&args.stage.world, args.text("as")?);
    let exchange = Exchange::begin(args, name.as_deref(), "get", args.required_text("path")?)?;
    let (actor, context) = (exchange.actor.clone(), exchange.context.clone());
    let stream = world.on_behalf_of(Some(&actor), async move {
        let response = match exchange.send().await {
            Ok(response) => response,
            Err(error) => return exchange.conclude(Err(error)),
        };
        exchange.conclude(Ok(head(&response)));
        let error = exchange.listen(response).await.err().map(|error| error.to_string());
        exchange.stage.world.note("stream.ended", json!({ "error": error }));
    });
    context.streams.borrow_mut().insert(actor.clone(), world.spawn(stream).abort_on_drop());
    collect(args, &actor, false).await
}
