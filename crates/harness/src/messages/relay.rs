//! Applies message rules inside a [`World`]. Each effect is performed by the task that read the message
//! or met the moment.

use super::gateway::{Driver, Gateway, Link, leave_gap};
use serde_json::{Value, json};
use sessim_wire::framing::{Carrier, Cut, Decoder, Framing};
use sessim_wire::rules::{Effect, Ending, Engine, Instruction, Message, Moment, Orphan, Passage, Side};
use sessim_wire::template::as_text;
use sessim_wire::text::brief;
use sessim_world::fs::OpenOptions;
use sessim_world::net::TcpStream;
use sessim_world::process::{Command, Signal, Stdio, Trap};
use sessim_world::sim::Front;
use sessim_world::trace::{EventKind, FaultKind, Site, Stream};
use sessim_world::{LocalFuture, Main, Reader, World, Writer};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::rc::{Rc, Weak};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{Mutex, Notify, oneshot};

/// How long the last output may take once the host has signalled and the program is gone.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub(super) struct Setting {
    pub rules_before: usize,
    pub sleeper: String,
    pub healing_cue: Value,
    pub stand_in: Option<StandIn>,
}

/// Makes a program a stand-in: it keeps a journal, and each cue is a steering instruction.
pub struct StandIn {
    /// The first instruction.
    pub greeting: Value,
    pub env: BTreeMap<String, String>,
    /// Takes each line of the journal.
    pub journal: Box<dyn Fn(Value)>,
}

struct Relay {
    world: World,
    front: Rc<Front>,
    setting: Setting,
    engine: RefCell<Engine<Link>>,
    /// The writer to the host and the one to the provider, each `None` once it is closed.
    pipes: [Mutex<Option<Writer>>; 2],
    /// Whether each side has stopped reading.
    is_deaf: [Cell<bool>; 2],
    server: OnceCell<(SocketAddr, Weak<Gateway>)>,
    /// The most that a server prints at once.
    stdout_piece: Cell<usize>,
    program_ending: OnceCell<Ending>,
    /// How the whole process is to end, now.
    ending: OnceCell<Ending>,
    /// Notified whenever one of the fields above changes.
    changed: Notify,
}

pub(super) async fn run(
    world: &World,
    main: Main,
    args: Vec<String>,
    mut engine: Engine<Link>,
    setting: Setting,
) -> i32 {
    let (front, inner, pipes) = Front::new(world, args);
    let (feed, drain) = pipes.unzip();
    // A server may have other commands, which speak lines. It is a server once it listens.
    let may_serve = engine.framing == Framing::Http;
    engine.framing = if may_serve { Framing::Lines } else { engine.framing };
    let relay = Rc::new(Relay {
        world: world.clone(),
        front: front.clone(),
        setting,
        engine: engine.into(),
        pipes: [Some(world.stdout()), feed].map(Mutex::new),
        is_deaf: Default::default(),
        server: OnceCell::new(),
        stdout_piece: Cell::new(usize::MAX),
        program_ending: OnceCell::new(),
        ending: OnceCell::new(),
        changed: Notify::new(),
    });
    let (start, started) = oneshot::channel::<()>();
    if may_serve {
        let relay = Rc::downgrade(&relay);
        front.on_listen(move |listener| {
            let Some(relay) = relay.upgrade() else { return };
            relay.engine.borrow_mut().framing = Framing::Http;
            relay.world.clone().spawn(async move {
                let _ = started.await;
                let (address, gateway) =
                    (listener.address(), Gateway::open(&relay.world, listener, relay.clone()));
                let _ = relay.server.set((address, Rc::downgrade(&gateway)));
            });
        });
    }
    if let Some(stand_in) = &relay.setting.stand_in {
        front.set_env(stand_in.env.clone());
        relay.obey(&stand_in.greeting).await;
    }
    world.spawn(relay.clone().take_cues());
    world.trap(Signal::Term).into_iter().for_each(|term| _ = world.spawn(relay.clone().take_terms(term)));
    let program = relay.clone();
    inner.clone().spawn(async move { program.end_program(Ending::Code(main(inner).await)) });
    // A program on a terminal has no messages, and none of its rules fire.
    match drain {
        Some(drain) => drop(world.spawn(relay.clone().carry(drain, start))),
        None => drop(relay.ending.set(relay.until(|| relay.program_ending.get().cloned()).await)),
    }
    match relay.until(|| relay.ending.get().cloned()).await {
        Ending::Code(code) => code,
        Ending::Signal(signal) => {
            front.die_by(&signal);
            std::future::pending().await
        }
    }
}

impl Relay {
    async fn until<T>(&self, mut probe: impl FnMut() -> Option<T>) -> T {
        loop {
            match probe() {
                Some(found) => return found,
                None => self.changed.notified().await,
            }
        }
    }

    fn end_program(&self, ending: Ending) {
        let _ = self.program_ending.set(ending);
        self.front.end_program();
        self.changed.notify_waiters();
    }

    fn end(&self, ending: Ending) {
        let _ = self.ending.set(ending.clone());
        self.end_program(ending);
    }

    fn journal(&self, line: impl FnOnce() -> Value) {
        if let Some(stand_in) = &self.setting.stand_in {
            (stand_in.journal)(line());
        }
    }

    async fn obey(self: &Rc<Self>, instruction: &Value) {
        let given = Instruction::give(instruction, &mut self.engine.borrow_mut());
        let Ok(Instruction { actions, note, .. }) = given else { return };
        self.clone().carry_out(Passage::of_actions(actions)).await;
        note.into_iter().for_each(|note| self.journal(|| json!({ "event": "note", "note": note })));
    }

    async fn take_cues(self: Rc<Self>) {
        loop {
            let cue = self.world.next_cue().await;
            if self.setting.stand_in.is_some() {
                self.obey(&cue.data).await;
            } else if cue.data == self.setting.healing_cue {
                let passage = self.engine.borrow_mut().heal();
                self.world.spawn(self.clone().carry_out(passage));
            } else {
                self.front.cue(cue);
            }
        }
    }

    async fn take_terms(self: Rc<Self>, mut term: Trap) {
        loop {
            term.next().await;
            if !self.reach(Moment::Term).await {
                continue;
            }
            let ending = Ending::Signal(Signal::Term.name().to_owned());
            if self.program_ending.get().is_some() {
                return self.end(ending);
            } else if !self.front.terminate() {
                self.end_program(ending);
            }
            let relay = self.clone();
            self.world.spawn(async move {
                let ending = relay.until(|| relay.program_ending.get().cloned()).await;
                relay.world.sleep(LAST_WORDS).await;
                relay.end(ending);
            });
        }
    }

    /// Carries both directions, from the start to the exit.
    async fn carry(self: Rc<Self>, output: Reader, start: oneshot::Sender<()>) {
        self.reach(Moment::Start).await;
        if self.setting.stand_in.is_some() {
            // A real provider takes a moment to start, which lets its host read what a rule on `start` has printed.
            self.world.sleep(Duration::from_millis(1)).await;
        }
        self.until(|| (!self.is_stopped()).then_some(())).await;
        drop(start);
        let relay = self.clone();
        self.world.spawn(async move {
            if !relay.pump(Side::Host, relay.world.stdin()).await {
                relay.world.close_stream(Stream::Stdin);
                return;
            }
            relay.journal(|| json!({ "event": "end-of-input" }));
            if relay.reach(Moment::EndOfInput).await {
                relay.clone().carry_out(Passage::flush(Side::Host)).await;
                relay.pipes[Side::Provider as usize].lock().await.take();
            }
        });
        self.pump(Side::Provider, output).await;
        self.clone().carry_out(Passage::flush(Side::Provider)).await;
        if self.program_ending.get().is_none() {
            self.close_stdout().await;
        }
        let ending = self.until(|| self.program_ending.get().cloned()).await;
        if !self.reach(Moment::Exit).await || self.is_stopped() {
            self.until(|| self.engine.borrow().is_healed().then_some(())).await;
        }
        self.end(ending);
    }

    /// Says whether the stream came to its end, rather than lost its reader.
    async fn pump(self: &Rc<Self>, from: Side, mut reader: Reader) -> bool {
        let carrier = Carrier::of(self.engine.borrow().framing);
        let (mut decoder, mut buffer) = (Decoder::new(carrier), vec![0; 64 << 10]);
        let take = async |cut, frame: &[u8]| {
            if cut == Cut::Frame && self.engine.borrow().framing != Framing::Http {
                return self.clone().pass(Message::from_frame(from, carrier, frame, None)).await;
            }
            self.clone().carry_out(Passage::flush(from)).await;
            let most = if from == Side::Provider { self.stdout_piece.get() } else { usize::MAX };
            self.write(from.other(), &Vec::from_iter(frame.chunks(most))).await;
        };
        loop {
            let size = tokio::select! {
                biased;
                () = self.until(|| self.is_deaf[from.other() as usize].get().then_some(())) => return false,
                size = reader.read(&mut buffer) => size.unwrap_or(0),
            };
            decoder.push(&buffer[..size]);
            while let Some((cut, frame)) = decoder.cut() {
                take(cut, frame).await;
            }
            if size == 0 {
                if let Some(rest) = decoder.finish() {
                    take(Cut::Frame, rest).await;
                }
                return true;
            }
        }
    }

    async fn reach(self: &Rc<Self>, moment: Moment) -> bool {
        let passage = self.engine.borrow_mut().reach(moment);
        self.clone().carry_out(passage).await
    }

    /// Performs a passage's effects. Returns whether the message or moment should then go on as usual.
    fn carry_out(self: Rc<Self>, mut passage: Passage<Link>) -> LocalFuture<bool> {
        Box::pin(async move {
            loop {
                let next = || {
                    Some(self.engine.borrow_mut().next(&mut passage))
                        .filter(|it| !matches!(it, Some(Effect::Wait)))
                };
                let Some(effect) = self.until(next).await else { return !passage.is_settled };
                if let Err(cause) = self.perform(effect, &passage).await {
                    self.report(passage.rule, Some(cause));
                }
            }
        })
    }

    async fn perform(self: &Rc<Self>, effect: Effect<Link>, passage: &Passage<Link>) -> Result<(), String> {
        let (world, gateway) = (&self.world, self.server.get().and_then(|(_, gateway)| gateway.upgrade()));
        self.note_effect(&effect, passage);
        match (effect, gateway) {
            (Effect::SplitStdout(size), _) if self.setting.stand_in.is_some() => {
                self.stdout_piece.set(size.max(1))
            }
            (Effect::Wait | Effect::Paused(_), _) => {}
            (Effect::Due { rule }, _) => self.report(rule, None),
            (Effect::Fired { rule, actions, .. }, _) => {
                self.front.emit(fault(self.front.name(), rule, actions, passage))
            }
            (Effect::Failed { cause }, _) => return Err(cause),
            (Effect::Send(delivery), Some(gateway)) => gateway.send(delivery).await,
            (Effect::Send(delivery), None) => self.write(delivery.to, &delivery.pieces()).await,
            (Effect::Sleep(time), _) => {
                let _ =
                    world.timeout(time, self.until(|| self.engine.borrow().is_healed().then_some(()))).await;
            }
            (Effect::Timer(hold, time), _) => {
                let relay = self.clone();
                world.spawn(async move {
                    relay.world.sleep(time).await;
                    let passage = relay.engine.borrow_mut().expire(hold);
                    relay.carry_out(passage).await
                });
            }
            (Effect::Wake, _) => self.changed.notify_waiters(),
            // A host that closed stderr is no reason to stop.
            (Effect::Stderr(text), _) => drop(world.stderr().write_all(&text).await),
            (Effect::Write(file, text), _) => (replace(world, &file, &text).await)
                .map_err(|error| format!("cannot write {}: {error}", file.display()))?,
            (Effect::SplitStdout(_), _) => {
                return Err("`split-stdout` works only in a stand-in or `wrap`".into());
            }
            (Effect::CloseInput, _) => {
                self.lose_reader(Side::Provider);
                world.close_stream(Stream::Stdin);
            }
            (Effect::CloseOutput(link), Some(gateway)) => gateway.close(link).await,
            (Effect::CloseOutput(_), None) => self.close_stdout().await,
            (Effect::LeaveChild(place), _) => {
                let output = if matches!(place, Orphan::Quiet) { Stdio::Null } else { Stdio::Inherit };
                let sleeper =
                    Command::new(&self.setting.sleeper).env_clear().stdio(Stdio::Null, output, output);
                let sleeper = if matches!(place, Orphan::Session) { sleeper.new_session() } else { sleeper };
                sleeper.spawn(world).await.map_err(|error| format!("cannot leave a child: {error}"))?;
            }
            (Effect::End(ending), _) => self.end(ending),
        }
        Ok(())
    }

    fn note_effect(&self, effect: &Effect<Link>, passage: &Passage<Link>) {
        match effect {
            Effect::Fired { rule, name, actions } => {
                self.journal(|| json!({ "event": "fault", "rule": rule, "does": actions, "name": name }));
            }
            Effect::Paused(name) => {
                let message = passage.message.as_ref().map(|message| &message.value);
                self.journal(|| json!({ "event": "paused", "name": name, "json": message }));
            }
            Effect::Send(delivery) if delivery.to == Side::Host && delivery.is_whole => {
                self.journal(|| json!({ "from": Side::Provider, "json": delivery.value }));
            }
            _ => {}
        }
    }

    fn report(&self, rule: usize, error: Option<String>) {
        self.front.emit(EventKind::RuleDue { rule: self.setting.rules_before + rule, error });
    }

    async fn write(&self, to: Side, pieces: &[&[u8]]) {
        let Some(pipe) = &mut *self.pipes[to as usize].lock().await else { return };
        for (index, piece) in pieces.iter().enumerate() {
            leave_gap(&self.world, index, pieces.len()).await;
            if pipe.write_all(piece).await.is_err() {
                return self.lose_reader(to);
            }
        }
    }

    fn lose_reader(&self, side: Side) {
        self.is_deaf[side as usize].set(true);
        self.changed.notify_waiters();
    }

    async fn close_stdout(&self) {
        self.pipes[Side::Host as usize].lock().await.take();
        self.world.close_stream(Stream::Stdout);
    }
}

impl Driver for Relay {
    fn address(&self) -> SocketAddr {
        self.server.get().expect("the gateway has opened").0
    }

    fn connect(&self) -> LocalFuture<io::Result<TcpStream>> {
        Box::pin(std::future::ready(self.front.connect()))
    }

    fn pass(self: Rc<Self>, message: Message<Link>) -> LocalFuture<()> {
        if message.from == Side::Host {
            self.journal(|| json!({ "from": Side::Host, "json": message.value }));
        }
        let passage = self.engine.borrow_mut().meet(message);
        Box::pin(async { _ = self.carry_out(passage).await })
    }

    fn is_stopped(&self) -> bool {
        self.engine.borrow().is_stopped()
    }
}

/// The trace event that tells of a rule's firing.
fn fault(name: &str, rule: usize, action: String, passage: &Passage<Link>) -> EventKind {
    let (occasion, target) = match &passage.message {
        Some(Message { from: Side::Host, value, .. }) => (format!("input {}", brief(value, 100)), "input"),
        Some(Message { value, .. }) => (format!("output {}", brief(value, 100)), "output"),
        None => (as_text(&json!(passage.moment)), ""),
    };
    let point = format!("rule {rule} of {name}, on its {occasion}");
    EventKind::Fault { action, point, kind: FaultKind::Message, site: Site::new(name, target) }
}

async fn replace(world: &World, file: &Path, text: &[u8]) -> io::Result<()> {
    let draft = file.with_added_extension("sessim-tmp");
    world.fs().open(&draft, OpenOptions::Replace(0o600)).await?.write_all(text).await?;
    world.fs().rename(&draft, file).await
}
