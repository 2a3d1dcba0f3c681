//! The test's end of the steering socket: it greets each launch, hears its journal, and gives it orders.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;
use serde_json::{Value, json};
use sessim_wire::redact::Redactor;
use sessim_wire::text::brief;
use sessim_world::units::show_duration;

use crate::interposer::journal::Entry;
use crate::interposer::{ORPHAN_COMMAND, Side};

const ENTRIES_SHOWN: usize = 10;
/// How long a launch gets to take an order, or to die.
const REACTION: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Launches {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    running: BTreeMap<usize, Launch>,
    /// The journals of all launches, in the order that they came.
    pub entries: Vec<Entry>,
    /// The places of the entries that a wait has taken.
    pub taken: BTreeSet<usize>,
    /// Every rule that the test has given. Each has a name.
    pub rules: Vec<Value>,
    /// Those that pause one message in all, by name.
    pub traps: BTreeMap<String, Trap>,
    released: Vec<Value>,
    orders_given: u64,
    is_closed: bool,
}

pub(super) struct Trap {
    /// The provider is killed while it is paused.
    pub is_fatal: bool,
    pub caught: Option<Value>,
}

struct Launch {
    socket: UnixStream,
    pid: Option<Pid>,
    /// The latest order that it has carried out, with any error.
    done: (u64, Option<String>),
}

impl Launch {
    fn send(&self, order: &Value) {
        // If it has ended, that news is on its way.
        let _ = (&self.socket).write_all(format!("{order}\n").as_bytes());
    }
}

impl Launches {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns at the first connection after [`Self::close`].
    pub fn serve(self: Arc<Self>, listener: UnixListener) {
        for (number, socket) in listener.incoming().map_while(Result::ok).enumerate() {
            let (mut state, launches) = (self.state(), self.clone());
            if state.is_closed {
                return;
            }
            let Ok(reports) = socket.set_write_timeout(Some(REACTION)).and_then(|()| socket.try_clone())
            else {
                continue;
            };
            let launch = Launch { socket, pid: None, done: (state.orders_given, None) };
            launch.send(&json!({ "faults": state.rules, "do": state.released, "start": true }));
            state.running.insert(number, launch);
            std::thread::spawn(move || {
                for line in BufReader::new(reports).split(b'\n').map_while(Result::ok) {
                    launches.state().hear(number, serde_json::from_slice(&line).unwrap_or_default());
                    launches.changed.notify_all();
                }
                launches.state().running.remove(&number);
                launches.changed.notify_all();
            });
        }
    }

    /// Blocks until `probe` gives something. `what` is for the error, as in "the hold was not reached".
    pub fn until<T>(
        &self,
        limit: Duration,
        what: &str,
        mut probe: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<T, String> {
        let mut found = None;
        let waited = self.changed.wait_timeout_while(self.state(), limit, |state| {
            found = probe(state);
            found.is_none() && !state.is_closed
        });
        let state = waited.unwrap_or_else(PoisonError::into_inner).0;
        found.ok_or_else(|| state.explain(&format!("after {}, {what}", show_duration(limit))))
    }

    /// Has `prepare` give an order and the launches that it is for, and waits until they have carried it out.
    pub fn order(&self, prepare: impl FnOnce(&mut State) -> (Value, Vec<usize>)) -> Result<(), String> {
        let mut state = self.state();
        let (mut order, numbers) = prepare(&mut state);
        state.orders_given += 1;
        let id = state.orders_given;
        order["id"] = id.into();
        numbers.iter().for_each(|number| state.running[number].send(&order));
        drop(state);
        self.until(REACTION, "a stand-in had not taken its order", |state| {
            let mut left = numbers.iter().filter_map(|number| state.running.get(number));
            left.clone()
                .all(|launch| launch.done.0 >= id)
                .then(|| left.find_map(|launch| launch.done.1.clone()))
        })?
        .map_or(Ok(()), Err)
    }

    /// Kills those that run, and waits until they are gone.
    pub fn kill_all(&self) -> Result<(), String> {
        let numbers = self.state().numbers();
        self.until(REACTION, "a stand-in had not died", |state| {
            let left = Vec::from_iter(numbers.iter().filter_map(|number| state.running.get(number)));
            // Its socket is open, so its pid is still its own.
            left.iter().filter_map(|launch| launch.pid).for_each(|pid| _ = kill_process(pid, Signal::KILL));
            left.is_empty().then_some(())
        })
    }

    /// Ends all launches, the children that faults had them leave, and all waits.
    pub fn close(&self) {
        let _ = self.kill_all();
        let mut state = self.state();
        state.is_closed = true;
        let orphan = ORPHAN_COMMAND.map(|word| format!("{word}\0")).concat();
        for pid in state.entries.iter().filter(|entry| entry.is("child")).filter_map(pid_of) {
            if std::fs::read_to_string(format!("/proc/{}/cmdline", pid.as_raw_pid()))
                .is_ok_and(|it| it == orphan)
            {
                let _ = kill_process(pid, Signal::KILL);
            }
        }
        self.changed.notify_all();
    }
}

fn pid_of(entry: &Entry) -> Option<Pid> {
    Pid::from_raw(entry.pid()? as i32)
}

impl State {
    /// Those of the launches that run, oldest first.
    pub fn numbers(&self) -> Vec<usize> {
        self.running.keys().copied().collect()
    }

    /// Gives the order that ends a pause. Launches that are still to come get it too.
    pub fn release(&mut self, name: &str) -> Value {
        self.released.push(json!({ "release": name }));
        json!({ "do": { "release": name } })
    }

    fn hear(&mut self, number: usize, report: Value) {
        let Some(launch) = self.running.get_mut(&number) else { return };
        if let Some(id) = report["done"].as_u64() {
            launch.done = (id, report["error"].as_str().map(str::to_owned));
        }
        let Ok(entry) = Entry::deserialize(report) else { return };
        if entry.is("launch") {
            launch.pid = pid_of(&entry);
        }
        let name = entry.detail("name").as_str().filter(|_| entry.is("paused")).unwrap_or_default();
        if let Some(trap) = self.traps.get_mut(name).filter(|trap| trap.caught.is_none()) {
            trap.caught = Some(entry.json.clone());
            if trap.is_fatal {
                launch.send(&json!({ "do": { "kill": "KILL" } }));
            }
            let release = self.release(name);
            let others = self.running.iter().filter(|(other, _)| **other != number);
            others.for_each(|(_, other)| other.send(&release));
        }
        self.entries.push(entry);
    }

    /// The first rule that should have fired, and has not.
    pub fn unfired(&self) -> Option<&Value> {
        let has_fired =
            |rule: &Value| self.entries.iter().any(|it| it.is("fault") && *it.detail("name") == rule["name"]);
        self.rules.iter().find(|rule| rule.get("chance").is_none() && !has_fired(rule))
    }

    /// `what`, and the latest that the stand-ins have seen.
    pub fn explain(&self, what: &str) -> String {
        if self.entries.is_empty() {
            return format!(
                "{what}\nNo stand-in was started. Give your code StandIns::path or StandIns::env, or use StandIns::on_path."
            );
        }
        let line = |entry: &Entry| {
            let (who, value) = match (entry.from, &entry.event) {
                (Some(Side::Host), _) => ("host", entry.json.clone()),
                (Some(Side::Provider), _) => ("provider", entry.json.clone()),
                (None, event) => (event.as_deref().unwrap_or_default(), entry.details.clone().into()),
            };
            format!("\n{:>6}ms {who:<9} {}", entry.at, Redactor::shared().text(&brief(&value, 160)))
        };
        let latest = &self.entries[self.entries.len().saturating_sub(ENTRIES_SHOWN)..];
        format!(
            "{what}\n{} running; the latest:{}",
            self.running.len(),
            String::from_iter(latest.iter().map(line))
        )
    }
}
