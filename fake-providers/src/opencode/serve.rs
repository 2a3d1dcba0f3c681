//! `opencode serve`: calls, event streams and their faults.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use serde_json::{Value, json};
use sessim_world::World;
use sessim_world::net::TcpListener;
use tokio::sync::oneshot;

use super::driver::{Broadcast, Driver, Input};
use super::orders::{ArmedFault, CallFault, OpenCodeOrder, StreamFault};
use super::routes::{Call, Reply, server_error};
use super::script::{Script, TimedEvent};
use crate::exit::print;
use crate::flags::Flags;
use crate::http::{self, Events, Request, Response};

const USUAL_PORT: u16 = 4096;
const HEARTBEAT: Duration = Duration::from_secs(10);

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

struct Service {
    driver: Driver,
    streams: Vec<Events>,
    /// Kept open, and sent nothing.
    silent_streams: Vec<Events>,
    /// The events that the first stream is owed.
    backlog: Option<Vec<Value>>,
    armed_faults: Vec<ArmedFault>,
    /// Answered once the changes are saved.
    callers: Vec<Caller>,
    held: Vec<Caller>,
    awaiting_run: Vec<Caller>,
}

pub(super) async fn main(world: &World, script: Script, flags: &Flags) -> Result<i32, String> {
    let heartbeat = script.heartbeat.as_ref().map_or(HEARTBEAT, |span| span.0.max(Duration::from_millis(1)));
    let driver = Driver::open(world, script).await?;
    let listener = listen(world, flags).await?;
    if world.var("OPENCODE_SERVER_PASSWORD").is_none() {
        print(world, "Warning: OPENCODE_SERVER_PASSWORD is not set; server is unsecured.").await?;
    }
    print(world, &format!("opencode server listening on http://{}", listener.address())).await?;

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
        sender.send(Input::Request(request, reply)).ok();
        async move { response.await.unwrap_or_else(|_| http::hang_up()) }
    };
    world.spawn(async move { http::serve(&network, listener, handler).await });

    let mut service = Service {
        driver,
        streams: Vec::new(),
        silent_streams: Vec::new(),
        backlog: None,
        armed_faults: Vec::new(),
        callers: Vec::new(),
        held: Vec::new(),
        awaiting_run: Vec::new(),
    };
    loop {
        service.take_input().await?;
    }
}

async fn listen(world: &World, flags: &Flags) -> Result<TcpListener, String> {
    let ip = match flags.value("--hostname") {
        None | Some("localhost") => IpAddr::V4(Ipv4Addr::LOCALHOST),
        Some(ip) => ip.parse().map_err(|_| format!("--hostname {ip} is not an IP address"))?,
    };
    // A fake asks for no password, so it stays off the network.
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
        return Ok(listener);
    }
    let listener = world.listen(SocketAddr::new(ip, port)).await;
    listener.map_err(|error| format!("Failed to start server on port {port}: {error}"))
}

impl Service {
    async fn take_input(&mut self) -> Result<(), String> {
        let mut ordered = None;
        match self.driver.next().await {
            Input::Request(request, sender) => self.request(request, sender, true),
            Input::LateRequest(request, sender) => self.request(request, sender, false),
            Input::Cue(cue) => {
                let answer = self.driver.model.cue(&cue.data).unwrap_or_else(|| self.obey(&cue.data));
                ordered = Some((cue, answer));
            }
            Input::Scripted(event) => self.driver.server.emit_ordered(&event)?,
            Input::Heartbeat => self.driver.server.emit("server.heartbeat", json!({})),
            Input::Unwound => self.release(),
            Input::Model(session, ticket, output) => self.driver.server.model_said(&session, ticket, output),
            Input::Wake(session, ticket) => self.driver.server.wake(&session, ticket),
        }
        let news = self.driver.flush().await?;
        for caller in std::mem::take(&mut self.callers) {
            self.answer(caller);
        }
        for news in news {
            match news {
                Broadcast::Event(event) => match &mut self.backlog {
                    Some(backlog) => backlog.push(event),
                    None => self.streams.retain(|stream| stream.data(&event)),
                },
                Broadcast::RunEnded(session) => self.answer_waiting(&session),
            }
        }
        if let Some((cue, answer)) = ordered {
            cue.answer(answer);
        }
        Ok(())
    }

    fn request(&mut self, request: Request, sender: oneshot::Sender<Response>, may_spoil: bool) {
        let call = Call {
            method: &request.method,
            path: request.path.split('/').filter(|segment| !segment.is_empty()).collect(),
            limit: request.param("limit").and_then(|limit| limit.parse().ok()),
            body: if request.body.is_empty() {
                Some(json!({}))
            } else {
                sessim_wire::json_text::parse(&request.body).ok()
            },
        };
        let name = call.name();
        let armed_fault =
            self.armed_faults.iter_mut().find(|armed_fault| armed_fault.call == name && armed_fault.left > 0);
        let fault = armed_fault.filter(|_| may_spoil).map(|armed_fault| {
            armed_fault.left -= 1;
            armed_fault.fault
        });
        if let Some(CallFault::Delay(delay)) = fault {
            self.driver.server.note("opencode.answer", json!({ "call": name, "state": "delayed" }));
            return drop(self.driver.send_after(delay.0, Input::LateRequest(request, sender)));
        }
        let reply = match fault {
            Some(CallFault::Status(status)) => server_error(status),
            Some(CallFault::HangUp) => server_error(500),
            _ => self.driver.server.route(&call),
        };
        self.note_call(&call, &reply, fault);
        if name == "prompt" {
            self.backlog = self.driver.server.script.backlog.then(Vec::new);
            self.play();
        }
        let caller =
            Caller { call: name, session: call.path.get(1).map(|id| (*id).to_owned()), reply, sender };
        let unwind = self.driver.server.script.unwind.unwrap_or_default().0;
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

    /// Notes a call ahead of the effects that it had.
    fn note_call(&mut self, call: &Call<'_>, reply: &Reply, fault: Option<CallFault>) {
        let status = match (fault, reply) {
            (Some(CallFault::HangUp), _) => json!("hung-up"),
            (Some(CallFault::LoseAnswer), _) => json!("answer-lost"),
            (_, Reply::Json(status, _)) => json!(status),
            (_, Reply::NoContent) => json!(204),
            (_, Reply::Events | Reply::AfterRun(_)) => json!(200),
        };
        let (server, session) = (&mut self.driver.server, call.path.get(1));
        match call.name() {
            "prompt" => {
                server.note(
                    "opencode.prompt",
                    json!({ "session": session, "status": status, "body": call.body }),
                );
            }
            "abort" => server.note("opencode.abort", json!({ "session": session, "status": status })),
            _ => return,
        }
        server.notes.rotate_right(1);
    }

    fn answer(&mut self, caller: Caller) {
        let response = match &caller.reply {
            Reply::Json(status, body) => http::json(*status, body),
            Reply::NoContent => http::empty(204),
            Reply::Events => {
                let (stream, response) = http::events();
                stream.data(&self.driver.server.event("server.connected", json!({})));
                self.driver.server.script.backlog = false;
                self.backlog.take().iter().flatten().for_each(|event| _ = stream.data(event));
                self.streams.push(stream);
                self.driver.world.note("opencode.stream", json!({ "state": "open" }));
                response
            }
            Reply::AfterRun(_) => return self.awaiting_run.push(caller),
        };
        let _ = caller.sender.send(response);
    }

    fn answer_waiting(&mut self, ended: &str) {
        for mut caller in std::mem::take(&mut self.awaiting_run) {
            if matches!(&caller.reply, Reply::AfterRun(session) if session == ended) {
                caller.reply = self.driver.server.latest(ended, "assistant");
            }
            self.answer(caller);
        }
    }

    fn play(&mut self) {
        let events = std::mem::take(&mut self.driver.server.script.events);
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
            for stream in self.streams.drain(..) {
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
        self.driver.server.note("opencode.answer", caller.describe("held"));
        self.held.push(caller);
    }

    fn release(&mut self) {
        for caller in self.held.drain(..) {
            self.driver.server.note("opencode.answer", caller.describe("sent"));
            self.callers.push(caller);
        }
    }
}
