//! `opencode serve`: calls, event streams and their faults.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use hyper::header::{CONTENT_TYPE, HeaderValue};
use serde_json::{Value, json};
use sessim_world::World;
use sessim_world::net::TcpListener;
use tokio::sync::oneshot;

use super::call::{Call, Reply, Subscription};
use super::driver::{Broadcast, Driver, Input};
use super::machine::Machine;
use super::orders::{ArmedFault, CallFault, OpenCodeOrder, StreamFault};
use super::script::TimedEvent;
use super::settings::Instance;
use crate::flags::Flags;
use crate::http::{self, Events, Request, Response};
use crate::unimplemented;

const USUAL_PORT: u16 = 4096;

struct Caller {
    call: &'static str,
    session: Option<String>,
    reply: Reply,
    sender: oneshot::Sender<Response>,
}

impl Caller {
    fn describe(&self, state: &str) -> Value {
        json!({ "session": self.session, "call": self.call, "state": state })
    }
}

struct Stream(Events, Subscription);

impl Stream {
    /// Sends an event, if the stream is for it. One of the server's own has no instance. Gives false once the
    /// client has gone.
    fn offer(&self, event: &Value, from: Option<&Instance>) -> bool {
        let Self(events, Subscription { directory, types, is_wrapped }) = self;
        match from {
            Some(from) if directory.as_ref().is_some_and(|own| *own != from.directory) => true,
            Some(_) if !types.is_empty() && !types.iter().any(|kind| event["type"] == *kind) => true,
            Some(from) if *is_wrapped => {
                events.data(&json!({ "directory": from.directory, "project": "global", "payload": event }))
            }
            None if *is_wrapped => events.data(&json!({ "payload": event })),
            _ => events.data(event),
        }
    }
}

struct Service<M> {
    driver: Driver<M>,
    streams: Vec<Stream>,
    /// Kept open, and sent nothing.
    silent_streams: Vec<Events>,
    /// The events that the first stream is owed.
    backlog: Option<Vec<(Value, Rc<Instance>)>>,
    armed_faults: Vec<ArmedFault>,
    /// Answered once the changes are saved.
    callers: Vec<Caller>,
    held: Vec<Caller>,
    awaiting_run: Vec<Caller>,
}

/// Where the flags say, or why not. The inner error is the system's.
pub(super) async fn listen(world: &World, flags: &Flags) -> Result<std::io::Result<TcpListener>, String> {
    let ip = match flags.value("--hostname") {
        None | Some("localhost") => IpAddr::V4(Ipv4Addr::LOCALHOST),
        Some(ip) => ip.parse().map_err(|_| format!("--hostname {ip} is not an IP address"))?,
    };
    // A fake reads and writes files for whoever asks, so it stays off the network.
    let ip = match ip {
        _ if ip.is_loopback() => ip,
        _ if ip.is_unspecified() => IpAddr::V4(Ipv4Addr::LOCALHOST),
        _ => return Err(format!("--hostname {ip}: a fake listens on loopback only")),
    };
    let port = flags.value("--port").unwrap_or("0");
    let port: u16 = port.parse().map_err(|_| format!("--port {port} is not a port"))?;
    // The real server prefers its usual port to any other. Left to choose, so do we, but an
    // explicit 0 takes any, so that fakes in parallel tests never meet each other's clients.
    if flags.value("--port").is_none()
        && let Ok(listener) = world.listen(SocketAddr::new(ip, USUAL_PORT)).await
    {
        return Ok(Ok(listener));
    }
    Ok(world.listen(SocketAddr::new(ip, port)).await)
}

/// Serves until something goes wrong.
pub(super) async fn serve<M: Machine>(mut driver: Driver<M>, listener: TcpListener) -> Result<i32, String> {
    let (world, core) = (driver.world.clone(), driver.server.core());
    core.url = format!("http://{}", listener.address());
    let heartbeat = core.script.heartbeat.map_or(M::HEARTBEAT, |span| span.0.max(Duration::from_millis(1)));
    let (clock, sender) = (world.clone(), driver.sender.clone());
    world.spawn(async move {
        loop {
            clock.sleep(heartbeat).await;
            sender.send(Input::Heartbeat).ok();
        }
    });
    let (network, sender) = (world.clone(), driver.sender.clone());
    let handler = move |request| {
        let (reply, response) = oneshot::channel();
        sender.send(Input::Request(Box::new(request), reply)).ok();
        async move { response.await.unwrap_or_else(|_| http::hang_up()) }
    };
    world.spawn(async move { http::serve(&network, listener, handler).await });

    let (streams, silent_streams, backlog, armed_faults, callers, held, awaiting_run) = Default::default();
    let mut service =
        Service { driver, streams, silent_streams, backlog, armed_faults, callers, held, awaiting_run };
    loop {
        service.take_input().await?;
    }
}

impl<M: Machine> Service<M> {
    async fn take_input(&mut self) -> Result<(), String> {
        let mut ordered = None;
        match self.driver.next().await {
            Input::Request(request, sender) => self.request(request, sender, true).await,
            Input::LateRequest(request, sender) => self.request(request, sender, false).await,
            Input::Cue(cue) => {
                let answer = self.driver.model.cue(&cue.data).unwrap_or_else(|| self.obey(&cue.data));
                ordered = Some((cue, answer));
            }
            Input::Scripted(event) => self.driver.server.emit_ordered(&event)?,
            Input::Heartbeat => match self.driver.server.heartbeat() {
                Some(event) => self.streams.retain(|stream| stream.offer(&event, None)),
                None => self.streams.retain(|stream| stream.0.raw(": heartbeat\n\n")),
            },
            Input::Unwound => self.release(),
            Input::Run(run, news) => self.driver.tell(&run, news).await,
        }
        let broadcasts = self.driver.flush().await?;
        for caller in std::mem::take(&mut self.callers) {
            self.answer(caller);
        }
        for broadcast in broadcasts {
            match broadcast {
                Broadcast::Event(event, from) => match &mut self.backlog {
                    Some(backlog) => backlog.push((event, from)),
                    None => self.streams.retain(|stream| stream.offer(&event, Some(&from))),
                },
                Broadcast::RunEnded { session, is_broken } => self.answer_waiting(&session, is_broken),
                Broadcast::Disposed(folder) => {
                    self.streams.retain(|it| it.1.directory.as_ref() != Some(&folder))
                }
            }
        }
        if let Some((cue, answer)) = ordered {
            cue.answer(answer);
        }
        Ok(())
    }

    async fn request(&mut self, request: Box<Request>, sender: oneshot::Sender<Response>, may_spoil: bool) {
        let call = Call::new(&request);
        let (name, session) = M::identify(&call);
        let armed_fault =
            self.armed_faults.iter_mut().find(|armed_fault| armed_fault.call == name && armed_fault.left > 0);
        let fault = armed_fault.filter(|_| may_spoil).map(|armed_fault| {
            armed_fault.left -= 1;
            armed_fault.fault
        });
        let reply = match fault {
            Some(CallFault::Delay(delay)) => {
                self.driver
                    .server
                    .core()
                    .note("opencode.answer", json!({ "call": name, "state": "delayed" }));
                return drop(self.driver.send_after(delay.0, Input::LateRequest(request, sender)));
            }
            Some(CallFault::Status(status)) => self.driver.server.server_error(status),
            Some(CallFault::HangUp) => self.driver.server.server_error(500),
            _ => self.route(&call).await,
        };
        self.note_call(&call, &reply, fault);
        if name == "prompt" {
            if self.driver.server.core().script.backlog {
                self.backlog.get_or_insert_default();
            }
            self.play();
        }
        let caller = Caller { call: name, session: session.map(str::to_owned), reply, sender };
        let unwind = self.driver.server.core().script.unwind.unwrap_or_default().0;
        match fault {
            Some(CallFault::HangUp | CallFault::LoseAnswer) => drop(caller),
            Some(CallFault::HoldAnswer) => self.hold(caller),
            None if name == "abort" && !unwind.is_zero() => {
                self.hold(caller);
                self.driver.send_after(unwind, Input::Unwound);
            }
            _ => self.callers.push(caller),
        }
    }

    async fn route(&mut self, call: &Call<'_>) -> Reply {
        if let Err(file) = self.driver.enter(self.driver.server.directory_of(call)).await {
            let data = json!({ "path": file.path, "message": file.cause });
            return Reply::Json(400, json!({ "name": "ConfigJsonError", "data": data }));
        }
        if let Some(body) = &call.body {
            self.driver.read_attachments(body).await;
        }
        self.driver.server.route(call)
    }

    /// Notes a call ahead of the effects that it had.
    fn note_call(&mut self, call: &Call<'_>, reply: &Reply, fault: Option<CallFault>) {
        let status = match fault {
            Some(CallFault::HangUp) => json!("hung-up"),
            Some(CallFault::LoseAnswer) => json!("answer-lost"),
            _ => json!(reply.status()),
        };
        let note = match M::identify(call) {
            ("prompt", session) => {
                ("opencode.prompt", json!({ "session": session, "status": status, "body": call.body }))
            }
            ("abort", session) => ("opencode.abort", json!({ "session": session, "status": status })),
            _ => return,
        };
        self.driver.server.core().notes.insert(0, note);
    }

    fn answer(&mut self, caller: Caller) {
        match caller.reply {
            Reply::AfterRun { .. } => self.awaiting_run.push(caller),
            reply => drop(caller.sender.send(self.respond(reply))),
        }
    }

    fn respond(&mut self, reply: Reply) -> Response {
        match reply {
            Reply::Json(status, body) => http::json(status, &body),
            Reply::Empty(status) => http::empty(status),
            Reply::With(reply, headers) => {
                let mut response = self.respond(*reply);
                for (name, value) in headers {
                    value.parse().map(|value| response.headers_mut().insert(name, value)).ok();
                }
                response
            }
            Reply::WebPage => {
                let mut response = http::text(200, "<!doctype html>\n<title>OpenCode</title>\n");
                response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/html"));
                response
            }
            Reply::Unimplemented(what) => {
                let message = unimplemented::report(&self.driver.world, &what);
                let body =
                    json!({ "name": "UnknownError", "message": message, "data": { "message": message } });
                http::json(501, &body)
            }
            Reply::Events(subscription) => self.subscribe(subscription),
            Reply::AfterRun { .. } => unreachable!("it is answered when the run ends"),
        }
    }

    fn subscribe(&mut self, subscription: Subscription) -> Response {
        let (events, response) = http::events();
        let stream = Stream(events, subscription);
        stream.offer(&self.driver.server.greeting(), None);
        self.driver.server.core().script.backlog = false;
        for (event, from) in self.backlog.take().unwrap_or_default() {
            stream.offer(&event, Some(&from));
        }
        self.streams.push(stream);
        self.driver.world.note("opencode.stream", json!({ "state": "open" }));
        response
    }

    fn answer_waiting(&mut self, ended: &str, is_broken: bool) {
        for mut caller in std::mem::take(&mut self.awaiting_run) {
            if let Reply::AfterRun { session, answer } = &mut caller.reply
                && session == ended
            {
                let answer = answer.take().filter(|_| !is_broken);
                caller.reply =
                    answer.map_or_else(|| self.driver.server.after_run(ended, is_broken), Reply::ok);
            }
            self.answer(caller);
        }
    }

    fn play(&mut self) {
        let events = std::mem::take(&mut self.driver.server.core().script.events);
        if events.is_empty() {
            return;
        }
        let (world, sender) = (self.driver.world.clone(), self.driver.sender.clone());
        self.driver.world.spawn(async move {
            for TimedEvent { after, event } in events {
                world.sleep(after.map_or(Duration::ZERO, |after| after.0)).await;
                sender.send(Input::Scripted(event)).ok();
            }
        });
    }

    fn obey(&mut self, cue: &Value) -> Result<Value, String> {
        let order: OpenCodeOrder = serde_json::from_value(cue.clone()).map_err(|error| error.to_string())?;
        if order.heal {
            self.armed_faults.clear();
        }
        self.armed_faults.extend(order.armed_fault()?);
        if let Some(fault) = order.stream {
            self.driver.world.note("opencode.stream", json!({ "state": cue["stream"] }));
            for Stream(stream, _) in self.streams.drain(..) {
                match fault {
                    StreamFault::Close => drop(stream),
                    StreamFault::Cut => stream.abort(),
                    StreamFault::Silence => self.silent_streams.push(stream),
                }
            }
        }
        for event in &order.emit {
            self.driver.server.emit_ordered(event)?;
        }
        if order.release || order.heal {
            self.release();
        }
        Ok(Value::Null)
    }

    fn hold(&mut self, caller: Caller) {
        self.driver.server.core().note("opencode.answer", caller.describe("held"));
        self.held.push(caller);
    }

    fn release(&mut self) {
        for caller in self.held.drain(..) {
            self.driver.server.core().note("opencode.answer", caller.describe("sent"));
            self.callers.push(caller);
        }
    }
}
